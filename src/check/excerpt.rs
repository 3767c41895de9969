//! The line that a finding points at, safe to show.

use crate::content::secrets::{MASK, Secrets};
use crate::model::words::clipped;

/// Past this a line is minified JSON or a payload, and shows nothing useful.
const LONGEST_LINE: usize = 400;
const SHOWN_CHARACTERS: usize = 140;
const CONTENT_KEYS: [&str; 4] = ["inline", "contents", "pullSecret", "auth"];

pub fn excerpt(text: &str, line: u32, secrets: Secrets) -> Option<String> {
    let index = usize::try_from(line).ok()?.checked_sub(1)?;
    let whole = text.lines().nth(index)?.trim();
    let shown = match whole.split_once(':') {
        _ if secrets == Secrets::Shown => whole.to_owned(),
        _ if whole.is_empty() || whole == "---" => whole.to_owned(),
        _ if whole.starts_with('{') && whole.len() > LONGEST_LINE || is_inside_text(text, index) => return None,
        _ if has_content_further_on(whole) => return None,
        Some((key, value)) if holds_content(key, text) => format!("{key}: {}", without_payload(value.trim())),
        // A payload may hold spaces, so all that follows its header goes.
        _ if whole.contains("data:") => without_payload(whole),
        _ if whole.len() > LONGEST_LINE => return None,
        Some((key, _)) if is_key(key) => secrets.line(whole),
        _ if whole.starts_with("- ") || whole.starts_with(['{', '}', '[', ']']) => secrets.line(whole),
        // Neither a key nor an item: the rest of some value, perhaps of a wrapped secret.
        _ => return None,
    };
    Some(clipped(&shown, SHOWN_CHARACTERS)).filter(|shown| !shown.is_empty())
}

/// In flow style and in JSON, a file's content may follow other keys on one line.
fn has_content_further_on(line: &str) -> bool {
    let parts: Vec<&str> = line.split(':').collect();
    let is_content = |pair: &[&str]| {
        let key = bare(pair[0].rsplit([' ', '{', '[', ',']).find(|word| !word.is_empty()).unwrap_or_default());
        // A file's contents is a map with a source, and a unit's is its text.
        CONTENT_KEYS.contains(&key) && !(key == "contents" && pair[1].trim_start().starts_with('{'))
    };
    line.contains('{') && parts.windows(2).any(is_content)
}

fn bare(key: &str) -> &str {
    key.trim_start_matches(['-', ' ', '{']).trim().trim_matches(['"', '\''])
}

fn is_key(key: &str) -> bool {
    bare(key).chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c))
}

fn holds_content(key: &str, text: &str) -> bool {
    let is_metadata = matches!(bare(key), "apiVersion" | "kind" | "name" | "namespace");
    CONTENT_KEYS.contains(&bare(key)) || is_key(key) && !is_metadata && Secrets::Masked.hides_file("", text.as_bytes())
}

fn without_payload(value: &str) -> String {
    match value
        .find("data:")
        .map(|start| start + value[start..].find(',').map_or("data:".len(), |comma| (comma + 1).min(60)))
    {
        _ if matches!(value, "" | "|" | "|-" | ">" | ">-") => value.to_owned(),
        Some(end) if value.get(end..).is_some_and(|rest| rest.trim_matches(['"', '\'', ',']).is_empty()) => {
            value.to_owned()
        }
        Some(end) => format!("{}{MASK}", Secrets::Masked.line(&value[..value.floor_char_boundary(end)])),
        None => MASK.to_owned(),
    }
}

/// Whether the line belongs to the value of a key that holds a file's content.
fn is_inside_text(text: &str, index: usize) -> bool {
    let lines: Vec<&str> = text.lines().take(index + 1).collect();
    let indent = |line: &str| line.len() - line.trim_start().len();
    let parent =
        lines[..index].iter().rev().find(|line| !line.trim().is_empty() && indent(line) < indent(lines[index]));
    parent.and_then(|line| line.split_once(':')).is_some_and(|(key, value)| {
        matches!(bare(key), "inline" | "source" | "pullSecret")
            || bare(key) == "contents" && !value.trim().is_empty() && value.trim() != "{"
    }) || Secrets::Masked.hidden_lines(&lines.join("\n")).get(index) == Some(&true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn payloads_and_secrets_stay_out() {
        for (text, line, expected) in [
            ("mode: 644", 1, Some("mode: 644")),
            ("  source: data:,user hunter2", 1, Some("source: data:,<masked>")),
            ("source: 'data:;base64,'", 1, Some("source: 'data:;base64,'")),
            ("source: data:hunter2", 1, Some("source: data:<masked>")),
            ("inline: hunter2", 1, Some("inline: <masked>")),
            ("files: [{path: /a, contents: {inline: hunter2}}]", 1, None),
            (r#"{"name": "a.service", "contents" : "hunter2"}"#, 1, None),
            ("{name: a.service, contents: source hunter2}", 1, None),
            ("- {contents: {source: 'data:,hunter2'}}", 1, Some("- {contents: {source: 'data:,<masked>")),
            ("source: data:;base64,YQ\nhunter2==", 2, None),
            ("inline: |\n  a: hunter2", 2, None),
            ("kind: Secret\ndata:\n  a: hunter2", 3, Some("a: <masked>")),
            (
                "httpProxy: http://me:hunter2@proxy.example.com",
                1,
                Some("httpProxy: http://me:<masked>@proxy.example.com"),
            ),
        ] {
            assert_eq!(excerpt(text, line, Secrets::Masked).as_deref(), expected, "{text}");
        }
    }
}
