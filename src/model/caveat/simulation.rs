//! The reasons that arise where mclens does the operator's work: what stopped it, and what it assumed.

use std::sync::Arc;

use super::TuningObstacle;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::release::Release;

/// The object of an edit, as far as a caveat needs it to name the object and to find it again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct EditedObject {
    pub kind: ObjectKind,
    /// The kind and the name, such as `Proxy cluster`.
    pub title: String,
    pub file: Arc<str>,
    namespace: String,
}

impl EditedObject {
    /// Whether `object` is the same one to the API server, in whatever version.
    pub fn is(&self, object: &KubeObject) -> bool {
        self.kind == object.kind && self.namespace == object.identity().2 && self.title == object.title()
    }
}

impl From<&KubeObject> for EditedObject {
    fn from(object: &KubeObject) -> Self {
        let namespace = object.identity().2.to_owned();
        Self { kind: object.kind, title: object.title(), file: object.file.clone(), namespace }
    }
}

/// Why mclens cannot make a config that the operator would make.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SimulationObstacle {
    /// mclens has no generator for the kind.
    NoGenerator,
    /// The operator of this name may write a MachineConfig for the object, or drain nodes by itself.
    OtherOperator(&'static str),
    /// mclens has no kubelet and runtime generators for this release.
    NoNodeGenerators(Release),
    /// The operator's templates were not given.
    NoTemplates,
    /// An install came without anything of its release: no release image, and no templates.
    NoReleaseImage,
    /// The templates could not be run. The text is the template's error, with its file and line.
    TemplatesFailed(String),
    /// The templates with this label do not give the cluster's own config of this name.
    TemplatesOfAnotherBuild {
        label: Arc<str>,
        config: String,
    },
    /// The dump has no `00-` or `01-` config on which the templates could be tried.
    NoStockConfigsToCompare,
    /// The inputs hold the stock config of this name, so none is made from the templates.
    StockConfigGiven(String),

    NoControllerConfig,
    NoControllerConfigOrInstall,
    /// The ControllerConfig among the inputs was not gathered from the other objects among them.
    ControllerConfigDisagrees,
    NoConfigMap {
        namespace: String,
        name: String,
    },
    /// The config operator rewrites the user's cloud config, and its new ConfigMap is not among the inputs.
    NoRewrittenCloudConfig,
    /// The edit deletes an object that every cluster needs. The text is its title.
    RequiredObjectDeleted(String),
    PullSecretWithoutJson,

    NoFeatureGateStatus,
    /// The release image has no gates for the feature set of this name.
    NoGatesForSet(String),
    /// The FeatureGate's spec was edited, and another operator has yet to turn that into a status.
    FeatureGateStatusPending,
    /// The FeatureGate's status has entries only for these versions, none of which is the release's.
    FeatureGateOfOtherVersions(Vec<String>),
    /// The FeatureGate with a status is for another feature set than the install's.
    FeatureGateOfOtherSet {
        given: String,
        wanted: String,
    },

    /// A generator starts from a file of a stock config, and does not have it.
    StartingFile {
        config: String,
        path: String,
        problem: StartingFileProblem,
    },
    /// The generated config of this name cannot be decoded, so it cannot be brought up to date.
    UnreadableConfig(String),
    /// No pool at hand selects the object, but the cluster may have other pools or labels.
    NoPoolSelectsIt,
    /// This release knows the object's kind only under another API version.
    ApiVersionNotServed(Release),
    /// The ImagePolicy with this title names no namespace, and its file is named after one.
    NoNamespace(String),

    /// The install lacks the file of this name in `manifests/`.
    NoInstallManifest(&'static str),
    /// The assisted service, which runs agent-based and ZTP installs, adds configs that no input shows.
    AssistedServiceConfigs,
    NoInstallCertificates,
    /// The install lacks the cloud config as the bootstrap host rewrites it.
    NoBootstrapCloudConfig,
    NoImageList,
    /// The image list among the inputs belongs to this other version.
    ImageListOfOtherVersion(String),
    NoImageTag(&'static str),
    /// With workload partitioning the tuning operator adds a config on the bootstrap host, from assets not at hand.
    CpuPartitioning,
    Tuning(TuningObstacle),
    /// The release image brings a ClusterImagePolicy, which changes the registries config and is not at hand.
    ReleaseImagePolicy,
    /// The registries config depends on the address from which the install pulls its release, and no input names it.
    NoReleaseAddress,
    /// The bootstrap host takes the OS images from streams, which it looks up in a registry.
    OsStreamsUnknown,
}

/// What the operator writes in the order of a Go map, which differs from run to run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum UnstableOrder {
    /// The requirements of the several image policies that have this scope.
    PoliciesOfScope(String),
    /// The files of these namespaces, each of which has an ImagePolicy.
    Namespaces(Vec<String>),
}

/// What is wrong with the file from which a generator starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StartingFileProblem {
    ConfigAbsent,
    FileAbsent,
    RedactedOrDamaged,
    /// The file cannot be parsed, or cannot be written back. The text is the cause.
    Unusable(String),
}

