//! The smallest change of inputs that gives a lost render which is at hand.
//!
//! A hash says only right or wrong, but the render itself says how close a candidate is. So amendments are taken one
//! at a time, each the one that comes closest, and those that turn out not to matter are dropped again.

use rayon::prelude::*;

use super::amendments::{self, Act, Amendment};
use super::clues::{Clues, Deadline, Odds};
use super::start::{Remade, Start};
use crate::explain::parts::{Difference, Part, Parts};
use crate::explain::route::TLS_PROFILE;
use crate::generate::feeds;
use crate::model::kind::ObjectKind;
use crate::model::tree::JsonTree;

const MOST_ROUNDS: usize = 8;
/// The closest first step may lead nowhere, so this many are followed.
const FIRST_STEPS: usize = 3;

pub struct Fitted {
    pub amendment: Amendment,
    /// What it changes, given the others.
    pub parts: Vec<Part>,
    /// Other amendments that would do just the same.
    pub rivals: Vec<Amendment>,
}

pub struct Fit {
    pub fitted: Vec<Fitted>,
    /// What they leave unexplained.
    pub rest: Vec<Difference>,
    /// With them the start is the lost render, byte for byte.
    pub is_exact: bool,
    /// See [`Remade::is_faithful_to`].
    pub is_faithful: bool,
    /// Time was left to look for rivals.
    pub is_finished: bool,
}

struct State {
    chosen: Vec<Amendment>,
    remade: Remade,
    differences: Vec<Difference>,
    distance: usize,
}

struct Fitter<'a> {
    start: &'a Start,
    lost: &'a JsonTree,
    lost_parts: Parts,
    guesses: Vec<Amendment>,
    deadline: Deadline,
}

