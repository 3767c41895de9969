use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

use super::exit::Exit;
use super::progress::Progress;
use super::session::Session;
use super::shared::{Format, seconds};
use crate::explain::search::{Budget, MOST_CANDIDATES};
use crate::explain::{self, Explanation, Request};
use crate::input::bundle::Bundle;
use crate::inspect::release::Detected;
use crate::model::names::RenderName;
use crate::report::json;
use crate::report::views::explain::Explained;

/// Say which render is missing, why, and what to do
///
/// If the lost render is not among the inputs, suspects are undone in the cluster's render until its hash is the
/// missing name. Only such a match is called proven.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens explain must-gather/
  mclens explain must-gather.tar.gz lost-render.json -o html > report.html
  mclens explain --cluster install-dir/ --budget 60")]
pub struct Args {
    #[command(flatten)]
    evidence: Evidence,
}

/// What `explain` and `recover` both work from.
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
    pub fn explain(&self, session: &mut Session, bundle: &Bundle, detected: Option<&Detected>) -> Result<Explanation> {
        let line = Progress::start();
        let progress = |tried| line.show(|| format!("searching for the lost render: {tried} candidates"));
        let budget = Budget { time: self.budget, candidates: MOST_CANDIDATES, progress: Some(&progress) };
        let request = Request { missing: self.missing.as_deref(), detected, options: session.diff_options(), budget };
        let explanation = explain::explain(bundle, request).context(
            "nothing to work on: the inputs hold no MachineConfigs, nodes, pools or message about a missing render",
        )?;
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
        Ok(explanation)
    }
}

impl Args {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let format = session.format(&[Format::Json, Format::Markdown, Format::Html])?;
        let (bundle, detected) = session.load_one_cluster(&self.evidence.inputs)?;
        let explanation = self.evidence.explain(session, &bundle, detected.as_ref())?;
        let (detected, has_install) = (detected.as_ref(), !bundle.installs.is_empty());
        let explained = Explained {
            explanation: &explanation,
            detected,
            has_install,
            is_partial: session.has_problems(),
            secrets: session.secrets,
        };
        let page = || if format == Format::Text { explained.one_screen() } else { explained.full() };
        session.report(detected, || json::explain::Explain::from(&explained), page)?;
        Ok(Exit::of(explanation.has_findings(), !explanation.doubts.is_empty()))
    }
}
