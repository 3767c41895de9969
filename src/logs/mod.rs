//! Turns the machine-config operator's logs and messages into typed data. Nothing here opens a file.
//!
//! `log` condenses a log of any size into a `CondensedLog` of update steps and errors. `message` gives one error its
//! `FailureClass` and finds the things that it is about, as a `FailureMessage`. `mention` finds the messages that
//! report a missing render.

pub mod log;
pub mod mention;
pub mod message;
pub mod zeros;
