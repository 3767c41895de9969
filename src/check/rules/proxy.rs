//! The proxy, and the cloud settings that the two renders read differently.

use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::content::proxy::hosts;
use crate::input::install::{CLUSTER_CONFIG, PROXY_FILE};
use crate::model::install_config::InstallConfig;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::release::Feature;
use crate::model::words::listed;

const DEFAULT_MACHINE_NETWORK: &str = "10.0.0.0/16";
/// Here the installer creates the machine network, so its default is the real one.
const CLOUDS: [&str; 7] = ["aws", "azure", "gcp", "ibmcloud", "alibabacloud", "powervs", "openstack"];
const WILDCARD: &str = "noProxy is *, on which the machine-config operator of this release crashes";

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    let Some(install) = context.install() else { return };
    for proxy in context.objects.of_kind(Kind::Proxy).filter(|proxy| proxy.wrapper.is_none()) {
        if proxy.spec().get("noProxy").text().trim() == "*" && context.lacks(Feature::ALLOWS_WILDCARD_NO_PROXY) {
            findings.at(Rule::NoProxy, proxy, "spec.noProxy", WILDCARD);
        }
        // A second Proxy, or one in another file, has a finding of its own.
        if install.fixed(PROXY_FILE).is_some_and(|fixed| fixed.file == proxy.file) {
            status(context, proxy, findings);
        }
    }
    if let Some(object) = install.config_object() {
        let config = InstallConfig(&object.tree);
        if object.tree.at("proxy.noProxy").text().trim() == "*" && context.lacks(Feature::ALLOWS_WILDCARD_NO_PROXY) {
            findings.at(Rule::NoProxy, &object, "proxy.noProxy", WILDCARD);
        }
        default_network(config, &object, "proxy", Severity::Warning, findings);
    } else if let Some((config, holder)) = install.config().zip(install.fixed(CLUSTER_CONFIG)) {
        // The installer has filled in its defaults here, so this network may have been chosen.
        default_network(InstallConfig(&config), &holder, "data.install-config", Severity::Note, findings);
    }
    for infrastructure in
        context.objects.of_kind(Kind::Infrastructure).filter(|object| object.spec().at("cloudConfig.name").is_zero())
    {
        let routes = ["spec.platformSpec.aws.serviceEndpoints", "status.platformStatus.aws.serviceEndpoints"];
        if let Some(route) = routes.into_iter().find(|route| !infrastructure.tree.at(route).is_zero()) {
            findings.at(Rule::AwsEndpoints, infrastructure, route, "there are service endpoints but no spec.cloudConfig.name, so only the cluster's render has a cloud.conf");
        }
    }
}

fn default_network(
    config: InstallConfig<'_>,
    object: &Object,
    route: &str,
    severity: Severity,
    findings: &mut Findings,
) {
    let is_default = matches!(config.machine_networks()[..], [] | [DEFAULT_MACHINE_NETWORK]);
    if config.has_proxy()
        && is_default
        && !CLOUDS.contains(&config.platform())
        && config.0.at("proxy.noProxy").text() != "*"
    {
        let message = format!(
            "machineNetwork is the default {DEFAULT_MACHINE_NETWORK}; if the nodes are elsewhere, their traffic to each other goes to the proxy"
        );
        findings.at(Rule::NoProxy, object, route, message).severity(severity);
    }
}

fn status(context: &Scene<'_>, proxy: &Object, findings: &mut Findings) {
    const CONSEQUENCE: &str = "the bootstrap render uses status as it is, and the cluster computes it anew";
    let (spec, status) = (proxy.spec(), proxy.status());
    if let Some(field) =
        ["httpProxy", "httpsProxy"].into_iter().find(|field| spec.get(field).text() != status.get(field).text())
    {
        findings.at(
            Rule::ProxyStatus,
            proxy,
            &format!("spec.{field}"),
            format!("spec.{field} is not status.{field}; {CONSEQUENCE}"),
        );
        return;
    }
    let exempt: Vec<&str> = hosts(status.get("noProxy").text()).collect();
    if spec.get("httpProxy").is_zero() && spec.get("httpsProxy").is_zero() || exempt.contains(&"*") {
        return;
    }
    let network = context.objects.named(Kind::Network, "cluster");
    let ranges = network.into_iter().flat_map(|network| {
        let pods = network.spec().get("clusterNetwork").items().iter().map(|entry| entry.get("cidr").text());
        pods.chain(network.spec().get("serviceNetwork").strings())
    });
    let mut report = |object: &Object, route: &str, wanted: Vec<&str>| {
        let lacking: Vec<&str> = wanted.into_iter().filter(|host| !exempt.contains(host)).collect();
        if !lacking.is_empty() {
            findings.at(
                Rule::ProxyStatus,
                object,
                route,
                format!("the Proxy's status.noProxy lacks {}; {CONSEQUENCE}", listed(lacking, 4)),
            );
        }
    };
    report(proxy, "spec.noProxy", hosts(spec.get("noProxy").text()).collect());
    network.inspect(|network| report(network, "spec", ranges.collect()));
}
