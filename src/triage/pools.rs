//! Each pool's phase, and what only its conditions and counts show.

use super::evidence::is_about_a_render;
use super::state::{Activity, Member, NodeState, Phase, PoolState};
use super::trouble::Symptom;
use super::{Case, Findings, nodes, progress};
use crate::logs::message::class::Class;
use crate::logs::message::tables::PoolRow;
use crate::logs::message::{Failure, Speaker};
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::pool::Pool;
use crate::model::status;
use crate::model::words::{count, distinct, listed};

/// The controller picks the next node within seconds. This leaves room for a dump that took a while.
const PICK_MINUTES: i64 = 10;

pub(super) fn examine(case: &Case<'_>, findings: &mut Findings) -> Vec<PoolState> {
    let survey = &case.survey;
    let mut states: Vec<PoolState> = survey.pools.iter().map(|pool| of_pool(case, pool, findings)).collect();
    let absent = distinct(
        survey.nodes.iter().filter_map(|node| node.pool.as_deref()).filter(|name| survey.pool(name).is_none()),
    );
    states.extend(absent.iter().map(|name| of_members(case, name)));
    let rows = case.request.bundle.reports.iter().flat_map(|(reports, _)| &reports.pasted.pools);
    for row in rows.rev() {
        if !states.iter().any(|state| state.name == row.name) {
            states.push(of_row(row));
        }
    }
    if !absent.is_empty() && findings.troubles.is_empty() && case.request.explanation.incidents.is_empty() {
        let names = listed(&absent, 4);
        findings.doubts.push(format!(
            "The inputs lack the MachineConfigPool of {names}, which may be paused or unable to render."
        ));
    }
    states.sort_by(|a, b| a.name.cmp(&b.name));
    states
}

fn number(pool: &Pool, key: &str) -> Option<usize> {
    pool.object.status().get(key).as_int().and_then(|number| number.try_into().ok())
}

fn is_moving(node: &NodeState) -> bool {
    node.activity <= Activity::Updating
}

/// What the nodes alone show.
fn of_members(case: &Case<'_>, name: &str) -> PoolState {
    let members = case.survey.members(name);
    let mut nodes: Vec<NodeState> = members.clone().filter_map(|node| progress::state(case, node)).collect();
    nodes.sort_by_key(|node| (node.activity.min(Activity::Done), node.is_ready && !node.is_cordoned));
    let (total, behind) = (members.count(), nodes.iter().filter(|node| node.activity != Activity::Done).count());
    PoolState {
        name: name.to_owned(),
        phase: if nodes.iter().any(is_moving) { Phase::Updating } else { Phase::Unknown },
        target: None,
        is_paused: false,
        progress: Some((total - behind, total)),
        nodes,
    }
}

fn of_row(row: &PoolRow) -> PoolState {
    PoolState {
        name: row.name.clone(),
        phase: if row.is_updating { Phase::Updating } else { Phase::Unknown },
        target: None,
        // From 4.7 a paused pool with an update waiting is neither.
        is_paused: !row.is_updated && !row.is_updating && !row.is_degraded,
        progress: row.counts.map(|counts| (counts.updated, counts.machines)),
        nodes: Vec::new(),
    }
}

fn of_pool(case: &Case<'_>, pool: &Pool, findings: &mut Findings) -> PoolState {
    let mut state = of_members(case, pool.name());
    (state.target, state.is_paused) = (pool.target().map(str::to_owned), pool.is_paused());
    let at_hand = case.survey.members(pool.name()).count();
    let machines = number(pool, "machineCount");
    let is_partial = machines.is_some_and(|machines| machines > at_hand);
    if is_partial || case.survey.nodes.is_empty() {
        state.progress = machines.map(|machines| (number(pool, "updatedMachineCount").unwrap_or(0), machines));
    }
    let is_stale = conditions(case, pool, findings);
    if is_stale && case.request.explanation.incidents.is_empty() {
        findings.notes.push(format!("The pool {} is still Degraded over a render that was missing.", pool.name()));
    }
    let is_explained = case.request.explanation.incidents.iter().any(|incident| incident.missing.pool == pool.name());
    let degraded = number(pool, "degradedMachineCount").unwrap_or(0);
    let has_failing = state.nodes.iter().any(|node| node.activity <= Activity::Unreconcilable);
    if degraded > 0 && !has_failing && !is_stale && !is_explained && !findings.troubles.has_pool(pool.name()) {
        let text = format!("The pool counts {}, and no node at hand says why.", count(degraded, "degraded machine"));
        findings.troubles.add(Class::Unclassified, Some(pool.name()), Symptom::of(None).observing(text));
    }
    state.phase = if is_explained || findings.troubles.has_pool(pool.name()) {
        Phase::Stuck
    } else if state.is_paused {
        findings.notes.extend(waiting_changes(&state));
        Phase::Paused
    } else if state.nodes.iter().any(is_moving) || is_building(pool) {
        Phase::Updating
    } else if state.nodes.iter().any(|node| node.activity != Activity::Done) {
        idle(case, pool, &state, is_partial, findings)
    } else {
        settled(case, pool, &state, findings)
    };
    state
}

