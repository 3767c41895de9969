//! Defines what guides and limits a search: the other evidence, the likelihood of an edit, and the deadline.

use std::time::Instant;

use crate::explain::bootstrap_values::BootstrapEvidence;
use crate::input::install::InstallFiles;
use crate::model::object::KubeObject;

/// Everything beside the start that may say which edits are worth trying.
#[derive(Clone, Copy)]
pub struct SearchEvidence<'a> {
    pub cluster: &'a [KubeObject],
    pub installs: &'a [InstallFiles],
    pub bootstrap: &'a BootstrapEvidence,
}

/// How likely an edit is to be the cause. The number is added to the edit's cost, so the likeliest has the lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EditLikelihood {
    /// Other evidence points at the edit.
    Indicated = 0,
    Likely = 2,
    Plausible = 4,
    Rare = 7,
    /// The edit is worth trying alone or with one other edit, and no further.
    Remote = 22,
}

/// The moment at which a search stops. With `None` it has no time limit.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchDeadline(pub Option<Instant>);

impl SearchDeadline {
    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|moment| Instant::now() >= moment)
    }

    /// Returns a deadline that is earlier by a tenth of the time left.
    pub fn with_margin(self) -> Self {
        Self(self.0.map(|moment| moment - moment.saturating_duration_since(Instant::now()) / 10))
    }

    /// Divides the time left into `shares` equal parts, and returns the end of the first.
    pub fn first_share(self, shares: usize) -> Self {
        let now = Instant::now();
        let shares = u32::try_from(shares.max(1)).unwrap_or(u32::MAX);
        Self(self.0.map(|moment| now + moment.saturating_duration_since(now) / shares))
    }
}
