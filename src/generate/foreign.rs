//! The kinds from which another operator, or a generator that mclens lacks, makes configs. None is simulated; all that
//! is known is which pools each may reach.

use super::edit::ObjectEdit;
use super::interface::{ConfigGenerator, GeneratorContext, GeneratorInput};
use super::outcome::{AffectedPools, GeneratorOutcome};
use super::targeting::pools_of;
use crate::model::caveat::SimulationObstacle;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::tree::JsonTree;

const SPEC: &[&str] = &["spec"];

const READS: &[GeneratorInput] = &[
    GeneratorInput::every(ObjectKind::PerformanceProfile, &["spec", "metadata.annotations"]),
    GeneratorInput::every(ObjectKind::Tuned, SPEC),
    GeneratorInput::every(ObjectKind::ClusterImagePolicy, SPEC),
    GeneratorInput::every(ObjectKind::ImagePolicy, SPEC),
    GeneratorInput::every(ObjectKind::CredentialProviderConfig, SPEC),
    GeneratorInput::every(ObjectKind::MachineOsConfig, SPEC),
    GeneratorInput::every(ObjectKind::InternalReleaseImage, SPEC),
    GeneratorInput::singleton(ObjectKind::OsImageStream, &["spec.defaultStream"]),
    GeneratorInput::singleton(
        ObjectKind::NetworkOperator,
        &["spec.migration", "spec.defaultNetwork.ovnKubernetesConfig.ipsecConfig"],
    ),
    GeneratorInput { kind: ObjectKind::ClusterVersion, only: Some(("", "version")), fields: &["spec.desiredUpdate"] },
];

pub static GENERATOR: ConfigGenerator = ConfigGenerator { reads: READS, run };

fn run(_: &mut Vec<KubeObject>, context: &GeneratorContext<'_>, outcome: &mut GeneratorOutcome) {
    for edit in context.edits_of(READS) {
        if edit.object().kind == ObjectKind::PerformanceProfile && !edit.changes("spec") && !changes_tuning(edit) {
            continue;
        }
        for version in edit.versions() {
            if let Some(reach) = reach(version, context) {
                outcome.leave_out_edit(edit, reach, SimulationObstacle::NoGenerator);
            }
        }
    }
}

/// A profile takes kubelet settings and switches from its annotations too.
fn changes_tuning(edit: &ObjectEdit) -> bool {
    let tuning = |object: Option<&KubeObject>| {
        let annotations = object.into_iter().flat_map(|object| object.tree.at("metadata.annotations").entries());
        let is_tuning = |key: &str| key == "kubeletconfig.experimental" || key.starts_with("performance.openshift.io/");
        JsonTree::map(annotations.filter(|(key, _)| is_tuning(key)).cloned())
    };
    tuning(edit.old_object()) != tuning(edit.new_object())
}

/// `None` if nothing is generated from the object.
fn reach(object: &KubeObject, context: &GeneratorContext<'_>) -> Option<AffectedPools> {
    match object.kind {
        ObjectKind::PerformanceProfile => Some(AffectedPools::from_pools(pools_of(object, context.pools))),
        ObjectKind::Tuned => reach_of_tuned(object, context.pools),
        ObjectKind::MachineOsConfig => {
            Some(AffectedPools::Only(object.spec().at("machineConfigPool.name").text().to_owned()))
        }
        _ => Some(AffectedPools::Everywhere),
    }
}

/// The tuning operator makes a config, with the kernel arguments of a profile, for each recommendation that has
/// `machineConfigLabels`. A profile with such arguments and no such recommendation may be included by another Tuned.
fn reach_of_tuned(tuned: &KubeObject, pools: &[Pool]) -> Option<AffectedPools> {
    let recommendations = tuned.spec().get("recommend").items();
    let labels: Vec<&JsonTree> =
        recommendations.iter().map(|one| one.get("machineConfigLabels")).filter(|labels| !labels.is_zero()).collect();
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
