//! The search for a missing render, as `explain` and `recover` both run it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::progress::ProgressLine;
use super::session::CommandSession;
use super::shared::seconds;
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
    #[arg(long, value_name = "NAME", value_parser = render_name)]
    pub missing: Option<String>,
    /// How long to work on the missing renders, once the inputs are read
    #[arg(long, value_name = "SECONDS", default_value = "10", value_parser = seconds)]
    budget: Duration,
}

fn render_name(text: &str) -> Result<String, String> {
    let name = text.trim().trim_matches(['"', '\'', '\\']);
    RenderName::parse(name)
        .map(|_| name.to_owned())
        .ok_or_else(|| "write the whole name: rendered-<pool>-<32 hex digits>".to_owned())
}

impl SearchArgs {
    pub fn explain(
        &self,
        session: &mut CommandSession,
        bundle: &InputBundle,
        releases: &CandidateReleases,
    ) -> Explanation {
        let line = ProgressLine::start();
        let progress = |tried| line.show(|| format!("searching for the lost render: {tried} candidates"));
        let budget = SearchBudget {
            deadline: SearchDeadline(Instant::now().checked_add(self.budget)),
            max_candidates: MOST_CANDIDATES,
            progress: Some(&progress),
        };
        let request =
            ExplainRequest { missing_name: self.missing.as_deref(), releases, options: session.diff_options(), budget };
        let explanation = explain::explain(bundle, request);
        drop(line);
        explanation.incidents.iter().for_each(|incident| session.add_problems(&incident.problems));
        // The count depends on the machine, so it stays out of the report.
        let unproven = explanation.incidents.iter().filter(|incident| incident.proof.is_none());
        let searches =
            unproven.filter_map(|incident| incident.search.as_ref()).map(|search| (search.candidates, search.elapsed));
        if let Some((candidates, elapsed)) = searches.reduce(|sum, one| (sum.0 + one.0, sum.1 + one.1)) {
            session.say("search", &format!("{candidates} candidates in {:.2} s, and no match", elapsed.as_secs_f64()));
        }
        explanation
    }
}
