//! The facts about an X.509 certificate that a report shows.

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use x509_cert::certificate::{CertificateInner, Raw, Version};
use x509_cert::der::Decode;
use x509_cert::ext::pkix::BasicConstraints;

use super::pem::Block;
use crate::model::words::hex;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    pub subject: String,
    pub issuer: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub is_ca: bool,
    pub is_version_1: bool,
    pub sha256: String,
}

impl Certificate {
    pub fn of(block: &Block<'_>) -> Option<Self> {
        let der = block.der().filter(|_| block.is_certificate())?;
        // The default profile refuses certificates that real bundles hold, such as those with overlong serials.
        let parsed = CertificateInner::<Raw>::from_der(&der).ok()?;
        let body = parsed.tbs_certificate();
        let time = |time: x509_cert::time::Time| {
            let seconds = i64::try_from(time.to_unix_duration().as_secs()).unwrap_or(i64::MAX);
            Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX)
        };
        Some(Self {
            subject: readable(&body.subject().to_string()),
            issuer: readable(&body.issuer().to_string()),
            not_before: time(body.validity().not_before),
            not_after: time(body.validity().not_after),
            is_ca: matches!(body.get_extension::<BasicConstraints>(), Ok(Some((_, constraints))) if constraints.ca),
            is_version_1: body.version() == Version::V1,
            sha256: hex(&Sha256::digest(&der)),
        })
    }

    /// Subject, kind, issuer, validity and the start of the fingerprint, on one line.
    pub fn describe(&self) -> String {
        let issuer =
            if self.issuer == self.subject { "self-signed".into() } else { format!("issued by {}", self.issuer) };
        let (kind, from, to) = (if self.is_ca { "CA" } else { "not a CA" }, day(self.not_before), day(self.not_after));
        format!("{} ({kind}, {issuer}, valid {from} to {to}, SHA-256 {}…)", self.subject, &self.sha256[..16])
    }
}

pub fn day(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// A space after each comma that separates two parts of a name.
fn readable(name: &str) -> String {
    name.replace(',', ", ").replace("\\, ", ",")
}
