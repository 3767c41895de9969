//! This file compares systemd units and their drop-ins with the disk, as the daemon's `checkV3Unit` and `checkV3Dropin`
//! do. Of a unit without contents, the daemon checks only the drop-ins.

use std::collections::{HashMap, HashSet};

use super::disk::{FileDifference, PathState, SpecEntries, SpecEntryPair, WantedBytes, describe_item};
use super::{DriftCheck, DriftRemark};
use crate::input::node_tree::{NodeTree, NodeTreeItem, PathLookup, TreeExtent};
use crate::model::caveat::DriftObstacle;
use crate::model::ignition::{IgnitionConfig, IgnitionUnit, UNITS};
use crate::model::paths::{self, UNIT_DIRECTORY};
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::model::words::distinct;

/// The paths to which the config writes units and drop-ins.
pub fn written_paths(config: IgnitionConfig<'_>) -> HashSet<String> {
    let mut paths = HashSet::new();
    for unit in config.units() {
        if unit.0.has("contents") {
            paths.insert(unit.path());
        }
        paths.extend(unit.dropins().filter(|dropin| dropin.0.has("contents")).map(|dropin| unit.dropin_path(dropin)));
    }
    paths
}

/// What a node's file system shows about which units are enabled.
struct UnitEnablement {
    /// The state of each unit according to `systemctl list-unit-files`, which a sosreport includes.
    listed_states: HashMap<String, String>,
    /// The units that a directory such as `multi-user.target.wants` links to. A copy may have lost all its links.
    linked: HashSet<String>,
}

impl UnitEnablement {
    fn from_tree(tree: &NodeTree) -> Self {
        let listing = tree.read_text("/sos_commands/systemd/systemctl_list-unit-files").unwrap_or_default();
        let mut listed_states = HashMap::new();
        for line in listing.lines() {
            let mut words = line.split_whitespace();
            if let Some((unit, state)) = words.next().zip(words.next()) {
                listed_states.insert(unit.to_owned(), state.to_owned());
            }
        }
        let mut folders = tree.list(UNIT_DIRECTORY);
        folders.retain(|name| matches!(paths::extension(name), "wants" | "requires" | "upholds"));
        let linked = folders.iter().flat_map(|folder| tree.list(&format!("{UNIT_DIRECTORY}/{folder}"))).collect();
        Self { listed_states, linked }
    }

    fn is_known(&self) -> bool {
        !self.listed_states.is_empty() || !self.linked.is_empty()
    }

    fn is_enabled(&self, name: &str) -> bool {
        match self.listed_states.get(name) {
            Some(state) => matches!(state.as_str(), "enabled" | "enabled-runtime"),
            None => self.linked.contains(name),
        }
    }

    /// Whether the unit is known to be disabled. A static unit is neither enabled nor disabled.
    fn is_disabled(&self, name: &str, contents: &str) -> bool {
        match self.listed_states.get(name) {
            Some(state) => matches!(state.as_str(), "disabled" | "masked" | "masked-runtime"),
            None => !self.linked.is_empty() && !self.linked.contains(name) && is_installable(name, contents),
        }
    }
}

/// Whether enabling the unit would make a link under its own name. That is not so for a template or a static unit.
fn is_installable(name: &str, contents: &str) -> bool {
    const INSTALL_KEYS: [&str; 3] = ["WantedBy", "RequiredBy", "UpheldBy"];
    let mut settings = contents.lines().filter_map(|line| line.split_once('='));
    !name.contains("@.") && settings.any(|(key, value)| INSTALL_KEYS.contains(&key.trim()) && !value.trim().is_empty())
}

