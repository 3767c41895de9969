//! The search for a missing render, as `explain` and `recover` both run it.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::progress::Progress;
use super::session::Session;
use super::shared::seconds;
use crate::check::catalogue::{Rule, Severity};
use crate::check::finding::Finding;
use crate::check::{self, TreatAs};
use crate::cluster::release::Detected;
use crate::diff;
use crate::explain::search::guidance::SearchDeadline;
use crate::explain::search::{MOST_CANDIDATES, SearchBudget};
use crate::explain::{self, ExplainRequest, Explanation, InstallManifestProblem};
use crate::generate::interface::OperatorBuild;
use crate::input::bundle::InputBundle;
use crate::model::caveat::OpenQuestion;
use crate::model::names::RenderName;
use crate::model::object::ObjectLookup;
use crate::model::release::Release;

#[derive(clap::Args)]
pub struct Evidence {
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

impl Evidence {
    pub fn explain(&self, session: &mut Session, bundle: &InputBundle, detected: Option<&Detected>) -> Explanation {
        let line = Progress::start();
        let progress = |tried| line.show(|| format!("searching for the lost render: {tried} candidates"));
        let budget = SearchBudget {
            deadline: SearchDeadline(Instant::now().checked_add(self.budget)),
            max_candidates: MOST_CANDIDATES,
            progress: Some(&progress),
        };
        let operator = detected.map_or_else(|| Release::NEWEST.into(), Detected::operator);
        let candidates: Vec<OperatorBuild> = detected.into_iter().flat_map(Detected::operators).collect();
        let (missing, options) = (self.missing.as_deref(), session.diff_options());
        let mut explanation = explain::explain(
            bundle,
            ExplainRequest {
                missing_name: missing,
                operator: &operator,
                candidate_operators: &candidates,
                options,
                budget,
            },
        );
        drop(line);
        if !bundle.installs.is_empty() && bundle.objects.renders().next().is_none() {
            check_install(&mut explanation, bundle, detected, options);
        }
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

/// With no render of the cluster's to compare, the install's own manifests are all that can say what went wrong.
fn check_install(
    explanation: &mut Explanation,
    bundle: &InputBundle,
    detected: Option<&Detected>,
    options: diff::DiffOptions,
) {
    let request = check::CheckRequest {
        detected,
        threshold: Severity::Error,
        treat: TreatAs::AsRecognised,
        at: Timestamp::now(),
        against: None,
        // An old install's certificates have expired by now, which says nothing of why it failed.
        ignored: &[Rule::ExpiredAssets],
        options,
    };
    let Some(outcome) = check::check(bundle, &request) else { return };
    let obstacle = |finding: Finding| InstallManifestProblem {
        rule: finding.rule.id(),
        origin: finding.origin,
        object: finding.object,
        message: finding.message,
        fix: finding.fix,
    };
    let obstacles: Vec<InstallManifestProblem> =
        outcome.findings.into_iter().filter(|finding| finding.fails(Severity::Error)).map(obstacle).collect();
    if obstacles.is_empty() && explanation.incidents.is_empty() {
        explanation.caveats.add(OpenQuestion::InstallWithoutCluster { is_release_known: detected.is_some() });
    }
    explanation.obstacles = Some(obstacles);
}
