//! The ClusterOperator's conditions. They mostly repeat a pool's trouble, or wait for it to end.

use super::evidence::is_about_a_render;
use super::state::{OperatorCondition, OperatorState};
use super::trouble::Symptom;
use super::{Case, Findings, nodes};
use crate::logs::message::class::Class;
use crate::logs::message::{Failure, Speaker};
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::status;

pub(super) fn examine(case: &Case<'_>, findings: &mut Findings) -> Option<OperatorState> {
    let operator = case.request.bundle.objects.last_of(Kind::ClusterOperator)?;
    let conditions = status::conditions(operator).filter(|own| !own.is_unknown).map(|condition| OperatorCondition {
        name: condition.name.to_owned(),
        holds: condition.holds,
        message: Failure::plain(condition.message),
        since: condition.since(),
    });
    let state = OperatorState { conditions: conditions.collect() };
    // It keeps a line on each pool, which counts where the pool itself is not at hand.
    for (pool, text) in
        operator.status().get("extension").entries().iter().filter(|(pool, _)| case.survey.pool(pool).is_none())
    {
        for failure in Failure::all(text.text(), Speaker::Unknown) {
            let is_new = failure.node.as_ref().is_none_or(|node| !findings.troubles.has_node(node));
            if text.text().starts_with("pool is degraded") && is_new && !is_about_a_render(&failure.text) {
                findings.troubles.add(failure.class, Some(pool), Symptom::reporting(failure));
            }
        }
    }
    let mut failing: Vec<_> = status::conditions(operator)
        .filter(|own| state.conditions.iter().any(|other| other.name == own.name && other.is_failure()))
        .collect();
    failing.sort_by_key(|condition| condition.name != "Degraded");
    for condition in failing {
        for failure in Failure::all(condition.message, Speaker::Unknown) {
            judge(case, condition.name, failure, findings);
        }
    }
    Some(state)
}

fn judge(case: &Case<'_>, condition: &str, failure: Failure, findings: &mut Findings) {
    let explanation = case.request.explanation;
    let is_known = match &failure.node {
        Some(node) => {
            findings.troubles.has_node(node) || explanation.incidents.iter().any(|own| own.missing.nodes.contains(node))
        }
        None if failure.class == Class::Unclassified => {
            !findings.troubles.is_empty() || !explanation.incidents.is_empty() || !explanation.present.is_empty()
        }
        None => findings.troubles.iter().any(|trouble| trouble.class == failure.class),
    };
    if failure.class == Class::NodeNotReady {
        let unspoken = findings
            .troubles
            .symptoms_mut()
            .filter(|(class, own)| *class == Class::NodeNotReady && own.reported.is_none());
        unspoken.for_each(|(_, symptom)| symptom.reported = Some(failure.clone()));
    }
    if is_known || is_about_a_render(&failure.text) {
        if findings.troubles.is_empty() && explanation.incidents.is_empty() {
            findings.notes.push(format!(
                "The operator's {condition} condition has not caught up with the render that exists by now."
            ));
        }
        return;
    }
    // Only the Node can confirm that the operator waits for one that is down.
    let down: Vec<_> = case.survey.nodes.iter().filter(|node| node.status.not_ready.is_some()).collect();
    let is_waiting = failure.class == Class::NodeNotReady
        || failure.class == Class::Unclassified
            && ["syncRequiredMachineConfigPools", "aemonset"].iter().any(|wait| failure.text.contains(wait));
    if is_waiting && !down.is_empty() {
        for node in down.into_iter().filter(|node| !node.status.is_failing()) {
            let symptom = Symptom { reported: Some(failure.clone()), ..nodes::out_of_service(case, node) };
            findings.troubles.add(Class::NodeNotReady, node.pool.as_deref(), symptom);
        }
        return;
    }
    let (class, pool) = (failure.class, failure.pool.clone());
    let state = if condition == "Degraded" { "Degraded" } else { "not Available" };
    let mut symptom = Symptom::reporting(failure).observing(format!("The operator is {state}."));
    symptom.reported.take_if(|failure| failure.text.is_empty());
    if class == Class::NodeNotReady && !case.survey.nodes.is_empty() {
        let text =
            format!("The operator is {state}. Every node at hand is Ready, so a pod of the daemon itself is failing.");
        findings.troubles.add(Class::Unclassified, None, symptom.observing(text));
    } else {
        findings.troubles.add(class, pool.as_deref(), symptom);
    }
}
