//! This file lays out the result of `history`.

use super::changes::{self, ChangeLimits};
use super::trouble::excerpt;
use crate::cluster::release::DetectedRelease;
use crate::content::secrets::SecretMasking;
use crate::diff::SpecComparison;
use crate::inspect::history::node::{NodeTimeline, NodeUpdate, UpdateEvent, UpdateEventKind};
use crate::inspect::history::{PoolTimeline, RenderRole};
use crate::logs::log::step::UpdateStep;
use crate::model::words::pluralize;
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::update::impact::UpdateImpact;

/// In a terminal, a step with more changes than this shows only their titles. An upgrade would otherwise fill hundreds
/// of lines.
const MOST_CHANGES_IN_DETAIL: usize = 8;

/// Lays out the renders of each pool.
pub fn page(
    histories: &[PoolTimeline],
    detected: Option<&DetectedRelease>,
    is_brief: bool,
    secrets: SecretMasking,
) -> ReportPage {
    let mut page = ReportPage::new("history", secrets);
    for history in histories {
        page.gap();
        let rollbacks = history.steps.iter().filter(|step| matches!(step.render.role, RenderRole::Rollback(_))).count();
        let summary = match (history.steps.len() - rollbacks, rollbacks) {
            (0, 0) => "no render that fits".to_owned(),
            (renders, 0) => format!("{}, the oldest first", pluralize(renders, "render")),
            (renders, _) => {
                format!("{} and {}, the oldest first", pluralize(renders, "render"), pluralize(rollbacks, "rollback"))
            }
        };
        page.push(PageBlock::Verdict(TextTone::Plain, format!("{}: {summary}", history.pool)));
        let events = history.steps.iter().map(|step| {
            let changes =
                (!step.comparison.changes.is_empty()).then(|| pluralize(step.comparison.changes.len(), "change"));
            super::timeline_line(
                &step.render,
                if step.render.is_target { TextTone::Good } else { TextTone::Plain },
                changes,
            )
        });
        page.push(PageBlock::Timeline(events.collect()));
        for step in &history.steps {
            let remarks = super::render_remarks(&step.render).join(", ");
            page.gap();
            page.push(PageBlock::Heading(
                format!("{}  {}  {remarks}", super::format_time(step.render.time()), step.render.name)
                    .trim_end()
                    .to_owned(),
            ));
            write_change(&mut page, &step.comparison, step.impact.as_ref(), is_brief);
            if matches!(step.render.role, RenderRole::NeverRun | RenderRole::FirstRun)
                && !step.comparison.changes.is_empty()
            {
                page.paragraph(
                    TextTone::Good,
                    "Node impact:",
                    "none; no node went from one start-up render to another.",
                );
            }
        }
    }
    super::write_release_line(&mut page, detected);
    page
}

fn write_change(page: &mut ReportPage, comparison: &SpecComparison, impact: Option<&UpdateImpact>, is_brief: bool) {
    let limits = match comparison.changes.len() {
        _ if !is_brief => ChangeLimits::ALL,
        ..=MOST_CHANGES_IN_DETAIL => ChangeLimits::brief(8),
        _ => ChangeLimits::TITLE_ONLY,
    };
    changes::write_list(page, &comparison.changes, impact, limits);
    changes::write_uncompared(page, &comparison.uncompared);
    if let Some(impact) = impact {
        changes::write_impact(page, "Node impact:", impact);
    }
}

/// Lays out the updates of one node.
pub fn node_page(
    history: &NodeTimeline,
    detected: Option<&DetectedRelease>,
    is_brief: bool,
    secrets: SecretMasking,
) -> ReportPage {
    let mut page = ReportPage::new("history", secrets);

    page.push(if history.has_records {
        let updates = pluralize(history.updates.iter().filter(|update| update.to.is_some()).count(), "update");
        let drains = pluralize(count_steps(history, |step| *step == UpdateStep::DrainBegun), "drain");
        let reboots = pluralize(count_steps(history, |step| matches!(step, UpdateStep::Reboot(_))), "reboot");
        PageBlock::Verdict(
            TextTone::Plain,
            format!("{}: the logs and events at hand show {updates}, {drains} and {reboots}", history.node),
        )
    } else {
        PageBlock::Verdict(
            TextTone::Warning,
            format!("Cannot tell: no log or event at hand is of {}. A must-gather has both.", history.node),
        )
    });
    if let Some(join) = &history.join {
        page.gap();
        let time = join.time.map(|time| format!(" at {}", super::format_log_time(Some(time)))).unwrap_or_default();
        page.paragraph(TextTone::Plain, "", format!("It joined the cluster{time}, with {}.", join.render));
    }
    let most_characters = if is_brief { 200 } else { usize::MAX };
    for update in &history.updates {
        page.gap();
        page.push(PageBlock::Heading(update_title(update)));

        if !update.events.is_empty() {
            page.push(PageBlock::Table {
                header: vec!["Time".into(), "What happened".into()],
                rows: update.events.iter().map(|event| event_row(event, most_characters, secrets)).collect(),
            });
        }
        match (&update.comparison, &update.to) {
            (Some(comparison), _) => write_change(&mut page, comparison, update.impact.as_ref(), is_brief),
            (None, Some(_)) => page.paragraph(
                TextTone::Quiet,
                "",
                "The inputs lack one of its two renders, so the change is not known.",
            ),
            (None, None) => {}
        }
    }
    super::write_release_line(&mut page, detected);
    page
}

fn count_steps(history: &NodeTimeline, is_counted: fn(&UpdateStep) -> bool) -> usize {
    let events = history.updates.iter().flat_map(|update| &update.events);
    events.filter(|event| matches!(&event.kind, UpdateEventKind::Step(step) if is_counted(step))).count()
}

/// Makes the table row for one event. A failure's message is cut to `most_characters`.
fn event_row(event: &UpdateEvent, most_characters: usize, secrets: SecretMasking) -> (TextTone, Vec<String>) {
    let (tone, text) = match &event.kind {
        UpdateEventKind::Step(step) => (TextTone::Quiet, describe_step(step).to_owned()),
        UpdateEventKind::Failure(failure) => {
            (TextTone::Bad, format!("{}: {}", failure.class.id(), excerpt(failure, most_characters, secrets)))
        }
    };
    let times = if event.count > 1 { format!(" ({} times)", event.count) } else { String::new() };
    (tone, vec![super::format_log_time(event.time), text + &times])
}

fn update_title(update: &NodeUpdate) -> String {
    let Some(to) = &update.to else { return "Outside any known update".to_owned() };
    let assumed = if update.is_from_assumed { "presumably " } else { "" };
    let from = update.from.as_ref().map(|from| format!("{assumed}from {from} ")).unwrap_or_default();
    format!("Update {from}to {to}{}", if update.is_done { "" } else { ", not seen to end" })
}

fn describe_step(step: &UpdateStep) -> &'static str {
    match step {
        UpdateStep::Targeted(_) => "picked by the controller",
        UpdateStep::Started { .. } => "update started",
        UpdateStep::DrainBegun => "drain began",
        UpdateStep::DrainEnded => "drain complete",
        UpdateStep::NoDrain => "no drain needed",
        UpdateStep::OsUpdate => "OS update",
        UpdateStep::Reboot(_) => "reboot",
        UpdateStep::NoReboot => "applied without a reboot",
        UpdateStep::Done(_) => "done",
        UpdateStep::Joined(_) => "joined",
        UpdateStep::Rendered(_) => "rendered",
        UpdateStep::Validated | UpdateStep::Settled(_) | UpdateStep::CurrentConfig(_) | UpdateStep::Ready => {
            "in service"
        }
    }
}
