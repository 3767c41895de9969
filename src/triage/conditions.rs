//! This step of the triage reads the conditions of all the operator's objects, so that no failing one passes
//! unmentioned.
//!
//! A condition is judged by the naming conventions of Kubernetes, and not by a list of known ones. That way a condition
//! or a kind that a later release adds is reported too. [`examine`] makes a trouble of each failure that no other step
//! accounts for, and [`list_unusual`] returns every unusual condition for the report.

use std::collections::HashSet;

use jiff::Timestamp;

use super::evidence::mentions_missing_render;
use super::trouble::{PoolTrouble, TroubleSymptom};
use super::{TriageContext, TriageFindings, builds};
use crate::cluster::clock::{InputClock, format_age};
use crate::content::secrets::{InputText, mark_as_input};
use crate::input::bundle::InputBundle;
use crate::logs::message::FailureMessage;
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;
use crate::model::kind::{MACHINE_CONFIG_GROUP, ObjectKind};
use crate::model::object::{InputOrigin, KubeObject, ObjectLookup};
use crate::model::status::{self, StatusCondition};

/// A condition whose type ends in one of these reports a failure when it is true.
const FAILURE_ENDINGS: [&str; 6] = ["Degraded", "Failed", "Failing", "Failure", "Error", "Interrupted"];
/// A condition whose type ends in one of these reports a failure when it is false.
const SUCCESS_ENDINGS: [&str; 3] = ["Available", "Accepted", "Valid"];
/// The type with which the kubelet and runtime controllers record an error. Most releases give it the status False.
const RECORDED_FAILURE: &str = "Failure";

/// How much an unusual condition matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ConditionConcern {
    /// The object does not do its job.
    Failure,
    /// The object works, but the user should know, as when it forbids an upgrade.
    Warning,
}

/// One condition of one object, as a report shows it.
#[derive(Clone, Debug)]
pub struct ObjectCondition {
    pub kind: String,
    /// The object's name, as `namespace/name` if it has a namespace.
    pub object: String,
    pub origin: InputOrigin,
    /// The condition's `type`.
    pub name: String,
    /// The condition's status, which is `None` for `Unknown`.
    pub status: Option<bool>,
    /// The condition's `reason`, marked as a quotation unless it is the usual single word.
    pub reason: String,
    pub message: InputText,
    pub since: Option<Timestamp>,
    /// This is `None` if the condition has the status that it has in a healthy cluster.
    pub concern: Option<ConditionConcern>,
}

impl ObjectCondition {
    pub(super) fn new(object: &KubeObject, condition: StatusCondition<'_>) -> Self {
        let (_, _, namespace, name) = object.identity();
        let mark_unless_word = |text: &str| {
            if text.chars().all(|c| c.is_ascii_alphanumeric()) { text.to_owned() } else { mark_as_input(text) }
        };
        Self {
            kind: object.kind_name().to_owned(),
            object: if namespace.is_empty() { name.to_owned() } else { format!("{namespace}/{name}") },
            origin: object.origin_at("status.conditions"),
            name: mark_unless_word(condition.name),
            status: (!condition.is_unknown).then_some(condition.is_true),
            reason: mark_unless_word(condition.reason),
            message: FailureMessage::plain_text(condition.message).into(),
            since: condition.since(),
            concern: judge_condition(condition),
        }
    }

    pub fn is_failure(&self) -> bool {
        self.concern == Some(ConditionConcern::Failure)
    }

    /// The status as the API spells it.
    pub fn status_word(&self) -> &'static str {
        match self.status {
            Some(true) => "True",
            Some(false) => "False",
            None => "Unknown",
        }
    }

    /// The type with its status, as in `Upgradeable=False`.
    pub fn label(&self) -> String {
        // `Failure=False` would read as good news, but it is how an error is recorded.
        if self.name == RECORDED_FAILURE { self.name.clone() } else { format!("{}={}", self.name, self.status_word()) }
    }

    /// The type with its status, reason and age, as in `Upgradeable=False (DegradedPool) for 12 min`.
    pub fn describe(&self, clock: InputClock) -> String {
        let mut text = self.label();
        if !self.reason.is_empty() && self.reason != self.name {
            text += &format!(" ({})", self.reason);
        }
        if let Some(age) = clock.age(self.since).filter(|age| age.is_positive()) {
            text += &format!(" for {}", format_age(age));
        }
        text
    }

    fn is_of_same_object(&self, other: &Self) -> bool {
        self.kind == other.kind && self.object == other.object
    }
}

