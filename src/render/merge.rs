//! This file merges a pool's Ignition configs into one, as the operator's `MergeMachineConfigs` has Ignition do.
//!
//! Up to 4.5 lists are concatenated and nothing is overridden. From 4.6 entries with the same key merge field by field
//! and stay where the first of them stood, so a new `source` inherits the old hash, mode and owner.
//!
//! As in Ignition, the result so far is called the parent, and the next config the child.

use std::collections::{HashMap, HashSet};

use super::decode::IgnitionDecoder;
use super::schema::{self, FieldPresence, IgnitionField, IgnitionType, ListMergeRule};
use crate::model::ignition::{FILES, IgnitionConfig, IgnitionFile, SpecVersion};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// The value that identifies an entry in its list, such as a file's path or a partition's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ListEntryKey<'a> {
    Text(&'a str),
    Number(i64),
}

/// Returns the key of `entry` in a list that merges by `merge`, or `None` if the list allows repeats.
pub fn entry_key(entry: &JsonTree, merge: ListMergeRule) -> Option<ListEntryKey<'_>> {
    match merge {
        ListMergeRule::Concatenate => None,
        ListMergeRule::By("") | ListMergeRule::Shared("") => Some(ListEntryKey::Text(entry.text())),
        ListMergeRule::By(field) | ListMergeRule::Shared(field) => Some(ListEntryKey::Text(entry.get(field).text())),
        ListMergeRule::Partitions => Some(
            entry.get("number").as_int().map_or(ListEntryKey::Text(entry.get("label").text()), ListEntryKey::Number),
        ),
    }
}

/// Merges `configs`, which are converted and in merge order. `None` stands for a MachineConfig without a config.
pub fn merge<'a>(mut configs: impl Iterator<Item = Option<&'a JsonTree>>, release: Release) -> JsonTree {
    let merger = IgnitionMerger { release, version: release.written_spec(), only_adds: false };
    let first = configs.next().flatten();
    if !release.has(ReleaseFeature::KEYED_MERGE) {
        return merger.concatenate(first.cloned().unwrap_or_default(), configs);
    }
    let mut seen: HashSet<&str> = first.into_iter().flat_map(paths_and_units).collect();
    let mut files_already_reset = 0;
    let mut merged = first
        .cloned()
        .unwrap_or_else(|| JsonTree::map([("ignition", JsonTree::map([("version", merger.version.as_str().into())]))]));
    for child in configs.flatten() {
        let only_adds = paths_and_units(child).all(|key| !seen.contains(key));
        seen.extend(paths_and_units(child));
        IgnitionMerger { only_adds, ..merger }.merge_record(&mut merged, child, schema::root_fields(merger.version));
        if release.has(ReleaseFeature::COMPRESSION_RESET) {
            let unaffected = if only_adds { files_already_reset } else { 0 };
            reset_compression(&mut merged, child, unaffected);
            files_already_reset = merged.at(FILES).items().len();
        }
    }
    if release.has(ReleaseFeature::OVERWRITE_DEFAULT) {
        for file in merged.items_at_mut(FILES) {
            if !file.has("overwrite") {
                file.set("overwrite", true);
            }
        }
    }
    merged
}

fn paths_and_units(config: &JsonTree) -> impl Iterator<Item = &str> {
    let config = IgnitionConfig(config);
    config.path_entries().map(|entry| entry.path()).chain(config.units().map(|unit| unit.name()))
}

/// Removes an empty `compression`, and a `gzip` that `child` cancels by having the same path without it.
///
/// The first `unaffected` files are known to need no change, and are skipped for speed.
fn reset_compression(merged: &mut JsonTree, child: &JsonTree, unaffected: usize) {
    let uncompressed: HashSet<&str> = IgnitionConfig(child)
        .files()
        .filter(|file| file.contents().compression().is_none())
        .map(IgnitionFile::path)
        .collect();
    let Some(files) = merged.at_mut(FILES).and_then(JsonTree::items_mut) else { return };
    for file in files.iter_mut().skip(unaffected) {
        let Some(compression) = file.at("contents.compression").as_str() else { continue };
        if compression.is_empty() || uncompressed.contains(IgnitionFile(file).path()) {
            file.remove_at("contents.compression");
            if file.get("contents").is_zero() {
                file.remove("contents");
            }
        }
    }
}

/// Merges a child config into its parent by the rules of one release.
#[derive(Clone, Copy)]
struct IgnitionMerger {
    release: Release,
    version: SpecVersion,
    /// The child has no path or unit of an earlier config, so the long lists need no search.
    only_adds: bool,
}

