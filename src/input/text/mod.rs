//! Turns the bytes of a file, as people really save them, into its YAML or JSON documents.
//!
//! `encoding` makes text of the bytes, and `salvage` cuts away what surrounds a paste. This file parses the text into
//! `ParsedDocuments`, and has the quick tests that say whether a text is worth parsing.

mod encoding;
mod salvage;

use crate::content::syntax::{SyntaxError, lines_with_offsets};
use crate::content::{json, yaml};
use crate::model::tree::JsonTree;

pub use encoding::{TextEncoding, decode, is_text};
pub use salvage::salvage;

/// The error for a file that [`decode`] refuses.
pub const UNDECODABLE_MESSAGE: &str = "binary data that is no YAML, JSON, log or known archive; \
    if it is text in UTF-32, or in UTF-16 without a byte order mark, save it as UTF-8";

/// The documents of one file that parse, and the errors of those that do not.
#[derive(Clone, Debug, Default)]
pub struct ParsedDocuments {
    /// One tree for each document. An empty document is null.
    pub trees: Vec<JsonTree>,
    pub errors: Vec<SyntaxError>,
}

/// Parses a file as Kubernetes does: as JSON if it begins with a brace, and else as YAML. One broken YAML document does
/// not hide the others.
pub fn parse_documents(text: &str) -> ParsedDocuments {
    if text.trim_start().starts_with('{') {
        let (trees, error) = json::parse_stream(text);
        return ParsedDocuments { trees, errors: error.into_iter().collect() };
    }
    let error = match yaml::parse_from_line(text, 1) {
        Ok(trees) => return ParsedDocuments { trees, errors: Vec::new() },
        Err(error) => error,
    };
    let starts = document_starts(text);
    if starts.len() > 1 && error.limit.is_none() {
        let separately = parse_separately(text, &starts);
        if !separately.errors.is_empty() {
            return separately;
        }
    }
    ParsedDocuments { trees: Vec::new(), errors: vec![error] }
}

/// Where a YAML document begins in its file.
struct DocumentStart {
    offset: usize,
    line: usize,
}

fn document_starts(text: &str) -> Vec<DocumentStart> {
    let mut starts = vec![DocumentStart { offset: 0, line: 1 }];
    for (index, (offset, line)) in lines_with_offsets(text).enumerate().skip(1) {
        let after_dashes = line.strip_prefix("---").map(str::trim);
        if after_dashes.is_some_and(|rest| rest.is_empty() || rest.starts_with('#')) {
            starts.push(DocumentStart { offset, line: index + 1 });
        }
    }
    starts
}

fn parse_separately(text: &str, starts: &[DocumentStart]) -> ParsedDocuments {
    let mut parsed = ParsedDocuments::default();
    for (index, start) in starts.iter().enumerate() {
        let end = starts.get(index + 1).map_or(text.len(), |next| next.offset);
        match yaml::parse_from_line(&text[start.offset..end], start.line) {
            Ok(trees) => parsed.trees.extend(trees),
            Err(error) => parsed.errors.push(error),
        }
    }
    parsed
}

/// Whether a text has the keys of a Kubernetes object or an Ignition config somewhere.
pub fn mentions_object_keys(text: &str) -> bool {
    let has_key = |key: &str| text.lines().any(|line| line.trim_start_matches([' ', '\t', '-', '>']).starts_with(key));
    ["\"apiVersion\"", "\"ignition\"", "\"spec\""].iter().any(|key| text.contains(key))
        || ["apiVersion:", "ignition:", "kind:", "variant:", "baseDomain:"].into_iter().any(has_key)
}

/// Whether a file that [`decode`] refuses has the keys of an object between its zeros. Such a file is not read, but
/// the user must hear of it whatever its name is.
pub fn may_be_undecodable_manifest(bytes: &[u8]) -> bool {
    /// An editor's swap file has the text of a manifest further in.
    const SAMPLE_BYTES: usize = 2048;
    let ascii_bytes = bytes.iter().take(SAMPLE_BYTES).filter(|byte| matches!(byte, 1..=127));
    mentions_object_keys(&ascii_bytes.map(|byte| char::from(*byte)).collect::<String>())
}

/// Whether a large file that begins with `head` is worth parsing as YAML or JSON.
pub fn looks_structured(head: &[u8]) -> bool {
    let Some((text, _)) = decode(head) else { return may_be_undecodable_manifest(head) };
    // An audit log is JSON too, with a line for each event.
    let is_json_lines = text.starts_with('{') && text.contains("}\n{\"") && !text.contains("\"ignition\"");
    if is_json_lines {
        return false;
    }
    let is_only_brackets = text.starts_with(['[', '{']) && text.chars().take(200).all(|c| "[{ \n".contains(c));
    is_only_brackets || mentions_object_keys(&text)
}

/// Whether the first bytes of a file are those of a Kubernetes object.
pub fn starts_like_object(head: &[u8]) -> bool {
    let start = head.trim_ascii_start();
    start.starts_with(b"apiVersion:")
        || start.starts_with(b"---\napiVersion:")
        || super::select::declares_operator_object(start)
}

/// If the text is output of `oc` that is meant only for people, returns advice on what to save instead.
pub fn advice_for_oc_output(text: &str) -> Option<&'static str> {
    let has_line = |start: &str| text.lines().take(200).any(|line| line.trim_start().starts_with(start));
    let is_description = has_line("API Version:") || has_line("Annotations:");
    if has_line("Name:  ") && is_description {
        Some("this is the output of `oc describe`, which loses data; save `oc get … -o yaml` instead")
    } else {
        has_line("NAME  ").then_some("this is a table from `oc get`; save `oc get … -o yaml` instead")
    }
}
