//! Two configs to a list of changes.
//!
//! Bytes and meaning are separate facts: whatever changes the hash is a change, marked as semantic or not.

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

use crate::content::secrets::Secrets;
use crate::input::problem::Problem;
use crate::model::ignition::{PATH_LISTS, UNITS, USERS};
use crate::model::release::Release;
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::emit::{self, Style};
use crate::render::identify::Excuse;
use change::{Change, Delta, Detail, Op, Subject};
use filter::Filter;
use side::Side;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    pub secrets: Secrets,
    /// Decoded line diffs in place of the views by meaning.
    pub plain: bool,
}

/// Something that could not be compared, and so is neither equal nor different.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown {
    pub target: Target,
    pub reason: Excuse,
}

#[derive(Clone, Debug, Default)]
pub struct Comparison {
    pub changes: Vec<Change>,
    pub unknown: Vec<Unknown>,
    /// Contents that cannot be decoded.
    pub problems: Vec<Problem>,
}

impl Comparison {
    pub fn retain(&mut self, filter: &Filter) {
        self.unknown.retain(|unknown| filter.may_concern(&unknown.target));
        self.changes.retain_mut(|change| {
            let mut targets =
                change.targets().filter(|target| filter.admits(target)).cloned().collect::<Vec<_>>().into_iter();
            let first = targets.next();
            change.also_in = targets.collect();
            first.map(|first| change.target = first).is_some()
        });
    }
}

pub fn compare(old: &Side, new: &Side, options: Options) -> Comparison {
    if options.secrets == Secrets::AllMasked {
        // Changes are grouped by their values, so those go last.
        let mut comparison = compare(old, new, Options { secrets: Secrets::Masked, ..options });
        comparison.changes.iter_mut().for_each(withhold::all_but_the_safe);
        return comparison;
    }
    let mut differ = Differ { old, new, options, found: Comparison::default() };
    // What the typed comparisons have dealt with is taken out, and the rest is compared as it is.
    let mut rest = [old.spec.clone(), new.spec.clone()];
    let lists: Vec<&str> = PATH_LISTS.into_iter().filter(|list| differ.claim(list, "path", &mut rest)).collect();
    differ.path_entries(&lists);
    if differ.claim(UNITS, "name", &mut rest) {
        differ.units();
    }
    if differ.claim(USERS, "name", &mut rest) {
        differ.users();
    }
    differ.fields(&rest[0], &rest[1]);
    differ.finish()
}

struct Differ<'a> {
    old: &'a Side,
    new: &'a Side,
    options: Options,
    found: Comparison,
}

/// The entries that the two sides have under one key. Spec 2 may repeat a key.
struct Pair<'a> {
    key: &'a str,
    old: Vec<&'a Tree>,
    new: Vec<&'a Tree>,
}

impl Pair<'_> {
    fn op(&self) -> Op {
        if self.old.is_empty() {
            Op::Added
        } else if self.new.is_empty() {
            Op::Removed
        } else {
            Op::Changed
        }
    }
}

/// In the order of the new side, then what only the old side has.
fn pairs<'a>(old: impl Iterator<Item = &'a Tree>, new: impl Iterator<Item = &'a Tree>, key: &str) -> Vec<Pair<'a>> {
    let (mut pairs, mut positions) = (Vec::new(), HashMap::new());
    for (is_new, entry) in new.map(|entry| (true, entry)).chain(old.map(|entry| (false, entry))) {
        let key = entry.get(key).text();
        let position = *positions.entry(key).or_insert(pairs.len());
        if position == pairs.len() {
            pairs.push(Pair { key, old: Vec::new(), new: Vec::new() });
        }
        let pair = &mut pairs[position];
        if is_new { pair.new.push(entry) } else { pair.old.push(entry) }
    }
    pairs
}

