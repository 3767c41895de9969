//! This file traces a config of the tuning operator's back to the user's objects that it comes from.

use super::catalog::TunedCatalog;
use super::conditions::TuningView;
use super::kernel_config::PoolArguments;
use super::profile::PerformanceProfile;
use crate::model::gates::FeatureGates;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::render::renderer::Renderer;

/// Returns the objects from which the tuning operator makes `config`, directly or by way of a KubeletConfig. The list
/// is empty if `config` is none of that operator's, or if those objects are not at hand.
pub fn find_sources(config: &KubeObject, objects: &[KubeObject]) -> Vec<KubeObject> {
    if config.is_cpu_partitioning_config() {
        return objects.find_named(ObjectKind::Infrastructure, "cluster").into_iter().cloned().collect();
    }
    if let Some(pool) = names::pool_of_tuned_config(config.name()).filter(|_| config.is_operator_made()) {
        return find_argument_sources(pool, objects);
    }
    let is_source = |profile: &PerformanceProfile<'_>| {
        let kubelet_config = profile.kubelet_config_name();
        config.name() == profile.config_name()
            || config.owners().any(|owner| owner == ("KubeletConfig", &kubelet_config))
    };
    PerformanceProfile::all(objects).filter(is_source).map(|profile| profile.0.clone()).collect()
}

/// Returns the Tuneds and profiles that give the pool of this name its kernel arguments.
fn find_argument_sources(pool: &str, objects: &[KubeObject]) -> Vec<KubeObject> {
    // The release decides which arguments a profile gets, but not where they come from.
    let release = Release::NEWEST;
    let pools = Pool::all_with_built_in(objects, release);
    let Some(pool) = pools.iter().find(|known| known.name() == pool) else { return Vec::new() };
    let gates = FeatureGates::none(release);
    let catalog =
        TunedCatalog::new(TuningView { objects, pools: &pools, gates: &gates, release, renderer: Renderer::Cluster });
    PoolArguments::new(&catalog, pool, &pools).sources(&catalog).into_iter().cloned().collect()
}
