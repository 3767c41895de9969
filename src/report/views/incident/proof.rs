//! This file writes the evidence for an incident: what was replayed, what hashes to the missing name, and the changes.

use super::cause::describe_undoing;
use crate::explain::incident::{Incident, IncidentKind, ProofSource, ProvenRender};
use crate::model::words::{distinct, join_with_and, pluralize};
use crate::report::page::{PageBlock, ReportPage, TextTone};
use crate::report::views::changes::{self, ChangeLimits};

/// Says what hashes to the missing name.
pub fn describe_proof(source: &ProofSource) -> String {
    match source {
        ProofSource::Found(copy) => format!("{} hashes to the missing name", copy.file),
        ProofSource::Rebuilt { from, edits } if edits.is_empty() => format!("{from} hashes to the missing name"),
        ProofSource::Rebuilt { from, edits } => {
            format!("{from}, {}, hashes to the missing name", join_with_and(edits, usize::MAX))
        }
    }
}

/// Says what the replay of the proven causes gave. Returns `None` if no cause is proven.
fn describe_replay(incident: &Incident) -> Option<String> {
    let proven: Vec<_> = incident.causes.iter().filter(|cause| cause.unproven_reason.is_none()).collect();
    if proven.is_empty() {
        return None;
    }
    let undone = join_with_and(distinct(proven.iter().map(|cause| describe_undoing(cause))), 3);
    let result = if proven.len() == incident.causes.len() {
        "exactly the config that the nodes booted with"
    } else {
        "the bootstrap side of some of the changes below"
    };
    Some(format!("{undone}, the cluster's inputs give {result}."))
}

/// Says where the missing render's contents come from, and what they are compared with.
fn describe_comparison(incident: &Incident, proof: &ProvenRender, baseline: &str) -> String {
    let is_deleted = incident.kind == IncidentKind::DeletedRender;
    let missing = if is_deleted { "the deleted render" } else { "the bootstrap render" };
    let origin = match &proof.source {
        ProofSource::Found(copy) => format!("mclens found {missing} in {}", copy.file),
        ProofSource::Rebuilt { .. } => format!("mclens rebuilt {missing}"),
    };
    let role = if is_deleted {
        "The render nearest to it"
    } else if incident.is_baseline_stand_in {
        "The cluster's oldest render"
    } else {
        "The cluster's render"
    };
    format!("{origin}, and its hash matches the missing name. {role}, {baseline}, differs from it as follows:")
}

/// Writes the evidence for an incident whose two renders are both at hand.
pub fn write(page: &mut ReportPage, incident: &Incident, most_changes: usize, limits: ChangeLimits) {
    let (Some(proof), Some(baseline)) = (&incident.proof, &incident.baseline) else { return };
    let comparison = describe_comparison(incident, proof, baseline);
    match describe_replay(incident) {
        Some(replay) => {
            page.paragraph(TextTone::Plain, "Proof:", replay);
            page.push(PageBlock::Aside(comparison));
        }
        None if incident.is_proven => page.paragraph(TextTone::Plain, "Difference, proven:", comparison),
        None => page.paragraph(TextTone::Warning, "Difference, not proven:", comparison),
    }
    let (shown, others) = incident.changes.split_at(incident.changes.len().min(most_changes));
    for diagnosed in shown {
        page.push(changes::block(&diagnosed.change, diagnosed.fed_by.as_deref(), limits));
    }
    if !others.is_empty() {
        let count = pluralize(others.len(), "more change");
        page.push(PageBlock::Aside(format!("… and {count}. `-o markdown` shows them all.")));
    }
    changes::write_uncompared(page, &incident.unknown);
}
