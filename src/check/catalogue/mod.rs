//! The catalogue of `check`'s rules.
//!
//! A [`Rule`] identifies one rule. Its [`RuleDescription`] gives the id that users see, the default [`Severity`], when
//! the rule applies, and the texts of the manual.

mod table;

pub use table::Rule;

/// How serious a finding is, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// It is worth knowing, and needs no action.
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

/// What a rule needs in order to run: an install's manifests, a known release, both or neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleApplicability {
    Always,
    /// The rule always runs, but finds everything only if the release is known.
    ByRelease,
    /// The rule runs only on an install's manifests.
    AtInstall,
    AtInstallByRelease,
}

impl RuleApplicability {
    pub fn needs_release(self) -> bool {
        matches!(self, Self::ByRelease | Self::AtInstallByRelease)
    }

    pub fn needs_install(self) -> bool {
        matches!(self, Self::AtInstall | Self::AtInstallByRelease)
    }
}

/// What the manual and the reports say about one rule.
pub struct RuleDescription {
    pub id: &'static str,
    /// The usual severity. `spots` says when a finding has another.
    pub severity: Severity,
    pub applies: RuleApplicability,
    /// What the rule looks for.
    pub spots: &'static str,
    /// What would happen if the mistake stayed.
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
