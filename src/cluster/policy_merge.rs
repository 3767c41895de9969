//! This file predicts what an object becomes when an ACM policy is enforced on it, as `handleKeys` and `mergeArrays` in
//! config-policy-controller decide.
//!
//! Under `musthave` nothing is ever taken out of a list. An item of the policy stands for one of the cluster's only if
//! the two have one `name`, or if the cluster's has all that the policy's says. Ignition's files have a `path` and no
//! `name`, so an edited file is added beside the old one.

use crate::content::redaction;
use crate::model::object::{ComplianceType, KubeObject, PolicyTerms};
use crate::model::quantity::ResourceQuantity;
use crate::model::tree::JsonTree;

/// The parts of `metadata` that a policy can change.
const METADATA_ROUTES: [&str; 2] = ["metadata.labels", "metadata.annotations"];

/// Returns the tree of `existing` once a policy has enforced `wanted` on it.
pub fn enforce(existing: &KubeObject, wanted: &JsonTree, terms: PolicyTerms) -> JsonTree {
    // A redacted item equals nothing, so each would seem to be there twice afterwards.
    let is_redacted = redaction::detect_in_spec(existing.spec()).is_some();
    let lists = if is_redacted { ListHandling::Replace } else { ListHandling::Merge };
    let unchanged = moved_to_line(&existing.tree, wanted.line);
    let mut updated = unchanged.clone();
    for (key, value) in wanted.entries().iter().filter(|(key, _)| is_content_key(key)) {
        updated.set(key, combine(value, existing.tree.get(key), terms.compliance, lists));
    }
    if terms.compliance == ComplianceType::MustOnlyHave {
        for (key, _) in existing.tree.entries().iter().filter(|(key, _)| is_content_key(key) && !wanted.has(key)) {
            updated.remove(key);
        }
    }
    for route in METADATA_ROUTES.into_iter().filter(|route| wanted.at(route).is_map()) {
        let map = combine(wanted.at(route), existing.tree.at(route), terms.metadata_compliance, ListHandling::Merge);
        updated.set_at(route, map);
    }
    if is_equivalent(&updated, &existing.tree) {
        // The object complies, so it is not written, and its lists keep their order.
        unchanged
    } else if terms.is_recreated {
        wanted.clone()
    } else {
        updated
    }
}

/// Returns the routes of the lists in which `musthave` leaves items of `existing` that `wanted` does not have.
pub fn lists_with_kept_items(existing: &JsonTree, wanted: &JsonTree) -> Vec<String> {
    let mut routes = Vec::new();
    for (key, value) in wanted.entries() {
        let old = existing.get(key);
        if value.is_list() && !match_items(value, old).unmatched.is_empty() {
            routes.push(key.to_string());
        }
        routes.extend(lists_with_kept_items(old, value).into_iter().map(|below| format!("{key}.{below}")));
    }
    routes
}

