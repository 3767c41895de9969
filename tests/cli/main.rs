//! Tests that run the real binary as a user would. Those that need the corpus, a server or a browser are ignored here
//! and run by `.ci/run`.
#![allow(clippy::unwrap_used)]

mod archives;
mod browser;
mod cases;
mod causes;
mod caveats;
mod check;
mod ci_commands;
mod cluster;
mod corpus;
mod damaged;
mod diff;
mod docs;
mod drift;
mod explain;
mod formats;
mod generators;
mod harm;
mod history;
mod impact;
mod inspect;
mod joining;
mod layouts;
mod live;
mod masking;
mod plan;
mod programs;
mod proof;
mod release_image;
mod render;
mod repositories;
mod skipped;
mod support;
mod triage;
mod tuning;
mod upgrade;
