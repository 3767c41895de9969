//! This file covers the [`ForeignKind`]s, for which other operators write MachineConfigs or drain nodes. An edit that
//! reaches the nodes gets a caveat for their pools, and so counts as a reboot.

use super::edit::ObjectEdit;
use super::interface::{ConfigGenerator, GeneratorContext};
use super::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::SimulationObstacle;
use crate::model::foreign_kinds::{DisruptionTrigger, ForeignKind, NodeReach};
use crate::model::object::KubeObject;
use crate::model::pool::Pool;

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: &[], run };

#[expect(clippy::ptr_arg, reason = "all generators have one signature, and the others add objects")]
fn run(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let is_foreign = |object: &&KubeObject| ForeignKind::recognise(&object.tree).is_some();
    // These operators are installed later, so they have no part in an install's first render.
    if !context.is_running || !context.edits.iter().any(|edit| is_foreign(&edit.object())) {
        return;
    }
    let before: Vec<&KubeObject> = context.objects_before_edits(objects).into_iter().filter(is_foreign).collect();
    let after: Vec<&KubeObject> = objects.iter().filter(is_foreign).collect();
    for edit in context.edits {
        let Some(kind) = ForeignKind::recognise(&edit.object().tree) else { continue };
        if !may_disrupt_nodes(kind, edit, &before, &after) {
            continue;
        }
        for version in edit.versions() {
            let pools = affected_pools(kind, version, context.pools);
            outcome.leave_out_edit(edit, pools, SimulationObstacle::OtherOperator(kind.operator));
        }
    }
}

/// Whether the edit changes what its operator does to the nodes. `before` and `after` are all foreign objects.
fn may_disrupt_nodes(kind: &ForeignKind, edit: &ObjectEdit, before: &[&KubeObject], after: &[&KubeObject]) -> bool {
    if !edit.is_change() {
        return false;
    }
    let old = edit.old_object().map(|old| (kind.node_settings)(&old.tree, before)).unwrap_or_default();
    let new = edit.new_object().map(|new| (kind.node_settings)(&new.tree, after)).unwrap_or_default();
    let gains_setting = new.iter().any(|setting| !old.contains(setting));
    let loses_setting = old.iter().any(|setting| !new.contains(setting));
    match kind.trigger {
        DisruptionTrigger::AnyChange => gains_setting || loses_setting,
        DisruptionTrigger::NewSetting => gains_setting,
    }
}

fn affected_pools(kind: &ForeignKind, object: &KubeObject, pools: &[Pool]) -> AffectedPools {
    let is_worker_pool_with_nodes = |pool: &Pool| {
        pool.name() == "worker" && pool.object.status().get("machineCount").as_int().is_some_and(|count| count > 0)
    };
    let role = match kind.reach {
        NodeReach::AnyNode => None,
        NodeReach::Workers => pools.iter().any(is_worker_pool_with_nodes).then_some("worker"),
        NodeReach::Role(find_role) => find_role(&object.tree),
    };
    match pools.iter().find(|pool| Some(pool.name()) == role) {
        Some(pool) => AffectedPools::from_pools([pool]),
        None => AffectedPools::Everywhere,
    }
}
