//! Files as the installer and the bootstrap host see them.

use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::content::secrets;
use crate::content::syntax::line_number;
use crate::input::file::{File, Manifest};
use crate::input::install::{Asset, CLUSTER_CONFIG, Install, InstallKind};
use crate::input::placeholder;
use crate::input::problem::ProblemKind;
use crate::input::text::{self, Encoding};
use crate::model::kind::Kind;
use crate::model::object::{Object, Origin};
use crate::model::paths;
use crate::model::tree::Tree;

fn at(file: &File, line: u32) -> Origin {
    Origin { file: file.place.shown.clone(), line }
}

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for file in context.files.iter().filter(|_| !matches!(context.mode, Mode::Dump)) {
        let Some(manifest) = &file.manifest else { continue };
        let is_config = manifest.install_config().is_some() || file.place.file_name() == "agent-config.yaml";
        let is_loaded = context.install().is_some() && !is_config;
        if !syntax(file, manifest, is_loaded, findings) || is_config {
            continue;
        }
        for tree in manifest.trees() {
            document(file, tree, is_loaded, findings);
        }
        if is_loaded && manifest.trees().next().is_none() {
            findings
                .in_file(
                    Rule::NotAManifest,
                    at(file, 1),
                    "the file holds no object, and the program that creates the objects stops at it",
                )
                .fix("Remove the file.");
        }
    }
    if let Some(install) = context.install() {
        layout(install, findings);
    }
}

/// False if the file does not parse.
fn syntax(file: &File, manifest: &Manifest, is_loaded: bool, findings: &mut Findings) -> bool {
    let stops = if is_loaded { "the bootstrap render stops at it" } else { "it cannot be applied" };
    let before = findings.0.len();
    let mut refuse = |line: u32, cause: &str| {
        let text = manifest.text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
        match placeholder::in_syntax(text).or_else(|| {
            placeholder::in_syntax(&manifest.text)
                .filter(|_| manifest.text.contains("{%") || manifest.text.starts_with("{{"))
        }) {
            Some(found) => findings.in_file(
                Rule::Placeholder,
                at(file, line),
                format!("the file is a template ({}) and does not parse, so {stops}", secrets::quoted(found)),
            ),
            None => findings.in_file(Rule::UnparsableFile, at(file, line), format!("{cause}, so {stops}")),
        };
    };
    let errors = manifest.documents.errors.iter().filter(|error| error.limit.is_none());
    match manifest.encoding {
        Encoding::Legacy { line } => refuse(line_number(line), "the file is not UTF-8"),
        // `oc` converts it, but the bootstrap render splits the bytes into lines first.
        Encoding::Wide if is_loaded => refuse(1, "the file is UTF-16, as a PowerShell redirect writes it"),
        _ if file.is_paste => refuse(
            errors.clone().next().map_or(1, |error| error.line),
            "the file has other text, a fence or a margin around its YAML or JSON",
        ),
        _ if is_loaded && file.problems.is_empty() => errors.for_each(|error| refuse(error.line, &error.cause)),
        _ => file
            .problems
            .iter()
            .filter(|problem| problem.kind == ProblemKind::Syntax)
            .for_each(|problem| refuse(problem.origin.line, &problem.cause)),
    }
    findings.0.len() == before && manifest.documents.errors.is_empty()
}

