//! Gives the render for a set of edits of the inputs, with as few runs of the generators as possible.
//!
//! A run costs as much as dozens of other candidates. Edits that change different entries do not affect each other, so
//! their results are combined without a run. Only edits that meet in some entry go through the generators together.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::amendments::{self, AmendmentAction, InputAmendment};
use super::edits::RankedEdit;
use super::ingredients::is_user_written;
use super::replay::replay;
use super::start::SearchStart;
use crate::explain::parts::{PartDifference, RenderPart, RenderParts};
use crate::model::kind::ObjectKind;
use crate::model::tree::JsonTree;

/// The most results of runs that are kept for one start. Each may hold a few large files of its own.
pub const MOST_REMEMBERED_RUNS: usize = 4000;
/// The most combined results that are kept for one start. They share their files with the results of the runs.
const MOST_REMEMBERED_COMBINATIONS: usize = 20_000;

/// The indexes of some edits of inputs, in ascending order.
pub type EditIndexes = Vec<u32>;

/// A render that is computed by whichever thread first needs it. It is `None` if there is no such render.
type LazyRender = Arc<OnceLock<Option<JsonTree>>>;

/// The renders so far, by the edits that give them.
struct RenderCache {
    renders: Mutex<HashMap<EditIndexes, LazyRender>>,
    capacity: usize,
}

impl RenderCache {
    fn new(capacity: usize) -> Self {
        Self { renders: Mutex::default(), capacity }
    }

    fn get_or_compute(&self, edits: &[u32], compute: impl FnOnce() -> Option<JsonTree>) -> Option<JsonTree> {
        let mut renders = self.renders.lock().ok()?;
        let known = renders.get(edits).cloned();
        let cell = known.clone().unwrap_or_default();
        if known.is_none() && renders.len() < self.capacity {
            renders.insert(edits.to_vec(), cell.clone());
        }
        drop(renders);
        cell.get_or_init(compute).clone()
    }
}

/// What one edit of the inputs does to the start's render when it is the only one.
struct LoneEffect {
    spec: JsonTree,
    parts: Vec<RenderPart>,
    adds_entries: bool,
    removes_entries: bool,
    /// Whether the edit changes a value from which the templates are filled.
    fills_templates: bool,
    /// Whether the edit moves entries or lifts a user's override, so that another edit may begin to show.
    may_uncover_others: bool,
}

impl LoneEffect {
    fn new(start: &SearchStart, amendments: &[InputAmendment], spec: JsonTree) -> Self {
        let differences = RenderParts::from_spec(&spec).differences(&RenderParts::from_spec(&start.spec));
        let is_about_users_config = |amendment: &InputAmendment| match &amendment.action {
            AmendmentAction::LeaveOut(object) => object.is_source_config() && is_user_written(object),
            AmendmentAction::Set { .. } => false,
            _ => true,
        };
        let fills_templates = |amendment: &InputAmendment| matches!(&amendment.action, AmendmentAction::Set { blank, .. } if blank.kind == ObjectKind::ControllerConfig);
        let replaces_entries = differences.iter().any(PartDifference::is_on_both_sides);
        let lifts_override = replaces_entries && amendments.iter().any(is_about_users_config);
        Self {
            adds_entries: differences.iter().any(|difference| difference.cluster.is_empty()),
            removes_entries: differences.iter().any(|difference| difference.bootstrap.is_empty()),
            fills_templates: amendments.iter().any(fills_templates),
            may_uncover_others: lifts_override || differences.iter().any(PartDifference::is_reordering),
            parts: differences.into_iter().map(|difference| difference.part).collect(),
            spec,
        }
    }

    /// Whether applying both edits may give anything else than each one's entries side by side.
    fn interacts_with(&self, other: &Self) -> bool {
        // Only a merge shows in which order new entries come, and a new template may read the other's value.
        let both_add = self.adds_entries && other.adds_entries;
        let either_adds = self.adds_entries || other.adds_entries;
        let may_add_reader = either_adds && self.fills_templates && other.fills_templates;
        let may_uncover = self.may_uncover_others || other.may_uncover_others;
        both_add || may_add_reader || may_uncover || self.parts.iter().any(|part| other.parts.contains(part))
    }

