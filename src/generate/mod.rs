//! From the operator's inputs to source configs.

pub mod controller_config;
pub mod kubelet;
pub mod registries;
pub mod runtime;
pub mod templates;
