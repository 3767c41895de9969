//! This step of the triage reads the `machine-config` ClusterOperator. Its conditions mostly repeat a pool's trouble or
//! wait for it to end, so they make a trouble only where nothing else has shown one.

use super::conditions::ObjectCondition;
use super::evidence::mentions_missing_render;
use super::pools::PICK_MINUTES;
use super::state::{OperatorState, PoolState, RolloutPhase};
use super::trouble::TroubleSymptom;
use super::{TriageContext, TriageFindings, nodes};
use crate::logs::message::class::FailureClass;
use crate::logs::message::{FailureMessage, MessageAuthor};
use crate::model::caveat::OpenQuestion;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::status;

/// How long the operator may be Progressing while no control-plane pool moves. It spends this time on its own pods,
/// which it restarts on a tenth of the nodes at a time.
const OWN_ROLLOUT_MINUTES: i64 = 60;

/// Returns the operator's state if the inputs hold the ClusterOperator, and adds the troubles that only it shows.
pub(super) fn examine(context: &TriageContext<'_>, findings: &mut TriageFindings) -> Option<OperatorState> {
    let operator = context.request.bundle.objects.last_with_kind(ObjectKind::ClusterOperator)?;
    let decided = status::conditions(operator).filter(|condition| !condition.is_unknown);
    let state =
        OperatorState { conditions: decided.map(|condition| ObjectCondition::new(operator, condition)).collect() };
    examine_pool_summaries(context, operator, findings);

    // The failures are read from the object, because `state` has their messages with the quoting taken off.
    let is_failing = |name: &str| state.conditions.iter().any(|other| other.name == name && other.is_failure());
    let mut failing: Vec<_> = status::conditions(operator).filter(|condition| is_failing(condition.name)).collect();
    failing.sort_by_key(|condition| condition.name != "Degraded");
    for condition in failing {
        for failure in FailureMessage::parse_all(condition.message, MessageAuthor::Unknown) {
            examine_failure(context, condition.name, failure, findings);
        }
    }
    Some(state)
}

/// Adds a trouble if the operator has been Progressing for long, although the pools that it waits for stand still. This
/// must run after all other troubles are known, since any of them would explain the wait.
pub(super) fn examine_progress(
    context: &TriageContext<'_>,
    operator: &OperatorState,
    pools: &[PoolState],
    findings: &mut TriageFindings,
) {
    let Some(progress) = operator.progress() else { return };
    let is_explained = findings.troubles.has_blocking() || context.request.explanation.has_findings();
    if is_explained || may_wait_for_pool(context, pools) {
        return;
    }
    if context.clock.age(progress.since).is_none() {
        findings.caveats.add(OpenQuestion::OperatorProgressUndated);
    } else if context.clock.is_older_than(progress.since, OWN_ROLLOUT_MINUTES) {
        let symptom = TroubleSymptom { condition: Some(progress.clone()), ..TroubleSymptom::new(None) };
        match awaited_pools(pools).find(|pool| pool.is_paused) {
            Some(paused) => findings.troubles.add(FailureClass::Paused, Some(&paused.name), symptom),
            None => findings.troubles.add(FailureClass::OperatorStalled, None, symptom),
        }
    }
}

/// The pools that the operator waits for, which are those of the control plane. The workers may update long after it
/// has finished.
fn awaited_pools(pools: &[PoolState]) -> impl Iterator<Item = &PoolState> {
    pools.iter().filter(|pool| names::boots_from_bootstrap(&pool.name))
}

/// Whether a pool that is on its way may be what the operator waits for.
pub(super) fn may_wait_for_pool(context: &TriageContext<'_>, pools: &[PoolState]) -> bool {
    context.survey.pools.is_empty() || awaited_pools(pools).any(|pool| may_be_moving(context, pool))
}