fn document(file: &File, tree: &Tree, is_loaded: bool, findings: &mut Findings) {
    let (origin, kind) = (at(file, tree.line), tree.get("kind").text());
    let lacks: Vec<&str> =
        ["apiVersion", "kind"].into_iter().filter(|key| tree.get(key).non_empty().is_none()).collect();
    let is_ours = Kind::recognise(tree) != Kind::Other || tree.get("apiVersion").text().contains("openshift.io");
    if tree.has("variant") && tree.has("version") {
        if is_loaded || file.place.is_named() || file.place.has_manifest_extension() {
            findings
                .in_file(Rule::NotAManifest, origin, "this is Butane source, which is no Kubernetes object")
                .fix("Transpile it with `butane`, and use the output.");
        }
    } else if is_loaded && (kind == "Kustomization" || file.place.file_name().starts_with("kustomization.")) {
        findings
            .in_file(Rule::NotAManifest, origin, "a kustomization is no object that the cluster can create")
            .fix("Use the output of `kustomize build`, an object to a file.");
    } else if !lacks.is_empty() && (is_loaded || is_ours) {
        findings.in_file(
            Rule::NotAManifest,
            origin,
            format!("the document has no {}, so it cannot be created", lacks.join(" and no ")),
        );
    } else if is_loaded && kind.ends_with("List") && tree.find("items").is_some() {
        findings.in_file(
            Rule::ListManifest,
            at(file, tree.line_at("kind")),
            format!("the bootstrap render skips a {kind}, and the program that creates the objects fails on it"),
        );
    }
}

fn layout(install: &Install, findings: &mut Findings) {
    let in_directory =
        |directory: &'static str| install.assets.iter().filter(move |asset| paths::parent(&asset.path) == directory);
    for asset in install.assets.iter().filter(|asset| asset.is_in_manifest_directory() && looks_like_manifest(asset)) {
        // Butane source and backups may lie beside the file that they stand for.
        let stem = asset.path.rsplit_once('.').map_or("", |(stem, _)| stem);
        let has_output = paths::extension(&asset.path) == "bu"
            && ["yaml", "yml"].iter().any(|extension| install.asset(&format!("{stem}.{extension}")).is_some());
        if let Some(reason) = install.why_not_loaded(asset).filter(|_| !has_output) {
            findings.in_file(Rule::IgnoredFile, at(&asset.file, 1), format!("{reason}, so this file has no effect"));
        }
    }
    for asset in in_directory("manifests")
        .filter(|asset| install.why_not_loaded(asset).is_none() && install.kind != InstallKind::Staged)
    {
        if let Some(winner) =
            install.asset(&format!("openshift/{}", asset.name())).filter(|winner| winner.text() != asset.text())
        {
            findings.in_file(
                Rule::ShadowedFile,
                at(&asset.file, 1),
                format!("{} has the same name and replaces this file", winner.path),
            );
        }
    }
    let Some(first) = in_directory("manifests").next().filter(|_| install.kind == InstallKind::Directory) else {
        return;
    };
    if let Some(config) = install.asset("install-config.yaml") {
        findings.in_file(
            Rule::StaleInstallConfig,
            at(&config.file, 1),
            "install-config.yaml lies beside manifests/; if it has changed, the installer discards your manifests",
        );
    } else if install.asset(&format!("manifests/{CLUSTER_CONFIG}")).is_none() {
        findings.in_file(
            Rule::IgnoredFile,
            at(&first.file, 1),
            format!("manifests/ has no {CLUSTER_CONFIG}, so the installer ignores all of it"),
        );
    }
}

fn looks_like_manifest(asset: &Asset) -> bool {
    let is_prose = matches!(paths::extension(&asset.path), "md" | "sh");
    !is_prose && (asset.file.place.has_manifest_extension() || text::mentions_object_keys(asset.text()))
}

/// Manifests that lie in the install directory itself, where nothing reads them.
pub fn check_strays(context: &Scene<'_>, beside: &[File], findings: &mut Findings) {
    let Some(install) =
        context.install().filter(|install| matches!(install.kind, InstallKind::Directory | InstallKind::Agent))
    else {
        return;
    };
    let is_unused = |object: &Object| {
        object.is_source()
            && !object.name().is_empty()
            && !context.objects.iter().any(|used| used.identity() == object.identity())
    };
    for file in beside.iter().filter(|file| {
        !file.place.is_named() && paths::parent(&file.place.shown) == install.root && file.objects.iter().any(is_unused)
    }) {
        findings.in_file(
            Rule::IgnoredFile,
            at(file, 1),
            "the installer reads only manifests/ and openshift/, so this file has no effect",
        );
    }
}
