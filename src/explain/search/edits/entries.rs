//! Finds the edits that drop SSH keys, kernel arguments, extensions, and whole files or units.

use super::{EditLikelihood, RankedEdits, SearchEdit, SearchEvidence};
use crate::content::secrets::{InputStr, InputText, SecretMasking};
use crate::content::ssh::{self, SshPublicKey};
use crate::explain::search::draft::DraftRender;
use crate::explain::search::start::SearchStart;
use crate::model::ignition::IgnitionConfig;
use crate::model::tree::JsonTree;
use crate::model::words::join_with_and;

const SSH_KEYS: &str = "sshAuthorizedKeys";
const KERNEL_ARGUMENTS: &str = "kernelArguments";
const ENTRY_LISTS: [&str; 4] =
    ["config.storage.files", "config.systemd.units", "config.storage.directories", "config.storage.links"];

/// Removes `item` from `list`: that very node if it is there, or else the last one that equals it. Returns false if
/// there is neither.
fn remove(list: &mut JsonTree, item: &JsonTree) -> bool {
    let items = list.items();
    let index = items
        .iter()
        .position(|other| other.address() == item.address())
        .or_else(|| items.iter().rposition(|other| other == item));
    let Some((index, items)) = index.zip(list.items_mut()) else { return false };
    items.remove(index);
    true
}

/// One item of a list in a spec.
#[derive(Clone)]
struct SpecListItem {
    /// The dotted path of the list.
    list: &'static str,
    value: JsonTree,
}

impl SpecListItem {
    fn describe(&self) -> String {
        match (self.list, self.value.as_str()) {
            (KERNEL_ARGUMENTS, Some(argument)) => {
                let argument = InputStr::from(argument).map(|line| SecretMasking::Masked.mask_line(line));
                format!("the kernel argument {argument}")
            }
            (_, Some(extension)) => format!("the extension {extension}"),
            _ => self.value.get("path").as_str().unwrap_or(self.value.get("name").text()).to_owned(),
        }
    }

    /// Whether no known source sets the item. It then came from a source that has been deleted, or that the dump lacks.
    fn is_orphan(&self, start: &SearchStart) -> bool {
        let Some(merged) = &start.merged else { return true };
        !merged.at(self.list).items().iter().any(|other| item_key(other) == item_key(&self.value))
    }

    /// Whether the item is one of the last three of its list.
    fn is_near_end(&self, spec: &JsonTree) -> bool {
        spec.at(self.list).items().iter().rev().take(3).any(|last| *last == self.value)
    }
}

/// Returns what identifies an item in its list: its path, its name, or the string itself.
fn item_key(item: &JsonTree) -> &JsonTree {
    if item.is_map() { item.find("path").unwrap_or(item.get("name")) } else { item }
}

fn list_items(spec: &JsonTree, list: &'static str) -> impl Iterator<Item = SpecListItem> {
    spec.at(list).items().iter().map(move |value| SpecListItem { list, value: value.clone() })
}

/// An edit that removes items from the lists of a spec.
struct DropItems(Vec<SpecListItem>);

impl DropItems {
    fn single(item: SpecListItem) -> Self {
        Self(vec![item])
    }
}

impl SearchEdit for DropItems {
    fn describe(&self) -> String {
        format!("without {}", join_with_and(self.0.iter().map(SpecListItem::describe), 3))
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        let writes_empty_sections = draft.spec.at("config.networkd").is_map();
        for item in &self.0 {
            let Some(list) = draft.spec.at_mut(item.list) else { return false };
            if !remove(list, &item.value) {
                return false;
            }
            // Inside the Ignition config an empty list is not written, nor from 4.5 an empty section.
            if let Some((section, _)) = item.list.rsplit_once('.')
                && list.is_zero()
            {
                draft.spec.remove_at(item.list);
                if draft.spec.at(section).is_zero() && !writes_empty_sections {
                    draft.spec.remove_at(section);
                }
            }
        }
        true
    }
}

/// An edit that removes one SSH key, which is one line of one entry of `sshAuthorizedKeys`.
struct DropSshKey {
    entry: JsonTree,
    line: InputText,
}

