//! Decides which of a repository's files are applied as they are, and empties the others.

use std::collections::HashSet;

use super::ManifestRepository;
use super::passed_over::FileSkipReason;
use crate::input::file::InputFile;
use crate::input::relevance;
use crate::input::select::FileInterest;
use crate::input::site::SiteKind;
use crate::input::source_facts::SourceForm;
use crate::input::walk::LoadedInput;
use crate::input::wrappers::hub::{HubKind, HubObject};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::paths;

/// What a file is to the builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildRole {
    /// No build has anything to do with the file.
    Unrelated,
    /// The file is a Butane source or some part of a kustomization. What is built from it takes its place.
    BuildInput,
    /// The file lies beside a kustomization that does not list it.
    Unlisted,
}

/// Whether a file was gathered from a cluster or a node.
fn is_gathered(file: &InputFile) -> bool {
    let is_evidence = |object: &KubeObject| {
        relevance::proves_cluster_dump(object)
            || object.source == ObjectSource::HostCopy
            || object.render_name().is_some()
    };
    file.place.interest == FileInterest::Expected || file.objects.iter().any(is_evidence)
}

fn is_build_source(file: &InputFile) -> bool {
    matches!(file.source_facts.form, SourceForm::Kustomization(_) | SourceForm::Butane(_))
}

/// Whether the input holds only what was gathered from a cluster or a node, and so is no repository.
pub fn is_all_gathered(input: &LoadedInput, in_install: &[bool]) -> bool {
    if input.is_live || input.landmarks.is_foreign_tree() {
        return true;
    }
    let mut outside_installs = input.files.iter().zip(in_install).filter(|(_, in_install)| !**in_install);
    input.files.iter().any(is_gathered) && !outside_installs.any(|(file, _)| is_written_by_user(file))
}

fn is_written_by_user(file: &InputFile) -> bool {
    let is_wrapper = !file.source_facts.unopened.is_empty() || !file.source_facts.deletions.is_empty();
    is_build_source(file) || is_wrapper || file.objects.iter().any(is_complete_manifest)
}

/// Insights strips some objects of their kind or name, and of the server's fields. Those must not count as manifests.
fn is_complete_manifest(object: &KubeObject) -> bool {
    object.source == ObjectSource::Manifest
        && relevance::affects_render(object)
        && object.tree.has("kind")
        && !object.name().is_empty()
        && object.status().is_deeply_zero()
}

/// Says for each file whether it is loose, which means part of neither an install nor a dump.
pub fn mark_loose_files(files: &[InputFile], in_install: &[bool]) -> Vec<bool> {
    let dump_directories = &directories_with(files, is_gathered) - &directories_with(files, is_build_source);
    let mut is_loose = Vec::new();
    for (file, in_install) in files.iter().zip(in_install) {
        let is_dumped = file.place.is_in_dump()
            || file.place.is_on_host()
            || dump_directories.contains(paths::parent(&file.place.logical_path));
        is_loose.push(!in_install && !is_dumped);
    }
    is_loose
}

fn directories_with(files: &[InputFile], test: fn(&InputFile) -> bool) -> HashSet<&str> {
    files.iter().filter(|file| test(file)).map(|file| paths::parent(&file.place.logical_path)).collect()
}

/// Whether a file is applied as it is or by way of a build, as opposed to merely lying in the repository.
pub fn is_in_use(file: &InputFile, role: BuildRole) -> bool {
    let is_found_in_use = file.place.has_manifest_extension() && role != BuildRole::Unlisted;
    file.place.is_named_by_user() || is_found_in_use
}

/// Whether a file has, or may have, anything to do with the relevant kinds.
pub fn may_hold_relevant(file: &InputFile) -> bool {
    let facts = &file.source_facts;
    match facts.form {
        SourceForm::Template { holds_relevant } => holds_relevant,
        SourceForm::Butane(_) | SourceForm::Unfilled(_) => true,
        SourceForm::Foreign | SourceForm::Kustomization(_) => false,
        SourceForm::Manifest => {
            has_something_to_apply(file) || facts.hub_objects.iter().any(HubObject::may_be_relevant)
        }
    }
}

fn has_something_to_apply(file: &InputFile) -> bool {
    file.objects.iter().any(is_relevant_object)
        || !file.problems.is_empty()
        || !file.source_facts.deletions.is_empty()
        || !file.source_facts.unopened.is_empty()
}

