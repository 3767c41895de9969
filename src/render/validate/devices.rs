//! Rules for disks, RAID, filesystems and LUKS.

use std::collections::HashSet;

use super::{At, Validator, url};
use crate::content::json;
use crate::model::ignition::SpecVersion;
use crate::model::paths;
use crate::model::release::Feature;

const UNMIRRORED_LEVELS: [&str; 4] = ["linear", "raid0", "0", "stripe"];
const REDUNDANT_LEVELS: [&str; 11] = ["raid1", "1", "mirror", "raid4", "4", "raid5", "5", "raid6", "6", "raid10", "10"];
const LONGEST_LABELS: [(&str, usize); 5] = [("ext4", 16), ("btrfs", 256), ("xfs", 12), ("swap", 15), ("vfat", 11)];

impl Validator {
    pub(super) fn devices(&mut self, storage: &At<'_>) {
        storage.each("disks").for_each(|disk| self.disk(&disk));
        storage.each("raid").for_each(|array| self.raid(&array));
        for filesystem in storage.each("filesystems") {
            if self.version.is_v2() { self.filesystem_2(&filesystem) } else { self.filesystem_3(&filesystem) }
        }
        storage.each("luks").for_each(|volume| self.luks(&volume));
    }

    fn disk(&mut self, disk: &At<'_>) {
        self.absolute(disk, "device");
        let (start_key, size_key) = if self.version.is_v2() { ("start", "size") } else { ("startMiB", "sizeMiB") };
        let (mut numbers, mut labels, mut extents) = (HashSet::new(), HashSet::new(), Vec::new());
        let all_numbered = disk.each("partitions").all(|partition| partition.is_set("number"));
        for partition in disk.each("partitions") {
            let (tree, label) = (partition.tree, partition.tree.get("label").as_str());
            let is_repeated = tree.get("number").as_int().is_some_and(|number| !numbers.insert(number));
            self.refuse_if(is_repeated && self.version.is_v2(), &partition, "number", "is used twice on this disk");
            self.refuse_if(label.is_some_and(|label| label.len() > 36), &partition, "label", "is longer than 36 bytes");
            for key in ["guid", "typeGuid"] {
                self.refuse_if(!is_guid(partition.text(key)), &partition, key, "is not a GUID");
            }
            let size = tree.get(size_key).as_int().or(self.version.is_v2().then_some(0));
            if let (Some(start @ 1..), Some(size)) = (tree.get(start_key).as_int(), size) {
                let end = start.saturating_add(size.max(1));
                let overlaps = extents.iter().any(|(other_start, other_end)| start < *other_end && *other_start < end);
                self.refuse_if(overlaps, &partition, start_key, "overlaps another partition");
                self.refuse_if(
                    self.version.is_v2() && start % 2048 != 0,
                    &partition,
                    start_key,
                    "must be a multiple of 2048",
                );
                extents.push((start, end));
            }
            if self.version.is_v2() {
                continue;
            }
            self.refuse_if(!tree.has("number") && label.is_none(), &partition, "", "needs a number or a label");
            let is_wrong = label.is_some_and(|label| label.contains(':') || !labels.insert(label));
            self.refuse_if(is_wrong, &partition, "label", "must be unique on its disk and have no colon");
            if tree.get("shouldExist").as_bool() == Some(false) {
                let is_described = [start_key, size_key, "label"].iter().any(|key| tree.has(key))
                    || partition.is_set("guid")
                    || partition.is_set("typeGuid");
                self.refuse_if(is_described, &partition, "shouldExist", "false excludes a label, start, size or GUID");
                self.refuse_if(
                    !all_numbered,
                    &partition,
                    "shouldExist",
                    "false needs a number on every partition of the disk",
                );
            }
        }
    }

