//! Rules for an install's proxy and AWS service endpoints, which the bootstrap render and the cluster read differently.

use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::proxy::no_proxy_hosts;
use crate::input::install::{CLUSTER_CONFIG, PROXY_FILE};
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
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
        if proxy.spec().get("noProxy").text().trim() == "*" && context.lacks(ReleaseFeature::ALLOWS_WILDCARD_NO_PROXY) {
            findings.at(Rule::NoProxy, proxy, "spec.noProxy", WILDCARD_MESSAGE);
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

fn check_aws_endpoints(infrastructure: &KubeObject, findings: &mut FindingList) {
    if !infrastructure.spec().at("cloudConfig.name").is_zero() {
        return;
    }
    let routes = ["spec.platformSpec.aws.serviceEndpoints", "status.platformStatus.aws.serviceEndpoints"];
    if let Some(route) = routes.into_iter().find(|route| !infrastructure.tree.at(route).is_zero()) {
        let message =
            "there are service endpoints but no spec.cloudConfig.name, so only the cluster's render has a cloud.conf";
        findings.at(Rule::AwsEndpoints, infrastructure, route, message);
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
    let spec = proxy.spec();
    let status = proxy.status();
    if let Some(field) =
        ["httpProxy", "httpsProxy"].into_iter().find(|field| spec.get(field).text() != status.get(field).text())
    {
        findings.at(
            Rule::ProxyStatus,
            proxy,
            &format!("spec.{field}"),
            format!("spec.{field} is not status.{field}; {STATUS_CONSEQUENCE}"),
        );
        return;
    }
    let exempt: Vec<&str> = no_proxy_hosts(status.get("noProxy").text()).collect();
    let has_no_proxy_server = spec.get("httpProxy").is_zero() && spec.get("httpsProxy").is_zero();
    if has_no_proxy_server || exempt.contains(&"*") {
        return;
    }
    check_hosts_are_exempt(proxy, "spec.noProxy", no_proxy_hosts(spec.get("noProxy").text()), &exempt, findings);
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
