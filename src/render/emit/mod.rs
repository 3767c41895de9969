//! This module writes YAML exactly as go-yaml v2 does, since a render's name is the hash of that text.
//!
//! It is written by hand because no YAML crate can be made to write these bytes: key order, quoting and the escaping of
//! emoji all differ.
//!
//! `YamlEmitter` writes a tree in a `YamlStyle`, which holds what differs between releases. `ReusableYaml` keeps an
//! emitted text, so that many edited copies of one tree can be emitted quickly.

mod key_order;
mod string;
mod template;

use std::fmt::Write;

use crate::content::scalar::FloatPattern;
use crate::model::release::{Feature, Release};
use crate::model::tree::{Tree, Value};
use template::{CollectionKey, Reuse, Span};
pub use template::{Piece, Template};

/// How much text `emit_in_pieces` collects before it hands the text over.
const PIECE_BYTES: usize = 8 << 10;

/// The choices in which the YAML of one release differs from that of another, or from a manifest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    /// Whether long strings are folded at a space after column 80.
    folding: bool,
    /// Which strings look like floats, and so need quotes.
    floats: FloatPattern,
    /// Whether strings are altered as the operator's trip through JSON alters them.
    for_hash: bool,
}

impl Style {
    /// The style for output that is read back, in which nothing is altered or folded.
    const MANIFEST: Self = Self { folding: false, floats: FloatPattern::Wide, for_hash: false };

    /// Returns the style in which `release` writes a spec to hash it.
    pub fn of(release: Release) -> Self {
        let floats = if release.has(Feature::WIDE_FLOAT_PATTERN) { FloatPattern::Wide } else { FloatPattern::Narrow };
        Self { folding: release.has(Feature::LINE_FOLDING), floats, for_hash: true }
    }
}

/// A character on which the operator's hashing fails, with the input line of the string that holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a string holds the control character U+{:04X}, which the operator cannot hash", u32::from(*character))]
pub struct Unhashable {
    pub character: char,
    pub line: u32,
}

pub fn emit(tree: &Tree, style: Style) -> Result<String, Unhashable> {
    let mut out = String::new();
    Emitter { out: &mut out, style, memory: Memory::None }.document(tree)?;
    Ok(out)
}

/// Hands the text that [`emit`] would return to `sink` in small pieces, which spares allocating room for all of it.
pub fn stream(tree: &Tree, style: Style, sink: &mut dyn FnMut(&str)) -> Result<(), Unhashable> {
    let mut out = String::with_capacity(2 * PIECE_BYTES);
    Emitter { out: &mut out, style, memory: Memory::Drain(sink) }.document(tree)?;
    sink(&out);
    Ok(())
}

/// Returns `tree` as YAML for a user to read or apply. It reads back as the same tree.
pub fn manifest(tree: &Tree) -> String {
    // Only the hash's style refuses anything.
    emit(tree, Style::MANIFEST).unwrap_or_default()
}

