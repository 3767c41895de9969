//! The kinds of Kubernetes object, and how to tell them.

use super::names::CURRENT_CONFIG;
use super::tree::Tree;

/// The kinds that matter to a render. Everything else is `Other`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Kind {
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
    Network,
    NetworkOperator,
    Infrastructure,
    Dns,
    FeatureGate,
    NodeConfig,
    ApiServer,
    ClusterVersion,
    ClusterOperator,
    MachineConfiguration,
    PerformanceProfile,
    Tuned,
    Storage,
    ImageStream,
    Node,
    ConfigMap,
    Secret,
    Other,
}

pub const MACHINE_CONFIG_GROUP: &str = "machineconfiguration.openshift.io";
const CONFIG_GROUP: &str = "config.openshift.io";
const OPERATOR_GROUP: &str = "operator.openshift.io";

/// How the API knows a kind.
pub struct ApiKind {
    pub kind: Kind,
    pub group: &'static str,
    pub name: &'static str,
    pub plural: &'static str,
    pub versions: &'static [&'static str],
}

const fn api(kind: Kind, group: &'static str, name: &'static str, plural: &'static str) -> ApiKind {
    ApiKind { kind, group, name, plural, versions: &["v1"] }
}

impl ApiKind {
    const fn served_as(self, versions: &'static [&'static str]) -> Self {
        Self { versions, ..self }
    }
}

const GRADUATED: &[&str] = &["v1", "v1alpha1"];

pub static API_KINDS: [ApiKind; 33] = [
    api(Kind::MachineConfig, MACHINE_CONFIG_GROUP, "MachineConfig", "machineconfigs"),
    api(Kind::Pool, MACHINE_CONFIG_GROUP, "MachineConfigPool", "machineconfigpools"),
    api(Kind::ControllerConfig, MACHINE_CONFIG_GROUP, "ControllerConfig", "controllerconfigs"),
    api(Kind::KubeletConfig, MACHINE_CONFIG_GROUP, "KubeletConfig", "kubeletconfigs"),
    api(Kind::ContainerRuntimeConfig, MACHINE_CONFIG_GROUP, "ContainerRuntimeConfig", "containerruntimeconfigs"),
    api(Kind::OsImageStream, MACHINE_CONFIG_GROUP, "OSImageStream", "osimagestreams").served_as(GRADUATED),
    api(Kind::MachineOsConfig, MACHINE_CONFIG_GROUP, "MachineOSConfig", "machineosconfigs").served_as(GRADUATED),
    api(Kind::InternalReleaseImage, MACHINE_CONFIG_GROUP, "InternalReleaseImage", "internalreleaseimages")
        .served_as(GRADUATED),
    api(Kind::ContentSourcePolicy, OPERATOR_GROUP, "ImageContentSourcePolicy", "imagecontentsourcepolicies")
        .served_as(&["v1alpha1"]),
    api(Kind::DigestMirrorSet, CONFIG_GROUP, "ImageDigestMirrorSet", "imagedigestmirrorsets"),
    api(Kind::TagMirrorSet, CONFIG_GROUP, "ImageTagMirrorSet", "imagetagmirrorsets"),
    api(Kind::Image, CONFIG_GROUP, "Image", "images"),
    api(Kind::ClusterImagePolicy, CONFIG_GROUP, "ClusterImagePolicy", "clusterimagepolicies").served_as(GRADUATED),
    api(Kind::ImagePolicy, CONFIG_GROUP, "ImagePolicy", "imagepolicies").served_as(GRADUATED),
    api(Kind::CredentialProviderConfig, CONFIG_GROUP, "CRIOCredentialProviderConfig", "criocredentialproviderconfigs")
        .served_as(GRADUATED),
    api(Kind::Proxy, CONFIG_GROUP, "Proxy", "proxies"),
    api(Kind::Network, CONFIG_GROUP, "Network", "networks"),
    api(Kind::NetworkOperator, OPERATOR_GROUP, "Network", "networks"),
    api(Kind::Infrastructure, CONFIG_GROUP, "Infrastructure", "infrastructures"),
    api(Kind::Dns, CONFIG_GROUP, "DNS", "dnses"),
    api(Kind::FeatureGate, CONFIG_GROUP, "FeatureGate", "featuregates"),
    api(Kind::NodeConfig, CONFIG_GROUP, "Node", "nodes"),
    api(Kind::ApiServer, CONFIG_GROUP, "APIServer", "apiservers"),
    api(Kind::ClusterVersion, CONFIG_GROUP, "ClusterVersion", "clusterversions"),
    api(Kind::ClusterOperator, CONFIG_GROUP, "ClusterOperator", "clusteroperators"),
    api(Kind::MachineConfiguration, OPERATOR_GROUP, "MachineConfiguration", "machineconfigurations"),
    api(Kind::PerformanceProfile, "performance.openshift.io", "PerformanceProfile", "performanceprofiles")
        .served_as(&["v2", "v1", "v1alpha1"]),
    api(Kind::Tuned, "tuned.openshift.io", "Tuned", "tuneds"),
    api(Kind::Storage, OPERATOR_GROUP, "Storage", "storages"),
    api(Kind::ImageStream, "image.openshift.io", "ImageStream", "imagestreams"),
    api(Kind::Node, "", "Node", "nodes"),
    api(Kind::ConfigMap, "", "ConfigMap", "configmaps"),
    api(Kind::Secret, "", "Secret", "secrets"),
];

