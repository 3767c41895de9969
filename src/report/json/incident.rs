//! This file defines the JSON for what was found out about a missing render, and the output of `recover`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangeJson, ImpactJson, UncomparedTargetJson, convert_all, mirror_enum};
use crate::check::finding::Finding;
use crate::cluster::release::DetectedRelease;
use crate::explain::incident::{self, ProofSource};
use crate::explain::{Explanation, causes, recover};
use crate::report::views::incident::{
    WantedEvidence, as_whole_fix, describe_grounds, describe_unproven_reason, fetch_command,
};
use crate::report::views::recover::RecoverReport;

mirror_enum!(CauseCertaintyJson as "Certainty" from causes::CauseCertainty: Proven, Likely);
mirror_enum!(RecoverySupportJson as "Support" from recover::RecoverySupport: Supported, CommunityPractice);

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Investigation")]
pub struct InvestigationJson {
    missing: Option<String>,
    /// False if the inputs cannot tell a bootstrap mismatch from a deleted render; `kind` is then the more common.
    kind_is_certain: Option<bool>,
    /// The render that the missing one is compared with.
    baseline: Option<String>,
    /// The cluster's first render is gone; `baseline` is a later one, compared without what came later.
    baseline_is_later: bool,
    /// The difference is proven: an object was found or rebuilt whose hash is the missing name, and the baseline hashes
    /// to its own. Each cause has a `certainty` of its own.
    proven: bool,
    proof: Option<ProofJson>,
    /// From the missing render to the baseline.
    changes: Vec<DiagnosedChangeJson>,
    /// From the baseline to the pool's newest render; no cause.
    later_changes: Vec<ChangeJson>,
    unknown: Vec<UncomparedTargetJson>,
    causes: Vec<CauseJson>,
    /// When no cause is proven: what the evidence points at, a sentence for each.
    suspects: Vec<String>,
    /// The kinds of edit that the search tried.
    tried: Vec<String>,
    /// Fetches the missing render, if it is not at hand.
    command: Option<String>,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "method", rename_all = "kebab-case")]
#[schemars(rename = "Proof")]
enum ProofJson {
    Found { file: String },
    Rebuilt { from: String, edits: Vec<String> },
}

