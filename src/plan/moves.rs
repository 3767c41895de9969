//! Nodes that reach a pool's render from somewhere else than its last one.

use std::collections::BTreeMap;

use super::assumptions::AssumedChanges;
use super::proposal::{ClusterStates, ProposedChange};
use crate::cluster::Cluster;
use crate::cluster::membership::{self, PoolMembership};
use crate::cluster::prediction::PoolPrediction;
use crate::generate::edit::ObjectEdit;
use crate::model::caveat::CaveatReason;
use crate::model::kind::ObjectKind;
use crate::model::names::{self, TEMPLATED_POOLS};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::target::ConfigTarget;
use crate::update::impact::UpdateImpact;
use crate::update::transition::PoolTransition;

pub struct NodeMove {
    /// The pool that they leave. `None` for the pool's own nodes, which a pause has held back.
    pub from: Option<String>,
    pub nodes: Option<usize>,
    pub impact: UpdateImpact,
}

/// The pool that nodes leave, and how many they are.
type Arrival = (String, Option<usize>);

pub(super) fn into(prediction: &PoolPrediction, states: &ClusterStates, proposal: &ProposedChange) -> Vec<NodeMove> {
    let ClusterStates { before, after, .. } = states;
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
        let transition = PoolTransition::from_pool(&before.pool(&from).ok()?, before, after, prediction);
        let impact = AssumedChanges::find(&transition, states, proposal).added_to(transition.impact?);
        Some(NodeMove { from: Some(from), nodes, impact })
    };
    let mut moves: Vec<NodeMove> = arrivals.into_iter().filter_map(moved).collect();
    moves.extend(unpaused(prediction, states));
    moves
}

fn by_nodes(prediction: &PoolPrediction, ClusterStates { before, after, .. }: &ClusterStates) -> Vec<Arrival> {
    let name = prediction.pool().name();
    let formerly: BTreeMap<&str, &KubeObject> =
        before.objects().with_kind(ObjectKind::Node).map(|node| (node.name(), node)).collect();
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for node in membership::nodes_in_pool(name, after.objects(), after.pools(), after.release()) {
        if let Some(PoolMembership::In(former)) =
            formerly.get(node.name()).map(|node| membership::pool_of_node(node, before.pools(), before.release()))
            && former.name() != name
        {
            *counts.entry(former.name()).or_default() += 1;
        }
    }
    counts.into_iter().map(|(from, count)| (from.to_owned(), Some(count))).collect()
}

/// Without the nodes, a custom pool that goes gives its nodes to the workers, and one whose node selector changes may
/// give some and take others.
fn by_pools(prediction: &PoolPrediction, states: &ClusterStates) -> Vec<Arrival> {
    let (name, mut arrivals) = (prediction.pool().name(), Vec::new());
    for edit in states.edits.iter() {
        let (object, is_custom) = (edit.object(), !TEMPLATED_POOLS.contains(&edit.object().name()));
        match edit {
            ObjectEdit::Deleted(_) if object.kind == ObjectKind::Pool && is_custom && name == "worker" => {
                let count = object.status().get("machineCount").as_int().and_then(|count| usize::try_from(count).ok());
                arrivals.push((object.name().to_owned(), count));
            }
            ObjectEdit::Changed { .. }
                if object.kind == ObjectKind::Pool && is_custom && edit.changes("spec.nodeSelector") =>
            {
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
fn by_manifests(prediction: &PoolPrediction, states: &ClusterStates) -> Vec<Arrival> {
    let pool_of = |node: Option<&KubeObject>, cluster: &Cluster| match node
        .map(|node| membership::pool_of_node(node, cluster.pools(), cluster.release()))
    {
        Some(PoolMembership::In(pool)) => Some(pool.name().to_owned()),
        Some(PoolMembership::Contested(_)) => None,
        Some(PoolMembership::Unmanaged) | None => Some("worker".to_owned()),
    };
    let (name, mut counts) = (prediction.pool().name(), BTreeMap::<String, usize>::new());
    for edit in
        states.edits.iter().filter(|edit| edit.new_object().is_some_and(|object| object.kind == ObjectKind::Node))
    {
        // No node joins the control plane by a label.
        if pool_of(edit.new_object(), &states.after).as_deref() == Some(name)
            && !names::boots_from_bootstrap(name)
            && let Some(from) = pool_of(edit.old_object(), &states.before).filter(|from| from != name)
        {
            *counts.entry(from).or_default() += 1;
        }
    }
    counts.into_iter().map(|(from, count)| (from, Some(count))).collect()
}

/// Ending a pause lets through whatever was rendered during it.
fn unpaused(prediction: &PoolPrediction, ClusterStates { before, after, .. }: &ClusterStates) -> Option<NodeMove> {
    let (pool, former) = (prediction.pool(), before.pool(prediction.pool().name()).ok()?);
    if !former.is_paused()
        || pool.is_paused()
        || former.completed_render().is_some() && former.completed_render() == former.target_render()
    {
        return None;
    }
    let new = &prediction.without_refused()?.spec;
    let running =
        former.completed_render().and_then(|name| before.objects().find_named(ObjectKind::MachineConfig, name));
    let mut impact = UpdateImpact::on_pool(
        running.map_or(new, KubeObject::spec),
        new,
        prediction.release(),
        after.objects(),
        pool.name(),
    );
    if running.is_none() {
        impact.assume_reboot(ConfigTarget::field("spec.paused"), CaveatReason::RunningRenderAbsent);
    }
    let count = |field| former.object.status().get(field).as_int();
    let waiting = count("machineCount").map(|all| all.saturating_sub(count("updatedMachineCount").unwrap_or(0)));
    Some(NodeMove { from: None, nodes: waiting.and_then(|count| usize::try_from(count).ok()), impact })
}
