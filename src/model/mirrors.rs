//! Mirror rules and registry lists, as cluster objects state them.

use super::kind::Kind;
use super::object::{Object, Origin};
use super::tree::Tree;

/// One source with its mirrors, from any of the three kinds of mirror set.
#[derive(Clone, Debug)]
pub struct MirrorRule<'a> {
    pub object: &'a Object,
    pub source: &'a str,
    pub mirrors: Vec<&'a str>,
    pub by_tag: bool,
    pub policy: &'a str,
    line: u32,
}

impl<'a> MirrorRule<'a> {
    /// The field of the spec that holds the rules of a kind.
    pub fn list_name(kind: Kind) -> Option<&'static str> {
        match kind {
            Kind::ContentSourcePolicy => Some("repositoryDigestMirrors"),
            Kind::DigestMirrorSet => Some("imageDigestMirrors"),
            Kind::TagMirrorSet => Some("imageTagMirrors"),
            _ => None,
        }
    }

    pub fn all_of(object: &'a Object) -> impl Iterator<Item = Self> {
        let rules = Self::list_name(object.kind).into_iter().flat_map(|list| object.spec().get(list).items());
        rules.map(move |rule| Self {
            object,
            source: rule.get("source").text(),
            mirrors: rule.get("mirrors").items().iter().map(Tree::text).collect(),
            by_tag: object.kind == Kind::TagMirrorSet,
            policy: if object.kind == Kind::ContentSourcePolicy { "" } else { rule.get("mirrorSourcePolicy").text() },
            line: rule.line,
        })
    }

    pub fn never_contacts_source(&self) -> bool {
        self.policy == "NeverContactSource"
    }

    pub fn origin(&self) -> Origin {
        self.object.origin_on(self.line)
    }
}

/// `spec.registrySources` of the Image config.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RegistrySources<'a> {
    pub insecure: Vec<&'a str>,
    pub blocked: Vec<&'a str>,
    pub allowed: Vec<&'a str>,
    pub search: Vec<&'a str>,
}

impl<'a> RegistrySources<'a> {
    pub fn of(image: &'a Object) -> Self {
        let list = |name| image.spec().get("registrySources").get(name).strings().collect();
        Self {
            insecure: list("insecureRegistries"),
            blocked: list("blockedRegistries"),
            allowed: list("allowedRegistries"),
            search: list("containerRuntimeSearchRegistries"),
        }
    }
}

/// The host, with its port, of an image reference or scope.
pub fn host(reference: &str) -> &str {
    reference.split('/').next().unwrap_or(reference)
}

/// An image reference without its tag or digest.
pub fn repository(image: &str) -> &str {
    let image = image.split('@').next().unwrap_or(image);
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(name, _)| name)
}

/// Whether `inner` is `outer` or lies within it. `*.example.com` covers every host below that domain.
pub fn is_within_scope(inner: &str, outer: &str) -> bool {
    match outer.strip_prefix('*').filter(|domain| domain.starts_with('.')) {
        _ if inner == outer || super::paths::is_below(inner, outer) => true,
        Some(domain) => match inner.split_once(':') {
            Some((name, _)) => name.ends_with(domain) && !name.contains('/'),
            None => host(inner).ends_with(domain),
        },
        None => false,
    }
}
