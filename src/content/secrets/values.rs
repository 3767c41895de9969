//! This file finds where a value ends, and knows the values that are no secret whatever announces them.

use std::net::IpAddr;
use std::ops::Range;

use super::MASK;
use super::keys::{self, Announcement};

pub const QUOTES: [char; 2] = ['"', '\''];

/// These are switches, the openings of blocks, the sources in `nsswitch.conf`, and the stock placeholder for a login.
#[rustfmt::skip]
const KEYWORDS: [&str; 33] = [
    "true", "false", "yes", "no", "on", "off", "null", "none", "enabled", "disabled", "0", "1", "{}", "[]", "{", "[",
    "|", "|-", "|+", ">", ">-", "\\", "-", "files", "sss", "systemd", "altfiles", "compat", "ldap", "nis", "winbind",
    "username:password", MASK,
];
/// A path begins with one of these. A slash alone proves nothing, since one base64 secret in 64 begins with it.
#[rustfmt::skip]
const ROOTS: [&str; 17] = [
    "/etc/", "/var/", "/run/", "/usr/", "/opt/", "/home/", "/root/", "/tmp/", "/dev/", "/mnt/", "/srv/", "/boot/",
    "/proc/", "/sys/", "/host/", "./", "~/",
];

/// Returns whether an announced value is a secret. `value` may still have its quotes.
pub fn is_secret(announcement: Announcement, value: &str) -> bool {
    let written = value.trim().trim_end_matches([',', ';']);
    let value = written.trim_matches(['"', '\'', '\\']).trim();
    let credential = ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| value.strip_prefix(scheme));
    let is_keyword = |word: &str| KEYWORDS.iter().any(|keyword| word.eq_ignore_ascii_case(keyword));
    let says_where_secret_is = is_path(value) || is_bare_url(value) || is_reference(credential.unwrap_or(written));
    if says_where_secret_is || value.split_whitespace().all(is_keyword) {
        return false;
    }
    let is_harmless = match announcement {
        Announcement::Password => false,
        // Corosync's token is a timeout, and NetworkManager's is part of an address.
        Announcement::Token => (is_quantity(value) && value.len() <= 5) || value.parse::<IpAddr>().is_ok(),
        Announcement::Mention => is_quantity(value) || is_host(value),
        Announcement::Key => is_quantity(value) || is_host(value) || is_label_name(value),
    };
    !is_harmless
}

/// Returns whether `value` could name a label, a taint or an audit rule. Its shape is still judged like any word's.
fn is_label_name(value: &str) -> bool {
    let is_name = value.chars().all(|c| keys::is_key_character(c) || c == '/');
    let is_capitalised_word = value.starts_with(char::is_uppercase) && value.matches(char::is_uppercase).count() == 1;
    is_name && !is_capitalised_word && (value.contains('/') || keys::announcement(value).is_none())
}

/// Returns whether `text` is words in lower case, perhaps joined, such as follow "secret" or "token" in a sentence.
pub fn is_plain_words(text: &str) -> bool {
    let text = text.trim_matches(|c: char| c.is_ascii_punctuation());
    text.split(['-', '_', '.', '/', ' ', '\''])
        .all(|word| word.len() < 16 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

pub fn is_path(value: &str) -> bool {
    let path = ["file://", "file:", "@"].iter().find_map(|lead| value.strip_prefix(lead)).unwrap_or(value);
    ROOTS.iter().any(|root| path.starts_with(root)) && !path.contains(char::is_whitespace)
}

/// Returns whether `value` is a URL that stops at its host.
fn is_bare_url(value: &str) -> bool {
    let host = value.strip_prefix("http://").or(value.strip_prefix("https://"));
    host.is_some_and(|host| !host.trim_end_matches('/').contains(['/', '?', '@', ' ']))
}

/// Returns whether `value` is an address or a host name with a domain, perhaps with a port.
pub fn is_host(value: &str) -> bool {
    let host = value.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok()).map_or(value, |(host, _)| host);
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-')
    };
    let is_domain = |last: &str| (2..=11).contains(&last.len()) && last.bytes().all(|b| b.is_ascii_lowercase());
    let is_name = host.rsplit_once('.').is_some_and(|(_, last)| is_domain(last)) && host.split('.').all(is_label);
    is_name || host.parse::<IpAddr>().is_ok()
}

