//! This module works out what moving from one render to another does to a running node.
//!
//! A `SpecUpdate` is such a move, and its `UpdateImpact` lists a `NodeEffect` for each target that differs, each with a
//! `NodeAction` such as a reboot. On the way, `DaemonConfigDiff` reads the two specs as the daemon of a release does,
//! and `DisruptionPolicy` says which changes spare the reboot.
//!
//! The daemon compares entries and not what they decode to, so a file that was only encoded anew still counts.

mod defaults;
mod effects;
mod in_force;
mod policy;
mod reconcile;
mod redacted;
mod registries;
mod step;
mod transition;

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::diff::filter::Filter;
use crate::model::gates::Gates;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::release::{Feature, Release};
use crate::model::target::Target;
use crate::model::tree::Tree;
use policy::Policy;
pub use redacted::Redacted;
use transition::Transition;

/// The kinds of object that the impact depends on, beside the two renders.
pub const KINDS: &[Kind] =
    &[Kind::MachineConfiguration, Kind::FeatureGate, Kind::MachineOsConfig, Kind::Pool, Kind::ConfigMap];

/// What a change makes the daemon do to a node, ordered from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Action {
    None,
    Reload,
    Restart,
    Drain,
    Reboot,
    /// The daemon refuses the change, and the node becomes degraded.
    Irreconcilable,
}

/// What the daemon does, and why in words for the user.
#[derive(Clone)]
struct ReasonedAction {
    action: Action,
    reason: String,
}

impl ReasonedAction {
    fn new(action: Action, reason: impl Into<String>) -> Self {
        Self { action, reason: reason.into() }
    }
}

/// What the change of one file, unit, user or field does to a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Effect {
    pub target: Target,
    pub action: Action,
    pub reason: String,
    /// Whether the change itself is unknown, so that the worst it is likely to do stands in for it.
    pub is_assumed: bool,
}

impl Effect {
    fn new(target: Target, ReasonedAction { action, reason }: ReasonedAction) -> Self {
        Self { target, action, reason, is_assumed: false }
    }
}

/// Everything that one update does to a node of one release.
#[derive(Clone, Debug)]
pub struct Impact {
    pub release: Release,
    /// The effects, with the worst first. Among equals, those that are certain come first.
    pub effects: Vec<Effect>,
    /// Whether the cluster's own NodeDisruptionPolicy was used.
    pub uses_cluster_policy: bool,
    /// Whether the release is only one of several that fit the inputs.
    pub is_release_assumed: bool,
}

/// A node's move from one rendered spec to another.
pub struct Update<'a> {
    pub old: &'a Tree,
    pub new: &'a Tree,
    /// The cluster's objects, of which only those of the [`KINDS`] matter.
    pub cluster: &'a [Object],
    /// The node's pool, if it is known.
    pub pool: Option<&'a str>,
    pub redacted: Redacted,
}

/// The release, cluster and pool in which a daemon runs.
struct Site<'a> {
    release: Release,
    cluster: &'a [Object],
    gates: &'a Gates,
    pool: Option<&'a str>,
}

impl Site<'_> {
    /// Whether the release has `feature`, and no feature gate of the cluster turns it off.
    fn allows(&self, feature: Feature) -> bool {
        self.gates.allow(feature, self.release)
    }

    fn configuration(&self) -> Option<&Object> {
        self.cluster.of_kind(Kind::MachineConfiguration).rfind(|object| matches!(object.name(), "cluster" | ""))
    }
}

impl Update<'_> {
    pub fn impact(&self, release: Release) -> Impact {
        self.judge(&Transition::of(&self.specs(), release), release)
    }

    /// Returns the impact in each of `releases`. Neighbours that read the specs alike share that work.
    pub fn impacts(&self, releases: impl IntoIterator<Item = Release>) -> Vec<Impact> {
        let specs = self.specs();
        let mut shared: Option<Transition> = None;
        let mut impacts = Vec::new();
        for release in releases {
            if shared.as_ref().is_some_and(|config_diff| !config_diff.suits(release)) {
                shared = None;
            }
            let config_diff = shared.get_or_insert_with(|| Transition::of(&specs, release));
            impacts.push(self.judge(config_diff, release));
        }
        impacts
    }

    fn specs(&self) -> [Tree; 2] {
        transition::abridged(&self.redacted.comparable(self.old), &self.redacted.comparable(self.new))
    }

    fn judge(&self, config_diff: &Transition, release: Release) -> Impact {
        let daemon = Site { release, cluster: self.cluster, gates: &Gates::of(self.cluster, None), pool: self.pool };
        let policy = Policy::of(&daemon);
        let mut effects = Vec::new();
        // The same spec is the same render, and no node is asked to do anything.
        if self.old != self.new {
            effects = reconcile::obstacles(config_diff, &daemon);
            let refused: HashSet<Target> = effects.iter().map(|effect| effect.target.clone()).collect();
            let accepted = effects::of(config_diff, &daemon, &policy);
            effects.extend(accepted.into_iter().filter(|effect| !refused.contains(&effect.target)));
        }
        if !self.redacted.is_empty() {
            self.redacted.weigh(&mut effects, &daemon, &policy);
        }
        effects.sort_by_key(|effect| (Reverse(effect.action), effect.is_assumed));
        Impact { release, effects, uses_cluster_policy: policy.is_clusters_own, is_release_assumed: false }
    }
}

impl Impact {
    /// Returns the impact of moving from `old` to `new` on a node whose pool is not known.
    pub fn of(old: &Tree, new: &Tree, release: Release, cluster: &[Object]) -> Self {
        Update { old, new, cluster, pool: None, redacted: Redacted::default() }.impact(release)
    }

    /// Returns the impact on the nodes of `pool`, which may boot an image that the cluster builds.
    pub fn on_pool(old: &Tree, new: &Tree, release: Release, cluster: &[Object], pool: &str) -> Self {
        Update { old, new, cluster, pool: Some(pool), redacted: Redacted::default() }.impact(release)
    }

    /// Adds a change whose content is not known, and assumes that it reboots the node.
    pub fn assume_reboot(&mut self, target: Target, reason: impl Into<String>) {
        let place = self.effects.partition_point(|effect| effect.action >= Action::Reboot);
        self.effects.insert(place, Effect { target, action: Action::Reboot, reason: reason.into(), is_assumed: true });
    }

    /// Whether the worst action rests only on assumed effects.
    pub fn is_assumed(&self) -> bool {
        self.effects.first().is_some_and(|effect| effect.is_assumed)
    }

    /// Keeps only the effects on the targets that `filter` admits.
    pub fn within(mut self, filter: &Filter) -> Self {
        self.effects.retain(|effect| {
            if effect.is_assumed { filter.may_concern(&effect.target) } else { filter.admits(&effect.target) }
        });
        self
    }

    /// Returns the worst action among the effects.
    pub fn action(&self) -> Action {
        self.effects.first().map_or(Action::None, |effect| effect.action)
    }

    /// Returns the worst action that rests on no assumption.
    pub fn certain_action(&self) -> Action {
        self.effects.iter().find(|effect| !effect.is_assumed).map_or(Action::None, |effect| effect.action)
    }
}
