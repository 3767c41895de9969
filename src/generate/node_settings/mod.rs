//! When the operator writes the configs of the kubelet and the container runtime. [`super::kubelet`] and
//! [`super::runtime`] know what is in them.

mod basis;
mod drift;
mod requested;
mod standard;

use super::edit::Edit;
use super::interface::{Context, Generator, Outcome, Reach, Read, Want};
use super::made::Obstacle;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::release::Feature;
use basis::Basis;
pub use requested::Request;

const GATES: Read = Read::singleton(Kind::FeatureGate, &["spec", "status"]);
const NODE: Read = Read::singleton(Kind::NodeConfig, &["spec.cgroupMode", "spec.workerLatencyProfile"]);
const TLS: Read = Read::singleton(Kind::ApiServer, &["spec.tlsSecurityProfile"]);
const KUBELET: Read = Read::every(Kind::KubeletConfig, &["spec"]);
const RUNTIME: Read = Read::every(Kind::ContainerRuntimeConfig, &["spec"]);

pub static GENERATOR: Generator = Generator { reads: &[GATES, NODE, TLS, KUBELET, RUNTIME], run };

/// The edits of the objects that bear on every pool's kubelet.conf.
struct Triggers<'a> {
    gates: Option<&'a Edit>,
    node: Option<&'a Edit>,
    tls: Option<&'a Edit>,
}

impl<'a> Triggers<'a> {
    fn all(&self) -> impl Iterator<Item = &'a Edit> + use<'a> {
        [self.gates, self.node, self.tls].into_iter().flatten()
    }
}

fn run(objects: &mut Vec<Object>, context: &Context<'_>, outcome: &mut Outcome) {
    let edit_of = |read: &Read| context.edits.iter().rfind(|edit| context.touches(edit, read));
    let mut triggers = Triggers { gates: edit_of(&GATES), node: edit_of(&NODE), tls: None };
    if context.release().has(Feature::TLS_PROFILE_IN_TEMPLATES) {
        triggers.tls = edit_of(&TLS);
    }
    drift::report(triggers.all().chain(context.edits_of(&[KUBELET])), objects, context, outcome);
    let basis = Basis::of(objects, context);
    standard::write(objects, &basis, &mut triggers, context, outcome);
    for read in [&KUBELET, &RUNTIME] {
        requested::write(read, objects, &basis, &triggers, context, outcome);
    }
}

/// A config was not made. That is a refusal, or else a gap for each edit that called for the config.
fn report<'a>(obstacle: Obstacle, causes: impl Iterator<Item = &'a Edit>, reach: &Reach, outcome: &mut Outcome) {
    let mut causes = causes.peekable();
    match obstacle {
        Obstacle::Refused(refusal) => outcome.refuse(*refusal, reach.clone(), causes.peek().is_some()),
        Obstacle::Lacking(why) if causes.peek().is_none() => outcome.lack(reach.clone(), why),
        Obstacle::Lacking(why) => causes.for_each(|edit| outcome.gap(edit, reach.clone(), Want::Input(why.clone()))),
    }
}
