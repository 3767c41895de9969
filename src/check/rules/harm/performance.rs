//! The rule for what the Node Tuning Operator refuses in a PerformanceProfile. During an install nothing validates the
//! profile, so the nodes get it as it is.

use std::collections::HashSet;

use super::{concrete_objects, has_placeholders};
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::model::cpu_set::CpuSet;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::tree::{JsonTree, TreeEntry};
use crate::model::words::{join_with_and, truncate_with_ellipsis};

/// The lists of CPUs under `spec.cpu`, which may not overlap.
const CPU_SETS: [&str; 5] = ["reserved", "isolated", "offlined", "shared", "ovsDpdk"];

const REQUIRED_CPU_SETS: [&str; 2] = ["reserved", "isolated"];
/// The sizes of huge pages that at least one architecture has.
const PAGE_SIZES: [&str; 6] = ["64k", "2M", "32M", "512M", "1G", "16G"];
const TOPOLOGY_POLICIES: [&str; 4] = ["none", "best-effort", "restricted", "single-numa-node"];

/// One invalid field of a profile.
struct ProfileProblem {
    /// The field's route below `spec`.
    route: String,
    /// The rest of a sentence that begins with the route.
    description: String,
}

impl ProfileProblem {
    fn new(route: impl Into<String>, description: impl Into<String>) -> Self {
        Self { route: route.into(), description: description.into() }
    }
}

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for profile in concrete_objects(context).filter(|object| object.kind == ObjectKind::PerformanceProfile) {
        let spec = profile.spec();
        let mut problems = Vec::new();
        check_cpu_sets(spec.get("cpu"), &mut problems);
        check_hugepages(spec, &mut problems);
        check_workload_hints(spec, &mut problems);
        check_topology_policy(spec, &mut problems);
        check_selectors(spec, &mut problems);
        check_network_devices(spec, &mut problems);
        if !may_be_partial(context, profile) {
            for name in REQUIRED_CPU_SETS.into_iter().filter(|name| spec.get("cpu").get(name).is_zero()) {
                problems.push(ProfileProblem::new(format!("cpu.{name}"), "is missing or empty"));
            }
        }
        for problem in problems {
            let route = format!("spec.{}", problem.route);
            let is_certain = !has_placeholders(profile.tree.at(&route));
            let message = format!("{route} {}", problem.description);
            findings.at(Rule::InvalidProfile, profile, &route, message).error_if(is_certain);
        }
    }
}

/// Whether the manifest may be a patch of a profile, and so may lack required fields. One without any CPUs probably is.
fn may_be_partial(context: &RuleContext<'_>, profile: &KubeObject) -> bool {
    profile.is_in_policy()
        || !profile.spec().has("cpu")
        || context.cluster.find_named(ObjectKind::PerformanceProfile, profile.name()).is_some()
}

fn short_json(tree: &JsonTree) -> String {
    truncate_with_ellipsis(&tree.to_json(), 60)
}

fn check_cpu_sets(cpu: &JsonTree, problems: &mut Vec<ProfileProblem>) {
    let mut earlier_sets: Vec<(&str, CpuSet)> = Vec::new();
    for name in CPU_SETS.into_iter().filter(|name| cpu.has(name)) {
        let route = format!("cpu.{name}");
        let Some(set) = cpu.get(name).as_str().and_then(CpuSet::parse) else {
            let description = format!("is {} and no quoted list such as \"0-1,4\"", short_json(cpu.get(name)));
            problems.push(ProfileProblem::new(route, description));
            continue;
        };
        let mut overlaps = earlier_sets.iter().map(|(other, cpus)| (other, set.shared_with(cpus)));
        if let Some((other, shared)) = overlaps.find(|(_, shared)| !shared.is_empty()) {
            problems.push(ProfileProblem::new(route, format!("overlaps {other} in {shared}")));
        }
        earlier_sets.push((name, set));
    }
}

