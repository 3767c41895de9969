//! The two renders, made with the real renderer from the manifests as each side reads them.

use crate::diff::change::Change;
use crate::diff::side::Side;
use crate::diff::{self, attribute};
use crate::generate::registries;
use crate::model::kind::Kind;
use crate::model::names::{self, ROLE_LABEL};
use crate::model::object::{Object, Objects};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::Tree;
use crate::render::provenance::Provenance;
use crate::render::recipe::{Recipe, Rendered, Renderer};
use crate::render::source::Source;

use super::scene::Scene;

/// `None` if the release refuses the pool as a whole. A config that it refuses is a finding, and is left out here.
pub fn render(
    objects: &[Object],
    superseded: &[Object],
    pool: &Pool,
    release: Release,
    renderer: Renderer,
) -> Option<(Recipe, Rendered)> {
    let is_usable =
        |object: &&Object| !object.is_source() || pool.selects(object) && Source::prepare(object, release).is_ok();
    let mut objects: Vec<Object> = objects.iter().filter(is_usable).cloned().collect();
    // An empty config stands in for the operator's templates, which are the same on both sides and come first.
    let role = if names::boots_from_bootstrap(pool.name()) { pool.name() } else { "worker" };
    if objects.named(Kind::MachineConfig, &format!("00-{role}")).is_none() {
        let mut base = Object::made(Kind::MachineConfig, &format!("00-{role}"), Tree::default(), "(templates)");
        base.tree.set_at("metadata.labels", Tree::map([(ROLE_LABEL, role.into())]));
        base.tree.set_at("spec.config.ignition.version", release.written_spec().as_str());
        objects.push(base);
    }
    registries::regenerate(&mut objects, superseded, pool, release, renderer).ok()?;
    let recipe = Recipe::gather(&objects, pool, release, renderer).ok()?;
    recipe.render().ok().map(|rendered| (recipe, rendered))
}

/// From the bootstrap render to the cluster's, for the pools that boot from the former. `None` if it cannot be told.
pub fn predict(scene: &Scene<'_>, at_bootstrap: &[Object], in_cluster: &[Object]) -> Option<Vec<Change>> {
    let release = scene.known_release?;
    let mut changes = Vec::new();
    for pool in scene.pools.iter().filter(|pool| names::boots_from_bootstrap(pool.name())) {
        let (recipe, bootstrap) = render(at_bootstrap, &[], pool, release, Renderer::Bootstrap)?;
        let (_, cluster) = render(in_cluster, &[], pool, release, Renderer::Cluster)?;
        if bootstrap.name != cluster.name && changes.is_empty() {
            let [old, new] = [&bootstrap, &cluster].map(|rendered| Side::computed(&rendered.name, &rendered.spec));
            changes = diff::compare(&old, &new, scene.options).changes;
            attribute::attribute(
                &mut changes,
                &Provenance::of_prepared(&recipe.sources, release),
                &old.spec,
                &old.spec,
            );
        }
    }
    Some(changes)
}
