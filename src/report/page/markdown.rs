//! A page for a ticket or a pull request.

use super::{BEFORE_AND_AFTER, Block, ChangeBlock, code_spans, sign};

/// Text that no Markdown reader takes for markup, a link, a mention or HTML.
fn escaped(text: &str) -> String {
    let mut out = String::new();
    let is_list_marker = |index: usize| text[..index].trim_start().bytes().all(|byte| byte.is_ascii_digit());
    for (index, character) in text.char_indices() {
        match character {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '@' | '$' => out.extend(['\\', character]),
            ':' if text[index..].starts_with("://") => out += "\\:",
            '.' if text[..index].ends_with("www") => out += "\\.",
            '-' | '+' | '=' | '.' | ')' if index < 12 && is_list_marker(index) => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

fn code(text: &str) -> String {
    if text.is_empty() || text.contains(['`', '<', '|']) { escaped(text) } else { format!("`{text}`") }
}

fn prose(text: &str) -> String {
    code_spans(text).into_iter().map(|(is_code, part)| if is_code { code(part) } else { escaped(part) }).collect()
}

/// The fence is longer than any run of backticks inside.
fn fenced(language: &str, lines: &[String]) -> String {
    let longest_run = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", lines.join("\n"))
}

fn table(header: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let head = [line(header.to_vec()), line(vec!["---".to_owned(); header.len()])];
    head.into_iter()
        .chain(rows.map(|cells| line(cells.iter().map(|cell| prose(cell)).collect())))
        .collect::<Vec<_>>()
        .join("\n")
}

fn change(change: &ChangeBlock) -> String {
    let mut parts = vec![format!(
        "**{} {}**: {}",
        escaped(&sign(change.op).to_string()),
        code(&change.target),
        escaped(&change.summary)
    )];
    if change.is_folded {
        return format!("- {}", parts.concat());
    }
    let mut lines = Vec::new();
    if change.sides != BEFORE_AND_AFTER && !change.rows.is_empty() {
        lines.extend([format!("--- {}", change.sides[0]), format!("+++ {}", change.sides[1])]);
    }
    for row in &change.rows {
        let indent = "  ".repeat(row.depth.into());
        match (&row.old, &row.new) {
            (Some(old), Some(new)) => {
                lines.extend([format!("- {indent}{}", row.with_key(old)), format!("+ {indent}{}", row.with_key(new))])
            }
            _ => lines.push(format!("{} {indent}{}", row.sign(), row.text())),
        }
    }
    parts.extend((!lines.is_empty()).then(|| fenced("diff", &lines)));
    parts.extend(change.remarks.iter().map(|remark| prose(remark)));
    parts.join("\n\n")
}

pub fn write(blocks: &[Block]) -> String {
    let mut out = String::new();
    for (index, block) in blocks.iter().enumerate() {
        let text = match block {
            Block::Verdict(_, text) => format!("## {}", prose(text)),
            Block::Heading(text) => format!("### {}", prose(text)),
            Block::Paragraph { label, text, .. } | Block::Line { label, text, .. } if !label.is_empty() => {
                format!("**{}** {}", escaped(label), prose(text))
            }
            Block::Paragraph { text, .. } | Block::Line { text, .. } | Block::Aside(text) => prose(text.trim_start()),
            Block::Item(text) => format!("- {}", prose(text)),
            Block::Code(text) => fenced("", std::slice::from_ref(text)),
            Block::Change(block) => change(block),
            Block::Table { header, rows } => table(header, rows.iter().map(|(_, cells)| cells.clone())),
            Block::Timeline(events) => {
                let rows =
                    events.iter().map(|event| vec![event.time.clone(), event.name.clone(), event.remark.clone()]);
                table(&["Created", "Render", ""].map(String::from), rows)
            }
            Block::Gap => continue,
        };
        let is_item =
            |block: &Block| matches!(block, Block::Item(_) | Block::Change(ChangeBlock { is_folded: true, .. }));
        let continues_list = is_item(block) && blocks.get(index + 1).is_some_and(is_item);
        out += &text;
        out += if continues_list { "\n" } else { "\n\n" };
    }
    format!("{}\n", out.trim_end())
}
