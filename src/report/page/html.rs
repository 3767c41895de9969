//! A page that stands alone: no script, and nothing fetched.

use maud::{DOCTYPE, Markup, PreEscaped, html};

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

/// Removed rows face the added ones that follow them.
fn facing(rows: &[Row]) -> Vec<[Option<&Row>; 2]> {
    let mut pairs: Vec<[Option<&Row>; 2]> = Vec::new();
    let mut unanswered = 0;
    for row in rows {
        match row.op {
            Op::Removed => {
                unanswered = if pairs.last().is_some_and(|[_, right]| right.is_none()) { unanswered + 1 } else { 1 };
                pairs.push([Some(row), None]);
            }
            Op::Added if unanswered > 0 => {
                let index = pairs.len() - unanswered;
                pairs[index][1] = Some(row);
                unanswered -= 1;
            }
            op => {
                unanswered = 0;
                pairs.push([Some(row).filter(|_| op != Op::Added), Some(row)]);
            }
        }
    }
    pairs
}

fn cell(row: Option<&Row>, is_old: bool) -> Markup {
    let Some(row) = row else { return html! { td.absent {} } };
    let (class, mark, value) = match (row.op, is_old) {
        (Op::Removed | Op::Changed, true) => ("removed", '-', row.old.as_ref()),
        (Op::Added | Op::Changed, false) => ("added", '+', row.new.as_ref()),
        (op, _) => (op.verb(), sign(op), None),
    };
    let text = value.map_or_else(|| row.text(), |value| row.with_key(value));
    html! { td class=(class) { (mark) " " ("  ".repeat(row.depth.into())) (text) } }
}

fn write_change(change: &ChangeBlock) -> Markup {
    html! {
        details open[change.rows.len() <= MOST_ROWS_OPEN] {
            summary { code class=(change.op.verb()) { (sign(change.op)) " " (change.target) } " " span { (change.summary) } }
            @if !change.rows.is_empty() {
                table.sides {
                    tr { @for side in change.sides { th { (side) } } }
                    @for [old, new] in facing(&change.rows) {
                        @match new.filter(|row| row.op == Op::Note) {
                            Some(note) => tr { td.note colspan="2" { (note.key) } },
                            None => tr { (cell(old, true)) (cell(new, false)) },
                        }
                    }
                }
            }
            @for remark in &change.remarks { p.quiet { (prose(remark)) } }
        }
    }
}
