//! The rule for a file system, RAID array, LUKS volume or unit that names a device which no config makes.
//!
//! A disk may come with partitions and volumes, so the finding is never certain. A partition label is reported unless a
//! script mentions it. LVM, multipath and the OS make devices of the other kinds, so one of those is reported only if
//! the configs make another of its kind that nothing uses.

use super::{NodeFiles, units};
use crate::check::catalogue::Rule;
use crate::check::context::ManifestUse;
use crate::check::finding::FindingList;
use crate::content::secrets::{InputStr, InputText};
use crate::input::site::IGNITION_OVERRIDE;
use crate::model::ignition::IgnitionConfig;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;
use crate::model::words::join_with_and;

/// The labels of the partitions and file systems, and the name of the LUKS volume, that RHCOS brings itself.
const STOCK_NAMES: [&str; 8] =
    ["BIOS-BOOT", "EFI-SYSTEM", "PowerPC-PReP-boot", "reserved", "boot", "root", "luks_root", "crypt_rootfs"];

/// A kind of device that a config makes under a name of its own choice.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DeviceKind {
    Partition,
    FileSystem,
    RaidArray,
    LuksVolume,
}

/// The ways to name a device of each kind, in a path or as `mount` takes it.
const DEVICE_PREFIXES: [(&str, DeviceKind); 8] = [
    ("/dev/disk/by-partlabel/", DeviceKind::Partition),
    ("PARTLABEL=", DeviceKind::Partition),
    ("/dev/disk/by-label/", DeviceKind::FileSystem),
    ("LABEL=", DeviceKind::FileSystem),
    ("/dev/md/", DeviceKind::RaidArray),
    ("/dev/disk/by-id/md-name-any:", DeviceKind::RaidArray),
    ("/dev/mapper/", DeviceKind::LuksVolume),
    ("/dev/disk/by-id/dm-name-", DeviceKind::LuksVolume),
];

impl DeviceKind {
    fn noun(self) -> &'static str {
        match self {
            Self::Partition => "partition with the label",
            Self::FileSystem => "file system with the label",
            Self::RaidArray => "RAID array with the name",
            Self::LuksVolume => "LUKS volume with the name",
        }
    }

    /// Returns the entries of `storage` that make a device of this kind, each with the device's name.
    fn made_in(self, storage: &JsonTree) -> Vec<(InputStr<'_>, &JsonTree)> {
        let list = |key| storage.get(key).items().iter();
        let (entries, key): (Vec<&JsonTree>, _) = match self {
            Self::Partition => (list("disks").flat_map(|disk| disk.get("partitions").items()).collect(), "label"),
            Self::FileSystem => (list("filesystems").map(file_system_settings).chain(list("luks")).collect(), "label"),
            Self::RaidArray => (list("raid").collect(), "name"),
            Self::LuksVolume => (list("luks").collect(), "name"),
        };
        let kept = entries.into_iter().filter(|entry| entry.get("shouldExist").as_bool() != Some(false));
        kept.filter_map(|entry| Some((entry.get(key).non_empty()?.into(), entry))).collect()
    }
}

/// Returns the map that holds a file system's device and label. Spec 2 has them under `mount`.
fn file_system_settings(entry: &JsonTree) -> &JsonTree {
    entry.find("mount").unwrap_or(entry)
}

/// One place in which a config names a device.
struct DeviceUse<'a> {
    device: InputText,
    /// What uses the device, as the subject of a sentence.
    user: String,
    /// The path of the unit that uses the device. It is empty if Ignition uses it.
    unit_path: &'a str,
    config: &'a KubeObject,
    line: u32,
}

impl DeviceUse<'_> {
    /// Returns the kind and name of the device, if it is named in a way that a config can bring about.
    fn named_device(&self) -> Option<(DeviceKind, InputText)> {
        let (kind, name) = DEVICE_PREFIXES
            .iter()
            .find_map(|(prefix, kind)| Some((*kind, self.device.borrowed().strip_prefix(prefix)?)))?;
        // udev writes these two characters of a label as escapes.
        Some((kind, name.map(|name| name.trim_matches('"').replace("\\x20", " ").replace("\\x2f", "/"))))
    }
}

