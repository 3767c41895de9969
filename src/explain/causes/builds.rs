//! Handles a mismatch whose two sides were not made by the same operator: another install attempt, another release or
//! another build. Such sides differ in much, so the causes that merely follow are folded into that one.

use super::catalog::{self, CauseDescription};
use super::context::{CauseEvidence, InputPresence, MismatchContext};
use super::{MismatchCause, UnprovenReason};
use crate::explain::input::InputValues;
use crate::model::names::CONTROLLER_VERSION;
use crate::model::object::KubeObject;

/// The two builds of the operator that the renders name, if they are not the same. Each is usually a commit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DifferingBuilds {
    pub bootstrap: String,
    pub cluster: String,
}

impl DifferingBuilds {
    /// Returns `None` unless both renders name a build, and they name different ones.
    pub fn from_renders(bootstrap: &KubeObject, cluster: &KubeObject) -> Option<Self> {
        let bootstrap = bootstrap.annotation(CONTROLLER_VERSION)?;
        let cluster = cluster.annotation(CONTROLLER_VERSION)?;
        (bootstrap != cluster).then(|| Self { bootstrap: bootstrap.to_owned(), cluster: cluster.to_owned() })
    }
}

/// Puts the cause that explains the others first, if there is one, and moves their targets to it.
pub fn fold_into_other_operator(context: &MismatchContext<'_>, mut causes: Vec<MismatchCause>) -> Vec<MismatchCause> {
    let position_of = |description| causes.iter().position(|cause| cause.description == description);
    if let Some(index) = position_of(catalog::OTHER_ATTEMPT) {
        let other_attempt = causes.remove(index);
        return fold(other_attempt, causes, follows_from_other_ignition);
    }
    if context.builds.is_none() {
        return causes;
    }
    if position_of(catalog::IMAGE_MISMATCH).is_some() {
        let reason = "the images differ, and so do the builds of the operator";
        let other_release = likely_cause(catalog::OTHER_RELEASE, reason, UnprovenReason::NotReproduced);
        return fold(other_release, causes, follows_from_other_ignition);
    }
    if position_of(catalog::OTHER_BUILD).is_some() || causes.iter().all(|cause| cause.unproven_reason.is_none()) {
        return causes;
    }
    let unproven_reason =
        if context.has_both_builds { UnprovenReason::NotReproduced } else { UnprovenReason::OtherBuild };
    let other_build = likely_cause(
        catalog::OTHER_BUILD,
        "no object of the cluster accounts for the difference, and templates change from build to build",
        unproven_reason,
    );
    fold(other_build, causes, names_no_object)
}

fn follows_from_other_ignition(cause: &MismatchCause) -> bool {
    cause.unproven_reason.is_some()
        || [catalog::IMAGE_MISMATCH, catalog::KUBELET_CA_ROTATED].contains(&cause.description)
}

fn names_no_object(cause: &MismatchCause) -> bool {
    cause.unproven_reason.is_some() && cause.input.as_ref().is_none_or(|input| input.name.is_none())
}

fn fold(
    mut main: MismatchCause,
    mut others: Vec<MismatchCause>,
    follows: fn(&MismatchCause) -> bool,
) -> Vec<MismatchCause> {
    main.targets.extend(others.extract_if(.., |cause| follows(cause)).flat_map(|cause| cause.targets));
    std::iter::once(main).chain(others).collect()
}

fn likely_cause(
    description: &'static CauseDescription,
    reason: &str,
    unproven_reason: UnprovenReason,
) -> MismatchCause {
    MismatchCause {
        description,
        input: None,
        values: InputValues::default(),
        presence: InputPresence::Both,
        has_other_values: false,
        evidence: CauseEvidence::Inferred(reason.to_owned()),
        unproven_reason: Some(unproven_reason),
        facts: Vec::new(),
        targets: Vec::new(),
    }
}
