//! This file works out how far a node's update has come, and when it began.

use jiff::Timestamp;

use super::TriageContext;
use super::state::{ManagedNode, NodeActivity, NodeState};
use crate::cluster::journal::JournalRecord;
use crate::logs::log::step::UpdateStep;
use crate::logs::message::FailureMessage;
use crate::model::status::{self, DaemonState, DrainRequest};

/// The node's records since its last update ended.
fn records_of_present_update<'a>(context: &'a TriageContext<'_>, node: &ManagedNode<'_>) -> &'a [JournalRecord<'a>] {
    let records = context.journal.node_records(node.status.name);
    let last_end = records.iter().rposition(|record| record.step().is_some_and(UpdateStep::is_final));
    &records[last_end.map_or(0, |index| index + 1)..]
}

/// When the first step of the node's present update that passes `test` was logged.
fn time_of_step(
    context: &TriageContext<'_>,
    node: &ManagedNode<'_>,
    test: impl Fn(&UpdateStep) -> bool,
) -> Option<Timestamp> {
    records_of_present_update(context, node).iter().find(|record| record.step().is_some_and(&test))?.dated_time()
}

pub(super) fn is_draining(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> bool {
    if node.status.pending_request == Some(DrainRequest::Drain) {
        return true;
    }
    if node.status.has_drained {
        return false;
    }
    // Up to 4.10 no annotation shows a drain, so a log must. Events alone may lack the steps that followed it.
    let has_log = context.journal.node_records(node.status.name).iter().any(|record| record.file.log.line_count > 0);
    if !has_log {
        return false;
    }
    let steps = records_of_present_update(context, node).iter().filter_map(JournalRecord::step);
    let mut since_drain = steps.skip_while(|step| **step != UpdateStep::DrainBegun);
    let has_begun = since_drain.next().is_some();
    has_begun && since_drain.all(|step| matches!(step, UpdateStep::DrainBegun | UpdateStep::Started { .. }))
}

/// When the node's drain began. If no log says so, this is when its update began.
pub(super) fn drain_start_time(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> Option<Timestamp> {
    time_of_step(context, node, |step| *step == UpdateStep::DrainBegun).or_else(|| update_start_time(context, node))
}

/// When the node's present update began. No annotation records that, so the time comes from a log, or else from the
/// node's cordon, or else, for the first node of a rollout, from the pool.
pub(super) fn update_start_time(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> Option<Timestamp> {
    let desired = node.status.desired;
    let is_start = |step: &UpdateStep| matches!(step, UpdateStep::Targeted(to) | UpdateStep::Started { to, .. } if desired == Some(to));
    if let Some(logged) = time_of_step(context, node, is_start) {
        return Some(logged);
    }
    let pool = node.pool.as_deref().and_then(|name| context.survey.pool(name));
    let updating = pool.and_then(|pool| status::find_condition(&pool.object, "Updating"));
    let rollout_start = updating.filter(|condition| condition.is_true).and_then(|condition| condition.since());
    let earliest_possible = rollout_start.max(desired.and_then(|name| context.render_created(name)));
    if node.status.cordoned_since.is_some() {
        // Someone may have cordoned the node long before the update.
        return node.status.cordoned_since.max(earliest_possible);
    }
    let is_first_node = context.survey.nodes_in_pool(pool?.name()).all(|other| other.status.current != desired);
    if is_first_node && rollout_start.is_some() { earliest_possible } else { None }
}

/// The state of the node for the report, or `None` if it is done and in service.
pub(super) fn node_state(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> Option<NodeState> {
    let status = &node.status;
    let target = context.survey.pool_target(node);
    let is_behind = target.is_some_and(|target| status.current != Some(target));
    let activity = match status.state {
        DaemonState::Degraded => NodeActivity::Degraded,
        DaemonState::Unreconcilable => NodeActivity::Unreconcilable,
        DaemonState::Unreported if status.current.is_none() => NodeActivity::Unreported,
        _ if status.is_updating() && is_draining(context, node) => NodeActivity::Draining,
        _ if status.is_updating() => NodeActivity::Updating,
        _ if is_behind => NodeActivity::Waiting,
        _ if status.is_out_of_service() => NodeActivity::Done,
        _ => return None,
    };
    let update_start = if status.is_updating() { update_start_time(context, node) } else { None };
    let out_of_service_since = match status.not_ready.or(status.pressure) {
        Some(condition) => condition.since(),
        None => status.cordoned_since,
    };
    let next_render = if activity == NodeActivity::Waiting { target } else { status.desired };
    Some(NodeState {
        name: status.name.to_owned(),
        activity,
        from: status.current.map(str::to_owned),
        to: next_render.map(str::to_owned),
        since: update_start.or(out_of_service_since),
        is_ready: status.not_ready.is_none(),
        is_cordoned: status.is_cordoned,
        message: (!status.reason.is_empty()).then(|| FailureMessage::plain_text(status.reason).into()),
    })
}