    fn changes_list_lengths(&self) -> bool {
        self.adds_entries || self.removes_entries
    }
}

/// The renders that the edits of one start's inputs give.
pub struct AmendedRenders {
    /// For each edit, its effect alone. It is `None` if it has none, or if the generators refuse it.
    lone_effects: Vec<OnceLock<Option<LoneEffect>>>,
    runs: RenderCache,
    combinations: RenderCache,
}

/// An [`AmendedRenders`] together with the start and the edits that it was made for.
#[derive(Clone, Copy)]
pub struct RenderMaker<'a> {
    pub renders: &'a AmendedRenders,
    pub start: &'a SearchStart,
    pub edits: &'a [RankedEdit],
}

impl AmendedRenders {
    pub fn new(edit_count: usize) -> Self {
        Self {
            lone_effects: std::iter::repeat_with(OnceLock::new).take(edit_count).collect(),
            runs: RenderCache::new(MOST_REMEMBERED_RUNS),
            combinations: RenderCache::new(MOST_REMEMBERED_COMBINATIONS),
        }
    }
}

impl<'a> RenderMaker<'a> {
    fn amendments(self, index: u32) -> &'a [InputAmendment] {
        self.edits[index as usize].edit.amendments()
    }

    /// Runs the generators. An edit without effect gives `None`, since it would only repeat another candidate.
    fn run_generators(self, indexes: &[u32]) -> Option<JsonTree> {
        let amendments = indexes.iter().flat_map(|index| self.amendments(*index));
        let spec = amendments::render_amended(self.start, amendments)?.spec;
        (spec != self.start.spec).then_some(spec)
    }

    fn lone_effect(self, index: u32) -> Option<&'a LoneEffect> {
        let compute = || {
            let known = self.edits[index as usize].edit.known_render().cloned();
            let spec = known.or_else(|| self.run_generators(&[index]))?;
            Some(LoneEffect::new(self.start, self.amendments(index), spec))
        };
        self.renders.lone_effects[index as usize].get_or_init(compute).as_ref()
    }

    fn interact(self, first: u32, second: u32) -> bool {
        match (self.lone_effect(first), self.lone_effect(second)) {
            (Some(first), Some(second)) => first.interacts_with(second),
            _ => true,
        }
    }

    /// Returns those of `indexes` that interact with another of them, and so have to go through the generators together.
    pub fn interacting(self, indexes: &[u32]) -> EditIndexes {
        let meets_another = |index: &u32| indexes.iter().any(|other| other != index && self.interact(*index, *other));
        indexes.iter().copied().filter(meets_another).collect()
    }

    /// Returns the start's spec with its inputs amended by the edits at `indexes`, of which there is at least one.
    pub fn amended_spec(self, indexes: &[u32]) -> Option<JsonTree> {
        match indexes {
            [only] => self.lone_effect(*only).map(|effect| effect.spec.clone()),
            _ => self.renders.combinations.get_or_compute(indexes, || self.combine(indexes)),
        }
    }

    fn combine(self, indexes: &[u32]) -> Option<JsonTree> {
        let interacting = self.interacting(indexes);
        let mut spec = if interacting.is_empty() {
            self.start.spec.clone()
        } else {
            self.renders.runs.get_or_compute(&interacting, || self.run_generators(&interacting))?
        };
        let others = indexes.iter().filter(|index| !interacting.contains(index));
        let mut effects: Vec<&LoneEffect> = others.map(|index| self.lone_effect(*index)).collect::<Option<_>>()?;
        // A change is carried over fastest while the lists still have their lengths.
        effects.sort_by_key(|effect| effect.changes_list_lengths());
        for effect in effects {
            spec = replay(&spec, &self.start.spec, &effect.spec);
        }
        Some(spec)
    }
}