/// Returns whether `value` is a number, perhaps with a unit, such as `90`, `5m0s` or `512Mi`.
fn is_quantity(value: &str) -> bool {
    value.len() <= 10
        && value.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit())
        && value.chars().all(|c| c.is_ascii_digit() || "-.%smhdKMGi".contains(c))
}

/// Returns whether a value is a variable, a command's output or a template's field, so that the secret is elsewhere.
pub fn is_reference(written: &str) -> bool {
    let is_quoted = written.starts_with(['"', '\\']);
    let value = written.trim_matches(['"', '\\']);
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if let Some(command) = value.strip_prefix("$(").or(value.strip_prefix('`')) {
        let may_spell_it = ["echo", "printf", "base64"].iter().any(|program| command.starts_with(program));
        return !may_spell_it || command.contains('$');
    }
    if let Some(rest) = value.strip_prefix("${") {
        let (inner, after) = rest.split_once('}').unwrap_or(("", ""));
        return is_name(inner.trim_end_matches([':', '-', '?'])) && (after.is_empty() || after.starts_with('/'));
    }
    if let Some(rest) = value.strip_prefix('$') {
        // `$ecr3T` is likelier a password than a variable.
        let name = rest.split('/').next().unwrap_or_default();
        let has = |kind: fn(&u8) -> bool| name.as_bytes().iter().any(kind);
        let has_odd_capital = has(u8::is_ascii_uppercase) && !is_quoted;
        let is_mixed = has(u8::is_ascii_lowercase) && (has(u8::is_ascii_digit) || has_odd_capital);
        return is_name(name) && !is_mixed;
    }
    value.trim_start_matches('\'').strip_prefix("{{").is_some_and(|rest| !rest.contains(['(', '|']))
}

/// Returns the length of the text before the first `quote` that no backslash escapes, if there is one.
pub fn length_before_quote(text: &str, quote: char) -> Option<usize> {
    let mut is_escaped = false;
    text.find(|c| {
        let closes = c == quote && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        closes
    })
}

/// Returns the length of the shell word that `text` begins with. A quote that opens nothing ends the word.
pub fn shell_word_length(text: &str) -> usize {
    // A string inside a quoted string has escaped quotes, and ends at the next that is escaped as often.
    let escapes = text.len() - text.trim_start_matches('\\').len();
    if escapes > 0 && text[escapes..].starts_with('"') {
        let (quote, rest) = text.split_at(escapes + 1);
        return rest.find(quote).map_or(text.len(), |length| length + 2 * quote.len());
    }
    let mut at = 0;
    while let Some(character) = text[at..].chars().next() {
        let rest = &text[at + character.len_utf8()..];
        let is_at_end =
            |rest: &str| rest.is_empty() || rest.starts_with([' ', '\t', ',', ';', ')', '}', ']', '/', '>']);
        match character {
            _ if character.is_whitespace() => break,
            '"' | '\'' if at > 0 && is_at_end(rest) => break,
            '"' | '\'' => {
                let Some(length) = length_before_quote(rest, character) else { return text.len() };
                at += length + 2;
                if is_at_end(&text[at..]) {
                    break;
                }
            }
            '\\' => at += 1 + rest.chars().next().map_or(0, char::len_utf8),
            _ => at += character.len_utf8(),
        }
    }
    at
}

/// Returns the range of a value that begins at `start`, without a pair of quotes around it.
pub fn span_inside_quotes(start: usize, value: &str) -> Range<usize> {
    let inner = |quote| value.strip_prefix(quote)?.strip_suffix(quote);
    let margin = usize::from(QUOTES.into_iter().any(|quote| inner(quote).is_some()));
    start + margin..start + value.len() - margin
}
