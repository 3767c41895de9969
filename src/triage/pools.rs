//! This step of the triage decides each pool's phase, and reports the troubles that only the pool's conditions and
//! machine counts show.

use super::conditions::{ConditionConcern, judge_condition};
use super::evidence::mentions_missing_render;
use super::state::{ManagedNode, NodeActivity, NodeState, PoolState, RolloutPhase};
use super::trouble::TroubleSymptom;
use super::{TriageContext, TriageFindings, builds, nodes, progress};
use crate::logs::message::class::FailureClass;
use crate::logs::message::tables::PoolRow;
use crate::logs::message::{FailureMessage, MessageAuthor};
use crate::model::caveat::OpenQuestion;
use crate::model::pool::Pool;
use crate::model::status::{self, StatusCondition};
use crate::model::words::{distinct, pluralize};

/// How long a pool may have no node updating. The controller picks the next node within seconds, but a dump takes a
/// while to gather.
pub(super) const PICK_MINUTES: i64 = 10;

/// Returns the state of every pool that the inputs hold, or that a node or a pasted table names, sorted by name.
pub(super) fn examine(context: &TriageContext<'_>, findings: &mut TriageFindings) -> Vec<PoolState> {
    let survey = &context.survey;
    let mut states = Vec::new();
    for pool in &survey.pools {
        states.push(examine_pool(context, pool, findings));
    }
    let pools_of_nodes = survey.nodes.iter().filter_map(|node| node.pool.as_deref());
    let absent = distinct(pools_of_nodes.filter(|name| survey.pool(name).is_none()));
    states.extend(absent.iter().map(|name| state_from_nodes(context, name)));
    let rows = context.request.bundle.reports.iter().flat_map(|(reports, _)| &reports.pasted.pools);
    // Of several rows for one pool, the last counts.
    for row in rows.rev() {
        if !states.iter().any(|state| state.name == row.name) {
            states.push(state_from_row(row));
        }
    }
    if !absent.is_empty() && findings.troubles.is_empty() && context.request.explanation.incidents.is_empty() {
        findings.caveats.add(OpenQuestion::PoolsAbsent(absent.iter().map(ToString::to_string).collect()));
    }
    states.sort_by(|a, b| a.name.cmp(&b.name));
    states
}

/// One of the machine counts in the pool's status.
fn status_count(pool: &Pool, key: &str) -> Option<usize> {
    pool.object.status().get(key).as_int().and_then(|number| number.try_into().ok())
}

/// Whether the pool counts more machines than the inputs hold nodes of it.
fn lacks_nodes(context: &TriageContext<'_>, pool: &Pool) -> bool {
    status_count(pool, "machineCount")
        .is_some_and(|machines| machines > context.survey.nodes_in_pool(pool.name()).count())
}

/// How many of `nodes` have not reached the pool's target.
fn count_behind(nodes: &[NodeState]) -> usize {
    nodes.iter().filter(|node| node.activity != NodeActivity::Done).count()
}

/// The state of a pool as far as its nodes alone show it.
fn state_from_nodes(context: &TriageContext<'_>, name: &str) -> PoolState {
    let pool_nodes = context.survey.nodes_in_pool(name);
    let mut nodes: Vec<NodeState> = pool_nodes.clone().filter_map(|node| progress::node_state(context, node)).collect();
    // Done and waiting nodes rank the same, so that those which are out of service come first among them.
    nodes.sort_by_key(|node| (node.activity.min(NodeActivity::Done), node.is_ready && !node.is_cordoned));
    let total = pool_nodes.count();
    PoolState {
        name: name.to_owned(),
        phase: if nodes.iter().any(|node| node.activity.is_busy()) {
            RolloutPhase::Updating
        } else {
            RolloutPhase::Unknown
        },
        target: None,
        is_paused: false,
        progress: Some((total - count_behind(&nodes), total)),
        nodes,
    }
}

/// The state of a pool as far as a pasted row of `oc get mcp` shows it.
fn state_from_row(row: &PoolRow) -> PoolState {
    PoolState {
        name: row.name.clone(),
        phase: if row.is_updating { RolloutPhase::Updating } else { RolloutPhase::Unknown },
        target: None,
        // From 4.7, a paused pool with an update waiting is neither Updated nor Updating.
        is_paused: !row.is_updated && !row.is_updating && !row.is_degraded,
        progress: row.counts.map(|counts| (counts.updated, counts.machines)),
        nodes: Vec::new(),
    }
}

