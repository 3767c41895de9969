//! What there is to say without the cluster's renders: the errors in an install, and a pasted diff.

use crate::check::finding::Finding;
use crate::diff::patch::PastedComparison;
use crate::model::words::pluralize;
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::report::views::changes::{self, ChangeLimits};

pub fn obstacles(page: &mut ReportPage, obstacles: &[Finding], most_changes: usize) {
    if obstacles.is_empty() {
        return;
    }
    page.gap();
    page.push(PageBlock::Verdict(
        TextTone::Bad,
        format!("install: {} in its manifests", pluralize(obstacles.len(), "error")),
    ));
    let shown = obstacles.len().min(most_changes.div_ceil(3));
    for obstacle in &obstacles[..shown] {
        let object = obstacle.object.as_ref().map(|object| format!("{object}: ")).unwrap_or_default();
        page.gap();
        page.paragraph(TextTone::Bad, "Error:", format!("{object}{} [{}]", obstacle.message, obstacle.rule.id()));
        page.push(PageBlock::Aside(format!("In {}", obstacle.origin)));
        page.paragraph(TextTone::Good, "Fix:", &obstacle.fix);
    }
    page.gap();
    page.paragraph(TextTone::Quiet, "", "`mclens check` on the same inputs shows every finding, with its lines.");
}

pub fn pasted(page: &mut ReportPage, file: &str, patch: &PastedComparison, most_changes: usize, room: ChangeLimits) {
    let changes = &patch.comparison.changes;
    page.gap();
    page.name_sides("Old", "New");
    page.paragraph(
        TextTone::Warning,
        "Pasted diff, not proven:",
        format!(
            "{file} shows {}. If it was made against a later render, some are no cause; a must-gather tells which.",
            pluralize(changes.len(), "change")
        ),
    );
    changes.iter().take(most_changes).for_each(|change| page.push(changes::block(change, None, room)));
    if changes.len() > most_changes {
        page.push(PageBlock::Aside(format!(
            "… and {} more; `mclens diff FILE` shows them all.",
            changes.len() - most_changes
        )));
    }
}
