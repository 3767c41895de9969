//! From the operator's inputs to source configs.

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
pub mod runtime;
pub mod selection;
mod stock;
pub mod targeting;
pub mod templates;
mod unplaced;

#[cfg(test)]
mod vector_tests;

use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::words::distinct;
use interface::{ConfigGenerator, GeneratorContext, GeneratorInput};
use outcome::GeneratorOutcome;

/// In the order in which they run: each starts from the configs of those before it.
static GENERATORS: [&ConfigGenerator; 5] =
    [&stock::GENERATOR, &node_settings::GENERATOR, &registries::GENERATOR, &foreign::GENERATOR, &unplaced::GENERATOR];

/// Brings the generated configs among `objects` in line with the edits in `context`.
pub fn run(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>) -> GeneratorOutcome {
    let mut outcome = GeneratorOutcome::default();
    for generator in GENERATORS {
        (generator.run)(objects, context, &mut outcome);
    }
    outcome
}

/// All that any generator reads.
pub fn reads() -> impl Iterator<Item = &'static GeneratorInput> {
    GENERATORS.iter().flat_map(|generator| generator.reads)
}

pub fn kinds() -> Vec<ObjectKind> {
    distinct(reads().map(|read| read.kind))
}

/// Whether `object` says anything that a generator reads.
pub fn is_input(object: &KubeObject) -> bool {
    reads().any(|read| read.is_set_in(object))
}
