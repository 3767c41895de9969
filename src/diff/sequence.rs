//! Comparing two lists whose items have keys: what came, what went and what moved.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::change::Op;

/// Indexes into the two lists. A repeated key is matched occurrence by occurrence.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Alignment {
    pub removed: Vec<usize>,
    pub added: Vec<usize>,
    /// Old and new index, in the new order.
    pub kept: Vec<(usize, usize)>,
    /// The fewest kept items whose moving explains the new order, by new index.
    pub moved: Vec<usize>,
}

pub fn align<K: Eq + Hash>(old: impl IntoIterator<Item = K>, new: impl IntoIterator<Item = K>) -> Alignment {
    let mut waiting: HashMap<K, VecDeque<usize>> = HashMap::new();
    old.into_iter().enumerate().for_each(|(index, key)| waiting.entry(key).or_default().push_back(index));
    let mut alignment = Alignment::default();
    for (index, key) in new.into_iter().enumerate() {
        match waiting.get_mut(&key).and_then(VecDeque::pop_front) {
            Some(old_index) => alignment.kept.push((old_index, index)),
            None => alignment.added.push(index),
        }
    }
    alignment.removed = waiting.into_values().flatten().collect();
    alignment.removed.sort_unstable();
    alignment.moved = outside_longest_run(&alignment.kept);
    alignment
}

/// The new indexes of the pairs that are not in a longest increasing run of old indexes.
fn outside_longest_run(kept: &[(usize, usize)]) -> Vec<usize> {
    let (mut tails, mut previous): (Vec<usize>, Vec<Option<usize>>) = (Vec::new(), Vec::new());
    for (position, (old, _)) in kept.iter().enumerate() {
        let length = tails.partition_point(|tail| kept[*tail].0 < *old);
        previous.push(length.checked_sub(1).map(|before| tails[before]));
        if length == tails.len() { tails.push(position) } else { tails[length] = position }
    }
    let mut stays = vec![false; kept.len()];
    std::iter::successors(tails.last().copied(), |position| previous[*position])
        .for_each(|position| stays[position] = true);
    kept.iter().zip(stays).filter(|(_, stays)| !stays).map(|((_, new), _)| *new).collect()
}

impl Alignment {
    /// The items that went, came and moved, in that order.
    pub fn differences<'a, T>(&self, old: &'a [T], new: &'a [T]) -> impl Iterator<Item = (Op, &'a T)> {
        [(Op::Removed, &self.removed, old), (Op::Added, &self.added, new), (Op::Reordered, &self.moved, new)]
            .into_iter()
            .flat_map(|(op, indexes, items)| indexes.iter().map(move |index| (op, &items[*index])))
    }
}

/// For items that are their own keys.
pub fn differences<'a, T: Eq + Hash>(old: &'a [T], new: &'a [T]) -> Vec<(Op, &'a T)> {
    align(old, new).differences(old, new).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_moved_item_is_one_move() {
        let (old, new) = (["a", "b", "c", "d", "x", "x"], ["b", "c", "d", "x", "a", "y"]);
        assert_eq!(differences(&old, &new), [(Op::Removed, &"x"), (Op::Added, &"y"), (Op::Reordered, &"a")]);
    }
}
