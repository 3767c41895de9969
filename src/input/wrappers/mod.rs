//! Opens the objects that carry other objects: OpenShift Templates, ACM policies, and the ConfigMaps of ZTP and
//! HyperShift.
//!
//! Each gives its `WrapperContents`. Any other object that seems to carry relevant ones is recorded as an
//! `UnopenedSource`. `hub` then opens the policies that another object enforces.

mod config_map;
pub mod hub;
pub mod policy;
mod template;

use super::problem::InputProblem;
use super::relevance;
use super::source_facts::{UnopenedReason, UnopenedSource};
use crate::model::foreign_kinds::ForeignKind;
use crate::model::kind::{ObjectKind, split_api_version};
use crate::model::object::{KubeObject, ObjectWrapper};
use crate::model::tree::JsonTree;

/// What was found inside a wrapper.
#[derive(Default)]
pub struct WrapperContents {
    /// The objects to apply, each with the wrapper that changes how it is applied, if there is one.
    pub objects: Vec<(JsonTree, Option<ObjectWrapper>)>,
    /// The objects that a policy says the cluster must not have.
    pub deletions: Vec<JsonTree>,
    pub unopened: Vec<UnopenedSource>,
    pub problems: Vec<InputProblem>,
    /// Whether a policy names a relevant object, even if only to report on it or to wait for it.
    names_relevant_object: bool,
}

impl WrapperContents {
    fn is_empty(&self) -> bool {
        self.objects.is_empty() && self.deletions.is_empty() && self.unopened.is_empty()
    }
}

/// Returns what `outer` carries, or `None` if it is no wrapper. `expansion` counts the bytes that Templates add, which
/// are limited for a file as a whole.
pub fn open(outer: &KubeObject, expansion: &mut usize) -> Option<WrapperContents> {
    if outer.kind == ObjectKind::ConfigMap {
        return config_map::open(outer);
    }
    if outer.kind != ObjectKind::Other {
        return None;
    }
    let api_version = outer.tree.get("apiVersion").non_empty()?;
    let hides_objects = match (split_api_version(api_version).0, outer.tree.get("kind").non_empty()?) {
        ("template.openshift.io" | "", "Template") => return Some(template::open(outer, expansion)),
        ("policy.open-cluster-management.io", "Policy" | "ConfigurationPolicy") => return Some(policy::open(outer)),
        // These name files that only their generator knows how to find and to merge.
        (_, "PolicyGenTemplate") => !outer.spec().get("sourceFiles").is_zero(),
        (_, "PolicyGenerator") => true,
        _ => outer.tree.entries().iter().any(|(key, value)| &**key != "status" && embeds_relevant_object(value)),
    };
    if !hides_objects {
        return None;
    }
    let unopened = UnopenedSource { origin: outer.origin(), reason: UnopenedReason::Wrapper(outer.title()) };
    Some(WrapperContents { unopened: vec![unopened], ..WrapperContents::default() })
}

/// Whether a relevant object stands somewhere in `tree`, as in a SyncSet or a ManifestWork. A mere reference to an
/// object does not count: it has neither `spec` nor `metadata`.
fn embeds_relevant_object(tree: &JsonTree) -> bool {
    let is_relevant = |tree: &JsonTree| {
        let is_whole_object = tree.has("spec") || tree.has("metadata");
        let is_known = ObjectKind::from_type_meta(tree) != ObjectKind::Other || ForeignKind::recognise(tree).is_some();
        is_whole_object && is_known && relevance::may_be_relevant(tree)
    };
    tree.search(&mut |tree| is_relevant(tree).then_some(())).is_some()
}
