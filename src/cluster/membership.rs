//! This file decides which MachineConfigPool a node is in, by the rules of the node controller's `getPoolsForNode`.

use crate::model::kind::Kind;
use crate::model::names::{CURRENT_CONFIG, OPERATORS_POOLS, RenderName};
use crate::model::object::{Object, Objects};
use crate::model::pool::{Pool, Selector};
use crate::model::release::{Feature, Release};

/// The pool that a node is in, or the reason why it is in none.
#[derive(Clone, Debug)]
pub enum Membership<'a> {
    In(&'a Pool),
    /// Several custom pools select the node, or in older releases a custom pool and `master`. The controller leaves
    /// such a node alone.
    Contested(Vec<&'a Pool>),
    /// No pool selects the node, or it runs Windows.
    Unmanaged,
}

/// Returns the pool that manages `node`. The `master` and `arbiter` pools win over `worker`, and in newer releases over
/// one custom pool. One custom pool wins over `worker`.
pub fn of<'a>(node: &Object, pools: &'a [Pool], release: Release) -> Membership<'a> {
    if node.labels().get("kubernetes.io/os").text() == "windows" {
        return Membership::Unmanaged;
    }
    let selecting = pools.iter().filter(|pool| selects(pool, node));
    let (built_in, custom): (Vec<&Pool>, Vec<&Pool>) =
        selecting.partition(|pool| OPERATORS_POOLS.contains(&pool.name()));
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

/// Whether the pool's `nodeSelector` matches `node`. If the inputs lack the node's labels or a usable selector, the
/// node's role label or the name of the render that it runs decides.
fn selects(pool: &Pool, node: &Object) -> bool {
    if node.labels().is_zero() {
        return runs_render_of(node, pool);
    }
    match Selector::parse(pool.object.spec().get("nodeSelector")) {
        Ok(selector) => selector.matches(node.labels()),
        Err(_) if OPERATORS_POOLS.contains(&pool.name()) => {
            node.labels().find(&format!("node-role.kubernetes.io/{}", pool.name())).is_some()
        }
        Err(_) => runs_render_of(node, pool),
    }
}

fn runs_render_of(node: &Object, pool: &Pool) -> bool {
    node.annotation(CURRENT_CONFIG).and_then(RenderName::parse).is_some_and(|name| name.pool == pool.name())
}

/// The nodes among `objects` that are in the pool named `name`.
pub fn nodes_of<'a>(name: &str, objects: &'a [Object], pools: &[Pool], release: Release) -> Vec<&'a Object> {
    let is_member = |node: &&Object| matches!(of(node, pools, release), Membership::In(pool) if pool.name() == name);
    objects.of_kind(Kind::Node).filter(is_member).collect()
}
