//! This file reads mirror rules and registry lists from cluster objects, and takes image references apart.
//!
//! A *scope* is a registry host, a namespace or repository on it, or a wildcard such as `*.example.com`.

use super::kind::ObjectKind;
use super::object::{InputOrigin, KubeObject};
use super::tree::JsonTree;

/// One source with its mirrors, from an ImageContentSourcePolicy, an ImageDigestMirrorSet or an ImageTagMirrorSet.
#[derive(Clone, Debug)]
pub struct MirrorRule<'a> {
    /// The object that states the rule.
    pub object: &'a KubeObject,
    pub source: &'a str,
    pub mirrors: Vec<&'a str>,
    /// Whether the mirrors serve pulls by tag. Otherwise they serve pulls by digest.
    pub by_tag: bool,
    /// The rule's `mirrorSourcePolicy`, or `""` if it has none.
    pub source_policy: &'a str,
    line: u32,
}

impl<'a> MirrorRule<'a> {
    /// Returns the field of the spec that holds the rules, or `None` if `kind` is not a mirror set.
    pub fn rules_field_name(kind: ObjectKind) -> Option<&'static str> {
        match kind {
            ObjectKind::ContentSourcePolicy => Some("repositoryDigestMirrors"),
            ObjectKind::DigestMirrorSet => Some("imageDigestMirrors"),
            ObjectKind::TagMirrorSet => Some("imageTagMirrors"),
            _ => None,
        }
    }

    /// Returns the rules of `object` in their order. An object that is not a mirror set has none.
    pub fn all_from_object(object: &'a KubeObject) -> impl Iterator<Item = Self> {
        let rules = Self::rules_field_name(object.kind).into_iter().flat_map(|list| object.spec().get(list).items());
        rules.map(move |rule| Self {
            object,
            source: rule.get("source").text(),
            mirrors: rule.get("mirrors").items().iter().map(JsonTree::text).collect(),
            by_tag: object.kind == ObjectKind::TagMirrorSet,
            source_policy: if object.kind == ObjectKind::ContentSourcePolicy {
                ""
            } else {
                rule.get("mirrorSourcePolicy").text()
            },
            line: rule.line,
        })
    }

    pub fn never_contacts_source(&self) -> bool {
        self.source_policy == "NeverContactSource"
    }

    pub fn origin(&self) -> InputOrigin {
        self.object.origin_on_line(self.line)
    }
}

/// The lists under `spec.registrySources` of the cluster's Image config.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegistrySources<'a> {
    pub insecure: Vec<&'a str>,
    pub blocked: Vec<&'a str>,
    pub allowed: Vec<&'a str>,
    pub search: Vec<&'a str>,
}

impl<'a> RegistrySources<'a> {
    pub fn from_image_config(image: &'a KubeObject) -> Self {
        let list = |name| image.spec().get("registrySources").get(name).strings().collect();
        Self {
            insecure: list("insecureRegistries"),
            blocked: list("blockedRegistries"),
            allowed: list("allowedRegistries"),
            search: list("containerRuntimeSearchRegistries"),
        }
    }
}

/// Returns the host, with its port, of an image reference or a scope.
pub fn host(reference: &str) -> &str {
    reference.split('/').next().unwrap_or(reference)
}

/// Returns an image reference without its tag or digest.
pub fn repository(image: &str) -> &str {
    let without_digest = image.split('@').next().unwrap_or(image);
    match without_digest.rsplit_once(':') {
        // A colon with a slash after it introduces a port, and not a tag.
        Some((name, tag)) if !tag.contains('/') => name,
        _ => without_digest,
    }
}

/// Returns whether the scope `inner` is `outer` or lies within it, like `ScopeIsNestedInsideScope` in OpenShift's
/// runtime-utils. `*.example.com` covers every host below that domain.
pub fn is_within_scope(inner: &str, outer: &str) -> bool {
    if inner == outer || super::paths::is_below(inner, outer) {
        return true;
    }
    let Some(wildcard_domain) = outer.strip_prefix('*').filter(|domain| domain.starts_with('.')) else { return false };
    match inner.split_once(':') {
        Some((before_colon, _)) => before_colon.ends_with(wildcard_domain) && !before_colon.contains('/'),
        None => host(inner).ends_with(wildcard_domain),
    }
}
