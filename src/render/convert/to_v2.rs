//! This file converts a config of spec 3.0 down to 2.2, which only release 4.5 does. Decoding the result as 2.2 drops
//! the fields that have no place there.

use super::{FieldFaults, fail_on_faults};
use crate::model::ignition::{FILES, IgnitionFile, PATH_LISTS};
use crate::model::tree::JsonTree;
use crate::render::refusal::RefusalKind;
use crate::render::validate::RoutedValue;

pub fn convert(mut config: JsonTree) -> Result<JsonTree, FieldFaults> {
    let root = RoutedValue::root(&config);
    let partitions = root.list_entries("storage.disks").flat_map(|disk| disk.list_entries("partitions"));
    let sized = partitions.filter(|partition| partition.tree.has("sizeMiB") || partition.tree.has("startMiB"));
    let unconvertible =
        sized.chain(root.list_entries("ignition.config.merge").filter(|entry| !entry.tree.has("source")));
    fail_on_faults(
        unconvertible
            .map(|at| at.fault(RefusalKind::Ignition, "", "cannot be converted from spec 3 to spec 2"))
            .collect(),
    )?;

    if let Some(merged) = config.remove_at("ignition.config.merge") {
        config.set_at("ignition.config.append", merged);
    }
    if config.at("ignition.config.replace.source").is_null() {
        config.remove_at("ignition.config.replace");
    }
    let mount_points = convert_filesystems(&mut config);
    for list in PATH_LISTS {
        for entry in config.items_at_mut(list) {
            let path = entry.get("path").clone();
            let mount_point =
                mount_points.iter().filter(|point| path.text().starts_with(*point)).max_by_key(|point| point.len());
            entry.set("filesystem", mount_point.map_or("root", String::as_str));
            entry.set("path", JsonTree::from(&path.text()[mount_point.map_or(0, String::len)..]).on_line(path.line));
        }
    }
    if let Some(files) = config.at_mut(FILES).and_then(JsonTree::items_mut) {
        *files = files.iter().flat_map(split_file).collect();
    }
    Ok(config)
}

/// Names each filesystem after its mount point, or by a number if it has none. Returns the mount points.
fn convert_filesystems(config: &mut JsonTree) -> Vec<String> {
    let mut mount_points = Vec::new();
    let mut unnamed_count = 0;
    for filesystem in config.items_at_mut("storage.filesystems") {
        let name = if let Some(path) = filesystem.remove("path") {
            mount_points.push(path.text().to_owned());
            path
        } else {
            unnamed_count += 1;
            unnamed_count.to_string().into()
        };
        *filesystem = JsonTree::map([("name", name), ("mount", filesystem.clone())]).on_line(filesystem.line);
    }
    mount_points
}

/// Splits a file of spec 3 into entries of spec 2: one for its contents, and one for each appended part.
fn split_file(file: &JsonTree) -> Vec<JsonTree> {
    let mut base = file.clone();
    let had_append = base.remove("append").is_some();
    if !had_append && !base.has("overwrite") {
        base.set("overwrite", false);
    }
    let mut entries = Vec::new();
    if IgnitionFile(file).contents().source().is_some() {
        entries.push(base.clone());
    }
    for part in IgnitionFile(file).appended() {
        let mut entry = base.clone();
        entry.set("contents", part.0.clone());
        entry.set("append", true);
        entries.push(entry);
    }
    entries
}
