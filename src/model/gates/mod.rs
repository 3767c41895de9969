//! A cluster's feature gates, as the FeatureGate named `cluster` sets them.
//!
//! Up to 4.13 the operator has the feature sets built in, and the FeatureGate's spec names one. From 4.14 another
//! operator lists every gate in the FeatureGate's status, and only that list is read.

mod built_in;
pub mod unlisted;

use std::collections::BTreeMap;

use super::kind::ObjectKind;
use super::object::{KubeObject, ObjectLookup};
use super::release::{Release, ReleaseFeature, ReleaseVersion};
use super::tree::JsonTree;

pub const EXTERNAL_CLOUD_PROVIDER: &str = "ExternalCloudProvider";
pub const DEFAULT_SET: &str = "Default";
pub const CUSTOM_SET: &str = "CustomNoUpgrade";
const TECH_PREVIEW: &str = "TechPreviewNoUpgrade";
const DEV_PREVIEW: &str = "DevPreviewNoUpgrade";

/// Whether each gate is on, by its name.
pub type GateStates = BTreeMap<String, bool>;

/// Returns the feature set that a FeatureGate's spec or an install-config names.
pub fn feature_set_name(settings: &JsonTree) -> &str {
    settings.get("featureSet").non_empty().unwrap_or(DEFAULT_SET)
}

/// Returns the gates that one entry of a FeatureGate's status lists.
pub fn states_in_entry(entry: &JsonTree) -> GateStates {
    let mut states = GateStates::new();
    // The operator asks the enabled names first, so a gate that is in both lists is on.
    for (list, is_on) in [("disabled", false), ("enabled", true)] {
        states.extend(entry.get(list).items().iter().map(|gate| (gate.get("name").text().to_owned(), is_on)));
    }
    states
}

/// The feature gates of a cluster of one release.
#[derive(Clone, Debug)]
pub struct FeatureGates {
    release: Release,
    /// Every gate that the operator knows of, and whether it is on.
    listed: GateStates,
    /// The FeatureGate's spec, or null if the object is not at hand.
    spec: JsonTree,
    /// Whether a gate that nothing names is known to be off.
    are_complete: bool,
    problem: Option<FeatureGateProblem>,
}

/// Why the operator's list of gates is not known. Single gates can still be asked for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FeatureGateProblem {
    /// The FeatureGate is not at hand, or has no status yet.
    NoStatus,
    /// The status has no entry for this exact version, so the operator fails.
    NoEntryForVersion(String),
    /// The status has entries only for these versions, which belong to other releases.
    OtherReleases(Vec<String>),
    /// The spec names a feature set that the release does not have, so the operator fails.
    UnknownFeatureSet(String),
}

impl FeatureGates {
    /// Reads the FeatureGate among `objects`. `version` is the operator's full version, if that is known.
    pub fn new(objects: &[KubeObject], release: Release, version: Option<&str>) -> Self {
        let object = objects.find_named(ObjectKind::FeatureGate, "cluster");
        let mut gates = Self::none(release);
        gates.spec = object.map(|object| object.spec().clone()).unwrap_or_default();
        gates.are_complete = object.is_some() && !gates.is_preview();
        if release.has(ReleaseFeature::GATES_FROM_STATUS) {
            gates.read_status(object.map_or(&[], |object| object.status().get("featureGates").items()), version);
        } else {
            gates.read_spec();
        }
        gates
    }

    /// Returns an empty list of gates, for a kubelet.conf that gets none.
    pub fn none(release: Release) -> Self {
        Self { release, listed: BTreeMap::new(), spec: JsonTree::default(), are_complete: false, problem: None }
    }

    /// Returns the default set, in the releases whose operator has one built in.
    pub fn built_in(release: Release) -> Self {
        let mut gates = Self::none(release);
        gates.set_built_in();
        gates
    }

    /// Returns the gates that the `featureGates` of a generated kubelet.conf show.
    pub fn from_kubelet_conf(states: &JsonTree, release: Release) -> Self {
        let listed = states.entries().iter().map(|(name, state)| (name.to_string(), state.is_true())).collect();
        Self { listed, ..Self::none(release) }
    }

    /// For an install, where no FeatureGate means the default set, and not that the dump lacks it.
    pub fn default_if_absent(self) -> Self {
        Self { are_complete: self.are_complete || self.spec.is_null(), ..self }
    }