fn is_content_key(key: &str) -> bool {
    !matches!(key, "apiVersion" | "kind" | "metadata" | "status")
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ListHandling {
    Merge,
    Replace,
}

fn combine(wanted: &JsonTree, existing: &JsonTree, compliance: ComplianceType, lists: ListHandling) -> JsonTree {
    match compliance {
        ComplianceType::MustHave => merge(wanted, existing, lists),
        ComplianceType::MustOnlyHave => wanted.clone(),
    }
}

/// Returns `wanted` with all that only `existing` has. A null leaves a map as it is, and removes any other value.
fn merge(wanted: &JsonTree, existing: &JsonTree, lists: ListHandling) -> JsonTree {
    if wanted.is_list() && lists == ListHandling::Merge {
        return merge_lists(wanted, existing);
    }
    if !existing.is_map() || !(wanted.is_map() || wanted.is_null()) {
        return wanted.clone();
    }
    let mut merged = JsonTree::map(wanted.entries().iter().cloned()).on_line(wanted.line);
    for (key, old) in existing.entries() {
        let value = match wanted.find(key) {
            Some(new) => merge(new, old, lists),
            None => moved_to_line(old, wanted.line),
        };
        if value.is_null() && !old.is_null() {
            merged.remove(key);
        } else {
            merged.set(key, value);
        }
    }
    merged
}

/// Returns the policy's items in their order, and then those that only the cluster has.
fn merge_lists(wanted: &JsonTree, existing: &JsonTree) -> JsonTree {
    let ItemMatches { partners, unmatched } = match_items(wanted, existing);
    let mut items = Vec::new();
    for (item, partner) in wanted.items().iter().zip(partners) {
        items.push(partner.map_or_else(|| item.clone(), |old| merge(item, old, ListHandling::Merge)));
    }
    items.extend(unmatched.into_iter().map(|old| moved_to_line(old, wanted.line)));
    JsonTree::list(items).on_line(wanted.line)
}

/// How the items of a policy's list pair up with those of the cluster's.
struct ItemMatches<'a> {
    /// For each item of the policy, the cluster's item that it stands for.
    partners: Vec<Option<&'a JsonTree>>,
    /// The cluster's other items. Equal ones are together, at the place of the first.
    unmatched: Vec<&'a JsonTree>,
}

/// Gives each of the cluster's items to the first free item of the policy that stands for it.
fn match_items<'a>(wanted: &JsonTree, existing: &'a JsonTree) -> ItemMatches<'a> {
    let mut old_items: Vec<&JsonTree> = existing.items().iter().collect();
    old_items.sort_by_cached_key(|old| existing.items().iter().position(|first| first == *old));
    let mut matches = ItemMatches { partners: vec![None; wanted.items().len()], unmatched: Vec::new() };
    for old in old_items {
        let mut free = wanted.items().iter().zip(&mut matches.partners).filter(|(_, partner)| partner.is_none());
        match free.find(|(item, _)| have_same_name(item, old) || is_satisfied(item, old)) {
            Some((_, partner)) => *partner = Some(old),
            None => matches.unmatched.push(old),
        }
    }
    matches
}

fn have_same_name(item: &JsonTree, other: &JsonTree) -> bool {
    item.get("name").non_empty().is_some_and(|name| other.get("name").text() == name)
}

/// Whether `existing` has all that `wanted` says. A missing key satisfies `false`, `0` and an empty list, but neither
/// an empty string nor an empty map.
fn is_satisfied(wanted: &JsonTree, existing: &JsonTree) -> bool {
    if wanted.is_map() {
        return existing.is_map() && wanted.entries().iter().all(|(key, value)| is_satisfied(value, existing.get(key)));
    }
    if wanted.is_list() {
        let mut pairs = wanted.items().iter().zip(match_items(wanted, existing).partners);
        return pairs.all(|(item, partner)| partner.is_some_and(|old| is_satisfied(item, old)));
    }
    if existing.is_null() {
        return wanted.is_zero() && wanted.as_str().is_none();
    }
    if wanted.is_null() { existing.is_map() } else { is_equivalent_field(wanted, existing) }
}

/// Whether two values are the same but for the order of their lists, and the way in which a quantity is written.
fn is_equivalent(tree: &JsonTree, other: &JsonTree) -> bool {
    if tree == other {
        true
    } else if tree.is_map() && other.is_map() {
        let mut keys = tree.entries().iter().chain(other.entries()).map(|(key, _)| key);
        keys.all(|key| is_equivalent_field(tree.get(key), other.get(key)))
    } else if tree.is_list() && other.is_list() {
        have_equivalent_items(tree.items(), other.items())
    } else {
        false
    }
}

/// The controller reads the strings in a map as quantities where it can.
fn is_equivalent_field(value: &JsonTree, other: &JsonTree) -> bool {
    let quantity = |tree: &JsonTree| tree.as_str().and_then(|_| ResourceQuantity::from_tree(tree));
    match (quantity(value), quantity(other)) {
        (Some(amount), Some(other_amount)) => amount.has_same_value(&other_amount),
        _ => is_equivalent(value, other),
    }
}

