//! Looking at what the inputs hold: the release, a pool's render, its history, and what is in a config.

pub mod comparison;
pub mod drift;
pub mod extract;
pub mod history;
pub mod listing;
pub mod lookup;
pub mod preview;
pub mod verify;
