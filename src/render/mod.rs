//! What the operator makes of a pool's MachineConfigs: validate, convert, merge, emit and hash.

pub mod combine;
pub mod convert;
pub mod decode;
pub mod emit;
pub mod identify;
pub mod images;
pub mod merge;
pub mod name;
pub mod provenance;
pub mod prune;
pub mod recipe;
pub mod refusal;
pub mod schema;
pub mod source;
pub mod sources;
pub mod spec_fields;
mod validate;

#[cfg(test)]
mod vector_tests;
