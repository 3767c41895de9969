//! The result of `drift`.

use super::changes::{self, ChangeLimits};
use crate::cluster::release::DetectedRelease;
use crate::content::secrets::SecretMasking;
use crate::diff::change::{ChangeOp, SpecChange};
use crate::inspect::drift::{DriftRemark, NodeDrift};
use crate::model::words::{distinct, join_with_and, pluralize};
use crate::report::caveats::describe_drift_obstacle;
use crate::report::page::{PageBlock, ReportPage, TextTone};

pub fn page(
    drift: &NodeDrift,
    detected: Option<&DetectedRelease>,
    is_brief: bool,
    secrets: SecretMasking,
) -> ReportPage {
    let mut page = ReportPage::new("drift", secrets);
    page.name_sides("config", "disk");
    let (config, compared) = (&drift.config, pluralize(drift.compared_count, "file"));
    let differences = drift.changes.iter().flat_map(SpecChange::targets).count();
    page.push(match (differences, drift.unchecked_files().count()) {
        (0, 0) => PageBlock::Verdict(TextTone::Good, format!("No drift from {config} in {compared}.")),
        (0, unchecked) => PageBlock::Verdict(
            TextTone::Warning,
            format!("Cannot tell: no drift from {config} in {compared}, but {unchecked} more could not be checked."),
        ),
        _ => PageBlock::Verdict(
            TextTone::Bad,
            format!("The disk has drifted from {config}: {}.", pluralize(differences, "difference")),
        ),
    });
    page.gap();
    let room = if is_brief { ChangeLimits::brief(30) } else { ChangeLimits::ALL };
    drift.changes.iter().for_each(|change| page.push(block(change, room)));
    if drift.changes.iter().any(|change| !change.semantic) {
        page.gap();
        page.paragraph(
            TextTone::Plain,
            "",
            "The daemon compares bytes, so it fails on a file of the same meaning too.",
        );
    }
    page.gap();
    write_unchecked(&mut page, drift, if is_brief { 4 } else { usize::MAX });
    if !drift.not_shown.is_empty() {
        let text = format!(
            "{}. The daemon checks that too, and this tree does not show it.",
            join_with_and(&drift.not_shown, 9)
        );
        page.paragraph(TextTone::Quiet, "Not compared:", text);
    }
    drift.notes.iter().for_each(|note| page.paragraph(TextTone::Quiet, "Note:", note));
    if !drift.unvalidated.is_empty() {
        page.gap();
        page.push(PageBlock::Heading("The daemon never checks these, so they degrade no node".to_owned()));
        drift
            .unvalidated
            .iter()
            .for_each(|DriftRemark { target, text }| page.push(PageBlock::Item(format!("{target}: {text}"))));
    }
    super::release_line(&mut page, detected);
    page
}

/// What `diff` would call removed is missing here, and its source still sets it.
pub fn block(change: &SpecChange, room: ChangeLimits) -> PageBlock {
    let mut block = changes::block(change, None, room);
    if let (PageBlock::Change(block), ChangeOp::Removed) = (&mut block, change.op) {
        block.summary = format!("missing{}", block.summary.strip_prefix(ChangeOp::Removed.verb()).unwrap_or_default());
        block.remarks = change
            .attribution
            .iter()
            .filter(|_| room.rows > 0)
            .map(|found| format!("set by {}", found.source))
            .collect();
        let others = change.also_in.iter().map(ToString::to_string);
        block.remarks.extend(
            (!change.also_in.is_empty()).then(|| format!("also missing: {}", join_with_and(others, usize::MAX))),
        );
    }
    block
}

/// Writes a paragraph for each reason why files could not be checked, with at most `most_paths` of their paths.
fn write_unchecked(page: &mut ReportPage, drift: &NodeDrift, most_paths: usize) {
    for obstacle in distinct(drift.unchecked_files().map(|(_, obstacle)| obstacle)) {
        let paths = drift.unchecked_files().filter(|(_, other)| *other == obstacle).map(|(path, _)| path);
        let reason = describe_drift_obstacle(obstacle);
        page.paragraph(TextTone::Warning, "Unchecked:", format!("{} ({reason}).", join_with_and(paths, most_paths)));
    }
}
