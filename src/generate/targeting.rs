//! Which pools an input is meant for.

use super::selection;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::pool::{LabelSelector, Pool};
use crate::model::tree::JsonTree;

pub const POOL_SELECTOR: &str = "spec.machineConfigPoolSelector";

/// Whether a config, or an object that configs are generated from, is meant for `pool`. `None` for other kinds.
pub fn is_for(object: &KubeObject, pool: &Pool) -> Option<bool> {
    match object.kind {
        ObjectKind::MachineConfig => Some(pool.selects(object)),
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig | ObjectKind::PerformanceProfile => {
            Some(!pools_of(object, std::slice::from_ref(pool)).is_empty())
        }
        _ => None,
    }
}

/// Whether a user's object is meant for some pool, and for none of these.
pub fn is_unplaced(object: &KubeObject, pools: &[Pool]) -> bool {
    let is_aimless =
        object.kind == ObjectKind::MachineConfig && (object.is_operator_made() || object.labels().is_zero());
    !is_aimless && pools.iter().all(|pool| is_for(object, pool) == Some(false))
}

/// The pools that a KubeletConfig, ContainerRuntimeConfig or PerformanceProfile applies to.
pub fn pools_of<'a>(object: &KubeObject, pools: &'a [Pool]) -> Vec<&'a Pool> {
    let given = object.tree.at(POOL_SELECTOR);
    let as_labels = JsonTree::map([("matchLabels", given.clone())]);
    let applies = |pool: &&Pool| match object.kind {
        ObjectKind::PerformanceProfile if given.is_zero() => {
            let nodes = object.spec().get("nodeSelector");
            nodes.find(&format!("node-role.kubernetes.io/{}", pool.name())).is_some()
                || LabelSelector::parse(pool.object.spec().get("nodeSelector"))
                    .is_ok_and(|selector| selector.matches(nodes))
        }
        ObjectKind::PerformanceProfile => {
            LabelSelector::parse(&as_labels).is_ok_and(|selector| selector.matches(pool.object.labels()))
        }
        _ => selection::selects(object, pool),
    };
    pools.iter().filter(applies).collect()
}
