//! Quotes the line that a finding points at, with file contents and secrets masked.
//!
//! The file may not parse, so this works on lines and their indentation. A line that might be part of a secret is not
//! quoted at all.

use crate::content::resource;
use crate::content::secrets::{ContentMask, FileOnNode, LineExposure, MASK, SecretMasking};
use crate::model::words::truncate_with_ellipsis;

/// A line that is longer than this is minified JSON or a payload, and shows nothing useful.
const LONGEST_LINE: usize = 400;
const SHOWN_CHARACTERS: usize = 140;
/// The keys whose values are a file's content or a credential.
const CONTENT_KEYS: [&str; 4] = ["inline", "contents", "pullSecret", "auth"];
/// Below these keys a `source` is a file's content, however it is written.
const RESOURCE_KEYS: [&str; 4] = ["contents", "append", "keyFile", "ignition"];

/// Gives the excerpts of findings. They come file by file, so the analysis of the last file is kept.
pub struct ExcerptReader<'a> {
    secrets: SecretMasking,
    last_file: Option<ClassifiedFile<'a>>,
}

impl<'a> ExcerptReader<'a> {
    pub fn new(secrets: SecretMasking) -> Self {
        Self { secrets, last_file: None }
    }

    /// Returns line number `line` of `text` as a report may show it, or `None` if it may not be shown.
    pub fn quote_line(&mut self, text: &'a str, line: u32) -> Option<String> {
        let index = usize::try_from(line).ok()?.checked_sub(1)?;
        self.last_file.take_if(|file| !std::ptr::eq(file.text, text));
        let file = self.last_file.get_or_insert_with(|| ClassifiedFile::new(text));
        let shown = match self.secrets {
            SecretMasking::Shown => file.lines.get(index)?.text.to_owned(),
            SecretMasking::Masked => file.mask_line(file.lines.get(index)?)?,
            SecretMasking::AllMasked => return None,
        };
        Some(truncate_with_ellipsis(&shown, SHOWN_CHARACTERS)).filter(|shown| !shown.is_empty())
    }
}

/// A file's lines, each marked with what it is nested in.
struct ClassifiedFile<'a> {
    text: &'a str,
    lines: Vec<ClassifiedLine<'a>>,
    /// The file holds a Secret.
    is_secret: bool,
}

/// One trimmed line, and what its place in the file says about it.
#[derive(Clone, Copy, Default)]
struct ClassifiedLine<'a> {
    text: &'a str,
    /// The line belongs to a text that began further up, such as a file's content.
    is_inside_text: bool,
    /// The line is nested below one of [`RESOURCE_KEYS`].
    is_inside_resource: bool,
    /// The general search for secrets hides this line.
    is_hidden: bool,
}

impl<'a> ClassifiedLine<'a> {
    /// Returns the state that the more deeply indented lines below this one inherit.
    fn state_of_children(self) -> Self {
        let (key, value) = self.text.split_once(':').map_or(("", ""), |(key, value)| (bare_key(key), value.trim()));
        let is_block = value.starts_with(['|', '>']);
        let is_unit_text = key == "contents" && !matches!(value, "" | "{");
        let opens_text = matches!(key, "inline" | "source" | "pullSecret") || is_block || is_unit_text;
        Self {
            is_inside_text: self.is_inside_text || opens_text,
            is_inside_resource: self.is_inside_resource || RESOURCE_KEYS.contains(&key),
            ..self
        }
    }
}

