//! This file compares systemd units and their drop-ins.

use super::change::{Delta, Detail, Op, Subject};
use super::content::{self, ContentDelta};
use super::{Differ, Pair, fields, pairs, reordering};
use crate::model::ignition::UNITS;
use crate::model::target::Target;
use crate::model::tree::Tree;

/// Contents are compared by the format that their path implies, so these stand in for any unit and any drop-in.
const ANY_UNIT_PATH: &str = "/etc/systemd/system/a.service";
const ANY_DROPIN_PATH: &str = "/etc/systemd/system/a.service.d/a.conf";

impl Differ<'_> {
    pub(super) fn units(&mut self) {
        let (old, new) = self.entries(UNITS);
        for pair in pairs(old.iter(), new.iter(), "name") {
            if pair.old != pair.new || self.redaction(&pair).is_some() {
                self.unit(&pair);
            }
        }
    }

    fn unit(&mut self, pair: &Pair<'_>) {
        let target = Target::Unit(pair.key.to_owned());
        let old = effective(&pair.old);
        let new = effective(&pair.new);
        let uncompared_before = self.found.unknown.len();
        let mut delta = self.unit_file(&target, pair.op(), &old, &new, ANY_UNIT_PATH);
        let is_unit_itself_changed = !delta.is_empty();
        let changed_dropins = self.compare_dropins(&target, &old, &new, &mut delta);
        let parts = if is_unit_itself_changed { Vec::new() } else { changed_dropins };
        let is_fully_compared = self.found.unknown.len() == uncompared_before;
        if delta.is_empty() && is_fully_compared && pair.op() == Op::Changed {
            delta.rest = Delta::of_bytes("the same unit; an overridden entry or an empty field differs");
        }
        self.found.unknown.dedup();
        for (op, details) in [(Op::Changed, delta.proxy), (pair.op(), delta.rest)] {
            if let Some(change) = self.add(target.clone(), op, details) {
                change.parts.clone_from(&parts);
            }
        }
    }

    /// Adds to `delta` how the drop-ins of two versions of a unit differ, and returns the names of those that do.
    fn compare_dropins(&mut self, target: &Target, old: &Tree, new: &Tree, delta: &mut ContentDelta) -> Vec<String> {
        let old_dropins = old.get("dropins").items();
        let new_dropins = new.get("dropins").items();
        let mut changed_names = Vec::new();
        for dropin in pairs(old_dropins.iter(), new_dropins.iter(), "name") {
            let op = dropin.op();
            let is_added_or_removed = op != Op::Changed;
            let inner = self.unit_file(target, op, &effective(&dropin.old), &effective(&dropin.new), ANY_DROPIN_PATH);
            if is_added_or_removed || !inner.is_empty() {
                changed_names.push(dropin.key.to_owned());
            }
            if inner.proxy != delta.proxy {
                delta.proxy.append(inner.proxy);
            }
            if is_added_or_removed || !inner.rest.is_empty() {
                let heading_op = if is_added_or_removed { op } else { Op::Context };
                let heading = Detail::of(heading_op, Subject::Dropin, format!("drop-in {}", dropin.key));
                delta.rest.push(heading, is_added_or_removed);
                delta.rest.append_nested(inner.rest);
            }
        }
        delta.rest.append(reordering(old_dropins, new_dropins, "name", Subject::Dropin));
        changed_names
    }

    /// Compares a unit without its drop-ins, or one drop-in. `path` only says that the text is a unit.
    fn unit_file(&mut self, target: &Target, op: Op, old: &Tree, new: &Tree, path: &str) -> ContentDelta {
        let mut delta = fields::compare_attributes(&unit_attributes(old), &unit_attributes(new), self.options.secrets);
        let old = old.get("contents");
        let new = new.get("contents");
        let ContentDelta { proxy, rest } = match self.old.redaction_of(old).or_else(|| self.new.redaction_of(new)) {
            Some(redaction) => {
                self.redacted_text(target.clone(), op, [old, new], old.as_str().zip(new.as_str()), redaction).into()
            }
            None => content::compare(path, old.text().as_bytes(), new.text().as_bytes(), self.options),
        };
        delta.append(rest);
        ContentDelta { proxy, rest: delta }
    }
}

/// Returns the fields of a unit that are not compared by themselves, such as `enabled` and `mask`.
fn unit_attributes(unit: &Tree) -> Tree {
    Tree::map(unit.entries().iter().filter(|(key, value)| !is_compared_separately(key, value)).cloned())
}

/// Drop-ins or contents of the wrong type count as attributes, so that no change in them is hidden.
fn is_compared_separately(key: &str, value: &Tree) -> bool {
    match key {
        "name" => true,
        "dropins" => value.is_list(),
        // A map is what a sanitiser leaves in place of the text.
        "contents" => value.as_str().is_some() || value.is_map(),
        _ => false,
    }
}

/// Merges the entries of one name, since spec 2 may list a unit or a user several times. Later fields win, and lists
/// such as the drop-ins add up.
pub(super) fn effective(entries: &[&Tree]) -> Tree {
    let mut merged = Tree::default();
    for (key, value) in entries.iter().flat_map(|entry| entry.entries()) {
        let earlier = merged.get(key);
        let value = if value.is_list() && earlier.is_list() {
            Tree::list(earlier.items().iter().chain(value.items()).cloned())
        } else {
            value.clone()
        };
        merged.set(key, value);
    }
    merged
}
