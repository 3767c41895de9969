//! What may change on a pool's nodes although neither render shows it. Each counts as a reboot.

use super::proposal::{ClusterStates, ProposedChange};
use crate::generate::edit::ObjectEdit;
use crate::generate::targeting::is_for;
use crate::model::caveat::CaveatReason;
use crate::model::object::KubeObject;
use crate::model::target::ConfigTarget;
use crate::update::impact::UpdateImpact;
use crate::update::transition::PoolTransition;

/// The title of each object that may change a pool's nodes, with the reason why that is not known.
pub struct AssumedChanges(Vec<(String, CaveatReason)>);

impl AssumedChanges {
    pub fn find(transition: &PoolTransition<'_>, states: &ClusterStates, proposal: &ProposedChange) -> Self {
        let (from, to) = (transition.before.pool(), transition.after.pool());
        let deleted = proposal.unknown.iter().filter(|object| object.role().is_none() || to.selects(object));
        let deleted = deleted.map(|object| (object, CaveatReason::DeletedObjectUnknown(object.title())));

        let refusals = transition.before.refusals.iter().chain(&transition.after.refusals);
        let left_out: Vec<&KubeObject> = refusals.filter(|one| one.may_become_valid()).map(|one| &one.object).collect();
        let is_left_out = |object: &&KubeObject| left_out.iter().any(|own| own.identity() == object.identity());
        let edited = states.edits.iter().map(ObjectEdit::object).filter(is_left_out);
        let unfinished = edited.map(|object| (object, CaveatReason::PolicyObjectPartial(object.title())));

        let strays = proposal.strays.iter().filter(|object| is_for(object, from) != is_for(object, to));
        let strays = strays.map(|object| {
            (object, CaveatReason::ObjectInOtherSet { object: object.title(), file: object.file.clone() })
        });

        Self(deleted.chain(unfinished).chain(strays).map(|(object, reason)| (object.title(), reason)).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn added_to(self, mut impact: UpdateImpact) -> UpdateImpact {
        self.0.into_iter().for_each(|(title, reason)| impact.assume_reboot(ConfigTarget::Field(title), reason));
        impact
    }
}
