//! This file compares two texts line by line. Lines are compared as they are and masked afterwards, so a changed secret
//! is still a change.

use std::ops::Range;

use similar::{Algorithm, DiffOp, DiffTag};

use crate::content::redaction;
use crate::content::secrets::{ContentMask, LineExposure};
use crate::diff::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};

const CONTEXT_LINES: usize = 2;
/// Past this many lines of one file's diff the rest is only counted. A listed line takes far more memory than its text.
const MOST_LINES_LISTED: usize = 10_000;
/// The patience algorithm gives diffs that read better, but nothing bounds its cost where few lines are unique.
const MOST_LINES_FOR_PATIENCE: usize = 2_000;

pub fn compare(old: &str, new: &str, mask: ContentMask) -> DetailList {
    compare_where(old, new, mask, |_| true)
}

/// Returns only the differences that no redaction mark could account for.
pub fn differences_outside_masks(old: &str, new: &str, mask: ContentMask) -> DetailList {
    compare_where(old, new, mask, |line| redaction::detect_in_text(line).is_none())
}

/// The old or the new text of a line diff.
struct LineDiffSide<'a> {
    lines: Vec<&'a str>,
    /// How much of each line may be shown, with the line's index. It is read only as far as lines are listed, since a
    /// long file would need more memory for this than for its text.
    exposures: Box<dyn Iterator<Item = (usize, LineExposure)> + 'a>,
    mask: ContentMask,
    /// How many changed lines were left out because the diff grew too long.
    unlisted: usize,
}

impl<'a> LineDiffSide<'a> {
    fn new(text: &'a str, mask: ContentMask) -> Self {
        let exposures = Box::new(mask.line_exposures(text).enumerate());
        Self { lines: text.split_inclusive('\n').collect(), exposures, mask, unlisted: 0 }
    }

    /// Adds the lines in `range` to `details`, masked, as far as there is room for them. The ranges of
    /// successive calls must follow each other in the text.
    fn list_lines(&mut self, op: ChangeOp, range: Range<usize>, details: &mut Vec<ChangeDetail>) {
        let mut room = MOST_LINES_LISTED.saturating_sub(details.len());
        if op == ChangeOp::Removed {
            // Half of the room is kept for the added lines that follow.
            room /= 2;
        }
        if op != ChangeOp::Context {
            self.unlisted += range.len().saturating_sub(room);
        }
        for index in range.take(room) {
            let line = self.lines[index];
            let found = self.exposures.find(|(line_index, _)| *line_index == index);
            let exposure = found.map_or(LineExposure::Nothing, |(_, exposure)| exposure);
            let text = self.mask.mask_line(line.trim_end_matches('\n'), exposure);
            details.push(ChangeDetail::with_value(op, DetailSubject::Line, "", text));
            if op != ChangeOp::Context && !line.ends_with('\n') && self.lines.len() > 1 {
                details.push(ChangeDetail::note("no final newline"));
            }
        }
    }
}

/// Compares two texts, and leaves out each block of changes that has a line which is not comparable.
fn compare_where(old: &str, new: &str, mask: ContentMask, is_comparable: impl Fn(&str) -> bool) -> DetailList {
    let mut old = LineDiffSide::new(old, mask);
    let mut new = LineDiffSide::new(new, mask);
    let is_short = old.lines.len().max(new.lines.len()) <= MOST_LINES_FOR_PATIENCE;
    let algorithm = if is_short { Algorithm::Patience } else { Algorithm::Myers };
    let mut details = Vec::new();
    let operations = similar::capture_diff_slices(algorithm, &old.lines, &new.lines);
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        let is_shown = |op: &DiffOp| {
            op.tag() != DiffTag::Equal
                && old.lines[op.old_range()].iter().chain(&new.lines[op.new_range()]).all(|line| is_comparable(line))
        };
        let shown: Vec<bool> = hunk.iter().map(is_shown).collect();
        if !shown.contains(&true) {
            continue;
        }
        if hunk[0].new_range().start > 0 && details.len() < MOST_LINES_LISTED {
            details.push(ChangeDetail::note(format!("from line {}", hunk[0].new_range().start + 1)));
        }
        for (op, is_shown) in hunk.iter().zip(shown) {
            if is_shown {
                old.list_lines(ChangeOp::Removed, op.old_range(), &mut details);
                new.list_lines(ChangeOp::Added, op.new_range(), &mut details);
            } else if op.tag() == DiffTag::Equal {
                new.list_lines(ChangeOp::Context, op.new_range(), &mut details);
            }
        }
    }
    for (op, number) in [(ChangeOp::Removed, old.unlisted), (ChangeOp::Added, new.unlisted)] {
        if number > 0 {
            details.push(ChangeDetail {
                count: number,
                ..ChangeDetail::new(op, DetailSubject::Line, format!("({number} more, not listed)"))
            });
        }
    }
    DetailList::from_semantic_details(details)
}
