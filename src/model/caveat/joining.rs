//! The reasons why `explain` cannot say whether a machine will join the cluster.

use std::sync::Arc;

use super::{Caveat, OpenQuestion};

/// Something about a joining machine that the inputs do not decide.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum JoinQuestion {
    /// A log ends with an error that healthy installs have too.
    ErrorMayPass { file: Arc<str>, doubt: JoinDoubt },
    /// A part of the pointer config with this title could not be checked.
    PointerUnchecked { pointer: String, doubt: PointerDoubt },
}

/// Why a logged error may be no fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum JoinDoubt {
    FewAttempts,
    WorkersWaitForBootstrap,
    ManifestsWaitForOperators,
    UnknownServerError,
}

/// Why a pointer config may or may not work.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum PointerDoubt {
    /// The Secret's value was taken out.
    Removed,
    /// One of its CAs is fetched from elsewhere, or does not decode.
    AuthorityUnreadable,
    /// The inputs lack the cluster's CA.
    NoAuthority,
    /// The inputs lack the cluster's internal API name.
    NoHost,
    NoPools,
    /// It asks another host than the cluster's own, and the inputs lack the server's certificate.
    OtherHost {
        host: String,
        expected: String,
    },
    OtherPort(u16),
    /// Only some boot images read this spec version.
    DependsOnBootImage(String),
}

impl From<JoinQuestion> for Caveat {
    fn from(question: JoinQuestion) -> Self {
        OpenQuestion::Joining(question).into()
    }
}