/// What the emitter does beside appending text to its output.
enum Memory<'a, 'b> {
    None,
    /// It notes where the text of each map and list stands.
    Record(&'a mut Vec<Span>),
    /// It skips the maps and lists whose text was recorded before.
    Reuse(&'a mut Reuse<'b>),
    /// It hands the text over between list entries, and keeps none.
    Drain(&'a mut dyn FnMut(&str)),
}

/// Appends the YAML text of a tree to `out`.
struct Emitter<'a, 'b> {
    out: &'a mut String,
    style: Style,
    memory: Memory<'a, 'b>,
}

impl Emitter<'_, '_> {
    fn document(&mut self, tree: &Tree) -> Result<(), Unhashable> {
        self.value(tree, 0, 0)
    }

    fn indent(&mut self, width: usize) {
        self.out.extend(std::iter::repeat_n(' ', width));
    }

    /// Writes `tree` from the cursor at `column` through its last line feed. Further lines begin at `indent`.
    fn value(&mut self, tree: &Tree, column: usize, indent: usize) -> Result<(), Unhashable> {
        // Writing to a String cannot fail.
        let _ = match &tree.value {
            Value::Map(entries) if !entries.is_empty() => return self.collection(tree, indent),
            Value::List(items) if !items.is_empty() => return self.collection(tree, indent),
            Value::Str(text) => {
                let written = string::write_value(self.out, text, self.style, column, indent);
                return written.map_err(|character| Unhashable { character, line: tree.line });
            }
            Value::Map(_) => writeln!(self.out, "{{}}"),
            Value::List(_) => writeln!(self.out, "[]"),
            Value::Null => writeln!(self.out, "null"),
            Value::Bool(flag) => writeln!(self.out, "{flag}"),
            Value::Int(number) => writeln!(self.out, "{number}"),
            Value::Uint(number) => writeln!(self.out, "{number}"),
            Value::Float(number) => writeln!(self.out, "{}", float_text(*number)),
        };
        Ok(())
    }

    fn collection(&mut self, tree: &Tree, indent: usize) -> Result<(), Unhashable> {
        let start = self.out.len();
        let key = CollectionKey { address: tree.address().unwrap_or_default(), indent };
        if let Memory::Reuse(reuse) = &mut self.memory {
            let is_reused = reuse.borrow(key, self.out);
            if is_reused {
                return Ok(());
            }
        }
        if tree.is_map() {
            self.mapping(tree, indent)?;
        } else {
            self.sequence(tree.items(), indent)?;
        }
        if let Memory::Record(spans) = &mut self.memory {
            spans.push(Span { key, range: start..self.out.len() });
        }
        Ok(())
    }

    fn mapping(&mut self, tree: &Tree, indent: usize) -> Result<(), Unhashable> {
        for (index, (key, value)) in key_order::sorted(tree.entries()).into_iter().enumerate() {
            if index > 0 {
                self.indent(indent);
            }
            let start = self.out.len();
            string::write_key(self.out, key, self.style, indent)
                .map_err(|character| Unhashable { character, line: value.line })?;
            self.out.push(':');
            let is_block_map = !value.entries().is_empty();
            let is_block_list = !value.items().is_empty();
            let starts_own_line = is_block_map || is_block_list;
            // The dashes of a list stand in the column of its key.
            let value_indent = if is_block_list { indent } else { indent + 2 };
            self.out.push(if starts_own_line { '\n' } else { ' ' });
            let column = indent + self.out[start..].chars().count();
            if starts_own_line {
                self.indent(value_indent);
            }
            self.value(value, column, value_indent)?;
        }
        Ok(())
    }

    fn sequence(&mut self, items: &[Tree], indent: usize) -> Result<(), Unhashable> {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.indent(indent);
            }
            self.out.push_str("- ");
            self.value(item, indent + 2, indent + 2)?;
            if let Memory::Drain(sink) = &mut self.memory
                && self.out.len() >= PIECE_BYTES
            {
                sink(self.out);
                self.out.clear();
            }
        }
        Ok(())
    }
}

/// Formats `number` as Go's `%g` does, with the fewest digits that read back the same.
fn float_text(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::content::yaml;
    use crate::testing::seeded;

    fn arbitrary_tree(text: &'static str) -> impl Strategy<Value = Tree> {
        let leaf = prop_oneof![text.prop_map(Tree::from), any::<i64>().prop_map(Tree::from), Just(Tree::default())];
        leaf.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Tree::list),
                prop::collection::btree_map("[a-cB_0-2 :<]{0,3}", inner, 0..4).prop_map(Tree::map),
            ]
        })
    }

    const AWKWARD_TEXT: &str = "([-?:,#&*!|>'\"%@`\\\\ \n\t]|é|😀|no|0x1|1e3|word word word word word word |---){0,12}";

    #[test]
    fn a_key_too_long_for_one_line_reads_back() {
        let entries =
            [("k".repeat(1100), Tree::list(["a".into()])), (format!("\u{feff}{}", "k".repeat(300)), "b".into())];
        let document = Tree::map([("a", Tree::list([Tree::map(entries)]))]);
        assert_eq!(yaml::parse(&manifest(&document)).unwrap()[0], document);
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn what_is_emitted_reads_back_the_same(value in arbitrary_tree(AWKWARD_TEXT)) {
            let document = Tree::map([("a", value)]);
            let folded = Style { for_hash: false, ..Style::of(Release::NEWEST) };
            for text in [manifest(&document), emit(&document, folded).unwrap()] {
                prop_assert_eq!(&yaml::parse(&text).unwrap()[0], &document, "{}", text);
            }
        }

        #[test]
        fn manifests_keep_every_character(value in arbitrary_tree("(\\PC|[\u{0}-\u{a0}\u{2028}\u{2029}\u{feff}\u{ffff}]){0,8}")) {
            let document = Tree::map([("a", value)]);
            prop_assert_eq!(&yaml::parse(&manifest(&document)).unwrap()[0], &document);
        }

        #[test]
        fn a_template_gives_the_same_text(items in prop::collection::vec(arbitrary_tree(AWKWARD_TEXT), 1..5), new in arbitrary_tree(AWKWARD_TEXT)) {
            let style = Style::of(Release::NEWEST);
            let original = Tree::map([("a", Tree::list(items.clone()))]);
            let edited = Tree::map([("a", Tree::list([new].into_iter().chain(items.clone()))), ("b", Tree::list([Tree::list(items)]))]);
            let mut out = String::new();
            let template = Template::new(&original, style).unwrap();
            let pieces = template.emit(&edited, &mut out).unwrap();
            let text = |piece| match piece {
                Piece::Kept(range) => &template.text[range],
                Piece::Own(range) => &out[range],
            };
            prop_assert_eq!(pieces.into_iter().map(text).collect::<String>(), emit(&edited, style).unwrap());
        }
    }
}
