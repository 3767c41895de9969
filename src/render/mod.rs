//! This module turns a pool's MachineConfigs into the rendered MachineConfig and its name, as the operator does.
//!
//! A `SourceConfigSet` holds a cluster's source MachineConfigs. Each is validated and converted once, into a
//! `PreparedSource`. `PoolRenderInputs` gathers the sources and OS images of one pool, and merges and hashes them into
//! a `RenderedConfig`. Where the operator would refuse, there is a `Refusal` instead. `RenderProvenance` says which
//! source set each part of a render, and `NameCheck` says whether a stored render still hashes to its name.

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
