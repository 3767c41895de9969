//! This file lists the actions that a disruption policy can tell the daemon to take.

use super::{NodeAction, ReasonedAction};
use crate::model::tree::JsonTree;
use crate::model::words::join_with_and;

/// One of the `actions` in a rule of a NodeDisruptionPolicy. `Reload` and `Restart` name their service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum PolicyAction {
    Nothing,
    Reload(String),
    Restart(String),
    DaemonReload,
    Drain,
    Reboot,
    /// The API's `Special`: reload crio, and drain unless the change to `registries.conf` is safe.
    ReloadRegistries,
}

impl PolicyAction {
    /// Parses the `actions` of a rule.
    pub fn parse_all(rule: &JsonTree) -> Vec<Self> {
        rule.get("actions").items().iter().map(Self::parse).collect()
    }

    /// A type that is not known counts as a reboot.
    fn parse(action: &JsonTree) -> Self {
        match action.get("type").text() {
            "None" => Self::Nothing,
            "Reload" => Self::Reload(action.at("reload.serviceName").text().to_owned()),
            "Restart" => Self::Restart(action.at("restart.serviceName").text().to_owned()),
            "DaemonReload" => Self::DaemonReload,
            "Drain" => Self::Drain,
            "Special" => Self::ReloadRegistries,
            _ => Self::Reboot,
        }
    }

    fn to_node_action(&self) -> ReasonedAction {
        match self {
            Self::Nothing => ReasonedAction::new(NodeAction::None, "it is written in place"),
            Self::Reload(service) => ReasonedAction::new(NodeAction::Reload, format!("{service} is reloaded")),
            Self::ReloadRegistries => ReasonedAction::new(NodeAction::Reload, "crio is reloaded"),
            Self::DaemonReload => ReasonedAction::new(NodeAction::Reload, "systemd is reloaded"),
            Self::Restart(service) => ReasonedAction::new(NodeAction::Restart, format!("{service} is restarted")),
            Self::Drain => ReasonedAction::new(NodeAction::Drain, "the node is drained"),
            Self::Reboot => ReasonedAction::new(NodeAction::Reboot, "the policy asks for a reboot"),
        }
    }
}

/// Returns the worst of a rule's actions, with all of them in words. `None` stands for no rule, which means a reboot.
pub(super) fn combined_action(rule: Option<&[PolicyAction]>) -> ReasonedAction {
    let Some(actions) = rule else {
        return ReasonedAction::new(NodeAction::Reboot, "such a change needs a reboot by default");
    };
    let outcomes: Vec<ReasonedAction> = actions.iter().map(PolicyAction::to_node_action).collect();
    let Some(worst) = outcomes.iter().map(|each| each.action).max() else {
        return PolicyAction::Nothing.to_node_action();
    };
    ReasonedAction::new(worst, join_with_and(outcomes.into_iter().map(|each| each.reason), 9))
}
