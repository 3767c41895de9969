//! This generator adds what the release itself puts among an install's manifests on the bootstrap host: the status of
//! the FeatureGate, and the release's own image policies. It runs first, since the other generators read both. It also
//! reports the OS streams, which that host looks up in a registry.

use super::interface::{self, ConfigGenerator, GeneratorContext};
use super::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::{Assumption, CaveatReason, SimulationObstacle};
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::payload::feature_gates::GateStatusError;
use crate::render::refusal::{FieldFault, RefusalKind};
use crate::render::renderer::Renderer;

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: &[], run };

fn run(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let operator = context.operator;
    // A running cluster has these objects already, and a few loose manifests are no whole cluster.
    let is_whole_install = operator.install.is_some() || objects.last_with_kind(ObjectKind::ControllerConfig).is_some();
    if context.is_running || operator.templates.is_none() || !is_whole_install {
        return;
    }
    if needs_gate_status(objects, context) {
        add_gate_status(objects, context, outcome);
    }
    let gates = context.gates(objects);
    for policy in operator.payload.policies_for_install(objects, &gates) {
        add_policy(objects, policy, context.renderer);
    }
    let are_policies_read = gates.allow(ReleaseFeature::IMAGE_POLICIES);
    if operator.install.is_some() && are_policies_read && operator.payload.lacks_release_policy(objects, &gates) {
        outcome.leave_out_config(AffectedPools::Everywhere, SimulationObstacle::ReleaseImagePolicy);
    }
    if operator.install.is_some() && lacks_os_streams(objects, &gates, context) {
        outcome.leave_out_config(AffectedPools::Everywhere, SimulationObstacle::OsStreamsUnknown);
    }
}

/// Whether the bootstrap host takes the OS images from streams, and no OSImageStream among `objects` lists them.
fn lacks_os_streams(objects: &[KubeObject], gates: &FeatureGates, context: &GeneratorContext<'_>) -> bool {
    let has_streams = !context.operator.payload.is_okd() || context.release().has(ReleaseFeature::OKD_HAS_OS_STREAMS);
    let lists_streams = |streams: &KubeObject| !streams.status().get("availableStreams").is_zero();
    has_streams
        && gates.allow(ReleaseFeature::BOOTSTRAP_INSPECTS_OS_IMAGES)
        && !objects.with_kind(ObjectKind::OsImageStream).any(lists_streams)
}

/// Whether the release image is to give the gates, because the inputs do not hold the right ones.
fn needs_gate_status(objects: &[KubeObject], context: &GeneratorContext<'_>) -> bool {
    if let Some(install) = &context.operator.install {
        return install.takes_gates_from_release;
    }
    let can_give =
        context.operator.payload.manifests.is_some() && context.release().has(ReleaseFeature::GATES_FROM_STATUS);
    can_give && context.gates(objects).problem().is_some()
}

/// Gives the FeatureGate the status that the release has for its feature set.
pub(super) fn add_gate_status(
    objects: &mut Vec<KubeObject>,
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    let release = context.release();
    let mut gate = objects.find_named(ObjectKind::FeatureGate, "cluster").cloned().unwrap_or_else(|| {
        let spec = context.operator.install.as_ref().map(|install| install.requested_gates.clone());
        KubeObject::synthesize(
            ObjectKind::FeatureGate,
            "cluster",
            spec.unwrap_or_else(JsonTree::empty_map),
            "(generated)",
        )
    });
    match context.operator.payload.feature_gate_status(gate.spec(), release) {
        Ok(status) => {
            gate.tree.set("status", status);
            interface::store(objects, KubeObject { source: ObjectSource::Generated, ..gate });
            if !release.has(ReleaseFeature::GATES_IN_RELEASE_IMAGE) {
                outcome.add_caveat(AffectedPools::Everywhere, CaveatReason::Assumed(Assumption::BuiltInGates(release)));
            }
        }
        Err(GateStatusError::UnknownSet(name)) => {
            outcome.leave_out_config(AffectedPools::Everywhere, SimulationObstacle::NoGatesForSet(name));
        }
        Err(GateStatusError::InBothLists(name)) => {
            let route = "spec.customNoUpgrade";
            let rule = format!("the gate {name} is both enabled and disabled");
            let fault = FieldFault::new(RefusalKind::FeatureGate, route, gate.tree.line_at(route), rule);
            outcome.refuse(fault.in_object(&gate), AffectedPools::Everywhere, true);
        }
    }
}

/// Adds one of the release's policies, unless the inputs hold a copy. Another policy of the same name is read beside it
/// on the bootstrap host, and in a cluster the cluster version operator overwrites that one.
pub(super) fn add_policy(objects: &mut Vec<KubeObject>, policy: &KubeObject, renderer: Renderer) {
    if objects.iter().any(|object| object.identity() == policy.identity() && object.spec() == policy.spec()) {
        return;
    }
    let policy = KubeObject { source: ObjectSource::Generated, ..policy.clone() };
    match renderer {
        Renderer::Bootstrap => objects.push(policy),
        Renderer::Cluster => interface::store(objects, policy),
    }
}
