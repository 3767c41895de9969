//! This module turns the manifests before and after a change into two states of a cluster.
//!
//! `pairing` matches each set of manifests in the base with its version in the head. Each pair becomes a
//! [`ProposedChange`], which gives the [`ClusterStates`] in any release. `unread` gives the caveats for what the plan
//! cannot see, and `untouched` sets aside the objects that the change leaves alone.

mod pairing;
pub(super) mod unread;
mod untouched;

use std::collections::{HashMap, HashSet};

use super::{PlanError, PlanRequest, policies};
use crate::cluster::{Cluster, patch};
use crate::generate;
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::OperatorBuild;
use crate::generate::targeting;
use crate::model::caveat::CaveatReason;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::render::renderer::Renderer;
use pairing::ManifestSetPair;
use unread::UnreadParts;

/// The change to one set of manifests that is applied together.
#[derive(Default)]
pub struct ProposedChange {
    pub overlay: Option<String>,
    pub has_dump: bool,
    base: Vec<KubeObject>,
    /// The objects to apply, which are those of the head that the base does not define alike.
    head: Vec<KubeObject>,
    /// The other objects of the head.
    untouched: Vec<KubeObject>,
    pub deleted: Vec<KubeObject>,
    /// The deleted objects whose contents no input shows.
    pub unknown_deletions: Vec<KubeObject>,
    /// The objects that other sets of manifests have for a pool that they do not define, and so perhaps for one of this
    /// set's.
    pub unplaced_in_other_sets: Vec<KubeObject>,
    pub caveats: Vec<CaveatReason>,
}

/// A cluster before and after a proposed change, in one release.
pub struct ClusterStates {
    pub before: Cluster,
    pub after: Cluster,
    /// Whether the dump has the nodes. Manifests name only some nodes, with only some of their labels.
    pub has_all_nodes: bool,
    /// The edits that change an object, and do not just apply it again.
    pub edits: Vec<ObjectEdit>,
}

impl ProposedChange {
    /// Returns a proposed change for each overlay that changes, and one for the plain files.
    pub fn all_from_request(request: &PlanRequest<'_>) -> Result<Vec<Self>, PlanError> {
        let (pairs, mut caveats) = pairing::pair_manifest_sets(request.base, request.head);
        caveats.extend(unread::unread_caveats(request));
        caveats.extend(policies::rollout_caveats(request.base, request.head));
        let has_changes = !pairs.is_empty() || !request.deleted.is_empty();
        // That nothing relevant has changed is an answer too.
        let has_anything_to_report = !caveats.is_empty()
            || request.change.is_some()
            || !request.head.repository.sites.is_empty()
            || !request.head.problems.is_empty()
            || request.head.repository.passed_over.has_informing_policies();
        if !has_changes && !has_anything_to_report {
            return Err(PlanError::Empty);
        }

        let unread = UnreadParts::new(request);
        let mut proposals: Vec<Self> = pairs.into_iter().map(|pair| Self::from_pair(pair, request, &unread)).collect();
        if request.dump.is_none() {
            Self::share_unplaced_objects(&mut proposals, request);
        }
        if proposals.len() > 1 {
            proposals.retain(|proposal| {
                !proposal.is_unchanged() || request.deleted.iter().any(|object| proposal.has(object))
            });
        }
        if let (Some(dump), [only]) = (request.dump, &mut proposals[..]) {
            only.caveats.extend(untouched::remark_on_differences(&only.untouched, dump));
        }

        // A deletion that belongs to none of several sets gets a proposal of its own, the first.
        let is_in_no_set = |object: &KubeObject| !proposals.iter().any(|proposal| proposal.has(object));
        let has_separate_deletion = proposals.len() > 1 && request.deleted.iter().any(is_in_no_set);
        if proposals.is_empty() || has_separate_deletion {
            proposals.insert(0, Self { has_dump: request.dump.is_some(), ..Self::default() });
        }
        proposals[0].caveats.extend(caveats);
        for object in request.deleted {
            Self::assign_deletion(&mut proposals, object, request.dump)?;
        }
        Ok(proposals)
    }

