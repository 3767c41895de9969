//! Rules for manifest files as files: whether they parse, whether each document is a Kubernetes object, and whether the
//! installer and the bootstrap host will read them where they lie.

use crate::check::catalogue::Rule;
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::content::secrets::InputText;
use crate::content::syntax::line_number;
use crate::input::file::{InputFile, StrictManifest};
use crate::input::install::{CLUSTER_CONFIG, InstallAsset, InstallFiles, InstallKind};
use crate::input::problem::ProblemKind;
use crate::input::text::{self, TextEncoding};
use crate::input::{placeholder, relevance};
use crate::model::kind::ObjectKind;
use crate::model::object::{InputOrigin, KubeObject};
use crate::model::paths;
use crate::model::tree::JsonTree;

fn origin_in(file: &InputFile, line: u32) -> InputOrigin {
    InputOrigin { file: file.place.display_path.clone(), line }
}

/// The program that will read a manifest. The bootstrap host is stricter than `oc apply`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ManifestConsumer {
    BootstrapHost,
    /// `oc apply`, or the installer when it reads its own config.
    Client,
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    if matches!(context.mode, ManifestUse::Dump) {
        return;
    }
    for file in &context.files {
        check_file(context, file, findings);
    }
    if let Some(install) = context.install() {
        check_ignored_files(install, findings);
        check_shadowed_files(install, findings);
        check_manifests_are_kept(install, findings);
    }
}

fn check_file(context: &RuleContext<'_>, file: &InputFile, findings: &mut FindingList) {
    let Some(manifest) = &file.manifest else { return };
    let is_installer_config = manifest.install_config().is_some() || file.place.file_name() == "agent-config.yaml";
    let consumer = if context.install().is_some() && !is_installer_config {
        ManifestConsumer::BootstrapHost
    } else {
        ManifestConsumer::Client
    };

    let errors = syntax_errors(file, manifest, consumer);
    for error in &errors {
        report_syntax_error(file, manifest, error, consumer, findings);
    }
    let parses = errors.is_empty() && manifest.documents.errors.is_empty();
    if !parses || is_installer_config {
        return;
    }
    for tree in manifest.trees() {
        check_document(file, tree, consumer, findings);
        if consumer == ManifestConsumer::BootstrapHost {
            check_list(context, file, tree, findings);
        }
    }
    if consumer == ManifestConsumer::BootstrapHost && manifest.trees().next().is_none() {
        let message = "the file holds no object, and the program that creates the objects stops at it";
        findings.in_file(Rule::NotAManifest, origin_in(file, 1), message).fix("Remove the file.");
    }
}

/// One reason why a manifest file cannot be read.
struct UnparsableLine<'a> {
    line: u32,
    cause: &'a str,
}

/// Returns what stops `consumer` from parsing the file, which mclens itself may have read more leniently.
fn syntax_errors<'a>(
    file: &'a InputFile,
    manifest: &'a StrictManifest,
    consumer: ManifestConsumer,
) -> Vec<UnparsableLine<'a>> {
    let is_for_bootstrap = consumer == ManifestConsumer::BootstrapHost;
    let mut strict_errors = manifest.documents.errors.iter().filter(|error| error.limit.is_none());
    if let TextEncoding::Malformed { line } = manifest.encoding {
        return vec![UnparsableLine { line: line_number(line), cause: "the file is not UTF-8" }];
    }
    // `oc` converts UTF-16, but the bootstrap render splits the bytes into lines first.
    if is_for_bootstrap && matches!(manifest.encoding, TextEncoding::Utf16) {
        return vec![UnparsableLine { line: 1, cause: "the file is UTF-16, as a PowerShell redirect writes it" }];
    }
    if file.is_paste {
        let line = strict_errors.next().map_or(1, |error| error.line);
        let cause = "the file has other text, a fence or a margin around its YAML or JSON";
        return vec![UnparsableLine { line, cause }];
    }
    if is_for_bootstrap && file.problems.is_empty() {
        return strict_errors.map(|error| UnparsableLine { line: error.line, cause: &error.cause }).collect();
    }
    let problems = file.problems.iter().filter(|problem| problem.kind == ProblemKind::Syntax);
    problems.map(|problem| UnparsableLine { line: problem.origin.line, cause: &problem.cause }).collect()
}

