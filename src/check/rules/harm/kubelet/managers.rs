//! Validates the settings of the kubelet's CPU manager, topology manager and memory manager.

use std::collections::HashSet;

use super::reservations::resource_amount;
use super::validation::{KubeletProblems, KubeletValidation, parse_amount};
use super::{eviction, policy_options};
use crate::check::catalogue::Rule;
use crate::content::secrets::{InputStr, InputText, InputTree};

const RESERVED_MEMORY: &str = "reservedMemory";
const MEBIBYTE: i64 = 1 << 20;
/// The memory that the node-sizing file reserves for the system when nothing sets it.
const STOCK_SYSTEM_MEMORY: i64 = 1024 * MEBIBYTE;

pub fn validate(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    validate_cpu_manager(validation, problems);
    policy_options::validate_topology_options(validation, problems);
    let reservations = numa_reservations(validation.conf.at(RESERVED_MEMORY));
    if let Some(description) = describe_invalid_reservation(&reservations) {
        problems.add_fatal(RESERVED_MEMORY, description);
    } else if validation.conf.at("memoryManagerPolicy").text() == "Static" {
        validate_static_memory_policy(validation, &reservations, problems);
    }
}

fn validate_cpu_manager(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    let conf = validation.conf;
    if conf.at("cpuManagerPolicy").text().is_among(["", "none"]) {
        if !conf.at(policy_options::CPU_POLICY_OPTIONS).is_zero() {
            problems.add_fatal(policy_options::CPU_POLICY_OPTIONS, "needs cpuManagerPolicy: static");
        }
        return;
    }
    policy_options::validate_cpu_options(validation, problems);
    if resource_amount(validation.system_reserved.borrowed(), "cpu") == Some(0)
        && resource_amount(conf.at("kubeReserved"), "cpu").unwrap_or(0) == 0
        && conf.at("reservedSystemCPUs").is_zero()
    {
        problems.add_fatal("systemReserved", "is 0 although the static CPU policy needs a reserved CPU").at_key("cpu");
    }
}

/// One limit in `reservedMemory`.
struct NumaReservation<'a> {
    numa_node: i64,
    resource: InputStr<'a>,
    bytes: i64,
}

fn numa_reservations(reserved_memory: InputTree<'_>) -> Vec<NumaReservation<'_>> {
    let mut reservations = Vec::new();
    for item in reserved_memory.items() {
        let numa_node = item.get("numaNode").as_int().unwrap_or(0);
        for (resource, value) in item.get("limits").entries() {
            let bytes = parse_amount(value).unwrap_or(0);
            reservations.push(NumaReservation { numa_node, resource, bytes });
        }
    }
    reservations
}

/// Describes the first reservation that the kubelet refuses under any memory policy.
fn describe_invalid_reservation(reservations: &[NumaReservation<'_>]) -> Option<String> {
    let mut seen = HashSet::new();
    for &NumaReservation { numa_node, resource, bytes } in reservations {
        let is_new = seen.insert((numa_node, resource));
        let what = if resource != "memory" && !resource.starts_with("hugepages-") {
            "something other than memory or hugepages"
        } else if bytes == 0 {
            "an amount of 0"
        } else if !is_new {
            "one resource twice"
        } else {
            continue;
        };
        return Some(format!("reserves {what} on NUMA node {numa_node}"));
    }
    None
}

/// Validates the static memory policy, under which the NUMA nodes' reservations must add up to exactly the memory that
/// is kept from pods.
fn validate_static_memory_policy(
    validation: &KubeletValidation<'_>,
    reservations: &[NumaReservation<'_>],
    problems: &mut KubeletProblems,
) {
    let conf = validation.conf;
    if reservations.is_empty() {
        problems.add_fatal("memoryManagerPolicy", format!("is Static without {RESERVED_MEMORY}"));
        return;
    }
    if reservations.iter().any(|reservation| reservation.numa_node < 0) {
        problems.add_fatal(RESERVED_MEMORY, "names a negative NUMA node");
        return;
    }
    if reservations.iter().any(|reservation| reservation.resource != "memory") {
        problems.add_fatal(RESERVED_MEMORY, "reserves hugepages, which systemReserved and kubeReserved cannot match");
        return;
    }
    let threshold = eviction::memory_held_back(conf);
    let Some(threshold) = threshold.filter(|_| !validation.is_sized_automatically) else {
        let description = "must equal a reservation that depends on each node's size, or the kubelet does not start";
        problems.add(Rule::RiskyKubeletSetting, RESERVED_MEMORY, description);
        return;
    };
    let system = resource_amount(validation.system_reserved.borrowed(), "memory");
    let kube = resource_amount(conf.at("kubeReserved"), "memory").unwrap_or(0);
    let needed = system.unwrap_or(STOCK_SYSTEM_MEMORY).saturating_add(kube).saturating_add(threshold);
    let total = reservations.iter().map(|reservation| reservation.bytes).fold(0, i64::saturating_add);
    if total == needed {
        return;
    }
    let description = format!(
        "adds up to {}, and systemReserved, kubeReserved and the hard eviction threshold to {}",
        quote_size(total),
        quote_size(needed)
    );
    match system {
        Some(_) => problems.add_fatal(RESERVED_MEMORY, description),
        None => problems.add(
            Rule::RiskyKubeletSetting,
            RESERVED_MEMORY,
            format!(
                "{description} with the stock 1Gi for the system; unless they are equal the kubelet does not start"
            ),
        ),
    };
}

/// Formats a sum of the file's amounts, which says as much as they do.
fn quote_size(bytes: i64) -> InputText {
    let size = if bytes % MEBIBYTE == 0 { format!("{}Mi", bytes / MEBIBYTE) } else { format!("{bytes} bytes") };
    size.into()
}
