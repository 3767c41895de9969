//! Finds the smallest change of inputs that gives a missing render whose contents are known.
//!
//! A hash says only right or wrong, but the render itself says how close a candidate is. So amendments are taken one at
//! a time, each the one that comes closest, and those that turn out not to matter are dropped again.

use rayon::prelude::*;

use super::amendments::{self, Act, Amendment};
use super::clues::{Clues, Deadline, Odds};
use super::start::{Remade, Start};
use crate::explain::parts::{Difference, Part, Parts};
use crate::explain::route::TLS_PROFILE;
use crate::generate::feeds;
use crate::model::kind::ObjectKind;
use crate::model::tree::JsonTree;

/// The most amendments that are added one after another.
const MOST_ROUNDS: usize = 8;
/// The closest first step may lead nowhere, so this many are followed.
const FIRST_STEPS: usize = 3;

/// One amendment that is needed to get the missing render.
pub struct Fitted {
    pub amendment: Amendment,
    /// The parts that it changes when the other amendments are applied too.
    pub parts: Vec<Part>,
    /// Other amendments that would do just the same.
    pub rivals: Vec<Amendment>,
}

/// The amendments that bring a start closest to the missing render.
pub struct Fit {
    pub fitted: Vec<Fitted>,
    /// The differences that the amendments leave unexplained.
    pub rest: Vec<Difference>,
    /// Whether the amendments give the missing render byte for byte.
    pub is_exact: bool,
    /// Whether the unedited inputs still give the cluster's render; see [`AmendedRender::is_faithful_to`].
    pub is_faithful: bool,
    /// Whether there was enough time to look for rivals.
    pub is_finished: bool,
}

/// A set of amendments, with the render that it gives and how that differs from the missing one.
struct State {
    chosen: Vec<Amendment>,
    remade: Remade,
    differences: Vec<Difference>,
    /// The total size of the differences. It is 0 if there are none.
    distance: usize,
}

/// The result of adding a group of amendments to a state.
struct FitTrial {
    added: Vec<Amendment>,
    state: State,
}

/// What stays the same while different sets of amendments are tried.
struct Fitter<'a> {
    start: &'a Start,
    bootstrap: &'a JsonTree,
    bootstrap_parts: Parts,
    /// The amendments that are worth trying whatever the differences are.
    guesses: Vec<Amendment>,
    deadline: Deadline,
}

/// Finds the amendments that bring `start` closest to the spec of the missing render. `seed` holds those with which the
/// search found the name. Returns `None` if the start's sources cannot be merged.
pub fn fit(
    start: &Start,
    bootstrap: &JsonTree,
    clues: &Clues<'_>,
    seed: &[Amendment],
    deadline: Deadline,
) -> Option<Fit> {
    let names_a_cause =
        |amendment: &Amendment| amendment.input.is_some() || matches!(amendment.act, Act::BootstrapNames);
    let guesses = amendments::all(start, clues).into_iter().filter(names_a_cause).collect();
    let fitter = Fitter { start, bootstrap, bootstrap_parts: Parts::of(bootstrap), guesses, deadline };
    let mut best = fitter.state(Vec::new())?;
    let seed = seed.iter().filter(|amendment| names_a_cause(amendment)).cloned().collect();
    // Whole groups come first, since their amendments may help only together.
    let groups = amendments::whole_sides(start, clues).into_iter().chain([seed]);
    let closest = groups.filter_map(|group| fitter.state(group)).min_by_key(|state| state.distance);
    if let Some(closest) = closest
        && closest.distance < best.distance
    {
        best = fitter.reduced(closest);
    }
    for step in fitter.steps(&best).into_iter().take(FIRST_STEPS) {
        let end = fitter.descend(step);
        if end.distance < best.distance {
            best = end;
        }
        if best.distance == 0 {
            break;
        }
    }
    Some(fitter.conclude(fitter.reduced(best)))
}

/// Whether a guess is worth a run of the generators. It is not if its object feeds none of the parts that differ, or if
/// its value can be read from the missing render anyway.
fn may_matter(guess: &Amendment, differences: &[Difference]) -> bool {
    let Act::Set { blank, route, .. } = &guess.act else { return true };
    let is_fed = |difference: &Difference| {
        feeds::of(&difference.part.target()).is_some_and(|feed| feed.kinds.contains(&blank.kind))
    };
    let is_long_shot = guess.odds == Odds::Remote && route.last() != TLS_PROFILE;
    match blank.kind {
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => {
            !is_long_shot && differences.iter().any(is_fed)
        }
        ObjectKind::ApiServer => differences.iter().any(is_fed),
        ObjectKind::NodeConfig => {
            differences.iter().any(|difference| is_fed(difference) || matches!(difference.part, Part::Item { .. }))
        }
        _ => true,
    }
}

