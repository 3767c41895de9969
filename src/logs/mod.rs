//! Log lines and pasted messages to typed events and classes of failure.

pub mod log;
pub mod mention;
pub mod message;
