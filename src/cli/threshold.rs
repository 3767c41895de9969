//! `--fail-on`, for the commands that gate on node impact.

use clap::ValueEnum;

use crate::update::impact::Action;

#[derive(Clone, Copy, ValueEnum)]
pub enum Threshold {
    #[value(alias = "none")]
    Change,
    Reload,
    Restart,
    Drain,
    Reboot,
    Irreconcilable,
}

impl Threshold {
    pub fn action(self) -> Action {
        match self {
            Self::Change => Action::None,
            Self::Reload => Action::Reload,
            Self::Restart => Action::Restart,
            Self::Drain => Action::Drain,
            Self::Reboot => Action::Reboot,
            Self::Irreconcilable => Action::Irreconcilable,
        }
    }
}
