//! The changes within a release, each with the time at which it was merged into that release's branch.

use jiff::Timestamp;
use jiff::civil::{Date, date};

use super::ReleaseFeature;
use super::generators::only;
use crate::model::release::Release;

/// Something that a release does only from one of its z-streams on.
#[derive(Clone, Copy, Debug)]
pub struct DatedChange {
    releases: ReleaseFeature,
    pub merged: Timestamp,
    /// The operator's commits that ended the branch in the two weeks before. A release image is made some days after its
    /// components, so one that is dated after the change may still be built from one of these.
    last_commits_before: &'static str,
}

pub(super) const fn within(
    major: u32,
    minor: u32,
    unix_seconds: i64,
    last_commits_before: &'static str,
) -> DatedChange {
    DatedChange { releases: only(major, minor), merged: Timestamp::constant(unix_seconds, 0), last_commits_before }
}

/// The day on which the backport that ends each early variant was merged.
const BACKPORTS: [(ReleaseFeature, Date); 11] = [
    (only(4, 1), date(2019, 8, 12)),
    (only(4, 6), date(2021, 9, 9)),
    (only(4, 7), date(2021, 8, 19)),
    (only(4, 10), date(2022, 7, 19)),
    (only(4, 12), date(2023, 2, 9)),
    (only(4, 13), date(2023, 5, 25)),
    (only(4, 14), date(2023, 11, 2)),
    (only(4, 16), date(2025, 2, 18)),
    (only(4, 17), date(2025, 2, 14)),
    (only(4, 18), date(2025, 1, 27)),
    (only(4, 21), date(2026, 2, 10)),
];

impl Release {
    /// Returns the day of the backport that separates this release's two variants, if it has two.
    pub fn backport_day(self) -> Option<Date> {
        BACKPORTS.iter().find(|(releases, _)| self.has(*releases)).map(|(_, day)| *day)
    }
}

impl DatedChange {
    /// The config operator learnt of the gate `NetworkLiveMigration` on 2024-10-31.
    pub const LIVE_MIGRATION_GATE: Self = within(4, 14, 1_730_332_800, "");

    // Configs that nobody asked for. Each outlives an upgrade.
    /// Since 2024-12-18.
    pub const DEFAULT_RUNTIME_CONFIG: Self = within(4, 17, 1_734_562_906, "119a374e9 911e8829e");
    /// Since 2025-11-20.
    pub const AUTO_SIZING_DISABLED_CONFIG: Self =
        within(4, 20, 1_763_611_772, "5d2df555d 1f11aef23 e2499c0d1 50712a057 f353bfb74 0c5862836 b9dbf3964");
    /// Since 2026-01-15.
    pub const DEFAULT_ULIMITS_CONFIG: Self = within(4, 20, 1_768_513_263, "117708020 8af0c84e6 bf69ce39d 5c5e056e2");
    /// Until 2026-06-02, custom pools and the arbiter pool got the auto-sizing config too.
    pub const AUTO_SIZING_SKIPS_OTHER_POOLS: Self =
        within(4, 20, 1_780_432_963, "2ec932158 589e7a58f fbb572bf5 ec52ebffd 99791082a 63198fdeb");

    /// Whether the change was made within `release`.
    pub fn belongs_to(self, release: Release) -> bool {
        release.has(self.releases)
    }

    /// Whether `commit` is one of the operator's last commits without the change.
    pub fn closely_follows(self, commit: &str) -> bool {
        self.last_commits_before.split_whitespace().any(|known| commit.starts_with(known))
    }
}
