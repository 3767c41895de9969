//! What the nodes' own trees add: every difference, where the daemon has told of the first or of none yet.

use super::trouble::Symptom;
use super::{Case, Findings};
use crate::diff::change::{Change, Op, Subject};
use crate::inspect::drift::Drift;
use crate::logs::message::class::Class;
use crate::model::names::RenderName;
use crate::model::target::Target;
use crate::model::words::count;
use crate::render::spec_fields::OS_IMAGE;

pub(super) fn examine(case: &Case<'_>, findings: &mut Findings) {
    // A node that waits for a missing render has never been brought to any.
    if !case.request.explanation.incidents.is_empty() {
        return;
    }
    for drift in case.request.drifts {
        let is_host =
            |name: &str| drift.host.as_ref().is_some_and(|host| name == host || name.split('.').next() == Some(host));
        let node = case.survey.nodes.iter().find(|node| is_host(node.status.name));
        // An update writes its files before it records its config, so halfway the two differ.
        let is_moving = node.is_some_and(|node| node.status.is_under_way());
        let changes = sure_changes(drift);
        let Some(first) = changes.first() else {
            findings.notes.extend((drift.compared > 0).then(|| {
                format!("The node's tree does not differ from {} in {}.", drift.config, count(drift.compared, "file"))
            }));
            continue;
        };
        let is_own = |symptom: &Symptom| match (&symptom.node, node) {
            (Some(own), Some(node)) => own == node.status.name,
            (Some(own), None) => {
                case.survey.node(own).is_none_or(|node| node.status.configs().any(|name| name == drift.config))
            }
            (None, _) => true,
        };
        let is_of_validation = |class: Class| class.is_drift() || class == class_of(first);
        let known =
            findings.troubles.symptoms_mut().find(|(class, symptom)| is_of_validation(*class) && is_own(symptom));
        if let Some((_, symptom)) = known {
            let validated = symptom.failures().find_map(|failure| failure.validated_render());
            if validated.is_none_or(|name| name == drift.config) {
                symptom.drift = changes;
            }
            continue;
        } else if is_moving {
            continue;
        }
        let name = node.map(|node| node.status.name).or(drift.host.as_deref());
        let pool =
            node.and_then(|node| node.pool.as_deref()).or(RenderName::parse(&drift.config).map(|name| name.pool));
        let text = format!("Its tree differs from {}, so its daemon will fail when it next validates.", drift.config);
        findings.troubles.add(class_of(first), pool, Symptom { drift: changes, ..Symptom::of(name).observing(text) });
    }
}

/// Someone may have copied only a few files off the node, and then the others are not missing.
fn sure_changes(drift: &Drift) -> Vec<Change> {
    let missing = drift.changes.iter().filter(|change| change.op == Op::Removed).flat_map(Change::targets).count();
    drift.changes.iter().filter(|change| change.op != Op::Removed || missing < drift.compared).cloned().collect()
}

fn class_of(change: &Change) -> Class {
    let is_only_attributes = change.details.iter().all(|detail| detail.subject == Subject::Attribute);
    match &change.target {
        target if target.is_field(OS_IMAGE) => Class::OsImageMismatch,
        Target::Field(_) => Class::KargsMissing,
        _ if change.op == Op::Removed => Class::FileMissing,
        Target::Unit(_) if is_only_attributes => Class::UnitDrift,
        _ if is_only_attributes => Class::ModeDrift,
        _ => Class::DiskDrift,
    }
}
