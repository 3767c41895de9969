//! This file predicts a Proxy's status, which the network operator computes from its spec and the cluster's networks
//! (`MergeUserSystemNoProxy`).

use std::collections::BTreeSet;

use super::change::{ClusterChange, ControllerConfigUpdate};
use crate::content::proxy::no_proxy_hosts;
use crate::content::yaml;
use crate::generate::controller_config::find_config_map;
use crate::model::caveat::Assumption;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::proxy::{ClusterProxy, ProxySettings};
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::INSTALL_CONFIG_MAP;

const ALWAYS_EXEMPT: [&str; 4] = [".cluster.local", ".svc", "127.0.0.1", "localhost"];
const METADATA_SERVICE: &str = "169.254.169.254";

type NoProxyHosts = BTreeSet<String>;

fn exempt_hosts(proxy: ProxySettings<'_>) -> NoProxyHosts {
    no_proxy_hosts(proxy.no_proxy()).map(str::to_owned).collect()
}

fn join_hosts(hosts: NoProxyHosts) -> String {
    Vec::from_iter(hosts).join(",")
}

/// Sets the ControllerConfig's proxy after an edit of the Proxy. A status that comes with the edit is taken as it is.
pub fn apply_proxy_edit(
    change: &ClusterChange<'_>,
    old: Option<ClusterProxy<'_>>,
    new: ClusterProxy<'_>,
    effect: &mut ControllerConfigUpdate,
) {
    let given = new.status().to_tree();
    let is_spec_same = old.is_some_and(|old| old.spec().to_tree() == new.spec().to_tree());
    let is_status_new = old.is_none_or(|old| old.status().to_tree() != given);
    if !given.is_null() && is_status_new {
        return effect.spec.set(ControllerConfigSpec::PROXY, given);
    }
    if is_spec_same {
        return apply_network_edit(change, effect);
    }
    let mut status = new.spec().to_tree();
    if !status.is_null() && ProxySettings(&status).no_proxy() != "*" {
        let mut hosts = system_hosts(change, old, effect);
        hosts.extend(exempt_hosts(new.spec()));
        status.set(ProxySettings::NO_PROXY, join_hosts(hosts));
    }
    // Without the old Proxy, the hosts that only its spec listed cannot be told from the system's.
    let may_keep_stale_hosts = old.is_none() && !status.is_null();
    let is_changed = status != *ControllerConfigSpec(&effect.spec).proxy().0;
    if is_changed || may_keep_stale_hosts {
        effect.assumed.push(Assumption::ProxyStatus);
        effect.spec.set(ControllerConfigSpec::PROXY, status);
    }
}

/// Replaces the old cluster and service networks in the ControllerConfig's `noProxy` with the new ones.
pub fn apply_network_edit(change: &ClusterChange<'_>, effect: &mut ControllerConfigUpdate) {
    let hosts = exempt_hosts(ControllerConfigSpec(&effect.spec).proxy());
    let moved = with_new_networks(change, hosts.clone());
    if !hosts.is_empty() && !hosts.contains("*") && moved != hosts {
        effect.spec.set_at(ControllerConfigSpec::NO_PROXY, join_hosts(moved));
        effect.assumed.push(Assumption::ProxyStatus);
    }
}

/// Returns the status that the Proxy will have in a newly installed cluster. The installer has written one, and the
/// network operator keeps it unless a manifest was edited afterwards.
pub fn status_after_install(proxy: ClusterProxy<'_>, network: Option<&KubeObject>) -> JsonTree {
    let mut status = proxy.spec().to_tree();
    if !status.is_null() && ProxySettings(&status).no_proxy() != "*" {
        let given = exempt_hosts(proxy.status());
        let wanted = &exempt_hosts(proxy.spec()) | &network_cidrs(network);
        let hosts =
            if wanted.is_subset(&given) { proxy.status().no_proxy().to_owned() } else { join_hosts(&given | &wanted) };
        status.set(ProxySettings::NO_PROXY, hosts);
    }
    status
}

/// Returns the CIDRs of a Network's pods and services.
fn network_cidrs(network: Option<&KubeObject>) -> NoProxyHosts {
    let Some(spec) = network.map(KubeObject::spec) else { return NoProxyHosts::new() };
    let pods = spec.get("clusterNetwork").items().iter().filter_map(|entry| entry.get("cidr").non_empty());
    pods.chain(spec.get("serviceNetwork").strings()).map(str::to_owned).collect()
}

/// Returns `hosts` without the networks that the edits remove, and with those that they add.
fn with_new_networks(change: &ClusterChange<'_>, hosts: NoProxyHosts) -> NoProxyHosts {
    let old = network_cidrs(change.old_singleton(ObjectKind::Network));
    let new = network_cidrs(change.new_singleton(ObjectKind::Network));
    let removed = &old - &new;
    let added = &new - &old;
    &(&hosts - &removed) | &added
}

/// Returns the hosts that bypass the proxy whatever the user lists. They are taken from the existing status if there
/// is one, because it shows them better than the rules here do.
fn system_hosts(
    change: &ClusterChange<'_>,
    old: Option<ClusterProxy<'_>>,
    effect: &mut ControllerConfigUpdate,
) -> NoProxyHosts {
    let install_config = find_config_map(change.after, ("kube-system", INSTALL_CONFIG_MAP))
        .and_then(|map| yaml::parse(map.tree.at("data.install-config").text()).ok()?.pop());
    let mut known = network_cidrs(change.new_singleton(ObjectKind::Network));
    let knows_networks = !known.is_empty() && install_config.is_some();
    known.extend(install_config.iter().flat_map(|config| InstallConfig(config).machine_networks()).map(str::to_owned));
    known.extend(platform_hosts(ControllerConfigSpec(&effect.spec).infrastructure()));
    let existing = exempt_hosts(ControllerConfigSpec(&effect.spec).proxy());
    if existing.is_empty() || existing.contains("*") {
        if !knows_networks {
            effect.assumed.push(Assumption::NoProxyHasAllNetworks);
        }
        return known;
    }
    let listed_by_user = old.map(|old| exempt_hosts(old.spec())).unwrap_or_default();
    let only_from_user = &listed_by_user - &known;
    with_new_networks(change, &existing - &only_from_user)
}

/// Returns the hosts that bypass the proxy on this platform: local names, the internal API and the cloud's own names.
fn platform_hosts(infrastructure: InfrastructureConfig<'_>) -> Vec<String> {
    let mut hosts = ALWAYS_EXEMPT.map(str::to_owned).to_vec();
    let api = infrastructure.api_server_internal_uri().split_once("://");
    hosts.extend(api.and_then(|(_, rest)| rest.split([':', '/']).next()).map(str::to_owned));
    let name = infrastructure.platform_type().text();
    let region = infrastructure.aws_region().unwrap_or_default();
    if matches!(name, "AWS" | "Azure" | "GCP" | "OpenStack") {
        hosts.push(METADATA_SERVICE.to_owned());
    }
    match name {
        "AWS" if region == "us-east-1" => hosts.push(".ec2.internal".to_owned()),
        "AWS" => hosts.push(format!(".{region}.compute.internal")),
        "GCP" => hosts.extend(["metadata", "metadata.google.internal", "metadata.google.internal."].map(str::to_owned)),
        _ => {}
    }
    hosts
}
