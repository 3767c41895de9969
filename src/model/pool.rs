//! MachineConfigPools and label selectors.

use super::kind::Kind;
use super::names::ROLE_LABEL;
use super::object::{Object, Objects, Origin};
use super::release::{Feature, Release};
use super::tree::Tree;

pub const BUILT_IN_POOLS: [&str; 2] = ["master", "worker"];

#[derive(Clone, Debug)]
pub struct Pool {
    pub object: Object,
    /// No input holds it: it is taken to be as the operator makes it.
    pub assumed: bool,
}

impl Pool {
    pub fn built_in(name: &str, release: Release) -> Self {
        let selector = Tree::map([("matchLabels", Tree::map([(ROLE_LABEL, name.into())]))]);
        let spec = Tree::map([("machineConfigSelector", selector)]);
        let mut object = Object::made(Kind::Pool, name, spec, "(built-in pool)");
        let mut labels = Tree::map([("machineconfiguration.openshift.io/mco-built-in", "".into())]);
        if name != "worker" {
            labels.set("operator.machineconfiguration.openshift.io/required-for-upgrade", "");
        }
        if release.has(Feature::POOL_NAME_LABEL) {
            labels.set(&format!("pools.operator.machineconfiguration.openshift.io/{name}"), "");
        }
        object.tree.set_at("metadata.labels", labels);
        Self { object, assumed: true }
    }

    /// The pools among `objects`, and the built-in ones that they lack, by name.
    pub fn all(objects: &[Object], release: Release) -> Vec<Self> {
        let given = objects.of_kind(Kind::Pool).rev().map(|object| Self { object: object.clone(), assumed: false });
        let mut pools: Vec<Self> = given.chain(BUILT_IN_POOLS.map(|name| Self::built_in(name, release))).collect();
        pools.sort_by(|a, b| a.name().cmp(b.name()));
        pools.dedup_by(|a, b| a.name() == b.name());
        pools
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    pub fn selector(&self) -> Result<Selector<'_>, String> {
        Selector::parse(self.object.spec().get("machineConfigSelector"))
    }

    pub fn selector_origin(&self) -> Origin {
        self.object.origin_at("spec.machineConfigSelector")
    }

    pub fn selects(&self, config: &Object) -> bool {
        self.selector().is_ok_and(|selector| selector.matches(config.labels()))
    }

    /// The render that the pool is heading for.
    pub fn target(&self) -> Option<&str> {
        Self::target_of(&self.object)
    }

    pub fn target_of(object: &Object) -> Option<&str> {
        [object.spec(), object.status()].into_iter().find_map(|part| part.at("configuration.name").non_empty())
    }

    /// How many of its `nodes` the pool updates at a time. A percentage is rounded down, and the least is one.
    pub fn max_unavailable(&self, nodes: usize) -> usize {
        let given = self.object.spec().get("maxUnavailable");
        let number = match given.text().strip_suffix('%').and_then(|percent| percent.parse::<usize>().ok()) {
            Some(percent) => nodes.saturating_mul(percent) / 100,
            None => given.as_int().and_then(|number| usize::try_from(number).ok()).unwrap_or(1),
        };
        number.max(1)
    }

    pub fn is_paused(&self) -> bool {
        self.object.spec().get("paused").is_true()
    }

    /// The render that all its nodes last reached. A pool that never finished its install has none.
    pub fn settled(&self) -> Option<&str> {
        self.object.status().at("configuration.name").non_empty()
    }

    /// The names of the sources that the controller last merged.
    pub fn listed_sources(&self) -> Vec<&str> {
        let of_spec = self.object.spec().at("configuration.source").items();
        let sources =
            if of_spec.is_empty() { self.object.status().at("configuration.source").items() } else { of_spec };
        sources.iter().map(|source| source.get("name").text()).collect()
    }
}

#[derive(Clone, Debug)]
pub struct Selector<'a>(Vec<Requirement<'a>>);

#[derive(Clone, Debug)]
struct Requirement<'a> {
    key: &'a str,
    /// `None` tests only whether the label is there.
    values: Option<Vec<&'a str>>,
    negated: bool,
}

impl<'a> Selector<'a> {
    /// An empty selector is an error: to the operator it matches nothing, not everything.
    pub fn parse(tree: &'a Tree) -> Result<Self, String> {
        let mut requirements = Vec::new();
        for (key, value) in tree.get("matchLabels").entries() {
            if !value.is_null() && value.as_str().is_none() {
                return Err(format!("the value of {key} is {}, not a string", value.type_name()));
            }
            requirements.push(Requirement { key, values: Some(vec![value.text()]), negated: false });
        }
        for expression in tree.get("matchExpressions").items() {
            let (key, operator) = (expression.get("key").text(), expression.get("operator").text());
            let values: Vec<&str> = expression.get("values").strings().collect();
            let (values, negated) = match (operator, values.is_empty()) {
                ("In" | "NotIn", false) => (Some(values), operator == "NotIn"),
                ("Exists" | "DoesNotExist", true) => (None, operator == "DoesNotExist"),
                ("In" | "NotIn", true) => return Err(format!("the operator {operator} needs values")),
                ("Exists" | "DoesNotExist", false) => return Err(format!("the operator {operator} takes no values")),
                _ => return Err(format!("{operator:?} is not In, NotIn, Exists or DoesNotExist")),
            };
            requirements.push(Requirement { key, values, negated });
        }
        for Requirement { key, values, .. } in &requirements {
            if let Some(problem) = label_problem(key, values.iter().flatten().copied()) {
                return Err(problem);
            }
        }
        if requirements.is_empty() { Err("it is missing or empty".to_owned()) } else { Ok(Self(requirements)) }
    }

    /// Why a selector that says something is refused. An empty one just matches nothing.
    pub fn problem(tree: &Tree) -> Option<String> {
        let is_empty = tree.get("matchLabels").is_zero() && tree.get("matchExpressions").is_zero();
        Selector::parse(tree).err().filter(|_| !is_empty)
    }

    pub fn names(&self, label: &str) -> bool {
        self.0.iter().any(|requirement| requirement.key == label)
    }

    /// Whether it selects a config whose only label is this role.
    pub fn selects_role(&self, role: &str) -> bool {
        self.matches(&Tree::map([(ROLE_LABEL, role.into())]))
    }

    pub fn matches(&self, labels: &Tree) -> bool {
        self.0.iter().all(|Requirement { key, values, negated }| {
            let listed = |label: &Tree| values.as_ref().is_none_or(|values| values.contains(&label.text()));
            labels.find(key).is_some_and(listed) != *negated
        })
    }
}

/// Why Kubernetes refuses this label key or one of these values.
pub fn label_problem<'a>(key: &str, mut values: impl Iterator<Item = &'a str>) -> Option<String> {
    let is_word = |text: &str| {
        text.len() <= 63
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.ends_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    let valid_key = key.split_once('/').map_or(is_word(key), |(domain, name)| is_dns_name(domain) && is_word(name));
    if !valid_key {
        return Some(format!("{key:?} is not a valid label key"));
    }
    values
        .find(|value| !value.is_empty() && !is_word(value))
        .map(|value| format!("{value:?} is not a valid label value"))
}

/// A lower-case DNS subdomain, which is what most object names must be.
pub fn is_dns_name(name: &str) -> bool {
    let is_label = |label: &str| {
        !label.is_empty()
            && !label.starts_with('-')
            && !label.ends_with('-')
            && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
    };
    name.len() <= 253 && name.split('.').all(is_label)
}
