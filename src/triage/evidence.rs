//! A node's own error message often lacks the cause. This file finds the failures in logs, events and pasted text that
//! supply it.

use super::TriageContext;
use super::state::ManagedNode;
use crate::cluster::journal::{self, JournalRecord, NodeJournal, UnresolvedError};
use crate::input::bundle::InputBundle;
use crate::logs::log::LogMessage;
use crate::logs::log::line::LogTime;
use crate::logs::mention;
use crate::logs::message::FailureMessage;
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;
use crate::model::object::InputOrigin;

/// The most failures to quote for one node. More would say nothing new.
const MOST_QUOTES: usize = 6;

/// A failure that was found in a log, an event or a pasted text, with where and when it appeared.
#[derive(Clone, Debug)]
pub struct QuotedFailure {
    pub failure: FailureMessage,
    pub origin: InputOrigin,
    pub time: Option<LogTime>,
    /// How often the failure was logged.
    pub count: usize,
    /// The user named the file on the command line, so it is not just one of the logs in a dump.
    pub(super) is_named_by_user: bool,
    /// The failure is an ordinary error line, and not the reason that the daemon gave for marking the node.
    pub(super) is_incidental: bool,
    /// The daemon has since marked the node as failed for another reason.
    pub(super) is_superseded: bool,
    /// A later error that only follows from this one.
    pub(super) consequence: Option<FailureMessage>,
}

/// Whether `message` says that a render is missing. Such a message is either an incident for `explain` or out of date,
/// and never a trouble of its own.
pub(super) fn mentions_missing_render(message: &str) -> bool {
    !mention::find_mentions(message).is_empty()
}

