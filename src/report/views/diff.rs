//! The result of `diff`.

use super::changes::{self, ChangeLimits};
use crate::content::secrets::SecretMasking;
use crate::diff::SpecComparison;
use crate::inspect::history::TimelineRender;
use crate::model::words::pluralize;
use crate::report::page::{PageBlock, ReportPage, TextTone, TimelineLine};
use crate::update::impact::UpdateImpact;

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

pub fn page(diffed: &DiffReport<'_>, is_stat: bool, secrets: SecretMasking) -> ReportPage {
    let DiffReport { old, new, comparison, .. } = diffed;
    let mut page = ReportPage::new("diff", secrets);
    let scope = if diffed.is_filtered { " in the selected paths" } else { "" };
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
    if let Some(impact) = diffed.impact.filter(|_| !comparison.changes.is_empty()) {
        changes::impact(&mut page, "Node impact:", impact);
    }
    let mark = |moment: &TimelineRender| -> TimelineLine {
        let side = [(old, "before"), (new, "after")]
            .into_iter()
            .find(|(name, _)| **name == moment.name)
            .map(|(_, side)| side.to_owned());
        super::event(moment, if side.is_some() { TextTone::Warning } else { TextTone::Plain }, side)
    };
    if !diffed.timeline.is_empty() {
        page.push(PageBlock::Timeline(diffed.timeline.iter().map(mark).collect()));
    }
    page.gap();
    changes::list(
        &mut page,
        &comparison.changes,
        diffed.impact,
        if is_stat { ChangeLimits::TITLE_ONLY } else { ChangeLimits::ALL },
    );
    changes::unknown(&mut page, &comparison.uncompared);
    page
}
