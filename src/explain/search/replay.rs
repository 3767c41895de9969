//! Carries a change of sources over to a stored render.
//!
//! The sources may have been edited since the render was made, so merging them need not give it. What a change does to
//! their merge is therefore replayed on the render, which keeps the rest as it was.

use std::collections::HashMap;

use crate::model::tree::JsonTree;
use crate::model::words::distinct;

/// Returns `stored` with the difference from `before` to `after` applied. What is unchanged stays shared with `stored`.
pub fn replay(stored: &JsonTree, before: &JsonTree, after: &JsonTree) -> JsonTree {
    let merges = [before, after];
    if before == after {
        stored.clone()
    } else if stored.address().is_some() && stored.address() == before.address() {
        after.clone()
    } else if stored.is_map() && merges.iter().all(|tree| tree.is_map() || tree.is_null()) {
        replay_map(stored, before, after)
    } else if stored.is_list() && merges.iter().all(|tree| tree.is_list() || tree.is_null()) {
        let (stored, before, after) = (stored.items(), before.items(), after.items());
        replay_in_place(stored, before, after).unwrap_or_else(|| replay_list(stored, before, after))
    } else {
        after.clone()
    }
}

fn replay_map(stored: &JsonTree, before: &JsonTree, after: &JsonTree) -> JsonTree {
    let keys = distinct(stored.entries().iter().chain(after.entries()).map(|(key, _)| key));
    JsonTree::map(keys.into_iter().filter_map(|key| {
        let value = replay(stored.get(key), before.get(key), after.get(key));
        // What the change emptied is dropped, unless the merge itself writes it empty.
        let was_emptied = !after.has(key) && value.is_zero() && before.has(key);
        if value.is_null() || was_emptied { None } else { Some((key.clone(), value)) }
    }))
}

/// Identifies an entry of a list: its path, name or own text, and how many earlier entries have the same.
type ReplayEntryKey<'a> = (&'a str, usize);

fn entry_name(item: &JsonTree) -> &str {
    ["path", "name", "device"].into_iter().find_map(|field| item.find(field)).unwrap_or(item).text()
}

/// Replays a change that only edits entries which have the same place in all three lists. That is the usual case, and
/// needs no look-ups. Returns `None` for any other change.
fn replay_in_place(stored: &[JsonTree], before: &[JsonTree], after: &[JsonTree]) -> Option<JsonTree> {
    if stored.len() != before.len() || before.len() != after.len() {
        return None;
    }
    let mut result = Vec::with_capacity(stored.len());
    for ((stored, before), after) in stored.iter().zip(before).zip(after) {
        let keeps_its_place = || entry_name(stored) == entry_name(before) && entry_name(before) == entry_name(after);
        if before != after && !keeps_its_place() {
            return None;
        }
        result.push(replay(stored, before, after));
    }
    Some(JsonTree::list(result))
}

fn with_keys(items: &[JsonTree]) -> Vec<(ReplayEntryKey<'_>, &JsonTree)> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    let mut entries = Vec::with_capacity(items.len());
    for item in items {
        let name = entry_name(item);
        let count = counts.entry(name).or_default();
        entries.push(((name, *count), item));
        *count += 1;
    }
    entries
}

fn replay_list(stored: &[JsonTree], before: &[JsonTree], after: &[JsonTree]) -> JsonTree {
    let stored = with_keys(stored);
    let before = with_keys(before);
    let after = with_keys(after);
    let old: HashMap<ReplayEntryKey<'_>, &JsonTree> = before.iter().copied().collect();
    let new: HashMap<ReplayEntryKey<'_>, &JsonTree> = after.iter().copied().collect();
    // First the entries that the change edits or removes.
    let mut result: Vec<(ReplayEntryKey<'_>, JsonTree)> = Vec::new();
    for (key, tree) in stored {
        match (old.get(&key), new.get(&key)) {
            (Some(old), Some(new)) => result.push((key, replay(tree, old, new))),
            (Some(_), None) => {}
            (None, Some(new)) => result.push((key, (*new).clone())),
            (None, None) => result.push((key, tree.clone())),
        }
    }
    // Then those that it moves.
    let order_before = before.iter().map(|(key, _)| key).filter(|key| new.contains_key(key));
    let order_after = after.iter().map(|(key, _)| key).filter(|key| old.contains_key(key));
    if !order_before.eq(order_after) {
        reorder_like(&mut result, &after);
    }
    // Then those that it adds, each after the nearest entry that precedes it in `after`.
    for (index, (key, tree)) in after.iter().enumerate().filter(|(_, (key, _))| !old.contains_key(key)) {
        let position = |key: &ReplayEntryKey<'_>| result.iter().position(|(own, _)| own == key);
        if position(key).is_none() {
            let predecessor = after[..index].iter().rev().find_map(|(earlier, _)| position(earlier));
            result.insert(predecessor.map_or(0, |at| at + 1), (*key, (*tree).clone()));
        }
    }
    JsonTree::list(result.into_iter().map(|(_, tree)| tree))
}

/// Sorts the entries that `model` has into its order. The other entries stay where they are.
fn reorder_like<'a>(entries: &mut [(ReplayEntryKey<'a>, JsonTree)], model: &[(ReplayEntryKey<'a>, &JsonTree)]) {
    let rank: HashMap<ReplayEntryKey<'_>, usize> =
        model.iter().enumerate().map(|(index, (key, _))| (*key, index)).collect();
    let places: Vec<usize> = (0..entries.len()).filter(|index| rank.contains_key(&entries[*index].0)).collect();
    let mut moved: Vec<_> = places.iter().map(|index| entries[*index].clone()).collect();
    moved.sort_by_key(|(key, _)| rank[key]);
    for (index, entry) in places.into_iter().zip(moved) {
        entries[index] = entry;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tree;

    #[test]
    fn later_edits_of_the_sources_do_not_leak_into_the_render() {
        let stored = tree("{files: [{path: a, v: old}, {path: gone}, {path: b}, {path: c}], args: [x]}");
        let before = tree("{files: [{path: a, v: new}, {path: b}, {path: c}, {path: later}], args: [x]}");
        let after = tree("{files: [{path: c}, {path: added}, {path: a, v: new}, {path: later}], args: []}");
        let expected = tree("{files: [{path: c}, {path: added}, {path: gone}, {path: a, v: old}], args: []}");
        assert_eq!(replay(&stored, &before, &after), expected);
    }
}