/// Returns the state of a pool whose object the inputs hold, and adds the troubles that the object shows.
fn examine_pool(context: &TriageContext<'_>, pool: &Pool, findings: &mut TriageFindings) -> PoolState {
    let name = pool.name();
    let mut state = state_from_nodes(context, name);
    state.target = pool.target_render().map(str::to_owned);
    state.is_paused = pool.is_paused();
    if lacks_nodes(context, pool) || context.survey.nodes.is_empty() {
        let updated = status_count(pool, "updatedMachineCount").unwrap_or(0);
        state.progress = status_count(pool, "machineCount").map(|machines| (updated, machines));
    }
    let reports_missing_render = examine_conditions(context, pool, findings);
    if reports_missing_render && context.request.explanation.incidents.is_empty() {
        findings.notes.push(format!("The pool {name} is still Degraded over a render that was missing."));
    }
    let misses_render = context.pool_misses_render(name);
    let degraded = status_count(pool, "degradedMachineCount").unwrap_or(0);
    let has_failing_node = state.nodes.iter().any(|node| node.activity.is_failing());
    let is_cause_known =
        has_failing_node || reports_missing_render || misses_render || findings.troubles.has_pool(name);
    if degraded > 0 && !is_cause_known {
        let text =
            format!("The pool counts {}, and no node in the inputs says why.", pluralize(degraded, "degraded machine"));
        findings.troubles.add(FailureClass::Unclassified, Some(name), TroubleSymptom::new(None).with_observation(text));
    }
    state.phase = if misses_render || findings.troubles.has_pool(name) {
        RolloutPhase::Stuck
    } else if state.is_paused {
        note_waiting_update(&state, findings);
        RolloutPhase::Paused
    } else if state.nodes.iter().any(|node| node.activity.is_busy()) || is_building_image(context, pool) {
        RolloutPhase::Updating
    } else if count_behind(&state.nodes) > 0 {
        examine_idle_pool(context, pool, &state, findings)
    } else {
        examine_updated_pool(context, pool, &state, findings)
    };
    state
}

/// Adds the troubles that the pool's failing conditions report and that no node has shown already. Returns
/// whether one of the conditions is about a missing render.
fn examine_conditions(context: &TriageContext<'_>, pool: &Pool, findings: &mut TriageFindings) -> bool {
    let name = pool.name();
    let mut degraded: Vec<StatusCondition<'_>> = status::conditions(&pool.object)
        .filter(|condition| judge_condition(*condition) == Some(ConditionConcern::Failure))
        .collect();
    // `Degraded` itself only sums up the others, so it comes last.
    degraded.sort_by_key(|condition| condition.name == "Degraded");
    let mut reports_missing_render = false;
    for condition in degraded {
        let author = if condition.name == "RenderDegraded" { MessageAuthor::Renderer } else { MessageAuthor::Unknown };
        let implied_class = match condition.name {
            "ImageBuildDegraded" | "BuildFailed" | "BuildInterrupted" => Some(FailureClass::ImageBuild),
            "PinnedImageSetsDegraded" => Some(FailureClass::PinnedImages),
            _ => None,
        };
        let repeats_nodes = matches!(condition.name, "Degraded" | "NodeDegraded");
        let message = if condition.message.is_empty() { condition.reason } else { condition.message };
        for failure in FailureMessage::parse_all(message, author) {
            if mentions_missing_render(failure.text.for_parsing()) {
                reports_missing_render = true;
                continue;
            }
            let is_known = match &failure.node {
                Some(node) => findings.troubles.has_node(node) || context.node_misses_render(node),
                None => reports_missing_render || findings.troubles.has_pool(name) || context.pool_misses_render(name),
            };
            if repeats_nodes && is_known {
                continue;
            }
            let class = implied_class.unwrap_or(failure.class);
            if failure.text.is_empty() {
                let text = format!("The pool's {} condition reports a failure, with no message.", condition.name);
                findings.troubles.add(class, Some(name), TroubleSymptom::new(None).with_observation(text));
            } else if failure.class == FailureClass::DiskFull {
                findings.troubles.add(FailureClass::DiskFull, Some(name), TroubleSymptom::from_failure(failure));
            } else {
                findings.troubles.add(class, Some(name), TroubleSymptom::from_failure(failure));
            }
        }
    }
    reports_missing_render
}

/// Says how to see the update that a paused pool holds back, if it has one.
fn note_waiting_update(state: &PoolState, findings: &mut TriageFindings) {
    let Some(waiting) = state.nodes.iter().find(|node| node.activity == NodeActivity::Waiting) else { return };
    let name = &state.name;
    let node = &waiting.name;
    findings.notes.push(format!(
        "Unpausing {name} starts its update, with any reboots. `mclens diff {node} {name} --in …` shows what waits."
    ));
}

