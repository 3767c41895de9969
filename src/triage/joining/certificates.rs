//! Answers the two questions that Ignition asks of the config server's certificate: who issued it, and for which names.
//!
//! No signature is verified. A certificate names its issuer's key by an identifier, which is enough to tell the CAs of
//! two installs apart although they have the same subject.

use std::net::IpAddr;

use x509_cert::certificate::{CertificateInner, Raw};
use x509_cert::der::Decode;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{AuthorityKeyIdentifier, SubjectAltName, SubjectKeyIdentifier};

use crate::content::certificate::Certificate;
use crate::content::pem::{self, PemBlock};
use crate::model::words::distinct;

/// A certificate with the extensions that link it to its issuer and to its hosts.
pub(super) struct LinkedCertificate {
    pub facts: Certificate,
    pub public_key: Vec<u8>,
    key_id: Option<Vec<u8>>,
    issuer_key_id: Option<Vec<u8>>,
    /// The host names and addresses for which it is valid.
    pub names: Vec<String>,
}

impl LinkedCertificate {
    pub fn parse_all(text: &str) -> Vec<Self> {
        pem::parse_blocks(text).unwrap_or_default().iter().filter_map(Self::from_pem_block).collect()
    }

    fn from_pem_block(block: &PemBlock<'_>) -> Option<Self> {
        let facts = Certificate::from_pem_block(block)?;
        let parsed = CertificateInner::<Raw>::from_der(&block.der()?).ok()?;
        let body = parsed.tbs_certificate();
        let key_id = body.get_extension::<SubjectKeyIdentifier>().ok().flatten();
        let issuer = body.get_extension::<AuthorityKeyIdentifier>().ok().flatten();
        let names = body.get_extension::<SubjectAltName>().ok().flatten();
        Some(Self {
            facts,
            public_key: body.subject_public_key_info().subject_public_key.raw_bytes().to_vec(),
            key_id: key_id.map(|(_, id)| id.0.as_bytes().to_vec()),
            issuer_key_id: issuer.and_then(|(_, issuer)| issuer.key_identifier).map(|id| id.as_bytes().to_vec()),
            names: distinct(names.iter().flat_map(|(_, names)| &names.0).filter_map(host_name)),
        })
    }

    /// Whether `authority` is this certificate or has issued it. Returns `None` if the two do not tell.
    pub fn is_vouched_for_by(&self, authority: &Self) -> Option<bool> {
        if self.facts == authority.facts {
            return Some(true);
        }
        if self.facts.issuer != authority.facts.subject {
            return Some(false);
        }
        Some(self.issuer_key_id.as_ref()? == authority.key_id.as_ref()?)
    }

    pub fn is_valid_for(&self, host: &str) -> bool {
        let host = host.parse::<IpAddr>().map_or_else(|_| host.to_owned(), |address| address.to_string());
        let wildcard = host.split_once('.').map(|(_, domain)| format!("*.{domain}"));
        self.names.iter().any(|name| *name == host || Some(name) == wildcard.as_ref())
    }
}

fn host_name(name: &GeneralName) -> Option<String> {
    match name {
        GeneralName::DnsName(name) => Some(name.as_str().to_ascii_lowercase()),
        GeneralName::IpAddress(bytes) => {
            let as_v4 = <[u8; 4]>::try_from(bytes.as_bytes()).map(IpAddr::from);
            let address = as_v4.or_else(|_| <[u8; 16]>::try_from(bytes.as_bytes()).map(IpAddr::from));
            Some(address.ok()?.to_string())
        }
        _ => None,
    }
}
