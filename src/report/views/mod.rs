//! This module lays out each command's result for people to read, as a [`ReportPage`]. Most commands have a file of
//! their own name. `changes` shows the changes between two configs for all of them, and `incident`, `joining`, `state`,
//! `stuck` and `trouble` are the parts of the report of `explain`.

mod changes;
pub mod check;
pub mod diff;
pub mod drift;
pub mod explain;
pub mod history;
pub mod incident;
mod joining;
pub mod plan;
pub mod recover;
pub mod rules;
pub mod show;
mod state;
mod stuck;
pub mod trouble;
pub mod upgrade;
pub mod verify;

use jiff::Timestamp;

use super::page::{ReportPage, TextTone, TimelineLine};
use crate::cluster::release::DetectedRelease;
use crate::inspect::history::{RenderRole, TimelineRender};
use crate::logs::log::line::LogTime;
use crate::model::words::pluralize;

/// Ends a report by saying which release was detected, and from what. It writes nothing if the user gave the release.
fn write_release_line(page: &mut ReportPage, detected: Option<&DetectedRelease>) {
    if let Some(detected) = detected.filter(|detected| !detected.is_given) {
        page.gap();
        page.line(TextTone::Quiet, "", format!("Release {}, from {}.", detected.version.text, detected.from));
    }
}

fn format_time(time: Option<Timestamp>) -> String {
    time.map_or_else(|| "time unknown".to_owned(), |time| time.strftime("%F %T").to_string())
}

/// Lists what is notable about a render in a timeline, such as its release and how many nodes run it.
fn render_remarks(render: &TimelineRender) -> Vec<String> {
    let remarks = [
        render.release.as_ref().map(|release| format!("release {release}")),
        match render.role {
            RenderRole::Ordinary => None,
            RenderRole::NeverRun => Some("made at start-up, and no node ran it".to_owned()),
            RenderRole::FirstRun => Some("the nodes' first".to_owned()),
            RenderRole::Rollback(_) => Some("a rollback to this older render".to_owned()),
        },
        render.is_host_copy.then(|| "only a node's copy".to_owned()),
        render.is_target.then(|| "the pool's target".to_owned()),
        (render.node_count > 0).then(|| format!("on {}", pluralize(render.node_count, "node"))),
    ];
    remarks.into_iter().flatten().collect()
}

/// Makes a render's line in a timeline. `lead` is what matters most about this render in the report at hand.
fn timeline_line(render: &TimelineRender, tone: TextTone, lead: Option<String>) -> TimelineLine {
    let remark = lead.into_iter().chain(render_remarks(render)).collect::<Vec<_>>().join(", ");
    TimelineLine { tone, time: format_time(render.time()), name: render.name.clone(), remark }
}

/// Formats the time of a log line, without a year if the log gives none.
fn format_log_time(stamp: Option<LogTime>) -> String {
    match stamp {
        Some(LogTime { time, has_year: false }) => time.strftime("%b %d %T").to_string(),
        stamp => format_time(stamp.map(|stamp| stamp.time)),
    }
}
