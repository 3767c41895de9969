//! Proxy settings, taken out of whatever file holds them.

use std::collections::BTreeMap;

use crate::content::proxy::{self, Assignment};
use crate::content::secrets::Secrets;
use crate::diff::change::{Delta, Detail, Op, Subject};
use crate::diff::sequence;
use crate::model::words::distinct;

/// The difference in the settings, and the two texts without them. `None` if they are the same or ambiguous.
pub fn compare(old: &str, new: &str, secrets: Secrets) -> Option<(Delta, [String; 2])> {
    let assignments = [old, new].map(proxy::assignments);
    let (before, after) = (settings(old, &assignments[0])?, settings(new, &assignments[1])?);
    let mut delta = Delta::default();
    for variable in distinct(before.keys().chain(after.keys())) {
        match (before.get(variable), after.get(variable)) {
            (old, new) if old == new => {}
            (Some(old), Some(new)) if variable.eq_ignore_ascii_case("NO_PROXY") => {
                delta.append(hosts(variable, old, new))
            }
            (old, new) => {
                let shown = |value: Option<&&str>| value.map(|value| secrets.line(value));
                delta.push(Detail::between(Subject::ProxySetting, *variable, shown(old), shown(new)), true);
            }
        }
    }
    (!delta.is_empty()).then(|| (delta, [without(old, &assignments[0]), without(new, &assignments[1])]))
}

/// `None` if a variable is given two different values.
fn settings<'a>(text: &'a str, assignments: &[Assignment]) -> Option<BTreeMap<&'static str, &'a str>> {
    let mut settings = BTreeMap::new();
    let mut values = assignments.iter().map(|assignment| (assignment.variable, &text[assignment.value.clone()]));
    values.all(|(variable, value)| *settings.entry(variable).or_insert(value) == value).then_some(settings)
}

fn hosts(variable: &str, old: &str, new: &str) -> Delta {
    let (old, new) = (distinct(proxy::hosts(old)), distinct(proxy::hosts(new)));
    let differences = sequence::differences(&old, &new);
    let is_set_changed = differences.iter().any(|(op, _)| *op != Op::Reordered);
    let shown = differences.into_iter().filter(|(op, _)| !is_set_changed || *op != Op::Reordered);
    let mut details: Vec<Detail> =
        shown.map(|(op, host)| Detail::valued(op, Subject::NoProxyEntry, variable, *host)).collect();
    if details.is_empty() {
        details.push(Detail::of(
            Op::Note,
            Subject::NoProxyEntry,
            format!("{variable} differs only in spacing or repeats"),
        ));
    }
    Delta { details, semantic: is_set_changed }
}

fn without(text: &str, assignments: &[Assignment]) -> String {
    let (mut rest, mut copied) = (String::new(), 0);
    for assignment in assignments {
        let (span, stand_in) = assignment.own_line.as_ref().map_or((&assignment.value, "…"), |line| (line, ""));
        rest.extend([&text[copied..span.start.max(copied)], stand_in]);
        copied = span.end.max(copied);
    }
    rest + &text[copied..]
}
