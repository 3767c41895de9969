//! The result of `drift`.

use super::changes::{self, Room};
use crate::cluster::release::Detected;
use crate::content::secrets::Secrets;
use crate::diff::change::{Change, Op};
use crate::inspect::drift::{Drift, Remark};
use crate::model::words::{count, distinct, listed};
use crate::report::page::{Block, Page, Tone};

pub fn page(drift: &Drift, detected: Option<&Detected>, is_brief: bool, secrets: Secrets) -> Page {
    let mut page = Page::new("drift", secrets);
    page.name_sides("config", "disk");
    let (config, compared) = (&drift.config, count(drift.compared, "file"));
    let differences = drift.changes.iter().flat_map(Change::targets).count();
    page.push(match (differences, drift.unchecked.len()) {
        (0, 0) => Block::Verdict(Tone::Good, format!("No drift from {config} in {compared}.")),
        (0, unchecked) => Block::Verdict(
            Tone::Warning,
            format!("Cannot tell: no drift from {config} in {compared}, but {unchecked} more could not be checked."),
        ),
        _ => Block::Verdict(
            Tone::Bad,
            format!("The disk has drifted from {config}: {}.", count(differences, "difference")),
        ),
    });
    page.gap();
    let room = if is_brief { Room::brief(30) } else { Room::ALL };
    drift.changes.iter().for_each(|change| page.push(block(change, room)));
    if drift.changes.iter().any(|change| !change.semantic) {
        page.gap();
        page.paragraph(Tone::Plain, "", "The daemon compares bytes, so it fails on a file of the same meaning too.");
    }
    page.gap();
    unchecked(&mut page, &drift.unchecked, if is_brief { 4 } else { usize::MAX });
    if !drift.not_shown.is_empty() {
        let text =
            format!("{}. The daemon checks that too, and this tree does not show it.", listed(&drift.not_shown, 9));
        page.paragraph(Tone::Quiet, "Not compared:", text);
    }
    drift.notes.iter().for_each(|note| page.paragraph(Tone::Quiet, "Note:", note));
    if !drift.unvalidated.is_empty() {
        page.gap();
        page.push(Block::Heading("The daemon never checks these, so they degrade no node".to_owned()));
        drift
            .unvalidated
            .iter()
            .for_each(|Remark { target, text }| page.push(Block::Item(format!("{target}: {text}"))));
    }
    super::release_line(&mut page, detected);
    page
}

/// What `diff` would call removed is missing here, and its source still sets it.
pub fn block(change: &Change, room: Room) -> Block {
    let mut block = changes::block(change, None, room);
    if let (Block::Change(block), Op::Removed) = (&mut block, change.op) {
        block.summary = format!("missing{}", block.summary.strip_prefix(Op::Removed.verb()).unwrap_or_default());
        block.remarks = change
            .attribution
            .iter()
            .filter(|_| room.rows > 0)
            .map(|found| format!("set by {}", found.source))
            .collect();
        let others = change.also_in.iter().map(ToString::to_string);
        block
            .remarks
            .extend((!change.also_in.is_empty()).then(|| format!("also missing: {}", listed(others, usize::MAX))));
    }
    block
}

fn unchecked(page: &mut Page, remarks: &[Remark], most: usize) {
    for reason in distinct(remarks.iter().map(|remark| &remark.text)) {
        let targets = remarks.iter().filter(|remark| remark.text == *reason).map(|remark| &remark.target);
        page.paragraph(Tone::Warning, "Unchecked:", format!("{} ({reason}).", listed(targets, most)));
    }
}
