//! What a `tlsSecurityProfile` means to the kubelet.

use super::kind::Kind;
use super::object::{Object, Objects};
use super::release::{Feature, Release};
use super::tree::Tree;

pub const TLS_13: [&str; 3] = ["TLS_AES_128_GCM_SHA256", "TLS_AES_256_GCM_SHA384", "TLS_CHACHA20_POLY1305_SHA256"];

/// OpenSSL's names and IANA's, in the order of the profiles. Ciphers that Go lacks are dropped, and so are not here.
const INTERMEDIATE: [(&str, &str); 6] = [
    ("ECDHE-ECDSA-AES128-GCM-SHA256", "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256"),
    ("ECDHE-RSA-AES128-GCM-SHA256", "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256"),
    ("ECDHE-ECDSA-AES256-GCM-SHA384", "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384"),
    ("ECDHE-RSA-AES256-GCM-SHA384", "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384"),
    ("ECDHE-ECDSA-CHACHA20-POLY1305", "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256"),
    ("ECDHE-RSA-CHACHA20-POLY1305", "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256"),
];
const ONLY_OLD: [(&str, &str); 12] = [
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
const ONLY_CUSTOM: (&str, &str) = ("ECDHE-RSA-DES-CBC3-SHA", "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA");

/// No profile gives these.
const ONLY_BY_NAME: [&str; 5] = [
    "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305",
    "TLS_ECDHE_ECDSA_WITH_RC4_128_SHA",
    "TLS_ECDHE_RSA_WITH_RC4_128_SHA",
    "TLS_RSA_WITH_RC4_128_SHA",
];

/// Whether the kubelet has a cipher of this IANA name.
pub fn is_cipher(name: &str) -> bool {
    let mut of_profiles = INTERMEDIATE.iter().chain(&ONLY_OLD).chain([&ONLY_CUSTOM]);
    TLS_13.contains(&name) || ONLY_BY_NAME.contains(&name) || of_profiles.any(|(_, iana)| *iana == name)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tls {
    pub min_version: String,
    pub cipher_suites: Vec<&'static str>,
}

impl Tls {
    /// No profile, an unknown type and `Custom` without a body all mean `Intermediate`.
    pub fn of(profile: &Tree, release: Release) -> Self {
        let newest: &[&str] = if release.has(Feature::TLS_13_CIPHER_NAMES) { &TLS_13 } else { &[] };
        let named = |min_version: &str, older: &[&[(&str, &'static str)]]| Self {
            min_version: min_version.to_owned(),
            cipher_suites: newest.iter().copied().chain(older.iter().copied().flatten().map(|pair| pair.1)).collect(),
        };
        let custom = profile.get("custom");
        match profile.get("type").text() {
            "Old" => named("VersionTLS10", &[&INTERMEDIATE, &ONLY_OLD]),
            "Modern" => named("VersionTLS13", &[]),
            "Custom" if custom.is_map() => {
                let mut names: Vec<_> = newest.iter().map(|name| (*name, *name)).chain(INTERMEDIATE).collect();
                names.extend(ONLY_OLD);
                if release.has(Feature::TLS_ECDHE_3DES_CIPHER_NAME) {
                    names.push(ONLY_CUSTOM);
                }
                let translate = |name: &str| Some(names.iter().find(|pair| pair.0 == name)?.1);
                Self {
                    min_version: custom.get("minTLSVersion").text().to_owned(),
                    cipher_suites: custom.get("ciphers").strings().filter_map(translate).collect(),
                }
            }
            _ => named("VersionTLS12", &[&INTERMEDIATE]),
        }
    }

    /// The profile of the APIServer named `cluster`.
    pub fn of_cluster(objects: &[Object], release: Release) -> Self {
        let profile = objects.named(Kind::ApiServer, "cluster").map(|server| server.spec().get("tlsSecurityProfile"));
        Self::of(profile.unwrap_or(&Tree::default()), release)
    }

    pub fn cipher_list(&self) -> Tree {
        Tree::list(self.cipher_suites.iter().map(|name| Tree::from(*name)))
    }
}
