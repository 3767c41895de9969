//! The edits that the search tries. Each kind is one file with an [`Edit`] and a function that finds where it applies.
//!
//! An edit undoes something in the cluster's render, or adds what only the bootstrap render had.

mod certificates;
mod entries;
mod install;
mod known_values;
mod newline;
mod proxy;
mod pull_secret;
mod registries;
mod sources;

use std::ops::Range;
use std::sync::Arc;

use super::draft::{Draft, Slot};
use super::start::{Selection, Start};
use super::text::Original;
use crate::explain::bootstrap_values::BootstrapValue;
use crate::input::install::Install;
use crate::model::object::Object;

const FINDERS: [fn(&Start, &Clues<'_>, &mut Suspects); 9] = [
    install::find,
    known_values::find,
    sources::find,
    certificates::find,
    proxy::find,
    pull_secret::find,
    registries::find,
    entries::find,
    newline::find,
];

/// Edits of an earlier stage are applied first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Changes what is merged, through [`Edit::select`].
    Sources,
    Render,
    /// Looks at how a text ends, and so comes after whatever changes that.
    Ends,
}

/// `select` and `apply` give false if there is nothing to undo, say because another edit got there first.
pub trait Edit: Send + Sync {
    /// What would be different at bootstrap, as a phrase. Never a secret.
    fn describe(&self) -> String;

    fn stage(&self) -> Stage {
        Stage::Render
    }

    fn select(&self, _selection: &mut Selection) -> bool {
        true
    }

    fn apply(&self, _draft: &mut Draft<'_>) -> bool {
        true
    }
}

/// What else is known that may say where to look.
#[derive(Default)]
pub struct Clues<'a> {
    pub cluster: &'a [Object],
    pub installs: &'a [Install],
    pub bootstrap_values: &'a [BootstrapValue],
}

/// How often a kind of edit is the cause, as a cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Odds {
    /// Other evidence points at it.
    Indicated = 0,
    Likely = 2,
    Plausible = 4,
    Rare = 7,
    /// Worth trying alone or with one other edit, and no further.
    Remote = 22,
}

/// Makes fewer edits come first: only a remote one costs more than two likely ones.
const COST_OF_AN_EDIT: u32 = 14;

pub struct Suspect {
    pub kind: &'static str,
    pub cost: u32,
    pub edit: Box<dyn Edit>,
}

#[derive(Default)]
pub struct Suspects(Vec<Suspect>);

impl Suspects {
    /// Adds edits that share their odds between them: one certificate of 150 is a longer shot than one of three.
    fn add<E: Edit + 'static>(&mut self, kind: &'static str, odds: Odds, edits: impl IntoIterator<Item = E>) {
        let edits: Vec<E> = edits.into_iter().collect();
        // Small families pay little, and large ones enough that their combinations do not crowd out the rest.
        let bits = edits.len().max(1).ilog2();
        let cost = COST_OF_AN_EDIT + odds as u32 + bits + 2 * bits.saturating_sub(4);
        self.0.extend(edits.into_iter().map(|edit| Suspect { kind, cost, edit: Box::new(edit) }));
    }
}

/// The cheapest first.
pub fn suspects(start: &Start, clues: &Clues<'_>) -> Vec<Suspect> {
    let mut suspects = Suspects::default();
    FINDERS.iter().for_each(|find| find(start, clues, &mut suspects));
    suspects.0.sort_by_key(|suspect| suspect.cost);
    suspects.0
}

/// Takes stretches out of one text. `what` is a function since most of a large family is never described.
struct Cut {
    slot: Slot,
    seen: Arc<Original>,
    ranges: Vec<Range<usize>>,
    what: fn(&str) -> String,
}

impl Edit for Cut {
    fn describe(&self) -> String {
        let removed: String = self.ranges.iter().map(|range| &self.seen.text[range.clone()]).collect();
        format!("without {} in {}", (self.what)(&removed), self.slot)
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        draft.text(&self.slot).is_some_and(|text| self.ranges.iter().all(|range| text.cut(&self.seen, range)))
    }
}
