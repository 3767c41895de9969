//! This file defines [`ObjectEdit`], the change of one object, and tells real changes from those without effect.

use std::collections::HashSet;

use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::tree::JsonTree;

/// One object, created, changed or deleted since the generated configs were written.
#[derive(Clone, Debug)]
pub enum ObjectEdit {
    Created(KubeObject),
    Changed { old: KubeObject, new: KubeObject },
    Deleted(KubeObject),
}

impl ObjectEdit {
    pub fn old_object(&self) -> Option<&KubeObject> {
        match self {
            Self::Created(_) => None,
            Self::Changed { old, .. } | Self::Deleted(old) => Some(old),
        }
    }

    pub fn new_object(&self) -> Option<&KubeObject> {
        match self {
            Self::Created(new) | Self::Changed { new, .. } => Some(new),
            Self::Deleted(_) => None,
        }
    }

    /// Returns the object as it is now, or as it last was if it is deleted.
    pub fn object(&self) -> &KubeObject {
        match self {
            Self::Created(object) | Self::Changed { new: object, .. } | Self::Deleted(object) => object,
        }
    }

    /// Returns the old object and then the new one, as far as they exist.
    pub fn versions(&self) -> impl Iterator<Item = &KubeObject> + Clone {
        self.old_object().into_iter().chain(self.new_object())
    }

    /// Whether the value at `route` differs from before. An empty value is the same as none.
    pub fn changes(&self, route: &str) -> bool {
        let absent = JsonTree::default();
        let old = self.old_object().map_or(&absent, |object| object.tree.at(route));
        let new = self.new_object().map_or(&absent, |object| object.tree.at(route));
        if old == new {
            return false;
        }
        let key = last_key(route);
        !is_as_good_as_unset(key, old) || !is_as_good_as_unset(key, new)
    }

    /// Whether the edit does more than apply the object again, or leave out empty fields that the server filled in.
    pub fn is_change(&self) -> bool {
        match self {
            // Some kinds of other operators have their settings beside `spec`.
            Self::Changed { old, new } if new.kind == ObjectKind::Other => old.tree != new.tree,
            Self::Changed { old, new } => {
                effective_spec(old) != effective_spec(new)
                    || ["metadata.labels", "data", "stringData", "status"].iter().any(|route| self.changes(route))
            }
            Self::Created(_) => true,
            Self::Deleted(old) => old.source != ObjectSource::Generated,
        }
    }
}

/// Returns `objects` as they were before `edits`.
pub fn objects_before<'a>(edits: &'a [ObjectEdit], objects: &'a [KubeObject]) -> Vec<&'a KubeObject> {
    let edited: HashSet<_> = edits.iter().map(|edit| edit.object().identity()).collect();
    let kept = objects.iter().filter(|object| !edited.contains(&object.identity()));
    kept.chain(edits.iter().filter_map(ObjectEdit::old_object)).collect()
}

pub(super) fn last_key(route: &str) -> &str {
    route.rsplit('.').next().unwrap_or(route)
}

/// Returns the spec of `object` without the top-level fields that are as good as unset.
fn effective_spec(object: &KubeObject) -> JsonTree {
    // In these kinds even a `false` or a `0` reaches a file.
    let keeps_empty_values = matches!(
        object.kind,
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig | ObjectKind::PerformanceProfile
    );
    let entries = object.spec().entries().iter();
    JsonTree::map(entries.filter(|(key, value)| keeps_empty_values || !is_as_good_as_unset(key, value)).cloned())
}

/// Whether `value`, which stands under `key`, means the same as leaving the key out.
///
/// That holds for any empty value, except a label's and the map whose mere presence turns IPsec on.
pub(super) fn is_as_good_as_unset(key: &str, value: &JsonTree) -> bool {
    const LABEL_MAPS: [&str; 5] =
        ["labels", "matchLabels", "nodeSelector", "machineConfigPoolSelector", "machineConfigLabel"];
    if !value.is_map() {
        return value.is_zero();
    }
    if key == "ipsecConfig" {
        return false;
    }
    let is_label = |inner: &JsonTree| LABEL_MAPS.contains(&key) && !inner.is_map() && !inner.is_list();
    value.entries().iter().all(|(inner_key, inner)| !is_label(inner) && is_as_good_as_unset(inner_key, inner))
}
