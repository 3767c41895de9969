//! Signs that a tool has removed or masked part of a config.
//!
//! They are only ever an excuse for a hash that does not match: a config that hashes to its name is whole.

use crate::model::data_url::{DataUrl, Encoding};
use crate::model::ignition::{FILES, USERS};
use crate::model::tree::Tree;

/// Shorter runs occur by chance.
const MASK_RUN: &str = "XXXXXX";
/// Templates for temporary names, and runs that base64 has by chance, are no longer than this.
const LONGEST_INNOCENT_RUN: usize = 12;
const TEMPORARY_FILE_MAKERS: [&str; 3] = ["mktemp", "mkstemp", "mkdtemp"];
/// A line that runs one of these names a mark in order to write or find it.
const TEXT_TOOLS: [&str; 4] = ["sed", "awk", "perl", "grep"];
const TEXT_FUNCTIONS: [&str; 2] = ["sub(", "replace("];
/// must-gather-clean numbers what it replaces.
const NUMBERED_STAND_INS: [&str; 4] = ["x-ipv4-0", "x-ipv6-0", "x-mac-0", "domain00000"];
/// These are also how people write a format down.
const WORDS: [(&str, Redaction); 5] = [
    ("REDACTED", Redaction::Marked),
    ("<redacted>", Redaction::Marked),
    ("xxx.xxx.xxx.xxx", Redaction::Obfuscated),
    ("xx:xx:xx:xx:xx:xx", Redaction::Obfuscated),
    ("obfuscated.com", Redaction::Obfuscated),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Redaction {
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

/// Whether this is the map that mco-sanitize leaves in place of a value.
pub fn is_sanitised(tree: &Tree) -> bool {
    tree.find("_REDACTED").is_some()
}

/// Insights sets both the files and the users to null, which the operator never writes. One of them alone is an empty
/// key in somebody's YAML, unless the config names its OS image as a render does.
pub fn is_stripped(spec: &Tree, list: &str) -> bool {
    let is_null = |list: &str| {
        let (parent, key) = list.split_once('.').unwrap_or((list, ""));
        spec.get("config").get(parent).find(key).is_some_and(Tree::is_null)
    };
    is_null(list) && (is_null(FILES) && is_null(USERS) || spec.get("osImageURL").non_empty().is_some())
}

pub fn of_spec(spec: &Tree) -> Option<Redaction> {
    if is_stripped(spec, FILES) || is_stripped(spec, USERS) { Some(Redaction::Stripped) } else { of_tree(spec) }
}

pub fn of_tree(tree: &Tree) -> Option<Redaction> {
    let sanitised = tree.search(&mut |tree| is_sanitised(tree).then_some(Redaction::Sanitised));
    sanitised.or_else(|| tree.search(&mut |tree| of_string(tree.as_str()?)))
}

fn of_string(text: &str) -> Option<Redaction> {
    let url = DataUrl::parse(text).ok();
    let decoded = url.and_then(|url| url.decode().ok());
    match (url.map(|url| url.encoding), decoded) {
        (Some(Encoding::Percent), Some(bytes)) => of_text(&String::from_utf8_lossy(&bytes)),
        (_, Some(bytes)) => of_text(text).or_else(|| of_text(str::from_utf8(&bytes).ok()?)),
        (_, None) => of_text(text),
    }
}

pub fn of_text(text: &str) -> Option<Redaction> {
    if text.contains(MASK_RUN) && text.lines().any(is_masked) {
        return Some(Redaction::Masked);
    }
    let word = WORDS.iter().find(|(word, _)| text.contains(word) && text.lines().any(|line| stands_in(word, line)));
    match word {
        Some((_, redaction)) => Some(*redaction),
        None if NUMBERED_STAND_INS.iter().any(|mark| text.contains(mark)) => Some(Redaction::Obfuscated),
        None => None,
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', ';'])
}

fn is_word_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether `word` takes the place of a value, and is not part of a name, of prose or of a script that redacts.
fn stands_in(word: &str, line: &str) -> bool {
    let is_whole = |(start, _): (usize, &str)| {
        !word.starts_with(is_word_character)
            || !line[..start].ends_with(is_word_character) && !line[start + word.len()..].starts_with(is_word_character)
    };
    line.match_indices(word).any(is_whole)
        && !is_comment(line)
        && !line.split([' ', '\t', '|', '(', '/']).any(|token| TEXT_TOOLS.contains(&token))
        && !TEXT_FUNCTIONS.iter().any(|function| line.contains(function))
}

fn is_masked(line: &str) -> bool {
    if !line.contains(MASK_RUN) || TEMPORARY_FILE_MAKERS.iter().any(|maker| line.contains(maker)) {
        return false;
    }
    let words = line.split(|c: char| c.is_whitespace() || "=\"'(),".contains(c));
    words.filter(|word| word.contains(MASK_RUN)).any(|word| {
        let longest = word.split(|c| c != 'X').map(str::len).max().unwrap_or(0);
        let is_ornament = is_comment(line) && word.chars().all(|c| "X#;".contains(c));
        !is_ornament && (longest > LONGEST_INNOCENT_RUN || !is_name_template(word) && !is_base64(word))
    })
}

/// `/run/a.XXXXXX`: a path whose last part has a stem of its own before the run, and at most an extension after it.
fn is_name_template(word: &str) -> bool {
    let name = crate::model::paths::file_name(word);
    let Some((stem, rest)) = name.split_once(MASK_RUN) else { return false };
    let after = rest.trim_start_matches('X');
    let is_path = word.starts_with(['/', '$', '.', '~', '%']) && word.contains('/') || stem.contains("tmp");
    is_path && (!stem.is_empty() || word.contains("/tmp/")) && (after.is_empty() || after.starts_with('.'))
}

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
            ("{storage: {files: null}, passwd: {users: null}}", Some(Redaction::Stripped)),
            ("{storage: {files: null}}", None),
            ("{a: [{contents: {_REDACTED: x, length: 3}}]}", Some(Redaction::Sanitised)),
            ("{a: 'data:,host%3DXXXXXXXXXXXX'}", Some(Redaction::Masked)),
            ("{a: 'data:,%22auth%22%3A%22REDACTED%22'}", Some(Redaction::Marked)),
            ("{a: 'server x-ipv4-0000000001-x'}", Some(Redaction::Obfuscated)),
            ("{a: 'data:,d%3D%24(mktemp%20-d%20a-XXXXXXXXXX)%0A'}", None),
        ] {
            assert_eq!(of_spec(&tree(&format!("config: {config}"))), expected, "{config}");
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
            assert_eq!(of_text(text), None, "{text}");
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
            assert!(of_text(text).is_some(), "{text}");
        }
    }
}
