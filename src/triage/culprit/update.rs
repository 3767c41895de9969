//! This file finds the update that was under way when a trouble began, and the sources that bring its changes.

use super::{Culprit, Search, Update};
use crate::diff;
use crate::diff::attribute::attribute;
use crate::diff::change::Change;
use crate::diff::side::Side;
use crate::logs::log::step::render_in;
use crate::logs::message::class::Class;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::target::Target;
use crate::model::words::listed;
use crate::render::identify::Naming;
use crate::update::impact::{Action, Impact};

impl<'a> Search<'a> {
    /// Returns the update that the first node is in, and adds its sources as culprits where the class of the trouble
    /// points to them. Returns `None` if no update is known.
    pub(super) fn update(&mut self, pool: &str) -> Option<Update> {
        let (from, to) = self.renders_of_node().or_else(|| self.renders_in_message())?;
        if from == to {
            return None;
        }
        let changes = self.changes_between(&from, &to, pool).unwrap_or_default();
        if matches!(self.trouble.class, Class::NodeNotReady | Class::Irreconcilable | Class::ServiceReload) {
            self.add_sources_of(&changes);
        }
        Some(Update { from, to, changes })
    }

    /// The names of the node's current and desired renders.
    fn renders_of_node(&self) -> Option<(String, String)> {
        let status = self.node?.status;
        Some((status.current?.to_owned(), status.desired?.to_owned()))
    }

    /// The names of the old and the new render in a message such as "can't reconcile config A with B".
    fn renders_in_message(&self) -> Option<(String, String)> {
        let mut failures = self.trouble.first_symptom().failures();
        let (from, to) =
            failures.find_map(|failure| failure.text.split_once("reconcile config")?.1.split_once(" with "))?;
        render_in(from).zip(render_in(to))
    }

    /// The changes between two renders that may have caused the trouble. Returns `None` if the inputs lack a render.
    fn changes_between(&self, from: &str, to: &str, pool: &str) -> Option<Vec<Change>> {
        let release = self.case.request.release();
        let old = Side::of(self.render(from)?, Naming::Likely(release));
        let new = Side::of(self.render(to)?, Naming::Likely(release));
        let mut changes = diff::compare(&old, &new, self.case.request.options).changes;
        attribute(&mut changes, &self.provenance, &old.spec, &new.spec);
        if self.trouble.class == Class::Irreconcilable {
            let effects = Impact::on_pool(&old.spec, &new.spec, release, self.objects, pool).effects;
            let irreconcilable = effects.iter().filter(|effect| effect.action == Action::Irreconcilable);
            let refused: Vec<&Target> = irreconcilable.map(|effect| &effect.target).collect();
            let is_refused = |change: &Change| change.targets().any(|target| refused.contains(&target));
            if changes.iter().any(is_refused) {
                changes.retain(is_refused);
            }
        }
        // What a user wrote comes first: it is the likelier cause, and the one that can be withdrawn.
        changes.sort_by_key(|change| self.source_of(change).is_none_or(|source| source.is_template()));
        Some(changes)
    }

    /// The MachineConfig that brings `change`, if the inputs hold it.
    fn source_of(&self, change: &Change) -> Option<&'a Object> {
        self.objects.named(Kind::MachineConfig, &change.attribution.as_ref()?.source)
    }

    /// Adds each source that brings one of `changes`, unless it comes from the operator's templates or is a culprit
    /// already.
    fn add_sources_of(&mut self, changes: &[Change]) {
        for change in changes {
            let Some(source) = self.source_of(change) else { continue };
            let name = source.name();
            if source.is_template() || self.found.iter().any(|culprit| culprit.name == name) {
                continue;
            }
            let own = changes.iter().filter(|change| self.source_of(change).is_some_and(|other| other.name() == name));
            let targets = listed(own.map(|change| change.target.to_string()), 2);
            self.found.push(Culprit::of(source, &source.origin(), format!("changes {targets} in this update")));
        }
    }
}
