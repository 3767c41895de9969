//! Kubernetes objects, each with the place it came from.

use std::fmt;
use std::sync::Arc;

use jiff::Timestamp;

use super::names::{self, RenderName};
use super::value::Node;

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

pub static API_KINDS: [ApiKind; 30] = [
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
    pub fn declared(node: &Node) -> Self {
        let (group, version) = split_api_version(node.get("apiVersion").text());
        let name = node.get("kind").text();
        let found = API_KINDS.iter().find(|api| api.name == name && api.group == group);
        found.filter(|api| api.versions.contains(&version)).map_or(Self::Other, |api| api.kind)
    }

    /// Also knows objects that lack `apiVersion` or `kind`, as the copies on a node and in Insights archives do.
    pub fn recognise(node: &Node) -> Self {
        let (spec, status, name) = (node.get("spec"), node.get("status"), node.get("kind").text());
        let has_any = |keys: &[&str]| keys.iter().any(|key| spec.find(key).is_some());
        if node.get("apiVersion").non_empty().is_some() && !name.is_empty() {
            Self::declared(node)
        } else if name == "MachineConfig" {
            Self::MachineConfig
        } else if has_any(&["machineConfigSelector"]) {
            Self::Pool
        } else if has_any(&["clusterDNSIP"]) {
            Self::ControllerConfig
        } else if name.is_empty() && (spec.at("config.ignition").is_map() || has_any(&["osImageURL", "kernelType"])) {
            Self::MachineConfig
        } else if status.has("nodeInfo") || node.at("metadata.annotations").has(super::status::CURRENT_CONFIG) {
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

    pub fn is_mirror_set(self) -> bool {
        matches!(self, Self::ContentSourcePolicy | Self::DigestMirrorSet | Self::TagMirrorSet)
    }
}

/// A place in the input. `file` reads `archive.tar.gz!/inner/path` inside an archive.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    pub file: Arc<str>,
    /// From 1, or 0 for the file as a whole.
    pub line: u32,
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.line == 0 { f.write_str(&self.file) } else { write!(f, "{}:{}", self.file, self.line) }
    }
}

/// What an object's presence among the inputs says about the cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Dumped from the API server: the cluster has it.
    Stored,
    /// Copied from a node or the bootstrap host, which says nothing about the cluster.
    HostCopy,
    /// Written by hand or by a tool.
    Manifest,
    /// An Ignition config that was given a MachineConfig around it.
    BareIgnition,
}

/// What carried an object that is no document of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wrapper {
    /// A ConfigMap of extra manifests, a key for each file.
    Ztp,
    /// The `config` key of a NodePool's ConfigMap. The role is forced to `worker`.
    HyperShift,
    /// An ACM Policy, whose objects may be partial and may hold templates.
    Policy,
}

#[derive(Clone, Debug)]
pub struct Object {
    pub kind: Kind,
    pub node: Node,
    pub file: Arc<str>,
    pub standing: Standing,
    /// Which argument of the command line brought it.
    pub input: usize,
    pub wrapper: Option<Wrapper>,
}

impl Object {
    /// An object that no input holds; `file` says what made it.
    pub fn made(kind: Kind, name: &str, spec: Node, file: &str) -> Self {
        let mut node = Node::map([("metadata", Node::map([("name", name.into())])), ("spec", spec)]);
        if let Some(api) = kind.api() {
            node.set("apiVersion", format!("{}/{}", api.group, api.versions[0]));
            node.set("kind", api.name);
        }
        Self { kind, node, file: file.into(), standing: Standing::Manifest, input: 0, wrapper: None }
    }

    pub fn name(&self) -> &str {
        self.node.at("metadata.name").text()
    }

    pub fn namespace(&self) -> &str {
        self.node.at("metadata.namespace").text()
    }

    pub fn kind_name(&self) -> &str {
        self.kind.api().map_or(self.node.get("kind").text(), |api| api.name)
    }

    /// `MachineConfig 99-master-ssh`.
    pub fn title(&self) -> String {
        format!("{} {}", self.kind_name(), self.name()).trim().to_owned()
    }

    pub fn spec(&self) -> &Node {
        self.node.get("spec")
    }

    pub fn status(&self) -> &Node {
        self.node.get("status")
    }

    pub fn labels(&self) -> &Node {
        self.node.at("metadata.labels")
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.node.at("metadata.annotations").get(key).non_empty()
    }

    pub fn role(&self) -> Option<&str> {
        self.labels().get(names::ROLE_LABEL).as_str()
    }

    pub fn created(&self) -> Option<Timestamp> {
        self.node.at("metadata.creationTimestamp").text().parse().ok()
    }

    /// Whether it existed when `render` was made. Without both times, it may have.
    pub fn predates(&self, render: &Self) -> bool {
        self.created().zip(render.created()).is_none_or(|(own, rendered)| own <= rendered)
    }

    pub fn origin(&self) -> Origin {
        self.origin_on(self.node.line)
    }

    pub fn origin_on(&self, line: u32) -> Origin {
        Origin { file: self.file.clone(), line: if line == 0 { self.node.line } else { line } }
    }

    pub fn origin_at(&self, route: &str) -> Origin {
        self.origin_on(self.node.line_at(route))
    }

    /// The parts of the name, if this is a rendered MachineConfig.
    pub fn render_name(&self) -> Option<RenderName<'_>> {
        RenderName::parse(self.name()).filter(|_| self.kind == Kind::MachineConfig)
    }

    /// Whether this is a MachineConfig that a pool could merge. Renders never are.
    pub fn is_source(&self) -> bool {
        self.kind == Kind::MachineConfig && self.render_name().is_none()
    }

    /// Whether an operator made it. Only a cluster's dump is to be trusted on this.
    pub fn is_operator_made(&self) -> bool {
        let annotations = self.node.at("metadata.annotations").entries();
        !self.node.at("metadata.ownerReferences").items().is_empty()
            || annotations.iter().any(|(key, _)| key.ends_with("/generated-by-controller-version"))
    }

    /// What makes two objects the same one to the API server.
    pub fn identity(&self) -> (&str, &str, &str, &str) {
        let declared = || split_api_version(self.node.get("apiVersion").text()).0;
        let api = self.kind.api();
        // A namespace on a cluster-wide object is ignored.
        let cluster_wide = api.is_some() && !matches!(self.kind, Kind::ConfigMap | Kind::Secret | Kind::ImagePolicy);
        let namespace = if cluster_wide { "" } else { self.namespace() };
        (api.map_or_else(declared, |api| api.group), self.kind_name(), namespace, self.name())
    }
}

/// Look-ups in a set of objects.
pub trait Objects {
    fn of_kind(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Object> + Clone;

    fn named(&self, kind: Kind, name: &str) -> Option<&Object> {
        self.of_kind(kind).rfind(|object| object.name() == name)
    }

    fn last_of(&self, kind: Kind) -> Option<&Object> {
        self.of_kind(kind).next_back()
    }

    fn renders(&self) -> impl DoubleEndedIterator<Item = &Object> + Clone {
        self.of_kind(Kind::MachineConfig).filter(|config| config.render_name().is_some())
    }

    fn sources(&self) -> impl DoubleEndedIterator<Item = &Object> + Clone {
        self.of_kind(Kind::MachineConfig).filter(|config| config.is_source())
    }
}

impl Objects for [Object] {
    fn of_kind(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Object> + Clone {
        self.iter().filter(move |object| object.kind == kind)
    }
}
