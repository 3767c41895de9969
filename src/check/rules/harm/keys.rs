//! Keys that the API server drops from an object, since its kind has no such field.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::rules::harm::spelling;
use crate::check::scene::Scene;
use crate::generate::runtime;
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};
use crate::model::tree::Tree;
use crate::model::words::clipped;

const METADATA: &str = "name generateName namespace labels annotations uid resourceVersion generation selfLink
    creationTimestamp deletionTimestamp deletionGracePeriodSeconds ownerReferences finalizers managedFields clusterName";
const SELECTOR: &str = "{ matchLabels matchExpressions { key operator values } }";
const TLS: &str = "tlsSecurityProfile { type old intermediate modern custom { ciphers minTLSVersion groups } }";
const ACTIONS: &str = "actions { type reload { serviceName } restart { serviceName } }";
const OPERATOR: &str = "managementState logLevel operatorLogLevel observedConfig unsupportedConfigOverrides";

/// The fields that any release has in the spec of each kind. Braces hold the fields of a map, or of a list's items; a
/// field without them is not looked into.
#[rustfmt::skip]
fn spec_outline(kind: Kind) -> Option<String> {
    Some(match kind {
        Kind::Pool => format!("machineConfigSelector {SELECTOR} nodeSelector {SELECTOR} paused maxUnavailable configuration
            pinnedImageSets {{ name }} osImageStream {{ name }}"),
        Kind::KubeletConfig => format!("machineConfigPoolSelector {SELECTOR} kubeletConfig autoSizingReserved logLevel {TLS}"),
        Kind::ContainerRuntimeConfig => format!("machineConfigPoolSelector {SELECTOR} containerRuntimeConfig"),
        Kind::OsImageStream => "defaultStream".into(),
        Kind::InternalReleaseImage => "releases { name }".into(),
        Kind::MachineOsConfig => "machineConfigPool { name } imageBuilder { imageBuilderType } baseImagePullSecret { name }
            renderedImagePushSecret { name } renderedImagePushSpec containerFile { containerfileArch content } buildInputs
            buildOutputs".into(),
        Kind::ContentSourcePolicy => "repositoryDigestMirrors { source mirrors }".into(),
        Kind::DigestMirrorSet => "imageDigestMirrors { source mirrors mirrorSourcePolicy }".into(),
        Kind::TagMirrorSet => "imageTagMirrors { source mirrors mirrorSourcePolicy }".into(),
        Kind::Image => "registrySources { allowedRegistries blockedRegistries insecureRegistries containerRuntimeSearchRegistries }
            additionalTrustedCA { name } allowedRegistriesForImport { domainName insecure } externalRegistryHostnames
            imageStreamImportMode".into(),
        Kind::ClusterImagePolicy | Kind::ImagePolicy => "scopes policy { rootOfTrust { policyType publicKey { keyData rekorKeyData }
            fulcioCAWithRekor pki } signedIdentity { matchPolicy exactRepository remapIdentity } }".into(),
        Kind::CredentialProviderConfig => "matchImages".into(),
        Kind::Proxy => "httpProxy httpsProxy noProxy readinessEndpoints trustedCA { name }".into(),
        Kind::Network => "clusterNetwork { cidr hostPrefix } serviceNetwork networkType externalIP serviceNodePortRange
            networkDiagnostics networkObservability".into(),
        Kind::NetworkOperator => format!("{OPERATOR} clusterNetwork serviceNetwork additionalNetworks deployKubeProxy
            defaultNetwork {{ type openshiftSDNConfig ovnKubernetesConfig kuryrConfig }} kubeProxyConfig disableMultiNetwork
            disableNetworkDiagnostics exportNetworkFlows migration useMultiNetworkPolicy additionalRoutingCapabilities"),
        Kind::Infrastructure => "cloudConfig { key name } platformSpec controlPlaneTopology".into(),
        Kind::Dns => "baseDomain privateZone publicZone platform".into(),
        Kind::FeatureGate => "featureSet customNoUpgrade { enabled disabled }".into(),
        Kind::NodeConfig => "cgroupMode workerLatencyProfile minimumKubeletVersion".into(),
        Kind::ApiServer => format!("{TLS} tlsAdherence additionalCORSAllowedOrigins audit clientCA encryption servingCerts"),
        Kind::MachineConfiguration => format!("{OPERATOR} failedRevisionLimit succeededRevisionLimit forceRedeploymentReason
            managedBootImages bootImageSkewEnforcement irreconcilableValidationOverrides {{ storage }}
            nodeDisruptionPolicy {{ files {{ path {ACTIONS} }} units {{ name {ACTIONS} }} sshkey {{ {ACTIONS} }} }}"),
        Kind::PerformanceProfile => "cpu { reserved isolated offlined shared ovsDpdk balanceIsolated } numa { topologyPolicy }
            hugepages { defaultHugepagesSize pages { size count node } } nodeSelector machineConfigLabel machineConfigPoolSelector
            realTimeKernel { enabled } kernelPageSize additionalKernelArgs globallyDisableIrqLoadBalancing
            net { userLevelNetworking devices { interfaceName vendorID deviceID } } hardwareTuning { isolatedCpuFreq reservedCpuFreq }
            workloadHints { highPowerConsumption realTime perPodPowerManagement mixedCpus }".into(),
        Kind::Tuned => "managementState profile { name data } recommend { profile priority match machineConfigLabels operand }".into(),
        _ => return None,
    })
}

/// The outline of each whole object, as a tree of maps with null for what is not looked into.
static OUTLINES: LazyLock<HashMap<Kind, Tree>> = LazyLock::new(|| {
    let whole = |kind| {
        let body = match kind {
            Kind::ConfigMap => "data binaryData immutable".to_owned(),
            Kind::Secret => "data stringData type immutable".to_owned(),
            _ => format!("spec {{ {} }} status", spec_outline(kind)?),
        };
        Some((kind, outline(&mut format!("apiVersion kind metadata {{ {METADATA} }} {body}").split_whitespace())))
    };
    crate::model::kind::API_KINDS.iter().filter_map(|api| whole(api.kind)).collect()
});

fn outline<'a>(words: &mut impl Iterator<Item = &'a str>) -> Tree {
    let (mut fields, mut last) = (Tree::empty_map(), "");
    while let Some(word) = words.next() {
        match word {
            "}" => break,
            "{" => fields.set(last, outline(words)),
            name => {
                fields.set(name, Tree::default());
                last = name;
            }
        }
    }
    fields
}

