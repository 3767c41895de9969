//! This file finds the pools that a MachineConfig, or an object that configs are generated from, is meant for.

use super::selection;
use crate::model::kind::ObjectKind;
use crate::model::names::node_role_label;
use crate::model::object::KubeObject;
use crate::model::pool::{LabelSelector, Pool};
use crate::model::tree::JsonTree;

pub const POOL_SELECTOR: &str = "spec.machineConfigPoolSelector";

/// Returns whether `object` is meant for `pool`, or `None` if objects of its kind are not aimed at pools.
pub fn targets_pool(object: &KubeObject, pool: &Pool) -> Option<bool> {
    match object.kind {
        ObjectKind::MachineConfig => Some(pool.selects(object)),
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig | ObjectKind::PerformanceProfile => {
            Some(!targeted_pools(object, std::slice::from_ref(pool)).is_empty())
        }
        _ => None,
    }
}

/// Whether `object` is a user's, and is aimed at some pool but at none of `pools`.
pub fn targets_unknown_pool(object: &KubeObject, pools: &[Pool]) -> bool {
    if object.kind == ObjectKind::MachineConfig {
        let is_aimed_by_user = !object.is_operator_made() && !object.labels().is_zero();
        if !is_aimed_by_user {
            return false;
        }
    }
    pools.iter().all(|pool| targets_pool(object, pool) == Some(false))
}

/// Returns the pools that a KubeletConfig, ContainerRuntimeConfig or PerformanceProfile applies to.
pub fn targeted_pools<'a>(object: &KubeObject, pools: &'a [Pool]) -> Vec<&'a Pool> {
    let applies = |pool: &&Pool| match object.kind {
        ObjectKind::PerformanceProfile => profile_applies_to(object, pool),
        _ => selection::selects(object, pool),
    };
    pools.iter().filter(applies).collect()
}

/// Whether a PerformanceProfile applies to `pool`. Without a pool selector, its node selector decides.
fn profile_applies_to(profile: &KubeObject, pool: &Pool) -> bool {
    let pool_labels = profile.tree.at(POOL_SELECTOR);
    if !pool_labels.is_zero() {
        let selector = JsonTree::map([("matchLabels", pool_labels.clone())]);
        return LabelSelector::parse(&selector).is_ok_and(|selector| selector.matches(pool.object.labels()));
    }
    let node_labels = profile.spec().get("nodeSelector");
    if node_labels.find(&node_role_label(pool.name())).is_some() {
        return true;
    }
    LabelSelector::parse(pool.object.spec().get("nodeSelector")).is_ok_and(|selector| selector.matches(node_labels))
}
