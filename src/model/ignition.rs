//! Typed views of an Ignition config, for the parts that specs 2 and 3 write alike.

use std::fmt;

use super::tree::Tree;

pub const FILES: &str = "storage.files";
pub const DIRECTORIES: &str = "storage.directories";
pub const LINKS: &str = "storage.links";
pub const UNITS: &str = "systemd.units";
pub const USERS: &str = "passwd.users";
/// The lists whose entries occupy a path.
pub const PATH_LISTS: [&str; 3] = [FILES, DIRECTORIES, LINKS];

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

#[derive(Clone, Copy)]
pub struct Ignition<'a>(pub &'a Tree);

impl<'a> Ignition<'a> {
    pub fn of_spec(spec: &'a Tree) -> Self {
        Self(spec.get("config"))
    }

    pub fn version(self) -> Option<SpecVersion> {
        SpecVersion::parse(self.0.at("ignition.version").text())
    }

    pub fn files(self) -> impl DoubleEndedIterator<Item = File<'a>> + Clone {
        self.0.at(FILES).items().iter().map(File)
    }

    /// The entry that a node ends up with: spec 2 may list a path several times.
    pub fn file(self, path: &str) -> Option<File<'a>> {
        self.files().rfind(|file| file.path() == path)
    }

    pub fn units(self) -> impl DoubleEndedIterator<Item = Unit<'a>> + Clone {
        self.0.at(UNITS).items().iter().map(Unit)
    }

    pub fn users(self) -> impl Iterator<Item = User<'a>> + Clone {
        self.0.at(USERS).items().iter().map(User)
    }

    /// Files, directories and links.
    pub fn path_entries(self) -> impl Iterator<Item = File<'a>> + Clone {
        PATH_LISTS.into_iter().flat_map(move |list| self.0.at(list).items()).map(File)
    }
}

/// A file, or the part of a directory or link that is like one.
#[derive(Clone, Copy)]
pub struct File<'a>(pub &'a Tree);

impl<'a> File<'a> {
    pub fn path(self) -> &'a str {
        self.0.get("path").text()
    }

    pub fn mode(self) -> Option<i64> {
        self.0.get("mode").as_int()
    }

    pub fn contents(self) -> Resource<'a> {
        Resource(self.0.get("contents"))
    }

    /// What spec 3 adds after the contents.
    pub fn appended(self) -> impl Iterator<Item = Resource<'a>> {
        self.0.get("append").items().iter().map(Resource)
    }

    pub fn resources(self) -> impl Iterator<Item = Resource<'a>> {
        std::iter::once(self.contents()).chain(self.appended())
    }

    /// Whether a spec 2 entry adds to the file and does not replace it.
    pub fn is_continuation(self) -> bool {
        self.0.get("append").is_true()
    }

    pub fn appends(self) -> bool {
        !self.0.get("append").is_zero()
    }
}

#[derive(Clone, Copy)]
pub struct Resource<'a>(pub &'a Tree);

impl<'a> Resource<'a> {
    pub fn source(self) -> Option<&'a str> {
        self.0.get("source").as_str()
    }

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

/// A unit or one of its drop-ins.
#[derive(Clone, Copy)]
pub struct Unit<'a>(pub &'a Tree);

impl<'a> Unit<'a> {
    pub fn name(self) -> &'a str {
        self.0.get("name").text()
    }

    pub fn contents(self) -> Option<&'a str> {
        self.0.get("contents").as_str()
    }

    pub fn dropins(self) -> impl DoubleEndedIterator<Item = Unit<'a>> + Clone {
        self.0.get("dropins").items().iter().map(Unit)
    }

    pub fn path(self) -> String {
        format!("/etc/systemd/system/{}", self.name())
    }

    pub fn dropin_path(self, dropin: Unit<'_>) -> String {
        format!("{}.d/{}", self.path(), dropin.name())
    }
}

#[derive(Clone, Copy)]
pub struct User<'a>(pub &'a Tree);

impl<'a> User<'a> {
    pub fn name(self) -> &'a str {
        self.0.get("name").text()
    }

    /// One entry may hold several keys, a line each.
    pub fn ssh_entries(self) -> impl Iterator<Item = &'a str> {
        self.0.get("sshAuthorizedKeys").strings()
    }
}
