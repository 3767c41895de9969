//! KubeletConfigs, ContainerRuntimeConfigs, the Node config and PerformanceProfiles.

use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::generate::targeting::pools_of;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::release::Feature;
use crate::model::tree::Tree;

const OPERATORS_KUBELET_SETTINGS: [&str; 5] =
    ["cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath"];
const LOG_LEVELS: [&str; 7] = ["fatal", "panic", "error", "warn", "info", "debug", "trace"];
const FEWEST_PIDS: i64 = 20;
const LARGEST_REFUSED_LOG_SIZE: f64 = 8192.0;

pub fn check(scene: &Scene<'_>, findings: &mut Findings) {
    for object in scene.objects.iter().filter(|object| !super::placeholders::is_policy_template(object)) {
        match object.kind {
            Kind::KubeletConfig => kubelet(object, findings),
            Kind::ContainerRuntimeConfig => runtime(object, findings),
            Kind::NodeConfig
                if object.spec().get("cgroupMode").text() == "v1" && scene.has(Feature::REFUSES_CGROUP_V1) =>
            {
                findings.at(
                    Rule::CgroupV1,
                    object,
                    "spec.cgroupMode",
                    format!("release {} has no cgroup v1, so the object is refused", scene.release()),
                );
            }
            Kind::PerformanceProfile if !matches!(scene.mode, Mode::Dump) => {
                performance_profile(scene, object, findings)
            }
            _ => {}
        }
    }
}

fn kubelet(object: &Object, findings: &mut Findings) {
    let mut refuse = |route: &str, rule: &str| {
        _ = findings.at(
            Rule::KubeletConfig,
            object,
            route,
            format!("{route} {rule}, so the operator refuses the object"),
        )
    };
    let settings = object.spec().get("kubeletConfig");
    for setting in OPERATORS_KUBELET_SETTINGS.into_iter().filter(|setting| !settings.get(setting).is_zero()) {
        refuse(&format!("spec.kubeletConfig.{setting}"), "is the operator's to set");
    }
    if object.spec().get("autoSizingReserved").is_true() && !settings.get("systemReserved").is_zero() {
        refuse("spec.autoSizingReserved", "excludes systemReserved");
    }
    if object.spec().has("logLevel")
        && !object.spec().get("logLevel").as_int().is_some_and(|level| (1..=10).contains(&level))
    {
        refuse("spec.logLevel", "must lie between 1 and 10");
    }
}

/// A Kubernetes quantity such as `8Ki` or `50M`.
fn quantity(tree: &Tree) -> Option<f64> {
    let text = tree.as_str().map_or_else(|| tree.to_json(), str::to_owned);
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic()).unwrap_or(text.len()));
    let (prefix, base) = unit.strip_suffix('i').map_or((unit, 1000_f64), |prefix| (prefix, 1024.0));
    let prefixes =
        if base == 1000.0 { ["", "k", "M", "G", "T", "P", "E"] } else { ["-", "K", "M", "G", "T", "P", "E"] };
    let power = (0..).zip(prefixes).find(|(_, known)| *known == prefix)?.0;
    Some(number.parse::<f64>().ok()? * base.powi(power))
}

fn runtime(object: &Object, findings: &mut Findings) {
    let mut require = |setting: &str, is_valid: &dyn Fn(&Tree) -> bool, rule: &str| {
        let route = format!("spec.containerRuntimeConfig.{setting}");
        if !object.tree.at(&route).is_zero() && !is_valid(object.tree.at(&route)) {
            findings.at(
                Rule::RuntimeConfig,
                object,
                &route,
                format!("{setting} must be {rule}, so the operator refuses the object"),
            );
        }
    };
    require("logLevel", &|level| LOG_LEVELS.contains(&level.text()), &format!("one of {}", LOG_LEVELS.join(", ")));
    require("defaultRuntime", &|name| matches!(name.text(), "runc" | "crun"), "runc or crun");
    require("pidsLimit", &|limit| limit.as_int().is_some_and(|limit| limit >= FEWEST_PIDS), "0, or 20 or more");
    require(
        "logSizeMax",
        &|size| quantity(size).is_some_and(|size| size <= 0.0 || size > LARGEST_REFUSED_LOG_SIZE),
        "a quantity above 8Ki, or negative for no limit",
    );
    require("overlaySize", &|size| quantity(size).is_some_and(|size| size >= 0.0), "a quantity that is not negative");
}

fn performance_profile(scene: &Scene<'_>, profile: &Object, findings: &mut Findings) {
    let has_cgroup_mode =
        scene.objects.of_kind(Kind::NodeConfig).any(|config| !config.spec().get("cgroupMode").is_zero());
    if pools_of(profile, &scene.pools).is_empty() {
        findings.at(
            Rule::PerformanceProfile,
            profile,
            "spec.nodeSelector",
            "it matches no pool, so it is not rendered",
        );
    } else if scene.is_at_install(profile) && scene.has(Feature::PERFORMANCE_PROFILE_FLIPS_CGROUPS) && !has_cgroup_mode
    {
        findings.at(Rule::PerformanceProfile, profile, "spec", "in this release it switches the nodes to cgroup v1 after bootstrap, and no Node config states a cgroupMode");
    }
}
