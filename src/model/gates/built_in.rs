//! The feature gates that the operators of 4.12 to 4.15 have built in.

use crate::model::release::{Release, ReleaseFeature};

/// The gates that one release has built in. Each list is names with spaces between them.
pub struct BuiltInGates {
    releases: ReleaseFeature,
    pub on: &'static str,
    pub off: &'static str,
    /// The gates that `TechPreviewNoUpgrade` turns on, in the releases that go by the FeatureGate's spec.
    pub preview: &'static str,
}

const BUILT_IN: [BuiltInGates; 4] = [
    BuiltInGates {
        releases: ReleaseFeature::GATE_SETS_OF_4_12,
        on: "APIPriorityAndFairness RotateKubeletServerCertificate DownwardAPIHugePages",
        off: "CSIMigrationAzureFile CSIMigrationvSphere",
        preview: "CSIMigrationAzureFile CSIMigrationvSphere ExternalCloudProvider CSIDriverSharedResource \
            BuildCSIVolumes NodeSwap MachineAPIProviderOpenStack CGroupsV2 Crun InsightsConfigAPI",
    },
    BuiltInGates {
        releases: ReleaseFeature::GATE_SETS_OF_4_13,
        on: "APIPriorityAndFairness RotateKubeletServerCertificate DownwardAPIHugePages",
        off: "RetroactiveDefaultStorageClass",
        preview: "RetroactiveDefaultStorageClass ExternalCloudProvider CSIDriverSharedResource BuildCSIVolumes \
            NodeSwap MachineAPIProviderOpenStack InsightsConfigAPI MatchLabelKeysInPodTopologySpread \
            PDBUnhealthyPodEvictionPolicy DynamicResourceAllocation OpenShiftPodSecurityAdmission",
    },
    BuiltInGates {
        releases: ReleaseFeature::GATE_SETS_OF_4_14,
        on: "OpenShiftPodSecurityAdmission AlibabaPlatform CloudDualStackNodeIPs ExternalCloudProviderAzure \
            ExternalCloudProviderExternal PrivateHostedZoneAWS",
        off: "RetroactiveDefaultStorageClass",
        preview: "",
    },
    BuiltInGates {
        releases: ReleaseFeature::GATE_SETS_OF_4_15,
        on: "AlibabaPlatform AzureWorkloadIdentity CloudDualStackNodeIPs ExternalCloudProvider \
            ExternalCloudProviderAzure ExternalCloudProviderGCP ExternalCloudProviderExternal PrivateHostedZoneAWS \
            BuildCSIVolumes",
        off: "DisableKubeletCloudCredentialProviders",
        preview: "",
    },
];

pub fn for_release(release: Release) -> Option<&'static BuiltInGates> {
    BUILT_IN.iter().find(|gates| release.has(gates.releases))
}
