//! Works out which ACM policies the hub enforces, and where. That takes several objects, often in several files: a
//! PlacementBinding ties a Placement to a Policy or a PolicySet and may override its action, and a ClusterGroupUpgrade
//! of TALM enforces the policies that it lists.
//!
//! [`PolicyHub`] gathers those objects from all inputs. It then opens the policies that only they enforce, and gives a
//! [`PolicyRollout`] for each, by which `plan` sees that a policy reaches other clusters although it has not changed.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::WrapperContents;
use super::policy::{self, PolicyEnforcer};
use crate::input::file::InputFile;
use crate::input::objects;
use crate::input::source_facts::UnopenedSource;
use crate::model::foreign_kinds::ForeignKind;
use crate::model::kind::split_api_version;
use crate::model::object::{KubeObject, ObjectWrapper};
use crate::model::tree::JsonTree;

/// The kinds on the hub that decide what is enforced on which clusters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum HubKind {
    /// A Policy, or a ConfigurationPolicy that stands alone.
    Policy,
    PolicySet,
    Binding,
    /// A Placement, or the older PlacementRule.
    Placement,
    GroupUpgrade,
}

impl HubKind {
    pub fn recognise(tree: &JsonTree) -> Option<Self> {
        let (group, _version) = split_api_version(tree.get("apiVersion").text());
        match (group, tree.get("kind").text()) {
            ("policy.open-cluster-management.io", "Policy" | "ConfigurationPolicy") => Some(Self::Policy),
            ("policy.open-cluster-management.io", "PolicySet") => Some(Self::PolicySet),
            ("policy.open-cluster-management.io", "PlacementBinding") => Some(Self::Binding),
            ("cluster.open-cluster-management.io", "Placement") => Some(Self::Placement),
            ("apps.open-cluster-management.io", "PlacementRule") => Some(Self::Placement),
            ("ran.openshift.io", "ClusterGroupUpgrade") => Some(Self::GroupUpgrade),
            _ => None,
        }
    }
}

/// One object for the hub, as a file has it.
#[derive(Clone, Debug)]
pub struct HubObject {
    pub kind: HubKind,
    pub object: KubeObject,
}

impl HubObject {
    /// Whether this is a policy about a relevant object, or something that may enforce one.
    pub fn may_be_relevant(&self) -> bool {
        self.kind != HubKind::Policy || policy::open_all(&self.object).names_relevant_object
    }
}

/// Groups of clusters, each under a text that is the same in two versions of a repository only if the group is. The
/// value is the file that picks the group.
pub type ClusterGroups = BTreeMap<String, Arc<str>>;

/// How far mclens knows what a policy would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyContent {
    /// The policy is about relevant objects, which are among the manifests if it is enforced.
    Read,
    /// The policy is about relevant objects, and belongs to an overlay that was not built.
    Unbuilt,
    /// The policy is about no relevant object, or only about some of other operators that leave the nodes alone.
    Unrelated,
    /// Another object names the policy or its set, and no input has it.
    Absent,
}

/// Where one policy is placed, and where it is enforced.
#[derive(Clone, Debug)]
pub struct PolicyRollout {
    /// The kind and the name, such as `Policy node-config`.
    pub title: String,
    pub namespace: String,
    pub file: Arc<str>,
    /// The path of the overlay that gives the policy.
    pub overlay: Option<String>,
    pub content: PolicyContent,
    /// What enforces the policy's relevant objects, or `None` if it only informs.
    pub enforcer: Option<PolicyEnforcer>,
    /// The clusters that get the policy.
    pub placed_on: ClusterGroups,
    /// The clusters on which it is enforced.
    pub enforced_on: ClusterGroups,
    /// Whether a cluster that loses the policy loses objects with it.
    pub prunes: bool,
    /// The relevant objects that the policy names, unless it is disabled.
    pub named_objects: Vec<JsonTree>,
}

/// What the hub makes of all policies in the inputs.
#[derive(Default)]
pub struct HubOutcome {
    pub rollouts: Vec<PolicyRollout>,
    /// How many policies name a relevant object, and are enforced by nothing.
    pub informing_policies: usize,
    /// What could not be read of the policies that other objects enforce.
    pub unopened: Vec<UnopenedSource>,
}

