//! This file finds which words of a value changed, so that a report can highlight or shorten it.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::change::{ChangeDetail, ChangeOp};

/// With more words than this between the first change and the last, all of them count as changed.
const MOST_WORDS_COMPARED: usize = 600;

/// A stretch of the old text, and what the new one has in its place. Either may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WordEdit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Splits `text` into words. A host name, an address, a version and a digest are each one word, and any other sign is a
/// word by itself.
fn split_into_words(text: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let mut found = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let word_length = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
        let (word, after) = rest.split_at(word_length.max(first.len_utf8()));
        found.push(word);
        rest = after;
    }
    found
}

/// Returns the edits of whole words that turn `old` into `new`, in order.
pub fn word_edits(old: &str, new: &str) -> Vec<WordEdit> {
    let old = split_into_words(old);
    let new = split_into_words(new);
    let same_at_start = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let from_end = old[same_at_start..].iter().rev().zip(new[same_at_start..].iter().rev());
    let same_at_end = from_end.take_while(|(a, b)| a == b).count();
    let start = byte_length(&old[..same_at_start]);
    let old = &old[same_at_start..old.len() - same_at_end];
    let new = &new[same_at_start..new.len() - same_at_end];
    if old.len().max(new.len()) > MOST_WORDS_COMPARED {
        return vec![WordEdit { old: start..start + byte_length(old), new: start..start + byte_length(new) }];
    }
    let mut found: Vec<WordEdit> = Vec::new();
    let mut old_start = start;
    let mut new_start = start;
    for op in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        let old_end = old_start + byte_length(&old[op.old_range()]);
        let new_end = new_start + byte_length(&new[op.new_range()]);
        match found.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            // A lone space or sign that happens to match does not part two changes.
            Some(last) if old_start - last.old.end <= 1 => {
                last.old.end = old_end;
                last.new.end = new_end;
            }
            _ => found.push(WordEdit { old: old_start..old_end, new: new_start..new_end }),
        }
        old_start = old_end;
        new_start = new_end;
    }
    found
}

fn byte_length(pieces: &[&str]) -> usize {
    pieces.iter().map(|piece| piece.len()).sum()
}

/// Shrinks `edit` by the labels at its two ends that stay the same, such as the domain of a host name.
fn narrow_to_changed_labels(edit: WordEdit, old: &str, new: &str) -> WordEdit {
    const SEPARATORS: [char; 3] = ['.', '-', '_'];
    let before = &old[edit.old.clone()];
    let after = &new[edit.new.clone()];
    let head = shared_bytes(before.split_inclusive(SEPARATORS), after.split_inclusive(SEPARATORS));
    let tail =
        shared_bytes(before[head..].split_inclusive(SEPARATORS).rev(), after[head..].split_inclusive(SEPARATORS).rev());
    WordEdit { old: edit.old.start + head..edit.old.end - tail, new: edit.new.start + head..edit.new.end - tail }
}

/// Returns the length of the labels with which both sequences begin.
fn shared_bytes<'a>(old: impl Iterator<Item = &'a str>, new: impl Iterator<Item = &'a str>) -> usize {
    old.zip(new).take_while(|(a, b)| a == b).map(|(label, _)| label.len()).sum()
}

/// Returns narrowed edits if so much is left alone that the new text reads as a version of the old: more than the
/// indentation, and at least a fifth of the shorter text.
pub fn small_edits(old: &str, new: &str) -> Option<Vec<WordEdit>> {
    let edits: Vec<WordEdit> =
        word_edits(old, new).into_iter().map(|edit| narrow_to_changed_labels(edit, old, new)).collect();
    let changed: usize = edits.iter().map(|edit| edit.old.len()).sum();
    let kept = old.len() - changed;
    let indentation = old.len() - old.trim_start().len();
    let keeps_a_fifth = kept * 5 >= old.len().min(new.len());
    (kept > indentation && keeps_a_fifth).then_some(edits)
}

/// Pairs the index of each removed item with the index of the added item that takes its place.
///
/// The first of a run of removed items is paired with the first of the added ones that follow it, and so on.
pub fn pair_removed_with_added<T>(
    items: &[T],
    op: impl Fn(&T) -> ChangeOp,
    is_alike: impl Fn(&T, &T) -> bool,
) -> Vec<(usize, usize)> {
    let mut pairs = Vec::new();
    // The indexes of the removed items that have no partner yet.
    let mut waiting = 0..0;
    for (index, item) in items.iter().enumerate() {
        match op(item) {
            ChangeOp::Removed if waiting.end == index && index > 0 && is_alike(&items[index - 1], item) => {
                waiting.end += 1
            }
            ChangeOp::Removed => waiting = index..index + 1,
            ChangeOp::Added => {
                let removed = waiting.next();
                if let Some(removed) = removed.filter(|removed| is_alike(&items[*removed], item)) {
                    pairs.push((removed, index));
                }
            }
            // A note such as "no final newline" does not end the run.
            ChangeOp::Note if waiting.end == index => {}
            _ => waiting = 0..0,
        }
    }
    pairs
}

/// Finds the values that `details` hold in an old and a new version. Each comes with the indexes of the two details,
/// which are equal if one changed detail holds both versions.
pub fn old_and_new_values(details: &[ChangeDetail]) -> impl Iterator<Item = ([usize; 2], [&str; 2])> {
    let is_alike = |a: &ChangeDetail, b: &ChangeDetail| (a.subject, &a.key, a.depth) == (b.subject, &b.key, b.depth);
    let changed =
        (0..details.len()).filter(|index| details[*index].op == ChangeOp::Changed).map(|index| (index, index));
    changed
        .chain(pair_removed_with_added(details, |detail| detail.op, is_alike))
        .filter_map(|(old, new)| Some(([old, new], [details[old].old.as_deref()?, details[new].new.as_deref()?])))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn an_address_changes_as_one_word() {
        let (old, new) = ("ping 192.0.2.1:80 -c 1", "ping 192.0.2.9:80 -c 1 -q");
        let found: Vec<_> = word_edits(old, new).into_iter().map(|edit| (&old[edit.old], &new[edit.new])).collect();
        assert_eq!(found, [("192.0.2.1", "192.0.2.9"), ("", " -q")]);
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn the_edits_turn_the_old_text_into_the_new(old in "[abé /]{0,12}", new in "[abé /]{0,12}") {
            let mut text = old.clone();
            word_edits(&old, &new).into_iter().rev().for_each(|edit| text.replace_range(edit.old, &new[edit.new]));
            prop_assert_eq!(text, new);
        }
    }
}
