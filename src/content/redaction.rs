//! Signs that a tool has removed or masked part of a config.
//!
//! They are only ever an excuse for a hash that does not match: a config that hashes to its name is whole.

use crate::model::data_url::{DataUrl, Encoding};
use crate::model::tree::Tree;

/// Shorter runs occur by chance in base64.
const MASK_RUN: &str = "XXXXXX";
const OBFUSCATIONS: [&str; 7] =
    ["x-ipv4-0", "x-ipv6-0", "x-mac-0", "domain00000", "xxx.xxx.xxx.xxx", "xx:xx:xx:xx:xx:xx", "obfuscated.com"];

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

/// Insights sets these lists to null, which the operator never writes.
pub fn is_stripped(spec: &Tree, list: &str) -> bool {
    let (parent, key) = list.split_once('.').unwrap_or((list, ""));
    spec.get("config").get(parent).find(key).is_some_and(Tree::is_null)
}

pub fn of_spec(spec: &Tree) -> Option<Redaction> {
    use crate::model::ignition::{FILES, USERS};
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
    // The operator's own scripts hold mktemp patterns.
    let is_masked = |line: &str| line.contains(MASK_RUN) && !line.contains("mktemp");
    if text.contains(MASK_RUN) && text.lines().any(is_masked) {
        Some(Redaction::Masked)
    } else if text.contains("REDACTED") || text.contains("<redacted>") {
        Some(Redaction::Marked)
    } else {
        OBFUSCATIONS.iter().any(|mark| text.contains(mark)).then_some(Redaction::Obfuscated)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tree;

    #[test]
    fn each_tool_is_recognised_and_mktemp_is_not() {
        for (config, expected) in [
            ("{storage: {files: null}}", Some(Redaction::Stripped)),
            ("{a: [{contents: {_REDACTED: x, length: 3}}]}", Some(Redaction::Sanitised)),
            ("{a: 'data:,host%3DXXXXXXXXXXXX'}", Some(Redaction::Masked)),
            ("{a: 'data:,%22auth%22%3A%22REDACTED%22'}", Some(Redaction::Marked)),
            ("{a: 'server x-ipv4-0000000001-x'}", Some(Redaction::Obfuscated)),
            ("{a: 'data:,d%3D%24(mktemp%20-d%20a-XXXXXXXXXX)%0A'}", None),
        ] {
            assert_eq!(of_spec(&tree(&format!("config: {config}"))), expected, "{config}");
        }
    }
}
