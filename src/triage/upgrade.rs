//! This step of the triage reads the ClusterVersion, to tell whether the cluster is being installed or upgraded, and
//! what that waits for. The pools move only near the end of an upgrade, so until then they look up to date.

use jiff::Timestamp;

use super::conditions::ObjectCondition;
use super::nodes::UPDATE_MINUTES;
use super::state::PoolState;
use super::trouble::TroubleSymptom;
use super::{TriageContext, TriageFindings, operator};
use crate::logs::message::class::FailureClass;
use crate::model::caveat::OpenQuestion;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::is_dns_name;
use crate::model::status;

const OPERATOR_NAME: &str = "machine-config";

/// An upgrade, or an install, that has begun and not ended.
#[derive(Clone, Debug)]
pub struct ClusterUpgrade {
    /// The version that the cluster was on, or on its way to, before. An install has none.
    pub from: Option<String>,
    /// The cluster was sent on to `to` before it had reached `from`.
    pub is_from_unfinished: bool,
    pub to: String,
    pub since: Option<Timestamp>,
    /// The names of the ClusterOperators that it waits for.
    pub waits_for: Vec<String>,
}

/// What the ClusterVersion says about the cluster as a whole.
#[derive(Clone, Debug, Default)]
pub struct ClusterVersionState {
    pub upgrade: Option<ClusterUpgrade>,
    /// The conditions that say how an upgrade is going, and then those that say that something fails.
    pub conditions: Vec<ObjectCondition>,
}

impl ClusterVersionState {
    /// The condition that says that the cluster cannot reach or keep its version, if there is one.
    pub fn failure(&self) -> Option<&ObjectCondition> {
        self.conditions.iter().find(|condition| condition.is_failure())
    }
}

/// Returns the state of the ClusterVersion, which is empty if the inputs lack it. This must run after all other
/// troubles are known.
pub(super) fn examine(
    context: &TriageContext<'_>,
    pools: &[PoolState],
    findings: &mut TriageFindings,
) -> ClusterVersionState {
    let objects = &context.request.bundle.objects;
    let Some(version) = objects.last_with_kind(ObjectKind::ClusterVersion) else {
        return ClusterVersionState::default();
    };
    let upgrade = find_upgrade(version);
    let mut conditions = Vec::new();
    for condition in status::conditions(version) {
        let is_worth_showing = match condition.name {
            "Progressing" => condition.is_true && upgrade.is_some(),
            // The status is Unknown while an operator takes longer than expected.
            "Failing" => condition.is_true || condition.is_unknown,
            "ReleaseAccepted" => !condition.is_true && !condition.is_unknown,
            _ => false,
        };
        if is_worth_showing {
            conditions.push(ObjectCondition::new(version, condition));
        }
    }
    conditions.sort_by_key(|condition| condition.concern.is_some());
    let state = ClusterVersionState { upgrade, conditions };

    let is_explained = findings.troubles.has_blocking() || context.request.explanation.has_findings();
    // What the ClusterVersion says of machine-config comes from the ClusterOperator, which outranks it.
    let has_operator = objects.last_with_kind(ObjectKind::ClusterOperator).is_some();
    if !is_explained && !has_operator {
        examine_wait_for_operator(context, &state, pools, findings);
    }
    state
}

/// Adds a trouble if the cluster blames machine-config, and a caveat if a long upgrade waits for it while no pool moves.
fn examine_wait_for_operator(
    context: &TriageContext<'_>,
    state: &ClusterVersionState,
    pools: &[PoolState],
    findings: &mut TriageFindings,
) {
    if let Some(blame) = state.failure().filter(|failure| names_operator(failure.message.for_parsing())) {
        let symptom = TroubleSymptom { condition: Some(blame.clone()), ..TroubleSymptom::new(None) };
        return findings.troubles.add(FailureClass::Unclassified, None, symptom);
    }
    let Some(upgrade) = &state.upgrade else { return };
    let is_awaited = upgrade.waits_for.iter().any(|name| name == OPERATOR_NAME);
    let is_long = context.clock.is_older_than(upgrade.since, UPDATE_MINUTES);
    if is_awaited && is_long && !operator::may_wait_for_pool(context, pools) {
        findings.caveats.add(OpenQuestion::OperatorProgressUndated);
    }
}

fn names_operator(message: &str) -> bool {
    message.split([' ', ',', ':', '\n']).any(|word| word == OPERATOR_NAME)
}

/// Reads the history, whose newest entry comes first and stays `Partial` until every operator has reached its version.
fn find_upgrade(version: &KubeObject) -> Option<ClusterUpgrade> {
    let (newest, earlier) = version.status().get("history").items().split_first()?;
    if newest.get("state").text() != "Partial" {
        return None;
    }
    let previous = earlier.first();
    let progress = status::find_condition(version, "Progressing").map_or("", |condition| condition.message);
    Some(ClusterUpgrade {
        from: previous.map(|entry| entry.get("version").text().to_owned()),
        is_from_unfinished: previous.is_some_and(|entry| entry.get("state").text() == "Partial"),
        to: newest.get("version").non_empty().unwrap_or("an unknown version").to_owned(),
        since: newest.get("startedTime").text().parse().ok(),
        waits_for: awaited_operators(progress),
    })
}

/// Finds the operators in a message that ends like "waiting on dns, network", "waiting up to 40 minutes on etcd" or
/// "wait has exceeded 40 minutes for these operators: etcd".
fn awaited_operators(message: &str) -> Vec<String> {
    let list = message.split_once("waiting").and_then(|(_, rest)| rest.split_once(" on "));
    let Some((_, list)) = list.or(message.split_once("these operators: ")) else { return Vec::new() };
    // The last name may be followed by a remark, such as "over 30 minutes".
    let names = list.split(", ").filter_map(|item| item.split_whitespace().next());
    names.filter(|name| is_dns_name(name)).map(str::to_owned).collect()
}
