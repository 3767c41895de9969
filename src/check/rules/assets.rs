//! The certificates that `bootstrap.ign` ships beside the manifests.

use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::content::certificate::Certificate;
use crate::content::{payload, pem};
use crate::diff::side::Side;
use crate::diff::{self};
use crate::input::install::{CLOUD_CA_FILE, Install, InstallKind};
use crate::model::config_data::CLOUD_CONFIG;
use crate::model::ignition::{Ignition, Resource};
use crate::model::install_config::InstallConfig;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Origin};
use crate::model::release::Feature;
use crate::model::tree::Tree;
use crate::model::{data_url, paths};

fn certificates(text: &str) -> Vec<Certificate> {
    pem::blocks(text).unwrap_or_default().iter().filter_map(Certificate::of).collect()
}

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    let Some(install) = context.install() else { return };
    expiry(context, install, findings);
    root_ca(context, install, findings);
    if context.has(Feature::CLOUD_CA_IN_RENDER) {
        cloud_ca(context, install, findings);
    }
}

fn expiry(context: &Scene<'_>, install: &Install, findings: &mut Findings) {
    let assets =
        install.assets.iter().filter(|asset| paths::parent(&asset.path) == "tls" && asset.path != CLOUD_CA_FILE);
    let all: Vec<_> = assets
        .flat_map(|asset| certificates(asset.text()).into_iter().map(move |certificate| (asset, certificate)))
        .collect();
    let expired = all
        .iter()
        .filter(|(_, certificate)| certificate.not_after < context.at)
        .min_by_key(|(_, certificate)| certificate.not_after);
    if let Some((asset, certificate)) =
        expired.or_else(|| all.iter().find(|(_, certificate)| certificate.not_before > context.at))
    {
        let (verb, time) = if expired.is_some() {
            ("expired", certificate.not_after)
        } else {
            ("becomes valid only", certificate.not_before)
        };
        let message =
            format!("the certificate {} {verb} at {time}, so the control plane cannot start", certificate.subject);
        findings
            .in_file(Rule::ExpiredAssets, Origin { file: asset.file.place.shown.clone(), line: 1 }, message)
            .error_if(expired.is_some());
    }
}

fn root_ca(context: &Scene<'_>, install: &Install, findings: &mut Findings) {
    const AUTHORITIES: &str = "ignition.security.tls.certificateAuthorities";
    let roots = install.asset("tls/root-ca.crt").map(|asset| certificates(asset.text())).unwrap_or_default();
    // With several installs, each has its own pointers beside it.
    let is_its_own = |pointer: &&&Object| {
        paths::parent(&pointer.file) == paths::parent(&install.root)
            || install.assets.iter().all(|asset| asset.file.place.input != pointer.input)
    };
    for pointer in context.pointers.iter().filter(is_its_own).filter(|_| !roots.is_empty()) {
        let config = Ignition::of_spec(pointer.spec()).0;
        let mut targets =
            ["merge", "append"].into_iter().flat_map(|list| config.at("ignition.config").get(list).items());
        let texts = config.at(AUTHORITIES).items().iter().filter_map(|entry| payload::decode(Resource(entry)).ok());
        let trusted: Vec<Certificate> =
            texts.flat_map(|bytes| certificates(&String::from_utf8_lossy(&bytes))).collect();
        if targets.any(|target| target.get("source").text().contains("/config/"))
            && !trusted.iter().any(|certificate| roots.contains(certificate))
        {
            let message =
                format!("it does not trust the root CA in {}, so the two come from different attempts", install.root);
            findings.in_file(Rule::MismatchedRootCa, pointer.origin_on(config.line_at(AUTHORITIES)), message);
        }
    }
}

fn cloud_ca(context: &Scene<'_>, install: &Install, findings: &mut Findings) {
    let Some(config_map) = context.objects.named(Kind::ConfigMap, CLOUD_CONFIG) else { return };
    let in_cluster = config_map.tree.get("data").get("ca-bundle.pem");
    // The template ends the text in one line feed, whatever it ended in.
    let [at_bootstrap, wanted] = [install.asset(CLOUD_CA_FILE).map_or("", |asset| asset.text()), in_cluster.text()]
        .map(|text| text.trim_end_matches('\n'));
    if at_bootstrap == wanted {
        return;
    }
    let is_final = matches!(install.kind, InstallKind::BootstrapIgnition | InstallKind::Staged);
    let (severity, problem) = match (at_bootstrap.is_empty(), wanted.is_empty()) {
        (true, _) if !is_final => {
            (Severity::Note, "bootstrap.ign will need this cloud CA as a file too; check it once it is final")
        }
        (true, _) if is_installer_provisioned_openstack(context, install) => (
            Severity::Note,
            "bootstrap.ign lacks this cloud CA as a file, which the installer adds when it provisions OpenStack itself",
        ),
        (true, _) => (
            Severity::Error,
            "the cloud CA is in this manifest but not under tls/ in bootstrap.ign, so only the cluster's render has it",
        ),
        (_, true) => (
            Severity::Error,
            "bootstrap.ign has a cloud CA under tls/ that this manifest lacks, so only the bootstrap render has it",
        ),
        _ => (
            Severity::Error,
            "the cloud CA in this manifest is not the one under tls/ in bootstrap.ign, so the two renders differ",
        ),
    };
    let finding = findings.on_line(Rule::CloudCa, config_map, "", in_cluster.line, problem).severity(severity);
    if severity == Severity::Error {
        let [old, new] = [at_bootstrap, wanted].map(with_cloud_ca);
        finding.changes(diff::compare(&old, &new, context.options).changes);
    }
}

fn with_cloud_ca(text: &str) -> Side {
    let source =
        format!("data:,{}{}", data_url::percent_encode(text.as_bytes()), if text.is_empty() { "" } else { "%0A" });
    let mut spec = Tree::default();
    spec.set_at(
        "config.storage.files",
        Tree::list([Tree::map([
            ("path", paths::CLOUD_CA.into()),
            ("contents", Tree::map([("source", source.into())])),
        ])]),
    );
    Side::computed("", &spec)
}

/// The user-provisioned procedure deletes the masters' Machine manifests.
fn is_installer_provisioned_openstack(context: &Scene<'_>, install: &Install) -> bool {
    let is_master = |machine: &&Object| {
        let has_role = machine
            .labels()
            .entries()
            .iter()
            .any(|(key, value)| key.contains("machine-role") && value.text() == "master");
        machine.kind_name() == "Machine"
            && (has_role || machine.name().contains("master") || machine.file.contains("master-machines"))
    };
    let platform = context.objects.last_of(Kind::Infrastructure).map(|object| {
        object.status().at("platformStatus.type").as_str().unwrap_or(object.status().get("platform").text())
    });
    let is_openstack = platform == Some("OpenStack")
        || install.config().is_some_and(|config| InstallConfig(&config).platform() == "openstack");
    context
        .objects
        .iter()
        .filter(is_master)
        .any(|machine| is_openstack || machine.spec().to_json().to_lowercase().contains("openstack"))
}
