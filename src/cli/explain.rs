use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::evidence::SearchArgs;
use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse};
use super::shared::OutputFormat;
use crate::cluster::candidates::CandidateReleases;
use crate::input::bundle::InputBundle;
use crate::input::layout::InputLayout;
use crate::input::node_tree::{NodeTree, TreeExtent};
use crate::input::problem::{InputProblem, ProblemKind};
use crate::inspect::drift::{self, NodeDrift};
use crate::inspect::lookup;
use crate::report::json;
use crate::report::views::explain::ExplainReport;
use crate::triage::{TriageRequest, triage_cluster};

/// Say which render is missing or why a pool is stuck, and what to do
///
/// Takes dumps, logs, pasted messages and a node's files. A pool that is updating or paused is named, and exits 0.
///
/// If the lost render is not among the inputs, suspects are undone in the cluster's render until its hash is the
/// missing name. Only such a match is called proven.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens explain must-gather/
  mclens explain must-gather.tar.gz lost-render.json -o html > report.html
  oc describe mcp worker | mclens explain -
  mclens explain --cluster install-dir/ --budget 60")]
pub struct ExplainArgs {
    #[command(flatten)]
    evidence: SearchArgs,
}

impl ExplainArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        let format = session.format(&[OutputFormat::Json, OutputFormat::Markdown, OutputFormat::Html])?;
        let (bundle, releases) = session.load_one_cluster(&self.inputs(), PayloadUse::Needed)?;
        let explanation = self.evidence.explain(session, &bundle, &releases);
        let drifts = self.drifts(session, &bundle, &releases);
        let options = session.diff_options();
        let request =
            TriageRequest { bundle: &bundle, explanation: &explanation, releases: &releases, drifts: &drifts, options };
        let triage = triage_cluster(&request).context(
            "nothing to work on: the inputs hold no MachineConfigs, nodes, pools or message of the operator",
        )?;
        session.add_caveats(triage.caveats.clone());
        let (detected, has_install) = (releases.detected(), !bundle.installs.is_empty());
        let explained = ExplainReport {
            explanation: &explanation,
            triage: &triage,
            detected,
            has_install,
            is_partial: session.has_problems(),
            secrets: session.secrets,
        };
        let page = || if format == OutputFormat::Text { explained.one_screen() } else { explained.full() };
        session.report(detected, || json::explain::ExplainJson::from(&explained), page)?;
        Ok(CommandOutcome::found_if(triage.has_findings(&explanation)))
    }

    /// Of a node's whole file system only `/etc` can hold objects.
    fn inputs(&self) -> Vec<PathBuf> {
        let is_whole =
            |path: &PathBuf| path.is_dir() && NodeTree::open(path).is_ok_and(|tree| tree.extent == TreeExtent::Whole);
        let narrowed =
            |path: &PathBuf| if is_whole(path) && path.join("etc").is_dir() { path.join("etc") } else { path.clone() };
        self.evidence.inputs.iter().map(narrowed).collect()
    }

    /// Of each node's tree among the inputs whose config is known.
    fn drifts(
        &self,
        session: &mut CommandSession,
        bundle: &InputBundle,
        releases: &CandidateReleases,
    ) -> Vec<NodeDrift> {
        let options = session.diff_options();
        let compare = |path: &PathBuf| {
            let mut tree = NodeTree::open(path)?;
            let own = drift::read_current_config(&tree, &path.display().to_string())?;
            let config = own.or_else(|| lookup::find_node_config(bundle, &tree.host_name()?).cloned());
            let config = config.ok_or_else(|| {
                io::Error::other("its config is not known; pass that to `mclens drift` with --config")
            })?;

            drift::detect_drift(
                &mut tree,
                &drift::DriftRequest { config: &config, releases, objects: &bundle.objects, options },
            )
        };
        let summaries = bundle.summaries.iter().filter(|summary| summary.layout != InputLayout::Live);
        let mut drifts = Vec::new();
        for (path, _) in self.evidence.inputs.iter().zip(summaries).filter(|(_, summary)| summary.has_node_tree) {
            let is_rereadable = path.is_dir() || path.is_file();
            match if is_rereadable { compare(path) } else { Err(io::Error::other("a pipe can be read only once")) } {
                Ok(drift) => drifts.push(drift),
                Err(error) => {
                    let cause = format!("the node's files were not compared: {error}");
                    session.add_problems(&[InputProblem::new(
                        &path.display().to_string().into(),
                        ProblemKind::Unreadable,
                        cause,
                    )]);
                }
            }
        }
        drifts
    }
}
