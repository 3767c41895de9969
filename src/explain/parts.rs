//! A render as the smallest parts that one source can set, and the parts in which two renders differ.
//!
//! Causes are decided on these. What `diff` gives is made for display: masked, clipped and grouped.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::content::{resource, ssh};
use crate::model::ignition::{IgnitionConfig, IgnitionFile, PATH_LISTS, UNITS, USERS};
use crate::model::target::ConfigTarget;
use crate::model::tree::JsonTree;

const KEYS: &str = "sshAuthorizedKeys";
const LISTS_OF_WORDS: [&str; 2] = ["kernelArguments", "extensions"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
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
    /// All of a user but the keys.
    User(String),
    /// A kernel argument or an extension.
    Item {
        list: &'static str,
        text: String,
    },
    Field(String),
    /// The order of the entries of a list.
    Order(&'static str),
}

impl Part {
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

/// Each part with its values: several where spec 2 repeats an entry, or a list an item.
#[derive(Clone, Debug, Default)]
pub struct Parts {
    values: BTreeMap<Part, Vec<JsonTree>>,
    orders: BTreeMap<&'static str, Vec<JsonTree>>,
}

impl Parts {
    pub fn of(spec: &JsonTree) -> Self {
        let (mut parts, config) = (Self::default(), IgnitionConfig::from_spec(spec));
        let mut add = |part, value: &JsonTree| parts.values.entry(part).or_default().push(value.clone());
        config.path_entries().for_each(|entry| add(Part::Path(entry.path().to_owned()), entry.0));
        for unit in config.units() {
            let name = || unit.name().to_owned();
            let is_bare = unit.0.entries().len() == 1;
            for (key, value) in
                unit.0.entries().iter().filter(|(key, _)| is_bare || !matches!(&**key, "name" | "dropins"))
            {
                add(Part::Unit { name: name(), key: key.to_string() }, value);
            }
            unit.dropins()
                .for_each(|dropin| add(Part::Dropin { unit: name(), name: dropin.name().to_owned() }, dropin.0));
        }
        for user in config.users() {
            let mut rest = user.0.clone();
            for key in rest.remove(KEYS).unwrap_or_default().strings().flat_map(ssh::key_lines) {
                add(Part::SshKey { user: user.name().to_owned(), key: key.to_owned() }, &key.into());
            }
            add(Part::User(user.name().to_owned()), &rest);
        }
        for (key, value) in spec.entries().iter().filter(|(key, value)| &**key != "config" && !value.is_zero()) {
            match LISTS_OF_WORDS.into_iter().find(|list| *list == &**key) {
                Some(list) => {
                    value.items().iter().for_each(|item| add(Part::Item { list, text: item.text().to_owned() }, item))
                }
                None => add(Part::Field(key.to_string()), value),
            }
        }
        for (section, fields) in config.0.entries() {
            for (key, value) in fields.entries().iter().filter(|(_, value)| !value.is_deeply_zero()) {
                let route = format!("{section}.{key}");
                if !PATH_LISTS.into_iter().chain([UNITS, USERS]).any(|list| list == route) {
                    add(Part::Field(route), value);
                }
            }
        }
        for (list, key) in PATH_LISTS.map(|list| (list, "path")).into_iter().chain([(UNITS, "name")]) {
            parts.orders.insert(list, config.0.at(list).items().iter().map(|entry| entry.get(key).clone()).collect());
        }
        parts.orders.extend(LISTS_OF_WORDS.map(|list| (list, spec.get(list).items().to_vec())));
        parts.orders.insert(USERS, config.users().flat_map(|user| user.0.get(KEYS).items()).cloned().collect());
        parts
    }

    pub fn get(&self, part: &Part) -> &[JsonTree] {
        let values = if let Part::Order(list) = part { self.orders.get(list) } else { self.values.get(part) };
        values.map_or(&[], Vec::as_slice)
    }

    pub fn all(&self) -> impl Iterator<Item = &Part> {
        self.values.keys()
    }

    /// `self` is the lost render.
    pub fn differences(&self, cluster: &Self) -> Vec<Difference> {
        let differing: BTreeSet<&Part> =
            self.all().chain(cluster.all()).filter(|part| self.get(part) != cluster.get(part)).collect();
        let is_reordered = |part: &Part| {
            let (own, theirs) = (self.get(part), cluster.get(part));
            own != theirs && shared(own, theirs) != shared(theirs, own)
        };
        let reordered = self.orders.keys().map(|list| Part::Order(list)).filter(is_reordered);
        let difference =
            |part: Part| Difference { lost: self.get(&part).to_vec(), cluster: cluster.get(&part).to_vec(), part };
        differing.into_iter().cloned().chain(reordered).map(difference).collect()
    }
}

/// Each key as often as both lists have it. Spec 2 repeats a path, and the place of each entry counts.
fn shared<'a>(keys: &'a [JsonTree], others: &'a [JsonTree]) -> Vec<&'a str> {
    let mut counts: HashMap<&str, isize> = HashMap::new();
    others.iter().for_each(|key| *counts.entry(key.text()).or_default() += 1);
    keys.iter()
        .map(JsonTree::text)
        .filter(|key| *counts.entry(*key).and_modify(|count| *count -= 1).or_insert(-1) >= 0)
        .collect()
}

#[derive(Clone, Debug)]
pub struct Difference {
    pub part: Part,
    /// Empty on a side that lacks the part.
    pub lost: Vec<JsonTree>,
    pub cluster: Vec<JsonTree>,
}

/// What a part holds, decoded.
pub fn text(part: &Part, values: &[JsonTree]) -> String {
    let Some(last) = values.last() else { return String::new() };
    match part {
        Part::Path(_) => resource::decode_file_text(IgnitionFile(last)).unwrap_or_default(),
        Part::Dropin { .. } => last.get("contents").text().to_owned(),
        Part::Order(_) => String::new(),
        _ => last.as_str().map_or_else(|| last.to_json(), str::to_owned),
    }
}

/// The stretches of a text that could each be one value: an address, a name, an image.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || "\"'`,;=()[]{}\\".contains(c)).filter(|word| !word.is_empty())
}

impl Difference {
    /// The lost render's and the cluster's.
    pub fn texts(&self) -> [String; 2] {
        [text(&self.part, &self.lost), text(&self.part, &self.cluster)]
    }

    /// For each side, the words that it has more often than the other, in order.
    pub fn own_words(&self) -> [Vec<String>; 2] {
        let [lost, cluster] = self.texts();
        [(&lost, &cluster), (&cluster, &lost)].map(|(own, other)| {
            let mut counts: HashMap<&str, isize> = HashMap::new();
            words(other).for_each(|word| *counts.entry(word).or_default() += 1);
            words(own)
                .filter(|word| *counts.entry(*word).and_modify(|count| *count -= 1).or_insert(-1) < 0)
                .map(str::to_owned)
                .collect()
        })
    }

    /// Smaller the more alike the two are, and never 0.
    pub fn size(&self) -> usize {
        1 + self.own_words().iter().map(Vec::len).sum::<usize>()
    }
}
