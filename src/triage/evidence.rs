//! What logs, events and pasted text add to a node's own message, which often lacks the cause.

use super::Case;
use super::state::Member;
use crate::cluster::journal::{self, Journal, Record};
use crate::input::bundle::Bundle;
use crate::logs::log::Said;
use crate::logs::log::line::Stamp;
use crate::logs::mention;
use crate::logs::message::Failure;
use crate::logs::message::class::Class;
use crate::logs::message::subject::Role;
use crate::model::object::Origin;

/// More lines than this about one node say nothing new.
const MOST_QUOTES: usize = 6;

#[derive(Clone, Debug)]
pub struct Quote {
    pub failure: Failure,
    pub origin: Origin,
    pub time: Option<Stamp>,
    /// How often it was logged.
    pub count: usize,
    /// The user named its file.
    pub(super) is_named: bool,
    /// It is one line among a log's many, and not the reason that the daemon gave.
    pub(super) is_incidental: bool,
    /// The daemon has since given up over something else.
    pub(super) is_superseded: bool,
}

/// A message about a missing render is an incident or out of date, and no trouble of its own.
pub(super) fn is_about_a_render(message: &str) -> bool {
    !mention::find(message).is_empty()
}

pub(super) fn standing(records: &[Record<'_>]) -> Vec<Quote> {
    let errors = journal::standing_errors(records);
    let is_verdict = |record: &Record<'_>| matches!(record.entry.said, Said::Verdict(_));
    let verdicts = errors.iter().filter(|(record, _)| is_verdict(record));
    let last = verdicts.reduce(|last, other| if other.0.is_after(&last.0) { other } else { last });
    let quote = |(record, failure): &(Record<'_>, Failure)| Quote {
        failure: Failure { node: record.entry.node.clone().or(failure.node.clone()), ..failure.clone() },
        origin: record.origin(),
        time: record.last,
        count: record.entry.count,
        is_named: record.is_named,
        is_incidental: !is_verdict(record),
        is_superseded: last.is_some_and(|(last, verdict)| {
            let is_replaced = failure.class.is_drift() && !failure.is_like(verdict);
            last.is_after(record) && (is_replaced || !explains(failure.class, verdict.class))
        }),
    };
    errors.iter().map(quote).filter(is_trouble).collect()
}

fn is_trouble(quote: &Quote) -> bool {
    quote.failure.class != Class::Unclassified || !is_about_a_render(&quote.failure.text)
}

pub(super) fn loose(bundle: &Bundle, journal: &Journal<'_>) -> Vec<Quote> {
    let pasted = bundle.reports.iter().flat_map(|(reports, is_named)| {
        reports.pasted.failures.iter().map(|failure| Quote {
            failure: failure.clone(),
            origin: Origin { file: reports.origin.clone(), line: 0 },
            time: None,
            count: 1,
            is_named: *is_named,
            is_incidental: false,
            is_superseded: false,
        })
    });
    pasted.filter(is_trouble).chain(journal.unplaced.iter().flat_map(|records| standing(records))).collect()
}

/// Whether a logged error of class `logged` can be what lies behind a message of class `reported`.
pub(super) fn explains(logged: Class, reported: Class) -> bool {
    use Class::*;
    match reported {
        _ if logged == reported => true,
        Drain | DrainWebhook | DrainTerminating => logged.is_drain(),
        OsRebase => matches!(logged, OsUpdate | ImagePolicy | OsPackages | RpmOstreeDown | DiskFull),
        OsUpdate => matches!(logged, ImagePolicy | DiskFull),
        OsImageMismatch | KargsMissing => matches!(logged, FinalizeFailed | DiskFull),
        Unclassified => !matches!(logged, NodeCordoned | NodeNotReady | ApiError) && !logged.is_of_pool(),
        _ => false,
    }
}

fn pods(failure: &Failure) -> impl Iterator<Item = &str> {
    failure.subjects.iter().filter(|subject| subject.role == Role::Pod).map(|subject| subject.name.as_str())
}

/// The errors that stand for `node` and can lie behind `reported`, the most telling first.
///
/// `is_alone`: no other node is failing or updating, so that a line which names no node is this one's.
pub(super) fn of_node(case: &Case<'_>, node: &Member<'_>, reported: Class, is_alone: bool) -> Vec<Quote> {
    let name = node.status.name;
    let mut quotes = standing(case.journal.of_node(name));
    quotes.extend(case.loose.iter().filter(|quote| quote.failure.node.as_deref() == Some(name)).cloned());
    // The controller's lines on evictions name a pod and no node.
    let own_pods: Vec<String> = quotes.iter().flat_map(|quote| pods(&quote.failure)).map(str::to_owned).collect();
    let runs_here = |pod: &str| {
        let mut known = case.request.bundle.reports.iter().flat_map(|(reports, _)| &reports.pods);
        own_pods.iter().any(|own| own == pod)
            || known.any(|own| own.node == name && pod.split_once('/') == Some((&own.namespace, &own.name)))
    };
    let is_own = |quote: &&Quote| match quote.failure.class {
        _ if quote.failure.node.is_some() || quote.failure.class.is_of_pool() => false,
        class if class.is_drain() && !is_alone => pods(&quote.failure).any(runs_here),
        _ => is_alone && quote.failure.pool.as_ref().is_none_or(|pool| node.pool.as_ref() == Some(pool)),
    };
    quotes.extend(case.loose.iter().filter(is_own).cloned());
    quotes.retain(|quote| explains(quote.failure.class, reported));
    // The stable sort keeps the oldest first, and of an OS update's errors the first is the cause of the rest.
    quotes.sort_by_key(|quote| (quote.failure.class.is_last_resort(), is_bare(&quote.failure)));
    let mut telling: Vec<Quote> = Vec::new();
    for quote in quotes {
        if telling.len() < MOST_QUOTES && !telling.iter().any(|other| other.failure.is_like(&quote.failure)) {
            telling.push(quote);
        }
    }
    telling
}

/// Whether it says that something failed, and not why.
pub(super) fn is_bare(failure: &Failure) -> bool {
    let has = |words: &str| failure.text.contains(words);
    match failure.class {
        Class::Drain => !has("disruption budget"),
        Class::OsRebase => !has("error: "),
        // Up to 4.11 a failed extraction is noticed only by the next command.
        Class::OsUpdate => has("chcon: cannot access"),
        class => class == Class::Unclassified,
    }
}
