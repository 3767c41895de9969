//! Which words of a value changed.

use std::ops::Range;

use similar::{Algorithm, DiffTag};

use super::change::{Detail, Op};

/// With more words than this between the first change and the last, all of them count as changed.
const MOST_WORDS_COMPARED: usize = 600;

/// A stretch of the old text, and what the new one has in its place. Either may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// A host name, an address, a version and a digest are each one word; any other sign is a word by itself.
fn words(text: &str) -> Vec<&str> {
    let is_in_word = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let (mut words, mut rest) = (Vec::new(), text);
    while let Some(first) = rest.chars().next() {
        let (word, after) = rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()).max(first.len_utf8()));
        words.push(word);
        rest = after;
    }
    words
}

pub fn edits(old: &str, new: &str) -> Vec<Edit> {
    let (old, new) = (words(old), words(new));
    let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
    let bytes = |words: &[&str]| words.iter().map(|word| word.len()).sum::<usize>();
    let start = bytes(&old[..head]);
    let (old, new) = (&old[head..old.len() - tail], &new[head..new.len() - tail]);
    if old.len().max(new.len()) > MOST_WORDS_COMPARED {
        return vec![Edit { old: start..start + bytes(old), new: start..start + bytes(new) }];
    }
    let (mut edits, mut at): (Vec<Edit>, _) = (Vec::new(), (start, start));
    for op in similar::capture_diff_slices(Algorithm::Myers, old, new) {
        let end = (at.0 + bytes(&old[op.old_range()]), at.1 + bytes(&new[op.new_range()]));
        match edits.last_mut() {
            _ if op.tag() == DiffTag::Equal => {}
            // A lone space or sign that happens to match does not part two changes.
            Some(last) if at.0 - last.old.end <= 1 => (last.old.end, last.new.end) = end,
            _ => edits.push(Edit { old: at.0..end.0, new: at.1..end.1 }),
        }
        at = end;
    }
    edits
}

/// Without the labels at its two ends that stay the same, as in a host name.
fn narrowed(edit: Edit, old: &str, new: &str) -> Edit {
    const JOINS: [char; 3] = ['.', '-', '_'];
    let shared = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(label, _)| label.len()).sum()
    };
    let (before, after) = (&old[edit.old.clone()], &new[edit.new.clone()]);
    let head = shared(&mut before.split_inclusive(JOINS).zip(after.split_inclusive(JOINS)));
    let (before, after) = (&before[head..], &after[head..]);
    let tail = shared(&mut before.split_inclusive(JOINS).rev().zip(after.split_inclusive(JOINS).rev()));
    Edit { old: edit.old.start + head..edit.old.end - tail, new: edit.new.start + head..edit.new.end - tail }
}

/// As [`edits`] but narrower, if so much is left alone that the new text reads as a version of the old.
pub fn small_edits(old: &str, new: &str) -> Option<Vec<Edit>> {
    let edits: Vec<Edit> = edits(old, new).into_iter().map(|edit| narrowed(edit, old, new)).collect();
    let changed: usize = edits.iter().map(|edit| edit.old.len()).sum();
    let kept = old.len() - changed;
    (kept > old.len() - old.trim_start().len() && kept * 5 >= old.len().min(new.len())).then_some(edits)
}

/// Among items that went and came, the index of each that went with that of the one that came in its place.
///
/// The first of a run that went faces the first of the run that follows it, and so on.
pub fn facing<T>(items: &[T], op: impl Fn(&T) -> Op, is_alike: impl Fn(&T, &T) -> bool) -> Vec<(usize, usize)> {
    let (mut pairs, mut waiting) = (Vec::new(), 0..0);
    for (index, item) in items.iter().enumerate() {
        match op(item) {
            Op::Removed if waiting.end == index && index > 0 && is_alike(&items[index - 1], item) => waiting.end += 1,
            Op::Removed => waiting = index..index + 1,
            Op::Added => {
                pairs.extend(waiting.next().filter(|old| is_alike(&items[*old], item)).map(|old| (old, index)))
            }
            // Such as "no final newline".
            Op::Note if waiting.end == index => {}
            _ => waiting = 0..0,
        }
    }
    pairs
}

/// The details that hold two versions of one value, by the index of each; a changed detail holds both.
pub fn versions(details: &[Detail]) -> impl Iterator<Item = ([usize; 2], [&str; 2])> {
    let is_alike = |a: &Detail, b: &Detail| (a.subject, &a.key, a.depth) == (b.subject, &b.key, b.depth);
    let changed = (0..details.len()).filter(|index| details[*index].op == Op::Changed).map(|index| (index, index));
    changed
        .chain(facing(details, |detail| detail.op, is_alike))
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
        let found: Vec<_> = edits(old, new).into_iter().map(|edit| (&old[edit.old], &new[edit.new])).collect();
        assert_eq!(found, [("192.0.2.1", "192.0.2.9"), ("", " -q")]);
    }

    proptest! {
        #![proptest_config(seeded(512))]

        #[test]
        fn the_edits_turn_the_old_text_into_the_new(old in "[abé /]{0,12}", new in "[abé /]{0,12}") {
            let mut text = old.clone();
            edits(&old, &new).into_iter().rev().for_each(|edit| text.replace_range(edit.old, &new[edit.new]));
            prop_assert_eq!(text, new);
        }
    }
}
