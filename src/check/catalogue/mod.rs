//! The rules' ids and descriptions.

mod table;

pub use table::Rule;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Note,
    /// It installs, but probably not as its author meant.
    Warning,
    /// The install fails, or a pool degrades.
    Error,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applies {
    Always,
    /// Always, but in full only with a release.
    ByRelease,
    AtInstall,
    AtInstallByRelease,
}

impl Applies {
    pub fn needs_release(self) -> bool {
        matches!(self, Self::ByRelease | Self::AtInstallByRelease)
    }

    pub fn needs_install(self) -> bool {
        matches!(self, Self::AtInstall | Self::AtInstallByRelease)
    }
}

pub struct Description {
    pub id: &'static str,
    /// The usual one; `spots` says when it differs.
    pub severity: Severity,
    pub applies: Applies,
    pub spots: &'static str,
    pub why: &'static str,
    pub fix: &'static str,
}

impl Rule {
    pub fn id(self) -> &'static str {
        self.description().id
    }

    pub fn by_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }
}
