//! The options of the CPU manager's and the topology manager's policies.

use super::verdict::{Harms, Subject, shown};
use crate::check::catalogue::Rule;
use crate::model::release::Feature;
use crate::model::spelling;
use crate::model::tree::Tree;

/// With this file on the node, OpenShift's kubelet takes [`BY_UNCORE_CACHE`] without the gate.
pub const UNCORE_CACHE_SWITCH: &str = "/etc/kubernetes/openshift-llc-alignment";

pub const CPU: &str = "cpuManagerPolicyOptions";
const TOPOLOGY: &str = "topologyManagerPolicyOptions";
const WHOLE_CORES: &str = "full-pcpus-only";
const ACROSS_NUMA: &str = "distribute-cpus-across-numa";
const ACROSS_CORES: &str = "distribute-cpus-across-cores";
const BY_SOCKET: &str = "align-by-socket";
const BY_UNCORE_CACHE: &str = "prefer-align-cpus-by-uncorecache";
const NUMA_NODES: &str = "max-allowable-numa-nodes";
const LEAST_NUMA_NODES: i64 = 8;

const CPU_OPTIONS: [(&str, Feature); 6] = [
    (WHOLE_CORES, Feature::CPUS_AS_WHOLE_CORES),
    (ACROSS_NUMA, Feature::CPUS_ACROSS_NUMA),
    (ACROSS_CORES, Feature::CPUS_ACROSS_CORES),
    (BY_SOCKET, Feature::CPUS_BY_SOCKET),
    ("strict-cpu-reservation", Feature::CPUS_RESERVED_STRICTLY),
    (BY_UNCORE_CACHE, Feature::CPUS_BY_UNCORE_CACHE),
];
const TOPOLOGY_OPTIONS: [(&str, Feature); 2] =
    [("prefer-closest-numa-nodes", Feature::CLOSEST_NUMA_NODES), (NUMA_NODES, Feature::MANY_NUMA_NODES)];
const RIVALS: [(&str, &str); 4] = [
    (ACROSS_CORES, WHOLE_CORES),
    (ACROSS_CORES, ACROSS_NUMA),
    (BY_UNCORE_CACHE, ACROSS_CORES),
    (BY_UNCORE_CACHE, ACROSS_NUMA),
];

/// For the static policy.
pub fn of_cpu_manager(subject: &Subject<'_>, harms: &mut Harms) {
    judge(subject, CPU, &CPU_OPTIONS, harms);
    let is_on = |option: &str| switch(subject.conf.at(CPU).get(option)) == Some(true);
    for (option, rival) in RIVALS.into_iter().filter(|(option, rival)| is_on(option) && is_on(rival)) {
        harms.fatal(CPU, format!("excludes {rival}")).at(option);
    }
    if is_on(BY_SOCKET) && subject.conf.at("topologyManagerPolicy").text() == "single-numa-node" {
        harms.fatal(CPU, "excludes topologyManagerPolicy: single-numa-node").at(BY_SOCKET);
    }
}

/// Without a policy they are not read.
pub fn of_topology_manager(subject: &Subject<'_>, harms: &mut Harms) {
    if !matches!(subject.conf.at("topologyManagerPolicy").text(), "" | "none") {
        judge(subject, TOPOLOGY, &TOPOLOGY_OPTIONS, harms);
    }
}

fn judge(subject: &Subject<'_>, setting: &'static str, known: &[(&str, Feature)], harms: &mut Harms) {
    for (option, value) in subject.conf.at(setting).entries() {
        let Some(&(option, feature)) = known.iter().find(|(name, _)| *name == &**option) else {
            let meant =
                spelling::meant(option, known.iter().map(|(name, _)| *name)).map(|name| format!(" ({name} is)"));
            harms.fatal(setting, format!("is no option of the policy{}", meant.unwrap_or_default())).at(option);
            continue;
        };
        if let Some(expected) = unmet(option, value) {
            harms.fatal(setting, format!("is {} and must be {expected}", shown(value))).at(option);
        } else if option != BY_UNCORE_CACHE || subject.release.has(feature) {
            subject.require(feature, setting, Some(option), harms);
        } else if !subject.has_uncore_cache_switch {
            let problem =
                format!("needs the file {UNCORE_CACHE_SWITCH} or a feature gate, or the kubelet does not start");
            harms.add(Rule::RiskyKubeletSetting, setting, problem).at(option);
        }
    }
}

/// What the value should have been, if it is not.
fn unmet(option: &str, value: &Tree) -> Option<String> {
    if option == NUMA_NODES {
        let is_enough = value.text().parse::<i64>().is_ok_and(|nodes| nodes >= LEAST_NUMA_NODES);
        return (!is_enough).then(|| format!("a number, {LEAST_NUMA_NODES} or more"));
    }
    switch(value).is_none().then(|| "\"true\" or \"false\"".to_owned())
}

/// As Go reads a boolean from text.
fn switch(value: &Tree) -> Option<bool> {
    match value.text() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
