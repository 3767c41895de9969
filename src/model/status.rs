//! What nodes, pools and operators report about themselves.

use jiff::Timestamp;

use super::names::CURRENT_CONFIG;
use super::object::Object;

pub const DESIRED_CONFIG: &str = "machineconfiguration.openshift.io/desiredConfig";
const STATE: &str = "machineconfiguration.openshift.io/state";
const REASON: &str = "machineconfiguration.openshift.io/reason";
pub const CURRENT_IMAGE: &str = "machineconfiguration.openshift.io/currentImage";
const DESIRED_IMAGE: &str = "machineconfiguration.openshift.io/desiredImage";
const DESIRED_DRAIN: &str = "machineconfiguration.openshift.io/desiredDrain";
const APPLIED_DRAIN: &str = "machineconfiguration.openshift.io/lastAppliedDrain";
const FINALIZE_FAILURE: &str = "machineconfiguration.openshift.io/ostree-finalize-staged-failure";

#[derive(Clone, Copy, Debug)]
pub struct Condition<'a> {
    pub name: &'a str,
    pub holds: bool,
    pub is_unknown: bool,
    pub reason: &'a str,
    pub message: &'a str,
    pub last_transition: &'a str,
}

impl Condition<'_> {
    /// When its status last changed. A new message does not count.
    pub fn since(&self) -> Option<Timestamp> {
        self.last_transition.parse().ok()
    }
}

pub fn conditions(object: &Object) -> impl Iterator<Item = Condition<'_>> {
    object.status().get("conditions").items().iter().map(|condition| Condition {
        name: condition.get("type").text(),
        holds: condition.get("status").text() == "True" || condition.get("status").is_true(),
        is_unknown: condition.get("status").text() == "Unknown",
        reason: condition.get("reason").text(),
        message: condition.get("message").text(),
        last_transition: condition.get("lastTransitionTime").text(),
    })
}

pub fn condition<'a>(object: &'a Object, name: &str) -> Option<Condition<'a>> {
    conditions(object).find(|condition| condition.name == name)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DaemonState {
    Degraded,
    Unreconcilable,
    Working,
    Done,
    Unreported,
}

/// What the daemon has asked of the controller, and not yet got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    Drain,
    Uncordon,
}

/// A node as the machine-config daemon sees it.
#[derive(Clone, Copy, Debug)]
pub struct NodeStatus<'a> {
    pub name: &'a str,
    pub current: Option<&'a str>,
    pub desired: Option<&'a str>,
    pub state: DaemonState,
    pub reason: &'a str,
    /// The `Ready` condition, if it does not hold.
    pub not_ready: Option<Condition<'a>>,
    /// The condition for which the controller counts a Ready node as out of service.
    pub pressure: Option<Condition<'a>>,
    pub is_cordoned: bool,
    pub cordoned_since: Option<Timestamp>,
    pub pending: Option<Request>,
    /// The controller has finished the drain that the daemon asked for.
    pub has_drained: bool,
    pub ready_since: Option<Timestamp>,
    /// In a layered pool, it is to boot another image than it runs.
    pub awaits_image: bool,
    /// Why the last boot did not take the new OS.
    pub finalize_failure: Option<&'a str>,
    pub is_control_plane: bool,
}

impl<'a> NodeStatus<'a> {
    pub fn of(node: &'a Object) -> Self {
        let mut taints = node.spec().get("taints").items().iter();
        let cordon = taints.find(|taint| taint.get("key").text() == "node.kubernetes.io/unschedulable");
        let request = node.annotation(DESIRED_DRAIN).filter(|wanted| node.annotation(APPLIED_DRAIN) != Some(wanted));
        let has_role = |role: &&str| node.labels().find(&format!("node-role.kubernetes.io/{role}")).is_some();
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
            not_ready: condition(node, "Ready").filter(|ready| !ready.holds),
            pressure: conditions(node)
                .find(|own| matches!(own.name, "DiskPressure" | "NetworkUnavailable") && own.holds),
            is_cordoned: node.spec().get("unschedulable").is_true(),
            cordoned_since: cordon.and_then(|taint| taint.get("timeAdded").text().parse().ok()),
            pending: request.map(|wanted| if wanted.starts_with("drain") { Request::Drain } else { Request::Uncordon }),
            has_drained: request.is_none()
                && node.annotation(APPLIED_DRAIN).is_some_and(|done| done.starts_with("drain")),
            ready_since: condition(node, "Ready").filter(|ready| ready.holds).and_then(|ready| ready.since()),
            awaits_image: node.annotation(DESIRED_IMAGE) != node.annotation(CURRENT_IMAGE),
            finalize_failure: node.annotation(FINALIZE_FAILURE),
            is_control_plane: ["master", "control-plane", "arbiter"].iter().any(has_role),
        }
    }

    pub fn configs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.current.into_iter().chain(self.desired)
    }

    /// Whether an update has begun on it and not ended.
    pub fn is_under_way(&self) -> bool {
        self.state == DaemonState::Working
            || self.desired.is_some_and(|desired| self.current != Some(desired))
            || self.awaits_image
            || self.pending.is_some()
    }

    pub fn is_out_of_service(&self) -> bool {
        self.not_ready.is_some() || self.pressure.is_some() || self.is_cordoned
    }

    pub fn is_failing(&self) -> bool {
        matches!(self.state, DaemonState::Degraded | DaemonState::Unreconcilable)
    }
}
