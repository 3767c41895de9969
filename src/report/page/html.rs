//! This file writes a page as one HTML document that stands alone: it has no script, and fetches nothing.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::highlights::{self, RowHighlights};
use super::{ChangeBlock, ChangeRow, PageBlock, TextTone, sign, split_code_spans};
use crate::diff::change::ChangeOp;

const STYLE: &str = include_str!("style.css");
/// A change with more rows than this starts folded.
const MOST_ROWS_OPEN: usize = 40;

fn tone_class(tone: TextTone) -> &'static str {
    match tone {
        TextTone::Plain => "plain",
        TextTone::Good => "good",
        TextTone::Bad => "bad",
        TextTone::Warning => "warning",
        TextTone::Quiet => "quiet",
    }
}

/// Writes prose, in which text between backticks is code.
fn prose(text: &str) -> Markup {
    html! { @for span in split_code_spans(text) { @if span.is_code { code { (span.text) } } @else { (span.text) } } }
}

pub fn write(title: &str, blocks: &[PageBlock]) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "mclens " (title) }
                style { (PreEscaped(STYLE)) }
            }
            body { main { @for block in blocks { (write_block(block)) "\n" } } }
        }
    };
    page.into_string() + "\n"
}

fn write_block(block: &PageBlock) -> Markup {
    html! {
        @match block {
            PageBlock::Verdict(tone, text) => h1 class=(tone_class(*tone)) { (prose(text)) },
            PageBlock::Heading(text) => h2 { (prose(text)) },
            PageBlock::Paragraph { tone, label, text } | PageBlock::Line { tone, label, text } => {
                @if label.is_empty() { p class=(tone_class(*tone)) { (prose(text)) } }
                @else { p { strong class=(tone_class(*tone)) { (label) } " " (prose(text)) } }
            }
            PageBlock::Aside(text) => p { (prose(text)) },
            PageBlock::Item(text) => ul { li { (prose(text)) } },
            PageBlock::Code(text) => pre { (text) },
            PageBlock::Change(change) => (write_change(change)),
            PageBlock::Table { header, rows } => table {
                tr { @for cell in header { th { (cell) } } }
                @for (tone, cells) in rows { tr class=(tone_class(*tone)) { @for cell in cells { td { (cell) } } } }
            },
            PageBlock::Timeline(events) => ol.timeline {
                @for event in events { li class=(tone_class(event.tone)) { time { (event.time) } code { (event.name) } span { (event.remark) } } }
            },
            PageBlock::Gap => {}
        }
    }
}

/// A row of a change with its highlights.
#[derive(Clone, Copy)]
struct HighlightedRow<'a> {
    row: &'a ChangeRow,
    highlights: &'a RowHighlights,
}

/// One line of the two-column table of a change. A row that is neither added nor removed is in both columns.
struct SideBySideLine<'a> {
    old: Option<HighlightedRow<'a>>,
    new: Option<HighlightedRow<'a>>,
}

#[derive(Clone, Copy)]
enum DiffColumn {
    Old,
    New,
}

/// Lays the rows out in two columns, with each removed row beside the added row that came in its place.
fn side_by_side<'a>(rows: &'a [ChangeRow], highlights: &'a [RowHighlights]) -> Vec<SideBySideLine<'a>> {
    let replacement_of: HashMap<usize, usize> = highlights::pair_replacements(rows).into_iter().collect();
    let replacements: HashSet<usize> = replacement_of.values().copied().collect();
    let row_at = |index: usize| HighlightedRow { row: &rows[index], highlights: &highlights[index] };
    let mut lines = Vec::new();
    for index in (0..rows.len()).filter(|index| !replacements.contains(index)) {
        let row = Some(row_at(index));
        lines.push(match rows[index].op {
            ChangeOp::Removed => SideBySideLine { old: row, new: replacement_of.get(&index).copied().map(row_at) },
            ChangeOp::Added => SideBySideLine { old: None, new: row },
            _ => SideBySideLine { old: row, new: row },
        });
    }
    lines
}

fn write_cell(content: Option<HighlightedRow<'_>>, column: DiffColumn) -> Markup {
    let Some(HighlightedRow { row, highlights }) = content else { return html! { td.absent {} } };
    match (row.op, column) {
        (ChangeOp::Removed | ChangeOp::Changed, DiffColumn::Old) => {
            write_signed_cell("removed", '-', row, write_value(row, row.old.as_deref(), &highlights.old))
        }
        (ChangeOp::Added | ChangeOp::Changed, DiffColumn::New) => {
            write_signed_cell("added", '+', row, write_value(row, row.new.as_deref(), &highlights.new))
        }
        (op, _) => write_signed_cell(op.verb(), sign(op), row, write_value(row, None, &[])),
    }
}

/// Writes a cell in which `content` follows the sign and the indentation of `row`.
fn write_signed_cell(class: &str, sign: char, row: &ChangeRow, content: Markup) -> Markup {
    html! { td class=(class) { (sign) " " ("  ".repeat(row.depth.into())) (content) } }
}

/// Writes the row's key and one of its values with its highlights. Without a value, it writes the row's plain text.
fn write_value(row: &ChangeRow, value: Option<&str>, highlights: &[Range<usize>]) -> Markup {
    let Some(value) = value else { return html! { (row.text()) } };
    let spans = highlights::split_at_highlights(value, highlights);
    html! {
        (row.with_key(""))
        @for span in spans { @if span.is_highlighted { mark { (span.text) } } @else { (span.text) } }
    }
}

fn write_line(line: &SideBySideLine<'_>) -> Markup {
    match line.new {
        Some(HighlightedRow { row, .. }) if row.op == ChangeOp::Note => {
            html! { tr { td.note colspan="2" { (row.key) } } }
        }
        _ => html! { tr { (write_cell(line.old, DiffColumn::Old)) (write_cell(line.new, DiffColumn::New)) } },
    }
}

fn write_change(change: &ChangeBlock) -> Markup {
    let highlights = highlights::highlight_rows(&change.rows);
    let is_open = !change.is_folded && change.rows.len() <= MOST_ROWS_OPEN;
    html! {
        details open[is_open] {
            summary { code class=(change.op.verb()) { (sign(change.op)) " " (change.target) } " " span { (change.summary) } }
            @if !change.rows.is_empty() {
                table.sides {
                    tr { @for side in change.sides { th { (side) } } }
                    @for line in side_by_side(&change.rows, &highlights) { (write_line(&line)) }
                }
            }
            @for remark in &change.remarks { p.quiet { (prose(remark)) } }
        }
    }
}
