//! What moving from one render to another does to a running node.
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

impl Effect {
    fn new(target: Target, (action, reason): (Action, String)) -> Self {
        Self { target, action, reason, is_assumed: false }
    }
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

/// A move from one spec to another.
pub struct Update<'a> {
    pub old: &'a Tree,
    pub new: &'a Tree,
    /// Its objects of the [`KINDS`] count.
    pub cluster: &'a [Object],
    pub pool: Option<&'a str>,
    pub redacted: Redacted,
}

/// Where a daemon runs.
struct Site<'a> {
    release: Release,
    cluster: &'a [Object],
    gates: &'a Gates,
    pool: Option<&'a str>,
}

impl Site<'_> {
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

    /// The impact in each of the releases, at little more than the cost of one.
    pub fn impacts(&self, releases: impl IntoIterator<Item = Release>) -> Vec<Impact> {
        let specs = self.specs();
        let mut last: Option<Transition> = None;
        let judge = |release| {
            last.take_if(|transition| !transition.suits(release));
            self.judge(last.get_or_insert_with(|| Transition::of(&specs, release)), release)
        };
        releases.into_iter().map(judge).collect()
    }

    fn specs(&self) -> [Tree; 2] {
        transition::abridged(&self.redacted.comparable(self.old), &self.redacted.comparable(self.new))
    }

    fn judge(&self, transition: &Transition, release: Release) -> Impact {
        let site = Site { release, cluster: self.cluster, gates: &Gates::of(self.cluster, None), pool: self.pool };
        let policy = Policy::of(&site);
        let mut effects = Vec::new();
        // The same spec is the same render, and no node is asked to do anything.
        if self.old != self.new {
            effects = reconcile::obstacles(transition, &site);
            let refused: HashSet<Target> = effects.iter().map(|effect| effect.target.clone()).collect();
            let accepted = effects::of(transition, &site, &policy);
            effects.extend(accepted.into_iter().filter(|effect| !refused.contains(&effect.target)));
        }
        if !self.redacted.is_empty() {
            self.redacted.weigh(&mut effects, &site, &policy);
        }
        effects.sort_by_key(|effect| (Reverse(effect.action), effect.is_assumed));
        Impact { release, effects, uses_cluster_policy: policy.is_clusters_own, is_release_assumed: false }
    }
}

impl Impact {
    pub fn of(old: &Tree, new: &Tree, release: Release, cluster: &[Object]) -> Self {
        Update { old, new, cluster, pool: None, redacted: Redacted::default() }.impact(release)
    }

    /// As [`Self::of`], for the nodes of a known pool, which may boot an image that the cluster builds.
    pub fn on_pool(old: &Tree, new: &Tree, release: Release, cluster: &[Object], pool: &str) -> Self {
        Update { old, new, cluster, pool: Some(pool), redacted: Redacted::default() }.impact(release)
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
        self.effects.retain(|effect| {
            if effect.is_assumed { filter.may_concern(&effect.target) } else { filter.admits(&effect.target) }
        });
        self
    }

    pub fn action(&self) -> Action {
        self.effects.first().map_or(Action::None, |effect| effect.action)
    }

    /// The worst action that rests on no assumption.
    pub fn certain_action(&self) -> Action {
        self.effects.iter().find(|effect| !effect.is_assumed).map_or(Action::None, |effect| effect.action)
    }
}
