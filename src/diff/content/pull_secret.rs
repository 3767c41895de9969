//! This file compares pull secrets, registry by registry.

use crate::content::secrets::{SecretMasking, mark_as_input};
use crate::content::settings::FileSettings;
use crate::content::{json, pull_secret};
use crate::diff::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use crate::diff::sequence;
use crate::model::tree::JsonTree;
use crate::model::words::{distinct, join_with_and};

/// Compares two pull secrets. Returns `None` unless each text is a pull secret or empty.
pub fn compare(old: &str, new: &str, secrets: SecretMasking) -> Option<DetailList> {
    let old_logins = logins_by_registry(old)?;
    let new_logins = logins_by_registry(new)?;
    let before = old_logins.entries();
    let after = new_logins.entries();
    let alignment =
        sequence::align(before.iter().map(|(registry, _)| registry), after.iter().map(|(registry, _)| registry));
    let shown = |login: &JsonTree| (secrets == SecretMasking::Shown).then(|| login.to_json());
    let mut delta = DetailList::default();
    for (op, (registry, login)) in alignment.differences(before, after) {
        let detail = match shown(login) {
            Some(value) => ChangeDetail::with_value(op, DetailSubject::Credential, &**registry, value),
            None => ChangeDetail::new(op, DetailSubject::Credential, &**registry),
        };
        delta.push(detail, op != ChangeOp::Reordered);
    }
    for ((registry, old_login), (_, new_login)) in alignment.kept_items(before, after) {
        if old_login != new_login {
            let changed = ChangeDetail::new(ChangeOp::Changed, DetailSubject::Credential, &**registry);
            delta.push_semantic(ChangeDetail { old: shown(old_login), new: shown(new_login), ..changed });
            delta.push_non_semantic(note_differing_fields(old_login, new_login).nested());
        }
    }
    let [old, new] = [old, new].map(settings_beside_auths);
    for key in distinct(old.keys().chain(new.keys())) {
        if old.values(key) != new.values(key) {
            delta.push_semantic(ChangeDetail::new(ChangeOp::Changed, DetailSubject::Setting, key));
        }
    }
    Some(delta)
}

fn logins_by_registry(text: &str) -> Option<JsonTree> {
    if matches!(text.trim(), "" | "{}") { Some(JsonTree::default()) } else { pull_secret::parse_credentials(text) }
}

/// Names the fields in which two logins differ, without their values.
fn note_differing_fields(old: &JsonTree, new: &JsonTree) -> ChangeDetail {
    let keys = old.entries().iter().chain(new.entries()).map(|(key, _)| key);
    let fields = distinct(keys.filter(|key| old.get(key) != new.get(key)));
    ChangeDetail::note(format!("differs in {}", mark_as_input(join_with_and(fields, 5))))
}

fn settings_beside_auths(text: &str) -> FileSettings {
    let mut document = json::parse(text).unwrap_or_default();
    let had_auths = document.remove("auths").is_some();
    if !had_auths || document.is_zero() { FileSettings::default() } else { FileSettings::from_tree(&document) }
}
