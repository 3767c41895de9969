//! Logins in URLs, with or without a scheme, and the payloads of `data:` URLs.

use std::ops::Range;

use super::{Spans, runs, values};

/// A media type with its parameters is shorter than this.
const LONGEST_HEADER: usize = 100;
/// How far past a space the rest of a password is looked for.
const LONGEST_PASSWORD: usize = 64;

pub fn find(text: &str, spans: &mut Spans) {
    if text.contains("data:") {
        payloads(text, spans);
    }
    if !text.contains('@') {
        return;
    }
    for (start, word) in runs(text, |c| !c.is_whitespace()) {
        // In compact JSON one word holds many values.
        let mut offset = start;
        for member in word.split_inclusive("\",") {
            logins(text, offset..offset + member.len(), spans);
            offset += member.len();
        }
    }
}

fn payloads(text: &str, spans: &mut Spans) {
    let mut done = 0;
    for (start, _) in text.match_indices("data:") {
        if start < done || text[..start].ends_with(|c: char| c.is_alphanumeric() || c == '-') {
            continue;
        }
        let header = text[start..].bytes().take(LONGEST_HEADER).position(|byte| b", \t\n\"".contains(&byte));
        let Some(from) = header.map(|length| start + length).filter(|end| text[*end..].starts_with(',')) else {
            continue;
        };
        let payload = &text[from + 1..];
        done = from + 1 + payload.find(|c: char| c.is_whitespace() || c == '"' || c == '\\').unwrap_or(payload.len());
        if !payload.starts_with('`') {
            spans.push(from + 1..done);
        }
    }
}

fn logins(text: &str, word: Range<usize>, spans: &mut Spans) {
    let mut offset = word.start;
    for (index, part) in text[word].split("://").enumerate() {
        let password = if index == 0 { without_scheme(part) } else { after_scheme(part, &text[offset..]) };
        spans.extend(password.map(|span| offset + span.start..offset + span.end));
        offset += part.len() + "://".len();
    }
}

/// The last `@` before a host: passwords hold unescaped `@` and `/` more often than they should.
fn end_of_login(text: &str) -> Option<usize> {
    let is_host = |host: &str| {
        host.starts_with(|c: char| c.is_alphanumeric() || "[${".contains(c))
            && !["sha256:", "sha512:"].iter().any(|digest| host.starts_with(digest))
    };
    text.rmatch_indices('@').map(|(at, _)| at).find(|at| is_host(&text[at + 1..]))
}

/// `part` runs from the scheme to the end of the word, and `rest` to the end of the text.
fn after_scheme(part: &str, rest: &str) -> Option<Range<usize>> {
    let Some((user, after)) = part.split_once(':').filter(|(user, _)| !user.contains(['/', '['])) else {
        // A token in place of a user's name.
        return part.find(['@', '/']).filter(|end| part[*end..].starts_with('@') && *end >= 12).map(|end| 0..end);
    };
    let port = after.len() - after.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let has_port = port > 0 && !after[port..].starts_with(|c: char| c.is_alphanumeric() || c == '@');
    if has_port && (user.contains('.') && !user.contains('@') || user == "localhost") {
        return None;
    }
    let spaced = || {
        let near = rest[..rest.floor_char_boundary(part.len() + LONGEST_PASSWORD)].lines().next()?;
        near.find('@').filter(|_| !has_port && !after.starts_with(['$', '{']) && !part.contains('@'))
    };
    let span = user.len() + 1..end_of_login(part).or_else(spaced)?;
    rest.get(span.clone()).filter(|password| !values::is_reference(password)).map(|_| span)
}

/// `user:password@host`, perhaps after `NAME=` or a quote.
fn without_scheme(part: &str) -> Option<Range<usize>> {
    let end = end_of_login(part)?;
    let mut colons = part[..end].match_indices(':').map(|(at, _)| at);
    let colon = colons.find(|at| part[..*at].ends_with(|c: char| c.is_alphanumeric() || "_-}".contains(c)))?;
    let (user, password, host) = (&part[..colon], &part[colon + 1..end], &part[end..]);
    let is_path = password.starts_with('/') || password.contains('/') && !host.contains(['.', ':']);
    (!is_path && !user.ends_with("mailto") && !values::is_reference(password)).then_some(colon + 1..end)
}
