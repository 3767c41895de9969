//! Files and values compared key by key.

use std::collections::HashSet;

use crate::content::format::Syntax;
use crate::content::secrets::{MASK, Secrets};
use crate::content::settings::Settings;
use crate::content::syntax::SyntaxError;
use crate::diff::change::{Delta, Detail, Op, Subject};
use crate::diff::sequence;

pub fn compare_texts(old: (&str, Syntax), new: (&str, Syntax), secrets: Secrets) -> Result<Delta, SyntaxError> {
    let mut delta = compare(&old.1.parse(old.0)?, &new.1.parse(new.0)?, Subject::Setting, secrets);
    if old.1 != new.1 {
        delta.push(Detail::note(format!("written as {} in place of {}", new.1.name(), old.1.name())), false);
    }
    Ok(delta)
}

pub fn compare(old: &Settings, new: &Settings, subject: Subject, secrets: Secrets) -> Delta {
    let keys = new.keys().chain(old.keys().filter(|key| new.values(key).is_empty()));
    let mut groups: Vec<Vec<Detail>> = keys
        .filter(|key| old.values(key) != new.values(key))
        .map(|key| values(key, old.values(key), new.values(key), subject, secrets))
        .collect();
    // Go writes out its zero values when it serialises a config again. They rarely matter, so they go last.
    groups.sort_by_key(|details| details.iter().all(is_zero_value));
    groups.push(moves(old, new, subject));
    Delta::of_meaning(groups.concat())
}

fn moves(old: &Settings, new: &Settings, subject: Subject) -> Vec<Detail> {
    let before = old.sequences();
    let mut details = Vec::new();
    for (group, members) in new.sequences() {
        let moved = sequence::align(before.get(group).into_iter().flatten(), &members).moved;
        details.extend(moved.into_iter().map(|index| Detail::of(Op::Reordered, subject, members[index])));
    }
    details
}

fn is_zero_value(detail: &Detail) -> bool {
    let mut values = detail.old.iter().chain(&detail.new);
    values.all(|value| matches!(value.as_str(), "0" | "\"0\"" | "0s" | "\"\"" | "{}" | "[]" | "null"))
        && detail.op != Op::Changed
}

fn values(key: &str, old: &[String], new: &[String], subject: Subject, secrets: Secrets) -> Vec<Detail> {
    let shown = |value: &String| secrets.value(key, value);
    let key = key.strip_suffix("[]").filter(|key| !key.is_empty()).unwrap_or(key);
    match (old, new) {
        ([old], [new]) if (old.contains('\n') || new.contains('\n')) && shown(old) != MASK && shown(new) != MASK => {
            let lines = super::lines::compare(old, new, secrets).details.into_iter().map(Detail::nested);
            std::iter::once(Detail::of(Op::Context, subject, key)).chain(lines).collect()
        }
        ([old], [new]) => vec![Detail::between(subject, key, Some(shown(old)), Some(shown(new)))],
        _ => {
            // In a command's arguments, a secret follows the option that names it.
            let names_secret = |pair: &&[String]| {
                pair[0].starts_with('-')
                    && !pair[0].contains('=')
                    && !pair[1].starts_with('-')
                    && secrets.value(&pair[0], &pair[1]) == MASK
            };
            let hidden: HashSet<&String> =
                old.windows(2).chain(new.windows(2)).filter(names_secret).map(|pair| &pair[1]).collect();
            let in_list = |value: &String| if hidden.contains(value) { MASK.to_owned() } else { shown(value) };
            sequence::differences(old, new)
                .into_iter()
                .map(|(op, value)| Detail::valued(op, subject, key, in_list(value)))
                .collect()
        }
    }
}
