//! Finds the amendments that leave out a source MachineConfig or a mirror set, and the one that gives generated configs
//! their bootstrap names.

use jiff::{SignedDuration, Timestamp};

use super::{Act, Amendment, amended};
use crate::explain::input::{Input, Values};
use crate::explain::search::clues::{Clues, Odds};
use crate::explain::search::start::Start;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::words::distinct;

/// The installer's manifests are all created within moments of the ClusterVersion.
const MANIFEST_WINDOW: SignedDuration = SignedDuration::from_secs(90);

/// Returns the amendment which supposes that only the cluster had `object`.
pub fn leave_out(object: &KubeObject, cluster: &[KubeObject], odds: Odds) -> Amendment {
    let input = match object.kind {
        // Nobody asks for these, so their absence is no input's doing.
        ObjectKind::MachineConfig if names::is_generated_at_startup(object.name()) => None,
        ObjectKind::MachineConfig => Input::owner_of(object, cluster).or_else(|| Some(Input::of(object))),
        _ => Some(Input::of(object)),
    };
    Amendment { act: Act::LeaveOut(object.clone()), input, values: Values::only_in_cluster(), odds, evidence: None }
}

fn bootstrap_names() -> Amendment {
    Amendment { act: Act::BootstrapNames, input: None, values: Values::default(), odds: Odds::Rare, evidence: None }
}

/// Returns the sources and mirror sets whose absence would change something.
pub fn removable(start: &Start) -> impl Iterator<Item = &KubeObject> {
    let sources = start.selection.sources.iter().map(|source| &source.object).filter(|source| sets_anything(source));
    let inputs = start.selection.inputs.iter();
    sources.chain(inputs.filter(|input| input.kind.feeds_registries() && !input.spec().is_deeply_zero()))
}

/// Whether a source config holds more than an Ignition version.
fn sets_anything(source: &KubeObject) -> bool {
    let mut spec = source.spec().clone();
    spec.remove_at("config.ignition.version");
    !spec.is_deeply_zero()
}

/// Leaves an object out, with a likelihood that depends on who made it and when. `installed` is when the install's own
/// objects were created.
fn leave_out_ranked(object: &KubeObject, cluster: &[KubeObject], installed: Option<Timestamp>) -> Amendment {
    if object.is_template() {
        return leave_out(object, cluster, Odds::Remote);
    }
    if names::is_generated_at_startup(object.name()) || object.name().ends_with("-ssh") {
        return leave_out(object, cluster, Odds::Rare);
    }
    // A generated config is always late, so it is the age of its owner that counts.
    let owner = Input::owner_of(object, cluster);
    let applied = owner.and_then(|owner| cluster.find_named(owner.kind, owner.name.as_deref()?)).unwrap_or(object);
    let delay = applied.creation_time().zip(installed).map(|(created, installed)| created.duration_since(installed));
    match delay {
        Some(delay) if delay > MANIFEST_WINDOW => leave_out(object, cluster, Odds::Indicated)
            .shown_by(format!("{} was created {delay:#} after the install's own objects", applied.title())),
        _ => leave_out(object, cluster, Odds::Plausible),
    }
}

pub fn find(start: &Start, clues: &Clues<'_>) -> Vec<Amendment> {
    let first_objects =
        [ObjectKind::ClusterVersion, ObjectKind::Pool].into_iter().flat_map(|kind| clues.cluster.with_kind(kind));
    let installed = first_objects.filter_map(KubeObject::creation_time).min();
    let mut found: Vec<Amendment> =
        removable(start).map(|object| leave_out_ranked(object, clues.cluster, installed)).collect();
    let renamed = bootstrap_names();
    if let Some(reordered) = amended(start, [&renamed]) {
        let evidence = "a config of yours sorts between the two forms of a generated name".to_owned();
        found.push(if reordered.spec == start.spec {
            renamed
        } else {
            Amendment { odds: Odds::Indicated, ..renamed.shown_by(evidence) }
        });
    }
    found
}

/// Returns, for each creation time, the amendments that leave out every object from then on. They are tried together
/// because a script applies several objects at once, and a deleted render lacks all that came after it.
pub fn since_each_moment(amendments: &[Amendment]) -> Vec<Vec<Amendment>> {
    let created = |amendment: &Amendment| match &amendment.act {
        Act::LeaveOut(object) if amendment.odds <= Odds::Plausible => object.creation_time(),
        _ => None,
    };
    let mut times: Vec<Timestamp> = distinct(amendments.iter().filter_map(created));
    times.sort_by(|a, b| b.cmp(a));
    let since =
        |time| amendments.iter().filter(|amendment| created(amendment) >= Some(time)).cloned().collect::<Vec<_>>();
    times.into_iter().map(since).filter(|group| group.len() > 1).collect()
}
