//! From the manifests before and after to the two states of a cluster.

mod pairing;
pub(super) mod unread;

use std::collections::{HashMap, HashSet};

use super::{PlanError, PlanRequest};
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

/// One set of manifests that is applied together.
#[derive(Default)]
pub struct ProposedChange {
    pub overlay: Option<String>,
    pub has_dump: bool,
    base: Vec<KubeObject>,
    head: Vec<KubeObject>,
    pub deleted: Vec<KubeObject>,
    /// To be deleted, but nothing at hand shows what it holds.
    pub unknown: Vec<KubeObject>,
    /// What other sets of manifests have for a pool that they do not define, and so perhaps for one of this set's.
    pub strays: Vec<KubeObject>,
    pub caveats: Vec<CaveatReason>,
}

pub struct ClusterStates {
    pub before: Cluster,
    pub after: Cluster,
    /// The dump has the nodes. Those that manifests name are only some, with only some of their labels.
    pub has_all_nodes: bool,
    /// The edits that change an object, and do not just apply it again.
    pub edits: Vec<ObjectEdit>,
}

impl ProposedChange {
    /// One for each overlay that changes, and one for the plain files.
    pub fn all(request: &PlanRequest<'_>) -> Result<Vec<Self>, PlanError> {
        let ((pairs, mut caveats), repository) = (pairing::pairs(request.base, request.head), &request.head.repository);
        caveats.extend(unread::caveats(request.base, request.head));
        let has_nothing_else = request.head.problems.is_empty() && !repository.passed_over.has_informing_policies();
        if pairs.is_empty() && request.deleted.is_empty() && caveats.is_empty() && has_nothing_else {
            return Err(PlanError::Empty);
        }
        let (are_several, unread) = (pairs.len() > 1, unread::files(request.head));
        let mut proposals: Vec<Self> = pairs.into_iter().map(|pair| Self::from_pair(pair, request, &unread)).collect();
        if are_several && request.dump.is_none() {
            let strays: Vec<Vec<KubeObject>> =
                proposals.iter().map(|one| one.unplaced(request.releases.likeliest())).collect();
            for (index, proposal) in proposals.iter_mut().enumerate().filter(|(_, one)| !one.is_unchanged()) {
                let others = strays.iter().enumerate().filter(|(other, _)| *other != index).flat_map(|(_, own)| own);
                proposal.strays = others.filter(|object| !proposal.has(object)).cloned().collect();
            }
        }
        if are_several {
            proposals.retain(|one| !one.is_unchanged() || request.deleted.iter().any(|object| one.has(object)));
        }
        let is_homeless = |object: &KubeObject| !proposals.iter().any(|one| one.has(object));
        if proposals.is_empty() || proposals.len() > 1 && request.deleted.iter().any(is_homeless) {
            proposals.insert(0, Self { has_dump: request.dump.is_some(), ..Self::default() });
        }
        proposals[0].caveats.extend(caveats);
        for object in request.deleted {
            let has_home = proposals.iter().any(|one| one.has(object));
            for (index, proposal) in proposals.iter_mut().enumerate() {
                let is_its = if has_home { proposal.has(object) } else { index == 0 };
                if is_its && !proposal.delete(object, request.dump) {
                    let place = if request.dump.is_some() { "the dump" } else { "the manifests" };
                    return Err(PlanError::NoSuchObject(object.title(), place));
                }
            }
        }
        Ok(proposals)
    }

    /// What the head could not read or build is not gone for that. `unread` are those files.
    fn from_pair(pair: ManifestSetPair<'_>, request: &PlanRequest<'_>, unread: &HashSet<&str>) -> Self {
        let (base, head) = (pair.base.unwrap_or_default(), pair.head.unwrap_or_default());
        let kept: HashSet<_> = head.objects.iter().map(KubeObject::identity).collect();
        let is_gone = |object: &&KubeObject| {
            !kept.contains(&object.identity())
                && base.owns(object)
                && head.overlay.is_none_or(|overlay| overlay.is_built)
                && !request.base.is_some_and(|base| unread.contains(unread::relative(base, &object.file)))
        };
        let mut proposal = Self {
            overlay: head.overlay.or(base.overlay).map(|overlay| overlay.root.clone()),
            has_dump: request.dump.is_some(),
            deleted: base.objects.iter().filter(is_gone).cloned().collect(),
            base: base.objects,
            head: head.objects,
            ..Self::default()
        };
        proposal.caveats = unread::prefer_changed(&mut proposal.base, &mut proposal.head, request.base.is_some());
        for object in head.forbidden {
            if !base.forbidden.iter().any(|earlier| earlier.identity() == object.identity()) {
                // That there is no such object is just what the policy wants.
                proposal.delete(object, request.dump);
            }
        }
        proposal
    }

    fn unplaced(&self, release: Release) -> Vec<KubeObject> {
        let pools = Pool::all_with_built_in(&self.head, release);
        self.head.iter().filter(|object| targeting::is_unplaced(object, &pools)).cloned().collect()
    }

    fn has(&self, wanted: &KubeObject) -> bool {
        self.base.iter().chain(&self.head).any(|object| (object.kind, object.name()) == (wanted.kind, wanted.name()))
    }

    fn is_unchanged(&self) -> bool {
        let is_equal = self.base.iter().map(|object| &object.tree).eq(self.head.iter().map(|object| &object.tree));
        is_equal && self.deleted.is_empty() && self.caveats.is_empty()
    }

    /// False if the evidence shows that there is no such object. A dump that has none of its kind does not.
    fn delete(&mut self, wanted: &KubeObject, dump: Option<&[KubeObject]>) -> bool {
        let is_wanted = |object: &&KubeObject| {
            object.kind == wanted.kind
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
        } else if dump.is_some_and(|dump| dump.with_kind(wanted.kind).next().is_some()) {
            return false;
        } else if matches!(wanted.kind, ObjectKind::MachineConfig | ObjectKind::Pool)
            || generate::kinds().contains(&wanted.kind)
        {
            self.deleted.push(wanted.clone());
            self.unknown.push(wanted.clone());
        }
        true
    }

    /// A dump is the state before. Where it holds nothing of a kind, the base is the best witness of what the cluster
    /// has. Without a dump, the state before is what the base alone would give.
    pub fn states(&self, operator: OperatorBuild, dump: Option<&[KubeObject]>) -> ClusterStates {
        let before = match dump {
            Some(dump) => {
                let dumped: HashSet<ObjectKind> = dump.iter().map(|object| object.kind).collect();
                let witnessed = self.base.iter().filter(|object| !dumped.contains(&object.kind));
                Cluster::running(dump.iter().chain(witnessed).cloned().collect(), operator).with_stand_in_templates()
            }
            None => Cluster::empty(operator, Renderer::Cluster)
                .with_stand_in_templates()
                .apply(self.base.iter().cloned())
                .committed(),
        };
        let [earlier, existing] = [&self.base, before.objects()]
            .map(|objects| objects.iter().map(|object| (object.identity(), object)).collect::<HashMap<_, _>>());
        let head =
            self.head.iter().map(|object| match [&earlier, &existing].map(|known| known.get(&object.identity())) {
                [Some(earlier), Some(existing)] => patch::with_dropped_fields_nulled(object, earlier, existing),
                _ => object.clone(),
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
