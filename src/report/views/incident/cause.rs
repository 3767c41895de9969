//! This file describes an incident whose lost render is at hand: the causes, the changes and the fixes.

use super::describe_proof;
use crate::explain::causes::context::CauseEvidence;
use crate::explain::causes::{MismatchCause, UnprovenReason};
use crate::explain::incident::{Incident, IncidentKind, ProofSource};
use crate::explain::input::InputValues;
use crate::model::words::{distinct, join_present, pluralize};
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::report::views::changes::{self, ChangeLimits};

/// Says why `cause` is taken to be a cause of the mismatch.
pub fn describe_grounds(cause: &MismatchCause) -> String {
    match &cause.evidence {
        CauseEvidence::Reproduced if cause.has_other_values => {
            "That value, like some others, gives what the lost render has".to_owned()
        }
        CauseEvidence::Reproduced => "Undoing that gives what the lost render has".to_owned(),
        CauseEvidence::Verbatim => "The render holds that input word for word".to_owned(),
        CauseEvidence::UsersConfig => "That config itself sets what differs".to_owned(),
        CauseEvidence::Inferred(reason) if cause.input.is_some() => format!("Suspected since {reason}"),
        CauseEvidence::Inferred(reason) => format!("The input is not known: {reason}"),
    }
}

fn write_cause(page: &mut ReportPage, incident: &Incident, index: usize) {
    let cause = &incident.causes[index];
    let (tone, label) = if cause.unproven_reason.is_none() {
        (TextTone::Bad, "Cause, proven:")
    } else {
        (TextTone::Warning, "Likely cause:")
    };
    page.paragraph(tone, label, format!("{}.", cause.description.headline));
    if let Some(input) = &cause.input {
        page.push(PageBlock::Aside(format!("Input: {input}")));
    }
    let InputValues { bootstrap, cluster } = &cause.values;
    let sides = [("At bootstrap", bootstrap), ("In the cluster", cluster)];
    let values =
        join_present(sides.map(|(side, value)| value.as_ref().map(|value| format!("{side}: `{value}`."))), " ");
    if !values.is_empty() {
        page.push(PageBlock::Aside(values));
    }
    let explained = incident.changes.iter().filter(|diagnosed| diagnosed.cause == Some(index)).count();
    let all = incident.changes.len();
    let share = match explained {
        _ if all < 2 || explained == 0 => String::new(),
        2 if all == 2 => " It accounts for both changes.".to_owned(),
        _ if explained == all => format!(" It accounts for all {all} changes."),
        _ => format!(" It accounts for {explained} of {all} changes."),
    };
    page.push(PageBlock::Aside(format!("{}.{share}", describe_grounds(cause))));
}

pub fn write(page: &mut ReportPage, incident: &Incident, most_changes: usize, limits: ChangeLimits) {
    let (Some(proof), Some(baseline)) = (&incident.proof, &incident.baseline) else { return };
    let causes = &incident.causes[..incident.causes.len().min(most_changes.div_ceil(3))];
    let is_deleted = incident.kind == IncidentKind::DeletedRender;
    if is_deleted {
        let label = if incident.is_proven && incident.is_kind_certain { "Cause, proven:" } else { "Likely cause:" };
        page.paragraph(
            TextTone::Bad,
            label,
            "a render that is still in use was deleted; this is no bootstrap mismatch.",
        );
    } else if causes.is_empty() {
        let reason = if incident.unknown.is_empty() {
            "no input accounts for the difference"
        } else {
            "the difference may lie in what was redacted"
        };
        page.paragraph(TextTone::Warning, "Cause unknown:", format!("{reason}."));
    }
    for index in 0..causes.len() {
        write_cause(page, incident, index);
    }
    if causes.len() < incident.causes.len() {
        page.push(PageBlock::Aside(format!(
            "… and {}.",
            pluralize(incident.causes.len() - causes.len(), "more cause")
        )));
    }
    for remedy in distinct(causes.iter().filter_map(|cause| cause.unproven_reason.as_ref()).map(UnprovenReason::remedy))
    {
        page.paragraph(TextTone::Good, "To settle it:", format!("{remedy}."));
    }

    let role = if is_deleted {
        "its nearest neighbour"
    } else if incident.is_baseline_stand_in {
        "the oldest render left"
    } else {
        "the install-time render"
    };
    let comparison = match &proof.source {
        ProofSource::Rebuilt { from, .. } if from == baseline => {
            format!("That is {role}; it differs from the lost one in:")
        }
        _ => format!("From it to {role}, {baseline}:"),
    };
    let (tone, label) = if incident.is_proven {
        (TextTone::Plain, "Difference, proven:")
    } else {
        (TextTone::Warning, "Difference, not proven:")
    };
    page.gap();
    page.paragraph(tone, label, format!("{}. {comparison}", describe_proof(&proof.source)));
    for diagnosed in incident.changes.iter().take(most_changes) {
        page.push(changes::block(&diagnosed.change, diagnosed.fed_by.as_deref(), limits));
    }
    if let Some(rest) = incident.changes.get(most_changes..).filter(|rest| !rest.is_empty()) {
        page.push(PageBlock::Aside(format!(
            "… and {}; -o json, markdown and html have them all.",
            pluralize(rest.len(), "more change")
        )));
    }
    changes::write_uncompared(page, &incident.unknown);
    page.gap();
    if is_deleted {
        let fix = "write it out with `mclens recover INPUT... --to FILE`, and create it again. Never delete renders.";
        return page.paragraph(TextTone::Good, "Fix:", fix);
    }
    for fix in distinct(causes.iter().map(|cause| cause.description.fix)) {
        page.paragraph(TextTone::Good, "Fix:", fix);
    }
    let keep = "To keep this cluster, `mclens recover INPUT... --to FILE` writes the lost render and lists the risks.";
    page.push(PageBlock::Aside(keep.to_owned()));
}
