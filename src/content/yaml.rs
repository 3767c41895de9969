//! YAML as Kubernetes reads it: typed by go-yaml v2, then turned into JSON.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use granit_parser::{ErrorKind, Event, Options, Parser, ScalarStyle, ScanError, Tag};

use super::scalar::{self, FloatPattern};
use super::syntax::{SyntaxError, line_number};
use crate::model::data_url::BASE64;
use crate::model::limits::{self, Limit};
use crate::model::value::{Entry, Node, Value};

/// The documents of `text`, without the empty ones.
pub fn parse(text: &str) -> Result<Vec<Node>, SyntaxError> {
    let mut documents = parse_from_line(text, 1)?;
    documents.retain(|document| !document.is_null());
    Ok(documents)
}

/// Every document, an empty one as null, of a text that begins on `first_line` of its file.
pub fn parse_from_line(text: &str, first_line: usize) -> Result<Vec<Node>, SyntaxError> {
    let mut options = Options::default();
    // Without these a file that lacks its last line feed would gain one, and hash differently.
    options.block_scalar_eof_without_line_feed = true;
    options.block_scalar_indent_at_least_one = true;
    options.set_emit_comments(false);
    let mut loader = Loader::default();
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| scan_error(&error, first_line - 1))?;
        loader.line = span.start.line() + first_line - 1;
        loader.take(event)?;
    }
    Ok(loader.documents)
}

fn scan_error(error: &ScanError, skipped_lines: usize) -> SyntaxError {
    let line = error.marker().line() + skipped_lines;
    match error.kind() {
        ErrorKind::RecursionLimitExceeded => SyntaxError::over(line, Limit::Nesting),
        _ => SyntaxError::new(line, format!("not valid YAML at column {}: {}", error.marker().col() + 1, error.info())),
    }
}

/// What a value would cost if every alias in it were written out.
#[derive(Clone, Copy, Default)]
struct Size {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

enum Key {
    Name(Arc<str>, u32),
    Merge,
}

enum Contents {
    List(Vec<Node>),
    Map(Vec<Entry>, Option<Key>),
}

struct Open {
    contents: Contents,
    anchor: usize,
    line: u32,
    size: Size,
}

#[derive(Default)]
struct Loader {
    documents: Vec<Node>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Node, Size)>,
    aliased: Size,
    line: usize,
}

impl Loader {
    fn fail<T>(&self, cause: &str) -> Result<T, SyntaxError> {
        Err(SyntaxError::new(self.line, format!("not valid YAML: {cause}")))
    }

    fn take(&mut self, event: Event<'_>) -> Result<(), SyntaxError> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let plain = matches!(style, ScalarStyle::Plain { .. });
                if plain
                    && value == "<<"
                    && let Some(Open { contents: Contents::Map(_, key @ None), .. }) = self.open.last_mut()
                {
                    *key = Some(Key::Merge);
                    return Ok(());
                }
                let node = Node::new(self.scalar(&value, plain, tag.as_deref())?, line_number(self.line));
                self.add(node, Size { nodes: 1, bytes: value.len(), depth: 0 }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => self.begin(Contents::List(Vec::new()), anchor_id),
            Event::MappingStart { anchor_id, .. } => self.begin(Contents::Map(Vec::new(), None), anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id),
            _ => Ok(()),
        }
    }

