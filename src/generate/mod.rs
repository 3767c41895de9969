//! From the operator's inputs to source configs.

pub mod controller_config;
pub mod edit;
pub mod feature_map;
pub mod feeds;
mod foreign;
pub mod interface;
pub mod kubelet;
pub mod made;
pub mod node_settings;
pub mod registries;
pub mod runtime;
pub mod selection;
mod stock;
pub mod targeting;
pub mod templates;
mod unplaced;

#[cfg(test)]
mod vector_tests;

use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::words::distinct;
use interface::{Context, Generator, Outcome, Read};

/// In the order in which they run: each starts from the configs of those before it.
static GENERATORS: [&Generator; 5] =
    [&stock::GENERATOR, &node_settings::GENERATOR, &registries::GENERATOR, &foreign::GENERATOR, &unplaced::GENERATOR];

/// Brings the generated configs among `objects` in line with the edits in `context`.
pub fn run(objects: &mut Vec<Object>, context: &Context<'_>) -> Outcome {
    let mut outcome = Outcome::default();
    for generator in GENERATORS {
        (generator.run)(objects, context, &mut outcome);
    }
    outcome
}

/// All that any generator reads.
pub fn reads() -> impl Iterator<Item = &'static Read> {
    GENERATORS.iter().flat_map(|generator| generator.reads)
}

pub fn kinds() -> Vec<Kind> {
    distinct(reads().map(|read| read.kind))
}

/// Whether `object` says anything that a generator reads.
pub fn is_input(object: &Object) -> bool {
    reads().any(|read| read.is_set_in(object))
}
