//! This file compares pull secrets, registry by registry.

use crate::content::secrets::{Secrets, quoted};
use crate::content::settings::Settings;
use crate::content::{json, pull_secret};
use crate::diff::change::{Delta, Detail, Op, Subject};
use crate::diff::sequence;
use crate::model::tree::Tree;
use crate::model::words::{distinct, listed};

/// Compares two pull secrets. Returns `None` unless each text is a pull secret or empty.
pub fn compare(old: &str, new: &str, secrets: Secrets) -> Option<Delta> {
    let old_logins = logins_by_registry(old)?;
    let new_logins = logins_by_registry(new)?;
    let before = old_logins.entries();
    let after = new_logins.entries();
    let alignment =
        sequence::align(before.iter().map(|(registry, _)| registry), after.iter().map(|(registry, _)| registry));
    let shown = |login: &Tree| (secrets == Secrets::Shown).then(|| login.to_json());
    let mut delta = Delta::default();
    for (op, (registry, login)) in alignment.differences(before, after) {
        let detail = match shown(login) {
            Some(value) => Detail::valued(op, Subject::Credential, &**registry, value),
            None => Detail::of(op, Subject::Credential, &**registry),
        };
        delta.push(detail, op != Op::Reordered);
    }
    for ((registry, old_login), (_, new_login)) in alignment.kept_items(before, after) {
        if old_login != new_login {
            let changed = Detail::of(Op::Changed, Subject::Credential, &**registry);
            delta.push_semantic(Detail { old: shown(old_login), new: shown(new_login), ..changed });
            delta.push_non_semantic(note_differing_fields(old_login, new_login).nested());
        }
    }
    let [old, new] = [old, new].map(beside_auths);
    for key in distinct(old.keys().chain(new.keys())) {
        if old.values(key) != new.values(key) {
            delta.push_semantic(Detail::of(Op::Changed, Subject::Setting, key));
        }
    }
    Some(delta)
}

fn logins_by_registry(text: &str) -> Option<Tree> {
    if matches!(text.trim(), "" | "{}") { Some(Tree::default()) } else { pull_secret::registries(text) }
}

/// Names the fields in which two logins differ, without their values.
fn note_differing_fields(old: &Tree, new: &Tree) -> Detail {
    let keys = old.entries().iter().chain(new.entries()).map(|(key, _)| key);
    let fields = distinct(keys.filter(|key| old.get(key) != new.get(key)));
    Detail::note(format!("differs in {}", quoted(listed(fields, 5))))
}

fn beside_auths(text: &str) -> Settings {
    let mut document = json::parse(text).unwrap_or_default();
    let had_auths = document.remove("auths").is_some();
    if !had_auths || document.is_zero() { Settings::default() } else { Settings::of_tree(&document) }
}
