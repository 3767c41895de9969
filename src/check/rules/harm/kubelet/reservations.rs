//! What is reserved for the system and for Kubernetes, and how that is enforced.

use super::eviction;
use super::verdict::{Harms, Subject, shown};
use crate::check::catalogue::Rule;
use crate::check::rules::harm::cpu_set::CpuSet;
use crate::model::object::Object;
use crate::model::quantity::Quantity;
use crate::model::release::Feature;
use crate::model::tree::Tree;

const SYSTEM: &str = "systemReserved";
const KUBE: &str = "kubeReserved";
const ENFORCED: &str = "enforceNodeAllocatable";
const CPUS: &str = "reservedSystemCPUs";
/// The last cannot be reserved for the system where a flag gives the others.
const RESOURCES: [&str; 4] = ["cpu", "memory", "ephemeral-storage", "pid"];
/// From here on a number of CPUs was meant as millicores.
const IMPLAUSIBLE_CPUS: i64 = 100;
const LEAST_PLAUSIBLE_BYTES: i64 = 1 << 20;

pub fn judge(subject: &Subject<'_>, harms: &mut Harms) {
    for (setting, map) in [(SYSTEM, &subject.system_reserved), (KUBE, subject.conf.at(KUBE))] {
        for (resource, value) in map.entries() {
            let is_replaced = setting == SYSTEM && subject.release.has(Feature::SYSTEM_RESERVED_BY_FLAG);
            if is_replaced && !RESOURCES[..3].contains(&&**resource) {
                let problem =
                    "has no effect: a flag replaces the whole map, with cpu, memory and ephemeral-storage only";
                harms.add(Rule::IgnoredSetting, setting, problem).at(resource);
            } else if !RESOURCES.contains(&&**resource) {
                harms.fatal(setting, "is none of cpu, memory, ephemeral-storage and pid").at(resource);
            } else if !(is_replaced && value.is_zero()) {
                amount(setting, resource, value, harms);
            }
        }
    }
    capacity(subject, harms);
    enforcement(subject, harms);
    for (resource, share) in subject.conf.at("qosReserved").entries() {
        let percent = share.text().strip_suffix('%').and_then(|number| number.parse::<u8>().ok());
        if &**resource != "memory" {
            harms.fatal("qosReserved", "is not memory, which alone can be reserved").at(resource);
        } else if percent.is_none_or(|percent| percent > 100) {
            harms.fatal("qosReserved", format!("is {} and must be between 0% and 100%", shown(share))).at(resource);
        }
    }
    if let Some(cpus) = subject.conf.at(CPUS).non_empty() {
        if CpuSet::parse(cpus).is_none() {
            harms.fatal(CPUS, format!("is {} and no list such as 0-1,4", shown(subject.conf.at(CPUS))));
        } else if ["systemReservedCgroup", "kubeReservedCgroup"].iter().any(|cgroup| !subject.conf.at(cgroup).is_zero())
        {
            harms.fatal(CPUS, "excludes systemReservedCgroup and kubeReservedCgroup");
        }
    }
}

fn amount(setting: &'static str, resource: &str, value: &Tree, harms: &mut Harms) {
    let harm = match (Quantity::of(value).map(|quantity| quantity.whole()), resource) {
        (None, _) => harms.fatal(setting, format!("is {} and no quantity such as 500m or 2Gi", shown(value))),
        (Some(..=-1), _) => harms.fatal(setting, "is negative"),
        (Some(IMPLAUSIBLE_CPUS..), "cpu") => {
            let problem =
                format!("is {}, in whole CPUs; on a node with fewer the kubelet does not start", shown(value));
            harms.add(Rule::RiskyKubeletSetting, setting, problem)
        }
        (Some(1..LEAST_PLAUSIBLE_BYTES), "memory" | "ephemeral-storage") => {
            let problem = format!(
                "is {}, which is under a mebibyte: a bare number is bytes, and m is a thousandth",
                shown(value)
            );
            harms.add(Rule::RiskyKubeletSetting, setting, problem)
        }
        _ => return,
    };
    harm.at(resource);
}

/// Rounded up, and `None` if it is not given or not a quantity.
pub fn reserved(map: &Tree, resource: &str) -> Option<i64> {
    Quantity::of(map.get(resource)).map(|quantity| quantity.whole())
}

/// Amounts are rounded up, so two of CPU are not added to each other.
fn capacity(subject: &Subject<'_>, harms: &mut Harms) {
    for resource in &RESOURCES[..3] {
        let [system, kube] =
            [&subject.system_reserved, subject.conf.at(KUBE)].map(|map| reserved(map, resource).unwrap_or(0));
        let total = match *resource {
            "cpu" if !subject.conf.at(CPUS).is_zero() => continue,
            "cpu" => system.max(kube),
            "memory" => {
                system.saturating_add(kube).saturating_add(eviction::memory_held_back(subject.conf).unwrap_or(0))
            }
            _ => system.saturating_add(kube),
        };
        let is_too_small = |node: &&&Object| {
            reserved(node.status().get("capacity"), resource).is_some_and(|capacity| capacity < total)
        };
        if let Some(node) = subject.nodes.iter().find(is_too_small) {
            let setting = if kube > system { KUBE } else { SYSTEM };
            harms
                .fatal(setting, format!("brings what is held back to more than node {} has", node.name()))
                .at(resource);
        }
    }
}

fn enforcement(subject: &Subject<'_>, harms: &mut Harms) {
    let Subject { conf, release, .. } = subject;
    let entries: Vec<&str> = conf.at(ENFORCED).items().iter().map(Tree::text).collect();
    for (index, entry) in conf.at(ENFORCED).items().iter().enumerate() {
        let compressible = entry.text().strip_suffix("-compressible");
        let whole = compressible.filter(|_| release.has(Feature::COMPRESSIBLE_ENFORCEMENT)).unwrap_or(entry.text());
        let needs_qos_cgroups = whole != "none" || !release.has(Feature::NO_ENFORCEMENT_NEEDS_NO_QOS_CGROUPS);
        let cgroup = match (entry.text(), whole) {
            ("pods" | "none", _) => None,
            (_, "system-reserved") => Some("systemReservedCgroup"),
            (_, "kube-reserved") => Some("kubeReservedCgroup"),
            _ => {
                harms.fatal(ENFORCED, format!("holds {}, which release {release} cannot enforce", shown(entry)));
                return;
            }
        };
        let problem = match cgroup {
            Some(cgroup) if conf.at(cgroup).is_zero() => format!("holds {} without {cgroup}", entry.text()),
            _ if whole == "none" && entries.len() > 1 => "holds none beside other entries".to_owned(),
            _ if whole != entry.text() && entries.contains(&whole) => {
                format!("holds both {whole} and {}", entry.text())
            }
            _ if entries[..index].contains(&entry.text()) && release.has(Feature::REFUSES_REPEATED_ENFORCEMENT) => {
                format!("holds {} twice", entry.text())
            }
            _ if needs_qos_cgroups && conf.at("cgroupsPerQOS").as_bool() == Some(false) => {
                "needs cgroupsPerQOS".to_owned()
            }
            _ => continue,
        };
        harms.fatal(ENFORCED, problem);
        return;
    }
    if entries.is_empty() && conf.at("cgroupsPerQOS").as_bool() == Some(false) {
        harms.fatal("cgroupsPerQOS", format!("is false although {ENFORCED} holds pods by default"));
    }
}
