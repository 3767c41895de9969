//! A JSON value that remembers its line.
//!
//! From 4.5 the operator hashes `spec.config` as arbitrary JSON, so that part cannot be a closed struct. Strings and
//! collections are shared, which lets the name search copy a whole config for the price of one pointer.

use std::sync::Arc;

use serde::ser::{Serialize, Serializer};

#[derive(Clone, Debug, Default)]
pub struct Tree {
    pub value: Value,
    /// From 1; for a value in a map, the line of its key. 0 for a value that no file holds.
    pub line: u32,
}

#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// Only for integers above `i64::MAX`.
    Uint(u64),
    Float(f64),
    Str(Arc<str>),
    List(Arc<Vec<Tree>>),
    Map(Arc<Vec<Entry>>),
}

pub type Entry = (Arc<str>, Tree);

static NULL: Tree = Tree { value: Value::Null, line: 0 };

impl Tree {
    pub fn new(value: Value, line: u32) -> Self {
        Self { value, line }
    }

    pub fn list(items: impl IntoIterator<Item = Tree>) -> Self {
        Self::new(Value::List(Arc::new(items.into_iter().collect())), 0)
    }

    pub fn map<K: Into<Arc<str>>>(entries: impl IntoIterator<Item = (K, Tree)>) -> Self {
        Self::new(Value::Map(Arc::new(entries.into_iter().map(|(key, tree)| (key.into(), tree)).collect())), 0)
    }

    pub fn empty_map() -> Self {
        Self::new(Value::Map(Arc::default()), 0)
    }

    pub fn on_line(self, line: u32) -> Self {
        Self { line, ..self }
    }

