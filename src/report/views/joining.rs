//! This file describes the machines that cannot join: what is wrong, the cause, the fix, and then the evidence.

use super::trouble::{TroubleLimits, excerpt};
use crate::content::secrets::SecretMasking;
use crate::logs::joining::class::JoinClass;
use crate::model::words::{join_present, join_with_and};
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::triage::joining::{JoinEvidence, JoinFault};

/// How much to show of the faults.
#[derive(Clone, Copy)]
pub struct JoinLayout {
    /// How many faults are described in full. The others get a line each.
    pub faults: usize,
    pub limits: TroubleLimits,
}

/// Returns the sentence that says who cannot join and why.
fn headline(fault: &JoinFault) -> String {
    let reason = fault.class.headline();
    let machines = match (&fault.machines[..], &fault.unused_pointer, &fault.pool) {
        _ if fault.class.is_on_bootstrap_host() => return format!("The install is stuck: {reason}."),
        ([only], _, _) => format!("Machine {only}"),
        ([_, ..], _, _) => format!("Machines {}", join_with_and(&fault.machines, 2)),
        ([], Some(pointer), _) => format!("A machine that boots with {pointer}"),
        ([], None, Some(pool)) => format!("A new {pool} machine"),
        ([], None, None) => "A machine".to_owned(),
    };
    let outcome = if fault.class == JoinClass::RuntimeStart { "cannot run pods" } else { "cannot join" };
    format!("{machines} {outcome}: {reason}.")
}

pub fn write_faults(page: &mut ReportPage, faults: &[JoinFault], layout: JoinLayout, secrets: SecretMasking) {
    let (in_full, rest) = faults.split_at(faults.len().min(layout.faults));
    for fault in in_full {
        page.gap();
        page.push(PageBlock::Verdict(TextTone::Bad, headline(fault)));
        page.gap();
        write_details(page, fault, "Fix:", layout.limits, secrets);
    }
    page.gap();
    for fault in rest {
        page.paragraph(TextTone::Bad, "Also:", headline(fault));
    }
    if !rest.is_empty() {
        page.line(TextTone::Quiet, "", "Add `-o markdown` to see every fault with its fix.");
    }
}

/// Writes the errors that may yet pass, with what to do if they do not.
pub fn write_suspicions(page: &mut ReportPage, suspicions: &[JoinFault], layout: JoinLayout, secrets: SecretMasking) {
    for suspicion in suspicions.iter().take(layout.faults) {
        page.gap();
        page.paragraph(TextTone::Warning, "So far:", format!("{}.", suspicion.class.headline()));
        write_details(page, suspicion, "If it lasts:", layout.limits, secrets);
    }
}

fn write_details(
    page: &mut ReportPage,
    fault: &JoinFault,
    fix_label: &str,
    limits: TroubleLimits,
    secrets: SecretMasking,
) {
    page.paragraph(TextTone::Bad, "Cause:", &fault.cause);
    for culprit in fault.culprits.iter().take(limits.items.saturating_add(1)) {
        let place = culprit.location.as_ref().map(|place| format!(" ({place})")).unwrap_or_default();
        page.paragraph(
            TextTone::Bad,
            "Culprit:",
            format!("{} {} {}{place}", culprit.kind, culprit.name, culprit.involvement),
        );
    }
    page.gap();
    page.paragraph(TextTone::Good, fix_label, &fault.advice.action);
    for command in &fault.advice.commands {
        page.push(PageBlock::Code(command.clone()));
    }
    if !fault.advice.risk.is_empty() {
        page.paragraph(TextTone::Warning, "Risk:", &fault.advice.risk);
    }
    page.gap();
    for evidence in fault.evidence.iter().take(limits.items) {
        page.paragraph(
            TextTone::Plain,
            &evidence_label(evidence),
            excerpt(&evidence.message, limits.characters, secrets),
        );
        page.push(PageBlock::Aside(evidence.origin.to_string()));
    }
}

/// Returns a label such as `Logged 12 times, last at May 04 09:20:06:`.
fn evidence_label(evidence: &JoinEvidence) -> String {
    let repeats = match evidence.attempts {
        Some(attempts) => Some(format!("in attempt {attempts}")),
        None => (evidence.count > 1).then(|| format!("{} times", evidence.count)),
    };
    let is_counted = evidence.attempts.is_none() && repeats.is_some();
    let time = evidence
        .time
        .map(|time| format!("{}at {}", if is_counted { "last " } else { "" }, super::format_log_time(Some(time))));
    format!("Logged {}", join_present([repeats, time], ", ")).trim_end().to_owned() + ":"
}
