//! This file is `mclens diff`. It compares two configs, or reads a pasted diff of two.

use std::fs::File;
use std::io;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse};
use super::shared_flags::OutputFormat;
use super::threshold::ImpactThreshold;
use crate::diff::{DiffOptions, filter::TargetFilter, patch};
use crate::input::text;
use crate::inspect::comparison::CompareRequest;
use crate::model::caveat::{Caveat, CaveatReason};
use crate::model::limits::{self, InputLimit};
use crate::report::json;
use crate::report::views::diff::{DiffReport, page};

/// Compare two configs by meaning, and say what the change does to a node
///
/// Whatever changes the hash is reported, also when only order or encoding differs. Given one file, reads the
/// normal or unified diff of two configs in it, also one that a ticket has folded into a line.
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens diff bootstrap-render.json rendered-master-1ca6 --in must-gather/
  mclens diff old.yaml new.yaml --path /etc/containers --plain
  mclens diff old.yaml new.yaml --stat --fail-on reboot --release 4.18
  mclens diff pasted-from-the-bug.txt")]
pub struct DiffArgs {
    /// A file that holds one config, or a name or its start in --in; alone, a pasted diff
    old: PathBuf,
    /// The config to compare it with, given in the same way; - reads standard input
    new: Option<PathBuf>,
    /// Where to look up names, sources and the NodeDisruptionPolicy
    #[arg(long = "in", value_name = "INPUT")]
    within: Vec<PathBuf>,
    /// One line for each change
    #[arg(long)]
    stat: bool,
    /// Only this path, directory, unit or field; * matches anything
    #[arg(long, value_name = "PATTERN")]
    path: Vec<String>,
    /// Leave out this path, directory, unit or field
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Line diffs of the decoded files, in place of the views by meaning
    #[arg(long)]
    plain: bool,
    /// Exit with 1 only from this node impact up
    #[arg(long, value_name = "IMPACT", default_value = "change")]
    fail_on: ImpactThreshold,
}

impl DiffArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        session.choose_format(&[OutputFormat::Json, OutputFormat::Markdown, OutputFormat::Html])?;
        let Some(new) = &self.new else { return self.report_pasted_diff(session) };
        let (bundle, releases) = session.load_optional(&self.within, PayloadUse::Unused)?;
        let (old, old_releases) = session.load_config(&self.old, &bundle)?;
        let (new, new_releases) = session.load_config(new, &bundle)?;
        let releases = releases.or(new_releases).or(old_releases);
        let filter = TargetFilter { only: self.path, except: self.exclude };
        let options = DiffOptions { plain: self.plain, ..session.diff_options() };
        let result =
            CompareRequest { old: &old, new: &new, bundle: &bundle, releases: &releases, filter: &filter, options }
                .compare();
        session.add_problems(&result.comparison.problems);
        for note in &result.notes {
            session.print_status("note", note);
        }
        session.warn_of_caveats(result.disagreement.clone());
        session.add_caveats(result.caveats(self.fail_on.action()));
        let outcome = CommandOutcome::found_if(result.reaches(self.fail_on.action()));
        // Two files often hold configs of one name, or of none.
        let [old_name, new_name] = if result.names[0] == result.names[1] {
            [&old, &new].map(|config| config.file.to_string())
        } else {
            result.names
        };

        let report = DiffReport {
            old: &old_name,
            new: &new_name,
            comparison: &result.comparison,
            impact: result.impact.as_ref(),
            is_filtered: !filter.is_empty(),
            timeline: &result.timeline,
        };
        session.write_report(
            releases.detected(),
            || json::inspect::DiffJson::from(&report),
            || page(&report, self.stat, session.secrets),
        )?;
        super::leave_to_exit((old, new, bundle));
        Ok(outcome)
    }

    /// Runs the command with one argument, which holds a diff of two configs.
    fn report_pasted_diff(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        let file = self.old.display().to_string();
        let mut bytes = Vec::new();
        let fits = if file == "-" {
            limits::read_within_limit(&mut io::stdin().lock(), &mut bytes, limits::MANIFEST_BYTES)
        } else {
            File::open(&self.old)
                .and_then(|mut reader| limits::read_within_limit(&mut reader, &mut bytes, limits::MANIFEST_BYTES))
        };
        let usage_hint =
            || format!("{file}: with one argument, diff reads a pasted diff; to compare two configs, name both");
        ensure!(fits.with_context(usage_hint)?, "{file}: {}", InputLimit::ManifestBytes);
        let options = DiffOptions { plain: self.plain, ..session.diff_options() };
        let (text, _) = text::decode(bytes).context(text::UNDECODABLE_MESSAGE).with_context(usage_hint)?;
        let mut patch = patch::read(&text, &file, options)
            .context("it holds no normal or unified diff in which a config's spec differs")
            .with_context(usage_hint)?;
        let filter = TargetFilter { only: self.path, except: self.exclude };
        patch.comparison.retain(&filter);
        session.add_problems(&patch.comparison.problems);
        // What a filter has left out may be a file whose path the diff does not show, so this affects every verdict.
        session.warn_of_caveats([Caveat::from(CaveatReason::PastedDiff).affecting_verdict()]);
        let report = DiffReport {
            old: patch.names[0].as_deref().unwrap_or("the old side"),
            new: patch.names[1].as_deref().unwrap_or("the new side"),
            comparison: &patch.comparison,
            impact: None,
            is_filtered: !filter.is_empty(),
            timeline: &[],
        };
        session.write_report(
            None,
            || json::inspect::DiffJson::from(&report),
            || page(&report, self.stat, session.secrets),
        )?;
        Ok(CommandOutcome::found_if(
            !patch.comparison.changes.is_empty() && matches!(self.fail_on, ImpactThreshold::Change),
        ))
    }
}
