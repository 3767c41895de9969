//! A [`TunedCatalog`] holds the TuneD profiles that a cluster's Tuneds and PerformanceProfiles define, and finds the one
//! that the tuning operator recommends for a pool, as its `calculateProfile` does for each node.

use std::collections::BTreeMap;

use super::conditions::{TuningView, node_architecture};
use super::profile::{GENERATED_TUNED_PREFIX, PerformanceProfile};
use super::profile_arguments::{CpuFamily, generated_tuned_profile};
use super::tuned_profile::TunedProfile;
use crate::model::kind::ObjectKind;
use crate::model::names::NODE_ROLE_PREFIX;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::{LabelSelector, Pool};
use crate::model::tree::JsonTree;

/// The priority with which a PerformanceProfile's own TuneD profile is recommended. A lower number wins.
const PROFILE_PRIORITY: i64 = 20;
/// The priorities with which the operator's Tuned `default` claims the masters, and then all other nodes.
const DEFAULT_MASTER_PRIORITY: i64 = 30;
const DEFAULT_PRIORITY: i64 = 40;
/// A PerformanceProfile also defines `openshift-node-performance-<variant>-<name>` for each of these.
const GENERATED_VARIANTS: [&str; 4] = ["rt", "intel-x86", "amd-x86", "arm-aarch64"];

/// A TuneD profile, with the Tuned or PerformanceProfile that defines it.
pub struct DefinedProfile<'a> {
    pub profile: TunedProfile,
    pub owner: &'a KubeObject,
}

/// One entry of a Tuned's `spec.recommend`, or its like for a PerformanceProfile.
#[derive(Clone, Debug)]
pub struct Recommendation<'a> {
    pub owner: &'a KubeObject,
    pub profile: String,
    /// The labels of the MachineConfig for the kernel arguments. Without them no config is made.
    pub config_labels: JsonTree,
    /// The rules on the labels of a node and its pods. Nodes that match them get the profile and no config.
    node_rules: JsonTree,
    priority: i64,
    tuned_name: String,
}

/// The recommendation that decides the kernel arguments of a pool.
pub struct PoolChoice<'a, 'b> {
    /// This is `None` if the pool's nodes get a profile for which the operator makes no config.
    pub recommendation: Option<&'b Recommendation<'a>>,
    /// The profiles of the recommendations that come first, and that may claim some of the pool's nodes.
    pub rivals: Vec<String>,
}

pub struct TunedCatalog<'a> {
    pub profiles: BTreeMap<String, DefinedProfile<'a>>,
    /// The recommendations in the order in which the operator tries them.
    pub recommendations: Vec<Recommendation<'a>>,
    objects: &'a [KubeObject],
}

impl Recommendation<'_> {
    /// Whether the operator tries this recommendation before its own default for the nodes of `pool`.
    pub fn precedes_default(&self, pool: &Pool) -> bool {
        let default_priority = if pool.name() == "master" { DEFAULT_MASTER_PRIORITY } else { DEFAULT_PRIORITY };
        (self.priority, self.tuned_name.as_str()) < (default_priority, "default")
    }

    /// Whether `pool` selects the MachineConfig that this recommendation asks for.
    pub fn is_for_pool(&self, pool: &Pool) -> bool {
        !self.config_labels.is_zero() && pool.selector().is_ok_and(|selector| selector.matches(&self.config_labels))
    }
}

impl<'a> TunedCatalog<'a> {
    pub fn new(view: TuningView<'a>) -> Self {
        let mut catalog = Self { profiles: BTreeMap::new(), recommendations: Vec::new(), objects: view.objects };
        let profiles = PerformanceProfile::all(view.objects).filter(|profile| profile.is_read_by(view.renderer));
        for tuned in view.objects.with_kind(ObjectKind::Tuned) {
            // The operator overwrites a profile's own Tuned, so the profile says what is in it.
            if !profiles.clone().any(|profile| profile.tuned_name() == tuned.name()) {
                catalog.add_tuned(tuned);
            }
        }
        for profile in profiles {
            catalog.add_performance_profile(profile, view);
        }
        catalog.recommendations.sort_by(|a, b| (a.priority, &a.tuned_name).cmp(&(b.priority, &b.tuned_name)));
        catalog
    }

