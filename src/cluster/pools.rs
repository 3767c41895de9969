//! Finding a pool, its target, and where the entries of its renders came from.

use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::words::listed;
use crate::render::provenance::Provenance;
use crate::render::sources;

#[derive(Debug, thiserror::Error)]
#[error("no pool {0} among the inputs, which have {1}; add its MachineConfigPool")]
pub struct NoPool(String, String);

/// The pools among `objects`, and the operator's own that they lack.
pub fn all(objects: &[Object], release: Release) -> Vec<Pool> {
    let mut pools = Pool::all(objects, release);
    let topology =
        objects.named(Kind::Infrastructure, "cluster").map(|object| object.status().get("controlPlaneTopology").text());
    if topology == Some("HighlyAvailableArbiter") && objects.named(Kind::Pool, "arbiter").is_none() {
        pools.push(Pool::built_in("arbiter", release));
    }
    pools
}

pub fn find(objects: &[Object], name: &str, release: Release) -> Result<Pool, NoPool> {
    among(&all(objects, release), name, release)
}

pub fn among(pools: &[Pool], name: &str, release: Release) -> Result<Pool, NoPool> {
    match pools.iter().find(|pool| pool.name() == name) {
        Some(pool) => Ok(pool.clone()),
        None if name == "arbiter" => Ok(Pool::built_in(name, release)),
        None => Err(NoPool(name.to_owned(), listed(pools.iter().map(Pool::name), 8))),
    }
}

/// The render that the pool of this name is heading for.
pub fn target_of<'a>(objects: &'a [Object], pool: &str) -> Option<&'a str> {
    Pool::target_of(objects.named(Kind::Pool, pool)?)
}

/// Where the entries of `render` came from, judging by the sources that existed when it was made.
pub fn provenance_of(objects: &[Object], pool: &str, render: Option<&Object>, release: Release) -> Provenance {
    let Ok(pool) = find(objects, pool, release) else { return Provenance::default() };
    let existed = |source: &&Object| render.is_none_or(|render| source.predates(render));
    Provenance::of(sources::selected(objects, &pool, release).into_iter().filter(existed), release)
}
