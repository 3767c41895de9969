//! This module compares two MachineConfig specs and lists their changes.
//!
//! Bytes and meaning are separate facts: whatever changes the hash is a change, and each is marked as semantic or not.
//!
//! [`compare`] takes two `DiffSide`s and returns a `SpecComparison`. That holds a `SpecChange` for each file, unit,
//! user or field that differs, and each of those has `ChangeDetail`s such as a line or a certificate. What is redacted
//! becomes an `UncomparedTarget`. `SpecDiffer` does the work, with one file for each part of a spec.

pub mod attribute;
pub mod change;
mod content;
mod fields;
mod files;
pub mod filter;
mod grouping;
pub mod patch;
pub mod replacements;
mod sequence;
pub mod side;
mod units;
mod users;
mod withhold;
pub mod words;

#[cfg(test)]
mod tests;

use std::collections::HashMap;

use crate::content::secrets::SecretMasking;
use crate::input::problem::InputProblem;
use crate::model::caveat::{AffectedAnswers, Caveat, CaveatReason};
use crate::model::ignition::{PATH_LISTS, UNITS, USERS};
use crate::model::release::Release;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use crate::render::emit::{self, YamlStyle};
use crate::render::identify::UnverifiableReason;
use change::{ChangeDetail, ChangeOp, DetailList, DetailSubject, SpecChange};
use filter::TargetFilter;
use side::DiffSide;

/// How a comparison presents what it finds.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiffOptions {
    pub secrets: SecretMasking,
    /// Whether to compare decoded files line by line, instead of by what their format means.
    pub plain: bool,
}

/// A target that could not be compared, and so is neither equal nor different.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UncomparedTarget {
    pub target: ConfigTarget,
    pub reason: UnverifiableReason,
}

/// Everything that comparing two specs found.
#[derive(Clone, Debug, Default)]
pub struct SpecComparison {
    pub changes: Vec<SpecChange>,
    pub uncompared: Vec<UncomparedTarget>,
    /// The file contents that cannot be decoded.
    pub problems: Vec<InputProblem>,
}

impl SpecComparison {
    /// Returns a caveat for each entry that is redacted, and so may hide a change.
    pub fn caveats(&self) -> impl Iterator<Item = Caveat> {
        self.uncompared.iter().map(|entry| {
            let reason = CaveatReason::Redacted { subject: entry.target.to_string(), how: entry.reason.to_string() };
            Caveat { affects: AffectedAnswers::IMPACT, ..reason.into() }
        })
    }

    /// Keeps only what is about the targets that `filter` admits.
    pub fn retain(&mut self, filter: &TargetFilter) {
        self.uncompared.retain(|unknown| filter.may_concern(&unknown.target));
        for mut change in std::mem::take(&mut self.changes) {
            let mut admitted: Vec<ConfigTarget> =
                change.targets().filter(|target| filter.admits(target)).cloned().collect();
            if !admitted.is_empty() {
                change.target = admitted.remove(0);
                change.also_in = admitted;
                self.changes.push(change);
            }
        }
    }
}

/// Compares two specs. The changes of meaning come first in the result.
pub fn compare(old: &DiffSide, new: &DiffSide, options: DiffOptions) -> SpecComparison {
    if options.secrets == SecretMasking::AllMasked {
        // Changes are grouped by their values, so the values are masked only after the comparison.
        let mut comparison = compare(old, new, DiffOptions { secrets: SecretMasking::Masked, ..options });
        for change in &mut comparison.changes {
            withhold::mask_all_but_safe(change);
        }
        return comparison;
    }
    let mut differ = SpecDiffer { old, new, options, comparison: SpecComparison::default() };
    // Each list that is compared entry by entry is taken out, and the rest is compared field by field.
    let mut rest = [old.spec.clone(), new.spec.clone()];
    let mut lists = Vec::new();
    for list in PATH_LISTS {
        if differ.take_keyed_list(list, "path", &mut rest) {
            lists.push(list);
        }
    }
    differ.compare_path_entries(&lists);
    if differ.take_keyed_list(UNITS, "name", &mut rest) {
        differ.compare_units();
    }
    if differ.take_keyed_list(USERS, "name", &mut rest) {
        differ.compare_users();
    }
    differ.compare_fields(&rest[0], &rest[1]);
    differ.finish()
}