    fn raid(&mut self, array: &At<'_>) {
        let level = array.text("level");
        if UNMIRRORED_LEVELS.contains(&level) {
            self.refuse_if(array.is_set("spares"), array, "spares", "this RAID level has no spares");
        } else {
            self.refuse_if(!REDUNDANT_LEVELS.contains(&level), array, "level", "is not a RAID level");
        }
        let needs_devices = !self.version.is_v2() && self.release.has(Feature::STRICT_STORAGE_CHECKS);
        self.refuse_if(needs_devices && !array.is_set("devices"), array, "devices", "needs at least one device");
        let is_unclean = |device: &str| !self.version.is_v2() && paths::clean(device) != device;
        let is_wrong = array.tree.get("devices").strings().any(|device| !device.starts_with('/') || is_unclean(device));
        self.refuse_if(is_wrong, array, "devices", "must be absolute, clean paths");
    }

    fn format_and_label(&mut self, at: &At<'_>) {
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

    fn filesystem_2(&mut self, filesystem: &At<'_>) {
        let (has_mount, has_path) = (filesystem.tree.has("mount"), filesystem.tree.has("path"));
        self.refuse_if(has_mount == has_path, filesystem, "", "needs exactly one of mount and path");
        if has_path {
            self.absolute(filesystem, "path");
        }
        if has_mount {
            let mount = filesystem.child("mount");
            self.absolute(&mount, "device");
            self.format_and_label(&mount);
            let conflicts = mount.tree.has("create") && (mount.is_set("wipeFilesystem") || mount.is_set("options"));
            self.refuse_if(conflicts, &mount, "create", "excludes wipeFilesystem and options");
        }
    }

    fn filesystem_3(&mut self, filesystem: &At<'_>) {
        self.absolute(filesystem, "device");
        if filesystem.is_set("path") {
            self.absolute(filesystem, "path");
        }
        if filesystem.is_set("format") {
            return self.format_and_label(filesystem);
        }
        let strict =
            ["mountOptions", "wipeFilesystem"].into_iter().filter(|_| self.release.has(Feature::STRICT_STORAGE_CHECKS));
        let needs_format =
            ["path", "label", "uuid", "options"].into_iter().chain(strict).any(|key| filesystem.is_set(key));
        self.refuse_if(needs_format, filesystem, "format", "is required by the other fields");
    }

    fn luks(&mut self, volume: &At<'_>) {
        self.absolute(volume, "device");
        self.refuse_if(volume.text("name").contains('/'), volume, "name", "may not hold a slash");
        self.refuse_if(volume.text("label").len() > 47, volume, "label", "is longer than 47 bytes");
        self.resource(&volume.child("keyFile"), SpecVersion::V3_0);
        for tang in volume.each("clevis.tang") {
            self.refuse_if(!url::is_http(tang.text("url")), &tang, "url", "must be an http or https URL");
            self.refuse_if(!tang.is_set("thumbprint"), &tang, "thumbprint", "is required");
            let is_wrong = tang.is_set("advertisement") && json::parse(tang.text("advertisement")).is_err();
            self.refuse_if(is_wrong, &tang, "advertisement", "must be JSON");
        }
        let custom = volume.child("clevis.custom");
        let is_recent = self.version >= SpecVersion::V3_3;
        if custom.is_set("pin") || custom.is_set("config") || is_recent && custom.is_set("needsNetwork") {
            let is_complete = matches!(custom.text("pin"), "tpm2" | "tang" | "sss") && custom.is_set("config");
            self.refuse_if(!is_complete, &custom, "", "needs a config and the pin tpm2, tang or sss");
        }
        let has_custom = if is_recent { custom.is_set("pin") } else { custom.tree.is_map() };
        let has_standard = ["clevis.tang", "clevis.tpm2", "clevis.threshold"].iter().any(|route| volume.is_set(route));
        self.refuse_if(has_custom && has_standard, &custom, "", "excludes tang, tpm2 and threshold");
        let has_other_key = has_custom || has_standard || volume.is_set("keyFile.source");
        self.refuse_if(volume.is_set("cex.enabled") && has_other_key, volume, "cex", "excludes clevis and a key file");
    }
}

fn is_guid(text: &str) -> bool {
    text.is_empty()
        || text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
            && text.bytes().all(|b| b == b'-' || b.is_ascii_hexdigit())
}
