//! This file predicts what an object in the cluster becomes when a manifest is applied to it, by `oc apply` or by an
//! ACM policy.

use super::policy_merge;
use crate::model::kind::ObjectKind;
use crate::model::names::{ROLE_LABEL, TEMPLATED_POOLS};
use crate::model::object::{KubeObject, ObjectWrapper};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;

/// Returns the object that results from applying `manifest` to the `existing` object.
///
/// Most manifests replace their object, except for what the server and the controllers keep in it. The manifest of a
/// pool or a node is often partial, and so is what an ACM policy says an object must have; these are merged into the
/// object. The operator's own pools count as existing even if no input shows them.
pub fn apply_manifest(existing: Option<&KubeObject>, manifest: &KubeObject, release: Release) -> KubeObject {
    let is_built_in_pool = manifest.kind == ObjectKind::Pool && TEMPLATED_POOLS.contains(&manifest.name());
    let assumed = if is_built_in_pool {
        Some(Pool::built_in(manifest.name(), release).object)
    } else {
        assume_custom_pool(manifest)
    };
    let mut object = manifest.clone();
    let Some(old) = existing.or(assumed.as_ref()) else { return object };
    if let Some(ObjectWrapper::Policy(terms)) = manifest.wrapper {
        object.tree = policy_merge::enforce(old, &manifest.tree, terms);
    } else if is_partial(manifest) {
        object.tree.set_at("metadata.labels", merge_patch(old.labels(), manifest.labels()));
        for (key, value) in old.spec().entries() {
            if manifest.spec().find(key).is_none() {
                object.tree.set_at(&format!("spec.{key}"), value.clone());
            }
        }
    }
    keep_server_fields(&old.tree, &mut object.tree);
    object
}

/// Returns the custom pool that a policy without a selector must be meant for, such as one that pauses it. No input
/// shows that pool, so it is taken to merge the workers' configs and its own, as nearly all do.
fn assume_custom_pool(manifest: &KubeObject) -> Option<KubeObject> {
    if manifest.kind != ObjectKind::Pool || !manifest.is_in_policy() || manifest.spec().has("machineConfigSelector") {
        return None;
    }
    let roles = JsonTree::list(["worker".into(), manifest.name().into()]);
    let expression = JsonTree::map([("key", ROLE_LABEL.into()), ("operator", "In".into()), ("values", roles)]);
    let selector = JsonTree::map([("matchExpressions", JsonTree::list([expression]))]);
    let spec = JsonTree::map([("machineConfigSelector", selector)]);
    Some(KubeObject::synthesize(ObjectKind::Pool, manifest.name(), spec, &manifest.file))
}

/// Copies from `old` what the API server and the controllers keep in an object, unless `new` sets it: the status, the
/// UID, the finalizers, the creation time, and the annotation with the suffix of a generated MachineConfig's name.
fn keep_server_fields(old: &JsonTree, new: &mut JsonTree) {
    for route in ["status", "metadata.uid", "metadata.finalizers", "metadata.creationTimestamp"] {
        if new.at(route).is_deeply_zero() && !old.at(route).is_null() {
            new.set_at(route, old.at(route).clone());
        }
    }
    let annotations = old.at("metadata.annotations").entries().iter();
    let kept = JsonTree::map(annotations.filter(|(key, _)| key.ends_with("/mc-name-suffix")).cloned());
    if !kept.is_zero() {
        new.set_at("metadata.annotations", merge_patch(&kept, new.at("metadata.annotations")));
    }
}

/// Whether the manifest is taken to give only some of its object's labels and spec fields.
fn is_partial(manifest: &KubeObject) -> bool {
    matches!(manifest.kind, ObjectKind::Pool | ObjectKind::Node) && !manifest.is_in_policy()
}

/// Returns `manifest` with a null for each label and spec field that its `earlier` version set, that it no longer
/// sets, and that `existing` still has. `oc apply` removes such fields, and a null makes [`apply_manifest`] do so too.
pub fn with_dropped_fields_nulled(manifest: &KubeObject, earlier: &KubeObject, existing: &KubeObject) -> KubeObject {
    let mut object = manifest.clone();
    if !is_partial(manifest) {
        return object;
    }
    for route in ["metadata.labels", "spec"] {
        let mut map = manifest.tree.at(route).clone();
        for (key, _) in earlier.tree.at(route).entries() {
            if map.find(key).is_none() && existing.tree.at(route).find(key).is_some() {
                map.set(key, JsonTree::default());
                object.tree.set_at(route, map.clone());
            }
        }
    }
    object
}

/// Returns `old` with `patch` merged in. Maps merge by key, a null in a map removes its key, and any other value
/// replaces the old one.
fn merge_patch(old: &JsonTree, patch: &JsonTree) -> JsonTree {
    if patch.is_null() {
        return old.clone();
    }
    if !old.is_map() || !patch.is_map() {
        return patch.clone();
    }
    let mut tree = patch.clone();
    for (key, value) in old.entries() {
        if patch.find(key).is_some_and(JsonTree::is_null) {
            tree.remove(key);
        } else {
            tree.set(key, merge_patch(value, patch.get(key)));
        }
    }
    tree
}
