//! This file defines [`JsonTree`], the value into which all YAML, JSON and TOML input is read.
//!
//! From 4.5 the operator hashes `spec.config` as arbitrary JSON, so that part cannot be a closed struct. Strings and
//! collections are shared, which lets the search for a missing render copy a whole config for the price of one pointer.
//!
//! Reading never fails: a missing key gives null, and a value of another type gives nothing or an empty result. A
//! *route* is a path of keys with dots between them, such as `metadata.name`.

use std::sync::Arc;

use serde::ser::{Serialize, Serializer};

/// A JSON value that remembers the line it was read from. A clone is cheap, and is copied only when it is changed.
#[derive(Clone, Debug, Default)]
pub struct JsonTree {
    pub value: TreeValue,
    /// The line, counted from 1, or 0 for a value that is in no file. A value in a map has the line of its key.
    pub line: u32,
}

/// The content of a [`JsonTree`], without its line.
#[derive(Clone, Debug, Default)]
pub enum TreeValue {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// An integer above `i64::MAX`. All smaller ones are `Int`.
    Uint(u64),
    Float(f64),
    Str(Arc<str>),
    List(Arc<Vec<JsonTree>>),
    Map(Arc<Vec<TreeEntry>>),
}

/// A key of a map with its value.
pub type TreeEntry = (Arc<str>, JsonTree);

static NULL: JsonTree = JsonTree { value: TreeValue::Null, line: 0 };

impl JsonTree {
    pub fn new(value: TreeValue, line: u32) -> Self {
        Self { value, line }
    }

    pub fn list(items: impl IntoIterator<Item = JsonTree>) -> Self {
        Self::new(TreeValue::List(Arc::new(items.into_iter().collect())), 0)
    }

