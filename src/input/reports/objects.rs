//! Cuts Events, MachineConfigNodes, pods and PodDisruptionBudgets down to what tells of a node's update.

use jiff::Timestamp;

use super::FileReports;
use super::pointer::{PointerConfig, ServerCertificate};
use crate::logs::log::line::LogTime;
use crate::logs::log::step::{UpdateStep, first_render_name};
use crate::logs::log::{LogEntry, LogMessage};
use crate::model::kind::{MACHINE_CONFIG_GROUP, ObjectKind};
use crate::model::object::{InputOrigin, KubeObject};
use crate::model::status;
use crate::model::tree::JsonTree;

/// A pod that runs on a node, and so may hold up its drain.
#[derive(Clone, Debug)]
pub struct ScheduledPod {
    pub namespace: String,
    pub name: String,
    pub node: String,
    pub labels: JsonTree,
}

/// A PodDisruptionBudget, which may forbid the eviction of a pod.
#[derive(Clone, Debug)]
pub struct DisruptionBudget {
    pub namespace: String,
    pub name: String,
    pub origin: InputOrigin,
    pub selector: JsonTree,
    pub disruptions_allowed: Option<i64>,
    /// How many pods are healthy, and how many must be.
    pub health: Option<(i64, i64)>,
}

/// Adds `object` to `reports` if it is of a kind that tells of updates, or of how a machine joins.
pub(super) fn note_object(object: &KubeObject, reports: &mut FileReports) {
    let is_other_operator_kind = object.kind == ObjectKind::Other && object.identity().0 == MACHINE_CONFIG_GROUP;
    if is_other_operator_kind && status::conditions(object).next().is_some() {
        reports.status_objects.push(object.clone());
    }
    match object.kind_name() {
        "Event" => note_event(&object.tree, reports),
        "MachineConfigNode" => note_node_conditions(object, reports),
        "Pod" => {
            if let Some(node) = object.spec().get("nodeName").non_empty() {
                reports.pods.push(ScheduledPod {
                    namespace: object.namespace().to_owned(),
                    name: object.name().to_owned(),
                    node: node.to_owned(),
                    labels: object.labels().clone(),
                });
            }
        }
        "PodDisruptionBudget" => {
            let number = |key| object.status().get(key).as_int();
            reports.budgets.push(DisruptionBudget {
                namespace: object.namespace().to_owned(),
                name: object.name().to_owned(),
                origin: object.origin(),
                selector: object.spec().get("selector").clone(),
                disruptions_allowed: number("disruptionsAllowed"),
                health: number("currentHealthy").zip(number("desiredHealthy")),
            });
        }
        _ => {
            if let Some(pointer) = PointerConfig::from_object(object) {
                reports.pointers.push(pointer);
            } else if let Some(certificate) = ServerCertificate::from_object(object) {
                reports.server_certificate = Some(certificate);
            } else {
                return;
            }
        }
    }
    reports.origin = object.file.clone();
}

fn log_entry(
    message: LogMessage,
    node: &str,
    first: Option<Timestamp>,
    last: Option<Timestamp>,
    line: u32,
) -> LogEntry {
    LogEntry {
        message,
        node: Some(node.to_owned()),
        first_seen: first.map(LogTime::exact),
        last_seen: last.map(LogTime::exact),
        count: 1,
        line: line.into(),
    }
}

fn note_event(event: &JsonTree, reports: &mut FileReports) {
    let time = |routes: &[&str]| routes.iter().find_map(|route| event.at(route).text().parse::<Timestamp>().ok());
    let last = time(&["lastTimestamp", "series.lastObservedTime", "eventTime", "metadata.creationTimestamp"]);
    let first = time(&["firstTimestamp", "eventTime"]).or(last);
    reports.observed_at = reports.observed_at.max(last);
    let subject = event.find("involvedObject").unwrap_or(event.get("regarding"));
    let message = event.find("message").unwrap_or(event.get("note")).text();
    let reason = event.get("reason").text();
    let node = match subject.get("kind").text() {
        "Node" => subject.get("name").non_empty(),
        "MachineConfigPool" => message.strip_prefix("Targeted node ").and_then(|rest| rest.split(' ').next()),
        _ => None,
    };
    let Some(node) = node else { return };
    let Some(logged) = message_from_event(reason, message) else { return };
    if matches!(logged, LogMessage::Step(_)) && first != last {
        // The same words in two updates make one event, which keeps only the first time and the last.
        for time in [first, last] {
            reports.log.add_entry(log_entry(logged.clone(), node, time, time, event.line));
        }
    } else {
        reports.log.add_entry(log_entry(logged, node, first, last, event.line));
    }
}

/// Translates an Event into the message that a log would have for the same thing.
fn message_from_event(reason: &str, message: &str) -> Option<LogMessage> {
    let step = match reason {
        "SetDesiredConfig" | "SetDesiredConfigAndOSImage" => UpdateStep::Targeted(first_render_name(message)?),
        "Drain" if message.starts_with("Drain not required") => UpdateStep::NoDrain,
        "Drain" => UpdateStep::DrainBegun,
        "InClusterUpgrade" | "OSUpgradeApplied" => UpdateStep::OsUpdate,
        "Reboot" => UpdateStep::Reboot(first_render_name(message)),
        "SkipReboot" | "ServiceReload" | "ServiceRestart" => UpdateStep::NoReboot,
        "NodeDone" | "Uncordon" => UpdateStep::Done(first_render_name(message)?),
        "FailedToDrain"
        | "DrainFailed"
        | "FailedToReconcile"
        | "FailedToUncordon"
        | "ConfigDriftDetected"
        | "OnDiskStateValidationFailed"
        | "PreflightConfigDriftCheckFailed" => {
            return Some(LogMessage::Error(message.to_owned()));
        }
        _ => return None,
    };
    Some(LogMessage::Step(step))
}

/// Adds a MachineConfigNode's failures, and its step under way, which is the condition whose status is `Unknown`.
fn note_node_conditions(node: &KubeObject, reports: &mut FileReports) {
    for condition in status::conditions(node) {
        let logged = match condition.name {
            "Drained" if condition.is_unknown => LogMessage::Step(UpdateStep::DrainBegun),
            "RebootedNode" if condition.is_unknown => LogMessage::Step(UpdateStep::Reboot(None)),
            name if name.ends_with("Degraded") && condition.is_true => LogMessage::Error(condition.message.to_owned()),
            _ => continue,
        };
        reports.log.add_entry(log_entry(logged, node.name(), condition.since(), condition.since(), node.tree.line));
    }
}
