//! Finds the amendments that change a mirror set: its mirrors in another order, or without some of them.

use std::collections::HashMap;

use super::InputAmendment;
use crate::explain::field_path::InputFieldPath;
use crate::explain::input::InputValues;
use crate::explain::parts::{self, PartDifference};
use crate::explain::search::guidance::EditLikelihood;
use crate::explain::search::start::SearchStart;
use crate::model::mirrors::MirrorRule;
use crate::model::object::KubeObject;
use crate::model::tree::JsonTree;

/// The most orders that are guessed for one mirror set. Each costs a run of the generator.
const MOST_ORDERS: usize = 24;

/// Returns the path of a mirror set's list of rules, or `None` for any other object.
fn rules_field(object: &KubeObject) -> Option<InputFieldPath> {
    Some(InputFieldPath::from("spec").child(MirrorRule::rules_field_name(object.kind)?))
}

/// Returns the amendment that gives a mirror set other rules. If only one rule's mirrors differ, they are its values.
fn set_rules(object: &KubeObject, field: &InputFieldPath, rules: JsonTree) -> InputAmendment {
    let stored = field.get(&object.tree).items();
    let changed: Vec<_> = rules.items().iter().zip(stored).filter(|(new, old)| new != old).collect();
    let values = match changed[..] {
        [(new, old)] if rules.items().len() == stored.len() => InputValues::new(new.get("mirrors"), old.get("mirrors")),
        _ => InputValues::default(),
    };
    InputAmendment { values, ..InputAmendment::set(object, field.clone(), rules, EditLikelihood::Plausible) }
}

/// Returns `rules` with two neighbouring mirrors swapped, in each rule whose index `is_affected`.
fn with_swap(rules: &JsonTree, position: usize, is_affected: impl Fn(usize) -> bool) -> JsonTree {
    let mut swapped = rules.clone();
    for (index, rule) in swapped.items_mut().into_iter().flatten().enumerate() {
        if is_affected(index)
            && let Some(mirrors) = rule.find_mut("mirrors").and_then(JsonTree::items_mut)
            && position + 1 < mirrors.len()
        {
            mirrors.swap(position, position + 1);
        }
    }
    swapped
}

/// Guesses other orders for the mirrors of each set: the same swap in all its rules, and then a swap in one rule.
pub fn find(start: &SearchStart) -> Vec<InputAmendment> {
    let mut found = Vec::new();
    for object in &start.ingredients.inputs {
        let Some(field) = rules_field(object) else { continue };
        let rules = field.get(&object.tree);
        let swap_count = |rule: &JsonTree| rule.get("mirrors").items().len().saturating_sub(1);
        let most_swaps = rules.items().iter().map(swap_count).max().unwrap_or(0);
        let in_all_rules = (0..most_swaps).map(|position| with_swap(rules, position, |_| true));
        let in_one_rule = rules.items().iter().enumerate().flat_map(|(index, rule)| {
            (0..swap_count(rule)).map(move |position| with_swap(rules, position, |other| other == index))
        });
        let mut orders: Vec<JsonTree> = in_all_rules.chain(in_one_rule).take(MOST_ORDERS).collect();
        orders.dedup();
        found.extend(orders.into_iter().map(|order| set_rules(object, &field, order)));
    }
    found
}

/// Returns, for each mirror set, the amendments that make it agree with the missing render's `registries.conf`: one that
/// drops what that file lacks, and one that also takes over its order.
pub fn read_from_render(start: &SearchStart, difference: &PartDifference) -> Vec<InputAmendment> {
    let [bootstrap, _] = difference.texts();
    let mut first_places: HashMap<&str, usize> = HashMap::new();
    for (place, word) in parts::words(&bootstrap).enumerate() {
        first_places.entry(word).or_insert(place);
    }
    let mut found = Vec::new();
    for object in &start.ingredients.inputs {
        let Some(field) = rules_field(object) else { continue };
        let stored = field.get(&object.tree);
        let narrowed = without_unlisted(stored, &first_places);
        let mut versions = vec![narrowed.clone(), in_listed_order(narrowed, &first_places)];
        versions.dedup();
        versions.retain(|rules| rules != stored && !rules.is_zero());
        found.extend(versions.into_iter().map(|rules| set_rules(object, &field, rules)));
    }
    found
}

/// Returns `rules` with only the sources and mirrors that are among `places`.
fn without_unlisted(rules: &JsonTree, places: &HashMap<&str, usize>) -> JsonTree {
    let mut kept = Vec::new();
    for rule in rules.items().iter().filter(|rule| places.contains_key(rule.get("source").text())) {
        let mirrors = rule.get("mirrors").items().iter().filter(|mirror| places.contains_key(mirror.text()));
        let mut narrowed = rule.clone();
        narrowed.set("mirrors", JsonTree::list(mirrors.cloned()));
        if !narrowed.get("mirrors").is_zero() {
            kept.push(narrowed);
        }
    }
    JsonTree::list(kept)
}

fn in_listed_order(mut rules: JsonTree, places: &HashMap<&str, usize>) -> JsonTree {
    for rule in rules.items_mut().into_iter().flatten() {
        if let Some(mirrors) = rule.find_mut("mirrors").and_then(JsonTree::items_mut) {
            mirrors.sort_by_key(|mirror| places.get(mirror.text()).copied());
        }
    }
    rules
}
