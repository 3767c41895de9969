//! Validates the resources that are reserved for the system and for Kubernetes, and how the kubelet enforces that.

use super::eviction;
use super::validation::{KubeletProblems, KubeletValidation, parse_amount};
use crate::check::catalogue::Rule;
use crate::content::secrets::{InputStr, InputTree};
use crate::model::cpu_set::CpuSet;
use crate::model::object::KubeObject;
use crate::model::release::ReleaseFeature;

const SYSTEM_RESERVED: &str = "systemReserved";
const KUBE_RESERVED: &str = "kubeReserved";
const ENFORCED: &str = "enforceNodeAllocatable";
const RESERVED_CPUS: &str = "reservedSystemCPUs";
/// The resources that can be reserved.
const RESOURCES: [&str; 4] = ["cpu", "memory", "ephemeral-storage", "pid"];
/// The resources that the node-sizing file sets, and whose capacity a node reports.
const SIZED_RESOURCES: [&str; 3] = ["cpu", "memory", "ephemeral-storage"];
/// The entries of `enforceNodeAllocatable` that some release knows.
const ENFORCEABLE: [&str; 6] =
    ["pods", "none", "system-reserved", "kube-reserved", "system-reserved-compressible", "kube-reserved-compressible"];
/// A reservation of this many CPUs or more was probably meant as millicores.
const IMPLAUSIBLE_CPUS: i64 = 100;
const LEAST_PLAUSIBLE_BYTES: i64 = 1 << 20;

pub fn validate(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    validate_reservations(validation, SYSTEM_RESERVED, validation.system_reserved.borrowed(), problems);
    validate_reservations(validation, KUBE_RESERVED, validation.conf.at(KUBE_RESERVED), problems);
    validate_against_capacity(validation, problems);
    validate_enforcement(validation, problems);
    validate_qos_reserved(validation, problems);
    validate_reserved_cpus(validation, problems);
}

/// Validates the keys and amounts of `systemReserved` or `kubeReserved`.
fn validate_reservations(
    validation: &KubeletValidation<'_>,
    setting: &'static str,
    reservations: InputTree<'_>,
    problems: &mut KubeletProblems,
) {
    let is_set_by_flag = setting == SYSTEM_RESERVED && validation.release.has(ReleaseFeature::SYSTEM_RESERVED_BY_FLAG);
    for (resource, value) in reservations.entries() {
        let gets_default = is_set_by_flag && value.is_zero();
        if is_set_by_flag && !resource.is_among(SIZED_RESOURCES) {
            let description =
                "has no effect: a flag replaces the whole map, with cpu, memory and ephemeral-storage only";
            problems.add(Rule::IgnoredSetting, setting, description).at_key(resource);
        } else if !resource.is_among(RESOURCES) {
            problems.add_fatal(setting, "is none of cpu, memory, ephemeral-storage and pid").at_key(resource);
        } else if !gets_default {
            validate_amount(setting, resource, value, problems);
        }
    }
}

fn validate_qos_reserved(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    for (resource, share) in validation.conf.at("qosReserved").entries() {
        let percent = share.text().evaluate(|text| text.strip_suffix('%')?.parse::<u8>().ok());
        if resource != "memory" {
            problems.add_fatal("qosReserved", "is not memory, which alone can be reserved").at_key(resource);
        } else if percent.is_none_or(|percent| percent > 100) {
            problems.add_fatal("qosReserved", format!("is {share} and must be between 0% and 100%")).at_key(resource);
        }
    }
}

fn validate_reserved_cpus(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    let conf = validation.conf;
    let Some(cpus) = conf.at(RESERVED_CPUS).non_empty() else { return };
    if cpus.filter_map(CpuSet::parse).is_none() {
        problems.add_fatal(RESERVED_CPUS, format!("is {} and no list such as 0-1,4", conf.at(RESERVED_CPUS)));
    } else if !conf.at("systemReservedCgroup").is_zero() || !conf.at("kubeReservedCgroup").is_zero() {
        problems.add_fatal(RESERVED_CPUS, "excludes systemReservedCgroup and kubeReservedCgroup");
    }
}

/// Validates one reserved amount, and warns of one that was probably written in the wrong unit.
fn validate_amount(
    setting: &'static str,
    resource: InputStr<'_>,
    value: InputTree<'_>,
    problems: &mut KubeletProblems,
) {
    let problem = match (parse_amount(value), resource.find_among(RESOURCES)) {
        (None, _) => problems.add_fatal(setting, format!("is {value} and no quantity such as 500m or 2Gi")),
        (Some(..=-1), _) => problems.add_fatal(setting, "is negative"),
        (Some(IMPLAUSIBLE_CPUS..), Some("cpu")) => {
            let description = format!("is {value}, in whole CPUs; on a node with fewer the kubelet does not start");
            problems.add(Rule::RiskyKubeletSetting, setting, description)
        }
        (Some(1..LEAST_PLAUSIBLE_BYTES), Some("memory" | "ephemeral-storage")) => {
            let description =
                format!("is {}, which is under a mebibyte: a bare number is bytes, and m is a thousandth", value);
            problems.add(Rule::RiskyKubeletSetting, setting, description)
        }
        _ => return,
    };
    problem.at_key(resource);
}

