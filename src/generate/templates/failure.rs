//! The error of parsing or running a template, and who is at fault for it.

use std::sync::Arc;

use crate::generate::made::Obstacle;
use crate::model::limits::Limit;
use crate::model::object::{Object, Origin};
use crate::render::refusal::{Fault, Ground};

/// What is at fault when a template fails. Only a fault in the data is one that the real operator would meet too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The operator fails on this data too.
    Data,
    /// The template is malformed, passes a limit, or uses more of the language than we run.
    Template,
    /// The template reads something that no input holds, or that this release does not have.
    Lack,
}

/// Why the templates give no configs, with the template and the line at which that showed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{origin}: {cause}")]
pub struct Failure {
    pub origin: Origin,
    pub cause: String,
    pub blame: Blame,
}

impl Failure {
    fn new(blame: Blame, cause: impl Into<String>) -> Self {
        Self { origin: Origin::default(), cause: cause.into(), blame }
    }

    pub(super) fn refused(cause: impl Into<String>) -> Self {
        Self::new(Blame::Data, cause)
    }

    pub(super) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(Blame::Template, cause)
    }

    pub(super) fn lacking(cause: impl Into<String>) -> Self {
        Self::new(Blame::Lack, cause)
    }

    /// Converts this into the generators' common error. A fault in the data becomes a refusal of `culprit`, which is
    /// the ControllerConfig or the edit that changed it.
    pub fn obstacle(&self, culprit: &Object) -> Obstacle {
        if self.blame == Blame::Data {
            Fault::new(Ground::Template, "spec", 0, format!("the template controller fails at {self}"))
                .of(culprit)
                .into()
        } else {
            Obstacle::Lacking(self.to_string())
        }
    }

    /// Sets the line, unless an inner expression has already set it.
    pub(super) fn on(mut self, line: u32) -> Self {
        if self.origin.line == 0 {
            self.origin.line = line;
        }
        self
    }

    pub(super) fn in_file(mut self, file: &Arc<str>) -> Self {
        self.origin.file = file.clone();
        self
    }
}

impl From<Limit> for Failure {
    fn from(limit: Limit) -> Self {
        Self::unsupported(limit.to_string())
    }
}