/// An unusual condition, and whether the report tells of it elsewhere.
#[derive(Clone, Debug)]
pub struct UnusualCondition {
    pub condition: ObjectCondition,
    /// A trouble or a missing render already says what the condition says.
    pub is_told: bool,
}

/// Returns how much `condition` matters, or `None` if a healthy object has it too.
pub(super) fn judge_condition(condition: StatusCondition<'_>) -> Option<ConditionConcern> {
    let ends_in = |endings: &[&str]| endings.iter().any(|ending| condition.name.ends_with(ending));
    let (bad_status, concern) = match condition.name {
        RECORDED_FAILURE => return Some(ConditionConcern::Failure),
        // An ImagePolicy gets this, with the status False, when a ClusterImagePolicy overrules one of its scopes.
        "Pending" if !condition.message.is_empty() => return Some(ConditionConcern::Warning),
        "Upgradeable" => (false, ConditionConcern::Warning),
        "EvaluationConditionsDetected" => (true, ConditionConcern::Warning),
        _ if ends_in(&FAILURE_ENDINGS) => (true, ConditionConcern::Failure),
        _ if ends_in(&SUCCESS_ENDINGS) => (false, ConditionConcern::Failure),
        _ => return None,
    };
    if condition.is_unknown {
        return (concern == ConditionConcern::Failure).then_some(ConditionConcern::Warning);
    }
    (condition.is_true == bad_status).then_some(concern)
}

/// The operator's objects that affect no render, such as MachineOSBuilds. Of several copies of one, the last counts.
pub(super) fn status_objects(bundle: &InputBundle) -> Vec<&KubeObject> {
    let mut seen = HashSet::new();
    let mut objects = Vec::new();
    for object in bundle.reports.iter().flat_map(|(reports, _)| &reports.status_objects).rev() {
        let is_new = seen.insert(object.identity());
        if is_new {
            objects.push(object);
        }
    }
    objects.reverse();
    objects
}

/// Whether the machine-config operator writes the conditions of `object`.
fn is_reported_on_by_operator(object: &KubeObject) -> bool {
    let (group, ..) = object.identity();
    group == MACHINE_CONFIG_GROUP
        || object.kind.feeds_registries()
        || matches!(
            object.kind,
            ObjectKind::ClusterOperator
                | ObjectKind::MachineConfiguration
                | ObjectKind::NodeConfig
                | ObjectKind::CredentialProviderConfig
        )
}

/// Whether another operator turns `object` into MachineConfigs. Its failures are that operator's business.
fn is_tuning_input(object: &KubeObject) -> bool {
    matches!(object.kind, ObjectKind::PerformanceProfile | ObjectKind::Tuned)
}

/// The objects whose conditions say something about machine-config now. A build that a newer one replaced does not.
fn watched_objects<'a>(context: &TriageContext<'a>) -> Vec<&'a KubeObject> {
    let bundle = context.request.bundle;
    let mut objects: Vec<&KubeObject> = bundle.objects.iter().chain(status_objects(bundle)).collect();
    objects.retain(|object| is_reported_on_by_operator(object) || is_tuning_input(object));
    objects.retain(|object| object.kind_name() != builds::BUILD_KIND);
    objects.extend(builds::current_builds(context).iter().map(|build| build.object));
    objects
}

/// The conditions of `object` that hold now.
fn present_conditions(object: &KubeObject) -> Vec<StatusCondition<'_>> {
    // These two kinds keep their last few results, the newest last.
    if matches!(object.kind, ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig) {
        status::conditions(object).last().into_iter().collect()
    } else {
        status::conditions(object).collect()
    }
}

/// The conditions of `object` that hold now and that a healthy object does not have.
pub(super) fn unusual_conditions(object: &KubeObject) -> Vec<ObjectCondition> {
    let unusual = present_conditions(object).into_iter().filter(|condition| judge_condition(*condition).is_some());
    unusual.map(|condition| ObjectCondition::new(object, condition)).collect()
}

