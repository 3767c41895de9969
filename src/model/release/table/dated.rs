//! The changes within a release, each with the time at which it was merged into that release's branch.

use jiff::Timestamp;

use super::{ReleaseFeature, since, up_to};
use crate::model::release::Release;

/// Something that a release does only from one of its z-streams on.
#[derive(Clone, Copy, Debug)]
pub struct DatedChange {
    releases: ReleaseFeature,
    pub merged: Timestamp,
}

const fn within(major: u32, minor: u32, unix_seconds: i64) -> DatedChange {
    DatedChange { releases: since(major, minor).and(up_to(major, minor)), merged: Timestamp::constant(unix_seconds, 0) }
}

impl DatedChange {
    /// The config operator learnt of the gate `NetworkLiveMigration` on 2024-10-31.
    pub const LIVE_MIGRATION_GATE: Self = within(4, 14, 1_730_332_800);

    // Configs that nobody asked for. Each outlives an upgrade.
    /// Since 2024-12-18.
    pub const DEFAULT_RUNTIME_CONFIG: Self = within(4, 17, 1_734_562_906);
    /// Since 2025-11-20.
    pub const AUTO_SIZING_DISABLED_CONFIG: Self = within(4, 20, 1_763_611_772);
    /// Since 2026-01-15.
    pub const DEFAULT_ULIMITS_CONFIG: Self = within(4, 20, 1_768_513_263);
    /// Until 2026-06-02, custom pools and the arbiter pool got the auto-sizing config too.
    pub const AUTO_SIZING_SKIPS_OTHER_POOLS: Self = within(4, 20, 1_780_432_963);

    /// Whether the change was made within `release`.
    pub fn belongs_to(self, release: Release) -> bool {
        release.has(self.releases)
    }
}
