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

use super::DiffOptions;
use super::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use crate::content::format::{FileFormat, SettingsSyntax};
use crate::content::resource::as_text;
use crate::content::secrets;
use crate::content::syntax::SyntaxError;

pub use lines::differences_outside_masks;

/// A longer file is data, and parsing it would take many times its size in memory.
const MOST_LINES_PARSED: usize = 200_000;

/// How two versions of a file differ.
#[derive(Default)]
pub struct ContentDelta {
    /// The differences in proxy settings. They are kept apart, since many files repeat the same ones.
    pub proxy: DetailList,
    pub rest: DetailList,
}

impl ContentDelta {
    pub fn is_empty(&self) -> bool {
        self.proxy.is_empty() && self.rest.is_empty()
    }
}

impl From<DetailList> for ContentDelta {
    fn from(rest: DetailList) -> Self {
        Self { proxy: DetailList::default(), rest }
    }
}

/// Compares two versions of the file at `path`. The result is empty only if their bytes are equal.
pub fn compare(path: &str, old: &[u8], new: &[u8], options: DiffOptions) -> ContentDelta {
    if old == new {
        return ContentDelta::default();
    }
    let is_hidden = options.secrets.hides_file(path, old) || options.secrets.hides_file(path, new);
    let (Some(old), Some(new)) = (as_text(old), as_text(new)) else {
        return if is_hidden { secret_content_changed() } else { compare_binary(old, new, options) }.into();
    };
    let formats = [old, new].map(|text| detect_format(path, text));
    // A secret file cannot be shown by lines, so a pull secret is compared by registry even in a plain diff.
    let prefers_registries = !options.plain || is_hidden;
    if prefers_registries
        && formats.contains(&Some(FileFormat::PullSecret))
        && let Some(delta) = pull_secret::compare(old, new, options.secrets)
    {
        return or_bytes_only(delta).into();
    }
    if is_hidden {
        return secret_content_changed().into();
    }
    if options.plain {
        return lines::compare(old, new, options.secrets).into();
    }
    let Some((proxy, [old_rest, new_rest])) = proxy::compare(old, new, options.secrets) else {
        return compare_by_format(path, old, new, formats, options).into();
    };
    let rest = compare_by_format(path, &old_rest, &new_rest, formats, options);
    ContentDelta { proxy, rest: if rest.semantic { rest } else { DetailList::default() } }
}

/// Returns `None` for a blank text, which fits any format.
fn detect_format(path: &str, text: &str) -> Option<FileFormat> {
    if text.trim().is_empty() {
        return None;
    }
    let is_too_long = memchr::memchr_iter(b'\n', text.as_bytes()).nth(MOST_LINES_PARSED).is_some();
    Some(if is_too_long { FileFormat::Text } else { FileFormat::detect(path, text) })
}

/// Whether settings in the two syntaxes can be compared. JSON and YAML describe the same trees.
fn are_comparable(old: SettingsSyntax, new: SettingsSyntax) -> bool {
    let are_both_trees = [old, new].iter().all(|syntax| matches!(syntax, SettingsSyntax::Json | SettingsSyntax::Yaml));
    old == new || are_both_trees
}

/// Compares two texts by their `formats`, or by lines if those differ or a text does not parse.
fn compare_by_format(
    path: &str,
    old: &str,
    new: &str,
    formats: [Option<FileFormat>; 2],
    options: DiffOptions,
) -> DetailList {
    if old.trim_end_matches('\n') == new.trim_end_matches('\n') {
        return DetailList::bytes_only(if old.len() < new.len() {
            "a final newline was added"
        } else {
            "a final newline was removed"
        });
    }
    let old_format = formats[0].or(formats[1]).unwrap_or(FileFormat::Text);
    let new_format = formats[1].unwrap_or(old_format);
    let outcome: Result<DetailList, SyntaxError> = match (old_format, new_format) {
        (FileFormat::Registries, FileFormat::Registries) => registries::compare(old, new, options.secrets),
        (FileFormat::Pem, FileFormat::Pem) => pem::compare_at(path, old, new, options.secrets),
        (FileFormat::Keyed(before), FileFormat::Keyed(after)) if are_comparable(before, after) => {
            keyed::compare_texts((old, before), (new, after), options.secrets)
        }
        _ => Ok(lines::compare(old, new, options.secrets)),
    };
    outcome.map(or_bytes_only).unwrap_or_else(|error| {
        let line = error.line;
        let cause = secrets::mark_as_input(&error.cause);
        let mut delta =
            DetailList::bytes_only(&format!("compared by lines, since one side does not parse: line {line}: {cause}"));
        delta.append(lines::compare(old, new, options.secrets));
        delta
    })
}

/// Returns `delta`, or a note if it is empty, since the caller knows that the bytes differ.
fn or_bytes_only(delta: DetailList) -> DetailList {
    if delta.is_empty() { DetailList::bytes_only("only comments, order, quoting or white space differ") } else { delta }
}

fn secret_content_changed() -> DetailList {
    DetailList::from_semantic_details(vec![ChangeDetail::new(
        ChangeOp::Changed,
        DetailSubject::Content,
        "the content is secret; --show-secrets compares it",
    )])
}

fn compare_binary(old: &[u8], new: &[u8], options: DiffOptions) -> DetailList {
    let [old, new] = [old, new].map(|bytes| Some(options.secrets.describe_binary(bytes)));
    DetailList::from_semantic_details(vec![ChangeDetail::from_values(DetailSubject::Content, "binary data", old, new)])
}
