//! This file groups the changes that one proxy setting causes in many files, so that it is reported once.

use super::change::{ChangeOp, SpecChange};
use crate::model::paths;
use crate::model::target::ConfigTarget;

/// Puts the proxy changes first, and folds each repeat of one into the `also_in` of its first occurrence.
pub fn group_proxy_changes(changes: Vec<SpecChange>) -> Vec<SpecChange> {
    let (mut proxies, others): (Vec<SpecChange>, Vec<SpecChange>) = changes.into_iter().partition(SpecChange::is_proxy);
    proxies.sort_by_key(|change| change.target != ConfigTarget::Path(paths::PROXY_ENV.to_owned()));
    let mut grouped: Vec<SpecChange> = Vec::new();
    for change in proxies {
        match grouped.iter_mut().find(|first| first.details == change.details) {
            Some(first) => first.also_in.push(change.target),
            None => grouped.push(change),
        }
    }
    let has_proxy = !grouped.is_empty();
    for change in others {
        match grouped.first_mut() {
            Some(proxy) if has_proxy && only_loads_proxy_file(&change) => proxy.also_in.push(change.target),
            _ => grouped.push(change),
        }
    }
    grouped
}

/// Whether all that a unit gained or lost is `EnvironmentFile=/etc/mco/proxy.env`, as when a proxy comes or goes.
fn only_loads_proxy_file(change: &SpecChange) -> bool {
    let mut differences = change.details.iter().filter(|detail| detail.is_difference()).peekable();
    change.op == ChangeOp::Changed
        && differences.peek().is_some()
        && differences.all(|detail| {
            detail.op != ChangeOp::Changed
                && detail.old.iter().chain(&detail.new).any(|value| value == paths::PROXY_ENV)
        })
}