/// Whether a layered pool is waiting for its OS image to be built.
fn is_building_image(context: &TriageContext<'_>, pool: &Pool) -> bool {
    let is_said_by_pool = status::conditions(&pool.object).any(|condition| match condition.name {
        "Building" | "BuildPending" => condition.is_true,
        "Updating" => condition.message.starts_with("Pool is waiting for"),
        _ => false,
    });
    is_said_by_pool || builds::is_building(context, pool.name())
}

/// Decides the phase of a pool in which some nodes are behind and none is updating.
fn examine_idle_pool(
    context: &TriageContext<'_>,
    pool: &Pool,
    state: &PoolState,
    findings: &mut TriageFindings,
) -> RolloutPhase {
    let name = pool.name();
    let pool_nodes = context.survey.nodes_in_pool(name);
    let unavailable: Vec<&ManagedNode<'_>> =
        pool_nodes.clone().filter(|node| node.status.is_out_of_service()).collect();
    let waiting: Vec<&NodeState> = state.nodes.iter().filter(|node| node.activity == NodeActivity::Waiting).collect();
    let limit = pool.max_unavailable(state.progress.map_or(pool_nodes.count(), |(_, total)| total));
    let is_unavailable = |node: &NodeState| unavailable.iter().any(|other| other.status.name == node.name);
    let can_pick_none = unavailable.len() >= limit || waiting.iter().all(|node| is_unavailable(node));
    if !waiting.is_empty() && can_pick_none {
        let rule = format!(" The controller passes such a node over, and counts it against maxUnavailable, {limit}.");
        for node in unavailable {
            let mut symptom = nodes::describe_out_of_service(context, node);
            if let Some(text) = &mut symptom.observation {
                text.push_str(&rule);
            }
            findings.troubles.add(classify_unavailable(node), Some(name), symptom);
        }
        return RolloutPhase::Stuck;
    }
    if may_be_moving_unseen(context, pool) {
        return RolloutPhase::Updating;
    }
    findings
        .caveats
        .add(OpenQuestion::PoolNotMoving { pool: name.to_owned(), nodes_behind: count_behind(&state.nodes) });
    RolloutPhase::Unknown
}

fn classify_unavailable(node: &ManagedNode<'_>) -> FailureClass {
    match (node.status.not_ready, node.status.pressure) {
        (None, Some(pressure)) if pressure.name == "DiskPressure" => FailureClass::DiskFull,
        (None, None) => FailureClass::NodeCordoned,
        _ => FailureClass::NodeNotReady,
    }
}

/// Whether the rollout may be going on although no node in the inputs is updating. The controller may be about to
/// pick a node, or may have picked one that the inputs lack.
fn may_be_moving_unseen(context: &TriageContext<'_>, pool: &Pool) -> bool {
    let target_created = pool.target_render().and_then(|name| context.render_created(name));
    if context.clock.is_within(target_created, 1) {
        return true;
    }
    let Some(updating) = status::find_condition(&pool.object, "Updating").filter(|condition| condition.is_true) else {
        return false;
    };
    let last_node_back = context.survey.nodes_in_pool(pool.name()).filter_map(|node| node.status.ready_since).max();
    let last_move = target_created.max(updating.since()).max(last_node_back);
    lacks_nodes(context, pool) || context.clock.is_within(last_move, PICK_MINUTES)
}

/// Decides the phase of a pool whose nodes in the inputs are all on the target. Its counts may reveal other nodes.
fn examine_updated_pool(
    context: &TriageContext<'_>,
    pool: &Pool,
    state: &PoolState,
    findings: &mut TriageFindings,
) -> RolloutPhase {
    if context.survey.nodes.is_empty() {
        let is_updating = status::find_condition(&pool.object, "Updating").is_some_and(|condition| condition.is_true);
        return if is_updating { RolloutPhase::Updating } else { RolloutPhase::Unknown };
    }
    let name = pool.name();
    let at_hand = context.survey.nodes_in_pool(name).count();
    let machines = status_count(pool, "machineCount").unwrap_or(at_hand);
    let shortfall = |key| status_count(pool, key).map_or(0, |number| machines.saturating_sub(number));
    let unavailable = status_count(pool, "unavailableMachineCount").unwrap_or(0).max(shortfall("readyMachineCount"));
    let updated = machines - shortfall("updatedMachineCount");
    if updated < machines || unavailable > state.nodes.len() {
        findings.caveats.add(OpenQuestion::PoolCountsUnexplained {
            pool: name.to_owned(),
            machines,
            updated,
            not_ready: unavailable,
        });
        return RolloutPhase::Unknown;
    }
    if machines > at_hand {
        let absent = pluralize(machines - at_hand, "node");
        findings.notes.push(format!("The inputs lack {absent} of {name}, which the pool counts as updated and ready."));
    }
    if state.nodes.iter().all(|node| node.is_ready) { RolloutPhase::Healthy } else { RolloutPhase::Unknown }
}
