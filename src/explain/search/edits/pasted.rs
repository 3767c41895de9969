//! Undoing a hunk of a pasted diff. Such a diff is often against a later render, so each hunk is tried on its own.

use super::{Clues, Edit, Odds, Suspects};
use crate::explain::search::draft::{Draft, Slot};
use crate::explain::search::start::Start;
use crate::explain::search::text::Original;
use crate::model::ignition::{IgnitionConfig, IgnitionFile};

const KIND: &str = "a pasted diff";
/// A piece of a URL may begin and end inside an escape.
const RAGGED_CHARACTERS: usize = 2;

enum Swap {
    Whole { path: String, url: String },
    Piece { slot: Slot, cluster: String, lost: String },
}

impl Edit for Swap {
    fn describe(&self) -> String {
        match self {
            Self::Whole { path, .. } => format!("with {path} as in the pasted diff"),
            Self::Piece { slot, .. } => format!("with {slot} as in the pasted diff"),
        }
    }

    fn evidence(&self) -> Option<String> {
        Some("the cluster's render has its other side".to_owned())
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        match self {
            Self::Whole { path, url } => {
                let file = draft
                    .spec
                    .items_at_mut("config.storage.files")
                    .filter(|file| IgnitionFile(file).path() == path)
                    .last();
                file.map(|file| file.set_at("contents.source", url.as_str())).is_some()
            }
            Self::Piece { slot, cluster, lost } => draft.text(slot).is_some_and(|text| {
                let new = text.current().replacen(cluster, lost, 1);
                text.rewrite(&new)
            }),
        }
    }
}

fn inner_text(url: &str) -> Option<String> {
    let text: Vec<char> = Original::of_url(&url.into())?.text.chars().collect();
    Some(text.get(RAGGED_CHARACTERS..text.len().checked_sub(RAGGED_CHARACTERS)?)?.iter().collect())
}

pub fn find(start: &Start, clues: &Clues<'_>, suspects: &mut Suspects) {
    for [old, new] in &clues.known.pasted {
        let (mut whole, mut pieces) = (Vec::new(), Vec::new());
        for (lost, cluster) in [(old, new), (new, old)] {
            let files =
                IgnitionConfig::from_spec(&start.spec).files().filter(|file| file.contents().source() == Some(cluster));
            whole.extend(files.map(|file| Swap::Whole { path: file.path().to_owned(), url: lost.clone() }));
        }
        if let Some((lost, cluster)) =
            inner_text(old).zip(inner_text(new)).filter(|(_, cluster)| whole.is_empty() && !cluster.is_empty())
        {
            let holders = start.texts.all.iter().filter(|(_, original)| original.text.contains(&cluster));
            pieces.extend(holders.map(|(slot, _)| Swap::Piece {
                slot: slot.clone(),
                cluster: cluster.clone(),
                lost: lost.clone(),
            }));
        }
        suspects.add(KIND, Odds::Indicated, whole.into_iter().chain(pieces));
    }
}
