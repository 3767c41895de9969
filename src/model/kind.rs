//! This file lists the kinds of Kubernetes object that mclens reads, and works out the kind of a document.
//!
//! [`ObjectKind`] is what the rest of the code matches on. [`API_KINDS`] gives each kind's group, names and versions.

use super::names::CURRENT_CONFIG;
use super::tree::JsonTree;

/// The kind of a Kubernetes object. Only the kinds that matter to a render have a variant, and the rest are `Other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ObjectKind {
    MachineConfig,
    Pool,
    ControllerConfig,
    KubeletConfig,
    ContainerRuntimeConfig,
    OsImageStream,
    MachineOsConfig,
    InternalReleaseImage,
    ContentSourcePolicy,
    DigestMirrorSet,
    TagMirrorSet,
    Image,
    ClusterImagePolicy,
    ImagePolicy,
    CredentialProviderConfig,
    Proxy,
    /// `Network` in `config.openshift.io`.
    Network,
    /// `Network` in `operator.openshift.io`.
    NetworkOperator,
    Infrastructure,
    Dns,
    FeatureGate,
    /// `Node` in `config.openshift.io`, which holds settings for all nodes.
    NodeConfig,
    ApiServer,
    ClusterVersion,
    ClusterOperator,
    MachineConfiguration,
    PerformanceProfile,
    Tuned,
    Storage,
    ImageStream,
    /// `Node` in the core API, which is one machine.
    Node,
    ConfigMap,
    Secret,
    Other,
}

pub const MACHINE_CONFIG_GROUP: &str = "machineconfiguration.openshift.io";
const CONFIG_GROUP: &str = "config.openshift.io";
const OPERATOR_GROUP: &str = "operator.openshift.io";

/// The group, names and versions under which the API server serves a kind.
pub struct ApiKind {
    pub kind: ObjectKind,
    pub group: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub versions: &'static [&'static str],
}

/// Describes a kind that is served only as `v1`.
const fn api(kind: ObjectKind, group: &'static str, name: &'static str, plural: &'static str) -> ApiKind {
    ApiKind { kind, group, name, plural, versions: &["v1"] }
}

impl ApiKind {
    const fn served_as(self, versions: &'static [&'static str]) -> Self {
        Self { versions, ..self }
    }
}

/// The versions of a kind that began as `v1alpha1` and has since become `v1`.
const V1_AND_ALPHA: &[&str] = &["v1", "v1alpha1"];

/// One row for every [`ObjectKind`] but `Other`. A row's first version is the one that mclens writes.
pub static API_KINDS: [ApiKind; 33] = [
    api(ObjectKind::MachineConfig, MACHINE_CONFIG_GROUP, "MachineConfig", "machineconfigs"),
    api(ObjectKind::Pool, MACHINE_CONFIG_GROUP, "MachineConfigPool", "machineconfigpools"),
    api(ObjectKind::ControllerConfig, MACHINE_CONFIG_GROUP, "ControllerConfig", "controllerconfigs"),
    api(ObjectKind::KubeletConfig, MACHINE_CONFIG_GROUP, "KubeletConfig", "kubeletconfigs"),
    api(ObjectKind::ContainerRuntimeConfig, MACHINE_CONFIG_GROUP, "ContainerRuntimeConfig", "containerruntimeconfigs"),
    api(ObjectKind::OsImageStream, MACHINE_CONFIG_GROUP, "OSImageStream", "osimagestreams").served_as(V1_AND_ALPHA),
    api(ObjectKind::MachineOsConfig, MACHINE_CONFIG_GROUP, "MachineOSConfig", "machineosconfigs")
        .served_as(V1_AND_ALPHA),
    api(ObjectKind::InternalReleaseImage, MACHINE_CONFIG_GROUP, "InternalReleaseImage", "internalreleaseimages")
        .served_as(V1_AND_ALPHA),
    api(ObjectKind::ContentSourcePolicy, OPERATOR_GROUP, "ImageContentSourcePolicy", "imagecontentsourcepolicies")
        .served_as(&["v1alpha1"]),
    api(ObjectKind::DigestMirrorSet, CONFIG_GROUP, "ImageDigestMirrorSet", "imagedigestmirrorsets"),
    api(ObjectKind::TagMirrorSet, CONFIG_GROUP, "ImageTagMirrorSet", "imagetagmirrorsets"),
    api(ObjectKind::Image, CONFIG_GROUP, "Image", "images"),
    api(ObjectKind::ClusterImagePolicy, CONFIG_GROUP, "ClusterImagePolicy", "clusterimagepolicies")
        .served_as(V1_AND_ALPHA),
    api(ObjectKind::ImagePolicy, CONFIG_GROUP, "ImagePolicy", "imagepolicies").served_as(V1_AND_ALPHA),
    api(
        ObjectKind::CredentialProviderConfig,
        CONFIG_GROUP,
        "CRIOCredentialProviderConfig",
        "criocredentialproviderconfigs",
    )
    .served_as(V1_AND_ALPHA),
    api(ObjectKind::Proxy, CONFIG_GROUP, "Proxy", "proxies"),
    api(ObjectKind::Network, CONFIG_GROUP, "Network", "networks"),
    api(ObjectKind::NetworkOperator, OPERATOR_GROUP, "Network", "networks"),
    api(ObjectKind::Infrastructure, CONFIG_GROUP, "Infrastructure", "infrastructures"),
    api(ObjectKind::Dns, CONFIG_GROUP, "DNS", "dnses"),
    api(ObjectKind::FeatureGate, CONFIG_GROUP, "FeatureGate", "featuregates"),
    api(ObjectKind::NodeConfig, CONFIG_GROUP, "Node", "nodes"),
    api(ObjectKind::ApiServer, CONFIG_GROUP, "APIServer", "apiservers"),
    api(ObjectKind::ClusterVersion, CONFIG_GROUP, "ClusterVersion", "clusterversions"),
    api(ObjectKind::ClusterOperator, CONFIG_GROUP, "ClusterOperator", "clusteroperators"),
    api(ObjectKind::MachineConfiguration, OPERATOR_GROUP, "MachineConfiguration", "machineconfigurations"),
    api(ObjectKind::PerformanceProfile, "performance.openshift.io", "PerformanceProfile", "performanceprofiles")
        .served_as(&["v2", "v1", "v1alpha1"]),
    api(ObjectKind::Tuned, "tuned.openshift.io", "Tuned", "tuneds"),
    api(ObjectKind::Storage, OPERATOR_GROUP, "Storage", "storages"),
    api(ObjectKind::ImageStream, "image.openshift.io", "ImageStream", "imagestreams"),
    api(ObjectKind::Node, "", "Node", "nodes"),
    api(ObjectKind::ConfigMap, "", "ConfigMap", "configmaps"),
    api(ObjectKind::Secret, "", "Secret", "secrets"),
];

