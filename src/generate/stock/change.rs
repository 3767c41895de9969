//! Edits of a running cluster, and their effect on its ControllerConfig.

use crate::generate::config::GenerateError;
use crate::generate::edit::ObjectEdit;
use crate::model::caveat::Assumption;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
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

#[derive(Clone, Debug, Default)]
pub struct ControllerConfigUpdate {
    pub spec: JsonTree,
    /// What another operator computes, and we have guessed.
    pub assumed: Vec<Assumption>,
    /// The edits whose effect is not in `spec`, by their index, and why.
    pub obstacles: Vec<(usize, GenerateError)>,
}

impl<'a> ClusterChange<'a> {
    /// The object named `cluster`, before and after.
    pub(super) fn singleton(&self, kind: ObjectKind) -> [Option<&'a KubeObject>; 2] {
        let is_it = |object: &&KubeObject| object.kind == kind && object.name() == "cluster";
        [self.before.iter().copied().rfind(is_it), self.after.iter().rfind(is_it)]
    }
}
