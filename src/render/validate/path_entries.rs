//! This file holds Ignition's rules for files, directories and links.

use std::collections::HashSet;

use super::{IgnitionValidator, RoutedValue};
use crate::model::ignition::{DIRECTORIES, FILES, IgnitionConfig, IgnitionFile, LINKS, PATH_LISTS, SpecVersion};
use crate::model::paths;
use crate::model::release::ReleaseFeature;
use crate::render::refusal::RefusalKind;

/// Returns the paths at which Ignition writes the units and drop-ins that have contents.
fn written_unit_paths(config: IgnitionConfig<'_>) -> HashSet<String> {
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

impl IgnitionValidator {
    pub(super) fn check_path_entries(&mut self, root: &RoutedValue<'_>) {
        for entry in PATH_LISTS.into_iter().flat_map(|list| root.list_entries(list)) {
            self.check_path_entry(&entry);
        }
        for file in root.list_entries(FILES) {
            self.check_file(&file);
        }
        for link in root.list_entries(LINKS) {
            self.check_link(&link, root);
        }
        if !self.version.is_v2() {
            self.check_path_conflicts(root);
        }
    }

    /// Checks the fields that files, directories and links have in common.
    fn check_path_entry(&mut self, entry: &RoutedValue<'_>) {
        self.check_absolute_path(entry, "path");
        self.refuse_if(
            self.version.is_v2() && !entry.is_set("filesystem"),
            entry,
            "filesystem",
            "is required in spec 2; write root",
        );
        if IgnitionFile(entry.tree).mode().is_some_and(|mode| !(0..=0o7777).contains(&mode)) {
            self.refuse(RefusalKind::FileMode, entry, "mode", "must lie between 0 and 07777");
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

    fn check_file(&mut self, file: &RoutedValue<'_>) {
        self.check_resource(&file.child("contents"), SpecVersion::V3_0);
        for part in file.list_entries("append") {
            self.check_resource(&part, SpecVersion::V3_0);
        }
        if !file.is_set("overwrite") {
            return;
        }
        if self.version.is_v2() {
            self.refuse_if(file.is_set("append"), file, "overwrite", "may not be true together with append");
        } else {
            self.refuse_if(
                IgnitionFile(file.tree).contents().source().is_none(),
                file,
                "overwrite",
                "needs contents.source",
            );
        }
    }

    fn check_link(&mut self, link: &RoutedValue<'_>, root: &RoutedValue<'_>) {
        let target = link.text("target");
        let is_hard = link.is_set("hard");
        if !is_hard && !self.release.has(ReleaseFeature::ALLOWS_RELATIVE_SYMLINKS) {
            self.check_absolute_path(link, "target");
        }
        self.refuse_if(self.version >= SpecVersion::V3_3 && target.is_empty(), link, "target", "is required");
        if is_hard && !self.version.is_v2() {
            let base = if target.starts_with('/') { "" } else { link.text("path") };
            let target = paths::clean(&format!("{base}/{target}"));
            let is_directory = root.list_entries(DIRECTORIES).any(|directory| directory.text("path") == target);
            self.refuse_if(is_directory, link, "target", "a hard link may not point at a directory");
        }
    }

    /// Checks that no path lies below a link of the same config, or is also the path of one of its units.
    fn check_path_conflicts(&mut self, root: &RoutedValue<'_>) {
        let links: Vec<&str> = root.list_entries(LINKS).map(|link| link.text("path")).collect();
        let unit_paths = if self.release.has(ReleaseFeature::REFUSES_UNIT_FILE_CONFLICTS) {
            written_unit_paths(IgnitionConfig(root.tree))
        } else {
            HashSet::new()
        };
        for entry in PATH_LISTS.into_iter().flat_map(|list| root.list_entries(list)) {
            let path = entry.text("path");
            if let Some(link) =
                links.iter().find(|link| path.strip_prefix(**link).is_some_and(|rest| rest.starts_with('/')))
            {
                self.refuse(
                    RefusalKind::Path,
                    &entry,
                    "path",
                    format!("lies below the link {link} of the same config"),
                );
            }
            if unit_paths.contains(path) {
                self.refuse(
                    RefusalKind::DuplicateEntry,
                    &entry,
                    "path",
                    "is also written as a systemd unit or drop-in",
                );
            }
        }
    }
}
