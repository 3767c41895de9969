//! Rules for what the operators refuse or ignore in KubeletConfigs, ContainerRuntimeConfigs, the Node config and
//! PerformanceProfiles.

use crate::check::catalogue::Rule;
use crate::check::context::{ManifestUse, RuleContext};
use crate::check::finding::FindingList;
use crate::generate::node_settings::RequestedSettings;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{Release, ReleaseFeature};
use crate::render::refusal::Refusal;

pub fn check(context: &RuleContext<'_>, findings: &mut FindingList) {
    for object in context.objects.iter().filter(|object| !object.is_policy_template()) {
        match object.kind {
            ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => {
                check_operator_refusals(context, object, findings)
            }
            ObjectKind::NodeConfig
                if object.spec().get("cgroupMode").text() == "v1" && context.has(ReleaseFeature::REFUSES_CGROUP_V1) =>
            {
                findings.at(
                    Rule::CgroupV1,
                    object,
                    "spec.cgroupMode",
                    format!("release {} has no cgroup v1, so the object is refused", context.release()),
                );
            }
            ObjectKind::PerformanceProfile if !matches!(context.mode, ManifestUse::Dump) => {
                check_performance_profile(context, object, findings)
            }
            _ => {}
        }
    }
}

/// Reports what the operator refuses in a KubeletConfig or ContainerRuntimeConfig. If the release is unknown, a field
/// counts as refused only if every release refuses it.
fn check_operator_refusals(context: &RuleContext<'_>, object: &KubeObject, findings: &mut FindingList) {
    for refusal in RequestedSettings::read(object, context.release()).refusals() {
        if context.known_release.is_some() || is_refused_by_every_release(object, refusal) {
            findings.add_refusal(refusal, "so the operator refuses the object");
        }
    }
}

fn is_refused_by_every_release(object: &KubeObject, refusal: &Refusal) -> bool {
    Release::all().all(|release| {
        RequestedSettings::read(object, release).refusals().iter().any(|other| other.fault.field == refusal.fault.field)
    })
}

/// Reports a profile that changes the cgroup mode between bootstrap and the cluster.
fn check_performance_profile(context: &RuleContext<'_>, profile: &KubeObject, findings: &mut FindingList) {
    let has_cgroup_mode =
        context.objects.with_kind(ObjectKind::NodeConfig).any(|config| !config.spec().get("cgroupMode").is_zero());
    if context.is_at_install(profile)
        && context.has(ReleaseFeature::PERFORMANCE_PROFILE_FLIPS_CGROUPS)
        && !has_cgroup_mode
    {
        let message = "in this release it switches the nodes to cgroup v1 after bootstrap, and no Node config states a cgroupMode";
        findings.at(Rule::PerformanceProfile, profile, "spec", message);
    }
}
