//! This step of the triage reports the failures that appear only in a log or a pasted text. A log also holds errors
//! that have long passed, so the cluster's objects take precedence wherever the inputs include them.

use super::evidence::{self, QuotedFailure};
use super::nodes::REBOOT_MINUTES;
use super::trouble::TroubleSymptom;
use super::{TriageContext, TriageFindings};
use crate::cluster::journal::JournalRecord;
use crate::logs::log::step::UpdateStep;
use crate::logs::message::FailureMessage;
use crate::logs::message::class::FailureClass;
use crate::logs::message::tables::PoolRow;
use crate::model::caveat::OpenQuestion;
use crate::model::names::RenderName;

/// Adds each logged or pasted failure to the trouble that it belongs to, or makes it a trouble of its own.
pub(super) fn examine(context: &TriageContext<'_>, findings: &mut TriageFindings) {
    for quote in candidate_failures(context) {
        examine_failure(context, quote, findings);
    }
    if !context.request.explanation.has_findings() {
        for row in context.request.bundle.reports.iter().flat_map(|(reports, _)| &reports.pasted.pools) {
            examine_pool_row(context, row, findings);
        }
    }
    note_consequence(findings);
}

/// Explains an error that the user has seen, and that the report does not blame since it only follows from another.
fn note_consequence(findings: &mut TriageFindings) {
    let quotes = findings.troubles.iter().flat_map(|trouble| &trouble.symptoms).flat_map(|symptom| &symptom.evidence);
    let Some(words) = quotes.filter_map(|quote| quote.consequence.as_ref()?.sign_of_consequence()).next() else {
        return;
    };
    findings.notes.push(format!(
        "The later error \"{words}\" only follows from this failure, which left a pending OS deployment behind. Once the \
         cause is fixed, run `rpm-ostree cleanup --pending` on the node. That command alone leads back to the first error."
    ));
}

/// The failures that still matter and that no Node object in the inputs accounts for, the most informative first.
fn candidate_failures(context: &TriageContext<'_>) -> Vec<QuotedFailure> {
    let mut quotes = context.unplaced_failures.clone();
    for node in context.journal.node_names() {
        let known_node = context.survey.node(node);
        let records = context.journal.node_records(node);
        // A Node outranks its logs, but the user must hear if a log that they named disagrees with it.
        let has_named_log = records.iter().any(|record| record.is_named_by_user);
        if known_node.is_some_and(|known| known.is_busy() || !has_named_log) {
            continue;
        }
        for mut quote in evidence::unresolved_failures(records) {
            quote.failure.node = Some(node.to_owned());
            if known_node.is_none() || (quote.is_named_by_user && !quote.is_incidental) {
                quotes.push(quote);
            }
        }
    }
    quotes.retain(|quote| !quote.is_superseded);
    quotes.retain(|quote| !is_routine(context, quote));
    quotes.sort_by_key(|quote| {
        (quote.failure.class == FailureClass::Unclassified, evidence::lacks_cause(&quote.failure), quote.is_incidental)
    });
    quotes
}

/// Whether the line is a normal part of an update. Every update cordons its node and reboots it, and the controller
/// logs both as errors.
fn is_routine(context: &TriageContext<'_>, quote: &QuotedFailure) -> bool {
    if !quote.is_incidental {
        return false;
    }
    let records = records_of_node(context, &quote.failure);
    let is_updating =
        records.iter().any(|record| matches!(record.step(), Some(UpdateStep::DrainBegun | UpdateStep::Targeted(_))));
    match quote.failure.class {
        FailureClass::NodeCordoned => is_updating,
        FailureClass::NodeNotReady => is_updating && may_still_be_rebooting(quote, records),
        _ => false,
    }
}

/// Whether the logs of `records` end so soon after `quote` that a reboot could not have finished.
fn may_still_be_rebooting(quote: &QuotedFailure, records: &[JournalRecord<'_>]) -> bool {
    let Some(logged) = quote.time else { return false };
    let Some(log_end) = records.iter().filter_map(|record| record.file.log.end).max() else { return false };
    log_end.with_year_near(Some(logged.time)).time.duration_since(logged.time).as_mins() < REBOOT_MINUTES
}

/// The journal's records of the node that `failure` names. There are none if it names no node.
fn records_of_node<'a>(context: &'a TriageContext<'_>, failure: &FailureMessage) -> &'a [JournalRecord<'a>] {
    failure.node.as_deref().map(|node| context.journal.node_records(node)).unwrap_or_default()
}

fn examine_failure(context: &TriageContext<'_>, quote: QuotedFailure, findings: &mut TriageFindings) {
    let survey = &context.survey;
    let class = quote.failure.class;
    let has_incidents = context.request.explanation.has_findings();
    let objects_would_show_it = if class.is_about_pool() { !survey.pools.is_empty() } else { !survey.nodes.is_empty() };
    // A dump's logs hold every error that has passed, and the errors that a missing render brings with it.
    let has_better_evidence = objects_would_show_it || has_incidents;
    if has_better_evidence && !quote.is_named_by_user {
        return;
    }
    if has_incidents && class == FailureClass::Unclassified {
        return;
    }
    let is_vague = class == FailureClass::Unclassified && quote.failure.node.is_none();
    if is_vague && findings.troubles.iter().any(|trouble| trouble.class != FailureClass::Unclassified) {
        return;
    }
    if let Some(known) = find_related_symptom(&quote.failure, findings) {
        known.add_evidence(quote);
        return;
    }
    let is_node_absent = quote.failure.node.as_ref().is_some_and(|node| survey.node(node).is_none());
    // With several nodes updating, a blocked eviction could not be put down to one of them, and may be real.
    let is_unplaced_drain =
        class.is_drain() && survey.nodes.iter().filter(|node| node.status.is_updating()).count() > 1;
    if !objects_would_show_it || is_node_absent || is_unplaced_drain {
        add_trouble(context, quote, findings);
    } else {
        findings.caveats.add(OpenQuestion::FailureOnlyInText { file: quote.origin.file.clone(), class: class.id() });
    }
}

/// A known symptom that is about the same fault as a logged failure.
struct RelatedSymptom<'a> {
    symptom: &'a mut TroubleSymptom,
    /// The logged failure says something that the symptom does not say yet.
    is_failure_new: bool,
}

