//! The words for what stopped a simulation, what it assumed and what it noted.

use super::CaveatWording;
use crate::model::caveat::{
    Assumption, EditedObject, PredictionNote, SimulationObstacle, StartingFileProblem, UnstableOrder,
};
use crate::model::paths;
use crate::model::well_known_objects::{MANAGED_CLOUD_CONFIG, USER_BUNDLE};
use crate::model::words::join_with_and;

const GET_IMAGE_LIST: &str =
    "pass --release-image, or add the output of `oc adm release extract RELEASE --file=image-references`";
const GET_FEATURE_GATE: &str =
    "pass --release-image, or add it from a log bundle or from a cluster of the same version and feature set";

pub(super) fn edit_not_simulated(object: &EditedObject, cause: &SimulationObstacle) -> CaveatWording {
    let lead = format!("what the operators generate from {} is not simulated", object.title);
    match cause {
        SimulationObstacle::NoGenerator => CaveatWording::new(lead),
        SimulationObstacle::NoTemplates => CaveatWording::new(format!("{lead} without --templates")),
        SimulationObstacle::OtherOperator(operator) => CaveatWording::new(format!(
            "{operator} may drain or reboot nodes for {}, and is not simulated",
            object.title
        )),
        cause => obstacle(cause).after(&format!("{lead}: ")),
    }
}

pub fn obstacle(obstacle: &SimulationObstacle) -> CaveatWording {
    use SimulationObstacle::*;
    let say = |message: &str| CaveatWording::new(message);
    match obstacle {
        NoGenerator => say("its generator is not simulated for this release"),
        OtherOperator(operator) => say(&format!("{operator} is not simulated")),
        NoNodeGenerators(release) => {
            say(&format!("the kubelet and runtime generators of release {release} are not simulated"))
        }
        NoTemplates => say("the inputs lack the operator's templates").with_remedy("pass --templates"),
        NoReleaseImage => say("the release image is not at hand")
            .with_remedy("pass --release-image REF to compare each pool's bootstrap render with the cluster's"),
        TemplatesFailed(error) => say(error),
        TemplatesOfAnotherBuild { label, config } => {
            say(&format!("the templates in {label} do not give the cluster's own {config}"))
                .with_remedy("pass those of the cluster's build")
        }
        NoStockConfigsToCompare => {
            say("the cluster's 00- and 01- configs, to try the templates on, are not among the inputs")
        }
        StockConfigGiven(name) => say(&format!("{name} is among the inputs, and is taken as it is")),

        NoControllerConfig => {
            say("the ControllerConfig is not among the inputs").with_remedy("add `oc get controllerconfig -o yaml`")
        }
        NoControllerConfigOrInstall => say("the inputs lack a ControllerConfig or an install directory"),
        ControllerConfigDisagrees => say("the ControllerConfig among the inputs says otherwise, and is taken as it is"),
        NoConfigMap { namespace, name } => say(&format!("ConfigMap {namespace}/{name} is not among the inputs")),
        NoRewrittenCloudConfig => {
            let (namespace, name) = MANAGED_CLOUD_CONFIG;
            say(&format!("the config operator's new ConfigMap {namespace}/{name} is not among the inputs"))
        }
        RequiredObjectDeleted(object) => say(&format!("a cluster cannot do without {object}")),
        PullSecretWithoutJson => say("it leaves no JSON under .dockerconfigjson"),

        NoFeatureGateStatus => {
            say("the inputs lack the FeatureGate with its status, which lists the gates").with_remedy(GET_FEATURE_GATE)
        }
        NoGatesForSet(name) => say(&format!("the release image has no gates for the feature set {name}"))
            .with_remedy("check the spelling of featureSet"),
        FeatureGateStatusPending => say("the gates that it will list in its status are not known yet"),
        FeatureGateOfOtherVersions(versions) => say(&format!(
            "the FeatureGate among the inputs lists the gates of {} only, and gates change with the version",
            join_with_and(versions, 3)
        ))
        .with_remedy(GET_FEATURE_GATE),
        FeatureGateOfOtherSet { given, wanted } => say(&format!(
            "the FeatureGate among the inputs is for the feature set {given}, and the install has {wanted}"
        ))
        .with_remedy(GET_FEATURE_GATE),

        StartingFile { config, path, problem } => {
            let problem = match problem {
                StartingFileProblem::ConfigAbsent => "is not among the inputs".to_owned(),
                StartingFileProblem::FileAbsent => "lacks that file".to_owned(),
                StartingFileProblem::RedactedOrDamaged => "is redacted or damaged".to_owned(),
                StartingFileProblem::Unusable(cause) => format!("cannot be used: {cause}"),
            };
            say(&format!("MachineConfig {config}, with the starting {path}, {problem}"))
        }
        UnreadableConfig(name) => say(&format!("{name} cannot be read")),
        NoPoolSelectsIt => say("no pool at hand selects it, but one of the cluster's may"),
        ApiVersionNotServed(release) => {
            say(&format!("release {release} knows its kind only under another API version"))
                .with_remedy("write config.openshift.io/v1 from 4.20, and config.openshift.io/v1alpha1 before")
        }
        NoNamespace(policy) => say(&format!("{policy} names no namespace, and its file is named after one"))
            .with_remedy("set its metadata.namespace"),

        NoInstallManifest(file) => {
            say(&format!("the inputs lack manifests/{file}, which `openshift-install create manifests` writes"))
        }
        AssistedServiceConfigs => say(
            "the assisted service adds configs of its own to an agent-based or ZTP install, so the name is known only \
             once the install runs",
        ),
        NoInstallCertificates => say("the inputs lack bootstrap.ign, for the certificates under tls/"),
        NoBootstrapCloudConfig => {
            say("the inputs lack cloud-provider-config-generated.yaml, which the bootstrap host writes")
        }
        NoImageList => say("the inputs lack the release's image list").with_remedy(GET_IMAGE_LIST),
        ImageListOfOtherVersion(version) => {
            say(&format!("the image list among the inputs is that of {version}")).with_remedy(GET_IMAGE_LIST)
        }
        NoImageTag(name) => say(&format!("the inputs lack the tag {name} in the release's image list")),
        CpuPartitioning => say(
            "with workload partitioning the tuning operator adds a config on the bootstrap host, and the inputs lack the \
             files that it is made from",
        )
        .with_remedy("pass --release-image"),
        Tuning(obstacle) => super::tuning::obstacle(obstacle),
        ReleaseImagePolicy => {
            say("the inputs lack the release's own ClusterImagePolicy, which changes the registries config")
                .with_remedy("pass --release-image")
        }
        NoReleaseAddress => say("the registries config depends on the release image's address, which no input names")
            .with_remedy("add bootstrap.ign"),
        OsStreamsUnknown => say(
            "with the gate OSStreams the bootstrap host chooses the OS images by labels that only their registry has",
        ),
    }
}

