//! What mirror rules and registry lists do to `registries.conf`.

use std::collections::BTreeMap;

use super::mirror_order;
use super::rules::Lists;
use crate::content::registries::{DIGEST_ONLY, Mirror, RegistriesConf, TAG_ONLY};
use crate::model::mirrors::{MirrorRule, is_within_scope};
use crate::model::paths;
use crate::model::release::{Feature, Release};

/// A mirror rule without its object.
#[derive(Clone, Debug)]
pub struct Route<'a> {
    pub source: &'a str,
    pub mirrors: Vec<&'a str>,
    pub by_tag: bool,
    pub blocks_source: bool,
}

pub fn routes<'a>(rules: &[MirrorRule<'a>]) -> Vec<Route<'a>> {
    let route = |rule: &MirrorRule<'a>| Route {
        source: rule.source,
        mirrors: rule.mirrors.clone(),
        by_tag: rule.by_tag,
        blocks_source: rule.never_contacts_source(),
    };
    rules.iter().map(route).collect()
}

/// Entries appear in this order: digest sources by name, tag sources by name, then blocked and insecure scopes.
pub fn edit(mut conf: RegistriesConf, routes: &[Route<'_>], lists: &Lists<'_>, release: Release) -> RegistriesConf {
    let wildcards = release.has(Feature::REGISTRIES_WILDCARD_SCOPES);
    let mut by_source: BTreeMap<(bool, &str), Vec<&Route<'_>>> = BTreeMap::new();
    for route in routes.iter().filter(|route| route.mirrors.iter().any(|mirror| *mirror != route.source)) {
        by_source.entry((route.by_tag, route.source)).or_default().push(route);
    }
    for (&(by_tag, source), routes) in &by_source {
        let registry = conf.entry(source, wildcards);
        registry.blocked |= routes.iter().any(|route| route.blocks_source);
        registry.mirror_by_digest_only = !release.has(Feature::MIRROR_SETS);
        let policy = if registry.mirror_by_digest_only {
            ""
        } else if by_tag {
            TAG_ONLY
        } else {
            DIGEST_ONLY
        };
        let order =
            mirror_order::merged(source, &routes.iter().map(|route| route.mirrors.as_slice()).collect::<Vec<_>>());
        let mirror =
            |location: &str| Mirror { location: location.into(), pull_from_mirror: policy.into(), ..Mirror::default() };
        registry.mirrors.extend(order.into_iter().map(mirror));
    }

    // Before wildcards came, the entries for insecure scopes were made first.
    let (first, second) = if wildcards { (&lists.blocked, &lists.insecure) } else { (&lists.insecure, &lists.blocked) };
    let made_first = conf.registries.len() + first.iter().filter(|scope| conf.find(scope).is_none()).count();
    first.iter().chain(second).for_each(|scope| _ = conf.entry(scope, wildcards));
    let is_covered = |name: &str, scopes: &[&str]| {
        scopes.iter().any(|scope| {
            if wildcards { is_within_scope(name, scope) } else { name == *scope || paths::is_below(name, scope) }
        })
    };
    for (index, registry) in conf.registries.iter_mut().enumerate() {
        // An entry that is made after a list has been applied escapes that list.
        let is_late = index >= made_first;
        registry.insecure |= is_covered(registry.scope(), &lists.insecure) && (wildcards || !is_late);
        registry.blocked |= is_covered(registry.scope(), &lists.blocked);
        registry.mirrors.iter_mut().for_each(|mirror| mirror.insecure |= is_covered(&mirror.location, &lists.insecure));
    }
    if release.has(Feature::REGISTRIES_NESTED_SCOPES_INHERIT_MIRRORS) {
        by_source.keys().for_each(|(_, source)| lend_mirrors(&mut conf, source));
    }
    conf
}

/// Only the most specific entry applies to an image, so one nested in a mirrored scope needs the mirrors too.
fn lend_mirrors(conf: &mut RegistriesConf, source: &str) {
    let Some(lender) = conf.find(source).cloned() else { return };
    for registry in conf.registries.iter_mut().filter(|registry| registry.mirrors.is_empty()) {
        if let Some(suffix) = registry.scope().strip_prefix(source).filter(|suffix| suffix.starts_with('/')) {
            let adjusted =
                |mirror: &Mirror| Mirror { location: format!("{}{suffix}", mirror.location), ..mirror.clone() };
            registry.mirrors = lender.mirrors.iter().map(adjusted).collect();
            registry.mirror_by_digest_only = lender.mirror_by_digest_only;
        }
    }
}
