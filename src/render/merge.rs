//! This file merges a pool's Ignition configs into one, as the operator's `MergeMachineConfigs` has Ignition do.
//!
//! Up to 4.5 lists are concatenated and nothing is overridden. From 4.6 entries with the same key merge field by field
//! and stay where the first of them stood, so a new `source` inherits the old hash, mode and owner.
//!
//! As in Ignition, the result so far is called the parent, and the next config the child.

use std::collections::{HashMap, HashSet};

use super::decode::Decoder;
use super::schema::{self, Field, Merge, Presence, Type};
use crate::model::ignition::{FILES, File, Ignition, SpecVersion};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

/// The value that identifies an entry in its list, such as a file's path or a partition's number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Key<'a> {
    Text(&'a str),
    Number(i64),
}

/// Returns the key of `entry` in a list that merges by `merge`, or `None` if the list allows repeats.
pub fn entry_key(entry: &Tree, merge: Merge) -> Option<Key<'_>> {
    match merge {
        Merge::Concatenate => None,
        Merge::By("") | Merge::Shared("") => Some(Key::Text(entry.text())),
        Merge::By(field) | Merge::Shared(field) => Some(Key::Text(entry.get(field).text())),
        Merge::Partitions => {
            Some(entry.get("number").as_int().map_or(Key::Text(entry.get("label").text()), Key::Number))
        }
    }
}

/// Merges `configs`, which are converted and in merge order. `None` stands for a MachineConfig without a config.
pub fn merge<'a>(mut configs: impl Iterator<Item = Option<&'a Tree>>, release: Release) -> Tree {
    let merger = Merger { release, version: release.written_spec(), only_adds: false };
    let first = configs.next().flatten();
    if !release.has(Feature::KEYED_MERGE) {
        return merger.concatenate(first.cloned().unwrap_or_default(), configs);
    }
    let mut seen: HashSet<&str> = first.into_iter().flat_map(paths_and_units).collect();
    let mut files_already_reset = 0;
    let mut merged = first
        .cloned()
        .unwrap_or_else(|| Tree::map([("ignition", Tree::map([("version", merger.version.as_str().into())]))]));
    for child in configs.flatten() {
        let only_adds = paths_and_units(child).all(|key| !seen.contains(key));
        seen.extend(paths_and_units(child));
        Merger { only_adds, ..merger }.record(&mut merged, child, schema::root(merger.version));
        if release.has(Feature::COMPRESSION_RESET) {
            let unaffected = if only_adds { files_already_reset } else { 0 };
            reset_compression(&mut merged, child, unaffected);
            files_already_reset = merged.at(FILES).items().len();
        }
    }
    if release.has(Feature::OVERWRITE_DEFAULT) {
        for file in merged.each_mut(FILES) {
            if !file.has("overwrite") {
                file.set("overwrite", true);
            }
        }
    }
    merged
}

fn paths_and_units(config: &Tree) -> impl Iterator<Item = &str> {
    let config = Ignition(config);
    config.path_entries().map(|entry| entry.path()).chain(config.units().map(|unit| unit.name()))
}

/// Removes an empty `compression`, and a `gzip` that `child` cancels by having the same path without it.
///
/// The first `unaffected` files are known to need no change, and are skipped for speed.
fn reset_compression(merged: &mut Tree, child: &Tree, unaffected: usize) {
    let uncompressed: HashSet<&str> =
        Ignition(child).files().filter(|file| file.contents().compression().is_none()).map(File::path).collect();
    let Some(files) = merged.at_mut(FILES).and_then(Tree::items_mut) else { return };
    for file in files.iter_mut().skip(unaffected) {
        let Some(compression) = file.at("contents.compression").as_str() else { continue };
        if compression.is_empty() || uncompressed.contains(File(file).path()) {
            file.remove_at("contents.compression");
            if file.get("contents").is_zero() {
                file.remove("contents");
            }
        }
    }
}

/// Merges a child config into its parent by the rules of one release.
#[derive(Clone, Copy)]
struct Merger {
    release: Release,
    version: SpecVersion,
    /// The child has no path or unit of an earlier config, so the long lists need no search.
    only_adds: bool,
}

