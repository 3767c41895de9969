//! This module works out what a node goes through from one render to the next.
//!
//! `impact` compares two specs and gives an `UpdateImpact`. `transition` does so for one pool of a cluster before and
//! after a change, as a `PoolTransition`.

pub mod impact;
pub mod transition;