pub fn check(scene: &Scene<'_>, findings: &mut Findings) {
    // What a cluster has stored has been through the API server, and may be of a release that we do not know.
    for object in scene.objects.iter().filter(|object| object.standing != Standing::Stored) {
        let is_unrelated =
            matches!(object.kind, Kind::ConfigMap | Kind::Secret) && object.namespace() != "openshift-config";
        if let Some(outline) = OUTLINES.get(&object.kind).filter(|_| !is_unrelated) {
            walk(object, &object.tree, outline, "", findings);
        }
        if object.kind == Kind::ContainerRuntimeConfig {
            runtime_settings(scene, object, findings);
        }
    }
}

fn walk(object: &Object, tree: &Tree, outline: &Tree, parent: &str, findings: &mut Findings) {
    tree.items().iter().for_each(|item| walk(object, item, outline, parent, findings));
    // A key that begins with $ directs a patch.
    for (key, value) in tree.entries().iter().filter(|(key, _)| !key.starts_with('$')) {
        let route = format!("{parent}{}", clipped(key, 80));
        match outline.find(key) {
            Some(inner) if inner.is_map() => walk(object, value, inner, &format!("{route}."), findings),
            None if !value.is_hollow() => {
                let message = format!("{route} is no field of this {}, and is dropped", object.kind_name());
                let finding = findings.on_line(Rule::UnknownKey, object, &route, value.line, message);
                let is_misplaced = |(_, inner): &&(_, Tree)| inner.find(key).is_some();
                match (spelling::meant(key, outline.entries().iter().map(|(name, _)| &**name)), outline.entries()) {
                    (Some(meant), _) => finding.fix(format!("Write {meant}.")),
                    (None, fields) => finding.fix(match fields.iter().find(is_misplaced) {
                        Some((name, _)) => format!("Move it under {parent}{name}."),
                        None => format!("Use what the kind has in this place: {}.", names(outline)),
                    }),
                };
            }
            _ => {}
        }
    }
}

fn names(outline: &Tree) -> String {
    crate::model::words::listed(outline.entries().iter().map(|(name, _)| &**name), 8)
}

fn runtime_settings(scene: &Scene<'_>, object: &Object, findings: &mut Findings) {
    const COMMON: [&str; 5] = ["pidsLimit", "logLevel", "logSizeMax", "overlaySize", "defaultRuntime"];
    for (key, line) in runtime::settings::Settings::read(object, scene.release()).dropped {
        let route = format!("spec.containerRuntimeConfig.{}", clipped(&key, 80));
        let message = format!("{route} is no setting that the operator passes to CRI-O, and is dropped");
        findings.on_line(Rule::UnknownKey, object, &route, line, message).fix(match spelling::meant(&key, COMMON) {
            Some(meant) => format!("Write {meant}."),
            None => "Set it in a MachineConfig, with a drop-in in /etc/crio/crio.conf.d.".to_owned(),
        });
    }
}
