//! Rules for the certificates that `bootstrap.ign` ships beside the manifests: whether they are still valid, whether
//! the pointer configs trust the root CA, and whether the cloud CA matches its ConfigMap.

use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::certificate::Certificate;
use crate::content::{pem, quotable, resource};
use crate::diff::side::DiffSide;
use crate::diff::{self};
use crate::input::install::{CLOUD_CA_FILE, InstallFiles, InstallKind};
use crate::model::ignition::{IgnitionConfig, IgnitionResource};
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::install_config::InstallConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{InputOrigin, KubeObject, ObjectLookup};
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::CLOUD_CONFIG;
use crate::model::{data_url, paths};

/// Returns the certificates in a PEM text, skipping whatever does not parse.
fn parse_certificates(text: &str) -> Vec<Certificate> {
    pem::parse_blocks(text).unwrap_or_default().iter().filter_map(Certificate::from_pem_block).collect()
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    let Some(install) = context.install() else { return };
    check_validity_dates(context, install, findings);
    check_root_ca(context, install, findings);
    if context.has(ReleaseFeature::CLOUD_CA_IN_RENDER) {
        check_cloud_ca(context, install, findings);
    }
}

/// Reports the certificate that expired first or, if none has expired, one that is not valid yet.
fn check_validity_dates(context: &RuleContext<'_>, install: &InstallFiles, findings: &mut FindingList) {
    let mut certificates = Vec::new();
    for asset in &install.assets {
        if paths::parent(&asset.path) == "tls" && asset.path != CLOUD_CA_FILE {
            certificates.extend(parse_certificates(asset.text()).into_iter().map(|certificate| (asset, certificate)));
        }
    }
    let first_expired = certificates
        .iter()
        .filter(|(_, certificate)| certificate.not_after < context.at)
        .min_by_key(|(_, certificate)| certificate.not_after);
    let not_yet_valid = certificates.iter().find(|(_, certificate)| certificate.not_before > context.at);
    let Some((asset, certificate)) = first_expired.or(not_yet_valid) else { return };

    let is_expired = first_expired.is_some();
    let problem = if is_expired {
        format!("expired at {}", certificate.not_after)
    } else {
        format!("becomes valid only at {}", certificate.not_before)
    };
    let message = format!("the certificate {} {problem}, so the control plane cannot start", certificate.subject);
    let origin = InputOrigin { file: asset.file.place.display_path.clone(), line: 1 };
    findings.in_file(Rule::ExpiredAssets, origin, message).error_if(is_expired);
}

/// Reports each pointer config, such as `master.ign`, that does not trust the install's root CA.
fn check_root_ca(context: &RuleContext<'_>, install: &InstallFiles, findings: &mut FindingList) {
    const AUTHORITIES: &str = "ignition.security.tls.certificateAuthorities";
    let roots = install.asset("tls/root-ca.crt").map(|asset| parse_certificates(asset.text())).unwrap_or_default();
    if roots.is_empty() {
        return;
    }
    for pointer in context.pointer_configs.iter().filter(|pointer| belongs_to_install(pointer, install)) {
        let config = IgnitionConfig::from_spec(pointer.spec()).0;
        let authorities =
            config.at(AUTHORITIES).items().iter().filter_map(|entry| resource::decode(IgnitionResource(entry)).ok());
        let has_root = |text: &str| parse_certificates(text).iter().any(|certificate| roots.contains(certificate));
        let trusts_root =
            authorities.map(|bytes| quotable::lossy_text_from_bytes(&bytes)).any(|text| text.evaluate(has_root));
        if points_at_config_server(config) && !trusts_root {
            let message =
                format!("it does not trust the root CA in {}, so the two come from different attempts", install.root);
            findings.in_file(Rule::MismatchedRootCa, pointer.origin_on_line(config.line_at(AUTHORITIES)), message);
        }
    }
}

