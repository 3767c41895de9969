//! This file writes `sigstore-registries.yaml`, as the operator's `generateSigstoreRegistriesdConfig` does. That file
//! lists each scope of an image policy and each of its mirrors, so that the runtime looks for signatures there.

use std::collections::BTreeSet;

use crate::content::registries::{RegistriesConf, RegistryEntry};
use crate::model::mirrors::{self, is_within_scope};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::emit::{self, YamlStyle};

/// Returns the text of the file for these scopes. `conf` is the generated `registries.conf`, or an empty one.
pub fn format_attachments<'a>(
    scopes: impl Iterator<Item = &'a str>,
    conf: &RegistriesConf,
    release: Release,
) -> String {
    let mut names = BTreeSet::new();
    for scope in scopes {
        names.insert(scope.to_owned());
        if release.has(ReleaseFeature::SIGNATURES_FROM_MIRRORS) {
            names.extend(pull_locations(scope, conf).into_iter().map(|location| location.name));
        }
    }
    let setting = JsonTree::map([("use-sigstore-attachments", true.into())]);
    let docker = JsonTree::map(names.into_iter().map(|name| (name, setting.clone())));
    // A scope that the emitter refuses is also in no config that the operator could hash.
    emit::emit(&JsonTree::map([("docker", docker)]), YamlStyle::for_release(release)).unwrap_or_default()
}

/// Returns a place from which `conf` lets the images of `scope` be pulled, and whose name the operator cannot parse.
pub fn unparsable_location(scope: &str, conf: &RegistriesConf) -> Option<String> {
    pull_locations(scope, conf).into_iter().find(|location| !location.is_canonical()).map(|location| location.name)
}

/// A place from which the images of a scope are pulled.
struct PullLocation {
    name: String,
    /// The scope is a whole registry, so the operator adds a made-up repository before it parses the name.
    is_for_whole_registry: bool,
}

impl PullLocation {
    /// Whether containers/image takes the name for a full one. It does not if it would add `docker.io` or `library`.
    fn is_canonical(&self) -> bool {
        let host = mirrors::host(&self.name);
        let is_host = host.contains(['.', ':']) || host == "localhost";
        let path_length = self.name.matches('/').count() + usize::from(self.is_for_whole_registry);
        let shortest_path = if host == "docker.io" { 2 } else { 1 };
        is_host && host != "index.docker.io" && path_length >= shortest_path
    }
}

/// Returns every place from which `conf` lets the images of `scope` be pulled.
fn pull_locations(scope: &str, conf: &RegistriesConf) -> Vec<PullLocation> {
    let around = conf.registries.iter().filter(|entry| rest_after_prefix(scope, entry.scope()).is_some());
    // Going backwards lets the first of two equally long prefixes win.
    let closest = around.rev().max_by_key(|entry| entry.scope().len());
    let mut locations = closest.map(|entry| rewrite(scope, entry)).unwrap_or_default();
    for entry in &conf.registries {
        if entry.scope() != scope && is_within_scope(entry.scope(), scope) {
            locations.extend(rewrite(entry.scope(), entry));
        }
    }
    locations
}

/// Returns the names that the repository of `name` has at the location of `entry` and at each of its mirrors.
fn rewrite(name: &str, entry: &RegistryEntry) -> Vec<PullLocation> {
    let is_for_whole_registry = !name.contains('/');
    // In a name without a path, a colon introduces a port and not a tag.
    let repository = if is_for_whole_registry { name } else { mirrors::repository(name) };
    let Some(rest) = rest_after_prefix(repository, entry.scope()) else { return Vec::new() };
    let locations = entry.mirrors.iter().map(|mirror| &mirror.location).chain([&entry.location]);
    // A wildcard entry has no location of its own.
    let locations = locations.filter(|location| !location.is_empty());
    locations.map(|location| PullLocation { name: format!("{location}{rest}"), is_for_whole_registry }).collect()
}

/// Returns what follows `prefix` in `name`, if an entry with that prefix applies to it. This is `refMatchingPrefix` of
/// containers/image, for which a port, a tag or a digest may follow too.
fn rest_after_prefix<'a>(name: &'a str, prefix: &str) -> Option<&'a str> {
    let rest = match prefix.strip_prefix('*') {
        Some(domain) => name.split_once(domain).filter(|(subdomain, _)| !subdomain.contains('/'))?.1,
        None => name.strip_prefix(prefix)?,
    };
    (rest.is_empty() || rest.starts_with(['/', ':', '@'])).then_some(rest)
}
