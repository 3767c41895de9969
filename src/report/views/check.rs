//! This file lays out the result of `check`.

use super::changes::{self, ChangeLimits};
use crate::check::CheckResult;
use crate::check::catalogue::Severity;
use crate::check::finding::Finding;
use crate::check::forecast::InstallForecast;
use crate::cluster::release::DetectedRelease;
use crate::content::secrets::SecretMasking;
use crate::model::caveat::{Caveat, CaveatReason};
use crate::model::words::{join_with_and, pluralize};
use crate::report::caveats;
use crate::report::page::{PageBlock, ReportPage, TextTone};

pub fn page(result: &CheckResult, detected: Option<&DetectedRelease>, secrets: SecretMasking) -> ReportPage {
    let mut page = ReportPage::new("check", secrets);
    let count = |severity| result.findings.iter().filter(|finding| finding.severity == severity).count();
    let present: Vec<Severity> = [Severity::Error, Severity::Warning, Severity::Note]
        .into_iter()
        .filter(|severity| count(*severity) > 0)
        .collect();
    let is_unsure = result.caveats.affect_verdict() || !result.problems.is_empty();
    let summary = if present.is_empty() && is_unsure {
        "Cannot tell: not all was checked. Nothing was found".to_owned()
    } else if present.is_empty() {
        "No known problem".to_owned()
    } else {
        join_with_and(present.iter().map(|severity| pluralize(count(*severity), severity.name())), 3)
    };
    let release = detected.map(|detected| format!(", release {}", detected.version.text)).unwrap_or_default();
    let ignored = if result.ignored > 0 { format!(" ({} ignored)", result.ignored) } else { String::new() };
    let mildest = if is_unsure { TextTone::Warning } else { TextTone::Good };
    let tone = present.first().filter(|worst| **worst > Severity::Note).map_or(mildest, |worst| severity_tone(*worst));
    page.push(PageBlock::Verdict(
        tone,
        format!("{summary} in {}{release}{ignored}", join_with_and(&result.subjects, 4)),
    ));

    write_findings(&mut page, &result.findings, usize::MAX);
    page.gap();
    for (pool, impact) in &result.impacts {
        changes::write_impact(&mut page, &format!("Node impact on pool {pool}:"), impact);
    }
    for forecast in &result.forecasts {
        write_forecast(&mut page, forecast);
    }
    for caveat in result.caveats.on_verdict() {
        let label =
            if matches!(caveat.reason, CaveatReason::RulesNeedRelease(_)) { "Skipped:" } else { "Cannot tell:" };
        page.paragraph(TextTone::Warning, label, format!("{}.", caveats::clause(caveat)));
    }
    super::write_release_line(&mut page, detected);
    page
}

fn write_forecast(page: &mut ReportPage, forecast: &InstallForecast) {
    let mut remarks: Vec<String> = forecast.caveats.iter().map(describe_forecast_caveat).collect();
    let masters = match forecast.masters_render() {
        Some(name) => describe_render(forecast, "master", name),
        None if remarks.len() == 1 => format!("not known, because {}", remarks.remove(0)),
        None => "not known".to_owned(),
    };
    page.line(TextTone::Plain, "Masters' render:", masters);
    for (pool, name) in forecast.other_renders() {
        page.line(TextTone::Plain, &format!("Render of pool {pool}:"), describe_render(forecast, pool, name));
    }
    for remark in remarks {
        page.line(TextTone::Plain, "", format!("  {remark}"));
    }
}

/// Describes the bootstrap render of this name, and whether the cluster makes the same one.
fn describe_render(forecast: &InstallForecast, pool: &str, name: &str) -> String {
    match forecast.in_cluster.get(pool) {
        Some(in_cluster) if in_cluster == name => format!("{name}, at bootstrap and in the cluster"),
        Some(in_cluster) => format!("{name} at bootstrap, and {in_cluster} in the cluster"),
        None => format!("{name} at bootstrap; its name in the cluster is not known"),
    }
}

fn describe_forecast_caveat(caveat: &Caveat) -> String {
    // Beside "not known", the obstacle says all there is to say.
    let wording = match &caveat.reason {
        CaveatReason::ConfigLeftOut(obstacle) => caveats::obstacle_wording(obstacle),
        reason => caveats::wording(reason),
    };
    wording.clause()
}

fn severity_tone(severity: Severity) -> TextTone {
    match severity {
        Severity::Error => TextTone::Bad,
        Severity::Warning => TextTone::Warning,
        Severity::Note => TextTone::Quiet,
    }
}

/// Writes at most `most` of `findings`, the gravest first.
pub fn write_findings(page: &mut ReportPage, findings: &[Finding], most: usize) {
    let mut findings: Vec<_> = findings.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    for finding in findings.iter().take(most) {
        page.gap();
        let object = finding.object.as_ref().map(|title| format!(" ({title})")).unwrap_or_default();
        page.line(
            severity_tone(finding.severity),
            &format!("{}[{}]", finding.severity.name(), finding.rule.id()),
            format!("{}{object}", finding.origin),
        );
        page.line(TextTone::Plain, "", format!("  {}", finding.message));
        if let Some(excerpt) = &finding.excerpt {
            page.push(PageBlock::Code(format!("{} | {excerpt}", finding.origin.line)));
        }
        if !finding.changes.is_empty() {
            page.push(PageBlock::Aside("From the bootstrap render to the cluster's:".to_owned()));
            for change in finding.changes.iter().take(10) {
                page.push(changes::block(change, None, ChangeLimits::brief(8)));
            }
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
