//! Dropping SSH keys, kernel arguments, extensions, and files or units whose source is gone.

use super::{Clues, Edit, Odds, Suspects};
use crate::content::secrets::{SecretMasking, mark_as_input};
use crate::content::ssh::{self, SshPublicKey};
use crate::explain::search::draft::Draft;
use crate::explain::search::start::Start;
use crate::model::ignition::IgnitionConfig;
use crate::model::tree::JsonTree;
use crate::model::words::join_with_and;

const KEYS: &str = "sshAuthorizedKeys";
const ARGUMENTS: &str = "kernelArguments";
const ENTRY_LISTS: [&str; 4] =
    ["config.storage.files", "config.systemd.units", "config.storage.directories", "config.storage.links"];

/// Takes `item` out of `list`: that very one if it is there, else its last equal.
fn remove(list: &mut JsonTree, item: &JsonTree) -> bool {
    let items = list.items();
    let index = items
        .iter()
        .position(|other| other.address() == item.address())
        .or_else(|| items.iter().rposition(|other| other == item));
    index.zip(list.items_mut()).map(|(index, items)| items.remove(index)).is_some()
}

struct DropItems(Vec<(&'static str, JsonTree)>);

impl Edit for DropItems {
    fn describe(&self) -> String {
        let name = |(list, item): &(&str, JsonTree)| match (*list, item.as_str()) {
            (ARGUMENTS, Some(argument)) => {
                format!("the kernel argument {}", mark_as_input(SecretMasking::Masked.mask_line(argument)))
            }
            (_, Some(extension)) => format!("the extension {extension}"),
            _ => item.get("path").as_str().unwrap_or(item.get("name").text()).to_owned(),
        };
        format!("without {}", join_with_and(self.0.iter().map(name), 3))
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        let writes_empty_sections = draft.spec.at("config.networkd").is_map();
        self.0.iter().all(|(route, item)| {
            let removed = draft.spec.at_mut(route).is_some_and(|list| remove(list, item));
            // Inside the Ignition config an empty list is not written, nor from 4.5 an empty section.
            if let Some((section, _)) = route.rsplit_once('.').filter(|_| draft.spec.at(route).is_zero()) {
                draft.spec.remove_at(route);
                if draft.spec.at(section).is_zero() && !writes_empty_sections {
                    draft.spec.remove_at(section);
                }
            }
            removed
        })
    }
}

/// One line of one entry of `sshAuthorizedKeys`.
struct DropKey {
    entry: JsonTree,
    line: String,
}

impl Edit for DropKey {
    fn describe(&self) -> String {
        format!(
            "without the SSH key {}",
            SshPublicKey::parse(&self.line)
                .map_or_else(|| "that does not parse".to_owned(), |key| mark_as_input(key.describe()))
        )
    }

    fn apply(&self, draft: &mut Draft<'_>) -> bool {
        let holds = |entry: &JsonTree| ssh::key_lines(entry.text()).any(|line| line == self.line);
        let is_holder = |user: &&mut JsonTree| user.get(KEYS).items().iter().any(holds);
        let Some(user) = draft.spec.items_at_mut("config.passwd.users").filter(is_holder).last() else { return false };
        let Some(keys) = user.find_mut(KEYS) else { return false };
        if ssh::key_lines(self.entry.text()).count() == 1 {
            remove(keys, &self.entry);
        } else if let Some(entry) = keys.items_mut().and_then(|entries| entries.iter_mut().rfind(|entry| holds(entry)))
        {
            *entry =
                entry.text().split('\n').filter(|line| line.trim() != self.line).collect::<Vec<_>>().join("\n").into();
        }
        if keys.is_zero() {
            user.remove(KEYS);
        }
        true
    }
}

pub fn find(start: &Start, _: &Clues<'_>, suspects: &mut Suspects) {
    let entries = IgnitionConfig::from_spec(&start.spec).users().flat_map(|user| user.0.get(KEYS).items());
    let keys = entries.flat_map(|entry| {
        ssh::key_lines(entry.text()).map(|line| DropKey { entry: entry.clone(), line: line.to_owned() })
    });
    suspects.add("SSH keys", Odds::Plausible, keys);

    let items = |route: &'static str| start.spec.at(route).items().iter().map(move |item| (route, item.clone()));
    let alone = |item| DropItems(vec![item]);
    suspects.add("kernel arguments", Odds::Plausible, items(ARGUMENTS).map(alone));
    let arguments = start.spec.get(ARGUMENTS).items();
    let repeats: Vec<_> = items(ARGUMENTS)
        .enumerate()
        .filter(|(index, (_, item))| arguments[..*index].contains(item))
        .map(|(_, item)| item)
        .collect();
    suspects.add("kernel arguments", Odds::Plausible, (repeats.len() > 1).then_some(DropItems(repeats)));
    suspects.add("extensions", Odds::Rare, items("extensions").map(alone));

    // What no source at hand accounts for came from one that has been deleted, or that the dump lacks.
    let name = |item: &JsonTree| {
        if item.is_map() { item.find("path").unwrap_or(item.get("name")).clone() } else { item.clone() }
    };
    let is_orphan = |(route, item): &(&str, JsonTree)| {
        start
            .merged
            .as_ref()
            .is_none_or(|merged| !merged.at(route).items().iter().any(|other| name(other) == name(item)))
    };
    let (orphans, others): (Vec<_>, Vec<_>) = ENTRY_LISTS.into_iter().flat_map(items).partition(is_orphan);
    let all_orphans: Vec<_> =
        orphans.iter().cloned().chain(items(ARGUMENTS).chain(items("extensions")).filter(is_orphan)).collect();
    let has_sources = !others.is_empty();
    suspects.add(
        "whole entries",
        Odds::Likely,
        (has_sources && all_orphans.len() > 1).then_some(DropItems(all_orphans)),
    );
    // Without sources, the last entries are the likeliest to be a user's.
    let is_near_end = |(route, item): &(&str, JsonTree)| {
        has_sources || start.spec.at(route).items().iter().rev().take(3).any(|last| last == item)
    };
    let (likelier, rest): (Vec<_>, Vec<_>) = orphans.into_iter().partition(is_near_end);
    suspects.add("whole entries", if has_sources { Odds::Likely } else { Odds::Rare }, likelier.into_iter().map(alone));
    suspects.add("whole entries", Odds::Remote, rest.into_iter().chain(others).map(alone));
}
