//! The releases, and versions as people write them.
//!
//! Only [`table`] knows how releases differ. Other modules ask `release.has(Feature::…)` and never compare numbers.

mod step;
mod table;

use std::fmt;
use std::str::FromStr;

use super::ignition::SpecVersion;
pub use step::UpgradeStep;
pub use table::{DatedChange, ReleaseFeature};

/// The last state of a release branch or, if it is early, its state before a backport changed how it renders.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Release(u8);

#[derive(Clone, Copy, PartialEq, Eq)]
enum ReleaseVariant {
    Early,
    Final,
}

use ReleaseVariant::{Early, Final};

/// The oldest first. A [`Release`] is an index into this.
#[rustfmt::skip]
const RELEASES: [(u32, u32, ReleaseVariant); 36] = [
    (4, 1, Early), (4, 1, Final), (4, 2, Final), (4, 3, Final), (4, 4, Final), (4, 5, Final),
    (4, 6, Early), (4, 6, Final), (4, 7, Early), (4, 7, Final), (4, 8, Final), (4, 9, Final),
    (4, 10, Early), (4, 10, Final), (4, 11, Final), (4, 12, Early), (4, 12, Final), (4, 13, Early), (4, 13, Final),
    (4, 14, Early), (4, 14, Final), (4, 15, Final), (4, 16, Early), (4, 16, Final), (4, 17, Early), (4, 17, Final),
    (4, 18, Early), (4, 18, Final), (4, 19, Final), (4, 20, Final), (4, 21, Early), (4, 21, Final), (4, 22, Final),
    (4, 23, Final), (5, 0, Final), (5, 1, Final),
];

impl Release {
    pub const NEWEST: Self = Self(RELEASES.len() as u8 - 1);

    const fn find(major: u32, minor: u32, stage: ReleaseVariant) -> Option<Self> {
        let mut index = 0;
        while index < RELEASES.len() {
            let row = RELEASES[index];
            if row.0 == major && row.1 == minor && row.2 as u8 == stage as u8 {
                return Some(Self(index as u8));
            }
            index += 1;
        }
        None
    }

    /// For the table, where a release that does not exist stops the build.
    const fn final_variant(major: u32, minor: u32) -> Self {
        Self::find(major, minor, Final).expect("no such release")
    }

    const fn earliest_variant(major: u32, minor: u32) -> Self {
        match Self::find(major, minor, Early) {
            Some(early) => early,
            None => Self::final_variant(major, minor),
        }
    }

    fn row(self) -> (u32, u32, ReleaseVariant) {
        RELEASES[usize::from(self.0)]
    }

    /// The Ignition version of this release's renders, and the newest that it accepts in a source.
    fn ignition_versions(self) -> (SpecVersion, SpecVersion) {
        use SpecVersion::*;
        match self.row() {
            (4, ..=4, _) => (V2_2, V2_2),
            (4, 5, _) => (V2_2, V3_0),
            (4, 6, _) => (V3_1, V3_1),
            (4, 7..=12, _) | (4, 13, Early) => (V3_2, V3_2),
            (4, 13, _) => (V3_2, V3_4),
            (4, 14..=18, _) => (V3_4, V3_4),
            _ => (V3_5, V3_5),
        }
    }

    pub fn written_spec(self) -> SpecVersion {
        self.ignition_versions().0
    }

    pub fn newest_accepted_spec(self) -> SpecVersion {
        self.ignition_versions().1
    }

    /// Every variant in the table, oldest first.
    pub fn all() -> impl DoubleEndedIterator<Item = Self> + Clone {
        (0..=Self::NEWEST.0).map(Self)
    }

    /// The first number of the version, by which a release image selects some of its manifests.
    pub fn major(self) -> u32 {
        self.row().0
    }

    pub fn is_early(self) -> bool {
        self.row().2 == Early
    }

    /// The other variant of the same release. Which z-stream separates the two is not known.
    pub fn other_variant(self) -> Option<Self> {
        let (major, minor, stage) = self.row();
        Self::find(major, minor, if stage == Early { Final } else { Early })
    }

    /// Whether `text` is a version of this release, in either variant, or is no version that mclens can place.
    pub fn may_be_version(self, text: &str) -> bool {
        let Ok(version) = text.parse::<ReleaseVersion>() else { return true };
        version.release == self || version.release.other_variant() == Some(self)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (major, minor, _) = self.row();
        write!(f, "{major}.{minor}{}", if self.is_early() { "-early" } else { "" })
    }
}

impl fmt::Debug for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A version as a user or a cluster writes it (`4.16`, `v4.16.3`, `4.16-early`, a nightly), and its row in the table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReleaseVersion {
    pub text: String,
    pub release: Release,
    /// The table ends before this version, so `release` is the newest.
    pub beyond_table: bool,
}

impl ReleaseVersion {
    /// OKD, on Fedora CoreOS or CentOS Stream CoreOS.
    pub fn is_okd(&self) -> bool {
        self.text.contains("okd")
    }

    /// The numbers in a version's text, by which two versions are ordered.
    pub fn parse_numbers(text: &str) -> Vec<u64> {
        text.split(|c: char| !c.is_ascii_digit()).filter_map(|part| part.parse().ok()).collect()
    }
}

impl From<Release> for ReleaseVersion {
    fn from(release: Release) -> Self {
        Self { text: release.to_string(), release, beyond_table: false }
    }
}

impl FromStr for ReleaseVersion {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim().trim_start_matches('v');
        let malformed = || "write a release such as 4.16, 4.16.3 or 4.16-early".to_owned();
        let (numbers, suffix) = text.split_once(['-', '+']).unwrap_or((text, ""));
        let parts: Vec<u32> = numbers.split('.').map(str::parse).collect::<Result<_, _>>().map_err(|_| malformed())?;
        let (major, minor) = match (parts.as_slice(), suffix) {
            (&[major, minor], "" | "early") | (&[major, minor, _], _) => (major, minor),
            _ => return Err(malformed()),
        };
        if (major, minor) < (4, 1) {
            return Err("the oldest supported release is 4.1".to_owned());
        }
        let known = Release::find(major, minor, Final);
        let (mut release, beyond_table) = (known.unwrap_or(Release::NEWEST), known.is_none());
        if suffix == "early" && !beyond_table {
            release =
                release.other_variant().ok_or_else(|| format!("{release} has no early variant; use {release}"))?;
        }
        Ok(Self { text: text.to_owned(), release, beyond_table })
    }
}

#[cfg(test)]
impl Release {
    pub fn named(text: &str) -> Self {
        text.parse::<ReleaseVersion>().unwrap().release
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_find_their_row() {
        for (text, row, beyond) in [
            ("4.16", "4.16", false),
            ("v4.16.3", "4.16", false),
            ("4.16-early", "4.16-early", false),
            ("4.4.0-0.nightly-2020-03-03-011650", "4.4", false),
            ("4.23.1", "4.23", false),
            ("6.2", "5.1", true),
        ] {
            let version: ReleaseVersion = text.parse().unwrap();
            assert_eq!((version.release.to_string().as_str(), version.beyond_table), (row, beyond), "{text}");
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in ["", "4", "4.x", "3.11", "4.0", "4.15-early", "4.16-late", "4.16.3.1"] {
            assert!(text.parse::<ReleaseVersion>().is_err(), "{text}");
        }
    }
}
