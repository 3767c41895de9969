//! This module turns a pool's MachineConfigs into the rendered MachineConfig and its name, as the operator does.
//!
//! A `SourceConfigSet` holds a cluster's source MachineConfigs. Each is validated and converted once, into a
//! `PreparedSource`. `PoolRenderInputs` gathers the sources and OS images of one pool, and merges and hashes them into
//! a `RenderedConfig`. Where the operator would refuse, there is a `Refusal` instead. `RenderProvenance` says which
//! source set each part of a render, and `NameCheck` says whether a stored render still hashes to its name.
//!
//! The modules form layers, and each uses only those of earlier layers:
//!
//! 1. `schema`, `spec_fields`, `ignition_version`, `renderer` and `emit` hold the basic facts and the YAML writer.
//! 2. `refusal` describes a broken rule.
//! 3. `decode` reads an Ignition config by the schema.
//! 4. `merge` merges configs, `prune` drops what the API server drops, and `name` hashes a spec.
//! 5. `validate` applies Ignition's rules, and `identify` checks the name of a stored render.
//! 6. `convert` brings a config to the version that the release writes.
//! 7. `source` prepares one MachineConfig.
//! 8. `sources`, `images` and `provenance` work on all the sources of a cluster or a pool.
//! 9. `combine` makes the rendered spec.
//! 10. `pool_inputs` makes a pool's render from all of these.

pub mod combine;
pub mod convert;
pub mod decode;
pub mod emit;
pub mod identify;
pub mod ignition_version;
pub mod images;
pub mod merge;
pub mod name;
pub mod pool_inputs;
pub mod provenance;
pub mod prune;
pub mod refusal;
pub mod renderer;
pub mod schema;
pub mod source;
pub mod sources;
pub mod spec_fields;
pub mod validate;

#[cfg(test)]
mod vector_tests;
