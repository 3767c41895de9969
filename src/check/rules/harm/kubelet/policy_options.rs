//! Validates `cpuManagerPolicyOptions` and `topologyManagerPolicyOptions`.

use super::validation::{KubeletProblems, KubeletValidation};
use crate::check::catalogue::Rule;
use crate::content::secrets::InputTree;
use crate::model::release::ReleaseFeature;
use crate::model::spelling;

/// With this file on the node, OpenShift's kubelet takes [`BY_UNCORE_CACHE`] without the gate.
pub const UNCORE_CACHE_SWITCH: &str = "/etc/kubernetes/openshift-llc-alignment";

pub const CPU_POLICY_OPTIONS: &str = "cpuManagerPolicyOptions";
const TOPOLOGY_POLICY_OPTIONS: &str = "topologyManagerPolicyOptions";
const WHOLE_CORES: &str = "full-pcpus-only";
const ACROSS_NUMA: &str = "distribute-cpus-across-numa";
const ACROSS_CORES: &str = "distribute-cpus-across-cores";
const BY_SOCKET: &str = "align-by-socket";
const BY_UNCORE_CACHE: &str = "prefer-align-cpus-by-uncorecache";
const NUMA_NODES: &str = "max-allowable-numa-nodes";
const LEAST_NUMA_NODES: i64 = 8;

/// The options of the static CPU policy, each with the feature that it needs.
const KNOWN_CPU_OPTIONS: [(&str, ReleaseFeature); 6] = [
    (WHOLE_CORES, ReleaseFeature::CPUS_AS_WHOLE_CORES),
    (ACROSS_NUMA, ReleaseFeature::CPUS_ACROSS_NUMA),
    (ACROSS_CORES, ReleaseFeature::CPUS_ACROSS_CORES),
    (BY_SOCKET, ReleaseFeature::CPUS_BY_SOCKET),
    ("strict-cpu-reservation", ReleaseFeature::CPUS_RESERVED_STRICTLY),
    (BY_UNCORE_CACHE, ReleaseFeature::CPUS_BY_UNCORE_CACHE),
];
const KNOWN_TOPOLOGY_OPTIONS: [(&str, ReleaseFeature); 2] =
    [("prefer-closest-numa-nodes", ReleaseFeature::CLOSEST_NUMA_NODES), (NUMA_NODES, ReleaseFeature::MANY_NUMA_NODES)];
/// The pairs of CPU options that may not both be on.
const EXCLUSIVE_OPTIONS: [(&str, &str); 4] = [
    (ACROSS_CORES, WHOLE_CORES),
    (ACROSS_CORES, ACROSS_NUMA),
    (BY_UNCORE_CACHE, ACROSS_CORES),
    (BY_UNCORE_CACHE, ACROSS_NUMA),
];

/// Validates the options of the CPU manager, given that its policy is `static`.
pub fn validate_cpu_options(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    validate_options(validation, CPU_POLICY_OPTIONS, &KNOWN_CPU_OPTIONS, problems);
    let is_on = |option: &str| parse_go_bool(validation.conf.at(CPU_POLICY_OPTIONS).get(option)) == Some(true);
    for (option, rival) in EXCLUSIVE_OPTIONS.into_iter().filter(|(option, rival)| is_on(option) && is_on(rival)) {
        problems.add_fatal(CPU_POLICY_OPTIONS, format!("excludes {rival}")).at_key(option);
    }
    if is_on(BY_SOCKET) && validation.conf.at("topologyManagerPolicy").text() == "single-numa-node" {
        problems.add_fatal(CPU_POLICY_OPTIONS, "excludes topologyManagerPolicy: single-numa-node").at_key(BY_SOCKET);
    }
}

/// Validates the options of the topology manager. The kubelet does not read them unless there is a policy.
pub fn validate_topology_options(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    if !validation.conf.at("topologyManagerPolicy").text().is_among(["", "none"]) {
        validate_options(validation, TOPOLOGY_POLICY_OPTIONS, &KNOWN_TOPOLOGY_OPTIONS, problems);
    }
}

/// Validates the name and value of each option in `setting`, and that the kubelet has the feature for it.
fn validate_options(
    validation: &KubeletValidation<'_>,
    setting: &'static str,
    known: &[(&'static str, ReleaseFeature)],
    problems: &mut KubeletProblems,
) {
    for (option, value) in validation.conf.at(setting).entries() {
        let Some(&(option, feature)) = known.iter().find(|(name, _)| option == *name) else {
            let meant = option
                .evaluate(|option| spelling::closest_known_name(option, known.iter().map(|(name, _)| *name)))
                .map(|name| format!(" ({name} is)"));
            problems
                .add_fatal(setting, format!("is no option of the policy{}", meant.unwrap_or_default()))
                .at_key(option);
            continue;
        };
        if let Some(expected) = unmet_expectation(option, value) {
            problems.add_fatal(setting, format!("is {value} and must be {expected}")).at_key(option);
        } else if option != BY_UNCORE_CACHE || validation.release.has(feature) {
            validation.require_feature(feature, setting, Some(option), problems);
        } else if !validation.has_uncore_cache_switch {
            let description =
                format!("needs the file {UNCORE_CACHE_SWITCH} or a feature gate, or the kubelet does not start");
            problems.add(Rule::RiskyKubeletSetting, setting, description).at_key(option);
        }
    }
}

/// Says what the value of `option` must be, if `value` is not that.
fn unmet_expectation(option: &str, value: InputTree<'_>) -> Option<String> {
    if option == NUMA_NODES {
        let is_enough = value.text().evaluate(|text| text.parse::<i64>().is_ok_and(|nodes| nodes >= LEAST_NUMA_NODES));
        return (!is_enough).then(|| format!("a number, {LEAST_NUMA_NODES} or more"));
    }
    parse_go_bool(value).is_none().then(|| "\"true\" or \"false\"".to_owned())
}

/// Parses a boolean from text, with the spellings that Go accepts.
fn parse_go_bool(value: InputTree<'_>) -> Option<bool> {
    value.text().evaluate(|text| match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    })
}
