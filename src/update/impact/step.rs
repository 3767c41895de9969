//! This file lists the actions that a disruption policy can tell the daemon to take.

use super::{Action, ReasonedAction};
use crate::model::tree::Tree;
use crate::model::words::listed;

/// One of the `actions` in a rule of a NodeDisruptionPolicy. `Reload` and `Restart` name their service.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Nothing,
    Reload(String),
    Restart(String),
    DaemonReload,
    Drain,
    Reboot,
    /// The API's `Special`: reload crio, and drain unless the change to `registries.conf` is safe.
    Registries,
}

impl Step {
    /// Parses the `actions` of a rule.
    pub fn all_of(rule: &Tree) -> Vec<Self> {
        rule.get("actions").items().iter().map(Self::parse).collect()
    }

    /// A type that is not known counts as a reboot.
    fn parse(action: &Tree) -> Self {
        match action.get("type").text() {
            "None" => Self::Nothing,
            "Reload" => Self::Reload(action.at("reload.serviceName").text().to_owned()),
            "Restart" => Self::Restart(action.at("restart.serviceName").text().to_owned()),
            "DaemonReload" => Self::DaemonReload,
            "Drain" => Self::Drain,
            "Special" => Self::Registries,
            _ => Self::Reboot,
        }
    }

    fn outcome(&self) -> ReasonedAction {
        match self {
            Self::Nothing => ReasonedAction::new(Action::None, "it is written in place"),
            Self::Reload(service) => ReasonedAction::new(Action::Reload, format!("{service} is reloaded")),
            Self::Registries => ReasonedAction::new(Action::Reload, "crio is reloaded"),
            Self::DaemonReload => ReasonedAction::new(Action::Reload, "systemd is reloaded"),
            Self::Restart(service) => ReasonedAction::new(Action::Restart, format!("{service} is restarted")),
            Self::Drain => ReasonedAction::new(Action::Drain, "the node is drained"),
            Self::Reboot => ReasonedAction::new(Action::Reboot, "the policy asks for a reboot"),
        }
    }
}

/// Returns the worst of a rule's actions, with all of them in words. `None` stands for no rule, which means a reboot.
pub(super) fn outcome(rule: Option<&[Step]>) -> ReasonedAction {
    let Some(actions) = rule else { return ReasonedAction::new(Action::Reboot, "no rule spares it the reboot") };
    let outcomes: Vec<ReasonedAction> = actions.iter().map(Step::outcome).collect();
    let Some(worst) = outcomes.iter().map(|each| each.action).max() else { return Step::Nothing.outcome() };
    ReasonedAction::new(worst, listed(outcomes.into_iter().map(|each| each.reason), 9))
}
