//! This file reads what nodes, pools and operators report about themselves.
//!
//! [`StatusCondition`] is one of any object's conditions. [`NodeStatus`] gathers a node's conditions and the
//! annotations through which the machine-config daemon and the controller talk to each other.

use jiff::Timestamp;

use super::names::{CURRENT_CONFIG, node_role_label};
use super::object::KubeObject;

pub const DESIRED_CONFIG: &str = "machineconfiguration.openshift.io/desiredConfig";
const STATE: &str = "machineconfiguration.openshift.io/state";
const REASON: &str = "machineconfiguration.openshift.io/reason";
pub const CURRENT_IMAGE: &str = "machineconfiguration.openshift.io/currentImage";
const DESIRED_IMAGE: &str = "machineconfiguration.openshift.io/desiredImage";
const DESIRED_DRAIN: &str = "machineconfiguration.openshift.io/desiredDrain";
const APPLIED_DRAIN: &str = "machineconfiguration.openshift.io/lastAppliedDrain";
const FINALIZE_FAILURE: &str = "machineconfiguration.openshift.io/ostree-finalize-staged-failure";

/// One entry of an object's `status.conditions`.
#[derive(Clone, Copy, Debug)]
pub struct StatusCondition<'a> {
    /// The condition's `type`, such as `Ready` or `Degraded`.
    pub name: &'a str,
    /// Whether the condition's status is `True`.
    pub is_true: bool,
    pub is_unknown: bool,
    /// The condition's machine-readable reason.
    pub reason: &'a str,
    pub message: &'a str,
    pub last_transition: &'a str,
}

impl StatusCondition<'_> {
    /// Returns when the condition's status last changed. A new message does not count as a change.
    pub fn since(&self) -> Option<Timestamp> {
        self.last_transition.parse().ok()
    }
}

pub fn conditions(object: &KubeObject) -> impl Iterator<Item = StatusCondition<'_>> {
    object.status().get("conditions").items().iter().map(|condition| StatusCondition {
        name: condition.get("type").text(),
        is_true: condition.get("status").text() == "True" || condition.get("status").is_true(),
        is_unknown: condition.get("status").text() == "Unknown",
        reason: condition.get("reason").text(),
        message: condition.get("message").text(),
        last_transition: condition.get("lastTransitionTime").text(),
    })
}

/// Returns the condition of `object` whose `type` is `name`.
pub fn find_condition<'a>(object: &'a KubeObject, name: &str) -> Option<StatusCondition<'a>> {
    conditions(object).find(|condition| condition.name == name)
}

/// The state that the machine-config daemon reports in a node's annotation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DaemonState {
    Degraded,
    Unreconcilable,
    /// The annotation says `Working`, or anything else that has no variant here.
    Working,
    Done,
    /// The node has no such annotation.
    Unreported,
}

/// What the daemon can ask the controller to do with its node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DrainRequest {
    Drain,
    Uncordon,
}

/// A node's progress towards its render, and whatever keeps it out of service.
#[derive(Clone, Copy, Debug)]
pub struct NodeStatus<'a> {
    pub name: &'a str,
    /// The name of the render that the node runs.
    pub current: Option<&'a str>,
    /// The name of the render that the controller wants it to run.
    pub desired: Option<&'a str>,
    pub state: DaemonState,
    /// The daemon's explanation of a failing state, or `""`.
    pub reason: &'a str,
    /// The `Ready` condition, if its status is not `True`.
    pub not_ready: Option<StatusCondition<'a>>,
    /// A `DiskPressure` or `NetworkUnavailable` condition, for which the controller counts even a Ready node as out of
    /// service.
    pub pressure: Option<StatusCondition<'a>>,
    pub is_cordoned: bool,
    pub cordoned_since: Option<Timestamp>,
    /// What the daemon has asked of the controller and is still waiting for.
    pub pending_request: Option<DrainRequest>,
    /// Whether the controller has finished the drain that the daemon asked for.
    pub has_drained: bool,
    pub ready_since: Option<Timestamp>,
    /// Whether the node, in a layered pool, is to boot another image than the one that it runs.
    pub awaits_image: bool,
    /// The reason why the last boot did not switch to the new OS.
    pub finalize_failure: Option<&'a str>,
    pub is_control_plane: bool,
}

impl<'a> NodeStatus<'a> {
    pub fn from_node(node: &'a KubeObject) -> Self {
        let taints = node.spec().get("taints").items();
        let cordon_taint = taints.iter().find(|taint| taint.get("key").text() == "node.kubernetes.io/unschedulable");
        let applied_request = node.annotation(APPLIED_DRAIN);
        let pending = match node.annotation(DESIRED_DRAIN) {
            None => None,
            Some(request) if applied_request == Some(request) => None,
            Some(request) if request.starts_with("drain") => Some(DrainRequest::Drain),
            Some(_) => Some(DrainRequest::Uncordon),
        };
        let ready = find_condition(node, "Ready");
        let is_pressure =
            |condition: &StatusCondition<'_>| matches!(condition.name, "DiskPressure" | "NetworkUnavailable");
        let has_role = |role: &&str| node.labels().find(&node_role_label(role)).is_some();
        Self {
            name: node.name(),
            current: node.annotation(CURRENT_CONFIG),
            desired: node.annotation(DESIRED_CONFIG),
            state: match node.annotation(STATE) {
                Some("Degraded") => DaemonState::Degraded,
                Some("Unreconcilable") => DaemonState::Unreconcilable,
                Some("Done") => DaemonState::Done,
                Some(_) => DaemonState::Working,
                None => DaemonState::Unreported,
            },
            reason: node.annotation(REASON).unwrap_or_default(),
            not_ready: ready.filter(|ready| !ready.is_true),
            pressure: conditions(node).filter(is_pressure).find(|condition| condition.is_true),
            is_cordoned: node.spec().get("unschedulable").is_true(),
            cordoned_since: cordon_taint.and_then(|taint| taint.get("timeAdded").text().parse().ok()),
            pending_request: pending,
            has_drained: pending.is_none() && applied_request.is_some_and(|request| request.starts_with("drain")),
            ready_since: ready.filter(|ready| ready.is_true).and_then(|ready| ready.since()),
            awaits_image: node.annotation(DESIRED_IMAGE) != node.annotation(CURRENT_IMAGE),
            finalize_failure: node.annotation(FINALIZE_FAILURE),
            is_control_plane: ["master", "control-plane", "arbiter"].iter().any(has_role),
        }
    }

    /// Returns the names of the node's current and desired renders, which may be the same.
    pub fn configs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.current.into_iter().chain(self.desired)
    }

    /// Returns whether an update has begun on the node and not yet ended.
    pub fn is_updating(&self) -> bool {
        self.state == DaemonState::Working
            || self.desired.is_some_and(|desired| self.current != Some(desired))
            || self.awaits_image
            || self.pending_request.is_some()
    }

    pub fn is_out_of_service(&self) -> bool {
        self.not_ready.is_some() || self.pressure.is_some() || self.is_cordoned
    }

    pub fn is_failing(&self) -> bool {
        matches!(self.state, DaemonState::Degraded | DaemonState::Unreconcilable)
    }
}
