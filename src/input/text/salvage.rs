//! Finds the YAML or JSON inside a paste: between fences, indented, quoted, or among a terminal's prompts.
//!
//! Lines are blanked and never removed, so that line numbers stay true. Nothing that looks like part of a document is
//! ever dropped, because a broken file must stay an error.

use crate::content::terminal::without_terminal_codes;

/// Returns the text with everything around its documents blanked. Returns `None` if there is nothing to take away, or
/// if that would drop a part of a document.
pub fn salvage(text: &str) -> Option<String> {
    let plain = without_terminal_codes(text);
    let mut lines: Vec<String> = plain.lines().map(with_plain_indent).collect();
    if lines.iter().any(|line| is_fence(line)) {
        blank_outside_fences(&mut lines);
    }
    let blocks: Vec<String> = lines.split_mut(|line| line == FENCE).map(clean_block).collect::<Option<_>>()?;
    let is_json = blocks.iter().all(|block| block.trim().is_empty() || block.trim_start().starts_with('{'));
    let cleaned = blocks.join(if is_json { "\n" } else { "---\n" });
    (cleaned != text && !cleaned.trim().is_empty()).then_some(cleaned)
}

/// Replaces the line of an opening fence. No real line holds a NUL.
const FENCE: &str = "\0";

/// Blanks the closing fences and all lines outside fences, and puts [`FENCE`] in place of each opening one.
fn blank_outside_fences(lines: &mut [String]) {
    let mut is_inside = false;
    for line in lines {
        if is_fence(line) {
            is_inside = !is_inside;
            *line = if is_inside { FENCE.to_owned() } else { String::new() };
        } else if !is_inside {
            line.clear();
        }
    }
}

/// Whether the line opens or closes a block of code in Markdown or Jira.
fn is_fence(line: &str) -> bool {
    let line = line.trim_start_matches('>').trim();
    let has_jira_tag = line.starts_with("{code") || line.starts_with("{noformat");
    let is_jira = has_jira_tag && line.ends_with('}');
    is_jira || line.starts_with("```") || line.starts_with("~~~")
}

/// Returns the line with ordinary spaces for its indentation, which browsers turn into no-break spaces.
fn with_plain_indent(line: &str) -> String {
    let content = line.trim_start_matches([' ', '\u{a0}']);
    " ".repeat(line[..line.len() - content.len()].chars().count()) + content.trim_end_matches('\r')
}

fn is_document_start(line: &str) -> bool {
    let keys = ["apiVersion:", "kind:", "metadata:", "items:", "ignition:", "- apiVersion:"];
    matches!(line, "{" | "---") || ["{\"", "{ \""].iter().chain(&keys).any(|start| line.starts_with(start))
}

/// Whether a line could belong to a document.
fn may_belong_to_document(line: &str) -> bool {
    let line = line.trim_start_matches([' ', '\t', '>']).trim_start_matches("- ");
    if is_terminal_output(line) {
        return false;
    }
    line.starts_with(['"', '{', '}', ']']) || starts_with_yaml_key(line)
}

fn starts_with_yaml_key(line: &str) -> bool {
    let Some((key, rest)) = line.split_once(':') else { return false };
    let is_field_name =
        key.starts_with(|c: char| c.is_ascii_lowercase()) && key.chars().all(|c| c.is_ascii_alphanumeric());
    let is_space_after_colon = rest.is_empty() || rest.starts_with(' ');
    is_field_name && is_space_after_colon
}

/// Whether the line is empty, or is something that a shell or `oc debug` prints.
fn is_terminal_output(line: &str) -> bool {
    const STARTS: [&str; 13] = [
        "$",
        "%",
        "❯",
        "➜",
        "PS ",
        "sh-",
        "bash-",
        "Removing debug pod",
        "Starting pod/",
        "error: ",
        "warning: ",
        "Connection to ",
        "logout",
    ];
    let line = line.trim();
    line.is_empty() || line == "exit" || STARTS.iter().any(|start| line.starts_with(start)) || starts_with_prompt(line)
}

/// Whether the line begins with a prompt such as `[core@a ~]$` or `C:\Users\me>`.
fn starts_with_prompt(line: &str) -> bool {
    let Some((prompt, _)) = line.split_once(['$', '#', '%', '>']) else { return false };
    let names_host_or_drive = prompt.contains('@') || prompt.contains(":\\");
    let is_data = prompt.contains(": ") || prompt.contains('"');
    names_host_or_drive && !is_data
}

/// Returns one stretch of lines with everything around its document blanked, or `None` if that would drop too much.
fn clean_block(lines: &mut [String]) -> Option<String> {
    let Some(start) = lines.iter().position(|line| is_document_start(line[margin_length(line)..].trim_end())) else {
        return if has_document_lines(lines) { None } else { Some("\n".repeat(lines.len())) };
    };
    let (before, from_start) = lines.split_at(start);
    if has_document_lines(before) {
        return None;
    }
    let (margin, first_line) = from_start[0].split_at(margin_length(&from_start[0]));
    let document =
        if first_line.starts_with('{') { clean_json(from_start, margin)? } else { clean_yaml(from_start, margin)? };
    Some("\n".repeat(start) + &document)
}

