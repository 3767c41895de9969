//! This file adds a caveat for each edit that no pool at hand selects, if the inputs lack the cluster's own pools.
//!
//! Such an edit may still have an effect: a custom pool may exist, or someone may have put a label on a pool by hand.

use super::edit::ObjectEdit;
use super::interface::{ConfigGenerator, GeneratorContext};
use super::outcome::{AffectedPools, GeneratorCaveat, GeneratorOutcome};
use super::targeting;
use crate::model::caveat::{CaveatReason, SimulationObstacle};
use crate::model::kind::ObjectKind;
use crate::model::names::NODE_ROLE_PREFIX;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::pool::{LabelSelector, Pool};
use crate::model::tree::JsonTree;

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: &[], run };

fn run(_: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let is_from_cluster =
        |pool: &KubeObject| pool.source == ObjectSource::ClusterDump || !pool.status().is_deeply_zero();
    if !context.is_running || context.pools.iter().any(|pool| is_from_cluster(&pool.object)) {
        return;
    }
    let is_unplaced = |object: &KubeObject| targeting::targets_unknown_pool(object, context.pools);
    for edit in context.edits {
        let has_no_pool =
            |caveat: &GeneratorCaveat| caveat.is_about(edit) && caveat.pools == AffectedPools::Roles(Vec::new());
        let is_changed = edit.changes("spec") || edit.changes("metadata.labels");
        let changes_unplaced_object = is_changed && edit.versions().any(is_unplaced);
        let has_caveat_without_pool = outcome.caveats.iter().any(has_no_pool);
        if has_caveat_without_pool || changes_unplaced_object || changes_unknown_role(edit, context.pools) {
            outcome.caveats.retain(|caveat| !has_no_pool(caveat));
            let obstacle = SimulationObstacle::NoPoolSelectsIt;
            outcome.add_caveat(
                AffectedPools::Elsewhere,
                CaveatReason::EditNotSimulated { object: edit.object().into(), obstacle },
            );
        }
    }
}

/// Whether a node gains or loses a role that none of `pools` selects.
fn changes_unknown_role(edit: &ObjectEdit, pools: &[Pool]) -> bool {
    let is_node = edit.new_object().is_some_and(|object| object.kind == ObjectKind::Node);
    is_node && unknown_role_labels(edit.old_object(), pools) != unknown_role_labels(edit.new_object(), pools)
}

fn unknown_role_labels(node: Option<&KubeObject>, pools: &[Pool]) -> JsonTree {
    let labels = node.into_iter().flat_map(|node| node.labels().entries());
    JsonTree::map(labels.filter(|(label, _)| is_unknown_role(label, pools)).cloned())
}

/// Whether `label` gives a node a role that no pool is named after and no pool's node selector mentions.
fn is_unknown_role(label: &str, pools: &[Pool]) -> bool {
    let Some(role) = label.strip_prefix(NODE_ROLE_PREFIX) else { return false };
    if role == "control-plane" {
        return false;
    }
    !pools.iter().any(|pool| pool.name() == role || node_selector_mentions(pool, label))
}

fn node_selector_mentions(pool: &Pool, label: &str) -> bool {
    LabelSelector::parse(pool.object.spec().get("nodeSelector")).is_ok_and(|selector| selector.mentions_label(label))
}
