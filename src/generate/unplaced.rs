//! Edits that no pool at hand selects. Without a cluster's own pools that does not mean that they have no effect: a
//! custom pool may exist, and a label may have been put on a pool by hand.

use super::edit::ObjectEdit;
use super::interface::{ConfigGenerator, GeneratorContext};
use super::outcome::{AffectedPools, GeneratorCaveat, GeneratorOutcome};
use super::targeting;
use crate::model::caveat::{CaveatReason, SimulationObstacle};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::pool::{LabelSelector, Pool};
use crate::model::tree::JsonTree;

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: &[], run };

fn run(_: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let is_the_clusters =
        |pool: &KubeObject| pool.source == ObjectSource::ClusterDump || !pool.status().is_deeply_zero();
    if !context.is_running || context.pools.iter().any(|pool| is_the_clusters(&pool.object)) {
        return;
    }
    let is_unplaced = |object: &KubeObject| targeting::is_unplaced(object, context.pools);
    for edit in context.edits {
        let has_no_pool =
            |known: &GeneratorCaveat| known.is_about(edit) && known.pools == AffectedPools::Roles(Vec::new());
        let is_changed = edit.changes("spec") || edit.changes("metadata.labels");
        let changes_unplaced_object = is_changed && edit.versions().any(is_unplaced);
        if outcome.caveats.iter().any(has_no_pool)
            || changes_unplaced_object
            || changes_unknown_role(edit, context.pools)
        {
            outcome.caveats.retain(|known| !has_no_pool(known));
            let obstacle = SimulationObstacle::NoPoolSelectsIt;
            outcome.add_caveat(
                AffectedPools::Elsewhere,
                CaveatReason::EditNotSimulated { object: edit.object().into(), obstacle },
            );
        }
    }
}

/// Whether a node gains or loses a role that no pool at hand goes by.
fn changes_unknown_role(edit: &ObjectEdit, pools: &[Pool]) -> bool {
    let is_known = |label: &str| {
        let selector = |pool: &Pool| {
            LabelSelector::parse(pool.object.spec().get("nodeSelector")).is_ok_and(|own| own.mentions_label(label))
        };
        label.strip_prefix("node-role.kubernetes.io/").is_none_or(|role| {
            role == "control-plane" || pools.iter().any(|pool| pool.name() == role || selector(pool))
        })
    };
    let roles = |node: Option<&KubeObject>| {
        let labels = node.into_iter().flat_map(|node| node.labels().entries());
        JsonTree::map(labels.filter(|(label, _)| !is_known(label)).cloned())
    };
    edit.new_object().is_some_and(|node| node.kind == ObjectKind::Node)
        && roles(edit.old_object()) != roles(edit.new_object())
}
