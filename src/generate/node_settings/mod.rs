//! This generator decides when the operator writes the configs of the kubelet and the container runtime.
//! [`super::kubelet`] and [`super::runtime`] know what is in them.
//!
//! [`KubeletBaseInputs`] holds what every kubelet.conf starts from, and [`ClusterWideEdits`] the edits of those inputs.
//! [`RequestedSettings`] is what one KubeletConfig or ContainerRuntimeConfig asks for on top of that.

mod base_inputs;
mod build_mismatch;
mod requested;
mod standard;
mod unasked;

use super::config::GenerateError;
use super::edit::ObjectEdit;
use super::interface::{ConfigGenerator, GeneratorContext, GeneratorInput};
use super::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::release::ReleaseFeature;
use base_inputs::KubeletBaseInputs;
pub use requested::RequestedSettings;

const GATES: GeneratorInput = GeneratorInput::singleton(ObjectKind::FeatureGate, &["spec", "status"]);
const NODE: GeneratorInput =
    GeneratorInput::singleton(ObjectKind::NodeConfig, &["spec.cgroupMode", "spec.workerLatencyProfile"]);
const TLS: GeneratorInput = GeneratorInput::singleton(ObjectKind::ApiServer, &["spec.tlsSecurityProfile"]);
const KUBELET: GeneratorInput = GeneratorInput::every(ObjectKind::KubeletConfig, &["spec"]);
const RUNTIME: GeneratorInput = GeneratorInput::every(ObjectKind::ContainerRuntimeConfig, &["spec"]);

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: &[GATES, NODE, TLS, KUBELET, RUNTIME], run };

/// The edits of the objects that bear on every pool's kubelet.conf.
struct ClusterWideEdits<'a> {
    gates: Option<&'a ObjectEdit>,
    node: Option<&'a ObjectEdit>,
    tls: Option<&'a ObjectEdit>,
}

impl<'a> ClusterWideEdits<'a> {
    fn all(&self) -> impl Iterator<Item = &'a ObjectEdit> + use<'a> {
        [self.gates, self.node, self.tls].into_iter().flatten()
    }
}

fn run(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    let edit_of = |input: &GeneratorInput| context.edits.iter().rfind(|edit| context.touches(edit, input));
    let mut cluster_edits = ClusterWideEdits { gates: edit_of(&GATES), node: edit_of(&NODE), tls: None };
    if context.release().has(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES) {
        cluster_edits.tls = edit_of(&TLS);
    }
    build_mismatch::report_mismatch(
        cluster_edits.all().chain(context.edits_touching(&[KUBELET])),
        objects,
        context,
        outcome,
    );
    let base_inputs = KubeletBaseInputs::new(objects, context);
    standard::write(objects, &base_inputs, &mut cluster_edits, context, outcome);
    for input in [&KUBELET, &RUNTIME] {
        requested::write(input, objects, &base_inputs, &cluster_edits, context, outcome);
    }
}

/// Records that a config was not made: as a refusal, or else as a caveat for each edit that called for the config.
fn report_failure<'a>(
    error: GenerateError,
    causes: impl Iterator<Item = &'a ObjectEdit>,
    pools: &AffectedPools,
    outcome: &mut GeneratorOutcome,
) {
    let mut causes = causes.peekable();
    let has_cause = causes.peek().is_some();
    match error {
        GenerateError::Refused(refusal) => outcome.refuse(*refusal, pools.clone(), has_cause),
        GenerateError::NotSimulated(obstacle) if !has_cause => outcome.leave_out_config(pools.clone(), obstacle),
        GenerateError::NotSimulated(obstacle) => {
            for edit in causes {
                outcome.leave_out_edit(edit, pools.clone(), obstacle.clone());
            }
        }
    }
}
