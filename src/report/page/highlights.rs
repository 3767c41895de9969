//! This file finds the words that changed within the rows of a change, for the formats that can highlight them.

use std::ops::Range;

use super::ChangeRow;
use crate::diff::change::ChangeOp;
use crate::diff::words;

/// The byte ranges to highlight in a row's old value and in its new value.
#[derive(Clone, Debug, Default)]
pub struct RowHighlights {
    pub old: Vec<Range<usize>>,
    pub new: Vec<Range<usize>>,
}

/// Pairs each removed row with the added row that came in its place. A pair holds their indexes, in that order.
pub fn pair_replacements(rows: &[ChangeRow]) -> Vec<(usize, usize)> {
    words::pair_removed_with_added(rows, |row| row.op, may_replace)
}

/// Whether the two rows are alike enough for one to have replaced the other.
fn may_replace(removed: &ChangeRow, added: &ChangeRow) -> bool {
    let are_bare_keys = removed.old.is_none() && added.new.is_none();
    let keys_fit = removed.key == added.key || are_bare_keys;
    removed.depth == added.depth && keys_fit
}

/// Returns the highlights of each row, in the order of the rows. A value that changed altogether has none.
pub fn highlight_rows(rows: &[ChangeRow]) -> Vec<RowHighlights> {
    let mut highlights = vec![RowHighlights::default(); rows.len()];
    let changed = (0..rows.len()).filter(|index| rows[*index].op == ChangeOp::Changed).map(|index| (index, index));
    for (before, after) in changed.chain(pair_replacements(rows)) {
        let (Some(old), Some(new)) = (&rows[before].old, &rows[after].new) else { continue };
        for edit in words::small_edits(old, new).unwrap_or_default() {
            highlights[before].old.push(edit.old);
            highlights[after].new.push(edit.new);
        }
    }
    highlights
}

/// A piece of a value that is either highlighted in full or not at all.
pub struct ValueSpan<'a> {
    pub text: &'a str,
    pub is_highlighted: bool,
}

/// Splits `text` at the borders of `highlights`, which must be in order and must not overlap.
pub fn split_at_highlights<'a>(text: &'a str, highlights: &[Range<usize>]) -> Vec<ValueSpan<'a>> {
    let mut spans = Vec::new();
    let mut position = 0;
    for range in highlights {
        spans.push(ValueSpan { text: &text[position..range.start], is_highlighted: false });
        spans.push(ValueSpan { text: &text[range.clone()], is_highlighted: true });
        position = range.end;
    }
    spans.push(ValueSpan { text: &text[position..], is_highlighted: false });
    spans.retain(|span| !span.text.is_empty());
    spans
}
