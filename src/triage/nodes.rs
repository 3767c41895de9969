//! Whether a node is stuck, or only updating.

use jiff::Timestamp;

use super::evidence::{self, Quote, is_about_a_render};
use super::state::{Activity, Member, NodeState};
use super::trouble::Symptom;
use super::{Case, Findings};
use crate::input::log::step::Step;
use crate::input::message::class::Class;
use crate::input::message::{Failure, Speaker};
use crate::inspect::clock::in_words;
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::status::{self, DaemonState, Request};
use crate::model::words::listed;

/// After this the controller itself slows its retries down.
const DRAIN_MINUTES: i64 = 10;
const REBOOT_MINUTES: i64 = 20;
const BARE_METAL_REBOOT_MINUTES: i64 = 60;
/// For a drain that succeeds, an image on a slow link, and a reboot.
const UPDATE_MINUTES: i64 = 120;

pub(super) fn examine(case: &Case<'_>, findings: &mut Findings) {
    let explained = case.request.explanation.incidents.iter().flat_map(|incident| &incident.missing.nodes);
    let explained: std::collections::HashSet<&str> = explained.map(String::as_str).collect();
    let is_busy = |node: &&Member<'_>| node.status.is_failing() || node.status.is_under_way();
    let is_alone = case.survey.nodes.iter().filter(is_busy).count() == 1;
    for node in case.survey.nodes.iter().filter(|node| !explained.contains(node.status.name)) {
        let symptom = Symptom::of(Some(node.status.name));
        if !node.rivals.is_empty() {
            let text =
                format!("The pools {} all select it, so the controller leaves it alone.", listed(&node.rivals, 6));
            findings.troubles.add(Class::PoolConflict, None, symptom.clone().observing(text));
        }
        let found = if node.status.is_failing() && is_about_a_render(node.status.reason) {
            doubt_recovery(case, node, findings);
            None
        } else if node.status.is_failing() {
            Some(failing(case, node, is_alone))
        } else if node.status.not_ready.is_some() {
            down(case, node, findings)
        } else if node.status.is_under_way() {
            stalled(case, node, is_alone)
        } else {
            None
        };
        if let Some((class, symptom)) = found {
            findings.troubles.add(class, node.pool.as_deref(), symptom);
        }
    }
}

/// The render that the node misses exists by now, and its daemon retries every minute or so.
fn doubt_recovery(case: &Case<'_>, node: &Member<'_>, findings: &mut Findings) {
    let objects = &case.request.bundle.objects;
    let made = node.status.configs().filter_map(|name| objects.named(Kind::MachineConfig, name)?.created()).max();
    let doubt = "A node is still Degraded over a render that has long existed; read its daemon's log.".to_owned();
    if case.clock.is_older(made, REBOOT_MINUTES) && !findings.doubts.contains(&doubt) {
        findings.doubts.push(doubt);
    }
}

fn failing(case: &Case<'_>, node: &Member<'_>, is_alone: bool) -> (Class, Symptom) {
    let status = &node.status;
    let own = (!status.reason.is_empty()).then(|| Failure::of(status.reason, Speaker::Node));
    let reported = own.or_else(|| {
        let pool = case.survey.pool(node.pool.as_deref()?)?;
        let quoted = Failure::all(status::condition(&pool.object, "NodeDegraded")?.message, Speaker::Node);
        quoted.into_iter().find(|failure| failure.node.as_deref() == Some(status.name))
    });
    let mut class = match &reported {
        _ if status.state == DaemonState::Unreconcilable => Class::Irreconcilable,
        Some(failure) => failure.class,
        None => Class::Unclassified,
    };
    let is_of_last_boot = matches!(class, Class::OsImageMismatch | Class::KargsMissing);
    let mut symptom = Symptom { reported, ..Symptom::of(Some(status.name)) };
    if is_of_last_boot
        || symptom.reported.as_ref().is_none_or(|own| own.class.is_last_resort() || evidence::is_bare(own))
    {
        symptom.evidence = evidence::of_node(case, node, class, is_alone);
        let adds_nothing =
            |quote: &Quote| symptom.reported.as_ref().is_some_and(|own| quote.failure.text.contains(&own.text));
        symptom.evidence.retain(|quote| !adds_nothing(quote));
        class = symptom.evidence.first().map_or(class, |quote| quote.failure.class);
    }
    if let Some(cause) = status.finalize_failure.filter(|_| is_of_last_boot && symptom.evidence.is_empty()) {
        class = if Failure::of(cause, Speaker::Node).class == Class::DiskFull {
            Class::DiskFull
        } else {
            Class::FinalizeFailed
        };
        symptom = symptom
            .observing(format!("The last boot did not take the new OS: {}", crate::content::secrets::quoted(cause)));
    } else if status.not_ready.is_some() {
        symptom = symptom.observing("The node is NotReady too, so its message may be old.");
    }
    (class, symptom)
}

