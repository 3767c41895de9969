//! This file defines the exit codes, which scripts rely on, and picks one at the end of a run.

use std::process::ExitCode;

use crate::model::caveat::Caveats;

/// How a command ended, before its caveats are considered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandOutcome {
    NothingFound,
    /// The command found a difference, a finding or an incident.
    Found,
    /// The command could not do its work, and has said why.
    Failed,
}

impl CommandOutcome {
    pub fn found_if(is_found: bool) -> Self {
        if is_found { Self::Found } else { Self::NothingFound }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Clean = 0,
    Found = 1,
    Failed = 2,
    CannotTell = 3,
}

impl ExitStatus {
    /// Picks the exit code of every command.
    pub fn choose(outcome: CommandOutcome, caveats: &Caveats) -> Self {
        match outcome {
            CommandOutcome::Failed => Self::Failed,
            CommandOutcome::Found => Self::Found,
            CommandOutcome::NothingFound if caveats.affect_verdict() => Self::CannotTell,
            CommandOutcome::NothingFound => Self::Clean,
        }
    }
}

impl From<ExitStatus> for ExitCode {
    fn from(exit: ExitStatus) -> Self {
        Self::from(exit as u8)
    }
}
