//! This file cuts two versions of a long value down to where they differ.

use crate::diff::words;
use crate::model::words::truncate_with_ellipsis;

/// What stays of the unchanged text on each side of a change, from the most to the least.
const MARGINS: [usize; 3] = [40, 20, 10];
/// Leaving out less makes a text harder to read, and hardly shorter.
const SHORTEST_ELIDED: usize = 16;

/// Shortens `old` and `new`. Up to `uncut_length` characters, nothing is cut. Unchanged text is left out first, and
/// changed text only to get below `most` characters.
pub fn around_change(old: &str, new: &str, uncut_length: usize, most: usize) -> [String; 2] {
    let fits = |texts: &[String; 2], length: usize| texts.iter().all(|text| text.chars().nth(length).is_none());
    let mut texts = [old, new].map(str::to_owned);
    let edits = if fits(&texts, uncut_length) || old == new { Vec::new() } else { words::word_edits(old, new) };
    if edits.is_empty() {
        return texts.map(|text| truncate_with_ellipsis(&text, most));
    }
    for margin in MARGINS {
        let mut cut = [String::new(), String::new()];
        let mut copied = 0;
        for (index, edit) in edits.iter().enumerate() {
            let between = elide_middle(&old[copied..edit.old.start], if index == 0 { 0 } else { margin }, margin);
            let changed = changed_parts(&old[edit.old.clone()], &new[edit.new.clone()], most);
            for (text, changed) in cut.iter_mut().zip(changed) {
                text.push_str(&between);
                text.push_str(&changed);
            }
            copied = edit.old.end;
        }
        texts = cut.map(|text| text + &elide_middle(&old[copied..], margin, 0));
        if fits(&texts, uncut_length) {
            break;
        }
    }
    texts.map(|text| truncate_with_ellipsis(&text, most))
}

/// Replaces all but the first `head` and the last `tail` characters of `text` with an ellipsis.
fn elide_middle(text: &str, head: usize, tail: usize) -> String {
    let length = text.chars().count();
    if length < head + tail + SHORTEST_ELIDED {
        return text.to_owned();
    }
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// Shortens the two sides of one edit. One long word, such as a line of base64, may differ only far into it, so their
/// common start is cut too.
fn changed_parts(old: &str, new: &str, most: usize) -> [String; 2] {
    let common_length = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let lead = elide_middle(&old[..common_length], 0, MARGINS[2]);
    [old, new].map(|text| format!("{lead}{}", truncate_with_ellipsis(&text[common_length..], most / 2)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_difference_is_in_view_however_late_it_comes() {
        for filler in ["word ", "w"] {
            let [old, new] = ["1", "2"].map(|mark| format!("{}{mark}{}", filler.repeat(200), filler.repeat(200)));
            let [old, new] = around_change(&old, &new, 60, 75);
            assert!(old.contains('1') && new.contains('2') && old.chars().count() <= 76, "{old}\n{new}");
        }
    }
}
