//! The configs that every pool gets: `97-` of the Node, `98-` of the FeatureGate, and those that nobody asked for.

use super::basis::{self, KubeletBaseInputs};
use super::{ClusterWideEdits, report};
use crate::generate::config::{GenerateError, GeneratedConfig};
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::{self, GeneratorContext};
use crate::generate::kubelet::{self, node};
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::generate::runtime;
use crate::model::caveat::{PredictionNote, SimulationObstacle};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;
use crate::render::spec_fields::KERNEL_ARGUMENTS;

/// Also takes out of `triggers` the edits that turn out to call for nothing, or for nothing that can be known.
pub(super) fn write(
    objects: &mut Vec<KubeObject>,
    basis: &KubeletBaseInputs,
    triggers: &mut ClusterWideEdits<'_>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    let refusals = basis.node().refusals(release);
    if !release.has(ReleaseFeature::NODE_GENERATORS) {
        let is_unread =
            context.renderer == Renderer::Bootstrap && !release.has(ReleaseFeature::BOOTSTRAP_READS_FEATURE_GATE);
        if !is_unread {
            triggers.all().for_each(|edit| {
                outcome.leave_out_edit(edit, AffectedPools::Everywhere, SimulationObstacle::NoGenerator)
            });
        }
        return;
    }
    // From 4.14 another operator turns the spec into the status, and only that is read.
    let lacks_status = |edit: &mut &ObjectEdit| {
        release.has(ReleaseFeature::GATES_FROM_STATUS) && edit.changes("spec") && !edit.changes("status")
    };
    if let Some(edit) = triggers.gates.take_if(lacks_status) {
        outcome.leave_out_edit(edit, AffectedPools::Everywhere, SimulationObstacle::FeatureGateStatusPending);
    }
    let is_jump = context.is_running && basis.former_node().is_some_and(|former| basis.node().is_ignored_after(former));
    if is_jump && triggers.node.take().is_some() {
        outcome.note(AffectedPools::Everywhere, PredictionNote::LatencyJumpIgnored);
    }
    let is_node_refused = release.has(ReleaseFeature::NODE_CONFIG_ALWAYS) && !refusals.is_empty();
    if is_node_refused {
        let is_edited = triggers.node.take().is_some();
        refusals.into_iter().for_each(|refusal| outcome.refuse(refusal, AffectedPools::Everywhere, is_edited));
    }
    for pool in context.pools {
        let is_fresh = is_fresh(objects, pool, context);
        if is_fresh {
            unasked(objects, pool, release, outcome);
        } else if triggers.all().next().is_none() {
            continue;
        }
        let start = basis.start(objects, pool, context);
        let configs =
            [start.clone().and_then(|start| start.node_config()), start.and_then(|start| start.feature_config())];
        for config in configs {
            match config {
                Ok(Some(made)) => {
                    let made = with_kept_arguments(made, objects, release);
                    interface::store_generated(objects, made, None);
                }
                Ok(None) => {}
                Err(GenerateError::Refused(refusal))
                    if is_node_refused && refusal.object.kind == ObjectKind::NodeConfig => {}
                Err(obstacle) => report(obstacle, triggers.all(), &AffectedPools::from_pools([pool]), outcome),
            }
        }
    }
}

/// Whether the operator has yet to make the pool's first configs, and has a real template to make them from.
fn is_fresh(objects: &[KubeObject], pool: &Pool, context: &GeneratorContext<'_>) -> bool {
    let has = |name: String| objects.find_named(ObjectKind::MachineConfig, &name).is_some();
    !context.is_running
        && has(basis::template_name(pool))
        && !basis::has_stand_in(objects, pool)
        && !has(kubelet::node_config_name(pool.name()))
        && !has(kubelet::feature_config_name(pool.name()))
}

fn unasked(objects: &mut Vec<KubeObject>, pool: &Pool, release: Release, outcome: &mut GeneratorOutcome) {
    for made in [
        kubelet::auto_sizing_disabled_config(pool.name(), release),
        runtime::crio_defaults_config(pool.name(), release),
    ]
    .into_iter()
    .flatten()
    {
        if objects.find_named(ObjectKind::MachineConfig, &made.name).is_none() {
            outcome.note(
                AffectedPools::from_pools([pool]),
                PredictionNote::LaterConfigIncluded { config: made.name.clone(), release },
            );
            interface::store_generated(objects, made, None);
        }
    }
}

/// The controller edits the kernel arguments of a config that exists, and does not replace them.
fn with_kept_arguments(mut made: GeneratedConfig, objects: &[KubeObject], release: Release) -> GeneratedConfig {
    if let Some(existing) = objects.find_named(ObjectKind::MachineConfig, &made.name) {
        let [old, fresh] =
            [existing.spec(), &made.spec].map(|spec| spec.get(KERNEL_ARGUMENTS).strings().collect::<Vec<_>>());
        if !old.is_empty() {
            let arguments =
                JsonTree::list(node::updated_arguments(&old, &fresh, release).into_iter().map(JsonTree::from));
            made.spec.set(KERNEL_ARGUMENTS, arguments);
        }
    }
    made
}
