//! This file drops from a config the keys that the API server of 4.4 to 4.14 prunes when it stores the config.
//!
//! The bootstrap render reads files and so loses nothing, which is one way for the two renders to differ.

use super::decode::list_entry_label;
use super::refusal::{FieldFault, RefusalKind};
use crate::model::ignition::{FILES, UNITS, USERS};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// A key that the API server drops, with its route in the Ignition config and the value that is lost.
#[derive(Clone, Debug)]
pub struct PrunedKey {
    pub route: String,
    pub tree: JsonTree,
}

/// Removes from `spec` the keys that the API server of `release` does not store, and returns them.
pub fn prune(spec: &mut JsonTree, release: Release) -> Vec<PrunedKey> {
    let Some(config) = spec.find_mut("config") else { return Vec::new() };
    if !release.has(ReleaseFeature::PRUNES_CONFIG) {
        return Vec::new();
    }
    let mut pruner = ConfigPruner { pruned: Vec::new() };
    const REFERENCE: &[&str] = &["source", "verification"];
    let user_keys: &[&str] = if release.has(ReleaseFeature::KEEPS_PASSWORD_HASH) {
        &["name", "sshAuthorizedKeys", "passwordHash"]
    } else {
        &["name", "sshAuthorizedKeys"]
    };
    pruner.prune_map(config, "ignition.config", "", &["append", "replace"]);
    pruner.prune_map(config, "ignition.config.replace", "", REFERENCE);
    pruner.prune_list_entries(config, "ignition.config.append", "", REFERENCE);
    pruner.prune_list_entries(config, "ignition.security.tls.certificateAuthorities", "", REFERENCE);
    pruner.prune_map(config, "passwd", "", &["users"]);
    pruner.prune_list_entries(config, USERS, "", user_keys);
    pruner.prune_list_entries(config, FILES, "contents", &["compression", "source", "verification"]);
    pruner.prune_list_entries(config, UNITS, "", &["name", "contents", "dropins", "enabled", "mask"]);
    pruner.pruned
}

/// Returns the reason why the API server of `release` would not store this spec at all, if there is one.
pub fn api_server_rejection(spec: &JsonTree, release: Release) -> Option<FieldFault> {
    if !release.has(ReleaseFeature::APPEND_MUST_BE_BOOLEAN) {
        return None;
    }
    let files = spec.get("config").at(FILES).items();
    let (index, file) = files.iter().enumerate().find(|(_, file)| file.get("append").is_list())?;
    let field = format!("spec.config.{FILES}{}.append", list_entry_label(file, index));
    Some(FieldFault::new(
        RefusalKind::FieldType,
        field,
        file.line_at("append"),
        "the API server of this release wants true or false here",
    ))
}

/// Removes keys from an Ignition config, and remembers what it removed.
struct ConfigPruner {
    pruned: Vec<PrunedKey>,
}

impl ConfigPruner {
    /// Removes all but the `kept` keys from the map at `route` below `tree`, or from `tree` itself if `route` is empty.
    /// `prefix` is the route from the top of the config to `tree`.
    fn prune_map(&mut self, tree: &mut JsonTree, route: &str, prefix: &str, kept: &[&str]) {
        let map = if route.is_empty() { &*tree } else { tree.at(route) };
        let dropped: Vec<_> = map.entries().iter().filter(|(key, _)| !kept.contains(&&**key)).cloned().collect();
        let has_verification = kept.contains(&"verification") && map.has("verification");
        let route_to = |key: &str| if route.is_empty() { key.to_owned() } else { format!("{route}.{key}") };
        for (key, value) in dropped {
            tree.remove_at(&route_to(&key));
            self.pruned.push(PrunedKey { route: format!("{prefix}{}", route_to(&key)), tree: value });
        }
        if has_verification {
            self.prune_map(tree, &route_to("verification"), prefix, &["hash"]);
        }
    }

    /// Removes all but the `kept` keys from the map at `route` in each entry of `list`.
    fn prune_list_entries(&mut self, config: &mut JsonTree, list: &str, route: &str, kept: &[&str]) {
        for (index, entry) in config.items_at_mut(list).enumerate() {
            self.prune_map(entry, route, &format!("{list}{}.", list_entry_label(entry, index)), kept);
        }
    }
}
