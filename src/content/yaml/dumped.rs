//! A short cut for one document in the block style that `oc` writes.
//!
//! Nearly all of a render is keys and `data:` URLs, each one word, which the full parser reads a character at a time.
//! This reads the indentation and such words, hands every other scalar to the full parser, and gives up on all else.
//! It never reports an error, and must never give another answer than the full parser.

use super::loader::Loader;
use crate::model::tree::Tree;
use crate::model::words::is_one_word;

/// Longer ones have another syntax in what `oc` writes.
const LONGEST_KEY: usize = 128;

pub fn read(text: &str, first_line: usize) -> Option<Vec<Tree>> {
    if !text.ends_with('\n') || memchr::memchr(b'\r', text.as_bytes()).is_some() {
        return None;
    }
    let mut reader = Reader { rest: text, column: 0, loader: Loader::default() };
    reader.loader.line = first_line;
    if text.starts_with("---\n") {
        reader.pass("---\n".len(), 1);
    }
    reader.map()?;
    reader.rest.is_empty().then_some(reader.loader.documents)
}

struct Reader<'a> {
    /// From the first character of a key or a dash, or of a value.
    rest: &'a str,
    /// Of that key or dash.
    column: usize,
    loader: Loader,
}

fn indent(line: &str) -> usize {
    line.bytes().take_while(|byte| *byte == b' ').count()
}

/// With its line feed.
fn first_line(text: &str) -> &str {
    &text[..memchr::memchr(b'\n', text.as_bytes()).map_or(text.len(), |end| end + 1)]
}

/// Whether a word can only be a plain scalar.
fn is_plain(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_alphanumeric() || first == '/')
        && is_one_word(word)
        && !word.ends_with(':')
}

impl<'a> Reader<'a> {
    /// Moves past whole lines and the indent of the next.
    fn pass(&mut self, bytes: usize, lines: usize) {
        self.column = indent(&self.rest[bytes..]);
        self.rest = &self.rest[bytes + self.column..];
        self.loader.line += lines;
    }

    fn key(&self) -> Option<&'a str> {
        let end = self.rest.bytes().take(LONGEST_KEY).position(|byte| byte == b' ' || byte == b'\n')?;
        // managedFields has keys of one dot.
        self.rest[..end].strip_suffix(':').filter(|key| is_plain(key) || *key == ".")
    }

    fn map(&mut self) -> Option<()> {
        let column = self.column;
        self.loader.begin_map().ok()?;
        loop {
            let key = self.key()?;
            self.loader.plain(key).ok()?;
            self.rest = &self.rest[key.len() + 1..];
            if let Some(value) = self.rest.strip_prefix(' ') {
                self.rest = value;
                self.scalar(column, "k: ")?;
            } else {
                self.pass(1, 1);
                match self.rest.starts_with("- ") {
                    true if self.column >= column => self.list(),
                    false if self.column > column => self.map(),
                    _ => None,
                }?;
            }
            if self.rest.is_empty() || self.column != column {
                return self.end(column);
            }
        }
    }

    fn list(&mut self) -> Option<()> {
        let column = self.column;
        self.loader.begin_list().ok()?;
        while let Some(item) = self.rest.strip_prefix("- ").filter(|_| self.column == column) {
            (self.rest, self.column) = (item, column + 2);
            if self.key().is_some() { self.map() } else { self.scalar(column, "- ") }?;
        }
        self.end(column)
    }

    fn end(&mut self, column: usize) -> Option<()> {
        if self.column <= column { self.loader.end().ok() } else { None }
    }

    /// `lead` stands in for what precedes the value, at `column`.
    fn scalar(&mut self, column: usize, lead: &str) -> Option<()> {
        let (mut end, mut lines) = (first_line(self.rest).len(), 1);
        let continues = |line: &str| indent(line) > column || line[indent(line)..].starts_with('\n');
        while end < self.rest.len() && continues(&self.rest[end..]) {
            end += first_line(&self.rest[end..]).len();
            lines += 1;
        }
        match self.rest[..end].strip_suffix('\n')? {
            word if is_plain(word) => self.loader.plain(word),
            "{}" => self.loader.begin_map().and_then(|()| self.loader.end()),
            "[]" => self.loader.begin_list().and_then(|()| self.loader.end()),
            text => {
                let alone = format!("{}{lead}{text}\n", " ".repeat(column));
                let documents = super::parse_in_full(&alone, self.loader.line).ok()?;
                let scalar = match (documents.first()?.items(), documents.first()?.entries()) {
                    ([scalar], _) | (_, [(_, scalar)]) if scalar.as_str().is_some() => scalar,
                    _ => return None,
                };
                // What an empty block is depends on what follows it.
                if text.contains(['|', '>']) && scalar.text().trim().is_empty() {
                    return None;
                }
                self.loader.finished(scalar.clone())
            }
        }
        .ok()?;
        self.pass(end, lines);
        Some(())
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

    /// The debug form has the lines too.
    fn agrees(text: &str) -> Option<bool> {
        read(text, 3).map(|quick| format!("{:?}", Ok::<_, ()>(quick)) == format!("{:?}", parse_in_full(text, 3)))
    }

    #[test]
    fn a_dump_takes_the_short_cut() {
        assert_eq!(agrees(DUMP), Some(true));
    }

    #[test]
    fn all_else_is_left_to_the_full_parser() {
        for text in
            ["a: b", "a: b\n---\nc: d\n", "a: &x b\nc: *x\n", "a:\nb: c\n", "a: [b]\n", "a: b\n c: d\n", "- a\n"]
        {
            assert_eq!(agrees(text), None, "{text}");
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
            prop_assert_ne!(agrees(&String::from_iter(text)), Some(false));
        }
    }
}
