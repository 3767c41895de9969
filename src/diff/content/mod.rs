//! This module compares two versions of one file by what they mean, with one file for each format.
//!
//! A view by meaning never hides a change of bytes: if it finds nothing, or a side does not parse, it says so. The
//! result is a `ContentDelta`.

pub mod keyed;
mod lines;
mod pem;
mod proxy;
mod pull_secret;
mod registries;

use super::Options;
use super::change::{Delta, Detail, Op, Subject};
use crate::content::format::{Format, Syntax};
use crate::content::payload::as_text;
use crate::content::secrets;
use crate::content::syntax::SyntaxError;

pub use lines::differences_outside_masks;

/// A longer file is data, and parsing it would take many times its size in memory.
const MOST_LINES_PARSED: usize = 200_000;

/// How two versions of a file differ.
#[derive(Default)]
pub struct ContentDelta {
    /// The differences in proxy settings. They are kept apart, since many files repeat the same ones.
    pub proxy: Delta,
    pub rest: Delta,
}

impl ContentDelta {
    pub fn is_empty(&self) -> bool {
        self.proxy.is_empty() && self.rest.is_empty()
    }
}

impl From<Delta> for ContentDelta {
    fn from(rest: Delta) -> Self {
        Self { proxy: Delta::default(), rest }
    }
}

/// Compares two versions of the file at `path`. The result is empty only if their bytes are equal.
pub fn compare(path: &str, old: &[u8], new: &[u8], options: Options) -> ContentDelta {
    if old == new {
        return ContentDelta::default();
    }
    let is_hidden = options.secrets.hides_file(path, old) || options.secrets.hides_file(path, new);
    let (Some(old), Some(new)) = (as_text(old), as_text(new)) else {
        return if is_hidden { hidden() } else { binary(old, new, options) }.into();
    };
    let formats = [old, new].map(|text| detect_format(path, text));
    // A secret file cannot be shown by lines, so a pull secret is compared by registry even in a plain diff.
    let prefers_registries = !options.plain || is_hidden;
    if prefers_registries
        && formats.contains(&Some(Format::PullSecret))
        && let Some(delta) = pull_secret::compare(old, new, options.secrets)
    {
        return or_bytes_only(delta).into();
    }
    if is_hidden {
        return hidden().into();
    }
    if options.plain {
        return lines::compare(old, new, options.secrets).into();
    }
    let Some((proxy, [old_rest, new_rest])) = proxy::compare(old, new, options.secrets) else {
        return by_format(path, old, new, formats, options).into();
    };
    let rest = by_format(path, &old_rest, &new_rest, formats, options);
    ContentDelta { proxy, rest: if rest.semantic { rest } else { Delta::default() } }
}

/// Returns `None` for a blank text, which fits any format.
fn detect_format(path: &str, text: &str) -> Option<Format> {
    if text.trim().is_empty() {
        return None;
    }
    let is_too_long = memchr::memchr_iter(b'\n', text.as_bytes()).nth(MOST_LINES_PARSED).is_some();
    Some(if is_too_long { Format::Text } else { Format::of(path, text) })
}

/// Whether settings in the two syntaxes can be compared. JSON and YAML describe the same trees.
fn are_comparable(old: Syntax, new: Syntax) -> bool {
    let are_both_trees = [old, new].iter().all(|syntax| matches!(syntax, Syntax::Json | Syntax::Yaml));
    old == new || are_both_trees
}

/// Compares two texts by their `formats`, or by lines if those differ or a text does not parse.
fn by_format(path: &str, old: &str, new: &str, formats: [Option<Format>; 2], options: Options) -> Delta {
    if old.trim_end_matches('\n') == new.trim_end_matches('\n') {
        return Delta::of_bytes(if old.len() < new.len() {
            "a final newline was added"
        } else {
            "a final newline was removed"
        });
    }
    let old_format = formats[0].or(formats[1]).unwrap_or(Format::Text);
    let new_format = formats[1].unwrap_or(old_format);
    let outcome: Result<Delta, SyntaxError> = match (old_format, new_format) {
        (Format::Registries, Format::Registries) => registries::compare(old, new, options.secrets),
        (Format::Pem, Format::Pem) => pem::compare_at(path, old, new, options.secrets),
        (Format::Keyed(before), Format::Keyed(after)) if are_comparable(before, after) => {
            keyed::compare_texts((old, before), (new, after), options.secrets)
        }
        _ => Ok(lines::compare(old, new, options.secrets)),
    };
    outcome.map(or_bytes_only).unwrap_or_else(|error| {
        let line = error.line;
        let cause = secrets::quoted(&error.cause);
        let mut delta =
            Delta::of_bytes(&format!("compared by lines, since one side does not parse: line {line}: {cause}"));
        delta.append(lines::compare(old, new, options.secrets));
        delta
    })
}

/// Returns `delta`, or a note if it is empty, since the caller knows that the bytes differ.
fn or_bytes_only(delta: Delta) -> Delta {
    if delta.is_empty() { Delta::of_bytes("only comments, order, quoting or white space differ") } else { delta }
}

fn hidden() -> Delta {
    Delta::of_meaning(vec![Detail::of(
        Op::Changed,
        Subject::Content,
        "the content is secret; --show-secrets compares it",
    )])
}

fn binary(old: &[u8], new: &[u8], options: Options) -> Delta {
    let [old, new] = [old, new].map(|bytes| Some(options.secrets.binary(bytes)));
    Delta::of_meaning(vec![Detail::between(Subject::Content, "binary data", old, new)])
}