impl<'a> ClassifiedFile<'a> {
    fn new(text: &'a str) -> Self {
        // Each enclosing line's indent and the state that it hands down, outermost first.
        let mut enclosing: Vec<(usize, ClassifiedLine<'_>)> = Vec::new();
        let mut lines = Vec::new();
        let mask = ContentMask::for_file(SecretMasking::Masked, &[FileOnNode::without_mode("", text.as_bytes())]);
        for (raw_line, exposure) in text.lines().zip(mask.line_exposures(text)) {
            // The key of a list's item stands after its dash.
            let indent = raw_line.len() - raw_line.trim_start_matches([' ', '\t', '-']).len();
            let is_blank = raw_line.trim().is_empty();
            while !is_blank && enclosing.last().is_some_and(|(outer_indent, _)| *outer_indent >= indent) {
                enclosing.pop();
            }
            let inherited = enclosing.last().map(|(_, state)| *state).unwrap_or_default();
            let is_hidden = matches!(exposure, LineExposure::Nothing | LineExposure::Key { .. });
            let line = ClassifiedLine { text: raw_line.trim(), is_hidden, ..inherited };
            if !is_blank {
                enclosing.push((indent, line.state_of_children()));
            }
            lines.push(line);
        }
        Self { text, lines, is_secret: mask.hides_whole_file() }
    }

    /// Returns the line with its secrets masked, or `None` if no part of it is known to be safe.
    fn mask_line(&self, line: &ClassifiedLine<'_>) -> Option<String> {
        let text = line.text;
        if line.is_inside_text || line.is_hidden || has_content_further_on(text) {
            return None;
        }
        let is_too_long = text.len() > LONGEST_LINE;
        if text == "---" {
            return Some(text.to_owned());
        }
        if is_too_long && text.starts_with('{') {
            return None;
        }
        let key_and_value = text.split_once(':');
        if let Some((key, value)) = key_and_value
            && self.holds_content(line, key, value)
        {
            return Some(format!("{key}: {}", mask_payload(value.trim())));
        }
        // A payload may hold spaces, so all that follows its header goes.
        if text.contains("data:") {
            return Some(mask_payload(text));
        }
        let has_key = key_and_value.is_some_and(|(key, _)| is_key(key));
        let is_item_or_bracket = text.starts_with("- ") || text.starts_with(['{', '}', '[', ']']);
        // Any other line is the rest of some value, perhaps of a wrapped secret.
        let is_recognised = has_key || is_item_or_bracket;
        if is_too_long || !is_recognised {
            return None;
        }
        Some(SecretMasking::Masked.mask_line(text))
    }

    /// Whether the value after `key` on this line is a file's content or a Secret's data.
    fn holds_content(&self, line: &ClassifiedLine<'_>, key: &str, value: &str) -> bool {
        let is_metadata = matches!(bare_key(key), "apiVersion" | "kind" | "name" | "namespace");
        let is_remote = resource::is_remote(value.trim_start_matches([' ', '"', '\'']));
        let is_embedded_source = bare_key(key) == "source" && line.is_inside_resource && !is_remote;
        let is_secret_data = self.is_secret && is_key(key) && !is_metadata;
        CONTENT_KEYS.contains(&bare_key(key)) || is_embedded_source || is_secret_data
    }
}

/// Whether a line in flow style or JSON holds a file's content, which may follow other keys there.
fn has_content_further_on(line: &str) -> bool {
    let parts: Vec<&str> = line.split(':').collect();
    line.contains('{') && parts.windows(2).any(|pair| colon_introduces_content(pair[0], pair[1]))
}

/// Whether a colon stands between a key and content that must be hidden, given the text on either side of it.
fn colon_introduces_content(before: &str, after: &str) -> bool {
    let last_word = before.rsplit([' ', '{', '[', ',']).find(|word| !word.is_empty()).unwrap_or_default();
    match bare_key(last_word) {
        // A file's contents is a map with a source, and a unit's is its text.
        "contents" => !after.trim_start().starts_with('{'),
        // A `data:` URL is masked later, and keeps its header.
        "source" => after.trim_start_matches([' ', '"', '\'']) != "data",
        "httpHeaders" => true,
        key => CONTENT_KEYS.contains(&key),
    }
}

/// Strips the dash, brace and quotes from around a key.
fn bare_key(key: &str) -> &str {
    key.trim_start_matches(['-', ' ', '{']).trim().trim_matches(['"', '\''])
}

fn is_key(key: &str) -> bool {
    bare_key(key).chars().all(|c| c.is_ascii_alphanumeric() || "._/-".contains(c))
}

/// Masks a value, but keeps the header of a `data:` URL and the marker of a block of text.
fn mask_payload(value: &str) -> String {
    const LONGEST_HEADER: usize = 60;
    if matches!(value, "" | "|" | "|-" | ">" | ">-") {
        return value.to_owned();
    }
    let Some(url_start) = value.find("data:") else { return MASK.to_owned() };
    let header_length = value[url_start..].find(',').map_or("data:".len(), |comma| (comma + 1).min(LONGEST_HEADER));
    let header_end = url_start + header_length;
    let is_payload_empty = value.get(header_end..).is_some_and(|rest| rest.trim_matches(['"', '\'', ',']).is_empty());
    if is_payload_empty {
        return value.to_owned();
    }
    format!("{}{MASK}", SecretMasking::Masked.mask_line(&value[..value.floor_char_boundary(header_end)]))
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
            assert_eq!(ExcerptReader::new(SecretMasking::Masked).quote_line(text, line).as_deref(), expected, "{text}");
        }
    }
}
