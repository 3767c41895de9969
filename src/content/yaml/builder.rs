//! This file builds trees from the events of a YAML parser. It gives scalars their types, applies merge keys, resolves
//! aliases, and enforces the limits on nesting and on what aliases may expand to.

use std::collections::HashMap;
use std::sync::Arc;

use base64::Engine;
use granit_parser::{Event, ScalarStyle, Tag};

use crate::content::scalar::{self, FloatPattern};
use crate::content::syntax::{SyntaxError, line_number};
use crate::model::data_url::BASE64;
use crate::model::limits::{self, InputLimit};
use crate::model::tree::{JsonTree, TreeEntry, TreeValue};

/// The anchor id that the parser gives to a value without an anchor.
const NO_ANCHOR: usize = 0;

/// The size that a value would have if every alias in it were written out.
#[derive(Clone, Copy, Default)]
struct ExpandedSize {
    nodes: usize,
    bytes: usize,
    depth: usize,
}

/// A key of a map that has been read, and is waiting for its value.
enum PendingMapKey {
    Named {
        name: Arc<str>,
        line: u32,
    },
    /// The merge key `<<`, whose value gives entries to copy into the map.
    Merge,
}

/// What has been read so far of a list or a map.
enum CollectionContents {
    List(Vec<JsonTree>),
    Map { entries: Vec<TreeEntry>, pending_key: Option<PendingMapKey> },
}

impl CollectionContents {
    fn empty_map() -> Self {
        Self::Map { entries: Vec::new(), pending_key: None }
    }
}

/// A list or a map that has begun and not yet ended.
struct OpenCollection {
    contents: CollectionContents,
    anchor: usize,
    line: u32,
    size: ExpandedSize,
}

/// Builds the documents of a YAML text from its values, which it is given in the order of the text.
#[derive(Default)]
pub struct YamlTreeBuilder {
    /// The documents that are complete.
    pub documents: Vec<JsonTree>,
    /// The collections around the next value, the outermost first.
    open: Vec<OpenCollection>,
    /// Each complete value that has an anchor, by the anchor's id.
    anchors: HashMap<usize, (JsonTree, ExpandedSize)>,
    /// The total size of what aliases have expanded to so far.
    aliased: ExpandedSize,
    /// The line on which the next value begins. The caller keeps it up to date.
    pub line: usize,
}

impl YamlTreeBuilder {
    pub fn handle_event(&mut self, event: Event<'_>) -> Result<(), SyntaxError> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_plain = matches!(style, ScalarStyle::Plain { .. });
                if is_plain
                    && value == "<<"
                    && let Some(key) = self.vacant_key()
                {
                    *key = Some(PendingMapKey::Merge);
                    return Ok(());
                }
                let typed = match tag.as_deref() {
                    Some(tag) => self.tagged_value(&value, tag)?,
                    None if is_plain => self.plain_value(&value)?,
                    None => TreeValue::Str((*value).into()),
                };
                let size = ExpandedSize { nodes: 1, bytes: value.len(), depth: 0 };
                self.add(JsonTree::new(typed, line_number(self.line)), size, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => self.begin(CollectionContents::List(Vec::new()), anchor_id),
            Event::MappingStart { anchor_id, .. } => self.begin(CollectionContents::empty_map(), anchor_id),
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end_collection(),
            Event::Alias { anchor_id, .. } => self.add_alias(anchor_id),
            _ => Ok(()),
        }
    }

    /// Adds a scalar that has no quotes, tag or anchor.
    pub fn add_plain_scalar(&mut self, text: &str) -> Result<(), SyntaxError> {
        self.add_parsed_scalar(JsonTree::new(self.plain_value(text)?, line_number(self.line)))
    }

    /// Adds a scalar that already has its type. No alias can refer to it, so its size is not counted.
    pub fn add_parsed_scalar(&mut self, scalar: JsonTree) -> Result<(), SyntaxError> {
        self.add(scalar, ExpandedSize::default(), NO_ANCHOR)
    }

    pub fn begin_list(&mut self) -> Result<(), SyntaxError> {
        self.begin(CollectionContents::List(Vec::new()), NO_ANCHOR)
    }

    pub fn begin_map(&mut self) -> Result<(), SyntaxError> {
        self.begin(CollectionContents::empty_map(), NO_ANCHOR)
    }

    /// Ends the innermost list or map, and adds it to its parent.
    pub fn end_collection(&mut self) -> Result<(), SyntaxError> {
        let Some(OpenCollection { contents, anchor, line, size }) = self.open.pop() else { return Ok(()) };
        let value = match contents {
            CollectionContents::List(items) => TreeValue::List(Arc::new(items)),
            CollectionContents::Map { mut entries, .. } => {
                // The last value of a repeated key wins. Reversing puts it first, and the stable sort keeps it there.
                entries.reverse();
                entries.sort_by(|a, b| a.0.cmp(&b.0));
                entries.dedup_by(|a, b| a.0 == b.0);
                TreeValue::Map(Arc::new(entries))
            }
        };
        self.add(JsonTree::new(value, line), size, anchor)
    }

    fn fail<T>(&self, cause: &str) -> Result<T, SyntaxError> {
        Err(invalid_yaml(self.line, cause))
    }

    /// Returns the place for the next key, if the innermost collection is a map and a key comes next in it.
    fn vacant_key(&mut self) -> Option<&mut Option<PendingMapKey>> {
        match &mut self.open.last_mut()?.contents {
            CollectionContents::Map { pending_key, .. } if pending_key.is_none() => Some(pending_key),
            _ => None,
        }
    }

