//! Rules for what the operators refuse or ignore in KubeletConfigs, ContainerRuntimeConfigs, the Node config and
//! PerformanceProfiles.

use crate::check::catalogue::Rule;
use crate::check::finding::Findings;
use crate::check::scene::{Mode, Scene};
use crate::generate::node_settings::Request;
use crate::generate::targeting::pools_of;
use crate::model::kind::Kind;
use crate::model::object::{Object, Objects};
use crate::model::release::{Feature, Release};
use crate::render::refusal::Refusal;

pub fn check(context: &Scene<'_>, findings: &mut Findings) {
    for object in context.objects.iter().filter(|object| !object.is_policy_template()) {
        match object.kind {
            Kind::KubeletConfig | Kind::ContainerRuntimeConfig => check_operator_refusals(context, object, findings),
            Kind::NodeConfig
                if object.spec().get("cgroupMode").text() == "v1" && context.has(Feature::REFUSES_CGROUP_V1) =>
            {
                findings.at(
                    Rule::CgroupV1,
                    object,
                    "spec.cgroupMode",
                    format!("release {} has no cgroup v1, so the object is refused", context.release()),
                );
            }
            Kind::PerformanceProfile if !matches!(context.mode, Mode::Dump) => {
                check_performance_profile(context, object, findings)
            }
            _ => {}
        }
    }
}

/// Reports what the operator refuses in a KubeletConfig or ContainerRuntimeConfig. If the release is unknown, a field
/// counts as refused only if every release refuses it.
fn check_operator_refusals(context: &Scene<'_>, object: &Object, findings: &mut Findings) {
    for refusal in Request::read(object, context.release()).refusals() {
        if context.known_release.is_some() || is_refused_by_every_release(object, refusal) {
            findings.refused(refusal, "so the operator refuses the object");
        }
    }
}

fn is_refused_by_every_release(object: &Object, refusal: &Refusal) -> bool {
    Release::all().all(|release| {
        Request::read(object, release).refusals().iter().any(|other| other.fault.field == refusal.fault.field)
    })
}

/// Reports a profile that matches no pool, or that changes the cgroup mode between bootstrap and the cluster.
fn check_performance_profile(context: &Scene<'_>, profile: &Object, findings: &mut Findings) {
    let has_cgroup_mode =
        context.objects.of_kind(Kind::NodeConfig).any(|config| !config.spec().get("cgroupMode").is_zero());
    if pools_of(profile, &context.pools).is_empty() {
        findings.at(
            Rule::PerformanceProfile,
            profile,
            "spec.nodeSelector",
            format!("it matches no pool, so it is not rendered{}", super::pools::proviso(context)),
        );
    } else if context.is_at_install(profile)
        && context.has(Feature::PERFORMANCE_PROFILE_FLIPS_CGROUPS)
        && !has_cgroup_mode
    {
        let message = "in this release it switches the nodes to cgroup v1 after bootstrap, and no Node config states a cgroupMode";
        findings.at(Rule::PerformanceProfile, profile, "spec", message);
    }
}
