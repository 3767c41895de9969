//! This file lays out the result of `verify`.

use super::changes::{self, ChangeLimits};
use crate::cluster::release::DetectedRelease;
use crate::content::secrets::SecretMasking;
use crate::inspect::verify::{ConfigCheck, GeneratedCheck, PoolCheck, Verification, VerifyStatus};
use crate::model::words::{distinct, join_present, join_with_and, pluralize};
use crate::report::page::{PageBlock, ReportPage, TextTone};

/// The most changes that are shown of one generated config. With another platform, dozens of its files differ.
const MOST_CHANGES: usize = 5;

fn status_tone(status: VerifyStatus) -> TextTone {
    match status {
        VerifyStatus::Verified => TextTone::Good,
        VerifyStatus::Mismatch => TextTone::Bad,
        VerifyStatus::Unverifiable => TextTone::Warning,
    }
}

fn status_name(status: VerifyStatus) -> &'static str {
    match status {
        VerifyStatus::Verified => "verified",
        VerifyStatus::Mismatch => "mismatch",
        VerifyStatus::Unverifiable => "unverifiable",
    }
}

/// Counts each status, as in `3 pools: 1 mismatch, 2 verified`. Returns `None` if there are none.
fn tally(noun: &str, statuses: &[VerifyStatus]) -> Option<String> {
    let count = |status| statuses.iter().filter(|other| **other == status).count();
    let present = [VerifyStatus::Mismatch, VerifyStatus::Unverifiable, VerifyStatus::Verified]
        .into_iter()
        .filter(|status| count(*status) > 0);
    let parts: Vec<String> = present.map(|status| format!("{} {}", count(status), status_name(status))).collect();
    (!statuses.is_empty()).then(|| format!("{}: {}", pluralize(statuses.len(), noun), parts.join(", ")))
}

fn reason_text(config: &GeneratedCheck) -> String {
    config.reason.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn table_row(status: VerifyStatus, name: String, remark: String) -> (TextTone, Vec<String>) {
    (status_tone(status), vec![status_name(status).to_owned(), name, remark])
}

fn config_row(config: &ConfigCheck) -> (TextTone, Vec<String>) {
    let mismatch = match (config.status, &config.computed) {
        (VerifyStatus::Mismatch, Some(name)) => Some(format!("{} hashes to {name}", config.origin.file)),
        _ => None,
    };
    let reason = config.reason.as_ref().map(ToString::to_string);
    table_row(config.status, config.name.clone(), join_present([mismatch, reason], "; "))
}

fn pool_row(pool: &PoolCheck) -> (TextTone, Vec<String>) {
    let result = match (pool.status, &pool.computed, &pool.expected) {
        (VerifyStatus::Verified, Some(name), _) => Some(format!("its sources give {name}")),
        (VerifyStatus::Mismatch, Some(name), Some(expected)) => {
            Some(format!("its sources give {name}, not {expected}"))
        }
        _ => None,
    };
    let reason = pool.reason.as_ref().map(ToString::to_string);
    table_row(pool.status, format!("pool {}", pool.name), join_present([result, reason], "; "))
}

pub fn page(verification: &Verification, detected: Option<&DetectedRelease>, secrets: SecretMasking) -> ReportPage {
    let mut page = ReportPage::new("verify", secrets);
    let config_statuses: Vec<VerifyStatus> = verification.configs.iter().map(|config| config.status).collect();
    let pool_statuses: Vec<VerifyStatus> = verification.pools.iter().map(|pool| pool.status).collect();
    let (untried, tried): (Vec<_>, Vec<_>) = verification.generated.iter().partition(|config| config.is_untried);
    let generated_statuses: Vec<VerifyStatus> = tried.iter().map(|config| config.status).collect();
    let worst = [VerifyStatus::Mismatch, VerifyStatus::Unverifiable]
        .into_iter()
        .find(|status| verification.has(*status))
        .unwrap_or(VerifyStatus::Verified);
    page.push(PageBlock::Verdict(
        status_tone(worst),
        join_present(
            [
                tally("name", &config_statuses),
                tally("pool", &pool_statuses),
                tally("generated config", &generated_statuses),
            ],
            "; ",
        ),
    ));
    page.gap();
    let generated = tried.iter().map(|config| table_row(config.status, config.name.clone(), reason_text(config)));
    let rows =
        verification.configs.iter().map(config_row).chain(verification.pools.iter().map(pool_row)).chain(generated);
    page.push(PageBlock::Table { header: ["Status", "Name", ""].map(String::from).to_vec(), rows: rows.collect() });
    for pool in verification.pools.iter().filter(|pool| !pool.changes.is_empty()) {
        page.gap();
        page.push(PageBlock::Heading(format!("From the render of pool {} to what its sources give", pool.name)));
        for change in &pool.changes {
            page.push(changes::block(change, None, ChangeLimits::brief(30)));
        }
    }
    for config in tried.iter().filter(|config| config.status == VerifyStatus::Mismatch && !config.changes.is_empty()) {
        page.gap();
        page.push(PageBlock::Heading(format!("From {} to what its inputs give", config.name)));
        for change in config.changes.iter().take(MOST_CHANGES) {
            page.push(changes::block(change, None, ChangeLimits::brief(12)));
        }
        if config.changes.len() > MOST_CHANGES {
            page.push(PageBlock::Aside(format!("{} more; -o json has all", config.changes.len() - MOST_CHANGES)));
        }
    }
    if !untried.is_empty() {
        page.gap();
    }
    for reason in distinct(untried.iter().map(|config| reason_text(config))) {
        let names = untried.iter().filter(|config| reason_text(config) == reason).map(|config| &config.name);
        page.paragraph(TextTone::Quiet, "Not checked:", format!("{}: {reason}.", join_with_and(names, 2)));
    }
    if let Some(fetch) = &verification.templates_command {
        page.line(
            TextTone::Quiet,
            "",
            format!("To get the templates, run `{}` and add `--templates {}`.", fetch.command, fetch.path),
        );
    }
    if let Some(reason) = verification.why_names_only {
        page.gap();
        page.line(TextTone::Plain, "", format!("Checked names only: {reason}."));
    }
    super::write_release_line(&mut page, detected);
    page
}
