//! This file finds what a change does through ACM that no object in a policy shows: a policy may reach other clusters
//! than before, and `musthave` may keep what the change has dropped.

use std::collections::HashMap;
use std::sync::Arc;

use crate::cluster::policy_merge;
use crate::input::bundle::InputBundle;
use crate::input::wrappers::hub::{ClusterGroups, PolicyContent, PolicyRollout};
use crate::input::wrappers::policy::PolicyEnforcer;
use crate::model::caveat::{CaveatReason, PolicyReach, PredictionNote};
use crate::model::object::{ComplianceType, KubeObject, ObjectWrapper};

/// Returns a caveat for each policy that may change machine config on other clusters than before, and a note for each
/// changed one that is enforced although it says `inform`.
pub fn rollout_caveats(base: Option<&InputBundle>, head: &InputBundle) -> Vec<CaveatReason> {
    let mut earlier_by_title: HashMap<&str, Vec<&PolicyRollout>> = HashMap::new();
    for rollout in base.iter().flat_map(|base| &base.repository.policy_rollouts) {
        earlier_by_title.entry(&rollout.title).or_default().push(rollout);
    }
    let mut caveats = Vec::new();
    for rollout in &head.repository.policy_rollouts {
        let namesakes = earlier_by_title.get(rollout.title.as_str()).map(Vec::as_slice).unwrap_or_default();
        let earlier = earlier_versions(rollout, namesakes);
        if let Some((reach, file)) = find_new_reach(rollout, &earlier) {
            caveats.push(CaveatReason::PolicyRebound { policy: rollout.title.clone(), file, reach });
        }
        let is_as_before =
            |old: &&PolicyRollout| old.enforcer == rollout.enforcer && old.named_objects == rollout.named_objects;
        if rollout.content != PolicyContent::Read || earlier.iter().any(is_as_before) {
            continue;
        }
        let policy = rollout.title.clone();
        match rollout.enforcer {
            Some(PolicyEnforcer::Binding) => {
                caveats.push(CaveatReason::Note(PredictionNote::EnforcedByBinding(policy)))
            }
            Some(PolicyEnforcer::Talm) => caveats.push(CaveatReason::Note(PredictionNote::EnforcedByTalm(policy))),
            Some(PolicyEnforcer::OwnAction) | None => {}
        }
    }
    caveats
}

/// Returns the base's versions of a policy: those of its namespace, and of its overlay if that had one.
fn earlier_versions<'a>(rollout: &PolicyRollout, namesakes: &[&'a PolicyRollout]) -> Vec<&'a PolicyRollout> {
    let mut earlier = namesakes.to_vec();
    earlier.retain(|old| rollout.namespace.is_empty() || ["", &rollout.namespace].contains(&old.namespace.as_str()));
    if earlier.iter().any(|old| old.overlay == rollout.overlay) {
        earlier.retain(|old| old.overlay == rollout.overlay);
    }
    earlier
}

/// Returns how the policy's clusters change in a way that the plan does not show, and the file that changes them.
fn find_new_reach(rollout: &PolicyRollout, earlier: &[&PolicyRollout]) -> Option<(PolicyReach, Arc<str>)> {
    let was_enforced = earlier.iter().any(|old| old.enforcer.is_some());
    let is_new_group = |group: &String| {
        // A policy that is absent now may have been at hand, and informing, where it is still placed.
        let was_placed =
            |old: &PolicyRollout| rollout.content == PolicyContent::Absent && old.placed_on.contains_key(group);
        !earlier.iter().any(|old| old.enforced_on.contains_key(group) || was_placed(old))
    };
    let gained = rollout.enforced_on.iter().find(|(group, _)| is_new_group(group)).map(|(_, file)| file.clone());
    let reach = match rollout.content {
        PolicyContent::Unrelated => return None,
        PolicyContent::Absent => PolicyReach::ContentUnknown,
        // The plan shows the objects of a newly enforced policy as created.
        PolicyContent::Read if !was_enforced => return None,
        PolicyContent::Read | PolicyContent::Unbuilt => PolicyReach::MoreClusters,
    };
    if let Some(file) = gained {
        return Some((reach, file));
    }
    let loses_clusters =
        |placed_on: &ClusterGroups| placed_on.keys().any(|group| !rollout.placed_on.contains_key(group));
    let is_pruned_somewhere = earlier.iter().any(|old| old.prunes && loses_clusters(&old.placed_on));
    is_pruned_somewhere.then(|| (PolicyReach::FewerClusters, rollout.file.clone()))
}

/// Whether the cluster loses an object of the base that the head does not apply.
///
/// A policy takes its objects with it only if it prunes them, and not if it stays and merely stops enforcing them.
pub fn is_removed_with_manifest(object: &KubeObject, head: &InputBundle) -> bool {
    let Some(ObjectWrapper::Policy(terms)) = object.wrapper else { return true };
    let informing = head.repository.policy_rollouts.iter().filter(|rollout| rollout.enforcer.is_none());
    let mut still_named = informing.flat_map(|rollout| &rollout.named_objects);
    terms.is_pruned && !still_named.any(|tree| *tree == object.tree)
}

/// Returns a note for each changed `musthave` object of the head whose lists keep items that it does not have. The
/// cluster's version is that of the dump, or else that of the base.
pub fn kept_item_notes(base: &[KubeObject], head: &[KubeObject], dump: Option<&[KubeObject]>) -> Vec<CaveatReason> {
    let mut notes = Vec::new();
    for object in head {
        let Some(ObjectWrapper::Policy(terms)) = object.wrapper else { continue };
        let is_merged = terms.compliance == ComplianceType::MustHave && !terms.is_recreated;
        if !is_merged || base.iter().any(|old| old.tree == object.tree) {
            continue;
        }
        let mut known = base.iter().chain(dump.unwrap_or_default());
        let Some(existing) = known.rfind(|old| old.identity() == object.identity()) else { continue };
        let lists = policy_merge::lists_with_kept_items(&existing.tree, &object.tree);
        if !lists.is_empty() {
            notes.push(CaveatReason::Note(PredictionNote::PolicyKeepsItems { object: object.title(), lists }));
        }
    }
    notes
}
