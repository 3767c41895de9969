//! This file says which changes to `registries.conf` the daemon takes for safe, and so makes without a drain.
//!
//! It corresponds to the daemon's `isSafeContainerRegistryConfChanges`. That test is not one of meaning: it overlooks a
//! mirror that becomes insecure, and minds a prefix that is only spelt out.

use std::collections::HashMap;
use std::rc::Rc;

use super::transition::Transition;
use super::{Action, ReasonedAction};
use crate::content::redaction;
use crate::content::registries::{DIGEST_ONLY, Layout, Mirror, RegistriesConf, Registry};
use crate::content::secrets::quoted_registry;
use crate::content::toml;
use crate::model::ignition::{File, Ignition};
use crate::model::release::{Feature, Release};
use crate::model::{data_url, paths};

/// Returns what the daemon of `release` does about the change to `registries.conf`.
pub fn outcome(config_diff: &Transition, release: Release) -> ReasonedAction {
    if !release.has(Feature::SAFE_REGISTRIES_CHANGES) {
        return drain(&format!("release {release} takes no change to it for safe"));
    }
    config_diff.registries.get_or_init(|| judge(config_diff, release)).clone()
}

fn drain(cause: &str) -> ReasonedAction {
    ReasonedAction::new(Action::Drain, format!("{cause}, so the node is drained and crio reloaded"))
}

fn judge(config_diff: &Transition, release: Release) -> ReasonedAction {
    let files = [&config_diff.old, &config_diff.new].map(|spec| Ignition::of_spec(spec).file(paths::REGISTRIES_CONF));
    match files.map(|file| read(file, release)) {
        [Ok(old), Ok(new)] => match hazard(&old, &new, release) {
            Some(cause) => drain(&cause),
            None => ReasonedAction::new(Action::Reload, "a safe change: crio is reloaded without a drain"),
        },
        _ if files.iter().flatten().any(|file| redaction::of_tree(file.0).is_some()) => drain("it is redacted"),
        [_, Err(problem)] => {
            ReasonedAction::new(Action::Irreconcilable, format!("the daemon stops, since the new version {problem}"))
        }
        [Err(problem), _] => {
            ReasonedAction::new(Action::Irreconcilable, format!("the daemon stops, since the old version {problem}"))
        }
    }
}

/// Parses the file as the daemon does. The error completes a sentence that begins with "the new version".
fn read(file: Option<File<'_>>, release: Release) -> Result<Rc<RegistriesConf>, &'static str> {
    let Some((file, source)) = file.and_then(|file| Some((file, file.contents().source()?))) else {
        return if release.has(Feature::DAEMON_PASSES_UNCHANGED_REGISTRIES) {
            Ok(Rc::default())
        } else {
            Err("is missing")
        };
    };
    let bytes = data_url::decode(source).map_err(|_| "is no data: URL")?;
    let problem = match file.contents().compression() {
        Some(_) => "is compressed, and it reads this file without unpacking it",
        None => "does not parse",
    };
    let text = String::from_utf8(bytes).map_err(|_| problem)?;
    match RegistriesConf::shared(&text) {
        Ok(conf) if conf.layout == Layout::V2 => Ok(conf),
        // The daemon does not see the tables of the old layout.
        _ => {
            let mut tree = toml::parse(&text).map_err(|_| problem)?;
            tree.remove("registries");
            RegistriesConf::of_tree(tree).map(Rc::new).map_err(|_| problem)
        }
    }
}

/// Returns the first reason why going from `old` to `new` needs a drain, if there is one.
fn hazard(old: &RegistriesConf, new: &RegistriesConf, release: Release) -> Option<String> {
    if !new.search.starts_with(&old.search) {
        return Some("the search list changed other than at its end".to_owned());
    }
    let before = by_key(old, release);
    let after = by_key(new, release);
    if let Some(gone) = old.registries.iter().find(|registry| !after.contains_key(key(registry, release))) {
        return Some(format!("{} was removed", quoted_registry(gone.scope())));
    }
    new.registries.iter().map(|registry| key(registry, release)).find_map(|key| {
        let registry = after.get(key)?;
        let cause = match before.get(key) {
            Some(former) => kept_entry(former, registry, release)?,
            None if is_only_for_digests(registry, release) => return None,
            None => "was added, and not only with mirrors for digests",
        };
        Some(format!("{} {cause}", quoted_registry(registry.scope())))
    })
}

/// Returns the value by which the daemon matches a registry with its other version.
fn key(registry: &Registry, release: Release) -> &str {
    if release.has(Feature::DAEMON_KNOWS_REGISTRIES_BY_PREFIX) { registry.scope() } else { &registry.location }
}

/// Of several entries with one key, the last counts.
fn by_key(conf: &RegistriesConf, release: Release) -> HashMap<&str, &Registry> {
    conf.registries.iter().map(|registry| (key(registry, release), registry)).collect()
}

/// Whether a registry is mirrored only for pulls by digest. In releases with mirror sets each mirror must say so
/// itself, and the entry's own flag counts only if it has no mirrors.
fn is_only_for_digests(registry: &Registry, release: Release) -> bool {
    if release.has(Feature::MIRROR_SETS) && !registry.mirrors.is_empty() {
        registry.mirrors.iter().all(|mirror| mirror.pull_from_mirror == DIGEST_ONLY)
    } else {
        registry.mirror_by_digest_only
    }
}

/// Of several mirrors with one location, the first counts.
fn mirrors(registry: &Registry) -> HashMap<&str, &Mirror> {
    registry.mirrors.iter().rev().map(|mirror| (mirror.location.as_str(), mirror)).collect()
}

/// Returns the reason why a registry that both versions have needs a drain, if it does.
fn kept_entry(old: &Registry, new: &Registry, release: Release) -> Option<&'static str> {
    let has_mirror_sets = release.has(Feature::MIRROR_SETS);
    if (&old.prefix, &old.location, old.blocked, old.insecure)
        != (&new.prefix, &new.location, new.blocked, new.insecure)
    {
        return Some("changed its prefix, location, blocked or insecure setting");
    }
    if !has_mirror_sets && old.mirror_by_digest_only != new.mirror_by_digest_only {
        return Some("changed its mirror-by-digest-only setting");
    }
    if !release.has(Feature::DAEMON_PASSES_UNCHANGED_REGISTRIES) && !new.mirror_by_digest_only {
        let endpoint = |mirror: &Mirror| (mirror.location.clone(), mirror.insecure);
        if old.mirrors.iter().map(endpoint).eq(new.mirrors.iter().map(endpoint)) {
            return Some("is not mirrored by digest only, which this release minds even in an entry that stays");
        }
    }
    if old == new {
        return None;
    }
    let before = mirrors(old);
    let after = mirrors(new);
    if before.keys().any(|location| !after.contains_key(location)) {
        return Some("lost a mirror");
    }
    new.mirrors.iter().find_map(|mirror| match before.get(mirror.location.as_str()) {
        _ if has_mirror_sets && mirror.pull_from_mirror == DIGEST_ONLY => None,
        Some(former) if has_mirror_sets && former.pull_from_mirror != mirror.pull_from_mirror => {
            Some("changed which pulls a mirror serves")
        }
        None if !new.mirror_by_digest_only => Some("gained a mirror for tags"),
        _ => None,
    })
}
