//! Splits a render into the smallest parts that one source config can set, and finds the parts in which two renders
//! differ.
//!
//! Causes are decided on these parts. The changes that `diff` gives would not do, because they are masked, clipped and
//! grouped for display.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::content::{resource, ssh};
use crate::model::ignition::{IgnitionConfig, IgnitionFile, PATH_LISTS, UNITS, USERS};
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;

const SSH_KEYS: &str = "sshAuthorizedKeys";
/// The fields of a MachineConfig's spec that are lists of plain strings.
const LISTS_OF_WORDS: [&str; 2] = ["kernelArguments", "extensions"];

/// Identifies one of the smallest parts of a render that a source config can set.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RenderPart {
    /// A file, directory or link.
    Path(String),
    /// A unit's `contents`, `enabled` or `mask`.
    Unit {
        name: String,
        key: String,
    },
    Dropin {
        unit: String,
        name: String,
    },
    SshKey {
        user: String,
        key: String,
    },
    /// Everything about a user except the SSH keys.
    User(String),
    /// A kernel argument or an extension.
    Item {
        list: &'static str,
        text: String,
    },
    /// Any other field of the spec or of its Ignition config.
    Field(String),
    /// The order of the entries of a list.
    Order(&'static str),
}

impl RenderPart {
    /// Returns the file, unit, user or field that the part belongs to, as `diff` names it.
    pub fn target(&self) -> ConfigTarget {
        match self {
            Self::Path(path) => ConfigTarget::Path(path.clone()),
            Self::Unit { name, .. } | Self::Dropin { unit: name, .. } => ConfigTarget::Unit(name.clone()),
            Self::SshKey { user, .. } | Self::User(user) => ConfigTarget::User(user.clone()),
            Self::Item { list, .. } | Self::Order(list) => ConfigTarget::field(list),
            Self::Field(route) => ConfigTarget::field(route),
        }
    }

    pub fn is_path(&self, path: &str) -> bool {
        matches!(self, Self::Path(own) if own == path)
    }
}

/// A render or a source config, split into its parts.
#[derive(Clone, Debug, Default)]
pub struct RenderParts {
    /// The values of each part. There are several where Ignition spec 2 repeats an entry, or a list repeats an item.
    values: BTreeMap<RenderPart, Vec<JsonTree>>,
    /// For each list, the paths, names or strings of its entries, in order.
    orders: BTreeMap<&'static str, Vec<JsonTree>>,
}

impl RenderParts {
    pub fn from_spec(spec: &JsonTree) -> Self {
        let mut parts = Self::default();
        let config = IgnitionConfig::from_spec(spec);
        for entry in config.path_entries() {
            parts.add(RenderPart::Path(entry.path().to_owned()), entry.0);
        }
        parts.add_units(&config);
        parts.add_users(&config);
        parts.add_spec_fields(spec);
        parts.add_other_ignition_fields(&config);
        parts.add_orders(spec, &config);
        parts
    }

    fn add(&mut self, part: RenderPart, value: &JsonTree) {
        self.values.entry(part).or_default().push(value.clone());
    }

    fn add_units(&mut self, config: &IgnitionConfig<'_>) {
        for unit in config.units() {
            // A unit that has nothing but a name still needs a part, to show that it is there.
            let has_one_field = unit.0.entries().len() == 1;
            for (key, value) in unit.0.entries() {
                if has_one_field || !matches!(&**key, "name" | "dropins") {
                    self.add(RenderPart::Unit { name: unit.name().to_owned(), key: key.to_string() }, value);
                }
            }
            for dropin in unit.dropins() {
                self.add(RenderPart::Dropin { unit: unit.name().to_owned(), name: dropin.name().to_owned() }, dropin.0);
            }
        }
    }

    fn add_users(&mut self, config: &IgnitionConfig<'_>) {
        for user in config.users() {
            let mut without_keys = user.0.clone();
            let keys = without_keys.remove(SSH_KEYS).unwrap_or_default();
            for key in keys.strings().flat_map(ssh::key_lines) {
                self.add(RenderPart::SshKey { user: user.name().to_owned(), key: key.to_owned() }, &key.into());
            }
            self.add(RenderPart::User(user.name().to_owned()), &without_keys);
        }
    }

    /// Adds the fields of the spec that are outside its Ignition config.
    fn add_spec_fields(&mut self, spec: &JsonTree) {
        for (key, value) in spec.entries().iter().filter(|(key, value)| &**key != "config" && !value.is_zero()) {
            if let Some(list) = LISTS_OF_WORDS.into_iter().find(|list| *list == &**key) {
                for item in value.items() {
                    self.add(RenderPart::Item { list, text: item.text().to_owned() }, item);
                }
            } else {
                self.add(RenderPart::Field(key.to_string()), value);
            }
        }
    }

    /// Adds the fields of the Ignition config other than its paths, units and users.
    fn add_other_ignition_fields(&mut self, config: &IgnitionConfig<'_>) {
        for (section, fields) in config.0.entries() {
            for (key, value) in fields.entries().iter().filter(|(_, value)| !value.is_deeply_zero()) {
                let field = format!("{section}.{key}");
                if !PATH_LISTS.into_iter().chain([UNITS, USERS]).any(|list| list == field) {
                    self.add(RenderPart::Field(field), value);
                }
            }
        }
    }

