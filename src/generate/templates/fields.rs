//! The fields that a template may name, such as `.Proxy.NoProxy`. The tables map each Go field name to its key in the
//! ControllerConfig's JSON.

use TemplateFieldType::*;

use super::data::{CONSTANTS, INTERNAL_PULL_SECRET, PULL_SECRET, TLS_CIPHER_SUITES, TLS_MIN_VERSION};
use crate::model::release::{Release, ReleaseFeature};

/// The Go type of a field, as far as a template can tell.
#[derive(Clone, Copy, Debug)]
pub enum TemplateFieldType {
    Text,
    /// A byte slice, which is base64 in the data.
    Bytes,
    /// A string to the template, although it is base64 in the data.
    DecodedText,
    TextList,
    /// A map of strings.
    Map,
    /// A pointer to a number.
    OptionalNumber,
    /// A struct.
    Record(&'static [TemplateField]),
    /// A pointer to a struct, which may be nil.
    OptionalRecord(&'static [TemplateField]),
}

/// One field of the data that templates get.
#[derive(Clone, Copy, Debug)]
pub struct TemplateField {
    /// The Go name, which templates use.
    name: &'static str,
    /// The key in the data.
    pub key: &'static str,
    pub shape: TemplateFieldType,
    /// The feature of the releases that have the field. `None` means that all have it.
    feature: Option<ReleaseFeature>,
}

const fn field(name: &'static str, key: &'static str, shape: TemplateFieldType) -> TemplateField {
    TemplateField { name, key, shape, feature: None }
}

impl TemplateField {
    const fn only_with(self, feature: ReleaseFeature) -> Self {
        Self { feature: Some(feature), ..self }
    }
}

pub fn find(fields: &'static [TemplateField], name: &str, release: Release) -> Option<&'static TemplateField> {
    fields.iter().find(|field| field.name == name && field.feature.is_none_or(|feature| release.has(feature)))
}

/// Returns the route in the data that a chain of Go names such as `.Proxy.NoProxy` leads to.
pub fn route_of(names: &[String], release: Release) -> Option<String> {
    let mut shape = Record(ROOT);
    let mut keys = Vec::new();
    for name in names {
        let (Record(fields) | OptionalRecord(fields)) = shape else { return None };
        let field = find(fields, name, release)?;
        keys.push(field.key);
        shape = field.shape;
    }
    Some(keys.join("."))
}

/// The status of a cloud platform. It has the fields of all of them.
const CLOUD: TemplateFieldType = OptionalRecord(&[
    field("Region", "region", Text),
    field("CloudName", "cloudName", Text),
    field("CloudLoadBalancerConfig", "cloudLoadBalancerConfig", OptionalRecord(&[field("DNSType", "dnsType", Text)])),
]);

/// The status of an on-premise platform. It has the fields of all of them.
const ON_PREM: TemplateFieldType = OptionalRecord(&[
    field("APIServerInternalIP", "apiServerInternalIP", Text),
    field("APIServerInternalIPs", "apiServerInternalIPs", TextList),
    field("IngressIP", "ingressIP", Text),
    field("IngressIPs", "ingressIPs", TextList),
    field("NodeDNSIP", "nodeDNSIP", Text),
    field("DNSRecordsType", "dnsRecordsType", Text),
    field("LoadBalancer", "loadBalancer", OptionalRecord(&[field("Type", "type", Text)])),
]);

const PLATFORM_STATUS: &[TemplateField] = &[
    field("Type", "type", Text),
    field("AWS", "aws", CLOUD),
    field("Azure", "azure", CLOUD),
    field("GCP", "gcp", CLOUD),
    field("BareMetal", "baremetal", ON_PREM),
    field("Kubevirt", "kubevirt", ON_PREM),
    field("Nutanix", "nutanix", ON_PREM),
    field("OpenStack", "openstack", ON_PREM),
    field("Ovirt", "ovirt", ON_PREM),
    field("VSphere", "vsphere", ON_PREM),
];

const INFRASTRUCTURE_STATUS: &[TemplateField] = &[
    field("APIServerInternalURL", "apiServerInternalURI", Text),
    field("APIServerURL", "apiServerURL", Text),
    field("ControlPlaneTopology", "controlPlaneTopology", Text),
    field("CPUPartitioning", "cpuPartitioning", Text),
    field("EtcdDiscoveryDomain", "etcdDiscoveryDomain", Text),
    field("InfrastructureName", "infrastructureName", Text),
    field("InfrastructureTopology", "infrastructureTopology", Text),
    field("Platform", "platform", Text),
    field("PlatformStatus", "platformStatus", OptionalRecord(PLATFORM_STATUS)),
];

const PROXY: &[TemplateField] = &[
    field("HTTPProxy", "httpProxy", Text),
    field("HTTPSProxy", "httpsProxy", Text),
    field("NoProxy", "noProxy", Text),
];

const MTU: TemplateFieldType =
    OptionalRecord(&[field("From", "from", OptionalNumber), field("To", "to", OptionalNumber)]);
const MTU_MIGRATION: TemplateFieldType =
    OptionalRecord(&[field("Machine", "machine", MTU), field("Network", "network", MTU)]);

/// The fields of `.` at the top of a template.
pub const ROOT: &[TemplateField] = &[
    field("AdditionalTrustBundle", "additionalTrustBundle", Bytes),
    field("BaseOSContainerImage", "baseOSContainerImage", Text),
    field("BaseOSExtensionsContainerImage", "baseOSExtensionsContainerImage", Text),
    field("CloudProviderCAData", "cloudProviderCAData", Bytes),
    field("CloudProviderConfig", "cloudProviderConfig", Text),
    field("ClusterDNSIP", "clusterDNSIP", Text),
    field("Constants", CONSTANTS, Map),
    field("DNS", "dns", OptionalRecord(&[field("Spec", "spec", Record(&[field("BaseDomain", "baseDomain", Text)]))])),
    field("EtcdDiscoveryDomain", "etcdDiscoveryDomain", Text),
    field("Images", "images", Map),
    field("Infra", "infra", OptionalRecord(&[field("Status", "status", Record(INFRASTRUCTURE_STATUS))])),
    field("InternalRegistryPullSecret", INTERNAL_PULL_SECRET, DecodedText)
        .only_with(ReleaseFeature::TEMPLATES_GET_REGISTRY_SECRET),
    field("InternalRegistryPullSecret", INTERNAL_PULL_SECRET, Bytes)
        .only_with(ReleaseFeature::CONTROLLER_HAS_REGISTRY_SECRET),
    field("IPFamilies", "ipFamilies", Text),
    field("KubeAPIServerServingCAData", "kubeAPIServerServingCAData", Bytes),
    field("Network", "network", OptionalRecord(&[field("MTUMigration", "mtuMigration", MTU_MIGRATION)])),
    field("NetworkType", "networkType", Text),
    field("OSImageURL", "osImageURL", Text),
    field("Platform", "platform", Text),
    field("Proxy", "proxy", OptionalRecord(PROXY)),
    field("PullSecret", PULL_SECRET, Text),
    field("ReleaseImage", "releaseImage", Text),
    field("RootCAData", "rootCAData", Bytes),
    field("TLSCipherSuites", TLS_CIPHER_SUITES, TextList).only_with(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES),
    field("TLSMinVersion", TLS_MIN_VERSION, Text).only_with(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES),
];
