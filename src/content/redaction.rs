//! This file recognises the signs that a tool has removed or masked part of a config before it was shared.
//!
//! Such a sign is only ever used to explain a hash that does not match. A config that hashes to its name is complete,
//! whatever it seems to hold.

use crate::model::data_url::{DataUrl, DataUrlEncoding};
use crate::model::ignition::{FILES, USERS};
use crate::model::tree::JsonTree;

/// The shortest run of X that is taken for a mask. Shorter runs occur by chance.
const MASK_RUN: &str = "XXXXXX";
/// A run of X in a template for a temporary name, or by chance in base64, is no longer than this.
const LONGEST_INNOCENT_RUN: usize = 12;
/// On a line that calls one of these, a run of X is a template for a temporary name.
const TEMPORARY_FILE_MAKERS: [&str; 3] = ["mktemp", "mkstemp", "mkdtemp"];
/// A line that runs one of these tools or calls one of [`TEXT_FUNCTIONS`] may name a placeholder in order to write or
/// find it.
const TEXT_TOOLS: [&str; 4] = ["sed", "awk", "perl", "grep"];
const TEXT_FUNCTIONS: [&str; 2] = ["sub(", "replace("];
/// The beginnings of the numbered placeholders that must-gather-clean writes for addresses and domains.
const NUMBERED_PLACEHOLDERS: [&str; 4] = ["x-ipv4-0", "x-ipv6-0", "x-mac-0", "domain00000"];
/// Placeholders that people also write in comments and scripts. They count only where they replace a value.
const PLACEHOLDER_WORDS: [(&str, RedactionKind); 5] = [
    ("REDACTED", RedactionKind::Marked),
    ("<redacted>", RedactionKind::Marked),
    ("xxx.xxx.xxx.xxx", RedactionKind::Obfuscated),
    ("xx:xx:xx:xx:xx:xx", RedactionKind::Obfuscated),
    ("obfuscated.com", RedactionKind::Obfuscated),
];

/// The way in which part of a config was removed or masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum RedactionKind {
    #[error("mco-sanitize replaced its contents by their lengths")]
    Sanitised,
    #[error("its files and users were stripped, as in an Insights archive")]
    Stripped,
    #[error("text in it was masked with runs of X")]
    Masked,
    #[error("must-gather-clean replaced addresses or domains in it")]
    Obfuscated,
    #[error("text in it was replaced by REDACTED")]
    Marked,
}

/// Returns whether this is the map that mco-sanitize leaves in place of a value.
pub fn is_sanitised(tree: &JsonTree) -> bool {
    tree.find("_REDACTED").is_some()
}

/// Returns whether Insights removed the list at the route `list` from the Ignition config in a MachineConfig's `spec`.
///
/// Insights sets both the files and the users to null, which the operator never writes. One null list alone is just an
/// empty key in somebody's YAML, unless the config names its OS image as a render does.
pub fn is_stripped(spec: &JsonTree, list: &str) -> bool {
    if !is_explicit_null(spec, list) {
        return false;
    }
    let are_both_null = is_explicit_null(spec, FILES) && is_explicit_null(spec, USERS);
    let looks_like_render = spec.get("osImageURL").non_empty().is_some();
    are_both_null || looks_like_render
}

/// Returns whether a list of the Ignition config, such as `storage.files`, is present and set to null.
fn is_explicit_null(spec: &JsonTree, list: &str) -> bool {
    let (parent, key) = list.split_once('.').unwrap_or((list, ""));
    spec.get("config").get(parent).find(key).is_some_and(JsonTree::is_null)
}

/// Looks for signs of redaction in the spec of a MachineConfig.
pub fn detect_in_spec(spec: &JsonTree) -> Option<RedactionKind> {
    if is_stripped(spec, FILES) || is_stripped(spec, USERS) {
        Some(RedactionKind::Stripped)
    } else {
        detect_in_tree(spec)
    }
}

/// Looks for signs of redaction anywhere in `tree`, also inside its `data:` URLs.
pub fn detect_in_tree(tree: &JsonTree) -> Option<RedactionKind> {
    let sanitised = tree.search(&mut |tree| is_sanitised(tree).then_some(RedactionKind::Sanitised));
    sanitised.or_else(|| tree.search(&mut |tree| detect_in_string(tree.as_str()?)))
}

/// Looks for signs of redaction in a string and, if it is a `data:` URL, in what it decodes to.
fn detect_in_string(text: &str) -> Option<RedactionKind> {
    let Ok(url) = DataUrl::parse(text) else { return detect_in_text(text) };
    let Ok(decoded) = url.decode() else { return detect_in_text(text) };
    match url.encoding {
        DataUrlEncoding::Percent => detect_in_text(&String::from_utf8_lossy(&decoded)),
        // A tool may have masked the base64 itself, or the text before it was encoded.
        DataUrlEncoding::Base64 => detect_in_text(text).or_else(|| detect_in_text(str::from_utf8(&decoded).ok()?)),
    }
}

