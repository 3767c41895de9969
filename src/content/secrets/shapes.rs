//! Secrets that are known by their own shape, and secrets inside base64 or percent-encoding.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD_INDIFFERENT;

use super::{Genre, Spans, holds_secret, runs};
use crate::content::resource;

/// How a token begins, and the least that follows.
#[rustfmt::skip]
const TOKEN_PREFIXES: [(&str, usize); 25] = [
    ("AKIA", 16), ("ASIA", 16), ("AIza", 30), ("eyJ", 16), ("sha256~", 8), ("ghp_", 16), ("gho_", 16), ("ghu_", 16),
    ("ghs_", 16), ("ghr_", 16), ("github_pat_", 16), ("glpat-", 16), ("xoxa-", 8), ("xoxb-", 8), ("xoxp-", 8),
    ("xoxs-", 8), ("hvs.", 16), ("tskey-", 16), ("dckr_pat_", 16), ("sk_live_", 16), ("npm_", 30), ("ya29.", 16),
    ("dt0c01.", 16), ("AGE-SECRET-KEY-", 16), ("grub.pbkdf2.", 1),
];
/// The rest of the word is a secret.
#[rustfmt::skip]
const LEADS: [&str; 12] = [
    "Bearer ", "bearer ", " pass:", "HEX:", "ASCII:", "DHHC-1:", "NVMeTLSkey-1:", "{SSHA}", "{SHA}", "{CRYPT}",
    "hooks.slack.com/services/", "/api/webhooks/",
];
const HASH_SCHEMES: [&str; 15] =
    ["1", "2", "2a", "2b", "2x", "2y", "5", "6", "7", "y", "gy", "apr1", "sha1", "argon2i", "argon2id"];
const SHORTEST_ENCODED: usize = 12;
pub const MOST_LAYERS: u8 = 2;

pub fn find(text: &str, genre: Genre, depth: u8, spans: &mut Spans) {
    if text.len() < 8 {
        return;
    }
    if text.contains("PRIVATE KEY") {
        private_keys(text, spans);
    }
    password_hashes(text, spans);
    tokens(text, spans);
    if depth < MOST_LAYERS {
        encoded(text, depth, spans);
    }
    let is_public = || ["-----BEGIN ", "ssh-", "ecdsa-", "ublic", "ingerprint"].iter().any(|mark| text.contains(mark));
    if genre == Genre::Code && text.len() >= SHORTEST_RANDOM && !is_public() {
        let random = runs(text, is_base64).filter(|(_, run)| looks_random(run) && decoded_text(run).is_none());
        spans.extend(random.map(|(start, run)| start..start + run.len()));
    }
}

fn private_keys(text: &str, spans: &mut Spans) {
    const OPENINGS: [&str; 2] = ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"];
    for opening in OPENINGS {
        let mut from = 0;
        while let Some(found) = text[from..].find(opening) {
            let start = from + found + opening.len();
            let head = text[from..from + found].rsplit("-----").next().unwrap_or_default();
            from = start;
            if !head.starts_with("END") {
                from = text[start..].find("-----END").map_or(text.len(), |length| start + length);
                if !text[start..from].trim_matches(['"', '\'', ' ', '\r']).is_empty() {
                    spans.push(start..from);
                }
            }
        }
    }
}

/// `$6$salt$hash`
fn password_hashes(text: &str, spans: &mut Spans) {
    if !text.contains('$') {
        return;
    }
    for (start, run) in runs(text, |c| c.is_ascii_alphanumeric() || "./$=,+-_\\".contains(c)) {
        let is_hash = |at: &usize| {
            let mut parts = run[at + 1..].splitn(2, '$');
            parts.next().is_some_and(|scheme| HASH_SCHEMES.contains(&scheme.trim_end_matches('\\')))
                && parts.next().is_some_and(|rest| rest.len() >= 6)
        };
        spans.extend(run.match_indices('$').map(|(at, _)| at).find(is_hash).map(|at| start + at..start + run.len()));
    }
}

