//! What a node goes through from one render to the next.

pub mod impact;
pub mod transition;
