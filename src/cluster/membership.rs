//! This file decides which MachineConfigPool a node is in, by the rules of the node controller's `getPoolsForNode`.

use crate::model::kind::ObjectKind;
use crate::model::names::{CURRENT_CONFIG, RenderName, TEMPLATED_POOLS, node_role_label};
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::{LabelSelector, Pool};
use crate::model::release::{Release, ReleaseFeature};

/// The pool that a node is in, or the reason why it is in none.
#[derive(Clone, Debug)]
pub enum PoolMembership<'a> {
    In(&'a Pool),
    /// Several custom pools select the node, or in older releases a custom pool and `master`. The controller leaves
    /// such a node alone.
    Contested(Vec<&'a Pool>),
    /// No pool selects the node, or it runs Windows.
    Unmanaged,
}

/// Returns the pool that manages `node`. The `master` and `arbiter` pools win over `worker`, and in newer releases over
/// one custom pool. One custom pool wins over `worker`.
pub fn pool_of_node<'a>(node: &KubeObject, pools: &'a [Pool], release: Release) -> PoolMembership<'a> {
    if node.labels().get("kubernetes.io/os").text() == "windows" {
        return PoolMembership::Unmanaged;
    }
    let selecting = pools.iter().filter(|pool| selects(pool, node));
    let (built_in, custom): (Vec<&Pool>, Vec<&Pool>) =
        selecting.partition(|pool| TEMPLATED_POOLS.contains(&pool.name()));
    if custom.len() > 1 {
        return PoolMembership::Contested(custom);
    }
    let control_plane = built_in.iter().rfind(|pool| pool.name() != "worker");
    if let (Some(&master), [other]) = (control_plane, custom.as_slice())
        && !release.has(ReleaseFeature::MASTER_WINS_OVER_CUSTOM_POOL)
    {
        return PoolMembership::Contested(vec![master, other]);
    }
    control_plane
        .or(custom.first())
        .or(built_in.first())
        .map_or(PoolMembership::Unmanaged, |pool| PoolMembership::In(pool))
}

/// Whether the pool's `nodeSelector` matches `node`. If the inputs lack the node's labels or a usable selector, the
/// node's role label or the name of the render that it runs decides.
fn selects(pool: &Pool, node: &KubeObject) -> bool {
    if node.labels().is_zero() {
        return runs_render_of(node, pool);
    }
    match LabelSelector::parse(pool.object.spec().get("nodeSelector")) {
        Ok(selector) => selector.matches(node.labels()),
        Err(_) if TEMPLATED_POOLS.contains(&pool.name()) => node.labels().find(&node_role_label(pool.name())).is_some(),
        Err(_) => runs_render_of(node, pool),
    }
}

fn runs_render_of(node: &KubeObject, pool: &Pool) -> bool {
    node.annotation(CURRENT_CONFIG).and_then(RenderName::parse).is_some_and(|name| name.pool == pool.name())
}

/// The nodes among `objects` that are in the pool named `name`.
pub fn nodes_in_pool<'a>(
    name: &str,
    objects: &'a [KubeObject],
    pools: &[Pool],
    release: Release,
) -> Vec<&'a KubeObject> {
    let is_member = |node: &&KubeObject| matches!(pool_of_node(node, pools, release), PoolMembership::In(pool) if pool.name() == name);
    objects.with_kind(ObjectKind::Node).filter(is_member).collect()
}
