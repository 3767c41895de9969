//! The result of `explain`: the verdict first, and in a terminal the whole on one screen.

use super::changes::Room;
use super::incident::Circumstances;
use crate::cluster::release::Detected;
use crate::content::secrets::Secrets;
use crate::explain::Explanation;
use crate::model::words::{clipped, listed};
use crate::report::page::{Block, Page, Tone};
use crate::triage::Triage;
use crate::triage::trouble::Trouble;

/// Leaves a few lines of a 40-line screen for what goes to standard error.
const SCREEN_LINES: usize = 36;
/// How many changes to show, and how many rows of each, from the most to the least.
const LAYOUTS: [(usize, usize); 7] = [(12, 16), (12, 10), (10, 6), (8, 4), (6, 3), (14, 0), (6, 0)];

pub struct Explained<'a> {
    pub explanation: &'a Explanation,
    pub triage: &'a Triage,
    pub detected: Option<&'a Detected>,
    pub has_install: bool,
    /// Some input was skipped.
    pub is_partial: bool,
    pub secrets: Secrets,
}

impl Explained<'_> {
    pub fn full(&self) -> Page {
        self.page(usize::MAX, Room::ALL)
    }

    pub fn one_screen(&self) -> Page {
        let room = SCREEN_LINES * self.explanation.incidents.len().max(1);
        let mut pages = LAYOUTS.into_iter().map(|(changes, rows)| self.page(changes, Room::brief(rows)));
        pages.find(|page| page.text().lines().count() <= room).unwrap_or_else(|| self.page(3, Room::brief(0)))
    }

    fn page(&self, most_changes: usize, room: Room) -> Page {
        let (explanation, mut page) = (self.explanation, Page::new("explain", self.secrets));
        if !self.triage.has_findings(explanation) {
            let release = self
                .detected
                .map(|detected| format!(" Release {}, from {}.", detected.version.text, detected.from))
                .unwrap_or_default();
            let skipped =
                self.is_partial.then(|| "Some input could not be read, and could hide an incident.".to_owned());
            page.push(match self.triage.doubts.iter().cloned().chain(skipped).collect::<Vec<_>>().join(" ") {
                doubts if doubts.is_empty() => Block::Verdict(
                    Tone::Good,
                    format!("Healthy: {}.{release}", self.triage.all_clear.as_deref().unwrap_or_default()),
                ),
                doubts => Block::Verdict(Tone::Warning, format!("Cannot tell. {doubts}")),
            });
            return page;
        }
        for incident in &explanation.incidents {
            page.gap();
            Circumstances { detected: self.detected, has_install: self.has_install }.write(
                &mut page,
                incident,
                most_changes,
                room,
            );
        }
        for trouble in &self.triage.troubles {
            page.gap();
            write_trouble(
                &mut page,
                trouble,
                explanation.incidents.is_empty() && self.triage.doubts.is_empty(),
                self.secrets,
            );
        }
        self.triage.doubts.iter().for_each(|doubt| page.paragraph(Tone::Warning, "Note:", doubt));
        super::release_line(&mut page, self.detected);
        page
    }
}

fn write_trouble(page: &mut Page, trouble: &Trouble, is_nothing_missing: bool, secrets: Secrets) {
    let nodes = if trouble.nodes.is_empty() { String::new() } else { format!(" ({})", listed(&trouble.nodes, 4)) };
    page.push(Block::Verdict(
        Tone::Bad,
        format!("{}: {}{nodes}", trouble.pool.as_deref().unwrap_or("cluster"), trouble.reason.headline()),
    ));
    page.gap();
    if is_nothing_missing {
        page.paragraph(Tone::Plain, "", "No render is missing.");
    }
    // Masked before it is cut, since a cut could hide what marks a secret as one.
    let message = secrets.message(&trouble.message);
    if !message.is_empty() {
        page.paragraph(
            Tone::Plain,
            "It reports:",
            clipped(&message.split_whitespace().collect::<Vec<_>>().join(" "), 700),
        );
    }
    page.paragraph(Tone::Good, "Fix:", trouble.reason.fix());
}
