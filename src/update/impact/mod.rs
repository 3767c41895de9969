//! This module works out what moving from one render to another does to a running node.
//!
//! A `SpecUpdate` is such a move, and its `UpdateImpact` lists a `NodeEffect` for each target that differs, each with a
//! `NodeAction` such as a reboot. On the way, `DaemonConfigDiff` reads the two specs as the daemon of a release does,
//! and `DisruptionPolicy` says which changes spare the reboot.
//!
//! The daemon compares entries and not what they decode to, so a file that was only encoded anew still counts.

mod config_diff;
mod defaults;
mod effects;
mod in_force;
mod policy;
mod policy_action;
mod reconcile;
mod redacted;
mod registries;

#[cfg(test)]
mod tests;

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::cluster::candidates::CandidateReleases;
use crate::cluster::per_release::PerRelease;
use crate::diff::filter::TargetFilter;
use crate::model::caveat::{Caveat, CaveatReason, ReleaseAnswer, Statement};
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;
use config_diff::DaemonConfigDiff;
use policy::DisruptionPolicy;
pub use redacted::RedactedTargets;

/// The kinds of object that the impact depends on, beside the two renders.
pub const KINDS: &[ObjectKind] = &[
    ObjectKind::MachineConfiguration,
    ObjectKind::FeatureGate,
    ObjectKind::MachineOsConfig,
    ObjectKind::Pool,
    ObjectKind::ConfigMap,
];

/// What a change makes the daemon do to a node, ordered from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeAction {
    None,
    Reload,
    Restart,
    Drain,
    Reboot,
    /// The daemon refuses the change, and the node becomes degraded.
    Irreconcilable,
}

impl NodeAction {
    /// The word by which reports and `--fail-on` name the action.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Reload => "reload",
            Self::Restart => "restart",
            Self::Drain => "drain",
            Self::Reboot => "reboot",
            Self::Irreconcilable => "irreconcilable",
        }
    }
}

/// What the daemon does, and why in words for the user.
#[derive(Clone)]
struct ReasonedAction {
    action: NodeAction,
    reason: String,
}

impl ReasonedAction {
    fn new(action: NodeAction, reason: impl Into<String>) -> Self {
        Self { action, reason: reason.into() }
    }
}

/// What the change of one file, unit, user or field does to a node.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeEffect {
    pub target: ConfigTarget,
    pub action: NodeAction,
    /// Why the daemon acts so. If the change itself is unknown, this says why, and the action is the worst likely one.
    pub reason: Statement,
}

impl NodeEffect {
    fn new(target: ConfigTarget, ReasonedAction { action, reason }: ReasonedAction) -> Self {
        Self { target, action, reason: reason.into() }
    }

    /// Whether the change itself is unknown, so that the worst it is likely to do stands in for it.
    pub fn is_assumed(&self) -> bool {
        matches!(self.reason, Statement::Unknown(_))
    }
}

/// Everything that one update does to a node of one release.
#[derive(Clone, Debug)]
pub struct UpdateImpact {
    pub release: Release,
    /// The effects, with the worst first. Among equals, those that are certain come first.
    pub effects: Vec<NodeEffect>,
    /// Whether the cluster's own NodeDisruptionPolicy was used.
    pub uses_cluster_policy: bool,
    /// Whether the release is only one of several that fit the inputs.
    pub is_release_assumed: bool,
}

/// A node's move from one rendered spec to another.
pub struct SpecUpdate<'a> {
    pub old: &'a JsonTree,
    pub new: &'a JsonTree,
    /// The cluster's objects, of which only those of the [`KINDS`] matter.
    pub cluster: &'a [KubeObject],
    /// The node's pool, if it is known.
    pub pool: Option<&'a str>,
    pub redacted: RedactedTargets,
}

/// The release, cluster and pool in which a daemon runs.
struct DaemonContext<'a> {
    release: Release,
    cluster: &'a [KubeObject],
    gates: &'a FeatureGates,
    pool: Option<&'a str>,
}

impl DaemonContext<'_> {
    /// Whether the release has `feature`, and no feature gate of the cluster turns it off.
    fn allows(&self, feature: ReleaseFeature) -> bool {
        self.gates.allow(feature)
    }

    fn machine_configuration(&self) -> Option<&KubeObject> {
        self.cluster.with_kind(ObjectKind::MachineConfiguration).rfind(|object| matches!(object.name(), "cluster" | ""))
    }
}

