//! Leaving out source MachineConfigs and mirror sets, and the order that generated names had at bootstrap.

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

pub fn leave_out(object: &KubeObject, cluster: &[KubeObject], odds: Odds) -> Amendment {
    let input = match object.kind {
        // Nobody asks for these, so their absence is no input's doing.
        ObjectKind::MachineConfig if names::is_generated_at_startup(object.name()) => None,
        ObjectKind::MachineConfig => Input::owner_of(object, cluster).or_else(|| Some(Input::of(object))),
        _ => Some(Input::of(object)),
    };
    Amendment { act: Act::LeaveOut(object.clone()), input, values: Values::of_presence(false), odds, evidence: None }
}

fn bootstrap_names() -> Amendment {
    Amendment { act: Act::BootstrapNames, input: None, values: Values::default(), odds: Odds::Rare, evidence: None }
}

/// The sources and mirror sets whose absence would change something.
pub fn removable(start: &Start) -> impl Iterator<Item = &KubeObject> {
    let says_something = |source: &&KubeObject| {
        let mut spec = source.spec().clone();
        spec.remove_at("config.ignition.version");
        !spec.is_deeply_zero()
    };
    let sources = start.selection.sources.iter().map(|source| &source.object).filter(says_something);
    sources.chain(
        start.selection.inputs.iter().filter(|input| input.kind.feeds_registries() && !input.spec().is_deeply_zero()),
    )
}

pub fn find(start: &Start, clues: &Clues<'_>) -> Vec<Amendment> {
    let founders =
        [ObjectKind::ClusterVersion, ObjectKind::Pool].into_iter().flat_map(|kind| clues.cluster.with_kind(kind));
    let installed = founders.filter_map(KubeObject::creation_time).min();
    let amendment = |object: &KubeObject| {
        let amendment = |odds| leave_out(object, clues.cluster, odds);
        // A generated config is always late; its owner need not be.
        let owner = Input::owner_of(object, clues.cluster);
        let made =
            owner.and_then(|owner| clues.cluster.find_named(owner.kind, owner.name.as_deref()?)).unwrap_or(object);
        let delay = made.creation_time().zip(installed).map(|(created, installed)| created.duration_since(installed));
        match (object.name(), delay) {
            _ if object.is_template() => amendment(Odds::Remote),
            (name, _) if names::is_generated_at_startup(name) || name.ends_with("-ssh") => amendment(Odds::Rare),
            (_, Some(delay)) if delay > MANIFEST_WINDOW => amendment(Odds::Indicated)
                .shown_by(format!("{} was created {delay:#} after the install's own objects", made.title())),
            _ => amendment(Odds::Plausible),
        }
    };
    let mut found: Vec<Amendment> = removable(start).map(amendment).collect();
    let renamed = bootstrap_names();
    if let Some(remade) = amended(start, [&renamed]) {
        let evidence = "a config of yours sorts between the two forms of a generated name".to_owned();
        found.push(if remade.spec == start.spec {
            renamed
        } else {
            Amendment { odds: Odds::Indicated, ..renamed.shown_by(evidence) }
        });
    }
    found
}

/// A script applies several objects at once, and a deleted render lacks all that came after it.
pub fn since_each_moment(amendments: &[Amendment]) -> Vec<Vec<Amendment>> {
    let created = |amendment: &Amendment| match &amendment.act {
        Act::LeaveOut(object) if amendment.odds <= Odds::Plausible => object.creation_time(),
        _ => None,
    };
    let mut times: Vec<Timestamp> = distinct(amendments.iter().filter_map(created));
    times.sort_by(|a, b| b.cmp(a));
    let since = |time| amendments.iter().filter(|one| created(one) >= Some(time)).cloned().collect::<Vec<_>>();
    times.into_iter().map(since).filter(|group| group.len() > 1).collect()
}
