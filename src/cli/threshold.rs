//! This file defines the values of `--fail-on` for the commands that gate on node impact.

use clap::ValueEnum;

use crate::update::impact::NodeAction;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum ImpactThreshold {
    #[value(alias = "none")]
    Change,
    Reload,
    Restart,
    Drain,
    Reboot,
    Irreconcilable,
}

impl ImpactThreshold {
    /// The mildest node action that reaches this threshold.
    pub fn action(self) -> NodeAction {
        match self {
            Self::Change => NodeAction::None,
            Self::Reload => NodeAction::Reload,
            Self::Restart => NodeAction::Restart,
            Self::Drain => NodeAction::Drain,
            Self::Reboot => NodeAction::Reboot,
            Self::Irreconcilable => NodeAction::Irreconcilable,
        }
    }
}
