//! This file finds the passwords in URLs, with or without a scheme, and the payloads of `data:` URLs.

use std::ops::Range;

use super::{SecretSpans, runs_of, values};

/// A media type with its parameters is shorter than this.
const LONGEST_HEADER: usize = 100;
/// The rest of a password is looked for this far past a space.
const LONGEST_PASSWORD: usize = 64;
/// A user's name of this length, with no password after it, is taken for a token.
const SHORTEST_TOKEN: usize = 12;

pub fn find_logins_and_payloads(text: &str, spans: &mut SecretSpans) {
    if text.contains("data:") {
        find_payloads(text, spans);
    }
    if !text.contains('@') {
        return;
    }
    for (start, word) in runs_of(text, |c| !c.is_whitespace()) {
        // In compact JSON one word holds many values.
        let mut offset = start;
        for member in word.split_inclusive("\",") {
            find_logins(text, offset..offset + member.len(), spans);
            offset += member.len();
        }
    }
}

fn find_payloads(text: &str, spans: &mut SecretSpans) {
    let mut payload_end = 0;
    for (start, _) in text.match_indices("data:") {
        if start < payload_end || text[..start].ends_with(|c: char| c.is_alphanumeric() || c == '-') {
            continue;
        }
        let header = text[start..].bytes().take(LONGEST_HEADER).position(|byte| b", \t\n\"".contains(&byte));
        let Some(from) = header.map(|length| start + length).filter(|end| text[*end..].starts_with(',')) else {
            continue;
        };
        let payload = &text[from + 1..];
        payload_end =
            from + 1 + payload.find(|c: char| c.is_whitespace() || c == '"' || c == '\\').unwrap_or(payload.len());
        if !payload.starts_with('`') {
            spans.push(from + 1..payload_end);
        }
    }
}

/// Adds the password of each URL in the range `word` of `text`.
fn find_logins(text: &str, word: Range<usize>, spans: &mut SecretSpans) {
    let mut offset = word.start;
    for (index, part) in text[word].split("://").enumerate() {
        let password =
            if index == 0 { password_without_scheme(part) } else { password_after_scheme(part, &text[offset..]) };
        spans.extend(password.map(|span| offset + span.start..offset + span.end));
        offset += part.len() + "://".len();
    }
}

/// Returns the offset of the last `@` before a host. An earlier one is part of the password.
fn end_of_login(text: &str) -> Option<usize> {
    let is_host = |host: &str| {
        host.starts_with(|c: char| c.is_alphanumeric() || "[${".contains(c))
            && !["sha256:", "sha512:"].iter().any(|digest| host.starts_with(digest))
    };
    text.rmatch_indices('@').map(|(at, _)| at).find(|at| is_host(&text[at + 1..]))
}

/// Returns the range of a URL's password. `part` runs from the scheme to the end of the word, and `rest` to the end of
/// the text.
fn password_after_scheme(part: &str, rest: &str) -> Option<Range<usize>> {
    let Some((user, after)) = part.split_once(':').filter(|(user, _)| !user.contains(['/', '['])) else {
        return part
            .find(['@', '/'])
            .filter(|end| part[*end..].starts_with('@') && *end >= SHORTEST_TOKEN)
            .map(|end| 0..end);
    };
    let port_length = after.len() - after.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let has_port = port_length > 0 && !after[port_length..].starts_with(|c: char| c.is_alphanumeric() || c == '@');
    let is_domain = user.contains('.') && !user.contains('@');
    let is_host = is_domain || user == "localhost";
    if has_port && is_host {
        return None;
    }
    let end_past_space = || {
        let near = rest[..rest.floor_char_boundary(part.len() + LONGEST_PASSWORD)].lines().next()?;
        near.find('@').filter(|_| !has_port && !after.starts_with(['$', '{']) && !part.contains('@'))
    };
    let span = user.len() + 1..end_of_login(part).or_else(end_past_space)?;
    rest.get(span.clone()).filter(|password| !values::is_reference(password)).map(|_| span)
}

/// Returns the range of the password in `user:password@host`, which may follow `NAME=` or a quote.
fn password_without_scheme(part: &str) -> Option<Range<usize>> {
    let end = end_of_login(part)?;
    let mut colons = part[..end].match_indices(':').map(|(at, _)| at);
    let colon = colons.find(|at| part[..*at].ends_with(|c: char| c.is_alphanumeric() || "_-}".contains(c)))?;
    let user = &part[..colon];
    let password = &part[colon + 1..end];
    let is_before_host = part[end..].contains(['.', ':']);
    let is_path = if is_before_host { password.starts_with('/') } else { password.contains('/') };
    (!is_path && !user.ends_with("mailto") && !values::is_reference(password)).then_some(colon + 1..end)
}