/// Returns the JSON with which `lines` begin. JSON shows its own end, and a prompt may follow on the same line.
fn clean_json(lines: &[String], margin: &str) -> Option<String> {
    let unindented: Vec<&str> = lines.iter().map(|line| strip_margin(line, margin).unwrap_or(line)).collect();
    let text = unindented.join("\n");
    let (json, after) = text.split_at(json_end(&text)?);
    let has_more_data = after.lines().any(may_belong_to_document) || after.trim_start().starts_with(',');
    if has_more_data {
        return None;
    }
    Some(format!("{json}{}\n", "\n".repeat(after.matches('\n').count())))
}

/// Returns the YAML with which `lines` begin. It ends where the margin ends, or where a terminal's output begins.
fn clean_yaml(lines: &[String], margin: &str) -> Option<String> {
    let mut body: Vec<&str> = lines.iter().map_while(|line| strip_margin(line, margin)).collect();
    if has_document_lines(&lines[body.len()..]) {
        return None;
    }
    while body.last().is_some_and(|line| !line.starts_with(' ') && is_terminal_output(line)) {
        body.pop();
    }
    Some(body.join("\n") + &"\n".repeat(lines.len() - body.len() + 1))
}

fn has_document_lines(lines: &[String]) -> bool {
    lines.iter().any(|line| may_belong_to_document(line))
}

/// Returns the length of the indentation and the `>` marks with which a line begins.
fn margin_length(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t', '>']).len()
}

/// Returns the line without `margin`, or `None` if it lies outside the margin. A blank line is always inside.
fn strip_margin<'a>(line: &'a str, margin: &str) -> Option<&'a str> {
    let is_blank = line.trim_end() == margin.trim_end() || line.trim().is_empty();
    line.strip_prefix(margin).or(is_blank.then_some(""))
}

/// Returns where the last of the JSON objects with which `text` begins ends.
fn json_end(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<serde::de::IgnoredAny>();
    let mut end = None;
    while text[end.unwrap_or(0)..].trim_start().starts_with('{') && values.next()?.is_ok() {
        end = Some(values.byte_offset());
    }
    end
}

#[cfg(test)]
mod tests {
    use super::super::parse_documents;
    use super::*;

    const YAML: &str = "apiVersion: v1\nkind: A\ndata:\n  a: |\n    x\n\n    y\n";
    const JSON: &str = "{\n  \"apiVersion\": \"v1\", \"kind\": \"A\",\n  \"data\": {\"a\": \"x\\n\\ny\\n\"}\n}";

    fn with_margin(text: &str, margin: &str) -> String {
        text.lines().map(|line| format!("{margin}{line}").trim_end().to_owned() + "\n").collect()
    }

    #[test]
    fn pastes_give_the_clean_document_on_its_own_line() {
        for (pasted, line) in [
            (
                format!(
                    "Starting pod/a-debug ...\r\nTo use host binaries, run `chroot /host`\r\n{JSON}\r\nRemoving debug pod ...\r\n"
                ),
                4,
            ),
            (format!("sh-4.4# cat a.json\n{JSON}sh-4.4# exit\n"), 3),
            (format!("[core@a ~]$ oc get a -o yaml\n{YAML}[core@a ~]$ "), 2),
            (format!("See this:\n```yaml\n{YAML}```\nThanks!\n"), 3),
            (format!("{{code:json}}\n{JSON}\n{{code}}\n"), 3),
            (format!("Here it is:\n\n{}\nAny idea?\n", with_margin(YAML, "    ")), 3),
            (format!("They wrote\n{}", with_margin(YAML, "> ")), 2),
            (with_margin(YAML, "\t"), 1),
            (format!("\x1b[1m$ cat a\x1b[0m\n{}", YAML.replace("  ", "\u{a0} ")), 2),
        ] {
            let found = parse_documents(&salvage(&pasted).unwrap());
            assert_eq!(found.errors, [], "{pasted}");
            let tree = found.trees.iter().find(|tree| !tree.is_null()).unwrap();
            assert_eq!((tree, tree.line), (&parse_documents(YAML).trees[0], line), "{pasted}");
        }
    }

    #[test]
    fn broken_documents_stay_broken() {
        for broken in [
            format!("spec:\n  a: [\n{YAML}"),
            format!("{YAML}this is not yaml\n"),
            format!("{JSON},\n\"b\": 1}}\n"),
            format!("{JSON}\n{{\"b\": "),
            format!("{}status: {{}}\n", with_margin(YAML, "  ")),
        ] {
            assert!(salvage(&broken).is_none_or(|text| !parse_documents(&text).errors.is_empty()), "{broken}");
        }
    }
}
