//! This file defines [`ConfigTarget`], the name of one part of a MachineConfig.

use std::fmt;

/// One part of a MachineConfig. A diff says which part changed, and provenance says which source config set it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum ConfigTarget {
    /// A file, directory or link.
    Path(String),
    /// A unit with its drop-ins.
    Unit(String),
    /// An entry of `passwd.users`, by its name.
    User(String),
    /// Any other part, by its route in the spec (`kernelArguments`) or in the Ignition config (`storage.disks`).
    Field(String),
}

impl ConfigTarget {
    pub fn field(route: &str) -> Self {
        Self::Field(route.to_owned())
    }

    pub fn is_field(&self, route: &str) -> bool {
        matches!(self, Self::Field(own_route) if own_route == route)
    }
}

impl fmt::Display for ConfigTarget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Path(name) | Self::Unit(name) | Self::Field(name) => f.write_str(name),
            Self::User(name) => write!(f, "passwd.users.{name}"),
        }
    }
}
