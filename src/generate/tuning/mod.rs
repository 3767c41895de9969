//! This generator simulates the Node Tuning Operator, which makes configs from PerformanceProfiles and Tuneds.
//!
//! | Object | From | How exactly |
//! |---|---|---|
//! | KubeletConfig `performance-<name>` | a profile | exactly, in [`kubelet_config`] |
//! | `01-<pool>-cpu-partitioning` | the Infrastructure | exactly, from the release's assets, in [`partitioning`] |
//! | `50-performance-<name>` | a profile | exactly if the old config has the text, in [`rewrite`] |
//! | `50-nto-<pool>` | Tuneds and profiles | only the arguments that are spelt out, in [`arguments`] |
//!
//! Where the bytes are unknown but the change is certain, `check` and `plan` get a stand-in config that shows the
//! change, and a caveat keeps the render from having a name. Other commands get the caveat alone.

pub mod arguments;
pub mod catalog;
mod change;
pub mod conditions;
pub mod differences;
pub mod entries;
pub mod kernel_config;
pub mod kubelet_config;
pub mod ownership;
pub mod partitioning;
pub mod profile;
mod profile_arguments;
pub mod profile_objects;
pub mod refusals;
pub mod rewrite;
#[cfg(test)]
mod tests;
pub mod tuned_profile;
#[cfg(test)]
mod vector_tests;

use super::interface::{ConfigGenerator, GeneratorContext, GeneratorInput};
use super::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::{SimulationObstacle, TuningObstacle};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::tree::JsonTree;
use change::TuningChange;

/// The annotation that marks a config whose bytes are not the operator's.
const STAND_IN_ANNOTATION: &str = "mclens/stand-in";

const READS: &[GeneratorInput] = &[
    GeneratorInput::every(ObjectKind::PerformanceProfile, &["spec", "metadata.annotations"]),
    GeneratorInput::every(ObjectKind::Tuned, &["spec"]),
];

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: READS, run };

fn run(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    partitioning::write(objects, context);
    if let Some(change) = TuningChange::new(objects, context, outcome) {
        profile_objects::write(objects, &change, outcome);
        kernel_config::write(objects, &change, outcome);
    }
    for config in objects.source_configs().filter(|config| is_stand_in(config)) {
        let pools = AffectedPools::from_pools(context.pools.iter().filter(|pool| pool.selects(config)));
        outcome.leave_out_config(pools, SimulationObstacle::Tuning(TuningObstacle::for_config(config.name())));
    }
}

fn is_stand_in(config: &KubeObject) -> bool {
    config.source == ObjectSource::Generated && config.annotation(STAND_IN_ANNOTATION).is_some()
}

fn mark_as_stand_in(config: &mut KubeObject) {
    let mut annotations = config.tree.at("metadata.annotations").clone();
    annotations.set(STAND_IN_ANNOTATION, "true");
    config.tree.set_at("metadata.annotations", annotations);
}

/// Returns the object of this name with a new spec. If `objects` have it already, it keeps its metadata.
fn with_new_spec(objects: &[KubeObject], kind: ObjectKind, name: &str, spec: JsonTree) -> KubeObject {
    let existing = objects.find_named(kind, name).cloned();
    let mut object = existing.unwrap_or_else(|| KubeObject::synthesize(kind, name, JsonTree::default(), "(generated)"));
    object.tree.set("spec", spec);
    KubeObject { source: ObjectSource::Generated, ..object }
}
