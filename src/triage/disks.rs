//! This step of the triage uses the node file systems among the inputs. They show every difference from the config,
//! whereas the daemon reports only the first, and only once it has validated.

use super::state::ManagedNode;
use super::trouble::TroubleSymptom;
use super::{TriageContext, TriageFindings};
use crate::diff::change::{ChangeOp, DetailSubject, SpecChange};
use crate::inspect::drift::NodeDrift;
use crate::logs::message::class::FailureClass;
use crate::model::names::RenderName;
use crate::model::target::ConfigTarget;
use crate::model::words::pluralize;
use crate::render::spec_fields::OS_IMAGE;

/// Adds each file system's drift to the trouble that its node has reported, or makes it a trouble of its own.
pub(super) fn examine(context: &TriageContext<'_>, findings: &mut TriageFindings) {
    // A node that waits for a missing render has never been brought to any render, so it cannot have drifted.
    if !context.request.explanation.incidents.is_empty() {
        return;
    }
    for drift in context.request.drifts {
        examine_drift(context, drift, findings);
    }
}

fn examine_drift(context: &TriageContext<'_>, drift: &NodeDrift, findings: &mut TriageFindings) {
    let changes = certain_changes(drift);
    let Some(first_change) = changes.first() else {
        if drift.compared_count > 0 {
            let files = pluralize(drift.compared_count, "file");
            findings.notes.push(format!("The node's tree does not differ from {} in {files}.", drift.config));
        }
        return;
    };
    let drift_class = classify_change(first_change);
    let node = drift.host.as_deref().and_then(|host| find_node_by_host(context, host));
    for (class, symptom) in findings.troubles.symptoms_mut() {
        let is_validation_failure = class.is_drift() || class == drift_class;
        if is_validation_failure && may_be_same_node(context, symptom, drift, node) {
            let validated = symptom.failures().find_map(|failure| failure.validated_render());
            if validated.is_none_or(|name| name == drift.config) {
                symptom.drift = changes;
            }
            return;
        }
    }
    // An update writes its files before it records its config, so halfway through the two differ.
    if node.is_some_and(|node| node.status.is_updating()) {
        return;
    }
    let name = node.map(|node| node.status.name).or(drift.host.as_deref());
    let pool = node.and_then(|node| node.pool.as_deref()).or(RenderName::parse(&drift.config).map(|name| name.pool));
    let text = format!("Its tree differs from {}, so its daemon will fail when it next validates.", drift.config);
    findings.troubles.add(
        drift_class,
        pool,
        TroubleSymptom { drift: changes, ..TroubleSymptom::new(name).with_observation(text) },
    );
}

/// The first node whose name is `host`, with or without a domain.
fn find_node_by_host<'a>(context: &'a TriageContext<'_>, host: &str) -> Option<&'a ManagedNode<'a>> {
    context
        .survey
        .nodes
        .iter()
        .find(|node| node.status.name == host || node.status.name.split('.').next() == Some(host))
}

/// Whether `symptom` may be of the node that `drift` was found on. `drifted_node` is that node, if it is known.
fn may_be_same_node(
    context: &TriageContext<'_>,
    symptom: &TroubleSymptom,
    drift: &NodeDrift,
    drifted_node: Option<&ManagedNode<'_>>,
) -> bool {
    let Some(name) = &symptom.node else { return true };
    match drifted_node {
        Some(node) => name == node.status.name,
        None => context.survey.node(name).is_none_or(|node| node.status.configs().any(|config| config == drift.config)),
    }
}

/// The changes that can be trusted. If at least half of the files are absent, someone has probably copied only a
/// few off the node, and so the absent ones are left out.
fn certain_changes(drift: &NodeDrift) -> Vec<SpecChange> {
    let missing =
        drift.changes.iter().filter(|change| change.op == ChangeOp::Removed).flat_map(SpecChange::targets).count();
    let is_partial_copy = missing >= drift.compared_count;
    drift.changes.iter().filter(|change| change.op != ChangeOp::Removed || !is_partial_copy).cloned().collect()
}

/// The class of the failure that the daemon would report for this difference.
fn classify_change(change: &SpecChange) -> FailureClass {
    let is_only_attributes = change.details.iter().all(|detail| detail.subject == DetailSubject::Attribute);
    match &change.target {
        target if target.is_field(OS_IMAGE) => FailureClass::OsImageMismatch,
        ConfigTarget::Field(_) => FailureClass::KargsMissing,
        _ if change.op == ChangeOp::Removed => FailureClass::FileMissing,
        ConfigTarget::Unit(_) if is_only_attributes => FailureClass::UnitDrift,
        _ if is_only_attributes => FailureClass::ModeDrift,
        _ => FailureClass::DiskDrift,
    }
}