/// `seed` are the amendments with which the search found the name. `None` if the start's sources cannot be merged.
pub fn fit(start: &Start, lost: &JsonTree, clues: &Clues<'_>, seed: &[Amendment], deadline: Deadline) -> Option<Fit> {
    let names_a_cause = |one: &Amendment| one.input.is_some() || matches!(one.act, Act::BootstrapNames);
    let guesses = amendments::all(start, clues).into_iter().filter(names_a_cause).collect();
    let fitter = Fitter { start, lost, lost_parts: Parts::of(lost), guesses, deadline };
    let mut best = fitter.state(Vec::new())?;
    let seed = seed.iter().filter(|one| names_a_cause(one)).cloned().collect();
    let sides = amendments::whole_sides(start, clues).into_iter().chain([seed]).filter_map(|side| fitter.state(side));
    if let Some(side) = sides.min_by_key(|side| side.distance).filter(|side| side.distance < best.distance) {
        best = fitter.reduced(side);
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

/// Spares the generators the settings that reach none of the files which differ, and the values that are read anyway.
fn may_matter(guess: &Amendment, differences: &[Difference]) -> bool {
    let Act::Set { blank, route, .. } = &guess.act else { return true };
    let is_fed = |one: &Difference| feeds::of(&one.part.target()).is_some_and(|feed| feed.kinds.contains(&blank.kind));
    match blank.kind {
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig
            if guess.odds == Odds::Remote && route.last() != TLS_PROFILE =>
        {
            false
        }
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig | ObjectKind::ApiServer => {
            differences.iter().any(is_fed)
        }
        ObjectKind::NodeConfig => differences.iter().any(|one| is_fed(one) || matches!(one.part, Part::Item { .. })),
        _ => true,
    }
}

impl Fitter<'_> {
    fn state(&self, chosen: Vec<Amendment>) -> Option<State> {
        let remade = amendments::amended(self.start, &chosen)?;
        let differences = self.lost_parts.differences(&Parts::of(&remade.spec));
        let distance = differences.iter().map(Difference::size).sum();
        Some(State { chosen, remade, differences, distance })
    }

    /// `chosen` with each candidate added in turn, in the place of what it excludes.
    fn tried(&self, chosen: &[Amendment], state: &State) -> Vec<(Vec<Amendment>, State)> {
        if self.deadline.has_passed() {
            return Vec::new();
        }
        let guessed =
            self.guesses.iter().filter(|guess| may_matter(guess, &state.differences)).map(|guess| vec![guess.clone()]);
        let read = amendments::readings(self.start, chosen, &state.remade, &state.differences);
        let attempt = |group: Vec<Amendment>| {
            if self.deadline.has_passed() {
                return None;
            }
            let kept = chosen.iter().filter(|old| group.iter().all(|new| !new.excludes(old)));
            let next = self.state(kept.chain(&group).cloned().collect())?;
            Some((group, next))
        };
        guessed.chain(read).collect::<Vec<_>>().into_par_iter().filter_map(attempt).collect()
    }

    /// The closer states that one more amendment leads to, the closest first, and among equals the likeliest.
    fn steps(&self, state: &State) -> Vec<State> {
        if state.distance == 0 {
            return Vec::new();
        }
        let mut steps: Vec<State> = self.tried(&state.chosen, state).into_iter().map(|(_, next)| next).collect();
        steps.retain(|next| next.distance < state.distance);
        steps.sort_by_key(|next| next.distance);
        steps.dedup_by(|later, earlier| later.remade.spec == earlier.remade.spec);
        steps
    }

    fn descend(&self, mut state: State) -> State {
        for _ in 1..MOST_ROUNDS {
            match self.steps(&state).into_iter().next() {
                Some(next) => state = next,
                None => break,
            }
        }
        state
    }

    fn without(&self, state: &State, index: usize) -> Option<State> {
        let mut chosen = state.chosen.clone();
        chosen.remove(index);
        self.state(chosen)
    }

    /// The parts that the amendment at `index` changes. If the generators refuse the others alone, it shares in all.
    fn parts_of(&self, state: &State, index: usize) -> Vec<Part> {
        let other = self.without(state, index).map_or_else(|| self.start.spec.clone(), |other| other.remade.spec);
        Parts::of(&state.remade.spec).differences(&Parts::of(&other)).into_iter().map(|one| one.part).collect()
    }

    /// Drops each amendment that brings the render no closer.
    fn reduced(&self, mut state: State) -> State {
        let mut index = state.chosen.len();
        while let Some(previous) = index.checked_sub(1) {
            index = previous;
            if let Some(fewer) = self.without(&state, index).filter(|fewer| fewer.distance <= state.distance) {
                (index, state) = (fewer.chosen.len(), fewer);
            }
        }
        state
    }

    fn conclude(&self, mut state: State) -> Fit {
        // To come closer to a part without getting there shows nothing.
        let falls_short = |state: &State, index: usize| {
            let is_open =
                |part: &Part| !matches!(part, Part::Order(_)) && state.differences.iter().any(|one| one.part == *part);
            !state.differences.is_empty() && self.parts_of(state, index).iter().any(is_open)
        };
        while let Some(index) = (0..state.chosen.len()).find(|index| falls_short(&state, *index)) {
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
            is_exact: state.remade.spec == *self.lost,
            is_faithful: state.remade.is_faithful_to(self.start),
            is_finished: !self.deadline.has_passed(),
            rest: state.differences,
        }
    }

    fn rivals(&self, state: &State, index: usize) -> Vec<Amendment> {
        let own = &state.chosen[index];
        let Some(others) = self.without(state, index).filter(|_| own.evidence.is_none()) else { return Vec::new() };
        let alike = self.tried(&others.chosen, &others).into_iter();
        let alike = alike.filter(|(group, next)| {
            group.len() == 1 && next.chosen.len() == state.chosen.len() && next.remade.spec == state.remade.spec
        });
        alike.flat_map(|(group, _)| group).filter(|rival| rival.describe() != own.describe()).collect()
    }
}
