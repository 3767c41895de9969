//! Lines of `authorized_keys`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use sha2::{Digest, Sha256};

use crate::model::data_url::BASE64;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PublicKey<'a> {
    pub options: &'a str,
    pub algorithm: &'a str,
    /// As `ssh-keygen -l` prints it.
    pub fingerprint: String,
    pub comment: &'a str,
}

impl<'a> PublicKey<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let is_algorithm = |word: &&str| ["ssh-", "ecdsa-", "sk-"].iter().any(|prefix| word.starts_with(prefix));
        let algorithm = line.split_whitespace().find(is_algorithm)?;
        let (options, rest) = line.split_once(algorithm)?;
        let (key, comment) = rest.trim().split_once(char::is_whitespace).unwrap_or((rest.trim(), ""));
        let digest = Sha256::digest(BASE64.decode(key).ok().filter(|key| !key.is_empty())?);
        let fingerprint = format!("SHA256:{}", STANDARD_NO_PAD.encode(digest));
        Some(Self { options: options.trim(), algorithm, fingerprint, comment: comment.trim() })
    }

    pub fn describe(&self) -> String {
        let parts = [self.options, self.algorithm, &self.fingerprint, self.comment];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }
}

/// The lines of an entry that are neither blank nor comments.
pub fn key_lines(entry: &str) -> impl Iterator<Item = &str> {
    entry.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}
