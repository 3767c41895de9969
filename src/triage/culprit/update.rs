//! The change that was under way, and the sources that bring it.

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
use crate::model::words::{distinct, listed};
use crate::render::identify::Naming;
use crate::update::impact::{Action, Impact};

impl Search<'_> {
    pub(super) fn update(&mut self, pool: &str) -> Option<Update> {
        let of_message = || {
            let (from, to) = self.trouble.symptoms[0]
                .failures()
                .find_map(|own| own.text.split_once("reconcile config")?.1.split_once(" with "))?;
            render_in(from).zip(render_in(to))
        };
        let of_node = self.node.and_then(|node| node.status.current.zip(node.status.desired));
        let (from, to) = of_node
            .map(|(from, to)| (from.to_owned(), to.to_owned()))
            .or_else(of_message)
            .filter(|(from, to)| from != to)?;
        let release = self.case.request.release();
        let side = |name: &str| Some(Side::of(self.render(name)?, Naming::Likely(release)));
        let Some((old, new)) = side(&from).zip(side(&to)) else {
            return Some(Update { from, to, changes: Vec::new() });
        };
        let mut changes = diff::compare(&old, &new, self.case.request.options).changes;
        attribute(&mut changes, &self.provenance, &old.spec, &new.spec);
        if self.trouble.class == Class::Irreconcilable {
            let effects = Impact::on_pool(&old.spec, &new.spec, release, self.objects, pool).effects;
            let refused: Vec<&Target> =
                effects.iter().filter(|own| own.action == Action::Irreconcilable).map(|own| &own.target).collect();
            let is_refused = |change: &Change| change.targets().any(|target| refused.contains(&target));
            if changes.iter().any(is_refused) {
                changes.retain(is_refused);
            }
        }
        let source_of = |change: &Change| self.objects.named(Kind::MachineConfig, &change.attribution.as_ref()?.source);
        // What a user wrote is the likelier cause, and the one that can be withdrawn.
        changes.sort_by_key(|change| source_of(change).is_none_or(|source| source.is_template()));
        if matches!(self.trouble.class, Class::NodeNotReady | Class::Irreconcilable | Class::ServiceReload) {
            for name in
                distinct(changes.iter().filter_map(source_of).filter(|source| !source.is_template()).map(Object::name))
            {
                let own = changes.iter().filter(|change| source_of(change).is_some_and(|source| source.name() == name));
                let deed = format!("changes {} in this update", listed(own.map(|change| change.target.to_string()), 2));
                let source = self.objects.named(Kind::MachineConfig, name)?;
                if !self.found.iter().any(|other| other.name == name) {
                    self.found.push(Culprit::of(source, &source.origin(), deed));
                }
            }
        }
        Some(Update { from, to, changes })
    }
}
