//! This file makes the spec of the KubeletConfig that the tuning operator derives from a profile, as its
//! `kubeletconfig.New` does.

use super::conditions::ProfileConditions;
use super::profile::{KUBELET_ANNOTATION, PerformanceProfile};
use crate::content::json;
use crate::generate::kubelet::KubeletConf;
use crate::model::quantity::ResourceQuantity;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;

/// The entries that the operator adds to maps of settings which lack them: the map, the key and the value.
const DEFAULT_ENTRIES: [(&str, &str, &str); 6] = [
    ("evictionHard", "memory.available", "100Mi"),
    ("evictionHard", "nodefs.available", "10%"),
    ("evictionHard", "imagefs.available", "15%"),
    ("evictionHard", "nodefs.inodesFree", "5%"),
    ("kubeReserved", "memory", "500Mi"),
    ("systemReserved", "memory", "500Mi"),
];

/// The settings whose sum the static memory manager must find reserved. The first decides the sum's notation.
const RESERVED_MEMORY_PARTS: [(&str, &str); 3] =
    [("kubeReserved", "memory"), ("systemReserved", "memory"), ("evictionHard", "memory.available")];

/// Returns `spec.kubeletConfig`. The error says what is wrong with the annotation, as the rest of a sentence about it.
pub fn kubelet_settings(
    profile: PerformanceProfile<'_>,
    conditions: ProfileConditions,
    release: Release,
) -> Result<JsonTree, String> {
    let schema = schema_release(release);
    let annotation = profile.0.tree.at("metadata.annotations").get(KUBELET_ANNOTATION).as_str().unwrap_or("{}");
    let given = json::parse(annotation).map_err(|_| "is not JSON".to_owned())?;
    let decode = |settings: &JsonTree| {
        KubeletConf::parse(&settings.to_json(), schema).map_err(|error| format!("cannot be decoded ({error})"))
    };
    let given = decode(&given)?;
    let mut settings = given.written_values();
    if conditions.uses_dra {
        settings.set("cpuManagerPolicy", "none");
        settings.remove("cpuManagerPolicyOptions");
        settings.set("topologyManagerPolicy", "none");
        settings.set("memoryManagerPolicy", "None");
    } else {
        set_cpu_manager(&mut settings, profile, conditions);
        set_topology_policy(&mut settings, profile, given.at("reservedMemory").is_list())?;
    }
    Ok(decode(&settings)?.written_values())
}

/// Returns the release whose kubelet has the settings that the tuning operator of `release` was built with.
fn schema_release(release: Release) -> Release {
    if !release.has(ReleaseFeature::TUNING_LACKS_KUBELET_1_30) {
        return release;
    }
    Release::all().rfind(|older| !older.has(ReleaseFeature::KUBELET_1_30)).unwrap_or(release)
}

fn set_cpu_manager(settings: &mut JsonTree, profile: PerformanceProfile<'_>, conditions: ProfileConditions) {
    settings.set("cpuManagerPolicy", "static");
    settings.set("cpuManagerReconcilePeriod", "5s");
    for (map, key, value) in DEFAULT_ENTRIES {
        set_if_absent(settings, map, key, value);
    }
    let reserved = match (profile.cpus("reserved"), profile.cpus("shared")) {
        (Some(reserved), Some(shared)) if conditions.has_mixed_cpus => reserved.union(&shared).to_string(),
        _ => profile.at("cpu.reserved").text().to_owned(),
    };
    settings.set("reservedSystemCPUs", reserved);
}

/// Sets the topology policy, and the static memory manager that the two strict policies bring with them.
fn set_topology_policy(
    settings: &mut JsonTree,
    profile: PerformanceProfile<'_>,
    is_memory_reserved: bool,
) -> Result<(), String> {
    let policy = profile.at("numa.topologyPolicy").as_str().unwrap_or("best-effort");
    settings.set("topologyManagerPolicy", policy);
    if !matches!(policy, "restricted" | "single-numa-node") {
        return Ok(());
    }
    settings.set("memoryManagerPolicy", "Static");
    if !is_memory_reserved {
        let limits = JsonTree::map([("memory", total_reserved_memory(settings)?.to_string().into())]);
        settings.set("reservedMemory", JsonTree::list([JsonTree::map([("numaNode", 0.into()), ("limits", limits)])]));
    }
    if policy == "single-numa-node" {
        set_if_absent(settings, "cpuManagerPolicyOptions", "full-pcpus-only", "true");
    }
    Ok(())
}

fn total_reserved_memory(settings: &JsonTree) -> Result<ResourceQuantity, String> {
    let mut total = ResourceQuantity::ZERO;
    for (map, key) in RESERVED_MEMORY_PARTS {
        let part = ResourceQuantity::from_tree(settings.get(map).get(key));
        total = part.and_then(|part| total.checked_add(&part)).ok_or_else(|| {
            format!("has a {key} in {map} that is no quantity such as 500Mi, which this topology policy needs")
        })?;
    }
    Ok(total)
}

fn set_if_absent(settings: &mut JsonTree, map: &str, key: &str, value: &str) {
    let mut entries = settings.get(map).clone();
    if entries.find(key).is_none() {
        entries.set(key, value);
        settings.set(map, entries);
    }
}
