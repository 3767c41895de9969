//! Edits and writes `policy.json`, the signature policy through which the operator's `updatePolicyJSON` enforces the
//! allowed and blocked registries and the image policies. A namespace's file has the same form.

use serde::{Serialize, Serializer};
use serde_json::ser::PrettyFormatter;

use super::image_policy::ScopeRequirements;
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

/// Returns `base` with the allowed, rejected and `signed` scopes added, or `None` if nothing calls for a change.
pub fn apply_lists(
    base: &JsonTree,
    lists: &RegistryLists<'_>,
    signed: &ScopeRequirements,
    release: Release,
) -> Option<JsonTree> {
    let mut scopes = JsonTree::empty_map();
    for scope in &lists.allowed {
        scopes.set(scope, requirement(ACCEPT));
    }
    for scope in &lists.rejected {
        scopes.set(scope, requirement(REJECT));
    }
    let mut policy = base.clone();
    if !scopes.is_zero() {
        policy.set("default", requirement(if lists.rejected.is_empty() { REJECT } else { ACCEPT }));
    }
    // An allowed scope that must be signed is no longer accepted as it is.
    for (scope, requirements) in signed {
        scopes.set(scope, JsonTree::list(requirements.iter().cloned()));
    }
    if scopes.is_zero() && !lists.asks_for_policy {
        return None;
    }
    policy.set_at(
        "transports.atomic",
        JsonTree::map(scopes.entries().iter().filter(|(scope, _)| fits_transport(scope, "atomic", release)).cloned()),
    );
    policy.set_at("transports.docker", scopes);
    Some(policy)
}

/// Whether `transport` can hold `scope`. The atomic transport knows host/namespace/stream and nothing deeper.
fn fits_transport(scope: &str, transport: &str, release: Release) -> bool {
    let is_limited = transport == "atomic" && release.has(ReleaseFeature::POLICY_LIMITS_ATOMIC_SCOPES);
    !is_limited || scope.matches('/').count() < 3
}

/// Returns the text of a namespace's file, which is the cluster's policy with the namespace's `signed` scopes added, as
/// in the operator's `updateNamespacedPolicyJSONs`.
pub fn format_namespace_policy(cluster_policy: &JsonTree, signed: &ScopeRequirements, release: Release) -> String {
    let mut policy = cluster_policy.clone();
    for transport in REGISTRY_TRANSPORTS {
        let route = format!("transports.{transport}");
        let mut scopes = JsonTree::map(policy.at(&route).entries().iter().cloned());
        for (scope, requirements) in signed.iter().filter(|(scope, _)| fits_transport(scope, transport, release)) {
            let all = JsonTree::list(scopes.get(scope).items().iter().chain(requirements).cloned());
            scopes.set(scope, all);
        }
        policy.set_at(&route, scopes);
    }
    let indent = if release.has(ReleaseFeature::NAMESPACE_POLICIES_INDENT_ONE_SPACE) { " " } else { "  " };
    format_indented(&policy, indent)
}

/// Returns the text of `policy` as the operator of `release` writes it.
pub fn format_policy(policy: &JsonTree, release: Release) -> String {
    if release.has(ReleaseFeature::POLICY_INDENTED) {
        return format_indented(policy, "  ");
    }
    let text = serde_json::to_string(&InGoKeyOrder { tree: policy, is_struct: false });
    json::escape_like_go(&text.unwrap_or_default()).into_owned()
}

fn format_indented(policy: &JsonTree, indent: &str) -> String {
    let formatter = PrettyFormatter::with_indent(indent.as_bytes());
    let mut serializer = serde_json::Serializer::with_formatter(Vec::new(), formatter);
    let written = InGoKeyOrder { tree: policy, is_struct: false }.serialize(&mut serializer);
    let bytes = written.map(|()| serializer.into_inner()).unwrap_or_default();
    json::escape_like_go(&String::from_utf8_lossy(&bytes)).into_owned()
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
