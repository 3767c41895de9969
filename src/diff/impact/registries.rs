//! Which changes to `registries.conf` are safe: those after which every running container's image still means the same.

use crate::content::registries::{DIGEST_ONLY, Mirror, RegistriesConf, Registry};
use crate::model::release::{Feature, Release};

/// The first reason for a drain.
pub fn hazard(old: &str, new: &str, release: Release) -> Option<String> {
    let (Ok(old), Ok(new)) = (RegistriesConf::parse(old), RegistriesConf::parse(new)) else {
        return Some("the file does not parse".to_owned());
    };
    if !new.search.starts_with(&old.search) {
        return Some("the search list changed other than at its end".to_owned());
    }
    if let Some(gone) = old.registries.iter().find(|registry| new.find(registry.scope()).is_none()) {
        return Some(format!("{} was removed", gone.scope()));
    }
    new.registries.iter().find_map(|registry| {
        let hazard = match old.find(registry.scope()) {
            Some(before) => changed_registry(before, registry, release),
            None => {
                let by_digest = registry.mirror_by_digest_only
                    || !registry.mirrors.is_empty()
                        && registry.mirrors.iter().all(|mirror| is_by_digest(mirror, release));
                (!by_digest).then_some("was added, and not only with mirrors for digests")
            }
        };
        hazard.map(|hazard| format!("{} {hazard}", registry.scope()))
    })
}

fn is_by_digest(mirror: &Mirror, release: Release) -> bool {
    release.has(Feature::MIRROR_SETS) && mirror.pull_from_mirror == DIGEST_ONLY
}

fn changed_registry(old: &Registry, new: &Registry, release: Release) -> Option<&'static str> {
    let identity =
        |registry: &Registry| (registry.prefix.clone(), registry.location.clone(), registry.blocked, registry.insecure);
    let twin = |mirror: &Mirror, registry: &Registry| {
        registry.mirrors.iter().find(|other| other.location == mirror.location).cloned()
    };
    let serves_more_tags = |mirror: &Mirror| {
        !is_by_digest(mirror, release)
            && twin(mirror, old)
                .map_or(!new.mirror_by_digest_only, |before| before.pull_from_mirror != mirror.pull_from_mirror)
    };
    if old == new {
        None
    } else if identity(old) != identity(new) {
        Some("changed its prefix, location, blocked or insecure setting")
    } else if old.mirrors.iter().any(|mirror| twin(mirror, new).is_none()) {
        Some("lost a mirror")
    } else if old.mirror_by_digest_only && !new.mirror_by_digest_only && !release.has(Feature::MIRROR_SETS) {
        Some("is no longer mirrored by digest only")
    } else {
        new.mirrors.iter().any(serves_more_tags).then_some("gained a mirror for tags")
    }
}