/// A guess at what another operator, or another build of this one, computes.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Assumption {
    /// The Proxy's status is what our own rules make of its spec.
    ProxyStatus,
    /// The cluster has no networks beside those at hand that `NO_PROXY` would have to list.
    NoProxyHasAllNetworks,
    /// The status of the object with this title does not follow a change of this field.
    StatusStays { object: String, field: &'static str },
    /// The gates are those that mclens knows for this release, whose image does not list them.
    BuiltInGates(Release),
    /// The config operator copies the ConfigMap with this title unchanged.
    CloudConfigCopied(String),
    /// The whole trust bundle comes from `user-ca-bundle`, and none of it from the Proxy.
    WholeBundleIsTheUsers,
    /// The internal registry's copy of the pull secret stays as it is.
    InternalPullSecretStays,
    /// The cluster's build writes kubelet.conf as mclens does, although this config shows otherwise.
    SameKubeletWriter { config: String, release: Release },
    /// The cluster's build writes the files of image policies as mclens does, although this config shows otherwise.
    SamePolicyWriter { config: String },
}

/// Something that a prediction ignored, kept or took for granted, and that leaves its answer as it is.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PredictionNote {
    /// The shell command that gets the operator's templates, and the path to pass afterwards.
    HowToGetTemplates {
        command: String,
        path: String,
    },
    /// The inputs lack the pool of this name, so the operator's built-in one is used.
    BuiltInPool(String),
    /// The OS images are those of the render of this name, for want of a ControllerConfig.
    OsImagesBorrowed(String),
    /// The config of the KubeletConfig with this title is not written again.
    KubeletConfigKept(String),
    /// The controller passes over a change between the default latency profile and the slowest.
    LatencyJumpIgnored,
    /// The operator makes this config unasked, but not in the first z-streams of the release.
    LaterConfigIncluded {
        config: String,
        release: Release,
    },
    /// The bootstrap render of this release ignores the object with this title.
    IgnoredAtBootstrap {
        object: String,
        release: Release,
    },
    /// A cluster of this release ignores the object with this title.
    IgnoredInCluster {
        object: String,
        release: Release,
    },
    /// The registries config has entries that no object at hand explains, and they are kept.
    RegistriesKept {
        config: String,
        entries: Vec<String>,
    },
    RegistriesRegenerated(String),
    /// The change brings a NodeDisruptionPolicy, which spares the nodes only if it is in force first.
    ApplyDisruptionPolicyFirst,
    /// The ACM policy with this title informs, and a PlacementBinding enforces it.
    EnforcedByBinding(String),
    /// The ACM policy with this title informs, and TALM enforces it.
    EnforcedByTalm(String),
    /// Under `musthave`, the lists at these routes keep items that the policy's version of the object does not have.
    PolicyKeepsItems {
        object: String,
        lists: Vec<String>,
    },
}
