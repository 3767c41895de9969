//! This file builds the disruption policy that a cluster has in force: its release's defaults, with its own rules
//! merged in.

use super::policy::{DisruptionPolicy, DisruptionRule};
use super::policy_action::PolicyAction;
use super::{DaemonContext, defaults};
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;
use crate::model::well_known_objects::{DRAIN_OVERRIDE, OPERATOR_NAMESPACE};

/// Where the status of a MachineConfiguration lists the policies in force.
const POLICIES_IN_FORCE: &str = "nodeDisruptionPolicyStatus.clusterPolicies";

impl DisruptionPolicy {
    pub fn in_force(daemon: &DaemonContext<'_>) -> Self {
        let release = daemon.release;
        let has_policies = has_policies(daemon);
        let mut policy = if has_policies {
            defaults::default_disruption_policy(release)
        } else {
            defaults::daemon_built_in_rules(release)
        };
        let is_override = |map: &KubeObject| map.name() == DRAIN_OVERRIDE && map.namespace() == OPERATOR_NAMESPACE;
        let policies_ignore_override = has_policies && !release.has(ReleaseFeature::POLICY_HONOURS_DRAIN_OVERRIDE);
        let honours_override = release.has(ReleaseFeature::DRAIN_OVERRIDE_CONFIG_MAP) && !policies_ignore_override;
        policy.skips_registry_drain =
            honours_override && daemon.cluster.with_kind(ObjectKind::ConfigMap).any(is_override);
        if has_policies && let Some(configuration) = daemon.machine_configuration() {
            if is_status_current(configuration) {
                policy.files.clear();
                policy.add_rules(configuration.status().at(POLICIES_IN_FORCE));
            }
            policy.add_rules(configuration.spec().get("nodeDisruptionPolicy"));
        }
        policy
    }

    /// Adds the rules of a NodeDisruptionPolicy.
    fn add_rules(&mut self, rules: &JsonTree) {
        merge_rules(&mut self.files, rules.get("files"), "path");
        merge_rules(self.units.get_or_insert_default(), rules.get("units"), "name");
        let ssh_keys = PolicyAction::parse_all(rules.get("sshkey"));
        if !ssh_keys.is_empty() {
            self.ssh_keys = ssh_keys;
        }
        self.is_clusters_own |= !rules.is_deeply_zero();
    }
}

/// Adds the rules in the list `added` to `known`. A rule replaces an earlier one for the very same path or unit.
fn merge_rules(known: &mut Vec<DisruptionRule>, added: &JsonTree, key_field: &str) {
    for rule in added.items() {
        let name = rule.get(key_field).text();
        known.retain(|earlier| earlier.name != name);
        known.push(DisruptionRule { name: name.to_owned(), actions: PolicyAction::parse_all(rule) });
    }
}

/// Whether the daemon follows NodeDisruptionPolicies.
///
/// The operator writes the policies in force only while their gate is on. So if the FeatureGate is not among the
/// inputs, that status shows that the gate is on.
fn has_policies(daemon: &DaemonContext<'_>) -> bool {
    let feature = ReleaseFeature::NODE_DISRUPTION_POLICIES;
    if daemon.allows(feature) {
        return true;
    }
    let is_gate_unknown = daemon.release.feature_gate_for(feature).is_some()
        && daemon.cluster.last_with_kind(ObjectKind::FeatureGate).is_none();
    is_gate_unknown
        && daemon
            .machine_configuration()
            .is_some_and(|configuration| !configuration.status().at(POLICIES_IN_FORCE).is_deeply_zero())
}

/// Whether the policies in the status can be trusted. They are that very build's defaults with the user's rules merged
/// in, but may lag behind the spec.
fn is_status_current(configuration: &KubeObject) -> bool {
    let generation = configuration.tree.at("metadata.generation").as_int();
    let observed = configuration.status().get("observedGeneration").as_int();
    let is_edited = configuration.source == ObjectSource::Manifest && configuration.spec().has("nodeDisruptionPolicy");
    !configuration.status().at(POLICIES_IN_FORCE).is_deeply_zero()
        && !is_edited
        && generation.zip(observed).is_none_or(|(generation, observed)| generation == observed)
}
