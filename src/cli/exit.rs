//! The exit codes, which scripts rely on.

use std::process::ExitCode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExitStatus {
    Clean = 0,
    Found = 1,
    Failed = 2,
    Unsure = 3,
}

impl ExitStatus {
    pub fn of(is_found: bool, is_unsure: bool) -> Self {
        if is_found {
            Self::Found
        } else if is_unsure {
            Self::Unsure
        } else {
            Self::Clean
        }
    }
}

impl From<ExitStatus> for ExitCode {
    fn from(exit: ExitStatus) -> Self {
        Self::from(exit as u8)
    }
}