/// Whether a pointer config goes with this install. When one input holds several installs, each has its own beside it.
fn belongs_to_install(pointer: &KubeObject, install: &InstallFiles) -> bool {
    let is_beside_install = paths::parent(&pointer.file) == paths::parent(&install.root);
    is_beside_install || install.assets.iter().all(|asset| asset.file.place.input != pointer.input_index)
}

/// Whether an Ignition config fetches its content from the machine-config server.
fn points_at_config_server(config: &JsonTree) -> bool {
    let mut references =
        ["merge", "append"].into_iter().flat_map(|list| config.at("ignition.config").get(list).items());
    references.any(|reference| reference.get("source").text().contains("/config/"))
}

/// Reports a cloud CA that differs between its two copies. The bootstrap render reads the file under `tls/`, and the
/// cluster reads the ConfigMap.
fn check_cloud_ca(context: &RuleContext<'_>, install: &InstallFiles, findings: &mut FindingList) {
    let Some(config_map) = context.objects.find_named(ObjectKind::ConfigMap, CLOUD_CONFIG) else { return };
    let bundle_entry = config_map.tree.get("data").get("ca-bundle.pem");
    // The template ends the text in one line feed, whatever it ended in.
    let at_bootstrap = install.asset(CLOUD_CA_FILE).map_or("", |asset| asset.text()).trim_end_matches('\n');
    let in_manifest = bundle_entry.text().trim_end_matches('\n');
    if at_bootstrap == in_manifest {
        return;
    }
    let is_final = matches!(install.kind, InstallKind::BootstrapIgnition | InstallKind::Staged);
    let (severity, problem) = match (at_bootstrap.is_empty(), in_manifest.is_empty()) {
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
    let finding = findings.on_line(Rule::CloudCa, config_map, "", bundle_entry.line, problem).severity(severity);
    if severity == Severity::Error {
        let old = config_with_cloud_ca(at_bootstrap);
        let new = config_with_cloud_ca(in_manifest);
        finding.changes(diff::compare(&old, &new, context.options).changes);
    }
}

/// Builds a config that holds only the cloud CA file, so that two versions of it can be shown as a diff.
fn config_with_cloud_ca(text: &str) -> DiffSide {
    let line_feed = if text.is_empty() { "" } else { "%0A" };
    let source = format!("data:,{}{line_feed}", data_url::percent_encode(text.as_bytes()));
    let mut spec = JsonTree::default();
    spec.set_at(
        "config.storage.files",
        JsonTree::list([JsonTree::map([
            ("path", paths::CLOUD_CA.into()),
            ("contents", JsonTree::map([("source", source.into())])),
        ])]),
    );
    DiffSide::from_computed_spec("", &spec)
}

/// Whether the installer itself provisions the masters on OpenStack. The masters' Machine manifests show this, because
/// the user-provisioned procedure deletes them.
fn is_installer_provisioned_openstack(context: &RuleContext<'_>, install: &InstallFiles) -> bool {
    let platform = context.objects.last_with_kind(ObjectKind::Infrastructure).and_then(|object| {
        let infrastructure = InfrastructureConfig(&object.tree);
        infrastructure.platform_type().as_str().or(infrastructure.legacy_platform())
    });
    let is_openstack = platform == Some("OpenStack")
        || install.config().is_some_and(|config| InstallConfig(&config).platform() == "openstack");
    context
        .objects
        .iter()
        .filter(|object| is_master_machine(object))
        .any(|machine| is_openstack || machine.spec().to_json().to_lowercase().contains("openstack"))
}

fn is_master_machine(object: &KubeObject) -> bool {
    if object.kind_name() != "Machine" {
        return false;
    }
    let mut labels = object.labels().entries().iter();
    let has_master_role = labels.any(|(key, value)| key.contains("machine-role") && value.text() == "master");
    has_master_role || object.name().contains("master") || object.file.contains("master-machines")
}
