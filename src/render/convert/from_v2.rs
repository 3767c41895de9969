//! This file converts a config of spec 2.2 up to 3.0. Decoding the result as 3.0 drops the fields that have no place
//! there.

use std::collections::HashMap;

use super::{FieldFaults, fail_on_faults};
use crate::model::ignition::{FILES, LINKS, PATH_LISTS, SpecVersion, UNITS, USERS};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::refusal::RefusalKind;
use crate::render::validate::RoutedValue;

const SSH_KEYS: &str = "sshAuthorizedKeys";

pub fn convert(mut config: JsonTree, release: Release) -> Result<JsonTree, FieldFaults> {
    fail_on_faults(unconvertible_entries(&config))?;
    remove_duplicates(&mut config, release);
    for list in PATH_LISTS {
        for entry in config.items_at_mut(list) {
            let path = entry.get("path");
            entry.set("path", JsonTree::from(paths::clean(path.text())).on_line(path.line));
        }
    }
    for file in config.items_at_mut(FILES) {
        convert_file(file);
    }
    for unit in config.items_at_mut(UNITS) {
        if unit.get("enable").is_true() && !unit.has("enabled") {
            unit.set("enabled", true);
        }
    }
    config.remove_at("storage.filesystems");
    if let Some(appended) = config.remove_at("ignition.config.append") {
        config.set_at("ignition.config.merge", appended);
    }
    for reference in config.items_at_mut("ignition.config.merge") {
        ensure_source(reference);
    }
    if let Some(reference) = config.at_mut("ignition.config.replace") {
        ensure_source(reference);
    }
    config.set_at("ignition.version", SpecVersion::V3_0.as_str());
    Ok(config)
}

/// Leaves one entry for each file, unit and user, as the operator's `removeIgnDuplicateFilesUnitsUsers` does.
fn remove_duplicates(config: &mut JsonTree, release: Release) {
    keep_last_of_each(config, FILES, "path", |_, _| {});
    keep_last_of_each(config, UNITS, "name", |kept, dropped| extend_list(kept, "dropins", dropped, lacks_dropin));
    keep_last_of_each(config, USERS, "name", |kept, dropped| extend_list(kept, SSH_KEYS, dropped, |_, _| true));
    if release.has(ReleaseFeature::DROPS_REPEATED_SSH_KEYS) {
        for user in config.items_at_mut(USERS) {
            let with_repeats = JsonTree::map(user.remove(SSH_KEYS).map(|keys| (SSH_KEYS, keys)));
            extend_list(user, SSH_KEYS, &with_repeats, |user, key| !user.get(SSH_KEYS).items().contains(key));
        }
    }
}

fn lacks_dropin(unit: &JsonTree, dropin: &JsonTree) -> bool {
    !unit.get("dropins").items().iter().any(|existing| existing.get("name") == dropin.get("name"))
}

/// Returns a fault for each entry that spec 3 has no way to express.
fn unconvertible_entries(config: &JsonTree) -> FieldFaults {
    const RULE: &str = "cannot be converted from spec 2 to spec 3";
    let root = RoutedValue::root(config);
    let partitions = root.list_entries("storage.disks").flat_map(|disk| disk.list_entries("partitions"));
    let filesystems = root.list_entries("storage.filesystems").filter(|filesystem| filesystem.text("name") != "root");
    let entries = root
        .list_entries("networkd.units")
        .chain(partitions)
        .chain(filesystems)
        .chain(root.list_entries("ignition.config.append").skip(1));
    let mut faults: FieldFaults = entries.map(|entry| entry.fault(RefusalKind::Ignition, "", RULE)).collect();
    for user in root.list_entries(USERS).filter(|user| user.text("name") != "core") {
        faults.push(user.fault(RefusalKind::User, "name", format!("a user other than core {RULE}")));
    }
    let links: Vec<String> = root.list_entries(LINKS).map(|link| paths::clean(link.text("path"))).collect();
    for entry in PATH_LISTS.into_iter().flat_map(|list| root.list_entries(list)) {
        let path = paths::clean(entry.text("path"));
        // A plain string prefix: the link /etc/a rules out the file /etc/abc.
        if let Some(link) = links.iter().find(|link| path.len() > link.len() && path.starts_with(*link)) {
            faults.push(entry.fault(RefusalKind::Path, "path", format!("begins like the link {link}, and so {RULE}")));
        }
    }
    faults
}

/// Keeps the last entry of `list` for each value of `key`, and lets it `absorb` each earlier one.
///
/// This reverses the list even when nothing repeats. So does the operator, and the render's name depends on it.
fn keep_last_of_each(config: &mut JsonTree, list: &str, key: &str, absorb: impl Fn(&mut JsonTree, &JsonTree)) {
    let Some(entries) = config.at_mut(list).and_then(JsonTree::items_mut) else { return };
    let mut positions = HashMap::new();
    for entry in std::mem::take(entries).into_iter().rev() {
        let position = *positions.entry(entry.get(key).text().to_owned()).or_insert(entries.len());
        match entries.get_mut(position) {
            Some(kept) => absorb(kept, &entry),
            None => entries.push(entry),
        }
    }
}

/// Appends to the `list` of `kept` each item of the same list in `from` for which `is_new(kept, item)` holds.
fn extend_list(kept: &mut JsonTree, list: &str, from: &JsonTree, is_new: impl Fn(&JsonTree, &JsonTree) -> bool) {
    for item in from.get(list).items() {
        if is_new(kept, item) {
            kept.set(list, JsonTree::list(kept.get(list).items().iter().chain([item]).cloned()));
        }
    }
}

fn ensure_source(resource: &mut JsonTree) {
    if !resource.has("source") {
        resource.set("source", "");
    }
}

/// Turns spec 2's `append` flag into spec 3's list, and spells out that spec 2 overwrites by default.
fn convert_file(file: &mut JsonTree) {
    let mut contents = file.remove("contents").unwrap_or_default();
    ensure_source(&mut contents);
    if file.remove("append").is_some() {
        file.set("append", JsonTree::list([contents]));
        file.set("overwrite", false);
    } else {
        file.set("contents", contents);
        if !file.has("overwrite") {
            file.set("overwrite", true);
        }
    }
}
