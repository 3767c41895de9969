//! This file reads two specs as the daemon holds them, in its own Ignition version, and compares them field by field.
//!
//! It corresponds to the daemon's `newMachineConfigDiff`.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::ReasonedAction;
use crate::content::redaction;
use crate::model::ignition::{FILES, IgnitionConfig, IgnitionFile, SpecVersion, UNITS};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::convert::{convert, restore_empty_lists};
use crate::render::decode::IgnitionDecoder;
use crate::render::refusal::FieldFault;

/// The old and the new spec of an update, converted as the daemon of one release converts them.
pub(super) struct DaemonConfigDiff {
    release: Release,
    pub old: JsonTree,
    pub new: JsonTree,
    /// The paths of the files whose entries differ, sorted.
    pub changed_files: Vec<String>,
    /// The reason why the daemon does not accept the new config at all, if it does not.
    pub fault: Option<FieldFault>,
    /// What the change to `registries.conf` does. It is cached, because the file may have thousands of entries and
    /// several releases judge it alike.
    pub registries_action: OnceCell<ReasonedAction>,
}

impl DaemonConfigDiff {
    /// Converts the old and the new spec, which come from `abridge_specs`.
    pub fn new(specs: &[JsonTree; 2], release: Release) -> Self {
        let [(old, _), (new, fault)] = specs.each_ref().map(|spec| read_as_daemon(spec, release));
        Self {
            release,
            changed_files: changed_keys_between(&old, &new, FILES, "path"),
            old,
            new,
            fault,
            registries_action: OnceCell::new(),
        }
    }

    /// Whether `release` reads the two configs, and `registries.conf` in them, as the release of this diff does.
    pub fn is_same_in(&self, release: Release) -> bool {
        const READING_FEATURES: [ReleaseFeature; 8] = [
            ReleaseFeature::TYPED_CONFIG,
            ReleaseFeature::DROPS_REPEATED_SSH_KEYS,
            ReleaseFeature::REFUSES_SPECIAL_FILE_MODES,
            ReleaseFeature::CLEARS_SPECIAL_MODE_BITS,
            ReleaseFeature::STRICT_STORAGE_CHECKS,
            ReleaseFeature::DAEMON_KNOWS_REGISTRIES_BY_PREFIX,
            ReleaseFeature::DAEMON_PASSES_UNCHANGED_REGISTRIES,
            ReleaseFeature::MIRROR_SETS,
        ];
        self.release.written_spec() == release.written_spec()
            && self.release.newest_accepted_spec() == release.newest_accepted_spec()
            && READING_FEATURES.into_iter().all(|feature| self.release.has(feature) == release.has(feature))
    }

    /// Whether a part of the Ignition config differs, even if only in order, or as an empty list does from none.
    pub fn differs(&self, route: &str) -> bool {
        self.old.get("config").at(route) != self.new.get("config").at(route)
    }

    /// Returns the sorted keys of the entries of `list` that differ. `key` is the field that identifies an entry.
    pub fn changed_keys(&self, list: &str, key: &str) -> Vec<String> {
        changed_keys_between(&self.old, &self.new, list, key)
    }
}

fn changed_keys_between(old: &JsonTree, new: &JsonTree, list: &str, key: &str) -> Vec<String> {
    let mut entries: BTreeMap<&str, [Vec<&JsonTree>; 2]> = BTreeMap::new();
    for (side, spec) in [old, new].into_iter().enumerate() {
        for entry in spec.get("config").at(list).items() {
            entries.entry(entry.get(key).text()).or_default()[side].push(entry);
        }
    }
    entries.into_iter().filter(|(_, [old, new])| old != new).map(|(key, _)| key.to_owned()).collect()
}

/// Returns `spec` with its config converted, and the reason if the daemon does not accept it. Such a config is still
/// decoded as far as it goes, so that its changes can be named.
fn read_as_daemon(spec: &JsonTree, release: Release) -> (JsonTree, Option<FieldFault>) {
    let mut raw = spec.get("config").clone();
    let version = IgnitionConfig(&raw).version();
    if release.has(ReleaseFeature::LOWERS_FROM_NEWER_SPEC) {
        raw.remove("kernelArguments");
    }
    let (mut config, fault) = match (convert(&raw, release), version) {
        (Ok(converted), _) => (converted.config.unwrap_or_default(), None),
        (Err(_), None) => (raw.clone(), None),
        (Err(faults), Some(version)) => {
            let decoded = IgnitionDecoder::new(version).decode(&raw).unwrap_or_else(|_| raw.clone());
            // A version that is too new says more about the release that was assumed than about the change.
            let is_judged = version <= release.newest_accepted_spec() && redaction::detect_in_spec(spec).is_none();
            (decoded, if is_judged { faults.into_iter().next() } else { None })
        }
    };
    if let Some(version) = version.filter(|version| !version.is_v2() && !release.written_spec().is_v2()) {
        restore_empty_lists(&mut config, &raw, version);
    }
    let mut spec = spec.clone();
    spec.set("config", config);
    (spec, fault)
}

/// Returns two small specs with the same impact, so that judging them costs little however many releases fit.
pub fn abridge_specs(old: &JsonTree, new: &JsonTree) -> [JsonTree; 2] {
    let mut specs = [old.clone(), new.clone()];
    let [old_is_v2, new_is_v2] =
        [old, new].map(|spec| IgnitionConfig::from_spec(spec).version().map(SpecVersion::is_v2));
    // Between spec 2 and spec 3, entries that are written alike may still convert differently.
    if old_is_v2 == new_is_v2 {
        remove_unchanged_entries(&mut specs);
    }
    replace_payloads_by_numbers(&mut specs);
    specs
}

/// Removes the files that are the same in both specs, and the units if all of them are.
fn remove_unchanged_entries(specs: &mut [JsonTree; 2]) {
    let [old, new] = &*specs;
    let changed_paths: HashSet<String> = changed_keys_between(old, new, FILES, "path").into_iter().collect();
    let has_same_units = old.get("config").at(UNITS) == new.get("config").at(UNITS);
    for config in specs.iter_mut().filter_map(|spec| spec.find_mut("config")) {
        if let Some(files) = config.at_mut(FILES).and_then(JsonTree::items_mut) {
            files.retain(|entry| {
                changed_paths.contains(IgnitionFile(entry).path()) || may_be_refused(IgnitionFile(entry))
            });
        }
        if has_same_units {
            config.remove_at(UNITS);
        }
    }
}

/// Gives each distinct `data:` URL a number in place of its payload. The daemon looks only into `registries.conf`.
fn replace_payloads_by_numbers(specs: &mut [JsonTree; 2]) {
    let mut numbers: HashMap<String, usize> = HashMap::new();
    for spec in specs {
        let files = spec
            .items_at_mut("config.storage.files")
            .filter(|file| IgnitionFile(file).path() != paths::REGISTRIES_CONF);
        for source in files.filter_map(|file| file.at_mut("contents.source")) {
            if source.text().starts_with("data:") {
                let next_number = numbers.len();
                let number = numbers.entry(source.text().to_owned()).or_insert(next_number);
                *source = format!("data:,{number}").into();
            }
        }
    }
}

/// Whether the daemon may refuse `file` even if it stays as it was.
fn may_be_refused(file: IgnitionFile<'_>) -> bool {
    file.appends() || file.path() == paths::FORCE_FILE || file.mode().is_some_and(|mode| mode > 0o777)
}
