//! Lists every combination of a start and its edits, the cheapest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The most edits in one candidate. More would be neither likely nor within reach.
pub const MOST_EDITS: usize = 5;

/// One candidate of the search: a start and a set of its edits. `cost` is the first field, so that it decides the
/// order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct EditCombination {
    cost: u32,
    /// The index of the start.
    pub start: u32,
    /// How many entries of `edits` are in use.
    length: u8,
    edits: [u32; MOST_EDITS],
}

impl EditCombination {
    /// Returns the indexes into the start's edits, in ascending order.
    pub fn edits(&self) -> &[u32] {
        &self.edits[..self.length.into()]
    }
}

/// An iterator over all combinations, the cheapest first.
///
/// Each combination has two successors, neither cheaper than itself: one with the next edit added, and one with its
/// last edit replaced by the next. That reaches every subset exactly once, in an order that no thread can influence.
pub struct CombinationsByCost {
    /// For each start, the costs of its edits, in ascending order.
    costs: Vec<Vec<u32>>,
    /// The combinations whose predecessor has been returned.
    frontier: BinaryHeap<Reverse<EditCombination>>,
}

impl CombinationsByCost {
    /// Takes the cost of each start, with the costs of its edits in ascending order.
    pub fn new(starts: impl Iterator<Item = (u32, Vec<u32>)>) -> Self {
        let (start_costs, costs): (Vec<u32>, Vec<Vec<u32>>) = starts.unzip();
        let unedited = (0..)
            .zip(start_costs)
            .map(|(start, cost)| Reverse(EditCombination { cost, start, length: 0, edits: [0; MOST_EDITS] }));
        Self { costs, frontier: unedited.collect() }
    }
}

impl Iterator for CombinationsByCost {
    type Item = EditCombination;

    fn next(&mut self) -> Option<EditCombination> {
        let Reverse(current) = self.frontier.pop()?;
        let costs = &self.costs[current.start as usize];
        let length = usize::from(current.length);
        let last = current.edits().last().copied();
        let next = last.map_or(0, |last| last + 1);
        if let Some(&cost) = costs.get(next as usize) {
            if length < MOST_EDITS {
                let mut longer = EditCombination { cost: current.cost + cost, length: current.length + 1, ..current };
                longer.edits[length] = next;
                self.frontier.push(Reverse(longer));
            }
            if let Some(last) = last {
                let mut sibling = EditCombination { cost: current.cost + cost - costs[last as usize], ..current };
                sibling.edits[length - 1] = next;
                self.frontier.push(Reverse(sibling));
            }
        }
        Some(current)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_subset_comes_once_and_in_order_of_cost() {
        let all: Vec<EditCombination> =
            CombinationsByCost::new([(0, vec![2, 3, 3, 9]), (4, vec![1])].into_iter()).collect();
        assert_eq!(all.len(), 16 + 2);
        assert!(all.windows(2).all(|pair| pair[0].cost <= pair[1].cost));
        assert_eq!(
            crate::model::words::distinct(all.iter().map(|found| (found.start, found.edits().to_vec()))).len(),
            all.len()
        );
    }
}
