//! This file writes the configs that every pool gets: `97-` from the Node, `98-` from the FeatureGate, and those that
//! some releases add without any input.

use super::base_inputs::{self, KubeletBaseInputs};
use super::{ClusterWideEdits, report_failure, unasked};
use crate::generate::config::{GenerateError, GeneratedConfig};
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::{self, GeneratorContext};
use crate::generate::kubelet::{self, node};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::{PredictionNote, SimulationObstacle, UpgradeUnknown};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::{DatedChange, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::payload::build_date::ChangePresence;
use crate::render::renderer::Renderer;
use crate::render::spec_fields::KERNEL_ARGUMENTS;

/// Writes these configs for each pool that is new, upgraded or affected by `cluster_edits`.
///
/// It also takes out of `cluster_edits` those that turn out to have no effect, or an effect that cannot be known.
pub(super) fn write(
    objects: &mut Vec<KubeObject>,
    base_inputs: &KubeletBaseInputs,
    cluster_edits: &mut ClusterWideEdits<'_>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    let refusals = base_inputs.node().refusals(release);
    if !release.has(ReleaseFeature::NODE_GENERATORS) {
        let is_unread =
            context.renderer == Renderer::Bootstrap && !release.has(ReleaseFeature::BOOTSTRAP_READS_FEATURE_GATE);
        if !is_unread {
            for edit in cluster_edits.all() {
                outcome.leave_out_edit(edit, AffectedPools::Everywhere, SimulationObstacle::NoGenerator);
            }
        }
        return;
    }
    // From 4.14 another operator turns the spec into the status, and only that is read.
    let gate = objects.find_named(ObjectKind::FeatureGate, "cluster");
    let has_status_from_release = gate.is_some_and(|gate| gate.source == ObjectSource::Generated);
    let awaits_status = release.has(ReleaseFeature::GATES_FROM_STATUS) && !has_status_from_release;
    let lacks_status = |edit: &mut &ObjectEdit| awaits_status && edit.changes("spec") && !edit.changes("status");
    if let Some(edit) = cluster_edits.gates.take_if(lacks_status) {
        outcome.leave_out_edit(edit, AffectedPools::Everywhere, SimulationObstacle::FeatureGateStatusPending);
    }
    let is_latency_jump = context.is_running
        && base_inputs.former_node().is_some_and(|former| base_inputs.node().is_ignored_after(former));
    if is_latency_jump && cluster_edits.node.is_some() {
        cluster_edits.node = None;
        outcome.note(AffectedPools::Everywhere, PredictionNote::LatencyJumpIgnored);
    }
    let is_node_refused = release.has(ReleaseFeature::NODE_CONFIG_ALWAYS) && !refusals.is_empty();
    if is_node_refused {
        let is_edited = cluster_edits.node.take().is_some();
        for refusal in refusals {
            outcome.refuse(refusal, AffectedPools::Everywhere, is_edited);
        }
    }
    for pool in context.pools {
        if context.upgraded_from.is_some() || needs_first_configs(objects, pool, context) {
            unasked::add_configs(objects, pool, context, outcome);
        } else if cluster_edits.all().next().is_none() {
            continue;
        }
        let generator = base_inputs.generator_for_pool(objects, pool, context);
        let configs = [
            generator.clone().and_then(|generator| generator.node_config()),
            generator.and_then(|generator| generator.feature_config()),
        ];
        for config in configs {
            match config {
                Ok(Some(generated)) => {
                    let generated = with_kept_arguments(generated, objects, context, outcome);
                    interface::store_generated(objects, generated, None);
                }
                Ok(None) => {}
                Err(GenerateError::Refused(refusal))
                    if is_node_refused && refusal.object.kind == ObjectKind::NodeConfig => {}
                Err(error) => report_failure(error, cluster_edits.all(), &AffectedPools::from_pools([pool]), outcome),
            }
        }
    }
}

/// Whether the operator has yet to make the pool's first configs, and has a real template to make them from.
fn needs_first_configs(objects: &[KubeObject], pool: &Pool, context: &GeneratorContext<'_>) -> bool {
    let has = |name: String| objects.find_named(ObjectKind::MachineConfig, &name).is_some();
    !context.is_running
        && has(base_inputs::stock_config_name(pool))
        && !base_inputs::has_stand_in(objects, pool)
        && !has(kubelet::node_config_name(pool.name()))
        && !has(kubelet::feature_config_name(pool.name()))
}

/// Merges the kernel arguments of the existing config into `generated`, where the controller edits that list in place.
fn with_kept_arguments(
    mut generated: GeneratedConfig,
    objects: &[KubeObject],
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) -> GeneratedConfig {
    let Some(existing) = objects.find_named(ObjectKind::MachineConfig, &generated.name) else { return generated };
    let old: Vec<&str> = existing.spec().get(KERNEL_ARGUMENTS).strings().collect();
    let fresh: Vec<&str> = generated.spec.get(KERNEL_ARGUMENTS).strings().collect();
    let is_new_build = context.upgraded_from.is_some() && !context.operator.has_generated(existing);
    let merge = if is_new_build { node::merged_arguments } else { node::updated_arguments };
    let merged = merge(&old, &fresh, context.release());
    if merged == fresh {
        return generated;
    }
    let pools = AffectedPools::Roles(vec![generated.role.clone()]);
    if !is_new_build || keeps_config_of_old_build(pools, context, outcome) {
        let arguments = JsonTree::list(merged.into_iter().map(JsonTree::from));
        generated.spec.set(KERNEL_ARGUMENTS, arguments);
    }
    generated
}

/// Whether this build updates the `97-` config that an older one has left, and does not delete it first. If that is
/// not known, `pools` get a caveat.
fn keeps_config_of_old_build(
    pools: AffectedPools,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) -> bool {
    let release = context.release();
    let Some(change) = DatedChange::NODE_CONFIG_KEPT.into_iter().find(|change| change.belongs_to(release)) else {
        return !release.has(ReleaseFeature::RECREATES_NODE_CONFIG);
    };
    let presence = context.operator.payload.presence_of(change);
    if presence == ChangePresence::Unknown {
        outcome.add_caveat(pools, UpgradeUnknown::KernelArgumentsByDate(change.merged));
    }
    presence != ChangePresence::Absent
}
