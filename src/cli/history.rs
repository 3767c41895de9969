use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::exit::Exit;
use super::session::Session;
use super::shared::Format;
use crate::inspect::history::{self, PoolHistory};
use crate::model::words::listed;
use crate::report::json::inspect::History;
use crate::report::views::history::page;

/// List a pool's renders in order, with what each changed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens history must-gather/ --pool master
  mclens history --cluster -o html > history.html")]
pub struct Args {
    /// Whatever holds rendered MachineConfigs
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Only this pool [default: all]
    #[arg(long)]
    pool: Option<String>,
}

impl Args {
    pub fn run(self, session: &mut Session) -> Result<Exit> {
        let format = session.format(&[Format::Json, Format::Markdown, Format::Html])?;
        let (bundle, detected) = session.load_one_cluster(&self.inputs)?;
        let (mut pools, detected) = (history::pools_with_renders(&bundle), detected.as_ref());
        ensure!(!pools.is_empty(), "the inputs hold no rendered MachineConfig");
        if let Some(wanted) = &self.pool {
            ensure!(
                pools.contains(&wanted.as_str()),
                "the inputs hold no render of pool {wanted}, only of {}",
                listed(&pools, 8)
            );
            pools = vec![wanted];
        }
        let histories: Vec<PoolHistory> =
            pools.into_iter().map(|pool| history::history(&bundle, pool, detected, session.diff_options())).collect();
        let comparisons = || histories.iter().flat_map(|history| &history.steps).map(|step| &step.comparison);
        comparisons().for_each(|comparison| session.add_problems(&comparison.problems));
        session.report(
            detected,
            || History::from(histories.as_slice()),
            || page(&histories, detected, format == Format::Text, session.secrets),
        )?;
        Ok(Exit::of(false, comparisons().any(|comparison| !comparison.unknown.is_empty())))
    }
}
