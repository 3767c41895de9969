//! This file gives typed views of an Ignition config, for the parts that spec 2 and spec 3 write alike.
//!
//! [`IgnitionConfig`] is the entry point, and yields the views of its files, units and users. Each view only borrows a
//! [`JsonTree`] and validates nothing, so a missing field reads as empty.

use std::fmt;

use super::tree::JsonTree;

// The dotted routes of the lists in an Ignition config.
pub const FILES: &str = "storage.files";
pub const DIRECTORIES: &str = "storage.directories";
pub const LINKS: &str = "storage.links";
pub const UNITS: &str = "systemd.units";
pub const USERS: &str = "passwd.users";
/// The lists whose entries occupy a path.
pub const PATH_LISTS: [&str; 3] = [FILES, DIRECTORIES, LINKS];

/// The mode that Ignition gives a file whose entry has no `mode`.
pub const DEFAULT_FILE_MODE: u32 = 0o644;

/// A version of the Ignition config specification. Older versions compare as smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SpecVersion {
    V2_0,
    V2_1,
    V2_2,
    V3_0,
    V3_1,
    V3_2,
    V3_3,
    V3_4,
    V3_5,
}

impl SpecVersion {
    /// Each version with its text. The order must be that of the variants, because `as_str` indexes by them.
    const NAMES: [(Self, &str); 9] = [
        (Self::V2_0, "2.0.0"),
        (Self::V2_1, "2.1.0"),
        (Self::V2_2, "2.2.0"),
        (Self::V3_0, "3.0.0"),
        (Self::V3_1, "3.1.0"),
        (Self::V3_2, "3.2.0"),
        (Self::V3_3, "3.3.0"),
        (Self::V3_4, "3.4.0"),
        (Self::V3_5, "3.5.0"),
    ];

    pub fn parse(text: &str) -> Option<Self> {
        Self::NAMES.iter().find(|(_, name)| *name == text).map(|(version, _)| *version)
    }

    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize].1
    }

    pub fn is_v2(self) -> bool {
        self < Self::V3_0
    }
}

impl fmt::Display for SpecVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

/// A view of a whole Ignition config.
#[derive(Clone, Copy)]
pub struct IgnitionConfig<'a>(pub &'a JsonTree);

impl<'a> IgnitionConfig<'a> {
    /// Returns the Ignition config inside the spec of a MachineConfig.
    pub fn from_spec(spec: &'a JsonTree) -> Self {
        Self(spec.get("config"))
    }

    pub fn version(self) -> Option<SpecVersion> {
        SpecVersion::parse(self.0.at("ignition.version").text())
    }

    pub fn files(self) -> impl DoubleEndedIterator<Item = IgnitionFile<'a>> + Clone {
        self.0.at(FILES).items().iter().map(IgnitionFile)
    }

    /// Returns the last entry for `path`. Spec 2 may list a path several times, and a node ends up with the last.
    pub fn file(self, path: &str) -> Option<IgnitionFile<'a>> {
        self.files().rfind(|file| file.path() == path)
    }

    pub fn units(self) -> impl DoubleEndedIterator<Item = IgnitionUnit<'a>> + Clone {
        self.0.at(UNITS).items().iter().map(IgnitionUnit)
    }

    pub fn users(self) -> impl Iterator<Item = IgnitionUser<'a>> + Clone {
        self.0.at(USERS).items().iter().map(IgnitionUser)
    }

    /// Returns every entry that occupies a path: the files, then the directories, then the links.
    pub fn path_entries(self) -> impl Iterator<Item = IgnitionFile<'a>> + Clone {
        PATH_LISTS.into_iter().flat_map(move |list| self.0.at(list).items()).map(IgnitionFile)
    }
}

/// A view of an entry of `storage.files`. It also serves for the fields that directories and links share with files.
#[derive(Clone, Copy)]
pub struct IgnitionFile<'a>(pub &'a JsonTree);

impl<'a> IgnitionFile<'a> {
    pub fn path(self) -> &'a str {
        self.0.get("path").text()
    }

    pub fn mode(self) -> Option<i64> {
        self.0.get("mode").as_int()
    }

    pub fn contents(self) -> IgnitionResource<'a> {
        IgnitionResource(self.0.get("contents"))
    }

    /// Returns the resources that a spec 3 entry appends to its contents.
    pub fn appended(self) -> impl Iterator<Item = IgnitionResource<'a>> {
        self.0.get("append").items().iter().map(IgnitionResource)
    }

    /// Returns the contents and then each appended resource.
    pub fn resources(self) -> impl Iterator<Item = IgnitionResource<'a>> {
        std::iter::once(self.contents()).chain(self.appended())
    }

    /// Returns whether this is a spec 2 entry with `append: true`, which adds to the file and does not replace it.
    pub fn is_v2_append(self) -> bool {
        self.0.get("append").is_true()
    }

    /// Returns whether the entry appends anything, in the form of either spec.
    pub fn appends(self) -> bool {
        !self.0.get("append").is_zero()
    }
}

/// A view of what Ignition calls a resource: the URL of some data, with its compression and its expected hash.
#[derive(Clone, Copy)]
pub struct IgnitionResource<'a>(pub &'a JsonTree);

impl<'a> IgnitionResource<'a> {
    pub fn source(self) -> Option<&'a str> {
        self.0.get("source").as_str()
    }

    /// Returns the line of the input on which the URL stands.
    pub fn source_line(self) -> u32 {
        self.0.line_at("source")
    }

    pub fn compression(self) -> Option<&'a str> {
        self.0.get("compression").non_empty()
    }

    pub fn hash(self) -> Option<&'a str> {
        self.0.at("verification.hash").as_str()
    }
}

/// A view of a systemd unit in an Ignition config, or of one of its drop-ins.
#[derive(Clone, Copy)]
pub struct IgnitionUnit<'a>(pub &'a JsonTree);

impl<'a> IgnitionUnit<'a> {
    pub fn name(self) -> &'a str {
        self.0.get("name").text()
    }

    pub fn contents(self) -> Option<&'a str> {
        self.0.get("contents").as_str()
    }

    pub fn dropins(self) -> impl DoubleEndedIterator<Item = IgnitionUnit<'a>> + Clone {
        self.0.get("dropins").items().iter().map(IgnitionUnit)
    }

    /// Returns the path at which the unit is written on a node.
    pub fn path(self) -> String {
        format!("{}/{}", super::paths::UNIT_DIRECTORY, self.name())
    }

    /// Returns the path at which one of this unit's drop-ins is written on a node.
    pub fn dropin_path(self, dropin: IgnitionUnit<'_>) -> String {
        format!("{}.d/{}", self.path(), dropin.name())
    }
}

/// A view of an entry of `passwd.users`.
#[derive(Clone, Copy)]
pub struct IgnitionUser<'a>(pub &'a JsonTree);

impl<'a> IgnitionUser<'a> {
    pub fn name(self) -> &'a str {
        self.0.get("name").text()
    }

    /// Returns the strings of `sshAuthorizedKeys`. One string may hold several keys, one on each line.
    pub fn ssh_entries(self) -> impl Iterator<Item = &'a str> {
        self.0.get("sshAuthorizedKeys").strings()
    }
}
