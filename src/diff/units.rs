//! systemd units and their drop-ins.

use super::change::{Delta, Detail, Op, Subject};
use super::content::{self, ContentDelta};
use super::{Differ, Pair, fields, pairs, reordering};
use crate::model::ignition::UNITS;
use crate::model::target::Target;
use crate::model::tree::Tree;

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
        let (old, new) = (effective(&pair.old), effective(&pair.new));
        let unknown_before = self.found.unknown.len();
        let ContentDelta { mut proxy, rest: mut delta } =
            self.unit_file(&target, pair.op(), &old, &new, "/etc/systemd/system/a.service");
        let is_own_text_changed = !delta.is_empty() || !proxy.is_empty();
        let (old_dropins, new_dropins) = (old.get("dropins").items(), new.get("dropins").items());
        let mut parts = Vec::new();
        for dropin in pairs(old_dropins.iter(), new_dropins.iter(), "name") {
            let (old, new) = (effective(&dropin.old), effective(&dropin.new));
            let inner = self.unit_file(&target, dropin.op(), &old, &new, "/etc/systemd/system/a.service.d/a.conf");
            if !inner.proxy.is_empty() || !inner.rest.is_empty() || dropin.op() != Op::Changed {
                parts.extend((!is_own_text_changed).then(|| dropin.key.to_owned()));
            }
            if inner.proxy != proxy {
                proxy.append(inner.proxy);
            }
            if !inner.rest.is_empty() || dropin.op() != Op::Changed {
                let op = if dropin.op() == Op::Changed { Op::Context } else { dropin.op() };
                delta.push(Detail::of(op, Subject::Dropin, format!("drop-in {}", dropin.key)), op != Op::Context);
                delta.append_nested(inner.rest);
            }
        }
        delta.append(reordering(old_dropins, new_dropins, "name", Subject::Dropin));
        if delta.is_empty()
            && proxy.is_empty()
            && self.found.unknown.len() == unknown_before
            && pair.op() == Op::Changed
        {
            delta = Delta::of_bytes("the same unit; an overridden entry or an empty field differs");
        }
        self.found.unknown.dedup();
        for (op, delta) in [(Op::Changed, proxy), (pair.op(), delta)] {
            self.add(target.clone(), op, delta).into_iter().for_each(|change| change.parts.clone_from(&parts));
        }
    }

    /// A unit or a drop-in by itself. `path` only says that the text is a unit.
    fn unit_file(&mut self, target: &Target, op: Op, old: &Tree, new: &Tree, path: &str) -> ContentDelta {
        let attributes = |tree: &Tree| {
            let is_attribute = |key: &str, value: &Tree| {
                key != "name"
                    && !(key == "dropins" && value.is_list())
                    && (key != "contents" || value.as_str().is_none() && !value.is_map())
            };
            Tree::map(tree.entries().iter().filter(|(key, value)| is_attribute(key, value)).cloned())
        };
        let mut delta = fields::compare_attributes(&attributes(old), &attributes(new), self.options.secrets);
        let (old, new) = (old.get("contents"), new.get("contents"));
        let ContentDelta { proxy, rest } = match self.old.redaction_of(old).or_else(|| self.new.redaction_of(new)) {
            Some(redaction) => {
                self.redacted_text(target.clone(), op, (old, new), old.as_str().zip(new.as_str()), redaction).into()
            }
            None => content::compare(path, old.text().as_bytes(), new.text().as_bytes(), self.options),
        };
        delta.append(rest);
        ContentDelta { proxy, rest: delta }
    }
}

/// Spec 2 may list a unit several times: later fields win, and drop-ins add up.
pub(super) fn effective(entries: &[&Tree]) -> Tree {
    let mut merged = Tree::default();
    for (key, value) in entries.iter().flat_map(|entry| entry.entries()) {
        let joined = (value.is_list() && merged.get(key).is_list())
            .then(|| Tree::list(merged.get(key).items().iter().chain(value.items()).cloned()));
        merged.set(key, joined.unwrap_or_else(|| value.clone()));
    }
    merged
}
