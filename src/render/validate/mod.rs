//! This module validates one decoded config by Ignition's rules. The operator never validates the merged result.
//!
//! `IgnitionValidator` collects the faults, and has its rules in one file for each part of the config. It walks the
//! config as `RoutedValue`s, so that each fault can name its field.

mod devices;
mod nodes;
mod unit_text;
mod url;

use std::collections::HashSet;

use super::decode::label;
use super::merge::entry_key;
use super::refusal::{Fault, Ground};
use super::schema::{self, Field, Merge, Presence, Type};
use crate::content::format;
use crate::model::ignition::{Resource, SpecVersion, UNITS, USERS, Unit};
use crate::model::paths;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;

pub use url::source_problem;

/// Returns every rule that `config`, decoded as `version`, breaks in `release`.
pub fn validate(config: &Tree, version: SpecVersion, release: Release) -> Vec<Fault> {
    let mut validator = Validator { version, release, faults: Vec::new() };
    let root = At::root(config);
    validator.references(&root.child("ignition"));
    if release.has(Feature::VALIDATES_WHOLE_CONFIG) {
        validator.path_entries(&root);
        validator.devices(&root.child("storage"));
        validator.units(&root);
        validator.users(&root);
        if !version.is_v2() {
            validator.unique_keys(&root, schema::root(version));
        }
    }
    validator.faults
}

/// A value in an Ignition config, with the route to it from the top of the config.
#[derive(Clone)]
pub(super) struct At<'a> {
    pub tree: &'a Tree,
    route: String,
}

impl<'a> At<'a> {
    pub fn root(tree: &'a Tree) -> Self {
        Self { tree, route: String::new() }
    }

    pub fn child(&self, route: &str) -> Self {
        Self { tree: self.tree.at(route), route: self.route_to(route) }
    }

    fn route_to(&self, route: &str) -> String {
        if self.route.is_empty() || route.is_empty() {
            format!("{}{route}", self.route)
        } else {
            format!("{}.{route}", self.route)
        }
    }

    /// Returns the entries of the list at `route`.
    pub fn each(&self, route: &str) -> impl Iterator<Item = At<'a>> + use<'a> {
        let list = self.child(route);
        let items = list.tree.items().iter().enumerate();
        items.map(move |(index, tree)| At { tree, route: format!("{}{}", list.route, label(tree, index)) })
    }

    pub fn text(&self, route: &str) -> &'a str {
        self.tree.at(route).text()
    }

    /// Whether the value at `route` is there and not empty, zero or false.
    pub fn is_set(&self, route: &str) -> bool {
        !self.tree.at(route).is_zero()
    }

    /// Returns a fault in the field at `route` below this value, or in the value itself if `route` is empty.
    pub fn fault(&self, kind: Ground, route: &str, rule: impl Into<String>) -> Fault {
        Fault::new(kind, self.route_to(route), self.tree.line_at(route), rule)
    }
}

/// Collects the faults of one config, by the rules of its spec version and of one release.
struct Validator {
    version: SpecVersion,
    release: Release,
    faults: Vec<Fault>,
}

impl Validator {
    fn refuse(&mut self, kind: Ground, at: &At<'_>, route: &str, rule: impl Into<String>) {
        self.faults.push(at.fault(kind, route, rule));
    }

    fn refuse_if(&mut self, is_broken: bool, at: &At<'_>, route: &str, rule: &str) {
        if is_broken {
            self.refuse(Ground::Ignition, at, route, rule);
        }
    }

    /// Checks that the path at `route` is absolute and, in spec 3, also clean.
    fn absolute(&mut self, at: &At<'_>, route: &str) {
        let path = at.text(route);
        if !path.starts_with('/') {
            self.refuse(Ground::Path, at, route, "must be an absolute path");
        } else if !self.version.is_v2() && paths::clean(path) != path {
            self.refuse(Ground::Path, at, route, format!("must be written as {}", paths::clean(path)));
        }
    }

    fn references(&mut self, ignition: &At<'_>) {
        for authority in ignition.each("security.tls.certificateAuthorities") {
            self.check_reference(&authority, SpecVersion::V3_0);
        }
        for config in ignition.each("config.merge").chain(ignition.each("config.append")) {
            self.check_reference(&config, SpecVersion::V3_1);
        }
        self.resource(&ignition.child("config.replace"), SpecVersion::V3_1);
        for route in ["proxy.httpProxy", "proxy.httpsProxy"] {
            let is_wrong = ignition.tree.at(route).as_str().is_some_and(|proxy| !url::is_http(proxy));
            self.refuse_if(is_wrong, ignition, route, "must be an http or https URL");
        }
    }

