//! One ContainerRuntimeConfig, and what the operator refuses in it. Its keys are case-sensitive.

use crate::model::object::Object;
use crate::model::quantity::Quantity;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::render::refusal::{Fault, Ground, Refusal};

const SETTINGS: &str = "spec.containerRuntimeConfig";
const LOG_LEVELS: [&str; 7] = ["fatal", "panic", "error", "warn", "info", "debug", "trace"];
const FEWEST_PIDS: i64 = 20;
const LARGEST_REFUSED_LOG_SIZE: i64 = 8192;
pub(super) const LAYER_STORES: &str = "additionalLayerStores";
pub(super) const IMAGE_STORES: &str = "additionalImageStores";
pub(super) const ARTIFACT_STORES: &str = "additionalArtifactStores";

struct Rule {
    key: &'static str,
    since: Option<Feature>,
    is_valid: fn(&Tree) -> bool,
    expected: &'static str,
}

const fn stores(key: &'static str) -> Rule {
    Rule {
        key,
        since: Some(Feature::RUNTIME_STORE_FIELDS),
        is_valid: |list| list.is_list() && list.items().iter().all(|store| is_store_path(store.get("path").text())),
        expected: "a list of {path}, each absolute, of letters, digits and /._- and without //",
    }
}

const RULES: [Rule; 8] = [
    Rule {
        key: "logLevel",
        since: None,
        is_valid: |level| level.as_str().is_some_and(|level| level.is_empty() || LOG_LEVELS.contains(&level)),
        expected: "one of fatal, panic, error, warn, info, debug, trace",
    },
    Rule {
        key: "defaultRuntime",
        since: None,
        is_valid: |name| matches!(name.as_str(), Some("" | "runc" | "crun")),
        expected: "runc or crun",
    },
    Rule {
        key: "pidsLimit",
        since: None,
        is_valid: |limit| matches!(limit.as_int(), Some(0 | FEWEST_PIDS..)),
        expected: "0, or 20 or more",
    },
    Rule {
        key: "logSizeMax",
        since: None,
        is_valid: |size| Quantity::of(size).is_some_and(|size| !(1..=LARGEST_REFUSED_LOG_SIZE).contains(&size.whole())),
        expected: "a quantity above 8Ki, or negative for no limit",
    },
    Rule {
        key: "overlaySize",
        since: None,
        is_valid: |size| Quantity::of(size).is_some_and(|size| size.whole() >= 0),
        expected: "a quantity that is not negative",
    },
    stores(LAYER_STORES),
    stores(IMAGE_STORES),
    stores(ARTIFACT_STORES),
];

fn is_store_path(path: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    path.len() > 1 && path.starts_with('/') && path.chars().all(is_allowed) && !path.contains("//")
}

#[derive(Clone, Debug)]
pub struct Settings {
    /// The keys of `spec.containerRuntimeConfig` that the release does not know, with their lines.
    pub dropped: Vec<(String, u32)>,
    /// Every broken rule.
    pub refusals: Vec<Refusal>,
    pub(super) values: Tree,
    pub(super) release: Release,
}

impl Settings {
    pub fn read(object: &Object, release: Release) -> Self {
        let given = object.tree.at(SETTINGS);
        let mut settings = Self { dropped: Vec::new(), refusals: Vec::new(), values: Tree::empty_map(), release };
        let refusal = |route: &str, rule: String| {
            Fault::new(Ground::RuntimeConfig, route, object.tree.line_at(route), rule).of(object)
        };
        if !given.is_map() {
            settings.refusals.push(refusal(SETTINGS, "must be a map; without it the controller crashes".to_owned()));
        }
        for (key, value) in given.entries().iter().filter(|(_, value)| !value.is_null()) {
            match RULES.iter().find(|rule| rule.key == &**key && rule.since.is_none_or(|since| release.has(since))) {
                None => settings.dropped.push((key.to_string(), value.line)),
                Some(rule) if (rule.is_valid)(value) => settings.values.set(key, value.clone()),
                Some(rule) => {
                    settings.refusals.push(refusal(&format!("{SETTINGS}.{key}"), format!("must be {}", rule.expected)));
                }
            }
        }
        settings
    }

    /// A size that is given and is not zero.
    pub(super) fn size(&self, key: &str) -> Option<Quantity> {
        Quantity::of(self.values.get(key)).filter(|size| size.whole() != 0)
    }

    /// The paths of a list of stores, each with `ending`.
    pub(super) fn store_paths(&self, key: &str, ending: &str) -> Option<Tree> {
        let paths = self.values.get(key).items().iter().map(|store| format!("{}{ending}", store.get("path").text()));
        Some(Tree::list(paths.map(Tree::from))).filter(|paths| !paths.is_zero())
    }
}
