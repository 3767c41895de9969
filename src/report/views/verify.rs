//! The result of `verify`.

use super::changes::{self, ChangeLimits};
use crate::cluster::release::DetectedRelease;
use crate::content::secrets::SecretMasking;
use crate::inspect::verify::{GeneratedCheck, Verification, VerifyStatus};
use crate::model::words::{distinct, join_present, join_with_and, pluralize};
use crate::report::page::{PageBlock, ReportPage, TextTone};

/// A changed platform differs in dozens of files.
const MOST_CHANGES: usize = 5;

fn look(status: VerifyStatus) -> (TextTone, &'static str) {
    match status {
        VerifyStatus::Verified => (TextTone::Good, "verified"),
        VerifyStatus::Mismatch => (TextTone::Bad, "mismatch"),
        VerifyStatus::Unverifiable => (TextTone::Warning, "unverifiable"),
    }
}

fn tally(noun: &str, statuses: &[VerifyStatus]) -> Option<String> {
    let number = |status| statuses.iter().filter(|own| **own == status).count();
    let present = [VerifyStatus::Mismatch, VerifyStatus::Unverifiable, VerifyStatus::Verified]
        .into_iter()
        .filter(|status| number(*status) > 0);
    let parts: Vec<String> = present.map(|status| format!("{} {}", number(status), look(status).1)).collect();
    (!statuses.is_empty()).then(|| format!("{}: {}", pluralize(statuses.len(), noun), parts.join(", ")))
}

fn reason_text(config: &GeneratedCheck) -> String {
    config.reason.as_ref().map(ToString::to_string).unwrap_or_default()
}

pub fn page(verification: &Verification, detected: Option<&DetectedRelease>, secrets: SecretMasking) -> ReportPage {
    let mut page = ReportPage::new("verify", secrets);
    let of_configs: Vec<VerifyStatus> = verification.configs.iter().map(|config| config.status).collect();
    let of_pools: Vec<VerifyStatus> = verification.pools.iter().map(|pool| pool.status).collect();
    let (untried, tried): (Vec<_>, Vec<_>) = verification.generated.iter().partition(|config| config.is_untried);
    let of_generated: Vec<VerifyStatus> = tried.iter().map(|config| config.status).collect();
    let worst = [VerifyStatus::Mismatch, VerifyStatus::Unverifiable]
        .into_iter()
        .find(|status| verification.has(*status))
        .unwrap_or(VerifyStatus::Verified);
    page.push(PageBlock::Verdict(
        look(worst).0,
        join_present(
            [tally("name", &of_configs), tally("pool", &of_pools), tally("generated config", &of_generated)],
            "; ",
        ),
    ));
    page.gap();
    let configs = verification.configs.iter().map(|config| {
        let wrong = config
            .computed
            .as_ref()
            .filter(|_| config.status == VerifyStatus::Mismatch)
            .map(|name| format!("{} hashes to {name}", config.origin.file));
        (
            config.status,
            config.name.clone(),
            join_present([wrong, config.reason.as_ref().map(ToString::to_string)], "; "),
        )
    });
    let pools = verification.pools.iter().map(|pool| {
        let outcome = match (pool.status, &pool.computed, &pool.expected) {
            (VerifyStatus::Verified, Some(name), _) => Some(format!("its sources give {name}")),
            (VerifyStatus::Mismatch, Some(name), Some(expected)) => {
                Some(format!("its sources give {name}, not {expected}"))
            }
            _ => None,
        };
        (
            pool.status,
            format!("pool {}", pool.name),
            join_present([outcome, pool.reason.as_ref().map(ToString::to_string)], "; "),
        )
    });
    let generated = tried.iter().map(|config| (config.status, config.name.clone(), reason_text(config)));
    let rows = configs
        .chain(pools)
        .chain(generated)
        .map(|(status, name, remark)| (look(status).0, vec![look(status).1.to_owned(), name, remark]));
    page.push(PageBlock::Table { header: ["Status", "Name", ""].map(String::from).to_vec(), rows: rows.collect() });
    for pool in verification.pools.iter().filter(|pool| !pool.changes.is_empty()) {
        page.gap();
        page.push(PageBlock::Heading(format!("From the render of pool {} to what its sources give", pool.name)));
        pool.changes.iter().for_each(|change| page.push(changes::block(change, None, ChangeLimits::brief(30))));
    }
    for config in tried.iter().filter(|config| config.status == VerifyStatus::Mismatch && !config.changes.is_empty()) {
        page.gap();
        page.push(PageBlock::Heading(format!("From {} to what its inputs give", config.name)));
        config
            .changes
            .iter()
            .take(MOST_CHANGES)
            .for_each(|change| page.push(changes::block(change, None, ChangeLimits::brief(12))));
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
    if let Some(fetch) = &verification.fetch {
        page.line(
            TextTone::Quiet,
            "",
            format!("To get the templates, run `{}` and add `--templates {}`.", fetch.command, fetch.path),
        );
    }
    if let Some(reason) = verification.names_only {
        page.gap();
        page.line(TextTone::Plain, "", format!("Checked names only: {reason}."));
    }
    super::release_line(&mut page, detected);
    page
}