/// The value of a boolean field of a unit, from the last of its `entries` that sets it.
fn last_flag(entries: &[IgnitionUnit<'_>], key: &str) -> Option<bool> {
    entries.iter().rev().find_map(|unit| unit.0.get(key).as_bool())
}

/// The `contents` of an Ignition unit entry that holds `bytes`.
fn unit_contents(bytes: &[u8]) -> JsonTree {
    String::from_utf8_lossy(bytes).as_ref().into()
}

impl DriftCheck<'_> {
    /// Compares all units of the config, with their drop-ins.
    pub(super) fn check_units(&mut self, config: IgnitionConfig<'_>) {
        let enablement = UnitEnablement::from_tree(self.tree);
        // Spec 2 may list a unit several times: later fields win, and drop-ins add up.
        let mut entries_by_name: HashMap<&str, Vec<IgnitionUnit<'_>>> = HashMap::new();
        for unit in config.units() {
            entries_by_name.entry(unit.name()).or_default().push(unit);
        }
        let mut differing = SpecEntries::default();
        for name in distinct(config.units().map(IgnitionUnit::name)) {
            let entries = entries_by_name.remove(name).unwrap_or_default();
            let mut pair = self.compare_unit(name, &entries, &enablement);
            let dropins = self.compare_dropins(&entries);
            if dropins.is_empty() {
                pair.set("name", name);
            } else {
                let is_unit_missing = pair.wanted.is_some() && pair.found.is_none();
                pair.set_differing("name", name.into(), name.into());
                pair.set_differing("dropins", JsonTree::list(dropins.wanted), JsonTree::list(dropins.found));
                // The disk's side now has an entry for the sake of the drop-ins, which would hide the missing unit.
                if is_unit_missing {
                    pair.set_differing("type", "a regular file".into(), "missing".into());
                }
            }
            differing.push(pair);
        }
        self.record_differences(UNITS, differing);
        let sets_enablement = config.units().any(|unit| unit.0.has("enabled") && unit.contents().is_some());
        if sets_enablement && !enablement.is_known() && self.release.has(ReleaseFeature::VALIDATES_ENABLEMENT) {
            self.drift.not_shown.push("which units are enabled".to_owned());
        }
    }

    /// The bytes that the config wants in a unit or drop-in.
    fn wanted_unit_bytes(&self, entry: IgnitionUnit<'_>) -> WantedBytes {
        let contents = entry.0.get("contents");
        if self.is_redacted(contents) { Err(DriftObstacle::RedactedInConfig) } else { Ok(contents.text().into()) }
    }

    /// Compares the unit's own file, its mask and its enablement. `entries` are all its entries in the config.
    fn compare_unit(&mut self, name: &str, entries: &[IgnitionUnit<'_>], enablement: &UnitEnablement) -> SpecEntryPair {
        let is_masked = last_flag(entries, "mask") == Some(true);
        // Spec 2 has an older field, `enable`, which can only switch a unit on.
        let wants_enabled = last_flag(entries, "enabled").or(last_flag(entries, "enable").filter(|on| *on));
        let written = entries.iter().copied().rfind(|unit| !unit.0.get("contents").is_zero());
        let contents = written.and_then(|unit| unit.contents()).unwrap_or_default();
        let is_wrongly_disabled = !is_masked && wants_enabled == Some(true) && enablement.is_disabled(name, contents);
        let is_wrongly_enabled = !is_masked && wants_enabled == Some(false) && enablement.is_enabled(name);
        let validates_enablement = written.is_some() && self.release.has(ReleaseFeature::VALIDATES_ENABLEMENT);
        if is_wrongly_disabled && !validates_enablement {
            self.drift.unvalidated.push(DriftRemark::new(name, "is not enabled, although the config enables it"));
        }
        if is_wrongly_enabled && !validates_enablement {
            self.drift.unvalidated.push(DriftRemark::new(name, "is enabled, although the config disables it"));
        }
        let Some(unit) = written else {
            if is_masked {
                self.check_mask_without_contents(name);
            }
            return SpecEntryPair::default();
        };
        let difference = if is_masked {
            self.compare_mask(unit)
        } else {
            self.compare_file(&unit.path(), None, self.wanted_unit_bytes(unit))
        };
        let mut pair = match &difference {
            Some(FileDifference::WrongType(found)) if is_masked => {
                SpecEntryPair::from_types("a link to /dev/null", found)
            }
            Some(difference) => difference.to_spec_entries(unit_contents),
            None => SpecEntryPair::default(),
        };
        let has_wrong_state = is_wrongly_disabled || is_wrongly_enabled;
        if has_wrong_state && validates_enablement && !matches!(difference, Some(FileDifference::Missing)) {
            let is_enabled = is_wrongly_enabled;
            pair.set_differing("enabled", (!is_enabled).into(), is_enabled.into());
        }
        pair
    }

    /// Whether `item` is a link to `/dev/null`, which is how systemd masks a unit.
    fn is_mask(&self, item: &NodeTreeItem) -> bool {
        let NodeTreeItem::Link(target) = item else { return false };
        // sos makes every link relative.
        let is_rewritten_by_sos = self.tree.extent == TreeExtent::Sosreport && target.ends_with("dev/null");
        is_rewritten_by_sos
            || target == "/dev/null"
            || paths::clean(&format!("{UNIT_DIRECTORY}/{target}")) == "/dev/null"
    }

    /// Compares a unit that has contents and that the config masks.
    fn compare_mask(&mut self, unit: IgnitionUnit<'_>) -> Option<FileDifference> {
        let path = unit.path();
        let item = match self.look_up(&path) {
            PathState::Present { item, .. } => item,
            PathState::Missing => return Some(FileDifference::Missing),
            PathState::Unknown => return None,
        };
        if self.is_mask(&item) {
            if self.release.has(ReleaseFeature::VALIDATES_MASKED_UNIT_AS_FILE) {
                let text =
                    "masked, as the config says; but this release's daemon fails on any masked unit that has contents";
                return Some(FileDifference::WrongType(text.to_owned()));
            }
            self.drift.compared_count += 1;
            return None;
        }
        // `extract` makes no links, and writes the unit's contents instead.
        if matches!(item, NodeTreeItem::File { .. }) && self.is_likely_extracted() {
            return self.compare_file(&path, None, self.wanted_unit_bytes(unit));
        }
        Some(FileDifference::WrongType(describe_item(&item)))
    }

    /// Remarks on a unit without contents that is not masked as the config says. The daemon does not notice that.
    fn check_mask_without_contents(&mut self, name: &str) {
        let lacks_mask = match self.tree.find(&format!("{UNIT_DIRECTORY}/{name}")) {
            PathLookup::Found(_, item) => !self.is_mask(&item),
            PathLookup::Missing => true,
            PathLookup::NotCollected | PathLookup::Unreadable(_) => false,
        };
        if lacks_mask && !self.is_likely_extracted() {
            self.drift.unvalidated.push(DriftRemark::new(name, "is not masked, although the config masks it"));
        }
    }

    /// Compares the drop-ins in one unit's `entries`, and notes the other drop-ins that the disk has for it.
    fn compare_dropins(&mut self, entries: &[IgnitionUnit<'_>]) -> SpecEntries {
        let mut differing = SpecEntries::default();
        let Some(unit) = entries.first() else { return differing };
        // Of several drop-ins with one name, the last wins.
        let mut names = HashSet::new();
        let mut last_first = Vec::new();
        for dropin in entries.iter().flat_map(|entry| entry.dropins()).rev() {
            let is_last_of_name = names.insert(dropin.name());
            if is_last_of_name {
                last_first.push(dropin);
            }
        }
        let empty_may_be_absent = self.release.has(ReleaseFeature::ALLOWS_ABSENT_EMPTY_DROPIN) || self.may_be_extracted;
        for dropin in last_first.into_iter().rev() {
            let path = unit.dropin_path(dropin);
            if empty_may_be_absent && dropin.0.get("contents").is_zero() && !self.tree.has(&path) {
                continue;
            }
            if let Some(difference) = self.compare_file(&path, None, self.wanted_unit_bytes(dropin)) {
                let mut pair = difference.to_spec_entries(unit_contents);
                pair.set("name", dropin.name());
                differing.push(pair);
            }
        }
        let folder = format!("{}.d", unit.path());
        for name in self.tree.list(&folder) {
            if name.ends_with(".conf") && !names.contains(name.as_str()) {
                self.extra_dropins.push(format!("{folder}/{name}"));
            }
        }
        differing
    }
}
