//! The output of `explain`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::all;
use super::incident::{Extras, Investigation};
use super::triage::{OperatorCondition, Pool, Trouble};
use crate::explain::incident::IncidentKind;
use crate::report::caveats::wording;
use crate::report::views::explain::Explained;

#[derive(Serialize, JsonSchema)]
pub struct Explain {
    incidents: Vec<Incident>,
    /// Why an empty `incidents` may not be the whole truth.
    doubts: Vec<String>,
    #[serde(flatten)]
    extras: Extras,
    pools: Vec<Pool>,
    /// The conditions of the machine-config ClusterOperator.
    operator: Vec<OperatorCondition>,
    /// The newest time in the inputs, against which ages are measured.
    gathered: Option<String>,
    notes: Vec<String>,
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

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Incident {
    kind: Kind,
    pool: Option<String>,
    nodes: Vec<String>,
    #[serde(flatten)]
    investigation: Investigation,
    #[serde(flatten)]
    trouble: Trouble,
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
        let triage = explained.triage;
        let others = triage.troubles.iter().map(|trouble| Incident {
            kind: Kind::Other,
            pool: trouble.pool.clone(),
            nodes: trouble.node_names().into_iter().map(str::to_owned).collect(),
            investigation: Investigation::of_trouble(trouble.class.headline(), &trouble.advice.action),
            trouble: trouble.into(),
        });
        Self {
            incidents: missing.chain(others).collect(),
            doubts: triage.caveats.iter().map(|caveat| wording(&caveat.reason).sentences()).collect(),
            extras: Extras::of(explained.explanation),
            pools: all(&triage.pools),
            operator: all(triage.operator.iter().flat_map(|operator| &operator.conditions)),
            gathered: triage.clock.now.map(|time| time.to_string()),
            notes: triage.notes.iter().chain(&triage.outdated_report).cloned().collect(),
        }
    }
}
