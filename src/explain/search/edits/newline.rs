//! Finds the edits that add or remove the final newline of a text.

use super::{Clues, Edit, EditDirection, Odds, Stage, Suspects};
use crate::explain::search::draft::{Draft, Slot};
use crate::explain::search::start::Start;
use crate::generate::feeds;

/// An edit that adds a newline to the end of one text, or removes it.
struct FinalNewline {
    slot: Slot,
    direction: EditDirection,
}

impl Edit for FinalNewline {
    fn describe(&self) -> String {
        format!("{} a final newline in {}", self.direction.preposition(), self.slot)
    }

    fn stage(&self) -> Stage {
        Stage::Ends
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        let Some(text) = draft.text(&self.slot) else { return false };
        let end = text.len();
        match self.direction {
            EditDirection::Add => text.splice(end..end, "\n"),
            EditDirection::Remove if text.current().ends_with('\n') => text.splice(end - 1..end, ""),
            EditDirection::Remove => return false,
        }
        true
    }
}

pub fn find(start: &Start, _: &Clues<'_>, edits: &mut Suspects) {
    let written_by_users = start.written_by_users();
    let mut likelier = Vec::new();
    let mut rest = Vec::new();
    for (slot, original) in &start.texts.all {
        let ends_in_newline = original.text.ends_with('\n');
        let direction = if ends_in_newline { EditDirection::Remove } else { EditDirection::Add };
        let toggle = FinalNewline { slot: slot.clone(), direction };
        // A template's own text is the same on both sides.
        if written_by_users.contains(slot) || feeds::verbatim_files().any(|(path, ..)| *slot == Slot::file(path)) {
            likelier.push(toggle);
            if ends_in_newline {
                rest.push(FinalNewline { slot: slot.clone(), direction: EditDirection::Add });
            }
        } else {
            rest.push(toggle);
        }
    }
    edits.add("final newlines", Odds::Plausible, likelier);
    edits.add("final newlines", Odds::Remote, rest);
}
