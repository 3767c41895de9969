//! The shapes in which a secret stands inside one line or message.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD_INDIFFERENT;
use regex_lite::{Captures, Regex};

use super::{MASK, is_secret_setting};
use crate::content::payload;

macro_rules! pattern {
    ($source:expr) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new($source).expect("a constant pattern"));
        &*PATTERN
    }};
}

/// Masks the group `secret` of each match that `is_secret` accepts. `hint` spares most texts the regex.
fn mask_where(
    text: String,
    hint: bool,
    regex: impl Fn() -> &'static Regex,
    is_secret: impl Fn(&Captures<'_>) -> bool,
) -> String {
    if !hint {
        return text;
    }
    let (mut masked, mut copied, mut from) = (String::new(), 0, 0);
    while let Some(found) = regex().captures_at(&text, from) {
        let Some(secret) = found.name("secret").filter(|secret| !secret.is_empty()) else { break };
        if is_secret(&found) {
            masked.extend([&text[copied..secret.start()], MASK]);
            (copied, from) = (secret.end(), secret.end());
        } else if found.name("key").is_some() {
            // An innocent setting may hold a secret one: Environment=TOKEN=….
            from = secret.start();
        } else {
            from = secret.end();
        }
    }
    masked + &text[copied..]
}

fn group<'a>(found: &Captures<'a>, name: &str) -> &'a str {
    found.name(name).map_or("", |part| part.as_str())
}

fn is_keyed_secret(found: &Captures<'_>) -> bool {
    is_secret_setting(group(found, "key"), group(found, "secret"))
}

