//! This file defines the edits of a running cluster as a whole, and their result for its ControllerConfig.

use crate::generate::config::GenerateError;
use crate::generate::edit::ObjectEdit;
use crate::model::caveat::Assumption;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::Release;
use crate::model::tree::JsonTree;

/// A cluster's objects before and after all the edits.
#[derive(Clone, Copy)]
pub struct ClusterChange<'a> {
    pub before: &'a [&'a KubeObject],
    pub after: &'a [KubeObject],
    pub edits: &'a [ObjectEdit],
    pub release: Release,
}

/// What a ControllerConfig becomes through the edits, and how sure that is.
#[derive(Clone, Debug, Default)]
pub struct ControllerConfigUpdate {
    pub spec: JsonTree,
    /// The values in `spec` that another operator computes, and that mclens has guessed.
    pub assumed: Vec<Assumption>,
    /// The edits whose effect is not in `spec`, each as its index in [`ClusterChange::edits`] with the reason.
    pub obstacles: Vec<(usize, GenerateError)>,
}

impl<'a> ClusterChange<'a> {
    /// Returns the object of this kind that is named `cluster`, as it was before the edits.
    pub(super) fn old_singleton(&self, kind: ObjectKind) -> Option<&'a KubeObject> {
        self.before.iter().copied().rfind(|object| object.kind == kind && object.name() == "cluster")
    }

    /// Returns the object of this kind that is named `cluster`, as it is after the edits.
    pub(super) fn new_singleton(&self, kind: ObjectKind) -> Option<&'a KubeObject> {
        self.after.find_named(kind, "cluster")
    }
}
