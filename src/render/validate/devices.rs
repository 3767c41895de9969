//! This file holds Ignition's rules for disks, RAID arrays, filesystems and LUKS volumes.

use std::collections::HashSet;
use std::ops::Range;

use super::{IgnitionValidator, RoutedValue, url};
use crate::content::json;
use crate::model::ignition::SpecVersion;
use crate::model::paths;
use crate::model::release::ReleaseFeature;

const UNMIRRORED_LEVELS: [&str; 4] = ["linear", "raid0", "0", "stripe"];
const REDUNDANT_LEVELS: [&str; 11] = ["raid1", "1", "mirror", "raid4", "4", "raid5", "5", "raid6", "6", "raid10", "10"];
/// Each filesystem format, with the most bytes that its label may have.
const LONGEST_LABELS: [(&str, usize); 5] = [("ext4", 16), ("btrfs", 256), ("xfs", 12), ("swap", 15), ("vfat", 11)];

/// What the earlier partitions of a disk have taken, and a later one may not use again.
#[derive(Default)]
struct DiskUsage<'a> {
    numbers: HashSet<i64>,
    labels: HashSet<&'a str>,
    extents: Vec<Range<i64>>,
}

impl IgnitionValidator {
    pub(super) fn check_devices(&mut self, storage: &RoutedValue<'_>) {
        for disk in storage.list_entries("disks") {
            self.check_disk(&disk);
        }
        for array in storage.list_entries("raid") {
            self.check_raid(&array);
        }
        for filesystem in storage.list_entries("filesystems") {
            if self.version.is_v2() {
                self.check_spec_2_filesystem(&filesystem)
            } else {
                self.check_spec_3_filesystem(&filesystem)
            }
        }
        for volume in storage.list_entries("luks") {
            self.check_luks(&volume);
        }
    }

    fn check_disk(&mut self, disk: &RoutedValue<'_>) {
        self.check_absolute_path(disk, "device");
        let mut usage = DiskUsage::default();
        let are_all_numbered = disk.list_entries("partitions").all(|partition| partition.is_set("number"));
        for partition in disk.list_entries("partitions") {
            self.check_partition_identifiers(&partition, &mut usage);
            self.check_partition_extent(&partition, &mut usage);
            if self.version.is_v2() {
                continue;
            }
            self.check_spec_3_partition_label(&partition, &mut usage);
            if partition.tree.get("shouldExist").as_bool() == Some(false) {
                self.check_deleted_partition(&partition);
                let rule = "false needs a number on every partition of the disk";
                self.refuse_if(!are_all_numbered, &partition, "shouldExist", rule);
            }
        }
    }

    fn check_partition_identifiers(&mut self, partition: &RoutedValue<'_>, usage: &mut DiskUsage<'_>) {
        // In spec 3 the number is the list's key, so the check for repeated keys covers it.
        if let Some(number) = partition.tree.get("number").as_int() {
            let is_repeated = !usage.numbers.insert(number);
            self.refuse_if(is_repeated && self.version.is_v2(), partition, "number", "is used twice on this disk");
        }
        let is_too_long = partition.tree.get("label").as_str().is_some_and(|label| label.len() > 36);
        self.refuse_if(is_too_long, partition, "label", "is longer than 36 bytes");
        for key in ["guid", "typeGuid"] {
            self.refuse_if(!is_empty_or_guid(partition.text(key)), partition, key, "is not a GUID");
        }
    }

    /// Checks where a partition lies, if it says both where it starts and how large it is.
    fn check_partition_extent(&mut self, partition: &RoutedValue<'_>, usage: &mut DiskUsage<'_>) {
        let is_spec_2 = self.version.is_v2();
        let start_key = if is_spec_2 { "start" } else { "startMiB" };
        let Some(start @ 1..) = partition.tree.get(start_key).as_int() else { return };
        let size = if is_spec_2 {
            partition.tree.get("size").as_int().or(Some(0))
        } else {
            partition.tree.get("sizeMiB").as_int()
        };
        let Some(size) = size else { return };
        let end = start.saturating_add(size.max(1));
        let overlaps = usage.extents.iter().any(|other| start < other.end && other.start < end);
        self.refuse_if(overlaps, partition, start_key, "overlaps another partition");
        self.refuse_if(is_spec_2 && start % 2048 != 0, partition, start_key, "must be a multiple of 2048");
        usage.extents.push(start..end);
    }

