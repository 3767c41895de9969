//! Answers what the Infrastructure decides for the templates: which layers apply, and what the operator's own template
//! functions, such as `cloudProvider`, return.
//!
//! Every read of the data is recorded, which is why most methods take `&mut self`, and why the order in which a
//! condition reads its parts matters.

use super::data::{STORAGE_DRIVER, TemplateDataReader};
use super::failure::TemplateError;
use super::value::TemplateValue;
use crate::model::gates::EXTERNAL_CLOUD_PROVIDER;
use crate::model::release::ReleaseFeature;

const STATUS: &str = "infra.status.platformStatus";
const TOPOLOGY: &str = "infra.status.controlPlaneTopology";
const TOPOLOGIES: &[&str] = &["HighlyAvailable", "SingleReplica", "DualReplica", "HighlyAvailableArbiter"];
const PLATFORM_TYPES: &[&str] = &[
    "None",
    "AWS",
    "Azure",
    "BareMetal",
    "External",
    "GCP",
    "IBMCloud",
    "KubeVirt",
    "Nutanix",
    "OpenStack",
    "VSphere",
    "oVirt",
];
const MANAGED_BALANCER: &str = "OpenShiftManagedDefault";
const MIGRATED_DRIVER: &str = "CSIWithMigrationDriver";

/// Reads the platform's part of the Infrastructure status.
pub struct PlatformReader<'r, 'data> {
    reader: &'r mut TemplateDataReader<'data>,
    /// The value of `platformStatus.type`, such as `AWS`.
    pub name: &'data str,
}

impl<'r, 'data> PlatformReader<'r, 'data> {
    pub fn new(reader: &'r mut TemplateDataReader<'data>) -> Self {
        let name = reader.get_compared(&format!("{STATUS}.type"), PLATFORM_TYPES).text();
        Self { reader, name }
    }

    fn has(&self, feature: ReleaseFeature) -> bool {
        self.reader.release.has(feature)
    }

    /// Returns the route of `field` in the platform's own status object, or of that object if `field` is empty.
    fn status_route(&self, field: &str) -> String {
        format!("{STATUS}.{}.{field}", self.name.to_ascii_lowercase()).trim_end_matches('.').to_owned()
    }

    fn has_status(&mut self) -> bool {
        self.reader.has(&self.status_route(""))
    }

