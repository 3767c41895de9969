//! Tests that run the real binary as a user would. Those that need the corpus, a server or a browser are ignored here
//! and run by `.ci/run`.
#![allow(clippy::unwrap_used)]

mod archives;
mod browser;
mod check;
mod corpus;
mod damaged;
mod diff;
mod docs;
mod explain;
mod formats;
mod history;
mod inspect;
mod layouts;
mod live;
mod render;
mod support;
mod triage;
