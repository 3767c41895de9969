//! Every combination of edits, the cheapest first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// More edits than this at once would be neither likely nor within reach.
pub const MOST_EDITS: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Combination {
    cost: u32,
    pub start: u32,
    length: u8,
    edits: [u32; MOST_EDITS],
}

impl Combination {
    /// Indexes into the start's edits, rising.
    pub fn edits(&self) -> &[u32] {
        &self.edits[..self.length.into()]
    }
}

/// Each combination has two successors, neither cheaper than itself: with the next edit added, and with its last edit
/// replaced by the next. That reaches every subset exactly once, in an order that no thread can influence.
pub struct Combinations {
    /// For each start, the costs of its edits, rising.
    costs: Vec<Vec<u32>>,
    frontier: BinaryHeap<Reverse<Combination>>,
}

impl Combinations {
    pub fn new(starts: impl Iterator<Item = (u32, Vec<u32>)>) -> Self {
        let (start_costs, costs): (Vec<u32>, Vec<Vec<u32>>) = starts.unzip();
        let unedited = (0..)
            .zip(start_costs)
            .map(|(start, cost)| Reverse(Combination { cost, start, length: 0, edits: [0; MOST_EDITS] }));
        Self { costs, frontier: unedited.collect() }
    }
}

impl Iterator for Combinations {
    type Item = Combination;

    fn next(&mut self) -> Option<Combination> {
        let Reverse(current) = self.frontier.pop()?;
        let (costs, length) = (&self.costs[current.start as usize], usize::from(current.length));
        let last = current.edits().last().copied();
        let next = last.map_or(0, |last| last + 1);
        if let Some(&cost) = costs.get(next as usize) {
            if length < MOST_EDITS {
                let mut longer = Combination { cost: current.cost + cost, length: current.length + 1, ..current };
                longer.edits[length] = next;
                self.frontier.push(Reverse(longer));
            }
            if let Some(last) = last {
                let mut sibling = Combination { cost: current.cost + cost - costs[last as usize], ..current };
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
        let all: Vec<Combination> = Combinations::new([(0, vec![2, 3, 3, 9]), (4, vec![1])].into_iter()).collect();
        assert_eq!(all.len(), 16 + 2);
        assert!(all.windows(2).all(|pair| pair[0].cost <= pair[1].cost));
        assert_eq!(
            crate::model::words::distinct(all.iter().map(|found| (found.start, found.edits().to_vec()))).len(),
            all.len()
        );
    }
}
