//! The result of `check`.

use super::changes::{self, Room};
use crate::check::CheckResult;
use crate::check::catalogue::Severity;
use crate::check::finding::Finding;
use crate::check::forecast::InstallForecast;
use crate::cluster::release::Detected;
use crate::content::secrets::SecretMasking;
use crate::model::words::{join_with_and, pluralize};
use crate::report::page::{PageBlock, ReportPage, TextTone};

pub fn skipped_sentence(outcome: &CheckResult) -> Option<String> {
    let ids = join_with_and(outcome.skipped.iter().map(|rule| rule.id()), usize::MAX);
    (!outcome.skipped.is_empty()).then(|| {
        format!("the release is unknown, so these rules were skipped in whole or in part; pass --release: {ids}.")
    })
}

pub fn page(outcome: &CheckResult, detected: Option<&Detected>, secrets: SecretMasking) -> ReportPage {
    let mut page = ReportPage::new("check", secrets);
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
        join_with_and(present.iter().map(|severity| pluralize(number(*severity), severity.name())), 3)
    };
    let release = detected.map(|detected| format!(", release {}", detected.version.text)).unwrap_or_default();
    let ignored = if outcome.ignored > 0 { format!(" ({} ignored)", outcome.ignored) } else { String::new() };
    let mildest = if is_unsure { TextTone::Warning } else { TextTone::Good };
    let tone = present.first().filter(|worst| **worst > Severity::Note).map_or(mildest, |worst| tone_of(*worst));
    page.push(PageBlock::Verdict(
        tone,
        format!("{found} in {}{release}{ignored}", join_with_and(&outcome.subjects, 4)),
    ));

    findings(&mut page, &outcome.findings, usize::MAX);
    page.gap();
    outcome
        .impacts
        .iter()
        .for_each(|(pool, impact)| changes::impact(&mut page, &format!("Node impact on pool {pool}:"), impact));
    for (label, text) in outcome.forecasts.iter().flat_map(InstallForecast::lines) {
        page.line(TextTone::Plain, label, text);
    }
    skipped_sentence(outcome).into_iter().for_each(|sentence| page.paragraph(TextTone::Warning, "Skipped:", sentence));
    outcome.doubts.iter().for_each(|doubt| page.paragraph(TextTone::Warning, "Cannot tell:", format!("{doubt}.")));
    super::release_line(&mut page, detected);
    page
}

fn tone_of(severity: Severity) -> TextTone {
    match severity {
        Severity::Error => TextTone::Bad,
        Severity::Warning => TextTone::Warning,
        Severity::Note => TextTone::Quiet,
    }
}

/// The gravest first, and no more than `most`.
pub fn findings(page: &mut ReportPage, findings: &[Finding], most: usize) {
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
        page.line(TextTone::Plain, "", format!("  {}", finding.message));
        finding
            .excerpt
            .iter()
            .for_each(|excerpt| page.push(PageBlock::Code(format!("{} | {excerpt}", finding.origin.line))));
        if !finding.changes.is_empty() {
            page.push(PageBlock::Aside("From the bootstrap render to the cluster's:".to_owned()));
            finding.changes.iter().take(10).for_each(|change| page.push(changes::block(change, None, Room::brief(8))));
        }
        if finding.fails(Severity::Note) {
            page.line(TextTone::Plain, "", format!("  Fix: {}", finding.fix));
        }
    }
    if findings.len() > most {
        page.gap();
        page.line(
            TextTone::Quiet,
            "",
            format!("… and {}; -o json has them all.", pluralize(findings.len() - most, "more finding")),
        );
    }
}
