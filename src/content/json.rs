//! JSON, read by `serde_json` into values that know their line.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use serde::de::{self, Deserialize, DeserializeSeed, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::syntax::{SyntaxError, line_number, line_of};
use crate::model::limits::{self, Limit};
use crate::model::tree::{Entry, Tree, Value};

/// One value and nothing after it.
pub fn parse(text: &str) -> Result<Tree, SyntaxError> {
    match parse_up_to(text, 2) {
        (_, Some(error)) => Err(error),
        (mut values, None) if values.len() == 1 => Ok(values.remove(0)),
        (values, None) => Err(SyntaxError::new(values.get(1).map_or(1, |v| v.line as usize), "not one JSON value")),
    }
}

/// The values that follow each other in `text`, up to the first error.
pub fn parse_stream(text: &str) -> (Vec<Tree>, Option<SyntaxError>) {
    parse_up_to(text, usize::MAX)
}

fn parse_up_to(text: &str, most: usize) -> (Vec<Tree>, Option<SyntaxError>) {
    let lines = Lines { text, offset: Cell::new(0), line: Cell::new(1), too_deep: Cell::new(false) };
    let mut reader = serde_json::Deserializer::from_str(text);
    reader.disable_recursion_limit();
    let mut values = Vec::new();
    // An error of `end` counts the lines from the start, so a stream of many values is read until it fails.
    while values.len() < most && (values.len() > 1 || reader.end().is_err()) {
        match (Reader { lines: &lines, depth: 0 }).deserialize(&mut reader) {
            Ok(value) => values.push(value),
            Err(error) if error.is_eof() && ends_after(text, values.len()) => break,
            Err(error) if lines.too_deep.get() => {
                return (values, Some(SyntaxError::over(error.line(), Limit::Nesting)));
            }
            Err(error) => {
                let message = error.to_string();
                let cause = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
                let cause = format!("not valid JSON at column {}: {cause}", error.column());
                return (values, Some(SyntaxError::new(error.line(), cause)));
            }
        }
    }
    (values, None)
}

fn ends_after(text: &str, values: usize) -> bool {
    let mut reader = serde_json::Deserializer::from_str(text);
    (0..values).all(|_| IgnoredAny::deserialize(&mut reader).is_ok()) && reader.end().is_ok()
}

/// Indented, with a final newline.
pub fn pretty(value: &impl serde::Serialize) -> String {
    // Our values have only strings for keys, and nothing else can fail in memory.
    serde_json::to_string_pretty(value).unwrap_or_default() + "\n"
}

/// `text` without the white space between tokens.
pub fn compact(text: &str) -> String {
    let (mut quoted, mut escaped) = (false, false);
    let keep = |character: &char| {
        quoted ^= *character == '"' && !escaped;
        escaped = *character == '\\' && !escaped;
        quoted || !character.is_ascii_whitespace()
    };
    text.chars().filter(keep).collect()
}

/// `serde_json` reports no positions, but a string without escapes is a slice of the input, and so has one.
struct Lines<'a> {
    text: &'a str,
    offset: Cell<usize>,
    line: Cell<usize>,
    too_deep: Cell<bool>,
}

impl Lines<'_> {
    fn advance_to(&self, slice: &str) {
        let offset = slice.as_ptr().addr().wrapping_sub(self.text.as_ptr().addr());
        if let Some(skipped) = self.text.as_bytes().get(self.offset.get()..offset) {
            self.line.set(self.line.get() + line_of(skipped, skipped.len()) - 1);
            self.offset.set(offset + slice.len());
        }
    }
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    lines: &'a Lines<'a>,
    depth: usize,
}

impl Reader<'_> {
    fn tree<E>(self, value: Value) -> Result<Tree, E> {
        Ok(Tree::new(value, line_number(self.lines.line.get())))
    }

    fn deeper<E: de::Error>(self) -> Result<Self, E> {
        if self.depth == limits::NESTING {
            self.lines.too_deep.set(true);
            return Err(E::custom(Limit::Nesting));
        }
        Ok(Self { depth: self.depth + 1, ..self })
    }
}

impl<'de> DeserializeSeed<'de> for Reader<'_> {
    type Value = Tree;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Tree, D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Reader<'_> {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        self.tree(Value::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Tree, E> {
        self.tree(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Tree, E> {
        self.tree(Value::Int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Tree, E> {
        self.tree(i64::try_from(number).map_or(Value::Uint(number), Value::Int))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Tree, E> {
        self.tree(Value::Float(number))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Tree, E> {
        self.lines.advance_to(text);
        self.tree(Value::Str(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Tree, E> {
        self.tree(Value::Str(text.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let inner = self.deeper()?;
        let mut items = Vec::new();
        while let Some(item) = access.next_element_seed(inner)? {
            items.push(item);
        }
        self.tree(Value::List(Arc::new(items)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Tree, A::Error> {
        let inner = self.deeper()?;
        let mut entries: Vec<Entry> = Vec::new();
        while let Some(key) = access.next_key_seed(inner)? {
            let Value::Str(name) = key.value else { return Err(de::Error::custom("a key is not a string")) };
            entries.push((name, access.next_value_seed(inner)?.on_line(key.line)));
        }
        let first_line = entries.first().map(|(_, tree)| tree.line);
        let map: Tree = self.tree::<A::Error>(Value::Map(Arc::new(last_of_each_key(entries))))?;
        Ok(Tree { line: first_line.unwrap_or(map.line), ..map })
    }
}

/// Document order stays: it decides between two spellings of one Ignition key.
fn last_of_each_key(mut entries: Vec<Entry>) -> Vec<Entry> {
    if !entries.is_sorted_by(|a, b| a.0 < b.0) {
        let mut seen = HashSet::new();
        entries.reverse();
        entries.retain(|(key, _)| seen.insert(key.clone()));
        entries.reverse();
    }
    entries
}

/// A string as Go's `encoding/json` writes it, which also escapes what HTML would act on.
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
        assert_eq!(parse(&"[".repeat(100_000)).unwrap_err().limit, Some(Limit::Nesting));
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
