//! The changes from one render to the next, each with the edited objects behind it.

use std::collections::HashMap;

use super::proposal::States;
use crate::diff::change::Change;
use crate::diff::side::Side;
use crate::diff::{self, attribute};
use crate::generate::edit::Edit;
use crate::generate::feeds;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::target::Target;
use crate::model::words::listed;
use crate::render::provenance::Author;
use crate::update::transition::Transition;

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
    let edited = Edited::of(states);
    let [before, after] = [&states.before, &states.after].map(|cluster| {
        let configs = cluster.objects().of_kind(Kind::MachineConfig);
        configs.map(|config| (config.name(), config)).collect::<HashMap<_, _>>()
    });
    let behind = |change: &Change, configs: &HashMap<&str, &Object>| -> Vec<Object> {
        let source = change.attribution.as_ref().and_then(|found| configs.get(&*found.source));
        source.map(|source| edited.behind(source, &change.target)).unwrap_or_default()
    };
    let caused = |(change, former): (Change, Change)| match (behind(&change, &after), behind(&former, &before)) {
        (inputs, _) if !inputs.is_empty() => Caused { change, inputs },
        (_, inputs) if change.attribution.is_none() => Caused { change: former, inputs },
        (_, inputs) => Caused { change, inputs },
    };
    changes.into_iter().zip(formerly).map(caused).map(Caused::credited).collect()
}

/// The edited objects, sorted so that no change has to go through all the MachineConfigs.
#[derive(Default)]
struct Edited<'a> {
    configs: HashMap<&'a str, Vec<&'a Object>>,
    inputs: Vec<&'a Object>,
}

impl<'a> Edited<'a> {
    fn of(states: &'a States) -> Self {
        let mut edited = Self::default();
        for object in states.edits.iter().map(Edit::object) {
            match object.kind {
                Kind::MachineConfig => edited.configs.entry(object.name()).or_default().push(object),
                _ => edited.inputs.push(object),
            }
        }
        edited
    }

    /// The owner of `source`, else `source` itself, else what feeds `target`.
    fn behind(&self, source: &Object, target: &Target) -> Vec<Object> {
        let kinds = feeds::of(target).filter(|_| source.is_operator_made()).map_or(&[][..], |feed| feed.kinds);
        let is_feeding = |input: &&Object| {
            kinds.contains(&input.kind) && !matches!(input.kind, Kind::KubeletConfig | Kind::ContainerRuntimeConfig)
        };
        let inputs = || self.inputs.iter().copied();
        let found: [Vec<&Object>; 3] = [
            inputs().filter(|input| source.is_owned_by(input)).collect(),
            self.configs.get(source.name()).cloned().unwrap_or_default(),
            inputs().filter(is_feeding).collect(),
        ];
        found.into_iter().find(|objects| !objects.is_empty()).into_iter().flatten().cloned().collect()
    }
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
