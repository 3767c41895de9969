//! Cuts Events, MachineConfigNodes, pods and PodDisruptionBudgets down to what tells of a node's update.

use jiff::Timestamp;

use super::Reports;
use crate::logs::log::line::Stamp;
use crate::logs::log::step::{Step, render_in};
use crate::logs::log::{Entry, Said};
use crate::model::object::{Object, Origin};
use crate::model::status;
use crate::model::tree::Tree;

/// A pod that runs on a node, and so may hold up its drain.
#[derive(Clone, Debug)]
pub struct Pod {
    pub namespace: String,
    pub name: String,
    pub node: String,
    pub labels: Tree,
}

/// A PodDisruptionBudget, which may forbid the eviction of a pod.
#[derive(Clone, Debug)]
pub struct Budget {
    pub namespace: String,
    pub name: String,
    pub origin: Origin,
    pub selector: Tree,
    pub disruptions_allowed: Option<i64>,
    /// How many pods are healthy, and how many must be.
    pub health: Option<(i64, i64)>,
}

/// Adds `object` to `reports` if it is of a kind that tells of updates.
pub(super) fn note(object: &Object, reports: &mut Reports) {
    match object.kind_name() {
        "Event" => note_event(&object.tree, reports),
        "MachineConfigNode" => note_node_conditions(object, reports),
        "Pod" => {
            if let Some(node) = object.spec().get("nodeName").non_empty() {
                reports.pods.push(Pod {
                    namespace: object.namespace().to_owned(),
                    name: object.name().to_owned(),
                    node: node.to_owned(),
                    labels: object.labels().clone(),
                });
            }
        }
        "PodDisruptionBudget" => {
            let number = |key| object.status().get(key).as_int();
            reports.budgets.push(Budget {
                namespace: object.namespace().to_owned(),
                name: object.name().to_owned(),
                origin: object.origin(),
                selector: object.spec().get("selector").clone(),
                disruptions_allowed: number("disruptionsAllowed"),
                health: number("currentHealthy").zip(number("desiredHealthy")),
            });
        }
        _ => return,
    }
    reports.origin = object.file.clone();
}

fn entry(message: Said, node: &str, first: Option<Timestamp>, last: Option<Timestamp>, line: u32) -> Entry {
    Entry {
        said: message,
        node: Some(node.to_owned()),
        first: first.map(Stamp::exact),
        last: last.map(Stamp::exact),
        count: 1,
        line: line.into(),
    }
}

fn note_event(event: &Tree, reports: &mut Reports) {
    let time = |routes: &[&str]| routes.iter().find_map(|route| event.at(route).text().parse::<Timestamp>().ok());
    let last = time(&["lastTimestamp", "series.lastObservedTime", "eventTime", "metadata.creationTimestamp"]);
    let first = time(&["firstTimestamp", "eventTime"]).or(last);
    reports.seen = reports.seen.max(last);
    let subject = event.find("involvedObject").unwrap_or(event.get("regarding"));
    let message = event.find("message").unwrap_or(event.get("note")).text();
    let reason = event.get("reason").text();
    let node = match subject.get("kind").text() {
        "Node" => subject.get("name").non_empty(),
        "MachineConfigPool" => message.strip_prefix("Targeted node ").and_then(|rest| rest.split(' ').next()),
        _ => None,
    };
    let Some(node) = node else { return };
    let Some(logged) = said_by_event(reason, message) else { return };
    if matches!(logged, Said::Step(_)) && first != last {
        // The same words in two updates make one event, which keeps only the first time and the last.
        reports.log.entries.extend([first, last].map(|time| entry(logged.clone(), node, time, time, event.line)));
    } else {
        reports.log.entries.push(entry(logged, node, first, last, event.line));
    }
}

/// Translates an Event into the message that a log would have for the same thing.
fn said_by_event(reason: &str, message: &str) -> Option<Said> {
    let step = match reason {
        "SetDesiredConfig" | "SetDesiredConfigAndOSImage" => Step::Targeted(render_in(message)?),
        "Drain" if message.starts_with("Drain not required") => Step::NoDrain,
        "Drain" => Step::DrainBegun,
        "InClusterUpgrade" | "OSUpgradeApplied" => Step::OsUpdate,
        "Reboot" => Step::Reboot(render_in(message)),
        "SkipReboot" | "ServiceReload" | "ServiceRestart" => Step::NoReboot,
        "NodeDone" | "Uncordon" => Step::Done(render_in(message)?),
        "FailedToDrain"
        | "DrainFailed"
        | "FailedToReconcile"
        | "FailedToUncordon"
        | "ConfigDriftDetected"
        | "OnDiskStateValidationFailed"
        | "PreflightConfigDriftCheckFailed" => {
            return Some(Said::Error(message.to_owned()));
        }
        _ => return None,
    };
    Some(Said::Step(step))
}

/// Adds a MachineConfigNode's failures, and its step under way, which is the condition whose status is `Unknown`.
fn note_node_conditions(node: &Object, reports: &mut Reports) {
    for condition in status::conditions(node) {
        let logged = match condition.name {
            "Drained" if condition.is_unknown => Said::Step(Step::DrainBegun),
            "RebootedNode" if condition.is_unknown => Said::Step(Step::Reboot(None)),
            name if name.ends_with("Degraded") && condition.holds => Said::Error(condition.message.to_owned()),
            _ => continue,
        };
        reports.log.entries.push(entry(logged, node.name(), condition.since(), condition.since(), node.tree.line));
    }
}
