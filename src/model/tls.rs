//! This file turns an OpenShift `tlsSecurityProfile` into the minimum TLS version and cipher suites of the kubelet.

use super::kind::ObjectKind;
use super::object::{KubeObject, ObjectLookup};
use super::release::{Release, ReleaseFeature};
use super::tree::JsonTree;

/// The cipher suites of TLS 1.3, which OpenSSL and IANA name alike.
pub const TLS_13_CIPHERS: [&str; 3] =
    ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"];

/// The ciphers of the `Intermediate` profile in its order, each by OpenSSL's name and then IANA's. The operator drops
/// the ciphers that Go lacks, so they are not listed.
const INTERMEDIATE_CIPHERS: [(&str, &str); 6] = [
    ("ECDHE-ECDSA-AES128-GCM-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"),
    ("ECDHE-RSA-AES128-GCM-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"),
    ("ECDHE-ECDSA-AES256-GCM-SHA384", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"),
    ("ECDHE-RSA-AES256-GCM-SHA384", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"),
    ("ECDHE-ECDSA-CHACHA20-POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"),
    ("ECDHE-RSA-CHACHA20-POLY1305", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"),
];
/// The ciphers that the `Old` profile adds to the `Intermediate` ones.
const OLD_PROFILE_CIPHERS: [(&str, &str); 12] = [
    ("ECDHE-ECDSA-AES128-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256"),
    ("ECDHE-RSA-AES128-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256"),
    ("ECDHE-ECDSA-AES128-SHA", "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA"),
    ("ECDHE-RSA-AES128-SHA", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"),
    ("ECDHE-ECDSA-AES256-SHA", "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA"),
    ("ECDHE-RSA-AES256-SHA", "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA"),
    ("AES128-GCM-SHA256", "TLS_RSA_WITH_AES_128_GCM_SHA256"),
    ("AES256-GCM-SHA384", "TLS_RSA_WITH_AES_256_GCM_SHA384"),
    ("AES128-SHA256", "TLS_RSA_WITH_AES_128_CBC_SHA256"),
    ("AES128-SHA", "TLS_RSA_WITH_AES_128_CBC_SHA"),
    ("AES256-SHA", "TLS_RSA_WITH_AES_256_CBC_SHA"),
    ("DES-CBC3-SHA", "TLS_RSA_WITH_3DES_EDE_CBC_SHA"),
];
/// A cipher that only a `Custom` profile can ask for.
const CUSTOM_PROFILE_CIPHER: (&str, &str) = ("ECDHE-RSA-DES-CBC3-SHA", "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA");

/// The IANA names that the kubelet accepts although no profile gives them.
const CIPHERS_IN_NO_PROFILE: [&str; 5] = [
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_ECDSA_WITH_RC4_128_SHA",
    "TLS_ECDHE_RSA_WITH_RC4_128_SHA",
    "TLS_RSA_WITH_RC4_128_SHA",
];

/// Returns whether the kubelet knows a cipher of this IANA name.
pub fn is_cipher(name: &str) -> bool {
    let mut in_profiles = INTERMEDIATE_CIPHERS.iter().chain(&OLD_PROFILE_CIPHERS).chain([&CUSTOM_PROFILE_CIPHER]);
    TLS_13_CIPHERS.contains(&name)
        || CIPHERS_IN_NO_PROFILE.contains(&name)
        || in_profiles.any(|(_, iana)| *iana == name)
}

/// Returns the TLS 1.3 ciphers, or none if the operator of `release` does not know their names.
fn tls_13_ciphers(release: Release) -> &'static [&'static str] {
    if release.has(ReleaseFeature::TLS_13_CIPHER_NAMES) { &TLS_13_CIPHERS } else { &[] }
}

/// The TLS settings that a profile stands for, with the ciphers under their IANA names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TlsSettings {
    pub min_version: String,
    pub cipher_suites: Vec<&'static str>,
}

impl TlsSettings {
    /// Resolves a `tlsSecurityProfile`, like the operator's `GetSecurityProfileCiphers`. A missing profile, an unknown
    /// type and `Custom` without a body all mean `Intermediate`.
    pub fn from_profile(profile: &JsonTree, release: Release) -> Self {
        let custom = profile.get("custom");
        match profile.get("type").text() {
            "Old" => Self::predefined("VersionTLS10", &[&INTERMEDIATE_CIPHERS, &OLD_PROFILE_CIPHERS], release),
            "Modern" => Self::predefined("VersionTLS13", &[], release),
            "Custom" if custom.is_map() => Self::from_custom_profile(custom, release),
            _ => Self::predefined("VersionTLS12", &[&INTERMEDIATE_CIPHERS], release),
        }
    }

    /// Builds the settings of a predefined profile, which has the TLS 1.3 ciphers and then those of `cipher_tables`.
    fn predefined(min_version: &str, cipher_tables: &[&[(&str, &'static str)]], release: Release) -> Self {
        let mut cipher_suites = tls_13_ciphers(release).to_vec();
        for table in cipher_tables {
            cipher_suites.extend(table.iter().map(|(_, iana)| *iana));
        }
        Self { min_version: min_version.to_owned(), cipher_suites }
    }

    /// Reads the body of a `Custom` profile. A cipher that `release` cannot translate to an IANA name is dropped.
    fn from_custom_profile(custom: &JsonTree, release: Release) -> Self {
        let mut known: Vec<_> = tls_13_ciphers(release).iter().map(|name| (*name, *name)).collect();
        known.extend(INTERMEDIATE_CIPHERS);
        known.extend(OLD_PROFILE_CIPHERS);
        if release.has(ReleaseFeature::TLS_ECDHE_3DES_CIPHER_NAME) {
            known.push(CUSTOM_PROFILE_CIPHER);
        }
        let to_iana = |name: &str| known.iter().find(|(openssl, _)| *openssl == name).map(|(_, iana)| *iana);
        Self {
            min_version: custom.get("minTLSVersion").text().to_owned(),
            cipher_suites: custom.get("ciphers").strings().filter_map(to_iana).collect(),
        }
    }

    /// Resolves the cluster-wide profile, which is that of the APIServer named `cluster`.
    pub fn from_api_server(objects: &[KubeObject], release: Release) -> Self {
        let profile =
            objects.find_named(ObjectKind::ApiServer, "cluster").map(|server| server.spec().get("tlsSecurityProfile"));
        Self::from_profile(profile.unwrap_or(&JsonTree::default()), release)
    }

    /// Returns the cipher suites as a list for the kubelet's `tlsCipherSuites`.
    pub fn cipher_list(&self) -> JsonTree {
        JsonTree::list(self.cipher_suites.iter().map(|name| JsonTree::from(*name)))
    }
}
