//! The words of each row that changed, for the formats that can highlight them.

use std::ops::Range;

use super::Row;
use crate::diff::change::Op;
use crate::diff::words;

#[derive(Clone, Debug, Default)]
pub struct Marks {
    pub old: Vec<Range<usize>>,
    pub new: Vec<Range<usize>>,
}

/// Each row that went with the one that came in its place.
pub fn facing(rows: &[Row]) -> Vec<(usize, usize)> {
    words::facing(
        rows,
        |row| row.op,
        |a, b| a.depth == b.depth && (a.key == b.key || a.old.is_none() && b.new.is_none()),
    )
}

/// One for each row. A value that changed altogether has no marks.
pub fn of(rows: &[Row]) -> Vec<Marks> {
    let mut marks = vec![Marks::default(); rows.len()];
    let changed = (0..rows.len()).filter(|index| rows[*index].op == Op::Changed).map(|index| (index, index));
    for (before, after) in changed.chain(facing(rows)) {
        let (Some(old), Some(new)) = (&rows[before].old, &rows[after].new) else { continue };
        for edit in words::small_edits(old, new).unwrap_or_default() {
            marks[before].old.push(edit.old);
            marks[after].new.push(edit.new);
        }
    }
    marks
}

/// The parts of `text`, each with whether it is marked.
pub fn parts<'a>(text: &'a str, marks: &[Range<usize>]) -> Vec<(bool, &'a str)> {
    let (mut parts, mut done) = (Vec::new(), 0);
    for mark in marks {
        parts.extend([(false, &text[done..mark.start]), (true, &text[mark.clone()])]);
        done = mark.end;
    }
    parts.push((false, &text[done..]));
    parts.retain(|(_, part)| !part.is_empty());
    parts
}
