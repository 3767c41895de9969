//! A page that stands alone: no script, and nothing fetched.

use std::collections::{HashMap, HashSet};

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::marks::{self, Marks};
use super::{Block, ChangeBlock, Row, Tone, code_spans, sign};
use crate::diff::change::Op;

const STYLE: &str = include_str!("style.css");
/// A longer change starts folded.
const MOST_ROWS_OPEN: usize = 40;

fn class(tone: Tone) -> &'static str {
    match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Bad => "bad",
        Tone::Warning => "warning",
        Tone::Quiet => "quiet",
    }
}

fn prose(text: &str) -> Markup {
    html! { @for (is_code, part) in code_spans(text) { @if is_code { code { (part) } } @else { (part) } } }
}

pub fn write(title: &str, blocks: &[Block]) -> String {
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

fn write_block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Verdict(tone, text) => h1 class=(class(*tone)) { (prose(text)) },
            Block::Heading(text) => h2 { (prose(text)) },
            Block::Paragraph { tone, label, text } | Block::Line { tone, label, text } => {
                @if label.is_empty() { p class=(class(*tone)) { (prose(text)) } }
                @else { p { strong class=(class(*tone)) { (label) } " " (prose(text)) } }
            }
            Block::Aside(text) => p { (prose(text)) },
            Block::Item(text) => ul { li { (prose(text)) } },
            Block::Code(text) => pre { (text) },
            Block::Change(change) => (write_change(change)),
            Block::Table { header, rows } => table {
                tr { @for cell in header { th { (cell) } } }
                @for (tone, cells) in rows { tr class=(class(*tone)) { @for cell in cells { td { (cell) } } } }
            },
            Block::Timeline(events) => ol.timeline {
                @for event in events { li class=(class(event.tone)) { time { (event.time) } code { (event.name) } span { (event.remark) } } }
            },
            Block::Gap => {}
        }
    }
}

/// The rows of each line of the table, by their index: on the left what went, and on the right what came for it.
fn side_by_side(rows: &[Row]) -> Vec<[Option<usize>; 2]> {
    let facing: HashMap<usize, usize> = marks::facing(rows).into_iter().collect();
    let answers: HashSet<usize> = facing.values().copied().collect();
    let line = |index: usize| match rows[index].op {
        Op::Removed => [Some(index), facing.get(&index).copied()],
        Op::Added => [None, Some(index)],
        _ => [Some(index); 2],
    };
    (0..rows.len()).filter(|index| !answers.contains(index)).map(line).collect()
}

fn cell(row: Option<(&Row, &Marks)>, is_old: bool) -> Markup {
    let Some((row, marks)) = row else { return html! { td.absent {} } };
    let (class, mark, value, marks) = match (row.op, is_old) {
        (Op::Removed | Op::Changed, true) => ("removed", '-', row.old.as_ref(), &marks.old),
        (Op::Added | Op::Changed, false) => ("added", '+', row.new.as_ref(), &marks.new),
        (op, _) => (op.verb(), sign(op), None, &marks.new),
    };
    html! {
        td class=(class) {
            (mark) " " ("  ".repeat(row.depth.into()))
            @match value {
                Some(value) => {
                    (row.with_key(""))
                    @for (is_marked, part) in marks::parts(value, marks) { @if is_marked { mark { (part) } } @else { (part) } }
                }
                None => (row.text()),
            }
        }
    }
}

fn write_change(change: &ChangeBlock) -> Markup {
    let marks = marks::of(&change.rows);
    let at = |index: Option<usize>| index.map(|index| (&change.rows[index], &marks[index]));
    html! {
        details open[!change.is_folded && change.rows.len() <= MOST_ROWS_OPEN] {
            summary { code class=(change.op.verb()) { (sign(change.op)) " " (change.target) } " " span { (change.summary) } }
            @if !change.rows.is_empty() {
                table.sides {
                    tr { @for side in change.sides { th { (side) } } }
                    @for [old, new] in side_by_side(&change.rows) {
                        @match at(new).filter(|(row, _)| row.op == Op::Note) {
                            Some((note, _)) => tr { td.note colspan="2" { (note.key) } },
                            None => tr { (cell(at(old), true)) (cell(at(new), false)) },
                        }
                    }
                }
            }
            @for remark in &change.remarks { p.quiet { (prose(remark)) } }
        }
    }
}
