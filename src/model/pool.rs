//! This file defines [`Pool`], a view of a MachineConfigPool, and [`LabelSelector`], by which a pool picks its
//! MachineConfigs and its nodes. It also has Kubernetes' rules for labels and names.

use super::kind::ObjectKind;
use super::names::ROLE_LABEL;
use super::object::{InputOrigin, KubeObject, ObjectLookup};
use super::release::{Release, ReleaseFeature};
use super::tree::JsonTree;

/// The pools that the operator creates in every cluster.
pub const BUILT_IN_POOLS: [&str; 2] = ["master", "worker"];

/// A MachineConfigPool: a group of nodes that all get the same render.
#[derive(Clone, Debug)]
pub struct Pool {
    pub object: KubeObject,
    /// Whether the pool is in no input, and so is taken to be as the operator creates it.
    pub is_assumed: bool,
}

impl Pool {
    /// Builds the pool of this name as the operator creates it in `release`.
    pub fn built_in(name: &str, release: Release) -> Self {
        let selector = JsonTree::map([("matchLabels", JsonTree::map([(ROLE_LABEL, name.into())]))]);
        let spec = JsonTree::map([("machineConfigSelector", selector)]);
        let mut object = KubeObject::synthesize(ObjectKind::Pool, name, spec, "(built-in pool)");
        let mut labels = JsonTree::map([("machineconfiguration.openshift.io/mco-built-in", "".into())]);
        if name != "worker" {
            labels.set("operator.machineconfiguration.openshift.io/required-for-upgrade", "");
        }
        if release.has(ReleaseFeature::POOL_NAME_LABEL) {
            labels.set(&format!("pools.operator.machineconfiguration.openshift.io/{name}"), "");
        }
        object.tree.set_at("metadata.labels", labels);
        Self { object, is_assumed: true }
    }

    /// Returns the pools among `objects` and the built-in pools that they lack, sorted by name. If a name is repeated,
    /// the last object wins.
    pub fn all_with_built_in(objects: &[KubeObject], release: Release) -> Vec<Self> {
        let given =
            objects.with_kind(ObjectKind::Pool).rev().map(|object| Self { object: object.clone(), is_assumed: false });
        let mut pools: Vec<Self> = given.chain(BUILT_IN_POOLS.map(|name| Self::built_in(name, release))).collect();
        pools.sort_by(|a, b| a.name().cmp(b.name()));
        pools.dedup_by(|a, b| a.name() == b.name());
        pools
    }

    pub fn name(&self) -> &str {
        self.object.name()
    }

    /// Returns the pool's `machineConfigSelector`, or the reason why it is empty or invalid.
    pub fn selector(&self) -> Result<LabelSelector<'_>, String> {
        LabelSelector::parse(self.object.spec().get("machineConfigSelector"))
    }

    pub fn selector_origin(&self) -> InputOrigin {
        self.object.origin_at("spec.machineConfigSelector")
    }

    /// Returns whether the pool merges `config`. A pool with an empty or invalid selector merges nothing.
    pub fn selects(&self, config: &KubeObject) -> bool {
        self.selector().is_ok_and(|selector| selector.matches(config.labels()))
    }

    /// Returns the name of the render that the pool's nodes are to reach.
    pub fn target_render(&self) -> Option<&str> {
        Self::target_render_name(&self.object)
    }

    /// Returns the render named in a pool object's spec or, failing that, in its status.
    pub fn target_render_name(object: &KubeObject) -> Option<&str> {
        [object.spec(), object.status()].into_iter().find_map(|part| part.at("configuration.name").non_empty())
    }

    /// Returns how many of its `nodes` the pool updates at a time, like the node controller's `maxUnavailable`. A
    /// percentage is rounded down, and the result is at least one.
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

    /// Returns the name of the last render that all the pool's nodes reached. A pool that never finished its install
    /// has none.
    pub fn completed_render(&self) -> Option<&str> {
        self.object.status().at("configuration.name").non_empty()
    }

    /// Returns the names of the source configs that the controller last merged, as the pool lists them.
    pub fn listed_sources(&self) -> Vec<&str> {
        let in_spec = self.object.spec().at("configuration.source").items();
        let sources =
            if in_spec.is_empty() { self.object.status().at("configuration.source").items() } else { in_spec };
        sources.iter().map(|source| source.get("name").text()).collect()
    }
}

/// A valid, non-empty Kubernetes label selector. It matches a set of labels that meets all its requirements.
#[derive(Clone, Debug)]
pub struct LabelSelector<'a>(Vec<LabelRequirement<'a>>);

