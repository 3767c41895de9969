//! The search for a missing render, as `explain` and `recover` both run it.

use std::path::PathBuf;
use std::time::Duration;

use super::progress::Progress;
use super::session::Session;
use super::shared::seconds;
use crate::cluster::release::Detected;
use crate::explain::search::{Budget, MOST_CANDIDATES};
use crate::explain::{self, Explanation, Request};
use crate::input::bundle::Bundle;
use crate::model::names::RenderName;

#[derive(clap::Args)]
pub struct Evidence {
    /// Must-gathers, log bundles, node files, install directories, error text
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The missing render, if the inputs do not report it
    #[arg(long, value_name = "NAME", value_parser = render_name)]
    pub missing: Option<String>,
    /// How long to search for the lost render
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    budget: Duration,
}

fn render_name(text: &str) -> Result<String, String> {
    let name = text.trim().trim_matches(['"', '\'', '\\']);
    RenderName::parse(name)
        .map(|_| name.to_owned())
        .ok_or_else(|| "write the whole name: rendered-<pool>-<32 hex digits>".to_owned())
}

impl Evidence {
    pub fn explain(&self, session: &mut Session, bundle: &Bundle, detected: Option<&Detected>) -> Explanation {
        let line = Progress::start();
        let progress = |tried| line.show(|| format!("searching for the lost render: {tried} candidates"));
        let budget = Budget { time: self.budget, candidates: MOST_CANDIDATES, progress: Some(&progress) };
        let request = Request { missing: self.missing.as_deref(), detected, options: session.diff_options(), budget };
        let explanation = explain::explain(bundle, request);
        drop(line);
        for incident in &explanation.incidents {
            session.add_problems(&incident.problems);
            // The count depends on the machine, so it stays out of the report.
            if let Some(search) = incident.search.as_ref().filter(|_| incident.proof.is_none()) {
                session.say(
                    "search",
                    &format!("{} candidates in {:.2} s, and no match", search.candidates, search.elapsed.as_secs_f64()),
                );
            }
        }
        explanation
    }
}
