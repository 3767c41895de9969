//! The edits that the search tries. Each kind is one file with an [`Edit`] and a function that finds where it applies.
//!
//! An edit undoes something in the cluster's render, or adds what only the bootstrap render had.

mod amend;
mod certificates;
mod entries;
mod known_values;
mod newline;
mod pasted;
mod proxy;
mod pull_secret;
mod registries;

use std::ops::Range;
use std::sync::Arc;

use super::amendments::Amendment;
use super::clues::{Clues, Deadline, Odds};
use super::draft::{Draft, Slot};
use super::start::Start;
use super::text::Original;

const FINDERS: [fn(&Start, &Clues<'_>, &mut Suspects); 8] = [
    pasted::find,
    known_values::find,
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
    /// Changes what is merged, through [`Edit::amendments`].
    Sources,
    Render,
    /// Looks at how a text ends, and so comes after whatever changes that.
    Ends,
}

/// `apply` gives false if there is nothing to undo, say because another edit got there first.
pub trait Edit: Send + Sync {
    /// What would be different at bootstrap, as a phrase. Never a secret.
    fn describe(&self) -> String;

    fn stage(&self) -> Stage {
        Stage::Render
    }

    /// What points at it. Only such an edit is named as a suspect.
    fn evidence(&self) -> Option<String> {
        None
    }

    fn amendments(&self) -> &[Amendment] {
        &[]
    }

    fn apply(&self, _draft: &mut Draft<'_>) -> bool {
        true
    }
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
pub fn suspects(start: &Start, clues: &Clues<'_>, is_likely_start: bool, deadline: Deadline) -> Vec<Suspect> {
    let mut suspects = Suspects::default();
    amend::find(start, clues, is_likely_start, deadline, &mut suspects);
    FINDERS.iter().take_while(|_| !deadline.has_passed()).for_each(|find| find(start, clues, &mut suspects));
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
