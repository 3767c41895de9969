//! A compact schema of each kind that mclens reads: the fields that it has in any release, with their types.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::model::kind::{API_KINDS, ObjectKind};

/// The type of a field in a Kubernetes object, as far as the rules check it.
#[derive(Debug)]
pub enum ApiFieldType {
    /// Any value is accepted, and its content is not checked.
    Any,
    Text,
    Flag,
    Integer,
    CountOrPercentage,
    /// A string from a fixed set.
    OneOf(Vec<String>),
    List(Box<ApiFieldType>),
    /// A map from any keys to strings, such as labels.
    TextMap,
    /// A label selector, with the schema of its fields.
    Selector(Box<ApiFieldType>),
    /// A map with these named fields.
    Record(Vec<(String, ApiFieldType)>),
}

// The schemas below are written in a small notation.
// A word is a field that holds text, unless it ends in a mark: * anything, ? true or false, # an integer, % a count or
// a percentage, =A|B one of these, [] a list of texts, {} a map of texts, ~ a label selector. The fields of a map follow
// in { }, and those of a list's items in [ ].
const METADATA: &str = "name* generateName namespace labels{} annotations{} uid* resourceVersion* generation* selfLink*
    creationTimestamp* deletionTimestamp* deletionGracePeriodSeconds* ownerReferences* finalizers[] managedFields* clusterName*";
const SELECTOR: &str = "matchLabels{} matchExpressions [ key operator values[] ]";
const TLS: &str = "tlsSecurityProfile { type=Old|Intermediate|Modern|Custom old* intermediate* modern*
    custom { ciphers[] minTLSVersion groups[] } }";
const ACTIONS: &str =
    "actions [ type=None|Reload|Restart|DaemonReload|Drain|Reboot reload { serviceName } restart { serviceName } ]";
const MIRRORS: &str = "[ source mirrors[] mirrorSourcePolicy ]";
const OPERATOR_SPEC: &str = "managementState logLevel operatorLogLevel observedConfig* unsupportedConfigOverrides*";

