//! Which pools an input is meant for.

use super::selection;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::pool::{Pool, Selector};
use crate::model::tree::Tree;

pub const POOL_SELECTOR: &str = "spec.machineConfigPoolSelector";

/// Whether a config, or an object that configs are generated from, is meant for `pool`. `None` for other kinds.
pub fn is_for(object: &Object, pool: &Pool) -> Option<bool> {
    match object.kind {
        Kind::MachineConfig => Some(pool.selects(object)),
        Kind::KubeletConfig | Kind::ContainerRuntimeConfig | Kind::PerformanceProfile => {
            Some(!pools_of(object, std::slice::from_ref(pool)).is_empty())
        }
        _ => None,
    }
}

/// Whether a user's object is meant for some pool, and for none of these.
pub fn is_unplaced(object: &Object, pools: &[Pool]) -> bool {
    let is_aimless = object.kind == Kind::MachineConfig && (object.is_operator_made() || object.labels().is_zero());
    !is_aimless && pools.iter().all(|pool| is_for(object, pool) == Some(false))
}

/// The pools that a KubeletConfig, ContainerRuntimeConfig or PerformanceProfile applies to.
pub fn pools_of<'a>(object: &Object, pools: &'a [Pool]) -> Vec<&'a Pool> {
    let given = object.tree.at(POOL_SELECTOR);
    let as_labels = Tree::map([("matchLabels", given.clone())]);
    let applies = |pool: &&Pool| match object.kind {
        Kind::PerformanceProfile if given.is_zero() => {
            let nodes = object.spec().get("nodeSelector");
            nodes.find(&format!("node-role.kubernetes.io/{}", pool.name())).is_some()
                || Selector::parse(pool.object.spec().get("nodeSelector")).is_ok_and(|selector| selector.matches(nodes))
        }
        Kind::PerformanceProfile => {
            Selector::parse(&as_labels).is_ok_and(|selector| selector.matches(pool.object.labels()))
        }
        _ => selection::selects(object, pool),
    };
    pools.iter().filter(applies).collect()
}
