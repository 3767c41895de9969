//! The CPU, topology and memory managers.

use std::collections::HashSet;

use super::reservations::reserved;
use super::verdict::{Harms, Subject};
use super::{eviction, options};
use crate::check::catalogue::Rule;
use crate::model::quantity::Quantity;
use crate::model::tree::Tree;

const RESERVED_MEMORY: &str = "reservedMemory";
const MEBIBYTE: i64 = 1 << 20;
/// What the node-sizing file reserves when nothing sets it.
const STOCK_SYSTEM_MEMORY: i64 = 1024 * MEBIBYTE;

pub fn judge(subject: &Subject<'_>, harms: &mut Harms) {
    cpu(subject, harms);
    options::of_topology_manager(subject, harms);
    if limits_are_valid(subject.conf.at(RESERVED_MEMORY), harms)
        && subject.conf.at("memoryManagerPolicy").text() == "Static"
    {
        static_memory(subject, harms);
    }
}

fn cpu(subject: &Subject<'_>, harms: &mut Harms) {
    let conf = subject.conf;
    if matches!(conf.at("cpuManagerPolicy").text(), "" | "none") {
        if !conf.at(options::CPU).is_zero() {
            harms.fatal(options::CPU, "needs cpuManagerPolicy: static");
        }
        return;
    }
    options::of_cpu_manager(subject, harms);
    if reserved(&subject.system_reserved, "cpu") == Some(0)
        && reserved(conf.at("kubeReserved"), "cpu").unwrap_or(0) == 0
        && conf.at("reservedSystemCPUs").is_zero()
    {
        harms.fatal("systemReserved", "is 0 although the static CPU policy needs a reserved CPU").at("cpu");
    }
}

fn limits(reservations: &Tree) -> impl Iterator<Item = (i64, &str, i64)> {
    reservations.items().iter().flat_map(|reservation| {
        let node = reservation.get("numaNode").as_int().unwrap_or(0);
        let limits = reservation.get("limits").entries().iter();
        limits.map(move |(resource, value)| (node, &**resource, Quantity::of(value).map_or(0, |amount| amount.whole())))
    })
}

fn limits_are_valid(reservations: &Tree, harms: &mut Harms) -> bool {
    let mut seen = HashSet::new();
    let problem = limits(reservations).find_map(|(node, resource, bytes)| {
        let problem = if resource != "memory" && !resource.starts_with("hugepages-") {
            "something other than memory or hugepages"
        } else if bytes == 0 {
            "an amount of 0"
        } else if !seen.insert((node, resource)) {
            "one resource twice"
        } else {
            return None;
        };
        Some(format!("reserves {problem} on NUMA node {node}"))
    });
    problem.map(|problem| harms.fatal(RESERVED_MEMORY, problem)).is_none()
}

/// The static policy wants the NUMA nodes' shares to add up to exactly what is kept from pods.
fn static_memory(subject: &Subject<'_>, harms: &mut Harms) {
    let conf = subject.conf;
    let shares: Vec<_> = limits(conf.at(RESERVED_MEMORY)).collect();
    if shares.is_empty() {
        harms.fatal("memoryManagerPolicy", format!("is Static without {RESERVED_MEMORY}"));
        return;
    }
    if shares.iter().any(|(node, ..)| *node < 0) {
        harms.fatal(RESERVED_MEMORY, "names a negative NUMA node");
        return;
    }
    if shares.iter().any(|(_, resource, _)| *resource != "memory") {
        harms.fatal(RESERVED_MEMORY, "reserves hugepages, which systemReserved and kubeReserved cannot match");
        return;
    }
    let threshold = eviction::memory_held_back(conf);
    let Some(threshold) = threshold.filter(|_| !subject.is_sized_automatically) else {
        let problem = "must equal a reservation that depends on each node's size, or the kubelet does not start";
        harms.add(Rule::RiskyKubeletSetting, RESERVED_MEMORY, problem);
        return;
    };
    let system = reserved(&subject.system_reserved, "memory");
    let parts =
        [system.unwrap_or(STOCK_SYSTEM_MEMORY), reserved(conf.at("kubeReserved"), "memory").unwrap_or(0), threshold];
    let needed = parts.into_iter().fold(0, i64::saturating_add);
    let total = shares.iter().map(|(.., bytes)| *bytes).fold(0, i64::saturating_add);
    if total == needed {
        return;
    }
    let problem = format!(
        "adds up to {}, and systemReserved, kubeReserved and the hard eviction threshold to {}",
        size(total),
        size(needed)
    );
    match system {
        Some(_) => harms.fatal(RESERVED_MEMORY, problem),
        None => harms.add(
            Rule::RiskyKubeletSetting,
            RESERVED_MEMORY,
            format!("{problem} with the stock 1Gi for the system; unless they are equal the kubelet does not start"),
        ),
    };
}

fn size(bytes: i64) -> String {
    crate::content::secrets::quoted(if bytes % MEBIBYTE == 0 {
        format!("{}Mi", bytes / MEBIBYTE)
    } else {
        format!("{bytes} bytes")
    })
}
