//! This module simulates the controllers that generate MachineConfigs from other objects, such as a KubeletConfig.
//!
//! [`run_generators`] runs each [`ConfigGenerator`] in turn. A generator gets a [`GeneratorContext`], which holds the
//! operator's build and the user's edits, and changes the configs among a list of objects. What it refuses or cannot
//! simulate goes into the [`GeneratorOutcome`]. Each generator declares the fields that it reads as
//! [`GeneratorInput`]s.

pub mod config;
pub mod controller_config;
pub mod edit;
pub mod feeds;
mod foreign;
pub mod interface;
pub mod kubelet;
pub mod node_settings;
pub mod outcome;
pub mod registries;
mod release_objects;
pub mod runtime;
pub mod selection;
mod stock;
pub mod targeting;
pub mod templates;
pub mod tuning;
mod unknown_pools;
mod unsimulated;
pub mod upgrade;

#[cfg(test)]
mod vector_tests;

use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::words::distinct;
use interface::{ConfigGenerator, GeneratorContext, GeneratorInput};
use outcome::GeneratorOutcome;

/// The generators in the order in which they run. Each starts from the configs of those before it.
static GENERATORS: [&ConfigGenerator; 10] = [
    &upgrade::inputs::GENERATOR,
    &release_objects::GENERATOR,
    &tuning::GENERATOR,
    &stock::GENERATOR,
    &node_settings::GENERATOR,
    &registries::GENERATOR,
    &unsimulated::GENERATOR,
    &foreign::GENERATOR,
    &unknown_pools::GENERATOR,
    &upgrade::leftovers::GENERATOR,
];

/// Brings the generated configs among `objects` in line with the edits in `context`.
pub fn run_generators(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>) -> GeneratorOutcome {
    let mut outcome = GeneratorOutcome::default();
    for generator in GENERATORS {
        if outcome.derived_edits.is_empty() {
            (generator.run)(objects, context, &mut outcome);
        } else {
            let edits = [context.edits, &outcome.derived_edits].concat();
            (generator.run)(objects, &GeneratorContext { edits: &edits, ..*context }, &mut outcome);
        }
    }
    outcome
}

/// Returns the objects and fields that any generator reads.
pub fn generator_inputs() -> impl Iterator<Item = &'static GeneratorInput> {
    GENERATORS.iter().flat_map(|generator| generator.reads)
}

/// Returns the kinds that any generator reads, each once.
pub fn input_kinds() -> Vec<ObjectKind> {
    distinct(generator_inputs().map(|input| input.kind))
}

/// Whether `object` sets a field that a generator reads.
pub fn is_input(object: &KubeObject) -> bool {
    generator_inputs().any(|input| input.is_set_in(object))
}
