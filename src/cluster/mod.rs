//! A cluster's state, its release, and its pools with their nodes.

pub mod membership;
pub mod pools;
pub mod release;
