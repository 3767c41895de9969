//! Pull secrets, registry by registry.

use crate::content::secrets::{Secrets, quoted};
use crate::content::settings::Settings;
use crate::content::{json, pull_secret};
use crate::diff::change::{Delta, Detail, Op, Subject};
use crate::diff::sequence;
use crate::model::tree::{Entry, Tree};
use crate::model::words::{distinct, listed};

/// `None` unless each side is a pull secret or empty.
pub fn compare(old: &str, new: &str, secrets: Secrets) -> Option<Delta> {
    let registries = |text: &str| {
        if matches!(text.trim(), "" | "{}") { Some(Tree::default()) } else { pull_secret::registries(text) }
    };
    let (before, after) = (registries(old)?, registries(new)?);
    let (before, after) = (before.entries(), after.entries());
    let alignment = sequence::align(before.iter().map(|entry| &entry.0), after.iter().map(|entry| &entry.0));
    let value = |login: &Tree| (secrets == Secrets::Shown).then(|| login.to_json());
    let mut delta = Delta::default();
    for (op, (registry, login)) in alignment.differences(before, after) {
        let detail = value(login).map_or_else(
            || Detail::of(op, Subject::Credential, &**registry),
            |value| Detail::valued(op, Subject::Credential, &**registry, value),
        );
        delta.push(detail, op != Op::Reordered);
    }
    for ((registry, old), (_, new)) in
        alignment.kept.iter().map(|(old, new)| (&before[*old], &after[*new])).filter(|(old, new)| old.1 != new.1)
    {
        delta.push(
            Detail { old: value(old), new: value(new), ..Detail::of(Op::Changed, Subject::Credential, &**registry) },
            true,
        );
        let fields = distinct(
            old.entries()
                .iter()
                .chain(new.entries())
                .map(|(key, _): &Entry| key)
                .filter(|key| old.get(key) != new.get(key)),
        );
        delta.push(Detail::note(format!("differs in {}", quoted(listed(fields, 5)))).nested(), false);
    }
    let [old, new] = [old, new].map(beside_auths);
    for key in distinct(old.keys().chain(new.keys())).into_iter().filter(|key| old.values(key) != new.values(key)) {
        delta.push(Detail::of(Op::Changed, Subject::Setting, key), true);
    }
    Some(delta)
}

fn beside_auths(text: &str) -> Settings {
    let mut document = json::parse(text).unwrap_or_default();
    if document.remove("auths").is_none() || document.is_zero() {
        Settings::default()
    } else {
        Settings::of_tree(&document)
    }
}
