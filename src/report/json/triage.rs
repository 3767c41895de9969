//! This file defines the JSON for the state of the pools, and for what `explain` says about a stuck pool.

use std::borrow::Cow;

use jiff::Timestamp;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use super::common::{ChangeJson, convert_all, mirror_enum};
use crate::logs::joining::class::JoinClass;
use crate::logs::message::class;
use crate::model::words::distinct;
use crate::triage::{conditions, evidence, joining, state, trouble, upgrade};

/// A failure class, which is written as its id. The schema lists all ids.
pub struct FailureClassJson(pub &'static str);

impl Serialize for FailureClassJson {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.0)
    }
}

impl JsonSchema for FailureClassJson {
    fn schema_name() -> Cow<'static, str> {
        "Class".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        let of_pools = class::FailureClass::ALL.iter().map(|class| class.id());
        let of_joining = JoinClass::ALL.iter().map(|class| class.id());
        json_schema!({"type": "string", "enum": distinct(of_pools.chain(of_joining))})
    }
}

/// A coarser grouping than `class`.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "Reason")]
enum TroubleReasonJson {
    NodeNotReady,
    RenderDegraded,
    DiskDrift,
    Irreconcilable,
    Drain,
    OsUpdate,
    Joining,
    Unclassified,
}

impl From<class::FailureClass> for TroubleReasonJson {
    fn from(class: class::FailureClass) -> Self {
        use class::FailureClass::*;
        match class {
            NodeNotReady => Self::NodeNotReady,
            RenderDegraded | StaleSource => Self::RenderDegraded,
            DiskDrift | ModeDrift | FileMissing | UnitDrift | OsImageMismatch | KargsMissing | FinalizeFailed => {
                Self::DiskDrift
            }
            Irreconcilable => Self::Irreconcilable,
            Drain | DrainWebhook | DrainTerminating => Self::Drain,
            OsUpdate | ImagePolicy | OsRebase | OsPackages | Extension | KargsUpdate | RpmOstreeDown => Self::OsUpdate,
            _ => Self::Unclassified,
        }
    }
}

fn format_time(time: Option<Timestamp>) -> Option<String> {
    time.map(|time| time.to_string())
}

/// What only an incident of kind `other` has.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Trouble")]
pub struct TroubleJson {
    reason: Option<TroubleReasonJson>,
    class: Option<FailureClassJson>,
    /// For kind `other`, the cluster's own words: those of the first symptom.
    message: Option<String>,
    /// One for each node, or for the pool.
    symptoms: Vec<SymptomJson>,
    culprits: Vec<CulpritJson>,
    /// The sources that set something which the message names, although the failing update does not change it.
    unchanged_sources: Vec<CulpritJson>,
    /// The first node's update, where that is a suspect.
    update: Option<SuspectUpdateJson>,
    fix: Option<RepairAdviceJson>,
}

