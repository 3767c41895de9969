//! This file compares the proxy settings in a file of any format, apart from the rest of that file.

use std::collections::BTreeMap;

use crate::content::proxy::{self, ProxyAssignment};
use crate::content::secrets::ContentMask;
use crate::diff::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use crate::diff::sequence;
use crate::model::words::distinct;

/// Returns how the proxy settings differ, and the old and the new text without them. Returns `None` if the settings are
/// the same or ambiguous.
pub fn compare(old: &str, new: &str, mask: ContentMask) -> Option<(DetailList, [String; 2])> {
    let old_assignments = proxy::find_assignments(old);
    let new_assignments = proxy::find_assignments(new);
    let before = values_by_variable(old, &old_assignments)?;
    let after = values_by_variable(new, &new_assignments)?;
    let mut delta = DetailList::default();
    for variable in distinct(before.keys().chain(after.keys())) {
        match (before.get(variable), after.get(variable)) {
            (old, new) if old == new => {}
            (Some(old), Some(new)) if variable.eq_ignore_ascii_case("NO_PROXY") => {
                delta.append(compare_no_proxy_hosts(variable, old, new))
            }
            (old, new) => {
                let shown = |value: Option<&&str>| value.map(|value| mask.mask_setting(variable, value));
                delta.push_semantic(ChangeDetail::from_values(
                    DetailSubject::ProxySetting,
                    *variable,
                    shown(old),
                    shown(new),
                ));
            }
        }
    }
    (!delta.is_empty())
        .then(|| (delta, [without_assignments(old, &old_assignments), without_assignments(new, &new_assignments)]))
}

/// Returns the value of each proxy variable, or `None` if one is given two different values.
fn values_by_variable<'a>(text: &'a str, assignments: &[ProxyAssignment]) -> Option<BTreeMap<&'static str, &'a str>> {
    let mut values = BTreeMap::new();
    for assignment in assignments {
        let value = &text[assignment.value.clone()];
        let first_value = *values.entry(assignment.variable).or_insert(value);
        if first_value != value {
            return None;
        }
    }
    Some(values)
}

/// Compares two values of `NO_PROXY` host by host. Their order is reported only if nothing else differs.
fn compare_no_proxy_hosts(variable: &str, old: &str, new: &str) -> DetailList {
    let old = distinct(proxy::no_proxy_hosts(old));
    let new = distinct(proxy::no_proxy_hosts(new));
    let differences = sequence::differences(&old, &new);
    let is_set_changed = differences.iter().any(|(op, _)| *op != ChangeOp::Reordered);
    let shown = differences.into_iter().filter(|(op, _)| !is_set_changed || *op != ChangeOp::Reordered);
    let mut details: Vec<ChangeDetail> =
        shown.map(|(op, host)| ChangeDetail::with_value(op, DetailSubject::NoProxyEntry, variable, *host)).collect();
    if details.is_empty() {
        details.push(ChangeDetail::new(
            ChangeOp::Note,
            DetailSubject::NoProxyEntry,
            format!("{variable} differs only in spacing or repeats"),
        ));
    }
    DetailList { details, semantic: is_set_changed }
}

/// Returns `text` without its proxy settings. One on a line of its own goes whole, and any other leaves a `…`.
fn without_assignments(text: &str, assignments: &[ProxyAssignment]) -> String {
    let mut rest = String::new();
    let mut copied_up_to = 0;
    for assignment in assignments {
        let (span, stand_in) = assignment.own_line.as_ref().map_or((&assignment.value, "…"), |line| (line, ""));
        rest.extend([&text[copied_up_to..span.start.max(copied_up_to)], stand_in]);
        copied_up_to = span.end.max(copied_up_to);
    }
    rest + &text[copied_up_to..]
}
