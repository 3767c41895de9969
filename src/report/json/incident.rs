//! What was found out about a missing render, and the output of `recover`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Change, Impact, Unknown, all, mirror_enum};
use crate::cluster::release::Detected;
use crate::explain::incident::{self, How};
use crate::explain::recover;
use crate::model::words::distinct;
use crate::report::views::incident::fetch_command;
use crate::report::views::recover::Recovered;

mirror_enum!(Support from recover::Support: Supported, CommunityPractice);

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Investigation {
    missing: Option<String>,
    /// The render that the missing one is compared with.
    baseline: Option<String>,
    /// An object was found or rebuilt whose hash is the missing name, and the baseline hashes to its own.
    proven: bool,
    proof: Option<Proof>,
    /// From the missing render to the baseline.
    changes: Vec<Diagnosed>,
    /// From the baseline to the pool's newest render; no cause.
    later_changes: Vec<Change>,
    unknown: Vec<Unknown>,
    causes: Vec<Cause>,
    /// How the lost render may have been made, the likeliest first, when nothing is proven.
    suspects: Vec<String>,
    /// The kinds of edit that the search tried.
    tried: Vec<String>,
    /// Fetches the lost render, if it is not at hand.
    command: Option<String>,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(tag = "method", rename_all = "kebab-case")]
enum Proof {
    Found { file: String },
    Rebuilt { from: String, edits: Vec<String> },
}

impl From<&incident::Proof> for Proof {
    fn from(proof: &incident::Proof) -> Self {
        match &proof.how {
            How::Found(copy) => Self::Found { file: copy.file.to_string() },
            How::Rebuilt { from, edits } => Self::Rebuilt { from: from.clone(), edits: edits.clone() },
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Diagnosed {
    #[serde(flatten)]
    change: Change,
    /// The cluster object or manifest behind `source`.
    fed_by: Option<String>,
    /// The id of an entry in `causes`.
    cause: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Cause {
    id: Option<String>,
    description: String,
    fix: String,
}

impl Investigation {
    pub fn of(incident: &incident::Incident, detected: Option<&Detected>) -> Self {
        let diagnosed = |one: &incident::Diagnosed| Diagnosed {
            change: (&one.change).into(),
            fed_by: one.fed_by.clone(),
            cause: one.cause.map(|cause| cause.id.to_owned()),
        };
        let causes = distinct(
            incident.changes.iter().filter_map(|one| one.cause).map(|cause| (cause.id, cause.headline, cause.fix)),
        );
        Self {
            missing: Some(incident.missing.name.clone()),
            baseline: incident.baseline.clone(),
            proven: incident.is_proven,
            proof: incident.proof.as_ref().map(Into::into),
            changes: incident.changes.iter().map(diagnosed).collect(),
            later_changes: all(&incident.later_changes),
            unknown: all(&incident.unknown),
            causes: causes
                .into_iter()
                .map(|(id, description, fix)| Cause {
                    id: Some(id.into()),
                    description: description.into(),
                    fix: fix.into(),
                })
                .collect(),
            suspects: incident.suspects.clone(),
            tried: incident.search.iter().flat_map(|search| &search.kinds).map(|kind| (*kind).to_owned()).collect(),
            command: incident.proof.is_none().then(|| fetch_command(incident, detected)),
            notes: incident.notes.clone(),
        }
    }

    /// For a pool that is stuck although no render is missing.
    pub fn of_trouble(description: &str, fix: &str) -> Self {
        Self { causes: vec![Cause { id: None, description: description.into(), fix: fix.into() }], ..Self::default() }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recover {
    missing: String,
    /// Null if nothing was written.
    file: Option<String>,
    proof: Option<Proof>,
    /// The render that the nodes move to once the lost one exists.
    next: Option<String>,
    impact: Option<Impact>,
    ways_out: Vec<WayOut>,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct WayOut {
    action: String,
    support: Support,
    risk: String,
}

impl From<&Recovered<'_>> for Recover {
    fn from(recovered: &Recovered<'_>) -> Self {
        let next = recovered.written.and_then(|(_, recovery)| recovery.next.as_ref());
        let warnings = recovered.written.iter().flat_map(|(_, recovery)| &recovery.warnings);
        Self {
            missing: recovered.incident.missing.name.clone(),
            file: recovered.written.map(|(file, _)| file.to_owned()),
            proof: recovered.incident.proof.as_ref().map(Into::into),
            next: next.map(|(name, _)| name.clone()),
            impact: next.map(|(_, impact)| impact.into()),
            ways_out: recovered
                .ways_out
                .iter()
                .map(|way| WayOut { action: way.action.clone(), support: way.support.into(), risk: way.risk.clone() })
                .collect(),
            notes: recovered.incident.notes.iter().chain(warnings).cloned().collect(),
        }
    }
}
