//! YAML exactly as go-yaml v2 writes it, since a render's name is the hash of that text.
//!
//! No YAML crate can be made to write these bytes: key order, quoting and the escaping of emoji all differ.

mod key_order;
mod string;
mod template;

use std::fmt::Write;

use crate::content::scalar::FloatPattern;
use crate::model::release::{Feature, Release};
use crate::model::tree::{Tree, Value};
pub use template::{Piece, Template};
use template::{Reuse, Span};

const PIECE_BYTES: usize = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    folding: bool,
    floats: FloatPattern,
    /// Strings are altered as the operator's trip through JSON alters them.
    for_hash: bool,
}

impl Style {
    /// For output that is read back: nothing is altered or folded.
    const MANIFEST: Self = Self { folding: false, floats: FloatPattern::Wide, for_hash: false };

    pub fn of(release: Release) -> Self {
        let floats = if release.has(Feature::WIDE_FLOAT_PATTERN) { FloatPattern::Wide } else { FloatPattern::Narrow };
        Self { folding: release.has(Feature::LINE_FOLDING), floats, for_hash: true }
    }
}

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

/// The same text in pieces, for which no memory has to be paged in.
pub fn stream(tree: &Tree, style: Style, sink: &mut dyn FnMut(&str)) -> Result<(), Unhashable> {
    let mut out = String::with_capacity(2 * PIECE_BYTES);
    Emitter { out: &mut out, style, memory: Memory::Drain(sink) }.document(tree)?;
    sink(&out);
    Ok(())
}

pub fn manifest(tree: &Tree) -> String {
    // Only the hash's style refuses anything.
    emit(tree, Style::MANIFEST).unwrap_or_default()
}

enum Memory<'a, 'b> {
    None,
    Record(&'a mut Vec<Span>),
    Reuse(&'a mut Reuse<'b>),
    /// Nothing is kept: the text is handed over between list entries.
    Drain(&'a mut dyn FnMut(&str)),
}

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

    /// Writes `node` from the cursor at `column` through its last line feed; further lines begin at `indent`.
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
        let (start, key) = (self.out.len(), (tree.address().unwrap_or_default(), indent));
        if let Memory::Reuse(reuse) = &mut self.memory
            && reuse.borrow(key, self.out)
        {
            return Ok(());
        }
        if tree.is_map() { self.mapping(tree, indent) } else { self.sequence(tree.items(), indent) }?;
        if let Memory::Record(spans) = &mut self.memory {
            spans.push((key, start..self.out.len()));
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
            let (separator, inner) = match value {
                _ if !value.entries().is_empty() => ('\n', indent + 2),
                _ if !value.items().is_empty() => ('\n', indent),
                _ => (' ', indent + 2),
            };
            self.out.push(separator);
            let column = indent + self.out[start..].chars().count();
            if separator == '\n' {
                self.indent(inner);
            }
            self.value(value, column, inner)?;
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

/// Go's shortest `%g`.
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

    fn tree(text: &'static str) -> impl Strategy<Value = Tree> {
        let leaf = prop_oneof![text.prop_map(Tree::from), any::<i64>().prop_map(Tree::from), Just(Tree::default())];
        leaf.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Tree::list),
                prop::collection::btree_map("[a-cB_0-2 :<]{0,3}", inner, 0..4).prop_map(Tree::map),
            ]
        })
    }

    const AWKWARD: &str = "([-?:,#&*!|>'\"%@`\\\\ \n\t]|é|😀|no|0x1|1e3|word word word word word word |---){0,12}";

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
        fn what_is_emitted_reads_back_the_same(value in tree(AWKWARD)) {
            let document = Tree::map([("a", value)]);
            let folded = Style { for_hash: false, ..Style::of(Release::NEWEST) };
            for text in [manifest(&document), emit(&document, folded).unwrap()] {
                prop_assert_eq!(&yaml::parse(&text).unwrap()[0], &document, "{}", text);
            }
        }

        #[test]
        fn manifests_keep_every_character(value in tree("(\\PC|[\u{0}-\u{a0}\u{2028}\u{2029}\u{feff}\u{ffff}]){0,8}")) {
            let document = Tree::map([("a", value)]);
            prop_assert_eq!(&yaml::parse(&manifest(&document)).unwrap()[0], &document);
        }

        #[test]
        fn a_template_gives_the_same_text(items in prop::collection::vec(tree(AWKWARD), 1..5), new in tree(AWKWARD)) {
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
