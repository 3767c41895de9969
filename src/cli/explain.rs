//! This file is `mclens explain`. It looks for missing renders, compares any node's files among the inputs with their
//! config, and then triages the pools.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::exit::CommandOutcome;
use super::search::SearchArgs;
use super::session::{CommandSession, PayloadUse};
use super::shared_flags::OutputFormat;
use crate::cluster::candidates::CandidateReleases;
use crate::diff::DiffOptions;
use crate::explain::identity::ClusterIdentity;
use crate::input::bundle::InputBundle;
use crate::input::layout::InputLayout;
use crate::input::node_tree::{NodeTree, TreeExtent};
use crate::input::problem::{InputProblem, ProblemKind};
use crate::inspect::drift::{self, NodeDrift};
use crate::inspect::lookup;
use crate::report::json;
use crate::report::views::explain::ExplainReport;
use crate::triage::{TriageRequest, triage_cluster};

/// Say why a render is missing, a pool is stuck or a machine does not join, and what to do
///
/// Takes a must-gather or another dump, logs, pasted messages and a node's files. A pool that is only updating or
/// paused is mentioned in the report, and is no failure.
///
/// If the missing render is not among the inputs, mclens rebuilds it from its name. A cause is called proven only if
/// the cluster's inputs, with that one change, give the missing render.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens explain must-gather/
  mclens explain must-gather.tar.gz render.json -o html > report.html
  oc describe mcp worker | mclens explain -
  mclens explain --cluster install-dir/ --budget 60")]
pub struct ExplainArgs {
    #[command(flatten)]
    search: SearchArgs,
}

impl ExplainArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        let format = session.choose_format(&[OutputFormat::Json, OutputFormat::Markdown, OutputFormat::Html])?;
        session.flags.reads_update_status = true;
        let (bundle, releases) = session.load_one_cluster(&self.paths_to_load(), PayloadUse::Needed)?;
        let explanation = self.search.explain(session, &bundle, &releases);
        let drifts = self.compare_node_trees(session, &bundle, &releases);
        let options = session.diff_options();
        let connection_flags = session.flags.live_cluster()?.map(|live| live.connection_flags()).unwrap_or_default();
        let request = TriageRequest {
            bundle: &bundle,
            explanation: &explanation,
            releases: &releases,
            drifts: &drifts,
            options,
            connection_flags,
        };
        let triage = triage_cluster(&request).context(
            "nothing to work on: the inputs hold no MachineConfigs, nodes, pools or message of the operator",
        )?;
        session.add_caveats(triage.caveats.clone());
        let detected = releases.detected();
        let arguments: Vec<String> =
            std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
        let report = ExplainReport {
            explanation: &explanation,
            triage: &triage,
            detected,
            has_install: !bundle.installs.is_empty(),
            cluster: ClusterIdentity::from_objects(&bundle.objects),
            command: shell_command(&arguments),
            recover_command: shell_command(&recover_arguments(&arguments)),
            is_partial: session.has_problems(),
            secrets: session.secrets,
        };
        let page = || if format == OutputFormat::Text { report.one_screen() } else { report.full() };
        session.write_report(detected, || json::explain::ExplainJson::from(&report), page)?;
        Ok(CommandOutcome::found_if(triage.has_findings(&explanation)))
    }

    /// Returns the inputs, with a node's whole file system narrowed to its `/etc`, since only that can hold objects.
    fn paths_to_load(&self) -> Vec<PathBuf> {
        let mut paths = self.search.inputs.clone();
        for path in &mut paths {
            let is_whole_node =
                path.is_dir() && NodeTree::open(path).is_ok_and(|tree| tree.extent == TreeExtent::Whole);
            if is_whole_node && path.join("etc").is_dir() {
                path.push("etc");
            }
        }
        paths
    }

    /// Compares each node's file system among the inputs with its config. One that cannot be compared becomes a problem.
    fn compare_node_trees(
        &self,
        session: &mut CommandSession,
        bundle: &InputBundle,
        releases: &CandidateReleases,
    ) -> Vec<NodeDrift> {
        let summaries = bundle.summaries.iter().filter(|summary| summary.layout != InputLayout::Live);
        let mut drifts = Vec::new();
        for (path, _) in self.search.inputs.iter().zip(summaries).filter(|(_, summary)| summary.has_node_tree) {
            match compare_node_tree(path, bundle, releases, session.diff_options()) {
                Ok(drift) => drifts.push(drift),
                Err(error) => {
                    let file = path.display().to_string().into();
                    let cause = format!("the node's files were not compared: {error}");
                    session.add_problems(&[InputProblem::new(&file, ProblemKind::Unreadable, cause)]);
                }
            }
        }
        drifts
    }
}

/// Turns the arguments of this run into those with which `recover` writes the missing render from the same inputs.
fn recover_arguments(arguments: &[String]) -> Vec<String> {
    /// These take a value, and say how the report looks.
    const REPORT_FLAGS: [&str; 3] = ["-o", "--output", "--mask"];
    let mut kept = Vec::new();
    let mut remaining = arguments.iter();
    while let Some(argument) = remaining.next() {
        if REPORT_FLAGS.contains(&argument.as_str()) {
            remaining.next();
        } else if !REPORT_FLAGS.iter().any(|flag| argument.starts_with(flag)) {
            kept.push(argument.clone());
        }
    }
    if let Some(command) = kept.iter_mut().find(|argument| *argument == "explain") {
        "recover".clone_into(command);
    }
    kept.extend(["--to", "recovered.yaml"].map(str::to_owned));
    kept
}

/// Writes a call of mclens as it would be typed in a shell.
fn shell_command(arguments: &[String]) -> String {
    // Quoting fails only for a NUL byte, which no argument can hold.
    format!("mclens {}", shlex::try_join(arguments.iter().map(String::as_str)).unwrap_or_default())
}

/// Opens the node's file system at `path` again, and compares it with its own `currentconfig`, or else with the config
/// that `bundle` gives for that node.
fn compare_node_tree(
    path: &Path,
    bundle: &InputBundle,
    releases: &CandidateReleases,
    options: DiffOptions,
) -> io::Result<NodeDrift> {
    let is_rereadable = path.is_dir() || path.is_file();
    if !is_rereadable {
        return Err(io::Error::other("a pipe can be read only once"));
    }
    let mut tree = NodeTree::open(path)?;
    let current_config = drift::read_current_config(&tree, &path.display().to_string())?;
    let config = current_config.or_else(|| lookup::find_node_config(bundle, &tree.host_name()?).cloned());
    let config =
        config.ok_or_else(|| io::Error::other("its config is not known; pass that to `mclens drift` with --config"))?;
    drift::detect_drift(
        &mut tree,
        &drift::DriftRequest { config: &config, releases, objects: &bundle.objects, options },
    )
}