pub fn check(node: &NodeFiles<'_>, findings: &mut FindingList) {
    let uses = device_uses(node);
    for device_use in uses.iter().filter(|device_use| node.judges(device_use.config)) {
        let Some((kind, name)) = device_use.named_device() else { continue };
        let name = name.borrowed();
        let made = kind.made_in(node.merged.0.get("storage"));
        let is_made = name.is_among(STOCK_NAMES) || made.iter().any(|(made_name, _)| *made_name == name);
        let is_computed = name.contains("%") || name.contains("$") || super::has_template_marks(name);
        if is_made || is_computed {
            continue;
        }
        let unused: Vec<String> = made
            .iter()
            .filter(|(name, entry)| !is_used(kind, *name, entry, &uses))
            .map(|(name, _)| name.shortened().to_string())
            .collect();
        let is_suspect = kind == DeviceKind::Partition || !unused.is_empty();
        if is_suspect && !may_be_made_elsewhere(node, kind, name, &uses) {
            report_absent_device(device_use, kind, name, &unused, findings);
        }
    }
}

/// Returns every place in which the pool's configs name a device.
fn device_uses<'a>(node: &'a NodeFiles<'_>) -> Vec<DeviceUse<'a>> {
    let mut uses = Vec::new();
    for source in node.sources {
        let Some(config) = source.converted.config.as_ref().map(IgnitionConfig) else { continue };
        let list = |key| config.0.get("storage").get(key).items().iter();
        let file_systems =
            list("filesystems").map(|entry| ("a file system", file_system_settings(entry).get("device")));
        let volumes = list("luks").map(|entry| ("a LUKS volume", entry.get("device")));
        let members =
            list("raid").flat_map(|entry| entry.get("devices").items()).map(|device| ("a RAID array", device));
        for (user, device) in file_systems.chain(volumes).chain(members) {
            uses.push(DeviceUse {
                device: device.text().to_owned().into(),
                user: user.to_owned(),
                unit_path: "",
                config: &source.object,
                line: device.line,
            });
        }
    }
    for (file, device) in units::mounted_devices(node) {
        let user = file.target.to_string();
        uses.push(DeviceUse {
            device,
            user,
            unit_path: &file.path,
            config: &file.entry.source,
            line: file.entry.line(),
        });
    }
    uses
}

/// Whether something uses the device that `entry` makes. A unit may also mount a file system by the device it is on.
fn is_used(kind: DeviceKind, name: InputStr<'_>, entry: &JsonTree, uses: &[DeviceUse<'_>]) -> bool {
    let is_used_by_name = uses.iter().any(|other| other.named_device() == Some((kind, name.to_text())));
    let is_mounted = uses.iter().any(|other| !other.unit_path.is_empty() && other.device == entry.get("device").text());
    name.is_among(STOCK_NAMES) || is_used_by_name || (kind == DeviceKind::FileSystem && is_mounted)
}

/// Whether something that is not among the node's sources may make the device. A ZTP site's nodes get both its manifests
/// and an Ignition override, and a script or service may partition a disk itself.
/// Scripts run after Ignition, so they cannot make a device that Ignition waits for.
fn may_be_made_elsewhere(node: &NodeFiles<'_>, kind: DeviceKind, name: InputStr<'_>, uses: &[DeviceUse<'_>]) -> bool {
    if let ManifestUse::Site(site) = node.context.mode {
        let mut manifests = site.manifests.iter().map(|manifest| IgnitionConfig::from_spec(manifest.spec()).0);
        let makes_device =
            |config: &JsonTree| kind.made_in(config.get("storage")).iter().any(|(made, _)| *made == name);
        if node.judges(&site.object) && manifests.any(makes_device) {
            return true;
        }
        let quoted_name = name.map(|name| format!("\"{name}\""));
        let mut holders = site.nodes().iter().chain([&site.settings]);
        if holders.any(|holder| holder.get(IGNITION_OVERRIDE).text().contains(quoted_name.for_parsing())) {
            return true;
        }
    }
    let mut own_uses =
        uses.iter().filter(|other| other.named_device().is_some_and(|(_, other)| other.borrowed() == name));
    if own_uses.any(|other| other.unit_path.is_empty()) {
        return false;
    }
    let mut others =
        node.files.values().filter(|file| !file.is_stock() && !uses.iter().any(|other| other.unit_path == file.path));
    others.any(|file| file.text().is_some_and(|text| text.contains(name.for_parsing())))
}

fn report_absent_device(
    device_use: &DeviceUse<'_>,
    kind: DeviceKind,
    name: InputStr<'_>,
    unused: &[String],
    findings: &mut FindingList,
) {
    let DeviceUse { device, user, unit_path, config, line } = device_use;
    let instead = if unused.is_empty() { String::new() } else { format!(", only {}", join_with_and(unused, 3)) };
    let consequence = if unit_path.is_empty() { "the first boot fails" } else { "the unit waits for it in vain" };
    let message = format!(
        "{user} uses {}, but no config makes a {} {}{instead}. Unless the disk has it already, {consequence}",
        device.shortened(),
        kind.noun(),
        name.shortened()
    );
    findings.on_line(Rule::AbsentDevice, config, &format!("the device {device}"), *line, message);
}
