//! `registries.conf`, registry by registry and mirror by mirror.

use std::collections::HashSet;

use super::keyed;
use crate::content::registries::{Mirror, RegistriesConf, Registry};
use crate::content::secrets::Secrets;
use crate::content::settings::Settings;
use crate::content::syntax::SyntaxError;
use crate::diff::change::{Delta, Detail, Op, Subject};
use crate::diff::sequence;
use crate::model::tree::Tree;

pub fn compare(old: &str, new: &str, secrets: Secrets) -> Result<Delta, SyntaxError> {
    let (old, new) = (RegistriesConf::shared(old)?, RegistriesConf::shared(new)?);
    // The search list and a registry's mirrors are tried in order; the order of registries means nothing.
    let search = sequence::differences(&old.search, &new.search).into_iter();
    let mut delta = Delta::of_meaning(
        search.map(|(op, name)| Detail::valued(op, Subject::SearchRegistry, "search list", name)).collect(),
    );
    let alignment =
        sequence::align(old.registries.iter().map(Registry::scope), new.registries.iter().map(Registry::scope));
    for (op, registry) in alignment.differences(&old.registries, &new.registries) {
        delta.push(Detail::of(op, Subject::Registry, describe_registry(registry)), op != Op::Reordered);
        for mirror in registry.mirrors.iter().filter(|_| op != Op::Reordered) {
            delta.push(Detail::valued(op, Subject::Mirror, "mirror", describe_mirror(registry, mirror)).nested(), true);
        }
    }
    for (before, after) in
        alignment.kept.iter().map(|(before, after)| (&old.registries[*before], &new.registries[*after]))
    {
        let inner = compare_registry(before, after, secrets);
        if !inner.is_empty() {
            delta.push(Detail::of(Op::Context, Subject::Registry, after.scope()), false);
            delta.append_nested(inner);
        }
    }
    delta.append(other_settings(&old.other, &new.other, secrets));
    if old.layout != new.layout {
        delta.push(
            Detail::note(format!("the layout changed from {:?} to {:?}", old.layout, new.layout).to_lowercase()),
            false,
        );
    }
    Ok(delta)
}

fn other_settings(old: &Tree, new: &Tree, secrets: Secrets) -> Delta {
    let settings = |tree: &Tree| if tree.is_null() { Settings::default() } else { Settings::of_tree(tree) };
    keyed::compare(&settings(old), &settings(new), Subject::Setting, secrets)
}

fn with_traits(name: &str, traits: impl IntoIterator<Item = Option<String>>) -> String {
    let traits: Vec<String> = traits.into_iter().flatten().collect();
    if traits.is_empty() { name.to_owned() } else { format!("{name} ({})", traits.join(", ")) }
}

fn describe_registry(registry: &Registry) -> String {
    let is_redirected = !registry.location.is_empty() && registry.location != registry.scope();
    let traits = [
        (registry.blocked, "blocked".to_owned()),
        (registry.insecure, "insecure".to_owned()),
        (is_redirected, format!("at {}", registry.location)),
    ];
    with_traits(registry.scope(), traits.map(|(holds, text)| holds.then_some(text)))
}

fn describe_mirror(registry: &Registry, mirror: &Mirror) -> String {
    let policy = Some(registry.pull_policy(mirror)).filter(|policy| *policy != "all").map(str::to_owned);
    with_traits(&mirror.location, [policy, mirror.insecure.then(|| "insecure".to_owned())])
}

fn repeated_locations(registry: &Registry) -> impl Iterator<Item = &str> {
    let mut seen = HashSet::new();
    registry.mirrors.iter().map(|mirror| mirror.location.as_str()).filter(move |location| !seen.insert(*location))
}

fn compare_registry(old: &Registry, new: &Registry, secrets: Secrets) -> Delta {
    let mut delta = Delta::default();
    let mut attribute = |key: &str, old: &dyn ToString, new: &dyn ToString| {
        if old.to_string() != new.to_string() {
            delta.push(Detail::between(Subject::Attribute, key, Some(old.to_string()), Some(new.to_string())), true);
        }
    };
    attribute("location", &old.location, &new.location);
    attribute("blocked", &old.blocked, &new.blocked);
    attribute("insecure", &old.insecure, &new.insecure);
    // A location may be listed twice, once for digests and once for tags.
    let repeated: HashSet<&str> = [old, new].into_iter().flat_map(repeated_locations).collect();
    let keys = |registry: &Registry| -> Vec<(String, String)> {
        let policy = |mirror: &Mirror| {
            if repeated.contains(mirror.location.as_str()) {
                registry.pull_policy(mirror).to_owned()
            } else {
                String::new()
            }
        };
        registry.mirrors.iter().map(|mirror| (mirror.location.clone(), policy(mirror))).collect()
    };
    let alignment = sequence::align(keys(old), keys(new));
    for (op, mirror) in alignment.differences(&old.mirrors, &new.mirrors) {
        delta.push(
            Detail::valued(
                op,
                Subject::Mirror,
                "mirror",
                describe_mirror(if op == Op::Removed { old } else { new }, mirror),
            ),
            true,
        );
    }
    for (before, after) in alignment.kept.iter().map(|(before, after)| (&old.mirrors[*before], &new.mirrors[*after])) {
        let (was, is) = (describe_mirror(old, before), describe_mirror(new, after));
        if was != is {
            delta.push(Detail::between(Subject::Mirror, "mirror", Some(was), Some(is)), true);
        }
        delta.append(other_settings(&before.other, &after.other, secrets));
    }
    delta.append(other_settings(&old.other, &new.other, secrets));
    delta
}
