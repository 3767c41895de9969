//! This file describes what `explain` can say without the cluster's renders: the errors in an install, and a pasted
//! diff.

use super::cause;
use crate::check::finding::Finding;
use crate::diff::patch::PastedComparison;
use crate::explain::causes::pasted::PastedCause;
use crate::model::words::pluralize;
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::report::views::changes::{self, ChangeLimits};

pub fn write_errors(page: &mut ReportPage, errors: &[Finding], most_changes: usize) {
    if errors.is_empty() {
        return;
    }
    page.gap();
    page.push(PageBlock::Verdict(
        TextTone::Bad,
        format!("install: {} in its manifests", pluralize(errors.len(), "error")),
    ));
    let shown = errors.len().min(most_changes.div_ceil(3));
    for error in &errors[..shown] {
        let object = error.object.as_ref().map(|object| format!("{object}: ")).unwrap_or_default();
        page.gap();
        page.paragraph(TextTone::Bad, "Error:", format!("{object}{} [{}]", error.message, error.rule.id()));
        page.push(PageBlock::Aside(format!("In {}", error.origin)));
        page.paragraph(TextTone::Good, "Fix:", &error.fix);
    }
    page.gap();
    page.paragraph(TextTone::Quiet, "", "`mclens check` on the same inputs shows every finding, with its lines.");
}

pub fn write_pasted_cause(page: &mut ReportPage, pasted: PastedCause) {
    let (tone, label) = cause::cause_label(false);
    page.paragraph(tone, label, format!("{}.", pasted.description.headline_for(None)));
    let mut grounds = "The pasted diff below shows this, and it is known to fail installs.".to_owned();
    if pasted.sets_mirrors_aside {
        grounds += " The mirrors in it are less likely, because they are usually added after an install.";
    }
    page.push(PageBlock::Aside(grounds));
    page.gap();
    cause::write_fixes(page, &[pasted.description.fix_for(None)]);
}

pub fn write_pasted_diff(
    page: &mut ReportPage,
    file: &str,
    patch: &PastedComparison,
    most_changes: usize,
    limits: ChangeLimits,
) {
    let changes = &patch.comparison.changes;
    page.gap();
    page.name_sides("Old", "New");
    page.paragraph(
        TextTone::Warning,
        "Pasted diff, not proven:",
        format!(
            "{file} shows {}. If it was made against a later render, some of them are not the cause. A must-gather tells which.",
            pluralize(changes.len(), "change")
        ),
    );
    for change in changes.iter().take(most_changes) {
        page.push(changes::block(change, None, limits));
    }
    if changes.len() > most_changes {
        page.push(PageBlock::Aside(format!(
            "… and {} more; `mclens diff FILE` shows them all.",
            changes.len() - most_changes
        )));
    }
}
