//! This file finds why the tuning operator makes nothing of a profile, as [`ProfileFault`]s.
//!
//! On the bootstrap host such a fault stops the install. In a cluster the profile becomes Degraded. What only the
//! webhook refuses is a matter for `check`, since the webhook does not run at install and may be down later.

use super::conditions::TuningView;
use super::kubelet_config::kubelet_settings;
use super::profile::{DRA_ANNOTATION, KUBELET_ANNOTATION, PerformanceProfile, line_of_field};
use crate::model::pool::Pool;
use crate::model::release::ReleaseFeature;
use crate::model::words::join_with_and;
use crate::render::renderer::Renderer;

pub const NODE_SELECTOR: &str = "spec.nodeSelector";
const CONFIG_LABEL: &str = "spec.machineConfigLabel";

/// One reason why the operator makes no objects from a profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProfileFault {
    /// The route of the field, or the key of the annotation.
    pub field: &'static str,
    /// The rest of a sentence that begins with the field.
    pub rule: String,
}

impl ProfileFault {
    fn new(field: &'static str, rule: impl Into<String>) -> Self {
        Self { field, rule: rule.into() }
    }

    pub fn line_in(&self, profile: PerformanceProfile<'_>) -> u32 {
        line_of_field(profile.0, self.field)
    }

    /// Whether the fault lies between the profile and its pool, and not in the profile alone.
    pub fn depends_on_other_objects(&self) -> bool {
        [NODE_SELECTOR, CONFIG_LABEL].contains(&self.field)
    }
}

/// Returns the one pool that `profile` is for.
pub fn find_pool<'a>(profile: PerformanceProfile<'_>, view: TuningView<'a>) -> Result<&'a Pool, ProfileFault> {
    match view.matching_pools(profile).as_slice() {
        [pool] => Ok(pool),
        [] if view.read_by(Renderer::Cluster).matching_pools(profile).is_empty() => {
            Err(ProfileFault::new(NODE_SELECTOR, "matches the node selector of no pool"))
        }
        [] => Err(ProfileFault::new(
            NODE_SELECTOR,
            "matches a pool that has no manifest, and in this release the bootstrap host knows no other pools",
        )),
        several => {
            let names = join_with_and(several.iter().map(|pool| pool.name()), 4);
            Err(ProfileFault::new(NODE_SELECTOR, format!("matches the pools {names}, and may match only one")))
        }
    }
}

/// Returns the first fault that keeps the operator from making the objects of `profile` for `pool`.
pub fn find_fault(profile: PerformanceProfile<'_>, pool: &Pool, view: TuningView<'_>) -> Option<ProfileFault> {
    let conditions = view.conditions(profile, pool);
    if view.renderer == Renderer::Cluster
        && let Some(fault) = find_label_fault(profile, pool)
    {
        return Some(fault);
    }
    let runtime_configs = view.runtime_configs(pool);
    if runtime_configs.len() > 1 {
        let names = join_with_and(runtime_configs.iter().map(|config| config.name()), 4);
        let rule = format!("matches pool {}, which may have one ContainerRuntimeConfig and has {names}", pool.name());
        return Some(ProfileFault::new(NODE_SELECTOR, rule));
    }
    if conditions.uses_dra && conditions.has_mixed_cpus {
        return Some(ProfileFault::new(DRA_ANNOTATION, "excludes workloadHints.mixedCpus"));
    }
    if let Err(rule) = kubelet_settings(profile, conditions, view.release) {
        return Some(ProfileFault::new(KUBELET_ANNOTATION, rule));
    }
    if profile.has_hint("highPowerConsumption") && profile.has_hint("perPodPowerManagement") {
        return Some(ProfileFault::new("spec.workloadHints.perPodPowerManagement", "excludes highPowerConsumption"));
    }
    find_huge_pages_fault(profile, view)
}

/// Returns why the controller would not give the profile's objects to `pool`. The bootstrap host does not ask.
fn find_label_fault(profile: PerformanceProfile<'_>, pool: &Pool) -> Option<ProfileFault> {
    if pool.object.labels().is_zero() {
        let rule = format!("matches pool {}, which has no label by which a KubeletConfig could select it", pool.name());
        return Some(ProfileFault::new(NODE_SELECTOR, rule));
    }
    let labels = profile.config_labels();
    if pool.selector().is_ok_and(|selector| selector.matches(&labels)) {
        return None;
    }
    let field = if profile.0.spec().has("machineConfigLabel") { CONFIG_LABEL } else { NODE_SELECTOR };
    let labels = join_with_and(labels.entries().iter().map(|(key, value)| format!("{key}={}", value.text())), 3);
    Some(ProfileFault::new(
        field,
        format!("gives the config the label {labels}, which pool {} does not select", pool.name()),
    ))
}

fn find_huge_pages_fault(profile: PerformanceProfile<'_>, view: TuningView<'_>) -> Option<ProfileFault> {
    let mut pages = profile.huge_pages();
    let lacks_default_size = pages.clone().next().is_some() && profile.at("hugepages.defaultHugepagesSize").is_null();
    if lacks_default_size && view.release.has(ReleaseFeature::HUGE_PAGES_NEED_DEFAULT_SIZE) {
        return Some(ProfileFault::new("spec.hugepages.defaultHugepagesSize", "is missing although there are pages"));
    }
    if view.release.has(ReleaseFeature::PROFILE_KNOWS_ARM_PAGES) {
        return None;
    }
    let odd_pages = pages.find(|pages| pages.node.is_some() && !matches!(pages.size, "2M" | "1G"))?;
    let rule = format!("has the size {} for a NUMA node, and this release knows only 2M and 1G", odd_pages.size);
    Some(ProfileFault::new("spec.hugepages.pages", rule))
}
