//! What a plan cannot see of the two versions of a repository.

use std::collections::{HashMap, HashSet};

use crate::check::coverage;
use crate::input::bundle::InputBundle;
use crate::model::caveat::CaveatReason;
use crate::model::object::KubeObject;
use crate::model::words::distinct;

/// A file's path without the name of its input, which is the same on both sides.
pub fn relative<'a>(bundle: &InputBundle, file: &'a str) -> &'a str {
    let below = bundle.summaries.iter().filter_map(|input| file.strip_prefix(input.name.trim_end_matches('/')));
    below.min_by_key(|rest| rest.len()).unwrap_or(file).trim_start_matches('!')
}

/// The files that are there, and whose objects are not known.
pub fn files(bundle: &InputBundle) -> HashSet<&str> {
    let faulted = bundle.problems.iter().map(|problem| &problem.origin.file);
    faulted.chain(&bundle.repository.templates).map(|file| relative(bundle, file)).collect()
}

/// `check` has said what the head leaves unopened.
pub fn caveats(base: Option<&InputBundle>, head: &InputBundle) -> Vec<CaveatReason> {
    let (mut caveats, unread) = (Vec::new(), files(head));
    if let Some(base) = base {
        let is_its_own = |file: &str| !unread.contains(relative(base, file));
        let unopened = base.repository.unopened.iter().filter(|unopened| is_its_own(&unopened.origin.file));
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

/// Plain directories for several clusters may each define one object, and only one version can be applied.
///
/// This lets the versions that changed win, so that no other hides them, and gives a caveat for each such object.
pub fn prefer_changed(base: &mut [KubeObject], head: &mut [KubeObject], has_base: bool) -> Vec<CaveatReason> {
    let mut versions: HashMap<_, [Vec<&KubeObject>; 2]> = HashMap::new();
    for (side, objects) in [&*base, &*head].into_iter().enumerate() {
        objects.iter().for_each(|object| versions.entry(object.identity()).or_default()[side].push(object));
    }
    let (mut rivals, mut changed) = (Vec::new(), HashSet::new());
    for [old, new] in versions.values() {
        let are_rivals = |side: &[&KubeObject]| side.windows(2).any(|two| two[0].input_index == two[1].input_index);
        let count =
            |side: &[&KubeObject], object: &KubeObject| side.iter().filter(|own| own.tree == object.tree).count();
        if !are_rivals(old) && !are_rivals(new) || !has_base && count(new, new[0]) == new.len() {
            continue;
        }
        let differing: Vec<&&KubeObject> =
            old.iter().chain(new).filter(|object| count(old, object) != count(new, object)).collect();
        changed.extend(differing.iter().map(|object| object.origin()).map(|origin| (origin.file, origin.line)));
        if let Some(object) = differing.first() {
            let files = distinct((if are_rivals(new) { new } else { old }).iter().map(|object| &object.file));
            rivals.push((object.title(), files.into_iter().cloned().collect()));
        }
    }
    for side in [base, head] {
        side.sort_by_key(|object| (object.input_index, changed.contains(&(object.file.clone(), object.tree.line))));
    }
    rivals.sort();
    rivals.into_iter().map(|(object, files)| CaveatReason::DefinedSeveralTimes { object, files }).collect()
}
