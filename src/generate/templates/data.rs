//! This file defines [`TemplateData`], from which the templates are rendered, and [`TemplateDataReader`], which records
//! what one template reads of it.

use super::failure::TemplateError;
use crate::content::{json, resource};
use crate::generate::kubelet;
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::gates::{EXTERNAL_CLOUD_PROVIDER, FeatureGates};
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::TEMPLATED_POOLS;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tls::TlsSettings;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{GLOBAL_PULL_SECRET, PULL_SECRET_KEY, USER_NAMESPACE};
use crate::model::words::distinct;
use crate::render::renderer::Renderer;

// These are the routes of what the operator adds to the ControllerConfig's spec.
pub const PULL_SECRET: &str = "pullSecretText";
pub const TLS_MIN_VERSION: &str = "tlsMinVersion";
pub const TLS_CIPHER_SUITES: &str = "tlsCipherSuites";
/// The gates that templates depend on, each on or off.
pub const GATES: &str = "featureGates";
/// The Storage's `spec.vsphereStorageDriver`; null without that object.
pub const STORAGE_DRIVER: &str = "vsphereStorageDriver";
pub const INTERNAL_PULL_SECRET: &str = "internalRegistryPullSecret";
pub(super) const CONSTANTS: &str = "constants";

/// The values that the operator gives to its templates.
#[derive(Clone, Debug, PartialEq)]
pub struct TemplateData {
    /// The ControllerConfig's spec with the routes above. To try another value, change it here.
    pub tree: JsonTree,
    pub release: Release,
    /// The routes whose object is not among the inputs, and which hold a default or what the existing configs show.
    pub assumed: Vec<&'static str>,
}

impl TemplateData {
    /// Builds the data from a ControllerConfig's `spec`, and from the pull secret, APIServer, FeatureGate and Storage
    /// among `objects`.
    pub fn new(
        spec: &JsonTree,
        objects: &[KubeObject],
        release: Release,
        version: Option<&str>,
        renderer: Renderer,
    ) -> Self {
        let mut data = Self { tree: spec.clone(), release, assumed: Vec::new() };
        data.tree.set_at(&format!("{CONSTANTS}.APIServerURLFile"), "/etc/kubernetes/apiserver-url.env");
        if renderer == Renderer::Bootstrap {
            data.tree.remove(INTERNAL_PULL_SECRET);
        }
        if let Some(text) = given_pull_secret(objects) {
            data.tree.set(PULL_SECRET, text);
        } else if let Some(text) = rendered_pull_secret(objects) {
            data.tree.set(PULL_SECRET, text);
            data.assumed.push(PULL_SECRET);
        }
        if release.has(ReleaseFeature::IN_TREE_CLOUD_PROVIDERS) {
            data.set_cloud_provider_gates(&FeatureGates::new(objects, release, version));
        }
        if objects.find_named(ObjectKind::FeatureGate, "cluster").is_none() {
            data.assumed.push(GATES);
        }
        match objects.find_named(ObjectKind::Storage, "cluster") {
            _ if !release.has(ReleaseFeature::VSPHERE_CSI_MIGRATION) => {}
            Some(storage) => data.tree.set(STORAGE_DRIVER, storage.spec().get(STORAGE_DRIVER).text()),
            None => data.assumed.push(STORAGE_DRIVER),
        }
        if !release.has(ReleaseFeature::TLS_PROFILE_IN_TEMPLATES) {
            return data;
        }
        data.set_tls(&TlsSettings::from_api_server(objects, release));
        if objects.find_named(ObjectKind::ApiServer, "cluster").is_none() {
            data.assumed.extend([TLS_MIN_VERSION, TLS_CIPHER_SUITES]);
            data.take_rendered_tls(objects);
        }
        data
    }

    fn set_cloud_provider_gates(&mut self, gates: &FeatureGates) {
        if gates.problem().is_none() {
            let read = gates.listed().filter(|(name, _)| name.starts_with(EXTERNAL_CLOUD_PROVIDER));
            self.tree.set(GATES, JsonTree::map(read.map(|(name, is_on)| (name, is_on.into()))));
        }
    }

    pub fn set_tls(&mut self, tls: &TlsSettings) {
        self.tree.set(TLS_MIN_VERSION, tls.min_version.as_str());
        self.tree.set(TLS_CIPHER_SUITES, tls.cipher_list());
    }

    /// Returns the top-level fields that differ from those of `other` in anything that a template could read.
    pub fn changed_fields(&self, other: &Self) -> Vec<String> {
        let keys = self.tree.entries().iter().chain(other.tree.entries()).map(|(key, _)| &**key);
        distinct(keys.filter(|key| self.differs_in(key, other)).map(str::to_owned))
    }

    fn differs_in(&self, key: &str, other: &Self) -> bool {
        let old = self.readable_part(key);
        let new = other.readable_part(key);
        let are_both_empty = old.is_zero() && new.is_zero();
        old != new && !are_both_empty
    }

    /// Returns as much of a top-level field as the templates read. They use little of the two embedded objects.
    fn readable_part(&self, key: &str) -> &JsonTree {
        match key {
            ControllerConfigSpec::INFRA => ControllerConfigSpec(&self.tree).infrastructure().status(),
            ControllerConfigSpec::DNS => self.tree.at(ControllerConfigSpec::BASE_DOMAIN),
            key => self.tree.at(key),
        }
    }

