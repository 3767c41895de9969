//! Carrying a change of sources over to a stored render.
//!
//! The sources at hand may have been edited since the render was made, so merging them need not give it. What
//! leaving one out does to their merge is therefore replayed on the render, which keeps the rest as it was.

use std::collections::HashMap;

use crate::model::tree::JsonTree;
use crate::model::words::distinct;

/// `stored` with the difference from `before` to `after` applied. What is unchanged stays shared with `stored`.
pub fn replay(stored: &JsonTree, before: &JsonTree, after: &JsonTree) -> JsonTree {
    let all = [stored, before, after];
    if before == after {
        stored.clone()
    } else if stored.is_map() && all.iter().all(|tree| tree.is_map() || tree.is_null()) {
        let keys = distinct(stored.entries().iter().chain(after.entries()).map(|(key, _)| key));
        let entries =
            keys.into_iter().map(|key| (key.clone(), replay(stored.get(key), before.get(key), after.get(key))));
        // What the change emptied goes, unless the merge itself writes it empty.
        JsonTree::map(
            entries.filter(|(key, tree)| !tree.is_null() && (after.has(key) || !tree.is_zero() || !before.has(key))),
        )
    } else if stored.is_list() && all.iter().all(|tree| tree.is_list() || tree.is_null()) {
        replay_list(stored.items(), before.items(), after.items())
    } else {
        after.clone()
    }
}

/// An entry's path, name or own text, and how many earlier entries have the same.
type Key<'a> = (&'a str, usize);

fn keyed(items: &[JsonTree]) -> Vec<(Key<'_>, &JsonTree)> {
    let mut seen: HashMap<&str, usize> = HashMap::new();
    let entries = items.iter().map(|item| {
        let name = ["path", "name", "device"].into_iter().find_map(|field| item.find(field)).unwrap_or(item).text();
        ((name, *seen.entry(name).and_modify(|count| *count += 1).or_insert(0)), item)
    });
    entries.collect()
}

fn replay_list(stored: &[JsonTree], before: &[JsonTree], after: &[JsonTree]) -> JsonTree {
    let (stored, before, after) = (keyed(stored), keyed(before), keyed(after));
    let (old, new): (HashMap<Key<'_>, &JsonTree>, HashMap<Key<'_>, &JsonTree>) =
        (before.iter().copied().collect(), after.iter().copied().collect());
    let mut result: Vec<(Key<'_>, JsonTree)> = Vec::new();
    for (key, tree) in stored {
        match (old.get(&key), new.get(&key)) {
            (Some(old), Some(new)) => result.push((key, replay(tree, old, new))),
            (Some(_), None) => {}
            (None, new) => result.push((key, (*new.unwrap_or(&tree)).clone())),
        }
    }
    let shared_before = before.iter().map(|(key, _)| key).filter(|key| new.contains_key(key));
    if !shared_before.eq(after.iter().map(|(key, _)| key).filter(|key| old.contains_key(key))) {
        let rank: HashMap<Key<'_>, usize> = after.iter().enumerate().map(|(index, (key, _))| (*key, index)).collect();
        let places: Vec<usize> = (0..result.len()).filter(|index| rank.contains_key(&result[*index].0)).collect();
        let mut moved: Vec<_> = places.iter().map(|index| result[*index].clone()).collect();
        moved.sort_by_key(|(key, _)| rank[key]);
        places.into_iter().zip(moved).for_each(|(index, entry)| result[index] = entry);
    }
    for (index, (key, tree)) in after.iter().enumerate().filter(|(_, (key, _))| !old.contains_key(key)) {
        let position = |key: &Key<'_>| result.iter().position(|(own, _)| own == key);
        if position(key).is_none() {
            let predecessor = after[..index].iter().rev().find_map(|(earlier, _)| position(earlier));
            result.insert(predecessor.map_or(0, |at| at + 1), (*key, (*tree).clone()));
        }
    }
    JsonTree::list(result.into_iter().map(|(_, tree)| tree))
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
