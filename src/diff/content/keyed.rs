//! This file compares files and values that consist of settings, key by key.

use std::collections::HashSet;

use crate::content::format::SettingsSyntax;
use crate::content::secrets::{MASK, SecretMasking};
use crate::content::settings::FileSettings;
use crate::content::syntax::SyntaxError;
use crate::diff::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use crate::diff::sequence;

/// Parses two texts, each in its own syntax, and compares their settings.
pub fn compare_texts(
    (old_text, old_syntax): (&str, SettingsSyntax),
    (new_text, new_syntax): (&str, SettingsSyntax),
    secrets: SecretMasking,
) -> Result<DetailList, SyntaxError> {
    let mut delta =
        compare(&old_syntax.parse(old_text)?, &new_syntax.parse(new_text)?, DetailSubject::Setting, secrets);
    if old_syntax != new_syntax {
        delta.push_non_semantic(ChangeDetail::note(format!(
            "written as {} in place of {}",
            new_syntax.name(),
            old_syntax.name()
        )));
    }
    Ok(delta)
}

pub fn compare(old: &FileSettings, new: &FileSettings, subject: DetailSubject, secrets: SecretMasking) -> DetailList {
    let keys = new.keys().chain(old.keys().filter(|key| new.values(key).is_empty()));
    let mut groups: Vec<Vec<ChangeDetail>> = keys
        .filter(|key| old.values(key) != new.values(key))
        .map(|key| compare_values(key, old.values(key), new.values(key), subject, secrets))
        .collect();
    // Go writes out its zero values when it serialises a config again. They rarely matter, so they go last.
    groups.sort_by_key(|details| details.iter().all(is_zero_value));
    groups.push(reordered_settings(old, new, subject));
    DetailList::from_semantic_details(groups.concat())
}

/// Returns a detail for each setting that moved within a group whose order matters.
fn reordered_settings(old: &FileSettings, new: &FileSettings, subject: DetailSubject) -> Vec<ChangeDetail> {
    let before = old.ordered_groups();
    let mut details = Vec::new();
    for (group, members) in new.ordered_groups() {
        let moved = sequence::align(before.get(group).into_iter().flatten(), &members).moved;
        details.extend(moved.into_iter().map(|index| ChangeDetail::new(ChangeOp::Reordered, subject, members[index])));
    }
    details
}

/// Whether `detail` only adds or removes one of Go's zero values.
fn is_zero_value(detail: &ChangeDetail) -> bool {
    let mut values = detail.old.iter().chain(&detail.new);
    values.all(|value| matches!(value.as_str(), "0" | "\"0\"" | "0s" | "\"\"" | "{}" | "[]" | "null"))
        && detail.op != ChangeOp::Changed
}

fn is_multiline(old: &str, new: &str) -> bool {
    old.contains('\n') || new.contains('\n')
}

/// Whether, in a command's arguments, `option` names a secret and `value` is that secret.
fn is_secret_argument(option: &str, value: &str, secrets: SecretMasking) -> bool {
    let takes_next_argument = option.starts_with('-') && !option.contains('=');
    takes_next_argument && !value.starts_with('-') && secrets.mask_value(option, value) == MASK
}

/// Compares the old and the new values of one key, which may have none, one or several.
fn compare_values(
    key: &str,
    old: &[String],
    new: &[String],
    subject: DetailSubject,
    secrets: SecretMasking,
) -> Vec<ChangeDetail> {
    let shown = |value: &String| secrets.mask_value(key, value);
    let key = key.strip_suffix("[]").filter(|key| !key.is_empty()).unwrap_or(key);
    match (old, new) {
        ([old], [new]) if is_multiline(old, new) && shown(old) != MASK && shown(new) != MASK => {
            let lines = super::lines::compare(old, new, secrets).details.into_iter().map(ChangeDetail::nested);
            std::iter::once(ChangeDetail::new(ChangeOp::Context, subject, key)).chain(lines).collect()
        }
        ([old], [new]) => vec![ChangeDetail::from_values(subject, key, Some(shown(old)), Some(shown(new)))],
        _ => {
            let neighbours = old.windows(2).chain(new.windows(2));
            let hidden: HashSet<&String> = neighbours
                .filter(|pair| is_secret_argument(&pair[0], &pair[1], secrets))
                .map(|pair| &pair[1])
                .collect();
            let in_list = |value: &String| if hidden.contains(value) { MASK.to_owned() } else { shown(value) };
            sequence::differences(old, new)
                .into_iter()
                .map(|(op, value)| ChangeDetail::with_value(op, subject, key, in_list(value)))
                .collect()
        }
    }
}
