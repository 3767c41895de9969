//! This file is `mclens verify`. It checks the renders and generated configs among the inputs.

use std::path::PathBuf;

use anyhow::{Result, bail};

use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse};
use super::shared_flags::OutputFormat;
use crate::input::layout::InputSummary;
use crate::inspect::verify::{VerifyStatus, verify};
use crate::report::json;
use crate::report::views::verify::page;

/// Check that each render hashes to its name, that its sources give it, and that the inputs give those
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens verify must-gather/
  mclens verify must-gather/ --templates machine-config-operator/
  oc get machineconfigs,machineconfigpools -o yaml | mclens verify -")]
pub struct VerifyArgs {
    /// Whatever holds rendered MachineConfigs
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
}

impl VerifyArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[OutputFormat::Json, OutputFormat::Markdown])?;
        let (bundle, releases) = session.load(&self.inputs, PayloadUse::Needed)?;
        session.warn_of_caveats(bundle.mixed_clusters.clone());
        for note in bundle.summaries.iter().filter_map(InputSummary::note_on_uncompared_files) {
            session.warn(&note);
        }
        let verification = verify(&bundle, &releases, session.diff_options());
        if verification.configs.is_empty()
            && verification.pools.is_empty()
            && verification.generated.iter().all(|config| config.is_untried)
        {
            let hint = bundle
                .configs()
                .next()
                .map(|config| format!("; {:?} in {} is not named rendered-<pool>-<hash>", config.name(), config.file));
            bail!("nothing to verify: the inputs hold no rendered MachineConfig{}", hint.unwrap_or_default());
        }
        session.add_problems(&verification.problems);
        session.add_caveats(verification.caveats());
        let detected = releases.detected();
        session.write_report(
            detected,
            || json::inspect::VerifyJson::from(&verification),
            || page(&verification, detected, session.secrets),
        )?;

        super::leave_to_exit(bundle);
        Ok(CommandOutcome::found_if(verification.has(VerifyStatus::Mismatch)))
    }
}