fn tokens(text: &str, spans: &mut Spans) {
    for (start, run) in runs(text, |c| c.is_ascii_alphanumeric() || "_-.~".contains(c)) {
        let fits = |(prefix, least): &(&str, usize)| run.len() >= prefix.len() + least && run.starts_with(prefix);
        // So long a number is a key, unless it is a mask of processors.
        let is_hex_key = run
            .strip_prefix("0x")
            .is_some_and(|digits| digits.len() >= 32 && digits.trim_matches(['0', 'f', 'F']).len() >= 24);
        // Any JSON in base64 begins like a web token.
        if is_hex_key || TOKEN_PREFIXES.iter().any(fits) && (!run.starts_with("eyJ") || run.contains('.')) {
            spans.push(start..start + run.len());
        }
    }
    for lead in LEADS.into_iter().chain(["Basic "]).filter(|lead| text.contains(lead)) {
        let mut from = 0;
        while let Some(found) = text[from..].find(lead) {
            let start = from + found + lead.len();
            let rest = &text[start..];
            let word = &rest[..rest.find(|c: char| c.is_whitespace() || "\"'".contains(c)).unwrap_or(rest.len())];
            let is_prose = lead.ends_with(' ') && (word.len() < 8 || super::values::is_plain(word));
            if !is_prose && !super::values::is_reference(word) {
                spans.push(start..start + word.len());
            }
            from = start + word.len();
        }
    }
}

fn is_base64(character: char) -> bool {
    character.is_ascii_alphanumeric() || "+/".contains(character)
}

fn decoded_text(run: &str) -> Option<String> {
    String::from_utf8(STANDARD_NO_PAD_INDIFFERENT.decode(run).ok()?).ok()
}

fn encoded(text: &str, depth: u8, spans: &mut Spans) {
    let is_secret = |plain: &str| plain.contains("PRIVATE KEY") || holds_secret(plain, depth + 1);
    if text.contains('%') {
        for (start, run) in runs(text, |c| is_base64(c) || "%_.~=-".contains(c)) {
            let plain = percent_encoding::percent_decode_str(run).decode_utf8_lossy();
            // Two escapes or more.
            if plain.len() + 4 <= run.len() && is_secret(&plain) {
                spans.push(start..start + run.len());
            }
        }
    }
    for (start, run) in runs(text, is_base64).filter(|(_, run)| run.len() >= SHORTEST_ENCODED) {
        let bytes = STANDARD_NO_PAD_INDIFFERENT.decode(run).unwrap_or_default();
        let is_login = |plain: &str| {
            plain.split_once(':').is_some_and(|(user, password)| !user.is_empty() && !password.starts_with("//"))
                && plain.chars().all(|c| c.is_ascii_graphic())
        };
        if resource::is_gzip(&bytes)
            || str::from_utf8(&bytes).is_ok_and(|plain| is_login(plain.trim()) || is_secret(plain))
        {
            let end = start + run.len();
            spans.push(start..end + text[end..].bytes().take(2).take_while(|byte| *byte == b'=').count());
        }
    }
}

const SHORTEST_RANDOM: usize = 20;

/// Random letters and digits change between upper case, lower case and digits at six places in ten, and names at three.
fn looks_random(run: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let has = |kind: fn(&u8) -> bool| run.as_bytes().iter().any(kind);
    let changes = || run.as_bytes().windows(2).filter(|pair| class(&pair[0]) != class(&pair[1])).count();
    run.len() >= SHORTEST_RANDOM
        && has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_lowercase)
        && has(u8::is_ascii_digit)
        && changes() * 100 >= run.len() * 45
        && run.matches('/').count() * 10 <= run.len()
}

/// A line that is one long word of letters and digits, as no host name or path is.
pub fn is_bare_token(line: &str) -> bool {
    let body = line.trim_end_matches('=');
    let is_mixed = |part: &str| part.len() >= 12 && part.bytes().filter(u8::is_ascii_digit).count() >= 2;
    body.len() >= SHORTEST_RANDOM
        && !body.starts_with("--")
        && body.chars().all(|c| is_base64(c) || "_-".contains(c))
        && (body.split(['-', '_', '/']).any(is_mixed) && !body.starts_with('/')
            || looks_random(body) && body.split('-').any(|part| part.len() >= 12))
}