/// Reports a syntax error, as an unrendered template if that is what caused it.
fn report_syntax_error(
    file: &InputFile,
    manifest: &StrictManifest,
    error: &UnparsableLine<'_>,
    consumer: ManifestConsumer,
    findings: &mut FindingList,
) {
    let consequence = match consumer {
        ManifestConsumer::BootstrapHost => "the bootstrap render stops at it",
        ManifestConsumer::Client => "it cannot be applied",
    };
    let origin = origin_in(file, error.line);
    if let Some(placeholder) = template_syntax(&manifest.text, error.line).map(InputText::from) {
        let message = format!("the file is a template ({placeholder}) and does not parse, so {consequence}");
        findings.in_file(Rule::Placeholder, origin, message);
    } else {
        findings.in_file(Rule::UnparsableFile, origin, format!("{}, so {consequence}", error.cause));
    }
}

/// Returns the template syntax on `line` or, if the whole text is plainly a template, anywhere in it.
fn template_syntax(text: &str, line: u32) -> Option<String> {
    let line_text = text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
    if let Some(found) = placeholder::find_in_syntax(line_text) {
        return Some(found);
    }
    let is_template = text.contains("{%") || text.starts_with("{{");
    if is_template { placeholder::find_in_syntax(text) } else { None }
}

/// Reports a YAML document that is not a single Kubernetes object.
fn check_document(file: &InputFile, tree: &JsonTree, consumer: ManifestConsumer, findings: &mut FindingList) {
    let is_for_bootstrap = consumer == ManifestConsumer::BootstrapHost;
    let origin = origin_in(file, tree.line);
    let kind = tree.get("kind").text();
    let missing_keys: Vec<&str> =
        ["apiVersion", "kind"].into_iter().filter(|key| tree.get(key).non_empty().is_none()).collect();
    let is_openshift_object =
        ObjectKind::recognise(tree) != ObjectKind::Other || tree.get("apiVersion").text().contains("openshift.io");
    let must_be_object = is_for_bootstrap || is_openshift_object;
    let is_butane = tree.has("variant") && tree.has("version");
    let is_kustomization = kind == "Kustomization" || file.place.file_name().starts_with("kustomization.");
    if is_butane {
        if is_for_bootstrap || file.place.is_named_by_user() || file.place.has_manifest_extension() {
            findings
                .in_file(Rule::NotAManifest, origin, "this is Butane source, which is no Kubernetes object")
                .fix("Transpile it with `butane`, and use the output.");
        }
    } else if is_for_bootstrap && is_kustomization {
        findings
            .in_file(Rule::NotAManifest, origin, "a kustomization is no object that the cluster can create")
            .fix("Use the output of `kustomize build`, an object to a file.");
    } else if !missing_keys.is_empty() && must_be_object {
        findings.in_file(
            Rule::NotAManifest,
            origin,
            format!("the document has no {}, so it cannot be created", missing_keys.join(" and no ")),
        );
    }
}

/// Reports a list among an install's manifests. Where `oc` creates the objects, the installer itself writes lists, and
/// only one with an object that the bootstrap render would have read does harm.
fn check_list(context: &RuleContext<'_>, file: &InputFile, tree: &JsonTree, findings: &mut FindingList) {
    let kind = tree.get("kind").text();
    if !kind.ends_with("List") || tree.find("items").is_none() || !tree.has("apiVersion") {
        return;
    }
    let mut assets = context.install().into_iter().flat_map(|install| &install.assets);
    let asset = assets.find(|asset| asset.file.place.display_path == file.place.display_path);
    let consequence = if !asset.is_some_and(|asset| asset.is_created_with_oc(context.known_release)) {
        "and the program that creates the objects fails on it"
    } else if file.objects.iter().any(relevance::affects_render) {
        "while the cluster gets its items"
    } else {
        return;
    };
    let message = format!("the bootstrap render skips a {kind}, {consequence}");
    findings.in_file(Rule::ListManifest, origin_in(file, tree.line_at("kind")), message);
}

