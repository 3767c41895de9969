//! This file is a short cut for parsing one YAML document in the block style that `oc` writes.
//!
//! Nearly all of a render is keys and `data:` URLs, each a single word, which the full parser reads a character at a
//! time. The short cut reads the indentation and such words itself, hands every other scalar to the full parser, and
//! gives up on anything else. It never reports an error, and must never give another answer than the full parser.
//!
//! # Why a second parser is kept
//!
//! It is worth its upkeep only while `mclens verify` of 500 renders takes over a quarter longer without it. These are
//! the medians of two series of measurements:
//!
//! | Series | Time            | With the short cut | Without it | Longer by |
//! |--------|-----------------|--------------------|------------|-----------|
//! | 1      | Wall            | 0.363 s            | 0.478 s    | 32%       |
//! | 1      | User and system | 0.523 s            | 0.748 s    | 43%       |
//! | 2      | Wall            | 0.321 s            | 0.411 s    | 28%       |
//! | 2      | User and system | 0.520 s            | 0.702 s    | 35%       |
//!
//! The input was that of the `verify` benchmark in `tests/bench/`. One `--release` build, in which an environment
//! variable switched the short cut off, was run 21 times each way in each series, alternately. The machine was a shared
//! AMD EPYC with two cores, and was busier during the first series.

use super::builder::YamlTreeBuilder;
use crate::model::tree::JsonTree;
use crate::model::words::is_one_word;

/// `oc` writes a longer key in another syntax, which is left to the full parser.
const LONGEST_KEY: usize = 128;

/// Parses a text that is one map in the block style of `oc`. Returns `None` if the full parser must read the text.
pub fn try_parse(text: &str, first_line: usize) -> Option<Vec<JsonTree>> {
    if !text.ends_with('\n') || memchr::memchr(b'\r', text.as_bytes()).is_some() {
        return None;
    }
    let mut parser = DumpedYamlParser { rest: text, column: 0, builder: YamlTreeBuilder::default() };
    parser.builder.line = first_line;
    if text.starts_with("---\n") {
        parser.skip_lines("---\n".len(), 1);
    }
    parser.read_map()?;
    parser.rest.is_empty().then_some(parser.builder.documents)
}

/// A recursive parser for block maps and lists. Each `read_` method returns `None` to give up on the whole text.
struct DumpedYamlParser<'a> {
    /// The unread text, which begins at a key, a dash or a value.
    rest: &'a str,
    /// The column of the current key or dash.
    column: usize,
    builder: YamlTreeBuilder,
}

fn indent_width(line: &str) -> usize {
    line.bytes().take_while(|byte| *byte == b' ').count()
}

/// Returns the first line of `text` with its line feed.
fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1)]
}

/// Returns whether YAML can read `word` only as a scalar without quotes, and as nothing else.
fn is_plain_scalar(word: &str) -> bool {
    let has_safe_start = word.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '/');
    has_safe_start && is_one_word(word) && !word.ends_with(':')
}

/// Returns whether the line that `text` begins with is still part of a value whose key or dash is at `column`.
fn continues_value(text: &str, column: usize) -> bool {
    let indent = indent_width(text);
    let is_blank = text[indent..].starts_with('\n');
    indent > column || is_blank
}

impl<'a> DumpedYamlParser<'a> {
    /// Moves past `bytes` bytes, which hold `lines` line ends and stop after the last, and past the next line's indent.
    fn skip_lines(&mut self, bytes: usize, lines: usize) {
        self.column = indent_width(&self.rest[bytes..]);
        self.rest = &self.rest[bytes + self.column..];
        self.builder.line += lines;
    }

