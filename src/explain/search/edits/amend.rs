//! Wraps amendments of the inputs as edits, so that the search can combine them with the other edits.

use rayon::prelude::*;

use super::{Edit, GuessScope, Stage, Suspects};
use crate::explain::search::amendments::{self, Act, Amendment};
use crate::explain::search::clues::{Clues, Deadline, Odds};
use crate::explain::search::start::Start;
use crate::model::kind::ObjectKind;
use crate::model::tree::JsonTree;
use crate::model::words::{distinct, join_with_and};

/// An edit that applies one or more amendments to the inputs.
struct Amend {
    amendments: Vec<Amendment>,
    /// Whether the amendments together give all the inputs as the bootstrap render read them.
    is_whole_side: bool,
}

impl Amend {
    fn new(amendments: Vec<Amendment>) -> Self {
        Self { amendments, is_whole_side: false }
    }

    fn whole_side(amendments: Vec<Amendment>) -> Self {
        Self { amendments, is_whole_side: true }
    }
}

impl Edit for Amend {
    fn describe(&self) -> String {
        if self.is_whole_side {
            return "with the inputs as the bootstrap render read them".to_owned();
        }
        join_with_and(self.amendments.iter().map(Amendment::describe), 3)
    }

    fn evidence(&self) -> Option<String> {
        if let [only] = &self.amendments[..] { only.evidence.clone() } else { None }
    }

    fn stage(&self) -> Stage {
        Stage::Sources
    }

    fn amendments(&self) -> &[Amendment] {
        &self.amendments
    }
}

pub fn find(start: &Start, clues: &Clues<'_>, scope: GuessScope, deadline: Deadline, edits: &mut Suspects) {
    let mut all = amendments::all(start, clues);
    if scope == GuessScope::EvidencedValues {
        all.retain(|amendment| amendment.evidence.is_some() || !matches!(amendment.act, Act::Set { .. }));
    }
    // The API server's TLS profile reaches the templates too, so without them it can never give a whole render.
    if !start.generators.has_templates() {
        all.retain(|amendment| amendment.input.as_ref().is_none_or(|input| input.kind != ObjectKind::ApiServer));
    }
    let whole_sides = amendments::whole_sides(start, clues);
    edits.add("the install's manifests", Odds::Indicated, whole_sides.into_iter().map(Amend::whole_side));
    edits.add("source configs", Odds::Likely, amendments::since_each_moment(&all).into_iter().map(Amend::new));

    let useful = without_repeats(start, all, deadline);
    let group_of = |amendment: &Amendment| (amendment.family(), amendment.odds as u32);
    for group in distinct(useful.iter().map(group_of)) {
        let members: Vec<&Amendment> = useful.iter().filter(|amendment| group_of(amendment) == group).collect();
        let singles = members.iter().map(|amendment| Amend::new(vec![(*amendment).clone()]));
        edits.add(members[0].family(), members[0].odds, singles);
    }
}

/// Drops the amendments that change nothing, or that have the same effect as a likelier one.
fn without_repeats(start: &Start, all: Vec<Amendment>, deadline: Deadline) -> Vec<Amendment> {
    let effect = |amendment: &Amendment| match amendment.act {
        Act::Set { .. } if !deadline.has_passed() => {
            amendments::amended(start, [amendment]).map(|amended| amended.spec)
        }
        _ => None,
    };
    let effects: Vec<Option<JsonTree>> = all.par_iter().map(effect).collect();
    let mut useful: Vec<Amendment> = Vec::new();
    for (index, (amendment, effect)) in all.into_iter().zip(&effects).enumerate() {
        let is_useful = match &amendment.act {
            Act::Set { .. } => {
                effect.as_ref().is_some_and(|spec| *spec != start.spec) && !effects[..index].contains(effect)
            }
            Act::LeaveOut(object) => !useful
                .iter()
                .any(|other| matches!(&other.act, Act::LeaveOut(same) if same.identity() == object.identity())),
            Act::Put(_) | Act::BootstrapNames => true,
        };
        if is_useful {
            useful.push(amendment);
        }
    }
    useful
}
