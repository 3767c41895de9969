//! Amendments of the inputs, as edits that the search combines with the others.

use rayon::prelude::*;

use super::{Edit, Stage, Suspects};
use crate::explain::search::amendments::{self, Act, Amendment};
use crate::explain::search::clues::{Clues, Deadline, Odds};
use crate::explain::search::start::Start;
use crate::model::kind::ObjectKind;
use crate::model::tree::JsonTree;
use crate::model::words::{distinct, join_with_and};

struct Amend {
    amendments: Vec<Amendment>,
    is_whole_side: bool,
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

/// Only from a likely start are other values tried, since each costs a run of the generators.
pub fn find(start: &Start, clues: &Clues<'_>, is_likely_start: bool, deadline: Deadline, suspects: &mut Suspects) {
    let mut all = amendments::all(start, clues);
    all.retain(|one| is_likely_start || one.evidence.is_some() || !matches!(one.act, Act::Set { .. }));
    // The profile reaches stock files too, so without the templates it can never give a whole render.
    let is_of_api_server =
        |one: &Amendment| one.input.as_ref().is_some_and(|input| input.kind == ObjectKind::ApiServer);
    all.retain(|one| start.generators.has_templates() || !is_of_api_server(one));
    let group = |is_whole_side| move |amendments| Amend { amendments, is_whole_side };
    suspects.add(
        "the install's manifests",
        Odds::Indicated,
        amendments::whole_sides(start, clues).into_iter().map(group(true)),
    );
    suspects.add("source configs", Odds::Likely, amendments::since_each_moment(&all).into_iter().map(group(false)));

    let useful = without_repeats(start, all, deadline);
    for (family, odds) in distinct(useful.iter().map(|one| (one.family(), one.odds as u32))) {
        let alike: Vec<&Amendment> =
            useful.iter().filter(|one| (one.family(), one.odds as u32) == (family, odds)).collect();
        suspects.add(family, alike[0].odds, alike.iter().map(|one| vec![(*one).clone()]).map(group(false)));
    }
}

/// Drops the values that change nothing, or just what a likelier amendment changes.
fn without_repeats(start: &Start, all: Vec<Amendment>, deadline: Deadline) -> Vec<Amendment> {
    let effect = |one: &Amendment| match one.act {
        Act::Set { .. } if !deadline.has_passed() => amendments::amended(start, [one]).map(|remade| remade.spec),
        _ => None,
    };
    let effects: Vec<Option<JsonTree>> = all.par_iter().map(effect).collect();
    let mut useful: Vec<Amendment> = Vec::new();
    for (index, (one, effect)) in all.into_iter().zip(&effects).enumerate() {
        let is_useful = match &one.act {
            Act::Set { .. } => {
                effect.as_ref().is_some_and(|spec| *spec != start.spec) && !effects[..index].contains(effect)
            }
            Act::LeaveOut(object) => !useful
                .iter()
                .any(|other| matches!(&other.act, Act::LeaveOut(same) if same.identity() == object.identity())),
            Act::Put(_) | Act::BootstrapNames => true,
        };
        if is_useful {
            useful.push(one);
        }
    }
    useful
}
