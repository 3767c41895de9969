//! Leaving out source MachineConfigs and mirror sets, and the order that generated names had at bootstrap.

use std::sync::Arc;

use jiff::SignedDuration;

use super::{Clues, Edit, Odds, Stage, Suspects};
use crate::explain::search::start::{Selection, Start};
use crate::model::kind::Kind;
use crate::model::mirrors::RegistrySources;
use crate::model::names;
use crate::model::object::{Object, Objects};
use crate::model::words::{distinct, listed};
use crate::render::source::Source;

/// The installer's manifests are all created within moments of the ClusterVersion.
const MANIFEST_WINDOW: SignedDuration = SignedDuration::from_secs(90);

struct LeaveOut(Vec<Object>);

impl Edit for LeaveOut {
    fn describe(&self) -> String {
        format!("without {}", listed(self.0.iter().map(Object::title), 3))
    }

    fn stage(&self) -> Stage {
        Stage::Sources
    }

    fn select(&self, selection: &mut Selection) -> bool {
        let (sources, feeds) = (selection.sources.len(), selection.feeds.len());
        let is_kept = |object: &Object| !self.0.iter().any(|other| other.identity() == object.identity());
        selection.sources.retain(|source| is_kept(&source.object));
        selection.feeds.retain(is_kept);
        selection.feeds_changed |= selection.feeds.len() < feeds;
        sources + feeds == selection.sources.len() + selection.feeds.len() + self.0.len()
    }
}

struct BootstrapNames;

impl Edit for BootstrapNames {
    fn describe(&self) -> String {
        "with the generated configs in the order of their bootstrap names, which lack the pool's UID".to_owned()
    }

    fn stage(&self) -> Stage {
        Stage::Sources
    }

    fn select(&self, selection: &mut Selection) -> bool {
        let mut renamed = false;
        for source in &mut selection.sources {
            if let Some(name) = names::without_pool_uid(source.object.name()) {
                Arc::make_mut(source).object.tree.set_at("metadata.name", name);
                renamed = true;
            }
        }
        renamed
    }
}

/// Leaving out an object that says nothing would change nothing.
fn has_effect(object: &Object) -> bool {
    match object.kind {
        Kind::Image => RegistrySources::of(object) != RegistrySources::default(),
        Kind::MachineConfig => {
            let mut spec = object.spec().clone();
            spec.remove_at("config.ignition.version");
            !spec.is_hollow()
        }
        _ => true,
    }
}

pub fn find(start: &Start, clues: &Clues<'_>, suspects: &mut Suspects) {
    let sources = || start.selection.sources.iter().map(|source: &Arc<Source>| &source.object);
    let objects: Vec<&Object> = sources().chain(&start.selection.feeds).filter(|object| has_effect(object)).collect();
    let installed = [Kind::ClusterVersion, Kind::Pool]
        .into_iter()
        .flat_map(|kind| clues.cluster.of_kind(kind))
        .filter_map(Object::created)
        .min();
    let is_late = |object: &Object| {
        object
            .created()
            .zip(installed)
            .is_some_and(|(created, installed)| created.duration_since(installed) > MANIFEST_WINDOW)
    };
    let odds = |object: &Object| match object.name() {
        _ if object.is_template() => Odds::Remote,
        name if names::is_generated_at_startup(name) || name.ends_with("-ssh") => Odds::Rare,
        _ if is_late(object) => Odds::Indicated,
        _ => Odds::Plausible,
    };
    for level in [Odds::Indicated, Odds::Plausible, Odds::Rare, Odds::Remote] {
        let of_level = || objects.iter().filter(|object| odds(object) == level).map(|object| (*object).clone());
        suspects.add(
            "source configs",
            level,
            of_level().filter(Object::is_source).map(|object| LeaveOut(vec![object])),
        );
        suspects.add(
            "mirror sets",
            level,
            of_level().filter(|object| !object.is_source()).map(|object| LeaveOut(vec![object])),
        );
    }

    // A script applies several objects at once, and a deleted render lacks all that came after it.
    let added: Vec<&Object> = objects.iter().copied().filter(|object| odds(object) <= Odds::Plausible).collect();
    let since = |time| {
        LeaveOut(added.iter().filter(|object| object.created() >= Some(time)).map(|object| (*object).clone()).collect())
    };
    let mut times = distinct(added.iter().filter_map(|object| object.created()));
    times.sort_by(|a, b| b.cmp(a));
    suspects.add("source configs", Odds::Likely, times.into_iter().map(since).filter(|group| group.0.len() > 1));

    if sources().any(|source| names::without_pool_uid(source.name()).is_some()) {
        let mut selection = start.selection.clone();
        let reorders =
            BootstrapNames.select(&mut selection) && start.remade(selection).is_some_and(|spec| spec != start.spec);
        suspects.add(
            "the order of generated configs",
            if reorders { Odds::Indicated } else { Odds::Rare },
            [BootstrapNames],
        );
    }
}