    /// Tells each set that changes about the objects that the other sets have for a pool that they do not define.
    fn share_unplaced_objects(proposals: &mut [Self], request: &PlanRequest<'_>) {
        let in_untouched_overlays = pairing::keep_planned(request.head.repository.untouched_objects.iter().cloned());
        let sets = proposals.iter().map(|proposal| [&proposal.untouched[..], &proposal.head].concat());
        let release = request.releases.likeliest();
        let unplaced: Vec<Vec<KubeObject>> =
            sets.chain([in_untouched_overlays]).map(|objects| find_unplaced_objects(objects, release)).collect();
        for (index, proposal) in proposals.iter_mut().enumerate() {
            if proposal.is_unchanged() {
                continue;
            }
            let from_other_sets = unplaced[..index].iter().chain(&unplaced[index + 1..]).flatten();
            proposal.unplaced_in_other_sets = from_other_sets.filter(|object| !proposal.has(object)).cloned().collect();
        }
    }

    /// Deletes `object` in every proposal that has it, or in the first if none does.
    fn assign_deletion(
        proposals: &mut [Self],
        object: &KubeObject,
        dump: Option<&[KubeObject]>,
    ) -> Result<(), PlanError> {
        let is_in_any_set = proposals.iter().any(|proposal| proposal.has(object));
        for (index, proposal) in proposals.iter_mut().enumerate() {
            let belongs_here = if is_in_any_set { proposal.has(object) } else { index == 0 };
            if !belongs_here {
                continue;
            }
            let may_exist = proposal.delete(object, dump);
            if !may_exist {
                let place = if dump.is_some() { "the dump" } else { "the manifests" };
                return Err(PlanError::NoSuchObject(object.title(), place));
            }
        }
        Ok(())
    }

    /// Makes the change between two versions of a set. An object counts as created or deleted only if the other version
    /// is known to lack it.
    fn from_pair(mut pair: ManifestSetPair<'_>, request: &PlanRequest<'_>, unread: &UnreadParts<'_>) -> Self {
        let [old_objects, new_objects] = [&mut pair.base, &mut pair.head]
            .map(|version| version.as_mut().map(|version| std::mem::take(&mut version.objects)).unwrap_or_default());
        let (old, new) = (by_identity(&old_objects), by_identity(&new_objects));
        let is_gone = |object: &&KubeObject| {
            !new.contains_key(&object.identity())
                && policies::is_removed_with_manifest(object, request.head)
                && unread.is_known_to_be_gone(object, &pair)
        };
        let is_comparable =
            |object: &&KubeObject| old.contains_key(&object.identity()) || unread.is_known_to_be_new(object, &pair);
        let mut proposal = Self {
            overlay: pair.head_overlay().or(pair.base_overlay()).map(|overlay| overlay.root.clone()),
            has_dump: request.dump.is_some(),
            deleted: old_objects.iter().filter(is_gone).cloned().collect(),
            head: new_objects.iter().filter(is_comparable).cloned().collect(),
            base: old_objects,
            ..Self::default()
        };
        let (base, head) = (pair.base.unwrap_or_default(), pair.head.unwrap_or_default());
        proposal.untouched = untouched::separate_untouched(&mut proposal.base, &mut proposal.head);
        proposal.caveats = unread::prefer_changed(&mut proposal.base, &mut proposal.head, request.base.is_some());
        proposal.caveats.extend(policies::kept_item_notes(&proposal.base, &proposal.head, request.dump));
        for object in head.forbidden {
            if !base.forbidden.iter().any(|earlier| earlier.identity() == object.identity()) {
                // That there is no such object is just what the policy wants.
                proposal.delete(object, request.dump);
            }
        }
        proposal
    }

