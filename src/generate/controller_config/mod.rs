//! This module builds the ControllerConfig's spec, which the operator gathers from other objects and gives to the
//! templates.
//!
//! [`update_spec`] sets the fields that one object feeds. [`bootstrap::BootstrapControllerConfig`] is the whole spec
//! as an install's bootstrap host makes it, and [`input::TemplateFieldSource`] leads from a field back to its object.

pub mod bootstrap;
pub mod cloud_config;
pub mod images;
pub mod input;
#[cfg(test)]
mod tests;

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use base64::Engine;

use crate::model::controller_config::ControllerConfigSpec;
use crate::model::data_url::BASE64;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::proxy::ClusterProxy;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::USER_NAMESPACE;
use crate::render::refusal::{FieldFault, Refusal, RefusalKind};

/// The cluster's DNS service has this address in the first service network.
const DNS_HOST: u8 = 10;

/// Sets the fields of `spec` that an Infrastructure, Network, DNS or Proxy feeds, as the operator's
/// `createDiscoveredControllerConfigSpec` does. The object's status is taken as it stands.
pub fn update_spec(spec: &mut JsonTree, object: &KubeObject, release: Release) -> Result<(), Box<Refusal>> {
    match object.kind {
        ObjectKind::Infrastructure => set_infrastructure(spec, object),
        ObjectKind::Network => set_network(spec, object, release)?,
        ObjectKind::Dns => spec.set(ControllerConfigSpec::DNS, object.tree.clone()),
        ObjectKind::Proxy => spec.set(ControllerConfigSpec::PROXY, ClusterProxy(&object.tree).status().to_tree()),
        _ => {}
    }
    Ok(())
}

/// Embeds the Infrastructure in `spec`, with a platform type filled in if it has none.
fn set_infrastructure(spec: &mut JsonTree, object: &KubeObject) {
    let given = InfrastructureConfig(&object.tree);
    let mut embedded = object.tree.clone();
    if given.platform_type().is_zero() {
        let legacy = if given.platform_status().is_null() { given.legacy_platform() } else { None };
        embedded
            .set_at(InfrastructureConfig::PLATFORM_STATUS, JsonTree::map([("type", legacy.unwrap_or("None").into())]));
    }
    spec.set(
        ControllerConfigSpec::PLATFORM,
        InfrastructureConfig(&embedded).platform_type().text().to_ascii_lowercase(),
    );
    spec.set(ControllerConfigSpec::INFRA, embedded);
    match given.etcd_discovery_domain() {
        Some(domain) => spec.set(ControllerConfigSpec::ETCD_DISCOVERY_DOMAIN, domain),
        None => _ = spec.remove(ControllerConfigSpec::ETCD_DISCOVERY_DOMAIN),
    }
}

/// Sets the DNS address, the IP families, the network type and any MTU migration from a Network.
fn set_network(spec: &mut JsonTree, object: &KubeObject, release: Release) -> Result<(), Box<Refusal>> {
    const SERVICES: &str = "spec.serviceNetwork";
    let networks: Vec<&str> = object.tree.at(SERVICES).strings().collect();
    let Some(address) = networks.first().and_then(|network| dns_address(network)) else {
        let rule = "must begin with a network such as 172.30.0.0/16";
        return Err(Box::new(
            FieldFault::new(RefusalKind::ControllerConfig, SERVICES, object.tree.line_at(SERVICES), rule)
                .in_object(object),
        ));
    };
    let is_dual = networks.iter().any(|network| network.contains(':') != address.is_ipv6());
    let families = match (is_dual, address.is_ipv6()) {
        (true, true) if release.has(ReleaseFeature::IPV6_PRIMARY_FAMILY) => "DualStackIPv6Primary",
        (true, _) => "DualStack",
        (false, true) => "IPv6",
        (false, false) => "IPv4",
    };
    spec.set(ControllerConfigSpec::CLUSTER_DNS_IP, address.to_string());
    spec.set(ControllerConfigSpec::IP_FAMILIES, families);
    let status = object.status();
    let migration = status.get("migration");
    let type_source = match status.get("networkType").non_empty() {
        None => object.spec(),
        Some(_) if migration.is_map() => migration,
        Some(_) => status,
    };
    spec.set(ControllerConfigSpec::NETWORK_TYPE, type_source.get("networkType").text());
    if release.has(ReleaseFeature::MTU_MIGRATION) {
        let is_migrating = !status.get("networkType").is_zero() && migration.has("mtu");
        spec.set(
            ControllerConfigSpec::NETWORK,
            if is_migrating {
                JsonTree::map([("mtuMigration", migration.get("mtu").clone())])
            } else {
                JsonTree::default()
            },
        );
    }
    Ok(())
}

/// Returns the address of the DNS service in a service network, or `None` if that is no CIDR or is too small.
fn dns_address(network: &str) -> Option<IpAddr> {
    let (address, length) = network.split_once('/')?;
    let address: IpAddr = address.parse().ok()?;
    let prefix_length: u32 = length.parse().ok()?;
    let address_bits = if address.is_ipv4() { Ipv4Addr::BITS } else { Ipv6Addr::BITS };
    let host_bits = address_bits.checked_sub(prefix_length)?;
    let host_mask = u128::MAX.checked_shr(u128::BITS - host_bits).filter(|mask| *mask >= DNS_HOST.into())?;
    Some(match address {
        IpAddr::V4(address) => {
            Ipv4Addr::from_bits(address.to_bits() & !(host_mask as u32) | u32::from(DNS_HOST)).into()
        }
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & !host_mask | u128::from(DNS_HOST)).into(),
    })
}

/// Returns `text` as the spec holds bytes: in base64, or null if it is empty.
pub fn encode_bytes_field(text: &str) -> JsonTree {
    if text.is_empty() { JsonTree::default() } else { BASE64.encode(text).into() }
}

/// Whether `object` is the ConfigMap with this namespace and name. One without a namespace matches too, because a
/// manifest may leave its namespace to the command that applies it.
pub fn is_config_map(object: &KubeObject, (namespace, name): (&str, &str)) -> bool {
    object.kind == ObjectKind::ConfigMap && object.name() == name && [namespace, ""].contains(&object.namespace())
}

/// Returns the last ConfigMap among `objects` with the namespace and name in `place`.
pub fn find_config_map<'a>(
    objects: impl IntoIterator<Item = &'a KubeObject>,
    place: (&str, &str),
) -> Option<&'a KubeObject> {
    objects.into_iter().filter(|object| is_config_map(object, place)).last()
}

/// Returns the namespace and name of the user's cloud config, as the Infrastructure in `spec` gives them.
pub fn cloud_config_map_name(spec: &JsonTree) -> (&str, &str) {
    (USER_NAMESPACE, ControllerConfigSpec(spec).infrastructure().cloud_config_name())
}

/// Whether the config operator does more than copy the user's cloud config on this platform.
pub fn rewrites_cloud_config(spec: &JsonTree) -> bool {
    let infrastructure = ControllerConfigSpec(spec).infrastructure();
    infrastructure.platform_type().text() == "Azure" || infrastructure.has_aws_endpoints_in_status()
}

pub fn cloud_config_key(spec: &JsonTree) -> &str {
    ControllerConfigSpec(spec).infrastructure().cloud_config_key()
}
