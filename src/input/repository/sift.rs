//! Which of a repository's files are applied as they are.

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
    None,
    /// A Butane source, or some part of a kustomization. What is made of it stands in its place.
    Used,
    /// It lies beside a kustomization, which does not name it.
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

/// Whether the input has what was gathered, and no manifests beside that.
pub fn is_all_gathered(harvest: &Harvest, in_install: &[bool]) -> bool {
    // Insights strips some objects of their kind or name, and with those of the server's fields.
    let is_manifest = |object: &Object| {
        object.standing == Standing::Manifest
            && concern::bears_on_render(object)
            && object.tree.has("kind")
            && !object.name().is_empty()
            && object.status().is_hollow()
    };
    let is_written = |(file, in_install): (&File, &bool)| {
        let is_wrapper = !file.remainder.unopened.is_empty() || !file.remainder.deletions.is_empty();
        !in_install && (is_source(file) || is_wrapper || file.objects.iter().any(is_manifest))
    };
    harvest.is_live
        || harvest.landmarks.is_foreign_tree()
        || harvest.files.iter().any(is_gathered) && !harvest.files.iter().zip(in_install).any(is_written)
}

/// For each file, whether it is part of neither an install nor a dump.
pub fn loose(files: &[File], in_install: &[bool]) -> Vec<bool> {
    let directories = |test: fn(&File) -> bool| -> HashSet<&str> {
        files.iter().filter(|file| test(file)).map(|file| paths::parent(&file.place.inner)).collect()
    };
    let dumps = &directories(is_gathered) - &directories(is_source);
    let is_loose = |(file, in_install): (&File, &bool)| {
        let is_dumped = file.place.is_in_dump()
            || select::is_on_host(&file.place.inner)
            || dumps.contains(paths::parent(&file.place.inner));
        !in_install && !is_dumped
    };
    files.iter().zip(in_install).map(is_loose).collect()
}

/// Whether a file has, or may have, anything to do with our kinds.
pub fn holds_ours(file: &File) -> bool {
    let rest = &file.remainder;
    match rest.form {
        Form::Template { holds_ours } => holds_ours,
        Form::Butane(_) | Form::Unfilled(_) => true,
        Form::Foreign | Form::Kustomization(_) => false,
        Form::Manifest => is_applied(file) || rest.informing_policies > 0,
    }
}

fn is_applied(file: &File) -> bool {
    file.objects.iter().any(is_ours)
        || !file.problems.is_empty()
        || !file.remainder.deletions.is_empty()
        || !file.remainder.unopened.is_empty()
}

pub fn is_ours(object: &Object) -> bool {
    concern::bears_on_render(object)
        || concern::may_be_ours(&object.tree)
        || object.wrapper.is_some() && object.kind == Kind::Other
}

pub fn sift(files: &mut [File], is_loose: &[bool], roles: &[Role], repository: &mut Repository) {
    let charts: HashSet<String> = files
        .iter()
        .filter(|file| file.place.file_name() == "Chart.yaml")
        .map(|file| paths::parent(&file.place.inner).to_owned())
        .collect();
    for (index, file) in files.iter_mut().enumerate().filter(|(index, _)| is_loose[*index]) {
        if roles[index] == Role::Used {
            file.clear();
            continue;
        }
        let why = if file.place.is_named() { None } else { why_passed_over(file, roles[index], &charts) };
        if let Some(why) = why {
            if why == Why::Template && holds_ours(file) {
                repository.templates.push(file.place.shown.clone());
            }
            if why == Why::Unlisted {
                repository.unlisted.extend(file.objects.iter().filter(|object| is_ours(object)).cloned());
            }
            if !file.reports.says_something() && !file.place.file_name().starts_with('.') {
                // Scripts and documentation quote manifests all the time.
                let is_quotation = why == Why::Extension && (file.is_paste || !file.problems.is_empty());
                repository.passed_over.add_file(why, &file.place.shown, holds_ours(file) && !is_quotation);
            }
            file.clear();
            continue;
        }
        repository.passed_over.add(Why::OnlyInforms, file.remainder.informing_policies);
        match &file.remainder.form {
            Form::Unfilled(unopened) if !file.place.is_named() => {
                repository.unopened.push(unopened.clone());
                file.clear();
            }
            // What the user names counts as checked, though no rule is about it.
            _ if file.place.is_named() => {
                file.objects.iter_mut().filter(|object| !is_ours(object)).for_each(|object| object.kind = Kind::Other);
            }
            _ => file.objects.retain(is_ours),
        }
    }
}

fn why_passed_over(file: &File, role: Role, charts: &HashSet<String>) -> Option<Why> {
    // Nothing is known of what such a file holds, so its error must reach the user.
    if file.remainder.is_undecodable {
        return None;
    }
    let is_in_chart =
        || file.place.inner.match_indices("/templates/").any(|(at, _)| charts.contains(&file.place.inner[..at]));
    // An object that was exported from a cluster is read under any name.
    let is_exported = file.objects.iter().any(|object| object.standing != Standing::Manifest && is_ours(object));
    if matches!(file.remainder.form, Form::Template { .. })
        || file.remainder.has_braces && is_in_chart() && file.place.has_manifest_extension()
    {
        Some(Why::Template)
    } else if !file.place.has_manifest_extension()
        && !is_exported
        && file.place.file_name() != concern::IMAGE_REFERENCES
    {
        Some(Why::Extension)
    } else if !holds_ours(file) {
        Some(Why::OtherKinds)
    } else if role == Role::Unlisted {
        Some(Why::Unlisted)
    } else {
        None
    }
}
