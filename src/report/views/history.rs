//! The result of `history`.

use super::changes::{self, Room};
use crate::cluster::release::Detected;
use crate::content::secrets::Secrets;
use crate::inspect::history::PoolHistory;
use crate::model::words::count;
use crate::report::page::{Block, Page, Tone};

/// In a terminal an upgrade would otherwise fill hundreds of lines; `diff` has the rest.
const MOST_CHANGES_IN_DETAIL: usize = 8;

pub fn page(histories: &[PoolHistory], detected: Option<&Detected>, is_brief: bool, secrets: Secrets) -> Page {
    let mut page = Page::new("history", secrets);
    for history in histories {
        page.gap();
        page.push(Block::Verdict(
            Tone::Plain,
            format!("{}: {}, the oldest first", history.pool, count(history.steps.len(), "render")),
        ));
        let events = history.steps.iter().enumerate().map(|(index, step)| {
            let changes = (index > 0).then(|| count(step.comparison.changes.len(), "change"));
            super::event(&step.moment, if step.moment.is_target { Tone::Good } else { Tone::Plain }, changes)
        });
        page.push(Block::Timeline(events.collect()));
        for step in &history.steps {
            let remarks = super::remarks(&step.moment).join(", ");
            page.gap();
            page.push(Block::Heading(
                format!("{}  {}  {remarks}", super::time(step.moment.created), step.moment.name).trim_end().to_owned(),
            ));
            let room = match step.comparison.changes.len() {
                _ if !is_brief => Room::ALL,
                ..=MOST_CHANGES_IN_DETAIL => Room::brief(8),
                _ => Room::TITLE_ONLY,
            };
            step.comparison.changes.iter().for_each(|change| page.push(changes::block(change, None, room)));
            changes::unknown(&mut page, &step.comparison.unknown);
            step.impact.iter().for_each(|impact| changes::impact(&mut page, "Node impact:", impact));
        }
    }
    super::release_line(&mut page, detected);
    page
}
