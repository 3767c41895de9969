//! The result of `explain`: the verdict first, and in a terminal the whole on one screen.

use super::changes::ChangeLimits;
use super::incident::IncidentWriter;
use super::state;
use super::trouble::{self, TroubleLimits};
use crate::cluster::release::DetectedRelease;
use crate::content::secrets::SecretMasking;
use crate::explain::Explanation;
use crate::model::words::{join_present, pluralize};
use crate::report::caveats;
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::triage::TriageOutcome;

/// Leaves a few lines of a 40-line screen for what goes to standard error.
const SCREEN_LINES: usize = 36;

/// How much of each part to show.
#[derive(Clone, Copy)]
struct ExplainLayout {
    /// Of a missing render's changes, and the rows of each.
    changes: usize,
    room: ChangeLimits,
    /// The troubles that are told in full; the others get a line each.
    troubles: usize,
    depth: TroubleLimits,
    /// The lines on each pool's nodes.
    nodes: usize,
}

impl ExplainLayout {
    const ALL: Self = Self {
        changes: usize::MAX,
        room: ChangeLimits::ALL,
        troubles: usize::MAX,
        depth: TroubleLimits::ALL,
        nodes: usize::MAX,
    };

    /// From the most to the least.
    fn for_terminal() -> [Self; 10] {
        [
            (12, 16, 4, 4, 900, 8),
            (12, 10, 4, 3, 700, 5),
            (10, 6, 4, 3, 500, 3),
            (8, 4, 4, 2, 400, 2),
            (6, 3, 3, 1, 400, 2),
            (14, 0, 2, 2, 400, 2),
            (6, 0, 2, 1, 300, 1),
            (6, 0, 1, 1, 400, 2),
            (3, 0, 1, 1, 300, 0),
            (3, 0, 0, 1, 300, 0),
        ]
        .map(|(changes, rows, troubles, items, characters, nodes)| Self {
            changes,
            room: ChangeLimits::brief(rows),
            troubles,
            depth: TroubleLimits { items, characters },
            nodes,
        })
    }
}

pub struct ExplainReport<'a> {
    pub explanation: &'a Explanation,
    pub triage: &'a TriageOutcome,
    pub detected: Option<&'a DetectedRelease>,
    pub has_install: bool,
    /// Some input was skipped.
    pub is_partial: bool,
    pub secrets: SecretMasking,
}

impl ExplainReport<'_> {
    pub fn full(&self) -> ReportPage {
        self.page(ExplainLayout::ALL)
    }

    pub fn one_screen(&self) -> ReportPage {
        let [roomier @ .., least] = ExplainLayout::for_terminal();
        let mut pages = roomier.into_iter().map(|layout| self.page(layout));
        pages.find(|page| page.to_text().lines().count() <= SCREEN_LINES).unwrap_or_else(|| self.page(least))
    }

    fn page(&self, layout: ExplainLayout) -> ReportPage {
        let (explanation, triage, mut page) = (self.explanation, self.triage, ReportPage::new("explain", self.secrets));
        if !triage.has_findings(explanation) {
            return self.without_findings(page, layout);
        }
        let circumstances = IncidentWriter { detected: self.detected, has_install: self.has_install };
        circumstances.write_all(&mut page, explanation, layout.changes, layout.room);
        // Beside a missing render, the state is told only where something else is wrong too.
        if !triage.troubles.is_empty() || layout.nodes == usize::MAX {
            self.troubles(&mut page, layout);
        }
        page.gap();
        let notes = self.caveat_sentences().chain(triage.notes.iter().chain(&triage.outdated_report).cloned());
        for note in notes.take(layout.depth.items) {
            page.paragraph(TextTone::Warning, "Note:", note);
        }
        super::release_line(&mut page, self.detected);
        page
    }

    fn caveat_sentences(&self) -> impl Iterator<Item = String> {
        self.triage.caveats.iter().map(|caveat| caveats::wording(&caveat.reason).sentences())
    }

    fn troubles(&self, page: &mut ReportPage, layout: ExplainLayout) {
        /// Past this many, the troubles that are not told in full are only counted.
        const MOST_HEADLINES: usize = 5;
        let (triage, troubles) = (self.triage, &self.triage.troubles);
        page.gap();
        match troubles.as_slice() {
            [] => {}
            [only] => page.push(PageBlock::Verdict(TextTone::Bad, trouble::headline(only))),
            _ => page.push(PageBlock::Verdict(
                TextTone::Bad,
                format!("Stuck: {}", pluralize(troubles.len(), "separate fault")),
            )),
        }
        page.gap();
        state::write(page, triage, layout.nodes, self.secrets);
        let has_nodes = triage.pools.iter().any(|pool| pool.target.is_some() || !pool.nodes.is_empty());
        if !self.explanation.has_findings() && self.explanation.caveats.is_empty() && has_nodes {
            page.paragraph(TextTone::Plain, "", "No render is missing.");
        }
        let (told, rest) = troubles.split_at(troubles.len().min(layout.troubles));
        for one in told {
            page.gap();
            if troubles.len() > 1 {
                page.push(PageBlock::Verdict(TextTone::Bad, trouble::headline(one)));
            }
            trouble::write(page, one, layout.depth, self.secrets);
        }
        page.gap();
        for one in rest.iter().take(MOST_HEADLINES).filter(|_| troubles.len() > 1) {
            page.line(TextTone::Bad, "Also:", trouble::headline(one));
        }
        if !rest.is_empty() {
            let more = rest
                .len()
                .checked_sub(MOST_HEADLINES)
                .filter(|more| *more > 0)
                .map(|more| format!("And {more} more. "));
            page.line(TextTone::Quiet, "", format!("{}`-o markdown` tells each in full.", more.unwrap_or_default()));
        }
    }

    fn without_findings(&self, mut page: ReportPage, layout: ExplainLayout) -> ReportPage {
        let triage = self.triage;
        let skipped = self.is_partial.then(|| "Some input could not be read, and could hide an incident.".to_owned());
        let mut doubts = self.caveat_sentences().chain(skipped);
        let is_one_line = state::is_plain(triage)
            && triage.notes.is_empty()
            && triage.caveats.iter().len() + usize::from(self.is_partial) <= 1;
        let release = self
            .detected
            .filter(|_| is_one_line)
            .map(|own| format!("Release {}, from {}.", own.version.text, own.from));
        let outdated = triage.outdated_report.clone().filter(|_| is_one_line);
        page.push(match doubts.next() {
            None => {
                PageBlock::Verdict(TextTone::Good, join_present([Some(state::verdict(triage)), outdated, release], " "))
            }
            Some(doubt) => PageBlock::Verdict(
                TextTone::Warning,
                join_present([Some(format!("Cannot tell. {doubt}")), outdated], " "),
            ),
        });
        if !is_one_line {
            page.gap();
            state::write(&mut page, triage, layout.nodes, self.secrets);
            page.gap();
            let notes = doubts
                .chain(triage.notes.iter().chain(&triage.outdated_report).cloned())
                .take(layout.depth.items.saturating_mul(2));
            notes.for_each(|note| page.paragraph(TextTone::Warning, "Note:", note));
            super::release_line(&mut page, self.detected);
        }
        page
    }
}
