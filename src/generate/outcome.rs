//! This file defines what the generators report beside their configs: the inputs that they refuse, and their caveats.

use super::edit::ObjectEdit;
use crate::model::caveat::{Assumption, Caveat, CaveatReason, PredictionNote, SimulationObstacle};
use crate::model::pool::Pool;
use crate::render::refusal::Refusal;

/// The pools to which a refusal or a caveat applies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AffectedPools {
    Everywhere,
    /// These pools, and those that merge the configs of their roles.
    Roles(Vec<String>),
    /// This pool alone.
    Only(String),
    /// None of the pools at hand, but the cluster may have others.
    Elsewhere,
}

impl AffectedPools {
    pub fn from_pools<'a>(pools: impl IntoIterator<Item = &'a Pool>) -> Self {
        Self::Roles(pools.into_iter().map(|pool| pool.name().to_owned()).collect())
    }

    pub fn includes(&self, pool: &Pool) -> bool {
        let is_merged =
            |role: &String| role == pool.name() || pool.selector().is_ok_and(|selector| selector.selects_role(role));
        match self {
            Self::Everywhere => true,
            Self::Elsewhere => false,
            Self::Only(name) => name == pool.name(),
            Self::Roles(roles) => roles.iter().any(is_merged),
        }
    }

    /// Widens these pools so that they include `more`.
    fn widen(&mut self, more: Self) {
        match (&mut *self, more) {
            (Self::Roles(known), Self::Roles(more)) => known.extend(more),
            (known, more) if *known == more => {}
            _ => *self = Self::Everywhere,
        }
    }
}

/// An input that its generator refuses. The bootstrap render stops at it; a cluster keeps what it generated before.
#[derive(Clone, Debug)]
pub struct RefusedInput {
    pub refusal: Refusal,
    /// Whether the refusal keeps an edit from taking effect. Otherwise the input was failing before.
    pub stops_edit: bool,
    pub pools: AffectedPools,
}

/// A caveat of a generator, which does not yet know the pools by name.
#[derive(Clone, Debug)]
pub struct GeneratorCaveat {
    pub caveat: Caveat,
    pub pools: AffectedPools,
}

impl GeneratorCaveat {
    /// Whether the caveat concerns the object that `edit` changes.
    pub fn is_about(&self, edit: &ObjectEdit) -> bool {
        self.caveat.reason.edited_object().is_some_and(|object| object.is(edit.object()))
    }
}

/// All that one run of the generators reports.
#[derive(Clone, Debug, Default)]
pub struct GeneratorOutcome {
    pub refused: Vec<RefusedInput>,
    pub caveats: Vec<GeneratorCaveat>,
    /// The inputs of later generators that an earlier one has written, such as a PerformanceProfile's KubeletConfig.
    pub derived_edits: Vec<ObjectEdit>,
}

impl GeneratorOutcome {
    /// Records a refused input, unless the same refusal is recorded already. See [`RefusedInput`] for `stops_edit`.
    pub fn refuse(&mut self, refusal: Refusal, pools: AffectedPools, stops_edit: bool) {
        if !self.refused.iter().any(|known| known.refusal == refusal && known.pools == pools) {
            self.refused.push(RefusedInput { refusal, stops_edit, pools });
        }
    }

    pub fn add_caveat(&mut self, pools: AffectedPools, caveat: impl Into<Caveat>) {
        self.caveats.push(GeneratorCaveat { caveat: caveat.into(), pools });
    }

    pub fn note(&mut self, pools: AffectedPools, note: PredictionNote) {
        self.add_caveat(pools, CaveatReason::Note(note));
    }

    /// Records that a config which no edit called for, but which an operator makes, could not be made.
    pub fn leave_out_config(&mut self, pools: AffectedPools, obstacle: SimulationObstacle) {
        self.add_caveat(pools, CaveatReason::ConfigLeftOut(obstacle));
    }

    /// Records that the effect of `edit` is not in the configs.
    pub fn leave_out_edit(&mut self, edit: &ObjectEdit, pools: AffectedPools, obstacle: SimulationObstacle) {
        self.add_edit_caveat(edit, pools, CaveatReason::EditNotSimulated { object: edit.object().into(), obstacle });
    }

    /// Records that the effect of `edit` is in the configs, but rests on guesses.
    pub fn assume_effect(&mut self, edit: &ObjectEdit, assumptions: Vec<Assumption>) {
        let reason = CaveatReason::EditEffectAssumed { object: edit.object().into(), assumptions };
        self.add_edit_caveat(edit, AffectedPools::Everywhere, reason);
    }

    /// Adds a caveat about `edit`. An edit has one caveat at most, which keeps the first reason and gathers all pools.
    fn add_edit_caveat(&mut self, edit: &ObjectEdit, pools: AffectedPools, reason: CaveatReason) {
        match self.caveats.iter_mut().find(|known| known.is_about(edit)) {
            Some(known) => known.pools.widen(pools),
            None => self.add_caveat(pools, reason),
        }
    }

    /// Returns the reasons of all caveats, whichever pools they affect.
    pub fn reasons(&self) -> impl Iterator<Item = &CaveatReason> {
        self.caveats.iter().map(|known| &known.caveat.reason)
    }
}
