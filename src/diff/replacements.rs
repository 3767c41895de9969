//! This file finds a value that is replaced by another in many places, such as an image's digest in an upgrade, so that
//! a report can say so once.

use std::collections::{HashMap, HashSet};

use super::change::{ChangeDetail, ChangeOp, DetailSubject, SpecChange};
use super::words;
use crate::model::target::ConfigTarget;
use crate::model::words::distinct;

/// Shorter words, such as `true` or `30s`, recur by chance.
const SHORTEST_VALUE_BYTES: usize = 6;
/// A replacement is reported by itself once it occurs this often.
const FEWEST_PLACES: usize = 3;
/// A value of this length, such as a digest, is not worth printing even twice, so it needs one place fewer.
const LONG_VALUE_BYTES: usize = 32;

/// One value that is replaced by another in several places.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepeatedReplacement {
    pub old: String,
    pub new: String,
    /// For each place, the index of its change.
    pub places: Vec<usize>,
}

/// A line or setting in which nothing happened but one replacement.
struct ReplacementSite<'a> {
    /// The index of the change.
    change: usize,
    /// The indexes of the details that hold the old and the new version.
    details: [usize; 2],
    /// The old and the new value that hold the replaced word. For a digest, that is the whole image reference.
    values: [&'a str; 2],
}

/// Returns the repeated replacements, and for each change the details that they do not account for.
pub fn factor_out(changes: &[SpecChange]) -> (Vec<RepeatedReplacement>, Vec<Vec<ChangeDetail>>) {
    let mut replacements = Vec::new();
    let mut accounted_for = HashSet::new();
    for (replaced, places) in places_by_replaced_words(changes) {
        let fewest_places = if replaced[0].len() >= LONG_VALUE_BYTES { FEWEST_PLACES - 1 } else { FEWEST_PLACES };
        if places.len() < fewest_places {
            continue;
        }
        let is_same_value = places.iter().all(|place| place.values == places[0].values);
        let [old, new] = if is_same_value { places[0].values } else { replaced }.map(str::to_owned);
        accounted_for.extend(places.iter().flat_map(|place| place.details.map(|detail| (place.change, detail))));
        replacements.push(RepeatedReplacement { old, new, places: places.iter().map(|place| place.change).collect() });
    }
    let mut remaining = Vec::new();
    for (index, change) in changes.iter().enumerate() {
        remaining.push(remaining_details(&change.details, |detail| accounted_for.contains(&(index, detail))));
    }
    (replacements, remaining)
}

/// Returns each pair of an old and a new word with the places that replace one by the other, in order of appearance.
fn places_by_replaced_words(changes: &[SpecChange]) -> Vec<([&str; 2], Vec<ReplacementSite<'_>>)> {
    let mut order = Vec::new();
    let mut places: HashMap<[&str; 2], Vec<ReplacementSite<'_>>> = HashMap::new();
    for (index, change) in changes.iter().enumerate() {
        // A field such as the OS image is worth a row of its own.
        if matches!(change.target, ConfigTarget::Field(_)) {
            continue;
        }
        for (details, [old, new]) in words::old_and_new_values(&change.details) {
            let edits = words::word_edits(old, new);
            let replaced = distinct(edits.iter().map(|edit| [&old[edit.old.clone()], &new[edit.new.clone()]]));
            let is_value = |word: &&str| word.len() >= SHORTEST_VALUE_BYTES && !word.contains([' ', '<']);
            if let [pair] = replaced[..]
                && pair.iter().all(is_value)
            {
                let values = [value_around(old, &edits[0].old), value_around(new, &edits[0].new)];
                order.push(pair);
                places.entry(pair).or_default().push(ReplacementSite { change: index, details, values });
            }
        }
    }
    order.into_iter().filter_map(|pair| places.remove_entry(&pair)).collect()
}

/// Widens `word` to the whole value that it is part of, which ends at white space, a quote or a separator.
fn value_around<'a>(text: &'a str, word: &std::ops::Range<usize>) -> &'a str {
    let is_in_value = |c: char| !c.is_whitespace() && !"\"'=,;()".contains(c);
    let start = text[..word.start].trim_end_matches(is_in_value).len();
    &text[start..text.len() - text[word.end..].trim_start_matches(is_in_value).len()]
}

/// Returns the details whose index is not accounted for. A heading or a hunk that has no difference left goes as well.
fn remaining_details(details: &[ChangeDetail], is_accounted_for: impl Fn(usize) -> bool) -> Vec<ChangeDetail> {
    let numbered: Vec<(usize, &ChangeDetail)> = details.iter().enumerate().collect();
    let mut remaining = Vec::new();
    for section in numbered.chunk_by(|(_, previous), (_, detail)| continues_section(previous, detail)) {
        let kept = section.iter().filter(|(index, _)| !is_accounted_for(*index)).map(|(_, detail)| *detail);
        let is_untouched = kept.clone().count() == section.len();
        if is_untouched || kept.clone().any(ChangeDetail::is_difference) {
            remaining.extend(kept.cloned());
        }
    }
    remaining
}

/// Whether `detail` is under the same heading, or in the same hunk, as the one before it.
fn continues_section(previous: &ChangeDetail, detail: &ChangeDetail) -> bool {
    let follows_line_or_note = previous.subject == DetailSubject::Line || previous.op == ChangeOp::Note;
    let continues_hunk = detail.subject == DetailSubject::Line && follows_line_or_note;
    detail.depth > 0 || continues_hunk
}
