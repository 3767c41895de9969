//! This file says which changes to `registries.conf` the daemon takes for safe, and so makes without a drain.
//!
//! It corresponds to the daemon's `isSafeContainerRegistryConfChanges`. That test is not one of meaning: it overlooks a
//! mirror that becomes insecure, and minds a prefix that is only spelt out.

use std::collections::HashMap;
use std::rc::Rc;

use super::config_diff::DaemonConfigDiff;
use super::{NodeAction, ReasonedAction};
use crate::content::registries::{DIGEST_ONLY, RegistriesConf, RegistriesLayout, RegistryEntry, RegistryMirror};
use crate::content::secrets::{InputStr, InputValue};
use crate::content::toml;
use crate::content::{quotable, redaction};
use crate::model::ignition::{IgnitionConfig, IgnitionFile};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::{data_url, paths};

/// Returns what the daemon of `release` does about the change to `registries.conf`.
pub fn action_for_change(config_diff: &DaemonConfigDiff, release: Release) -> ReasonedAction {
    if !release.has(ReleaseFeature::SAFE_REGISTRIES_CHANGES) {
        return drain_because(&format!("release {release} takes no change to it for safe"));
    }
    config_diff.registries_action.get_or_init(|| compute_action(config_diff, release)).clone()
}

fn drain_because(cause: &str) -> ReasonedAction {
    ReasonedAction::new(NodeAction::Drain, format!("{cause}, so the node is drained and crio reloaded"))
}

fn compute_action(config_diff: &DaemonConfigDiff, release: Release) -> ReasonedAction {
    let files =
        [&config_diff.old, &config_diff.new].map(|spec| IgnitionConfig::from_spec(spec).file(paths::REGISTRIES_CONF));
    match files.map(|file| parse_as_daemon(file, release)) {
        [Ok(old), Ok(new)] => match reason_to_drain(old.borrowed(), new.borrowed(), release) {
            Some(cause) => drain_because(&cause),
            None => ReasonedAction::new(NodeAction::Reload, "a safe change: crio is reloaded without a drain"),
        },
        _ if files.iter().flatten().any(|file| redaction::detect_in_tree(file.0).is_some()) => {
            drain_because("it is redacted")
        }
        [_, Err(problem)] => ReasonedAction::new(
            NodeAction::Irreconcilable,
            format!("the daemon stops, since the new version {problem}"),
        ),
        [Err(problem), _] => ReasonedAction::new(
            NodeAction::Irreconcilable,
            format!("the daemon stops, since the old version {problem}"),
        ),
    }
}

/// Parses the file as the daemon does. The error completes a sentence that begins with "the new version".
fn parse_as_daemon(
    file: Option<IgnitionFile<'_>>,
    release: Release,
) -> Result<InputValue<Rc<RegistriesConf>>, &'static str> {
    let Some((file, source)) = file.and_then(|file| Some((file, file.contents().source()?))) else {
        return if release.has(ReleaseFeature::DAEMON_PASSES_UNCHANGED_REGISTRIES) {
            Ok(InputValue::default())
        } else {
            Err("is missing")
        };
    };
    let bytes = data_url::decode(source).map_err(|_| "is no data: URL")?;
    let problem = match file.contents().compression() {
        Some(_) => "is compressed, and it reads this file without unpacking it",
        None => "does not parse",
    };
    let text = quotable::text_from_bytes(bytes).ok_or(problem)?;
    text.borrowed().filter_map(parse_new_layout).ok_or(problem)
}

/// Parses the file without the tables of the old layout, which the daemon does not see.
fn parse_new_layout(text: &str) -> Option<Rc<RegistriesConf>> {
    match RegistriesConf::parse_cached(text) {
        Ok(conf) if conf.layout == RegistriesLayout::V2 => Some(conf),
        _ => {
            let mut tree = toml::parse(text).ok()?;
            tree.remove("registries");
            RegistriesConf::from_tree(tree).map(Rc::new).ok()
        }
    }
}

