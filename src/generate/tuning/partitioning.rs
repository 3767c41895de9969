//! This file makes `01-<pool>-cpu-partitioning`, which the tuning operator writes on the bootstrap host for an install
//! with workload partitioning, whether or not it has a profile.

use super::entries::{self, ConfigEntry, KUBELET_PINNING};
use crate::generate::config::GeneratedConfig;
use crate::generate::interface::{self, GeneratorContext};
use crate::model::ignition::IgnitionConfig;
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::names;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::payload::ReleasePayload;
use crate::render::renderer::Renderer;

const DEFAULT_CRIO_PINNING: &str = "/etc/crio/crio.conf.d/01-workload-pinning-default.conf";

/// Whether this side of the tuning operator takes the cluster to have workload partitioning.
pub fn is_partitioned(objects: &[KubeObject], release: Release, renderer: Renderer) -> bool {
    let Some(infrastructure) = objects.find_named(ObjectKind::Infrastructure, "cluster") else { return false };
    if InfrastructureConfig(&infrastructure.tree).partitions_all_nodes() {
        return release.has(ReleaseFeature::BOOTSTRAP_RENDERS_PERFORMANCE_PROFILE);
    }
    let heeds_pinning_config = match renderer {
        Renderer::Bootstrap => ReleaseFeature::BOOTSTRAP_PARTITIONS_PINNED_SINGLE_NODE,
        Renderer::Cluster => ReleaseFeature::CLUSTER_PARTITIONS_PINNED_SINGLE_NODE,
    };
    release.has(heeds_pinning_config) && is_single_node(objects) && find_pinning_config(objects).is_some()
}

pub fn is_single_node(objects: &[KubeObject]) -> bool {
    let infrastructure = objects.find_named(ObjectKind::Infrastructure, "cluster");
    infrastructure.is_some_and(|object| InfrastructureConfig(&object.tree).is_single_replica())
}

/// Returns a user's config that writes the kubelet's pinning file, which is how a single node was partitioned before
/// `cpuPartitioningMode` existed.
pub fn find_pinning_config(objects: &[KubeObject]) -> Option<&KubeObject> {
    let pins_workloads = |config: &KubeObject| IgnitionConfig::from_spec(config.spec()).file(KUBELET_PINNING).is_some();
    objects.source_configs().find(|config| pins_workloads(config) && !config.is_operator_made())
}

/// Adds the config of each pool of a partitioned install, if the release's assets are at hand. The cluster starts with
/// the bootstrap host's configs, so both renders get them.
pub(super) fn write(objects: &mut Vec<KubeObject>, context: &GeneratorContext<'_>) {
    if context.is_running || !is_partitioned(objects, context.release(), Renderer::Bootstrap) {
        return;
    }
    let Some(spec) = partitioning_spec(&context.operator.payload) else { return };
    for pool in context.pools {
        let name = names::cpu_partitioning_config(pool.name());
        if objects.find_named(ObjectKind::MachineConfig, &name).is_none() {
            let config = GeneratedConfig { name, role: pool.name().to_owned(), spec: spec.clone() };
            interface::store_generated(objects, config, None);
        }
    }
}

/// Whether a cluster's partitioning `config` is just what this release writes. Without its assets that is not known.
pub fn is_up_to_date(config: &KubeObject, context: &GeneratorContext<'_>) -> bool {
    let Some(spec) = partitioning_spec(&context.operator.payload) else { return false };
    let generated = GeneratedConfig { name: config.name().to_owned(), role: String::new(), spec };
    generated.has_same_spec_as(config, context.release())
}

/// Returns the spec that every pool gets. It has a profile's two pinning files, without any CPUs.
fn partitioning_spec(payload: &ReleasePayload) -> Option<JsonTree> {
    let mut files = Vec::new();
    for (path, entry) in [
        (KUBELET_PINNING, ConfigEntry::KubeletPinning(String::new())),
        (DEFAULT_CRIO_PINNING, ConfigEntry::CrioPinning(String::new())),
    ] {
        let text = entry.text_from_asset(payload)?;
        files.push(entries::file_entry(path, &text));
    }
    let mut spec = entries::empty_spec();
    spec.set_at("config.storage.files", JsonTree::list(files));
    Some(spec)
}

/// Returns the file of a partitioning config that is `entry` without any CPUs.
pub(super) fn find_default_file<'a>(objects: &'a [KubeObject], entry: &ConfigEntry) -> Option<&'a JsonTree> {
    let path = match entry {
        ConfigEntry::KubeletPinning(_) => KUBELET_PINNING,
        ConfigEntry::CrioPinning(_) => DEFAULT_CRIO_PINNING,
        _ => return None,
    };
    let config = objects.iter().find(|object| object.is_cpu_partitioning_config())?;
    IgnitionConfig::from_spec(config.spec()).file(path).map(|file| file.0)
}
