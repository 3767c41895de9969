//! Which pool each node is in.

use crate::model::kind::Kind;
use crate::model::names::{CURRENT_CONFIG, OPERATORS_POOLS, RenderName};
use crate::model::object::{Object, Objects};
use crate::model::pool::{Pool, Selector};
use crate::model::release::{Feature, Release};

#[derive(Clone, Debug)]
pub enum Membership<'a> {
    In(&'a Pool),
    /// Several custom pools select it, or in older releases one and the masters', so the controller leaves it alone.
    Contested(Vec<&'a Pool>),
    /// No pool selects it, or it runs Windows.
    Unmanaged,
}

/// The masters' and the arbiter's pools keep their nodes whatever else selects them, and one custom pool takes a node
/// from the workers'. A node whose labels are not at hand is in the pool of the render that it runs.
pub fn of<'a>(node: &Object, pools: &'a [Pool], release: Release) -> Membership<'a> {
    if node.labels().get("kubernetes.io/os").text() == "windows" {
        return Membership::Unmanaged;
    }
    let running = node.annotation(CURRENT_CONFIG).and_then(RenderName::parse).map(|name| name.pool);
    let selects = |pool: &&Pool| match Selector::parse(pool.object.spec().get("nodeSelector")) {
        _ if node.labels().is_zero() => running == Some(pool.name()),
        Ok(selector) => selector.matches(node.labels()),
        Err(_) if OPERATORS_POOLS.contains(&pool.name()) => {
            node.labels().find(&format!("node-role.kubernetes.io/{}", pool.name())).is_some()
        }
        Err(_) => running == Some(pool.name()),
    };
    let (built_in, custom): (Vec<&Pool>, Vec<&Pool>) =
        pools.iter().filter(selects).partition(|pool| OPERATORS_POOLS.contains(&pool.name()));
    if custom.len() > 1 {
        return Membership::Contested(custom);
    }
    let control_plane = built_in.iter().rfind(|pool| pool.name() != "worker");
    if let (Some(&master), [other]) = (control_plane, custom.as_slice())
        && !release.has(Feature::MASTER_WINS_OVER_CUSTOM_POOL)
    {
        return Membership::Contested(vec![master, other]);
    }
    control_plane.or(custom.first()).or(built_in.first()).map_or(Membership::Unmanaged, |pool| Membership::In(pool))
}

/// The nodes among `objects` that are in the pool named `name`.
pub fn nodes_of<'a>(name: &str, objects: &'a [Object], pools: &[Pool], release: Release) -> Vec<&'a Object> {
    let is_member = |node: &&Object| matches!(of(node, pools, release), Membership::In(pool) if pool.name() == name);
    objects.of_kind(Kind::Node).filter(is_member).collect()
}
