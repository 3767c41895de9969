//! One order for a source's mirrors, when several rules each give their own.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

/// Keeps each list's order where the lists agree. Ties, and loops of disagreement, are settled by name.
///
/// The source is tried after a list's mirrors unless the list places it; it is left out if it ends up last.
pub fn merged<'a>(source: &'a str, lists: &[&[&'a str]]) -> Vec<&'a str> {
    let mut preceded_by: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for list in lists {
        let chain: Vec<&str> = list.iter().copied().chain((!list.contains(&source)).then_some(source)).collect();
        for (index, name) in chain.iter().enumerate() {
            preceded_by.entry(name).or_default().extend(index.checked_sub(1).map(|previous| chain[previous]));
        }
    }
    let (mut order, mut ready) = (Vec::new(), VecDeque::new());
    loop {
        ready.extend(preceded_by.extract_if(.., |_, earlier| earlier.is_empty()).map(|(name, _)| name));
        let Some(next) = ready.pop_front().or_else(|| preceded_by.pop_first().map(|(name, _)| name)) else { break };
        preceded_by.values_mut().for_each(|earlier| _ = earlier.remove(next));
        order.push(next);
    }
    order.pop_if(|last| *last == source);
    order
}
