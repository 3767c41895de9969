//! Where the bootstrap render and the cluster read the same manifests differently. Each finding carries its diff.

use std::collections::HashMap;

use super::pools::affects_masters;
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::{FindingList, ignores};
use crate::check::simulation::{predict, predict_install};
use crate::content::syntax::line_number;
use crate::diff::change::{ChangeOp, SpecChange};
use crate::generate::feeds;
use crate::input::install::{InstallFiles, InstallKind};
use crate::model::caveat::CaveatReason;
use crate::model::kind::ObjectKind;
use crate::model::object::{InputOrigin, KubeObject, ObjectLookup, ObjectWrapper};
use crate::model::words::{join_with_and, pluralize};
use crate::render::prune;

const DIES: &str = "the masters' two renders differ, and the install dies with \"rendered-master-… not found\"";

pub fn check(scene: &RuleContext<'_>, findings: &mut FindingList) {
    if matches!(scene.mode, ManifestUse::Dump) {
        return;
    }
    duplicates(scene, findings);
    pruned_keys(scene, findings);
    let Some(install) = scene.install() else { return };
    let overall = predict_install(scene, install);
    later_documents(scene, install, overall.as_deref(), findings);

    let explained: Vec<&SpecChange> = findings.0.iter().flat_map(|finding| &finding.changes).collect();
    let is_explained = |change: &SpecChange| {
        explained.iter().any(|other| other.target == change.target)
            || !explained.is_empty() && change.op == ChangeOp::Reordered
    };
    let rest: Vec<SpecChange> = overall.into_iter().flatten().filter(|change| !is_explained(change)).collect();
    let Some(first) = rest.first() else { return };
    let source =
        first.attribution.as_ref().and_then(|found| scene.objects.find_named(ObjectKind::MachineConfig, &found.source));
    let text = source.and_then(|source| scene.text_of(&source.file)).filter(|text| !text.ends_with('\n'));
    let kinds = feeds::of(&first.target).map_or(&[][..], |feed| feed.kinds);
    let input = kinds
        .iter()
        .filter(|kind| **kind != ObjectKind::ConfigMap)
        .find_map(|kind| scene.objects.last_with_kind(*kind));
    match (source.or(input).or(scene.objects.first()), text) {
        (Some(object), Some(text)) => {
            let message = format!(
                "the file ends without a newline, which only the bootstrap render adds to the last value; {DIES}"
            );
            findings
                .on_line(Rule::RenderMismatch, object, "", line_number(text.lines().count()), message)
                .fix("End the file with a newline.")
                .changes(rest);
        }
        (Some(object), None) => _ = findings.on_line(Rule::RenderMismatch, object, "", 0, DIES).changes(rest),
        (None, _) => {}
    }
}

fn later_documents(
    scene: &RuleContext<'_>,
    install: &InstallFiles,
    overall: Option<&[SpecChange]>,
    findings: &mut FindingList,
) {
    for asset in install.loaded_assets().into_iter().filter(|_| install.kind != InstallKind::Agent) {
        let objects: Vec<KubeObject> = asset.objects().collect();
        let trees = asset.file.manifest.iter().flat_map(|manifest| &manifest.documents.trees);
        if trees.clone().next().is_some_and(|first| first.is_null()) && !objects.is_empty() {
            let message = "the first document is empty, and the program that creates the objects reads no other, so it stops at this file";
            findings
                .in_file(
                    Rule::MultipleDocuments,
                    InputOrigin { file: asset.file.place.display_path.clone(), line: 1 },
                    message,
                )
                .fix("Leave at most one --- before the object.");
            continue;
        }
        let [first, later @ ..] = objects.as_slice() else { continue };
        let Some(second) = later.first() else { continue };
        let changes =
            predict(scene, &objects, &objects[..1]).filter(|_| overall.is_none_or(|overall| !overall.is_empty()));
        let is_simulated = |object: &KubeObject| {
            !scene.applied.generated().reasons().filter_map(CaveatReason::edited_object).any(|edited| edited.is(object))
        };
        let was_simulated = changes.is_some() || overall.is_some();
        let is_fatal = changes.as_ref().is_some_and(|changes| !changes.is_empty())
            || later.iter().any(|object| affects_masters(scene, object) && !(was_simulated && is_simulated(object)));
        let lost = format!(
            "the cluster gets only the first of {}, and never {}",
            pluralize(objects.len(), "document"),
            join_with_and(later.iter().map(KubeObject::title), 3)
        );
        let message = if is_fatal { format!("{lost}, which the bootstrap render reads; {DIES}") } else { lost };
        let finding = findings
            .on_line(Rule::MultipleDocuments, second, "", second.tree.line, message)
            .error_if(is_fatal)
            .changes(changes.unwrap_or_default());
        finding.is_ignored |= ignores(first, Rule::MultipleDocuments);
    }
}

