//! What mirror rules and registry lists do to `registries.conf`.

use std::collections::{BTreeMap, HashMap};

use super::mirror_order;
use super::rules::Lists;
use crate::content::registries::{DIGEST_ONLY, Mirror, RegistriesConf, Registry, TAG_ONLY};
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
    let mut places = Places::of(&conf, wildcards);
    for (&(by_tag, source), routes) in &by_source {
        let registry = places.entry(&mut conf, source);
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
    first.iter().for_each(|scope| _ = places.entry(&mut conf, scope));
    let made_first = conf.registries.len();
    second.iter().for_each(|scope| _ = places.entry(&mut conf, scope));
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
        lend_mirrors(&mut conf, &places, |by_tag, source| by_source.contains_key(&(by_tag, source)));
    }
    conf
}

/// Where each scope's entry is, since a mirrored catalogue has thousands.
struct Places {
    indexes: HashMap<String, usize>,
    wildcards: bool,
}

impl Places {
    fn of(conf: &RegistriesConf, wildcards: bool) -> Self {
        let entries = conf.registries.iter().enumerate().rev();
        Self { indexes: entries.map(|(index, registry)| (registry.scope().to_owned(), index)).collect(), wildcards }
    }

    /// The entry for `scope`, added at the end if there is none.
    fn entry<'c>(&mut self, conf: &'c mut RegistriesConf, scope: &str) -> &'c mut Registry {
        let index = *self.indexes.entry(scope.to_owned()).or_insert(conf.registries.len());
        if index == conf.registries.len() {
            conf.registries.push(Registry::for_scope(scope, self.wildcards));
        }
        &mut conf.registries[index]
    }
}

/// Only the most specific entry applies to an image, so one nested in a mirrored scope needs the mirrors too.
///
/// It gets those of the widest source for digests around it or, if there is none, of the widest for tags.
fn lend_mirrors(conf: &mut RegistriesConf, places: &Places, is_source: impl Fn(bool, &str) -> bool) {
    for index in 0..conf.registries.len() {
        if !conf.registries[index].mirrors.is_empty() {
            continue;
        }
        let scope = conf.registries[index].scope().to_owned();
        let splits = || scope.match_indices('/').map(|(slash, _)| scope.split_at(slash));
        let widest = [false, true].into_iter().find_map(|by_tag| splits().find(|(outer, _)| is_source(by_tag, outer)));
        let Some((source, suffix)) = widest else { continue };
        let lender = conf.registries[places.indexes[source]].clone();
        let adjusted = |mirror: Mirror| Mirror { location: format!("{}{suffix}", mirror.location), ..mirror };
        conf.registries[index].mirrors = lender.mirrors.into_iter().map(adjusted).collect();
        conf.registries[index].mirror_by_digest_only = lender.mirror_by_digest_only;
    }
}
