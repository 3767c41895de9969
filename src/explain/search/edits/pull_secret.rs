//! Finds the edits that drop a registry from a pull secret, or undo the reordering that merging two secrets causes.

use super::{EditLikelihood, RankedEdits, SearchEdit, SearchEvidence};
use crate::content::pull_secret::{self, member_name, member_spans};
use crate::content::secrets::InputText;
use crate::explain::search::draft::{DraftRender, TextLocation};
use crate::explain::search::start::SearchStart;

const KIND: &str = "pull secret entries";
/// The registries that a pull secret has when Red Hat hands it out.
const STOCK_REGISTRIES: [&str; 4] =
    ["cloud.openshift.com", "quay.io", "registry.connect.redhat.com", "registry.redhat.io"];

/// An edit that removes one registry from a pull secret.
struct DropRegistry {
    location: TextLocation,
    registry: InputText,
}

impl SearchEdit for DropRegistry {
    fn describe(&self) -> String {
        format!("without {} in {}", self.registry.format_as_registry(), self.location)
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        let Some(text) = draft.text(&self.location) else { return false };
        let current = text.current().into_owned();
        let spans = member_spans(&current);
        let Some(index) = spans.iter().position(|span| self.registry == member_name(&current[span.clone()])) else {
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

/// An edit that sorts the registries of a pull secret by name, except for at most one.
struct ReorderRegistries {
    location: TextLocation,
    order: RegistryOrder,
}

/// Which registry, if any, is out of alphabetical order.
enum RegistryOrder {
    Sorted,
    First(String),
    Last(String),
}

impl RegistryOrder {
    /// Returns the group that a registry sorts into. Within a group, the name decides.
    fn rank(&self, registry: &str) -> u8 {
        match self {
            Self::First(moved) if moved == registry => 0,
            Self::Last(moved) if moved == registry => 2,
            _ => 1,
        }
    }
}

impl SearchEdit for ReorderRegistries {
    fn describe(&self) -> String {
        format!("with the registries of {} in another order", self.location)
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        let Some(text) = draft.text(&self.location) else { return false };
        let current = text.current().into_owned();
        let spans = member_spans(&current);
        let mut members: Vec<&str> = spans.iter().map(|span| &current[span.clone()]).collect();
        members.sort_by_key(|member| (self.order.rank(member_name(member)), member_name(member)));
        // Replacing from the end keeps the earlier spans valid.
        for (span, member) in spans.iter().zip(members).rev() {
            text.splice(span.clone(), member);
        }
        text.current() != current
    }
}

pub fn find(start: &SearchStart, _: &SearchEvidence<'_>, edits: &mut RankedEdits) {
    for (slot, original) in start.texts.all.iter().filter(|(_, original)| original.text.trim_start().starts_with('{')) {
        let Some(registries) = pull_secret::parse_credentials(&original.text) else { continue };
        let names = || registries.entries().iter().map(|(name, _)| name.to_string());
        let drop = |name: String| DropRegistry { location: slot.clone(), registry: name.into() };
        edits.add(
            KIND,
            EditLikelihood::Likely,
            names().filter(|name| !STOCK_REGISTRIES.contains(&name.as_str())).map(drop),
        );
        edits.add(
            KIND,
            EditLikelihood::Plausible,
            names().filter(|name| STOCK_REGISTRIES.contains(&name.as_str())).map(drop),
        );
        let moves = names().flat_map(|name| [RegistryOrder::First(name.clone()), RegistryOrder::Last(name)]);
        let orders = moves.chain([RegistryOrder::Sorted]);
        edits.add(
            KIND,
            EditLikelihood::Remote,
            orders.map(|order| ReorderRegistries { location: slot.clone(), order }),
        );
    }
}
