//! Two versions of a long value, cut down to where they differ.

use crate::diff::words;
use crate::model::words::truncate_with_ellipsis;

/// What stays of the unchanged text on each side of a change, from the most to the least.
const MARGINS: [usize; 3] = [40, 20, 10];
/// Leaving out less makes a text harder to read, and hardly shorter.
const SHORTEST_ELIDED: usize = 16;

/// Unchanged text goes first, and changed text only to get below `most` characters. Up to `roomy`, nothing is cut.
pub fn around_change(old: &str, new: &str, roomy: usize, most: usize) -> [String; 2] {
    let fits = |texts: &[String; 2], length: usize| texts.iter().all(|text| text.chars().nth(length).is_none());
    let mut texts = [old, new].map(str::to_owned);
    let edits = if fits(&texts, roomy) || old == new { Vec::new() } else { words::word_edits(old, new) };
    if edits.is_empty() {
        return texts.map(|text| truncate_with_ellipsis(&text, most));
    }
    for margin in MARGINS {
        let (mut cut, mut copied) = ([String::new(), String::new()], 0);
        for (index, edit) in edits.iter().enumerate() {
            let between = elided(&old[copied..edit.old.start], if index == 0 { 0 } else { margin }, margin);
            let changed = changed_parts(&old[edit.old.clone()], &new[edit.new.clone()], most);
            cut.iter_mut().zip(changed).for_each(|(text, changed)| text.extend([between.as_str(), &changed]));
            copied = edit.old.end;
        }
        texts = cut.map(|text| text + &elided(&old[copied..], margin, 0));
        if fits(&texts, roomy) {
            break;
        }
    }
    texts.map(|text| truncate_with_ellipsis(&text, most))
}

/// Keeps the first `head` and the last `tail` characters.
fn elided(text: &str, head: usize, tail: usize) -> String {
    let length = text.chars().count();
    if length < head + tail + SHORTEST_ELIDED {
        return text.to_owned();
    }
    text.chars().take(head).chain(['…']).chain(text.chars().skip(length - tail)).collect()
}

/// One long word, such as a line of base64, may differ only far into it.
fn changed_parts(old: &str, new: &str, most: usize) -> [String; 2] {
    let same = old.chars().zip(new.chars()).take_while(|(a, b)| a == b).map(|(a, _)| a.len_utf8()).sum();
    let lead = elided(&old[..same], 0, MARGINS[2]);
    [old, new].map(|text| format!("{lead}{}", truncate_with_ellipsis(&text[same..], most / 2)))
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