/// The group and the version of an `apiVersion`.
pub fn split_api_version(api_version: &str) -> (&str, &str) {
    api_version.split_once('/').unwrap_or(("", api_version))
}

impl Kind {
    /// By `apiVersion` and `kind`, as the API server would.
    pub fn declared(tree: &Tree) -> Self {
        let (group, version) = split_api_version(tree.get("apiVersion").text());
        let name = tree.get("kind").text();
        let found = API_KINDS.iter().find(|api| api.name == name && api.group == group);
        found.filter(|api| api.versions.contains(&version)).map_or(Self::Other, |api| api.kind)
    }

    /// Also knows objects that lack `apiVersion` or `kind`, as the copies on a node and in Insights archives do.
    pub fn recognise(tree: &Tree) -> Self {
        let (spec, status, name) = (tree.get("spec"), tree.get("status"), tree.get("kind").text());
        let has_any = |keys: &[&str]| keys.iter().any(|key| spec.find(key).is_some());
        if tree.get("apiVersion").non_empty().is_some() && !name.is_empty() {
            Self::declared(tree)
        } else if name == "MachineConfig" {
            Self::MachineConfig
        } else if has_any(&["machineConfigSelector"]) {
            Self::Pool
        } else if has_any(&["clusterDNSIP"]) {
            Self::ControllerConfig
        } else if name.is_empty() && (spec.at("config.ignition").is_map() || has_any(&["osImageURL", "kernelType"])) {
            Self::MachineConfig
        } else if status.has("nodeInfo") || tree.at("metadata.annotations").has(CURRENT_CONFIG) {
            Self::Node
        } else if has_any(&["clusterID"]) {
            Self::ClusterVersion
        } else if status.has("relatedObjects") && status.has("conditions") {
            Self::ClusterOperator
        } else if status.has("infrastructureName") {
            Self::Infrastructure
        } else {
            Self::Other
        }
    }

    pub fn api(self) -> Option<&'static ApiKind> {
        API_KINDS.iter().find(|api| api.kind == self)
    }

    /// Whether the registries config is generated from it.
    pub fn feeds_registries(self) -> bool {
        self.is_mirror_set() || self == Self::Image
    }

    pub fn is_mirror_set(self) -> bool {
        matches!(self, Self::ContentSourcePolicy | Self::DigestMirrorSet | Self::TagMirrorSet)
    }
}
