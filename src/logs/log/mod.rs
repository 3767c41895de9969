//! The logs of the daemon and the controller, boiled down as they stream by to their steps and errors.

mod digest;
pub mod line;
pub mod step;

use std::io::{self, Read};

pub use digest::{Digest, fingerprint};
use line::Stamp;
use step::Step;

/// Small enough to stay in the processor's cache while it is searched twice.
const CHUNK_BYTES: usize = 256 << 10;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Said {
    Step(Step),
    /// Why the daemon marked its node as failed.
    Verdict(String),
    /// Any other error, which may be harmless.
    Error(String),
}

/// A line, and its repeats until the update is over.
#[derive(Clone, Debug)]
pub struct Entry {
    pub said: Said,
    /// The node that the line names. A daemon's lines name none.
    pub node: Option<String>,
    pub first: Option<Stamp>,
    pub last: Option<Stamp>,
    pub count: usize,
    /// Of the last repeat.
    pub line: u64,
}

#[derive(Clone, Debug, Default)]
pub struct Log {
    /// In the order in which they first appear.
    pub entries: Vec<Entry>,
    /// The node whose daemon wrote it, if it says so.
    pub node: Option<String>,
    pub is_controllers: bool,
    /// How many lines have a Go program's header.
    pub lines: u64,
    pub end: Option<Stamp>,
}

impl Log {
    pub fn has_steps(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.said, Said::Step(_)))
    }

    pub fn has_verdicts(&self) -> bool {
        self.entries.iter().any(|entry| matches!(entry.said, Said::Verdict(_)))
    }
}

/// Gives `visit` the stream in chunks of whole lines. Only a line that is longer than a chunk is cut.
pub fn each_chunk(reader: &mut dyn Read, mut visit: impl FnMut(&[u8])) -> io::Result<()> {
    /// A line that is cut is given again from this far before the cut, so that no message is lost there.
    const OVERLAP: usize = 2048;
    let (mut buffer, mut filled) = (vec![0; CHUNK_BYTES], 0);
    loop {
        let fresh = match reader.read(&mut buffer[filled..]) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            outcome => outcome?,
        };
        filled += fresh;
        if fresh == 0 {
            visit(&buffer[..filled]);
            return Ok(());
        }
        if filled == CHUNK_BYTES {
            let end = memchr::memrchr(b'\n', &buffer).map(|at| at + 1);
            visit(&buffer[..end.unwrap_or(filled)]);
            let kept = end.unwrap_or(filled - OVERLAP);
            buffer.copy_within(kept.., 0);
            filled -= kept;
        }
    }
}
