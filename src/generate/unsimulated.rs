//! This file covers the kinds from which another operator, or a controller that mclens does not simulate, makes
//! configs. An edit of one gets a caveat for the pools that it may affect.

use super::interface::{ConfigGenerator, GeneratorContext, GeneratorInput};
use super::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::SimulationObstacle;
use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;

const SPEC: &[&str] = &["spec"];

const READS: &[GeneratorInput] = &[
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
        for version in edit.versions() {
            outcome.leave_out_edit(edit, affected_pools(version), SimulationObstacle::NoGenerator);
        }
    }
}

/// Returns the pools whose configs may depend on `object`.
fn affected_pools(object: &KubeObject) -> AffectedPools {
    match object.kind {
        ObjectKind::MachineOsConfig => {
            AffectedPools::Only(object.spec().at("machineConfigPool.name").text().to_owned())
        }
        _ => AffectedPools::Everywhere,
    }
}