/// One entry of a selector's `matchLabels` or `matchExpressions`.
#[derive(Clone, Debug)]
struct LabelRequirement<'a> {
    key: &'a str,
    /// The values that the label may have. With `None`, any value will do.
    values: Option<Vec<&'a str>>,
    /// Whether the test is inverted, as for `NotIn` and `DoesNotExist`.
    negated: bool,
}

impl<'a> LabelRequirement<'a> {
    /// Reads one entry of `matchExpressions`.
    fn from_expression(expression: &'a JsonTree) -> Result<Self, String> {
        let key = expression.get("key").text();
        let operator = expression.get("operator").text();
        let values: Vec<&str> = expression.get("values").strings().collect();
        match operator {
            "In" | "NotIn" if values.is_empty() => Err(format!("the operator {operator} needs values")),
            "In" | "NotIn" => Ok(Self { key, values: Some(values), negated: operator == "NotIn" }),
            "Exists" | "DoesNotExist" if !values.is_empty() => Err(format!("the operator {operator} takes no values")),
            "Exists" | "DoesNotExist" => Ok(Self { key, values: None, negated: operator == "DoesNotExist" }),
            _ => Err(format!("{operator:?} is not In, NotIn, Exists or DoesNotExist")),
        }
    }

    fn is_met_by(&self, labels: &JsonTree) -> bool {
        let has_listed_value =
            |label: &JsonTree| self.values.as_ref().is_none_or(|values| values.contains(&label.text()));
        let is_found = labels.find(self.key).is_some_and(has_listed_value);
        if self.negated { !is_found } else { is_found }
    }
}

impl<'a> LabelSelector<'a> {
    /// Reads a selector, or says what is wrong with it. An empty selector is an error too, because to the operator it
    /// matches nothing and not everything.
    pub fn parse(tree: &'a JsonTree) -> Result<Self, String> {
        let mut requirements = Vec::new();
        for (key, value) in tree.get("matchLabels").entries() {
            if !value.is_null() && value.as_str().is_none() {
                return Err(format!("the value of {key} is {}, not a string", value.type_name()));
            }
            requirements.push(LabelRequirement { key, values: Some(vec![value.text()]), negated: false });
        }
        for expression in tree.get("matchExpressions").items() {
            requirements.push(LabelRequirement::from_expression(expression)?);
        }
        for LabelRequirement { key, values, .. } in &requirements {
            if let Some(problem) = label_validation_error(key, values.iter().flatten().copied()) {
                return Err(problem);
            }
        }
        if requirements.is_empty() { Err("it is missing or empty".to_owned()) } else { Ok(Self(requirements)) }
    }

    /// Returns why a selector is refused as invalid. An empty one is not refused: it just matches nothing.
    pub fn validation_error(tree: &JsonTree) -> Option<String> {
        let is_empty = tree.get("matchLabels").is_zero() && tree.get("matchExpressions").is_zero();
        if is_empty { None } else { LabelSelector::parse(tree).err() }
    }

    /// Returns whether any requirement is about the label with this key.
    pub fn mentions_label(&self, label: &str) -> bool {
        self.0.iter().any(|requirement| requirement.key == label)
    }

    /// Returns whether the selector matches a config whose only label is this role.
    pub fn selects_role(&self, role: &str) -> bool {
        self.matches(&JsonTree::map([(ROLE_LABEL, role.into())]))
    }

    pub fn matches(&self, labels: &JsonTree) -> bool {
        self.0.iter().all(|requirement| requirement.is_met_by(labels))
    }
}

/// Returns why Kubernetes refuses this label key or one of these values, if it does.
pub fn label_validation_error<'a>(key: &str, mut values: impl Iterator<Item = &'a str>) -> Option<String> {
    let is_valid_key = match key.split_once('/') {
        Some((prefix, name)) => is_dns_name(prefix) && is_label_name(name),
        None => is_label_name(key),
    };
    if !is_valid_key {
        return Some(format!("{key:?} is not a valid label key"));
    }
    let invalid_value = values.find(|value| !value.is_empty() && !is_label_name(value))?;
    Some(format!("{invalid_value:?} is not a valid label value"))
}

/// Returns whether `text` is valid as a label key without its prefix. A non-empty value follows the same rule.
fn is_label_name(text: &str) -> bool {
    text.len() <= 63
        && text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.ends_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// Returns whether `name` is a lower-case DNS subdomain, which is what most object names must be.
pub fn is_dns_name(name: &str) -> bool {
    name.len() <= 253 && name.split('.').all(is_dns_label)
}

/// Returns whether `label` may stand between the dots of a DNS subdomain.
fn is_dns_label(label: &str) -> bool {
    !label.is_empty()
        && !label.starts_with('-')
        && !label.ends_with('-')
        && label.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
}
