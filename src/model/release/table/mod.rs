//! The release table: a row for each feature, with the releases that have it and the gate that others need for it.

mod consumers;
mod daemon;
mod dated;
mod generators;
mod install;
mod kubelet;
mod registries;
mod render;
mod tuning;
mod upgrade;
mod validation;

use super::Release;
pub use dated::DatedChange;

/// Something that only some releases do. Each set has a bit for each [`Release`].
#[derive(Clone, Copy, Debug)]
pub struct ReleaseFeature {
    /// The releases that have it with their default feature gates.
    by_default: u64,
    /// A feature gate, and the releases in which it decides.
    gate: Option<(&'static str, u64)>,
}

/// From the first build of a release on.
const fn since(major: u32, minor: u32) -> ReleaseFeature {
    ReleaseFeature::from_release_bits(u64::MAX << Release::earliest_variant(major, minor).0)
}

/// From the backport that separates `4.N-early` from `4.N`.
const fn since_backport(major: u32, minor: u32) -> ReleaseFeature {
    ReleaseFeature::from_release_bits(u64::MAX << Release::final_variant(major, minor).0)
}

const fn up_to(major: u32, minor: u32) -> ReleaseFeature {
    ReleaseFeature::from_release_bits(!(u64::MAX << (Release::final_variant(major, minor).0 + 1)))
}

const fn before_backport(major: u32, minor: u32) -> ReleaseFeature {
    ReleaseFeature::from_release_bits(!since_backport(major, minor).by_default)
}

const fn early(major: u32, minor: u32) -> ReleaseFeature {
    since(major, minor).and(before_backport(major, minor))
}

impl ReleaseFeature {
    const fn from_release_bits(by_default: u64) -> Self {
        Self { by_default, gate: None }
    }

    const fn and(self, other: Self) -> Self {
        Self::from_release_bits(self.by_default & other.by_default)
    }

    const fn or(self, other: Self) -> Self {
        Self::from_release_bits(self.by_default | other.by_default)
    }

    const fn except(self, other: Self) -> Self {
        Self::from_release_bits(self.by_default & !other.by_default)
    }

    /// In the releases of `range`, a cluster has the feature exactly if this gate is on.
    const fn gated(self, name: &'static str, range: Self) -> Self {
        Self { gate: Some((name, range.by_default)), ..self }
    }
}

impl Release {
    /// With the default feature gates. [`crate::model::gates::FeatureGates::allow`] minds a cluster's own.
    pub fn has(self, feature: ReleaseFeature) -> bool {
        feature.by_default >> self.0 & 1 == 1
    }

    /// The feature gate on which `feature` depends in this release.
    pub fn feature_gate_for(self, feature: ReleaseFeature) -> Option<&'static str> {
        let (name, range) = feature.gate?;
        (range >> self.0 & 1 == 1).then_some(name)
    }
}