/// A comparison in progress: the two sides, and what has been found so far.
struct SpecDiffer<'a> {
    old: &'a DiffSide,
    new: &'a DiffSide,
    options: DiffOptions,
    comparison: SpecComparison,
}

/// The entries that the two sides have under one key. Spec 2 may repeat a key.
struct EntryPair<'a> {
    key: &'a str,
    old: Vec<&'a JsonTree>,
    new: Vec<&'a JsonTree>,
}

impl EntryPair<'_> {
    fn op(&self) -> ChangeOp {
        if self.old.is_empty() {
            ChangeOp::Added
        } else if self.new.is_empty() {
            ChangeOp::Removed
        } else {
            ChangeOp::Changed
        }
    }
}

/// Pairs up the entries of two lists by their field `key_field`, in the order of the new list. The entries that only
/// the old list has come last.
fn pair_by_key<'a>(
    old: impl Iterator<Item = &'a JsonTree>,
    new: impl Iterator<Item = &'a JsonTree>,
    key_field: &str,
) -> Vec<EntryPair<'a>> {
    let mut pairs = Vec::new();
    let mut positions = HashMap::new();
    for entry in new {
        find_or_add_pair(&mut pairs, &mut positions, entry.get(key_field).text()).new.push(entry);
    }
    for entry in old {
        find_or_add_pair(&mut pairs, &mut positions, entry.get(key_field).text()).old.push(entry);
    }
    pairs
}

/// `positions` holds the index in `pairs` for each key.
fn find_or_add_pair<'a, 'p>(
    pairs: &'p mut Vec<EntryPair<'a>>,
    positions: &mut HashMap<&'a str, usize>,
    key: &'a str,
) -> &'p mut EntryPair<'a> {
    let position = *positions.entry(key).or_insert(pairs.len());
    if position == pairs.len() {
        pairs.push(EntryPair { key, old: Vec::new(), new: Vec::new() });
    }
    &mut pairs[position]
}

/// Describes the entries that both lists have and that moved. That changes the render's name, and nothing on a node.
fn reordering_details(old: &[JsonTree], new: &[JsonTree], key_field: &str, subject: DetailSubject) -> DetailList {
    let old_keys = old.iter().map(|entry| entry.get(key_field).text());
    let new_keys: Vec<&str> = new.iter().map(|entry| entry.get(key_field).text()).collect();
    let mut details = Vec::new();
    for index in sequence::align(old_keys, new_keys.iter().copied()).moved {
        let place = if index == 0 { "now first".to_owned() } else { format!("now after {}", new_keys[index - 1]) };
        details.push(ChangeDetail::with_value(ChangeOp::Reordered, subject, new_keys[index], place));
    }
    DetailList { details, semantic: false }
}

/// Whether `list` is absent, or is a list in which every entry has a string in `key_field`.
fn is_keyed_list(list: &JsonTree, key_field: &str) -> bool {
    if list.is_null() {
        return true;
    }
    list.is_list() && list.items().iter().all(|entry| entry.get(key_field).as_str().is_some())
}

impl<'a> SpecDiffer<'a> {
    /// Returns the old and the new entries of a list of the Ignition config.
    fn list_entries(&self, list: &str) -> (&'a [JsonTree], &'a [JsonTree]) {
        (self.old.spec.get("config").at(list).items(), self.new.spec.get("config").at(list).items())
    }

    /// Records a change and returns it. Nothing is recorded if the target is on both sides and `delta` is empty.
    fn add_change(&mut self, target: ConfigTarget, op: ChangeOp, delta: DetailList) -> Option<&mut SpecChange> {
        let is_added_or_removed = matches!(op, ChangeOp::Added | ChangeOp::Removed);
        if delta.is_empty() && !is_added_or_removed {
            return None;
        }
        self.comparison.changes.push(SpecChange::new(
            target,
            op,
            DetailList { semantic: delta.semantic || is_added_or_removed, ..delta },
        ));
        self.comparison.changes.last_mut()
    }

