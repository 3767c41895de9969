//! The two renders of an install, from the manifests as each renderer reads them.

use super::context::RuleContext;
use crate::cluster::Cluster;
use crate::cluster::prediction::PoolPrediction;
use crate::diff::change::SpecChange;
use crate::diff::side::DiffSide;
use crate::diff::{self, attribute};
use crate::input::install::InstallFiles;
use crate::model::caveat::{Caveat, SimulationObstacle};
use crate::model::names;
use crate::model::object::KubeObject;
use crate::render::renderer::Renderer;

/// From the bootstrap render to the cluster's, for the pools that boot from the former. `None` if it cannot be told.
/// A config that the release refuses is a finding of its own, and is left out here.
pub fn predict(
    scene: &RuleContext<'_>,
    at_bootstrap: &[KubeObject],
    in_cluster: &[KubeObject],
) -> Option<Vec<SpecChange>> {
    scene.known_release?;
    // A few manifests are no whole install, so small configs stand in for those of the templates.
    let operator = scene.operator.without_templates();
    let read = |manifests: &[KubeObject], renderer| {
        let pools = scene.pools.iter().map(|pool| pool.object.clone());
        let start = Cluster::empty(operator.clone(), renderer).with(pools).with_stand_in_templates();
        start.apply(manifests.iter().cloned())
    };
    compare(scene, &read(at_bootstrap, Renderer::Bootstrap), &read(in_cluster, Renderer::Cluster))
}

/// The same for a whole install: with the real templates, if nothing else that they need is lacking.
pub fn predict_install(scene: &RuleContext<'_>, install: &InstallFiles) -> Option<Vec<SpecChange>> {
    let (at_bootstrap, in_cluster) = (install.bootstrap_objects(), install.cluster_objects());
    if scene.operator.templates.is_some() {
        let sides = [
            whole(scene, at_bootstrap.clone(), Renderer::Bootstrap),
            whole(scene, in_cluster.clone(), Renderer::Cluster),
        ];
        let is_whole = |side: &Cluster| side.pool("master").is_ok_and(|pool| has_all_our_configs(&side.predict(&pool)));
        if sides.iter().all(is_whole) {
            return compare(scene, &sides[0], &sides[1]);
        }
    }
    predict(scene, &at_bootstrap, &in_cluster)
}

/// One side of an install, with all that is known of the bootstrap host.
pub fn whole(scene: &RuleContext<'_>, manifests: Vec<KubeObject>, renderer: Renderer) -> Cluster {
    let pools = scene.pools.iter().map(|pool| pool.object.clone());
    let beside = scene.operator.install.iter().flat_map(|install| install.beside.iter().cloned());
    Cluster::empty(scene.operator.clone(), renderer).with(pools.chain(beside)).apply(manifests)
}

fn compare(scene: &RuleContext<'_>, bootstrap: &Cluster, cluster: &Cluster) -> Option<Vec<SpecChange>> {
    if !bootstrap.generated().refused.is_empty() {
        return None;
    }
    for pool in scene.pools.iter().filter(|pool| names::boots_from_bootstrap(pool.name())) {
        let (first, second) = (bootstrap.predict(pool), cluster.predict(pool));
        let [old, new] = [first.without_refused()?, second.without_refused()?];
        if old.name != new.name {
            let [old, new] = [old, new].map(|rendered| DiffSide::from_computed_spec(&rendered.name, &rendered.spec));
            let mut changes = diff::compare(&old, &new, scene.options).changes;
            attribute::attribute_changes(&mut changes, &first.provenance(), &old.spec, &old.spec);
            return Some(changes);
        }
    }
    Some(Vec::new())
}

/// Whether the prediction lacks nothing but what other operators add. That is the same on both sides, so the two can
/// still be compared.
fn has_all_our_configs(prediction: &PoolPrediction) -> bool {
    let is_other_operators = |caveat: Caveat| {
        matches!(
            caveat.reason.obstacle(),
            Some(SimulationObstacle::CpuPartitioning | SimulationObstacle::ReleaseImagePolicy)
        )
    };
    prediction.refusals.is_empty() && prediction.name().err().into_iter().flatten().all(is_other_operators)
}