/// Returns the fields of a kind's `spec`, in the notation described above.
#[rustfmt::skip]
fn spec_notation(kind: ObjectKind) -> Option<String> {
    Some(match kind {
        ObjectKind::Pool => "machineConfigSelector~ nodeSelector~ paused? maxUnavailable% configuration* pinnedImageSets [ name ]
            osImageStream { name }".into(),
        ObjectKind::KubeletConfig => format!("machineConfigPoolSelector~ kubeletConfig* autoSizingReserved? logLevel# {TLS}"),
        ObjectKind::ContainerRuntimeConfig => "machineConfigPoolSelector~ containerRuntimeConfig*".into(),
        ObjectKind::OsImageStream => "defaultStream".into(),
        ObjectKind::InternalReleaseImage => "releases [ name ]".into(),
        ObjectKind::MachineOsConfig => "machineConfigPool { name } imageBuilder { imageBuilderType } baseImagePullSecret { name }
            renderedImagePushSecret { name } renderedImagePushSpec containerFile [ containerfileArch content ] buildInputs*
            buildOutputs*".into(),
        ObjectKind::ContentSourcePolicy => "repositoryDigestMirrors [ source mirrors[] ]".into(),
        ObjectKind::DigestMirrorSet => format!("imageDigestMirrors {MIRRORS}"),
        ObjectKind::TagMirrorSet => format!("imageTagMirrors {MIRRORS}"),
        ObjectKind::Image => "registrySources { allowedRegistries[] blockedRegistries[] insecureRegistries[]
            containerRuntimeSearchRegistries[] } additionalTrustedCA { name } allowedRegistriesForImport [ domainName insecure? ]
            externalRegistryHostnames[] imageStreamImportMode".into(),
        ObjectKind::ClusterImagePolicy | ObjectKind::ImagePolicy => "scopes[] policy { rootOfTrust { policyType publicKey { keyData rekorKeyData }
            fulcioCAWithRekor* pki* } signedIdentity { matchPolicy exactRepository* remapIdentity* } }".into(),
        ObjectKind::CredentialProviderConfig => "matchImages[]".into(),
        ObjectKind::Proxy => "httpProxy httpsProxy noProxy readinessEndpoints[] trustedCA { name }".into(),
        ObjectKind::Network => "clusterNetwork [ cidr hostPrefix# ] serviceNetwork[] networkType externalIP* serviceNodePortRange
            networkDiagnostics* networkObservability*".into(),
        ObjectKind::NetworkOperator => format!("{OPERATOR_SPEC} clusterNetwork* serviceNetwork[] additionalNetworks* deployKubeProxy?
            defaultNetwork {{ type openshiftSDNConfig* ovnKubernetesConfig* kuryrConfig* }} kubeProxyConfig* disableMultiNetwork?
            disableNetworkDiagnostics? exportNetworkFlows* migration* useMultiNetworkPolicy? additionalRoutingCapabilities*"),
        ObjectKind::Infrastructure => "cloudConfig { key name } platformSpec* controlPlaneTopology".into(),
        ObjectKind::Dns => "baseDomain privateZone* publicZone* platform*".into(),
        ObjectKind::FeatureGate => "featureSet customNoUpgrade { enabled[] disabled[] }".into(),
        ObjectKind::NodeConfig => "cgroupMode workerLatencyProfile minimumKubeletVersion".into(),
        ObjectKind::ApiServer => format!("{TLS} tlsAdherence additionalCORSAllowedOrigins[] audit* clientCA* encryption* servingCerts*"),
        ObjectKind::MachineConfiguration => format!("{OPERATOR_SPEC} failedRevisionLimit# succeededRevisionLimit# forceRedeploymentReason
            managedBootImages* bootImageSkewEnforcement* irreconcilableValidationOverrides {{ storage[] }}
            nodeDisruptionPolicy {{ files [ path {ACTIONS} ] units [ name {ACTIONS} ] sshkey {{ {ACTIONS} }} }}"),
        ObjectKind::PerformanceProfile => "cpu { reserved isolated offlined shared ovsDpdk balanceIsolated? } numa { topologyPolicy }
            hugepages { defaultHugepagesSize pages [ size count# node# ] } nodeSelector{} machineConfigLabel{}
            machineConfigPoolSelector{} realTimeKernel { enabled? } kernelPageSize additionalKernelArgs[]
            globallyDisableIrqLoadBalancing? net { userLevelNetworking? devices [ interfaceName vendorID deviceID ] }
            hardwareTuning { isolatedCpuFreq# reservedCpuFreq# }
            workloadHints { highPowerConsumption? realTime? perPodPowerManagement? mixedCpus? }".into(),
        ObjectKind::Tuned => "managementState profile [ name data ] recommend [ profile priority# match* machineConfigLabels{} operand* ]".into(),
        _ => return None,
    })
}

/// Returns the schema of a whole object of `kind`. There is none for a MachineConfig, which the renderer checks.
pub fn object_schema(kind: ObjectKind) -> Option<&'static ApiFieldType> {
    static SCHEMAS: LazyLock<HashMap<ObjectKind, ApiFieldType>> =
        LazyLock::new(|| API_KINDS.iter().filter_map(|api| Some((api.kind, build_schema(api.kind)?))).collect());
    SCHEMAS.get(&kind)
}

fn build_schema(kind: ObjectKind) -> Option<ApiFieldType> {
    let body = match kind {
        ObjectKind::ConfigMap => "data{} binaryData{} immutable?".to_owned(),
        ObjectKind::Secret => "data{} stringData{} type immutable?".to_owned(),
        ObjectKind::Node => "spec* status*".to_owned(),
        _ => format!("spec {{ {} }} status*", spec_notation(kind)?),
    };
    let notation = format!("apiVersion* kind* metadata {{ {METADATA} }} {body}");
    Some(parse_record(&mut notation.split_whitespace()))
}

/// Parses words of the notation up to the bracket that closes the current map.
fn parse_record(words: &mut dyn Iterator<Item = &str>) -> ApiFieldType {
    let mut fields: Vec<(String, ApiFieldType)> = Vec::new();
    while let Some(word) = words.next() {
        match (word, fields.last_mut()) {
            ("}" | "]", _) => break,
            ("{", Some((_, shape))) => *shape = parse_record(words),
            ("[", Some((_, shape))) => *shape = ApiFieldType::List(Box::new(parse_record(words))),
            _ => fields.push(parse_field(word)),
        }
    }
    ApiFieldType::Record(fields)
}

/// Parses one word of the notation, such as `paused?`, into a field's name and type.
fn parse_field(word: &str) -> (String, ApiFieldType) {
    let (name, mark) = word.split_at(word.find(|c: char| !c.is_ascii_alphanumeric()).unwrap_or(word.len()));
    let shape = match mark {
        "" => ApiFieldType::Text,
        "*" => ApiFieldType::Any,
        "?" => ApiFieldType::Flag,
        "#" => ApiFieldType::Integer,
        "%" => ApiFieldType::CountOrPercentage,
        "[]" => ApiFieldType::List(Box::new(ApiFieldType::Text)),
        "{}" => ApiFieldType::TextMap,
        "~" => ApiFieldType::Selector(Box::new(parse_record(&mut SELECTOR.split_whitespace()))),
        choices => ApiFieldType::OneOf(choices[1..].split('|').map(str::to_owned).collect()),
    };
    (name.to_owned(), shape)
}