    fn set<'a>(&mut self, names: impl IntoIterator<Item = &'a str>, is_on: bool) {
        self.listed.extend(names.into_iter().map(|name| (name.to_owned(), is_on)));
    }

    fn set_built_in(&mut self) {
        if let Some(built_in) = built_in::for_release(self.release) {
            self.set(built_in.on.split_whitespace(), true);
            self.set(built_in.off.split_whitespace(), false);
        }
    }

    /// The status has an entry for each version that the cluster has run. The exact version's counts, else the
    /// release's newest, else the newest of all.
    fn read_status(&mut self, entries: &[JsonTree], version: Option<&str>) {
        let is_exact = |entry: &JsonTree| entry.get("version").as_str() == version;
        let release = self.release;
        let fits_release = |entry: &JsonTree| release.may_be_version(entry.get("version").text());
        let rank = |entry: &&JsonTree| {
            (is_exact(entry), fits_release(entry), ReleaseVersion::parse_numbers(entry.get("version").text()))
        };
        let Some(entry) = entries.iter().max_by_key(rank) else {
            self.problem = Some(FeatureGateProblem::NoStatus);
            return;
        };
        if let Some(version) = version.filter(|_| !is_exact(entry)) {
            self.problem = Some(FeatureGateProblem::NoEntryForVersion(version.to_owned()));
        } else if !fits_release(entry) {
            let versions = entries.iter().map(|entry| entry.get("version").text().to_owned()).collect();
            self.problem = Some(FeatureGateProblem::OtherReleases(versions));
        }
        self.listed = states_in_entry(entry);
        self.are_complete = true;
    }

    fn read_spec(&mut self) {
        let spec = self.spec.clone();
        self.set_built_in();
        match spec.get("featureSet").text() {
            "" => {}
            "LatencySensitive" => self.set(["TopologyManager"], true),
            "IPv6DualStackNoUpgrade" if !self.release.has(ReleaseFeature::NODE_GENERATORS) => {}
            TECH_PREVIEW => {
                let preview = built_in::for_release(self.release).map_or(EXTERNAL_CLOUD_PROVIDER, |set| set.preview);
                self.set(preview.split_whitespace(), true);
            }
            CUSTOM_SET => {
                self.listed.clear();
                self.set(spec.at("customNoUpgrade.enabled").strings(), true);
                self.set(spec.at("customNoUpgrade.disabled").strings(), false);
            }
            other => self.problem = Some(FeatureGateProblem::UnknownFeatureSet(other.to_owned())),
        }
    }

    pub fn problem(&self) -> Option<&FeatureGateProblem> {
        self.problem.as_ref()
    }

    /// Every gate that the operator knows of, in the order of their names.
    pub fn listed(&self) -> impl Iterator<Item = (&str, bool)> {
        self.listed.iter().map(|(name, is_on)| (name.as_str(), *is_on))
    }

    /// Whether the list, or else the spec's custom set, has `gate` on or off.
    fn stated(&self, gate: &str) -> Option<bool> {
        let is_in = |list| self.spec.get("customNoUpgrade").get(list).strings().any(|name| name == gate);
        match self.listed.get(gate) {
            Some(is_on) => Some(*is_on),
            None if is_in("disabled") => Some(false),
            None if is_in("enabled") => Some(true),
            None => None,
        }
    }

    /// Whether a gate that is off by default is on. `None` means that the inputs do not tell.
    pub fn is_on(&self, gate: &str) -> Option<bool> {
        self.stated(gate).or(self.are_complete.then_some(false))
    }

    /// Whether the cluster has `feature`. Where the gate is not stated, a preview set turns on every gate in the
    /// release table.
    pub fn allow(&self, feature: ReleaseFeature) -> bool {
        let by_default = self.release.has(feature);
        let Some(gate) = self.release.feature_gate_for(feature) else { return by_default };
        self.stated(gate).unwrap_or(by_default || self.is_preview())
    }

    pub fn release(&self) -> Release {
        self.release
    }

    pub fn feature_set(&self) -> &str {
        feature_set_name(&self.spec)
    }

    pub fn is_tech_preview(&self) -> bool {
        self.spec.get("featureSet").text() == TECH_PREVIEW
    }

    pub fn is_preview(&self) -> bool {
        matches!(self.spec.get("featureSet").text(), TECH_PREVIEW | DEV_PREVIEW)
    }

    /// The gates that kubelet.conf is given.
    pub fn for_kubelet(&self) -> JsonTree {
        let hides_cloud_gate = self.release.has(ReleaseFeature::KUBELET_LACKS_CLOUD_PROVIDER_GATE);
        let given = self.listed().filter(|(name, _)| !hides_cloud_gate || *name != EXTERNAL_CLOUD_PROVIDER);
        JsonTree::map(given.map(|(name, is_on)| (name, JsonTree::from(is_on))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::objects;

    fn gates(entries: &str, version: Option<&str>) -> FeatureGates {
        let head = "apiVersion: config.openshift.io/v1\nkind: FeatureGate\nmetadata: {name: cluster}\nspec: {}";
        let objects = objects(&format!("{head}\nstatus: {{featureGates: [{entries}]}}"));
        FeatureGates::new(&objects, Release::named("4.16"), version)
    }

    #[test]
    fn a_gate_in_both_lists_is_on_for_every_question() {
        let both = "[{name: NodeDisruptionPolicy}]";
        let gates = gates(&format!("{{version: 4.16.1, enabled: {both}, disabled: {both}}}"), None);
        assert_eq!(gates.is_on("NodeDisruptionPolicy"), Some(true));
        assert!(gates.allow(ReleaseFeature::NODE_DISRUPTION_POLICIES));
        assert!(gates.for_kubelet().get("NodeDisruptionPolicy").is_true());
    }

    #[test]
    fn the_entry_of_the_release_counts() {
        let entries = "{version: 4.17.0, enabled: [{name: A}]}, {version: 4.16.2, enabled: [{name: B}]}, \
                       {version: 4.16.10, enabled: [{name: C}]}";
        for (version, expected) in [(None, "C"), (Some("4.16.2"), "B")] {
            let gates = gates(entries, version);
            assert_eq!((gates.listed().collect::<Vec<_>>(), gates.problem()), (vec![(expected, true)], None));
        }
        let other_releases = FeatureGateProblem::OtherReleases(vec!["4.17.0".to_owned()]);
        assert_eq!(gates("{version: 4.17.0}", None).problem(), Some(&other_releases));
    }
}
