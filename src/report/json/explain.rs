//! The output of `explain`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::mirror_enum;
use super::incident::Investigation;
use crate::explain::incident::IncidentKind;
use crate::report::views::explain::Explained;
use crate::triage::trouble;

#[derive(Serialize, JsonSchema)]
pub struct Explain {
    incidents: Vec<Incident>,
    /// Why an empty `incidents` may not be the whole truth.
    doubts: Vec<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    BootstrapMismatch,
    DeletedRender,
    /// No render is missing; `reason` says what is wrong.
    #[default]
    Other,
}

mirror_enum!(Reason from trouble::Reason: NodeNotReady, RenderDegraded, DiskDrift, Irreconcilable, Drain, OsUpdate, Unclassified);

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Incident {
    kind: Kind,
    pool: Option<String>,
    nodes: Vec<String>,
    #[serde(flatten)]
    investigation: Investigation,
    reason: Option<Reason>,
    /// For kind `other`, the cluster's own words.
    message: Option<String>,
}

impl From<&Explained<'_>> for Explain {
    fn from(explained: &Explained<'_>) -> Self {
        let missing = explained.explanation.incidents.iter().map(|incident| Incident {
            kind: if incident.kind == IncidentKind::BootstrapMismatch {
                Kind::BootstrapMismatch
            } else {
                Kind::DeletedRender
            },
            pool: Some(incident.missing.pool.clone()),
            nodes: incident.missing.nodes.clone(),
            investigation: Investigation::of(incident, explained.detected),
            ..Incident::default()
        });
        let others = explained.triage.troubles.iter().map(|trouble| Incident {
            pool: trouble.pool.clone(),
            nodes: trouble.nodes.clone(),
            investigation: Investigation::of_trouble(trouble.reason.headline(), trouble.reason.fix()),
            reason: Some(trouble.reason.into()),
            message: Some(trouble.message.clone()),
            ..Incident::default()
        });
        Self { incidents: missing.chain(others).collect(), doubts: explained.triage.doubts.clone() }
    }
}
