//! This file decides whether the operator's build has a change that was made within its release.

use jiff::tz::Offset;
use jiff::{Span, Timestamp};

use super::ReleasePayload;
use super::images::ImageList;
use crate::model::release::{DatedChange, Release};

/// A release image that is made within this many days of a backport may still hold an operator without it.
const LONGEST_IMAGE_LAG_DAYS: i64 = 14;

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
    /// Returns whether this build of the operator has `change`. Its commit decides exactly. The date of the release
    /// image, which is made some days later, comes next, and then the version.
    pub fn presence_of(&self, change: DatedChange) -> ChangePresence {
        let listed_commit = self.images.as_ref().and_then(ImageList::operator_commit);
        if listed_commit.is_some_and(|commit| change.closely_follows(commit)) {
            return ChangePresence::Absent;
        }
        self.presence_at(self.commit_time().or(self.image_time()), change)
    }

    /// Returns the one of the two variants of `release` that this build is, if its date tells.
    pub fn dated_variant(&self, release: Release) -> Option<Release> {
        let backport = release.backport_day()?;
        let (built, lag) = match self.commit_time() {
            Some(time) => (time, Span::new()),
            None => (self.image_time()?, Span::new().days(LONGEST_IMAGE_LAG_DAYS)),
        };
        let day = Offset::UTC.to_datetime(built).date();
        if (backport..=backport.saturating_add(lag)).contains(&day) {
            return None;
        }
        let is_early = day < backport;
        if release.is_early() == is_early { Some(release) } else { release.other_variant() }
    }

    fn commit_time(&self) -> Option<Timestamp> {
        self.templates.as_ref()?.commit_time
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::objects;

    fn payload(day: &str, commit: &str) -> ReleasePayload {
        ReleasePayload::from_objects(&objects(&format!(
            "apiVersion: image.openshift.io/v1\nkind: ImageStream\n\
             metadata: {{name: 4.20.5, creationTimestamp: '{day}T12:00:00Z'}}\n\
             spec: {{tags: [{{name: machine-config-operator, annotations: {{io.openshift.build.commit.id: '{commit}'}}}}]}}"
        )))
    }

    #[test]
    fn an_image_made_just_after_a_change_lacks_it_if_its_operator_is_older() {
        let presence = |commit| payload("2025-11-21", commit).presence_of(DatedChange::AUTO_SIZING_DISABLED_CONFIG);
        assert_eq!(presence("5d2df555d0"), ChangePresence::Absent);
        assert_eq!(presence("0a8e1230d4"), ChangePresence::Present);
    }

    #[test]
    fn the_date_chooses_a_variant_unless_it_is_close_to_the_backport() {
        for (day, expected) in [("2023-02-08", Some("4.12-early")), ("2023-02-12", None), ("2023-04-01", Some("4.12"))]
        {
            for release in ["4.12", "4.12-early"] {
                assert_eq!(payload(day, "").dated_variant(Release::named(release)), expected.map(Release::named));
            }
        }
    }

    #[test]
    fn every_release_with_two_variants_has_the_day_of_its_backport() {
        for release in Release::all() {
            assert_eq!(release.backport_day().is_some(), release.other_variant().is_some(), "{release}");
        }
    }
}