impl From<&incident::ProvenRender> for ProofJson {
    fn from(proof: &incident::ProvenRender) -> Self {
        match &proof.source {
            ProofSource::Found(copy) => Self::Found { file: copy.file.to_string() },
            ProofSource::Rebuilt { from, edits } => Self::Rebuilt { from: from.clone(), edits: edits.clone() },
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Diagnosed")]
struct DiagnosedChangeJson {
    #[serde(flatten)]
    change: ChangeJson,
    /// The cluster object or manifest behind `source`.
    fed_by: Option<String>,
    /// The id of an entry in `causes`.
    cause: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "Cause")]
struct CauseJson {
    id: Option<String>,
    description: String,
    fix: String,
    /// Null for a pool that is stuck although no render is missing.
    certainty: Option<CauseCertaintyJson>,
    /// Null if no one object is at fault, or none is known.
    input: Option<FaultyInputJson>,
    /// Why this is taken to be the cause.
    grounds: Option<String>,
    /// For a likely cause, what would settle it.
    settle: Option<String>,
    /// The paths, units and fields that it accounts for.
    targets: Vec<String>,
}

/// The object that a user would edit.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Input")]
struct FaultyInputJson {
    kind: String,
    /// Null for an object that only the bootstrap host had, and that is not among the inputs.
    name: Option<String>,
    /// Null if the object as a whole is meant.
    field: Option<String>,
    /// The value at bootstrap, `unset`, or for a whole object `present` or `absent`. Null if unknown or too long.
    bootstrap: Option<String>,
    /// Likewise, in the cluster.
    cluster: Option<String>,
}

impl From<&causes::MismatchCause> for CauseJson {
    fn from(cause: &causes::MismatchCause) -> Self {
        Self {
            id: Some(cause.description.id.into()),
            description: cause.headline(),
            fix: as_whole_fix(&cause.fix()),
            certainty: Some(cause.certainty().into()),
            input: cause.input.as_ref().map(|input| FaultyInputJson {
                kind: input.kind_name().into(),
                name: input.name.clone(),
                field: input.field.as_ref().map(ToString::to_string),
                bootstrap: cause.values.bootstrap.clone(),
                cluster: cause.values.cluster.clone(),
            }),
            grounds: Some(describe_grounds(cause)),
            settle: cause.unproven_reason.as_ref().map(describe_settlement),
            targets: cause.targets.iter().map(ToString::to_string).collect(),
        }
    }
}

/// Says why a cause is only likely, and what would settle it.
fn describe_settlement(reason: &causes::UnprovenReason) -> String {
    format!("{}. This would help: {}", describe_unproven_reason(reason), WantedEvidence::to_settle(reason).describe())
}

/// What `explain` finds beside incidents.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Extras")]
pub struct ExplainExtrasJson {
    /// The errors that `check` finds in an install. Null unless the inputs hold one, and no render of the cluster's.
    install_errors: Option<Vec<InstallErrorJson>>,
    /// The diffs of two configs that were found in text.
    pasted_diffs: Vec<PastedDiffJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "InstallError")]
struct InstallErrorJson {
    rule: String,
    file: String,
    line: u32,
    object: Option<String>,
    message: String,
    fix: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PastedDiff")]
struct PastedDiffJson {
    file: String,
    changes: Vec<ChangeJson>,
    /// The id of the cause that the diff suggests, if it suggests one. It is never proven.
    #[serde(rename = "likelyCause")]
    likely_cause: Option<&'static str>,
}

impl From<&Finding> for InstallErrorJson {
    fn from(finding: &Finding) -> Self {
        Self {
            rule: finding.rule.id().into(),
            file: finding.origin.file.to_string(),
            line: finding.origin.line,
            object: finding.object.clone(),
            message: finding.message.to_string(),
            fix: finding.fix.clone(),
        }
    }
}

impl ExplainExtrasJson {
    pub fn from_explanation(explanation: &Explanation) -> Self {
        let pasted_diffs = explanation.pasted.iter().map(|(file, patch)| PastedDiffJson {
            file: file.clone(),
            changes: convert_all(&patch.comparison.changes),
            likely_cause: causes::pasted::infer_pasted_cause(patch).map(|cause| cause.description.id),
        });
        Self {
            install_errors: explanation.install_errors.as_ref().map(convert_all),
            pasted_diffs: pasted_diffs.collect(),
        }
    }
}

impl InvestigationJson {
    pub fn from_incident(incident: &incident::Incident, detected: Option<&DetectedRelease>) -> Self {
        let changes = incident.changes.iter().map(|diagnosed| DiagnosedChangeJson {
            change: (&diagnosed.change).into(),
            fed_by: diagnosed.fed_by.clone(),
            cause: diagnosed.cause.map(|index| incident.causes[index].description.id.to_owned()),
        });
        Self {
            missing: Some(incident.missing.name.clone()),
            kind_is_certain: Some(incident.is_kind_certain),
            baseline: incident.baseline.clone(),
            baseline_is_later: incident.is_baseline_stand_in,
            proven: incident.is_proven,
            proof: incident.proof.as_ref().map(Into::into),
            changes: changes.collect(),
            later_changes: convert_all(&incident.later_changes),
            unknown: convert_all(&incident.unknown),
            causes: convert_all(&incident.causes),
            suspects: incident.suspects.clone(),
            tried: incident
                .search
                .iter()
                .flat_map(|search| &search.edit_kinds)
                .map(|kind| (*kind).to_owned())
                .collect(),
            command: incident.proof.is_none().then(|| fetch_command(incident, detected)),
            notes: incident.notes.clone(),
        }
    }

    /// Describes a pool that is stuck although no render is missing. Only `causes` is filled.
    pub fn from_trouble(description: &str, fix: &str) -> Self {
        Self {
            causes: vec![CauseJson { description: description.into(), fix: fix.into(), ..CauseJson::default() }],
            ..Self::default()
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Recover")]
pub struct RecoverJson {
    missing: String,
    /// Null if nothing was written.
    file: Option<String>,
    proof: Option<ProofJson>,
    /// The render that the nodes move to once the missing one exists.
    next: Option<String>,
    impact: Option<ImpactJson>,
    ways_out: Vec<RecoveryOptionJson>,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "WayOut")]
struct RecoveryOptionJson {
    action: String,
    support: RecoverySupportJson,
    risk: String,
}

impl From<&RecoverReport<'_>> for RecoverJson {
    fn from(report: &RecoverReport<'_>) -> Self {
        let next = report.written.and_then(|(_, recovery)| recovery.next.as_ref());
        let warnings = report.written.iter().flat_map(|(_, recovery)| &recovery.warnings);
        Self {
            missing: report.incident.missing.name.clone(),
            file: report.written.map(|(file, _)| file.to_owned()),
            proof: report.incident.proof.as_ref().map(Into::into),
            next: next.map(|(name, _)| name.clone()),
            impact: next.map(|(_, impact)| impact.into()),
            ways_out: report
                .ways_out
                .iter()
                .map(|option| RecoveryOptionJson {
                    action: option.action.clone(),
                    support: option.support.into(),
                    risk: option.risk.clone(),
                })
                .collect(),
            notes: report.incident.notes.iter().chain(warnings).cloned().collect(),
        }
    }
}
