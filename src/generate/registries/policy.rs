//! Edits and writes `policy.json`, the signature policy through which the operator's `updatePolicyJSON` enforces the
//! allowed and blocked registries.

use serde::{Serialize, Serializer};

use super::validation::RegistryLists;
use crate::content::json;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

const ACCEPT: &str = "insecureAcceptAnything";
const REJECT: &str = "reject";
/// The transports of the policy under which the operator lists registries.
pub const REGISTRY_TRANSPORTS: [&str; 2] = ["atomic", "docker"];

/// Returns a list of requirements that holds just one, of type `kind`.
fn requirement(kind: &str) -> JsonTree {
    JsonTree::list([JsonTree::map([("type", kind.into())])])
}

/// Parses the template's policy. If there is none, or it does not parse, this returns the stock policy.
pub fn parse_or_stock(text: Option<&str>) -> JsonTree {
    text.and_then(|text| json::parse(text).ok()).unwrap_or_else(|| {
        let daemon = JsonTree::map([("docker-daemon", JsonTree::map([("", requirement(ACCEPT))]))]);
        JsonTree::map([("default", requirement(ACCEPT)), ("transports", daemon)])
    })
}

/// Returns `base` with the allowed and rejected scopes added, or `None` if nothing calls for the file.
pub fn apply_lists(base: &JsonTree, lists: &RegistryLists<'_>, release: Release) -> Option<JsonTree> {
    let mut scopes = JsonTree::empty_map();
    for scope in &lists.allowed {
        scopes.set(scope, requirement(ACCEPT));
    }
    for scope in &lists.rejected {
        scopes.set(scope, requirement(REJECT));
    }
    if scopes.is_zero() && !lists.asks_for_policy {
        return None;
    }
    // The atomic transport knows host/namespace/stream and nothing deeper.
    let fits_atomic =
        |scope: &str| !release.has(ReleaseFeature::POLICY_LIMITS_ATOMIC_SCOPES) || scope.matches('/').count() < 3;
    let mut policy = base.clone();
    if !scopes.is_zero() {
        policy.set("default", requirement(if lists.rejected.is_empty() { REJECT } else { ACCEPT }));
    }
    policy.set_at(
        "transports.atomic",
        JsonTree::map(scopes.entries().iter().filter(|(scope, _)| fits_atomic(scope)).cloned()),
    );
    policy.set_at("transports.docker", scopes);
    Some(policy)
}

/// Returns the text of `policy` as the operator of `release` writes it.
pub fn format_policy(policy: &JsonTree, release: Release) -> String {
    let ordered = InGoKeyOrder { tree: policy, is_struct: false };
    let text = if release.has(ReleaseFeature::POLICY_INDENTED) {
        serde_json::to_string_pretty(&ordered)
    } else {
        serde_json::to_string(&ordered)
    };
    json::escape_like_go(&text.unwrap_or_default()).into_owned()
}

/// Serialises a policy with its keys in Go's order. Go sorts the keys of a map, but keeps the order of a struct's
/// fields.
struct InGoKeyOrder<'a> {
    tree: &'a JsonTree,
    /// The value lies inside a list, where the policy has only requirements, which are structs.
    is_struct: bool,
}

impl Serialize for InGoKeyOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.tree.is_list() {
            return serializer.collect_seq(self.tree.items().iter().map(|tree| InGoKeyOrder { tree, is_struct: true }));
        }
        if !self.tree.is_map() {
            return self.tree.serialize(serializer);
        }
        let mut entries: Vec<_> = self.tree.entries().iter().collect();
        if !self.is_struct {
            entries.sort_by(|a, b| a.0.cmp(&b.0));
        }
        serializer
            .collect_map(entries.into_iter().map(|(key, tree)| (key, InGoKeyOrder { tree, is_struct: self.is_struct })))
    }
}
