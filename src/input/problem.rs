//! Defines `InputProblem`, the record of input that was skipped. Whatever that input held is unknown, so a run with a
//! problem never ends in "all is well".

use std::fmt;
use std::sync::Arc;

use crate::content::resource::ResourceDecodeError;
use crate::content::syntax::SyntaxError;
use crate::model::caveat::{Caveat, CaveatReason};
use crate::model::limits::InputLimit;
use crate::model::object::InputOrigin;

/// Why some input was skipped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProblemKind {
    /// The file was read, but is not what it should be.
    Syntax,
    /// A file or part of an archive could not be read.
    Unreadable,
    /// The file is sound, but reading it takes a program or values that are not at hand.
    Unopened,
    /// The file is over one of the size limits.
    Limit,
}

/// A file, or a part of one, that could not be used.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct InputProblem {
    pub origin: InputOrigin,
    pub kind: ProblemKind,
    pub cause: String,
}

impl From<&InputProblem> for Caveat {
    fn from(problem: &InputProblem) -> Self {
        CaveatReason::Unread { origin: problem.origin.clone(), cause: problem.cause.clone() }.into()
    }
}

impl InputProblem {
    /// Creates a problem about the whole file, with no line number.
    pub fn new(file: &Arc<str>, kind: ProblemKind, cause: impl Into<String>) -> Self {
        Self { origin: InputOrigin { file: file.clone(), line: 0 }, kind, cause: cause.into() }
    }

    pub fn from_syntax_error(file: &Arc<str>, error: &SyntaxError) -> Self {
        let kind = if error.limit.is_some() { ProblemKind::Limit } else { ProblemKind::Syntax };
        Self { origin: InputOrigin { file: file.clone(), line: error.line }, kind, cause: error.cause.clone() }
    }

    /// Creates the problem for a file inside a config, at `path`, whose contents cannot be decoded.
    pub fn from_payload_error(origin: InputOrigin, path: &str, error: &ResourceDecodeError) -> Self {
        let kind =
            if matches!(error, ResourceDecodeError::Limit(_)) { ProblemKind::Limit } else { ProblemKind::Syntax };
        Self { origin, kind, cause: format!("{path}: {error}") }
    }

    pub fn from_io_error(file: &Arc<str>, error: &std::io::Error) -> Self {
        let kind = if is_limit_error(error) { ProblemKind::Limit } else { ProblemKind::Unreadable };
        Self::new(file, kind, error.to_string())
    }
}

/// Wraps a size limit in an I/O error, so that it can travel through readers.
pub fn limit_error(limit: InputLimit) -> std::io::Error {
    std::io::Error::other(limit)
}

/// Whether the error is a wrapped size limit.
pub fn is_limit_error(error: &std::io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<InputLimit>())
}

impl fmt::Display for InputProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin, self.cause)
    }
}