    fn scalar(&self, text: &str, plain: bool, tag: Option<&Tag>) -> Result<Value, SyntaxError> {
        let typed = match tag.map(|tag| tag.suffix_in_namespace("tag:yaml.org,2002:")) {
            None => plain,
            Some(Some(name)) if name == "binary" => {
                let Ok(bytes) = BASE64.decode(text.replace(['\n', '\r'], "")) else {
                    return self.fail("a !!binary value is not base64");
                };
                return Ok(Value::Str(String::from_utf8_lossy(&bytes).into()));
            }
            Some(name) => matches!(name.as_deref(), Some("int" | "float" | "bool" | "null")),
        };
        match typed.then(|| scalar::resolve(text, FloatPattern::Wide)).flatten() {
            Some(Value::Float(number)) if !number.is_finite() => self.fail("JSON has no .inf or .nan; quote it"),
            // JSON writes 420.0 as 420.
            Some(Value::Float(number)) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
                Ok(Value::Int(number as i64))
            }
            Some(value) => Ok(value),
            None if typed && tag.is_some() => self.fail("a value does not fit its tag"),
            None => Ok(Value::Str(text.into())),
        }
    }

    fn begin(&mut self, contents: Contents, anchor: usize) -> Result<(), SyntaxError> {
        if self.open.len() == limits::NESTING {
            return Err(SyntaxError::over(self.line, Limit::Nesting));
        }
        let size = Size { nodes: 1, bytes: 0, depth: 1 };
        self.open.push(Open { contents, anchor, line: line_number(self.line), size });
        Ok(())
    }

    fn end(&mut self) -> Result<(), SyntaxError> {
        let Some(Open { contents, anchor, line, size }) = self.open.pop() else { return Ok(()) };
        let value = match contents {
            Contents::List(items) => Value::List(Arc::new(items)),
            Contents::Map(mut entries, _) => {
                // Sorted, and of a repeated key the last stays.
                entries.reverse();
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                entries.dedup_by(|a, b| a.0 == b.0);
                Value::Map(Arc::new(entries))
            }
        };
        self.add(Node::new(value, line), size, anchor)
    }

    fn alias(&mut self, anchor: usize) -> Result<(), SyntaxError> {
        let Some((node, size)) = self.anchors.get(&anchor).cloned() else {
            return self.fail("an anchor contains itself");
        };
        self.aliased.nodes += size.nodes;
        self.aliased.bytes += size.bytes;
        let limit = if self.aliased.nodes > limits::ALIAS_NODES {
            Limit::AliasNodes
        } else if self.aliased.bytes > limits::ALIAS_BYTES {
            Limit::AliasBytes
        } else if self.open.len() + size.depth > limits::NESTING {
            Limit::Nesting
        } else {
            return self.add(node, size, 0);
        };
        Err(SyntaxError::over(self.line, limit))
    }

    fn add(&mut self, node: Node, size: Size, anchor: usize) -> Result<(), SyntaxError> {
        if anchor != 0 {
            self.anchors.insert(anchor, (node.clone(), size));
        }
        let Some(parent) = self.open.last_mut() else {
            self.documents.push(node);
            return Ok(());
        };
        parent.size.nodes += size.nodes;
        parent.size.bytes += size.bytes;
        parent.size.depth = parent.size.depth.max(size.depth + 1);
        match &mut parent.contents {
            Contents::List(items) => items.push(node),
            Contents::Map(entries, pending) => match pending.take() {
                Some(Key::Name(name, line)) => entries.push((name, node.on_line(line))),
                Some(Key::Merge) => {
                    let maps = if node.is_list() { node.items() } else { std::slice::from_ref(&node) };
                    // Of several maps the first wins.
                    entries.extend(maps.iter().rev().flat_map(Node::entries).cloned());
                    if !maps.iter().all(Node::is_map) {
                        return self.fail("<< needs a map or a list of maps");
                    }
                }
                None => {
                    let name = match &node.value {
                        Value::Str(name) => name.clone(),
                        Value::Null => return self.fail("a key is empty or null"),
                        Value::List(_) | Value::Map(_) => {
                            return self.fail("a key is a list or a map, as an unquoted {{ placeholder }} is");
                        }
                        _ => node.to_json().into(),
                    };
                    *pending = Some(Key::Name(name, node.line));
                }
            },
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{node, seeded};

    #[test]
    fn scalars_are_typed_as_go_yaml_types_them() {
        for (yaml, json) in [
            ("0644", "420"),
            ("0o644", "420"),
            ("0x180", "384"),
            ("0689", "689"),
            ("1_000", "1000"),
            ("420.0", "420"),
            ("18446744073709551615", "18446744073709551615"),
            ("y", "true"),
            ("off", "false"),
            ("yEs", r#""yEs""#),
            ("'0644'", r#""0644""#),
            ("!!str 5", r#""5""#),
            ("2020-03-03", r#""2020-03-03""#),
            ("12:30:45", r#""12:30:45""#),
            ("3.2.0", r#""3.2.0""#),
            ("~", "null"),
            ("|\n  x", r#""x""#),
        ] {
            assert_eq!(node(&format!("a: {yaml}")).get("a").to_json(), json, "{yaml}");
        }
    }

    #[test]
    fn later_keys_and_merges_win() {
        let document = node("base: &b {x: 1, z: 1}\nuse:\n  x: 2\n  <<: *b\n  z: 3\n  z: 4\n");
        assert_eq!(document.get("use").to_json(), r#"{"x":1,"z":4}"#);
        assert_eq!(document.at("use.z").line, 6);
    }

    #[test]
    fn bombs_pass_a_limit() {
        let mut laughs = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n".to_owned();
        for level in 1..9 {
            laughs += &format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 10].join(", "));
        }
        let heavy = format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), ["*a"; 300].join(","));
        let chain: String = (1..200).map(|n| format!("a{n}: &a{n} [*a{}]\n", n - 1)).collect();
        for (text, limit) in [
            (laughs, Limit::AliasNodes),
            (heavy, Limit::AliasBytes),
            (format!("a0: &a0 x\n{chain}"), Limit::Nesting),
            ("[".repeat(100_000), Limit::Nesting),
            ("- ".repeat(100_000), Limit::Nesting),
        ] {
            assert_eq!(parse(&text).unwrap_err().limit, Some(limit));
        }
        assert!(parse(&format!("{}{}", "[".repeat(128), "]".repeat(128))).is_ok());
    }

    proptest! {
        #![proptest_config(seeded(1024))]

        #[test]
        fn errors_point_inside_the_text(text in "([-?:,\\[\\]{}#&*!|>'\"%]|<<|a|0|é|\t| |  |\n|---\n){0,40}") {
            if let Err(error) = parse(&text) {
                prop_assert!((1..=text.lines().count() + 2).contains(&(error.line as usize)));
            }
        }
    }
}
