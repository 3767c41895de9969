//! This file holds Ignition's rules for files, directories and links.

use std::collections::HashSet;

use super::{At, Validator};
use crate::model::ignition::{DIRECTORIES, FILES, File, Ignition, LINKS, PATH_LISTS, SpecVersion};
use crate::model::paths;
use crate::model::release::Feature;
use crate::render::refusal::Ground;

/// Returns the paths at which Ignition writes the units and drop-ins that have contents.
fn written_unit_paths(config: Ignition<'_>) -> HashSet<String> {
    let has_text = |contents: Option<&str>| contents.is_some_and(|text| !text.is_empty());
    let mut written = HashSet::new();
    for unit in config.units() {
        if has_text(unit.contents()) {
            written.insert(unit.path());
        }
        for dropin in unit.dropins().filter(|dropin| has_text(dropin.contents())) {
            written.insert(unit.dropin_path(dropin));
        }
    }
    written
}

impl Validator {
    pub(super) fn path_entries(&mut self, root: &At<'_>) {
        for entry in PATH_LISTS.into_iter().flat_map(|list| root.each(list)) {
            self.path_entry(&entry);
        }
        for file in root.each(FILES) {
            self.file(&file);
        }
        for link in root.each(LINKS) {
            self.link(&link, root);
        }
        if !self.version.is_v2() {
            self.conflicts(root);
        }
    }

    /// Checks the fields that files, directories and links have in common.
    fn path_entry(&mut self, entry: &At<'_>) {
        self.absolute(entry, "path");
        self.refuse_if(
            self.version.is_v2() && !entry.is_set("filesystem"),
            entry,
            "filesystem",
            "is required in spec 2; write root",
        );
        if File(entry.tree).mode().is_some_and(|mode| !(0..=0o7777).contains(&mode)) {
            self.refuse(Ground::FileMode, entry, "mode", "must lie between 0 and 07777");
        }
        for owner in ["user", "group"] {
            let tree = entry.tree.get(owner);
            self.refuse_if(
                tree.has("id") && !tree.get("name").is_zero(),
                entry,
                owner,
                "may not have both an id and a name",
            );
        }
    }

    fn file(&mut self, file: &At<'_>) {
        self.resource(&file.child("contents"), SpecVersion::V3_0);
        for part in file.each("append") {
            self.resource(&part, SpecVersion::V3_0);
        }
        if !file.is_set("overwrite") {
            return;
        }
        if self.version.is_v2() {
            self.refuse_if(file.is_set("append"), file, "overwrite", "may not be true together with append");
        } else {
            self.refuse_if(File(file.tree).contents().source().is_none(), file, "overwrite", "needs contents.source");
        }
    }

    fn link(&mut self, link: &At<'_>, root: &At<'_>) {
        let target = link.text("target");
        let is_hard = link.is_set("hard");
        if !is_hard && !self.release.has(Feature::ALLOWS_RELATIVE_SYMLINKS) {
            self.absolute(link, "target");
        }
        self.refuse_if(self.version >= SpecVersion::V3_3 && target.is_empty(), link, "target", "is required");
        if is_hard && !self.version.is_v2() {
            let base = if target.starts_with('/') { "" } else { link.text("path") };
            let target = paths::clean(&format!("{base}/{target}"));
            let is_directory = root.each(DIRECTORIES).any(|directory| directory.text("path") == target);
            self.refuse_if(is_directory, link, "target", "a hard link may not point at a directory");
        }
    }

    /// Checks that no path lies below a link of the same config, or is also the path of one of its units.
    fn conflicts(&mut self, root: &At<'_>) {
        let links: Vec<&str> = root.each(LINKS).map(|link| link.text("path")).collect();
        let unit_paths = if self.release.has(Feature::REFUSES_UNIT_FILE_CONFLICTS) {
            written_unit_paths(Ignition(root.tree))
        } else {
            HashSet::new()
        };
        for entry in PATH_LISTS.into_iter().flat_map(|list| root.each(list)) {
            let path = entry.text("path");
            if let Some(link) =
                links.iter().find(|link| path.strip_prefix(**link).is_some_and(|rest| rest.starts_with('/')))
            {
                self.refuse(Ground::Path, &entry, "path", format!("lies below the link {link} of the same config"));
            }
            if unit_paths.contains(path) {
                self.refuse(Ground::DuplicateEntry, &entry, "path", "is also written as a systemd unit or drop-in");
            }
        }
    }
}
