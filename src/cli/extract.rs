//! This file is `mclens extract`. It writes the files of one config into a directory.

use std::path::PathBuf;

use anyhow::Result;

use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse};
use super::shared_flags::OutputFormat;

use crate::diff::side::DiffSide;
use crate::input::cleanup::OverwritePolicy;
use crate::inspect::extract::extract_config;
use crate::report::json::inspect::ExtractJson;
use crate::report::views::show::extraction_page;

/// Write a config's files, units and drop-ins as a tree
///
/// Nothing is written outside the directory, and links are not made. The data is exact; a file that may hold a secret
/// can be read only by its owner.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens extract rendered-master-1ca6 --in must-gather/ --to master/
  mclens extract bootstrap-render.json --to bootstrap/ --force")]
pub struct ExtractArgs {
    /// A file that holds one config, or a name or its start in --in
    config: PathBuf,
    /// The directory that stands for the node's root
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
    /// Where to look up the name
    #[arg(long = "in", value_name = "INPUT")]
    within: Vec<PathBuf>,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
}

impl ExtractArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[OutputFormat::Json])?;
        let (bundle, releases) = session.load_optional(&self.within, PayloadUse::Unused)?;
        let (config, _) = session.load_config(&self.config, &bundle)?;
        let side = DiffSide::from_config(&config, releases.naming(&config));
        session.warn_of_caveats(side.redaction_caveat(&config));
        let overwrite = if self.force { OverwritePolicy::Replace } else { OverwritePolicy::Keep };
        let outcome = extract_config(&config, &self.to, overwrite)?;
        session.add_problems(&outcome.problems);
        session.add_caveats(outcome.skipped.iter().filter_map(|skipped| skipped.reason.caveat()));
        let directory = self.to.display().to_string();
        session.write_report(
            releases.detected(),
            || ExtractJson::from(&outcome),
            || extraction_page(&side.name, &directory, &outcome, session.secrets),
        )?;
        Ok(if outcome.problems.is_empty() { CommandOutcome::NothingFound } else { CommandOutcome::Failed })
    }
}