impl SpecUpdate<'_> {
    pub fn impact(&self, release: Release) -> UpdateImpact {
        self.impact_of_diff(&DaemonConfigDiff::new(&self.abridged_specs(), release), release)
    }

    /// Returns the impact in each of `releases`. Neighbours that read the specs alike share that work.
    pub fn impacts(&self, releases: &CandidateReleases, filter: &TargetFilter) -> PerRelease<UpdateImpact> {
        let specs = self.abridged_specs();
        let mut shared: Option<DaemonConfigDiff> = None;
        releases.run(|operator| {
            let release = operator.release;
            if shared.as_ref().is_some_and(|config_diff| !config_diff.is_same_in(release)) {
                shared = None;
            }
            let config_diff = shared.get_or_insert_with(|| DaemonConfigDiff::new(&specs, release));
            self.impact_of_diff(config_diff, release).filtered_by(filter)
        })
    }

    fn abridged_specs(&self) -> [JsonTree; 2] {
        config_diff::abridge_specs(
            &self.redacted.without_lost_lists(self.old),
            &self.redacted.without_lost_lists(self.new),
        )
    }

    fn impact_of_diff(&self, config_diff: &DaemonConfigDiff, release: Release) -> UpdateImpact {
        let daemon = DaemonContext {
            release,
            cluster: self.cluster,
            gates: &FeatureGates::new(self.cluster, release, None),
            pool: self.pool,
        };
        let policy = DisruptionPolicy::in_force(&daemon);
        let mut effects = Vec::new();
        // The same spec is the same render, and no node is asked to do anything.
        if self.old != self.new {
            effects = reconcile::irreconcilable_effects(config_diff, &daemon);
            let refused: HashSet<ConfigTarget> = effects.iter().map(|effect| effect.target.clone()).collect();
            let accepted = effects::accepted_effects(config_diff, &daemon, &policy);
            effects.extend(accepted.into_iter().filter(|effect| !refused.contains(&effect.target)));
        }
        if !self.redacted.is_empty() {
            self.redacted.correct_effects(&mut effects, &daemon, &policy);
        }
        effects.sort_by_key(|effect| (Reverse(effect.action), effect.is_assumed()));
        UpdateImpact { release, effects, uses_cluster_policy: policy.is_clusters_own, is_release_assumed: false }
    }
}

impl PerRelease<UpdateImpact> {
    /// Returns the worst impact, since a gate must go by that, and the caveat that the releases disagree if they do.
    pub fn into_worst(self) -> (UpdateImpact, Option<CaveatReason>) {
        let disagreement = self.disagreement(|impact| Some(ReleaseAnswer::Impact(impact.action().name())));
        let worst = self.into_max_by_key(|impact| (impact.action(), impact.certain_action()));
        (UpdateImpact { is_release_assumed: disagreement.is_some(), ..worst }, disagreement)
    }
}

impl UpdateImpact {
    /// Returns the impact of moving from `old` to `new` on a node whose pool is not known.
    pub fn from_specs(old: &JsonTree, new: &JsonTree, release: Release, cluster: &[KubeObject]) -> Self {
        SpecUpdate { old, new, cluster, pool: None, redacted: RedactedTargets::default() }.impact(release)
    }

    /// Returns the impact on the nodes of `pool`, which may boot an image that the cluster builds.
    pub fn on_pool(old: &JsonTree, new: &JsonTree, release: Release, cluster: &[KubeObject], pool: &str) -> Self {
        SpecUpdate { old, new, cluster, pool: Some(pool), redacted: RedactedTargets::default() }.impact(release)
    }

    /// Adds a change whose content is not known, and assumes that it reboots the node.
    pub fn assume_reboot(&mut self, target: ConfigTarget, reason: CaveatReason) {
        let place = self.effects.partition_point(|effect| effect.action >= NodeAction::Reboot);
        self.effects.insert(place, NodeEffect { target, action: NodeAction::Reboot, reason: reason.into() });
    }

    /// Whether the worst action rests only on assumed effects.
    pub fn is_assumed(&self) -> bool {
        self.effects.first().is_some_and(|effect| effect.is_assumed())
    }

    /// The caveats of the assumed effects.
    pub fn caveats(&self) -> impl Iterator<Item = Caveat> {
        self.effects.iter().filter_map(|effect| effect.reason.caveat())
    }

    /// Keeps only the effects on the targets that `filter` admits.
    fn filtered_by(mut self, filter: &TargetFilter) -> Self {
        self.effects.retain(|effect| {
            if effect.is_assumed() { filter.may_concern(&effect.target) } else { filter.admits(&effect.target) }
        });
        self
    }

    /// Returns the worst action among the effects.
    pub fn action(&self) -> NodeAction {
        self.effects.first().map_or(NodeAction::None, |effect| effect.action)
    }

    /// Returns the worst action that rests on no assumption.
    pub fn certain_action(&self) -> NodeAction {
        self.effects.iter().find(|effect| !effect.is_assumed()).map_or(NodeAction::None, |effect| effect.action)
    }
}