    /// Reads a field of the platform's status, and records `literals` as the values that make a difference.
    fn read_choice(&mut self, field: &str, literals: &'static [&'static str]) -> &'data str {
        self.reader.get_compared(&self.status_route(field), literals).text()
    }

    pub fn has_arbiter(&mut self) -> bool {
        self.reader.get_compared(TOPOLOGY, TOPOLOGIES).text() == "HighlyAvailableArbiter"
    }

    /// Returns the names of the layers of templates that apply, in order. Later layers override earlier ones.
    pub fn layers(&mut self) -> Result<Vec<String>, TemplateError> {
        let has_own_layer = match self.name {
            "" | "_base" => return Err(TemplateError::invalid_data(format!("{STATUS}.type is not set"))),
            "AWS" | "Azure" | "BareMetal" | "GCP" | "OpenStack" | "Libvirt" | "oVirt" | "VSphere" | "KubeVirt" => true,
            "PowerVS" => self.has(ReleaseFeature::POWERVS_LAYER),
            "Nutanix" => self.has(ReleaseFeature::NUTANIX_IS_ON_PREM),
            "AlibabaCloud" => self.has(ReleaseFeature::ALIBABA_LAYER),
            "External" => self.has(ReleaseFeature::EXTERNAL_PLATFORM),
            _ => false,
        };
        let topology = self.reader.get_compared(TOPOLOGY, TOPOLOGIES).text();
        let mut layers = vec!["_base"];
        if self.on_prem_short_name().is_some() {
            layers.push("on-prem");
        }
        if self.has(ReleaseFeature::HOSTED_DNS_LAYER) && self.has_hosted_dns() {
            layers.push("cloud-platform-alt-dns");
        }
        layers.push(if has_own_layer { self.name } else { "none" });
        if topology == "SingleReplica" && self.has(ReleaseFeature::SINGLE_NODE_LAYER) {
            layers.push("sno");
        }
        if topology == "DualReplica" && self.has(ReleaseFeature::TWO_NODE_TOPOLOGIES) {
            layers.push("two-node-with-fencing");
        }
        Ok(layers.into_iter().map(str::to_ascii_lowercase).collect())
    }

    /// Implements `onPremPlatformShortName`. Returns `None` for a platform that is not on-premise.
    pub fn on_prem_short_name(&self) -> Option<&'static str> {
        match self.name {
            "BareMetal" => Some("kni"),
            "OpenStack" => Some("openstack"),
            "oVirt" => Some("ovirt"),
            "VSphere" => Some("vsphere"),
            "KubeVirt" if self.has(ReleaseFeature::KUBEVIRT_IS_ON_PREM) => Some("kubevirt"),
            "Nutanix" if self.has(ReleaseFeature::NUTANIX_IS_ON_PREM) => Some("nutanix"),
            _ => None,
        }
    }

    /// Implements `onPremPlatformKeepalivedEnableUnicast`.
    pub fn keepalived_unicast(&self) -> TemplateValue {
        if matches!(self.on_prem_short_name(), Some("kni" | "kubevirt")) { "yes".into() } else { "no".into() }
    }

    /// Whether the status holds virtual IPs. A user-provisioned vSphere has no status and so has none. On any other
    /// platform that lacks them, the operator fails.
    fn has_addresses(&mut self) -> Result<bool, TemplateError> {
        if self.on_prem_short_name().is_none() {
            return Err(TemplateError::invalid_data(format!(
                "a template asks for on-premise addresses on {}",
                self.name
            )));
        }
        let has_status = self.has_status();
        if !has_status && self.name != "VSphere" {
            return Err(TemplateError::invalid_data(format!("{} is not set", self.status_route(""))));
        }
        Ok(has_status)
    }

    /// Implements `onPremPlatformAPIServerInternalIPs` and `onPremPlatformIngressIPs`.
    pub fn virtual_ips(&mut self, field: &str) -> Result<TemplateValue, TemplateError> {
        self.has_addresses()?;
        Ok(TemplateValue::list(self.reader.get(&self.status_route(field))))
    }

    /// Implements `onPremPlatformAPIServerInternalIP` and `onPremPlatformIngressIP`. Newer releases answer with the
    /// first entry of the field's plural.
    pub fn first_virtual_ip(&mut self, field: &str) -> Result<TemplateValue, TemplateError> {
        if !self.has_addresses()? {
            return Ok(TemplateValue::NoValue);
        }
        if !self.has(ReleaseFeature::ADDRESS_LISTS) {
            return Ok(self.read_choice(field, &[]).into());
        }
        let route = self.status_route(&format!("{field}s"));
        match self.reader.get(&route).strings().next() {
            Some(first) => Ok(first.into()),
            None if self.name == "VSphere" => Ok(TemplateValue::NoValue),
            None => Err(TemplateError::invalid_data(format!("{route} is empty"))),
        }
    }

    /// Implements `isOpenShiftManagedDefaultLB`.
    pub fn has_managed_balancer(&mut self) -> bool {
        if self.on_prem_short_name().is_none() {
            return true;
        }
        if !self.has_status() {
            return false;
        }
        // A vSphere without virtual IPs is user-provisioned.
        if self.name == "VSphere" && self.reader.get(&self.status_route("apiServerInternalIPs")).is_zero() {
            return false;
        }
        let kind = self.read_choice("loadBalancer.type", &[MANAGED_BALANCER, "UserManaged"]);
        kind == MANAGED_BALANCER || !self.reader.has(&self.status_route("loadBalancer"))
    }

    /// Implements `dnsRecordsType`.
    pub fn dns_records_type(&mut self) -> TemplateValue {
        if self.on_prem_short_name().is_some() && self.name != "oVirt" && self.has_status() {
            self.read_choice("dnsRecordsType", &["Internal", "External"]).into()
        } else {
            "Internal".into()
        }
    }

    /// Whether the cluster runs its own DNS for the API and the ingress, in place of the cloud's.
    fn has_hosted_dns(&mut self) -> bool {
        let is_possible = match self.name {
            "GCP" => self.has(ReleaseFeature::HOSTED_DNS_ON_GCP),
            "AWS" => self.has(ReleaseFeature::HOSTED_DNS_ON_AWS),
            "Azure" => self.has(ReleaseFeature::HOSTED_DNS_ON_AZURE),
            _ => false,
        };
        is_possible
            && self.read_choice("cloudLoadBalancerConfig.dnsType", &["ClusterHosted", "PlatformDefault"])
                == "ClusterHosted"
            && self.reader.has(&self.status_route("cloudLoadBalancerConfig.clusterHosted"))
    }

    /// Implements `cloudPlatformAPILoadBalancerIPs` and its two siblings.
    pub fn load_balancer_ips(&mut self, field: &str) -> Result<TemplateValue, TemplateError> {
        if !self.has_hosted_dns() {
            return Err(TemplateError::invalid_data(
                "a template asks for load balancers, and DNS is not hosted by the cluster",
            ));
        }
        Ok(TemplateValue::list(
            self.reader.get(&self.status_route(&format!("cloudLoadBalancerConfig.clusterHosted.{field}"))),
        ))
    }

    /// Whether vSphere storage uses the CSI driver, which it does unless the in-tree one is asked for.
    fn has_migrated_storage(&mut self) -> bool {
        let driver = self.reader.get_compared(STORAGE_DRIVER, &[MIGRATED_DRIVER, "LegacyDeprecatedInTreeDriver"]);
        driver.is_null() || driver.text() == MIGRATED_DRIVER
    }

    /// Implements `vSphereCSIMigration`.
    pub fn csi_migration(&mut self) -> TemplateValue {
        if self.has_migrated_storage() { "enabled".into() } else { "disabled".into() }
    }

    /// Whether a feature gate hands the platform to an external cloud controller. Newer releases have a gate for each
    /// platform beside the general one.
    fn has_external_provider_gate(&mut self) -> Result<bool, TemplateError> {
        let platform_gate = format!("{EXTERNAL_CLOUD_PROVIDER}{}", self.name);
        let names = [EXTERNAL_CLOUD_PROVIDER, &platform_gate];
        self.reader.is_any_gate_on(if self.has(ReleaseFeature::GATES_FROM_STATUS) { &names } else { &names[..1] })
    }

    /// Whether the platform's cloud provider runs outside the kubelet, in this release and with these feature gates.
    fn has_external_provider(&mut self) -> Result<bool, TemplateError> {
        let is_always_external = !self.has(ReleaseFeature::IN_TREE_CLOUD_PROVIDERS);
        Ok(match self.name {
            _ if !self.has(ReleaseFeature::EXTERNAL_CLOUD_PROVIDERS) => false,
            "Azure" => {
                is_always_external
                    || self.read_choice("cloudName", &["AzureStackCloud"]) == "AzureStackCloud"
                    || self.has_external_provider_gate()?
            }
            "AWS" => self.has(ReleaseFeature::AWS_PROVIDER_IS_EXTERNAL) || self.has_external_provider_gate()?,
            "OpenStack" => {
                self.has(ReleaseFeature::OPENSTACK_AND_KUBEVIRT_PROVIDERS_ARE_EXTERNAL)
                    || self.has_external_provider_gate()?
            }
            _ if !self.has(ReleaseFeature::MORE_EXTERNAL_CLOUD_PROVIDERS) => false,
            "AlibabaCloud" | "IBMCloud" | "PowerVS" => true,
            "KubeVirt" => self.has(ReleaseFeature::OPENSTACK_AND_KUBEVIRT_PROVIDERS_ARE_EXTERNAL),
            "Nutanix" => self.has(ReleaseFeature::VSPHERE_AND_NUTANIX_PROVIDERS_ARE_EXTERNAL),
            "VSphere" if self.has(ReleaseFeature::VSPHERE_CSI_MIGRATION) => self.has_migrated_storage(),
            "VSphere" => {
                self.has(ReleaseFeature::VSPHERE_AND_NUTANIX_PROVIDERS_ARE_EXTERNAL)
                    || self.has_external_provider_gate()?
            }
            "GCP" => is_always_external || self.has_external_provider_gate()?,
            "External" if self.has(ReleaseFeature::EXTERNAL_PLATFORM) => {
                let is_allowed = is_always_external || self.has_external_provider_gate()?;
                is_allowed && self.read_choice("cloudControllerManager.state", &["External", "None"]) == "External"
            }
            _ => false,
        })
    }

    fn in_tree_provider(&self) -> Option<&'static str> {
        match self.name {
            "AWS" => Some("aws"),
            "Azure" => Some("azure"),
            "GCP" => Some("gce"),
            "OpenStack" => Some("openstack"),
            "VSphere" => Some("vsphere"),
            _ => None,
        }
    }

    /// Implements `cloudProvider`, the value of the kubelet's `--cloud-provider`.
    pub fn cloud_provider(&mut self) -> Result<TemplateValue, TemplateError> {
        if self.has_external_provider()? {
            return Ok("external".into());
        }
        Ok(self.in_tree_provider().unwrap_or_default().into())
    }

    /// Implements `cloudConfigFlag`. Only a provider inside the kubelet needs the flag.
    pub fn cloud_config_flag(&mut self) -> Result<TemplateValue, TemplateError> {
        let is_needed = !self.reader.get("cloudProviderConfig").is_zero()
            && !self.has_external_provider()?
            && self.in_tree_provider().is_some();
        Ok(if is_needed { "--cloud-config=/etc/kubernetes/cloud.conf" } else { "" }.into())
    }

    /// Implements `credentialProviderConfigFlag`.
    pub fn credential_flags(&self) -> TemplateValue {
        let registry = match self.name {
            "AWS" => "ecr",
            "GCP" if self.has(ReleaseFeature::GCP_AND_AZURE_CREDENTIAL_PROVIDERS) => "gcr",
            "Azure" if self.has(ReleaseFeature::GCP_AND_AZURE_CREDENTIAL_PROVIDERS) => "acr",
            _ => return "".into(),
        };
        TemplateValue::Text(format!(
            "--image-credential-provider-bin-dir=/usr/libexec/kubelet-image-credential-provider-plugins \
             --image-credential-provider-config=/etc/kubernetes/credential-providers/{registry}-credential-provider.yaml"
        ))
    }
}
