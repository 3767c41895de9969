//! This file lays out the result of `explain`. The verdict comes first, and in a terminal the whole report fits on one
//! screen.

use super::changes::ChangeLimits;
use super::incident::IncidentWriter;
use super::joining::{self, JoinLayout};
use super::state;
use super::stuck::{self, StuckLayout};
use super::trouble::TroubleLimits;
use crate::cluster::release::DetectedRelease;
use crate::content::secrets::{SecretMasking, mark_as_input};
use crate::explain::Explanation;
use crate::explain::identity::ClusterIdentity;
use crate::model::words::join_present;
use crate::report::caveats;
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::triage::TriageOutcome;

/// The most lines of a report in a terminal. It leaves a few lines of a 40-line screen for standard error.
const SCREEN_LINES: usize = 36;

/// How much of each part to show.
#[derive(Clone, Copy)]
struct ExplainLayout {
    /// How many of a missing render's changes are shown.
    changes: usize,
    change_limits: ChangeLimits,
    /// How many troubles are described in full. The others get a line each.
    troubles: usize,
    trouble_limits: TroubleLimits,
    /// How many lines are spent on each pool's nodes.
    nodes: usize,
}

impl ExplainLayout {
    const ALL: Self = Self {
        changes: usize::MAX,
        change_limits: ChangeLimits::ALL,
        troubles: usize::MAX,
        trouble_limits: TroubleLimits::ALL,
        nodes: usize::MAX,
    };

    fn joining(self) -> JoinLayout {
        JoinLayout { faults: self.troubles, limits: self.trouble_limits }
    }

    /// The layouts to try in a terminal, from the fullest to the barest.
    fn for_terminal() -> [Self; 10] {
        // The columns are: changes, rows of each, troubles, items of each, characters of a message, lines on nodes.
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
            change_limits: ChangeLimits::brief(rows),
            troubles,
            trouble_limits: TroubleLimits { items, characters },
            nodes,
        })
    }
}

/// Everything that the report of `explain` is made from.
pub struct ExplainReport<'a> {
    pub explanation: &'a Explanation,
    pub triage: &'a TriageOutcome,
    pub detected: Option<&'a DetectedRelease>,
    pub has_install: bool,
    pub cluster: ClusterIdentity,
    /// The command that was run, for a reader of the report who did not run it.
    pub command: String,
    /// The command that writes a missing render to a file, from the same inputs.
    pub recover_command: String,
    /// Some input was skipped.
    pub is_partial: bool,
    pub secrets: SecretMasking,
}

impl ExplainReport<'_> {
    /// Returns the page with everything on it, for a ticket.
    pub fn full(&self) -> ReportPage {
        let mut page = self.page(ExplainLayout::ALL);
        page.gap();
        page.paragraph(TextTone::Quiet, "Command:", format!("`{}`", self.command));
        page
    }

    /// Returns the fullest page that fits on one screen.
    pub fn one_screen(&self) -> ReportPage {
        let [fuller @ .., least] = ExplainLayout::for_terminal();
        let mut pages = fuller.into_iter().map(|layout| self.page(layout));
        pages.find(|page| page.to_text().lines().count() <= SCREEN_LINES).unwrap_or_else(|| self.page(least))
    }

    fn page(&self, layout: ExplainLayout) -> ReportPage {
        let explanation = self.explanation;
        let triage = self.triage;
        let mut page = ReportPage::new("explain", self.secrets);
        if !triage.has_findings(explanation) {
            return self.without_findings(page, layout);
        }
        let incident_writer = IncidentWriter {
            detected: self.detected,
            has_install: self.has_install,
            recover_command: &self.recover_command,
        };
        incident_writer.write_all(&mut page, explanation, layout.changes, layout.change_limits);
        joining::write_faults(&mut page, &triage.joining.faults, layout.joining(), self.secrets);
        // Beside a missing render, the state is told only where something else is wrong too.
        if !triage.troubles.is_empty() || layout.nodes == usize::MAX {
            let ExplainLayout { troubles, trouble_limits, nodes, .. } = layout;
            stuck::write(&mut page, triage, explanation, StuckLayout { troubles, trouble_limits, nodes }, self.secrets);
        }
        page.gap();
        let notes = self.caveat_sentences().chain(triage.notes.iter().chain(&triage.outdated_report).cloned());
        for note in notes.take(layout.trouble_limits.items) {
            page.paragraph(TextTone::Warning, "Note:", note);
        }
        self.write_cluster_line(&mut page);
        page
    }

    /// Ends the page by saying which cluster it is about, as far as the inputs show.
    fn write_cluster_line(&self, page: &mut ReportPage) {
        let ClusterIdentity { name, platform } = &self.cluster;
        let cluster = match (name.as_deref().map(mark_as_input), platform) {
            (Some(name), Some(platform)) => format!("Cluster {name}, platform {platform}."),
            (Some(name), None) => format!("Cluster {name}."),
            (None, Some(platform)) => format!("Platform {platform}."),
            (None, None) => return super::write_release_line(page, self.detected),
        };
        let release =
            self.detected.map(|detected| format!("Release {}, from {}.", detected.version.text, detected.from));
        page.gap();
        page.line(TextTone::Quiet, "", join_present([Some(cluster), release], " "));
    }

    fn caveat_sentences(&self) -> impl Iterator<Item = String> {
        self.triage.caveats.iter().map(|caveat| caveats::wording(&caveat.reason).sentences())
    }

    /// Fills the page for inputs in which nothing is wrong. If there is little to say, that takes one line.
    fn without_findings(&self, mut page: ReportPage, layout: ExplainLayout) -> ReportPage {
        let triage = self.triage;
        let skipped = self.is_partial.then(|| "Some input could not be read, and could hide an incident.".to_owned());
        let mut caveats = self.caveat_sentences().chain(skipped);
        let is_one_line = state::is_plain(triage)
            && triage.notes.is_empty()
            && triage.joining.suspicions.is_empty()
            && triage.caveats.iter().len() + usize::from(self.is_partial) <= 1;
        let release = self
            .detected
            .filter(|_| is_one_line)
            .map(|detected| format!("Release {}, from {}.", detected.version.text, detected.from));
        let outdated = triage.outdated_report.clone().filter(|_| is_one_line);
        page.push(match caveats.next() {
            None => {
                PageBlock::Verdict(TextTone::Good, join_present([Some(state::verdict(triage)), outdated, release], " "))
            }
            Some(caveat) => PageBlock::Verdict(
                TextTone::Warning,
                join_present([Some(format!("Cannot tell. {caveat}")), outdated], " "),
            ),
        });
        if !is_one_line {
            joining::write_suspicions(&mut page, &triage.joining.suspicions, layout.joining(), self.secrets);
            page.gap();
            state::write(&mut page, triage, layout.nodes, self.secrets);
            page.gap();
            let notes = caveats
                .chain(triage.notes.iter().chain(&triage.outdated_report).cloned())
                .take(layout.trouble_limits.items.saturating_mul(2));
            for note in notes {
                page.paragraph(TextTone::Warning, "Note:", note);
            }
            super::write_release_line(&mut page, self.detected);
        }
        page
    }
}
