//! The changes from one render to the next, each with the edited objects behind it.

use super::proposal::States;
use crate::diff::change::Change;
use crate::diff::side::Side;
use crate::diff::{self, attribute};
use crate::generate::feeds;
use crate::generate::interface::Edit;
use crate::inspect::transition::Transition;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::words::listed;
use crate::render::provenance::Author;

pub struct Caused {
    pub change: Change,
    pub inputs: Vec<Object>,
}

pub(super) fn changes(transition: &Transition<'_>, states: &States, options: diff::Options) -> Vec<Caused> {
    let Some((old, new)) = transition.before.without_refused().zip(transition.after.without_refused()) else {
        return Vec::new();
    };
    let mut changes =
        diff::compare(&Side::computed(&old.name, &old.spec), &Side::computed(&new.name, &new.spec), options).changes;
    // What goes, or comes to light again, is the doing of the source that had it before.
    let mut formerly = changes.clone();
    attribute::attribute(&mut changes, &transition.after.provenance(), &old.spec, &new.spec);
    attribute::attribute(&mut formerly, &transition.before.provenance(), &old.spec, &old.spec);
    let edits: Vec<&Object> = states.edits().map(Edit::object).collect();
    let behind = |change: &Change, cluster: &[Object]| -> Vec<Object> {
        let Some(source) =
            change.attribution.as_ref().and_then(|found| cluster.named(Kind::MachineConfig, &found.source))
        else {
            return Vec::new();
        };
        let find = |test: &dyn Fn(&Object) -> bool| {
            edits.iter().copied().filter(|edited| test(edited)).cloned().collect::<Vec<_>>()
        };
        let kinds = feeds::of(&change.target).filter(|_| source.is_operator_made()).map_or(&[][..], |feed| feed.kinds);
        let found = [
            find(&|edited| source.is_owned_by(edited)),
            find(&|edited| edited.identity() == source.identity()),
            find(&|edited| {
                kinds.contains(&edited.kind)
                    && !matches!(edited.kind, Kind::KubeletConfig | Kind::ContainerRuntimeConfig | Kind::MachineConfig)
            }),
        ];
        found.into_iter().find(|inputs| !inputs.is_empty()).unwrap_or_default()
    };
    let caused = |(change, former): (Change, Change)| match (
        behind(&change, states.after.objects()),
        behind(&former, states.before.objects()),
    ) {
        (inputs, _) if !inputs.is_empty() => Caused { change, inputs },
        (_, inputs) if change.attribution.is_none() => Caused { change: former, inputs },
        (_, inputs) => Caused { change, inputs },
    };
    changes.into_iter().zip(formerly).map(caused).map(Caused::credited).collect()
}

impl Caused {
    /// A generated config that names no owner is credited to the objects that were found behind it.
    fn credited(mut self) -> Self {
        if let Some(found) = self.change.attribution.as_mut().filter(|found| found.author == Author::Operator)
            && self.inputs.iter().any(|input| input.kind != Kind::MachineConfig)
        {
            found.author = Author::Input(listed(self.inputs.iter().map(Object::title), 3));
        }
        self
    }
}
