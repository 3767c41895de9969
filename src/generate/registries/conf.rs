//! Applies mirror rules and the Image config's lists to `registries.conf`, as `EditRegistriesConfig` does for the
//! operator.

use std::collections::{BTreeMap, HashMap};

use super::mirror_order;
use super::validation::RegistryLists;
use crate::content::registries::{DIGEST_ONLY, RegistriesConf, RegistryEntry, RegistryMirror, TAG_ONLY};
use crate::model::mirrors::{MirrorRule, is_within_scope};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};

/// A source and its mirrors: a `MirrorRule` without the object that it came from.
#[derive(Clone, Debug)]
pub struct MirrorMapping<'a> {
    pub source: &'a str,
    pub mirrors: Vec<&'a str>,
    /// The mirrors serve pulls by tag, and not pulls by digest.
    pub by_tag: bool,
    /// The rule says `NeverContactSource`.
    pub blocks_source: bool,
}

pub fn mirror_mappings<'a>(rules: &[MirrorRule<'a>]) -> Vec<MirrorMapping<'a>> {
    let mappings = rules.iter().map(|rule| MirrorMapping {
        source: rule.source,
        mirrors: rule.mirrors.clone(),
        by_tag: rule.by_tag,
        blocks_source: rule.never_contacts_source(),
    });
    mappings.collect()
}

/// A source, and the kind of pull for which it is mirrored. The order is the operator's: digests first, then by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct MirroredSource<'a> {
    by_tag: bool,
    name: &'a str,
}

/// Returns `conf` with the mirrors and the lists applied. New entries come in this order: the sources for digests by
/// name, the sources for tags by name, and then the blocked and insecure scopes.
pub fn apply_mirrors_and_lists(
    mut conf: RegistriesConf,
    mappings: &[MirrorMapping<'_>],
    lists: &RegistryLists<'_>,
    release: Release,
) -> RegistriesConf {
    let mut by_source: BTreeMap<MirroredSource<'_>, Vec<&MirrorMapping<'_>>> = BTreeMap::new();
    for mapping in mappings {
        let has_real_mirror = mapping.mirrors.iter().any(|mirror| *mirror != mapping.source);
        if has_real_mirror {
            by_source.entry(MirroredSource { by_tag: mapping.by_tag, name: mapping.source }).or_default().push(mapping);
        }
    }
    let mut index = ScopeIndex::new(&conf, release);
    for (&source, mappings) in &by_source {
        add_mirrors(index.entry(&mut conf, source.name), source, mappings, release);
    }
    apply_lists(&mut conf, &mut index, lists);
    if release.has(ReleaseFeature::REGISTRIES_NESTED_SCOPES_INHERIT_MIRRORS) {
        inherit_mirrors(&mut conf, &index, |source| by_source.contains_key(&source));
    }
    conf
}

/// Adds the mirrors of all the `mappings` for one source to that source's entry.
fn add_mirrors(
    registry: &mut RegistryEntry,
    source: MirroredSource<'_>,
    mappings: &[&MirrorMapping<'_>],
    release: Release,
) {
    registry.blocked |= mappings.iter().any(|mapping| mapping.blocks_source);
    registry.mirror_by_digest_only = !release.has(ReleaseFeature::MIRROR_SETS);
    let pull_from_mirror = if registry.mirror_by_digest_only {
        ""
    } else if source.by_tag {
        TAG_ONLY
    } else {
        DIGEST_ONLY
    };
    let mirror_lists: Vec<_> = mappings.iter().map(|mapping| mapping.mirrors.as_slice()).collect();
    let locations = mirror_order::merge_mirror_lists(source.name, &mirror_lists);
    // Most sources have one mirror, and a vector that grows by itself makes room for four.
    registry.mirrors.reserve_exact(locations.len());
    for location in locations {
        registry.mirrors.push(RegistryMirror {
            location: location.into(),
            pull_from_mirror: pull_from_mirror.into(),
            ..RegistryMirror::default()
        });
    }
}

/// Gives each blocked or insecure scope an entry, and marks every entry and mirror that lies within such a scope.
fn apply_lists(conf: &mut RegistriesConf, index: &mut ScopeIndex, lists: &RegistryLists<'_>) {
    // Releases without wildcards make the entries for insecure scopes first.
    let (first_list, second_list) =
        if index.has_wildcards { (&lists.blocked, &lists.insecure) } else { (&lists.insecure, &lists.blocked) };
    for scope in first_list {
        index.entry(conf, scope);
    }
    let count_before_second_list = conf.registries.len();
    for scope in second_list {
        index.entry(conf, scope);
    }
    for (position, registry) in conf.registries.iter_mut().enumerate() {
        // Those releases have applied the insecure list by the time that they add the entries for blocked scopes.
        let escapes_insecure_list = !index.has_wildcards && position >= count_before_second_list;
        registry.insecure |= !escapes_insecure_list && index.is_within_any(registry.scope(), &lists.insecure);
        registry.blocked |= index.is_within_any(registry.scope(), &lists.blocked);
        for mirror in &mut registry.mirrors {
            mirror.insecure |= index.is_within_any(&mirror.location, &lists.insecure);
        }
    }
}

/// Finds a scope's entry in `registries.conf` without a search, since a mirrored catalogue has thousands.
struct ScopeIndex {
    positions: HashMap<String, usize>,
    /// The release understands scopes such as `*.example.com`.
    has_wildcards: bool,
}

impl ScopeIndex {
    fn new(conf: &RegistriesConf, release: Release) -> Self {
        // Going backwards lets the first of two entries for one scope win.
        let entries = conf.registries.iter().enumerate().rev();
        let positions = entries.map(|(position, registry)| (registry.scope().to_owned(), position)).collect();
        Self { positions, has_wildcards: release.has(ReleaseFeature::REGISTRIES_WILDCARD_SCOPES) }
    }

    /// Whether `name` is one of `scopes` or lies inside one, by this release's rules.
    fn is_within_any(&self, name: &str, scopes: &[&str]) -> bool {
        if self.has_wildcards {
            scopes.iter().any(|scope| is_within_scope(name, scope))
        } else {
            scopes.iter().any(|scope| name == *scope || paths::is_below(name, scope))
        }
    }

    /// Returns the entry for `scope`, after adding it at the end if there is none.
    fn entry<'c>(&mut self, conf: &'c mut RegistriesConf, scope: &str) -> &'c mut RegistryEntry {
        let index = *self.positions.entry(scope.to_owned()).or_insert(conf.registries.len());
        if index == conf.registries.len() {
            conf.registries.push(RegistryEntry::for_scope(scope, self.has_wildcards));
        }
        &mut conf.registries[index]
    }
}

