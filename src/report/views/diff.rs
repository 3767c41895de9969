//! The result of `diff`.

use super::changes::{self, Room};
use crate::content::secrets::Secrets;
use crate::diff::Comparison;
use crate::inspect::history::Moment;
use crate::model::words::count;
use crate::report::page::{Block, Event, Page, Tone};
use crate::update::impact::Impact;

pub struct Diffed<'a> {
    pub old: &'a str,
    pub new: &'a str,
    pub comparison: &'a Comparison,
    pub impact: Option<&'a Impact>,
    /// Path filters have left something out.
    pub is_filtered: bool,
    /// The pool's renders, if the two are among them.
    pub timeline: &'a [Moment],
}

pub fn page(diffed: &Diffed<'_>, is_stat: bool, secrets: Secrets) -> Page {
    let Diffed { old, new, comparison, .. } = diffed;
    let mut page = Page::new("diff", secrets);
    let scope = if diffed.is_filtered { " in the selected paths" } else { "" };
    let (tone, verdict) = match comparison.changes.len() {
        0 if comparison.unknown.is_empty() && comparison.problems.is_empty() => {
            (Tone::Good, format!("No difference{scope} between {old} and {new}"))
        }
        0 => (Tone::Warning, format!("Cannot tell whether {old} and {new} differ")),
        total if comparison.unknown.is_empty() && comparison.changes.iter().all(|change| !change.semantic) => (
            Tone::Warning,
            format!(
                "{}{scope} from {old} to {new}: the same meaning in other bytes, and so another name",
                count(total, "change")
            ),
        ),
        total => (Tone::Warning, format!("{}{scope} from {old} to {new}", count(total, "change"))),
    };
    page.push(Block::Verdict(tone, verdict));
    if let Some(impact) = diffed.impact.filter(|_| !comparison.changes.is_empty()) {
        changes::impact(&mut page, "Node impact:", impact);
    }
    let mark = |moment: &Moment| -> Event {
        let side = [(old, "before"), (new, "after")]
            .into_iter()
            .find(|(name, _)| **name == moment.name)
            .map(|(_, side)| side.to_owned());
        super::event(moment, if side.is_some() { Tone::Warning } else { Tone::Plain }, side)
    };
    if !diffed.timeline.is_empty() {
        page.push(Block::Timeline(diffed.timeline.iter().map(mark).collect()));
    }
    page.gap();
    changes::list(&mut page, &comparison.changes, diffed.impact, if is_stat { Room::TITLE_ONLY } else { Room::ALL });
    changes::unknown(&mut page, &comparison.unknown);
    page
}
