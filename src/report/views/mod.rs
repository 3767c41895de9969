//! How each command's result reads.

mod changes;
pub mod check;
pub mod diff;
pub mod drift;
pub mod explain;
pub mod history;
pub mod incident;
pub mod plan;
pub mod recover;
pub mod rules;
pub mod show;
mod state;
pub mod trouble;
pub mod verify;

use jiff::Timestamp;

use super::page::{ReportPage, TextTone, TimelineLine};
use crate::cluster::release::DetectedRelease;
use crate::inspect::history::{RenderRole, TimelineRender};
use crate::logs::log::line::LogTime;
use crate::model::words::pluralize;

fn release_line(page: &mut ReportPage, detected: Option<&DetectedRelease>) {
    if let Some(detected) = detected.filter(|detected| !detected.is_given) {
        page.gap();
        page.line(TextTone::Quiet, "", format!("Release {}, from {}.", detected.version.text, detected.from));
    }
}

fn time(created: Option<Timestamp>) -> String {
    created.map_or_else(|| "time unknown".to_owned(), |time| time.strftime("%F %T").to_string())
}

fn remarks(moment: &TimelineRender) -> Vec<String> {
    let remarks = [
        moment.release.as_ref().map(|release| format!("release {release}")),
        match moment.role {
            RenderRole::Ordinary => None,
            RenderRole::NeverRun => Some("made at start-up, and no node ran it".to_owned()),
            RenderRole::FirstRun => Some("the nodes' first".to_owned()),
            RenderRole::Rollback(_) => Some("a rollback to this older render".to_owned()),
        },
        moment.is_host_copy.then(|| "only a node's copy".to_owned()),
        moment.is_target.then(|| "the pool's target".to_owned()),
        (moment.node_count > 0).then(|| format!("on {}", pluralize(moment.node_count, "node"))),
    ];
    remarks.into_iter().flatten().collect()
}

/// `lead` is what matters most about this render in the report at hand.
fn event(moment: &TimelineRender, tone: TextTone, lead: Option<String>) -> TimelineLine {
    let remark = lead.into_iter().chain(remarks(moment)).collect::<Vec<_>>().join(", ");
    TimelineLine { tone, time: time(moment.time()), name: moment.name.clone(), remark }
}

fn stamp(stamp: Option<LogTime>) -> String {
    match stamp {
        Some(LogTime { time, has_year: false }) => time.strftime("%b %d %T").to_string(),
        stamp => time(stamp.map(|stamp| stamp.time)),
    }
}
