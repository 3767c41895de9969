//! This module compares two versions of one file by what they mean, with one file for each format.
//!
//! A view by meaning never hides a change of bytes: if it finds nothing, or a side does not parse, it says so. The
//! meaning is called the same only where the file's reader is known. The result is a `ContentDelta`.

pub mod keyed;
mod lines;
mod pem;
mod proxy;
mod pull_secret;
mod registries;

use super::DiffOptions;
use super::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use crate::content::format::FileFormat;
use crate::content::resource::as_text;
use crate::content::secrets::{self, ContentMask, FileOnNode, SecretMasking};
use crate::content::syntax::SyntaxError;
use keyed::SettingsText;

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

/// Compares two versions of a file. The result is empty only if their bytes are equal.
pub fn compare(old: FileOnNode<'_>, new: FileOnNode<'_>, options: DiffOptions) -> ContentDelta {
    if old.bytes == new.bytes {
        return ContentDelta::default();
    }
    let mask = ContentMask::for_file(options.secrets, &[old, new]);
    let mut delta = compare_masking_values(new.path, old.bytes, new.bytes, mask, options);
    for detail in delta.proxy.details.iter_mut().chain(&mut delta.rest.details) {
        mask_names(detail, mask);
    }
    delta
}

/// Masks the keys, registries and hosts in `detail`. They are the file's text as much as its values are.
fn mask_names(detail: &mut ChangeDetail, mask: ContentMask) {
    use DetailSubject::*;
    if matches!(detail.subject, Setting | Registry | Credential | PemBlock) && detail.op != ChangeOp::Note {
        detail.key = mask.mask_name(&detail.key);
    }
    if matches!(detail.subject, Mirror | SearchRegistry | NoProxyEntry | Attribute) {
        for name in detail.old.iter_mut().chain(&mut detail.new) {
            *name = mask.mask_name(name);
        }
    }
}

fn compare_masking_values(path: &str, old: &[u8], new: &[u8], mask: ContentMask, options: DiffOptions) -> ContentDelta {
    let is_hidden = mask.hides_whole_file();
    let (Some(old), Some(new)) = (as_text(old), as_text(new)) else {
        return if is_hidden { secret_content_changed() } else { compare_binary(old, new, options) }.into();
    };
    let formats = [old, new].map(|text| detect_format(path, text));
    // A secret file cannot be shown by lines, so a pull secret is compared by registry even in a plain diff.
    let prefers_registries = !options.plain || mask.level != SecretMasking::Shown;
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
        return lines::compare(old, new, mask).into();
    }
    if let Some((proxy, [old_rest, new_rest])) = proxy::compare(old, new, mask) {
        let rest = compare_by_format(path, &old_rest, &new_rest, formats, mask);
        return ContentDelta { proxy, rest: if rest.semantic { rest } else { DetailList::default() } };
    }
    compare_by_format(path, old, new, formats, mask).into()
}

/// Returns `None` for a blank text, which fits any format.
fn detect_format(path: &str, text: &str) -> Option<FileFormat> {
    if text.trim().is_empty() {
        return None;
    }
    let is_too_long = memchr::memchr_iter(b'\n', text.as_bytes()).nth(MOST_LINES_PARSED).is_some();
    Some(if is_too_long { FileFormat::Text } else { FileFormat::detect(path, text) })
}

/// Compares two texts by their `formats`, or by lines if those differ or a text does not parse.
fn compare_by_format(
    path: &str,
    old: &str,
    new: &str,
    formats: [Option<FileFormat>; 2],
    mask: ContentMask,
) -> DetailList {
    if old == new {
        return DetailList::default();
    }
    let by_meaning = compare_by_meaning(path, old, new, formats, mask);
    if old.trim_end_matches('\n') == new.trim_end_matches('\n') {
        // To cron, or in a key, a final newline matters. Only a format that was understood can say that it does not.
        let is_same_meaning = matches!(&by_meaning, Ok(Some(delta)) if !delta.semantic);
        let verb = if old.len() < new.len() { "added" } else { "removed" };
        let note = ChangeDetail::note(format!("a final newline was {verb}"));
        return DetailList { details: vec![note], semantic: !is_same_meaning };
    }
    match by_meaning {
        Ok(Some(delta)) => or_bytes_only(delta),
        Ok(None) => lines::compare(old, new, mask),
        Err(error) => {
            let cause = secrets::mark_as_input(&error.cause);
            let note = format!("compared by lines, since one side does not parse: line {}: {cause}", error.line);
            let mut delta = DetailList::bytes_only(&note);
            delta.append(lines::compare(old, new, mask));
            delta
        }
    }
}

/// Returns how two texts differ in meaning, or `None` if their meaning is not known.
fn compare_by_meaning(
    path: &str,
    old: &str,
    new: &str,
    formats: [Option<FileFormat>; 2],
    mask: ContentMask,
) -> Result<Option<DetailList>, SyntaxError> {
    // Where both texts are blank, only the path can tell their format.
    let old_format = formats[0].or(formats[1]).unwrap_or_else(|| FileFormat::detect(path, ""));
    let new_format = formats[1].unwrap_or(old_format);
    match (old_format, new_format) {
        (FileFormat::Registries, FileFormat::Registries) => registries::compare(old, new, mask).map(Some),
        (FileFormat::Pem, FileFormat::Pem) => pem::compare_at(path, old, new, mask).map(Some),
        (FileFormat::Keyed(before), FileFormat::Keyed(after)) if before.is_comparable_with(after) => {
            let old = SettingsText { text: old, syntax: before };
            keyed::compare_texts(path, old, SettingsText { text: new, syntax: after }, mask)
        }
        _ => Ok(None),
    }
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
