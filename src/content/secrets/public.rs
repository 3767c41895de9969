//! This file knows the values that are public although they look random, such as checksums, UUIDs and public keys. It
//! also lists the little that `--mask all` shows.

use std::ops::Range;

use super::identifiers::is_hex;
use super::words::WordInLine;
use super::{files, keys};
use crate::content::resource;

/// A key that ends in one of these says that any value of it is public.
#[rustfmt::skip]
const PUBLIC_KEY_ENDINGS: [&str; 15] = [
    "wwid", "wwn", "wwpn", "serial", "serial_short", "nqn", "initiatorname", "fingerprint", "publickey", "public-key",
    "public_key", "pubkey", "hostname", "interface-name", "ifname",
];
/// A key that ends in one of these says that a value is public if it is written as a hash or a UUID.
const HASH_KEY_ENDINGS: [&str; 8] =
    ["uid", "hash", "checksum", "digest", "commit", "revision", "version", "machine-id"];
/// These mark a digest only with a sign, as in `sha256:…`. After a space comes the key of a time server.
const DIGEST_NAMES: [&str; 4] = ["sha256", "sha512", "sha1", "md5"];
/// The lengths of MD5, SHA-1, SHA-256 and SHA-512 in hexadecimal.
const DIGEST_LENGTHS: [usize; 4] = [32, 40, 64, 128];
/// The length of SHA-256 in base64, without its padding.
const BASE64_DIGEST_LENGTH: usize = 43;
/// This is `-----BEGIN` in base64.
const ENCODED_PEM_START: &str = "LS0tLS1CRUdJT";

/// Returns whether the key before `word`, or the word's own prefix, says that it is public.
pub fn is_marked_as_public(word: &WordInLine<'_>) -> bool {
    let key = word.previous.trim_end_matches("[]").trim_end_matches(['"', ']']);
    let key = key[key.ceil_char_boundary(key.len().saturating_sub(32))..].to_ascii_lowercase();
    let key_ends_with = |endings: &[&str]| endings.iter().any(|ending| key.ends_with(ending));
    let text = word.text;
    let is_digest = is_hash_or_uuid(text) && word.separator.contains([':', '=']) && key_ends_with(&DIGEST_NAMES);
    let is_version = key.ends_with("version")
        && text.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
        && text.contains('.');
    let is_ssh_key = text.starts_with("AAAA") && (key.contains("ssh-") || key.contains("ecdsa-"));
    let is_iscsi_name =
        ["iqn.", "nqn."].iter().any(|prefix| word.previous.starts_with(prefix)) && word.separator == ":";
    key_ends_with(&PUBLIC_KEY_ENDINGS)
        || (key_ends_with(&HASH_KEY_ENDINGS) && is_hash_or_uuid(text))
        || is_digest
        || is_version
        || is_ssh_key
        || is_iscsi_name
        || is_encoded_certificate(word)
}

fn is_hash_or_uuid(text: &str) -> bool {
    let prefixes = ["sha256-", "sha512-", "luks-"];
    let text = prefixes.iter().find_map(|prefix| text.strip_prefix(prefix)).unwrap_or(text).trim_end_matches('.');
    text.split('-').all(is_hex) || text.len() == BASE64_DIGEST_LENGTH
}

fn is_encoded_certificate(word: &WordInLine<'_>) -> bool {
    if !word.text.starts_with(ENCODED_PEM_START) {
        return false;
    }
    let padding = "=".repeat(word.text.len().next_multiple_of(4) - word.text.len());
    resource::decode_base64_text(&format!("{}{padding}", word.text))
        .is_some_and(|pem| files::holds_only_public_keys(&pem))
}

/// What a line as a whole says about the words in it.
pub struct PublicParts {
    /// The line runs a program such as `sha256sum`.
    checks_digest: bool,
    /// The bodies of the certificates that are written within the line, as JSON has them, in order.
    certificates: Vec<Range<usize>>,
}

impl PublicParts {
    pub fn find(line: &str) -> Self {
        let checks_digest = DIGEST_NAMES.iter().any(|name| line.contains(&format!("{name}sum")));
        let mut certificates = Vec::new();
        for (header_start, header) in line.match_indices("BEGIN CERTIFICATE-----") {
            let start = header_start + header.len();
            let is_body = |c: char| c.is_ascii_alphanumeric() || "+/=\\".contains(c);
            let end = line[start..].find(|c| !is_body(c)).map_or(line.len(), |length| start + length);
            if line[end..].starts_with("-----END") {
                certificates.push(start..end);
            }
        }
        Self { checks_digest, certificates }
    }

    /// Returns whether `word`, which begins at the offset `start` of the line, is public.
    pub fn contain(&self, start: usize, word: &str) -> bool {
        let is_digest = self.checks_digest && DIGEST_LENGTHS.contains(&word.len()) && is_hex(word);
        let next = self.certificates.partition_point(|body| body.end <= start);
        is_digest || self.certificates.get(next).is_some_and(|body| body.contains(&start))
    }
}

/// The values of these fields of a manifest name or place things, and hold no data.
#[rustfmt::skip]
const NAMING_FIELDS: [&str; 16] = [
    "apiVersion", "kind", "name", "namespace", "version", "variant", "path", "target", "type", "compression",
    "kernelType", "extensions", "device", "format", "filesystem", "role",
];
const COUNTING_FIELDS: [&str; 5] = ["mode", "id", "uid", "gid", "length"];

/// Returns whether a field of a manifest, outside any contents, may be shown at every level. `key` may be a key path.
pub fn is_public_field(key: &str, value: &str) -> bool {
    let own_key = keys::own_key(key);
    let value = value.trim_matches('"');
    let is_empty_or_switch = matches!(value, "" | "true" | "false" | "null" | "{}" | "[]");
    let is_count = COUNTING_FIELDS.contains(&own_key) && value.bytes().all(|byte| byte.is_ascii_digit());
    let is_image = is_registry(value) && (own_key == "location" || value.contains('/'));
    let is_public = is_empty_or_switch || NAMING_FIELDS.contains(&own_key) || is_count || is_image;
    is_public && keys::announcement(key).is_none()
}

/// Returns whether `name` is `host.domain[:port][/path]`, perhaps with a digest, in the lower case that registries
/// need.
pub fn is_registry(name: &str) -> bool {
    let (name, digest) = name.split_once("@sha256:").unwrap_or((name, ""));
    let (authority, path) = name.split_once('/').unwrap_or((name, ""));
    let (host, port) = authority.split_once(':').unwrap_or((authority, ""));
    let is_made_of = |text: &str, signs: &str| {
        text.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || signs.contains(c))
    };
    (host.contains('.') || host == "localhost" || !port.is_empty())
        && is_made_of(host.strip_prefix("*.").unwrap_or(host), ".-")
        && (port.is_empty() || port.parse::<u16>().is_ok())
        && is_made_of(path, "._-/:")
        && matches!(digest.len(), 0 | 64)
        && digest.chars().all(|c| c.is_ascii_hexdigit())
}
