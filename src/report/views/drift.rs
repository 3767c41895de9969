//! This file lays out the result of `drift`.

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
    let config = &drift.config;
    let compared = pluralize(drift.compared_count, "file");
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
    let limits = if is_brief { ChangeLimits::brief(30) } else { ChangeLimits::ALL };
    for change in &drift.changes {
        page.push(block(change, limits));
    }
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
    for note in &drift.notes {
        page.paragraph(TextTone::Quiet, "Note:", note);
    }
    if !drift.unvalidated.is_empty() {
        page.gap();
        page.push(PageBlock::Heading("The daemon never checks these, so they degrade no node".to_owned()));
        for DriftRemark { target, text } in &drift.unvalidated {
            page.push(PageBlock::Item(format!("{target}: {text}")));
        }
    }
    super::write_release_line(&mut page, detected);
    page
}

/// Lays out one difference between the config and the disk. What `diff` would call removed is missing here, and its
/// source still sets it.
pub fn block(change: &SpecChange, limits: ChangeLimits) -> PageBlock {
    let mut block = changes::block(change, None, limits);
    if let (PageBlock::Change(block), ChangeOp::Removed) = (&mut block, change.op) {
        block.summary = format!("missing{}", block.summary.strip_prefix(ChangeOp::Removed.verb()).unwrap_or_default());
        block.remarks.clear();
        if let Some(attribution) = &change.attribution
            && limits.rows > 0
        {
            block.remarks.push(format!("set by {}", attribution.source));
        }
        if !change.also_in.is_empty() {
            let others = change.also_in.iter().map(ToString::to_string);
            block.remarks.push(format!("also missing: {}", join_with_and(others, usize::MAX)));
        }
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
