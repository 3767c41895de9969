//! This file finds the objects that may change a pool's nodes although neither render shows it. Each counts as a
//! reboot.

use super::proposal::{ClusterStates, ProposedChange};
use crate::generate::edit::ObjectEdit;
use crate::generate::targeting::targets_pool;
use crate::model::caveat::CaveatReason;
use crate::model::object::KubeObject;
use crate::model::target::ConfigTarget;
use crate::update::impact::UpdateImpact;
use crate::update::transition::PoolTransition;

/// The title of each object that may change a pool's nodes, with the reason why that is not known.
pub struct AssumedChanges(Vec<(String, CaveatReason)>);

impl AssumedChanges {
    pub fn find(transition: &PoolTransition<'_>, states: &ClusterStates, proposal: &ProposedChange) -> Self {
        let old_pool = transition.before.pool();
        let new_pool = transition.after.pool();
        let mut assumed = Vec::new();
        for object in &proposal.unknown_deletions {
            if object.role().is_none() || new_pool.selects(object) {
                assumed.push((object.title(), CaveatReason::DeletedObjectUnknown(object.title())));
            }
        }

        let refusals = transition.before.refusals.iter().chain(&transition.after.refusals);
        let partial_objects: Vec<&KubeObject> =
            refusals.filter(|refusal| refusal.may_become_valid()).map(|refusal| &refusal.object).collect();
        for object in states.edits.iter().map(ObjectEdit::object) {
            if partial_objects.iter().any(|partial| partial.identity() == object.identity()) {
                assumed.push((object.title(), CaveatReason::PolicyObjectPartial(object.title())));
            }
        }

        for object in &proposal.unplaced_in_other_sets {
            if targets_pool(object, old_pool) != targets_pool(object, new_pool) {
                let reason = CaveatReason::ObjectInOtherSet { object: object.title(), file: object.file.clone() };
                assumed.push((object.title(), reason));
            }
        }
        Self(assumed)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns `impact` with an assumed reboot for each of these objects.
    pub fn add_to_impact(self, mut impact: UpdateImpact) -> UpdateImpact {
        for (title, reason) in self.0 {
            impact.assume_reboot(ConfigTarget::Field(title), reason);
        }
        impact
    }
}
