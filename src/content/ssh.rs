//! This file reads SSH public keys in the form of `authorized_keys`, so that a report can name a key by its
//! fingerprint.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use sha2::{Digest, Sha256};

use crate::model::data_url::BASE64;

/// One line of `authorized_keys`, with the key itself reduced to its fingerprint.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SshPublicKey<'a> {
    /// Whatever precedes the algorithm, such as `no-pty`.
    pub options: &'a str,
    pub algorithm: &'a str,
    /// The SHA-256 fingerprint, as `ssh-keygen -l` prints it.
    pub fingerprint: String,
    pub comment: &'a str,
}

impl<'a> SshPublicKey<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let is_algorithm = |word: &&str| ["ssh-", "ecdsa-", "sk-"].iter().any(|prefix| word.starts_with(prefix));
        let algorithm = line.split_whitespace().find(is_algorithm)?;
        let (options, rest) = line.split_once(algorithm)?;
        let (key, comment) = rest.trim().split_once(char::is_whitespace).unwrap_or((rest.trim(), ""));
        let key_bytes = BASE64.decode(key).ok().filter(|bytes| !bytes.is_empty())?;
        let digest = Sha256::digest(key_bytes);
        let fingerprint = format!("SHA256:{}", STANDARD_NO_PAD.encode(digest));
        Some(Self { options: options.trim(), algorithm, fingerprint, comment: comment.trim() })
    }

    /// Returns the line with the fingerprint in place of the key.
    pub fn describe(&self) -> String {
        let parts = [self.options, self.algorithm, &self.fingerprint, self.comment];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// Returns the lines of one `sshAuthorizedKeys` string that are neither blank nor comments.
pub fn key_lines(entry: &str) -> impl Iterator<Item = &str> {
    entry.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}
