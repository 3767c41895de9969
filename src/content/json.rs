//! This file reads JSON with `serde_json` into trees that know their lines, and has helpers that write JSON text.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::syntax::{SyntaxError, line_at_offset, line_number};
use crate::model::limits::{self, InputLimit};
use crate::model::tree::{JsonTree, TreeEntry, TreeValue};

/// Parses a text that holds exactly one JSON value.
pub fn parse(text: &str) -> Result<JsonTree, SyntaxError> {
    let (mut values, error) = parse_up_to(text, 2);
    if let Some(error) = error {
        return Err(error);
    }
    if values.len() != 1 {
        let line = values.get(1).map_or(1, |second| second.line as usize);
        return Err(SyntaxError::new(line, "not one JSON value"));
    }
    Ok(values.remove(0))
}

/// Parses values that follow each other in `text`. Returns those before the first error, and that error.
pub fn parse_stream(text: &str) -> (Vec<JsonTree>, Option<SyntaxError>) {
    parse_up_to(text, usize::MAX)
}

fn parse_up_to(text: &str, max_values: usize) -> (Vec<JsonTree>, Option<SyntaxError>) {
    let lines = JsonLineTracker { text, offset: Cell::new(0), line: Cell::new(1), too_deep: Cell::new(false) };
    let builder = JsonTreeBuilder { lines: &lines, depth: 0 };
    let mut deserializer = serde_json::Deserializer::from_str(text);
    // The builder applies our own limit on nesting.
    deserializer.disable_recursion_limit();
    let mut values = Vec::new();
    while values.len() < max_values {
        // When `end` fails it counts the lines from the start of the text, which would make a long stream quadratic.
        // So after the second value the stream is simply read until that fails.
        if values.len() <= 1 && deserializer.end().is_ok() {
            break;
        }
        match builder.deserialize(&mut deserializer) {
            Ok(value) => values.push(value),
            Err(error) if error.is_eof() && ends_after(text, values.len()) => break,
            Err(error) if lines.too_deep.get() => {
                return (values, Some(SyntaxError::over_limit(error.line(), InputLimit::Nesting)));
            }
            Err(error) => return (values, Some(to_syntax_error(&error))),
        }
    }
    (values, None)
}

fn to_syntax_error(error: &serde_json::Error) -> SyntaxError {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
    SyntaxError::new(error.line(), format!("not valid JSON at column {}: {cause}", error.column()))
}

/// Returns whether only white space follows the first `value_count` values, so that the text was not cut short.
fn ends_after(text: &str, value_count: usize) -> bool {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    for _ in 0..value_count {
        if IgnoredAny::deserialize(&mut deserializer).is_err() {
            return false;
        }
    }
    deserializer.end().is_ok()
}

/// Returns `value` as indented JSON with a final newline.
pub fn to_pretty_string(value: &impl serde::Serialize) -> String {
    // Our values have only strings for keys, and nothing else can fail in memory.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

/// Returns JSON text without the white space between its tokens. Everything else stays byte for byte.
pub fn compact(text: &str) -> String {
    let mut compacted = String::new();
    let mut in_string = false;
    let mut after_backslash = false;
    for character in text.chars() {
        if character == '"' && !after_backslash {
            in_string = !in_string;
        }
        after_backslash = character == '\\' && !after_backslash;
        if in_string || !character.is_ascii_whitespace() {
            compacted.push(character);
        }
    }
    compacted
}

/// Tracks the line that the parser has reached.
///
/// `serde_json` reports no positions. But it hands over a string without escapes as a slice of the input, and the
/// address of that slice gives its position.
struct JsonLineTracker<'a> {
    text: &'a str,
    /// The byte offset up to which lines have been counted.
    offset: Cell<usize>,
    line: Cell<usize>,
    /// Whether the limit on nesting was passed, which serde's error type cannot carry.
    too_deep: Cell<bool>,
}

impl JsonLineTracker<'_> {
    /// Counts the lines up to `slice`, which is a part of the text.
    fn advance_to(&self, slice: &str) {
        let offset = slice.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        if let Some(skipped) = self.text.as_bytes().get(self.offset.get()..offset) {
            self.line.set(self.line.get() + line_at_offset(skipped, skipped.len()) - 1);
            self.offset.set(offset + slice.len());
        }
    }
}

/// The serde visitor that builds a tree from a value at a given depth of nesting.
#[derive(Clone, Copy)]
struct JsonTreeBuilder<'a> {
    lines: &'a JsonLineTracker<'a>,
    depth: usize,
}