pub(super) fn unstable_order(order: &UnstableOrder) -> CaveatWording {
    let subject = match order {
        UnstableOrder::PoliciesOfScope(scope) => format!("the image policies that share the scope {scope}"),
        UnstableOrder::Namespaces(names) => {
            format!("the ImagePolicy files of the namespaces {}", join_with_and(names, 3))
        }
    };
    CaveatWording::new(format!("the operator writes {subject} in an order that varies from run to run"))
}

pub(super) fn assumption(assumption: &Assumption) -> String {
    match assumption {
        Assumption::ProxyStatus => {
            "the network operator computes the status of Proxy cluster, and the one used here is assumed".to_owned()
        }
        Assumption::NoProxyHasAllNetworks => {
            "NO_PROXY may lack networks: that needs Network cluster and ConfigMap kube-system/cluster-config-v1"
                .to_owned()
        }
        Assumption::StatusStays { object, field } => {
            format!("the status of {object} is assumed not to follow its {field}")
        }
        Assumption::BuiltInGates(release) => {
            format!(
                "a release image of {release} does not list its feature gates, so those that mclens knows are assumed"
            )
        }
        Assumption::CloudConfigCopied(map) => format!("the config operator is assumed to copy {map} unchanged"),
        Assumption::WholeBundleIsTheUsers => {
            format!("the dump has no Proxy, so its whole trust bundle is assumed to be {USER_BUNDLE}")
        }
        Assumption::InternalPullSecretStays => {
            format!("this release also merges it into {}, which is left as it is here", paths::INTERNAL_PULL_SECRET)
        }
        Assumption::SameKubeletWriter { config, release } => format!(
            "{config} shows that this build of {release} writes kubelet.conf differently, so the bytes and the name \
             may differ"
        ),
        Assumption::SamePolicyWriter { config } => format!(
            "{config} shows that this build writes the files for image policies differently, so the bytes and the name \
             may differ"
        ),
    }
}

pub(super) fn note(note: &PredictionNote) -> String {
    use PredictionNote::*;
    match note {
        HowToGetTemplates { command, path } => {
            format!("to get the operator's templates, run `{command}` and add `--templates {path}`")
        }
        BuiltInPool(pool) => format!("no MachineConfigPool {pool} among the inputs: assuming the built-in one"),
        OsImagesBorrowed(render) => {
            format!("no ControllerConfig among the inputs: the OS images are those of {render}")
        }
        KubeletConfigKept(object) => format!(
            "the config of {object} keeps the old kubelet.conf until that object changes or the operator is upgraded; \
             z-streams from before April 2025 rewrite it at once"
        ),
        LatencyJumpIgnored => "the controller passes over a change between the default latency profile and the \
                               slowest, until it restarts; go by way of the medium one"
            .to_owned(),
        LaterConfigIncluded { config, release } => {
            format!("{config} is included, although the first z-streams of release {release} do not make it")
        }
        IgnoredAtBootstrap { object, release } => {
            format!("{object} is ignored by the bootstrap render of release {release}")
        }
        IgnoredInCluster { object, release } => format!("{object} is ignored by the cluster of release {release}"),
        RegistriesKept { config, entries } => format!(
            "{config} has entries that the mirror sets, Image config and image policies at hand do not explain; they are kept: {}",
            join_with_and(entries, 4)
        ),
        RegistriesRegenerated(config) => {
            format!("{config} was regenerated from the mirror sets, Image config and image policies")
        }
        EnforcedByBinding(policy) => {
            format!("{policy} says inform, but the bindingOverrides of a PlacementBinding enforce it")
        }
        EnforcedByTalm(policy) => format!(
            "{policy} says inform, and is planned as TALM will enforce it: a cluster changes when it is installed, or \
             when a ClusterGroupUpgrade lists the policy"
        ),
        PolicyKeepsItems { object, lists } => format!(
            "musthave takes nothing out of a list, so {object} keeps its old items in {}, and an edited item without \
             a name is there twice; use mustonlyhave to replace a list",
            join_with_and(lists, 3)
        ),
        ApplyDisruptionPolicyFirst => {
            "apply the MachineConfiguration first, or the nodes may go by the old policy".to_owned()
        }
    }
}
