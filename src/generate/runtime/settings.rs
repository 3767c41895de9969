//! Reads one ContainerRuntimeConfig, and finds what the API server and the operator's
//! `validateUserContainerRuntimeConfig` refuse in it. Unlike a KubeletConfig's, its keys are case-sensitive.

use crate::model::object::KubeObject;
use crate::model::quantity::ResourceQuantity;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::refusal::{FieldFault, Refusal, RefusalKind};

const SETTINGS: &str = "spec.containerRuntimeConfig";
const LOG_LEVELS: [&str; 7] = ["fatal", "panic", "error", "warn", "info", "debug", "trace"];
const FEWEST_PIDS: i64 = 20;
const LARGEST_REFUSED_LOG_SIZE: i64 = 8192;
pub(super) const LAYER_STORES: &str = "additionalLayerStores";
pub(super) const IMAGE_STORES: &str = "additionalImageStores";
pub(super) const ARTIFACT_STORES: &str = "additionalArtifactStores";

/// One key of `spec.containerRuntimeConfig`, and the values that it accepts.
struct RuntimeField {
    key: &'static str,
    /// The feature of the releases that have the key. `None` means that all have it.
    since: Option<ReleaseFeature>,
    is_valid: fn(&JsonTree) -> bool,
    /// The valid values, in words that follow "must be".
    expected: &'static str,
}

impl RuntimeField {
    fn exists_in(&self, release: Release) -> bool {
        self.since.is_none_or(|feature| release.has(feature))
    }
}

const fn store_list_field(key: &'static str) -> RuntimeField {
    RuntimeField {
        key,
        since: Some(ReleaseFeature::RUNTIME_STORE_FIELDS),
        is_valid: |list| list.is_list() && list.items().iter().all(|store| is_store_path(store.get("path").text())),
        expected: "a list of {path}, each absolute, of letters, digits and /._- and without //",
    }
}

const RUNTIME_FIELDS: [RuntimeField; 8] = [
    RuntimeField {
        key: "logLevel",
        since: None,
        is_valid: |level| level.as_str().is_some_and(|level| level.is_empty() || LOG_LEVELS.contains(&level)),
        expected: "one of fatal, panic, error, warn, info, debug, trace",
    },
    RuntimeField {
        key: "defaultRuntime",
        since: None,
        is_valid: |name| matches!(name.as_str(), Some("" | "runc" | "crun")),
        expected: "runc or crun",
    },
    RuntimeField {
        key: "pidsLimit",
        since: None,
        is_valid: |limit| matches!(limit.as_int(), Some(0 | FEWEST_PIDS..)),
        expected: "0, or 20 or more",
    },
    RuntimeField {
        key: "logSizeMax",
        since: None,
        is_valid: |size| {
            ResourceQuantity::from_tree(size)
                .is_some_and(|size| !(1..=LARGEST_REFUSED_LOG_SIZE).contains(&size.to_integer()))
        },
        expected: "a quantity above 8Ki, or negative for no limit",
    },
    RuntimeField {
        key: "overlaySize",
        since: None,
        is_valid: |size| ResourceQuantity::from_tree(size).is_some_and(|size| size.to_integer() >= 0),
        expected: "a quantity that is not negative",
    },
    store_list_field(LAYER_STORES),
    store_list_field(IMAGE_STORES),
    store_list_field(ARTIFACT_STORES),
];

fn is_store_path(path: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "/._-".contains(c);
    path.len() > 1 && path.starts_with('/') && path.chars().all(is_allowed) && !path.contains("//")
}

/// A ContainerRuntimeConfig as the operator of one release validates it.
#[derive(Clone, Debug)]
pub struct ContainerRuntimeSettings {
    /// The keys of `spec.containerRuntimeConfig` that the release does not know, with their lines.
    pub dropped: Vec<(String, u32)>,
    /// A refusal for each invalid value.
    pub refusals: Vec<Refusal>,
    /// The known keys whose values are valid.
    pub(super) values: JsonTree,
    pub(super) release: Release,
}

impl ContainerRuntimeSettings {
    pub fn read(object: &KubeObject, release: Release) -> Self {
        let given = object.tree.at(SETTINGS);
        let mut settings = Self { dropped: Vec::new(), refusals: Vec::new(), values: JsonTree::empty_map(), release };
        let refusal = |route: &str, rule: String| {
            FieldFault::new(RefusalKind::RuntimeConfig, route, object.tree.line_at(route), rule).in_object(object)
        };
        if !given.is_map() {
            settings.refusals.push(refusal(SETTINGS, "must be a map; without it the controller crashes".to_owned()));
        }
        for (key, value) in given.entries().iter().filter(|(_, value)| !value.is_null()) {
            match RUNTIME_FIELDS.iter().find(|field| field.key == &**key && field.exists_in(release)) {
                None => settings.dropped.push((key.to_string(), value.line)),
                Some(field) if (field.is_valid)(value) => settings.values.set(key, value.clone()),
                Some(field) => {
                    settings
                        .refusals
                        .push(refusal(&format!("{SETTINGS}.{key}"), format!("must be {}", field.expected)));
                }
            }
        }
        settings
    }

    /// Returns the quantity at `key`, if it is given and is not zero.
    pub(super) fn nonzero_size(&self, key: &str) -> Option<ResourceQuantity> {
        ResourceQuantity::from_tree(self.values.get(key)).filter(|size| size.to_integer() != 0)
    }

    /// Returns the paths in the list of stores at `key`, each with `suffix` appended, or `None` if there are none.
    pub(super) fn store_paths(&self, key: &str, suffix: &str) -> Option<JsonTree> {
        let paths = self.values.get(key).items().iter().map(|store| format!("{}{suffix}", store.get("path").text()));
        Some(JsonTree::list(paths.map(JsonTree::from))).filter(|paths| !paths.is_zero())
    }
}
