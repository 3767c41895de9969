//! What the API server of 4.4 to 4.14 drops from a config that it stores. The bootstrap render drops nothing.

use super::decode::label;
use super::refusal::{Fault, Ground};
use crate::model::ignition::{FILES, UNITS, USERS};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

/// A key that was dropped.
#[derive(Clone, Debug)]
pub struct Pruned {
    pub route: String,
    pub tree: Tree,
}

pub fn prune(spec: &mut Tree, release: Release) -> Vec<Pruned> {
    let mut pruner = Pruner(Vec::new());
    let Some(config) = spec.find_mut("config").filter(|_| release.has(Feature::PRUNES_CONFIG)) else { return pruner.0 };
    const REFERENCE: &[&str] = &["source", "verification"];
    let user: &[&str] = &["name", "sshAuthorizedKeys", "passwordHash"];
    pruner.record(config, "ignition.config", "", &["append", "replace"]);
    pruner.record(config, "ignition.config.replace", "", REFERENCE);
    pruner.entries(config, "ignition.config.append", "", REFERENCE);
    pruner.entries(config, "ignition.security.tls.certificateAuthorities", "", REFERENCE);
    pruner.record(config, "passwd", "", &["users"]);
    pruner.entries(config, USERS, "", if release.has(Feature::KEEPS_PASSWORD_HASH) { user } else { &user[..2] });
    pruner.entries(config, FILES, "contents", &["compression", "source", "verification"]);
    pruner.entries(config, UNITS, "", &["name", "contents", "dropins", "enabled", "mask"]);
    pruner.0
}

/// Why the API server would not store this spec at all.
pub fn rejection(spec: &Tree, release: Release) -> Option<Fault> {
    let mut files = spec.get("config").at(FILES).items().iter().enumerate();
    let (index, file) =
        files.find(|(_, file)| release.has(Feature::APPEND_MUST_BE_BOOLEAN) && file.get("append").is_list())?;
    let field = format!("spec.config.{FILES}{}.append", label(file, index));
    Some(Fault::new(
        Ground::FieldType,
        field,
        file.line_at("append"),
        "the API server of this release wants true or false here",
    ))
}

struct Pruner(Vec<Pruned>);

impl Pruner {
    /// Prunes the map at `route`, or `node` itself if that is empty. `prefix` is the route to `node`.
    fn record(&mut self, tree: &mut Tree, route: &str, prefix: &str, kept: &[&str]) {
        let view = if route.is_empty() { &*tree } else { tree.at(route) };
        let dropped: Vec<_> = view.entries().iter().filter(|(key, _)| !kept.contains(&&**key)).cloned().collect();
        let has_verification = kept.contains(&"verification") && view.has("verification");
        let below = |key: &str| if route.is_empty() { key.to_owned() } else { format!("{route}.{key}") };
        for (key, value) in dropped {
            tree.remove_at(&below(&key));
            self.0.push(Pruned { route: format!("{prefix}{}", below(&key)), tree: value });
        }
        if has_verification {
            self.record(tree, &below("verification"), prefix, &["hash"]);
        }
    }

    fn entries(&mut self, config: &mut Tree, list: &str, route: &str, kept: &[&str]) {
        for (index, entry) in config.each_mut(list).enumerate() {
            self.record(entry, route, &format!("{list}{}.", label(entry, index)), kept);
        }
    }
}