    /// Returns the value of a scalar without quotes or a tag, whose text alone decides its type.
    fn plain_value(&self, text: &str) -> Result<TreeValue, SyntaxError> {
        match scalar::resolve(text, FloatPattern::Wide) {
            Some(value) => self.convert_for_json(value),
            None => Ok(TreeValue::Str(text.into())),
        }
    }

    /// Returns the value of a scalar with a tag such as `!!int`. An unknown tag gives a string.
    fn tagged_value(&self, text: &str, tag: &Tag) -> Result<TreeValue, SyntaxError> {
        match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
            Some("binary") => match BASE64.decode(text.replace(['\n', '\r'], "")) {
                Ok(bytes) => Ok(TreeValue::Str(String::from_utf8_lossy(&bytes).into())),
                Err(_) => self.fail("a !!binary value is not base64"),
            },
            Some("int" | "float" | "bool" | "null") => match scalar::resolve(text, FloatPattern::Wide) {
                Some(value) => self.convert_for_json(value),
                None => self.fail("a value does not fit its tag"),
            },
            _ => Ok(TreeValue::Str(text.into())),
        }
    }

    /// Returns what a scalar becomes when Kubernetes converts the YAML to JSON.
    fn convert_for_json(&self, value: TreeValue) -> Result<TreeValue, SyntaxError> {
        match value {
            TreeValue::Float(number) if !number.is_finite() => self.fail("JSON has no .inf or .nan; quote it"),
            // JSON writes 420.0 as 420.
            TreeValue::Float(number) if number.fract() == 0.0 && number.abs() < i64::MAX as f64 => {
                Ok(TreeValue::Int(number as i64))
            }
            value => Ok(value),
        }
    }

    fn begin(&mut self, contents: CollectionContents, anchor: usize) -> Result<(), SyntaxError> {
        if self.open.len() == limits::NESTING {
            return Err(SyntaxError::over_limit(self.line, InputLimit::Nesting));
        }
        let size = ExpandedSize { nodes: 1, bytes: 0, depth: 1 };
        self.open.push(OpenCollection { contents, anchor, line: line_number(self.line), size });
        Ok(())
    }

    /// Adds the value that an alias refers to, unless that would pass a limit.
    fn add_alias(&mut self, anchor: usize) -> Result<(), SyntaxError> {
        // The parser refuses an unknown anchor, so one that is missing here belongs to a collection that is still open.
        let Some((tree, size)) = self.anchors.get(&anchor).cloned() else {
            return self.fail("an anchor contains itself");
        };
        self.aliased.nodes += size.nodes;
        self.aliased.bytes += size.bytes;
        if self.aliased.nodes > limits::ALIAS_NODES {
            return Err(SyntaxError::over_limit(self.line, InputLimit::AliasNodes));
        }
        if self.aliased.bytes > limits::ALIAS_BYTES {
            return Err(SyntaxError::over_limit(self.line, InputLimit::AliasBytes));
        }
        if self.open.len() + size.depth > limits::NESTING {
            return Err(SyntaxError::over_limit(self.line, InputLimit::Nesting));
        }
        self.add(tree, size, NO_ANCHOR)
    }

    /// Adds a complete value where it belongs: as a document, an item of a list, or a key or value of a map.
    fn add(&mut self, tree: JsonTree, size: ExpandedSize, anchor: usize) -> Result<(), SyntaxError> {
        if anchor != NO_ANCHOR {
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
            CollectionContents::List(items) => items.push(tree),
            CollectionContents::Map { entries, pending_key } => match pending_key.take() {
                None => {
                    *pending_key = Some(PendingMapKey::Named { name: key_name(&tree, self.line)?, line: tree.line })
                }
                Some(PendingMapKey::Named { name, line }) => entries.push((name, tree.on_line(line))),
                Some(PendingMapKey::Merge) => merge_into(entries, &tree, self.line)?,
            },
        }
        Ok(())
    }
}

fn invalid_yaml(line: usize, cause: &str) -> SyntaxError {
    SyntaxError::new(line, format!("not valid YAML: {cause}"))
}

/// Returns a key as the string that JSON needs. A number or a boolean becomes its text.
fn key_name(key: &JsonTree, line: usize) -> Result<Arc<str>, SyntaxError> {
    match &key.value {
        TreeValue::Str(name) => Ok(name.clone()),
        TreeValue::Null => Err(invalid_yaml(line, "a key is empty or null")),
        TreeValue::List(_) | TreeValue::Map(_) => {
            Err(invalid_yaml(line, "a key is a list or a map, as an unquoted {{ placeholder }} is"))
        }
        _ => Ok(key.to_json().into()),
    }
}

/// Appends the entries that the value of a merge key gives. That value is a map or a list of maps.
fn merge_into(entries: &mut Vec<TreeEntry>, value: &JsonTree, line: usize) -> Result<(), SyntaxError> {
    let maps = if value.is_list() { value.items() } else { std::slice::from_ref(value) };
    if !maps.iter().all(JsonTree::is_map) {
        return Err(invalid_yaml(line, "<< needs a map or a list of maps"));
    }
    // Of several maps the first wins, so its entries go last.
    entries.extend(maps.iter().rev().flat_map(JsonTree::entries).cloned());
    Ok(())
}
