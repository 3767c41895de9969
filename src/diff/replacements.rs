//! One value replaced by another in many places, such as an image's digest in an upgrade.

use std::collections::{HashMap, HashSet};

use super::change::{Change, Detail, Op, Subject};
use super::words;
use crate::model::target::Target;
use crate::model::words::distinct;

/// Shorter words, such as `true` or `30s`, recur by chance.
const SHORTEST_VALUE: usize = 6;
const FEWEST_PLACES: usize = 3;
/// A value as long as a digest is not worth printing even twice.
const LONG_VALUE: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    /// For each place, the index of its change.
    pub places: Vec<usize>,
}

/// A line or setting in which nothing happened but one replacement.
struct Place<'a> {
    change: usize,
    details: [usize; 2],
    /// The values that hold the replaced word: for a digest, the whole image reference.
    values: [&'a str; 2],
}

/// The replacements, and the details of each change that those do not account for.
pub fn factor_out(changes: &[Change]) -> (Vec<Replacement>, Vec<Vec<Detail>>) {
    let (mut order, mut places) = (Vec::new(), HashMap::<[&str; 2], Vec<Place<'_>>>::new());
    // A field such as the OS image is worth a row of its own.
    for (index, change) in changes.iter().enumerate().filter(|(_, change)| !matches!(change.target, Target::Field(_))) {
        for (details, [old, new]) in words::versions(&change.details) {
            let edits = words::edits(old, new);
            let replaced = distinct(edits.iter().map(|edit| [&old[edit.old.clone()], &new[edit.new.clone()]]));
            let is_value = |word: &&str| word.len() >= SHORTEST_VALUE && !word.contains([' ', '<']);
            if let [pair] = replaced[..]
                && pair.iter().all(is_value)
            {
                let values = [value_around(old, &edits[0].old), value_around(new, &edits[0].new)];
                order.push(pair);
                places.entry(pair).or_default().push(Place { change: index, details, values });
            }
        }
    }
    let (mut replacements, mut accounted) = (Vec::new(), HashSet::new());
    for pair in order {
        let Some(places) = places.remove(&pair) else { continue };
        if places.len() < FEWEST_PLACES - usize::from(pair[0].len() >= LONG_VALUE) {
            continue;
        }
        let is_same_value = places.iter().all(|place| place.values == places[0].values);
        let [old, new] = if is_same_value { places[0].values } else { pair }.map(str::to_owned);
        accounted.extend(places.iter().flat_map(|place| place.details.map(|detail| (place.change, detail))));
        replacements.push(Replacement { old, new, places: places.iter().map(|place| place.change).collect() });
    }
    let rest = changes
        .iter()
        .enumerate()
        .map(|(index, change)| without(&change.details, |detail| accounted.contains(&(index, detail))));
    (replacements, rest.collect())
}

fn value_around<'a>(text: &'a str, word: &std::ops::Range<usize>) -> &'a str {
    let is_in_value = |c: char| !c.is_whitespace() && !"\"'=,;()".contains(c);
    let start = text[..word.start].trim_end_matches(is_in_value).len();
    &text[start..text.len() - text[word.end..].trim_start_matches(is_in_value).len()]
}

/// A heading or a hunk that is left with no difference goes as well.
fn without(details: &[Detail], is_accounted: impl Fn(usize) -> bool) -> Vec<Detail> {
    let numbered: Vec<(usize, &Detail)> = details.iter().enumerate().collect();
    let continues = |(_, before): &(usize, &Detail), (_, detail): &(usize, &Detail)| {
        detail.depth > 0
            || detail.subject == Subject::Line && (before.subject == Subject::Line || before.op == Op::Note)
    };
    let mut rest = Vec::new();
    for section in numbered.chunk_by(continues) {
        let left = section.iter().filter(|(index, _)| !is_accounted(*index)).map(|(_, detail)| *detail);
        if left.clone().count() == section.len() || left.clone().any(Detail::is_difference) {
            rest.extend(left.cloned());
        }
    }
    rest
}