    /// Checks a reference to a CA or to another config, which needs a source from the given spec version on.
    fn check_reference(&mut self, reference: &At<'_>, needs_source_from: SpecVersion) {
        let lacks_source = self.version >= needs_source_from && !reference.is_set("source");
        self.refuse_if(lacks_source, reference, "source", "is required");
        self.resource(reference, SpecVersion::V3_1);
    }

    /// Checks what Ignition calls a resource: a source URL with its compression, hash and HTTP headers.
    fn resource(&mut self, at: &At<'_>, hash_needs_source_from: SpecVersion) {
        let resource = Resource(at.tree);
        if let Some((kind, rule)) =
            resource.source().and_then(|source| source_problem(source, self.version, self.release))
        {
            self.refuse(kind, at, "source", rule);
        }
        self.refuse_if(
            resource.compression().is_some_and(|name| name != "gzip"),
            at,
            "compression",
            "must be gzip or empty",
        );
        if let Some(hash) = resource.hash() {
            let is_valid = match hash.split_once('-') {
                Some(("sha512", digits)) => digits.len() == 128,
                Some(("sha256", digits)) => digits.len() == 64 && self.version >= SpecVersion::V3_1,
                _ => false,
            };
            let rule = "must be sha512- and 128 digits or, from spec 3.1, sha256- and 64";
            self.refuse_if(!is_valid, at, "verification.hash", rule);
            let lacks_source = self.version >= hash_needs_source_from && resource.source().is_none();
            self.refuse_if(lacks_source, at, "verification.hash", "needs a source");
        }
        for header in at.each("httpHeaders") {
            self.refuse_if(!resource.source().is_some_and(url::is_http), &header, "", "needs an http or https source");
            let is_empty = !header.is_set("name") || header.tree.get("value").as_str() == Some("");
            self.refuse_if(is_empty, &header, "", "its name and value may not be empty");
        }
    }

    fn units(&mut self, root: &At<'_>) {
        for unit in root.each(UNITS) {
            if !format::is_unit_name(unit.text("name")) {
                self.refuse(Ground::UnitName, &unit, "name", "must end in a unit type, such as .service or .timer");
            }
            self.check_text_and_dropins(&unit);
        }
        for unit in root.each("networkd.units") {
            if !matches!(paths::extension(unit.text("name")), "link" | "netdev" | "network") {
                self.refuse(Ground::UnitName, &unit, "name", "must end in a unit type, such as .network");
            }
            self.check_text_and_dropins(&unit);
        }
    }

    fn check_text_and_dropins(&mut self, unit: &At<'_>) {
        self.unit_text(unit);
        for dropin in unit.each("dropins") {
            if paths::extension(dropin.text("name")) != "conf" {
                self.refuse(Ground::UnitName, &dropin, "name", "must end in .conf");
            }
            self.unit_text(&dropin);
        }
    }

    fn unit_text(&mut self, unit: &At<'_>) {
        if let Some(Err(problem)) = Unit(unit.tree).contents().map(unit_text::check) {
            self.refuse(Ground::UnitText, unit, "contents", format!("not a valid unit: {problem}"));
        }
    }

    fn users(&mut self, root: &At<'_>) {
        const BESIDE_CREATE: [&str; 4] = ["name", "passwordHash", "sshAuthorizedKeys", "create"];
        for user in root.each(USERS).filter(|user| user.tree.has("create")) {
            let has_account_field = user.tree.entries().iter().any(|(key, _)| !BESIDE_CREATE.contains(&&**key));
            self.refuse_if(has_account_field, &user, "create", "excludes the account fields beside it");
        }
    }

    /// Checks that no list in the struct `at`, or below it, has two entries of one key. `fields` is its schema.
    fn unique_keys(&mut self, at: &At<'_>, fields: &[Field]) {
        let mut shared_keys = HashSet::new();
        for field in fields.iter().filter(|field| at.tree.has(field.name)) {
            match (field.presence(self.version), field.kind) {
                (Presence::List(merge), kind) => {
                    let mut own_keys = HashSet::new();
                    let seen = if matches!(merge, Merge::Shared(_)) { &mut shared_keys } else { &mut own_keys };
                    for entry in at.each(field.name) {
                        let Some(key) = entry_key(entry.tree, merge) else { continue };
                        if !seen.insert(key) {
                            self.refuse(Ground::DuplicateEntry, &entry, "", "is defined twice in this config");
                        }
                    }
                    if let Type::Record(inner) = kind {
                        for entry in at.each(field.name) {
                            self.unique_keys(&entry, inner);
                        }
                    }
                }
                (_, Type::Record(inner)) => self.unique_keys(&at.child(field.name), inner),
                _ => {}
            }
        }
    }
}
