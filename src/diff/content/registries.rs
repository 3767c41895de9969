//! This file compares two versions of `registries.conf`, registry by registry and mirror by mirror.

use std::collections::HashSet;

use super::keyed;
use crate::content::registries::{RegistriesConf, RegistryEntry, RegistryMirror};
use crate::content::secrets::ContentMask;
use crate::content::settings::FileSettings;
use crate::content::syntax::SyntaxError;
use crate::diff::change::{ChangeDetail, ChangeOp, DetailList, DetailSubject};
use crate::diff::sequence;
use crate::model::tree::JsonTree;

pub fn compare(old: &str, new: &str, mask: ContentMask) -> Result<DetailList, SyntaxError> {
    let old = RegistriesConf::parse_cached(old)?;
    let new = RegistriesConf::parse_cached(new)?;
    // The search list and a registry's mirrors are tried in order; the order of registries means nothing.
    let search = sequence::differences(&old.search, &new.search).into_iter();
    let mut delta = DetailList::from_semantic_details(
        search
            .map(|(op, name)| ChangeDetail::with_value(op, DetailSubject::SearchRegistry, "search list", name))
            .collect(),
    );
    let alignment = sequence::align(
        old.registries.iter().map(RegistryEntry::scope),
        new.registries.iter().map(RegistryEntry::scope),
    );
    for (op, registry) in alignment.differences(&old.registries, &new.registries) {
        delta.push(
            ChangeDetail::new(op, DetailSubject::Registry, describe_registry(registry)),
            op != ChangeOp::Reordered,
        );
        if op == ChangeOp::Reordered {
            continue;
        }
        for mirror in &registry.mirrors {
            delta.push_semantic(
                ChangeDetail::with_value(op, DetailSubject::Mirror, "mirror", describe_mirror(registry, mirror))
                    .nested(),
            );
        }
    }
    for (before, after) in alignment.kept_items(&old.registries, &new.registries) {
        let inner = compare_registry(before, after, mask);
        if !inner.is_empty() {
            delta.push_non_semantic(ChangeDetail::new(ChangeOp::Context, DetailSubject::Registry, after.scope()));
            delta.append_nested(inner);
        }
    }
    delta.append(compare_other_settings(&old.other, &new.other, mask));
    if old.layout != new.layout {
        delta.push_non_semantic(ChangeDetail::note(
            format!("the layout changed from {:?} to {:?}", old.layout, new.layout).to_lowercase(),
        ));
    }
    Ok(delta)
}

/// Compares the keys of a table that have no comparison of their own.
fn compare_other_settings(old: &JsonTree, new: &JsonTree, mask: ContentMask) -> DetailList {
    let settings =
        |tree: &JsonTree| if tree.is_null() { FileSettings::default() } else { FileSettings::from_tree(tree) };
    keyed::compare(&settings(old), &settings(new), DetailSubject::Setting, mask)
}

/// Returns `name`, followed by its `traits` in brackets if it has any.
fn with_traits(name: &str, traits: &[String]) -> String {
    if traits.is_empty() { name.to_owned() } else { format!("{name} ({})", traits.join(", ")) }
}

fn describe_registry(registry: &RegistryEntry) -> String {
    let is_redirected = !registry.location.is_empty() && registry.location != registry.scope();
    let mut traits = Vec::new();
    if registry.blocked {
        traits.push("blocked".to_owned());
    }
    if registry.insecure {
        traits.push("insecure".to_owned());
    }
    if is_redirected {
        traits.push(format!("at {}", registry.location));
    }
    with_traits(registry.scope(), &traits)
}

fn describe_mirror(registry: &RegistryEntry, mirror: &RegistryMirror) -> String {
    let mut traits = Vec::new();
    let policy = registry.pull_policy(mirror);
    if policy != "all" {
        traits.push(policy.to_owned());
    }
    if mirror.insecure {
        traits.push("insecure".to_owned());
    }
    with_traits(&mirror.location, &traits)
}

/// Returns the locations that either version of a registry lists as a mirror more than once.
fn repeated_locations<'a>(old: &'a RegistryEntry, new: &'a RegistryEntry) -> HashSet<&'a str> {
    let mut repeated = HashSet::new();
    for registry in [old, new] {
        let mut seen = HashSet::new();
        for mirror in &registry.mirrors {
            if !seen.insert(&mirror.location) {
                repeated.insert(mirror.location.as_str());
            }
        }
    }
    repeated
}

/// Returns the keys by which a registry's mirrors are matched with those of its other version.
///
/// A key is the location. A location may be listed twice, once for digests and once for tags, and so the key of a
/// `repeated` one holds its pull policy too.
fn mirror_keys<'a>(registry: &'a RegistryEntry, repeated: &HashSet<&str>) -> Vec<(&'a str, &'a str)> {
    let mut keys = Vec::new();
    for mirror in &registry.mirrors {
        let location = mirror.location.as_str();
        let policy = if repeated.contains(location) { registry.pull_policy(mirror) } else { "" };
        keys.push((location, policy));
    }
    keys
}

fn compare_attribute<T: PartialEq + ToString>(delta: &mut DetailList, key: &str, old: &T, new: &T) {
    if old != new {
        delta.push_semantic(ChangeDetail::from_values(
            DetailSubject::Attribute,
            key,
            Some(old.to_string()),
            Some(new.to_string()),
        ));
    }
}

fn compare_registry(old: &RegistryEntry, new: &RegistryEntry, mask: ContentMask) -> DetailList {
    let mut delta = DetailList::default();
    compare_attribute(&mut delta, "location", &old.location, &new.location);
    compare_attribute(&mut delta, "blocked", &old.blocked, &new.blocked);
    compare_attribute(&mut delta, "insecure", &old.insecure, &new.insecure);
    let repeated = repeated_locations(old, new);
    let alignment = sequence::align(mirror_keys(old, &repeated), mirror_keys(new, &repeated));
    for (op, mirror) in alignment.differences(&old.mirrors, &new.mirrors) {
        let registry = if op == ChangeOp::Removed { old } else { new };
        delta.push_semantic(ChangeDetail::with_value(
            op,
            DetailSubject::Mirror,
            "mirror",
            describe_mirror(registry, mirror),
        ));
    }
    for (before, after) in alignment.kept_items(&old.mirrors, &new.mirrors) {
        let old_description = describe_mirror(old, before);
        let new_description = describe_mirror(new, after);
        if old_description != new_description {
            delta.push_semantic(ChangeDetail::from_values(
                DetailSubject::Mirror,
                "mirror",
                Some(old_description),
                Some(new_description),
            ));
        }
        delta.append(compare_other_settings(&before.other, &after.other, mask));
    }
    delta.append(compare_other_settings(&old.other, &new.other, mask));
    delta
}
