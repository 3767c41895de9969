//! Nodes that reach a pool's render from somewhere else than its last one.

use std::collections::BTreeMap;

use super::assumptions::Assumptions;
use super::proposal::{Proposal, States};
use crate::cluster::Cluster;
use crate::cluster::membership::{self, Membership};
use crate::cluster::prediction::Prediction;
use crate::generate::edit::Edit;
use crate::model::kind::Kind;
use crate::model::names::{self, OPERATORS_POOLS};
use crate::model::object::{Object, Objects};
use crate::model::target::Target;
use crate::update::impact::Impact;
use crate::update::transition::Transition;

pub struct Move {
    /// The pool that they leave. `None` for the pool's own nodes, which a pause has held back.
    pub from: Option<String>,
    pub nodes: Option<usize>,
    pub impact: Impact,
}

/// The pool that nodes leave, and how many they are.
type Arrival = (String, Option<usize>);

pub(super) fn into(prediction: &Prediction, states: &States, proposal: &Proposal) -> Vec<Move> {
    let States { before, after, .. } = states;
    let arrivals = if states.has_all_nodes {
        by_nodes(prediction, states)
    } else {
        let by_pools = by_pools(prediction, states);
        let is_counted = |(from, _): &Arrival| by_pools.iter().any(|(known, _)| known == from);
        let by_manifests: Vec<Arrival> =
            by_manifests(prediction, states).into_iter().filter(|one| !is_counted(one)).collect();
        [by_pools, by_manifests].concat()
    };
    let moved = |(from, nodes): Arrival| {
        let transition = Transition::from_pool(&before.pool(&from).ok()?, before, after, prediction);
        let impact = Assumptions::of(&transition, states, proposal).added_to(transition.impact?);
        Some(Move { from: Some(from), nodes, impact })
    };
    let mut moves: Vec<Move> = arrivals.into_iter().filter_map(moved).collect();
    moves.extend(unpaused(prediction, states));
    moves
}

fn by_nodes(prediction: &Prediction, States { before, after, .. }: &States) -> Vec<Arrival> {
    let name = prediction.pool().name();
    let formerly: BTreeMap<&str, &Object> =
        before.objects().of_kind(Kind::Node).map(|node| (node.name(), node)).collect();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for node in membership::nodes_of(name, after.objects(), after.pools(), after.release()) {
        if let Some(Membership::In(former)) =
            formerly.get(node.name()).map(|node| membership::of(node, before.pools(), before.release()))
            && former.name() != name
        {
            *counts.entry(former.name()).or_default() += 1;
        }
    }
    counts.into_iter().map(|(from, count)| (from.to_owned(), Some(count))).collect()
}

/// Without the nodes, a custom pool that goes gives its nodes to the workers, and one whose node selector changes may
/// give some and take others.
fn by_pools(prediction: &Prediction, states: &States) -> Vec<Arrival> {
    let (name, mut arrivals) = (prediction.pool().name(), Vec::new());
    for edit in states.edits.iter() {
        let (object, is_custom) = (edit.object(), !OPERATORS_POOLS.contains(&edit.object().name()));
        match edit {
            Edit::Deleted(_) if object.kind == Kind::Pool && is_custom && name == "worker" => {
                let count = object.status().get("machineCount").as_int().and_then(|count| usize::try_from(count).ok());
                arrivals.push((object.name().to_owned(), count));
            }
            Edit::Changed { .. } if object.kind == Kind::Pool && is_custom && edit.changes("spec.nodeSelector") => {
                if name == "worker" {
                    arrivals.push((object.name().to_owned(), None));
                } else if name == object.name() {
                    arrivals.push(("worker".to_owned(), None));
                }
            }
            _ => {}
        }
    }
    arrivals
}

/// A node's manifest has only some of its labels, so a node that no pool selects by those is taken for a worker.
fn by_manifests(prediction: &Prediction, states: &States) -> Vec<Arrival> {
    let pool_of = |node: Option<&Object>, cluster: &Cluster| match node
        .map(|node| membership::of(node, cluster.pools(), cluster.release()))
    {
        Some(Membership::In(pool)) => Some(pool.name().to_owned()),
        Some(Membership::Contested(_)) => None,
        Some(Membership::Unmanaged) | None => Some("worker".to_owned()),
    };
    let (name, mut counts) = (prediction.pool().name(), BTreeMap::<String, usize>::new());
    for edit in states.edits.iter().filter(|edit| edit.now().is_some_and(|object| object.kind == Kind::Node)) {
        // No node joins the control plane by a label.
        if pool_of(edit.now(), &states.after).as_deref() == Some(name)
            && !names::boots_from_bootstrap(name)
            && let Some(from) = pool_of(edit.old(), &states.before).filter(|from| from != name)
        {
            *counts.entry(from).or_default() += 1;
        }
    }
    counts.into_iter().map(|(from, count)| (from, Some(count))).collect()
}

/// Ending a pause lets through whatever was rendered during it.
fn unpaused(prediction: &Prediction, States { before, after, .. }: &States) -> Option<Move> {
    let (pool, former) = (prediction.pool(), before.pool(prediction.pool().name()).ok()?);
    if !former.is_paused() || pool.is_paused() || former.settled().is_some() && former.settled() == former.target() {
        return None;
    }
    let new = &prediction.without_refused()?.spec;
    let running = former.settled().and_then(|name| before.objects().named(Kind::MachineConfig, name));
    let mut impact =
        Impact::on_pool(running.map_or(new, Object::spec), new, prediction.release(), after.objects(), pool.name());
    if running.is_none() {
        impact.assume_reboot(Target::field("spec.paused"), "the render that the nodes run is not at hand");
    }
    let count = |field| former.object.status().get(field).as_int();
    let waiting = count("machineCount").map(|all| all.saturating_sub(count("updatedMachineCount").unwrap_or(0)));
    Some(Move { from: None, nodes: waiting.and_then(|count| usize::try_from(count).ok()), impact })
}
