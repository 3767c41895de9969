//! These rules report what the prediction of each pool refuses or leaves out, so that `check` says whatever `render`
//! would.

use crate::check::catalogue::{Rule, Severity};
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::model::caveat::SimulationObstacle;
use crate::model::kind::ObjectKind;
use crate::render::refusal::{Refusal, RefusalKind};

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for prediction in &context.predictions {
        for refusal in prediction.real_refusals().filter(|refusal| !is_excused(context, refusal)) {
            if context.judges(&refusal.object) {
                let finding = findings.add_refusal(refusal, "so the render fails");
                // The config is sound by itself, so its second entry is the cluster's.
                if refusal.fault.kind == RefusalKind::DuplicateEntry && refusal.object.is_in_policy() {
                    finding.fix("Use mustonlyhave, since musthave adds an edited entry beside the cluster's old one.");
                }
            } else {
                findings.add_refusal(
                    refusal,
                    "so the render fails whatever is applied; the cluster has this object already",
                );
            }
        }
        for refusal in prediction.skipped_inputs.iter().filter(|refusal| !is_excused(context, refusal)) {
            findings
                .add_refusal(refusal, "so the operator passes over this object of the cluster")
                .severity(Severity::Warning);
        }
    }
    // The stock configs of an install are the same on both sides unless another rule says otherwise.
    for reason in context.applied.generator_outcome().reasons() {
        let Some(edited) = reason.edited_object() else { continue };
        let needs_only_templates = reason.obstacle() == Some(&SimulationObstacle::NoTemplates);
        if needs_only_templates && !matches!(context.mode, ManifestUse::Day2) {
            continue;
        }
        if let Some(object) = context.objects.iter().find(|object| object.file == edited.file && edited.is(object)) {
            findings.at(Rule::NotSimulated, object, "kind", reason.clone());
        }
    }
}

/// Whether `refusal` needs no finding here. The `ignition` family reports a manifest's own faults, and knows that a
/// policy's object may be partial or a template. Without a release, only what every release refuses counts.
fn is_excused(context: &RuleContext<'_>, refusal: &Refusal) -> bool {
    let object = &refusal.object;
    let is_refused_alone =
        context.configs.iter().any(|(config, source)| source.is_err() && config.identity() == object.identity());
    let is_partial_pool = object.kind == ObjectKind::Pool && object.is_in_policy() && context.cluster.is_empty();
    let may_depend_on_release = context.known_release.is_none() && refusal.fault.kind != RefusalKind::Extension;
    is_refused_alone || is_partial_pool || object.is_policy_template() || may_depend_on_release
}