impl Merger {
    /// Merges as releases up to 4.5 do. The version is the first config's, and `ignition.config` is the last one's even
    /// if that is empty.
    fn concatenate<'a>(self, mut merged: Tree, children: impl Iterator<Item = Option<&'a Tree>>) -> Tree {
        let version = merged.at("ignition.version").clone();
        for child in children {
            merged.remove_at("ignition.config");
            self.record(&mut merged, child.unwrap_or(&Tree::default()), schema::root(self.version));
        }
        merged.set_at("ignition.version", version);
        let decoder =
            if self.release.has(Feature::TYPED_CONFIG) { Decoder::typed() } else { Decoder::new(self.version) };
        // Every part has been decoded before, so this only tidies.
        decoder.decode(&merged).unwrap_or(merged)
    }

    /// Merges the map `child` into the map `parent`. `fields` is the schema of both.
    fn record(self, parent: &mut Tree, child: &Tree, fields: &[Field]) {
        self.displace_shared_keys(parent, child, fields);
        for field in fields {
            let Some(new) = child.find(field.name) else { continue };
            let keeps_target = field.name == "target"
                && new.is_zero()
                && !child.has("hard")
                && self.release.has(Feature::EMPTY_LINK_TARGET_KEEPS_PARENT);
            let presence = field.presence(self.version);
            let replaces_record = presence == Presence::Optional && !self.release.has(Feature::MERGES_CLEVIS_BY_FIELD);
            match (parent.find_mut(field.name), presence, field.kind) {
                (Some(old), Presence::List(merge), _) if old.is_list() => {
                    self.list(old, new, merge, field);
                    if old.is_zero() {
                        parent.remove(field.name);
                    }
                }
                (Some(old), _, Type::Record(inner)) if !replaces_record => self.record(old, new, inner),
                (Some(_), ..) if keeps_target => {}
                _ => parent.set(field.name, new.clone()),
            }
            if field.is_written_when_empty(self.version) && parent.get(field.name).is_zero() {
                parent.set(field.name, Tree::default());
            }
        }
    }

    /// Removes the parent's entries whose key the child has in a sibling list. So a directory replaces a file of the
    /// same path, and `shouldNotExist` replaces a `shouldExist`.
    fn displace_shared_keys(self, parent: &mut Tree, child: &Tree, fields: &[Field]) {
        let shared_lists = fields.iter().filter_map(|field| match field.presence(self.version) {
            Presence::List(merge @ Merge::Shared(_)) => Some((field.name, merge)),
            _ => None,
        });
        for (name, merge) in shared_lists.clone() {
            let siblings = shared_lists.clone().filter(|(sibling, _)| *sibling != name);
            let sibling_entries = siblings.flat_map(|(sibling, _)| child.get(sibling).items());
            let taken: HashSet<_> = sibling_entries.map(|entry| entry_key(entry, merge)).collect();
            if taken.is_empty() {
                continue;
            }
            let Some(entries) = parent.find_mut(name).and_then(Tree::items_mut) else { continue };
            entries.retain(|entry| !taken.contains(&entry_key(entry, merge)));
            if entries.is_empty() {
                parent.remove(name);
            }
        }
    }

    /// Merges each child entry into the parent's entry of the same key, and appends those that have no match.
    fn list(self, parent: &mut Tree, child: &Tree, merge: Merge, field: &Field) {
        let Some(entries) = parent.items_mut() else { return };
        if self.only_adds && matches!(field.name, "files" | "units") {
            return entries.extend_from_slice(child.items());
        }
        let mut unmatched: HashMap<Key<'_>, &Tree> =
            child.items().iter().filter_map(|entry| Some((entry_key(entry, merge)?, entry))).collect();
        let child_entries = unmatched.clone();
        entries.retain_mut(|entry| {
            let Some(&new) = entry_key(entry, merge).and_then(|key| child_entries.get(&key)) else { return true };
            if let Some(key) = entry_key(new, merge) {
                unmatched.remove(&key);
            }
            if let Type::Record(fields) = field.kind {
                self.record(entry, new, fields);
            }
            // A header without a value deletes the parent's.
            field.name != "httpHeaders" || new.has("value")
        });
        let is_new = |entry: &&Tree| entry_key(entry, merge).is_none_or(|key| unmatched.contains_key(&key));
        entries.extend(child.items().iter().filter(is_new).cloned());
    }
}