    fn add_tuned(&mut self, owner: &'a KubeObject) {
        for entry in owner.spec().get("profile").items() {
            let profile = TunedProfile::parse(entry.get("data").text());
            self.profiles.insert(entry.get("name").text().to_owned(), DefinedProfile { profile, owner });
        }
        for entry in owner.spec().get("recommend").items() {
            self.recommendations.push(Recommendation {
                owner,
                profile: entry.get("profile").text().to_owned(),
                config_labels: entry.get("machineConfigLabels").clone(),
                node_rules: entry.get("match").clone(),
                priority: entry.get("priority").as_int().unwrap_or(i64::MAX),
                tuned_name: owner.name().to_owned(),
            });
        }
    }

    fn add_performance_profile(&mut self, profile: PerformanceProfile<'a>, view: TuningView<'a>) {
        let owner = profile.0;
        let is_arm = view.selected_nodes(profile).first().is_some_and(|node| node_architecture(node) == "arm64");
        let family = if is_arm { CpuFamily::Arm } else { CpuFamily::X86 };
        let generated = generated_tuned_profile(profile, family, view.release);
        self.profiles.insert(profile.tuned_name(), DefinedProfile { profile: generated, owner });
        for variant in GENERATED_VARIANTS {
            let name = format!("{GENERATED_TUNED_PREFIX}{variant}-{}", owner.name());
            self.profiles.entry(name).or_insert(DefinedProfile { profile: TunedProfile::default(), owner });
        }
        self.recommendations.push(Recommendation {
            owner,
            profile: profile.tuned_name(),
            config_labels: profile.config_labels(),
            node_rules: JsonTree::default(),
            priority: PROFILE_PRIORITY,
            tuned_name: profile.tuned_name(),
        });
    }

    /// Returns the first recommendation that claims the nodes of `pool`.
    pub fn choose<'b>(&'b self, pool: &Pool) -> PoolChoice<'a, 'b> {
        let mut choice = PoolChoice { recommendation: None, rivals: Vec::new() };
        for recommendation in self.recommendations.iter().take_while(|candidate| candidate.precedes_default(pool)) {
            let has_node_rules = recommendation.node_rules.is_list() || recommendation.config_labels.is_null();
            if has_node_rules {
                match self.do_nodes_match(&recommendation.node_rules, pool) {
                    Some(true) => break,
                    Some(false) => {}
                    None => choice.rivals.push(format!(
                        "{} {}",
                        recommendation.profile,
                        recommendation.node_rules.to_json()
                    )),
                }
            }
            if recommendation.is_for_pool(pool) {
                choice.recommendation = Some(recommendation);
                break;
            }
        }
        choice
    }

    /// Returns whether the nodes of `pool` match `rules`, or `None` if only some do or the inputs do not tell.
    fn do_nodes_match(&self, rules: &JsonTree, pool: &Pool) -> Option<bool> {
        let selector = LabelSelector::parse(pool.object.spec().get("nodeSelector"));
        let is_in_pool = |node: &&KubeObject| selector.as_ref().is_ok_and(|selector| selector.matches(node.labels()));
        let nodes: Vec<&KubeObject> = self.objects.with_kind(ObjectKind::Node).filter(is_in_pool).collect();
        if nodes.is_empty() {
            return match_rules(rules, &|label, _| has_role_label(pool, label));
        }
        let mut answers = nodes.iter().map(|node| {
            match_rules(rules, &|label, value| {
                Some(node.labels().find(label).is_some_and(|found| value.is_none_or(|value| found.text() == value)))
            })
        });
        let first = answers.next()?;
        if answers.all(|answer| answer == first) { first } else { None }
    }
}

/// Returns whether the nodes of `pool` have `label`, as far as the pool's name tells.
fn has_role_label(pool: &Pool, label: &str) -> Option<bool> {
    match label.strip_prefix(NODE_ROLE_PREFIX)? {
        role if role == pool.name() => Some(true),
        "control-plane" => Some(pool.name() == "master"),
        "worker" => None,
        // A node with another role would be in that role's pool.
        _ => Some(false),
    }
}

/// Returns whether any of `rules` matches together with its nested rules. No rules match every node. `has_label` says
/// whether the node has a label, with a value if the rule names one.
fn match_rules(rules: &JsonTree, has_label: &dyn Fn(&str, Option<&str>) -> Option<bool>) -> Option<bool> {
    let mut answer = Some(rules.items().is_empty());
    for rule in rules.items() {
        let is_about_pods = rule.get("type").text() == "pod";
        let own = if is_about_pods { None } else { has_label(rule.get("label").text(), rule.get("value").as_str()) };
        match (own, match_rules(rule.get("match"), has_label)) {
            (Some(true), Some(true)) => return Some(true),
            (Some(false), _) | (_, Some(false)) => {}
            _ => answer = None,
        }
    }
    answer
}
