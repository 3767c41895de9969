//! Objects that carry other objects.

mod config_map;
mod policy;
mod template;

use super::concern;
use super::problem::Problem;
use super::remainder::{Reason, Unopened};
use crate::model::kind::{Kind, split_api_version};
use crate::model::object::{Object, Wrapper};
use crate::model::tree::Tree;

#[derive(Default)]
pub struct Contents {
    /// With no wrapper if it is applied like any manifest.
    pub objects: Vec<(Tree, Option<Wrapper>)>,
    pub deletions: Vec<Tree>,
    pub unopened: Vec<Unopened>,
    pub informing_policies: usize,
    pub prunes: bool,
    pub problems: Vec<Problem>,
}

/// `None` if `outer` is no wrapper. `expansion` counts what Templates add, which is limited for a file as a whole.
pub fn open(outer: &Object, expansion: &mut usize) -> Option<Contents> {
    if outer.kind == Kind::ConfigMap {
        return config_map::open(outer);
    }
    if outer.kind != Kind::Other {
        return None;
    }
    let api_version = outer.tree.get("apiVersion").non_empty()?;
    let is_closed = match (split_api_version(api_version).0, outer.tree.get("kind").non_empty()?) {
        ("template.openshift.io" | "", "Template") => return Some(template::open(outer, expansion)),
        ("policy.open-cluster-management.io", "Policy" | "ConfigurationPolicy") => return Some(policy::open(outer)),
        // These name files that only their generator knows how to find and to merge.
        (_, "PolicyGenTemplate") => !outer.spec().get("sourceFiles").is_zero(),
        (_, "PolicyGenerator") => true,
        _ => outer.tree.entries().iter().any(|(key, value)| &**key != "status" && embeds_ours(value)),
    };
    if !is_closed {
        return None;
    }
    let unopened = Unopened { origin: outer.origin(), reason: Reason::Wrapper(outer.title()) };
    Some(Contents { unopened: vec![unopened], ..Contents::default() })
}

/// As in a SyncSet or a ManifestWork. A mere reference to an object has neither `spec` nor `metadata`.
fn embeds_ours(tree: &Tree) -> bool {
    let is_ours = |tree: &Tree| {
        (tree.has("spec") || tree.has("metadata")) && Kind::declared(tree) != Kind::Other && concern::may_be_ours(tree)
    };
    tree.search(&mut |tree| is_ours(tree).then_some(())).is_some()
}
