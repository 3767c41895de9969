//! The result of `history`.

use super::changes::{self, Room};
use super::trouble::excerpt;
use crate::cluster::release::Detected;
use crate::content::secrets::Secrets;
use crate::diff::Comparison;
use crate::inspect::history::node::{Happening, NodeHistory, Update, What};
use crate::inspect::history::{Part, PoolHistory};
use crate::logs::log::step::Step;
use crate::model::words::count;
use crate::report::page::{Block, Page, Tone};
use crate::update::impact::Impact;

/// In a terminal an upgrade would otherwise fill hundreds of lines; `diff` has the rest.
const MOST_CHANGES_IN_DETAIL: usize = 8;

pub fn page(histories: &[PoolHistory], detected: Option<&Detected>, is_brief: bool, secrets: Secrets) -> Page {
    let mut page = Page::new("history", secrets);
    for history in histories {
        page.gap();
        let rollbacks = history.steps.iter().filter(|step| matches!(step.moment.part, Part::Rollback(_))).count();
        let summary = match (history.steps.len() - rollbacks, rollbacks) {
            (0, 0) => "no render that fits".to_owned(),
            (renders, 0) => format!("{}, the oldest first", count(renders, "render")),
            (renders, _) => {
                format!("{} and {}, the oldest first", count(renders, "render"), count(rollbacks, "rollback"))
            }
        };
        page.push(Block::Verdict(Tone::Plain, format!("{}: {summary}", history.pool)));
        let events = history.steps.iter().map(|step| {
            let changes = (!step.comparison.changes.is_empty()).then(|| count(step.comparison.changes.len(), "change"));
            super::event(&step.moment, if step.moment.is_target { Tone::Good } else { Tone::Plain }, changes)
        });
        page.push(Block::Timeline(events.collect()));
        for step in &history.steps {
            let remarks = super::remarks(&step.moment).join(", ");
            page.gap();
            page.push(Block::Heading(
                format!("{}  {}  {remarks}", super::time(step.moment.time()), step.moment.name).trim_end().to_owned(),
            ));
            write_change(&mut page, &step.comparison, step.impact.as_ref(), is_brief);
            if matches!(step.moment.part, Part::NeverRun | Part::FirstRun) && !step.comparison.changes.is_empty() {
                page.paragraph(Tone::Good, "Node impact:", "none; no node went from one start-up render to another.");
            }
        }
    }
    super::release_line(&mut page, detected);
    page
}

fn write_change(page: &mut Page, comparison: &Comparison, impact: Option<&Impact>, is_brief: bool) {
    let room = match comparison.changes.len() {
        _ if !is_brief => Room::ALL,
        ..=MOST_CHANGES_IN_DETAIL => Room::brief(8),
        _ => Room::TITLE_ONLY,
    };
    changes::list(page, &comparison.changes, impact, room);
    changes::unknown(page, &comparison.unknown);
    impact.iter().for_each(|impact| changes::impact(page, "Node impact:", impact));
}

pub fn node_page(history: &NodeHistory, detected: Option<&Detected>, is_brief: bool, secrets: Secrets) -> Page {
    let mut page = Page::new("history", secrets);
    let happenings = || history.updates.iter().flat_map(|update| &update.happenings);
    let tally = |is_it: fn(&Step) -> bool, noun| {
        count(happenings().filter(|own| matches!(&own.what, What::Step(step) if is_it(step))).count(), noun)
    };
    page.push(if history.has_records {
        let updates = count(history.updates.iter().filter(|update| update.to.is_some()).count(), "update");
        let (drains, reboots) =
            (tally(|step| *step == Step::DrainBegun, "drain"), tally(|step| matches!(step, Step::Reboot(_)), "reboot"));
        Block::Verdict(
            Tone::Plain,
            format!("{}: the logs and events at hand show {updates}, {drains} and {reboots}", history.node),
        )
    } else {
        Block::Verdict(
            Tone::Warning,
            format!("Cannot tell: no log or event at hand is of {}. A must-gather has both.", history.node),
        )
    });
    for update in &history.updates {
        page.gap();
        page.push(Block::Heading(title(update)));
        let row = |happening: &Happening| {
            let tone = if matches!(happening.what, What::Failure(_)) { Tone::Bad } else { Tone::Quiet };
            let times = if happening.count > 1 { format!(" ({} times)", happening.count) } else { String::new() };
            let words = match &happening.what {
                What::Step(step) => words(step).to_owned(),
                What::Failure(failure) => format!(
                    "{}: {}",
                    failure.class.id(),
                    excerpt(failure, if is_brief { 200 } else { usize::MAX }, secrets)
                ),
            };
            (tone, vec![super::stamp(happening.time), words + &times])
        };
        if !update.happenings.is_empty() {
            page.push(Block::Table {
                header: vec!["Time".into(), "What happened".into()],
                rows: update.happenings.iter().map(row).collect(),
            });
        }
        match (&update.comparison, &update.to) {
            (Some(comparison), _) => write_change(&mut page, comparison, update.impact.as_ref(), is_brief),
            (None, Some(_)) => {
                page.paragraph(Tone::Quiet, "", "The inputs lack one of its two renders, so the change is not known.")
            }
            (None, None) => {}
        }
    }
    super::release_line(&mut page, detected);
    page
}

fn title(update: &Update) -> String {
    let Some(to) = &update.to else { return "Outside any known update".to_owned() };
    let assumed = if update.is_from_assumed { "presumably " } else { "" };
    let from = update.from.as_ref().map(|from| format!("{assumed}from {from} ")).unwrap_or_default();
    format!("Update {from}to {to}{}", if update.is_done { "" } else { ", not seen to end" })
}

fn words(step: &Step) -> &'static str {
    match step {
        Step::Targeted(_) => "picked by the controller",
        Step::Started { .. } => "update started",
        Step::DrainBegun => "drain began",
        Step::DrainEnded => "drain complete",
        Step::NoDrain => "no drain needed",
        Step::OsUpdate => "OS update",
        Step::Reboot(_) => "reboot",
        Step::NoReboot => "applied without a reboot",
        Step::Done(_) => "done",
        Step::Validated | Step::Settled | Step::Ready => "in service",
    }
}
