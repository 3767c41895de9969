//! Every feature gate that the operator knows of, each on or off.

use std::collections::BTreeMap;

use super::config::GenerateError;
use crate::model::gates::Gates;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;
use crate::render::refusal::{FieldFault, RefusalKind};

/// The gates that a release has built in, as names with spaces between them.
struct BuiltIn {
    releases: ReleaseFeature,
    on: &'static str,
    off: &'static str,
    /// Turned on over the default by `TechPreviewNoUpgrade`, where the spec counts.
    preview: &'static str,
}

const BUILT_IN: [BuiltIn; 4] = [
    BuiltIn {
        releases: ReleaseFeature::GATE_SETS_OF_4_12,
        on: "APIPriorityAndFairness RotateKubeletServerCertificate DownwardAPIHugePages",
        off: "CSIMigrationAzureFile CSIMigrationvSphere",
        preview: "CSIMigrationAzureFile CSIMigrationvSphere ExternalCloudProvider CSIDriverSharedResource \
            BuildCSIVolumes NodeSwap MachineAPIProviderOpenStack CGroupsV2 Crun InsightsConfigAPI",
    },
    BuiltIn {
        releases: ReleaseFeature::GATE_SETS_OF_4_13,
        on: "APIPriorityAndFairness RotateKubeletServerCertificate DownwardAPIHugePages",
        off: "RetroactiveDefaultStorageClass",
        preview: "RetroactiveDefaultStorageClass ExternalCloudProvider CSIDriverSharedResource BuildCSIVolumes \
            NodeSwap MachineAPIProviderOpenStack InsightsConfigAPI MatchLabelKeysInPodTopologySpread \
            PDBUnhealthyPodEvictionPolicy DynamicResourceAllocation OpenShiftPodSecurityAdmission",
    },
    BuiltIn {
        releases: ReleaseFeature::GATE_SETS_OF_4_14,
        on: "OpenShiftPodSecurityAdmission AlibabaPlatform CloudDualStackNodeIPs ExternalCloudProviderAzure \
            ExternalCloudProviderExternal PrivateHostedZoneAWS",
        off: "RetroactiveDefaultStorageClass",
        preview: "",
    },
    BuiltIn {
        releases: ReleaseFeature::GATE_SETS_OF_4_15,
        on: "AlibabaPlatform AzureWorkloadIdentity CloudDualStackNodeIPs ExternalCloudProvider \
            ExternalCloudProviderAzure ExternalCloudProviderGCP ExternalCloudProviderExternal PrivateHostedZoneAWS \
            BuildCSIVolumes",
        off: "DisableKubeletCloudCredentialProviders",
        preview: "",
    },
];

pub const EXTERNAL_CLOUD_PROVIDER: &str = "ExternalCloudProvider";
const TECH_PREVIEW: &str = "TechPreviewNoUpgrade";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FeatureMap {
    pub gates: BTreeMap<String, bool>,
    pub is_tech_preview: bool,
}

impl FeatureMap {
    /// With no full `version`, the FeatureGate's only or newest entry counts.
    pub fn of(objects: &[KubeObject], release: Release, version: Option<&str>) -> Result<Self, GenerateError> {
        let object = objects.find_named(ObjectKind::FeatureGate, "cluster");
        if !release.has(ReleaseFeature::GATES_FROM_STATUS) {
            return object.map_or_else(|| Ok(Self::built_in(release)), |object| Self::of_spec(object, release));
        }
        let gates = Gates::of(objects, version);
        let entry = gates.entry();
        let (Some(object), true) = (object, entry.is_map()) else {
            let lack = "the FeatureGate named cluster, with the gates in its status, is not among the inputs";
            return Err(GenerateError::Lacking(lack.to_owned()));
        };
        if let Some(version) = version.filter(|version| entry.get("version").text() != *version) {
            let rule = format!("has no entry for version {version}");
            let line = object.tree.line_at("status.featureGates");
            return Err(FieldFault::new(RefusalKind::FeatureGate, "status.featureGates", line, rule)
                .in_object(object)
                .into());
        }
        let mut map = Self::default();
        // The operator asks the enabled names first.
        for (list, is_on) in [("disabled", false), ("enabled", true)] {
            map.set(entry.get(list).items().iter().map(|gate| gate.get("name").text()), is_on);
        }
        Ok(map)
    }

    /// The default set, in the releases whose operator holds one.
    pub fn built_in(release: Release) -> Self {
        let mut map = Self::default();
        if let Some(set) = BUILT_IN.iter().find(|set| release.has(set.releases)) {
            map.set(set.on.split_whitespace(), true);
            map.set(set.off.split_whitespace(), false);
        }
        map
    }

    fn of_spec(object: &KubeObject, release: Release) -> Result<Self, GenerateError> {
        let (mut map, name) = (Self::built_in(release), object.spec().get("featureSet"));
        match name.text() {
            "" => {}
            "LatencySensitive" => map.set(["TopologyManager"], true),
            "IPv6DualStackNoUpgrade" if !release.has(ReleaseFeature::NODE_GENERATORS) => {}
            TECH_PREVIEW => {
                let set = BUILT_IN.iter().find(|set| release.has(set.releases));
                map.set(set.map_or(EXTERNAL_CLOUD_PROVIDER, |set| set.preview).split_whitespace(), true);
                map.is_tech_preview = true;
            }
            "CustomNoUpgrade" => {
                map.gates.clear();
                map.set(object.spec().at("customNoUpgrade.enabled").strings(), true);
                map.set(object.spec().at("customNoUpgrade.disabled").strings(), false);
            }
            other => {
                let rule = format!("{:?} is no feature set of release {release}", truncate_with_ellipsis(other, 40));
                return Err(FieldFault::new(RefusalKind::FeatureGate, "spec.featureSet", name.line, rule)
                    .in_object(object)
                    .into());
            }
        }
        Ok(map)
    }

    fn set<'a>(&mut self, names: impl IntoIterator<Item = &'a str>, is_on: bool) {
        self.gates.extend(names.into_iter().map(|name| (name.to_owned(), is_on)));
    }

    /// The gates that kubelet.conf is given.
    pub fn for_kubelet(&self, release: Release) -> JsonTree {
        let hides_cloud_gate = release.has(ReleaseFeature::KUBELET_LACKS_CLOUD_PROVIDER_GATE);
        let given = self.gates.iter().filter(|(name, _)| !hides_cloud_gate || *name != EXTERNAL_CLOUD_PROVIDER);
        JsonTree::map(given.map(|(name, is_on)| (name.as_str(), JsonTree::from(*is_on))))
    }
}
