//! Values that the bootstrap host is known to have used: from its ControllerConfig, or from the install's manifests.

use crate::content::settings::Settings;
use crate::content::{json, payload, redaction};
use crate::input::bundle::Bundle;
use crate::input::install::{BUNDLE_FILE, CLOUD_CA_FILE, Install, InstallKind, PROXY_FILE};
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::paths;
use crate::model::tree::Tree;

/// Fields of the ControllerConfig that become a file, and whether they are in base64.
const FILE_FIELDS: [(&str, &str, bool); 7] = [
    ("additionalTrustBundle", paths::TRUST_BUNDLE, true),
    ("cloudProviderCAData", paths::CLOUD_CA, true),
    ("cloudProviderConfig", paths::CLOUD_CONF, false),
    ("rootCAData", paths::ROOT_CA, true),
    ("kubeAPIServerServingCAData", paths::KUBELET_CA, true),
    ("etcdCAData", "/etc/kubernetes/static-pod-resources/etcd-member/ca.crt", true),
    ("etcdMetricCAData", "/etc/kubernetes/static-pod-resources/etcd-member/metric-ca.crt", true),
];
const PROXY_FIELDS: [(&str, &str); 3] =
    [("httpProxy", "HTTP_PROXY"), ("httpsProxy", "HTTPS_PROXY"), ("noProxy", "NO_PROXY")];
/// These differ on every install and reach no render.
const HARMLESS: [&str; 6] = [
    "pullSecret",
    "internalRegistryPullSecret",
    "imageRegistryBundle",
    "infra.metadata",
    "dns.metadata",
    "releaseImage",
];
/// Anything shorter would be found in too many places.
const SHORTEST_WORD: usize = 4;

#[derive(Clone, Debug)]
pub enum Use {
    File(&'static str),
    Proxy(&'static str),
    /// It stands wherever the cluster's render has this value.
    Word(String),
}

#[derive(Clone, Debug)]
pub struct BootstrapValue {
    pub field: String,
    pub bootstrap: String,
    pub used_as: Use,
    /// The cluster's ControllerConfig is at hand and has another value.
    pub differs_from_cluster: bool,
}

pub fn collect(bundle: &Bundle) -> Vec<BootstrapValue> {
    let mut staged = bundle
        .installs
        .iter()
        .flat_map(Install::bootstrap_objects)
        .filter(|object| object.kind == Kind::ControllerConfig);
    let bootstrap = bundle.copies.last_of(Kind::ControllerConfig).cloned().or_else(|| staged.next());
    let cluster = bundle.objects.last_of(Kind::ControllerConfig);
    let mut values = bootstrap
        .map(|config| of_controller_config(config.spec(), cluster.map(|config| config.spec())))
        .unwrap_or_default();
    for value in bundle.installs.iter().flat_map(of_install) {
        if !values.iter().any(|known| known.field == value.field) {
            values.push(value);
        }
    }
    values.retain(|value| redaction::of_text(&value.bootstrap).is_none());
    values
}

fn of_controller_config(bootstrap: &Tree, cluster: Option<&Tree>) -> Vec<BootstrapValue> {
    let mut values = Vec::new();
    let mut add = |route: &str, text: Option<String>, used_as| {
        let theirs = cluster.map(|cluster| cluster.at(route)).filter(|tree| redaction::of_tree(tree).is_none());
        let differs = theirs.map(|theirs| theirs.text() != bootstrap.at(route).text());
        // The kubelet's CA bundle is replaced soon after every install.
        let differs_from_cluster = differs == Some(true) && !route.starts_with("kubeAPIServer");
        values.extend(text.map(|bootstrap| BootstrapValue {
            field: route.to_owned(),
            bootstrap,
            used_as,
            differs_from_cluster,
        }));
    };
    for (field, path, is_base64) in FILE_FIELDS {
        let text = bootstrap.get(field).text();
        add(field, if is_base64 { payload::base64_text(text) } else { Some(text.to_owned()) }, Use::File(path));
    }
    for (field, variable) in PROXY_FIELDS {
        add(&format!("proxy.{field}"), Some(bootstrap.get("proxy").get(field).text().to_owned()), Use::Proxy(variable));
    }
    let (ours, theirs) = (Settings::of_tree(bootstrap), cluster.map(Settings::of_tree).unwrap_or_default());
    let is_dealt_with = |key: &str| {
        FILE_FIELDS.iter().map(|field| field.0).chain(HARMLESS).chain(["proxy"]).any(|start| key.starts_with(start))
    };
    for key in ours.keys().filter(|key| !is_dealt_with(key)) {
        let pairs = ours.values(key).iter().zip(theirs.values(key));
        for (ours, theirs) in pairs.filter(|(ours, theirs)| {
            ours != theirs
                && theirs.len() >= SHORTEST_WORD
                && theirs.as_str() != "null"
                && redaction::of_text(theirs).is_none()
        }) {
            let bootstrap = if matches!(ours.as_str(), "\"\"" | "null") { String::new() } else { ours.clone() };
            values.push(BootstrapValue {
                field: key.to_owned(),
                bootstrap,
                used_as: Use::Word(theirs.clone()),
                differs_from_cluster: true,
            });
        }
    }
    values
}

/// What the bootstrap host reads under fixed file names.
fn of_install(install: &Install) -> Vec<BootstrapValue> {
    let value = |field: &str, bootstrap: &str, used_as| BootstrapValue {
        field: field.to_owned(),
        bootstrap: bootstrap.to_owned(),
        used_as,
        differs_from_cluster: false,
    };
    let mut values = Vec::new();
    if let Some(bundle) = install.fixed(BUNDLE_FILE) {
        values.push(value(
            "additionalTrustBundle",
            bundle.tree.get("data").get("ca-bundle.crt").text(),
            Use::File(paths::TRUST_BUNDLE),
        ));
    }
    if matches!(install.kind, InstallKind::BootstrapIgnition | InstallKind::Staged) {
        values.push(value(
            "cloudProviderCAData",
            install.asset(CLOUD_CA_FILE).map_or("", |asset| asset.text()),
            Use::File(paths::CLOUD_CA),
        ));
    }
    values.extend(
        install
            .pull_secret()
            .map(|secret| value("pull secret", &json::compact(&secret), Use::File(paths::PULL_SECRET))),
    );
    if let Some(proxy) = install.fixed(PROXY_FILE).filter(|proxy| !proxy.status().is_hollow()) {
        values.extend(PROXY_FIELDS.map(|(field, variable)| {
            value(&format!("proxy.{field}"), proxy.status().get(field).text(), Use::Proxy(variable))
        }));
    }
    values
}
