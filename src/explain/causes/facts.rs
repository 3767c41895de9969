//! Collects the facts about a cause that a user needs in order to act on it, such as the file that holds the object.

use jiff::Timestamp;

use super::catalog;
use super::context::{FaultyInput, InputPresence, MismatchContext};
use super::entry_replay::second_bundle_name;
use crate::explain::history::{self, EditHistory};
use crate::explain::input::OperatorInput;
use crate::generate::tuning::partitioning;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::paths;
use crate::model::words::distinct;

/// One thing that the inputs show about a cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CauseFact {
    /// The Proxy's `trustedCA` names this ConfigMap.
    TrustedCa(String),
    /// The user's MachineConfig of this name writes the workload pinning file.
    PinningConfig(String),
    /// These files of the install define the object.
    ManifestFiles(Vec<String>),
    /// The input is not known by name, and may be any of these objects of the cluster.
    Candidates(Vec<String>),
    /// The cluster's object was created at this time.
    Created(Timestamp),
    /// The cluster's object was edited this many times.
    Edited(i64),
}

/// Returns the cluster's objects that an input without a name may be.
pub fn candidates<'a>(context: &MismatchContext<'a>, fault: &FaultyInput) -> Vec<&'a KubeObject> {
    let Some(input) = fault.input.as_ref().filter(|input| input.name.is_none()) else { return Vec::new() };
    // The cluster's own MachineConfigs are known not to write what differs.
    if fault.presence == InputPresence::OnlyAtBootstrap || input.kind == ObjectKind::MachineConfig {
        return Vec::new();
    }
    let may_be_meant = |object: &&KubeObject| {
        history::is_editable_input(object, context.pool) && object.predates(context.baseline_render)
    };
    context.cluster.with_kind(input.kind).filter(may_be_meant).collect()
}

/// Returns what the inputs show about a fault, beyond its values.
pub fn collect_facts(context: &MismatchContext<'_>, fault: &FaultyInput) -> Vec<CauseFact> {
    let mut facts = Vec::new();
    let Some(input) = &fault.input else { return facts };
    let is_about_bundle = input.kind != ObjectKind::MachineConfig && fault.difference_at(paths::TRUST_BUNDLE).is_some();
    if is_about_bundle && let Some(name) = second_bundle_name(context) {
        facts.push(CauseFact::TrustedCa(name.to_owned()));
    }
    if fault.description == Some(catalog::TUNING_HAND_MADE_PINNING)
        && let Some(config) = partitioning::find_pinning_config(context.cluster)
    {
        facts.push(CauseFact::PinningConfig(config.name().to_owned()));
    }
    let is_the_input = |object: &&KubeObject| OperatorInput::from_object(object).is_same_object(input);
    let files = distinct(context.manifests.iter().filter(is_the_input).map(|manifest| manifest.file.to_string()));
    if !files.is_empty() {
        facts.push(CauseFact::ManifestFiles(files));
    }
    let candidates = candidates(context, fault);
    if !candidates.is_empty() {
        facts.push(CauseFact::Candidates(candidates.iter().map(|object| object.name().to_owned()).collect()));
    }
    let Some(object) = context.cluster.iter().rfind(is_the_input) else { return facts };
    match (EditHistory::from_object(object), object.creation_time()) {
        (EditHistory::Edited(edits), _) if history::is_editable_input(object, context.pool) => {
            facts.push(CauseFact::Edited(edits));
        }
        (_, Some(time)) if fault.presence == InputPresence::OnlyInCluster => {
            facts.push(CauseFact::Created(time));
        }
        _ => {}
    }
    facts
}
