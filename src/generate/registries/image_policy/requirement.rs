//! This file turns one image policy into a requirement of `policy.json`, as the operator's `policyItemFromSpec` does.
//! The keys of a requirement are written in the order in which they are set here.

use base64::Engine;

use crate::generate::registries::validation::is_repository;
use crate::model::data_url::BASE64;
use crate::model::mirrors;
use crate::model::object::KubeObject;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::model::words::truncate_with_ellipsis;
use crate::render::refusal::{FieldFault, RefusalKind};

pub const SIGSTORE_SIGNED: &str = "sigstoreSigned";

pub fn from_policy(policy: &KubeObject, release: Release) -> Result<JsonTree, FieldFault> {
    let fields = PolicyFields { policy, route: "spec.policy".to_owned() };
    let root = fields.below("rootOfTrust");
    let mut requirement = JsonTree::map([("type", SIGSTORE_SIGNED.into())]);
    match root.text("policyType") {
        "PublicKey" => {
            let key = root.below("publicKey");
            requirement.set("keyData", key.required_bytes("keyData")?);
            if let Some(rekor_key) = key.bytes("rekorKeyData")? {
                requirement.set("rekorPublicKeyData", rekor_key);
            }
        }
        "FulcioCAWithRekor" => {
            let fulcio = root.below("fulcioCAWithRekor");
            requirement.set("fulcio", fulcio_settings(&fulcio)?);
            requirement.set("rekorPublicKeyData", fulcio.required_bytes("rekorKeyData")?);
        }
        "PKI" if release.has(ReleaseFeature::POLICY_TYPE_PKI) => {
            requirement.set("pki", pki_settings(&root.below("pki"), release)?);
        }
        other => return Err(root.unknown_value("policyType", other, release)),
    }
    requirement.set("signedIdentity", signed_identity(&fields.below("signedIdentity"), release)?);
    Ok(requirement)
}

fn fulcio_settings(fulcio: &PolicyFields<'_>) -> Result<JsonTree, FieldFault> {
    Ok(JsonTree::map([
        ("caData", fulcio.required_bytes("fulcioCAData")?.into()),
        ("oidcIssuer", fulcio.required_text("fulcioSubject.oidcIssuer")?.into()),
        ("subjectEmail", fulcio.required_text("fulcioSubject.signedEmail")?.into()),
    ]))
}

fn pki_settings(pki: &PolicyFields<'_>, release: Release) -> Result<JsonTree, FieldFault> {
    let email = pki.text("pkiCertificateSubject.email");
    let hostname = pki.text("pkiCertificateSubject.hostname");
    if email.is_empty() && hostname.is_empty() {
        return Err(pki.fault("pkiCertificateSubject", "it needs an email or a hostname".to_owned()));
    }
    let intermediates = pki.bytes("caIntermediatesData")?.map(JsonTree::from);
    let settings = [
        ("caRootsPath", "".into()),
        ("caRootsData", pki.required_bytes("caRootsData")?.into()),
        ("caIntermediatesPath", "".into()),
        ("caIntermediatesData", intermediates.unwrap_or_default()),
        ("subjectEmail", email.into()),
        ("subjectHostname", hostname.into()),
    ];
    let writes_empty_fields = release.has(ReleaseFeature::PKI_WRITES_EMPTY_FIELDS);
    Ok(JsonTree::map(settings.into_iter().filter(|(_, value)| writes_empty_fields || !value.is_zero())))
}

fn signed_identity(identity: &PolicyFields<'_>, release: Release) -> Result<JsonTree, FieldFault> {
    let with_type = |name: &str| JsonTree::map([("type", name.into())]);
    // Where the identity is a pointer in Go, an empty one is not the same as none.
    let is_given = release.has(ReleaseFeature::IMAGE_POLICIES_BY_DEFAULT) && identity.tree().is_map();
    match identity.text("matchPolicy") {
        "" if !is_given => Ok(with_type("matchRepoDigestOrExact")),
        "MatchRepoDigestOrExact" => Ok(with_type("matchRepoDigestOrExact")),
        "MatchRepository" => Ok(with_type("matchRepository")),
        "ExactRepository" => {
            let route = "exactRepository.repository";
            // The operator parses this name as an image, so it lets a tag or a digest pass.
            identity.require_repository(route, mirrors::repository(identity.text(route)))?;
            let mut exact = with_type("exactRepository");
            exact.set("dockerRepository", identity.text(route));
            Ok(exact)
        }
        "RemapIdentity" => {
            let mut remap = with_type("remapIdentity");
            for key in ["prefix", "signedPrefix"] {
                let route = format!("remapIdentity.{key}");
                identity.require_repository(&route, identity.text(&route))?;
                remap.set(key, identity.text(&route));
            }
            Ok(remap)
        }
        other => Err(identity.unknown_value("matchPolicy", other, release)),
    }
}

/// The fields below one route of a policy, with the means to refuse each of them.
struct PolicyFields<'a> {
    policy: &'a KubeObject,
    route: String,
}

impl<'a> PolicyFields<'a> {
    fn below(&self, key: &str) -> Self {
        Self { policy: self.policy, route: format!("{}.{key}", self.route) }
    }

    fn tree(&self) -> &'a JsonTree {
        self.policy.tree.at(&self.route)
    }

    fn text(&self, key: &str) -> &'a str {
        self.tree().at(key).text()
    }

    fn required_text(&self, key: &str) -> Result<&'a str, FieldFault> {
        self.tree().at(key).non_empty().ok_or_else(|| self.missing(key))
    }

    /// Returns a field of bytes in base64 on one line, as Go writes it again, or `None` if it is empty.
    fn bytes(&self, key: &str) -> Result<Option<String>, FieldFault> {
        let joined = self.text(key).replace(['\r', '\n'], "");
        let bytes = BASE64.decode(joined).map_err(|_| self.fault(key, "it is not valid base64".to_owned()))?;
        Ok((!bytes.is_empty()).then(|| BASE64.encode(bytes)))
    }

    fn required_bytes(&self, key: &str) -> Result<String, FieldFault> {
        self.bytes(key)?.ok_or_else(|| self.missing(key))
    }

    fn require_repository(&self, key: &str, name: &str) -> Result<(), FieldFault> {
        if is_repository(name) {
            return Ok(());
        }
        let written = truncate_with_ellipsis(self.text(key), 120);
        Err(self.fault(key, format!("{written:?} is not a registry or a repository, written as host[:port][/path]")))
    }

    fn missing(&self, key: &str) -> FieldFault {
        self.fault(key, "the policy needs this field".to_owned())
    }

    fn unknown_value(&self, key: &str, value: &str, release: Release) -> FieldFault {
        if value.is_empty() {
            return self.missing(key);
        }
        self.fault(key, format!("release {release} does not know the value {:?}", truncate_with_ellipsis(value, 60)))
    }

    fn fault(&self, key: &str, rule: String) -> FieldFault {
        let route = self.below(key).route;
        let line = self.policy.tree.line_at(&route);
        FieldFault::new(RefusalKind::ImagePolicy, route, line, rule)
    }
}
