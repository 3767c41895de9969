//! From the operator's inputs to source configs.

pub mod registries;