/// Returns the amount of `resource` in `map`, rounded up, or `None` if it is not given or is not a quantity.
pub fn resource_amount(map: InputTree<'_>, resource: &str) -> Option<i64> {
    parse_amount(map.get(resource))
}

/// Reports reservations that add up to more than one of the known nodes has.
fn validate_against_capacity(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    for resource in SIZED_RESOURCES {
        let system = resource_amount(validation.system_reserved.borrowed(), resource).unwrap_or(0);
        let kube = resource_amount(validation.conf.at(KUBE_RESERVED), resource).unwrap_or(0);
        let total = match resource {
            "cpu" if !validation.conf.at(RESERVED_CPUS).is_zero() => continue,
            // Each amount is rounded up to whole CPUs, so their sum could overstate the reservation.
            "cpu" => system.max(kube),
            "memory" => {
                system.saturating_add(kube).saturating_add(eviction::memory_held_back(validation.conf).unwrap_or(0))
            }
            _ => system.saturating_add(kube),
        };
        if let Some(node) = validation.nodes.iter().find(|node| has_less_than(node, resource, total)) {
            let setting = if kube > system { KUBE_RESERVED } else { SYSTEM_RESERVED };
            problems
                .add_fatal(setting, format!("brings what is held back to more than node {} has", node.name()))
                .at_key(resource);
        }
    }
}

fn has_less_than(node: &KubeObject, resource: &str, amount: i64) -> bool {
    resource_amount(node.status().get("capacity").into(), resource).is_some_and(|capacity| capacity < amount)
}

/// Validates `enforceNodeAllocatable`, and reports only its first invalid entry.
fn validate_enforcement(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    let entries: Vec<InputTree<'_>> = validation.conf.at(ENFORCED).items().collect();
    if let Some(description) =
        (0..entries.len()).find_map(|index| describe_invalid_enforcement(validation, &entries, index))
    {
        problems.add_fatal(ENFORCED, description);
    }
    if entries.is_empty() && has_no_qos_cgroups(validation) {
        problems.add_fatal("cgroupsPerQOS", format!("is false although {ENFORCED} holds pods by default"));
    }
}

fn has_no_qos_cgroups(validation: &KubeletValidation<'_>) -> bool {
    validation.conf.at("cgroupsPerQOS").as_bool() == Some(false)
}

/// Says what is wrong with the entry at `index` of `enforceNodeAllocatable`, if anything is.
fn describe_invalid_enforcement(
    validation: &KubeletValidation<'_>,
    entries: &[InputTree<'_>],
    index: usize,
) -> Option<String> {
    let release = validation.release;
    let entry = entries[index].text().find_among(ENFORCEABLE).unwrap_or_default();
    let base_name = match entry.strip_suffix("-compressible") {
        Some(base_name) if release.has(ReleaseFeature::COMPRESSIBLE_ENFORCEMENT) => base_name,
        _ => entry,
    };
    let required_cgroup = match (entry, base_name) {
        ("pods" | "none", _) => None,
        (_, "system-reserved") => Some("systemReservedCgroup"),
        (_, "kube-reserved") => Some("kubeReservedCgroup"),
        _ => return Some(format!("holds {}, which release {release} cannot enforce", entries[index])),
    };
    if let Some(cgroup) = required_cgroup
        && validation.conf.at(cgroup).is_zero()
    {
        return Some(format!("holds {entry} without {cgroup}"));
    }
    if entry == "none" && entries.len() > 1 {
        return Some("holds none beside other entries".to_owned());
    }
    if base_name != entry && entries.iter().any(|other| other.text() == base_name) {
        return Some(format!("holds both {base_name} and {entry}"));
    }
    let is_repeated = entries[..index].iter().any(|earlier| earlier.text() == entry);
    if is_repeated && release.has(ReleaseFeature::REFUSES_REPEATED_ENFORCEMENT) {
        return Some(format!("holds {entry} twice"));
    }
    let needs_qos_cgroups = entry != "none" || !release.has(ReleaseFeature::NO_ENFORCEMENT_NEEDS_NO_QOS_CGROUPS);
    if needs_qos_cgroups && has_no_qos_cgroups(validation) {
        return Some("needs cgroupsPerQOS".to_owned());
    }
    None
}
