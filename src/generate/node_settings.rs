//! The configs of the kubelet and the container runtime.

use super::interface::{Context, Generator, Outcome, Reach, Read, Want};
use super::targeting::pools_of;
use crate::model::kind::Kind;
use crate::model::object::Object;

const READS: &[Read] = &[
    Read::every(Kind::KubeletConfig, &["spec"]),
    Read::every(Kind::ContainerRuntimeConfig, &["spec"]),
    Read::singleton(Kind::FeatureGate, &["spec", "status"]),
    Read::singleton(Kind::NodeConfig, &["spec"]),
];

pub static GENERATOR: Generator = Generator { reads: READS, run };

fn run(_: &mut Vec<Object>, context: &Context<'_>, outcome: &mut Outcome) {
    for edit in context.edits_of(READS) {
        let reach = match edit.object().kind {
            Kind::FeatureGate | Kind::NodeConfig => Reach::Everywhere,
            _ => Reach::of(edit.versions().flat_map(|version| pools_of(version, context.pools))),
        };
        outcome.gap(edit, reach, Want::Generator);
    }
}