    /// Returns the key that the unread text begins with, without its colon.
    fn peek_key(&self) -> Option<&'a str> {
        let end = self.rest.bytes().take(LONGEST_KEY).position(|byte| byte == b' ' || byte == b'\n')?;
        // managedFields has keys that are a single dot.
        self.rest[..end].strip_suffix(':').filter(|key| is_plain_scalar(key) || *key == ".")
    }

    fn read_map(&mut self) -> Option<()> {
        let column = self.column;
        self.builder.begin_map().ok()?;
        loop {
            let key = self.peek_key()?;
            self.builder.add_plain_scalar(key).ok()?;
            self.rest = &self.rest[key.len() + ":".len()..];
            if let Some(value) = self.rest.strip_prefix(' ') {
                self.rest = value;
                self.read_scalar(column, "k: ")?;
            } else {
                self.skip_lines("\n".len(), 1);
                self.read_collection_under_key(column)?;
            }
            if self.rest.is_empty() || self.column != column {
                return self.end_collection(column);
            }
        }
    }

    /// Reads the list or map that begins on the line after its key. Only a list may be in the same column as the key.
    fn read_collection_under_key(&mut self, key_column: usize) -> Option<()> {
        let is_list = self.rest.starts_with("- ");
        if is_list && self.column >= key_column {
            self.read_list()
        } else if !is_list && self.column > key_column {
            self.read_map()
        } else {
            None
        }
    }

    fn read_list(&mut self) -> Option<()> {
        let column = self.column;
        self.builder.begin_list().ok()?;
        while self.column == column
            && let Some(item) = self.rest.strip_prefix("- ")
        {
            self.rest = item;
            self.column = column + "- ".len();
            if self.peek_key().is_some() {
                self.read_map()?;
            } else {
                self.read_scalar(column, "- ")?;
            }
        }
        self.end_collection(column)
    }

    /// Ends the collection at `column`, or gives up if the next line is indented further than that.
    fn end_collection(&mut self, column: usize) -> Option<()> {
        if self.column <= column { self.builder.end_collection().ok() } else { None }
    }

    /// Reads a scalar, `{}` or `[]` that follows a key or dash at `column`. `prefix` stands for that key or dash.
    fn read_scalar(&mut self, column: usize, prefix: &str) -> Option<()> {
        let mut end = first_line(self.rest).len();
        let mut lines = 1;
        while end < self.rest.len() && continues_value(&self.rest[end..], column) {
            end += first_line(&self.rest[end..]).len();
            lines += 1;
        }
        match self.rest[..end].strip_suffix('\n')? {
            word if is_plain_scalar(word) => self.builder.add_plain_scalar(word).ok()?,
            "{}" => {
                self.builder.begin_map().ok()?;
                self.builder.end_collection().ok()?;
            }
            "[]" => {
                self.builder.begin_list().ok()?;
                self.builder.end_collection().ok()?;
            }
            text => {
                let string = self.parse_string_in_full(text, column, prefix)?;
                self.builder.add_parsed_scalar(string).ok()?;
            }
        }
        self.skip_lines(end, lines);
        Some(())
    }

    /// Has the full parser read one string, as the only value of a small document that keeps the string's indentation.
    fn parse_string_in_full(&self, text: &str, column: usize, prefix: &str) -> Option<JsonTree> {
        let document_text = format!("{}{prefix}{text}\n", " ".repeat(column));
        let documents = super::parse_in_full(&document_text, self.builder.line).ok()?;
        let document = documents.first()?;
        let value = match (document.items(), document.entries()) {
            ([only_item], _) => only_item,
            (_, [(_, only_value)]) => only_value,
            _ => return None,
        };
        let string = value.as_str()?;
        // The value of an empty block scalar depends on the lines after it, which the small document lacks.
        let may_be_empty_block = text.contains(['|', '>']) && string.trim().is_empty();
        if may_be_empty_block { None } else { Some(value.clone()) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::super::parse_in_full;
    use super::*;
    use crate::testing::seeded;

    const DUMP: &str = "---\nkind: MachineConfig\nmetadata:\n  managedFields:\n  - fieldsV1:\n      .: {}\n      \
        f:spec: {}\nspec:\n  files:\n  - contents:\n      source: data:,a%20b#c\n    mode: 0644\n    on: no\n  units:\n    \
        - contents: |2+\n         [Unit]\n\n        a: é # b\n\n      name: \"a \\\n        \\ b\"\n    - two\n      lines\n    \
        - 'x: y'\n  extensions: []\n";

    /// Returns whether both parsers read `text` alike, or `None` if the short cut gives up.
    fn agrees_with_full_parser(text: &str) -> Option<bool> {
        let documents = try_parse(text, 3)?;
        // Unlike `==`, the debug form compares the line numbers too.
        Some(format!("{:?}", Ok::<_, ()>(documents)) == format!("{:?}", parse_in_full(text, 3)))
    }

    #[test]
    fn a_dump_takes_the_short_cut() {
        assert_eq!(agrees_with_full_parser(DUMP), Some(true));
    }

    #[test]
    fn all_else_is_left_to_the_full_parser() {
        for text in
            ["a: b", "a: b\n---\nc: d\n", "a: &x b\nc: *x\n", "a:\nb: c\n", "a: [b]\n", "a: b\n c: d\n", "- a\n"]
        {
            assert_eq!(agrees_with_full_parser(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(seeded(4096))]

        #[test]
        fn a_damaged_dump_is_never_read_otherwise(
            edits in prop::collection::vec((any::<prop::sample::Index>(), 0..4_usize, "[-:#&*!|>'\"{}\\[,.a1 \n\t]{0,3}"), 1..4),
        ) {
            let mut text: Vec<char> = DUMP.chars().collect();
            for (place, length, with) in edits {
                let start = place.index(text.len());
                text.splice(start..text.len().min(start + length), with.chars());
            }
            prop_assert_ne!(agrees_with_full_parser(&String::from_iter(text)), Some(false));
        }
    }
}