/// Adds a trouble for each object that reports a failure. Pools, builds and the ClusterOperator have steps of their own.
pub(super) fn examine(context: &TriageContext<'_>, findings: &mut TriageFindings) {
    for object in watched_objects(context) {
        let has_own_step = matches!(object.kind, ObjectKind::Pool | ObjectKind::ClusterOperator)
            || object.kind_name() == builds::BUILD_KIND;
        if has_own_step || is_tuning_input(object) {
            continue;
        }
        for condition in unusual_conditions(object) {
            // The Node itself says whether its daemon fails, and it outranks this copy.
            let is_copy_of_node = condition.kind == "MachineConfigNode" && condition.name == "NodeDegraded";
            if condition.is_failure() && !is_copy_of_node {
                add_failure(context, object, condition, findings);
            }
        }
    }
}

fn add_failure(
    context: &TriageContext<'_>,
    object: &KubeObject,
    condition: ObjectCondition,
    findings: &mut TriageFindings,
) {
    let node = (condition.kind == "MachineConfigNode").then(|| object.name());
    let pool = match node {
        Some(node) => context.survey.node(node).and_then(|node| node.pool.as_deref()),
        None => object.spec().at("machineConfigPool.name").non_empty(),
    };
    let class = match object.kind {
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => FailureClass::InputRefused,
        ObjectKind::MachineOsConfig => FailureClass::ImageBuild,
        _ if condition.name.starts_with("PinnedImageSet") || condition.kind == "PinnedImageSet" => {
            FailureClass::PinnedImages
        }
        _ if condition.name.starts_with("BootImage") => FailureClass::BootImageUpdate,
        _ => FailureClass::FailingCondition,
    };
    let is_known = findings.troubles.iter().any(|trouble| {
        let is_same_build = class == FailureClass::ImageBuild && trouble.class == class;
        (is_same_build && trouble.pool.as_deref() == pool) || generates_stale_source(context, object, trouble)
    });
    if !is_known {
        findings.troubles.add(class, pool, TroubleSymptom { condition: Some(condition), ..TroubleSymptom::new(node) });
    }
}

/// Whether `trouble` is about a source that is stale because `object`, from which it is generated, fails.
fn generates_stale_source(context: &TriageContext<'_>, object: &KubeObject, trouble: &PoolTrouble) -> bool {
    let objects = &context.request.bundle.objects;
    let names = trouble.subject_names(FailureSubjectRole::Source);
    let mut sources = names.iter().filter_map(|name| objects.find_named(ObjectKind::MachineConfig, name));
    trouble.class == FailureClass::StaleSource && sources.any(|source| source.is_owned_by(object))
}

/// Returns the unusual conditions of all watched objects, once `troubles` are complete.
pub(super) fn list_unusual(context: &TriageContext<'_>, troubles: &[PoolTrouble]) -> Vec<UnusualCondition> {
    let mut listed = Vec::new();
    for object in watched_objects(context) {
        for condition in unusual_conditions(object) {
            let is_told = is_told_elsewhere(object, &condition, troubles);
            listed.push(UnusualCondition { condition, is_told });
        }
    }
    listed
}

fn is_told_elsewhere(object: &KubeObject, condition: &ObjectCondition, troubles: &[PoolTrouble]) -> bool {
    if mentions_missing_render(condition.message.for_parsing()) && object.kind == ObjectKind::Pool {
        return true;
    }
    let mut symptoms = troubles.iter().flat_map(|trouble| &trouble.symptoms);
    match object.kind {
        // The report has a line on the operator, which holds every condition with a known status.
        ObjectKind::ClusterOperator => condition.status.is_some(),
        ObjectKind::Pool => condition.is_failure(),
        _ if condition.name == "NodeDegraded" => symptoms.any(|symptom| symptom.node.as_deref() == Some(object.name())),
        _ => symptoms
            .filter_map(|symptom| symptom.condition.as_ref())
            .any(|told| told.is_of_same_object(condition) && told.name == condition.name),
    }
}
