//! Why templates give no configs.

use std::sync::Arc;

use crate::generate::made::Obstacle;
use crate::model::limits::Limit;
use crate::model::object::{Object, Origin};
use crate::render::refusal::{Fault, Ground};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blame {
    /// The operator fails on this data too.
    Data,
    /// The template is malformed, passes a limit, or uses more of the language than we run.
    Template,
    /// The template reads something that no input holds, or that this release does not have.
    Lack,
}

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

    /// A fault in the data is laid at `culprit`: the ControllerConfig, or the edit that changed it.
    pub fn obstacle(&self, culprit: &Object) -> Obstacle {
        if self.blame == Blame::Data {
            Fault::new(Ground::Template, "spec", 0, format!("the template controller fails at {self}"))
                .of(culprit)
                .into()
        } else {
            Obstacle::Lacking(self.to_string())
        }
    }

    /// The innermost line stays.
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
