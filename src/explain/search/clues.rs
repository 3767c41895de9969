//! What else is known that may say where to look.

use std::time::Instant;

use crate::explain::known::Knowledge;
use crate::input::install::InstallFiles;
use crate::model::object::KubeObject;

#[derive(Clone, Copy)]
pub struct Clues<'a> {
    pub cluster: &'a [KubeObject],
    pub installs: &'a [InstallFiles],
    pub known: &'a Knowledge,
}

/// How often a kind of edit is the cause, as a cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Odds {
    /// Other evidence points at it.
    Indicated = 0,
    Likely = 2,
    Plausible = 4,
    Rare = 7,
    /// Worth trying alone or with one other edit, and no further.
    Remote = 22,
}

/// When to stop. `None` is never.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deadline(pub Option<Instant>);

impl Deadline {
    pub fn has_passed(self) -> bool {
        self.0.is_some_and(|moment| Instant::now() >= moment)
    }

    /// A tenth of the time that is left earlier.
    pub fn less_a_margin(self) -> Self {
        Self(self.0.map(|moment| moment - moment.saturating_duration_since(Instant::now()) / 10))
    }

    /// The end of the first of `shares` equal shares of the time that is left.
    pub fn share(self, shares: usize) -> Self {
        let (now, shares) = (Instant::now(), u32::try_from(shares.max(1)).unwrap_or(u32::MAX));
        Self(self.0.map(|moment| now + moment.saturating_duration_since(now) / shares))
    }
}
