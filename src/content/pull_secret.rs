//! Pull secrets: credentials by registry.

use std::ops::Range;

use super::json;
use crate::model::tree::Tree;

/// The map from registry to credentials, in either layout: under `auths`, or at the top as in `.dockercfg`.
pub fn registries(text: &str) -> Option<Tree> {
    let document = json::parse(text).ok()?;
    let is_login = |login: &Tree| login.has("auth") || login.has("password");
    match document.find("auths") {
        Some(auths) => auths.is_map().then(|| auths.clone()),
        None => document.entries().first().is_some_and(|(_, login)| is_login(login)).then_some(document),
    }
}

/// Where each `"registry": {…}` member stands in the text, in order.
pub fn member_spans(text: &str) -> Vec<Range<usize>> {
    let start = text.find("\"auths\"").unwrap_or(0);
    let (mut spans, mut open) = (Vec::new(), None);
    let (mut depth, mut quoted, mut escaped) = (0_usize, false, false);
    for (offset, byte) in text.bytes().enumerate().skip(start) {
        if quoted {
            quoted = escaped || byte != b'"';
            escaped = byte == b'\\' && !escaped;
            continue;
        }
        match (byte, depth) {
            (b'"', _) => {
                quoted = true;
                open = open.or((depth == 1).then_some(offset));
            }
            (b'{' | b'[', _) => depth += 1,
            (b'}' | b']', ..=1) => break,
            (b'}' | b']', _) => {
                depth -= 1;
                spans.extend(open.take_if(|_| depth == 1).map(|first| first..offset + 1));
            }
            _ => {}
        }
    }
    spans
}

/// The registry of a member found by [`member_spans`].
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
