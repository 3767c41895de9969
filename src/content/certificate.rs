//! This file reads the facts that a report shows about an X.509 certificate. It verifies no signature.

use jiff::Timestamp;
use sha2::{Digest, Sha256};
use x509_cert::certificate::{CertificateInner, Raw, Version};
use x509_cert::der::Decode;
use x509_cert::ext::pkix::BasicConstraints;

use super::pem::PemBlock;
use crate::model::words::to_hex;

/// The facts about an X.509 certificate that identify it and say whether it can serve as a CA.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    pub subject: String,
    pub issuer: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
    pub is_ca: bool,
    /// Whether it is a version 1 certificate, which has no extensions and so cannot say that it is a CA.
    pub is_version_1: bool,
    /// The fingerprint: the SHA-256 digest of the DER bytes, in hexadecimal.
    pub sha256: String,
}

impl Certificate {
    /// Parses a PEM block. Returns `None` if the block is not a valid certificate.
    pub fn from_pem_block(block: &PemBlock<'_>) -> Option<Self> {
        if !block.is_certificate() {
            return None;
        }
        let der = block.der()?;
        // The default profile refuses certificates that real bundles hold, such as those with overlong serials.
        let parsed = CertificateInner::<Raw>::from_der(&der).ok()?;
        let body = parsed.tbs_certificate();
        Some(Self {
            subject: format_distinguished_name(&body.subject().to_string()),
            issuer: format_distinguished_name(&body.issuer().to_string()),
            not_before: to_timestamp(body.validity().not_before),
            not_after: to_timestamp(body.validity().not_after),
            is_ca: matches!(body.get_extension::<BasicConstraints>(), Ok(Some((_, constraints))) if constraints.ca),
            is_version_1: body.version() == Version::V1,
            sha256: to_hex(&Sha256::digest(&der)),
        })
    }

    /// Returns one line with the subject, whether it is a CA, the issuer, the validity and the start of the
    /// fingerprint.
    pub fn describe(&self) -> String {
        let issuer =
            if self.issuer == self.subject { "self-signed".into() } else { format!("issued by {}", self.issuer) };
        let kind = if self.is_ca { "CA" } else { "not a CA" };
        let from = format_date(self.not_before);
        let to = format_date(self.not_after);
        format!("{} ({kind}, {issuer}, valid {from} to {to}, SHA-256 {}…)", self.subject, &self.sha256[..16])
    }
}

fn to_timestamp(time: x509_cert::time::Time) -> Timestamp {
    let seconds = i64::try_from(time.to_unix_duration().as_secs()).unwrap_or(i64::MAX);
    Timestamp::from_second(seconds).unwrap_or(Timestamp::MAX)
}

/// Returns the date of `time` in UTC, such as `2026-05-04`.
pub fn format_date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}

/// Puts a space after each comma that separates two parts of a name, and unescapes the commas inside a part.
fn format_distinguished_name(name: &str) -> String {
    name.replace(',', ", ").replace("\\, ", ",")
}