/// Returns the first reason why going from `old` to `new` needs a drain, if there is one.
fn reason_to_drain(
    old: InputValue<&RegistriesConf>,
    new: InputValue<&RegistriesConf>,
    release: Release,
) -> Option<String> {
    if !new.evaluate(|new| old.evaluate(|old| new.search.starts_with(&old.search))) {
        return Some("the search list changed other than at its end".to_owned());
    }
    let (scope, cause) = find_unsafe_registry(old.for_parsing(), new.for_parsing(), release)?;
    Some(format!("{} {cause}", scope.format_as_registry()))
}

/// Returns the scope of the first registry whose change needs a drain, and what has happened to it.
fn find_unsafe_registry<'a>(
    old: &'a RegistriesConf,
    new: &'a RegistriesConf,
    release: Release,
) -> Option<(InputStr<'a>, &'static str)> {
    let before = registries_by_key(old, release);
    let after = registries_by_key(new, release);
    if let Some(gone) = old.registries.iter().find(|registry| !after.contains_key(registry_key(registry, release))) {
        return Some((gone.scope().into(), "was removed"));
    }
    new.registries.iter().map(|registry| registry_key(registry, release)).find_map(|key| {
        let registry = after.get(key)?;
        let cause = match before.get(key) {
            Some(former) => reason_to_drain_for_kept_registry(former, registry, release)?,
            None if is_only_for_digests(registry, release) => return None,
            None => "was added, and not only with mirrors for digests",
        };
        Some((registry.scope().into(), cause))
    })
}

/// Returns the value by which the daemon matches a registry with its other version.
fn registry_key(registry: &RegistryEntry, release: Release) -> &str {
    if release.has(ReleaseFeature::DAEMON_KNOWS_REGISTRIES_BY_PREFIX) { registry.scope() } else { &registry.location }
}

/// Of several entries with one key, the last counts.
fn registries_by_key(conf: &RegistriesConf, release: Release) -> HashMap<&str, &RegistryEntry> {
    conf.registries.iter().map(|registry| (registry_key(registry, release), registry)).collect()
}

/// Whether a registry is mirrored only for pulls by digest. In releases with mirror sets each mirror must say so
/// itself, and the entry's own flag counts only if it has no mirrors.
fn is_only_for_digests(registry: &RegistryEntry, release: Release) -> bool {
    if release.has(ReleaseFeature::MIRROR_SETS) && !registry.mirrors.is_empty() {
        registry.mirrors.iter().all(|mirror| mirror.pull_from_mirror == DIGEST_ONLY)
    } else {
        registry.mirror_by_digest_only
    }
}

/// Of several mirrors with one location, the first counts.
fn mirrors_by_location(registry: &RegistryEntry) -> HashMap<&str, &RegistryMirror> {
    registry.mirrors.iter().rev().map(|mirror| (mirror.location.as_str(), mirror)).collect()
}

/// Returns the reason why a registry that both versions have needs a drain, if it does.
fn reason_to_drain_for_kept_registry(
    old: &RegistryEntry,
    new: &RegistryEntry,
    release: Release,
) -> Option<&'static str> {
    let has_mirror_sets = release.has(ReleaseFeature::MIRROR_SETS);
    if (&old.prefix, &old.location, old.blocked, old.insecure)
        != (&new.prefix, &new.location, new.blocked, new.insecure)
    {
        return Some("changed its prefix, location, blocked or insecure setting");
    }
    if !has_mirror_sets && old.mirror_by_digest_only != new.mirror_by_digest_only {
        return Some("changed its mirror-by-digest-only setting");
    }
    if !release.has(ReleaseFeature::DAEMON_PASSES_UNCHANGED_REGISTRIES) && !new.mirror_by_digest_only {
        let endpoint = |mirror: &RegistryMirror| (mirror.location.clone(), mirror.insecure);
        if old.mirrors.iter().map(endpoint).eq(new.mirrors.iter().map(endpoint)) {
            return Some("is not mirrored by digest only, which this release minds even in an entry that stays");
        }
    }
    if old == new {
        return None;
    }
    let before = mirrors_by_location(old);
    let after = mirrors_by_location(new);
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