/// The failures among `records` that no later step has overcome, the oldest first.
pub(super) fn unresolved_failures(records: &[JournalRecord<'_>]) -> Vec<QuotedFailure> {
    let errors = journal::unresolved_errors(records);
    let verdicts = errors.iter().filter(|error| is_verdict(&error.record));
    let last_verdict = verdicts.reduce(|last, next| if next.record.is_after(&last.record) { next } else { last });
    let quotes = errors.iter().map(|error| {
        let UnresolvedError { record, failure, consequence } = error;
        QuotedFailure {
            failure: FailureMessage { node: record.entry.node.clone().or(failure.node.clone()), ..failure.clone() },
            origin: record.origin(),
            time: record.last,
            count: record.entry.count,
            is_named_by_user: record.is_named_by_user,
            is_incidental: !is_verdict(record),
            is_superseded: last_verdict.is_some_and(|verdict| supersedes(verdict, error)),
            consequence: consequence.clone(),
        }
    });
    quotes.filter(is_trouble).collect()
}

/// Whether the record is the reason that the daemon gave for marking its node Degraded or Unreconcilable.
fn is_verdict(record: &JournalRecord<'_>) -> bool {
    matches!(record.entry.message, LogMessage::Verdict(_))
}

/// Whether the daemon's `verdict` came after `error`, and is about something else.
fn supersedes(verdict: &UnresolvedError<'_>, error: &UnresolvedError<'_>) -> bool {
    if !verdict.record.is_after(&error.record) {
        return false;
    }
    // The daemon stops at the first difference on the disk, so if it names another, this one has been repaired.
    let is_other_drift = error.failure.class.is_drift() && !error.failure.is_same_fault(&verdict.failure);
    is_other_drift || !can_cause(error.failure.class, verdict.failure.class)
}

/// Whether the failure is a matter for triage, and not only the report of a missing render.
fn is_trouble(quote: &QuotedFailure) -> bool {
    quote.failure.class != FailureClass::Unclassified || !mentions_missing_render(quote.failure.text.for_parsing())
}

/// The failures in pasted text, and the unresolved ones in log lines that belong to no known node.
pub(super) fn unplaced_failures(bundle: &InputBundle, journal: &NodeJournal<'_>) -> Vec<QuotedFailure> {
    let pasted = bundle.reports.iter().flat_map(|(reports, is_named)| {
        reports.pasted.failures.iter().map(|failure| QuotedFailure {
            failure: failure.clone(),
            origin: InputOrigin { file: reports.origin.clone(), line: 0 },
            time: None,
            count: 1,
            is_named_by_user: *is_named,
            is_incidental: false,
            is_superseded: false,
            consequence: None,
        })
    });
    pasted.filter(is_trouble).chain(journal.unplaced.iter().flat_map(|records| unresolved_failures(records))).collect()
}

/// Whether a logged error of class `logged` can be what lies behind a message of class `reported`.
pub(super) fn can_cause(logged: FailureClass, reported: FailureClass) -> bool {
    use FailureClass::*;
    match reported {
        _ if logged == reported => true,
        Drain | DrainWebhook | DrainTerminating => logged.is_drain(),
        OsRebase => matches!(logged, OsUpdate | ImagePolicy | OsPackages | RpmOstreeDown | DiskFull),
        OsUpdate => matches!(logged, ImagePolicy | DiskFull),
        OsImageMismatch | KargsMissing => matches!(logged, FinalizeFailed | DiskFull),
        Unclassified => !matches!(logged, NodeCordoned | NodeNotReady | ApiError) && !logged.is_about_pool(),
        _ => false,
    }
}

fn named_pods(failure: &FailureMessage) -> impl Iterator<Item = &str> {
    failure
        .subjects
        .iter()
        .filter(|subject| subject.role == FailureSubjectRole::Pod)
        .filter_map(|subject| subject.plain_name())
}

/// The unresolved failures of `node` that can be the cause of a message of class `reported`, the most informative
/// first.
pub(super) fn find_causes(
    context: &TriageContext<'_>,
    node: &ManagedNode<'_>,
    reported: FailureClass,
) -> Vec<QuotedFailure> {
    let name = node.status.name;
    let mut quotes = unresolved_failures(context.journal.node_records(name));
    quotes
        .extend(context.unplaced_failures.iter().filter(|quote| quote.failure.node.as_deref() == Some(name)).cloned());
    let own_pods: Vec<String> = quotes.iter().flat_map(|quote| named_pods(&quote.failure)).map(str::to_owned).collect();
    for quote in &context.unplaced_failures {
        if is_implicitly_about(context, &quote.failure, node, &own_pods) {
            quotes.push(quote.clone());
        }
    }
    let has_led_to_it = |quote: &QuotedFailure| quote.consequence.as_ref().is_some_and(|later| later.class == reported);
    quotes.retain(|quote| can_cause(quote.failure.class, reported) || has_led_to_it(quote));
    // The sort is stable and keeps the oldest first, because the first error of an OS update causes the later ones.
    quotes.sort_by_key(|quote| (quote.failure.class.is_last_resort(), lacks_cause(&quote.failure)));
    let mut chosen: Vec<QuotedFailure> = Vec::new();
    for quote in quotes {
        if chosen.len() < MOST_QUOTES && !chosen.iter().any(|other| other.failure.is_same_fault(&quote.failure)) {
            chosen.push(quote);
        }
    }
    chosen
}

/// Whether `failure` names no node, and yet can be put down to `node`. `own_pods` are the pods that the node's own
/// failures name.
fn is_implicitly_about(
    context: &TriageContext<'_>,
    failure: &FailureMessage,
    node: &ManagedNode<'_>,
    own_pods: &[String],
) -> bool {
    if failure.node.is_some() || failure.class.is_about_pool() {
        return false;
    }
    if context.survey.has_one_busy_node {
        return failure.pool.is_none() || failure.pool == node.pool;
    }
    if !failure.class.is_drain() {
        return false;
    }
    // The controller's lines on evictions name a pod and no node.
    named_pods(failure)
        .any(|pod| own_pods.iter().any(|own| own == pod) || runs_on(context.request.bundle, pod, node.status.name))
}

/// Whether a Pod object in the inputs shows that `pod`, given as `namespace/name`, runs on `node`.
fn runs_on(bundle: &InputBundle, pod: &str, node: &str) -> bool {
    let mut known_pods = bundle.reports.iter().flat_map(|(reports, _)| &reports.pods);
    known_pods.any(|known| known.node == node && pod.split_once('/') == Some((&known.namespace, &known.name)))
}

/// Whether the message says only that a step failed, and not why.
pub(super) fn lacks_cause(failure: &FailureMessage) -> bool {
    let has = |words: &str| failure.text.contains(words);
    match failure.class {
        FailureClass::Drain => !has("disruption budget"),
        FailureClass::OsRebase => !has("error: "),
        // Up to 4.11 a failed extraction is noticed only by the next command.
        FailureClass::OsUpdate => has("chcon: cannot access"),
        class => class == FailureClass::Unclassified,
    }
}