    /// Whether the base or the head has an object of this kind and name.
    fn has(&self, wanted: &KubeObject) -> bool {
        self.base.iter().chain(&self.head).any(|object| (object.kind, object.name()) == (wanted.kind, wanted.name()))
    }

    fn is_unchanged(&self) -> bool {
        self.head.is_empty() && self.deleted.is_empty() && self.caveats.is_empty()
    }

    /// Records the deletion of `wanted`. Returns false if the dump shows that there is no such object, which a dump
    /// without any of its kind does not.
    fn delete(&mut self, wanted: &KubeObject, dump: Option<&[KubeObject]>) -> bool {
        let is_wanted = |object: &&KubeObject| {
            (object.kind, object.kind_name()) == (wanted.kind, wanted.kind_name())
                && object.name() == wanted.name()
                && ["", object.namespace()].contains(&wanted.namespace())
        };
        let known = dump.unwrap_or_default().iter().chain(&self.base).chain(&self.head);
        if let Some(object) = known.clone().find(is_wanted) {
            self.deleted.push(object.clone());
        } else if known.clone().any(|object| object.is_owned_by(wanted))
            && matches!(wanted.kind, ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig)
        {
            self.deleted.push(wanted.clone());
        } else if dump.unwrap_or_default().with_kind(wanted.kind).any(|other| other.kind_name() == wanted.kind_name()) {
            return false;
        } else if matches!(wanted.kind, ObjectKind::MachineConfig | ObjectKind::Pool | ObjectKind::Other)
            || generate::input_kinds().contains(&wanted.kind)
        {
            self.deleted.push(wanted.clone());
            self.unknown_deletions.push(wanted.clone());
        }
        true
    }

    /// Returns the cluster before and after the change. The state before is the dump, completed by the base's objects
    /// of the kinds that the dump lacks. Without a dump, it is what the base alone would give.
    pub fn cluster_states(&self, operator: OperatorBuild, dump: Option<&[KubeObject]>) -> ClusterStates {
        let before = match dump {
            Some(dump) => {
                let dumped: HashSet<_> = dump.iter().map(|object| (object.kind, object.kind_name())).collect();
                let only_in_base =
                    self.base.iter().filter(|object| !dumped.contains(&(object.kind, object.kind_name())));
                Cluster::running(dump.iter().chain(only_in_base).cloned().collect(), operator).with_stand_in_templates()
            }
            None => Cluster::empty(operator, Renderer::Cluster)
                .with_stand_in_templates()
                .apply(self.base.iter().cloned())
                .committed(),
        };
        let base_objects = by_identity(&self.base);
        let existing_objects = by_identity(before.objects());
        let head = self.head.iter().map(|object| {
            let identity = object.identity();
            match (base_objects.get(&identity), existing_objects.get(&identity)) {
                (Some(earlier), Some(existing)) => patch::with_dropped_fields_nulled(object, earlier, existing),
                _ => object.clone(),
            }
        });
        let after = before.clone().apply(head).delete(&self.deleted.iter().collect::<Vec<_>>());
        let edits = after.edits().iter().filter(|edit| edit.is_change()).cloned().collect();
        ClusterStates {
            before,
            after,
            edits,
            has_all_nodes: dump.is_some_and(|dump| dump.last_with_kind(ObjectKind::Node).is_some()),
        }
    }
}

/// Returns those of a set's `objects` that are for a pool which the set does not define.
fn find_unplaced_objects(mut objects: Vec<KubeObject>, release: Release) -> Vec<KubeObject> {
    let pools = Pool::all_with_built_in(&objects, release);
    objects.retain(|object| targeting::targets_unknown_pool(object, &pools));
    objects
}

fn by_identity(objects: &[KubeObject]) -> HashMap<(&str, &str, &str, &str), &KubeObject> {
    objects.iter().map(|object| (object.identity(), object)).collect()
}
