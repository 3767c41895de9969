//! A cluster's feature gates.

use super::kind::ObjectKind;
use super::object::{KubeObject, ObjectLookup};
use super::release::{Release, ReleaseFeature, ReleaseVersion};
use super::tree::JsonTree;

/// What the FeatureGate named `cluster` says. Without one, a release has its defaults.
#[derive(Clone, Debug, Default)]
pub struct Gates {
    /// The entry of `status.featureGates` that applies, or null.
    listed: JsonTree,
    spec: JsonTree,
}

impl Gates {
    /// The status has an entry for each version that the cluster has run. With no full `version`, or one that has no
    /// entry, the newest counts.
    pub fn of(objects: &[KubeObject], version: Option<&str>) -> Self {
        let Some(object) = objects.find_named(ObjectKind::FeatureGate, "cluster") else { return Self::default() };
        let entries = object.status().get("featureGates").items();
        let exact = entries.iter().find(|entry| entry.get("version").as_str() == version);
        let newest = || entries.iter().max_by_key(|entry| ReleaseVersion::parse_numbers(entry.get("version").text()));
        Self { listed: exact.or_else(newest).cloned().unwrap_or_default(), spec: object.spec().clone() }
    }

    /// The entry of `status.featureGates` that applies, or null.
    pub fn entry(&self) -> &JsonTree {
        &self.listed
    }

    /// Whether a cluster of `release` with these gates has `feature`.
    ///
    /// The status is the authority. A manifest has none yet, and its preview sets turn on every gate in the table.
    pub fn allow(&self, feature: ReleaseFeature, release: Release) -> bool {
        let Some(gate) = release.feature_gate_for(feature) else { return release.has(feature) };
        self.says(gate).unwrap_or_else(|| release.has(feature) || self.is_preview())
    }

    /// Whether the status, or else a custom set, has `gate` on or off.
    pub fn says(&self, gate: &str) -> Option<bool> {
        let names = |entry: &JsonTree| entry.as_str().unwrap_or(entry.get("name").text()) == gate;
        let lists = [&self.listed, self.spec.get("customNoUpgrade")];
        let states = lists.into_iter().flat_map(|lists| [(lists.get("disabled"), false), (lists.get("enabled"), true)]);
        states.filter(|(list, _)| list.items().iter().any(names)).map(|(_, is_on)| is_on).next()
    }

    pub fn is_preview(&self) -> bool {
        matches!(self.spec.get("featureSet").text(), "TechPreviewNoUpgrade" | "DevPreviewNoUpgrade")
    }
}
