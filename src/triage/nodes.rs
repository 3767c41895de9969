//! This step of the triage decides for each node whether it is stuck or only updating. A node is stuck if its daemon
//! has failed, or if it stays down or in one step for too long.

use std::collections::HashSet;

use jiff::Timestamp;

use super::evidence::{self, mentions_missing_render};
use super::progress::{drain_start_time, is_draining, update_start_time};
use super::state::ManagedNode;
use super::trouble::TroubleSymptom;
use super::{TriageContext, TriageFindings};
use crate::cluster::clock::format_age;
use crate::content::secrets::InputStr;
use crate::logs::log::line::LogTime;
use crate::logs::mention;
use crate::logs::message::class::FailureClass;
use crate::logs::message::{FailureMessage, MessageAuthor};
use crate::model::caveat::OpenQuestion;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::ObjectLookup;
use crate::model::status::{self, DaemonState, DrainRequest};
use crate::model::words::join_with_and;

/// How long a drain may take. After this the controller itself slows its retries down.
const DRAIN_MINUTES: i64 = 10;
/// How long a node may be NotReady for a reboot.
pub(super) const REBOOT_MINUTES: i64 = 20;
const BARE_METAL_REBOOT_MINUTES: i64 = 60;
/// How long a whole update may take. This allows for a drain, an image pull over a slow link, and a reboot.
pub(super) const UPDATE_MINUTES: i64 = 120;

/// Why a node is stuck.
struct NodeFault {
    class: FailureClass,
    symptom: TroubleSymptom,
}

/// Adds a symptom for each stuck node, except for those that `explain` has found to wait for a missing render.
pub(super) fn examine(context: &TriageContext<'_>, findings: &mut TriageFindings) {
    let incidents = &context.request.explanation.incidents;
    let explained: HashSet<&str> =
        incidents.iter().flat_map(|incident| &incident.missing.nodes).map(String::as_str).collect();
    for node in context.survey.nodes.iter().filter(|node| !explained.contains(node.status.name)) {
        let status = &node.status;
        if !node.conflicting_pools.is_empty() {
            let text = format!(
                "The pools {} each select it, so the controller leaves it alone.",
                join_with_and(&node.conflicting_pools, 6)
            );
            findings.troubles.add(
                FailureClass::PoolConflict,
                None,
                TroubleSymptom::new(Some(status.name)).with_observation(text),
            );
        }
        let fault = if status.is_failing() && mentions_missing_render(status.reason) {
            add_recovery_caveat(context, node, findings);
            None
        } else if status.is_failing() {
            Some(diagnose_failed(context, node))
        } else if status.not_ready.is_some() {
            diagnose_not_ready(context, node)
        } else if status.is_updating() {
            diagnose_updating(context, node)
        } else {
            None
        };
        if let Some(NodeFault { class, symptom }) = fault {
            findings.troubles.add(class, node.pool.as_deref(), symptom);
        }
    }
}

/// Handles a node that reports a missing render and is in no incident. If the render exists by now, the daemon
/// should recover soon, because it retries every minute or so.
fn add_recovery_caveat(context: &TriageContext<'_>, node: &ManagedNode<'_>, findings: &mut TriageFindings) {
    let render_created = node.status.configs().filter_map(|name| context.render_created(name)).max();

    let present = &context.request.explanation.present;
    let is_recovering =
        mention::find_mentions(node.status.reason).iter().all(|mention| present.contains(&mention.name));
    if !is_recovering {
        findings.caveats.add(OpenQuestion::NodeReportsMissingRender(node.status.name.to_owned()));
    } else if context.clock.is_older_than(render_created, REBOOT_MINUTES) {
        findings.caveats.add(OpenQuestion::NodeHasNotRecovered(node.status.name.to_owned()));
    }
}

