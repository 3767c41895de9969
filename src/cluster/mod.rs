//! This module models a cluster's state and history, and is the one place that predicts a pool's render.
//!
//! `evidence` builds a [`Cluster`] from the inputs. A `Cluster` takes edits, runs the generators, and gives a
//! `PoolPrediction` for each pool. `release` detects the version, and `CandidateReleases` holds the releases that fit
//! it. A question that is asked of all of them gives a `PerRelease`. `journal` and `clock` tell what happened when.
//! `overrides` says where a site's configs replace the operator's own entries.

pub mod candidates;
pub mod clock;
pub mod evidence;
pub mod journal;
pub mod membership;
pub mod overrides;
pub mod patch;
pub mod per_release;
pub mod policy_merge;
pub mod pools;
pub mod prediction;
pub mod release;
mod stand_in;
mod state;

pub use state::Cluster;
