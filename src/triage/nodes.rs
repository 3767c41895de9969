//! Whether a node is stuck, or only updating.

use std::collections::HashSet;

use jiff::Timestamp;

use super::evidence::{self, Quote, is_about_a_render};
use super::progress::{began, drain_began, is_draining};
use super::state::Member;
use super::trouble::Symptom;
use super::{Case, Findings};
use crate::cluster::clock::in_words;
use crate::content::secrets::quoted;
use crate::logs::mention;
use crate::logs::message::class::Class;
use crate::logs::message::{Failure, Speaker};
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
    let explained: HashSet<&str> = explained.map(String::as_str).collect();
    let is_busy = |node: &&Member<'_>| node.status.is_failing() || node.status.is_under_way();
    let is_alone = case.survey.nodes.iter().filter(is_busy).count() == 1;
    for node in case.survey.nodes.iter().filter(|node| !explained.contains(node.status.name)) {
        let symptom = Symptom::of(Some(node.status.name));
        if !node.rivals.is_empty() {
            let text =
                format!("The pools {} each select it, so the controller leaves it alone.", listed(&node.rivals, 6));
            findings.troubles.add(Class::PoolConflict, None, symptom.clone().observing(text));
        }
        let found = if node.status.is_failing() && is_about_a_render(node.status.reason) {
            doubt_recovery(case, node, findings);
            None
        } else if node.status.is_failing() {
            Some(failing(case, node, is_alone))
        } else if node.status.not_ready.is_some() {
            down(case, node)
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
    let present = &case.request.explanation.present;
    let is_recovering = mention::find(node.status.reason).iter().all(|mention| present.contains(&mention.name));
    if !is_recovering {
        findings.doubts.push(format!("{} reports a missing render too.", node.status.name));
    } else if case.clock.is_older(made, REBOOT_MINUTES) {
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
        symptom = symptom.observing(format!("The last boot did not take the new OS: {}", quoted(cause)));
    } else if status.not_ready.is_some() {
        symptom = symptom.observing("The node is NotReady too, so its message may be old.");
    }
    (class, symptom)
}

fn down(case: &Case<'_>, node: &Member<'_>) -> Option<(Class, Symptom)> {
    let objects = &case.request.bundle.objects;
    let platform = objects.last_of(Kind::Infrastructure).map(|own| own.status().at("platformStatus.type").text());
    let limit = if matches!(platform, Some("BareMetal" | "None")) { BARE_METAL_REBOOT_MINUTES } else { REBOOT_MINUTES };
    if !case.clock.is_within(node.status.not_ready?.since(), limit) {
        return Some((Class::NodeNotReady, out_of_service(case, node)));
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
    symptom
        .evidence
        .retain(|quote| quote.time.filter(|own| own.has_year).zip(since).is_none_or(|(own, since)| own.time >= since));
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

/// Once all troubles are known: the nodes that are in none, and yet not as they should be.
pub(super) fn remark(case: &Case<'_>, findings: &mut Findings) {
    let names = |test: &dyn Fn(&Member<'_>) -> bool| {
        let quiet = case.survey.nodes.iter().filter(|node| !node.status.is_under_way() && !node.status.is_failing());
        listed(
            quiet
                .filter(|node| test(node) && !findings.troubles.has_node(node.status.name))
                .map(|node| node.status.name),
            3,
        )
    };
    let down = names(&|node| node.status.not_ready.is_some());
    let idle = names(&|node| node.status.not_ready.is_none() && node.status.is_out_of_service());
    let unselected = names(&|node| node.is_unselected);
    if !down.is_empty() {
        findings.doubts.push(format!("NotReady for only a short while, and not in an update: {down}."));
    }
    if !idle.is_empty() {
        findings.notes.push(format!("Cordoned or under pressure, which can hold up an update: {idle}."));
    }
    if !unselected.is_empty() {
        findings.doubts.push(format!("No pool at hand selects {unselected}, and a node in no pool gets no update."));
    }
}
