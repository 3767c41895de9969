//! Finds the smallest change of inputs that gives a missing render whose contents are known.
//!
//! A hash says only right or wrong, but the render itself says how close a candidate is. So amendments are taken one at
//! a time, each the one that comes closest, and those that turn out not to matter are dropped again.

use rayon::prelude::*;

use super::amendments::{self, AmendmentAction, InputAmendment};
use super::guidance::{EditLikelihood, SearchDeadline, SearchEvidence};
use super::start::{AmendedRender, SearchStart};
use crate::explain::field_path::TLS_PROFILE;
use crate::explain::history::EditHistory;
use crate::explain::parts::{PartDifference, RenderPart, RenderParts};
use crate::generate::feeds;
use crate::model::kind::ObjectKind;
use crate::model::tree::JsonTree;

/// The most amendments that are added one after another.
const MOST_ROUNDS: usize = 8;
/// The closest first step may lead nowhere, so this many are followed.
const FIRST_STEPS: usize = 3;

/// One amendment that is needed to get the missing render.
pub struct FittedAmendment {
    pub amendment: InputAmendment,
    /// The parts that this amendment changes when the other amendments are applied too.
    pub parts: Vec<RenderPart>,
    /// Other amendments that would do just the same.
    pub rivals: Vec<InputAmendment>,
    /// Whether the unedited inputs give the cluster's render in those parts. If they do not, the inputs have been
    /// changed since, and the amendment may only undo that.
    pub inputs_give_baseline: bool,
}

/// The amendments that bring a start closest to the missing render.
pub struct AmendmentFit {
    pub fitted: Vec<FittedAmendment>,
    /// The differences that the amendments leave unexplained.
    pub unexplained: Vec<PartDifference>,
    /// Whether the amendments give the missing render byte for byte.
    pub is_exact: bool,
    /// Whether there was enough time to look for rivals.
    pub is_finished: bool,
}

/// A set of amendments, with the render that it gives and how that differs from the missing one.
struct FitState {
    chosen: Vec<InputAmendment>,
    render: AmendedRender,
    differences: Vec<PartDifference>,
    /// The total size of the differences. It is 0 if there are none.
    distance: usize,
}

/// The result of adding a group of amendments to a state.
struct FitTrial {
    added: Vec<InputAmendment>,
    state: FitState,
}

/// What stays the same while different sets of amendments are tried.
struct AmendmentFitter<'a> {
    start: &'a SearchStart,
    bootstrap: &'a JsonTree,
    bootstrap_parts: RenderParts,
    /// The amendments that are worth trying whatever the differences are.
    guesses: Vec<InputAmendment>,
    deadline: SearchDeadline,
}

/// Finds the amendments that bring `start` closest to the spec of the missing render. `seed` holds those with which the
/// search found the name, or the one for the bootstrap host's own build. Returns `None` if the start's sources cannot be merged.
pub fn fit_amendments(
    start: &SearchStart,
    bootstrap: &JsonTree,
    evidence: &SearchEvidence<'_>,
    seed: &[InputAmendment],
    deadline: SearchDeadline,
) -> Option<AmendmentFit> {
    let names_a_cause = |amendment: &InputAmendment| {
        amendment.input.is_some()
            || matches!(amendment.action, AmendmentAction::BootstrapNames | AmendmentAction::OtherBuild(_))
    };
    let mut guesses: Vec<InputAmendment> =
        amendments::find_all(start, evidence).into_iter().filter(names_a_cause).collect();
    guesses.extend(amendments::read_tuning_amendments(start, evidence, bootstrap));
    let fitter =
        AmendmentFitter { start, bootstrap, bootstrap_parts: RenderParts::from_spec(bootstrap), guesses, deadline };
    let mut best = fitter.evaluate(Vec::new())?;
    let seed =
        seed.iter().filter(|amendment| names_a_cause(amendment) && !amendment.contradicts_history()).cloned().collect();
    // Whole groups come first, since their amendments may help only together.
    let groups = amendments::groups_for_all_inputs(start, evidence).into_iter().chain([seed]);
    let closest = groups.filter_map(|group| fitter.evaluate(group)).min_by_key(|state| state.distance);
    if let Some(closest) = closest
        && closest.distance < best.distance
    {
        best = fitter.drop_needless(closest);
    }
    for step in fitter.closer_states(&best).into_iter().take(FIRST_STEPS) {
        let end = fitter.descend(step);
        if end.distance < best.distance {
            best = end;
        }
        if best.distance == 0 {
            break;
        }
    }
    Some(fitter.conclude(fitter.drop_needless(best)))
}

