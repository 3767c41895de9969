//! This file covers the kinds from which another operator, or a controller that mclens does not simulate, makes
//! configs. An edit of one gets a caveat for the pools that it may affect.

use super::edit::ObjectEdit;
use super::interface::{ConfigGenerator, GeneratorContext, GeneratorInput};
use super::outcome::{AffectedPools, GeneratorOutcome};
use super::targeting::targeted_pools;
use crate::model::caveat::SimulationObstacle;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::tree::JsonTree;

const SPEC: &[&str] = &["spec"];

const READS: &[GeneratorInput] = &[
    GeneratorInput::every(ObjectKind::PerformanceProfile, &["spec", "metadata.annotations"]),
    GeneratorInput::every(ObjectKind::Tuned, SPEC),
    GeneratorInput::every(ObjectKind::CredentialProviderConfig, SPEC),
    GeneratorInput::every(ObjectKind::MachineOsConfig, SPEC),
    GeneratorInput::every(ObjectKind::InternalReleaseImage, SPEC),
    GeneratorInput::singleton(ObjectKind::OsImageStream, &["spec.defaultStream"]),
    GeneratorInput::singleton(
        ObjectKind::NetworkOperator,
        &["spec.migration", "spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig"],
    ),
    GeneratorInput {
        kind: ObjectKind::ClusterVersion,
        namespace_and_name: Some(("", "version")),
        fields: &["spec.desiredUpdate"],
    },
];

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: READS, run };

fn run(_: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    for edit in context.edits_touching(READS) {
        if edit.object().kind == ObjectKind::PerformanceProfile
            && !edit.changes("spec")
            && !changes_tuning_annotations(edit)
        {
            continue;
        }
        for version in edit.versions() {
            if let Some(pools) = affected_pools(version, context) {
                outcome.leave_out_edit(edit, pools, SimulationObstacle::NoGenerator);
            }
        }
    }
}

/// Whether the edit changes an annotation from which a PerformanceProfile takes kubelet settings or switches.
fn changes_tuning_annotations(edit: &ObjectEdit) -> bool {
    tuning_annotations(edit.old_object()) != tuning_annotations(edit.new_object())
}

fn tuning_annotations(profile: Option<&KubeObject>) -> JsonTree {
    let annotations = profile.into_iter().flat_map(|profile| profile.tree.at("metadata.annotations").entries());
    let is_tuning = |key: &str| key == "kubeletconfig.experimental" || key.starts_with("performance.openshift.io/");
    JsonTree::map(annotations.filter(|(key, _)| is_tuning(key)).cloned())
}

/// Returns the pools whose configs may depend on `object`, or `None` if nothing is generated from it.
fn affected_pools(object: &KubeObject, context: &GeneratorContext<'_>) -> Option<AffectedPools> {
    match object.kind {
        ObjectKind::PerformanceProfile => Some(AffectedPools::from_pools(targeted_pools(object, context.pools))),
        ObjectKind::Tuned => pools_affected_by_tuned(object, context.pools),
        ObjectKind::MachineOsConfig => {
            Some(AffectedPools::Only(object.spec().at("machineConfigPool.name").text().to_owned()))
        }
        _ => Some(AffectedPools::Everywhere),
    }
}

/// Returns the pools that a Tuned may affect.
///
/// The tuning operator makes a config, with the kernel arguments of a profile, for each recommendation that has
/// `machineConfigLabels`. A profile with such arguments and no recommendation may be included by another Tuned.
fn pools_affected_by_tuned(tuned: &KubeObject, pools: &[Pool]) -> Option<AffectedPools> {
    let recommendations = tuned.spec().get("recommend").items();
    let labels: Vec<&JsonTree> = recommendations
        .iter()
        .map(|recommendation| recommendation.get("machineConfigLabels"))
        .filter(|labels| !labels.is_zero())
        .collect();
    if labels.is_empty() {
        let has_arguments =
            |profile: &JsonTree| profile.get("data").text().lines().any(|line| line.trim() == "[bootloader]");
        let may_be_included =
            recommendations.is_empty() && tuned.spec().get("profile").items().iter().any(has_arguments);
        return may_be_included.then_some(AffectedPools::Everywhere);
    }
    let is_selected =
        |pool: &&Pool| pool.selector().is_ok_and(|selector| labels.iter().any(|labels| selector.matches(labels)));
    Some(AffectedPools::from_pools(pools.iter().filter(is_selected)))
}
