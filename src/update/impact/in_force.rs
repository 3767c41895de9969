//! The policy that a cluster has in force: its release's defaults, with its own rules merged in.

use super::policy::{Policy, Rule};
use super::step::Step;
use super::{Site, defaults};
use crate::model::config_data::{DRAIN_OVERRIDE, OPERATOR_NAMESPACE};
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects, Standing};
use crate::model::release::Feature;
use crate::model::tree::Tree;

const IN_FORCE: &str = "nodeDisruptionPolicyStatus.clusterPolicies";

impl Policy {
    pub fn of(site: &Site<'_>) -> Self {
        let release = site.release;
        let has_policies = has_policies(site);
        let mut policy = if has_policies { defaults::policy(release) } else { defaults::without_policies(release) };
        let is_override = |map: &Object| map.name() == DRAIN_OVERRIDE && map.namespace() == OPERATOR_NAMESPACE;
        policy.skips_registry_drain = release.has(Feature::DRAIN_OVERRIDE_CONFIG_MAP)
            && (!has_policies || release.has(Feature::POLICY_HONOURS_DRAIN_OVERRIDE))
            && site.cluster.of_kind(Kind::ConfigMap).any(is_override);
        if has_policies && let Some(configuration) = site.configuration() {
            if is_status_current(configuration) {
                policy.files.clear();
                policy.add(configuration.status().at(IN_FORCE));
            }
            policy.add(configuration.spec().get("nodeDisruptionPolicy"));
        }
        policy
    }

    /// A rule replaces an earlier one for the very same path or unit.
    fn add(&mut self, rules: &Tree) {
        let merge = |known: &mut Vec<Rule>, list: &str, key: &str| {
            for rule in rules.get(list).items() {
                let name = rule.get(key).text();
                known.retain(|(own, _)| own != name);
                known.push((name.to_owned(), Step::all_of(rule)));
            }
        };
        merge(&mut self.files, "files", "path");
        merge(self.units.get_or_insert_default(), "units", "name");
        let ssh_keys = Step::all_of(rules.get("sshkey"));
        if !ssh_keys.is_empty() {
            self.ssh_keys = ssh_keys;
        }
        self.is_clusters_own |= !rules.is_hollow();
    }
}

/// The operator writes the policies in force only while their gate is on, which tells of a FeatureGate that is not at hand.
fn has_policies(site: &Site<'_>) -> bool {
    let feature = Feature::NODE_DISRUPTION_POLICIES;
    site.allows(feature)
        || site.release.gate_of(feature).is_some()
            && site.cluster.last_of(Kind::FeatureGate).is_none()
            && site.configuration().is_some_and(|configuration| !configuration.status().at(IN_FORCE).is_hollow())
}

/// The status holds that very build's defaults with the user's rules merged in, but may lag behind the spec.
fn is_status_current(configuration: &Object) -> bool {
    let generation = configuration.tree.at("metadata.generation").as_int();
    let observed = configuration.status().get("observedGeneration").as_int();
    let is_edited = configuration.standing == Standing::Manifest && configuration.spec().has("nodeDisruptionPolicy");
    !configuration.status().at(IN_FORCE).is_hollow()
        && !is_edited
        && generation.zip(observed).is_none_or(|(generation, observed)| generation == observed)
}