/// The failure in the node's `reason` annotation, or else the one that its pool's condition quotes for it.
fn reported_failure(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> Option<FailureMessage> {
    if !node.status.reason.is_empty() {
        return Some(FailureMessage::parse(node.status.reason, MessageAuthor::Node));
    }
    let pool = context.survey.pool(node.pool.as_deref()?)?;
    let condition = status::find_condition(&pool.object, "NodeDegraded")?;
    let failures = FailureMessage::parse_all(condition.message, MessageAuthor::Node);
    failures.into_iter().find(|failure| failure.node.as_deref() == Some(node.status.name))
}

/// Classifies a node that is Degraded or Unreconcilable. The logs decide where its own message lacks the cause.
fn diagnose_failed(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> NodeFault {
    let status = &node.status;
    let reported = reported_failure(context, node);
    let mut class = match &reported {
        _ if status.state == DaemonState::Unreconcilable => FailureClass::Irreconcilable,
        Some(failure) => failure.class,
        None => FailureClass::Unclassified,
    };
    let booted_old_os = matches!(class, FailureClass::OsImageMismatch | FailureClass::KargsMissing);
    let is_vague = reported.as_ref().is_none_or(|failure| {
        failure.class.is_last_resort() || failure.is_consequence() || evidence::lacks_cause(failure)
    });
    let mut quotes = Vec::new();
    if booted_old_os || is_vague {
        quotes = evidence::find_causes(context, node, class);
        if let Some(reported) = &reported {
            // A line that repeats the node's own message adds nothing.
            quotes.retain(|quote| !quote.failure.text.contains(reported.text.for_parsing()));
        }
        class = quotes.first().map_or(class, |quote| quote.failure.class);
    }
    let mut symptom = TroubleSymptom { reported, evidence: quotes, ..TroubleSymptom::new(Some(status.name)) };
    if let Some(cause) = status.finalize_failure
        && booted_old_os
        && symptom.evidence.is_empty()
    {
        let is_disk_full = FailureMessage::parse(cause, MessageAuthor::Node).class == FailureClass::DiskFull;
        class = if is_disk_full { FailureClass::DiskFull } else { FailureClass::FinalizeFailed };
        symptom = symptom.with_observation(format!("The last boot did not take the new OS: {}", InputStr::from(cause)));
    } else if status.not_ready.is_some() {
        symptom = symptom.with_observation("The node is NotReady too, so its message may be old.");
    }
    NodeFault { class, symptom }
}

/// A NotReady node is stuck, unless it went down so recently that it may only be rebooting.
fn diagnose_not_ready(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> Option<NodeFault> {
    let infrastructure = context.request.bundle.objects.last_with_kind(ObjectKind::Infrastructure);
    let platform = infrastructure.map(|object| InfrastructureConfig(&object.tree).platform_type().text());
    let limit = if matches!(platform, Some("BareMetal" | "None")) { BARE_METAL_REBOOT_MINUTES } else { REBOOT_MINUTES };
    if context.clock.is_within(node.status.not_ready?.since(), limit) {
        return None;
    }
    Some(NodeFault { class: FailureClass::NodeNotReady, symptom: describe_out_of_service(context, node) })
}

/// A phrase such as " for 12 min", or an empty string if the inputs do not show the age.
fn duration_phrase(context: &TriageContext<'_>, since: Option<Timestamp>) -> String {
    context.clock.age(since).map_or_else(String::new, |age| format!(" for {}", format_age(age)))
}

/// Describes a node that is NotReady, under pressure or cordoned.
pub(super) fn describe_out_of_service(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> TroubleSymptom {
    let status = &node.status;
    let text = if let Some(ready) = status.not_ready {
        let when = if status.is_updating() { ", in the middle of its update" } else { ", and is not updating" };
        let is_age_known = context.clock.age(ready.since()).is_some();
        let caveat = if is_age_known { "" } else { " The inputs do not show for how long." };
        format!("It has been NotReady{}{when}.{caveat}", duration_phrase(context, ready.since()))
    } else if let Some(pressure) = status.pressure {
        format!("It has had {}{}.", pressure.name, duration_phrase(context, pressure.since()))
    } else {
        format!("It has been cordoned{}, and not by its daemon.", duration_phrase(context, status.cordoned_since))
    };
    TroubleSymptom::new(Some(status.name)).with_observation(text)
}

/// A node that is Ready and updating is stuck once a step takes too long, or fails over and over.
fn diagnose_updating(context: &TriageContext<'_>, node: &ManagedNode<'_>) -> Option<NodeFault> {
    let update_start = update_start_time(context, node);
    let drain_start = drain_start_time(context, node);
    if context.clock.is_within(drain_start.or(update_start), DRAIN_MINUTES) {
        return None;
    }
    let mut quotes = evidence::find_causes(context, node, FailureClass::Unclassified);
    if node.status.has_drained {
        // Evictions are refused for a while in most drains that succeed.
        quotes.retain(|quote| !quote.failure.class.is_drain());
    }
    if let Some(start) = update_start {
        let is_from_earlier_update = |stamp: LogTime| stamp.has_year && stamp.time < start;
        quotes.retain(|quote| !quote.time.is_some_and(is_from_earlier_update));
    }
    let updating_for = duration_phrase(context, update_start);
    let (class, text) = if let Some(class) = quotes.first().map(|quote| quote.failure.class) {
        quotes.retain(|quote| evidence::can_cause(quote.failure.class, class));
        (class, format!("It has been updating{updating_for}, and is not Degraded yet."))
    } else if is_draining(context, node) && context.clock.is_older_than(drain_start, DRAIN_MINUTES) {
        let draining_for = duration_phrase(context, drain_start);
        (FailureClass::Drain, format!("It has been draining{draining_for}, and turns Degraded only after an hour."))
    } else if context.clock.is_older_than(update_start, UPDATE_MINUTES) {
        let awaits_uncordon = node.status.pending_request == Some(DrainRequest::Uncordon);
        let hint = if awaits_uncordon { " It waits for the controller to uncordon it." } else { "" };
        (FailureClass::Unclassified, format!("It has been updating{updating_for}, and reports no error.{hint}"))
    } else {
        return None;
    };
    let symptom =
        TroubleSymptom { evidence: quotes, ..TroubleSymptom::new(Some(node.status.name)) }.with_observation(text);
    Some(NodeFault { class, symptom })
}

/// Remarks on the nodes that have no trouble and are not updating, and yet are out of service or in no pool. This
/// must run after all troubles are known.
pub(super) fn remark_on_resting_nodes(context: &TriageContext<'_>, findings: &mut TriageFindings) {
    let nodes = context.survey.nodes.iter();
    let resting: Vec<&ManagedNode<'_>> =
        nodes.filter(|node| !node.is_busy() && !findings.troubles.has_node(node.status.name)).collect();
    let down = list_names(&resting, |node| node.status.not_ready.is_some());
    let idle = list_names(&resting, |node| node.status.not_ready.is_none() && node.status.is_out_of_service());
    let unselected = list_names(&resting, |node| node.is_unselected);
    if !down.is_empty() {
        findings.caveats.add(OpenQuestion::BrieflyNotReady(down));
    }
    if !idle.is_empty() {
        findings
            .notes
            .push(format!("Cordoned or under pressure, which can hold up an update: {}.", join_with_and(idle, 3)));
    }
    if !unselected.is_empty() {
        findings.caveats.add(OpenQuestion::NodesWithoutPool(unselected));
    }
}

/// The names of the nodes that pass `test`.
fn list_names(nodes: &[&ManagedNode<'_>], test: impl Fn(&ManagedNode<'_>) -> bool) -> Vec<String> {
    nodes.iter().filter(|node| test(node)).map(|node| node.status.name.to_owned()).collect()
}