    fn add_orders(&mut self, spec: &JsonTree, config: &IgnitionConfig<'_>) {
        for (list, key) in PATH_LISTS.map(|list| (list, "path")).into_iter().chain([(UNITS, "name")]) {
            self.orders.insert(list, config.0.at(list).items().iter().map(|entry| entry.get(key).clone()).collect());
        }
        for list in LISTS_OF_WORDS {
            self.orders.insert(list, spec.get(list).items().to_vec());
        }
        self.orders.insert(USERS, config.users().flat_map(|user| user.0.get(SSH_KEYS).items()).cloned().collect());
    }

    /// Returns the values of a part, which are none if the render lacks it.
    pub fn get(&self, part: &RenderPart) -> &[JsonTree] {
        let values = if let RenderPart::Order(list) = part { self.orders.get(list) } else { self.values.get(part) };
        values.map_or(&[], Vec::as_slice)
    }

    /// Returns every part that the render has, apart from the orders of its lists.
    pub fn all(&self) -> impl Iterator<Item = &RenderPart> {
        self.values.keys()
    }

    /// Returns the parts in which two renders differ. `self` is the bootstrap side.
    pub fn differences(&self, cluster: &Self) -> Vec<PartDifference> {
        let differing: BTreeSet<&RenderPart> =
            self.all().chain(cluster.all()).filter(|part| self.get(part) != cluster.get(part)).collect();
        let orders = self.orders.keys().map(|list| RenderPart::Order(list));
        let reordered = orders.filter(|part| is_reordered(self.get(part), cluster.get(part)));
        let difference = |part: RenderPart| PartDifference {
            bootstrap: self.get(&part).to_vec(),
            cluster: cluster.get(&part).to_vec(),
            part,
        };
        differing.into_iter().cloned().chain(reordered).map(difference).collect()
    }
}

/// Whether the entries that both lists have come in a different order.
fn is_reordered(first: &[JsonTree], second: &[JsonTree]) -> bool {
    first != second && shared_keys(first, second) != shared_keys(second, first)
}

/// Returns `keys` in order, each as often as both lists have it. Ignition spec 2 repeats a path, and the place of each
/// entry counts.
fn shared_keys<'a>(keys: &'a [JsonTree], others: &'a [JsonTree]) -> Vec<&'a str> {
    let mut unmatched = WordCounts::new(others.iter().map(JsonTree::text));
    let mut shared = Vec::new();
    for key in keys.iter().map(JsonTree::text) {
        if unmatched.remove_one(key) {
            shared.push(key);
        }
    }
    shared
}

/// Returns the words that `text` has more often than `other`, in order.
fn surplus_words(text: &str, other: &str) -> Vec<String> {
    let mut unmatched = WordCounts::new(words(other));
    let mut surplus = Vec::new();
    for word in words(text) {
        if !unmatched.remove_one(word) {
            surplus.push(word.to_owned());
        }
    }
    surplus
}

/// A multiset of strings.
struct WordCounts<'a>(HashMap<&'a str, usize>);

impl<'a> WordCounts<'a> {
    fn new(words: impl Iterator<Item = &'a str>) -> Self {
        let mut counts = HashMap::new();
        for word in words {
            *counts.entry(word).or_default() += 1;
        }
        Self(counts)
    }

    /// Removes one occurrence of `word`, and returns false if none was left.
    fn remove_one(&mut self, word: &str) -> bool {
        match self.0.get_mut(word) {
            Some(count) if *count > 0 => {
                *count -= 1;
                true
            }
            _ => false,
        }
    }
}

/// One part in which the missing render and the baseline differ. A side that lacks the part has no values.
#[derive(Clone, Debug)]
pub struct PartDifference {
    pub part: RenderPart,
    pub bootstrap: Vec<JsonTree>,
    pub cluster: Vec<JsonTree>,
}

/// Returns the decoded text of the last of a part's values.
pub fn part_text(part: &RenderPart, values: &[JsonTree]) -> String {
    let Some(last) = values.last() else { return String::new() };
    match part {
        RenderPart::Path(_) => resource::decode_file_text(IgnitionFile(last)).unwrap_or_default(),
        RenderPart::Dropin { .. } => last.get("contents").text().to_owned(),
        RenderPart::Order(_) => String::new(),
        _ => last.as_str().map_or_else(|| last.to_json(), str::to_owned),
    }
}

/// Splits a text into the stretches that could each be one value, such as an address, a name or an image.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`,;=()[]{}\\".contains(c)).filter(|word| !word.is_empty())
}

impl PartDifference {
    /// Returns the part's text on each side, as `[bootstrap, cluster]`.
    pub fn texts(&self) -> [String; 2] {
        [part_text(&self.part, &self.bootstrap), part_text(&self.part, &self.cluster)]
    }

    /// Returns the words that each side has more often than the other, as `[bootstrap, cluster]`.
    pub fn surplus_words(&self) -> [Vec<String>; 2] {
        let [bootstrap, cluster] = self.texts();
        [surplus_words(&bootstrap, &cluster), surplus_words(&cluster, &bootstrap)]
    }

    /// Whether only the order of a list differs.
    pub fn is_reordering(&self) -> bool {
        matches!(self.part, RenderPart::Order(_))
    }

    /// Whether both renders have the part.
    pub fn is_on_both_sides(&self) -> bool {
        !self.bootstrap.is_empty() && !self.cluster.is_empty()
    }

    /// Whether both renders have a kernel argument or an extension, but not equally often.
    pub fn is_repeated_item(&self) -> bool {
        matches!(self.part, RenderPart::Item { .. }) && self.is_on_both_sides()
    }

    /// Measures the difference in words. The result is smaller the more alike the two sides are, and never 0.
    pub fn size(&self) -> usize {
        1 + self.surplus_words().iter().map(Vec::len).sum::<usize>()
    }
}
