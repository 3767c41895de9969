//! This file defines the JSON output of `explain`. Its parts are in `incident` and `triage`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::convert_all;
use super::incident::{ExplainExtrasJson, InvestigationJson};
use super::triage::{ClusterUpgradeJson, ObjectConditionJson, OperatorConditionJson, PoolStateJson, TroubleJson};
use crate::explain::incident::IncidentKind;
use crate::report::caveats::wording;
use crate::report::views::explain::ExplainReport;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Explain")]
pub struct ExplainJson {
    incidents: Vec<IncidentJson>,
    /// Why an empty `incidents` may not be the whole truth.
    doubts: Vec<String>,
    #[serde(flatten)]
    extras: ExplainExtrasJson,
    pools: Vec<PoolStateJson>,
    /// The conditions of the machine-config ClusterOperator.
    operator: Vec<OperatorConditionJson>,
    /// The conditions of the operator's objects, and of the ClusterVersion, that a healthy cluster at rest does not have.
    conditions: Vec<ObjectConditionJson>,
    upgrade: Option<ClusterUpgradeJson>,
    /// The newest time in the inputs, against which ages are measured.
    gathered: Option<String>,
    notes: Vec<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Kind")]
enum IncidentKindJson {
    BootstrapMismatch,
    DeletedRender,
    /// No render is missing; `reason` says what is wrong.
    #[default]
    Other,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Incident")]
struct IncidentJson {
    kind: IncidentKindJson,
    pool: Option<String>,
    nodes: Vec<String>,
    #[serde(flatten)]
    investigation: InvestigationJson,
    #[serde(flatten)]
    trouble: TroubleJson,
}

impl From<&ExplainReport<'_>> for ExplainJson {
    fn from(report: &ExplainReport<'_>) -> Self {
        let missing = report.explanation.incidents.iter().map(|incident| IncidentJson {
            kind: if incident.kind == IncidentKind::BootstrapMismatch {
                IncidentKindJson::BootstrapMismatch
            } else {
                IncidentKindJson::DeletedRender
            },
            pool: Some(incident.missing.pool.clone()),
            nodes: incident.missing.nodes.clone(),
            investigation: InvestigationJson::from_incident(incident, report.detected),
            ..IncidentJson::default()
        });
        let triage = report.triage;
        let others = triage.troubles.iter().map(|trouble| IncidentJson {
            kind: IncidentKindJson::Other,
            pool: trouble.pool.clone(),
            nodes: trouble.node_names().into_iter().map(str::to_owned).collect(),
            investigation: InvestigationJson::from_trouble(trouble.class.headline(), &trouble.advice.action),
            trouble: trouble.into(),
        });
        let joining = triage.joining.faults.iter().map(|fault| IncidentJson {
            kind: IncidentKindJson::Other,
            pool: fault.pool.clone(),
            nodes: fault.machines.clone(),
            investigation: InvestigationJson::from_trouble(&fault.cause, &fault.advice.action),
            trouble: fault.into(),
        });
        Self {
            incidents: missing.chain(joining).chain(others).collect(),
            doubts: triage.caveats.iter().map(|caveat| wording(&caveat.reason).sentences()).collect(),
            extras: ExplainExtrasJson::from_explanation(report.explanation),
            pools: convert_all(&triage.pools),
            operator: convert_all(triage.operator.iter().flat_map(|operator| &operator.conditions)),
            conditions: convert_all(
                triage.conditions.iter().map(|unusual| &unusual.condition).chain(&triage.version.conditions),
            ),
            upgrade: triage.version.upgrade.as_ref().map(Into::into),
            gathered: triage.clock.now.map(|time| time.to_string()),
            notes: triage.notes.iter().chain(&triage.outdated_report).cloned().collect(),
        }
    }
}
