//! The changes from one render to the next, each with the edited objects behind it.

use std::collections::HashMap;

use super::proposal::ClusterStates;
use crate::diff::change::SpecChange;
use crate::diff::side::DiffSide;
use crate::diff::{self, attribute};
use crate::generate::edit::ObjectEdit;
use crate::generate::feeds;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::target::ConfigTarget;
use crate::model::words::join_with_and;
use crate::render::provenance::SourceAuthor;
use crate::update::transition::PoolTransition;

pub struct CausedChange {
    pub change: SpecChange,
    pub inputs: Vec<KubeObject>,
}

pub(super) fn changes(
    transition: &PoolTransition<'_>,
    states: &ClusterStates,
    options: diff::DiffOptions,
) -> Vec<CausedChange> {
    let Some((old, new)) = transition.before.without_refused().zip(transition.after.without_refused()) else {
        return Vec::new();
    };
    let mut changes = diff::compare(
        &DiffSide::from_computed_spec(&old.name, &old.spec),
        &DiffSide::from_computed_spec(&new.name, &new.spec),
        options,
    )
    .changes;
    // What goes, or comes to light again, is the doing of the source that had it before.
    let mut formerly = changes.clone();
    attribute::attribute_changes(&mut changes, &transition.after.provenance(), &old.spec, &new.spec);
    attribute::attribute_changes(&mut formerly, &transition.before.provenance(), &old.spec, &old.spec);
    let edited = Edited::of(states);
    let [before, after] = [&states.before, &states.after].map(|cluster| {
        let configs = cluster.objects().with_kind(ObjectKind::MachineConfig);
        configs.map(|config| (config.name(), config)).collect::<HashMap<_, _>>()
    });
    let behind = |change: &SpecChange, configs: &HashMap<&str, &KubeObject>| -> Vec<KubeObject> {
        let source = change.attribution.as_ref().and_then(|found| configs.get(&*found.source));
        source.map(|source| edited.behind(source, &change.target)).unwrap_or_default()
    };
    let caused = |(change, former): (SpecChange, SpecChange)| match (behind(&change, &after), behind(&former, &before))
    {
        (inputs, _) if !inputs.is_empty() => CausedChange { change, inputs },
        (_, inputs) if change.attribution.is_none() => CausedChange { change: former, inputs },
        (_, inputs) => CausedChange { change, inputs },
    };
    changes.into_iter().zip(formerly).map(caused).map(CausedChange::credited).collect()
}

/// The edited objects, sorted so that no change has to go through all the MachineConfigs.
#[derive(Default)]
struct Edited<'a> {
    configs: HashMap<&'a str, Vec<&'a KubeObject>>,
    inputs: Vec<&'a KubeObject>,
}

impl<'a> Edited<'a> {
    fn of(states: &'a ClusterStates) -> Self {
        let mut edited = Self::default();
        for object in states.edits.iter().map(ObjectEdit::object) {
            match object.kind {
                ObjectKind::MachineConfig => edited.configs.entry(object.name()).or_default().push(object),
                _ => edited.inputs.push(object),
            }
        }
        edited
    }

    /// The owner of `source`, else `source` itself, else what feeds `target`.
    fn behind(&self, source: &KubeObject, target: &ConfigTarget) -> Vec<KubeObject> {
        let kinds = feeds::of(target).filter(|_| source.is_operator_made()).map_or(&[][..], |feed| feed.kinds);
        let is_feeding = |input: &&KubeObject| {
            kinds.contains(&input.kind)
                && !matches!(input.kind, ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig)
        };
        let inputs = || self.inputs.iter().copied();
        let found: [Vec<&KubeObject>; 3] = [
            inputs().filter(|input| source.is_owned_by(input)).collect(),
            self.configs.get(source.name()).cloned().unwrap_or_default(),
            inputs().filter(is_feeding).collect(),
        ];
        found.into_iter().find(|objects| !objects.is_empty()).into_iter().flatten().cloned().collect()
    }
}

impl CausedChange {
    /// A generated config that names no owner is credited to the objects that were found behind it.
    fn credited(mut self) -> Self {
        if let Some(found) = self.change.attribution.as_mut().filter(|found| found.author == SourceAuthor::Operator)
            && self.inputs.iter().any(|input| input.kind != ObjectKind::MachineConfig)
        {
            found.author = SourceAuthor::Input(join_with_and(self.inputs.iter().map(KubeObject::title), 3));
        }
        self
    }
}
