//! A final newline that one side has and the other lacks.

use super::{Clues, Edit, Odds, Stage, Suspects};
use crate::explain::search::draft::{Draft, Slot};
use crate::explain::search::start::Start;
use crate::generate::feeds;

struct FinalNewline {
    slot: Slot,
    is_added: bool,
}

impl Edit for FinalNewline {
    fn describe(&self) -> String {
        format!("{} a final newline in {}", if self.is_added { "with" } else { "without" }, self.slot)
    }

    fn stage(&self) -> Stage {
        Stage::Ends
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        let Some(text) = draft.text(&self.slot) else { return false };
        let end = text.len();
        match self.is_added {
            true => text.splice(end..end, "\n"),
            false if text.current().ends_with('\n') => text.splice(end - 1..end, ""),
            false => return false,
        }
        true
    }
}

pub fn find(start: &Start, _: &Clues<'_>, suspects: &mut Suspects) {
    let written_by_users = start.written_by_users();
    let (mut likelier, mut rest) = (Vec::new(), Vec::new());
    for (slot, original) in &start.texts.all {
        let ends_in_newline = original.text.ends_with('\n');
        let toggle = FinalNewline { slot: slot.clone(), is_added: !ends_in_newline };
        // A template's own text is the same on both sides.
        if written_by_users.contains(slot) || feeds::verbatim_files().any(|(path, ..)| *slot == Slot::file(path)) {
            likelier.push(toggle);
            rest.extend(ends_in_newline.then(|| FinalNewline { slot: slot.clone(), is_added: true }));
        } else {
            rest.push(toggle);
        }
    }
    suspects.add("final newlines", Odds::Plausible, likelier);
    suspects.add("final newlines", Odds::Remote, rest);
}