/// Whether the pool is updating, may be, or has finished so recently that the operator need not have noticed.
fn may_be_moving(context: &TriageContext<'_>, pool: &PoolState) -> bool {
    let updated = context.survey.pool(&pool.name).and_then(|pool| status::find_condition(&pool.object, "Updated"));
    let has_just_finished = context.clock.is_within(updated.and_then(|condition| condition.since()), PICK_MINUTES);
    has_just_finished || matches!(pool.phase, RolloutPhase::Updating | RolloutPhase::Unknown)
}

/// The operator keeps a line on each pool in `status.extension`. That line stands in for a pool that the inputs lack.
fn examine_pool_summaries(context: &TriageContext<'_>, operator: &KubeObject, findings: &mut TriageFindings) {
    for (pool, summary) in operator.status().get("extension").entries() {
        if context.survey.pool(pool).is_some() || !summary.text().starts_with("pool is degraded") {
            continue;
        }
        for failure in FailureMessage::parse_all(summary.text(), MessageAuthor::Unknown) {
            let is_new = failure.node.as_ref().is_none_or(|node| !findings.troubles.has_node(node));
            if is_new && !mentions_missing_render(failure.text.for_parsing()) {
                findings.troubles.add(failure.class, Some(pool), TroubleSymptom::from_failure(failure));
            }
        }
    }
}

/// Whether a known trouble or a missing render accounts for the operator's `failure`.
fn is_accounted_for(context: &TriageContext<'_>, failure: &FailureMessage, findings: &TriageFindings) -> bool {
    let explanation = context.request.explanation;
    match &failure.node {
        Some(node) => findings.troubles.has_node(node) || context.node_misses_render(node),
        None if failure.class == FailureClass::Unclassified => {
            findings.troubles.has_blocking() || !explanation.incidents.is_empty() || !explanation.present.is_empty()
        }
        None => findings.troubles.iter().any(|trouble| trouble.class == failure.class),
    }
}

/// Whether `failure` is one of the operator's waits that a node which is down would cause.
fn may_wait_for_node(failure: &FailureMessage) -> bool {
    // The second phrase lacks its first letter so that it matches in either case.
    const WAITS: [&str; 2] = ["syncRequiredMachineConfigPools", "aemonset"];
    match failure.class {
        FailureClass::NodeNotReady => true,
        FailureClass::Unclassified => WAITS.iter().any(|wait| failure.text.contains(wait)),
        _ => false,
    }
}

/// Handles one failure from the message of the operator's condition named `condition`.
fn examine_failure(
    context: &TriageContext<'_>,
    condition: &str,
    failure: FailureMessage,
    findings: &mut TriageFindings,
) {
    if failure.class == FailureClass::NodeNotReady {
        // A node that is down cannot report anything itself, so the operator's message speaks for it.
        for (class, symptom) in findings.troubles.symptoms_mut() {
            if class == FailureClass::NodeNotReady && symptom.reported.is_none() {
                symptom.reported = Some(failure.clone());
            }
        }
    }
    if is_accounted_for(context, &failure, findings) || mentions_missing_render(failure.text.for_parsing()) {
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
            let symptom =
                TroubleSymptom { reported: Some(failure.clone()), ..nodes::describe_out_of_service(context, node) };
            findings.troubles.add(FailureClass::NodeNotReady, node.pool.as_deref(), symptom);
        }
        return;
    }
    let class = failure.class;
    let pool = failure.pool.clone();
    let state = if condition == "Degraded" { "Degraded" } else { "not Available" };
    let symptom = if failure.text.is_empty() {
        TroubleSymptom::new(failure.node.as_deref())
    } else {
        TroubleSymptom::from_failure(failure)
    };
    if class == FailureClass::NodeNotReady && !context.survey.nodes.is_empty() {
        let text = format!(
            "The operator is {state}. Every node in the inputs is Ready, so a pod of the daemon itself is failing."
        );
        findings.troubles.add(FailureClass::Unclassified, None, symptom.with_observation(text));
    } else {
        findings.troubles.add(class, pool.as_deref(), symptom.with_observation(format!("The operator is {state}.")));
    }
}