    pub fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }

    pub fn is_map(&self) -> bool {
        matches!(self.value, Value::Map(_))
    }

    pub fn is_list(&self) -> bool {
        matches!(self.value, Value::List(_))
    }

    /// Whether this is a list of nothing but strings, or absent.
    pub fn is_string_list(&self) -> bool {
        self.is_null() || self.is_list() && self.strings().count() == self.items().len()
    }

    pub fn is_true(&self) -> bool {
        self.as_bool() == Some(true)
    }

    /// Whether this is what Go calls a zero value: null, `false`, `0`, `""` or an empty collection.
    pub fn is_zero(&self) -> bool {
        match &self.value {
            Value::Null | Value::Bool(false) | Value::Int(0) => true,
            Value::Str(text) => text.is_empty(),
            Value::List(items) => items.is_empty(),
            Value::Map(entries) => entries.is_empty(),
            _ => false,
        }
    }

    /// Whether nothing but zero values lies below.
    pub fn is_hollow(&self) -> bool {
        self.is_zero() || self.is_map() && self.entries().iter().all(|(_, tree)| tree.is_hollow())
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(flag) = self.value { Some(flag) } else { None }
    }

    pub fn as_int(&self) -> Option<i64> {
        if let Value::Int(number) = self.value { Some(number) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::Str(text) = &self.value { Some(text) } else { None }
    }

    /// The string, or `""` for anything else.
    pub fn text(&self) -> &str {
        self.as_str().unwrap_or_default()
    }

    /// The string, unless it is empty.
    pub fn non_empty(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    /// The items of a list; none for anything else.
    pub fn items(&self) -> &[Tree] {
        if let Value::List(items) = &self.value { items } else { &[] }
    }

    pub fn strings(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.items().iter().filter_map(Tree::as_str)
    }

    /// The entries of a map; none for anything else.
    pub fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    pub fn find(&self, key: &str) -> Option<&Tree> {
        self.find_bytes(key.as_bytes())
    }

    fn find_bytes(&self, key: &[u8]) -> Option<&Tree> {
        self.entries().iter().find(|(name, _)| name.as_bytes() == key).map(|(_, tree)| tree)
    }

    /// The value under `key`, or null.
    pub fn get(&self, key: &str) -> &Tree {
        self.find(key).unwrap_or(&NULL)
    }

    /// Whether `key` holds something other than null.
    pub fn has(&self, key: &str) -> bool {
        !self.get(key).is_null()
    }

    /// The value at a dotted route such as `metadata.name`, or null.
    pub fn at(&self, route: &str) -> &Tree {
        // Routes are short, and a search for a character costs more to set up than to run.
        let keys = route.as_bytes().split(|byte| *byte == b'.');
        keys.fold(self, |tree, key| tree.find_bytes(key).unwrap_or(&NULL))
    }

    /// The line of the deepest value along `route` that has one.
    pub fn line_at(&self, route: &str) -> u32 {
        let lines = route.split('.').scan(self, |tree, key| {
            *tree = tree.get(key);
            Some(tree.line)
        });
        lines.filter(|line| *line != 0).last().unwrap_or(self.line)
    }

    pub fn find_mut(&mut self, key: &str) -> Option<&mut Tree> {
        let Value::Map(entries) = &mut self.value else { return None };
        let index = entries.iter().position(|(name, _)| &**name == key)?;
        Some(&mut Arc::make_mut(entries)[index].1)
    }

    pub fn at_mut(&mut self, route: &str) -> Option<&mut Tree> {
        route.split('.').try_fold(self, Tree::find_mut)
    }

    pub fn items_mut(&mut self) -> Option<&mut Vec<Tree>> {
        if let Value::List(items) = &mut self.value { Some(Arc::make_mut(items)) } else { None }
    }

    pub fn entries_mut(&mut self) -> Option<&mut Vec<Entry>> {
        if let Value::Map(entries) = &mut self.value { Some(Arc::make_mut(entries)) } else { None }
    }

    /// The items of the list at `route`, to be changed in place.
    pub fn each_mut(&mut self, route: &str) -> impl Iterator<Item = &mut Tree> {
        self.at_mut(route).and_then(Tree::items_mut).into_iter().flatten()
    }

    /// Sets `key`, first turning a tree that is no map into an empty one.
    pub fn set(&mut self, key: &str, tree: impl Into<Tree>) {
        if !self.is_map() {
            self.value = Value::Map(Arc::default());
        }
        let tree = tree.into();
        if let Some(existing) = self.find_mut(key) {
            *existing = tree;
        } else if let Some(entries) = self.entries_mut() {
            entries.push((key.into(), tree));
        }
    }

    /// Sets the value at a dotted route, making the maps on the way.
    pub fn set_at(&mut self, route: &str, tree: impl Into<Tree>) {
        let Some((key, rest)) = route.split_once('.') else { return self.set(route, tree) };
        if self.find(key).is_none() {
            self.set(key, Tree::empty_map());
        }
        if let Some(child) = self.find_mut(key) {
            child.set_at(rest, tree);
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Tree> {
        let index = self.entries().iter().position(|(name, _)| &**name == key)?;
        Some(self.entries_mut()?.remove(index).1)
    }

    pub fn remove_at(&mut self, route: &str) -> Option<Tree> {
        match route.rsplit_once('.') {
            Some((parent, key)) => self.at_mut(parent)?.remove(key),
            None => self.remove(route),
        }
    }

    /// Identifies a collection for as long as it lives; copies that share it give the same answer.
    pub fn address(&self) -> Option<usize> {
        match &self.value {
            Value::Str(text) => Some(text.as_ptr().addr()),
            Value::List(items) => Some(Arc::as_ptr(items).addr()),
            Value::Map(entries) => Some(Arc::as_ptr(entries).addr()),
            _ => None,
        }
    }

    /// The first tree, this one included, for which `test` gives something.
    pub fn search<'a, T>(&'a self, test: &mut impl FnMut(&'a Tree) -> Option<T>) -> Option<T> {
        test(self).or_else(|| {
            let values = self.entries().iter().map(|(_, tree)| tree);
            self.items().iter().chain(values).find_map(|tree| tree.search(test))
        })
    }

    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::Null => "null",
            Value::Bool(_) => "a boolean",
            Value::Int(_) => "an integer",
            Value::Uint(_) => "an integer too large for 64 bits with a sign",
            Value::Float(_) => "a number with a fraction",
            Value::Str(_) => "a string",
            Value::List(_) => "a list",
            Value::Map(_) => "a map",
        }
    }

    pub fn to_json(&self) -> String {
        // Keys are strings and nothing else can fail in memory.
        serde_json::to_string(self).unwrap_or_default()
    }
}

/// Equality of content: lines and the order of keys play no part.
impl PartialEq for Tree {
    fn eq(&self, other: &Self) -> bool {
        match (&self.value, &other.value) {
            (Value::Null, Value::Null) => true,
            (Value::Bool(a), Value::Bool(b)) => a == b,
            (Value::Int(a), Value::Int(b)) => a == b,
            (Value::Uint(a), Value::Uint(b)) => a == b,
            (Value::Float(a), Value::Float(b)) => a.to_bits() == b.to_bits(),
            (Value::Str(a), Value::Str(b)) => Arc::ptr_eq(a, b) || a == b,
            (Value::List(a), Value::List(b)) => Arc::ptr_eq(a, b) || a == b,
            (Value::Map(a), Value::Map(b)) => {
                let same = |((key, tree), twin): (&Entry, &Entry)| {
                    if *key == twin.0 { *tree == twin.1 } else { other.find(key) == Some(tree) }
                };
                Arc::ptr_eq(a, b) || a.len() == b.len() && a.iter().zip(b.iter()).all(same)
            }
            _ => false,
        }
    }
}

/// Keys are written in sorted order, so that equal content gives equal text.
impl Serialize for Tree {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.value {
            Value::Null => serializer.serialize_unit(),
            Value::Bool(flag) => serializer.serialize_bool(*flag),
            Value::Int(number) => serializer.serialize_i64(*number),
            Value::Uint(number) => serializer.serialize_u64(*number),
            Value::Float(number) => serializer.serialize_f64(*number),
            Value::Str(text) => serializer.serialize_str(text),
            Value::List(items) => serializer.collect_seq(items.iter()),
            Value::Map(entries) => {
                let mut sorted: Vec<&Entry> = entries.iter().collect();
                sorted.sort_by(|a, b| a.0.cmp(&b.0));
                serializer.collect_map(sorted.into_iter().map(|(key, tree)| (key, tree)))
            }
        }
    }
}

impl From<&str> for Tree {
    fn from(text: &str) -> Self {
        Self::new(Value::Str(text.into()), 0)
    }
}

impl From<String> for Tree {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl From<bool> for Tree {
    fn from(flag: bool) -> Self {
        Self::new(Value::Bool(flag), 0)
    }
}

impl From<i64> for Tree {
    fn from(number: i64) -> Self {
        Self::new(Value::Int(number), 0)
    }
}
