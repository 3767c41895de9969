//! This file finds what a plan cannot see in the two versions of a repository, and gives the caveats for it.

use std::collections::{HashMap, HashSet};

use crate::check::coverage;
use crate::input::bundle::InputBundle;
use crate::model::caveat::CaveatReason;
use crate::model::object::KubeObject;
use crate::model::words::distinct;

/// Returns a file's path without the name of its input, so that it is the same in the base and the head.
pub fn relative_path<'a>(bundle: &InputBundle, file: &'a str) -> &'a str {
    let below = bundle.summaries.iter().filter_map(|input| file.strip_prefix(input.name.trim_end_matches('/')));
    below.min_by_key(|rest| rest.len()).unwrap_or(file).trim_start_matches('!')
}

/// Returns the relative paths of the files that exist, and whose objects are not known.
pub fn find_unread_files(bundle: &InputBundle) -> HashSet<&str> {
    let with_problems = bundle.problems.iter().map(|problem| &problem.origin.file);
    with_problems.chain(&bundle.repository.templates).map(|file| relative_path(bundle, file)).collect()
}

/// Whether the relative path `file` is one of `unread_files`, or lies in a folder that is.
pub fn is_unread(file: &str, unread_files: &HashSet<&str>) -> bool {
    let mut folders = file.rmatch_indices('/').map(|(at, _)| &file[..at]);
    unread_files.contains(file) || folders.any(|folder| unread_files.contains(folder))
}

/// Returns the caveats for unopened sources of the base, for new manifests that no kustomization lists, and for
/// templates. Those for unopened sources of the head come from `check`.
pub fn unread_caveats(base: Option<&InputBundle>, head: &InputBundle) -> Vec<CaveatReason> {
    let mut caveats = Vec::new();
    let unread_in_head = find_unread_files(head);
    if let Some(base) = base {
        let is_only_in_base = |file: &str| !unread_in_head.contains(relative_path(base, file));
        let unopened = base.repository.unopened.iter().filter(|unopened| is_only_in_base(&unopened.origin.file));
        caveats.extend(coverage::unopened_caveats(unopened));
        // Whoever adds or edits a manifest means it to be applied, if not by the kustomization then by hand.
        let is_new = |object: &&KubeObject| {
            let mut known = base.repository.unlisted.iter().chain(&base.objects);
            !known.any(|old| old.identity() == object.identity() && old.spec() == object.spec())
        };
        let unlisted = distinct(head.repository.unlisted.iter().filter(is_new).map(|object| &object.file));
        caveats.extend(unlisted.into_iter().cloned().map(CaveatReason::UnlistedManifest));
    }
    if base.is_none_or(|base| base.repository.template_inputs_digest != head.repository.template_inputs_digest) {
        let with_templates = [head].into_iter().chain(base).find(|side| !side.repository.templates.is_empty());
        caveats.extend(with_templates.map(|side| CaveatReason::TemplatesMayChange(side.repository.templates.clone())));
    }
    caveats
}

/// All definitions of one object.
#[derive(Default)]
struct ObjectDefinitions<'a> {
    old: Vec<&'a KubeObject>,
    new: Vec<&'a KubeObject>,
}

fn is_defined_twice_in_one_input(definitions: &[&KubeObject]) -> bool {
    definitions.windows(2).any(|pair| pair[0].input_index == pair[1].input_index)
}

fn count_equal(definitions: &[&KubeObject], object: &KubeObject) -> usize {
    definitions.iter().filter(|definition| definition.tree == object.tree).count()
}

/// Sorts the changed definitions of an object last, so that no other hides them, and returns a caveat for each such
/// object. Plain directories for several clusters may each define one object, and only one definition can be applied.
pub fn prefer_changed(base: &mut [KubeObject], head: &mut [KubeObject], has_base: bool) -> Vec<CaveatReason> {
    let mut definitions: HashMap<_, ObjectDefinitions<'_>> = HashMap::new();
    for object in base.iter() {
        definitions.entry(object.identity()).or_default().old.push(object);
    }
    for object in head.iter() {
        definitions.entry(object.identity()).or_default().new.push(object);
    }
    let mut conflicts = Vec::new();
    let mut changed = HashSet::new();
    for ObjectDefinitions { old, new } in definitions.values() {
        let conflicting = if is_defined_twice_in_one_input(new) {
            new
        } else if is_defined_twice_in_one_input(old) {
            old
        } else {
            continue;
        };
        let are_just_copies = !has_base && count_equal(new, new[0]) == new.len();
        if are_just_copies {
            continue;
        }
        let differing: Vec<&&KubeObject> =
            old.iter().chain(new).filter(|object| count_equal(old, object) != count_equal(new, object)).collect();
        changed.extend(differing.iter().map(|object| object.origin()).map(|origin| (origin.file, origin.line)));
        if let Some(object) = differing.first() {
            let files = distinct(conflicting.iter().map(|object| &object.file));
            conflicts.push((object.title(), files.into_iter().cloned().collect()));
        }
    }
    for side in [base, head] {
        side.sort_by_key(|object| (object.input_index, changed.contains(&(object.file.clone(), object.tree.line))));
    }
    conflicts.sort();
    conflicts.into_iter().map(|(object, files)| CaveatReason::DefinedSeveralTimes { object, files }).collect()
}
