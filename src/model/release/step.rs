//! This file says whether a cluster can go from one version to another in a single upgrade.

use super::ReleaseVersion;

/// Release 5.0 is built from the same code as this minor release of 4, and so follows the one before it.
const MINOR_OF_FIRST_FIVE: u64 = 23;

/// How far an upgrade goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UpgradeStep {
    /// The upgrade stays within one minor release.
    ZStream,
    /// The upgrade goes to the next minor release.
    Minor,
}

/// Why no single upgrade leads from one version to another.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum UpgradeStepError {
    #[error("the cluster runs {0} already")]
    Same(String),
    #[error("{to} is older than the cluster's {from}, and OpenShift cannot be downgraded")]
    Downgrade { from: String, to: String },
    /// `path` has each minor release from the cluster's to the wanted one.
    #[error(
        "a cluster cannot skip a minor release. Plan these steps, each against a dump that is taken after the one \
         before: {}",
        .path.windows(2).map(|pair| pair.join(" to ")).collect::<Vec<_>>().join(", then ")
    )]
    Skip { path: Vec<String> },
}

impl UpgradeStep {
    /// A version without a third number stands for the newest z-stream of its release.
    pub fn between(from: &ReleaseVersion, to: &ReleaseVersion) -> Result<Self, UpgradeStepError> {
        let downgrade = || UpgradeStepError::Downgrade { from: from.text.clone(), to: to.text.clone() };
        if to.minor_numbers() < from.minor_numbers() || to.position() < from.position() {
            return Err(downgrade());
        }
        if to.position() > from.position() + 1 {
            let between = (from.position() + 1..to.position()).map(|position| minor_name_at(position, from, to));
            let path = [from.minor_name()].into_iter().chain(between.take(100)).chain([to.minor_name()]).collect();
            return Err(UpgradeStepError::Skip { path });
        }
        if to.minor_numbers() != from.minor_numbers() {
            return Ok(Self::Minor);
        }
        match from.z_stream().zip(to.z_stream()) {
            Some(_) if from.text == to.text => Err(UpgradeStepError::Same(from.text.clone())),
            Some((old, new)) if new < old => Err(downgrade()),
            _ => Ok(Self::ZStream),
        }
    }
}

/// Names the minor release at `position` on the way between two versions.
fn minor_name_at(position: u64, from: &ReleaseVersion, to: &ReleaseVersion) -> String {
    let leaves_four = from.minor_numbers().0.max(to.minor_numbers().0) > 4;
    match position.checked_sub(MINOR_OF_FIRST_FIVE) {
        Some(minor) if leaves_four => format!("5.{minor}"),
        _ => format!("4.{position}"),
    }
}

impl ReleaseVersion {
    /// Returns the first two numbers, such as `4.16`.
    pub fn minor_name(&self) -> String {
        let (major, minor) = self.minor_numbers();
        format!("{major}.{minor}")
    }

    /// Whether the two may be one version: they agree in every number that both have.
    pub fn may_equal(&self, other: &Self) -> bool {
        let z_streams = self.z_stream().zip(other.z_stream());
        self.minor_numbers() == other.minor_numbers() && z_streams.is_none_or(|(own, others)| own == others)
    }

    fn minor_numbers(&self) -> (u64, u64) {
        match Self::parse_numbers(&self.text)[..] {
            [major, minor, ..] => (major, minor),
            _ => (self.release.row().0.into(), self.release.row().1.into()),
        }
    }

    fn z_stream(&self) -> Option<u64> {
        self.text.split(['-', '+']).next()?.split('.').nth(2)?.parse().ok()
    }

    /// Counts the minor releases since 4.0, so that the release after this one has the next number.
    fn position(&self) -> u64 {
        let (major, minor) = self.minor_numbers();
        major.saturating_sub(4) * MINOR_OF_FIRST_FIVE + minor
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_same_or_the_next_minor_release_is_one_step() {
        for (from, to, expected) in [
            ("4.20.3", "4.20.10", "ZStream"),
            ("4.20.3", "4.20", "ZStream"),
            ("4.21.0-rc.2", "4.21.0", "ZStream"),
            ("4.20.30", "4.21.1", "Minor"),
            ("4.22.4", "5.0.0", "Minor"),
            ("4.23.1", "5.0", "Minor"),
            ("4.20.3", "4.20.3", "runs 4.20.3 already"),
            ("4.20.10", "4.20.3", "cannot be downgraded"),
            ("5.0.1", "4.23.9", "cannot be downgraded"),
            ("4.18.2", "4.20.1", ": 4.18 to 4.19, then 4.19 to 4.20"),
            ("4.21.2", "5.1", ": 4.21 to 4.22, then 4.22 to 5.0, then 5.0 to 5.1"),
        ] {
            let step = UpgradeStep::between(&from.parse().unwrap(), &to.parse().unwrap());
            let text = step.map_or_else(|error| error.to_string(), |step| format!("{step:?}"));
            assert!(text.ends_with(expected), "{from} to {to}: {text}");
        }
    }
}