/// Gives each entry without mirrors those of a mirrored source around it. Only the most specific entry applies to an
/// image, so a nested entry would otherwise hide the mirrors.
fn inherit_mirrors(conf: &mut RegistriesConf, index: &ScopeIndex, is_mirrored: impl Fn(MirroredSource<'_>) -> bool) {
    for position in 0..conf.registries.len() {
        if !conf.registries[position].mirrors.is_empty() {
            continue;
        }
        let scope = conf.registries[position].scope().to_owned();
        let Some(source) = widest_source_around(&scope, &is_mirrored) else { continue };
        let suffix = &scope[source.len()..];
        let outer = conf.registries[index.positions[source]].clone();
        let with_suffix =
            |mirror: RegistryMirror| RegistryMirror { location: format!("{}{suffix}", mirror.location), ..mirror };
        conf.registries[position].mirrors = outer.mirrors.into_iter().map(with_suffix).collect();
        conf.registries[position].mirror_by_digest_only = outer.mirror_by_digest_only;
    }
}

/// Returns the shortest prefix of `scope` that is mirrored for digests or, if there is none, for tags.
fn widest_source_around(scope: &str, is_mirrored: impl Fn(MirroredSource<'_>) -> bool) -> Option<&str> {
    for by_tag in [false, true] {
        let mut prefixes = scope.match_indices('/').map(|(slash, _)| &scope[..slash]);
        if let Some(source) = prefixes.find(|name| is_mirrored(MirroredSource { by_tag, name })) {
            return Some(source);
        }
    }
    None
}
