//! The error of parsing or running a template, and who is at fault for it.

use std::sync::Arc;

use crate::generate::config::GenerateError;
use crate::model::caveat::SimulationObstacle;
use crate::model::limits::InputLimit;
use crate::model::object::{InputOrigin, KubeObject};
use crate::render::refusal::{FieldFault, RefusalKind};

/// What is at fault when a template fails. Only a fault in the data is one that the real operator would meet too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateErrorKind {
    /// The operator fails on this data too.
    InvalidData,
    /// The template is malformed, passes a limit, or uses more of the language than we run.
    UnsupportedTemplate,
    /// The template reads something that no input holds, or that this release does not have.
    MissingInput,
}

/// Why the templates give no configs, with the template and the line at which that showed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{origin}: {cause}")]
pub struct TemplateError {
    pub origin: InputOrigin,
    pub cause: String,
    pub kind: TemplateErrorKind,
}

impl TemplateError {
    fn new(blame: TemplateErrorKind, cause: impl Into<String>) -> Self {
        Self { origin: InputOrigin::default(), cause: cause.into(), kind: blame }
    }

    pub(super) fn invalid_data(cause: impl Into<String>) -> Self {
        Self::new(TemplateErrorKind::InvalidData, cause)
    }

    pub(super) fn unsupported(cause: impl Into<String>) -> Self {
        Self::new(TemplateErrorKind::UnsupportedTemplate, cause)
    }

    pub(super) fn missing_input(cause: impl Into<String>) -> Self {
        Self::new(TemplateErrorKind::MissingInput, cause)
    }

    /// Converts this into the generators' common error. A fault in the data becomes a refusal of `culprit`, which is
    /// the ControllerConfig or the edit that changed it.
    pub fn blame_on(&self, culprit: &KubeObject) -> GenerateError {
        if self.kind == TemplateErrorKind::InvalidData {
            FieldFault::new(RefusalKind::Template, "spec", 0, format!("the template controller fails at {self}"))
                .in_object(culprit)
                .into()
        } else {
            GenerateError::NotSimulated(SimulationObstacle::TemplatesFailed(self.to_string()))
        }
    }

    /// Sets the line, unless an inner expression has already set it.
    pub(super) fn on_line(mut self, line: u32) -> Self {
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

impl From<InputLimit> for TemplateError {
    fn from(limit: InputLimit) -> Self {
        Self::unsupported(limit.to_string())
    }
}
