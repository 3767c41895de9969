//! Lists the edits that the search tries.
//!
//! A [`SearchEdit`] undoes something in the cluster's render, or adds what only the bootstrap render had. Each kind of
//! edit has one file, with a `find` function that adds every place where it applies to the [`RankedEdits`].

mod amend;
mod certificates;
mod entries;
mod gates;
mod known_values;
mod newline;
mod pasted;
mod proxy;
mod pull_secret;
mod registries;

use std::ops::Range;
use std::sync::Arc;

use super::amendments::InputAmendment;
use super::draft::{DraftRender, TextLocation};
use super::guidance::{EditLikelihood, SearchDeadline, SearchEvidence};
use super::start::SearchStart;
use super::text::OriginalText;
use crate::content::secrets::InputStr;
use crate::model::tree::JsonTree;

/// The functions that find the edits of a render's text. Among edits of equal cost, those of an earlier one come first.
const FINDERS: [fn(&SearchStart, &SearchEvidence<'_>, &mut RankedEdits); 9] = [
    pasted::find,
    known_values::find,
    certificates::find,
    proxy::find,
    pull_secret::find,
    registries::find,
    gates::find,
    entries::find,
    newline::find,
];

/// When an edit is applied. Edits of an earlier stage come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditStage {
    /// The edit changes what is merged, through [`SearchEdit::amendments`].
    Sources,
    /// The edit changes the merged render.
    Render,
    /// The edit looks at how a text ends, and so comes after whatever changes that.
    TextEnds,
}

/// Which other values of inputs are tried from a start. Each costs a run of the generators.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GuessScope {
    /// All of them, as suits a likely start.
    AllValues,
    /// Only those that some evidence points at.
    EvidencedValues,
}

/// Whether an edit adds something to the cluster's render or removes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum EditDirection {
    Add,
    Remove,
}

impl EditDirection {
    /// Returns the word with which the edit's description starts.
    fn preposition(self) -> &'static str {
        match self {
            Self::Add => "with",
            Self::Remove => "without",
        }
    }
}

/// One way in which the missing render may differ from a render of the cluster.
pub trait SearchEdit: Send + Sync {
    /// Says what would be different at bootstrap, as a phrase. It never holds a secret.
    fn describe(&self) -> String;

    fn stage(&self) -> EditStage {
        EditStage::Render
    }

    /// Returns the evidence that points at this edit, as a sentence. Only an edit that has some is named as a suspect.
    fn evidence(&self) -> Option<String> {
        None
    }

    /// Returns the changes of inputs that the edit makes.
    fn amendments(&self) -> &[InputAmendment] {
        &[]
    }

    /// Returns the render that those changes give alone, if it has been computed already.
    fn known_render(&self) -> Option<&JsonTree> {
        None
    }

    /// Changes the draft. Returns false if there is nothing to change, for example because another edit got there
    /// first.
    fn apply(&self, _draft: &mut DraftRender<'_>) -> bool {
        true
    }
}

/// The base cost of every edit, which puts candidates with fewer edits first. Only a remote edit costs more than two
/// likely ones.
const COST_OF_AN_EDIT: u32 = 14;

/// An edit with its cost, which is lower the likelier the edit is.
pub struct RankedEdit {
    /// The name of this kind of edit, for the report's list of what was tried.
    pub kind: &'static str,
    pub cost: u32,
    pub edit: Box<dyn SearchEdit>,
}

/// The edits that have been found for one start so far.
#[derive(Default)]
pub struct RankedEdits(Vec<RankedEdit>);

impl RankedEdits {
    /// Adds a group of edits that share one likelihood between them: one certificate of 150 is a longer shot than one
    /// of three.
    fn add<E: SearchEdit + 'static>(
        &mut self,
        kind: &'static str,
        odds: EditLikelihood,
        edits: impl IntoIterator<Item = E>,
    ) {
        let edits: Vec<E> = edits.into_iter().collect();
        // A small group adds little cost. A large one adds enough that its combinations do not crowd out the rest.
        let bits = edits.len().max(1).ilog2();
        let cost = COST_OF_AN_EDIT + odds as u32 + bits + 2 * bits.saturating_sub(4);
        self.0.extend(edits.into_iter().map(|edit| RankedEdit { kind, cost, edit: Box::new(edit) }));
    }
}

/// Returns every edit that applies to a start, the cheapest first.
pub fn find_edits(
    start: &SearchStart,
    evidence: &SearchEvidence<'_>,
    scope: GuessScope,
    deadline: SearchDeadline,
) -> Vec<RankedEdit> {
    let mut suspects = RankedEdits::default();
    amend::find(start, evidence, scope, deadline, &mut suspects);
    for find in FINDERS {
        if deadline.has_passed() {
            break;
        }
        find(start, evidence, &mut suspects);
    }
    suspects.0.sort_by_key(|edit| edit.cost);
    suspects.0
}

/// An edit that removes ranges from one text.
struct CutRanges {
    location: TextLocation,
    /// The text in which the ranges were found.
    original: Arc<OriginalText>,
    ranges: Vec<Range<usize>>,
    /// Describes the removed text. It is a function because most edits of a large group are never described.
    describe_removed: fn(InputStr<'_>) -> String,
}

impl SearchEdit for CutRanges {
    fn describe(&self) -> String {
        let removed: String = self.ranges.iter().map(|range| &self.original.text[range.clone()]).collect();
        format!("without {} in {}", (self.describe_removed)(removed.as_str().into()), self.location)
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        let Some(text) = draft.text(&self.location) else { return false };
        for range in &self.ranges {
            if !text.cut(&self.original, range) {
                return false;
            }
        }
        true
    }
}
