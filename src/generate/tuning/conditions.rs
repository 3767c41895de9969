//! This file gathers what the tuning operator reads beside a profile, as [`ProfileConditions`]. The bootstrap render and
//! the cluster read these differently, which is why the same profile can give them different configs.

use super::partitioning;
use super::profile::{PerformanceProfile, pool_labels};
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::{LabelSelector, Pool};
use crate::model::release::{Release, ReleaseFeature};
use crate::render::renderer::Renderer;

/// The objects of one cluster or install, as one side of the tuning operator sees them.
#[derive(Clone, Copy)]
pub struct TuningView<'a> {
    pub objects: &'a [KubeObject],
    pub pools: &'a [Pool],
    pub gates: &'a FeatureGates,
    pub release: Release,
    pub renderer: Renderer,
}

/// What decides a profile's objects, other than the profile's own fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ProfileConditions {
    /// The cluster has workload partitioning, so its own pods are pinned to the reserved CPUs.
    pub is_partitioned: bool,
    /// The profile's shared CPUs take effect.
    pub has_mixed_cpus: bool,
    /// The high-performance runtime is crun. This is false in the releases where it inherits the default runtime.
    pub uses_crun: bool,
    /// The kubelet's managers are switched off in favour of dynamic resource allocation.
    pub uses_dra: bool,
}

impl<'a> TuningView<'a> {
    pub fn read_by(self, renderer: Renderer) -> Self {
        Self { renderer, ..self }
    }

    pub fn matching_pools(self, profile: PerformanceProfile<'_>) -> Vec<&'a Pool> {
        profile.matching_pools(self.pools, self.renderer, self.release)
    }

    pub fn conditions(self, profile: PerformanceProfile<'_>, pool: &Pool) -> ProfileConditions {
        let is_cluster = self.renderer == Renderer::Cluster;
        let asks_for_crun =
            |config: &&KubeObject| config.spec().at("containerRuntimeConfig.defaultRuntime").text() == "crun";
        ProfileConditions {
            is_partitioned: partitioning::is_partitioned(self.objects, self.release, self.renderer),
            has_mixed_cpus: is_cluster && profile.asks_for_mixed_cpus() && self.gates.allow(ReleaseFeature::MIXED_CPUS),
            uses_crun: self.runtime_configs(pool).iter().any(asks_for_crun),
            uses_dra: is_cluster && profile.asks_for_dra() && self.release.has(ReleaseFeature::PROFILE_DRA),
        }
    }

    /// Returns the ContainerRuntimeConfigs from which the operator learns the runtime of `pool`, in the releases that
    /// ask. More than one is an error.
    pub fn runtime_configs(self, pool: &Pool) -> Vec<&'a KubeObject> {
        if !self.release.has(ReleaseFeature::PROFILE_NAMES_RUNTIME) {
            return Vec::new();
        }
        let labels = pool_labels(pool, self.renderer);
        let selects_pool = |config: &&KubeObject| {
            let selector = LabelSelector::parse(config.spec().get("machineConfigPoolSelector"));
            selector.is_ok_and(|selector| selector.matches(&labels))
        };
        self.objects.with_kind(ObjectKind::ContainerRuntimeConfig).filter(selects_pool).collect()
    }

    /// Returns the nodes that have all the labels of the profile's node selector.
    pub fn selected_nodes(self, profile: PerformanceProfile<'_>) -> Vec<&'a KubeObject> {
        let wanted = profile.at("nodeSelector").entries();
        let is_selected = |node: &&KubeObject| wanted.iter().all(|(key, value)| node.labels().find(key) == Some(value));
        self.objects.with_kind(ObjectKind::Node).filter(|_| !wanted.is_empty()).filter(is_selected).collect()
    }
}

/// Returns a node's CPU architecture, such as `amd64`.
pub fn node_architecture(node: &KubeObject) -> &str {
    node.status().at("nodeInfo.architecture").text()
}