#[derive(Default, Serialize, JsonSchema)]
#[schemars(rename = "Symptom")]
struct SymptomJson {
    node: Option<String>,
    /// The whole of it, without its layers of quoting.
    message: Option<String>,
    /// What the state shows, in mclens's words.
    observed: Option<String>,
    /// What the messages are about.
    subjects: Vec<FailureSubjectJson>,
    /// What logs and events add.
    evidence: Vec<QuotedFailureJson>,
    /// From the node's config to its disk, if its tree is among the inputs.
    drift: Vec<ChangeJson>,
    /// The condition that shows the trouble, if that is not a node's or a pool's.
    condition: Option<ObjectConditionJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Subject")]
struct FailureSubjectJson {
    /// Such as `path`, `unit`, `pod`, `image` or `argument`.
    kind: String,
    name: String,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Evidence")]
struct QuotedFailureJson {
    place: String,
    time: Option<String>,
    /// How often it was logged.
    count: usize,
    message: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Culprit")]
struct CulpritJson {
    kind: String,
    name: String,
    /// The file and line.
    place: Option<String>,
    description: String,
    /// False for an object that is only involved, such as the source of a file that was edited on a node.
    is_cause: bool,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Update")]
struct SuspectUpdateJson {
    from: String,
    to: String,
    changes: Vec<ChangeJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Fix")]
struct RepairAdviceJson {
    action: String,
    /// For the first node. Words in capitals stand for what the inputs do not tell.
    commands: Vec<String>,
    risk: String,
}

impl From<&evidence::QuotedFailure> for QuotedFailureJson {
    fn from(quote: &evidence::QuotedFailure) -> Self {
        Self {
            place: quote.origin.to_string(),
            time: format_time(quote.time.filter(|stamp| stamp.has_year).map(|stamp| stamp.time)),
            count: quote.count,
            message: quote.failure.text.to_string(),
        }
    }
}

impl From<&trouble::TroubleSymptom> for SymptomJson {
    fn from(symptom: &trouble::TroubleSymptom) -> Self {
        let subjects = symptom.subjects().into_iter();
        let condition = symptom.condition.as_ref();
        let failure_text = symptom.failures().next().map(|failure| &failure.text);
        let message = failure_text.or(condition.map(|condition| &condition.message));
        Self {
            node: symptom.node.clone(),
            message: message.map(ToString::to_string),
            observed: symptom.observation.clone(),
            subjects: subjects
                .map(|subject| FailureSubjectJson { kind: subject.role.noun().to_owned(), name: subject.format_name() })
                .collect(),
            evidence: convert_all(&symptom.evidence),
            drift: convert_all(&symptom.drift),
            condition: condition.map(Into::into),
        }
    }
}

impl From<&trouble::TroubleCulprit> for CulpritJson {
    fn from(culprit: &trouble::TroubleCulprit) -> Self {
        let culprit = culprit.clone();
        Self {
            kind: culprit.kind,
            name: culprit.name,
            place: culprit.location,
            description: culprit.involvement,
            is_cause: culprit.role == trouble::CulpritRole::Cause,
        }
    }
}

impl From<&trouble::PoolTrouble> for TroubleJson {
    fn from(trouble: &trouble::PoolTrouble) -> Self {
        let symptoms: Vec<SymptomJson> = convert_all(&trouble.symptoms);
        let advice = trouble.advice.clone();
        Self {
            reason: Some(trouble.class.into()),
            class: Some(FailureClassJson(trouble.class.id())),
            message: symptoms.first().and_then(|first| first.message.clone().or(first.observed.clone())),
            symptoms,
            culprits: convert_all(&trouble.culprits),
            unchanged_sources: convert_all(&trouble.unchanged_sources),
            update: trouble.update.as_ref().map(|update| SuspectUpdateJson {
                from: update.from.clone(),
                to: update.to.clone(),
                changes: convert_all(&update.changes),
            }),
            fix: Some(RepairAdviceJson { action: advice.action, commands: advice.commands, risk: advice.risk }),
        }
    }
}

impl From<&joining::JoinEvidence> for SymptomJson {
    fn from(evidence: &joining::JoinEvidence) -> Self {
        let message = evidence.message.text.to_string();
        let quote = QuotedFailureJson {
            place: evidence.origin.to_string(),
            time: format_time(evidence.time.filter(|stamp| stamp.has_year).map(|stamp| stamp.time)),
            count: evidence.count,
            message: message.clone(),
        };
        Self { node: evidence.machine.clone(), message: Some(message), evidence: vec![quote], ..Self::default() }
    }
}

impl From<&joining::JoinFault> for TroubleJson {
    fn from(fault: &joining::JoinFault) -> Self {
        let mut symptoms: Vec<SymptomJson> = convert_all(&fault.evidence);
        if symptoms.is_empty() {
            symptoms.push(SymptomJson { observed: Some(fault.cause.clone()), ..SymptomJson::default() });
        }
        let advice = fault.advice.clone();
        Self {
            reason: Some(TroubleReasonJson::Joining),
            class: Some(FailureClassJson(fault.class.id())),
            message: symptoms.first().and_then(|first| first.message.clone().or(first.observed.clone())),
            symptoms,
            culprits: convert_all(&fault.culprits),
            fix: Some(RepairAdviceJson { action: advice.action, commands: advice.commands, risk: advice.risk }),
            ..Self::default()
        }
    }
}

mirror_enum!(RolloutPhaseJson as "PoolPhase" from state::RolloutPhase: Healthy, Paused, Updating, Unknown, Stuck);
mirror_enum!(NodeActivityJson as "Activity" from state::NodeActivity: Degraded, Unreconcilable, Draining, Updating, Unreported, Done, Waiting);

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Pool")]
pub struct PoolStateJson {
    name: String,
    state: RolloutPhaseJson,
    target: Option<String>,
    paused: bool,
    /// How many of its nodes are done and on the target.
    updated: Option<usize>,
    total: Option<usize>,
    /// Those that are not done, or out of service.
    nodes: Vec<NodeStateJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Node")]
struct NodeStateJson {
    name: String,
    state: NodeActivityJson,
    from: Option<String>,
    to: Option<String>,
    /// When its update began, or else when it went out of service.
    since: Option<String>,
    ready: bool,
    cordoned: bool,
    message: Option<String>,
}

impl From<&state::NodeState> for NodeStateJson {
    fn from(node: &state::NodeState) -> Self {
        Self {
            name: node.name.clone(),
            state: node.activity.into(),
            from: node.from.clone(),
            to: node.to.clone(),
            since: format_time(node.since),
            ready: node.is_ready,
            cordoned: node.is_cordoned,
            message: node.message.as_ref().map(ToString::to_string),
        }
    }
}

impl From<&state::PoolState> for PoolStateJson {
    fn from(pool: &state::PoolState) -> Self {
        let (updated, total) = pool.progress.unzip();
        Self {
            name: pool.name.clone(),
            state: pool.phase.into(),
            target: pool.target.clone(),
            paused: pool.is_paused,
            updated,
            total,
            nodes: convert_all(&pool.nodes),
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "OperatorCondition")]
pub struct OperatorConditionJson {
    r#type: String,
    status: bool,
    reason: String,
    message: String,
    since: Option<String>,
}

impl From<&conditions::ObjectCondition> for OperatorConditionJson {
    fn from(condition: &conditions::ObjectCondition) -> Self {
        Self {
            r#type: condition.name.clone(),
            status: condition.status == Some(true),
            reason: condition.reason.clone(),
            message: condition.message.to_string(),
            since: format_time(condition.since),
        }
    }
}

/// One condition of one object.
#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Condition")]
pub struct ObjectConditionJson {
    kind: String,
    /// The object's name.
    name: String,
    r#type: String,
    /// `True`, `False` or `Unknown`.
    status: String,
    reason: String,
    message: String,
    since: Option<String>,
}

impl From<&conditions::ObjectCondition> for ObjectConditionJson {
    fn from(condition: &conditions::ObjectCondition) -> Self {
        Self {
            kind: condition.kind.clone(),
            name: condition.object.clone(),
            r#type: condition.name.clone(),
            status: condition.status_word().to_owned(),
            reason: condition.reason.clone(),
            message: condition.message.to_string(),
            since: format_time(condition.since),
        }
    }
}

/// An upgrade or an install that is under way.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Upgrade")]
pub struct ClusterUpgradeJson {
    /// Null for an install.
    from: Option<String>,
    to: String,
    since: Option<String>,
    /// The ClusterOperators that it waits for.
    waits_for: Vec<String>,
}

impl From<&upgrade::ClusterUpgrade> for ClusterUpgradeJson {
    fn from(upgrade: &upgrade::ClusterUpgrade) -> Self {
        let upgrade::ClusterUpgrade { from, to, since, waits_for, .. } = upgrade.clone();
        Self { from, to, since: format_time(since), waits_for }
    }
}
