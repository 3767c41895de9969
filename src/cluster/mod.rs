//! A cluster's state, and the one place that predicts a pool's render.

pub mod candidates;
pub mod clock;
pub mod evidence;
pub mod journal;
pub mod membership;
pub mod patch;
pub mod per_release;
pub mod pools;
pub mod prediction;
pub mod release;
mod stand_in;
mod state;

pub use state::Cluster;
