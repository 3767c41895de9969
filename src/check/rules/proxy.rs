//! Rules for an install's proxy and AWS service endpoints, which the bootstrap render and the cluster read differently.

use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::proxy::no_proxy_hosts;
use crate::input::install::{CLUSTER_CONFIG, PROXY_FILE};
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::proxy::{ClusterProxy, ProxySettings};
use crate::model::release::ReleaseFeature;
use crate::model::words::join_with_and;

const DEFAULT_MACHINE_NETWORK: &str = "10.0.0.0/16";
/// On these platforms the installer creates the machine network, so its default is the real one.
const PLATFORMS_WITH_CREATED_NETWORK: [&str; 7] =
    ["aws", "azure", "gcp", "ibmcloud", "alibabacloud", "powervs", "openstack"];
const WILDCARD_MESSAGE: &str = "noProxy is *, on which the machine-config operator of this release crashes";

const STATUS_CONSEQUENCE: &str = "the bootstrap render uses status as it is, and the cluster computes it anew";

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    let Some(install) = context.install() else { return };
    for proxy in context.objects.with_kind(ObjectKind::Proxy).filter(|proxy| proxy.wrapper.is_none()) {
        let is_wildcard = ClusterProxy(&proxy.tree).spec().no_proxy().trim() == "*";
        if is_wildcard && context.lacks(ReleaseFeature::ALLOWS_WILDCARD_NO_PROXY) {
            findings.at(Rule::NoProxy, proxy, ClusterProxy::NO_PROXY, WILDCARD_MESSAGE);
        }
        // A second Proxy, or one in another file, has a finding of its own.
        if install.object_in_fixed_file(PROXY_FILE).is_some_and(|fixed| fixed.file == proxy.file) {
            check_proxy_status(context, proxy, findings);
        }
    }
    if let Some(object) = install.config_object() {
        let config = InstallConfig(&object.tree);
        if object.tree.at("proxy.noProxy").text().trim() == "*"
            && context.lacks(ReleaseFeature::ALLOWS_WILDCARD_NO_PROXY)
        {
            findings.at(Rule::NoProxy, &object, "proxy.noProxy", WILDCARD_MESSAGE);
        }
        check_default_machine_network(config, &object, "proxy", Severity::Warning, findings);
    } else if let Some((config, holder)) = install.config().zip(install.object_in_fixed_file(CLUSTER_CONFIG)) {
        // The installer has filled in its defaults here, so this network may have been chosen.
        check_default_machine_network(InstallConfig(&config), &holder, "data.install-config", Severity::Note, findings);
    }
    for infrastructure in context.objects.with_kind(ObjectKind::Infrastructure) {
        check_aws_endpoints(infrastructure, findings);
    }
}

fn check_aws_endpoints(object: &KubeObject, findings: &mut FindingList) {
    let infrastructure = InfrastructureConfig(&object.tree);
    if !infrastructure.cloud_config_name().is_empty() {
        return;
    }
    if let Some(route) = infrastructure.aws_endpoints_route() {
        let message =
            "there are service endpoints but no spec.cloudConfig.name, so only the cluster's render has a cloud.conf";
        findings.at(Rule::AwsEndpoints, object, route, message);
    }
}

/// Reports a proxied install that has left `machineNetwork` at its default. `noProxy` is built from that network.
fn check_default_machine_network(
    config: InstallConfig<'_>,
    object: &KubeObject,
    route: &str,
    severity: Severity,
    findings: &mut FindingList,
) {
    let is_default = matches!(config.machine_networks()[..], [] | [DEFAULT_MACHINE_NETWORK]);
    if config.has_proxy()
        && is_default
        && !PLATFORMS_WITH_CREATED_NETWORK.contains(&config.platform())
        && config.0.at("proxy.noProxy").text() != "*"
    {
        let message = format!(
            "machineNetwork is the default {DEFAULT_MACHINE_NETWORK}; if the nodes are elsewhere, their traffic to each other goes to the proxy"
        );
        findings.at(Rule::NoProxy, object, route, message).severity(severity);
    }
}

/// Reports a Proxy whose `status` does not follow from its `spec` and the Network config, as after an edit by hand.
fn check_proxy_status(context: &RuleContext<'_>, proxy: &KubeObject, findings: &mut FindingList) {
    let spec = ClusterProxy(&proxy.tree).spec();
    let status = ClusterProxy(&proxy.tree).status();
    let differing_field = if spec.http_proxy() != status.http_proxy() {
        Some(ProxySettings::HTTP_PROXY)
    } else if spec.https_proxy() != status.https_proxy() {
        Some(ProxySettings::HTTPS_PROXY)
    } else {
        None
    };
    if let Some(field) = differing_field {
        findings.at(
            Rule::ProxyStatus,
            proxy,
            &format!("spec.{field}"),
            format!("spec.{field} is not status.{field}; {STATUS_CONSEQUENCE}"),
        );
        return;
    }
    let exempt: Vec<&str> = no_proxy_hosts(status.no_proxy()).collect();
    if !spec.has_server() || exempt.contains(&"*") {
        return;
    }
    check_hosts_are_exempt(proxy, ClusterProxy::NO_PROXY, no_proxy_hosts(spec.no_proxy()), &exempt, findings);
    if let Some(network) = context.objects.find_named(ObjectKind::Network, "cluster") {
        let pod_ranges = network.spec().get("clusterNetwork").items().iter().map(|entry| entry.get("cidr").text());
        let service_ranges = network.spec().get("serviceNetwork").strings();
        check_hosts_are_exempt(network, "spec", pod_ranges.chain(service_ranges), &exempt, findings);
    }
}

/// Reports those of the `required` hosts, given by `object` at `route`, that the Proxy's `status.noProxy` lacks.
fn check_hosts_are_exempt<'a>(
    object: &KubeObject,
    route: &str,
    required: impl Iterator<Item = &'a str>,
    exempt: &[&str],
    findings: &mut FindingList,
) {
    let missing: Vec<&str> = required.filter(|host| !exempt.contains(host)).collect();
    if !missing.is_empty() {
        let message = format!("the Proxy's status.noProxy lacks {}; {STATUS_CONSEQUENCE}", join_with_and(missing, 4));
        findings.at(Rule::ProxyStatus, object, route, message);
    }
}
