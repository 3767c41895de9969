//! Finds one order for a source's mirrors when several rules each give their own, by a topological sort.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Returns all the mirrors of `source` in an order that keeps each list's order wherever the lists agree. Ties, and
/// cycles of disagreement, are settled by name.
///
/// The source itself is tried after a list's mirrors, unless the list places it. It is left out if it ends up last.
pub fn merge_mirror_lists<'a>(source: &'a str, lists: &[&[&'a str]]) -> Vec<&'a str> {
    // Each name that is not placed yet, with the unplaced names that come directly before it in some list.
    let mut preceded_by: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for list in lists {
        let mut chain = list.to_vec();
        if !chain.contains(&source) {
            chain.push(source);
        }
        let mut previous = None;
        for name in chain {
            let predecessors = preceded_by.entry(name).or_default();
            if let Some(previous) = previous {
                predecessors.insert(previous);
            }
            previous = Some(name);
        }
    }
    let mut order = Vec::new();
    let mut ready = VecDeque::new();
    loop {
        ready.extend(preceded_by.extract_if(.., |_, predecessors| predecessors.is_empty()).map(|(name, _)| name));
        // If nothing is ready, the remaining names form a cycle, which is broken at the first name.
        let Some(next) = ready.pop_front().or_else(|| preceded_by.pop_first().map(|(name, _)| name)) else { break };
        for predecessors in preceded_by.values_mut() {
            predecessors.remove(next);
        }
        order.push(next);
    }
    order.pop_if(|last| *last == source);
    order
}