/// Whether a guess is worth a run of the generators. It is not if its object feeds none of the parts that differ, or if
/// its value can be read from the missing render anyway.
fn may_matter(guess: &InputAmendment, differences: &[PartDifference]) -> bool {
    let AmendmentAction::Set { blank, route, .. } = &guess.action else { return true };
    let is_fed = |difference: &PartDifference| {
        feeds::find_feed(&difference.part.target()).is_some_and(|feed| feed.kinds.contains(&blank.kind))
    };
    let is_long_shot = guess.likelihood == EditLikelihood::Remote && route.last() != TLS_PROFILE;
    match blank.kind {
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => {
            !is_long_shot && differences.iter().any(is_fed)
        }
        ObjectKind::ApiServer => differences.iter().any(is_fed),
        ObjectKind::NodeConfig => differences
            .iter()
            .any(|difference| is_fed(difference) || matches!(difference.part, RenderPart::Item { .. })),
        _ => true,
    }
}

impl AmendmentFitter<'_> {
    /// Applies amendments to the start. Returns `None` if they do not go together, or if the generators refuse them.
    fn evaluate(&self, chosen: Vec<InputAmendment>) -> Option<FitState> {
        let remade = amendments::render_amended(self.start, &chosen)?;
        let differences = self.bootstrap_parts.differences(&RenderParts::from_spec(&remade.spec));
        let distance = differences.iter().map(PartDifference::size).sum();
        Some(FitState { chosen, render: remade, differences, distance })
    }

    /// Tries each guess, and each value read from the differences, as one more amendment of `state`.
    fn try_each_addition(&self, state: &FitState) -> Vec<FitTrial> {
        if self.deadline.has_passed() {
            return Vec::new();
        }
        let guesses = self.guesses.iter().filter(|guess| may_matter(guess, &state.differences));
        let mut groups: Vec<Vec<InputAmendment>> = guesses.map(|guess| vec![guess.clone()]).collect();
        groups.extend(amendments::read_amendments(self.start, &state.chosen, &state.render, &state.differences));
        groups.into_par_iter().filter_map(|group| self.try_adding(state, group)).collect()
    }

    /// Adds a group of amendments to `state`, in the place of those that it excludes.
    fn try_adding(&self, state: &FitState, added: Vec<InputAmendment>) -> Option<FitTrial> {
        if self.deadline.has_passed() {
            return None;
        }
        let kept = state.chosen.iter().filter(|old| added.iter().all(|new| !new.excludes(old)));
        let state = self.evaluate(kept.chain(&added).cloned().collect())?;
        Some(FitTrial { added, state })
    }

    /// Returns the closer states that one more amendment leads to, the closest first, and among equals the likeliest.
    fn closer_states(&self, state: &FitState) -> Vec<FitState> {
        if state.distance == 0 {
            return Vec::new();
        }
        let mut steps: Vec<FitState> = self.try_each_addition(state).into_iter().map(|trial| trial.state).collect();
        steps.retain(|next| next.distance < state.distance);
        let contradictions = |state: &FitState| state.chosen.iter().filter(|one| one.contradicts_history()).count();
        steps.sort_by_key(|next| (next.distance, contradictions(next)));
        steps.dedup_by(|later, earlier| later.render.spec == earlier.render.spec);
        steps
    }

    /// Keeps adding the amendment that comes closest, until none helps.
    fn descend(&self, mut state: FitState) -> FitState {
        for _ in 1..MOST_ROUNDS {
            match self.closer_states(&state).into_iter().next() {
                Some(next) => state = next,
                None => break,
            }
        }
        state
    }

    /// Returns `state` without its amendment at `index`.
    fn without(&self, state: &FitState, index: usize) -> Option<FitState> {
        let mut chosen = state.chosen.clone();
        chosen.remove(index);
        self.evaluate(chosen)
    }

    /// Returns the parts that the amendment at `index` changes. If the generators refuse the others without it, it
    /// counts as changing all that they change together.
    fn parts_changed_by(&self, state: &FitState, index: usize) -> Vec<RenderPart> {
        let other = self.without(state, index).map_or_else(|| self.start.spec.clone(), |other| other.render.spec);
        RenderParts::from_spec(&state.render.spec)
            .differences(&RenderParts::from_spec(&other))
            .into_iter()
            .map(|difference| difference.part)
            .collect()
    }

    /// Drops each amendment that brings the render no closer.
    fn drop_needless(&self, mut state: FitState) -> FitState {
        let mut unchecked = state.chosen.len();
        while unchecked > 0 {
            unchecked -= 1;
            if let Some(fewer) = self.without(&state, unchecked)
                && fewer.distance <= state.distance
            {
                // Without this one, an amendment that was needed before may no longer be.
                unchecked = fewer.chosen.len();
                state = fewer;
            }
        }
        state
    }

    /// Whether the amendment at `index` changes a part that still differs. To come closer to a part without getting
    /// there shows nothing.
    fn falls_short(&self, state: &FitState, index: usize) -> bool {
        if state.differences.is_empty() {
            return false;
        }
        let changed = self.parts_changed_by(state, index);
        state.differences.iter().any(|difference| !difference.is_reordering() && changed.contains(&difference.part))
    }

    /// Drops the amendments that fall short, and looks for rivals of the rest.
    fn conclude(&self, mut state: FitState) -> AmendmentFit {
        while let Some(index) = (0..state.chosen.len()).find(|index| self.falls_short(&state, *index)) {
            match self.without(&state, index).or_else(|| self.evaluate(Vec::new())) {
                Some(fewer) => state = fewer,
                None => break,
            }
        }
        let changed_since = state.render.parts_changed_since(self.start);
        let fitted = |(index, amendment): (usize, &InputAmendment)| {
            let parts = self.parts_changed_by(&state, index);
            let is_unchanged = parts.iter().all(|part| !changed_since.contains(part));
            let is_hidden = state.chosen.len() > 1 && self.is_hidden_in_baseline(amendment);
            FittedAmendment {
                amendment: amendment.clone(),
                inputs_give_baseline: is_unchanged && !is_hidden,
                parts,
                rivals: self.find_rivals(&state, index),
            }
        };
        AmendmentFit {
            fitted: state.chosen.iter().enumerate().map(fitted).collect(),
            is_exact: state.render.spec == *self.bootstrap,
            is_finished: !self.deadline.has_passed(),
            unexplained: state.differences,
        }
    }

    /// Whether the baseline says nothing of the input that `amendment` changes, because another source overrides all
    /// that it writes. The cluster may then have had the bootstrap host's value at the time, and have changed it since.
    fn is_hidden_in_baseline(&self, amendment: &InputAmendment) -> bool {
        let is_known_from_history = match &amendment.action {
            AmendmentAction::Set { blank, .. } => EditHistory::from_object(blank) == EditHistory::NeverEdited,
            AmendmentAction::Put(_) => false,
            AmendmentAction::LeaveOut(_)
            | AmendmentAction::Tuning(_)
            | AmendmentAction::BootstrapNames
            | AmendmentAction::OtherBuild(_) => true,
        };
        !is_known_from_history
            && amendments::render_amended(self.start, [amendment]).is_some_and(|alone| alone.spec == self.start.spec)
    }

    /// Returns the other amendments that give the same render in the place of the one at `index`. An amendment that
    /// evidence points at has no rivals.
    fn find_rivals(&self, state: &FitState, index: usize) -> Vec<InputAmendment> {
        let chosen = &state.chosen[index];
        if chosen.evidence.is_some() {
            return Vec::new();
        }
        let Some(others) = self.without(state, index) else { return Vec::new() };
        let mut rivals = Vec::new();
        for trial in self.try_each_addition(&others) {
            let is_one_for_one = trial.added.len() == 1 && trial.state.chosen.len() == state.chosen.len();
            if is_one_for_one && trial.state.render.spec == state.render.spec {
                rivals.extend(trial.added);
            }
        }
        rivals.retain(|rival| rival.describe() != chosen.describe() && !rival.contradicts_history());
        rivals
    }
}
