//! This file drops from a config the keys that the API server of 4.4 to 4.14 prunes when it stores the config.
//!
//! The bootstrap render reads files and so loses nothing, which is one way for the two renders to differ.

use super::decode::label;
use super::refusal::{Fault, Ground};
use crate::model::ignition::{FILES, UNITS, USERS};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

/// A key that the API server drops, with its route in the Ignition config and the value that is lost.
#[derive(Clone, Debug)]
pub struct Pruned {
    pub route: String,
    pub tree: Tree,
}

/// Removes from `spec` the keys that the API server of `release` does not store, and returns them.
pub fn prune(spec: &mut Tree, release: Release) -> Vec<Pruned> {
    let Some(config) = spec.find_mut("config") else { return Vec::new() };
    if !release.has(Feature::PRUNES_CONFIG) {
        return Vec::new();
    }
    let mut pruner = Pruner { pruned: Vec::new() };
    const REFERENCE: &[&str] = &["source", "verification"];
    let user_keys: &[&str] = if release.has(Feature::KEEPS_PASSWORD_HASH) {
        &["name", "sshAuthorizedKeys", "passwordHash"]
    } else {
        &["name", "sshAuthorizedKeys"]
    };
    pruner.record(config, "ignition.config", "", &["append", "replace"]);
    pruner.record(config, "ignition.config.replace", "", REFERENCE);
    pruner.entries(config, "ignition.config.append", "", REFERENCE);
    pruner.entries(config, "ignition.security.tls.certificateAuthorities", "", REFERENCE);
    pruner.record(config, "passwd", "", &["users"]);
    pruner.entries(config, USERS, "", user_keys);
    pruner.entries(config, FILES, "contents", &["compression", "source", "verification"]);
    pruner.entries(config, UNITS, "", &["name", "contents", "dropins", "enabled", "mask"]);
    pruner.pruned
}

/// Returns the reason why the API server of `release` would not store this spec at all, if there is one.
pub fn rejection(spec: &Tree, release: Release) -> Option<Fault> {
    if !release.has(Feature::APPEND_MUST_BE_BOOLEAN) {
        return None;
    }
    let files = spec.get("config").at(FILES).items();
    let (index, file) = files.iter().enumerate().find(|(_, file)| file.get("append").is_list())?;
    let field = format!("spec.config.{FILES}{}.append", label(file, index));
    Some(Fault::new(
        Ground::FieldType,
        field,
        file.line_at("append"),
        "the API server of this release wants true or false here",
    ))
}

/// Removes keys from an Ignition config, and remembers what it removed.
struct Pruner {
    pruned: Vec<Pruned>,
}

impl Pruner {
    /// Removes all but the `kept` keys from the map at `route` below `tree`, or from `tree` itself if `route` is empty.
    /// `prefix` is the route from the top of the config to `tree`.
    fn record(&mut self, tree: &mut Tree, route: &str, prefix: &str, kept: &[&str]) {
        let map = if route.is_empty() { &*tree } else { tree.at(route) };
        let dropped: Vec<_> = map.entries().iter().filter(|(key, _)| !kept.contains(&&**key)).cloned().collect();
        let has_verification = kept.contains(&"verification") && map.has("verification");
        let route_to = |key: &str| if route.is_empty() { key.to_owned() } else { format!("{route}.{key}") };
        for (key, value) in dropped {
            tree.remove_at(&route_to(&key));
            self.pruned.push(Pruned { route: format!("{prefix}{}", route_to(&key)), tree: value });
        }
        if has_verification {
            self.record(tree, &route_to("verification"), prefix, &["hash"]);
        }
    }

    /// Removes all but the `kept` keys from the map at `route` in each entry of `list`.
    fn entries(&mut self, config: &mut Tree, list: &str, route: &str, kept: &[&str]) {
        for (index, entry) in config.each_mut(list).enumerate() {
            self.record(entry, route, &format!("{list}{}.", label(entry, index)), kept);
        }
    }
}
