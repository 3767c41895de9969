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

use super::page::{Event, Page, Tone};
use crate::cluster::release::Detected;
use crate::inspect::history::{Moment, Part};
use crate::logs::log::line::Stamp;
use crate::model::words::count;

fn release_line(page: &mut Page, detected: Option<&Detected>) {
    if let Some(detected) = detected.filter(|detected| !detected.is_given) {
        page.gap();
        page.line(Tone::Quiet, "", format!("Release {}, from {}.", detected.version.text, detected.from));
    }
}

fn time(created: Option<Timestamp>) -> String {
    created.map_or_else(|| "time unknown".to_owned(), |time| time.strftime("%F %T").to_string())
}

fn remarks(moment: &Moment) -> Vec<String> {
    let remarks = [
        moment.release.as_ref().map(|release| format!("release {release}")),
        match moment.part {
            Part::Ordinary => None,
            Part::NeverRun => Some("made at start-up, and no node ran it".to_owned()),
            Part::FirstRun => Some("the nodes' first".to_owned()),
            Part::Rollback(_) => Some("a rollback to this older render".to_owned()),
        },
        moment.is_copy.then(|| "only a node's copy".to_owned()),
        moment.is_target.then(|| "the pool's target".to_owned()),
        (moment.nodes > 0).then(|| format!("on {}", count(moment.nodes, "node"))),
    ];
    remarks.into_iter().flatten().collect()
}

/// `lead` is what matters most about this render in the report at hand.
fn event(moment: &Moment, tone: Tone, lead: Option<String>) -> Event {
    let remark = lead.into_iter().chain(remarks(moment)).collect::<Vec<_>>().join(", ");
    Event { tone, time: time(moment.time()), name: moment.name.clone(), remark }
}

fn stamp(stamp: Option<Stamp>) -> String {
    match stamp {
        Some(Stamp { time, has_year: false }) => time.strftime("%b %d %T").to_string(),
        stamp => time(stamp.map(|stamp| stamp.time)),
    }
}
