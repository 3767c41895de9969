//! Finds the edits that undo a hunk of a pasted diff.
//!
//! Such a diff is often against a later render than the baseline, so each hunk is tried on its own.

use super::{EditLikelihood, RankedEdits, SearchEdit, SearchEvidence};
use crate::explain::search::draft::{DraftRender, TextLocation};
use crate::explain::search::start::SearchStart;
use crate::explain::search::text::OriginalText;
use crate::model::ignition::{IgnitionConfig, IgnitionFile};

const KIND: &str = "a pasted diff";
/// How many characters are dropped from each end of a partial URL, which may begin and end inside an escape.
const RAGGED_CHARACTERS: usize = 2;

/// An edit that replaces the cluster's side of a hunk with its other side: a file's whole URL, or a piece of a text.
enum UndoHunk {
    Whole { path: String, url: String },
    Piece { slot: TextLocation, cluster: String, bootstrap: String },
}

impl SearchEdit for UndoHunk {
    fn describe(&self) -> String {
        match self {
            Self::Whole { path, .. } => format!("with {path} as in the pasted diff"),
            Self::Piece { slot, .. } => format!("with {slot} as in the pasted diff"),
        }
    }

    fn evidence(&self) -> Option<String> {
        let place = match self {
            Self::Whole { path, .. } => path.clone(),
            Self::Piece { slot, .. } => slot.to_string(),
        };
        Some(format!("The pasted diff shows another version of the cluster's {place}"))
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        match self {
            Self::Whole { path, url } => {
                let file = draft
                    .spec
                    .items_at_mut("config.storage.files")
                    .filter(|file| IgnitionFile(file).path() == path)
                    .last();
                let Some(file) = file else { return false };
                file.set_at("contents.source", url.as_str());
                true
            }
            Self::Piece { slot, cluster, bootstrap } => {
                let Some(text) = draft.text(slot) else { return false };
                let new = text.current().replacen(cluster, bootstrap, 1);
                text.rewrite(&new)
            }
        }
    }
}

/// Decodes a partial URL from a diff, without its unreliable ends.
fn inner_text(url: &str) -> Option<String> {
    let text: Vec<char> = OriginalText::from_url(&url.into())?.text.chars().collect();
    Some(text.get(RAGGED_CHARACTERS..text.len().checked_sub(RAGGED_CHARACTERS)?)?.iter().collect())
}

pub fn find(start: &SearchStart, evidence: &SearchEvidence<'_>, edits: &mut RankedEdits) {
    for [old, new] in &evidence.bootstrap.pasted {
        let mut swaps = whole_file_swaps(start, old, new);
        // The diff may have been made either way round.
        swaps.extend(whole_file_swaps(start, new, old));
        if swaps.is_empty() {
            swaps = partial_swaps(start, old, new);
        }
        edits.add(KIND, EditLikelihood::Indicated, swaps);
    }
}

/// Returns an edit for each file whose source is exactly `cluster_url`.
fn whole_file_swaps(start: &SearchStart, bootstrap_url: &str, cluster_url: &str) -> Vec<UndoHunk> {
    let files =
        IgnitionConfig::from_spec(&start.spec).files().filter(|file| file.contents().source() == Some(cluster_url));
    files.map(|file| UndoHunk::Whole { path: file.path().to_owned(), url: bootstrap_url.to_owned() }).collect()
}

/// Returns an edit for each text that contains the text of the partial `cluster_url`.
fn partial_swaps(start: &SearchStart, bootstrap_url: &str, cluster_url: &str) -> Vec<UndoHunk> {
    let Some(bootstrap) = inner_text(bootstrap_url) else { return Vec::new() };
    let Some(cluster) = inner_text(cluster_url).filter(|text| !text.is_empty()) else { return Vec::new() };
    let matching = start.texts.all.iter().filter(|(_, original)| original.text.contains(&cluster));
    matching
        .map(|(slot, _)| UndoHunk::Piece { slot: slot.clone(), cluster: cluster.clone(), bootstrap: bootstrap.clone() })
        .collect()
}
