//! This file writes a page as plain text with colour codes, for a terminal.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use textwrap::core::Word;
use textwrap::wrap_algorithms::wrap_first_fit;

use super::highlights::{self, RowHighlights};
use super::{ChangeBlock, ChangeRow, PageBlock, TextTone, sign, split_code_spans};
use crate::diff::change::ChangeOp;

/// The width at which prose is wrapped. It does not follow the terminal's, so that equal input gives equal output.
const WIDTH: usize = 110;

fn tone_style(tone: TextTone) -> Style {
    match tone {
        TextTone::Plain => Style::new(),
        TextTone::Good => AnsiColor::Green.on_default(),
        TextTone::Bad => AnsiColor::Red.on_default(),
        TextTone::Warning => AnsiColor::Yellow.on_default(),
        TextTone::Quiet => Style::new().dimmed(),
    }
}

fn op_style(op: ChangeOp) -> Style {
    tone_style(match op {
        ChangeOp::Added => TextTone::Good,
        ChangeOp::Removed => TextTone::Bad,
        ChangeOp::Changed | ChangeOp::Reordered => TextTone::Warning,
        ChangeOp::Context => TextTone::Plain,
        ChangeOp::Note => TextTone::Quiet,
    })
}

/// Puts the colour codes of `style` around `text`.
fn paint(style: Style, text: &str) -> String {
    format!("{style}{text}{style:#}")
}

/// Wraps `text` to [`WIDTH`]. The first line has `first_column` columns in front of it already, and later lines are
/// indented by `indent`. Lines break only at spaces outside backticks, so that a command can be copied whole.
fn wrap(text: &str, first_column: usize, indent: usize) -> String {
    // The widths are given here because textwrap would count `…` and `→` as two columns each.
    let words: Vec<Word<'_>> = split_outside_code(text)
        .map(|word| Word { word, whitespace: " ", penalty: "", width: word.chars().count() })
        .collect();
    let line_widths = [first_column, indent].map(|taken| WIDTH.saturating_sub(taken) as f64);
    let lines = wrap_first_fit(&words, &line_widths).into_iter();
    let lines: Vec<String> =
        lines.map(|line| line.iter().map(|word| word.word).collect::<Vec<_>>().join(" ")).collect();
    lines.join(&format!("\n{:indent$}", ""))
}

/// Splits prose at each space that is not within a code span.
fn split_outside_code(text: &str) -> impl Iterator<Item = &str> {
    let has_code = split_code_spans(text).len() > 1;
    let mut is_in_code = false;
    text.split(move |character| {
        if has_code && character == '`' {
            is_in_code = !is_in_code;
        }
        character == ' ' && !is_in_code
    })
}

/// Puts `label` in front of `text`. The tone colours the label, or the text if there is no label.
fn with_label(tone: TextTone, label: &str, text: &str) -> String {
    if label.is_empty() {
        paint(tone_style(tone), text)
    } else {
        format!("{} {text}", paint(tone_style(tone).bold(), label))
    }
}

pub fn write(blocks: &[PageBlock]) -> String {
    let mut lines = Vec::new();
    for block in blocks {
        match block {
            PageBlock::Verdict(tone, text) => lines.push(paint(tone_style(*tone).bold(), text)),
            PageBlock::Heading(text) => lines.push(paint(Style::new().bold(), text)),
            PageBlock::Paragraph { tone, label, text } => {
                lines.push(with_label(*tone, label, &wrap(text, label.len() + 1, 2)))
            }
            PageBlock::Line { tone, label, text } => lines.push(with_label(*tone, label, text)),
            PageBlock::Aside(text) => lines.push(format!("  {}", wrap(text, 2, 2))),
            PageBlock::Item(text) => lines.push(format!("  - {}", wrap(text, 4, 4))),
            PageBlock::Code(text) => lines.push(format!("    {}", paint(AnsiColor::Cyan.on_default(), text))),
            PageBlock::Change(change) => write_change(change, &mut lines),
            PageBlock::Table { rows, .. } => write_table(rows, &mut lines),
            PageBlock::Timeline(_) => {}
            PageBlock::Gap => {
                if lines.last().is_some_and(|last| !last.is_empty()) {
                    lines.push(String::new());
                }
            }
        }
    }
    lines.pop_if(|last| last.is_empty());
    lines.into_iter().map(|line| line + "\n").collect()
}

fn write_change(change: &ChangeBlock, lines: &mut Vec<String>) {
    let title = paint(op_style(change.op).bold(), &format!("{} {}", sign(change.op), change.target));
    lines.push(format!("  {title}   {}", change.summary));
    if change.is_folded {
        return;
    }
    for (row, highlights) in change.rows.iter().zip(highlights::highlight_rows(&change.rows)) {
        write_row(row, &highlights, lines);
    }
    for remark in &change.remarks {
        lines.push(paint(tone_style(TextTone::Quiet), &format!("      {}", wrap(remark, 6, 8))));
    }
}

/// Paints `value` in the colour of `op`, with its changed words in reverse video.
fn paint_value(op: ChangeOp, value: &str, highlights: &[Range<usize>]) -> String {
    let style = op_style(op);
    let spans = highlights::split_at_highlights(value, highlights).into_iter();
    spans.map(|span| paint(if span.is_highlighted { style.invert() } else { style }, span.text)).collect()
}

/// The indentation of `row`, followed by the sign of `op`.
fn row_prefix(row: &ChangeRow, op: ChangeOp) -> String {
    format!("      {}{} ", "  ".repeat(row.depth.into()), sign(op))
}

/// A line with the row's key and one of its values, with the sign and colour of `op`.
fn value_line(row: &ChangeRow, op: ChangeOp, value: &str, highlights: &[Range<usize>]) -> String {
    paint(op_style(op), &(row_prefix(row, op) + &row.with_key(""))) + &paint_value(op, value, highlights)
}

/// Writes a row. A changed value is shown as `old → new` if that fits the width, and else on two lines.
fn write_row(row: &ChangeRow, highlights: &RowHighlights, lines: &mut Vec<String>) {
    let plain_line = || row_prefix(row, row.op) + &row.text();
    match (&row.old, &row.new) {
        (Some(old), Some(new)) if plain_line().chars().count() > WIDTH => {
            lines.push(value_line(row, ChangeOp::Removed, old, &highlights.old));
            lines.push(value_line(row, ChangeOp::Added, new, &highlights.new));
        }
        (Some(old), Some(new)) => {
            let arrow = paint(op_style(row.op), " → ");
            let new = paint_value(row.op, new, &highlights.new);
            lines.push(value_line(row, row.op, old, &highlights.old) + &arrow + &new);
        }
        (Some(old), None) => lines.push(value_line(row, row.op, old, &highlights.old)),
        (None, Some(new)) => lines.push(value_line(row, row.op, new, &highlights.new)),
        (None, None) => lines.push(paint(op_style(row.op), &plain_line())),
    }
}

/// Writes the rows in aligned columns.
fn write_table(rows: &[(TextTone, Vec<String>)], lines: &mut Vec<String>) {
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
        lines.push(format!("  {}  {}", paint(tone_style(*tone), first), rest.join("  ")).trim_end().to_owned());
    }
}
