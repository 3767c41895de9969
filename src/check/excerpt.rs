//! The line that a finding points at, safe to show.

use crate::content::payload;
use crate::content::secrets::{self, Exposure, MASK, Secrets};
use crate::model::words::clipped;

/// Past this a line is minified JSON or a payload, and shows nothing useful.
const LONGEST_LINE: usize = 400;
const SHOWN_CHARACTERS: usize = 140;
const CONTENT_KEYS: [&str; 4] = ["inline", "contents", "pullSecret", "auth"];
/// Below these a `source` is a file's content, however it is written.
const RESOURCE_KEYS: [&str; 4] = ["contents", "append", "keyFile", "ignition"];

/// Findings come file by file, so a file's outline is kept for the next.
pub struct Excerpts<'a> {
    secrets: Secrets,
    last: Option<Outline<'a>>,
}

impl<'a> Excerpts<'a> {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, last: None }
    }

    pub fn of(&mut self, text: &'a str, line: u32) -> Option<String> {
        let index = usize::try_from(line).ok()?.checked_sub(1)?;
        self.last.take_if(|outline| !std::ptr::eq(outline.text, text));
        let outline = self.last.get_or_insert_with(|| Outline::of(text));
        let shown = match self.secrets {
            Secrets::Shown => outline.lines.get(index)?.text.to_owned(),
            Secrets::Masked => outline.masked(outline.lines.get(index)?)?,
            Secrets::AllMasked => return None,
        };
        Some(clipped(&shown, SHOWN_CHARACTERS)).filter(|shown| !shown.is_empty())
    }
}

struct Outline<'a> {
    text: &'a str,
    lines: Vec<Line<'a>>,
    /// The file holds a Secret.
    is_secret: bool,
}

#[derive(Clone, Copy, Default)]
struct Line<'a> {
    text: &'a str,
    /// It belongs to a text that began further up, such as a file's content.
    is_inside_text: bool,
    is_inside_resource: bool,
    is_hidden: bool,
}

impl<'a> Line<'a> {
    /// The state of the lines below this one that are indented more.
    fn inner(self) -> Self {
        let (key, value) = self.text.split_once(':').map_or(("", ""), |(key, value)| (bare(key), value.trim()));
        let opens_text = matches!(key, "inline" | "source" | "pullSecret")
            || value.starts_with(['|', '>'])
            || key == "contents" && !matches!(value, "" | "{");
        Self {
            is_inside_text: self.is_inside_text || opens_text,
            is_inside_resource: self.is_inside_resource || RESOURCE_KEYS.contains(&key),
            ..self
        }
    }
}

impl<'a> Outline<'a> {
    fn of(text: &'a str) -> Self {
        let mut above: Vec<(usize, Line<'_>)> = Vec::new();
        let lines = text.lines().zip(secrets::exposures(text)).map(|(whole, exposure)| {
            // The key of a list's item stands after its dash.
            let indent = whole.len() - whole.trim_start_matches([' ', '\t', '-']).len();
            let is_blank = whole.trim().is_empty();
            while above.pop_if(|(outer, _)| !is_blank && *outer >= indent).is_some() {}
            let inherited = above.last().map(|(_, inner)| *inner).unwrap_or_default();
            let line = Line { text: whole.trim(), is_hidden: exposure == Exposure::Hidden, ..inherited };
            if !is_blank {
                above.push((indent, line.inner()));
            }
            line
        });
        Self { text, lines: lines.collect(), is_secret: Secrets::Masked.hides_file("", text.as_bytes()) }
    }

    fn masked(&self, line: &Line<'_>) -> Option<String> {
        let whole = line.text;
        if line.is_inside_text || line.is_hidden || has_content_further_on(whole) {
            return None;
        }
        match whole.split_once(':') {
            _ if whole == "---" => Some(whole.to_owned()),
            _ if whole.starts_with('{') && whole.len() > LONGEST_LINE => None,
            Some((key, value)) if self.holds_content(line, key, value) => {
                Some(format!("{key}: {}", without_payload(value.trim())))
            }
            // A payload may hold spaces, so all that follows its header goes.
            _ if whole.contains("data:") => Some(without_payload(whole)),
            _ if whole.len() > LONGEST_LINE => None,
            Some((key, _)) if is_key(key) => Some(Secrets::Masked.line(whole)),
            _ if whole.starts_with("- ") || whole.starts_with(['{', '}', '[', ']']) => {
                Some(Secrets::Masked.line(whole))
            }
            // Neither a key nor an item: the rest of some value, perhaps of a wrapped secret.
            _ => None,
        }
    }

    fn holds_content(&self, line: &Line<'_>, key: &str, value: &str) -> bool {
        let is_metadata = matches!(bare(key), "apiVersion" | "kind" | "name" | "namespace");
        let is_remote = payload::is_remote(value.trim_start_matches([' ', '"', '\'']));
        CONTENT_KEYS.contains(&bare(key))
            || bare(key) == "source" && line.is_inside_resource && !is_remote
            || is_key(key) && !is_metadata && self.is_secret
    }
}

/// In flow style and in JSON, a file's content may follow other keys on one line.
fn has_content_further_on(line: &str) -> bool {
    let parts: Vec<&str> = line.split(':').collect();
    let is_content = |pair: &[&str]| {
        let key = bare(pair[0].rsplit([' ', '{', '[', ',']).find(|word| !word.is_empty()).unwrap_or_default());
        // A file's contents is a map with a source, and a unit's is its text.
        let value = pair[1].trim_start_matches([' ', '"', '\'']);
        CONTENT_KEYS.contains(&key) && !(key == "contents" && pair[1].trim_start().starts_with('{'))
            || key == "source" && value != "data"
            || key == "httpHeaders"
    };
    line.contains('{') && parts.windows(2).any(is_content)
}

fn bare(key: &str) -> &str {
    key.trim_start_matches(['-', ' ', '{']).trim().trim_matches(['"', '\''])
}

fn is_key(key: &str) -> bool {
    bare(key).chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c))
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
            ("contents:\n  source: hunter2", 2, Some("source: <masked>")),
            ("append:\n- source: hunter2", 2, Some("- source: <masked>")),
            ("contents:\n  source: https://a.example/b", 2, Some("source: https://a.example/b")),
            ("- source: quay.io/a\n  mirrors: []", 1, Some("- source: quay.io/a")),
            ("- contents: |\n    a\n  name: b", 3, Some("name: b")),
            ("- {path: /a, contents: {source: hunter2}}", 1, None),
            ("httpHeaders:\n- name: a\n  value: hunter2", 3, None),
            ("inline: |\n  a:\n    b: hunter2", 3, None),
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
            assert_eq!(Excerpts::new(Secrets::Masked).of(text, line).as_deref(), expected, "{text}");
        }
    }
}
