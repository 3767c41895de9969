//! Condenses the logs of the daemon and the controller to their steps and errors, as they stream by.
//!
//! `line` splits a line into its header and its message, and `step` recognises the messages that mark an `UpdateStep`.
//! A `LogCondenser` folds repeated lines into one `LogEntry` each, and gives a `CondensedLog` at the end.

mod digest;
pub mod line;
pub mod step;

use std::io::{self, Read};
use std::sync::Arc;

use super::zeros::remove_zeros;
pub use digest::{LogCondenser, fingerprint};
use line::LogTime;
use step::UpdateStep;

/// A chunk is small enough to stay in the processor's cache while it is searched twice.
const CHUNK_BYTES: usize = 256 << 10;

/// What a line of a log says, if it is worth keeping.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LogMessage {
    Step(UpdateStep),
    /// Why the daemon marked its node as failed.
    Verdict(String),
    /// Any other error, which may be harmless.
    Error(String),
}

/// A line of a log, together with its repeats until the update is over.
#[derive(Clone, Debug)]
pub struct LogEntry {
    pub message: LogMessage,
    /// The node that the line names. A daemon's lines name none.
    pub node: Option<String>,
    pub first_seen: Option<LogTime>,
    pub last_seen: Option<LogTime>,
    pub count: usize,
    /// The line number of the last repeat.
    pub line: u64,
}

/// The steps and errors of one log.
#[derive(Clone, Debug, Default)]
pub struct CondensedLog {
    /// The entries, in the order in which they first appear. Copies of a log share them, since those of hundreds of nodes
    /// take most of the memory of a run.
    pub entries: Arc<Vec<LogEntry>>,
    /// The node whose daemon wrote it, if it says so.
    pub node: Option<String>,
    /// Whether the controller wrote the log, in which case it speaks of all nodes.
    pub is_from_controller: bool,
    /// How many lines have a Go program's header.
    pub line_count: u64,
    /// When the last line was logged.
    pub end: Option<LogTime>,
}

impl CondensedLog {
    pub fn add_entry(&mut self, entry: LogEntry) {
        Arc::make_mut(&mut self.entries).push(entry);
    }

    pub fn has_steps(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.message, LogMessage::Step(_)))
    }

    pub fn has_verdicts(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.message, LogMessage::Verdict(_)))
    }
}

/// Gives `visit` the stream in chunks of whole lines, without zero bytes. Only a line that is longer than a chunk is cut.
pub fn visit_chunks(reader: &mut dyn Read, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    /// A line that is cut is given again from this far before the cut, so that no message is lost there.
    const OVERLAP: usize = 2048;
    let mut buffer = vec![0; CHUNK_BYTES];
    let mut filled = 0;
    loop {
        let bytes_read = match reader.read(&mut buffer[filled..]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            outcome => outcome?,
        };
        filled += bytes_read;
        if bytes_read == 0 {
            visit(&remove_zeros(&buffer[..filled]));
            return Ok(());
        }
        if filled == CHUNK_BYTES {
            let end = memchr::memrchr(b'\n', &buffer).map(|at| at + 1);
            visit(&remove_zeros(&buffer[..end.unwrap_or(filled)]));
            let carry_from = end.unwrap_or(filled - OVERLAP);
            buffer.copy_within(carry_from.., 0);
            filled -= carry_from;
        }
    }
}
