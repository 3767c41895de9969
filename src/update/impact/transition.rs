//! Two configs as the daemon holds them: in its own Ignition version, and compared field by field.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::Action;
use crate::content::redaction;
use crate::model::ignition::{FILES, File, Ignition, SpecVersion, UNITS};
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::render::convert::{convert, restore_empty_lists};
use crate::render::decode::Decoder;
use crate::render::refusal::Fault;

pub struct Transition {
    release: Release,
    pub old: Tree,
    pub new: Tree,
    /// The paths of the files whose entries differ, sorted.
    pub files: Vec<String>,
    /// Why the daemon does not accept the new config at all.
    pub fault: Option<Fault>,
    /// What `registries.conf` comes to. It may have thousands of entries, and several releases judge it alike.
    pub registries: OnceCell<(Action, String)>,
}

impl Transition {
    /// `specs` come from [`abridged`].
    pub fn of(specs: &[Tree; 2], release: Release) -> Self {
        let [(old, _), (new, fault)] = specs.each_ref().map(|spec| read(spec, release));
        Self { release, files: changed(&old, &new, FILES, "path"), old, new, fault, registries: OnceCell::new() }
    }

    /// Whether `release` reads the two configs, and `registries.conf` in them, in the same way.
    pub fn suits(&self, release: Release) -> bool {
        let way = |release: Release| {
            let features = [
                Feature::TYPED_CONFIG,
                Feature::DROPS_REPEATED_SSH_KEYS,
                Feature::REFUSES_SPECIAL_FILE_MODES,
                Feature::CLEARS_SPECIAL_MODE_BITS,
                Feature::STRICT_STORAGE_CHECKS,
                Feature::DAEMON_KNOWS_REGISTRIES_BY_PREFIX,
                Feature::DAEMON_PASSES_UNCHANGED_REGISTRIES,
                Feature::MIRROR_SETS,
            ];
            (release.written_spec(), release.newest_accepted_spec(), features.map(|feature| release.has(feature)))
        };
        way(self.release) == way(release)
    }

    /// Whether a part of the Ignition config differs, if only in order or as an empty list does from none.
    pub fn differs(&self, route: &str) -> bool {
        self.old.get("config").at(route) != self.new.get("config").at(route)
    }

    /// The keys of a list whose entries differ, sorted.
    pub fn changed(&self, list: &str, key: &str) -> Vec<String> {
        changed(&self.old, &self.new, list, key)
    }
}

fn changed(old: &Tree, new: &Tree, list: &str, key: &str) -> Vec<String> {
    let mut entries: BTreeMap<&str, [Vec<&Tree>; 2]> = BTreeMap::new();
    for (side, spec) in [old, new].into_iter().enumerate() {
        for entry in spec.get("config").at(list).items() {
            entries.entry(entry.get(key).text()).or_default()[side].push(entry);
        }
    }
    entries.into_iter().filter(|(_, [old, new])| old != new).map(|(key, _)| key.to_owned()).collect()
}

/// A config that the release does not accept is still decoded as far as it goes, so that its changes can be named.
fn read(spec: &Tree, release: Release) -> (Tree, Option<Fault>) {
    let mut raw = spec.get("config").clone();
    let version = Ignition(&raw).version();
    if release.has(Feature::LOWERS_FROM_NEWER_SPEC) {
        raw.remove("kernelArguments");
    }
    let (mut config, fault) = match (convert(&raw, release), version) {
        (Ok(converted), _) => (converted.config.unwrap_or_default(), None),
        (Err(_), None) => (raw.clone(), None),
        (Err(faults), Some(version)) => {
            let decoded = Decoder::new(version).decode(&raw).unwrap_or_else(|_| raw.clone());
            // A version that is too new says more about the release that was assumed than about the change.
            let is_judged = version <= release.newest_accepted_spec() && redaction::of_spec(spec).is_none();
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

/// Two small specs with the same impact, so that judging them costs little however many releases fit.
///
/// Entries that stay as they were are left out, and a number stands for each payload that the daemon does not look into.
pub fn abridged(old: &Tree, new: &Tree) -> [Tree; 2] {
    let mut specs = [old.clone(), new.clone()];
    let [old_major, new_major] = [old, new].map(|spec| Ignition::of_spec(spec).version().map(SpecVersion::is_v2));
    if old_major == new_major {
        let changed: HashSet<String> = changed(old, new, FILES, "path").into_iter().collect();
        let has_same_units = old.get("config").at(UNITS) == new.get("config").at(UNITS);
        for config in specs.iter_mut().filter_map(|spec| spec.find_mut("config")) {
            if let Some(files) = config.at_mut(FILES).and_then(Tree::items_mut) {
                files.retain(|entry| changed.contains(File(entry).path()) || may_be_refused(File(entry)));
            }
            if has_same_units {
                config.remove_at(UNITS);
            }
        }
    }
    let mut numbers: HashMap<String, usize> = HashMap::new();
    for spec in &mut specs {
        let files = spec.each_mut("config.storage.files").filter(|file| File(file).path() != paths::REGISTRIES_CONF);
        for source in files.filter_map(|file| file.at_mut("contents.source")) {
            if source.text().starts_with("data:") {
                let next = numbers.len();
                *source = format!("data:,{}", numbers.entry(source.text().to_owned()).or_insert(next)).into();
            }
        }
    }
    specs
}

/// The daemon refuses these even if they stay as they were.
fn may_be_refused(file: File<'_>) -> bool {
    file.appends() || file.path() == paths::FORCE_FILE || file.mode().is_some_and(|mode| mode > 0o777)
}
