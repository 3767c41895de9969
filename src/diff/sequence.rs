//! This file compares two lists whose items have keys, and says what was added, what was removed and what moved.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::change::ChangeOp;

/// How the items of an old and a new list correspond, as indexes into those lists. A repeated key is matched occurrence
/// by occurrence.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct ListAlignment {
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
    /// The old and the new index of each item that both lists have, in the new order.
    pub kept: Vec<(usize, usize)>,
    /// The new indexes of the fewest kept items whose moving explains the new order.
    pub moved: Vec<usize>,
}

/// Matches the keys of an old list with those of a new one.
pub fn align<K: Eq + Hash>(old: impl IntoIterator<Item = K>, new: impl IntoIterator<Item = K>) -> ListAlignment {
    let mut unmatched: HashMap<K, VecDeque<usize>> = HashMap::new();
    for (index, key) in old.into_iter().enumerate() {
        unmatched.entry(key).or_default().push_back(index);
    }
    let mut alignment = ListAlignment::default();
    for (index, key) in new.into_iter().enumerate() {
        match unmatched.get_mut(&key).and_then(VecDeque::pop_front) {
            Some(old_index) => alignment.kept.push((old_index, index)),
            None => alignment.added.push(index),
        }
    }
    alignment.removed = unmatched.into_values().flatten().collect();
    alignment.removed.sort_unstable();
    alignment.moved = moved_indexes(&alignment.kept);
    alignment
}

/// Returns the new indexes of the pairs that are not in a longest increasing subsequence of old indexes.
fn moved_indexes(kept: &[(usize, usize)]) -> Vec<usize> {
    // `tails[n]` is the position in `kept` at which the best subsequence of n + 1 pairs ends.
    let mut tails: Vec<usize> = Vec::new();
    // For each position, this is the one before it in its subsequence.
    let mut previous: Vec<Option<usize>> = Vec::new();
    for (position, (old, _)) in kept.iter().enumerate() {
        let length = tails.partition_point(|tail| kept[*tail].0 < *old);
        previous.push(length.checked_sub(1).map(|before| tails[before]));
        if length == tails.len() { tails.push(position) } else { tails[length] = position }
    }
    let mut stays = vec![false; kept.len()];
    for position in std::iter::successors(tails.last().copied(), |position| previous[*position]) {
        stays[position] = true;
    }
    kept.iter().zip(stays).filter(|(_, stays)| !stays).map(|((_, new), _)| *new).collect()
}

impl ListAlignment {
    /// Returns the old and the new version of each item that both lists have.
    pub fn kept_items<'a, T>(&self, old: &'a [T], new: &'a [T]) -> impl Iterator<Item = (&'a T, &'a T)> {
        self.kept.iter().map(move |(old_index, new_index)| (&old[*old_index], &new[*new_index]))
    }

    /// Returns the items that were removed, added and moved, in that order.
    pub fn differences<'a, T>(&self, old: &'a [T], new: &'a [T]) -> impl Iterator<Item = (ChangeOp, &'a T)> {
        [
            (ChangeOp::Removed, &self.removed, old),
            (ChangeOp::Added, &self.added, new),
            (ChangeOp::Reordered, &self.moved, new),
        ]
        .into_iter()
        .flat_map(|(op, indexes, items)| indexes.iter().map(move |index| (op, &items[*index])))
    }
}

/// Returns the removed, added and moved items of two lists whose items are their own keys.
pub fn differences<'a, T: Eq + Hash>(old: &'a [T], new: &'a [T]) -> Vec<(ChangeOp, &'a T)> {
    align(old, new).differences(old, new).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moved_item_is_one_move() {
        let (old, new) = (["a", "b", "c", "d", "x", "x"], ["b", "c", "d", "x", "a", "y"]);
        assert_eq!(
            differences(&old, &new),
            [(ChangeOp::Removed, &"x"), (ChangeOp::Added, &"y"), (ChangeOp::Reordered, &"a")]
        );
    }
}
