//! This file splits a PEM bundle into its blocks and the text between them. Every byte is accounted for, because
//! comments and blank lines change a render's hash too.

use std::ops::Range;

use base64::Engine;

use super::syntax::{SyntaxError, line_at_offset, lines_with_offsets};
use crate::model::data_url::BASE64;

/// One block of a PEM bundle, such as a certificate or a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PemBlock<'a> {
    /// The words after `BEGIN`, such as `CERTIFICATE`.
    pub label: &'a str,
    /// The bytes from the start of the BEGIN line to the end of the END line, with its line feed.
    pub span: Range<usize>,
    body: &'a str,
}

impl PemBlock<'_> {
    pub fn is_certificate(&self) -> bool {
        self.label == "CERTIFICATE"
    }

    pub fn is_private_key(&self) -> bool {
        self.label.contains("PRIVATE KEY")
    }

    /// Returns the base64 text without white space, so that it does not matter how its lines were broken.
    pub fn joined_body(&self) -> String {
        self.body.split_whitespace().collect()
    }

    /// Returns the DER bytes that the block encodes, or `None` if its body is not base64.
    pub fn der(&self) -> Option<Vec<u8>> {
        BASE64.decode(self.joined_body()).ok()
    }
}

pub fn has_block(text: &str) -> bool {
    text.starts_with("-----BEGIN ") || text.contains("\n-----BEGIN ")
}

/// A block whose BEGIN line has been read, and whose END line has not.
#[derive(Clone, Copy)]
struct UnclosedPemBlock<'a> {
    label: &'a str,
    start: usize,
    body_start: usize,
}

/// Returns the blocks of a bundle in order. It is an error if the BEGIN and END lines do not pair up.
pub fn parse_blocks(text: &str) -> Result<Vec<PemBlock<'_>>, SyntaxError> {
    let mut blocks = Vec::new();
    let mut unclosed: Option<UnclosedPemBlock<'_>> = None;
    let fail = |offset, cause| Err(SyntaxError::new(line_at_offset(text.as_bytes(), offset), cause));
    for (line_start, line) in lines_with_offsets(text).filter(|(_, line)| line.starts_with("-----")) {
        let line_end = line_start + line.len();
        let is_marker = line.starts_with("-----BEGIN") || line.starts_with("-----END");
        match (unclosed, marker_label(line, "-----BEGIN ")) {
            (None, Some(label)) => unclosed = Some(UnclosedPemBlock { label, start: line_start, body_start: line_end }),
            // Between blocks, any other line of dashes is just text.
            (None, None) if !is_marker => {}
            (Some(block), _) if marker_label(line, "-----END ") == Some(block.label) => {
                let body = &text[block.body_start..line_start];
                blocks.push(PemBlock { label: block.label, span: block.start..line_end, body });
                unclosed = None;
            }
            _ => return fail(line_start, "a PEM marker is malformed or out of place"),
        }
    }
    match unclosed {
        Some(block) => fail(block.start, "a PEM block has no END line"),
        None => Ok(blocks),
    }
}

/// Returns the label of `line` if it is a well-formed marker that begins with `prefix`.
fn marker_label<'a>(line: &'a str, prefix: &str) -> Option<&'a str> {
    let label = line.trim_end().strip_prefix(prefix)?.strip_suffix("-----")?;
    let is_valid = label.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ');
    is_valid.then_some(label)
}

/// Returns the text before each block, and then the text after the last one.
pub fn text_between_blocks<'a>(text: &'a str, blocks: &[PemBlock<'_>]) -> Vec<&'a str> {
    let starts = std::iter::once(0).chain(blocks.iter().map(|block| block.span.end));
    let ends = blocks.iter().map(|block| block.span.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn a_cut_block_is_an_error() {
        assert_eq!(parse_blocks("# a\n-----BEGIN CERTIFICATE-----\nYQ==\n").unwrap_err().line, 2);
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn blocks_and_gaps_make_up_the_text(
            text in "(-----BEGIN A-----\nYQ==\n-----END A-----\r?\n?|-----BEGIN A-----\n|# é\n|\n){0,8}"
        ) {
            if let Ok(blocks) = parse_blocks(&text) {
                let mut joined = String::new();
                for (index, gap) in text_between_blocks(&text, &blocks).into_iter().enumerate() {
                    joined += gap;
                    joined += blocks.get(index).map_or("", |block| &text[block.span.clone()]);
                }
                prop_assert_eq!(joined, text.as_str());
            }
        }
    }
}
