//! A configuration file as keys with values, whatever its syntax.

use std::collections::{BTreeMap, HashMap};

use crate::model::tree::{Tree, Value};

/// Keys in the order of their first appearance. A repeated key, or a list of scalars, has several values.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    entries: Vec<(String, Vec<String>)>,
    index: HashMap<String, usize>,
    /// Groups of settings whose order has a meaning although their keys differ: the group's name, and a member.
    sequence: Vec<(&'static str, String)>,
}

impl Settings {
    pub fn add(&mut self, key: &str, value: impl Into<String>) {
        self.values_mut(key).push(value.into());
    }

    pub fn replace(&mut self, key: &str, value: impl Into<String>) {
        *self.values_mut(key) = vec![value.into()];
    }

    pub fn add_to_sequence(&mut self, group: &'static str, member: impl Into<String>) {
        self.sequence.push((group, member.into()));
    }

    /// The members of each group in their order.
    pub fn sequences(&self) -> BTreeMap<&'static str, Vec<&str>> {
        let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        self.sequence.iter().for_each(|(group, member)| groups.entry(*group).or_default().push(member));
        groups
    }

    fn values_mut(&mut self, key: &str) -> &mut Vec<String> {
        let index = *self.index.entry(key.to_owned()).or_insert(self.entries.len());
        if index == self.entries.len() {
            self.entries.push((key.to_owned(), Vec::new()));
        }
        &mut self.entries[index].1
    }

    pub fn values(&self, key: &str) -> &[String] {
        self.index.get(key).map_or(&[], |index| &self.entries[*index].1)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(key, _)| key.as_str())
    }

    /// Every leaf of a tree by its key path. Different trees always give different settings.
    pub fn of_tree(tree: &Tree) -> Self {
        let mut settings = Self::default();
        settings.add_tree("", tree);
        settings
    }

    pub fn add_tree(&mut self, route: &str, tree: &Tree) {
        let is_leaf = |tree: &Tree| tree.entries().is_empty() && tree.items().is_empty();
        if is_leaf(tree) {
            self.add(route, leaf_text(tree));
        } else if tree.is_map() {
            for (key, child) in tree.entries() {
                self.add_tree(&child_route(route, key), child);
            }
        } else if tree.items().iter().all(is_leaf) {
            let route = format!("{route}[]");
            tree.items().iter().for_each(|item| self.add(&route, leaf_text(item)));
        } else {
            for (index, item) in tree.items().iter().enumerate() {
                // `{name: PASSWORD, value: …}` is only known for a secret by its name.
                let label = item.get("name").non_empty().filter(|_| item.has("value"));
                let route =
                    label.map_or_else(|| format!("{route}[{index}]"), |name| format!("{route}[{index}:{name}]"));
                self.add_tree(&route, item);
            }
        }
    }
}

fn child_route(route: &str, key: &str) -> String {
    let is_plain = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    match route {
        _ if !is_plain => format!("{route}[{}]", Tree::from(key).to_json()),
        "" => key.to_owned(),
        _ => format!("{route}.{key}"),
    }
}

/// Strings stand bare unless they could be taken for another type.
fn leaf_text(tree: &Tree) -> String {
    match &tree.value {
        Value::Str(text) if !text.is_empty() && text.trim() == &**text && super::json::parse(text).is_err() => {
            text.to_string()
        }
        Value::Float(number) if !number.is_finite() => format!("{number:+}"),
        _ => tree.to_json(),
    }
}