fn have_equivalent_items(items: &[JsonTree], others: &[JsonTree]) -> bool {
    let mut free: Vec<&JsonTree> = others.iter().collect();
    for item in items {
        let Some(index) = free.iter().position(|other| is_equivalent(item, other)) else { return false };
        free.remove(index);
    }
    free.is_empty()
}

/// Returns a value of the cluster's as if it stood on `line` of the policy, since its own lines are of another file.
fn moved_to_line(tree: &JsonTree, line: u32) -> JsonTree {
    let moved = if tree.is_map() {
        JsonTree::map(tree.entries().iter().map(|(key, value)| (key.clone(), moved_to_line(value, line))))
    } else if tree.is_list() {
        JsonTree::list(tree.items().iter().map(|item| moved_to_line(item, line)))
    } else {
        tree.clone()
    };
    moved.on_line(line)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::content::yaml;
    use crate::model::kind::ObjectKind;
    use ComplianceType::{MustHave, MustOnlyHave};

    fn parse(text: &str) -> JsonTree {
        yaml::parse_from_line(text, 1).unwrap().remove(0)
    }

    #[test]
    fn a_spec_is_merged_as_the_controller_merges_it() {
        for (compliance, existing, wanted, expected) in [
            (MustHave, "{a: [x, z]}", "{a: [x]}", "{a: [x, z]}"),
            (MustHave, "{a: [x, z]}", "{a: []}", "{a: [x, z]}"),
            (MustHave, "{a: [x, z]}", "{a: [z, x]}", "{a: [x, z]}"),
            (MustHave, "{a: [x, z]}", "{a: [w, z]}", "{a: [w, z, x]}"),
            (MustHave, "{a: [x, z, x]}", "{a: [w]}", "{a: [w, x, x, z]}"),
            (MustHave, "{a: [x]}", "{a: [x, x]}", "{a: [x, x]}"),
            // Any update writes every list in the policy's order.
            (MustHave, "{a: [x, z], b: 1}", "{a: [z], b: 2}", "{a: [z, x], b: 2}"),
            (MustHave, "{a: [{path: p, b: 1}]}", "{a: [{path: p}]}", "{a: [{path: p, b: 1}]}"),
            (MustHave, "{a: [{path: p, b: 1}]}", "{a: [{path: p, b: 2}]}", "{a: [{path: p, b: 2}, {path: p, b: 1}]}"),
            (MustHave, "{a: [{path: p}]}", "{a: [{path: p, b: true}]}", "{a: [{path: p, b: true}, {path: p}]}"),
            (MustHave, "{a: [{path: p}]}", "{a: [{path: p, b: false}]}", "{a: [{path: p, b: false}]}"),
            (MustHave, "{a: [{name: u, b: 1, c: 1}]}", "{a: [{name: u, b: 2}]}", "{a: [{name: u, b: 2, c: 1}]}"),
            (MustHave, "{a: [{name: u, b: [x]}]}", "{a: [{name: u, b: [z]}]}", "{a: [{name: u, b: [z, x]}]}"),
            (MustHave, "{a: {b: 1}, c: 1}", "{a: null, c: null}", "{a: {b: 1}}"),
            (MustHave, "{a: 1Gi}", "{a: 1024Mi}", "{a: 1Gi}"),
            (MustOnlyHave, "{a: [x, z], b: 1}", "{a: [x]}", "{a: [x]}"),
            (MustOnlyHave, "{a: [x, z]}", "{a: [z, x]}", "{a: [x, z]}"),
        ] {
            let object = KubeObject::synthesize(ObjectKind::KubeletConfig, "a", parse(existing), "a.yaml");
            let terms = PolicyTerms { compliance, metadata_compliance: compliance, ..PolicyTerms::default() };
            let result = enforce(&object, &JsonTree::map([("spec", parse(wanted))]), terms);
            assert_eq!(result.get("spec").to_json(), parse(expected).to_json(), "{wanted} on {existing}");
        }
    }
}
