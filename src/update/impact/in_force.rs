//! This file builds the disruption policy that a cluster has in force: its release's defaults, with its own rules
//! merged in.

use super::policy::{Policy, Rule};
use super::step::Step;
use super::{Site, defaults};
use crate::model::config_data::{DRAIN_OVERRIDE, OPERATOR_NAMESPACE};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::release::Feature;
use crate::model::tree::Tree;

/// Where the status of a MachineConfiguration lists the policies in force.
const IN_FORCE: &str = "nodeDisruptionPolicyStatus.clusterPolicies";

impl Policy {
    pub fn of(daemon: &Site<'_>) -> Self {
        let release = daemon.release;
        let has_policies = has_policies(daemon);
        let mut policy = if has_policies { defaults::policy(release) } else { defaults::without_policies(release) };
        let is_override = |map: &Object| map.name() == DRAIN_OVERRIDE && map.namespace() == OPERATOR_NAMESPACE;
        let policies_ignore_override = has_policies && !release.has(Feature::POLICY_HONOURS_DRAIN_OVERRIDE);
        let honours_override = release.has(Feature::DRAIN_OVERRIDE_CONFIG_MAP) && !policies_ignore_override;
        policy.skips_registry_drain = honours_override && daemon.cluster.of_kind(Kind::ConfigMap).any(is_override);
        if has_policies && let Some(configuration) = daemon.configuration() {
            if is_status_current(configuration) {
                policy.files.clear();
                policy.add(configuration.status().at(IN_FORCE));
            }
            policy.add(configuration.spec().get("nodeDisruptionPolicy"));
        }
        policy
    }

    /// Adds the rules of a NodeDisruptionPolicy.
    fn add(&mut self, rules: &Tree) {
        merge_rules(&mut self.files, rules.get("files"), "path");
        merge_rules(self.units.get_or_insert_default(), rules.get("units"), "name");
        let ssh_keys = Step::all_of(rules.get("sshkey"));
        if !ssh_keys.is_empty() {
            self.ssh_keys = ssh_keys;
        }
        self.is_clusters_own |= !rules.is_hollow();
    }
}

/// Adds the rules in the list `added` to `known`. A rule replaces an earlier one for the very same path or unit.
fn merge_rules(known: &mut Vec<Rule>, added: &Tree, key_field: &str) {
    for rule in added.items() {
        let name = rule.get(key_field).text();
        known.retain(|earlier| earlier.name != name);
        known.push(Rule { name: name.to_owned(), actions: Step::all_of(rule) });
    }
}

/// Whether the daemon follows NodeDisruptionPolicies.
///
/// The operator writes the policies in force only while their gate is on. So if the FeatureGate is not among the
/// inputs, that status shows that the gate is on.
fn has_policies(daemon: &Site<'_>) -> bool {
    let feature = Feature::NODE_DISRUPTION_POLICIES;
    if daemon.allows(feature) {
        return true;
    }
    let is_gate_unknown =
        daemon.release.gate_of(feature).is_some() && daemon.cluster.last_of(Kind::FeatureGate).is_none();
    is_gate_unknown
        && daemon.configuration().is_some_and(|configuration| !configuration.status().at(IN_FORCE).is_hollow())
}

/// Whether the policies in the status can be trusted. They are that very build's defaults with the user's rules merged
/// in, but may lag behind the spec.
fn is_status_current(configuration: &Object) -> bool {
    let generation = configuration.tree.at("metadata.generation").as_int();
    let observed = configuration.status().get("observedGeneration").as_int();
    let is_edited = configuration.standing == Standing::Manifest && configuration.spec().has("nodeDisruptionPolicy");
    !configuration.status().at(IN_FORCE).is_hollow()
        && !is_edited
        && generation.zip(observed).is_none_or(|(generation, observed)| generation == observed)
}