impl JsonTreeBuilder<'_> {
    fn on_current_line<E>(self, value: TreeValue) -> Result<JsonTree, E> {
        Ok(JsonTree::new(value, line_number(self.lines.line.get())))
    }

    /// Returns the builder for the items of a list or map, or an error if they would be nested too deeply.
    fn nested_builder<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == limits::NESTING {
            self.lines.too_deep.set(true);
            return Err(E::custom(InputLimit::Nesting));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for JsonTreeBuilder<'_> {
    type Value = JsonTree;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<JsonTree, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for JsonTreeBuilder<'_> {
    type Value = JsonTree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<JsonTree, E> {
        self.on_current_line(TreeValue::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<JsonTree, E> {
        self.on_current_line(TreeValue::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<JsonTree, E> {
        self.on_current_line(TreeValue::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<JsonTree, E> {
        self.on_current_line(i64::try_from(number).map_or(TreeValue::Uint(number), TreeValue::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<JsonTree, E> {
        self.on_current_line(TreeValue::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<JsonTree, E> {
        self.lines.advance_to(text);
        self.on_current_line(TreeValue::Str(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<JsonTree, E> {
        self.on_current_line(TreeValue::Str(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<JsonTree, A::Error> {
        let inner = self.nested_builder()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        self.on_current_line(TreeValue::List(Arc::new(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<JsonTree, A::Error> {
        let inner = self.nested_builder()?;
        let mut entries: Vec<TreeEntry> = Vec::new();
        while let Some(key) = access.next_key_seed(inner)? {
            let TreeValue::Str(name) = key.value else { return Err(de::Error::custom("a key is not a string")) };
            entries.push((name, access.next_value_seed(inner)?.on_line(key.line)));
        }
        let first_line = entries.first().map(|(_, tree)| tree.line);
        let map: JsonTree =
            self.on_current_line::<A::Error>(TreeValue::Map(Arc::new(drop_overridden_keys(entries))))?;
        Ok(JsonTree { line: first_line.unwrap_or(map.line), ..map })
    }
}

/// Keeps only the last entry of each key. The entries stay in document order, because that order decides between two
/// spellings of one Ignition key.
fn drop_overridden_keys(entries: Vec<TreeEntry>) -> Vec<TreeEntry> {
    // Keys in strictly ascending order cannot repeat.
    if entries.is_sorted_by(|a, b| a.0 < b.0) {
        return entries;
    }
    let mut seen = HashSet::new();
    let mut kept = Vec::with_capacity(entries.len());
    for (key, value) in entries.into_iter().rev() {
        let is_last = seen.insert(key.clone());
        if is_last {
            kept.push((key, value));
        }
    }
    kept.reverse();
    kept
}

/// Adds to JSON text the escapes that Go's `encoding/json` writes for characters that are special in HTML.
pub fn escape_like_go(json: &str) -> Cow<'_, str> {
    const SPECIAL: [char; 5] = ['<', '>', '&', '\u{2028}', '\u{2029}'];
    if !json.contains(SPECIAL) {
        return json.into();
    }
    let escape = |c: char| if SPECIAL.contains(&c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    json.chars().map(escape).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_know_their_line() {
        let value = parse("{\n \"b\": 1,\n \"a\": [\n  {\n   \"c\": \"x\\n\"\n  }\n ],\n \"b\": 2.0\n}").unwrap();
        assert_eq!(value.get("a").items()[0].get("c").line, 5);
        assert_eq!((value.get("b").line, value.get("b").as_int()), (8, None));
    }

    #[test]
    fn a_stream_gives_what_precedes_an_error() {
        let (values, error) = parse_stream("{\"a\":1}\n{\"a\":2}\n{\"a\":");
        assert_eq!((values.len(), error.unwrap().line), (2, 3));
        assert_eq!(parse(&"[".repeat(100_000)).unwrap_err().limit, Some(InputLimit::Nesting));
    }

    #[test]
    fn compacting_leaves_strings_alone() {
        assert_eq!(compact("{ \"a \\\" b\" : [ \"\\\\\" , 1 ] }\n"), r#"{"a \" b":["\\",1]}"#);
    }

    #[test]
    fn a_stream_of_many_values_ends_cleanly_only_between_two() {
        for (rest, is_whole) in [("", true), (" \n", true), ("\n{", false), ("\n\"a", false), ("\ntru", false)] {
            let (values, error) = parse_stream(&format!("{{}}\n[1]\n2{rest}"));
            assert_eq!((values.len(), error.is_none()), (3, is_whole), "{rest:?}");
        }
        assert!(parse("1 2 3").is_err());
    }
}
