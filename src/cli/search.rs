//! This file holds the arguments of the search for a missing render, and runs it for `explain` and `recover`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::progress::ProgressLine;
use super::session::CommandSession;
use super::shared_flags::parse_seconds;
use crate::cluster::candidates::CandidateReleases;
use crate::explain::search::guidance::SearchDeadline;
use crate::explain::search::{MOST_CANDIDATES, SearchBudget};
use crate::explain::{self, ExplainRequest, Explanation};
use crate::input::bundle::InputBundle;
use crate::model::names::RenderName;

#[derive(clap::Args)]
pub struct SearchArgs {
    /// Must-gathers, log bundles, node files, install directories, error text
    #[arg(value_name = "INPUT")]
    pub inputs: Vec<PathBuf>,
    /// The missing render, if the inputs do not report it
    #[arg(long, value_name = "NAME", value_parser = parse_render_name)]
    pub missing: Option<String>,
    /// How long to work on the missing renders, once the inputs are read
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    budget: Duration,
}

fn parse_render_name(text: &str) -> Result<String, String> {
    let name = text.trim().trim_matches(['"', '\'', '\\']);
    RenderName::parse(name)
        .map(|_| name.to_owned())
        .ok_or_else(|| "write the whole name: rendered-<pool>-<32 hex digits>".to_owned())
}

impl SearchArgs {
    /// Investigates the missing renders within the time budget, and records the problems that it meets.
    pub fn explain(
        &self,
        session: &mut CommandSession,
        bundle: &InputBundle,
        releases: &CandidateReleases,
    ) -> Explanation {
        let progress_line = ProgressLine::start();
        let progress = |tried| progress_line.show(|| format!("searching for the missing render: {tried} candidates"));
        let budget = SearchBudget {
            deadline: SearchDeadline(Instant::now().checked_add(self.budget)),
            max_candidates: MOST_CANDIDATES,
            progress: Some(&progress),
        };
        let request = ExplainRequest {
            missing_name: self.missing.as_deref(),
            releases,
            options: session.diff_options(),
            budget,
            templates_at_commit: &|commit| session.templates_at_commit(commit),
        };
        let explanation = explain::explain(bundle, request);
        drop(progress_line);
        for incident in &explanation.incidents {
            session.add_problems(&incident.problems);
        }
        // The count depends on the machine, so it stays out of the report.
        let unproven = explanation.incidents.iter().filter(|incident| incident.proof.is_none());
        let searches: Vec<_> = unproven.filter_map(|incident| incident.search.as_ref()).collect();
        if !searches.is_empty() {
            let candidates: u64 = searches.iter().map(|search| search.candidates).sum();
            let elapsed: Duration = searches.iter().map(|search| search.elapsed).sum();
            session.print_status(
                "search",
                &format!("{candidates} candidates in {:.2} s, and no match", elapsed.as_secs_f64()),
            );
        }
        explanation
    }
}
