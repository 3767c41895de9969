//! This file is `mclens history`. It lists the renders of pools, or the updates of one node.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::exit::CommandOutcome;
use super::session::{CommandSession, PayloadUse};
use super::shared_flags::OutputFormat;
use crate::cluster::clock::InputClock;
use crate::cluster::journal::NodeJournal;
use crate::diff::SpecComparison;
use crate::diff::filter::TargetFilter;
use crate::inspect::history::{self, HistoryRequest, PoolTimeline};
use crate::model::caveat::{Caveat, CaveatReason};
use crate::model::words::join_with_and;
use crate::report::json::history::HistoryJson;
use crate::report::views::history::{node_page, page};

/// List a pool's renders, or a node's updates, with what each changed
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mclens history must-gather/ --pool master
  mclens history must-gather/ --node worker-0 --since 2d
  mclens history --cluster --path /etc/chrony.conf -o html > history.html")]
pub struct HistoryArgs {
    /// Whatever holds rendered MachineConfigs, logs or events
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Only this pool [default: all]
    #[arg(long)]
    pool: Option<String>,
    /// This node's updates, drains and reboots, from logs and events
    #[arg(long, value_name = "NAME", conflicts_with = "pool")]
    node: Option<String>,
    /// Only from this time on: 2025-03-01, 2025-03-01T14:00:00Z, or 12h or 7d before the data was gathered
    #[arg(long, value_name = "WHEN", value_parser = parse_since)]
    since: Option<HistoryStart>,
    /// Only the changes to this path, directory, unit or field; * is anything
    #[arg(long, value_name = "PATTERN")]
    path: Vec<String>,
}

/// The value of `--since`: a time, or a span before the inputs were gathered.
#[derive(Clone, Copy)]
enum HistoryStart {
    Time(Timestamp),
    Ago(SignedDuration),
}

impl HistoryStart {
    fn to_timestamp(self, clock: InputClock) -> Result<Timestamp> {
        match self {
            Self::Time(time) => Ok(time),
            Self::Ago(span) => {
                let gathered = clock.now.context("the inputs hold no time to count back from")?;
                Ok(gathered.checked_sub(span).unwrap_or(Timestamp::MIN))
            }
        }
    }
}

fn parse_since(text: &str) -> Result<HistoryStart, String> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse().ok()?).ok();
    if let Some(time) = text.parse().ok().or_else(in_utc) {
        return Ok(HistoryStart::Time(time));
    }
    match parse_days(text).or_else(|| text.parse().ok()) {
        Some(span) if !span.is_negative() => Ok(HistoryStart::Ago(span)),
        _ => Err("write a date, a time such as 2025-03-01T14:00:00Z, or a span such as 12h or 7d".to_owned()),
    }
}

/// Parses a span such as `7d`, with days of 24 hours.
fn parse_days(text: &str) -> Option<SignedDuration> {
    let days: i64 = text.strip_suffix('d')?.parse().ok()?;
    SignedDuration::try_from_hours(days.checked_mul(24)?)
}

impl HistoryArgs {
    pub fn run(self, session: &mut CommandSession) -> Result<CommandOutcome> {
        let is_brief = session.choose_format(&[OutputFormat::Json, OutputFormat::Markdown, OutputFormat::Html])?
            == OutputFormat::Text;
        let (bundle, releases) = session.load_one_cluster(&self.inputs, PayloadUse::Unused)?;
        let clock = InputClock::from_bundle(&bundle);
        let detected = releases.detected();
        let since = self.since.map(|start| start.to_timestamp(clock)).transpose()?;
        let journal = NodeJournal::from_bundle(&bundle, clock);
        let filter = TargetFilter { only: self.path, except: Vec::new() };
        let request = HistoryRequest {
            bundle: &bundle,
            releases: &releases,
            journal: &journal,
            options: session.diff_options(),
            since,
            filter: &filter,
        };
        if let Some(name) = &self.node {
            let history = request
                .node_timeline(name)
                .with_context(|| format!("no Node, log or event among the inputs is of a node {name}"))?;
            add_caveats(session, history.updates.iter().flat_map(|update| &update.comparison));
            if !history.has_records {
                session.add_caveats([CaveatReason::NoRecordsOfNode(name.clone())]);
            }
            session.write_report(
                detected,
                || HistoryJson::from(&history),
                || node_page(&history, detected, is_brief, session.secrets),
            )?;
            return Ok(CommandOutcome::NothingFound);
        }
        let mut pools = history::pools_with_renders(&bundle);
        ensure!(!pools.is_empty(), "the inputs hold no rendered MachineConfig");
        if let Some(wanted) = &self.pool {
            ensure!(
                pools.contains(&wanted.as_str()),
                "the inputs hold no render of pool {wanted}, only of {}",
                join_with_and(&pools, 8)
            );
            pools = vec![wanted];
        }
        let histories: Vec<PoolTimeline> = pools.into_iter().map(|pool| request.pool_timeline(pool)).collect();
        add_caveats(session, histories.iter().flat_map(|history| &history.steps).map(|step| &step.comparison));
        session.write_report(
            detected,
            || HistoryJson::from(histories.as_slice()),
            || page(&histories, detected, is_brief, session.secrets),
        )?;
        Ok(CommandOutcome::NothingFound)
    }
}

/// Records the entries that are redacted or cannot be decoded, each of which may hide a change.
fn add_caveats<'a>(session: &mut CommandSession, comparisons: impl Iterator<Item = &'a SpecComparison>) {
    for comparison in comparisons {
        session.add_problems(&comparison.problems);
        session.add_caveats(comparison.caveats().map(Caveat::affecting_verdict));
    }
}