fn duplicates(scene: &RuleContext<'_>, findings: &mut FindingList) {
    let mut firsts: HashMap<_, &KubeObject> = HashMap::new();
    // Each policy and each NodePool has its objects to itself.
    let is_shared = |object: &&KubeObject| {
        !object.name().is_empty()
            && !matches!(object.wrapper, Some(ObjectWrapper::Policy { .. } | ObjectWrapper::HyperShift))
    };
    for object in scene.objects.iter().filter(is_shared) {
        let first = *firsts.entry(object.identity()).or_insert(object);
        let (is_at_install, is_equal) = (scene.is_at_install(object), first.tree == object.tree);
        // Two equal copies of something that no render reads do no harm.
        if std::ptr::eq(first, object)
            || is_equal && !(is_at_install && object.is_source_config())
            || object.kind == ObjectKind::Other && !is_at_install
        {
            continue;
        }
        let changes = Some([first.clone(), object.clone()])
            .filter(|_| is_at_install)
            .and_then(|both| predict(scene, &both, &both[..1]));
        let consequence = if is_at_install {
            "the cluster creates only that one, while the bootstrap render reads both"
        } else {
            "whichever is applied last replaces the other"
        };
        let finding = findings.on_line(
            Rule::DuplicateObject,
            object,
            "",
            object.tree.line_at("metadata.name"),
            format!("it is also defined at {}; {consequence}", first.origin()),
        );
        finding
            .error_if(is_at_install || first.file == object.file || first.role() != object.role())
            .changes(changes.unwrap_or_default());
    }
}

fn pruned_keys(scene: &RuleContext<'_>, findings: &mut FindingList) {
    let Some(release) = scene.known_release else { return };
    for (config, _) in scene
        .configs
        .iter()
        .filter(|(config, source)| source.is_ok() && config.wrapper != Some(ObjectWrapper::HyperShift))
    {
        let mut pruned = prune::prune(&mut config.spec().clone(), release);
        if pruned.is_empty() {
            continue;
        }
        // What Ignition does not know either is dropped on both sides.
        let unknown = super::ignition::unknown_config_keys(config);
        pruned.retain(|key| !unknown.iter().any(|(route, _)| *route == key.route));
        let own = std::slice::from_ref(config);
        let changes = Some(own)
            .filter(|_| scene.is_at_install(config))
            .and_then(|own| predict(scene, own, own))
            .unwrap_or_default();
        pruned.retain(|key| !changes.is_empty() || !key.tree.is_deeply_zero());
        let Some(first) = pruned.first() else { continue };
        let lost = format!(
            "the API server of release {release} drops {}",
            join_with_and(pruned.iter().map(|key| &key.route), 3)
        );
        let (severity, message) = match changes.is_empty() {
            true => (Severity::Warning, format!("{lost}, so that has no effect")),
            false => (Severity::Error, format!("{lost}, which the bootstrap render keeps; {DIES}")),
        };
        findings.on_line(Rule::PrunedKey, config, "", first.tree.line, message).severity(severity).changes(changes);
    }
}
