//! The things that a policy can tell the daemon to do.

use super::Action;
use crate::model::tree::Tree;
use crate::model::words::listed;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Nothing,
    Reload(String),
    Restart(String),
    DaemonReload,
    Drain,
    Reboot,
    /// Reload crio, and drain unless the change to `registries.conf` is safe.
    Registries,
}

impl Step {
    /// The `actions` of a rule.
    pub fn all_of(rule: &Tree) -> Vec<Self> {
        let step = |action: &Tree| match action.get("type").text() {
            "None" => Self::Nothing,
            "Reload" => Self::Reload(action.at("reload.serviceName").text().to_owned()),
            "Restart" => Self::Restart(action.at("restart.serviceName").text().to_owned()),
            "DaemonReload" => Self::DaemonReload,
            "Drain" => Self::Drain,
            "Special" => Self::Registries,
            _ => Self::Reboot,
        };
        rule.get("actions").items().iter().map(step).collect()
    }

    fn outcome(&self) -> (Action, String) {
        match self {
            Self::Nothing => (Action::None, "it is written in place".to_owned()),
            Self::Reload(service) => (Action::Reload, format!("{service} is reloaded")),
            Self::Registries => (Action::Reload, "crio is reloaded".to_owned()),
            Self::DaemonReload => (Action::Reload, "systemd is reloaded".to_owned()),
            Self::Restart(service) => (Action::Restart, format!("{service} is restarted")),
            Self::Drain => (Action::Drain, "the node is drained".to_owned()),
            Self::Reboot => (Action::Reboot, "the policy asks for a reboot".to_owned()),
        }
    }
}

/// The worst of a rule's steps, and all of them in words. `None` stands for no rule.
pub fn outcome(steps: Option<&[Step]>) -> (Action, String) {
    let Some(steps) = steps else { return (Action::Reboot, "no rule spares it the reboot".to_owned()) };
    let (actions, reasons): (Vec<Action>, Vec<String>) = steps.iter().map(Step::outcome).unzip();
    actions.into_iter().max().map_or_else(|| Step::Nothing.outcome(), |action| (action, listed(reasons, 9)))
}