impl SearchEdit for DropSshKey {
    fn describe(&self) -> String {
        match self.line.borrowed().filter_map(|line| Some(SshPublicKey::parse(line)?.describe())) {
            Some(key) => format!("without the SSH key {key}"),
            None => "without the SSH key that does not parse".to_owned(),
        }
    }

    fn apply(&self, draft: &mut DraftRender<'_>) -> bool {
        let has_key = |entry: &JsonTree| ssh::key_lines(entry.text()).any(|line| self.line == line);
        let user_has_key = |user: &&mut JsonTree| user.get(SSH_KEYS).items().iter().any(has_key);
        let Some(user) = draft.spec.items_at_mut("config.passwd.users").filter(user_has_key).last() else {
            return false;
        };
        let Some(keys) = user.find_mut(SSH_KEYS) else { return false };
        if ssh::key_lines(self.entry.text()).count() == 1 {
            remove(keys, &self.entry);
        } else if let Some(entry) =
            keys.items_mut().and_then(|entries| entries.iter_mut().rfind(|entry| has_key(entry)))
        {
            *entry =
                entry.text().split('\n').filter(|line| self.line != line.trim()).collect::<Vec<_>>().join("\n").into();
        }
        if keys.is_zero() {
            user.remove(SSH_KEYS);
        }
        true
    }
}

pub fn find(start: &SearchStart, _: &SearchEvidence<'_>, edits: &mut RankedEdits) {
    find_ssh_keys(&start.spec, edits);
    find_kernel_arguments(&start.spec, edits);
    edits.add("extensions", EditLikelihood::Rare, list_items(&start.spec, "extensions").map(DropItems::single));
    find_whole_entries(start, edits);
}

fn find_ssh_keys(spec: &JsonTree, edits: &mut RankedEdits) {
    let entries = IgnitionConfig::from_spec(spec).users().flat_map(|user| user.0.get(SSH_KEYS).items());
    let keys = entries.flat_map(|entry| {
        ssh::key_lines(entry.text()).map(|line| DropSshKey { entry: entry.clone(), line: line.to_owned().into() })
    });
    edits.add("SSH keys", EditLikelihood::Plausible, keys);
}

/// Adds an edit for each kernel argument, and one that drops all repeats at once.
fn find_kernel_arguments(spec: &JsonTree, edits: &mut RankedEdits) {
    edits.add("kernel arguments", EditLikelihood::Plausible, list_items(spec, KERNEL_ARGUMENTS).map(DropItems::single));
    let arguments = spec.get(KERNEL_ARGUMENTS).items();
    let mut repeats = Vec::new();
    for (index, item) in list_items(spec, KERNEL_ARGUMENTS).enumerate() {
        if arguments[..index].contains(&item.value) {
            repeats.push(item);
        }
    }
    if repeats.len() > 1 {
        edits.add("kernel arguments", EditLikelihood::Plausible, [DropItems(repeats)]);
    }
}

/// Adds an edit for each file, unit, directory and link, and one that drops everything that no known source sets.
fn find_whole_entries(start: &SearchStart, edits: &mut RankedEdits) {
    const KIND: &str = "whole entries";
    let entries = ENTRY_LISTS.into_iter().flat_map(|list| list_items(&start.spec, list));
    let (orphans, with_source): (Vec<_>, Vec<_>) = entries.partition(|item| item.is_orphan(start));
    let has_sources = !with_source.is_empty();

    let words = [KERNEL_ARGUMENTS, "extensions"].into_iter().flat_map(|list| list_items(&start.spec, list));
    let all_orphans: Vec<_> = orphans.iter().cloned().chain(words.filter(|item| item.is_orphan(start))).collect();
    if has_sources && all_orphans.len() > 1 {
        edits.add(KIND, EditLikelihood::Likely, [DropItems(all_orphans)]);
    }
    // Without sources, the last entries are the likeliest to be a user's.
    let (likelier, rest): (Vec<_>, Vec<_>) =
        orphans.into_iter().partition(|item| has_sources || item.is_near_end(&start.spec));
    let likelihood = if has_sources { EditLikelihood::Likely } else { EditLikelihood::Rare };
    edits.add(KIND, likelihood, likelier.into_iter().map(DropItems::single));
    edits.add(KIND, EditLikelihood::Remote, rest.into_iter().chain(with_source).map(DropItems::single));
}
