//! What a change or a piece of provenance is about.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Target {
    /// A file, directory or link.
    Path(String),
    /// A unit with its drop-ins.
    Unit(String),
    User(String),
    /// Any other part, by its route in the spec (`kernelArguments`) or in the Ignition config (`storage.disks`).
    Field(String),
}

impl Target {
    pub fn field(route: &str) -> Self {
        Self::Field(route.to_owned())
    }

    pub fn is_field(&self, route: &str) -> bool {
        matches!(self, Self::Field(own) if own == route)
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(name) | Self::Unit(name) | Self::Field(name) => f.write_str(name),
            Self::User(name) => write!(f, "passwd.users.{name}"),
        }
    }
}
