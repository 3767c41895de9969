//! A page for a terminal.

use std::ops::Range;

use anstyle::{AnsiColor, Style};

use super::marks::{self, Marks};
use super::{Block, ChangeBlock, Row, Tone, sign};
use crate::diff::change::Op;

/// Fixed, so that equal input gives equal output.
const WIDTH: usize = 110;

fn style(tone: Tone) -> Style {
    match tone {
        Tone::Plain => Style::new(),
        Tone::Good => AnsiColor::Green.on_default(),
        Tone::Bad => AnsiColor::Red.on_default(),
        Tone::Warning => AnsiColor::Yellow.on_default(),
        Tone::Quiet => Style::new().dimmed(),
    }
}

fn op_style(op: Op) -> Style {
    style(match op {
        Op::Added => Tone::Good,
        Op::Removed => Tone::Bad,
        Op::Changed | Op::Reordered => Tone::Warning,
        Op::Context => Tone::Plain,
        Op::Note => Tone::Quiet,
    })
}

fn painted(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// Wraps `text` after a lead of `taken` columns; further lines are indented.
fn wrapped(text: &str, taken: usize, indent: usize) -> String {
    let (mut out, mut column) = (String::new(), taken);
    for (index, word) in text.split(' ').enumerate() {
        let length = word.chars().count();
        if index > 0 && column + 1 + length > WIDTH {
            out += &format!("\n{:indent$}", "");
            column = indent;
        } else if index > 0 {
            out.push(' ');
            column += 1;
        }
        out += word;
        column += length;
    }
    out
}

pub fn write(blocks: &[Block]) -> String {
    let lead =
        |tone, label: &str| if label.is_empty() { String::new() } else { painted(style(tone).bold(), label) + " " };
    let body =
        |tone, label: &str, text: &str| if label.is_empty() { painted(style(tone), text) } else { text.to_owned() };
    let mut lines = Vec::new();
    for block in blocks {
        match block {
            Block::Verdict(tone, text) => lines.push(painted(style(*tone).bold(), text)),
            Block::Heading(text) => lines.push(painted(Style::new().bold(), text)),
            Block::Paragraph { tone, label, text } => {
                lines.push(lead(*tone, label) + &body(*tone, label, &wrapped(text, label.len() + 1, 2)))
            }
            Block::Line { tone, label, text } => lines.push(lead(*tone, label) + &body(*tone, label, text)),
            Block::Aside(text) => lines.push(format!("  {}", wrapped(text, 2, 2))),
            Block::Item(text) => lines.push(format!("  - {}", wrapped(text, 4, 4))),
            Block::Code(text) => lines.push(format!("    {}", painted(AnsiColor::Cyan.on_default(), text))),
            Block::Change(change) => write_change(change, &mut lines),
            Block::Table { rows, .. } => write_table(rows, &mut lines),
            Block::Timeline(_) => {}
            Block::Gap => lines.extend(lines.last().is_some_and(|last| !last.is_empty()).then(String::new)),
        }
    }
    lines.pop_if(|last| last.is_empty());
    lines.into_iter().map(|line| line + "\n").collect()
}

fn write_change(change: &ChangeBlock, lines: &mut Vec<String>) {
    let title = painted(op_style(change.op).bold(), &format!("{} {}", sign(change.op), change.target));
    lines.push(format!("  {title}   {}", change.summary));
    if change.is_folded {
        return;
    }
    for (row, marks) in change.rows.iter().zip(marks::of(&change.rows)) {
        write_row(row, &marks, lines);
    }
    lines.extend(
        change.remarks.iter().map(|remark| painted(style(Tone::Quiet), &format!("      {}", wrapped(remark, 6, 8)))),
    );
}

/// `value` in the colour of `op`, with its changed words in reverse video.
fn marked(op: Op, value: &str, marks: &[Range<usize>]) -> String {
    let paint = |(is_marked, part)| painted(if is_marked { op_style(op).invert() } else { op_style(op) }, part);
    marks::parts(value, marks).into_iter().map(paint).collect()
}

fn write_row(row: &Row, marks: &Marks, lines: &mut Vec<String>) {
    let lead = |op: Op| format!("      {}{} ", "  ".repeat(row.depth.into()), sign(op));
    let keyed = |op: Op| painted(op_style(op), &(lead(op) + &row.with_key("")));
    let side = |op, value: &str, marks| keyed(op) + &marked(op, value, marks);
    match (&row.old, &row.new) {
        (Some(old), Some(new)) if (lead(row.op) + &row.text()).chars().count() > WIDTH => {
            lines.extend([side(Op::Removed, old, &marks.old), side(Op::Added, new, &marks.new)]);
        }
        (Some(old), Some(new)) => {
            let arrow = painted(op_style(row.op), " → ");
            lines.push(side(row.op, old, &marks.old) + &arrow + &marked(row.op, new, &marks.new));
        }
        (Some(old), None) => lines.push(side(row.op, old, &marks.old)),
        (None, Some(new)) => lines.push(side(row.op, new, &marks.new)),
        (None, None) => lines.push(painted(op_style(row.op), &(lead(row.op) + &row.text()))),
    }
}

fn write_table(rows: &[(Tone, Vec<String>)], lines: &mut Vec<String>) {
    // One long cell should not push every other row aside.
    const WIDEST_COLUMN: usize = 72;
    let columns = rows.iter().map(|(_, cells)| cells.len()).max().unwrap_or(0);
    let lengths = |column: usize| rows.iter().filter_map(move |(_, cells)| Some(cells.get(column)?.chars().count()));
    let widths: Vec<usize> = (0..columns)
        .map(|column| lengths(column).filter(|length| *length <= WIDEST_COLUMN).max().unwrap_or(0))
        .collect();
    for (tone, cells) in rows {
        let padded: Vec<String> = cells.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        let Some((first, rest)) = padded.split_first() else { continue };
        lines.push(format!("  {}  {}", painted(style(*tone), first), rest.join("  ")).trim_end().to_owned());
    }
}
