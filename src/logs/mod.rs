//! Turns the machine-config operator's logs and messages into typed data. Nothing here opens a file.
//!
//! `scanner` takes a log of any size, and hands its lines to three readers. `log` condenses them into a `CondensedLog`
//! of update steps and errors, `joining` follows a machine that has no Node yet, and `mention` finds the messages that
//! report a missing render. `message` gives one error its `FailureClass` and finds the things that it is about, as a
//! `FailureMessage`.

pub mod joining;
pub mod log;
pub mod mention;
pub mod message;
mod pattern;
pub mod scanner;
pub mod zeros;
