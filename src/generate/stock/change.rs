//! Edits of a running cluster, and their effect on its ControllerConfig.

use crate::generate::edit::Edit;
use crate::generate::made::Obstacle;
use crate::model::kind::Kind;
use crate::model::object::Object;
use crate::model::release::Release;
use crate::model::tree::Tree;

/// A cluster's objects before and after all the edits.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub before: &'a [&'a Object],
    pub after: &'a [Object],
    pub edits: &'a [Edit],
    pub release: Release,
}

#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub spec: Tree,
    /// What another operator computes, and we have guessed. Each is a sentence.
    pub assumed: Vec<String>,
    /// The edits whose effect is not in `spec`, by their index, and why.
    pub obstacles: Vec<(usize, Obstacle)>,
}

impl<'a> Change<'a> {
    /// The object named `cluster`, before and after.
    pub(super) fn singleton(&self, kind: Kind) -> [Option<&'a Object>; 2] {
        let is_it = |object: &&Object| object.kind == kind && object.name() == "cluster";
        [self.before.iter().copied().rfind(is_it), self.after.iter().rfind(is_it)]
    }
}
