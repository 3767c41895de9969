//! What moving from one render to another does to a running node.
//!
//! The daemon compares entries and not what they decode to, so a file that was only encoded anew still counts.

mod policy;
mod reconcile;
mod registries;

use std::collections::BTreeMap;

use super::filter::Filter;
use crate::content::payload;
use crate::model::ignition::{FILES, Ignition, UNITS, USERS};
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::target::Target;
use crate::model::tree::Tree;
use crate::render::convert::convert;
use crate::render::decode::Decoder;
use crate::render::spec_fields::{KERNEL_ARGUMENTS, OS_IMAGE};
use policy::{Policy, Step};

/// The kinds of object that the impact depends on, beside the two renders.
pub const KINDS: &[Kind] = &[Kind::MachineConfiguration, Kind::FeatureGate, Kind::MachineOsConfig, Kind::ConfigMap];

/// From the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    None,
    Reload,
    Restart,
    Drain,
    Reboot,
    Irreconcilable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub target: Target,
    pub action: Action,
    pub reason: String,
    /// The change itself is not known, so the worst that it is likely to do stands in for it.
    pub is_assumed: bool,
}

#[derive(Clone, Debug)]
pub struct Impact {
    pub release: Release,
    /// The worst first, and among equals those that are certain.
    pub effects: Vec<Effect>,
    /// The cluster's own NodeDisruptionPolicy was used.
    pub uses_cluster_policy: bool,
    /// The release is only one of several that fit.
    pub is_release_assumed: bool,
}

impl Impact {
    /// `cluster` may hold the MachineConfiguration with the policy in force.
    pub fn of(old: &Tree, new: &Tree, release: Release, cluster: &[Object]) -> Self {
        let policy = Policy::of(cluster, release);
        let [before, after] = [old, new].map(|spec| as_daemon_sees(spec, release));
        let mut effects = reconcile::obstacles(&before, &after, release, cluster);
        let mut add = |target: Target, (action, reason): (Action, String)| {
            if !effects.iter().any(|effect| effect.target == target) {
                effects.push(Effect { target, action, reason, is_assumed: false });
            }
        };
        for field in [OS_IMAGE, KERNEL_ARGUMENTS, "kernelType", "extensions"] {
            let value = |spec: &'_ Tree| {
                Some(spec.get(field).clone()).filter(|tree| !tree.is_zero() && tree.text() != "default")
            };
            if value(old) != value(new) {
                add(Target::field(field), (Action::Reboot, "it takes effect only at boot".to_owned()));
            }
        }
        for path in changed(&before, &after, FILES, "path") {
            let outcome = match policy.for_file(&path) {
                [Step::Registries] => registries_outcome(&before, &after, release, &policy),
                steps => policy::outcome(steps),
            };
            add(Target::Path(path), outcome);
        }
        for name in changed(&before, &after, UNITS, "name") {
            add(Target::Unit(name.clone()), policy::outcome(policy.for_unit(&name)));
        }
        for name in changed(&before, &after, USERS, "name") {
            add(Target::User(name), policy::outcome(&policy.ssh_keys));
        }
        if !release.has(Feature::REBOOTLESS_UPDATES) && old != new {
            let reason = format!("release {release} reboots for every new render");
            effects.extend(effects.is_empty().then(|| Effect {
                target: Target::field("spec"),
                action: Action::Reboot,
                reason: reason.clone(),
                is_assumed: false,
            }));
            effects
                .iter_mut()
                .filter(|effect| effect.action == Action::Reboot)
                .for_each(|effect| effect.reason.clone_from(&reason));
        }
        effects.sort_by_key(|effect| std::cmp::Reverse(effect.action));
        Self { release, effects, uses_cluster_policy: policy.is_clusters_own, is_release_assumed: false }
    }

    /// As [`Self::of`], for the nodes of a known pool, which may boot an image that the cluster builds.
    pub fn on_pool(old: &Tree, new: &Tree, release: Release, cluster: &[Object], _pool: &str) -> Self {
        Self::of(old, new, release, cluster)
    }

    /// Adds a change whose content is not known.
    pub fn assume_reboot(&mut self, target: Target, reason: impl Into<String>) {
        let place = self.effects.partition_point(|effect| effect.action >= Action::Reboot);
        self.effects.insert(place, Effect { target, action: Action::Reboot, reason: reason.into(), is_assumed: true });
    }

    /// Whether the worst action rests only on assumed effects.
    pub fn is_assumed(&self) -> bool {
        self.effects.first().is_some_and(|effect| effect.is_assumed)
    }

    /// Only the effects on the targets that `filter` admits.
    pub fn within(mut self, filter: &Filter) -> Self {
        self.effects.retain(|effect| filter.admits(&effect.target));
        self
    }

    pub fn action(&self) -> Action {
        self.effects.first().map_or(Action::None, |effect| effect.action)
    }
}

