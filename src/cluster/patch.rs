//! What applying a manifest makes of the object that is there.

use crate::model::kind::Kind;
use crate::model::names::OPERATORS_POOLS;
use crate::model::object::{Object, Wrapper};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::Tree;

/// A manifest replaces its object, but for what the server and the controllers keep there: the status, the UID, the
/// finalizers and the operator's annotations. Some manifests are often partial, and are merged into the object:
/// a pool's, a node's, and what an ACM policy says it must have. The operator's own pools exist even where no input
/// shows them.
pub fn applied(existing: Option<&Object>, manifest: &Object, release: Release) -> Object {
    let is_pool = manifest.kind == Kind::Pool;
    let built_in = (is_pool && OPERATORS_POOLS.contains(&manifest.name()))
        .then(|| Pool::built_in(manifest.name(), release).object);
    let mut object = manifest.clone();
    let Some(old) = existing.or(built_in.as_ref()) else { return object };
    if let Some(Wrapper::Policy { is_exact }) = manifest.wrapper {
        object.tree = merged(&old.tree, &manifest.tree);
        if is_exact && manifest.tree.has("spec") {
            object.tree.set("spec", manifest.spec().clone());
        }
    } else if is_partial(manifest) {
        object.tree.set_at("metadata.labels", merged(old.labels(), manifest.labels()));
        for (key, value) in old.spec().entries().iter().filter(|(key, _)| manifest.spec().find(key).is_none()) {
            object.tree.set_at(&format!("spec.{key}"), value.clone());
        }
    }
    for route in ["status", "metadata.uid", "metadata.finalizers", "metadata.creationTimestamp"] {
        if object.tree.at(route).is_hollow() && !old.tree.at(route).is_null() {
            object.tree.set_at(route, old.tree.at(route).clone());
        }
    }
    let kept = old.tree.at("metadata.annotations").entries().iter().filter(|(key, _)| key.ends_with("/mc-name-suffix"));
    let kept = Tree::map(kept.cloned());
    if !kept.is_zero() {
        object.tree.set_at("metadata.annotations", merged(&kept, object.tree.at("metadata.annotations")));
    }
    object
}

fn is_partial(manifest: &Object) -> bool {
    matches!(manifest.kind, Kind::Pool | Kind::Node) && !manifest.is_in_policy()
}

/// `manifest` with a null for what `existing` has from its `earlier` version alone, since `oc apply` takes that back.
pub fn succeeding(manifest: &Object, earlier: &Object, existing: &Object) -> Object {
    let mut object = manifest.clone();
    for route in ["metadata.labels", "spec"].into_iter().filter(|_| is_partial(manifest)) {
        let mut map = manifest.tree.at(route).clone();
        for (key, _) in earlier.tree.at(route).entries() {
            if map.find(key).is_none() && existing.tree.at(route).find(key).is_some() {
                map.set(key, Tree::default());
                object.tree.set_at(route, map.clone());
            }
        }
    }
    object
}

/// Maps merge by key, a null removes its key, and anything else is replaced.
fn merged(old: &Tree, new: &Tree) -> Tree {
    if new.is_null() {
        return old.clone();
    }
    if !old.is_map() || !new.is_map() {
        return new.clone();
    }
    let mut tree = new.clone();
    for (key, value) in old.entries() {
        if new.find(key).is_some_and(Tree::is_null) {
            tree.remove(key);
        } else {
            tree.set(key, merged(value, new.get(key)));
        }
    }
    tree
}
