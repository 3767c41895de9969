//! This file finds a cluster's pools, the render that each is heading for, and where a render's entries came from.

use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::words::join_with_and;
use crate::render::provenance::RenderProvenance;
use crate::render::sources;

/// The error for a pool that the inputs lack. It holds the wanted name, and then the names of the pools that they have.
#[derive(Debug, thiserror::Error)]
#[error("no pool {0} among the inputs, which have {1}; add its MachineConfigPool")]
pub struct NoSuchPool(String, String);

/// Returns the pools among `objects`, and those of the operator's built-in pools that they lack.
pub fn all_pools(objects: &[KubeObject], release: Release) -> Vec<Pool> {
    let mut pools = Pool::all_with_built_in(objects, release);
    let has_arbiter = objects
        .find_named(ObjectKind::Infrastructure, "cluster")
        .is_some_and(|object| InfrastructureConfig(&object.tree).has_arbiter());
    if has_arbiter && objects.find_named(ObjectKind::Pool, "arbiter").is_none() {
        pools.push(Pool::built_in("arbiter", release));
    }
    pools
}

/// Returns the pool of this name, from `objects` or built in.
pub fn find(objects: &[KubeObject], name: &str, release: Release) -> Result<Pool, NoSuchPool> {
    find_among(&all_pools(objects, release), name, release)
}

/// Returns the pool of this name among `pools`. The arbiter pool is built in, so it is found even if they lack it.
pub fn find_among(pools: &[Pool], name: &str, release: Release) -> Result<Pool, NoSuchPool> {
    match pools.iter().find(|pool| pool.name() == name) {
        Some(pool) => Ok(pool.clone()),
        None if name == "arbiter" => Ok(Pool::built_in(name, release)),
        None => Err(NoSuchPool(name.to_owned(), join_with_and(pools.iter().map(Pool::name), 8))),
    }
}

/// Returns the name of the render that the pool of this name is heading for.
pub fn target_render_name<'a>(objects: &'a [KubeObject], pool: &str) -> Option<&'a str> {
    Pool::target_render_name(objects.find_named(ObjectKind::Pool, pool)?)
}

/// Returns where the entries of `render` came from, judging by the sources that existed when it was made. Without a
/// render, all the pool's sources count.
pub fn render_provenance(
    objects: &[KubeObject],
    pool: &str,
    render: Option<&KubeObject>,
    release: Release,
) -> RenderProvenance {
    let Ok(pool) = find(objects, pool, release) else { return RenderProvenance::default() };
    let existed = |source: &&KubeObject| render.is_none_or(|render| source.predates(render));
    RenderProvenance::from_sources(
        sources::selected_by_pool(objects, &pool, release).into_iter().filter(existed),
        release,
    )
}