/// Reports files in the manifest directories that look like manifests but are never loaded.
fn check_ignored_files(install: &InstallFiles, findings: &mut FindingList) {
    for asset in install.assets.iter().filter(|asset| asset.is_in_manifest_directory() && looks_like_manifest(asset)) {
        if is_butane_beside_its_output(install, asset) {
            continue;
        }
        if let Some(reason) = install.why_not_loaded(asset) {
            findings.in_file(
                Rule::IgnoredFile,
                origin_in(&asset.file, 1),
                format!("{reason}, so this file has no effect"),
            );
        }
    }
}

fn is_butane_beside_its_output(install: &InstallFiles, asset: &InstallAsset) -> bool {
    let stem = asset.path.rsplit_once('.').map_or("", |(stem, _)| stem);
    paths::extension(&asset.path) == "bu"
        && ["yaml", "yml"].iter().any(|extension| install.asset(&format!("{stem}.{extension}")).is_some())
}

fn assets_in_manifests_directory(install: &InstallFiles) -> impl Iterator<Item = &InstallAsset> {
    install.assets.iter().filter(|asset| paths::parent(&asset.path) == "manifests")
}

/// Reports files in `manifests/` that a different file of the same name in `openshift/` replaces.
fn check_shadowed_files(install: &InstallFiles, findings: &mut FindingList) {
    if install.kind == InstallKind::Staged {
        return;
    }
    for asset in assets_in_manifests_directory(install).filter(|asset| install.why_not_loaded(asset).is_none()) {
        let Some(winner) = install.asset(&format!("openshift/{}", asset.name())) else { continue };
        if winner.text() != asset.text() {
            let message = format!("{} has the same name and replaces this file", winner.path);
            findings.in_file(Rule::ShadowedFile, origin_in(&asset.file, 1), message);
        }
    }
}

/// Reports an install directory whose whole `manifests/` the installer may discard or ignore.
fn check_manifests_are_kept(install: &InstallFiles, findings: &mut FindingList) {
    if install.kind != InstallKind::Directory {
        return;
    }
    let Some(first_manifest) = assets_in_manifests_directory(install).next() else { return };
    if let Some(config) = install.asset("install-config.yaml") {
        let message =
            "install-config.yaml lies beside manifests/; if it has changed, the installer discards your manifests";
        findings.in_file(Rule::StaleInstallConfig, origin_in(&config.file, 1), message);
    } else if install.asset(&format!("manifests/{CLUSTER_CONFIG}")).is_none() {
        let message = format!("manifests/ has no {CLUSTER_CONFIG}, so the installer ignores all of it");
        findings.in_file(Rule::IgnoredFile, origin_in(&first_manifest.file, 1), message);
    }
}

fn looks_like_manifest(asset: &InstallAsset) -> bool {
    if matches!(paths::extension(&asset.path), "md" | "sh") {
        return false;
    }
    asset.file.place.has_manifest_extension() || text::mentions_object_keys(asset.text())
}

/// Reports MachineConfigs that lie in the install directory itself, where nothing reads them.
pub fn check_strays(context: &RuleContext<'_>, files_outside_installs: &[InputFile], findings: &mut FindingList) {
    let Some(install) = context.install() else { return };
    if !matches!(install.kind, InstallKind::Directory | InstallKind::Agent) {
        return;
    }
    for file in files_outside_installs {
        let is_stray = !file.place.is_named_by_user() && paths::parent(&file.place.display_path) == install.root;
        if is_stray && file.objects.iter().any(|object| is_unused_config(context, object)) {
            let message = "the installer reads only manifests/ and openshift/, so this file has no effect";
            findings.in_file(Rule::IgnoredFile, origin_in(file, 1), message);
        }
    }
}

/// Whether `object` is a MachineConfig of which the install's manifests hold no copy.
fn is_unused_config(context: &RuleContext<'_>, object: &KubeObject) -> bool {
    object.is_source_config()
        && !object.name().is_empty()
        && !context.objects.iter().any(|used| used.identity() == object.identity())
}
