//! mclens explains and prevents OpenShift's `rendered-master-<hash> not found`.
//!
//! The product is the command line; this library exists to be called by its `main`. Data flows down the list of
//! modules, and each uses only those above it.

mod model;

mod content;

mod logs;

mod input;

mod render;

mod payload;

mod generate;

mod cluster;

mod diff;

mod update;

mod inspect;

mod check;

mod explain;

mod triage;

mod plan;

mod report;

mod cli;

#[cfg(test)]
mod testing;

/// Runs the command line that the process was started with.
pub fn run() -> std::process::ExitCode {
    cli::run()
}
