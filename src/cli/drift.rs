//! This file is `mclens drift`. It finds a node's config, and compares the node's files with it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse};
use super::shared_flags::OutputFormat;
use crate::input::bundle::InputBundle;
use crate::input::node_tree::NodeTree;
use crate::inspect::drift::{self, CURRENT_CONFIG_PATH, DriftRequest};
use crate::inspect::lookup;
use crate::report::json;
use crate::report::views::drift::page;

/// Compare a node's files with its config
///
/// Lists every difference that the daemon would fail on, where the daemon stops at the first. Links are followed inside
/// ROOT, and nothing outside it is read.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens drift /host
  mclens drift etc.tar.gz --in must-gather/
  mclens drift sosreport.tar.xz --config worker-0 --in must-gather/")]
pub struct DriftArgs {
    /// The node's root, a copy of its /etc, an archive of either, or a sosreport
    root: PathBuf,
    /// A file, or the name of a config, a pool or a node [default: the tree's currentconfig]
    #[arg(long, value_name = "CONFIG")]
    config: Option<PathBuf>,
    /// Where to look up the name, and the source of each file
    #[arg(long = "in", value_name = "INPUT")]
    within: Vec<PathBuf>,
}

impl DriftArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        let format = session.choose_format(&[OutputFormat::Json, OutputFormat::Markdown, OutputFormat::Html])?;
        let root = self.root.display().to_string();
        let mut tree = NodeTree::open(&self.root).with_context(|| root.clone())?;
        let (bundle, releases) = session.load_optional(&self.within, PayloadUse::Unused)?;
        let config = match &self.config {
            Some(argument) => session.load_config(argument, &bundle)?.0,
            None => {
                let current_config = drift::read_current_config(&tree, root.trim_end_matches('/'));
                let current_config = current_config.with_context(|| format!("{root}: {CURRENT_CONFIG_PATH}"))?;
                current_config.or_else(|| lookup::find_node_config(&bundle, &tree.host_name()?).cloned()).with_context(|| {
                    format!("{root} has no {CURRENT_CONFIG_PATH}; pass the node's config with --config, as a file or as a name with --in")
                })?
            }
        };
        // In an upgrade the node's daemon is already the cluster's release, whatever made the config.
        let config_alone = InputBundle { copies: vec![config.clone()], ..InputBundle::default() };
        let releases = releases.or(session.candidate_releases(&config_alone, &[], PayloadUse::Unused)?);
        let request = DriftRequest {
            config: &config,
            releases: &releases,
            objects: &bundle.objects,
            options: session.diff_options(),
        };
        let drift = drift::detect_drift(&mut tree, &request).with_context(|| root.clone())?;
        session.add_caveats(drift.caveats.clone());
        let detected = releases.detected();
        session.write_report(
            detected,
            || json::drift::DriftJson::from(&drift),
            || page(&drift, detected, format == OutputFormat::Text, session.secrets),
        )?;
        Ok(CommandOutcome::found_if(!drift.changes.is_empty()))
    }
}
