//! Two versions of one file, compared by what they mean. A view by meaning never hides a change of bytes.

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

#[derive(Default)]
pub struct ContentDelta {
    /// Kept apart, since many files repeat the same proxy settings.
    pub proxy: Delta,
    pub rest: Delta,
}

impl From<Delta> for ContentDelta {
    fn from(rest: Delta) -> Self {
        Self { proxy: Delta::default(), rest }
    }
}

/// Empty only if the bytes are equal.
pub fn compare(path: &str, old: &[u8], new: &[u8], options: Options) -> ContentDelta {
    if old == new {
        return ContentDelta::default();
    }
    let is_hidden = options.secrets.hides_file(path, old) || options.secrets.hides_file(path, new);
    let (Some(old), Some(new)) = (as_text(old), as_text(new)) else {
        return if is_hidden { hidden() } else { binary(old, new, options) }.into();
    };
    let format = |text: &str| match memchr::memchr_iter(b'\n', text.as_bytes()).nth(MOST_LINES_PARSED) {
        Some(_) => Format::Text,
        None => Format::of(path, text),
    };
    let formats = [old, new].map(|text| (!text.trim().is_empty()).then(|| format(text)));
    let is_by_registry = formats.contains(&Some(Format::PullSecret)) && (!options.plain || is_hidden);
    match is_by_registry.then(|| pull_secret::compare(old, new, options.secrets)).flatten() {
        Some(delta) => return or_bytes_only(delta).into(),
        None if is_hidden => return hidden().into(),
        None if options.plain => return lines::compare(old, new, options.secrets).into(),
        None => {}
    }
    match proxy::compare(old, new, options.secrets) {
        Some((proxy, [old, new])) => {
            let rest =
                Some(by_format(path, &old, &new, formats, options)).filter(|rest| rest.semantic).unwrap_or_default();
            ContentDelta { proxy, rest }
        }
        None => by_format(path, old, new, formats, options).into(),
    }
}

/// `formats` has `None` for a blank text, which is of any format.
fn by_format(path: &str, old: &str, new: &str, formats: [Option<Format>; 2], options: Options) -> Delta {
    if old.trim_end_matches('\n') == new.trim_end_matches('\n') {
        return Delta::of_bytes(if old.len() < new.len() {
            "a final newline was added"
        } else {
            "a final newline was removed"
        });
    }
    let is_tree = |syntax| matches!(syntax, Syntax::Json | Syntax::Yaml);
    let either = formats[0].or(formats[1]).unwrap_or(Format::Text);
    let outcome: Result<Delta, SyntaxError> = match (either, formats[1].unwrap_or(either)) {
        (Format::Registries, Format::Registries) => registries::compare(old, new, options.secrets),
        (Format::Pem, Format::Pem) => pem::compare_at(path, old, new, options.secrets),
        (Format::Keyed(before), Format::Keyed(after)) if before == after || is_tree(before) && is_tree(after) => {
            keyed::compare_texts((old, before), (new, after), options.secrets)
        }
        _ => Ok(lines::compare(old, new, options.secrets)),
    };
    outcome.map(or_bytes_only).unwrap_or_else(|error| {
        let (line, cause) = (error.line, secrets::quoted(&error.cause));
        let mut delta =
            Delta::of_bytes(&format!("compared by lines, since one side does not parse: line {line}: {cause}"));
        delta.append(lines::compare(old, new, options.secrets));
        delta
    })
}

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
