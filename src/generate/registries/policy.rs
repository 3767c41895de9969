//! `policy.json`, which carries the allowed and blocked registries.

use serde::{Serialize, Serializer};

use super::rules::Lists;
use crate::content::json;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

const ACCEPT: &str = "insecureAcceptAnything";
const REJECT: &str = "reject";
pub const REGISTRY_TRANSPORTS: [&str; 2] = ["atomic", "docker"];

fn requirement(kind: &str) -> Tree {
    Tree::list([Tree::map([("type", kind.into())])])
}

/// The template's policy, or the stock one.
pub fn base(text: Option<&str>) -> Tree {
    text.and_then(|text| json::parse(text).ok()).unwrap_or_else(|| {
        let daemon = Tree::map([("docker-daemon", Tree::map([("", requirement(ACCEPT))]))]);
        Tree::map([("default", requirement(ACCEPT)), ("transports", daemon)])
    })
}

/// `None` if nothing asks for the file.
pub fn edit(base: &Tree, lists: &Lists<'_>, release: Release) -> Option<Tree> {
    let mut scopes = Tree::empty_map();
    lists.allowed.iter().for_each(|scope| scopes.set(scope, requirement(ACCEPT)));
    lists.rejected.iter().for_each(|scope| scopes.set(scope, requirement(REJECT)));
    if scopes.is_zero() && !lists.asks_for_policy {
        return None;
    }
    // The atomic transport knows host/namespace/stream and nothing deeper.
    let fits_atomic =
        |scope: &str| !release.has(Feature::POLICY_LIMITS_ATOMIC_SCOPES) || scope.matches('/').count() < 3;
    let mut policy = base.clone();
    if !scopes.is_zero() {
        policy.set("default", requirement(if lists.rejected.is_empty() { REJECT } else { ACCEPT }));
    }
    policy.set_at(
        "transports.atomic",
        Tree::map(scopes.entries().iter().filter(|(scope, _)| fits_atomic(scope)).cloned()),
    );
    policy.set_at("transports.docker", scopes);
    Some(policy)
}

pub fn write(policy: &Tree, release: Release) -> String {
    let ordered = GoOrder { tree: policy, is_struct: false };
    let text = if release.has(Feature::POLICY_INDENTED) {
        serde_json::to_string_pretty(&ordered)
    } else {
        serde_json::to_string(&ordered)
    };
    json::escape_like_go(&text.unwrap_or_default()).into_owned()
}

/// Go sorts the keys of maps, but writes a requirement, which is a struct inside a list, in its own order.
struct GoOrder<'a> {
    tree: &'a Tree,
    is_struct: bool,
}

impl Serialize for GoOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.tree.is_list() {
            return serializer.collect_seq(self.tree.items().iter().map(|tree| GoOrder { tree, is_struct: true }));
        }
        if !self.tree.is_map() {
            return self.tree.serialize(serializer);
        }
        let mut entries: Vec<_> = self.tree.entries().iter().collect();
        if !self.is_struct {
            entries.sort_by(|a, b| a.0.cmp(&b.0));
        }
        serializer
            .collect_map(entries.into_iter().map(|(key, tree)| (key, GoOrder { tree, is_struct: self.is_struct })))
    }
}
