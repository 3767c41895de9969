//! This file groups the changes that one proxy setting causes in many files, so that it is reported once.

use super::change::{Change, Op};
use crate::model::paths;
use crate::model::target::Target;

/// Puts the proxy changes first, and folds each repeat of one into the `also_in` of its first occurrence.
pub fn group(changes: Vec<Change>) -> Vec<Change> {
    let (mut proxies, others): (Vec<Change>, Vec<Change>) = changes.into_iter().partition(Change::is_proxy);
    proxies.sort_by_key(|change| change.target != Target::Path(paths::PROXY_ENV.to_owned()));
    let mut grouped: Vec<Change> = Vec::new();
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
fn only_loads_proxy_file(change: &Change) -> bool {
    let mut differences = change.details.iter().filter(|detail| detail.is_difference()).peekable();
    change.op == Op::Changed
        && differences.peek().is_some()
        && differences.all(|detail| {
            detail.op != Op::Changed && detail.old.iter().chain(&detail.new).any(|value| value == paths::PROXY_ENV)
        })
}
