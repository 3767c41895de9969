//! These rules find where the bootstrap render and the cluster read the same manifests differently. Each finding
//! carries the predicted differences between the two renders.

use std::collections::HashMap;

use super::pools::affects_masters;
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::{FindingList, ignores};
use crate::check::simulation::{predict_differences, predict_install_differences};
use crate::content::syntax::line_number;
use crate::diff::change::{ChangeOp, SpecChange};
use crate::generate::feeds;
use crate::input::install::InstallFiles;
use crate::model::caveat::CaveatReason;
use crate::model::kind::ObjectKind;
use crate::model::object::{InputOrigin, KubeObject, ObjectLookup, ObjectWrapper};
use crate::model::words::{join_with_and, pluralize};
use crate::render::prune;

const INSTALL_FAILS: &str =
    "the masters' two renders differ, and the install dies with \"rendered-master-… not found\"";

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    if matches!(context.mode, ManifestUse::Dump) {
        return;
    }
    check_duplicates(context, findings);
    check_pruned_keys(context, findings);
    let Some(install) = context.install() else { return };
    let install_changes = predict_install_differences(context, install);
    check_later_documents(context, install, install_changes.as_deref(), findings);
    report_unexplained_changes(context, install_changes.unwrap_or_default(), findings);
}

/// Reports the differences between the install's two renders that no finding so far accounts for.
fn report_unexplained_changes(context: &RuleContext<'_>, mut unexplained: Vec<SpecChange>, findings: &mut FindingList) {
    let explained: Vec<&SpecChange> = findings.0.iter().flat_map(|finding| &finding.changes).collect();
    unexplained.retain(|change| {
        let has_finding = explained.iter().any(|other| other.target == change.target);
        let is_side_effect = !explained.is_empty() && change.op == ChangeOp::Reordered;
        !has_finding && !is_side_effect
    });
    let Some(first) = unexplained.first() else { return };
    let source = first
        .attribution
        .as_ref()
        .and_then(|found| context.objects.find_named(ObjectKind::MachineConfig, &found.source));
    let unterminated_text =
        source.and_then(|source| context.text_of(&source.file)).filter(|text| !text.ends_with('\n'));
    let kinds = feeds::find_feed(&first.target).map_or(&[][..], |feed| feed.kinds);
    let input = kinds
        .iter()
        .filter(|kind| **kind != ObjectKind::ConfigMap)
        .find_map(|kind| context.objects.last_with_kind(*kind));
    let Some(object) = source.or(input).or(context.objects.first()) else { return };
    if let Some(text) = unterminated_text {
        let message = format!(
            "the file ends without a newline, which only the bootstrap render adds to the last value; {INSTALL_FAILS}"
        );
        findings
            .on_line(Rule::RenderMismatch, object, "", line_number(text.lines().count()), message)
            .fix("End the file with a newline.")
            .changes(unexplained);
    } else {
        findings.on_line(Rule::RenderMismatch, object, "", 0, INSTALL_FAILS).changes(unexplained);
    }
}

/// Reports each file with several YAML documents. The bootstrap render reads them all, and the cluster gets only the
/// first. `install_changes` are the differences between the renders of the whole install, if they are known.
fn check_later_documents(
    context: &RuleContext<'_>,
    install: &InstallFiles,
    install_changes: Option<&[SpecChange]>,
    findings: &mut FindingList,
) {
    let renders_agree = install_changes.is_some_and(<[SpecChange]>::is_empty);
    for asset in install.loaded_assets() {
        if install.creates_every_document(asset, context.known_release) {
            continue;
        }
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
        let changes = if renders_agree { None } else { predict_differences(context, &objects, &objects[..1]) };
        let is_simulated = |object: &KubeObject| {
            !context
                .applied
                .generator_outcome()
                .reasons()
                .filter_map(CaveatReason::edited_object)
                .any(|edited| edited.is(object))
        };
        let was_simulated = changes.is_some() || install_changes.is_some();
        let changes_render = changes.as_ref().is_some_and(|changes| !changes.is_empty());
        let is_effect_known = |object: &KubeObject| was_simulated && is_simulated(object);
        let may_change_render = later.iter().any(|object| affects_masters(context, object) && !is_effect_known(object));
        let is_fatal = changes_render || may_change_render;
        let lost = format!(
            "the cluster gets only the first of {}, and never {}",
            pluralize(objects.len(), "document"),
            join_with_and(later.iter().map(KubeObject::title), 3)
        );
        let message =
            if is_fatal { format!("{lost}, which the bootstrap render reads; {INSTALL_FAILS}") } else { lost };
        let finding = findings
            .on_line(Rule::MultipleDocuments, second, "", second.tree.line, message)
            .error_if(is_fatal)
            .changes(changes.unwrap_or_default());
        finding.is_ignored |= ignores(first, Rule::MultipleDocuments);
    }
}

/// Reports each object that the manifests define more than once.
fn check_duplicates(context: &RuleContext<'_>, findings: &mut FindingList) {
    let mut first_definitions: HashMap<_, &KubeObject> = HashMap::new();
    // Each policy and each NodePool has its objects to itself.
    let is_shared = |object: &&KubeObject| {
        !object.name().is_empty()
            && !matches!(object.wrapper, Some(ObjectWrapper::Policy { .. } | ObjectWrapper::HyperShift))
    };
    for object in context.objects.iter().filter(is_shared) {
        let first = *first_definitions.entry(object.identity()).or_insert(object);
        if std::ptr::eq(first, object) {
            continue;
        }
        let is_at_install = context.is_at_install(object);
        // Two equal copies do no harm, unless the bootstrap render merges both.
        let is_merged_twice = is_at_install && object.is_source_config();
        let is_harmless_copy = first.tree == object.tree && !is_merged_twice;
        let is_irrelevant = object.kind == ObjectKind::Other && !is_at_install;
        if is_harmless_copy || is_irrelevant {
            continue;
        }
        let changes = if is_at_install {
            let both = [first.clone(), object.clone()];
            predict_differences(context, &both, &both[..1])
        } else {
            None
        };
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

/// Reports the keys of a MachineConfig that the API server drops and the bootstrap render keeps.
fn check_pruned_keys(context: &RuleContext<'_>, findings: &mut FindingList) {
    let Some(release) = context.known_release else { return };
    for (config, _) in context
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
        let manifests = std::slice::from_ref(config);
        let changes = if context.is_at_install(config) {
            predict_differences(context, manifests, manifests).unwrap_or_default()
        } else {
            Vec::new()
        };
        pruned.retain(|key| !changes.is_empty() || !key.tree.is_deeply_zero());
        let Some(first) = pruned.first() else { continue };
        let lost = format!(
            "the API server of release {release} drops {}",
            join_with_and(pruned.iter().map(|key| &key.route), 3)
        );
        let (severity, message) = match changes.is_empty() {
            true => (Severity::Warning, format!("{lost}, so that has no effect")),
            false => (Severity::Error, format!("{lost}, which the bootstrap render keeps; {INSTALL_FAILS}")),
        };
        findings.on_line(Rule::PrunedKey, config, "", first.tree.line, message).severity(severity).changes(changes);
    }
}