/// Whether an object is kept for the rules to judge. An unknown kind inside a wrapper is, as it may be a mistake.
pub fn is_relevant_object(object: &KubeObject) -> bool {
    let is_unknown_in_wrapper = object.wrapper.is_some() && object.kind == ObjectKind::Other;
    let is_site = SiteKind::recognise(&object.tree).is_some();
    relevance::affects_render(object) || relevance::may_be_relevant(&object.tree) || is_unknown_in_wrapper || is_site
}

/// Empties each loose file that is not applied as it is, and drops the irrelevant objects of the others.
pub fn drop_unapplied_files(
    files: &mut [InputFile],
    is_loose: &[bool],
    roles: &[BuildRole],
    repository: &mut ManifestRepository,
) {
    let chart_directories: HashSet<String> = files
        .iter()
        .filter(|file| file.place.file_name() == "Chart.yaml")
        .map(|file| paths::parent(&file.place.logical_path).to_owned())
        .collect();
    for (index, file) in files.iter_mut().enumerate().filter(|(index, _)| is_loose[*index]) {
        if roles[index] == BuildRole::BuildInput {
            file.discard_contents();
            continue;
        }
        let reason =
            if file.place.is_named_by_user() { None } else { reason_to_skip(file, roles[index], &chart_directories) };
        if let Some(reason) = reason {
            record_skipped_file(file, reason, repository);
            file.discard_contents();
            continue;
        }
        match &file.source_facts.form {
            SourceForm::Unfilled(unopened) if !file.place.is_named_by_user() => {
                repository.unopened.push(unopened.clone());
                file.discard_contents();
            }
            // A file that the user names counts as checked even if no rule is about it, so its objects stay.
            _ if file.place.is_named_by_user() => {
                for object in file.objects.iter_mut().filter(|object| !is_relevant_object(object)) {
                    object.kind = ObjectKind::Other;
                }
            }
            _ => file.objects.retain(is_relevant_object),
        }
    }
}

fn record_skipped_file(file: &InputFile, reason: FileSkipReason, repository: &mut ManifestRepository) {
    if reason == FileSkipReason::Template && may_hold_relevant(file) {
        repository.templates.push(file.place.display_path.clone());
    }
    // A file with the operator's messages was of use after all, and nobody expects a hidden file to be read.
    if file.reports.has_operator_messages() || file.place.file_name().starts_with('.') {
        return;
    }
    // Scripts and documentation quote manifests all the time.
    let is_not_pure_yaml = file.is_paste || !file.problems.is_empty();
    let is_quotation = reason == FileSkipReason::Extension && is_not_pure_yaml;
    // A binding or a placement matters to a plan, but nobody would call it machine config.
    let hub_objects = &file.source_facts.hub_objects;
    let only_places = !hub_objects.is_empty() && hub_objects.iter().all(|object| object.kind != HubKind::Policy);
    let holds_config = if only_places { has_something_to_apply(file) } else { may_hold_relevant(file) };
    repository.passed_over.add_file(reason, &file.place.display_path, holds_config && !is_quotation);
}

/// Returns why a file that the user did not name is not applied, or `None` if it is.
fn reason_to_skip(file: &InputFile, role: BuildRole, chart_directories: &HashSet<String>) -> Option<FileSkipReason> {
    // Nothing is known of what such a file holds, so its error must reach the user.
    if file.source_facts.is_undecodable {
        return None;
    }
    let has_extension = file.place.has_manifest_extension();
    let is_chart_template =
        file.source_facts.has_braces && has_extension && is_in_chart(&file.place.logical_path, chart_directories);
    // An object that was exported from a cluster is read under any name.
    let is_exported =
        file.objects.iter().any(|object| object.source != ObjectSource::Manifest && is_relevant_object(object));
    let is_read = has_extension || is_exported || file.place.file_name() == relevance::IMAGE_REFERENCES;
    if is_chart_template || matches!(file.source_facts.form, SourceForm::Template { .. }) {
        Some(FileSkipReason::Template)
    } else if !is_read {
        Some(FileSkipReason::Extension)
    } else if !may_hold_relevant(file) {
        Some(FileSkipReason::OtherKinds)
    } else if role == BuildRole::Unlisted {
        Some(FileSkipReason::Unlisted)
    } else {
        None
    }
}

/// Whether `path` lies in the `templates` directory of a Helm chart.
fn is_in_chart(path: &str, chart_directories: &HashSet<String>) -> bool {
    path.match_indices("/templates/").any(|(at, _)| chart_directories.contains(&path[..at]))
}
