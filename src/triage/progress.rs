//! This file works out how far a node's update has come, and when it began.

use jiff::Timestamp;

use super::Case;
use super::state::{Activity, Member, NodeState};
use crate::cluster::journal::Record;
use crate::logs::log::step::Step;
use crate::logs::message::Failure;
use crate::model::status::{self, DaemonState, Request};

/// The node's records since its last update ended.
fn records_of_present_update<'a>(context: &'a Case<'_>, node: &Member<'_>) -> &'a [Record<'a>] {
    let records = context.journal.of_node(node.status.name);
    let last_end = records.iter().rposition(|record| record.step().is_some_and(Step::is_final));
    &records[last_end.map_or(0, |index| index + 1)..]
}

/// When the first step of the node's present update that passes `test` was logged.
fn time_of_step(context: &Case<'_>, node: &Member<'_>, test: impl Fn(&Step) -> bool) -> Option<Timestamp> {
    records_of_present_update(context, node).iter().find(|record| record.step().is_some_and(&test))?.dated_time()
}

pub(super) fn is_draining(context: &Case<'_>, node: &Member<'_>) -> bool {
    if node.status.pending == Some(Request::Drain) {
        return true;
    }
    if node.status.has_drained {
        return false;
    }
    // Up to 4.10 no annotation shows a drain, so a log must. Events alone may lack the steps that followed it.
    let has_log = context.journal.of_node(node.status.name).iter().any(|record| record.file.log.lines > 0);
    if !has_log {
        return false;
    }
    let steps = records_of_present_update(context, node).iter().filter_map(Record::step);
    let mut since_drain = steps.skip_while(|step| **step != Step::DrainBegun);
    let has_begun = since_drain.next().is_some();
    has_begun && since_drain.all(|step| matches!(step, Step::DrainBegun | Step::Started { .. }))
}

/// When the node's drain began. If no log says so, this is when its update began.
pub(super) fn drain_began(context: &Case<'_>, node: &Member<'_>) -> Option<Timestamp> {
    time_of_step(context, node, |step| *step == Step::DrainBegun).or_else(|| began(context, node))
}

/// When the node's present update began. No annotation records that, so the time comes from a log, or else from the
/// node's cordon, or else, for the first node of a rollout, from the pool.
pub(super) fn began(context: &Case<'_>, node: &Member<'_>) -> Option<Timestamp> {
    let desired = node.status.desired;
    let is_start = |step: &Step| matches!(step, Step::Targeted(to) | Step::Started { to, .. } if desired == Some(to));
    if let Some(logged) = time_of_step(context, node, is_start) {
        return Some(logged);
    }
    let pool = node.pool.as_deref().and_then(|name| context.survey.pool(name));
    let updating = pool.and_then(|pool| status::condition(&pool.object, "Updating"));
    let rollout_start = updating.filter(|condition| condition.holds).and_then(|condition| condition.since());
    let earliest_possible = rollout_start.max(desired.and_then(|name| context.render_created(name)));
    if node.status.cordoned_since.is_some() {
        // Someone may have cordoned the node long before the update.
        return node.status.cordoned_since.max(earliest_possible);
    }
    let is_first_node = context.survey.members(pool?.name()).all(|other| other.status.current != desired);
    if is_first_node && rollout_start.is_some() { earliest_possible } else { None }
}

/// The state of the node for the report, or `None` if it is done and in service.
pub(super) fn state(context: &Case<'_>, node: &Member<'_>) -> Option<NodeState> {
    let status = &node.status;
    let target = context.survey.target_of(node);
    let is_behind = target.is_some_and(|target| status.current != Some(target));
    let activity = match status.state {
        DaemonState::Degraded => Activity::Degraded,
        DaemonState::Unreconcilable => Activity::Unreconcilable,
        DaemonState::Unreported if status.current.is_none() => Activity::Unreported,
        _ if status.is_under_way() && is_draining(context, node) => Activity::Draining,
        _ if status.is_under_way() => Activity::Updating,
        _ if is_behind => Activity::Waiting,
        _ if status.is_out_of_service() => Activity::Done,
        _ => return None,
    };
    let update_start = if status.is_under_way() { began(context, node) } else { None };
    let out_of_service_since = match status.not_ready.or(status.pressure) {
        Some(condition) => condition.since(),
        None => status.cordoned_since,
    };
    let next_render = if activity == Activity::Waiting { target } else { status.desired };
    Some(NodeState {
        name: status.name.to_owned(),
        activity,
        from: status.current.map(str::to_owned),
        to: next_render.map(str::to_owned),
        since: update_start.or(out_of_service_since),
        is_ready: status.not_ready.is_none(),
        is_cordoned: status.is_cordoned,
        message: (!status.reason.is_empty()).then(|| Failure::plain(status.reason)),
    })
}