impl RelatedSymptom<'_> {
    fn add_evidence(self, quote: QuotedFailure) {
        if self.symptom.node.is_none() {
            self.symptom.node.clone_from(&quote.failure.node);
        }
        if self.is_failure_new {
            self.symptom.evidence.push(quote);
        }
    }
}

/// The first known symptom that `failure` repeats, causes or follows from.
fn find_related_symptom<'a>(failure: &FailureMessage, findings: &'a mut TriageFindings) -> Option<RelatedSymptom<'a>> {
    for trouble in findings.troubles.iter_mut() {
        if !may_be_same(&trouble.pool, &failure.pool) {
            continue;
        }
        let class = trouble.class;
        for symptom in &mut trouble.symptoms {
            if !may_be_same(&symptom.node, &failure.node) {
                continue;
            }
            let is_repeat = symptom.failures().any(|known| known.is_same_fault(failure));
            // One of the two says that a step failed, and the other says why.
            let is_cause = evidence::can_cause(failure.class, class)
                && class != FailureClass::Unclassified
                && symptom.failures().all(evidence::lacks_cause);
            let is_effect = evidence::lacks_cause(failure) && evidence::can_cause(class, failure.class);
            let is_same_drain = class.is_drain() && failure.class.is_drain();
            if is_repeat || is_cause || is_effect || is_same_drain {
                let is_empty_effect = is_effect && failure.subjects.is_empty();
                return Some(RelatedSymptom { symptom, is_failure_new: !is_repeat && !is_empty_effect });
            }
        }
    }
    None
}

/// Whether two names are equal, or either is unknown.
fn may_be_same(first: &Option<String>, second: &Option<String>) -> bool {
    first.is_none() || second.is_none() || first == second
}

fn add_trouble(context: &TriageContext<'_>, quote: QuotedFailure, findings: &mut TriageFindings) {
    let class = quote.failure.class;
    let node = quote.failure.node.clone();
    let logged_pool = records_of_node(context, &quote.failure).iter().rev().find_map(|record| match record.step()? {
        UpdateStep::Started { to, .. } | UpdateStep::Targeted(to) | UpdateStep::Done(to) => {
            Some(RenderName::parse(to)?.pool.to_owned())
        }
        _ => None,
    });
    let pool = quote.failure.pool.clone().or(logged_pool);
    let is_log_line = quote.origin.line != 0;
    let symptom = if is_log_line {
        TroubleSymptom { evidence: vec![quote], ..TroubleSymptom::new(node.as_deref()) }
    } else {
        TroubleSymptom::from_failure(quote.failure)
    };
    findings.troubles.add(class, pool.as_deref(), symptom);
}

/// Reports a pool that a pasted `oc get mcp` table shows as degraded, if nothing else in the inputs says more.
fn examine_pool_row(context: &TriageContext<'_>, row: &PoolRow, findings: &mut TriageFindings) {
    if !row.is_degraded || context.survey.pool(&row.name).is_some() {
        return;
    }
    let has_classified_trouble = findings.troubles.iter().any(|trouble| {
        trouble.pool.as_ref().is_none_or(|pool| *pool == row.name) && trouble.class != FailureClass::Unclassified
    });
    if has_classified_trouble {
        return;
    }
    let cause = match row.counts.map(|counts| (counts.degraded, counts.machines)) {
        Some((0, _)) => ", and none of its nodes is; that points to a source that does not render".to_owned(),
        Some((degraded, machines)) => format!(", as {degraded} of its {machines} nodes are"),
        None => String::new(),
    };
    let symptom = TroubleSymptom::new(None).with_observation(format!("The table shows the pool as degraded{cause}."));
    findings.troubles.add(FailureClass::Unclassified, Some(&row.name), symptom);
}
