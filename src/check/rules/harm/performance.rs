//! What the tuning operator refuses in a PerformanceProfile. At install nothing checks it, and the nodes get it.

use std::collections::HashSet;

use super::cpu_set::CpuSet;
use super::{is_unfilled, judged};
use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::Scene;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::tree::{Entry, Tree};
use crate::model::words::{clipped, listed};

const CPU_SETS: [&str; 5] = ["reserved", "isolated", "offlined", "shared", "ovsDpdk"];
/// Of any architecture.
const PAGE_SIZES: [&str; 6] = ["64k", "2M", "32M", "512M", "1G", "16G"];
const TOPOLOGY_POLICIES: [&str; 4] = ["none", "best-effort", "restricted", "single-numa-node"];

/// The route below the spec, and what is wrong there.
type Problem = (String, String);

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for profile in judged(context).filter(|object| object.kind == Kind::PerformanceProfile) {
        let spec = profile.spec();
        let mut problems =
            [cpus(spec.get("cpu")), hugepages(spec), hints(spec), selectors(spec), devices(spec)].concat();
        if !may_be_partial(context, profile) {
            let missing = CPU_SETS[..2].iter().filter(|name| spec.get("cpu").get(name).is_zero());
            problems.extend(missing.map(|name| (format!("cpu.{name}"), "is missing or empty".to_owned())));
        }
        for (route, problem) in problems {
            let route = format!("spec.{route}");
            let is_certain = !is_unfilled(profile.tree.at(&route));
            findings.at(Rule::InvalidProfile, profile, &route, format!("{route} {problem}")).error_if(is_certain);
        }
    }
}

/// Without any CPUs, it is likelier a patch than a profile.
fn may_be_partial(context: &Scene<'_>, profile: &Object) -> bool {
    profile.is_in_policy()
        || !profile.spec().has("cpu")
        || context.cluster.named(Kind::PerformanceProfile, profile.name()).is_some()
}

fn shown(tree: &Tree) -> String {
    clipped(&tree.to_json(), 60)
}

fn cpus(cpu: &Tree) -> Vec<Problem> {
    let (mut problems, mut sets) = (Vec::new(), Vec::<(&str, CpuSet)>::new());
    for name in CPU_SETS.into_iter().filter(|name| cpu.has(name)) {
        let route = format!("cpu.{name}");
        let Some(set) = cpu.get(name).as_str().and_then(CpuSet::parse) else {
            problems.push((route, format!("is {} and no quoted list such as \"0-1,4\"", shown(cpu.get(name)))));
            continue;
        };
        let mut overlaps = sets.iter().map(|(other, cpus)| (other, set.shared_with(cpus)));
        if let Some((other, shared)) = overlaps.find(|(_, shared)| !shared.is_empty()) {
            problems.push((route, format!("overlaps {other} in {shared}")));
        }
        sets.push((name, set));
    }
    problems
}

fn hugepages(spec: &Tree) -> Vec<Problem> {
    const PAGES: &str = "hugepages.pages";
    let mut problems = Vec::new();
    let pages = spec.at(PAGES).items();
    let default = ("hugepages.defaultHugepagesSize", spec.at("hugepages.defaultHugepagesSize"));
    for (route, size) in pages.iter().map(|page| (PAGES, page.get("size"))).chain([default]) {
        if !size.is_null() && !PAGE_SIZES.contains(&size.text()) {
            problems.push((
                route.to_owned(),
                format!("has the size {}, not one of {}", shown(size), listed(PAGE_SIZES, 9)),
            ));
        }
    }
    let mut seen = HashSet::new();
    if let Some(page) = pages.iter().find(|page| !seen.insert((page.get("size").text(), page.get("node").as_int()))) {
        problems.push((PAGES.to_owned(), format!("has the size {} twice for one NUMA node", shown(page.get("size")))));
    }
    problems
}

fn hints(spec: &Tree) -> Vec<Problem> {
    let is_on = |route: &str| spec.at(route).is_true();
    let policy = spec.at("numa.topologyPolicy");
    let rules = [
        (
            is_on("realTimeKernel.enabled") && spec.at("workloadHints.realTime").as_bool() == Some(false),
            "workloadHints.realTime",
            "is false although the real-time kernel is enabled".to_owned(),
        ),
        (
            is_on("workloadHints.highPowerConsumption") && is_on("workloadHints.perPodPowerManagement"),
            "workloadHints.perPodPowerManagement",
            "excludes highPowerConsumption".to_owned(),
        ),
        (
            is_on("workloadHints.mixedCpus") && spec.has("cpu") && spec.at("cpu.shared").is_zero(),
            "workloadHints.mixedCpus",
            "needs cpu.shared".to_owned(),
        ),
        (
            !policy.is_null() && !TOPOLOGY_POLICIES.contains(&policy.text()),
            "numa.topologyPolicy",
            format!("is {} and not one of {}", shown(policy), listed(TOPOLOGY_POLICIES, 9)),
        ),
    ];
    rules
        .into_iter()
        .filter(|(is_broken, ..)| *is_broken)
        .map(|(_, route, problem)| (route.to_owned(), problem))
        .collect()
}

fn selectors(spec: &Tree) -> Vec<Problem> {
    let routes = ["nodeSelector", "machineConfigLabel", "machineConfigPoolSelector"].into_iter();
    // In a patch, null removes a label and a key with $ is a directive.
    let is_label = |(key, value): &&Entry| !value.is_null() && !key.starts_with('$');
    let crowded = routes.filter(|route| spec.get(route).entries().iter().filter(is_label).count() > 1);
    crowded.map(|route| (route.to_owned(), "may hold only one label".to_owned())).collect()
}

fn devices(spec: &Tree) -> Vec<Problem> {
    let is_id = |id: &Tree| {
        let digits = id.text().strip_prefix("0x").unwrap_or_default();
        id.is_null() || (1..=4).contains(&digits.len()) && digits.chars().all(|c| c.is_ascii_hexdigit())
    };
    let problem = |device: &Tree| {
        if !is_id(device.get("vendorID")) || !is_id(device.get("deviceID")) {
            Some("has an id that is not quoted text such as \"0x8086\"")
        } else if device.has("deviceID") && !device.has("vendorID") {
            Some("has a deviceID without a vendorID")
        } else {
            None
        }
    };
    spec.at("net.devices")
        .items()
        .iter()
        .filter_map(problem)
        .map(|problem| ("net.devices".to_owned(), problem.to_owned()))
        .collect()
}