/// A hub's object, with the place from which it is applied.
struct PlacedHubObject {
    kind: HubKind,
    object: KubeObject,
    overlay: Option<String>,
    /// The position of the object's file among those that are applied. There is none if its overlay was not built.
    file_number: Option<usize>,
}

/// The hub's objects in all inputs.
#[derive(Clone, Debug, Default)]
pub struct PolicyHub {
    /// The objects as they are written, before any overlay is built.
    written: Vec<HubObject>,
}

impl PolicyHub {
    /// Notes the objects of a file as it is written. They stand in for those of an overlay that is not built. A policy
    /// about other kinds counts even if it is not in use, since it only shows that binding it is harmless.
    pub fn note_written_file(&mut self, file: &InputFile, is_in_use: bool) {
        for hub_object in &file.source_facts.hub_objects {
            let is_template = hub_object.object.name().contains("{{");
            let counts = is_in_use || !hub_object.may_be_relevant();
            if counts && !is_template {
                self.written.push(hub_object.clone());
            }
        }
    }

    /// Adds to `files` the objects of the policies that another object enforces. `files` are those that are applied,
    /// and `overlay_paths` has the path of each overlay by its index.
    pub fn enforce(self, files: &mut [&mut InputFile], overlay_paths: &[&str]) -> HubOutcome {
        let placed = self.place_objects(files, overlay_paths);
        let index = HubIndex::new(&placed);
        let mut outcome = HubOutcome { rollouts: index.absent_rollouts(), ..HubOutcome::default() };
        for policy in placed.iter().filter(|placed| placed.kind == HubKind::Policy) {
            let (rollout, overridden) = index.roll_out(policy);
            if let Some(number) = policy.file_number {
                outcome.unopened.extend(overridden.unopened.iter().cloned());
                objects::add_wrapper_contents(overridden, files[number]);
            }
            if rollout.content == PolicyContent::Read && rollout.enforcer.is_none() {
                outcome.informing_policies += 1;
            }
            outcome.rollouts.push(rollout);
        }
        outcome
    }

    /// Returns the objects of the applied files, and the written ones for which no build has given a version.
    fn place_objects(self, files: &[&mut InputFile], overlay_paths: &[&str]) -> Vec<PlacedHubObject> {
        let mut placed = Vec::new();
        for (number, file) in files.iter().enumerate() {
            let overlay = file.source_facts.overlay.and_then(|index| overlay_paths.get(index));
            for HubObject { kind, object } in file.source_facts.hub_objects.iter().cloned() {
                let overlay = overlay.map(|path| (*path).to_owned());
                placed.push(PlacedHubObject { kind, object, overlay, file_number: Some(number) });
            }
        }
        let applied: HashSet<String> = placed.iter().map(|placed| placed.object.title()).collect();
        for HubObject { kind, object } in self.written {
            if !applied.contains(&object.title()) {
                placed.push(PlacedHubObject { kind, object, overlay: None, file_number: None });
            }
        }
        placed
    }
}

/// The hub's objects by kind and name.
struct HubIndex<'a> {
    by_name: HashMap<(HubKind, &'a str), Vec<&'a PlacedHubObject>>,
    /// For each Policy or PolicySet that a binding or a group upgrade names, directly or through a set, those objects.
    referrers: BTreeMap<SubjectName<'a>, Vec<&'a PlacedHubObject>>,
}

/// The kind and the name by which an object refers to a Policy or a PolicySet.
type SubjectName<'a> = (&'a str, &'a str);

/// The clusters to which the objects that refer to one policy send it.
#[derive(Default)]
struct PolicyTargets {
    placed_on: ClusterGroups,
    overridden_by_bindings: ClusterGroups,
    overridden_by_talm: ClusterGroups,
}

impl<'a> HubIndex<'a> {
    fn new(objects: &'a [PlacedHubObject]) -> Self {
        let mut index = Self { by_name: HashMap::new(), referrers: BTreeMap::new() };
        for placed in objects {
            index.by_name.entry((placed.kind, placed.object.name())).or_default().push(placed);
        }
        for placed in objects {
            for subject in index.subjects(placed) {
                index.referrers.entry(subject).or_default().push(placed);
            }
        }
        index
    }

