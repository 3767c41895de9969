//! How far a node's update has come, and since when.

use jiff::Timestamp;

use super::Case;
use super::state::{Activity, Member, NodeState};
use crate::cluster::journal::Record;
use crate::logs::log::step::Step;
use crate::logs::message::Failure;
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::status::{self, DaemonState, Request};

/// The steps that logs and events show of the node's present update.
fn present_steps<'a>(
    case: &'a Case<'_>,
    node: &Member<'_>,
) -> impl DoubleEndedIterator<Item = (&'a Step, Option<Timestamp>)> {
    let records = case.journal.of_node(node.status.name);
    let start = records.iter().rposition(|record| record.step().is_some_and(Step::is_final)).map_or(0, |at| at + 1);
    let time = |record: &Record<'_>| record.first.filter(|first| first.has_year).map(|first| first.time);
    records[start..].iter().filter_map(move |record| Some((record.step()?, time(record))))
}

pub(super) fn is_draining(case: &Case<'_>, node: &Member<'_>) -> bool {
    // Up to 4.10 only the daemon's log tells.
    let by_log = || {
        let mut steps = present_steps(case, node).map(|(step, _)| step);
        steps.any(|step| *step == Step::DrainBegun)
            && steps.all(|step| matches!(step, Step::DrainBegun | Step::Started { .. }))
    };
    let has_whole_log = || case.journal.of_node(node.status.name).iter().any(|record| record.file.log.lines > 0);
    node.status.pending == Some(Request::Drain) || !node.status.has_drained && has_whole_log() && by_log()
}

pub(super) fn drain_began(case: &Case<'_>, node: &Member<'_>) -> Option<Timestamp> {
    let logged = present_steps(case, node).find(|(step, _)| **step == Step::DrainBegun).and_then(|(_, time)| time);
    logged.or_else(|| began(case, node))
}

/// No annotation says when an update began. Its log or its cordon does, and for a pool's first node the pool.
pub(super) fn began(case: &Case<'_>, node: &Member<'_>) -> Option<Timestamp> {
    let is_start =
        |step: &Step| matches!(step, Step::Targeted(to) | Step::Started { to, .. } if node.status.desired == Some(to));
    let logged = present_steps(case, node).find(|(step, _)| is_start(step)).and_then(|(_, time)| time);
    let pool = node.pool.as_deref().and_then(|name| case.survey.pool(name));
    let updating = pool.and_then(|pool| status::condition(&pool.object, "Updating")).filter(|own| own.holds);
    let render = node.status.desired.and_then(|name| case.request.bundle.objects.named(Kind::MachineConfig, name));
    let earliest = updating.and_then(|own| own.since()).max(render.and_then(|render| render.created()));
    let of_pool = || {
        let is_first = case.survey.members(pool?.name()).all(|other| other.status.current != node.status.desired);
        updating?.since().and(earliest).filter(|_| is_first)
    };
    // Someone may have cordoned the node long before.
    logged
        .or(node.status.cordoned_since.map(|cordoned| earliest.map_or(cordoned, |own| own.max(cordoned))))
        .or_else(of_pool)
}

/// `None` for a node that is done and in service.
pub(super) fn state(case: &Case<'_>, node: &Member<'_>) -> Option<NodeState> {
    let (status, target) = (&node.status, case.survey.target_of(node));
    let is_behind = target.is_some_and(|target| status.current != Some(target));
    let activity = match status.state {
        DaemonState::Degraded => Activity::Degraded,
        DaemonState::Unreconcilable => Activity::Unreconcilable,
        DaemonState::Unreported if status.current.is_none() => Activity::Unreported,
        _ if status.is_under_way() && is_draining(case, node) => Activity::Draining,
        _ if status.is_under_way() => Activity::Updating,
        _ if is_behind => Activity::Waiting,
        _ if status.is_out_of_service() => Activity::Done,
        _ => return None,
    };
    let began = status.is_under_way().then(|| began(case, node)).flatten();
    let out_since = status.not_ready.or(status.pressure).map_or(status.cordoned_since, |condition| condition.since());
    Some(NodeState {
        name: status.name.to_owned(),
        activity,
        from: status.current.map(str::to_owned),
        to: if activity == Activity::Waiting { target } else { status.desired }.map(str::to_owned),
        since: began.or(out_since),
        is_ready: status.not_ready.is_none(),
        is_cordoned: status.is_cordoned,
        message: (!status.reason.is_empty()).then(|| Failure::plain(status.reason)),
    })
}
