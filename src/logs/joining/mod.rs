//! Follows a machine that has no Node yet through its logs: the bootstrap host, Ignition, the config server and the
//! first boot.
//!
//! Most of these errors occur in healthy installs too, so a log is read as a history. `scanner` picks the lines that
//! matter and makes a `LogRecord` of each. `ignition`, `bootstrap`, `server` and `first_boot` each understand the
//! records of one program, and tell the `JoinHistory` that a [`JoinTask`] has failed or passed. The errors that no
//! later success has cleared make up the [`JoinLog`].

mod bootstrap;
pub mod class;
pub mod config_dump;
mod first_boot;
mod history;
mod ignition;
mod record;
mod scanner;
mod server;
pub mod subject;
pub mod url;

use std::ops::RangeInclusive;

use super::log::line::LogTime;
use super::message::FailureMessage;
use class::JoinClass;
pub use scanner::JoinScanner;

/// What a new machine does before its kubelet starts, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum BootStage {
    Fetch,
    Disks,
    Files,
    PullDaemon,
    FirstBoot,
}

/// Something that a program tries until it works.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum JoinTask {
    /// The bootstrap host reads its manifests.
    LoadManifests,
    /// The bootstrap host renders the pools, which it must do before it opens port 22623.
    BootstrapRender,
    /// The bootstrap host creates the object in the file of this name.
    CreateManifest(String),
    /// The bootstrap host does all its work.
    Bootstrap,
    /// The config server makes a TLS connection with the client at this address.
    Handshake(String),
    /// The config server answers a request for the pool of this name.
    Serve(String),
    /// Ignition fetches this URL, which is `None` if the log does not give it.
    Fetch(Option<String>),
    Stage(BootStage),
    StartRuntime,
}

impl JoinTask {
    /// Whether a success of this task shows that an earlier error of the task `failed` has passed.
    pub fn clears(&self, failed: &Self) -> bool {
        match (self, failed) {
            (Self::Bootstrap, Self::LoadManifests | Self::BootstrapRender | Self::CreateManifest(_))
            | (Self::CreateManifest(_), Self::LoadManifests)
            | (Self::Serve(_), Self::BootstrapRender)
            | (Self::Fetch(_), Self::Fetch(None))
            | (Self::Stage(_), Self::Fetch(_))
            // CRI-O may fail on the boot image, which the first boot replaces.
            | (Self::Stage(BootStage::FirstBoot), Self::StartRuntime) => true,
            (Self::Stage(passed), Self::Stage(failed)) => passed >= failed,
            _ => self == failed,
        }
    }

    /// Whether the task is the config server's. Several servers share that work, so only times put it in order.
    pub fn is_of_server(&self) -> bool {
        matches!(self, Self::Handshake(_) | Self::Serve(_))
    }

    /// Whether each machine does the task for itself.
    pub fn is_of_machine(&self) -> bool {
        matches!(self, Self::Fetch(_) | Self::Stage(_) | Self::StartRuntime)
    }
}

/// The last error of a task that has not passed by the end of its log.
#[derive(Clone, Debug)]
pub struct JoinError {
    pub class: JoinClass,
    pub task: JoinTask,
    /// The host name of the machine that logged the error.
    pub machine: Option<String>,
    /// The pool whose config the machine asks for.
    pub pool: Option<String>,
    /// The error's text. Its own class is that of the error which it wraps, such as a failed image pull.
    pub message: FailureMessage,
    /// An earlier line that names what the error is about, where the error itself does not.
    detail: String,
    /// How often errors of this class were logged for the task.
    pub count: usize,
    /// The number of the last attempt, where the program counts them.
    pub attempts: Option<u32>,
    pub first_seen: Option<LogTime>,
    pub last_seen: Option<LogTime>,
    pub line: u64,
}

/// The last success of a task in one log.
#[derive(Clone, Debug)]
pub struct JoinSuccess {
    pub task: JoinTask,
    pub machine: Option<String>,
    pub time: Option<LogTime>,
}

/// What one log says about machines that are joining the cluster.
#[derive(Clone, Debug, Default)]
pub struct JoinLog {
    /// The errors that the log does not show to have passed, the oldest first.
    pub errors: Vec<JoinError>,
    /// What has worked. This can clear an error in another log.
    pub successes: Vec<JoinSuccess>,
    /// The major and minor version of Ignition, if it logs them.
    pub ignition_version: Option<(u32, u32)>,
    pub shows_first_boot: bool,
    /// When the last line with a Go program's header was logged.
    pub end: Option<LogTime>,
    /// The numbers of the lines that were understood, in order.
    lines: Vec<RangeInclusive<u64>>,
}

impl JoinLog {
    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    /// Whether the line of this number is about joining, so that no other reader may take it for a node's error.
    pub fn has_line(&self, number: u64) -> bool {
        let index = self.lines.partition_point(|lines| *lines.end() < number);
        self.lines.get(index).is_some_and(|lines| lines.contains(&number))
    }
}
