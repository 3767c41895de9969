//! This step of the triage reads the `machine-config` ClusterOperator. Its conditions mostly repeat a pool's trouble or
//! wait for it to end, so they make a trouble only where nothing else has shown one.

use super::evidence::is_about_a_render;
use super::state::{OperatorCondition, OperatorState};
use super::trouble::Symptom;
use super::{Case, Findings, nodes};
use crate::logs::message::class::Class;
use crate::logs::message::{Failure, Speaker};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::status;

/// Returns the operator's state if the inputs hold the ClusterOperator, and adds the troubles that only it shows.
pub(super) fn examine(context: &Case<'_>, findings: &mut Findings) -> Option<OperatorState> {
    let operator = context.request.bundle.objects.last_of(Kind::ClusterOperator)?;
    let decided = status::conditions(operator).filter(|condition| !condition.is_unknown);
    let conditions = decided.map(|condition| OperatorCondition {
        name: condition.name.to_owned(),
        holds: condition.holds,
        message: Failure::plain(condition.message),
        since: condition.since(),
    });
    let state = OperatorState { conditions: conditions.collect() };
    examine_pool_summaries(context, operator, findings);

    // The failures are read from the object, because `state` has their messages with the quoting taken off.
    let is_failing = |name: &str| state.conditions.iter().any(|other| other.name == name && other.is_failure());
    let mut failing: Vec<_> = status::conditions(operator).filter(|condition| is_failing(condition.name)).collect();
    failing.sort_by_key(|condition| condition.name != "Degraded");
    for condition in failing {
        for failure in Failure::all(condition.message, Speaker::Unknown) {
            examine_failure(context, condition.name, failure, findings);
        }
    }
    Some(state)
}

/// The operator keeps a line on each pool in `status.extension`. That line stands in for a pool that the inputs lack.
fn examine_pool_summaries(context: &Case<'_>, operator: &Object, findings: &mut Findings) {
    for (pool, summary) in operator.status().get("extension").entries() {
        if context.survey.pool(pool).is_some() || !summary.text().starts_with("pool is degraded") {
            continue;
        }
        for failure in Failure::all(summary.text(), Speaker::Unknown) {
            let is_new = failure.node.as_ref().is_none_or(|node| !findings.troubles.has_node(node));
            if is_new && !is_about_a_render(&failure.text) {
                findings.troubles.add(failure.class, Some(pool), Symptom::reporting(failure));
            }
        }
    }
}

/// Whether a known trouble or a missing render accounts for the operator's `failure`.
fn is_accounted_for(context: &Case<'_>, failure: &Failure, findings: &Findings) -> bool {
    let explanation = context.request.explanation;
    match &failure.node {
        Some(node) => findings.troubles.has_node(node) || context.node_misses_render(node),
        None if failure.class == Class::Unclassified => {
            !findings.troubles.is_empty() || !explanation.incidents.is_empty() || !explanation.present.is_empty()
        }
        None => findings.troubles.iter().any(|trouble| trouble.class == failure.class),
    }
}

/// Whether `failure` is one of the operator's waits that a node which is down would cause.
fn may_wait_for_node(failure: &Failure) -> bool {
    // The second phrase lacks its first letter so that it matches in either case.
    const WAITS: [&str; 2] = ["syncRequiredMachineConfigPools", "aemonset"];
    match failure.class {
        Class::NodeNotReady => true,
        Class::Unclassified => WAITS.iter().any(|wait| failure.text.contains(wait)),
        _ => false,
    }
}

/// Handles one failure from the message of the operator's condition named `condition`.
fn examine_failure(context: &Case<'_>, condition: &str, failure: Failure, findings: &mut Findings) {
    if failure.class == Class::NodeNotReady {
        // A node that is down cannot report anything itself, so the operator's message speaks for it.
        for (class, symptom) in findings.troubles.symptoms_mut() {
            if class == Class::NodeNotReady && symptom.reported.is_none() {
                symptom.reported = Some(failure.clone());
            }
        }
    }
    if is_accounted_for(context, &failure, findings) || is_about_a_render(&failure.text) {
        if findings.troubles.is_empty() && context.request.explanation.incidents.is_empty() {
            findings.notes.push(format!(
                "The operator's {condition} condition has not caught up with the render that exists by now."
            ));
        }
        return;
    }
    // Only a Node object can confirm that the operator waits for a node that is down.
    let down: Vec<_> = context.survey.nodes.iter().filter(|node| node.status.not_ready.is_some()).collect();
    if may_wait_for_node(&failure) && !down.is_empty() {
        for node in down.into_iter().filter(|node| !node.status.is_failing()) {
            let symptom = Symptom { reported: Some(failure.clone()), ..nodes::out_of_service(context, node) };
            findings.troubles.add(Class::NodeNotReady, node.pool.as_deref(), symptom);
        }
        return;
    }
    let class = failure.class;
    let pool = failure.pool.clone();
    let state = if condition == "Degraded" { "Degraded" } else { "not Available" };
    let symptom =
        if failure.text.is_empty() { Symptom::of(failure.node.as_deref()) } else { Symptom::reporting(failure) };
    if class == Class::NodeNotReady && !context.survey.nodes.is_empty() {
        let text =
            format!("The operator is {state}. Every node at hand is Ready, so a pod of the daemon itself is failing.");
        findings.troubles.add(Class::Unclassified, None, symptom.observing(text));
    } else {
        findings.troubles.add(class, pool.as_deref(), symptom.observing(format!("The operator is {state}.")));
    }
}
