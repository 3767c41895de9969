//! From a parser's events to values: types, merge keys, aliases and the limits on them.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use granit_parser::{Event, ScalarStyle, Tag};

use crate::content::scalar::{self, FloatPattern};
use crate::content::syntax::{SyntaxError, line_number};
use crate::model::data_url::BASE64;
use crate::model::limits::{self, Limit};
use crate::model::tree::{Entry, Tree, Value};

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
    List(Vec<Tree>),
    Map(Vec<Entry>, Option<Key>),
}

struct Open {
    contents: Contents,
    anchor: usize,
    line: u32,
    size: Size,
}

#[derive(Default)]
pub struct Loader {
    pub documents: Vec<Tree>,
    open: Vec<Open>,
    anchors: HashMap<usize, (Tree, Size)>,
    aliased: Size,
    /// Where the next value begins.
    pub line: usize,
}

impl Loader {
    fn fail<T>(&self, cause: &str) -> Result<T, SyntaxError> {
        Err(SyntaxError::new(self.line, format!("not valid YAML: {cause}")))
    }

    pub fn take(&mut self, event: Event<'_>) -> Result<(), SyntaxError> {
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
                let tree = Tree::new(self.scalar(&value, plain, tag.as_deref())?, line_number(self.line));
                self.add(tree, Size { nodes: 1, bytes: value.len(), depth: 0 }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => self.begin(Contents::List(Vec::new()), anchor_id),
            Event::MappingStart { anchor_id, .. } => self.begin(Contents::Map(Vec::new(), None), anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => self.alias(anchor_id),
            _ => Ok(()),
        }
    }

    pub fn plain(&mut self, text: &str) -> Result<(), SyntaxError> {
        self.finished(Tree::new(self.scalar(text, true, None)?, line_number(self.line)))
    }

    /// A scalar that no alias can name.
    pub fn finished(&mut self, scalar: Tree) -> Result<(), SyntaxError> {
        self.add(scalar, Size::default(), 0)
    }

    pub fn begin_list(&mut self) -> Result<(), SyntaxError> {
        self.begin(Contents::List(Vec::new()), 0)
    }

    pub fn begin_map(&mut self) -> Result<(), SyntaxError> {
        self.begin(Contents::Map(Vec::new(), None), 0)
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

    pub fn end(&mut self) -> Result<(), SyntaxError> {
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
        self.add(Tree::new(value, line), size, anchor)
    }

    fn alias(&mut self, anchor: usize) -> Result<(), SyntaxError> {
        let Some((tree, size)) = self.anchors.get(&anchor).cloned() else {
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
            return self.add(tree, size, 0);
        };
        Err(SyntaxError::over(self.line, limit))
    }

    fn add(&mut self, tree: Tree, size: Size, anchor: usize) -> Result<(), SyntaxError> {
        if anchor != 0 {
            self.anchors.insert(anchor, (tree.clone(), size));
        }
        let Some(parent) = self.open.last_mut() else {
            self.documents.push(tree);
            return Ok(());
        };
        parent.size.nodes += size.nodes;
        parent.size.bytes += size.bytes;
        parent.size.depth = parent.size.depth.max(size.depth + 1);
        match &mut parent.contents {
            Contents::List(items) => items.push(tree),
            Contents::Map(entries, pending) => match pending.take() {
                Some(Key::Name(name, line)) => entries.push((name, tree.on_line(line))),
                Some(Key::Merge) => {
                    let maps = if tree.is_list() { tree.items() } else { std::slice::from_ref(&tree) };
                    // Of several maps the first wins.
                    entries.extend(maps.iter().rev().flat_map(Tree::entries).cloned());
                    if !maps.iter().all(Tree::is_map) {
                        return self.fail("<< needs a map or a list of maps");
                    }
                }
                None => {
                    let name = match &tree.value {
                        Value::Str(name) => name.clone(),
                        Value::Null => return self.fail("a key is empty or null"),
                        Value::List(_) | Value::Map(_) => {
                            return self.fail("a key is a list or a map, as an unquoted {{ placeholder }} is");
                        }
                        _ => tree.to_json().into(),
                    };
                    *pending = Some(Key::Name(name, tree.line));
                }
            },
        }
        Ok(())
    }
}
