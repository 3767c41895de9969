//! This file decides whether the operator's build has a change that was made within its release.

use jiff::Timestamp;

use super::ReleasePayload;
use crate::model::release::DatedChange;

/// Whether a build has a [`DatedChange`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangePresence {
    Present,
    Absent,
    /// No z-stream is named, so the release stands for its last state.
    AssumedPresent,
    /// A z-stream is named, and nothing shows when it was built.
    Unknown,
}

impl ReleasePayload {
    /// Returns whether this build of the operator has `change`. The time of its commit decides exactly. The release
    /// image, which is made some days later, comes next, and then the version.
    pub fn presence_of(&self, change: DatedChange) -> ChangePresence {
        let commit_time = self.templates.as_ref().and_then(|templates| templates.commit_time);
        self.presence_at(commit_time.or(self.image_time()), change)
    }

    /// Returns whether the release image has a `change` to another component than the machine config operator.
    pub(super) fn presence_in_image(&self, change: DatedChange) -> ChangePresence {
        self.presence_at(self.image_time(), change)
    }

    fn image_time(&self) -> Option<Timestamp> {
        self.images.as_ref()?.creation_time()
    }

    fn presence_at(&self, built: Option<Timestamp>, change: DatedChange) -> ChangePresence {
        match (built, self.version.as_deref()) {
            (Some(built), _) if built >= change.merged => ChangePresence::Present,
            (Some(_), _) => ChangePresence::Absent,
            (None, Some(version)) if is_first_z_stream(version) => ChangePresence::Absent,
            (None, Some(_)) => ChangePresence::Unknown,
            (None, None) => ChangePresence::AssumedPresent,
        }
    }
}

/// Whether `version` is a release's first, or a candidate for that. Nightly builds and OKD call every z-stream `.0`, so
/// a version with any other suffix does not count.
fn is_first_z_stream(version: &str) -> bool {
    let (numbers, suffix) = version.split_once('-').unwrap_or((version, ""));
    let is_released_or_candidate = suffix.is_empty() || suffix.starts_with("rc.") || suffix.starts_with("ec.");
    numbers.ends_with(".0") && is_released_or_candidate
}