impl Fitter<'_> {
    /// Applies amendments to the start. Returns `None` if they do not go together, or if the generators refuse them.
    fn state(&self, chosen: Vec<Amendment>) -> Option<State> {
        let remade = amendments::amended(self.start, &chosen)?;
        let differences = self.bootstrap_parts.differences(&Parts::of(&remade.spec));
        let distance = differences.iter().map(Difference::size).sum();
        Some(State { chosen, remade, differences, distance })
    }

    /// Tries each guess, and each value read from the differences, as one more amendment of `state`.
    fn tried(&self, state: &State) -> Vec<FitTrial> {
        if self.deadline.has_passed() {
            return Vec::new();
        }
        let guesses = self.guesses.iter().filter(|guess| may_matter(guess, &state.differences));
        let mut groups: Vec<Vec<Amendment>> = guesses.map(|guess| vec![guess.clone()]).collect();
        groups.extend(amendments::readings(self.start, &state.chosen, &state.remade, &state.differences));
        groups.into_par_iter().filter_map(|group| self.try_adding(state, group)).collect()
    }

    /// Adds a group of amendments to `state`, in the place of those that it excludes.
    fn try_adding(&self, state: &State, added: Vec<Amendment>) -> Option<FitTrial> {
        if self.deadline.has_passed() {
            return None;
        }
        let kept = state.chosen.iter().filter(|old| added.iter().all(|new| !new.excludes(old)));
        let state = self.state(kept.chain(&added).cloned().collect())?;
        Some(FitTrial { added, state })
    }

    /// Returns the closer states that one more amendment leads to, the closest first, and among equals the likeliest.
    fn steps(&self, state: &State) -> Vec<State> {
        if state.distance == 0 {
            return Vec::new();
        }
        let mut steps: Vec<State> = self.tried(state).into_iter().map(|trial| trial.state).collect();
        steps.retain(|next| next.distance < state.distance);
        steps.sort_by_key(|next| next.distance);
        steps.dedup_by(|later, earlier| later.remade.spec == earlier.remade.spec);
        steps
    }

    /// Keeps adding the amendment that comes closest, until none helps.
    fn descend(&self, mut state: State) -> State {
        for _ in 1..MOST_ROUNDS {
            match self.steps(&state).into_iter().next() {
                Some(next) => state = next,
                None => break,
            }
        }
        state
    }

    /// Returns `state` without its amendment at `index`.
    fn without(&self, state: &State, index: usize) -> Option<State> {
        let mut chosen = state.chosen.clone();
        chosen.remove(index);
        self.state(chosen)
    }

    /// Returns the parts that the amendment at `index` changes. If the generators refuse the others without it, it
    /// counts as changing all that they change together.
    fn parts_of(&self, state: &State, index: usize) -> Vec<Part> {
        let other = self.without(state, index).map_or_else(|| self.start.spec.clone(), |other| other.remade.spec);
        Parts::of(&state.remade.spec)
            .differences(&Parts::of(&other))
            .into_iter()
            .map(|difference| difference.part)
            .collect()
    }

    /// Drops each amendment that brings the render no closer.
    fn reduced(&self, mut state: State) -> State {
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
    fn falls_short(&self, state: &State, index: usize) -> bool {
        if state.differences.is_empty() {
            return false;
        }
        let changed = self.parts_of(state, index);
        state.differences.iter().any(|difference| !difference.is_reordering() && changed.contains(&difference.part))
    }

    /// Drops the amendments that fall short, and looks for rivals of the rest.
    fn conclude(&self, mut state: State) -> Fit {
        while let Some(index) = (0..state.chosen.len()).find(|index| self.falls_short(&state, *index)) {
            match self.without(&state, index).or_else(|| self.state(Vec::new())) {
                Some(fewer) => state = fewer,
                None => break,
            }
        }
        let fitted = |(index, amendment): (usize, &Amendment)| Fitted {
            amendment: amendment.clone(),
            parts: self.parts_of(&state, index),
            rivals: self.rivals(&state, index),
        };
        Fit {
            fitted: state.chosen.iter().enumerate().map(fitted).collect(),
            is_exact: state.remade.spec == *self.bootstrap,
            is_faithful: state.remade.is_faithful_to(self.start),
            is_finished: !self.deadline.has_passed(),
            rest: state.differences,
        }
    }

    /// Returns the other amendments that give the same render in the place of the one at `index`. An amendment that
    /// evidence points at has no rivals.
    fn rivals(&self, state: &State, index: usize) -> Vec<Amendment> {
        let chosen = &state.chosen[index];
        if chosen.evidence.is_some() {
            return Vec::new();
        }
        let Some(others) = self.without(state, index) else { return Vec::new() };
        let mut rivals = Vec::new();
        for trial in self.tried(&others) {
            let is_one_for_one = trial.added.len() == 1 && trial.state.chosen.len() == state.chosen.len();
            if is_one_for_one && trial.state.remade.spec == state.remade.spec {
                rivals.extend(trial.added);
            }
        }
        rivals.retain(|rival| rival.describe() != chosen.describe());
        rivals
    }
}
