//! This file lays out the result of `diff`.

use super::changes::{self, ChangeLimits};
use crate::content::secrets::SecretMasking;
use crate::diff::SpecComparison;
use crate::inspect::history::TimelineRender;
use crate::model::words::pluralize;
use crate::report::page::{PageBlock, ReportPage, TextTone, TimelineLine};
use crate::update::impact::UpdateImpact;

/// Everything that the report of `diff` is made from. `old` and `new` are the names of the two sides.
pub struct DiffReport<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub comparison: &'a SpecComparison,
    pub impact: Option<&'a UpdateImpact>,
    /// Path filters have left something out.
    pub is_filtered: bool,
    /// The pool's renders, if the two are among them.
    pub timeline: &'a [TimelineRender],
}

pub fn page(report: &DiffReport<'_>, is_stat: bool, secrets: SecretMasking) -> ReportPage {
    let DiffReport { old, new, comparison, .. } = report;
    let mut page = ReportPage::new("diff", secrets);
    let scope = if report.is_filtered { " in the selected paths" } else { "" };
    let (tone, verdict) = match comparison.changes.len() {
        0 if comparison.uncompared.is_empty() && comparison.problems.is_empty() => {
            (TextTone::Good, format!("No difference{scope} between {old} and {new}"))
        }
        0 => (TextTone::Warning, format!("Cannot tell whether {old} and {new} differ")),
        total if comparison.uncompared.is_empty() && comparison.changes.iter().all(|change| !change.semantic) => (
            TextTone::Warning,
            format!(
                "{}{scope} from {old} to {new}: the same meaning in other bytes, and so another name",
                pluralize(total, "change")
            ),
        ),
        total => (TextTone::Warning, format!("{}{scope} from {old} to {new}", pluralize(total, "change"))),
    };
    page.push(PageBlock::Verdict(tone, verdict));
    if let Some(impact) = report.impact.filter(|_| !comparison.changes.is_empty()) {
        changes::write_impact(&mut page, "Node impact:", impact);
    }

    if !report.timeline.is_empty() {
        page.push(PageBlock::Timeline(report.timeline.iter().map(|render| mark_side(render, old, new)).collect()));
    }
    page.gap();
    changes::write_list(
        &mut page,
        &comparison.changes,
        report.impact,
        if is_stat { ChangeLimits::TITLE_ONLY } else { ChangeLimits::ALL },
    );
    changes::write_uncompared(&mut page, &comparison.uncompared);
    page
}

/// Makes a render's line in the timeline, and marks it if it is one of the two sides.
fn mark_side(render: &TimelineRender, old: &str, new: &str) -> TimelineLine {
    let side = if render.name == old {
        "before"
    } else if render.name == new {
        "after"
    } else {
        return super::timeline_line(render, TextTone::Plain, None);
    };
    super::timeline_line(render, TextTone::Warning, Some(side.to_owned()))
}
