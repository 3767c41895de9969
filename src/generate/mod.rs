//! From the operator's inputs to source configs.

pub mod controller_config;
pub mod feature_map;
pub mod kubelet;
pub mod made;
pub mod registries;
pub mod runtime;
pub mod selection;
pub mod templates;

#[cfg(test)]
mod vector_tests;