/// Adds the troubles that the pool's conditions report and no node has. True if one is about a missing render.
fn conditions(case: &Case<'_>, pool: &Pool, findings: &mut Findings) -> bool {
    let mut raised: Vec<_> =
        status::conditions(&pool.object).filter(|own| own.holds && own.name.ends_with("Degraded")).collect();
    // The last only sums up the others.
    raised.sort_by_key(|condition| condition.name == "Degraded");
    let explained = || case.request.explanation.incidents.iter().map(|incident| &incident.missing);
    let (name, mut is_stale) = (pool.name(), false);
    for condition in raised {
        let (speaker, class) = match condition.name {
            "RenderDegraded" => (Speaker::Renderer, None),
            "ImageBuildDegraded" => (Speaker::Unknown, Some(Class::ImageBuild)),
            "PinnedImageSetsDegraded" => (Speaker::Unknown, Some(Class::PinnedImages)),
            _ => (Speaker::Unknown, None),
        };
        let is_of_nodes = speaker == Speaker::Unknown && class.is_none();
        let message = if condition.message.is_empty() { condition.reason } else { condition.message };
        for failure in Failure::all(message, speaker) {
            let is_covered = match &failure.node {
                Some(node) => {
                    findings.troubles.has_node(node) || explained().any(|missing| missing.nodes.contains(node))
                }
                None => is_stale || findings.troubles.has_pool(name) || explained().any(|missing| missing.pool == name),
            };
            if is_about_a_render(&failure.text) {
                is_stale = true;
            } else if failure.text.is_empty() && !(is_of_nodes && is_covered) {
                let symptom =
                    Symptom::of(None).observing(format!("Its {} condition is true, with no message.", condition.name));
                findings.troubles.add(class.unwrap_or(failure.class), Some(name), symptom);
            } else if !(is_of_nodes && is_covered) {
                let class = class.filter(|_| failure.class != Class::DiskFull).unwrap_or(failure.class);
                findings.troubles.add(class, Some(name), Symptom::reporting(failure));
            }
        }
    }
    is_stale
}

fn waiting_changes(state: &PoolState) -> Option<String> {
    let (name, node) = (&state.name, &state.nodes.iter().find(|node| node.activity == Activity::Waiting)?.name);
    Some(format!(
        "Unpausing {name} starts its update, with any reboots. `mclens diff {node} {name} --in …` shows what waits."
    ))
}

fn is_building(pool: &Pool) -> bool {
    status::conditions(&pool.object).any(|condition| {
        condition.holds && matches!(condition.name, "Building" | "BuildPending")
            || condition.name == "Updating" && condition.message.starts_with("Pool is waiting for")
    })
}

/// Some nodes are behind, and none is updating.
fn idle(case: &Case<'_>, pool: &Pool, state: &PoolState, is_partial: bool, findings: &mut Findings) -> Phase {
    let members: Vec<&Member<'_>> = case.survey.members(pool.name()).collect();
    let out: Vec<&&Member<'_>> = members.iter().filter(|node| node.status.is_out_of_service()).collect();
    let waiting = || state.nodes.iter().filter(|node| node.activity == Activity::Waiting);
    let limit = pool.max_unavailable(state.progress.map_or(members.len(), |(_, total)| total));
    let is_passed_over = |node: &NodeState| out.iter().any(|own| own.status.name == node.name);
    if waiting().next().is_some() && (out.len() >= limit || waiting().all(is_passed_over)) {
        for node in &out {
            let class = match (node.status.not_ready, node.status.pressure) {
                (None, Some(pressure)) if pressure.name == "DiskPressure" => Class::DiskFull,
                (None, None) => Class::NodeCordoned,
                _ => Class::NodeNotReady,
            };
            let mut symptom = nodes::out_of_service(case, node);
            let rule =
                format!(" The controller passes such a node over, and counts it against maxUnavailable, {limit}.");
            symptom.observed.iter_mut().for_each(|text| *text += &rule);
            findings.troubles.add(class, Some(pool.name()), symptom);
        }
        return Phase::Stuck;
    }
    let render = pool.target().and_then(|name| case.request.bundle.objects.named(Kind::MachineConfig, name));
    let updating = status::condition(&pool.object, "Updating").filter(|own| own.holds);
    let back_in_service = members.iter().filter_map(|node| node.status.ready_since).max();
    let last_move =
        render.and_then(|render| render.created()).max(updating.and_then(|own| own.since())).max(back_in_service);
    if updating.is_some() && (is_partial || case.clock.is_within(last_move, PICK_MINUTES))
        || case.clock.is_within(render.and_then(|own| own.created()), 1)
    {
        return Phase::Updating;
    }
    let behind = count(state.nodes.iter().filter(|node| node.activity != Activity::Done).count(), "node");
    let name = pool.name();
    findings
        .doubts
        .push(format!("The pool {name} has {behind} off its target and none updating, and nothing at hand says why."));
    Phase::Unknown
}

/// Every node at hand is on the target. The pool's counts may know of others.
fn settled(case: &Case<'_>, pool: &Pool, state: &PoolState, findings: &mut Findings) -> Phase {
    let (name, at_hand) = (pool.name(), case.survey.members(pool.name()).count());
    let is_updating = status::condition(&pool.object, "Updating").is_some_and(|own| own.holds);
    let machines = number(pool, "machineCount").unwrap_or(at_hand);
    let lacking = |key| number(pool, key).map_or(0, |number| machines.saturating_sub(number));
    let unavailable = number(pool, "unavailableMachineCount").unwrap_or(0).max(lacking("readyMachineCount"));
    if case.survey.nodes.is_empty() {
        return if is_updating { Phase::Updating } else { Phase::Unknown };
    }
    if lacking("updatedMachineCount") > 0 || unavailable > state.nodes.len() {
        let updated = machines - lacking("updatedMachineCount");
        findings.doubts.push(format!(
            "The pool {name} counts {updated} of {machines} nodes updated and {unavailable} not ready, which the nodes at hand do not explain."
        ));
        return Phase::Unknown;
    }
    if machines > at_hand {
        let absent = count(machines - at_hand, "node");
        findings.notes.push(format!("The inputs lack {absent} of {name}, which the pool counts as updated and ready."));
    }
    if state.nodes.iter().all(|node| node.is_ready) { Phase::Healthy } else { Phase::Unknown }
}
