//! Dropping a registry from a pull secret, or undoing a merge's reordering.

use super::{Clues, Edit, Odds, Suspects};
use crate::content::pull_secret::{self, member_name, member_spans};
use crate::content::secrets::mark_registry_as_input;
use crate::explain::search::draft::{Draft, Slot};
use crate::explain::search::start::Start;

const KIND: &str = "pull secret entries";
/// What a pull secret has as Red Hat hands it out.
const STOCK_REGISTRIES: [&str; 4] =
    ["cloud.openshift.com", "quay.io", "registry.connect.redhat.com", "registry.redhat.io"];

struct Drop {
    slot: Slot,
    registry: String,
}

impl Edit for Drop {
    fn describe(&self) -> String {
        format!("without {} in {}", mark_registry_as_input(&self.registry), self.slot)
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        let Some(text) = draft.text(&self.slot) else { return false };
        let current = text.current().into_owned();
        let spans = member_spans(&current);
        let Some(index) = spans.iter().position(|span| member_name(&current[span.clone()]) == self.registry) else {
            return false;
        };
        // One comma goes with it.
        let range = match (index.checked_sub(1), spans.get(index + 1)) {
            (Some(previous), _) => spans[previous].end..spans[index].end,
            (None, next) => spans[index].start..next.map_or(spans[index].end, |next| next.start),
        };
        text.splice(range, "");
        true
    }
}

/// Sorts the members by registry, with one of them then moved to the front or the back.
struct Reorder {
    slot: Slot,
    moved: Option<(String, bool)>,
}

impl Edit for Reorder {
    fn describe(&self) -> String {
        format!("with the registries of {} in another order", self.slot)
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        let Some(text) = draft.text(&self.slot) else { return false };
        let current = text.current().into_owned();
        let spans = member_spans(&current);
        let mut members: Vec<&str> = spans.iter().map(|span| &current[span.clone()]).collect();
        let rank = |name: &str| {
            self.moved
                .as_ref()
                .filter(|(moved, _)| moved == name)
                .map_or(1, |(_, to_front)| if *to_front { 0 } else { 2 })
        };
        members.sort_by_key(|member| (rank(member_name(member)), member_name(member)));
        spans.iter().zip(members).rev().for_each(|(span, member)| text.splice(span.clone(), member));
        text.current() != current
    }
}

pub fn find(start: &Start, _: &Clues<'_>, suspects: &mut Suspects) {
    for (slot, original) in start.texts.all.iter().filter(|(_, original)| original.text.trim_start().starts_with('{')) {
        let Some(registries) = pull_secret::parse_credentials(&original.text) else { continue };
        let names = || registries.entries().iter().map(|(name, _)| name.to_string());
        let drop = |registry| Drop { slot: slot.clone(), registry };
        suspects.add(KIND, Odds::Likely, names().filter(|name| !STOCK_REGISTRIES.contains(&name.as_str())).map(drop));
        suspects.add(KIND, Odds::Plausible, names().filter(|name| STOCK_REGISTRIES.contains(&name.as_str())).map(drop));
        let moves = names().flat_map(|name| [Some((name.clone(), true)), Some((name, false))]).chain([None]);
        suspects.add(KIND, Odds::Remote, moves.map(|moved| Reorder { slot: slot.clone(), moved }));
    }
}
