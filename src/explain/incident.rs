//! Defines [`Incident`], the result of investigating one missing render.

use super::causes::MismatchCause;
use super::causes::builds::DifferingBuilds;
use super::missing_kind::MissingRenderKind;
use super::search::SearchOutcome;
use crate::diff::UncomparedTarget;
use crate::diff::change::SpecChange;
use crate::input::problem::InputProblem;
use crate::inspect::history::TimelineRender;

pub use super::diagnose::DiagnosedChange;
pub use super::missing::MissingRender;
pub use super::missing_kind::IncidentKind;
pub use super::proof::{ProofSource, ProvenRender};

/// Everything that was found out about one missing render.
pub struct Incident {
    pub kind: IncidentKind,
    /// False if the evidence cannot tell a bootstrap mismatch from a deleted render.
    pub is_kind_certain: bool,
    /// False if so many renders are missing that this one was skipped.
    pub is_investigated: bool,
    pub missing: MissingRender,
    /// The name of the cluster's render that the missing one is compared with.
    pub baseline: Option<String>,
    /// Whether the true baseline was pruned, so that a later render stands in, without the objects that came later.
    pub is_baseline_stand_in: bool,
    /// The contents of the missing render. Without an intact baseline they prove no difference, but they can still be
    /// recovered.
    pub proof: Option<ProvenRender>,
    /// Whether the difference between the two renders is proven. Each cause has a certainty of its own.
    pub is_proven: bool,
    /// The builds of the operator that the two renders name, if they differ.
    pub builds: Option<DifferingBuilds>,
    pub causes: Vec<MismatchCause>,
    /// The changes from the missing render to the baseline.
    pub changes: Vec<DiagnosedChange>,
    /// The parts of the two renders that could not be compared.
    pub unknown: Vec<UncomparedTarget>,
    /// The changes from the baseline to the pool's newest render.
    pub later_changes: Vec<SpecChange>,
    /// How the search went, if one was made.
    pub search: Option<SearchOutcome>,
    /// What the evidence points at, a sentence for each. They are given when no cause is proven.
    pub suspects: Vec<String>,
    pub has_templates: bool,
    pub notes: Vec<String>,
    pub problems: Vec<InputProblem>,
    /// The pool's renders, the oldest first.
    pub timeline: Vec<TimelineRender>,
}

impl Incident {
    pub(super) fn new(missing_kind: MissingRenderKind, missing: &MissingRender, has_templates: bool) -> Self {
        Self {
            kind: missing_kind.kind,
            is_kind_certain: missing_kind.is_certain,
            is_investigated: true,
            missing: missing.clone(),
            baseline: None,
            is_baseline_stand_in: false,
            proof: None,
            is_proven: false,
            builds: None,
            causes: Vec::new(),
            changes: Vec::new(),
            unknown: Vec::new(),
            later_changes: Vec::new(),
            search: None,
            suspects: Vec::new(),
            has_templates,
            notes: Vec::new(),
            problems: Vec::new(),
            timeline: Vec::new(),
        }
    }

    /// Returns the incident for a render that was skipped because so many are missing.
    pub(super) fn not_investigated(
        missing_kind: MissingRenderKind,
        missing: &MissingRender,
        has_templates: bool,
    ) -> Self {
        let note = "it was not looked into, since so many renders are missing; name it with --missing".to_owned();
        Self { notes: vec![note], is_investigated: false, ..Self::new(missing_kind, missing, has_templates) }
    }
}
