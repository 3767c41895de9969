//! The two renders of an install, from the manifests as each renderer reads them.

use super::scene::Scene;
use crate::cluster::Cluster;
use crate::diff::change::Change;
use crate::diff::side::Side;
use crate::diff::{self, attribute};
use crate::model::names;
use crate::model::object::Object;
use crate::render::recipe::Renderer;

/// From the bootstrap render to the cluster's, for the pools that boot from the former. `None` if it cannot be told.
/// A config that the release refuses is a finding of its own, and is left out here.
pub fn predict(scene: &Scene<'_>, at_bootstrap: &[Object], in_cluster: &[Object]) -> Option<Vec<Change>> {
    scene.known_release?;
    let read = |manifests: &[Object], renderer| {
        let pools = scene.pools.iter().map(|pool| pool.object.clone());
        let start = Cluster::empty(scene.operator.clone(), renderer).with(pools).with_stand_in_templates();
        start.apply(manifests.iter().cloned())
    };
    let (bootstrap, cluster) = (read(at_bootstrap, Renderer::Bootstrap), read(in_cluster, Renderer::Cluster));
    if !bootstrap.generated().refused.is_empty() {
        return None;
    }
    for pool in scene.pools.iter().filter(|pool| names::boots_from_bootstrap(pool.name())) {
        let (first, second) = (bootstrap.predict(pool), cluster.predict(pool));
        let [old, new] = [first.without_refused()?, second.without_refused()?];
        if old.name != new.name {
            let [old, new] = [old, new].map(|rendered| Side::computed(&rendered.name, &rendered.spec));
            let mut changes = diff::compare(&old, &new, scene.options).changes;
            attribute::attribute(&mut changes, &first.provenance(), &old.spec, &old.spec);
            return Some(changes);
        }
    }
    Some(Vec::new())
}
