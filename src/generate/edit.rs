//! One object's change, and whether it amounts to anything.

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

    /// The object as it is now, or as it last was.
    pub fn object(&self) -> &KubeObject {
        match self {
            Self::Created(object) | Self::Changed { new: object, .. } | Self::Deleted(object) => object,
        }
    }

    pub fn versions(&self) -> impl Iterator<Item = &KubeObject> + Clone {
        self.old_object().into_iter().chain(self.new_object())
    }

    /// Whether the value at `route` is another than before. An empty value is the same as none.
    pub fn changes(&self, route: &str) -> bool {
        let value =
            |object: Option<&KubeObject>| object.map(|object| object.tree.at(route).clone()).unwrap_or_default();
        let (old, new): (JsonTree, JsonTree) = (value(self.old_object()), value(self.new_object()));
        let key = last_key(route);
        old != new && !(says_nothing(key, &old) && says_nothing(key, &new))
    }

    /// Whether it does more than to apply the object again, or to leave out empty fields that the server has filled in.
    pub fn is_change(&self) -> bool {
        let said = |object: &KubeObject| {
            // Even a `false` or a `0` of theirs reaches a file.
            let is_exact = matches!(
                object.kind,
                ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig | ObjectKind::PerformanceProfile
            );
            JsonTree::map(
                object.spec().entries().iter().filter(|(key, value)| is_exact || !says_nothing(key, value)).cloned(),
            )
        };
        match self {
            Self::Changed { old, new } => {
                said(old) != said(new)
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

/// An empty value says nothing, unless it is a label's, or the map whose mere presence turns IPsec on.
pub(super) fn says_nothing(key: &str, value: &JsonTree) -> bool {
    const LABEL_MAPS: [&str; 5] =
        ["labels", "matchLabels", "nodeSelector", "machineConfigPoolSelector", "machineConfigLabel"];
    let is_label = |inner: &JsonTree| LABEL_MAPS.contains(&key) && !inner.is_map() && !inner.is_list();
    if key == "ipsecConfig" && value.is_map() {
        return false;
    }
    value.is_zero()
        || value.is_map() && value.entries().iter().all(|(key, inner)| !is_label(inner) && says_nothing(key, inner))
}
