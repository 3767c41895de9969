//! Failures that only a log or a pasted text reports. The cluster's objects outrank them, where those are at hand.

use super::evidence::{self, Quote};
use super::trouble::Symptom;
use super::{Case, Findings};
use crate::logs::log::step::Step;
use crate::logs::message::class::Class;
use crate::model::names::RenderName;

pub(super) fn examine(case: &Case<'_>, findings: &mut Findings) {
    let has_incidents = case.request.explanation.has_findings();
    let mut quotes = case.loose.clone();
    for node in case.journal.node_names().into_iter().filter(|node| case.survey.node(node).is_none()) {
        let own = evidence::standing(case.journal.of_node(node)).into_iter();
        quotes.extend(own.map(|mut quote| {
            quote.failure.node = Some(node.to_owned());
            quote
        }));
    }
    // Every update cordons its node and takes it down, and the controller logs both.
    quotes.retain(|quote| !(quote.is_superseded || quote.is_incidental && is_routine(case, quote)));
    // The daemon's verdict first, and of the rest the most telling.
    quotes.sort_by_key(|quote| {
        (quote.failure.class == Class::Unclassified, evidence::is_bare(&quote.failure), quote.is_incidental)
    });
    for quote in quotes {
        let class = quote.failure.class;
        let is_outranked =
            if class.is_of_pool() { !case.survey.pools.is_empty() } else { !case.survey.nodes.is_empty() };
        // A dump's logs remember every error that has passed, and the errors that a missing render brings with it.
        if !quote.is_named && (is_outranked || has_incidents) || class == Class::Unclassified && has_incidents {
            continue;
        }
        if join(&quote, findings) {
            continue;
        }
        let is_absent = quote.failure.node.as_ref().is_some_and(|node| case.survey.node(node).is_none());
        let may_be_moving =
            class.is_drain() && case.survey.nodes.iter().filter(|node| node.status.is_under_way()).count() > 1;
        if !is_outranked || is_absent || may_be_moving {
            add(case, quote, findings);
        } else {
            let doubt = format!(
                "{} reports {}, which the cluster's objects do not show; one of them is out of date.",
                quote.origin.file,
                class.id()
            );
            findings.doubts.push(doubt);
        }
    }

    let rows = case.request.bundle.reports.iter().flat_map(|(reports, _)| &reports.pasted.pools);
    for row in rows.filter(|row| row.is_degraded && case.survey.pool(&row.name).is_none()) {
        let is_told = findings.troubles.iter().any(|trouble| {
            trouble.pool.as_ref().is_none_or(|pool| *pool == row.name) && trouble.class != Class::Unclassified
        });
        if !is_told && !has_incidents {
            let cause = match row.counts.map(|counts| (counts.degraded, counts.machines)) {
                Some((0, _)) => ", and none of its nodes is; that points to a source that does not render".to_owned(),
                Some((degraded, machines)) => format!(", as {degraded} of its {machines} nodes are"),
                None => String::new(),
            };
            let symptom = Symptom::of(None).observing(format!("The table shows the pool as degraded{cause}."));
            findings.troubles.add(Class::Unclassified, Some(&row.name), symptom);
        }
    }
}

fn is_routine(case: &Case<'_>, quote: &Quote) -> bool {
    let records = quote.failure.node.as_deref().map(|node| case.journal.of_node(node)).unwrap_or_default();
    let is_updating = records.iter().any(|record| matches!(record.step(), Some(Step::DrainBegun | Step::Targeted(_))));
    let end = records.iter().filter_map(|record| record.file.log.end).max();
    let is_fresh = end
        .zip(quote.time)
        .is_some_and(|(end, own)| end.near(Some(own.time)).time.duration_since(own.time).as_mins() < 20);
    match quote.failure.class {
        Class::NodeCordoned => is_updating,
        Class::NodeNotReady => is_updating && is_fresh,
        _ => false,
    }
}

/// Lets `quote` support a trouble that is known already. False if there is none.
fn join(quote: &Quote, findings: &mut Findings) -> bool {
    let failure = &quote.failure;
    if failure.class == Class::Unclassified
        && failure.node.is_none()
        && findings.troubles.iter().any(|own| own.class != Class::Unclassified)
    {
        return true;
    }
    let pools: Vec<Option<String>> =
        findings.troubles.iter().flat_map(|own| own.symptoms.iter().map(|_| own.pool.clone())).collect();
    for ((class, symptom), pool) in findings.troubles.symptoms_mut().zip(pools) {
        let is_same_place = (failure.node.is_none() || symptom.node.is_none() || symptom.node == failure.node)
            && (failure.pool.is_none() || pool.is_none() || pool == failure.pool);
        let is_known = symptom.failures().any(|own| own.is_like(failure));
        // One says that a step failed, and the other why.
        let is_cause = evidence::explains(failure.class, class)
            && class != Class::Unclassified
            && symptom.failures().all(evidence::is_bare);
        let is_effect = evidence::is_bare(failure) && evidence::explains(class, failure.class);
        if is_same_place && (is_known || is_cause || is_effect || class.is_drain() && failure.class.is_drain()) {
            symptom.node = symptom.node.take().or(failure.node.clone());
            if !is_known && (!is_effect || !failure.subjects.is_empty()) {
                symptom.evidence.push(quote.clone());
            }
            return true;
        }
    }
    false
}

fn add(case: &Case<'_>, quote: Quote, findings: &mut Findings) {
    let (class, node) = (quote.failure.class, quote.failure.node.clone());
    let records = node.as_deref().map(|node| case.journal.of_node(node)).unwrap_or_default();
    let heading_for = records.iter().rev().find_map(|record| match record.step()? {
        Step::Started { to, .. } | Step::Targeted(to) | Step::Done(to) => Some(RenderName::parse(to)?.pool.to_owned()),
        _ => None,
    });
    let pool = quote.failure.pool.clone().or(heading_for);
    let symptom = if quote.origin.line == 0 {
        Symptom::reporting(quote.failure)
    } else {
        Symptom { evidence: vec![quote], ..Symptom::of(node.as_deref()) }
    };
    findings.troubles.add(class, pool.as_deref(), symptom);
}