/// Whether two releases do the same to a node for every change.
pub fn judge_alike(a: Release, b: Release) -> bool {
    let features = [
        Feature::SAFE_REGISTRIES_CHANGES,
        Feature::MIRROR_SETS,
        Feature::DRAIN_OVERRIDE_CONFIG_MAP,
        Feature::IRRECONCILABLE_OVERRIDES,
    ];
    a.written_spec() == b.written_spec()
        && Policy::of(&[], a) == Policy::of(&[], b)
        && features.iter().all(|feature| a.has(*feature) == b.has(*feature))
}

/// Two smaller specs with the same impact, for judging several releases.
pub fn without_shared_entries(old: &Tree, new: &Tree) -> [Tree; 2] {
    let mut specs = [old.clone(), new.clone()];
    if old == new || Ignition::of_spec(old).version() != Ignition::of_spec(new).version() {
        return specs;
    }
    for (list, key) in [(FILES, "path"), (UNITS, "name")] {
        let changed = changed(old, new, list, key);
        // The daemon refuses these two even if they stay as they were.
        let matters = |entry: &Tree| {
            entry.has("append")
                || entry.get(key).text() == paths::FORCE_FILE
                || changed.binary_search_by(|own| own.as_str().cmp(entry.get(key).text())).is_ok()
        };
        for entries in specs.iter_mut().filter_map(|spec| spec.at_mut(&format!("config.{list}"))?.items_mut()) {
            entries.retain(matters);
        }
    }
    // What differs only in order is still a new render.
    if specs[0] == specs[1] { [old.clone(), new.clone()] } else { specs }
}

/// The daemon brings both configs to its own Ignition version before it compares them.
fn as_daemon_sees(spec: &Tree, release: Release) -> Tree {
    let mut spec = spec.clone();
    // What is in that version already only needs tidying, not validating again.
    let config = match Ignition::of_spec(&spec).version() {
        Some(version) if version == release.written_spec() => Decoder::new(version).decode(spec.get("config")).ok(),
        _ => convert(spec.get("config"), release).ok().and_then(|converted| converted.config),
    };
    if let Some(config) = config {
        spec.set("config", config);
    }
    spec
}

/// The keys whose entries differ, sorted.
fn changed(old: &Tree, new: &Tree, list: &str, key: &str) -> Vec<String> {
    let mut entries: BTreeMap<&str, [Vec<&Tree>; 2]> = BTreeMap::new();
    for (side, spec) in [old, new].into_iter().enumerate() {
        spec.get("config")
            .at(list)
            .items()
            .iter()
            .for_each(|entry| entries.entry(entry.get(key).text()).or_default()[side].push(entry));
    }
    entries.into_iter().filter(|(_, [old, new])| old != new).map(|(key, _)| key.to_owned()).collect()
}

fn registries_outcome(old: &Tree, new: &Tree, release: Release, policy: &Policy) -> (Action, String) {
    let text =
        |spec| Ignition::of_spec(spec).file(paths::REGISTRIES_CONF).map_or(Some(String::new()), payload::text_of);
    let hazard = match (text(old), text(new)) {
        _ if !release.has(Feature::SAFE_REGISTRIES_CHANGES) => {
            Some(format!("release {release} always drains for this file"))
        }
        (Some(old), Some(new)) => registries::hazard(&old, &new, release),
        _ => Some("it cannot be decoded".to_owned()),
    };
    match hazard {
        Some(_) if policy.skips_registry_drain => {
            (Action::Reload, "crio is reloaded; the cluster's override ConfigMap suppresses the drain".to_owned())
        }
        Some(hazard) => (Action::Drain, format!("{hazard}, so the node is drained and crio reloaded")),
        None => (Action::Reload, "a safe change: crio is reloaded without a drain".to_owned()),
    }
}
