//! Validates `cpuManagerPolicyOptions` and `topologyManagerPolicyOptions`.

use super::verdict::{Harms, Subject, shown};
use crate::check::catalogue::Rule;
use crate::model::release::Feature;
use crate::model::spelling;
use crate::model::tree::Tree;

/// With this file on the node, OpenShift's kubelet takes [`BY_UNCORE_CACHE`] without the gate.
pub const UNCORE_CACHE_SWITCH: &str = "/etc/kubernetes/openshift-llc-alignment";

pub const CPU: &str = "cpuManagerPolicyOptions";
const TOPOLOGY_POLICY_OPTIONS: &str = "topologyManagerPolicyOptions";
const WHOLE_CORES: &str = "full-pcpus-only";
const ACROSS_NUMA: &str = "distribute-cpus-across-numa";
const ACROSS_CORES: &str = "distribute-cpus-across-cores";
const BY_SOCKET: &str = "align-by-socket";
const BY_UNCORE_CACHE: &str = "prefer-align-cpus-by-uncorecache";
const NUMA_NODES: &str = "max-allowable-numa-nodes";
const LEAST_NUMA_NODES: i64 = 8;

/// The options of the static CPU policy, each with the feature that it needs.
const KNOWN_CPU_OPTIONS: [(&str, Feature); 6] = [
    (WHOLE_CORES, Feature::CPUS_AS_WHOLE_CORES),
    (ACROSS_NUMA, Feature::CPUS_ACROSS_NUMA),
    (ACROSS_CORES, Feature::CPUS_ACROSS_CORES),
    (BY_SOCKET, Feature::CPUS_BY_SOCKET),
    ("strict-cpu-reservation", Feature::CPUS_RESERVED_STRICTLY),
    (BY_UNCORE_CACHE, Feature::CPUS_BY_UNCORE_CACHE),
];
const KNOWN_TOPOLOGY_OPTIONS: [(&str, Feature); 2] =
    [("prefer-closest-numa-nodes", Feature::CLOSEST_NUMA_NODES), (NUMA_NODES, Feature::MANY_NUMA_NODES)];
/// The pairs of CPU options that may not both be on.
const EXCLUSIVE_OPTIONS: [(&str, &str); 4] = [
    (ACROSS_CORES, WHOLE_CORES),
    (ACROSS_CORES, ACROSS_NUMA),
    (BY_UNCORE_CACHE, ACROSS_CORES),
    (BY_UNCORE_CACHE, ACROSS_NUMA),
];

/// Validates the options of the CPU manager, given that its policy is `static`.
pub fn of_cpu_manager(validation: &Subject<'_>, problems: &mut Harms) {
    validate_options(validation, CPU, &KNOWN_CPU_OPTIONS, problems);
    let is_on = |option: &str| parse_go_bool(validation.conf.at(CPU).get(option)) == Some(true);
    for (option, rival) in EXCLUSIVE_OPTIONS.into_iter().filter(|(option, rival)| is_on(option) && is_on(rival)) {
        problems.fatal(CPU, format!("excludes {rival}")).at(option);
    }
    if is_on(BY_SOCKET) && validation.conf.at("topologyManagerPolicy").text() == "single-numa-node" {
        problems.fatal(CPU, "excludes topologyManagerPolicy: single-numa-node").at(BY_SOCKET);
    }
}

/// Validates the options of the topology manager. The kubelet does not read them unless there is a policy.
pub fn of_topology_manager(validation: &Subject<'_>, problems: &mut Harms) {
    if !matches!(validation.conf.at("topologyManagerPolicy").text(), "" | "none") {
        validate_options(validation, TOPOLOGY_POLICY_OPTIONS, &KNOWN_TOPOLOGY_OPTIONS, problems);
    }
}

/// Validates the name and value of each option in `setting`, and that the kubelet has the feature for it.
fn validate_options(validation: &Subject<'_>, setting: &'static str, known: &[(&str, Feature)], problems: &mut Harms) {
    for (option, value) in validation.conf.at(setting).entries() {
        let Some(&(option, feature)) = known.iter().find(|(name, _)| *name == &**option) else {
            let meant =
                spelling::meant(option, known.iter().map(|(name, _)| *name)).map(|name| format!(" ({name} is)"));
            problems.fatal(setting, format!("is no option of the policy{}", meant.unwrap_or_default())).at(option);
            continue;
        };
        if let Some(expected) = unmet_expectation(option, value) {
            problems.fatal(setting, format!("is {} and must be {expected}", shown(value))).at(option);
        } else if option != BY_UNCORE_CACHE || validation.release.has(feature) {
            validation.require(feature, setting, Some(option), problems);
        } else if !validation.has_uncore_cache_switch {
            let description =
                format!("needs the file {UNCORE_CACHE_SWITCH} or a feature gate, or the kubelet does not start");
            problems.add(Rule::RiskyKubeletSetting, setting, description).at(option);
        }
    }
}

/// Says what the value of `option` must be, if `value` is not that.
fn unmet_expectation(option: &str, value: &Tree) -> Option<String> {
    if option == NUMA_NODES {
        let is_enough = value.text().parse::<i64>().is_ok_and(|nodes| nodes >= LEAST_NUMA_NODES);
        return (!is_enough).then(|| format!("a number, {LEAST_NUMA_NODES} or more"));
    }
    parse_go_bool(value).is_none().then(|| "\"true\" or \"false\"".to_owned())
}

/// Parses a boolean from text, with the spellings that Go accepts.
fn parse_go_bool(value: &Tree) -> Option<bool> {
    match value.text() {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    }
}