/// Splits an `apiVersion` into its group and its version. The core API's group is `""`.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl ObjectKind {
    /// Returns the kind that a document's `apiVersion` and `kind` declare, as the API server would read them.
    pub fn from_type_meta(tree: &JsonTree) -> Self {
        let (group, version) = split_api_version(tree.get("apiVersion").text());
        let name = tree.get("kind").text();
        let found = API_KINDS.iter().find(|api| api.name == name && api.group == group);
        found.filter(|api| api.versions.contains(&version)).map_or(Self::Other, |api| api.kind)
    }

    /// Returns the kind of a document. If `apiVersion` or `kind` is missing, as in the copies on a node and in Insights
    /// archives, the kind is guessed from fields that only one kind has.
    pub fn recognise(tree: &JsonTree) -> Self {
        let kind_name = tree.get("kind").text();
        if tree.get("apiVersion").non_empty().is_some() && !kind_name.is_empty() {
            return Self::from_type_meta(tree);
        }
        let spec = tree.get("spec");
        let status = tree.get("status");
        let spec_has = |key: &str| spec.find(key).is_some();
        let has_machine_config_fields =
            spec.at("config.ignition").is_map() || spec_has("osImageURL") || spec_has("kernelType");
        if kind_name == "MachineConfig" {
            Self::MachineConfig
        } else if spec_has("machineConfigSelector") {
            Self::Pool
        } else if spec_has("clusterDNSIP") {
            Self::ControllerConfig
        } else if kind_name.is_empty() && has_machine_config_fields {
            Self::MachineConfig
        } else if status.has("nodeInfo") || tree.at("metadata.annotations").has(CURRENT_CONFIG) {
            Self::Node
        } else if spec_has("clusterID") {
            Self::ClusterVersion
        } else if status.has("relatedObjects") && status.has("conditions") {
            Self::ClusterOperator
        } else if status.has("infrastructureName") {
            Self::Infrastructure
        } else {
            Self::Other
        }
    }

    /// Returns this kind's row of [`API_KINDS`], or `None` for `Other`.
    pub fn api(self) -> Option<&'static ApiKind> {
        API_KINDS.iter().find(|api| api.kind == self)
    }

    /// Returns whether the operator generates a pool's registries config from objects of this kind.
    pub fn feeds_registries(self) -> bool {
        self.is_mirror_set() || self.is_image_policy() || self == Self::Image
    }

    pub fn is_image_policy(self) -> bool {
        matches!(self, Self::ClusterImagePolicy | Self::ImagePolicy)
    }

    pub fn is_mirror_set(self) -> bool {
        matches!(self, Self::ContentSourcePolicy | Self::DigestMirrorSet | Self::TagMirrorSet)
    }
}
