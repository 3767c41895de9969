//! This file writes a page as Markdown, for a ticket or a pull request. Text from an input is escaped, so that it
//! cannot become markup.

use super::{BEFORE_AND_AFTER, ChangeBlock, PageBlock, sign, split_code_spans};

/// Whether punctuation at `index` could begin a list or underline a heading, because only an indent and digits come
/// before it. A Markdown list number has at most nine digits, so a later position is safe.
fn may_start_block(text: &str, index: usize) -> bool {
    index < 12 && text[..index].trim_start().bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `text` begins with a slash and one word, as a command to a review bot does and a longer path does not.
fn is_slash_command(text: &str) -> bool {
    text.split(' ').next().is_some_and(|word| word.len() > 1 && word.matches('/').count() == 1)
}

/// Escapes `text` so that no Markdown reader takes it for markup, a link, a mention or HTML.
fn escape(text: &str) -> String {
    let mut out = String::new();
    for (index, character) in text.char_indices() {
        match character {
            '<' => out += "&lt;",
            '>' => out += "&gt;",
            '&' => out += "&amp;",
            '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '#' | '!' | '@' | '$' => out.extend(['\\', character]),
            ':' if text[index..].starts_with("://") => out += "\\:",
            // GitLab and Prow obey a line of a comment that begins like `/merge`.
            '/' if text[..index].trim_start().is_empty() && is_slash_command(&text[index..]) => out += "\\/",
            '.' if text[..index].ends_with("www") => out += "\\.",
            '-' | '+' | '=' | '.' | ')' if may_start_block(text, index) => out.extend(['\\', character]),
            _ => out.push(character),
        }
    }
    out
}

/// Writes `text` as a code span. Text that could break out of the span or of a table cell is escaped instead.
fn inline_code(text: &str) -> String {
    if text.is_empty() || text.contains(['`', '<', '|']) { escape(text) } else { format!("`{text}`") }
}

/// Writes prose, in which text between backticks is code.
fn prose(text: &str) -> String {
    split_code_spans(text)
        .into_iter()
        .map(|span| if span.is_code { inline_code(span.text) } else { escape(span.text) })
        .collect()
}

/// Writes a fenced code block. The fence is longer than any run of backticks inside, so no line can close it.
fn code_fence(language: &str, lines: &[String]) -> String {
    let longest_run = lines.iter().flat_map(|line| line.split(|c| c != '`')).map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", lines.join("\n"))
}

fn write_table(header: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let mut lines = vec![line(header.to_vec()), line(vec!["---".to_owned(); header.len()])];
    for cells in rows {
        lines.push(line(cells.iter().map(|cell| prose(cell)).collect()));
    }
    lines.join("\n")
}

/// Writes a change as a bold title with a `diff` block, or as a list item if it is folded.
fn write_change(change: &ChangeBlock) -> String {
    let title = format!(
        "**{} {}**: {}",
        escape(&sign(change.op).to_string()),
        inline_code(&change.target),
        escape(&change.summary)
    );
    if change.is_folded {
        return format!("- {title}");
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
    let mut parts = vec![title];
    if !lines.is_empty() {
        parts.push(code_fence("diff", &lines));
    }
    parts.extend(change.remarks.iter().map(|remark| prose(remark)));
    parts.join("\n\n")
}

fn is_list_item(block: &PageBlock) -> bool {
    matches!(block, PageBlock::Item(_) | PageBlock::Change(ChangeBlock { is_folded: true, .. }))
}

pub fn write(blocks: &[PageBlock]) -> String {
    let mut out = String::new();
    for (index, block) in blocks.iter().enumerate() {
        let text = match block {
            PageBlock::Verdict(_, text) => format!("## {}", prose(text)),
            PageBlock::Heading(text) => format!("### {}", prose(text)),
            PageBlock::Paragraph { label, text, .. } | PageBlock::Line { label, text, .. } if !label.is_empty() => {
                format!("**{}** {}", escape(label), prose(text))
            }
            PageBlock::Paragraph { text, .. } | PageBlock::Line { text, .. } | PageBlock::Aside(text) => {
                prose(text.trim_start())
            }
            PageBlock::Item(text) => format!("- {}", prose(text)),
            PageBlock::Code(text) => code_fence("", std::slice::from_ref(text)),
            PageBlock::Change(block) => write_change(block),
            PageBlock::Table { header, rows } => write_table(header, rows.iter().map(|(_, cells)| cells.clone())),
            PageBlock::Timeline(events) => {
                let rows =
                    events.iter().map(|event| vec![event.time.clone(), event.name.clone(), event.remark.clone()]);
                write_table(&["Created", "Render", ""].map(String::from), rows)
            }
            PageBlock::Gap => continue,
        };
        let continues_list = is_list_item(block) && blocks.get(index + 1).is_some_and(is_list_item);
        out += &text;
        out += if continues_list { "\n" } else { "\n\n" };
    }
    format!("{}\n", out.trim_end())
}