    pub fn map<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, JsonTree)>) -> Self {
        Self::new(TreeValue::Map(Arc::new(entries.into_iter().map(|(key, tree)| (key.into(), tree)).collect())), 0)
    }

    pub fn empty_map() -> Self {
        Self::new(TreeValue::Map(Arc::default()), 0)
    }

    pub fn on_line(self, line: u32) -> Self {
        Self { line, ..self }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, TreeValue::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, TreeValue::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, TreeValue::List(_))
    }

    /// Returns whether this is a list of nothing but strings. Null counts as an empty list.
    pub fn is_string_list(&self) -> bool {
        match &self.value {
            TreeValue::Null => true,
            TreeValue::List(items) => items.iter().all(|item| item.as_str().is_some()),
            _ => false,
        }
    }

    pub fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }

    /// Returns whether this is what Go calls a zero value: null, `false`, `0`, `""` or an empty collection.
    pub fn is_zero(&self) -> bool {
        match &self.value {
            TreeValue::Null | TreeValue::Bool(false) | TreeValue::Int(0) => true,
            TreeValue::Str(text) => text.is_empty(),
            TreeValue::List(items) => items.is_empty(),
            TreeValue::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Returns whether this is a zero value, or a map that holds only zero values and other such maps.
    pub fn is_deeply_zero(&self) -> bool {
        match &self.value {
            TreeValue::Map(entries) => entries.iter().all(|(_, tree)| tree.is_deeply_zero()),
            _ => self.is_zero(),
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let TreeValue::Bool(flag) = self.value { Some(flag) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let TreeValue::Int(number) = self.value { Some(number) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let TreeValue::Str(text) = &self.value { Some(text) } else { None }
    }

    /// Returns the string, or `""` if this is not a string.
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// Returns the string, unless it is empty or this is not a string.
    pub fn non_empty(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// Returns the items of a list. Anything else has none.
    pub fn items(&self) -> &[JsonTree] {
        if let TreeValue::List(items) = &self.value { items } else { &[] }
    }

    /// Returns those items of a list that are strings.
    pub fn strings(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.items().iter().filter_map(JsonTree::as_str)
    }

    /// Returns the entries of a map. Anything else has none.
    pub fn entries(&self) -> &[TreeEntry] {
        if let TreeValue::Map(entries) = &self.value { entries } else { &[] }
    }

    /// Returns the value under `key`. Unlike [`Self::get`], this tells a missing key from one that is set to null.
    pub fn find(&self, key: &str) -> Option<&JsonTree> {
        self.find_bytes(key.as_bytes())
    }

    fn find_bytes(&self, key: &[u8]) -> Option<&JsonTree> {
        self.entries().iter().find(|(name, _)| name.as_bytes() == key).map(|(_, tree)| tree)
    }

    /// Returns the value under `key`, or null if there is none.
    pub fn get(&self, key: &str) -> &JsonTree {
        self.find(key).unwrap_or(&NULL)
    }

    /// Returns whether `key` holds something other than null.
    pub fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    /// Returns the value at a dotted route such as `metadata.name`, or null if there is none.
    pub fn at(&self, route: &str) -> &JsonTree {
        // Routes are short, and a search for a character costs more to set up than to run.
        let keys = route.as_bytes().split(|byte| *byte == b'.');
        keys.fold(self, |tree, key| tree.find_bytes(key).unwrap_or(&NULL))
    }

    /// Returns the line of the deepest value along `route` that has one, so that a missing field points at its parent.
    pub fn line_at(&self, route: &str) -> u32 {
        let mut tree = self;
        let mut line = self.line;
        for key in route.split('.') {
            tree = tree.get(key);
            if tree.line != 0 {
                line = tree.line;
            }
        }
        line
    }

    pub fn find_mut(&mut self, key: &str) -> Option<&mut JsonTree> {
        let TreeValue::Map(entries) = &mut self.value else { return None };
        let index = entries.iter().position(|(name, _)| &**name == key)?;
        Some(&mut Arc::make_mut(entries)[index].1)
    }

    pub fn at_mut(&mut self, route: &str) -> Option<&mut JsonTree> {
        route.split('.').try_fold(self, JsonTree::find_mut)
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<JsonTree>> {
        if let TreeValue::List(items) = &mut self.value { Some(Arc::make_mut(items)) } else { None }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Vec<TreeEntry>> {
        if let TreeValue::Map(entries) = &mut self.value { Some(Arc::make_mut(entries)) } else { None }
    }

    /// Returns the items of the list at `route`, to be changed in place. If there is no list, there are no items.
    pub fn items_at_mut(&mut self, route: &str) -> impl Iterator<Item = &mut JsonTree> {
        self.at_mut(route).and_then(JsonTree::items_mut).into_iter().flatten()
    }

    /// Sets `key` to `tree`. If this is not a map, it first becomes an empty one.
    pub fn set(&mut self, key: &str, tree: impl Into<JsonTree>) {
        if !self.is_map() {
            self.value = TreeValue::Map(Arc::default());
        }
        let tree = tree.into();
        if let Some(existing) = self.find_mut(key) {
            *existing = tree;
        } else if let Some(entries) = self.entries_mut() {
            entries.push((key.into(), tree));
        }
    }

    /// Sets the value at a dotted route, making the maps on the way.
    pub fn set_at(&mut self, route: &str, tree: impl Into<JsonTree>) {
        let Some((key, rest)) = route.split_once('.') else { return self.set(route, tree) };
        if self.find(key).is_none() {
            self.set(key, JsonTree::empty_map());
        }
        if let Some(child) = self.find_mut(key) {
            child.set_at(rest, tree);
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<JsonTree> {
        let index = self.entries().iter().position(|(name, _)| &**name == key)?;
        Some(self.entries_mut()?.remove(index).1)
    }

    pub fn remove_at(&mut self, route: &str) -> Option<JsonTree> {
        match route.rsplit_once('.') {
            Some((parent, key)) => self.at_mut(parent)?.remove(key),
            None => self.remove(route),
        }
    }

    /// Returns the memory address of a string, list or map. Clones share it until they are changed, so it serves as a
    /// cheap identity for as long as the value lives.
    pub fn address(&self) -> Option<usize> {
        match &self.value {
            TreeValue::Str(text) => Some(text.as_ptr().addr()),
            TreeValue::List(items) => Some(Arc::as_ptr(items).addr()),
            TreeValue::Map(entries) => Some(Arc::as_ptr(entries).addr()),
            _ => None,
        }
    }

    /// Calls `test` on this tree and everything below it, depth first, and returns its first result.
    pub fn search<'a, T>(&'a self, test: &mut impl FnMut(&'a JsonTree) -> Option<T>) -> Option<T> {
        test(self).or_else(|| {
            let values = self.entries().iter().map(|(_, tree)| tree);
            self.items().iter().chain(values).find_map(|tree| tree.search(test))
        })
    }

    /// Returns the value's type in words for a message, such as `a string`.
    pub fn type_name(&self) -> &'static str {
        match self.value {
            TreeValue::Null => "null",
            TreeValue::Bool(_) => "a boolean",
            TreeValue::Int(_) => "an integer",
            TreeValue::Uint(_) => "an integer too large for 64 bits with a sign",
            TreeValue::Float(_) => "a number with a fraction",
            TreeValue::Str(_) => "a string",
            TreeValue::List(_) => "a list",
            TreeValue::Map(_) => "a map",
        }
    }

    /// Returns the value as compact JSON with sorted keys.
    pub fn to_json(&self) -> String {
        // Keys are strings and nothing else can fail in memory.
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// Returns whether two maps have the same keys with equal values, in any order.
fn have_same_entries(map: &JsonTree, other: &JsonTree) -> bool {
    if map.entries().len() != other.entries().len() {
        return false;
    }
    // The keys are nearly always in the same order, which saves looking each one up.
    map.entries().iter().zip(other.entries()).all(|((key, value), (other_key, other_value))| {
        if key == other_key { value == other_value } else { other.find(key) == Some(value) }
    })
}

/// Trees are equal if their content is. Lines and the order of keys play no part.
impl PartialEq for JsonTree {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (TreeValue::Null, TreeValue::Null) => true,
            (TreeValue::Bool(a), TreeValue::Bool(b)) => a == b,
            (TreeValue::Int(a), TreeValue::Int(b)) => a == b,
            (TreeValue::Uint(a), TreeValue::Uint(b)) => a == b,
            (TreeValue::Float(a), TreeValue::Float(b)) => a.to_bits() == b.to_bits(),
            (TreeValue::Str(a), TreeValue::Str(b)) => Arc::ptr_eq(a, b) || a == b,
            (TreeValue::List(a), TreeValue::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (TreeValue::Map(a), TreeValue::Map(b)) => Arc::ptr_eq(a, b) || have_same_entries(self, other),
            _ => false,
        }
    }
}

/// Keys are written in sorted order, so that equal content gives equal text.
impl Serialize for JsonTree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            TreeValue::Null => serializer.serialize_unit(),
            TreeValue::Bool(flag) => serializer.serialize_bool(*flag),
            TreeValue::Int(number) => serializer.serialize_i64(*number),
            TreeValue::Uint(number) => serializer.serialize_u64(*number),
            TreeValue::Float(number) => serializer.serialize_f64(*number),
            TreeValue::Str(text) => serializer.serialize_str(text),
            TreeValue::List(items) => serializer.collect_seq(items.iter()),
            TreeValue::Map(entries) => {
                let mut sorted: Vec<&TreeEntry> = entries.iter().collect();
                sorted.sort_by(|a, b| a.0.cmp(&b.0));
                serializer.collect_map(sorted.into_iter().map(|(key, tree)| (key, tree)))
            }
        }
    }
}

impl From<&str> for JsonTree {
    fn from(text: &str) -> Self {
        Self::new(TreeValue::Str(text.into()), 0)
    }
}

impl From<String> for JsonTree {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for JsonTree {
    fn from(flag: bool) -> Self {
        Self::new(TreeValue::Bool(flag), 0)
    }
}

impl From<i64> for JsonTree {
    fn from(number: i64) -> Self {
        Self::new(TreeValue::Int(number), 0)
    }
}
