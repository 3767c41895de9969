//! This file finds the update that was under way when a trouble began, and the sources that bring its changes.

use super::{CulpritSearch, SuspectUpdate, TroubleCulprit};
use crate::diff;
use crate::diff::attribute::attribute_changes;
use crate::diff::change::SpecChange;
use crate::diff::side::DiffSide;
use crate::logs::log::step::first_render_name;
use crate::logs::message::class::FailureClass;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::target::ConfigTarget;
use crate::model::words::join_with_and;
use crate::render::identify::NamingRelease;
use crate::update::impact::{NodeAction, UpdateImpact};

impl<'a> CulpritSearch<'a> {
    /// Returns the update that the first node is in, and adds its sources as culprits where the class of the trouble
    /// points to them. Returns `None` if no update is known.
    pub(super) fn examine_update(&mut self, pool: &str) -> Option<SuspectUpdate> {
        let (from, to) = self.renders_of_node().or_else(|| self.renders_in_message())?;
        if from == to {
            return None;
        }
        let changes = self.changes_between(&from, &to, pool).unwrap_or_default();
        if matches!(
            self.trouble.class,
            FailureClass::NodeNotReady | FailureClass::Irreconcilable | FailureClass::ServiceReload
        ) {
            self.add_sources_of(&changes);
        }
        Some(SuspectUpdate { from, to, changes })
    }

    /// The names of the node's current and desired renders.
    fn renders_of_node(&self) -> Option<(String, String)> {
        let status = self.node?.status;
        Some((status.current?.to_owned(), status.desired?.to_owned()))
    }

    /// The names of the old and the new render in a message such as "can't reconcile config A with B".
    fn renders_in_message(&self) -> Option<(String, String)> {
        let mut failures = self.trouble.first_symptom().failures();
        let (from, to) = failures
            .find_map(|failure| failure.text.for_parsing().split_once("reconcile config")?.1.split_once(" with "))?;
        first_render_name(from).zip(first_render_name(to))
    }

    /// The changes between two renders that may have caused the trouble. Returns `None` if the inputs lack a render.
    fn changes_between(&self, from: &str, to: &str, pool: &str) -> Option<Vec<SpecChange>> {
        let release = self.triage.request.release();
        let old = DiffSide::from_config(self.find_render(from)?, NamingRelease::Likely(release));
        let new = DiffSide::from_config(self.find_render(to)?, NamingRelease::Likely(release));
        let mut changes = diff::compare(&old, &new, self.triage.request.options).changes;
        attribute_changes(&mut changes, &self.provenance, &old.spec, &new.spec);
        if self.trouble.class == FailureClass::Irreconcilable {
            let effects = UpdateImpact::on_pool(&old.spec, &new.spec, release, self.objects, pool).effects;
            let irreconcilable = effects.iter().filter(|effect| effect.action == NodeAction::Irreconcilable);
            let refused: Vec<&ConfigTarget> = irreconcilable.map(|effect| &effect.target).collect();
            let is_refused = |change: &SpecChange| change.targets().any(|target| refused.contains(&target));
            if changes.iter().any(is_refused) {
                changes.retain(is_refused);
            }
        }
        // What a user wrote comes first: it is the likelier cause, and the one that can be withdrawn.
        changes.sort_by_key(|change| self.source_of(change).is_none_or(|source| source.is_template()));
        Some(changes)
    }

    /// The MachineConfig that brings `change`, if the inputs hold it.
    fn source_of(&self, change: &SpecChange) -> Option<&'a KubeObject> {
        self.objects.find_named(ObjectKind::MachineConfig, &change.attribution.as_ref()?.source)
    }

    /// Adds each source that brings one of `changes`, unless it comes from the operator's templates or is a culprit
    /// already.
    fn add_sources_of(&mut self, changes: &[SpecChange]) {
        for change in changes {
            let Some(source) = self.source_of(change) else { continue };
            let name = source.name();
            if source.is_template() || self.culprits.iter().any(|culprit| culprit.name == name) {
                continue;
            }
            let own = changes.iter().filter(|change| self.source_of(change).is_some_and(|other| other.name() == name));
            let targets = join_with_and(own.map(|change| change.target.to_string()), 2);
            self.culprits.push(TroubleCulprit::from_object(
                source,
                &source.origin(),
                format!("changes {targets} in this update"),
            ));
        }
    }
}