    /// Returns the objects that `referrer` may mean by this kind and name. If its own overlay has one, it means no other.
    fn resolve(&self, referrer: &PlacedHubObject, kind: HubKind, name: &'a str) -> Vec<&'a PlacedHubObject> {
        let mut found = self.by_name.get(&(kind, name)).cloned().unwrap_or_default();
        // A manifest may leave its namespace to the tool that applies it, and TALM looks in every namespace.
        let namespace = if referrer.kind == HubKind::GroupUpgrade { "" } else { referrer.object.namespace() };
        found.retain(|other| namespace.is_empty() || ["", namespace].contains(&other.object.namespace()));
        if found.iter().any(|other| other.overlay == referrer.overlay) {
            found.retain(|other| other.overlay == referrer.overlay);
        }
        found
    }

    /// Returns the policies that a binding or an enabled group upgrade names. A set stays only if it is not at hand.
    fn subjects(&self, referrer: &'a PlacedHubObject) -> Vec<SubjectName<'a>> {
        let spec = referrer.object.spec();
        if referrer.kind == HubKind::GroupUpgrade && spec.get("enable").as_bool() != Some(false) {
            return spec.get("managedPolicies").strings().map(|name| ("Policy", name)).collect();
        }
        let mut subjects = Vec::new();
        for subject in referrer.object.tree.get("subjects").items() {
            let kind = subject.get("kind").text();
            let name = subject.get("name").text();
            let sets = if kind == "PolicySet" { self.resolve(referrer, HubKind::PolicySet, name) } else { Vec::new() };
            if sets.is_empty() {
                subjects.push((kind, name));
            }
            for set in sets {
                subjects.extend(set.object.spec().get("policies").strings().map(|name| ("Policy", name)));
            }
        }
        subjects
    }

    /// Returns where a policy is enforced, and the objects that it enforces only because its action is overridden.
    fn roll_out(&self, policy: &'a PlacedHubObject) -> (PolicyRollout, WrapperContents) {
        let object = &policy.object;
        let means_policy = |referrer: &&PlacedHubObject| {
            self.resolve(referrer, HubKind::Policy, object.name()).into_iter().any(|meant| std::ptr::eq(meant, policy))
        };
        let referrers = self.referrers.get(&(object.kind_name(), object.name())).into_iter().flatten().copied();
        let targets = self.find_targets(referrers.filter(means_policy), policy.overlay.as_deref());
        let own = policy::open(object);
        let overriding = targets.overriding_enforcer();
        let overridden = overriding.map(|enforcer| policy::open_overridden(object, enforcer)).unwrap_or_default();

        let mut enforcer = None;
        let mut enforced_on = ClusterGroups::new();
        if !own.is_empty() {
            enforcer = Some(policy::own_enforcer(object));
            enforced_on.extend(targets.placed_on.clone());
        }
        if !overridden.is_empty() || enforcer == Some(PolicyEnforcer::Talm) {
            enforcer = overriding.or(enforcer);
            enforced_on.extend(targets.overridden_by_bindings.into_iter().chain(targets.overridden_by_talm));
        }

        let all = policy::open_all(object);
        let content = match policy.file_number {
            _ if !all.names_relevant_object || leaves_nodes_alone(&all) => PolicyContent::Unrelated,
            Some(_) => PolicyContent::Read,
            None => PolicyContent::Unbuilt,
        };
        let mut wrappers = own.objects.iter().chain(&overridden.objects).map(|(_, wrapper)| *wrapper);
        let is_disabled = object.spec().get("disabled").is_true();
        let rollout = PolicyRollout {
            title: object.title(),
            namespace: object.namespace().to_owned(),
            file: object.file.clone(),
            overlay: policy.overlay.clone(),
            content,
            enforcer,
            placed_on: targets.placed_on,
            enforced_on,
            prunes: wrappers.any(|wrapper| matches!(wrapper, Some(ObjectWrapper::Policy(terms)) if terms.is_pruned)),
            named_objects: if is_disabled {
                Vec::new()
            } else {
                all.objects.into_iter().map(|(tree, _)| tree).collect()
            },
        };
        (rollout, overridden)
    }

    /// Returns a rollout for each policy or set that is named and not at hand. It may be enforced wherever it is placed.
    fn absent_rollouts(&self) -> Vec<PolicyRollout> {
        let mut rollouts = Vec::new();
        for (&(kind, name), referrers) in &self.referrers {
            let finds_nothing = |referrer: &&PlacedHubObject| {
                kind != "Policy" || self.resolve(referrer, HubKind::Policy, name).is_empty()
            };
            for referrer in referrers.iter().copied().filter(finds_nothing) {
                let targets = self.find_targets([referrer].into_iter(), referrer.overlay.as_deref());
                let mut enforced_on = targets.placed_on.clone();
                enforced_on.extend(targets.overridden_by_bindings.into_iter().chain(targets.overridden_by_talm));
                rollouts.push(PolicyRollout {
                    title: format!("{kind} {name}"),
                    namespace: referrer.object.namespace().to_owned(),
                    file: referrer.object.file.clone(),
                    overlay: referrer.overlay.clone(),
                    content: PolicyContent::Absent,
                    enforcer: None,
                    placed_on: targets.placed_on,
                    enforced_on,
                    prunes: false,
                    named_objects: Vec::new(),
                });
            }
        }
        rollouts
    }

    /// Sums up the bindings and group upgrades of a policy in `overlay`, as the propagator's `singleClusterDecision` does.
    fn find_targets(
        &self,
        referrers: impl Iterator<Item = &'a PlacedHubObject>,
        overlay: Option<&str>,
    ) -> PolicyTargets {
        let mut targets = PolicyTargets::default();
        let mut restricted = ClusterGroups::new();
        for referrer in referrers {
            let (mut group, file) = self.describe_clusters(referrer);
            // An overlay that nothing includes yet counts as applied, so it must show when the policy's takes it in.
            if referrer.overlay.is_some() && referrer.overlay.as_deref() != overlay {
                group += " from another overlay";
            }
            let tree = &referrer.object.tree;
            let overrides = tree.at("bindingOverrides.remediationAction").text().eq_ignore_ascii_case("enforce");
            if referrer.kind == HubKind::GroupUpgrade {
                targets.overridden_by_talm.insert(group, file);
            } else if tree.get("subFilter").text() == "restricted" {
                if overrides {
                    restricted.insert(group, file);
                }
            } else {
                if overrides {
                    targets.overridden_by_bindings.insert(format!("{group} overridden"), file.clone());
                }
                targets.placed_on.insert(group, file);
            }
        }
        // A restricted binding places nothing, and overrides only on the clusters that another binding picks too. That
        // one may be kept outside the inputs.
        for (group, file) in restricted {
            for placed in targets.placed_on.keys() {
                targets.overridden_by_bindings.insert(format!("{group} within {placed}"), file.clone());
            }
            targets.overridden_by_bindings.insert(format!("{group} restricted"), file);
        }
        targets
    }

    /// Returns the key and the value in [`ClusterGroups`] for the clusters of a binding or a group upgrade.
    fn describe_clusters(&self, referrer: &'a PlacedHubObject) -> (String, Arc<str>) {
        let object = &referrer.object;
        if referrer.kind == HubKind::GroupUpgrade {
            let selectors = object.spec().entries().iter().filter(|(key, _)| key.starts_with("cluster"));
            // A group upgrade runs once, so one of another name enforces the policies again.
            return (
                format!("{} {}", object.title(), JsonTree::map(selectors.cloned()).to_json()),
                object.file.clone(),
            );
        }
        let name = object.tree.at("placementRef.name").text();
        let placements = self.resolve(referrer, HubKind::Placement, name);
        if placements.is_empty() {
            return (name.to_owned(), object.file.clone());
        }
        let specs = JsonTree::list(placements.iter().map(|placement| placement.object.spec().clone()));
        (specs.to_json(), object.file.clone())
    }
}

/// Whether all of a policy's objects are of other operators, and have no setting that reaches a node.
fn leaves_nodes_alone(contents: &WrapperContents) -> bool {
    let is_harmless =
        |tree: &JsonTree| ForeignKind::recognise(tree).is_some_and(|kind| (kind.node_settings)(tree, &[]).is_empty());
    let only_applies_objects = contents.deletions.is_empty() && contents.unopened.is_empty();
    only_applies_objects && !contents.objects.is_empty() && contents.objects.iter().all(|(tree, _)| is_harmless(tree))
}

impl PolicyTargets {
    fn overriding_enforcer(&self) -> Option<PolicyEnforcer> {
        if !self.overridden_by_bindings.is_empty() {
            Some(PolicyEnforcer::Binding)
        } else if !self.overridden_by_talm.is_empty() {
            Some(PolicyEnforcer::Talm)
        } else {
            None
        }
    }
}
