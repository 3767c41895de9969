//! The catalogue of the rules that `mclens check` runs. Each rule looks for one kind of mistake in manifests.
//!
//! [`Rule`] is an enum with one variant for each rule. [`Rule::description`] returns the rule's [`RuleDescription`]:
//! its id, its default [`Severity`], the inputs that it needs, and the texts that explain it to users. A macro in
//! `table.rs` generates the enum, [`Rule::ALL`] and `description` from one row for each rule.
//!
//! The catalogue only describes the rules. The code that finds the mistakes is in `check/rules/`.

mod table;

pub use table::Rule;

/// How serious a finding is. A finding is one mistake that a rule reports.
///
/// The variants compare as `Note < Warning < Error`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The finding is worth knowing, and needs no action.
    Note,
    /// The manifest installs, but probably does not do what its author meant.
    Warning,
    /// The mistake makes the install fail, or degrades a MachineConfigPool.
    Error,
}

impl Severity {
    /// Returns the word that reports print for this severity.
    pub fn name(self) -> &'static str {
        match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        }
    }
}

/// What a rule needs, beyond the manifests themselves, to find every mistake of its kind.
///
/// This value does not switch a rule on or off; the rule's own code does that. `mclens rules` prints the value, and
/// `mclens check` uses it to list the rules that could not run in full because the OpenShift release is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RuleRequirements {
    /// The rule runs in full on any manifests.
    Always,
    /// The rule runs on any manifests, but finds everything only if the OpenShift release is known.
    NeedsRelease,
    /// The rule runs only on manifests for installing a new cluster, and not on changes to a running one.
    NeedsInstall,
    /// The rule runs only on manifests for installing a new cluster, and finds everything only if the release is known.
    NeedsInstallAndRelease,
}

impl RuleRequirements {
    /// Returns whether the rule may miss mistakes when the OpenShift release is unknown.
    pub fn needs_release(self) -> bool {
        matches!(self, Self::NeedsRelease | Self::NeedsInstallAndRelease)
    }

    /// Returns whether the rule runs only on manifests for installing a new cluster.
    pub fn needs_install(self) -> bool {
        matches!(self, Self::NeedsInstall | Self::NeedsInstallAndRelease)
    }
}

/// The fixed facts about one rule, which `mclens rules`, `docs/rules.md` and the reports of `mclens check` show.
pub struct RuleDescription {
    /// The name by which users know the rule, such as `duplicate-object`.
    pub id: &'static str,
    /// The severity of the rule's findings, unless the rule's code sets another for one finding. The text in `mistake`
    /// tells users about those exceptions.
    pub default_severity: Severity,
    /// Whether the rule needs an install's manifests or a known release.
    pub requirements: RuleRequirements,
    /// The text that describes the mistake that the rule looks for. `mclens rules` prints it after "Problem:".
    pub mistake: &'static str,
    /// The text that says what happens if the mistake stays. `mclens rules` prints it after "Effect:".
    pub consequence: &'static str,
    /// The text that tells the user how to correct the mistake.
    pub fix: &'static str,
}

impl Rule {
    /// Returns the name by which users know this rule, such as `duplicate-object`.
    pub fn id(self) -> &'static str {
        self.description().id
    }

    /// Returns the rule whose id is exactly `id`, or `None` if there is no such rule.
    pub fn from_id(id: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.id() == id)
    }
}