fn down(case: &Case<'_>, node: &Member<'_>, findings: &mut Findings) -> Option<(Class, Symptom)> {
    let objects = &case.request.bundle.objects;
    let platform = objects.last_of(Kind::Infrastructure).map(|own| own.status().at("platformStatus.type").text());
    let limit = if matches!(platform, Some("BareMetal" | "None")) { BARE_METAL_REBOOT_MINUTES } else { REBOOT_MINUTES };
    if !case.clock.is_within(node.status.not_ready?.since(), limit) {
        return Some((Class::NodeNotReady, out_of_service(case, node)));
    }
    if !node.status.is_under_way() {
        findings.doubts.push(format!("{} has just gone NotReady, and no update explains that.", node.status.name));
    }
    None
}

fn lasting(case: &Case<'_>, since: Option<Timestamp>) -> String {
    case.clock.age(since).map_or_else(String::new, |age| format!(" for {}", in_words(age)))
}

/// Of a node that is NotReady, under pressure or cordoned.
pub(super) fn out_of_service(case: &Case<'_>, node: &Member<'_>) -> Symptom {
    let status = &node.status;
    let text = match (status.not_ready, status.pressure) {
        (Some(ready), _) => {
            let when = if status.is_under_way() { ", in the middle of its update" } else { ", and is not updating" };
            let unknown =
                if case.clock.age(ready.since()).is_none() { " The inputs do not show for how long." } else { "" };
            format!("It has been NotReady{}{when}.{unknown}", lasting(case, ready.since()))
        }
        (None, Some(pressure)) => format!("It has had {}{}.", pressure.name, lasting(case, pressure.since())),
        (None, None) => format!("It has been cordoned{}, and not by its daemon.", lasting(case, status.cordoned_since)),
    };
    Symptom::of(Some(status.name)).observing(text)
}

/// A node that is Ready and updating is stuck once a step takes too long, or fails over and over.
fn stalled(case: &Case<'_>, node: &Member<'_>, is_alone: bool) -> Option<(Class, Symptom)> {
    let (since, drain) = (began(case, node), drain_began(case, node));
    if case.clock.is_within(drain.or(since), DRAIN_MINUTES) {
        return None;
    }
    let mut symptom = Symptom::of(Some(node.status.name));
    symptom.evidence = evidence::of_node(case, node, Class::Unclassified, is_alone);
    // Evictions are refused for a while in most drains that succeed.
    let has_drained = node.status.has_drained;
    symptom.evidence.retain(|quote| !(has_drained && quote.failure.class.is_drain()));
    if let Some(class) = symptom.evidence.first().map(|quote| quote.failure.class) {
        symptom.evidence.retain(|quote| evidence::explains(quote.failure.class, class));
        let text = format!("It has been updating{}, and is not Degraded yet.", lasting(case, since));
        Some((class, symptom.observing(text)))
    } else if is_draining(case, node) && case.clock.is_older(drain, DRAIN_MINUTES) {
        let text = format!("It has been draining{}, and turns Degraded only after an hour.", lasting(case, drain));
        Some((Class::Drain, symptom.observing(text)))
    } else if case.clock.is_older(since, UPDATE_MINUTES) {
        let waits = if node.status.pending == Some(Request::Uncordon) {
            " It waits for the controller to uncordon it."
        } else {
            ""
        };
        let text = format!("It has been updating{}, and reports no error.{waits}", lasting(case, since));
        Some((Class::Unclassified, symptom.observing(text)))
    } else {
        None
    }
}

/// The steps that logs and events show of the node's present update.
fn present_steps<'a>(
    case: &'a Case<'_>,
    node: &Member<'_>,
) -> impl DoubleEndedIterator<Item = (&'a Step, Option<Timestamp>)> {
    let records = case.journal.of_node(node.status.name);
    let start = records.iter().rposition(|record| record.step().is_some_and(Step::is_final)).map_or(0, |at| at + 1);
    let time = |record: &crate::inspect::journal::Record<'_>| {
        record.first.filter(|first| first.has_year).map(|first| first.time)
    };
    records[start..].iter().filter_map(move |record| Some((record.step()?, time(record))))
}

fn is_draining(case: &Case<'_>, node: &Member<'_>) -> bool {
    // Up to 4.10 only the daemon's log tells.
    let by_log = || {
        let mut steps = present_steps(case, node).map(|(step, _)| step);
        steps.any(|step| *step == Step::DrainBegun)
            && steps.all(|step| matches!(step, Step::DrainBegun | Step::Started { .. }))
    };
    let has_whole_log = || case.journal.of_node(node.status.name).iter().any(|record| record.file.log.lines > 0);
    node.status.pending == Some(Request::Drain) || !node.status.has_drained && has_whole_log() && by_log()
}

fn drain_began(case: &Case<'_>, node: &Member<'_>) -> Option<Timestamp> {
    let logged = present_steps(case, node).find(|(step, _)| **step == Step::DrainBegun).and_then(|(_, time)| time);
    logged.or_else(|| began(case, node))
}

/// No annotation says when an update began. Its log or its cordon does, and for a pool's first node the pool.
fn began(case: &Case<'_>, node: &Member<'_>) -> Option<Timestamp> {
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