impl IgnitionMerger {
    /// Merges as releases up to 4.5 do. The version is the first config's, and `ignition.config` is the last one's even
    /// if that is empty.
    fn concatenate<'a>(self, mut merged: JsonTree, children: impl Iterator<Item = Option<&'a JsonTree>>) -> JsonTree {
        let version = merged.at("ignition.version").clone();
        for child in children {
            merged.remove_at("ignition.config");
            self.merge_record(&mut merged, child.unwrap_or(&JsonTree::default()), schema::root_fields(self.version));
        }
        merged.set_at("ignition.version", version);
        let decoder = if self.release.has(ReleaseFeature::TYPED_CONFIG) {
            IgnitionDecoder::for_typed_config()
        } else {
            IgnitionDecoder::new(self.version)
        };
        // Every part has been decoded before, so this only tidies.
        decoder.decode(&merged).unwrap_or(merged)
    }

    /// Merges the map `child` into the map `parent`. `fields` is the schema of both.
    fn merge_record(self, parent: &mut JsonTree, child: &JsonTree, fields: &[IgnitionField]) {
        self.displace_shared_keys(parent, child, fields);
        for field in fields {
            let Some(new) = child.find(field.name) else { continue };
            let keeps_target = field.name == "target"
                && new.is_zero()
                && !child.has("hard")
                && self.release.has(ReleaseFeature::EMPTY_LINK_TARGET_KEEPS_PARENT);
            let presence = field.presence(self.version);
            let replaces_record =
                presence == FieldPresence::Optional && !self.release.has(ReleaseFeature::MERGES_CLEVIS_BY_FIELD);
            match (parent.find_mut(field.name), presence, field.kind) {
                (Some(old), FieldPresence::List(merge), _) if old.is_list() => {
                    self.merge_list(old, new, merge, field);
                    if old.is_zero() {
                        parent.remove(field.name);
                    }
                }
                (Some(old), _, IgnitionType::Record(inner)) if !replaces_record => self.merge_record(old, new, inner),
                (Some(_), ..) if keeps_target => {}
                _ => parent.set(field.name, new.clone()),
            }
            if field.is_written_when_empty(self.version) && parent.get(field.name).is_zero() {
                parent.set(field.name, JsonTree::default());
            }
        }
    }

    /// Removes the parent's entries whose key the child has in a sibling list. So a directory replaces a file of the
    /// same path, and `shouldNotExist` replaces a `shouldExist`.
    fn displace_shared_keys(self, parent: &mut JsonTree, child: &JsonTree, fields: &[IgnitionField]) {
        let shared_lists = fields.iter().filter_map(|field| match field.presence(self.version) {
            FieldPresence::List(merge @ ListMergeRule::Shared(_)) => Some((field.name, merge)),
            _ => None,
        });
        for (name, merge) in shared_lists.clone() {
            let siblings = shared_lists.clone().filter(|(sibling, _)| *sibling != name);
            let sibling_entries = siblings.flat_map(|(sibling, _)| child.get(sibling).items());
            let taken: HashSet<_> = sibling_entries.map(|entry| entry_key(entry, merge)).collect();
            if taken.is_empty() {
                continue;
            }
            let Some(entries) = parent.find_mut(name).and_then(JsonTree::items_mut) else { continue };
            entries.retain(|entry| !taken.contains(&entry_key(entry, merge)));
            if entries.is_empty() {
                parent.remove(name);
            }
        }
    }

    /// Merges each child entry into the parent's entry of the same key, and appends those that have no match.
    fn merge_list(self, parent: &mut JsonTree, child: &JsonTree, merge: ListMergeRule, field: &IgnitionField) {
        let Some(entries) = parent.items_mut() else { return };
        if self.only_adds && matches!(field.name, "files" | "units") {
            return entries.extend_from_slice(child.items());
        }
        let mut unmatched: HashMap<ListEntryKey<'_>, &JsonTree> =
            child.items().iter().filter_map(|entry| Some((entry_key(entry, merge)?, entry))).collect();
        let child_entries = unmatched.clone();
        entries.retain_mut(|entry| {
            let Some(&new) = entry_key(entry, merge).and_then(|key| child_entries.get(&key)) else { return true };
            if let Some(key) = entry_key(new, merge) {
                unmatched.remove(&key);
            }
            if let IgnitionType::Record(fields) = field.kind {
                self.merge_record(entry, new, fields);
            }
            // A header without a value deletes the parent's.
            field.name != "httpHeaders" || new.has("value")
        });
        let is_new = |entry: &&JsonTree| entry_key(entry, merge).is_none_or(|key| unmatched.contains_key(&key));
        entries.extend(child.items().iter().filter(is_new).cloned());
    }
}
