//! Decides which of a repository's files are applied as they are, and empties the others.

use std::collections::HashSet;

use super::Repository;
use super::passed_over::Why;
use crate::input::concern;
use crate::input::file::File;
use crate::input::remainder::Form;
use crate::input::select::{self, Interest};
use crate::input::walk::Harvest;
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};
use crate::model::paths;

/// What a file is to the builds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// No build has anything to do with the file.
    None,
    /// The file is a Butane source or some part of a kustomization. What is built from it takes its place.
    Used,
    /// The file lies beside a kustomization that does not list it.
    Unlisted,
}

/// Whether a file was gathered from a cluster or a node.
fn is_gathered(file: &File) -> bool {
    let is_evidence = |object: &Object| {
        concern::shows_dump(object) || object.standing == Standing::HostCopy || object.render_name().is_some()
    };
    file.place.interest == Interest::Expected || file.objects.iter().any(is_evidence)
}

fn is_source(file: &File) -> bool {
    matches!(file.remainder.form, Form::Kustomization(_) | Form::Butane(_))
}

/// Whether the input holds only what was gathered from a cluster or a node, and so is no repository.
pub fn is_all_gathered(input: &Harvest, in_install: &[bool]) -> bool {
    if input.is_live || input.landmarks.is_foreign_tree() {
        return true;
    }
    let mut outside_installs = input.files.iter().zip(in_install).filter(|(_, in_install)| !**in_install);
    input.files.iter().any(is_gathered) && !outside_installs.any(|(file, _)| is_written_by_user(file))
}

fn is_written_by_user(file: &File) -> bool {
    let is_wrapper = !file.remainder.unopened.is_empty() || !file.remainder.deletions.is_empty();
    is_source(file) || is_wrapper || file.objects.iter().any(is_complete_manifest)
}

/// Insights strips some objects of their kind or name, and of the server's fields. Those must not count as manifests.
fn is_complete_manifest(object: &Object) -> bool {
    object.standing == Standing::Manifest
        && concern::bears_on_render(object)
        && object.tree.has("kind")
        && !object.name().is_empty()
        && object.status().is_hollow()
}

/// Says for each file whether it is loose, which means part of neither an install nor a dump.
pub fn loose(files: &[File], in_install: &[bool]) -> Vec<bool> {
    let dump_directories = &directories_with(files, is_gathered) - &directories_with(files, is_source);
    let mut is_loose = Vec::new();
    for (file, in_install) in files.iter().zip(in_install) {
        let is_dumped = file.place.is_in_dump()
            || select::is_on_host(&file.place.inner)
            || dump_directories.contains(paths::parent(&file.place.inner));
        is_loose.push(!in_install && !is_dumped);
    }
    is_loose
}

fn directories_with(files: &[File], test: fn(&File) -> bool) -> HashSet<&str> {
    files.iter().filter(|file| test(file)).map(|file| paths::parent(&file.place.inner)).collect()
}

/// Whether a file has, or may have, anything to do with the relevant kinds.
pub fn holds_ours(file: &File) -> bool {
    let facts = &file.remainder;
    match facts.form {
        Form::Template { holds_relevant } => holds_relevant,
        Form::Butane(_) | Form::Unfilled(_) => true,
        Form::Foreign | Form::Kustomization(_) => false,
        Form::Manifest => is_applied(file) || facts.informing_policies > 0,
    }
}

fn is_applied(file: &File) -> bool {
    file.objects.iter().any(is_ours)
        || !file.problems.is_empty()
        || !file.remainder.deletions.is_empty()
        || !file.remainder.unopened.is_empty()
}

/// Whether an object is kept for the rules to judge. An unknown kind inside a wrapper is, as it may be a mistake.
pub fn is_ours(object: &Object) -> bool {
    let is_unknown_in_wrapper = object.wrapper.is_some() && object.kind == Kind::Other;
    concern::bears_on_render(object) || concern::may_be_ours(&object.tree) || is_unknown_in_wrapper
}

/// Empties each loose file that is not applied as it is, and drops the irrelevant objects of the others.
pub fn sift(files: &mut [File], is_loose: &[bool], roles: &[Role], repository: &mut Repository) {
    let chart_directories: HashSet<String> = files
        .iter()
        .filter(|file| file.place.file_name() == "Chart.yaml")
        .map(|file| paths::parent(&file.place.inner).to_owned())
        .collect();
    for (index, file) in files.iter_mut().enumerate().filter(|(index, _)| is_loose[*index]) {
        if roles[index] == Role::Used {
            file.clear();
            continue;
        }
        let reason = if file.place.is_named() { None } else { why_passed_over(file, roles[index], &chart_directories) };
        if let Some(reason) = reason {
            record_skipped_file(file, reason, repository);
            file.clear();
            continue;
        }
        repository.passed_over.add(Why::OnlyInforms, file.remainder.informing_policies);
        match &file.remainder.form {
            Form::Unfilled(unopened) if !file.place.is_named() => {
                repository.unopened.push(unopened.clone());
                file.clear();
            }
            // A file that the user names counts as checked even if no rule is about it, so its objects stay.
            _ if file.place.is_named() => {
                for object in file.objects.iter_mut().filter(|object| !is_ours(object)) {
                    object.kind = Kind::Other;
                }
            }
            _ => file.objects.retain(is_ours),
        }
    }
}

fn record_skipped_file(file: &File, reason: Why, repository: &mut Repository) {
    if reason == Why::Template && holds_ours(file) {
        repository.templates.push(file.place.shown.clone());
    }
    if reason == Why::Unlisted {
        repository.unlisted.extend(file.objects.iter().filter(|object| is_ours(object)).cloned());
    }
    // A file with the operator's messages was of use after all, and nobody expects a hidden file to be read.
    if file.reports.says_something() || file.place.file_name().starts_with('.') {
        return;
    }
    // Scripts and documentation quote manifests all the time.
    let is_not_pure_yaml = file.is_paste || !file.problems.is_empty();
    let is_quotation = reason == Why::Extension && is_not_pure_yaml;
    repository.passed_over.add_file(reason, &file.place.shown, holds_ours(file) && !is_quotation);
}

/// Returns why a file that the user did not name is not applied, or `None` if it is.
fn why_passed_over(file: &File, role: Role, chart_directories: &HashSet<String>) -> Option<Why> {
    // Nothing is known of what such a file holds, so its error must reach the user.
    if file.remainder.is_undecodable {
        return None;
    }
    let has_extension = file.place.has_manifest_extension();
    let is_chart_template =
        file.remainder.has_braces && has_extension && is_in_chart(&file.place.inner, chart_directories);
    // An object that was exported from a cluster is read under any name.
    let is_exported = file.objects.iter().any(|object| object.standing != Standing::Manifest && is_ours(object));
    let is_read = has_extension || is_exported || file.place.file_name() == concern::IMAGE_REFERENCES;
    if is_chart_template || matches!(file.remainder.form, Form::Template { .. }) {
        Some(Why::Template)
    } else if !is_read {
        Some(Why::Extension)
    } else if !holds_ours(file) {
        Some(Why::OtherKinds)
    } else if role == Role::Unlisted {
        Some(Why::Unlisted)
    } else {
        None
    }
}

/// Whether `path` lies in the `templates` directory of a Helm chart.
fn is_in_chart(path: &str, chart_directories: &HashSet<String>) -> bool {
    path.match_indices("/templates/").any(|(at, _)| chart_directories.contains(&path[..at]))
}
