//! When the operator writes the configs of the kubelet and the container runtime. [`super::kubelet`] and
//! [`super::runtime`] know what is in them.

mod basis;
mod drift;
mod requested;
mod standard;

use super::config::GenerateError;
use super::edit::ObjectEdit;
use super::interface::{ConfigGenerator, GeneratorContext, GeneratorInput};
use super::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::release::ReleaseFeature;
use basis::KubeletBaseInputs;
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
    let edit_of = |read: &GeneratorInput| context.edits.iter().rfind(|edit| context.touches(edit, read));
    let mut triggers = ClusterWideEdits { gates: edit_of(&GATES), node: edit_of(&NODE), tls: None };
    if context.release().has(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES) {
        triggers.tls = edit_of(&TLS);
    }
    drift::report(triggers.all().chain(context.edits_of(&[KUBELET])), objects, context, outcome);
    let basis = KubeletBaseInputs::new(objects, context);
    standard::write(objects, &basis, &mut triggers, context, outcome);
    for read in [&KUBELET, &RUNTIME] {
        requested::write(read, objects, &basis, &triggers, context, outcome);
    }
}

/// A config was not made. That is a refusal, or else a caveat for each edit that called for the config.
fn report<'a>(
    obstacle: GenerateError,
    causes: impl Iterator<Item = &'a ObjectEdit>,
    reach: &AffectedPools,
    outcome: &mut GeneratorOutcome,
) {
    let mut causes = causes.peekable();
    match obstacle {
        GenerateError::Refused(refusal) => outcome.refuse(*refusal, reach.clone(), causes.peek().is_some()),
        GenerateError::NotSimulated(why) if causes.peek().is_none() => outcome.leave_out_config(reach.clone(), why),
        GenerateError::NotSimulated(why) => {
            causes.for_each(|edit| outcome.leave_out_edit(edit, reach.clone(), why.clone()))
        }
    }
}
