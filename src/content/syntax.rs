//! This file defines [`SyntaxError`], which every parser in this module returns, and helpers that count lines.

use crate::model::limits::InputLimit;

/// The reason why a text could not be parsed. It never quotes the text, which may be a secret.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}")]
pub struct SyntaxError {
    pub line: u32,
    pub cause: String,
    /// The limit that the text exceeded, if that is why it was refused.
    pub limit: Option<InputLimit>,
}

impl SyntaxError {
    pub fn new(line: usize, cause: impl Into<String>) -> Self {
        Self { line: line_number(line), cause: cause.into(), limit: None }
    }

    /// Builds the error for a text that exceeds `limit`.
    pub fn over_limit(line: usize, limit: InputLimit) -> Self {
        Self { limit: Some(limit), ..Self::new(line, limit.to_string()) }
    }
}

/// Narrows a line number to the `u32` in which lines are stored, saturating if it is too large.
pub fn line_number(line: usize) -> u32 {
    u32::try_from(line).unwrap_or(u32::MAX)
}

/// Returns the line, counted from 1, that holds the byte at `offset`.
pub fn line_at_offset(text: &[u8], offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text[..offset.min(text.len())]).count()
}

/// Returns the byte offset at which each line starts, and the line with its line feed.
pub fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next_start, line| {
        let start = *next_start;
        *next_start += line.len();
        Some((start, line))
    })
}
