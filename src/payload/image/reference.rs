//! This file parses the names of images: digests and pull specs. Both come from inputs and end up in a path or on the
//! command line of `oc`, so each is checked once, here.

use std::fmt;

use sha2::{Digest, Sha256};

use crate::model::mirrors;

/// The SHA-256 digest of a manifest or a layer. It holds the 64 hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct ImageDigest(String);

impl ImageDigest {
    /// Parses `sha256:HEX`, or `sha256-HEX` as a file name has it where colons are not allowed.
    pub fn parse(text: &str) -> Option<Self> {
        Self::from_hex(text.strip_prefix("sha256")?.strip_prefix([':', '-'])?)
    }

    pub fn from_hex(hex: &str) -> Option<Self> {
        let is_digest = hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        is_digest.then(|| Self(hex.to_owned()))
    }

    pub fn from_hasher(hasher: Sha256) -> Self {
        Self(hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn hex(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ImageDigest {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        Self::parse(&text).ok_or("a digest is not of the form sha256:HEX")
    }
}

impl fmt::Display for ImageDigest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "sha256:{}", self.0)
    }
}

/// Which image of a repository is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum ImageSelector {
    Tag(String),
    Digest(ImageDigest),
}

/// The address of an image in a registry. It always has a host, and a tag or a digest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PullSpec {
    /// The host and the path, such as `quay.io/openshift-release-dev/ocp-release`.
    repository: String,
    selector: ImageSelector,
}

impl PullSpec {
    /// Parses `HOST/PATH:TAG` or `HOST/PATH@DIGEST`. Short names are refused, so that a mistyped path or a bare version
    /// never makes mclens ask a registry that the user did not name.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.strip_prefix("docker://").unwrap_or(text);
        let repository = mirrors::repository(text);
        let selector = match text.split_once('@') {
            Some((_, digest)) => ImageSelector::Digest(ImageDigest::parse(digest)?),
            None => {
                let tag = text[repository.len()..].strip_prefix(':').filter(|tag| is_name_part(tag))?;
                ImageSelector::Tag(tag.to_owned())
            }
        };
        is_repository(repository).then(|| Self { repository: repository.to_owned(), selector })
    }

    /// Returns the same tag or digest in another repository, if that is a valid one.
    pub fn in_repository(&self, repository: &str) -> Option<Self> {
        is_repository(repository).then(|| Self { repository: repository.to_owned(), selector: self.selector.clone() })
    }

    pub fn repository(&self) -> &str {
        &self.repository
    }

    pub fn host(&self) -> &str {
        mirrors::host(&self.repository)
    }

    pub fn digest(&self) -> Option<&ImageDigest> {
        match &self.selector {
            ImageSelector::Digest(digest) => Some(digest),
            ImageSelector::Tag(_) => None,
        }
    }
}

impl fmt::Display for PullSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.selector {
            ImageSelector::Tag(tag) => write!(f, "{}:{tag}", self.repository),
            ImageSelector::Digest(digest) => write!(f, "{}@{digest}", self.repository),
        }
    }
}

fn is_repository(text: &str) -> bool {
    let Some((host, path)) = text.split_once('/') else { return false };
    // `oc` takes any other first part for a user's name on Docker Hub.
    let is_host = host == "localhost" || host.contains(['.', ':']);
    is_host && host.splitn(2, ':').all(is_name_part) && path.split('/').all(is_name_part)
}

fn is_name_part(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_full_address_is_a_pull_spec() {
        let digest = format!("sha256:{}", "0a".repeat(32));
        for (text, expected) in [
            ("example.com/a/b:4.18.7-x86_64", Some("example.com/a/b:4.18.7-x86_64".to_owned())),
            ("docker://localhost:5000/a:1", Some("localhost:5000/a:1".to_owned())),
            (&format!("example.com/a:1@{digest}"), Some(format!("example.com/a@{digest}"))),
            ("4.18.7", None),
            ("mirror/release:1", None),
            ("./mirror.d/release:1", None),
            ("example.com:5000/a", None),
            ("example.com/a@sha256:0a", None),
            ("--insecure.example.com/a:1", None),
            ("example.com/a:1[0]", None),
            ("file://openshift/release:1", None),
        ] {
            assert_eq!(PullSpec::parse(text).map(|spec| spec.to_string()), expected, "{text}");
        }
    }
}