    fn check_spec_3_partition_label<'a>(&mut self, partition: &RoutedValue<'a>, usage: &mut DiskUsage<'a>) {
        let Some(label) = partition.tree.get("label").as_str() else {
            return self.refuse_if(!partition.tree.has("number"), partition, "", "needs a number or a label");
        };
        let is_repeated = !usage.labels.insert(label);
        let rule = "must be unique on its disk and have no colon";
        self.refuse_if(is_repeated || label.contains(':'), partition, "label", rule);
    }

    /// Checks a partition that has `shouldExist: false`.
    fn check_deleted_partition(&mut self, partition: &RoutedValue<'_>) {
        let has_place_or_label = ["startMiB", "sizeMiB", "label"].iter().any(|key| partition.tree.has(key));
        let has_guid = partition.is_set("guid") || partition.is_set("typeGuid");
        let rule = "false excludes a label, start, size or GUID";
        self.refuse_if(has_place_or_label || has_guid, partition, "shouldExist", rule);
    }

    fn check_raid(&mut self, array: &RoutedValue<'_>) {
        let level = array.text("level");
        if UNMIRRORED_LEVELS.contains(&level) {
            self.refuse_if(array.is_set("spares"), array, "spares", "this RAID level has no spares");
        } else {
            self.refuse_if(!REDUNDANT_LEVELS.contains(&level), array, "level", "is not a RAID level");
        }
        let needs_devices = !self.version.is_v2() && self.release.has(ReleaseFeature::STRICT_STORAGE_CHECKS);
        self.refuse_if(needs_devices && !array.is_set("devices"), array, "devices", "needs at least one device");
        let is_unclean = |device: &str| !self.version.is_v2() && paths::clean(device) != device;
        let is_wrong = array.tree.get("devices").strings().any(|device| !device.starts_with('/') || is_unclean(device));
        self.refuse_if(is_wrong, array, "devices", "must be absolute, clean paths");
    }

    fn check_format_and_label(&mut self, at: &RoutedValue<'_>) {
        let format = at.text("format");
        match LONGEST_LABELS.iter().find(|(name, _)| *name == format) {
            Some((_, longest)) => {
                let rule = format!("is longer than the {longest} bytes that {format} allows");
                self.refuse_if(at.text("label").len() > *longest, at, "label", &rule);
            }
            None => {
                let is_allowed = format == "none" && self.version >= SpecVersion::V3_3;
                self.refuse_if(!is_allowed, at, "format", "must be ext4, btrfs, xfs, swap or vfat");
            }
        }
    }

    fn check_spec_2_filesystem(&mut self, filesystem: &RoutedValue<'_>) {
        let has_mount = filesystem.tree.has("mount");
        let has_path = filesystem.tree.has("path");
        self.refuse_if(has_mount == has_path, filesystem, "", "needs exactly one of mount and path");
        if has_path {
            self.check_absolute_path(filesystem, "path");
        }
        if has_mount {
            let mount = filesystem.child("mount");
            self.check_absolute_path(&mount, "device");
            self.check_format_and_label(&mount);
            let has_newer_fields = mount.is_set("wipeFilesystem") || mount.is_set("options");
            let conflicts = mount.tree.has("create") && has_newer_fields;
            self.refuse_if(conflicts, &mount, "create", "excludes wipeFilesystem and options");
        }
    }

    fn check_spec_3_filesystem(&mut self, filesystem: &RoutedValue<'_>) {
        self.check_absolute_path(filesystem, "device");
        if filesystem.is_set("path") {
            self.check_absolute_path(filesystem, "path");
        }
        if filesystem.is_set("format") {
            return self.check_format_and_label(filesystem);
        }
        let mut needs_format = ["path", "label", "uuid", "options"].iter().any(|key| filesystem.is_set(key));
        if self.release.has(ReleaseFeature::STRICT_STORAGE_CHECKS) {
            needs_format |= filesystem.is_set("mountOptions") || filesystem.is_set("wipeFilesystem");
        }
        self.refuse_if(needs_format, filesystem, "format", "is required by the other fields");
    }

    fn check_luks(&mut self, volume: &RoutedValue<'_>) {
        self.check_absolute_path(volume, "device");
        self.refuse_if(volume.text("name").contains('/'), volume, "name", "may not hold a slash");
        self.refuse_if(volume.text("label").len() > 47, volume, "label", "is longer than 47 bytes");
        self.check_resource(&volume.child("keyFile"), SpecVersion::V3_0);
        for tang in volume.list_entries("clevis.tang") {
            self.refuse_if(!url::is_http(tang.text("url")), &tang, "url", "must be an http or https URL");
            self.refuse_if(!tang.is_set("thumbprint"), &tang, "thumbprint", "is required");
            let is_wrong = tang.is_set("advertisement") && json::parse(tang.text("advertisement")).is_err();
            self.refuse_if(is_wrong, &tang, "advertisement", "must be JSON");
        }
        let custom = volume.child("clevis.custom");
        let is_from_3_3 = self.version >= SpecVersion::V3_3;
        let needs_network = is_from_3_3 && custom.is_set("needsNetwork");
        if custom.is_set("pin") || custom.is_set("config") || needs_network {
            let is_complete = matches!(custom.text("pin"), "tpm2" | "tang" | "sss") && custom.is_set("config");
            self.refuse_if(!is_complete, &custom, "", "needs a config and the pin tpm2, tang or sss");
        }
        let has_custom = if is_from_3_3 { custom.is_set("pin") } else { custom.tree.is_map() };
        let has_standard = ["clevis.tang", "clevis.tpm2", "clevis.threshold"].iter().any(|route| volume.is_set(route));
        self.refuse_if(has_custom && has_standard, &custom, "", "excludes tang, tpm2 and threshold");
        let has_other_key = has_custom || has_standard || volume.is_set("keyFile.source");
        self.refuse_if(volume.is_set("cex.enabled") && has_other_key, volume, "cex", "excludes clevis and a key file");
    }
}

fn is_empty_or_guid(text: &str) -> bool {
    if text.is_empty() {
        return true;
    }
    let has_guid_groups = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    has_guid_groups && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
