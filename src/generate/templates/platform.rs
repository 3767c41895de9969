//! What the Infrastructure decides: the layers of templates, and the answers of the operator's own functions.

use super::data::{Reader, STORAGE_DRIVER};
use super::failure::Failure;
use super::value::Value;
use crate::generate::feature_map::EXTERNAL_CLOUD_PROVIDER;
use crate::model::release::Feature;

const STATUS: &str = "infra.status.platformStatus";
const TOPOLOGY: &str = "infra.status.controlPlaneTopology";
const TOPOLOGIES: &[&str] = &["HighlyAvailable", "SingleReplica", "DualReplica", "HighlyAvailableArbiter"];
const NAMES: &[&str] = &[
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

pub struct Platform<'r, 'data> {
    reader: &'r mut Reader<'data>,
    /// `platformStatus.type`.
    pub name: &'data str,
}

impl<'r, 'data> Platform<'r, 'data> {
    pub fn of(reader: &'r mut Reader<'data>) -> Self {
        let name = reader.choice(&format!("{STATUS}.type"), NAMES).text();
        Self { reader, name }
    }

    fn has(&self, feature: Feature) -> bool {
        self.reader.release.has(feature)
    }

    /// The route of the platform's own status object, or of a field in it.
    fn route(&self, field: &str) -> String {
        format!("{STATUS}.{}.{field}", self.name.to_ascii_lowercase()).trim_end_matches('.').to_owned()
    }

    fn has_status(&mut self) -> bool {
        self.reader.has(&self.route(""))
    }

    fn choice(&mut self, field: &str, literals: &'static [&'static str]) -> &'data str {
        self.reader.choice(&self.route(field), literals).text()
    }

    pub fn has_arbiter(&mut self) -> bool {
        self.reader.choice(TOPOLOGY, TOPOLOGIES).text() == "HighlyAvailableArbiter"
    }

    /// Later layers override earlier ones.
    pub fn layers(&mut self) -> Result<Vec<String>, Failure> {
        let has_own_layer = match self.name {
            "" | "_base" => return Err(Failure::refused(format!("{STATUS}.type is not set"))),
            "AWS" | "Azure" | "BareMetal" | "GCP" | "OpenStack" | "Libvirt" | "oVirt" | "VSphere" | "KubeVirt" => true,
            "PowerVS" => self.has(Feature::POWERVS_LAYER),
            "Nutanix" => self.has(Feature::NUTANIX_IS_ON_PREM),
            "AlibabaCloud" => self.has(Feature::ALIBABA_LAYER),
            "External" => self.has(Feature::EXTERNAL_PLATFORM),
            _ => false,
        };
        let topology = self.reader.choice(TOPOLOGY, TOPOLOGIES).text();
        let layers = [
            ("_base", true),
            ("on-prem", self.short_name().is_some()),
            ("cloud-platform-alt-dns", self.has(Feature::HOSTED_DNS_LAYER) && self.has_hosted_dns()),
            (if has_own_layer { self.name } else { "none" }, true),
            ("sno", topology == "SingleReplica" && self.has(Feature::SINGLE_NODE_LAYER)),
            ("two-node-with-fencing", topology == "DualReplica" && self.has(Feature::TWO_NODE_TOPOLOGIES)),
        ];
        Ok(layers.into_iter().filter(|(_, applies)| *applies).map(|(name, _)| name.to_ascii_lowercase()).collect())
    }

    /// Only the on-premise platforms have one.
    pub fn short_name(&self) -> Option<&'static str> {
        match self.name {
            "BareMetal" => Some("kni"),
            "OpenStack" => Some("openstack"),
            "oVirt" => Some("ovirt"),
            "VSphere" => Some("vsphere"),
            "KubeVirt" if self.has(Feature::KUBEVIRT_IS_ON_PREM) => Some("kubevirt"),
            "Nutanix" if self.has(Feature::NUTANIX_IS_ON_PREM) => Some("nutanix"),
            _ => None,
        }
    }

    pub fn unicast(&self) -> Value {
        if matches!(self.short_name(), Some("kni" | "kubevirt")) { "yes".into() } else { "no".into() }
    }

    /// False for a vSphere without a status, which is one that the user provisioned.
    fn has_addresses(&mut self) -> Result<bool, Failure> {
        if self.short_name().is_none() {
            return Err(Failure::refused(format!("a template asks for on-premise addresses on {}", self.name)));
        }
        match self.has_status() {
            false if self.name != "VSphere" => Err(Failure::refused(format!("{} is not set", self.route("")))),
            has_status => Ok(has_status),
        }
    }

    pub fn addresses(&mut self, field: &str) -> Result<Value, Failure> {
        self.has_addresses()?;
        Ok(Value::list(self.reader.get(&self.route(field))))
    }

    pub fn address(&mut self, field: &str) -> Result<Value, Failure> {
        if !self.has_addresses()? {
            return Ok(Value::Missing);
        }
        if !self.has(Feature::ADDRESS_LISTS) {
            return Ok(self.choice(field, &[]).into());
        }
        let route = self.route(&format!("{field}s"));
        match self.reader.get(&route).strings().next() {
            Some(first) => Ok(first.into()),
            None if self.name == "VSphere" => Ok(Value::Missing),
            None => Err(Failure::refused(format!("{route} is empty"))),
        }
    }

    pub fn has_managed_balancer(&mut self) -> bool {
        if self.short_name().is_none() {
            return true;
        }
        if !self.has_status()
            || self.name == "VSphere" && self.reader.get(&self.route("apiServerInternalIPs")).is_zero()
        {
            return false;
        }
        let kind = self.choice("loadBalancer.type", &[MANAGED_BALANCER, "UserManaged"]);
        kind == MANAGED_BALANCER || !self.reader.has(&self.route("loadBalancer"))
    }

    pub fn dns_records_type(&mut self) -> Value {
        if self.short_name().is_some() && self.name != "oVirt" && self.has_status() {
            self.choice("dnsRecordsType", &["Internal", "External"]).into()
        } else {
            "Internal".into()
        }
    }

    fn has_hosted_dns(&mut self) -> bool {
        let is_possible = match self.name {
            "GCP" => self.has(Feature::HOSTED_DNS_ON_GCP),
            "AWS" => self.has(Feature::HOSTED_DNS_ON_AWS),
            "Azure" => self.has(Feature::HOSTED_DNS_ON_AZURE),
            _ => false,
        };
        is_possible
            && self.choice("cloudLoadBalancerConfig.dnsType", &["ClusterHosted", "PlatformDefault"]) == "ClusterHosted"
            && self.reader.has(&self.route("cloudLoadBalancerConfig.clusterHosted"))
    }

    pub fn hosted_addresses(&mut self, field: &str) -> Result<Value, Failure> {
        if !self.has_hosted_dns() {
            return Err(Failure::refused("a template asks for load balancers, and DNS is not hosted by the cluster"));
        }
        Ok(Value::list(self.reader.get(&self.route(&format!("cloudLoadBalancerConfig.clusterHosted.{field}")))))
    }

    fn has_migrated_storage(&mut self) -> bool {
        let driver = self.reader.choice(STORAGE_DRIVER, &[MIGRATED_DRIVER, "LegacyDeprecatedInTreeDriver"]);
        driver.is_null() || driver.text() == MIGRATED_DRIVER
    }

    pub fn csi_migration(&mut self) -> Value {
        if self.has_migrated_storage() { "enabled".into() } else { "disabled".into() }
    }

    /// Whether a gate hands the platform to a cloud controller of its own. Newer releases have one for each platform.
    fn is_gated_out(&mut self) -> Result<bool, Failure> {
        let own = format!("{EXTERNAL_CLOUD_PROVIDER}{}", self.name);
        let names = [EXTERNAL_CLOUD_PROVIDER, &own];
        self.reader.any_gate(if self.has(Feature::GATES_FROM_STATUS) { &names } else { &names[..1] })
    }

    fn has_external_provider(&mut self) -> Result<bool, Failure> {
        let is_always = !self.has(Feature::IN_TREE_CLOUD_PROVIDERS);
        Ok(match self.name {
            _ if !self.has(Feature::EXTERNAL_CLOUD_PROVIDERS) => false,
            "Azure" => {
                is_always
                    || self.choice("cloudName", &["AzureStackCloud"]) == "AzureStackCloud"
                    || self.is_gated_out()?
            }
            "AWS" => self.has(Feature::AWS_PROVIDER_IS_EXTERNAL) || self.is_gated_out()?,
            "OpenStack" => self.has(Feature::OPENSTACK_AND_KUBEVIRT_PROVIDERS_ARE_EXTERNAL) || self.is_gated_out()?,
            _ if !self.has(Feature::MORE_EXTERNAL_CLOUD_PROVIDERS) => false,
            "AlibabaCloud" | "IBMCloud" | "PowerVS" => true,
            "KubeVirt" => self.has(Feature::OPENSTACK_AND_KUBEVIRT_PROVIDERS_ARE_EXTERNAL),
            "Nutanix" => self.has(Feature::VSPHERE_AND_NUTANIX_PROVIDERS_ARE_EXTERNAL),
            "VSphere" if self.has(Feature::VSPHERE_CSI_MIGRATION) => self.has_migrated_storage(),
            "VSphere" => self.has(Feature::VSPHERE_AND_NUTANIX_PROVIDERS_ARE_EXTERNAL) || self.is_gated_out()?,
            "GCP" => is_always || self.is_gated_out()?,
            "External" if self.has(Feature::EXTERNAL_PLATFORM) => {
                (is_always || self.is_gated_out()?)
                    && self.choice("cloudControllerManager.state", &["External", "None"]) == "External"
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

    pub fn cloud_provider(&mut self) -> Result<Value, Failure> {
        Ok(if self.has_external_provider()? { "external" } else { self.in_tree_provider().unwrap_or_default() }.into())
    }

    pub fn cloud_config_flag(&mut self) -> Result<Value, Failure> {
        let is_needed = !self.reader.get("cloudProviderConfig").is_zero()
            && !self.has_external_provider()?
            && self.in_tree_provider().is_some();
        Ok(if is_needed { "--cloud-config=/etc/kubernetes/cloud.conf" } else { "" }.into())
    }

    pub fn credential_flags(&self) -> Value {
        let registry = match self.name {
            "AWS" => "ecr",
            "GCP" if self.has(Feature::GCP_AND_AZURE_CREDENTIAL_PROVIDERS) => "gcr",
            "Azure" if self.has(Feature::GCP_AND_AZURE_CREDENTIAL_PROVIDERS) => "acr",
            _ => return "".into(),
        };
        Value::Text(format!(
            "--image-credential-provider-bin-dir=/usr/libexec/kubelet-image-credential-provider-plugins \
             --image-credential-provider-config=/etc/kubernetes/credential-providers/{registry}-credential-provider.yaml"
        ))
    }
}
