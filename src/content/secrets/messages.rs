//! This file finds the credentials that are beyond doubt even in a sentence.
//!
//! A sentence is full of file names and hashes, so its words cannot be held to the shapes that a file's words must
//! have. What it quotes is judged more strictly, and this is the last net for input that was not marked as a quotation.

use super::identifiers::{self, IdentifierShape};
use super::public::{self, PublicParts};
use super::words::{self, WordInLine};
use super::{SecretSpans, runs_of, values};

/// No name has so many letters and digits in a row, with capitals among them.
const SHORTEST_TOKEN: usize = 20;
/// A shorter word after `Bearer` is part of the sentence.
const SHORTEST_BEARER_TOKEN: usize = 8;
/// The names of the schemes in a password hash such as `$6$salt$hash`.
const HASH_SCHEMES: [&str; 10] = ["$1$", "$2a$", "$2b$", "$2y$", "$5$", "$6$", "$7$", "$y$", "$apr1$", "$argon2"];

/// Adds to `spans` each word of `line` that holds a long stretch of random letters and digits.
pub fn find_long_random_words(line: &str, spans: &mut SecretSpans) {
    // A line of one word has come from a file, and was shown as part of a certificate or as a public value.
    if !line.trim_start().contains(' ') || !runs_of(line, |c| c.is_ascii_alphanumeric()).any(|(_, run)| is_token(run)) {
        return;
    }
    let public_parts = PublicParts::find(line);
    let mut previous = "";
    let mut previous_end = 0;
    for (start, text) in runs_of(line, words::is_word_character) {
        let end = start + text.len();
        let word = WordInLine { text, previous, separator: &line[previous_end..start], after: &line[end..] };
        let has_token = text.split(|c: char| !c.is_ascii_alphanumeric()).any(is_token);
        if has_token
            && !values::is_path(text)
            && !public::is_marked_as_public(&word)
            && !public_parts.contain(start, text)
        {
            spans.push(start..end);
        }
        previous = text;
        previous_end = end;
    }
}

fn is_token(run: &str) -> bool {
    run.len() >= SHORTEST_TOKEN
        && run.contains(|c: char| c.is_ascii_uppercase())
        && !identifiers::is_hex(run)
        && identifiers::classify(run) == IdentifierShape::Unknown
}

/// Adds to `spans` the credentials that say what they are: private keys, password hashes and bearer tokens.
pub fn find_labelled_credentials(text: &str, spans: &mut SecretSpans) {
    if text.contains("PRIVATE KEY") {
        find_private_keys(text, spans);
    }
    if !text.contains('$') && !text.contains("Bearer ") && !text.contains("pass:") {
        return;
    }
    let mut previous = "";
    for (start, word) in runs_of(text, |c| !c.is_whitespace() && !"\"':".contains(c)) {
        let end = start + word.len();
        let is_bearer_token =
            previous == "Bearer" && word.len() >= SHORTEST_BEARER_TOKEN && !values::is_plain_words(word);
        // OpenSSL takes a password as `pass:…`.
        let is_password = previous == "pass" && text[..start].ends_with("pass:");
        if let Some(offset) = HASH_SCHEMES.iter().find_map(|scheme| word.find(scheme))
            && word.len() - offset >= SHORTEST_TOKEN / 2
        {
            spans.push(start + offset..end);
        } else if (is_bearer_token || is_password) && !values::is_reference(word) {
            spans.push(start..end);
        }
        previous = word;
    }
}

/// Adds the body of each private key in PEM. A key that is cut short runs to the end of the text.
fn find_private_keys(text: &str, spans: &mut SecretSpans) {
    for label_end in ["PRIVATE KEY-----", "PRIVATE KEY BLOCK-----"] {
        let mut searched_up_to = 0;
        while let Some(length) = text[searched_up_to..].find(label_end) {
            let label_start = text[searched_up_to..searched_up_to + length].rsplit("-----").next().unwrap_or_default();
            let body_start = searched_up_to + length + label_end.len();
            searched_up_to = body_start;
            if label_start.starts_with("END") {
                continue;
            }
            searched_up_to = text[body_start..].find("-----END").map_or(text.len(), |length| body_start + length);
            if !text[body_start..searched_up_to].trim_matches(['"', '\'', ' ', '\r']).is_empty() {
                spans.push(body_start..searched_up_to);
            }
        }
    }
}
