//! The result of `check`.

use super::changes::{self, Room};
use crate::check::Outcome;
use crate::check::catalogue::Severity;
use crate::check::finding::Finding;
use crate::check::forecast::Forecast;
use crate::cluster::release::Detected;
use crate::content::secrets::Secrets;
use crate::model::words::{count, listed};
use crate::report::page::{Block, Page, Tone};

pub fn skipped_sentence(outcome: &Outcome) -> Option<String> {
    let ids = listed(outcome.skipped.iter().map(|rule| rule.id()), usize::MAX);
    (!outcome.skipped.is_empty()).then(|| {
        format!("the release is unknown, so these rules were skipped in whole or in part; pass --release: {ids}.")
    })
}

pub fn page(outcome: &Outcome, detected: Option<&Detected>, secrets: Secrets) -> Page {
    let mut page = Page::new("check", secrets);
    let number = |severity| outcome.findings.iter().filter(|finding| finding.severity == severity).count();
    let present: Vec<Severity> = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter(|severity| number(*severity) > 0)
        .collect();
    let is_unsure = !outcome.doubts.is_empty() || !outcome.skipped.is_empty() || !outcome.problems.is_empty();
    let found = if present.is_empty() && is_unsure {
        "Cannot tell: not all was checked. Nothing was found".to_owned()
    } else if present.is_empty() {
        "No known problem".to_owned()
    } else {
        listed(present.iter().map(|severity| count(number(*severity), severity.name())), 3)
    };
    let release = detected.map(|detected| format!(", release {}", detected.version.text)).unwrap_or_default();
    let ignored = if outcome.ignored > 0 { format!(" ({} ignored)", outcome.ignored) } else { String::new() };
    let mildest = if is_unsure { Tone::Warning } else { Tone::Good };
    let tone = present.first().filter(|worst| **worst > Severity::Note).map_or(mildest, |worst| tone_of(*worst));
    page.push(Block::Verdict(tone, format!("{found} in {}{release}{ignored}", listed(&outcome.subjects, 4))));

    findings(&mut page, &outcome.findings, usize::MAX);
    page.gap();
    outcome
        .impacts
        .iter()
        .for_each(|(pool, impact)| changes::impact(&mut page, &format!("Node impact on pool {pool}:"), impact));
    for (label, text) in outcome.forecasts.iter().flat_map(Forecast::lines) {
        page.line(Tone::Plain, label, text);
    }
    skipped_sentence(outcome).into_iter().for_each(|sentence| page.paragraph(Tone::Warning, "Skipped:", sentence));
    outcome.doubts.iter().for_each(|doubt| page.paragraph(Tone::Warning, "Cannot tell:", format!("{doubt}.")));
    super::release_line(&mut page, detected);
    page
}

fn tone_of(severity: Severity) -> Tone {
    match severity {
        Severity::Error => Tone::Bad,
        Severity::Warning => Tone::Warning,
        Severity::Note => Tone::Quiet,
    }
}

/// The gravest first, and no more than `most`.
pub fn findings(page: &mut Page, findings: &[Finding], most: usize) {
    let mut findings: Vec<_> = findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    for finding in findings.iter().take(most) {
        page.gap();
        let object = finding.object.as_ref().map(|title| format!(" ({title})")).unwrap_or_default();
        page.line(
            tone_of(finding.severity),
            &format!("{}[{}]", finding.severity.name(), finding.rule.id()),
            format!("{}{object}", finding.origin),
        );
        page.line(Tone::Plain, "", format!("  {}", finding.message));
        finding
            .excerpt
            .iter()
            .for_each(|excerpt| page.push(Block::Code(format!("{} | {excerpt}", finding.origin.line))));
        if !finding.changes.is_empty() {
            page.push(Block::Aside("From the bootstrap render to the cluster's:".to_owned()));
            finding.changes.iter().take(10).for_each(|change| page.push(changes::block(change, None, Room::brief(8))));
        }
        if finding.fails(Severity::Note) {
            page.line(Tone::Plain, "", format!("  Fix: {}", finding.fix));
        }
    }
    if findings.len() > most {
        page.gap();
        page.line(
            Tone::Quiet,
            "",
            format!("… and {}; -o json has them all.", count(findings.len() - most, "more finding")),
        );
    }
}
