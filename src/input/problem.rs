//! Defines `InputProblem`, the record of input that was skipped. Whatever that input held is unknown, so a run with a
//! problem never ends in "all is well".

use std::fmt;
use std::sync::Arc;

use crate::content::payload::PayloadError;
use crate::content::syntax::SyntaxError;
use crate::model::limits::Limit;
use crate::model::object::Origin;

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
pub struct Problem {
    pub origin: Origin,
    pub kind: ProblemKind,
    pub cause: String,
}

impl Problem {
    /// Creates a problem about the whole file, with no line number.
    pub fn new(file: &Arc<str>, kind: ProblemKind, cause: impl Into<String>) -> Self {
        Self { origin: Origin { file: file.clone(), line: 0 }, kind, cause: cause.into() }
    }

    pub fn of_syntax(file: &Arc<str>, error: &SyntaxError) -> Self {
        let kind = if error.limit.is_some() { ProblemKind::Limit } else { ProblemKind::Syntax };
        Self { origin: Origin { file: file.clone(), line: error.line }, kind, cause: error.cause.clone() }
    }

    /// Creates the problem for a file inside a config, at `path`, whose contents cannot be decoded.
    pub fn of_payload(origin: Origin, path: &str, error: &PayloadError) -> Self {
        let kind = if matches!(error, PayloadError::Limit(_)) { ProblemKind::Limit } else { ProblemKind::Syntax };
        Self { origin, kind, cause: format!("{path}: {error}") }
    }

    pub fn of_io(file: &Arc<str>, error: &std::io::Error) -> Self {
        let kind = if is_limit(error) { ProblemKind::Limit } else { ProblemKind::Unreadable };
        Self::new(file, kind, error.to_string())
    }
}

/// Wraps a size limit in an I/O error, so that it can travel through readers.
pub fn over(limit: Limit) -> std::io::Error {
    std::io::Error::other(limit)
}

/// Whether the error is a wrapped size limit.
pub fn is_limit(error: &std::io::Error) -> bool {
    error.get_ref().is_some_and(|inner| inner.is::<Limit>())
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.origin, self.cause)
    }
}
