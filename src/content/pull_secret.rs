//! This file reads pull secrets, which are JSON files that hold a credential for each registry.

use std::ops::Range;

use super::json;
use crate::model::tree::JsonTree;

/// Returns the map from registry to credential, or `None` if `text` is not a pull secret.
///
/// The map is under `auths`, or is the whole document as in the older `.dockercfg`.
pub fn parse_credentials(text: &str) -> Option<JsonTree> {
    let document = json::parse(text).ok()?;
    if let Some(auths) = document.find("auths") {
        return auths.is_map().then(|| auths.clone());
    }
    let (_, first_value) = document.entries().first()?;
    let is_credential = first_value.has("auth") || first_value.has("password");
    is_credential.then_some(document)
}

/// Returns the byte range of each `"registry": {…}` member, in order.
///
/// The ranges let a caller remove or reorder registries and keep every other byte, which a parsed value would not.
pub fn member_spans(text: &str) -> Vec<Range<usize>> {
    let start = text.find("\"auths\"").unwrap_or(0);
    let mut spans = Vec::new();
    let mut member_start = None;
    // The members of the map of registries are at depth 1.
    let mut depth = 0_usize;
    let mut in_string = false;
    let mut after_backslash = false;
    for (offset, byte) in text.bytes().enumerate().skip(start) {
        if in_string {
            let closes_string = byte == b'"' && !after_backslash;
            in_string = !closes_string;
            after_backslash = byte == b'\\' && !after_backslash;
            continue;
        }
        match byte {
            b'"' => {
                in_string = true;
                if depth == 1 && member_start.is_none() {
                    member_start = Some(offset);
                }
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth <= 1 => break,
            b'}' | b']' => {
                depth -= 1;
                if depth == 1
                    && let Some(first) = member_start.take()
                {
                    spans.push(first..offset + 1);
                }
            }
            _ => {}
        }
    }
    spans
}

/// Returns the registry that a member found by [`member_spans`] is for.
pub fn member_name(member: &str) -> &str {
    member.split('"').nth(1).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn members_are_found_whatever_their_strings_hold() {
        let text = r#"{"auths": {"a.example":{"auth":"}\"{"}, "b.example": {"x":[{}]}},"other":{"c":{}}}"#;
        let members: Vec<&str> = member_spans(text).into_iter().map(|span| &text[span]).collect();
        assert_eq!(members, [r#""a.example":{"auth":"}\"{"}"#, r#""b.example": {"x":[{}]}"#]);
    }
}