/// The order of the entries that both lists have, which changes the name and nothing on the node.
fn reordering(old: &[Tree], new: &[Tree], key: &str, subject: Subject) -> Delta {
    let keys = |entries: &'_ [Tree]| entries.iter().map(|entry| entry.get(key).text().to_owned()).collect::<Vec<_>>();
    let keys = (keys(old), keys(new));
    let moved = sequence::align(&keys.0, &keys.1).moved.into_iter().map(|index| {
        let place = index
            .checked_sub(1)
            .map_or_else(|| "now first".to_owned(), |previous| format!("now after {}", keys.1[previous]));
        Detail::valued(Op::Reordered, subject, &keys.1[index], place)
    });
    Delta { details: moved.collect(), semantic: false }
}

impl<'a> Differ<'a> {
    fn entries(&self, list: &str) -> (&'a [Tree], &'a [Tree]) {
        (self.old.spec.get("config").at(list).items(), self.new.spec.get("config").at(list).items())
    }

    fn add(&mut self, target: Target, op: Op, delta: Delta) -> Option<&mut Change> {
        let is_whole = matches!(op, Op::Added | Op::Removed);
        if delta.is_empty() && !is_whole {
            return None;
        }
        self.found.changes.push(Change::new(target, op, Delta { semantic: delta.semantic || is_whole, ..delta }));
        self.found.changes.last_mut()
    }

    fn give_up(&mut self, target: Target, reason: impl Into<Excuse>) {
        self.found.unknown.push(Unknown { target, reason: reason.into() });
    }

    /// Takes `list` out of `rest` and reports its order; false if its entries cannot be compared by `key`.
    fn claim(&mut self, list: &str, key: &str, rest: &mut [Tree; 2]) -> bool {
        let lost = self.old.lost(list).or(self.new.lost(list));
        let route = format!("config.{list}");
        let is_keyed = |spec: &Tree| {
            let tree = spec.at(&route);
            tree.is_null() || tree.is_list() && tree.items().iter().all(|entry| entry.get(key).as_str().is_some())
        };
        if lost.is_none() && !rest.iter().all(is_keyed) {
            return false;
        }
        let (old, new) = self.entries(list);
        if lost.is_some() || !old.is_empty() || !new.is_empty() {
            rest.iter_mut().for_each(|spec| spec.set_at(&route, Tree::default()));
        }
        match lost {
            Some(reason) if reason != Excuse::Stub || !old.is_empty() || !new.is_empty() || list == UNITS => {
                self.give_up(Target::field(list), reason)
            }
            Some(_) => {}
            None => _ = self.add(Target::field(list), Op::Reordered, reordering(old, new, key, Subject::Entry)),
        }
        lost.is_none()
    }

    fn finish(mut self) -> Comparison {
        let (old, new) = (self.old, self.new);
        if self.found.unknown.is_empty() {
            // The hashed text has the last word, both ways: it cannot tell 1.0 from 1, for example.
            let text = |side: &Side| emit::emit(&fields::with_defaults(&side.spec), Style::of(Release::NEWEST));
            let has_other_hash = old.name.rsplit('-').next() != new.name.rsplit('-').next();
            let may_be_same = self.found.changes.len() < 4
                && !(has_other_hash && old.named_by.is_some() && old.named_by == new.named_by);
            let is_same_text = old.spec == new.spec || may_be_same && text(old).is_ok_and(|old| Ok(old) == text(new));
            let style = |side: &Side| side.named_by.map(Style::of);
            let hashes_differ = style(old).zip(style(new)).is_some_and(|(a, b)| a != b) && has_other_hash;
            if is_same_text {
                self.found.changes.clear();
            }
            if self.found.changes.is_empty() && (!is_same_text || hashes_differ) {
                let note = if is_same_text {
                    "the same spec, which two releases write differently"
                } else {
                    "written differently"
                };
                self.add(Target::field("spec"), Op::Changed, Delta::of_bytes(note));
            }
        }
        self.found.changes = grouping::group(self.found.changes);
        self.found.changes.sort_by_key(|change| !change.semantic);
        self.found.problems.sort();
        self.found.problems.dedup();
        self.found
    }
}
