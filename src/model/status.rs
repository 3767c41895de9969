//! What nodes, pools and operators report about themselves.

use super::names::CURRENT_CONFIG;
use super::object::Object;

const DESIRED_CONFIG: &str = "machineconfiguration.openshift.io/desiredConfig";
const STATE: &str = "machineconfiguration.openshift.io/state";
const REASON: &str = "machineconfiguration.openshift.io/reason";

#[derive(Clone, Copy, Debug)]
pub struct Condition<'a> {
    pub name: &'a str,
    pub holds: bool,
    pub reason: &'a str,
    pub message: &'a str,
    pub last_transition: &'a str,
}

pub fn conditions(object: &Object) -> impl Iterator<Item = Condition<'_>> {
    object.status().get("conditions").items().iter().map(|condition| Condition {
        name: condition.get("type").text(),
        holds: condition.get("status").text() == "True" || condition.get("status").is_true(),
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
    /// Done, working or rebooting.
    Sound,
    Unreported,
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
}

impl<'a> NodeStatus<'a> {
    pub fn of(node: &'a Object) -> Self {
        Self {
            name: node.name(),
            current: node.annotation(CURRENT_CONFIG),
            desired: node.annotation(DESIRED_CONFIG),
            state: match node.annotation(STATE) {
                Some("Degraded") => DaemonState::Degraded,
                Some("Unreconcilable") => DaemonState::Unreconcilable,
                Some(_) => DaemonState::Sound,
                None => DaemonState::Unreported,
            },
            reason: node.annotation(REASON).unwrap_or_default(),
            not_ready: condition(node, "Ready").filter(|ready| !ready.holds),
        }
    }

    pub fn configs(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.current.into_iter().chain(self.desired)
    }

    pub fn is_failing(&self) -> bool {
        matches!(self.state, DaemonState::Degraded | DaemonState::Unreconcilable)
    }
}
