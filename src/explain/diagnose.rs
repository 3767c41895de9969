//! For each change that is shown: its source, the object that feeds that, and its cause.

use super::causes::Cause;
use super::causes::case::Case;
use super::input::Input;
use super::search::selection::is_users;
use crate::diff::attribute::attribute_changes;
use crate::diff::change::SpecChange;
use crate::generate::feeds;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::render::provenance::RenderProvenance;

#[derive(Clone, Debug)]
pub struct Diagnosed {
    pub change: SpecChange,
    /// The cluster object or the manifest behind the source.
    pub fed_by: Option<String>,
    /// An index into the incident's causes. None for a deleted render, whose changes caused nothing.
    pub cause: Option<usize>,
}

pub fn diagnose(case: &Case<'_>, causes: &[Cause], mut changes: Vec<SpecChange>) -> Vec<Diagnosed> {
    let mut twins = changes.clone();
    attribute_changes(
        &mut changes,
        &RenderProvenance::from_sources(case.sources.iter().map(|source| source.object), case.release),
        case.lost,
        case.baseline,
    );
    attribute_changes(
        &mut twins,
        &RenderProvenance::from_sources(case.installed.iter().map(|source| source.object), case.release),
        case.lost,
        case.lost,
    );
    let diagnose = |(mut change, twin): (SpecChange, SpecChange)| {
        let manifest = twin
            .attribution
            .as_ref()
            .and_then(|found| case.manifests.find_named(ObjectKind::MachineConfig, &found.source));
        if manifest.is_some_and(|manifest| {
            change.attribution.is_none() || case.cluster.find_named(manifest.kind, manifest.name()).is_none()
        }) {
            change.attribution = twin.attribution;
        }
        let accounts = |cause: &Cause| change.targets().any(|target| cause.targets.contains(target));
        // A mere change of order or bytes is the side effect of a real one.
        let cause = causes.iter().position(accounts).or(if causes.len() == 1 || !change.semantic {
            causes.first().map(|_| 0)
        } else {
            None
        });
        let fed_by = match manifest {
            Some(manifest) => Some(manifest.origin().to_string()),
            None => feed(case, &change, cause.and_then(|index| causes[index].input.as_ref())),
        };
        Diagnosed { change, fed_by, cause }
    };
    changes.into_iter().zip(twins).map(diagnose).collect()
}

/// What a user wrote is fed by nothing.
fn feed(case: &Case<'_>, change: &SpecChange, cause: Option<&Input>) -> Option<String> {
    let source =
        change.attribution.as_ref().and_then(|found| case.cluster.find_named(ObjectKind::MachineConfig, &found.source));
    if source.is_some_and(is_users) {
        return None;
    }
    let owner = source.and_then(|source| Input::owner_of(source, case.cluster));
    let general = feeds::of(&change.target);
    match cause.filter(|input| input.kind != ObjectKind::MachineConfig).or(owner.as_ref()) {
        Some(input) if general.is_none_or(|feed| feed.verbatim.is_none()) => {
            let object = input.name.as_deref().and_then(|name| case.cluster.find_named(input.kind, name));
            let is_singleton = Input::of_kind(input.kind).name.is_some();
            Some(match object.and_then(KubeObject::creation_time).filter(|_| !is_singleton) {
                Some(time) => {
                    format!("{} (created {})", Input { field: None, ..input.clone() }, time.strftime("%F %T"))
                }
                None => Input { field: None, ..input.clone() }.to_string(),
            })
        }
        _ => general.map(|feed| feed.source.to_owned()),
    }
}