    fn mark_uncompared(&mut self, target: ConfigTarget, reason: impl Into<UnverifiableReason>) {
        self.comparison.uncompared.push(UncomparedTarget { target, reason: reason.into() });
    }

    /// Takes `list` out of both specs in `rest`, and reports its order.
    ///
    /// Returns whether the caller should compare the entries. If they lack their `key_field`, the list stays in `rest`.
    /// If one side has lost the list, it is reported as not compared.
    fn take_keyed_list(&mut self, list: &str, key_field: &str, rest: &mut [JsonTree; 2]) -> bool {
        let lost = self.old.why_list_is_lost(list).or(self.new.why_list_is_lost(list));
        let route = format!("config.{list}");
        if lost.is_none() && !rest.iter().all(|spec| is_keyed_list(spec.at(&route), key_field)) {
            return false;
        }
        let (old, new) = self.list_entries(list);
        let has_entries = !old.is_empty() || !new.is_empty();
        if lost.is_some() || has_entries {
            for spec in rest {
                spec.set_at(&route, JsonTree::default());
            }
        }
        let Some(reason) = lost else {
            self.add_change(
                ConfigTarget::field(list),
                ChangeOp::Reordered,
                reordering_details(old, new, key_field, DetailSubject::Entry),
            );
            return true;
        };
        // A stub has lost every list. Of the empty ones only the units are reported, so that two stubs say something.
        if reason != UnverifiableReason::Stub || has_entries || list == UNITS {
            self.mark_uncompared(ConfigTarget::field(list), reason);
        }
        false
    }

    fn finish(mut self) -> SpecComparison {
        if self.comparison.uncompared.is_empty() {
            self.reconcile_with_hashed_text();
        }
        self.comparison.changes = grouping::group_proxy_changes(self.comparison.changes);
        self.comparison.changes.sort_by_key(|change| !change.semantic);
        self.comparison.problems.sort();
        self.comparison.problems.dedup();
        self.comparison
    }

    /// Makes sure that there is a change exactly if the two sides hash differently.
    ///
    /// The hashed text decides both ways. For example, it cannot tell 1.0 from 1.
    fn reconcile_with_hashed_text(&mut self) {
        let is_same_text = self.is_hashed_text_same();
        if is_same_text {
            self.comparison.changes.clear();
        }
        if !self.comparison.changes.is_empty() {
            return;
        }
        let note = if !is_same_text {
            "written differently"
        } else if self.are_named_in_other_styles() && self.have_other_hashes() {
            "the same spec, which two releases write differently"
        } else {
            return;
        };
        self.add_change(ConfigTarget::field("spec"), ChangeOp::Changed, DetailList::bytes_only(note));
    }

    fn is_hashed_text_same(&self) -> bool {
        if self.old.spec == self.new.spec {
            return true;
        }
        // Emitting both specs is slow, so it is skipped where the texts are all but certain to differ.
        let are_named_by_one_release = self.old.named_by.is_some() && self.old.named_by == self.new.named_by;
        let is_proven_different = are_named_by_one_release && self.have_other_hashes();
        if is_proven_different || self.comparison.changes.len() >= 4 {
            return false;
        }
        let text =
            |side: &DiffSide| emit::emit(&fields::with_defaults(&side.spec), YamlStyle::for_release(Release::NEWEST));
        text(self.old).is_ok_and(|old_text| Ok(old_text) == text(self.new))
    }

    /// Whether the two names end in different hashes.
    fn have_other_hashes(&self) -> bool {
        self.old.name.rsplit('-').next() != self.new.name.rsplit('-').next()
    }

    /// Whether the two sides were named by releases that write YAML differently.
    fn are_named_in_other_styles(&self) -> bool {
        match (self.old.named_by, self.new.named_by) {
            (Some(old), Some(new)) => YamlStyle::for_release(old) != YamlStyle::for_release(new),
            _ => false,
        }
    }
}
