//! From the bytes of a file, as people really save them, to its documents.

mod encoding;
mod salvage;

use crate::content::syntax::{SyntaxError, lines_with_offsets};
use crate::content::{json, yaml};
use crate::model::tree::Tree;

pub use encoding::{Encoding, decode, is_text};
pub use salvage::salvage;

pub const BINARY: &str = "binary data that is no YAML, JSON, log or known archive";

#[derive(Clone, Debug, Default)]
pub struct Documents {
    /// An empty document is null.
    pub trees: Vec<Tree>,
    pub errors: Vec<SyntaxError>,
}

/// As Kubernetes reads a file: JSON if it begins with a brace, else YAML. One broken document does not hide the others.
pub fn documents(text: &str) -> Documents {
    if text.trim_start().starts_with('{') {
        let (trees, error) = json::parse_stream(text);
        return Documents { trees, errors: error.into_iter().collect() };
    }
    let error = match yaml::parse_from_line(text, 1) {
        Ok(trees) => return Documents { trees, errors: Vec::new() },
        Err(error) => error,
    };
    let is_separator = |line: &str| {
        line.strip_prefix("---").is_some_and(|rest| rest.trim().is_empty() || rest.trim().starts_with('#'))
    };
    let separators = lines_with_offsets(text).enumerate().filter(|(index, (_, line))| *index > 0 && is_separator(line));
    let starts: Vec<(usize, usize)> =
        std::iter::once((0, 1)).chain(separators.map(|(index, (offset, _))| (offset, index + 1))).collect();
    let mut found = Documents::default();
    if starts.len() > 1 && error.limit.is_none() {
        for (index, &(start, line)) in starts.iter().enumerate() {
            let end = starts.get(index + 1).map_or(text.len(), |(next, _)| *next);
            match yaml::parse_from_line(&text[start..end], line) {
                Ok(trees) => found.trees.extend(trees),
                Err(error) => found.errors.push(error),
            }
        }
    }
    if found.errors.is_empty() { Documents { trees: Vec::new(), errors: vec![error] } } else { found }
}

/// Whether a text has the keys of a Kubernetes object or an Ignition config somewhere.
pub fn mentions_object_keys(text: &str) -> bool {
    let has_key = |key: &str| text.lines().any(|line| line.trim_start_matches([' ', '\t', '-', '>']).starts_with(key));
    ["\"apiVersion\"", "\"ignition\"", "\"spec\""].iter().any(|key| text.contains(key))
        || ["apiVersion:", "ignition:", "kind:", "variant:", "baseDomain:"].into_iter().any(has_key)
}

pub fn looks_structured(head: &[u8]) -> bool {
    decode(head.to_vec()).is_some_and(|(text, _)| {
        // An audit log is JSON too, a line for each event.
        let is_json_lines = text.starts_with('{') && text.contains("}\n{\"") && !text.contains("\"ignition\"");
        !is_json_lines
            && (mentions_object_keys(&text)
                || text.starts_with(['[', '{']) && text.chars().take(200).all(|c| "[{ \n".contains(c)))
    })
}

pub fn starts_like_object(head: &[u8]) -> bool {
    let start = head.trim_ascii_start();
    start.starts_with(b"apiVersion:")
        || start.starts_with(b"---\napiVersion:")
        || super::select::declares_our_object(start)
}

/// What to do instead, if this is output of `oc` that no program can read.
pub fn advice_for_oc_output(text: &str) -> Option<&'static str> {
    let has_line = |start: &str| text.lines().take(200).any(|line| line.trim_start().starts_with(start));
    if has_line("Name:  ") && (has_line("API Version:") || has_line("Annotations:")) {
        Some("this is the output of `oc describe`, which loses data; save `oc get … -o yaml` instead")
    } else {
        has_line("NAME  ").then_some("this is a table from `oc get`; save `oc get … -o yaml` instead")
    }
}
