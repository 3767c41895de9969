//! PEM bundles, split so that every byte is accounted for: comments and blank lines change the hash too.

use std::ops::Range;

use base64::Engine;

use super::syntax::{SyntaxError, line_of, lines_with_offsets};
use crate::model::data_url::BASE64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block<'a> {
    pub label: &'a str,
    /// From the start of the BEGIN line to the end of the END line, with its line feed.
    pub span: Range<usize>,
    body: &'a str,
}

impl Block<'_> {
    pub fn is_certificate(&self) -> bool {
        self.label == "CERTIFICATE"
    }

    pub fn is_private_key(&self) -> bool {
        self.label.contains("PRIVATE KEY")
    }

    /// The base64 text, however its lines were broken.
    pub fn joined_body(&self) -> String {
        self.body.split_whitespace().collect()
    }

    pub fn der(&self) -> Option<Vec<u8>> {
        BASE64.decode(self.joined_body()).ok()
    }
}

pub fn has_block(text: &str) -> bool {
    text.starts_with("-----BEGIN ") || text.contains("\n-----BEGIN ")
}

pub fn blocks(text: &str) -> Result<Vec<Block<'_>>, SyntaxError> {
    let mut blocks = Vec::new();
    let mut open: Option<(&str, usize, usize)> = None;
    let fail = |offset, cause| Err(SyntaxError::new(line_of(text.as_bytes(), offset), cause));
    for (start, line) in lines_with_offsets(text).filter(|(_, line)| line.starts_with("-----")) {
        let label = |prefix| line.trim_end().strip_prefix(prefix)?.strip_suffix("-----").filter(|l| is_label(l));
        let end = start + line.len();
        match (open, label("-----BEGIN "), label("-----END ")) {
            (None, Some(label), _) => open = Some((label, start, end)),
            (Some((label, first, body)), _, Some(closing)) if closing == label => {
                blocks.push(Block { label, span: first..end, body: &text[body..start] });
                open = None;
            }
            (None, _, None) if !line.starts_with("-----BEGIN") && !line.starts_with("-----END") => {}
            _ => return fail(start, "a PEM marker is malformed or out of place"),
        }
    }
    match open {
        Some((_, start, _)) => fail(start, "a PEM block has no END line"),
        None => Ok(blocks),
    }
}

fn is_label(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b' ')
}

/// The text before each block, and last the text after all of them.
pub fn gaps<'a>(text: &'a str, blocks: &[Block<'_>]) -> Vec<&'a str> {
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
        assert_eq!(blocks("# a\n-----BEGIN CERTIFICATE-----\nYQ==\n").unwrap_err().line, 2);
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn blocks_and_gaps_make_up_the_text(
            text in "(-----BEGIN A-----\nYQ==\n-----END A-----\r?\n?|-----BEGIN A-----\n|# é\n|\n){0,8}"
        ) {
            if let Ok(blocks) = blocks(&text) {
                let mut joined = String::new();
                for (index, gap) in gaps(&text, &blocks).into_iter().enumerate() {
                    joined += gap;
                    joined += blocks.get(index).map_or("", |block| &text[block.span.clone()]);
                }
                prop_assert_eq!(joined, text.as_str());
            }
        }
    }
}
