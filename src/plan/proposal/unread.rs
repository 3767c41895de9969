//! This file finds what a plan cannot see in the two versions of a repository, and gives the caveats for it.

use std::collections::{HashMap, HashSet};

use super::pairing::ManifestSetPair;
use crate::check::coverage;
use crate::input::bundle::InputBundle;
use crate::input::repository::KustomizeOverlay;
use crate::input::repository::change::RepositoryChange;
use crate::model::caveat::CaveatReason;
use crate::model::object::KubeObject;
use crate::model::words::distinct;
use crate::plan::PlanRequest;

/// Returns a file's path without the name of its input, so that it is the same in the base and the head.
pub fn relative_path<'a>(bundle: &InputBundle, file: &'a str) -> &'a str {
    let below = bundle.summaries.iter().filter_map(|input| file.strip_prefix(input.name.trim_end_matches('/')));
    below.min_by_key(|rest| rest.len()).unwrap_or(file).trim_start_matches('!')
}

/// What keeps an object that one version of a set lacks from being known to be absent there.
pub struct UnreadParts<'a> {
    request: &'a PlanRequest<'a>,
    /// The relative paths of the head's files and folders whose objects are not known.
    unread_in_head: HashSet<&'a str>,
    /// The same for the base. A file that did not parse is not among them, since it was never applied.
    unread_in_base: HashSet<&'a str>,
}

impl<'a> UnreadParts<'a> {
    pub fn new(request: &'a PlanRequest<'a>) -> Self {
        let head = request.head;
        let concealed = request.change.into_iter().flat_map(RepositoryChange::concealed_files);
        let concealed: HashSet<&str> = concealed.map(|file| relative_path(head, file)).collect();
        let with_problems = head.problems.iter().map(|problem| relative_path(head, &problem.origin.file));
        Self { request, unread_in_head: with_problems.chain(concealed.clone()).collect(), unread_in_base: concealed }
    }

    /// Whether the head is known to lack `object`, which only the base's version of a set gives.
    pub fn is_known_to_be_gone(&self, object: &KubeObject, pair: &ManifestSetPair<'_>) -> bool {
        let is_unread =
            self.request.base.is_some_and(|base| is_unread(relative_path(base, &object.file), &self.unread_in_head));
        let is_hidden = self.request.change.is_some_and(|change| change.head_may_hide(object));
        !is_unread && !is_hidden && is_known_to_lack(pair.head_overlay(), object, pair.base_overlay())
    }

    /// Whether the base is known to lack `object`, which only the head's version of a set gives.
    pub fn is_known_to_be_new(&self, object: &KubeObject, pair: &ManifestSetPair<'_>) -> bool {
        let is_unread = is_unread(relative_path(self.request.head, &object.file), &self.unread_in_base);
        let is_hidden = self.request.change.is_some_and(|change| change.base_may_hide(object));
        !is_unread && !is_hidden && is_known_to_lack(pair.base_overlay(), object, pair.head_overlay())
    }
}

/// Whether the relative path `file` is one of `unread_files`, or lies in a folder that is.
fn is_unread(file: &str, unread_files: &HashSet<&str>) -> bool {
    let mut folders = file.rmatch_indices('/').map(|(at, _)| &file[..at]);
    unread_files.contains(file) || folders.any(|folder| unread_files.contains(folder))
}

/// Whether one version of an overlay is known not to give `object`, which the `other` version gives. An overlay that
/// was not built is unknown, and not empty. It lacks an object only if the other has that in a file while it has not,
/// and if the object cannot have moved to a source that only this version has and that mclens cannot see.
fn is_known_to_lack(overlay: Option<&KustomizeOverlay>, object: &KubeObject, other: Option<&KustomizeOverlay>) -> bool {
    let Some(overlay) = overlay.filter(|overlay| !overlay.is_built) else { return true };
    let is_written_in = |overlay: &KustomizeOverlay| {
        overlay
            .written_objects
            .iter()
            .any(|written| (written.kind_name(), written.name()) == (object.kind_name(), object.name()))
    };
    let may_have_moved = overlay.has_unseen_sources && !other.is_some_and(|other| other.has_unseen_sources);
    other.is_some_and(is_written_in) && !is_written_in(overlay) && !may_have_moved
}

/// Returns the caveats for the changed files that were not judged, and for what only the base could not open. Those for
/// the unopened sources of the head come from `check`.
pub fn unread_caveats(request: &PlanRequest<'_>) -> Vec<CaveatReason> {
    let head = request.head;
    let Some((base, change)) = request.base.zip(request.change) else {
        let templates = Some(&head.repository.templates).filter(|templates| !templates.is_empty());
        return templates.cloned().map(CaveatReason::TemplatesMayChange).into_iter().collect();
    };
    let unread_in_head: HashSet<&str> =
        head.problems.iter().map(|problem| relative_path(head, &problem.origin.file)).collect();
    let is_only_in_base = |file: &str| !unread_in_head.contains(relative_path(base, file));
    let mut caveats = coverage::unopened_caveats(
        base.repository.unopened.iter().filter(|unopened| is_only_in_base(&unopened.origin.file)),
    );
    for unjudged in &change.unjudged {
        let plan_options = request.repeated_options.to_owned();
        caveats.push(CaveatReason::ChangeNotJudged { change: Box::new(unjudged.clone()), plan_options });
    }
    caveats.extend(change.remarks.iter().cloned().map(CaveatReason::BesideChange));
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
    // What only the base has is either deleted with all its definitions, or untouched.
    for ObjectDefinitions { old, new } in definitions.values().filter(|definitions| !definitions.new.is_empty()) {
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
