//! This file compares systemd units and their drop-ins.

use super::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use super::content::{self, ContentDelta};
use super::{EntryPair, SpecDiffer, fields, pair_by_key, reordering_details};
use crate::content::secrets::FileOnNode;
use crate::model::ignition::UNITS;
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;

/// Contents are compared by the format that their path implies, so these stand in for any unit and any drop-in.
const ANY_UNIT_PATH: &str = "/etc/systemd/system/a.service";
const ANY_DROPIN_PATH: &str = "/etc/systemd/system/a.service.d/a.conf";

impl SpecDiffer<'_> {
    pub(super) fn compare_units(&mut self) {
        let (old, new) = self.list_entries(UNITS);
        for pair in pair_by_key(old.iter(), new.iter(), "name") {
            if pair.old != pair.new || self.find_redaction(&pair).is_some() {
                self.compare_unit(&pair);
            }
        }
    }

    fn compare_unit(&mut self, pair: &EntryPair<'_>) {
        let target = ConfigTarget::Unit(pair.key.to_owned());
        let old = merge_repeated_entries(&pair.old);
        let new = merge_repeated_entries(&pair.new);
        let uncompared_before = self.comparison.uncompared.len();
        let mut delta = self.compare_unit_file(&target, pair.op(), &old, &new, ANY_UNIT_PATH);
        let is_unit_itself_changed = !delta.is_empty();
        let changed_dropins = self.compare_dropins(&target, &old, &new, &mut delta);
        let parts = if is_unit_itself_changed { Vec::new() } else { changed_dropins };
        let is_fully_compared = self.comparison.uncompared.len() == uncompared_before;
        if delta.is_empty() && is_fully_compared && pair.op() == ChangeOp::Changed {
            delta.rest = DetailList::bytes_only("the same unit; an overridden entry or an empty field differs");
        }
        self.comparison.uncompared.dedup();
        for (op, details) in [(ChangeOp::Changed, delta.proxy), (pair.op(), delta.rest)] {
            if let Some(change) = self.add_change(target.clone(), op, details) {
                change.parts.clone_from(&parts);
            }
        }
    }

    /// Adds to `delta` how the drop-ins of two versions of a unit differ, and returns the names of those that do.
    fn compare_dropins(
        &mut self,
        target: &ConfigTarget,
        old: &JsonTree,
        new: &JsonTree,
        delta: &mut ContentDelta,
    ) -> Vec<String> {
        let old_dropins = old.get("dropins").items();
        let new_dropins = new.get("dropins").items();
        let mut changed_names = Vec::new();
        for dropin in pair_by_key(old_dropins.iter(), new_dropins.iter(), "name") {
            let op = dropin.op();
            let is_added_or_removed = op != ChangeOp::Changed;
            let inner = self.compare_unit_file(
                target,
                op,
                &merge_repeated_entries(&dropin.old),
                &merge_repeated_entries(&dropin.new),
                ANY_DROPIN_PATH,
            );
            if is_added_or_removed || !inner.is_empty() {
                changed_names.push(dropin.key.to_owned());
            }
            if inner.proxy != delta.proxy {
                delta.proxy.append(inner.proxy);
            }
            if is_added_or_removed || !inner.rest.is_empty() {
                let heading_op = if is_added_or_removed { op } else { ChangeOp::Context };
                let heading = ChangeDetail::new(heading_op, DetailSubject::Dropin, format!("drop-in {}", dropin.key));
                delta.rest.push(heading, is_added_or_removed);
                delta.rest.append_nested(inner.rest);
            }
        }
        delta.rest.append(reordering_details(old_dropins, new_dropins, "name", DetailSubject::Dropin));
        changed_names
    }

    /// Compares a unit without its drop-ins, or one drop-in. `path` only says that the text is a unit.
    fn compare_unit_file(
        &mut self,
        target: &ConfigTarget,
        op: ChangeOp,
        old: &JsonTree,
        new: &JsonTree,
        path: &str,
    ) -> ContentDelta {
        let mut delta = fields::compare_attributes(&unit_attributes(old), &unit_attributes(new), self.options.secrets);
        let old = old.get("contents");
        let new = new.get("contents");
        let ContentDelta { proxy, rest } = match self.old.redaction_in(old).or_else(|| self.new.redaction_in(new)) {
            Some(redaction) => {
                let texts = old.as_str().zip(new.as_str());
                let files = texts
                    .map(|texts| <[&str; 2]>::from(texts).map(|text| FileOnNode::without_mode(path, text.as_bytes())));
                self.compare_redacted_contents(target.clone(), op, [old, new], files, redaction).into()
            }
            None => {
                let [old, new] = [old, new].map(|contents| FileOnNode::without_mode(path, contents.text().as_bytes()));
                content::compare(old, new, self.options)
            }
        };
        delta.append(rest);
        ContentDelta { proxy, rest: delta }
    }
}

/// Returns the fields of a unit that are not compared by themselves, such as `enabled` and `mask`.
fn unit_attributes(unit: &JsonTree) -> JsonTree {
    JsonTree::map(unit.entries().iter().filter(|(key, value)| !is_compared_separately(key, value)).cloned())
}

/// Drop-ins or contents of the wrong type count as attributes, so that no change in them is hidden.
fn is_compared_separately(key: &str, value: &JsonTree) -> bool {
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
pub(super) fn merge_repeated_entries(entries: &[&JsonTree]) -> JsonTree {
    let mut merged = JsonTree::default();
    for (key, value) in entries.iter().flat_map(|entry| entry.entries()) {
        let earlier = merged.get(key);
        let value = if value.is_list() && earlier.is_list() {
            JsonTree::list(earlier.items().iter().chain(value.items()).cloned())
        } else {
            value.clone()
        };
        merged.set(key, value);
    }
    merged
}