    /// Takes the TLS settings from the kubelet.conf of an existing stock config, for inputs that lack the APIServer.
    fn take_rendered_tls(&mut self, objects: &[KubeObject]) {
        let conf_of = |role| kubelet::read_conf_from_config(objects, &format!("01-{role}-kubelet"), self.release).ok();
        let Some(conf) = TEMPLATED_POOLS.into_iter().find_map(conf_of) else { return };
        if !conf.at(TLS_MIN_VERSION).is_null() {
            self.tree.set(TLS_MIN_VERSION, conf.at(TLS_MIN_VERSION).clone());
            self.tree.set(TLS_CIPHER_SUITES, conf.at(TLS_CIPHER_SUITES).clone());
        }
    }
}

/// Returns the compact JSON in the Secret `openshift-config/pull-secret`, unless it is absent or redacted.
pub fn given_pull_secret(objects: &[KubeObject]) -> Option<String> {
    let is_pull_secret =
        |secret: &&KubeObject| secret.name() == GLOBAL_PULL_SECRET && matches!(secret.namespace(), USER_NAMESPACE | "");
    objects.with_kind(ObjectKind::Secret).rev().filter(is_pull_secret).find_map(|secret| {
        let plain = secret.tree.get("stringData").get(PULL_SECRET_KEY).as_str().map(str::to_owned);
        let text =
            plain.or_else(|| resource::decode_base64_text(secret.tree.get("data").get(PULL_SECRET_KEY).text()))?;
        json::parse(&text).ok().map(|_| json::compact(&text))
    })
}

/// Returns the pull secret that an existing `00-` config writes.
fn rendered_pull_secret(objects: &[KubeObject]) -> Option<String> {
    TEMPLATED_POOLS.into_iter().find_map(|role| {
        let config = objects.find_named(ObjectKind::MachineConfig, &format!("00-{role}"))?;
        let text = resource::decode_file_text(IgnitionConfig::from_spec(config.spec()).file(paths::PULL_SECRET)?)?;
        Some(text.trim_end().to_owned())
    })
}

/// One access of a template to a field, and what it found there.
#[derive(Clone, Debug)]
pub(super) struct FieldRead {
    pub route: String,
    seen: SeenValue,
    /// The values that the template function compared the field with.
    pub literals: &'static [&'static str],
}

/// What a template learnt about a field: only whether it is set, or its value.
#[derive(Clone, Debug)]
enum SeenValue {
    Presence(bool),
    Value(JsonTree),
}

impl FieldRead {
    /// Whether the same access to `data` would find the same.
    pub fn holds_for(&self, data: &TemplateData) -> bool {
        match &self.seen {
            SeenValue::Presence(was_there) => data.tree.at(&self.route).is_null() != *was_there,
            SeenValue::Value(seen) => data.tree.at(&self.route) == seen,
        }
    }
}

/// A template's only way to its data. It records each access, so that equal accesses are sure to give equal text.
pub(super) struct TemplateDataReader<'a> {
    tree: &'a JsonTree,
    pub release: Release,
    pub reads: Vec<FieldRead>,
}

impl<'a> TemplateDataReader<'a> {
    pub fn new(data: &'a TemplateData) -> Self {
        Self { tree: &data.tree, release: data.release, reads: Vec::new() }
    }

    /// Records an access, unless one of the same kind to the same field is recorded already.
    fn record(&mut self, route: &str, seen: SeenValue, literals: &'static [&'static str]) {
        let is_same = |read: &FieldRead| {
            read.route == route
                && read.literals == literals
                && std::mem::discriminant(&read.seen) == std::mem::discriminant(&seen)
        };
        if !self.reads.iter().any(is_same) {
            self.reads.push(FieldRead { route: route.to_owned(), seen, literals });
        }
    }

    pub fn get(&mut self, route: &str) -> &'a JsonTree {
        self.get_compared(route, &[])
    }

    /// Returns the field at `route`, and records that the caller compares it with `literals`.
    pub fn get_compared(&mut self, route: &str, literals: &'static [&'static str]) -> &'a JsonTree {
        let tree = self.tree.at(route);
        self.record(route, SeenValue::Value(tree.clone()), literals);
        tree
    }

    pub fn has(&mut self, route: &str) -> bool {
        let is_there = !self.tree.at(route).is_null();
        self.record(route, SeenValue::Presence(is_there), &[]);
        is_there
    }

    /// Whether one of these gates is on. They are asked in order, and one that the status does not list is fatal.
    pub fn is_any_gate_on(&mut self, names: &[&str]) -> Result<bool, TemplateError> {
        if !self.has(GATES) {
            return Err(TemplateError::missing_input(
                "needs the FeatureGate named cluster, with this version's gates in its status",
            ));
        }
        for name in names {
            match self.get(&format!("{GATES}.{name}")).as_bool() {
                Some(true) => return Ok(true),
                None if self.release.has(ReleaseFeature::GATES_FROM_STATUS) => {
                    return Err(TemplateError::invalid_data(format!("the FeatureGate's status does not list {name}")));
                }
                _ => {}
            }
        }
        Ok(false)
    }
}
