//! This file is `mclens check`. It reads the manifests, and the cluster that they are for, and reports what the rules
//! find.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use jiff::Timestamp;

use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse, refuse_mixed_clusters};
use super::shared_flags::OutputFormat;
use crate::check::catalogue::{Rule, Severity};
use crate::check::{CheckRequest, TreatAs, check};
use crate::input::InputSource;
use crate::report::views::check::page;
use crate::report::{json, junit, sarif};

/// Stop an install, or a day-2 change, that would fail
///
/// The manifests are rendered once as the bootstrap host reads them and once as the cluster will, and any difference is
/// reported. `mclens rules` lists the rules on top of that. To pass over a rule for one object, annotate it with
/// mclens/ignore: RULE[,RULE]. With manifests given, --cluster is the cluster to check them against.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens check install-dir/ --release 4.18
  mclens check bootstrap.ign master.ign -o sarif > mclens.sarif
  mclens check day-2/ --against must-gather/ --fail-on warning")]
pub struct CheckArgs {
    /// An installer directory, bootstrap.ign, install-config.yaml or manifests
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// What the inputs are for [default: recognised; loose manifests are day-2]
    #[arg(long = "as", value_name = "USE")]
    treat: Option<InputPurposeArg>,
    /// Exit with 1 from this severity up
    #[arg(long, value_name = "SEVERITY", default_value = "error")]
    fail_on: SeverityThreshold,
    /// Pass over these rules
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = parse_rule)]
    ignore: Vec<Rule>,
    /// Judge certificates at this date or time [default: now]
    #[arg(long, value_name = "DATE", value_parser = parse_time)]
    at: Option<Timestamp>,
    /// A dump of the cluster that day-2 manifests are for
    #[arg(long, value_name = "INPUT")]
    against: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum InputPurposeArg {
    Install,
    Agent,
    #[value(name = "day-2", alias = "day2")]
    Day2,
}

#[derive(Clone, Copy, ValueEnum)]
enum SeverityThreshold {
    Error,
    Warning,
    Note,
}

pub fn parse_rule(id: &str) -> Result<Rule, String> {
    Rule::from_id(id).ok_or_else(|| "there is no such rule; `mclens rules` lists them".to_owned())
}

/// Parses the value of `--at`. A time without a zone is in UTC, and a date stands for its midnight.
pub fn parse_time(text: &str) -> Result<Timestamp, String> {
    let completed = ["", "Z", "T00:00:00Z"].into_iter().find_map(|rest| format!("{text}{rest}").parse().ok());
    completed.ok_or_else(|| "write 2026-12-25 or 2026-12-25T09:00:00Z".to_owned())
}

impl CheckArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        let format = session.choose_format(&[
            OutputFormat::Json,
            OutputFormat::Markdown,
            OutputFormat::Sarif,
            OutputFormat::Junit,
        ])?;
        let mut inputs: Vec<InputSource> = self.inputs.into_iter().map(InputSource::from).collect();
        let mut against = session.input_sources(&self.against)?;
        // With no manifests given, the live cluster is itself what is checked.
        if inputs.is_empty() && self.against.is_empty() {
            std::mem::swap(&mut inputs, &mut against);
        }
        ensure!(!inputs.is_empty(), "no input; name an installer directory, bootstrap.ign or manifests");
        let cluster = if against.is_empty() { None } else { Some(session.read_objects(&against)?) };
        let mut bundle = match self.treat {
            Some(InputPurposeArg::Install | InputPurposeArg::Agent) => session.read_for_install(&inputs)?,
            _ => session.read_manifests(&inputs)?,
        };
        let releases =
            session.candidate_releases(cluster.as_ref().unwrap_or(&bundle), &[&bundle], PayloadUse::Needed)?;
        // What is wrong with a manifest is a finding, and not a warning about the input.
        bundle.pasted.clear();
        session.describe_inputs(&bundle, &releases);
        if let Some(cluster) = &cluster {
            session.describe_inputs(cluster, &releases);
            session.add_bundle_problems(cluster);
            ensure!(!cluster.objects.is_empty(), "--against holds no objects of a cluster");
        }
        for loaded in cluster.iter().chain([&bundle]) {
            refuse_mixed_clusters(loaded)?;
        }
        let threshold = match self.fail_on {
            SeverityThreshold::Error => Severity::Error,
            SeverityThreshold::Warning => Severity::Warning,
            SeverityThreshold::Note => Severity::Note,
        };

        let request = CheckRequest {
            releases: &releases,
            threshold,
            treat: self.treat.map_or(TreatAs::AsRecognised, |treat| match treat {
                InputPurposeArg::Install => TreatAs::Install,
                InputPurposeArg::Agent => TreatAs::Agent,
                InputPurposeArg::Day2 => TreatAs::Day2,
            }),
            at: self.at.unwrap_or_else(Timestamp::now),
            against: cluster.as_ref().map(|cluster| cluster.objects.as_slice()),
            ignored: &self.ignore,
            options: session.diff_options(),
        };
        let result = check(&bundle, &request);
        session.add_problems(result.as_ref().map_or(&bundle.problems, |result| &result.problems));
        let result = result.context("no manifests found, so nothing was checked")?;
        session.add_caveats(result.caveats.clone());
        match format {
            OutputFormat::Sarif => session.write_text(&sarif::write(&result, session.secrets)),
            OutputFormat::Junit => session.write_text(&junit::write(&result, threshold, session.secrets)),
            _ => session.write_report(
                releases.detected(),
                || json::check::CheckJson::from(&result),
                || page(&result, releases.detected(), session.secrets),
            ),
        }?;
        Ok(CommandOutcome::found_if(result.fails(threshold)))
    }
}
