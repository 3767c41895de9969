//! The error that every parser gives.

use crate::model::limits::Limit;

/// Never quotes the text, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    pub line: u32,
    pub cause: String,
    pub limit: Option<Limit>,
}

impl SyntaxError {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line: line_number(line), cause: cause.into(), limit: None }
    }

    pub fn over(line: usize, limit: Limit) -> Self {
        Self { limit: Some(limit), ..Self::new(line, limit.to_string()) }
    }
}

pub fn line_number(line: usize) -> u32 {
    u32::try_from(line).unwrap_or(u32::MAX)
}

/// The line, from 1, that holds the byte at `offset`.
pub fn line_of(text: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count()
}

/// Each line with its line feed, and the offset at which it starts.
pub fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line))
    })
}