/// `depth` counts the layers of base64 or percent-encoding around `text`.
pub fn mask_message(text: &str, depth: u8) -> String {
    let has = |mark| text.contains(mark);
    let always = |_: &Captures<'_>| true;
    let mut out = text.to_owned();
    out = mask_where(
        out,
        has("PRIVATE KEY"),
        || pattern!(r"(?s)BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?<secret>.+?)(-----END|$)"),
        always,
    );
    out = mask_where(out, has("data:"), || pattern!(r#"\bdata:[^\s,"]*,(?<secret>[^\s"`\\][^\s"\\]*)"#), always);
    // Up to the last @: passwords hold unescaped @ and / more often than they should.
    let is_login =
        |found: &Captures<'_>| !group(found, "host").starts_with("sha256") && !group(found, "secret").starts_with("//");
    out = mask_where(out, has("@"), || pattern!(r"://[^\s:/]*:(?<secret>\S+)@(?<host>[\w\[]+)"), is_login);
    out = mask_where(
        out,
        has("@"),
        || pattern!(r#"(^|[\s="'])[\w.%\\-]+:(?<secret>[^\s/]\S*)@(?<host>[\w\[]+)"#),
        |found| is_login(found) && !group(found, "secret").contains(MASK),
    );
    out = mask_where(out, has("@"), || pattern!(r"://(?<secret>[^\s:/@]{12,})@"), always);
    out = mask_where(
        out,
        has("$"),
        || pattern!(r"(?<secret>\$(1|2[abxy]?|5|6|7|g?y|apr1|sha1|argon2\w*)\$[\w./$=,+-]{6,})"),
        always,
    );
    let has_token = ["AKIA", "ASIA", "eyJ", "sha256~", "gh", "glpat-", "xox", "pbkdf2"].into_iter().any(has);
    out = mask_where(
        out,
        has_token,
        || {
            pattern!(concat!(
                r"\b(?<secret>A[KS]IA[0-9A-Z]{16}|eyJ[\w-]{6,}\.[\w-]+\.[\w-]*|sha256~[\w-]{8,}|gh[pousr]_\w{16,}",
                r"|glpat-[\w-]{16,}|xox[abps]-[\w-]{8,}|grub\.pbkdf2\.\S+)"
            ))
        },
        always,
    );
    out = mask_where(
        out,
        has("Bearer ") || has("Basic "),
        || pattern!(r"\b(Bearer|Basic) +(?<secret>[\w.~+/=-]{8,})"),
        always,
    );
    out =
        mask_where(out, has("\""), || pattern!(r#""(?<key>[\w.-]+)" *: *"(?<secret>([^"\\]|\\.)+)"#), is_keyed_secret);
    out =
        mask_where(out, has("\\\""), || pattern!(r#"(?<key>[\w.-]+)\\+" *: *\\+"(?<secret>[^"\\]+)"#), is_keyed_secret);
    out = mask_where(
        out,
        has("="),
        || pattern!(r#"(?<key>[\w.-]+)=(?<secret>"[^"]*"|'[^']*'|[^\s"']+)"#),
        is_keyed_secret,
    );
    let may_be_encoded = depth < 2 && text.split_whitespace().any(|word| word.len() >= 12);
    out = mask_where(
        out,
        may_be_encoded && has("%"),
        || pattern!(r"(?<secret>[\w.~+/=-]*(%[0-9A-Fa-f]{2}[\w.~+/=-]*){2,})"),
        |found| {
            let plain = percent_encoding::percent_decode_str(group(found, "secret")).decode_utf8_lossy();
            holds_secret(&plain, depth)
        },
    );
    mask_where(
        out,
        may_be_encoded
            && text.split(|c: char| !c.is_ascii_alphanumeric() && c != '+' && c != '/').any(|run| run.len() >= 12),
        || pattern!(r"(?<secret>[A-Za-z0-9+/]{12,}={0,2})"),
        |found| {
            let bytes = STANDARD_NO_PAD_INDIFFERENT.decode(group(found, "secret")).unwrap_or_default();
            let is_login = |plain: &str| {
                plain.trim().split_once(':').is_some_and(|(user, _)| !user.is_empty())
                    && plain.trim().chars().all(|c| c.is_ascii_graphic())
            };
            payload::is_gzip(&bytes)
                || str::from_utf8(&bytes).is_ok_and(|plain| is_login(plain) || holds_secret(plain, depth))
        },
    )
}

fn holds_secret(decoded: &str, depth: u8) -> bool {
    decoded.contains("PRIVATE KEY") || decoded.lines().any(|line| mask_line(line, depth + 1) != line)
}

pub fn mask_line(line: &str, depth: u8) -> String {
    let has = |mark| line.contains(mark);
    let always = |_: &Captures<'_>| true;
    let mut out = line.to_owned();
    // A setting on a line of its own: its value is all the rest, spaces included.
    out = mask_where(
        out,
        has(":") || has("="),
        || pattern!(r#"^[\s#;-]*(export )?["']?(?<key>[\w.-]+)["']?\s*[:=]\s*(?<secret>\S.*)"#),
        is_keyed_secret,
    );
    out = mask_where(out, has("="), || pattern!(r#"["'](?<key>[\w.-]+)=(?<secret>[^"']+)"#), is_keyed_secret);
    out = mask_where(out, has("</"), || pattern!(r"<(?<key>[\w.:-]+)( [^<>]*)?>(?<secret>[^<]+)</"), is_keyed_secret);
    out = mask_message(&out, depth);
    out = mask_where(
        out,
        has(": ") || has(" ="),
        || pattern!(r#"(?<key>[\w.-]+)["']?( += *|: +)(?<secret>"[^"]*"|'[^']*'|[^\s,}]+)"#),
        is_keyed_secret,
    );
    let lower = line.to_ascii_lowercase();
    let has_word = ["pass", "secret", "token", "creds", "key", "psk", "community", "pw", "authtok"]
        .iter()
        .any(|word| lower.contains(word));
    out = mask_where(
        out,
        has_word,
        || pattern!(r#"(^\s*|\s--?|\slogin \S+ )(?<key>[\w.-]+)[ \t]+(?<secret>"[^"]*"|'[^']*'|[^\s=:|&;<>\\-]\S*)"#),
        is_keyed_secret,
    );
    out = mask_where(
        out,
        has(" -u") || has("--user") || has("-user"),
        || pattern!(r#"(\s-u|-user)[ =]*["']?[^\s:]+:(?<secret>\S+)"#),
        always,
    );
    out = mask_where(
        out,
        has(" -p") || has(" -P"),
        || pattern!(r#"\b(login|sshpass|mysql|ipmitool|usermod|useradd)\b.*?\s-[pP] *(?<secret>"[^"]*"|'[^']*'|\S+)"#),
        always,
    );
    mask_where(
        out,
        has("|"),
        || pattern!(r"\b(echo|printf) +(?<secret>[^|]*[^| ]) *\|.*(passwd|-stdin|cryptsetup|kinit|clevis)"),
        always,
    )
}