fn check_hugepages(spec: &JsonTree, problems: &mut Vec<ProfileProblem>) {
    const PAGES: &str = "hugepages.pages";
    const DEFAULT_SIZE: &str = "hugepages.defaultHugepagesSize";
    let pages = spec.at(PAGES).items();
    for page in pages {
        check_page_size(PAGES, page.get("size"), problems);
    }
    check_page_size(DEFAULT_SIZE, spec.at(DEFAULT_SIZE), problems);

    let mut seen = HashSet::new();
    for page in pages {
        let is_new = seen.insert((page.get("size").text(), page.get("node").as_int()));
        if !is_new {
            let description = format!("has the size {} twice for one NUMA node", short_json(page.get("size")));
            problems.push(ProfileProblem::new(PAGES, description));
            break;
        }
    }
}

fn check_page_size(route: &str, size: &JsonTree, problems: &mut Vec<ProfileProblem>) {
    if !size.is_null() && !PAGE_SIZES.contains(&size.text()) {
        let description = format!("has the size {}, not one of {}", short_json(size), join_with_and(PAGE_SIZES, 9));
        problems.push(ProfileProblem::new(route, description));
    }
}

fn check_workload_hints(spec: &JsonTree, problems: &mut Vec<ProfileProblem>) {
    let is_on = |route: &str| spec.at(route).is_true();
    if is_on("realTimeKernel.enabled") && spec.at("workloadHints.realTime").as_bool() == Some(false) {
        problems
            .push(ProfileProblem::new("workloadHints.realTime", "is false although the real-time kernel is enabled"));
    }
    if is_on("workloadHints.highPowerConsumption") && is_on("workloadHints.perPodPowerManagement") {
        problems.push(ProfileProblem::new("workloadHints.perPodPowerManagement", "excludes highPowerConsumption"));
    }
    if is_on("workloadHints.mixedCpus") && spec.has("cpu") && spec.at("cpu.shared").is_zero() {
        problems.push(ProfileProblem::new("workloadHints.mixedCpus", "needs cpu.shared"));
    }
}

fn check_topology_policy(spec: &JsonTree, problems: &mut Vec<ProfileProblem>) {
    let policy = spec.at("numa.topologyPolicy");
    if !policy.is_null() && !TOPOLOGY_POLICIES.contains(&policy.text()) {
        let description = format!("is {} and not one of {}", short_json(policy), join_with_and(TOPOLOGY_POLICIES, 9));
        problems.push(ProfileProblem::new("numa.topologyPolicy", description));
    }
}

fn check_selectors(spec: &JsonTree, problems: &mut Vec<ProfileProblem>) {
    // In a patch, null removes a label and a key with $ is a directive.
    let is_label = |(key, value): &&TreeEntry| !value.is_null() && !key.starts_with('$');
    for route in ["nodeSelector", "machineConfigLabel", "machineConfigPoolSelector"] {
        if spec.get(route).entries().iter().filter(is_label).count() > 1 {
            problems.push(ProfileProblem::new(route, "may hold only one label"));
        }
    }
}

fn check_network_devices(spec: &JsonTree, problems: &mut Vec<ProfileProblem>) {
    const DEVICES: &str = "net.devices";
    for device in spec.at(DEVICES).items() {
        if !is_absent_or_pci_id(device.get("vendorID")) || !is_absent_or_pci_id(device.get("deviceID")) {
            problems.push(ProfileProblem::new(DEVICES, "has an id that is not quoted text such as \"0x8086\""));
        } else if device.has("deviceID") && !device.has("vendorID") {
            problems.push(ProfileProblem::new(DEVICES, "has a deviceID without a vendorID"));
        }
    }
}

fn is_absent_or_pci_id(id: &JsonTree) -> bool {
    let digits = id.text().strip_prefix("0x").unwrap_or_default();
    let is_pci_id = (1..=4).contains(&digits.len()) && digits.chars().all(|c| c.is_ascii_hexdigit());
    id.is_null() || is_pci_id
}
