//! Line diffs. Lines are compared as they are and masked afterwards, so a changed secret is still a change.

use similar::{Algorithm, DiffOp, DiffTag};

use crate::content::redaction;
use crate::content::secrets::{MASK, Secrets};
use crate::diff::change::{Delta, Detail, Op, Subject};

const CONTEXT_LINES: usize = 2;

pub fn compare(old: &str, new: &str, secrets: Secrets) -> Delta {
    compare_where(old, new, secrets, |_| true)
}

/// The differences that no redaction mark could account for.
pub fn differences_outside_masks(old: &str, new: &str, secrets: Secrets) -> Delta {
    compare_where(old, new, secrets, |line| redaction::of_text(line).is_none())
}

struct Text<'a> {
    lines: Vec<&'a str>,
    hidden: Vec<bool>,
    secrets: Secrets,
}

impl<'a> Text<'a> {
    fn new(text: &'a str, secrets: Secrets) -> Self {
        Self { lines: text.split_inclusive('\n').collect(), hidden: secrets.hidden_lines(text), secrets }
    }

    fn show(&self, op: Op, range: std::ops::Range<usize>, details: &mut Vec<Detail>) {
        for index in range {
            let line = self.lines[index];
            let text =
                if self.hidden[index] { MASK.to_owned() } else { self.secrets.line(line.trim_end_matches('\n')) };
            details.push(Detail::valued(op, Subject::Line, "", text));
            if op != Op::Context && !line.ends_with('\n') && self.lines.len() > 1 {
                details.push(Detail::note("no final newline"));
            }
        }
    }
}

fn compare_where(old: &str, new: &str, secrets: Secrets, is_comparable: impl Fn(&str) -> bool) -> Delta {
    let (old, new) = (Text::new(old, secrets), Text::new(new, secrets));
    let is_shown = |op: &DiffOp| {
        op.tag() != DiffTag::Equal
            && old.lines[op.old_range()].iter().chain(&new.lines[op.new_range()]).all(|line| is_comparable(line))
    };
    let mut details = Vec::new();
    for hunk in similar::group_diff_ops(
        similar::capture_diff_slices(Algorithm::Patience, &old.lines, &new.lines),
        CONTEXT_LINES,
    ) {
        let Some(first) = hunk.first().filter(|_| hunk.iter().any(is_shown)) else { continue };
        if first.new_range().start > 0 {
            details.push(Detail::note(format!("from line {}", first.new_range().start + 1)));
        }
        for op in &hunk {
            if is_shown(op) {
                old.show(Op::Removed, op.old_range(), &mut details);
                new.show(Op::Added, op.new_range(), &mut details);
            } else if op.tag() == DiffTag::Equal {
                new.show(Op::Context, op.new_range(), &mut details);
            }
        }
    }
    Delta::of_meaning(details)
}
