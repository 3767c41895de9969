//! This file detects what other operators add to an install's render on the bootstrap host, although no manifest of the
//! user asks for it. None of it is simulated, so an install that has any gets no name.

use crate::generate::interface::GeneratorContext;
use crate::generate::outcome::{AffectedPools, GeneratorOutcome};
use crate::model::caveat::SimulationObstacle;
use crate::model::ignition::IgnitionConfig;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::ReleaseFeature;

/// A single node whose configs write this file counts as partitioned on the bootstrap host.
const WORKLOAD_PINNING: &str = "/etc/kubernetes/openshift-workload-pinning";

/// Adds a caveat for each config that another operator would add and the inputs lack.
pub(super) fn report_missing_configs(
    objects: &[KubeObject],
    context: &GeneratorContext<'_>,
    outcome: &mut GeneratorOutcome,
) {
    if is_partitioned(objects, context) {
        for pool in context.pools {
            let config = format!("01-{}-cpu-partitioning", pool.name());
            if objects.find_named(ObjectKind::MachineConfig, &config).is_none() {
                outcome.leave_out_config(AffectedPools::from_pools([pool]), SimulationObstacle::CpuPartitioning);
            }
        }
    }
    if brings_image_policy(objects, context) {
        outcome.leave_out_config(AffectedPools::Everywhere, SimulationObstacle::ReleaseImagePolicy);
    }
}

/// Whether the tuning operator's bootstrap step makes `01-<pool>-cpu-partitioning`. It does so without a profile too.
fn is_partitioned(objects: &[KubeObject], context: &GeneratorContext<'_>) -> bool {
    let release = context.release();
    let Some(infrastructure) = objects.find_named(ObjectKind::Infrastructure, "cluster") else { return false };
    let infrastructure = InfrastructureConfig(&infrastructure.tree);
    if infrastructure.partitions_all_nodes() {
        return release.has(ReleaseFeature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE);
    }
    let pins_workloads =
        |config: &KubeObject| IgnitionConfig::from_spec(config.spec()).file(WORKLOAD_PINNING).is_some();
    release.has(ReleaseFeature::BOOTSTRAP_PARTITIONS_PINNED_SINGLE_NODE)
        && infrastructure.is_single_replica()
        && objects.source_configs().any(pins_workloads)
}

/// Whether the cluster version operator hands the release's ClusterImagePolicy to the bootstrap render.
fn brings_image_policy(objects: &[KubeObject], context: &GeneratorContext<'_>) -> bool {
    let release = context.release();
    if context.operator.payload.is_okd() {
        return false;
    }
    let is_in_preview_set =
        release.has(ReleaseFeature::RELEASE_POLICY_IN_PREVIEW) && context.gates(objects).is_preview();
    release.has(ReleaseFeature::RELEASE_POLICY_BY_DEFAULT) || is_in_preview_set
}
