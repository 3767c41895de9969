//! What is found out about one missing render.

use super::causes::Cause;
use super::fate::Fate;
use super::search::Outcome;
use crate::diff::UncomparedTarget;
use crate::diff::change::SpecChange;
use crate::input::problem::InputProblem;
use crate::inspect::history::TimelineRender;

pub use super::diagnose::Diagnosed;
pub use super::fate::IncidentKind;
pub use super::missing::Missing;
pub use super::proof::{How, Proof};

pub struct Incident {
    pub kind: IncidentKind,
    /// False if the evidence cannot tell a bootstrap mismatch from a deleted render.
    pub is_kind_certain: bool,
    /// False for one of too many to look into.
    pub is_investigated: bool,
    pub missing: Missing,
    pub baseline: Option<String>,
    /// The install-time render is gone, and the baseline is a later one with what came later taken out.
    pub is_baseline_later: bool,
    /// The lost render. Without a whole baseline it proves no difference, but it can still be recovered.
    pub proof: Option<Proof>,
    /// The difference is proven. Each cause has a certainty of its own.
    pub is_proven: bool,
    pub causes: Vec<Cause>,
    /// From the lost render to the baseline.
    pub changes: Vec<Diagnosed>,
    pub unknown: Vec<UncomparedTarget>,
    /// From the baseline to the pool's newest render.
    pub later_changes: Vec<SpecChange>,
    pub search: Option<Outcome>,
    /// What some evidence points at, when nothing is proven.
    pub suspects: Vec<String>,
    pub has_templates: bool,
    pub notes: Vec<String>,
    pub problems: Vec<InputProblem>,
    pub timeline: Vec<TimelineRender>,
}

impl Incident {
    pub(super) fn new(fate: Fate, missing: &Missing, has_templates: bool) -> Self {
        Self {
            kind: fate.kind,
            is_kind_certain: fate.is_certain,
            is_investigated: true,
            missing: missing.clone(),
            baseline: None,
            is_baseline_later: false,
            proof: None,
            is_proven: false,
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

    /// One of too many to look into.
    pub(super) fn passed_over(fate: Fate, missing: &Missing, has_templates: bool) -> Self {
        let note = "it was not looked into, since so many renders are missing; name it with --missing".to_owned();
        Self { notes: vec![note], is_investigated: false, ..Self::new(fate, missing, has_templates) }
    }
}
