//! What a file holds beside objects to apply.

use std::fmt;
use std::time::Duration;

use super::problem::{Problem, ProblemKind};
use crate::model::object::{Object, Origin};
use crate::model::tree::Tree;

#[derive(Clone, Debug, Default)]
pub struct Remainder {
    pub form: Form,
    pub deletions: Vec<Deletion>,
    pub unopened: Vec<Unopened>,
    /// How many ACM policies name one of our kinds and only inform.
    pub informing_policies: usize,
    /// How many bytes the parameters of its Templates have added.
    pub expansion: usize,
    /// One of its policies deletes the objects that it no longer names.
    pub prunes: bool,
    /// A digest of its text, if it is a template or may give one its values.
    pub template_input: Option<u64>,
    /// It has `{{ }}` somewhere, which in a Helm chart is enough to make it a template.
    pub has_braces: bool,
    /// It is YAML from an API server, and may have been cut off within its last line.
    pub is_unterminated: bool,
    /// The file may be a manifest, but its bytes could not be turned into text.
    pub is_undecodable: bool,
    /// Which of the repository's overlays it is a part of.
    pub overlay: Option<usize>,
}

/// What kind of source a file is.
#[derive(Clone, Debug, Default)]
pub enum Form {
    /// Objects, or a failed attempt at them.
    #[default]
    Manifest,
    /// Null if it does not parse.
    Kustomization(Tree),
    /// The text of a source for a MachineConfig.
    Butane(String),
    /// For Helm, Jinja or the like.
    Template { holds_ours: bool },
    /// One of our objects with a blank that a person or a script has yet to fill.
    Unfilled(Unopened),
    /// It does not parse, and shows no sign of our kinds.
    Foreign,
}

/// What an enforced ACM policy says that the cluster must not have.
#[derive(Clone, Debug)]
pub struct Deletion {
    pub object: Object,
}

/// Something that may hold our kinds, and whose objects are unknown.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Unopened {
    pub origin: Origin,
    pub reason: Reason,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Reason {
    #[error("not built, since {0}")]
    Kustomization(Obstacle),
    #[error("the Butane source was not checked, since {0}")]
    Butane(Obstacle),
    #[error("{0} may hold machine config, and mclens cannot open it; pass the objects that it makes")]
    Wrapper(String),
    #[error("object-templates-raw is a Go template, so the objects in it were not read")]
    PolicyTemplate,
    #[error("the policy deletes each {0} that fits a pattern, and which those are is not worked out")]
    UnnamedDeletion(String),
    #[error("{object} was not read, since the parameter {parameter} has no default; pass the output of `oc process`")]
    Parameter { object: String, parameter: String },
    #[error("not read, since it still holds {0}; pass it filled in, or exclude it")]
    Placeholder(String),
}

const WAYS_OUT: &str = "pass its output, or exclude it";

/// Why a program did not turn a source into objects.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub enum Obstacle {
    #[error("it needs the remote {0}, and mclens works offline; {WAYS_OUT}")]
    Remote(String),
    #[error("it needs {0}, which is missing")]
    Missing(String),
    #[error("it needs the plugin of {0}, and plugins are off; {WAYS_OUT}")]
    Plugin(String),
    #[error("it needs a Helm chart, and plugins are off; {WAYS_OUT}")]
    HelmChart,
    #[error("{0} does not parse")]
    Broken(String),
    #[error("its bases include each other")]
    Circle,
    #[error("it is no file on disk; unpack it")]
    NotOnDisk,
    #[error("there is no {0} on the PATH")]
    NoProgram(&'static str),
    #[error("`{0}` timed out after {seconds} s; see --build-timeout", seconds = .1.as_secs_f64())]
    TimedOut(String, Duration),
    #[error("`{0}` failed: {1}")]
    Failed(String, String),
}

impl Unopened {
    pub fn problem(&self) -> Problem {
        Problem { origin: self.origin.clone(), kind: ProblemKind::Unopened, cause: self.reason.to_string() }
    }
}

impl fmt::Display for Unopened {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin, self.reason)
    }
}