/// Looks for masks and placeholders in plain text.
pub fn detect_in_text(text: &str) -> Option<RedactionKind> {
    if text.contains(MASK_RUN) && text.lines().any(has_masked_word) {
        return Some(RedactionKind::Masked);
    }
    for (word, redaction) in PLACEHOLDER_WORDS {
        if text.contains(word) && text.lines().any(|line| replaces_a_value(word, line)) {
            return Some(redaction);
        }
    }
    let has_numbered_placeholder = NUMBERED_PLACEHOLDERS.iter().any(|placeholder| text.contains(placeholder));
    has_numbered_placeholder.then_some(RedactionKind::Obfuscated)
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Returns whether `word` takes the place of a value in `line`. It does not if it is part of a longer name, of a
/// comment, or of a command that itself redacts.
fn replaces_a_value(word: &str, line: &str) -> bool {
    contains_whole_word(line, word) && !is_comment(line) && !processes_text(line)
}

fn contains_whole_word(line: &str, word: &str) -> bool {
    // A word in brackets, such as `<redacted>`, has its own boundaries.
    if !word.starts_with(is_word_character) {
        return line.contains(word);
    }
    line.match_indices(word).any(|(start, _)| {
        let before = &line[..start];
        let after = &line[start + word.len()..];
        !before.ends_with(is_word_character) && !after.starts_with(is_word_character)
    })
}

/// Returns whether a line of a script searches or replaces text.
fn processes_text(line: &str) -> bool {
    line.split([' ', '\t', '|', '(', '/']).any(|token| TEXT_TOOLS.contains(&token))
        || TEXT_FUNCTIONS.iter().any(|function| line.contains(function))
}

/// Returns whether `line` has a run of X that nothing but masking explains.
fn has_masked_word(line: &str) -> bool {
    if !line.contains(MASK_RUN) || TEMPORARY_FILE_MAKERS.iter().any(|maker| line.contains(maker)) {
        return false;
    }
    let words = line.split(|c: char| c.is_whitespace() || "=\"'(),".contains(c));
    words.filter(|word| word.contains(MASK_RUN)).any(|word| !is_innocent_run(word, line))
}

/// Returns whether the run of X in `word` is a ruler in a comment, a template for a name, or chance in base64.
fn is_innocent_run(word: &str, line: &str) -> bool {
    let is_ruler = is_comment(line) && word.chars().all(|c| "X#;".contains(c));
    if is_ruler {
        return true;
    }
    let longest_run = word.split(|c| c != 'X').map(str::len).max().unwrap_or(0);
    if longest_run > LONGEST_INNOCENT_RUN {
        return false;
    }
    is_name_template(word) || is_base64(word)
}

/// Returns whether `word` is a template for a temporary name, such as `/run/a.XXXXXX`. That is a path whose last part
/// has a stem before the run of X, and at most an extension after it.
fn is_name_template(word: &str) -> bool {
    let name = crate::model::paths::file_name(word);
    let Some((stem, rest)) = name.split_once(MASK_RUN) else { return false };
    let after_run = rest.trim_start_matches('X');
    let is_path = word.starts_with(['/', '$', '.', '~', '%']) && word.contains('/');
    let names_a_file = is_path || stem.contains("tmp");
    let has_plausible_start = !stem.is_empty() || word.contains("/tmp/");
    let has_plausible_end = after_run.is_empty() || after_run.starts_with('.');
    names_a_file && has_plausible_start && has_plausible_end
}

/// Returns whether `word` looks like a full line of base64, as in a certificate.
fn is_base64(word: &str) -> bool {
    word.len() >= 60 && word.chars().all(|c| c.is_ascii_alphanumeric() || c == '+' || c == '/')
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tree;

    #[test]
    fn each_tool_is_recognised_and_mktemp_is_not() {
        for (config, expected) in [
            ("{storage: {files: null}, passwd: {users: null}}", Some(RedactionKind::Stripped)),
            ("{storage: {files: null}}", None),
            ("{a: [{contents: {_REDACTED: x, length: 3}}]}", Some(RedactionKind::Sanitised)),
            ("{a: 'data:,host%3DXXXXXXXXXXXX'}", Some(RedactionKind::Masked)),
            ("{a: 'data:,%22auth%22%3A%22REDACTED%22'}", Some(RedactionKind::Marked)),
            ("{a: 'server x-ipv4-0000000001-x'}", Some(RedactionKind::Obfuscated)),
            ("{a: 'data:,d%3D%24(mktemp%20-d%20a-XXXXXXXXXX)%0A'}", None),
        ] {
            assert_eq!(detect_in_spec(&tree(&format!("config: {config}"))), expected, "{config}");
        }
    }

    #[test]
    fn what_only_looks_like_a_mark_is_none() {
        let in_base64 = format!("{0}XXXXXX{0}", "MIIDdzCCAl+gAwIBAgIEAgAAuTANB");
        for text in [
            "PATTERN=/run/a.XXXXXX",
            "t=\"${TMPDIR}/report-XXXXXXXX.txt\"",
            "name=tmp.XXXXXXXXXX",
            "# XXXXXXXXXXXXXXXXXXXXXXXX",
            &in_base64,
            "sed -i 's/token=.*/token=REDACTED/' log",
            "KEEP_UNREDACTED=1",
            "# the address, as xxx.xxx.xxx.xxx",
        ] {
            assert_eq!(detect_in_text(text), None, "{text}");
        }
        for text in [
            "ExecStart=/usr/bin/XXXXXXX",
            "url=https://api.lab.XXXXXXXX:6443/readyz",
            "host=api-int.XXXXXXXX",
            "dir=/var/a.XXXXXXXXXXXXXXXXXXXX",
            "# from api.XXXXXXXXXX",
            "password: <redacted>",
            "host=sub.REDACTED.com",
            "server xxx.xxx.xxx.xxx iburst",
        ] {
            assert!(detect_in_text(text).is_some(), "{text}");
        }
    }
}
