//! Reads the Node config (`nodes.config.openshift.io`), whose latency profile changes `kubelet.conf` and whose cgroup
//! mode adds kernel arguments.

use crate::model::object::KubeObject;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::words::truncate_with_ellipsis;
use crate::render::refusal::{FieldFault, Refusal, RefusalKind};

const LATENCY: &str = "spec.workerLatencyProfile";
const CGROUP_MODE: &str = "spec.cgroupMode";
const SLOWEST: &str = "LowUpdateSlowReaction";
/// The worker latency profiles, each with the `nodeStatusUpdateFrequency` that it sets.
pub const LATENCY_PROFILES: [(&str, &str); 3] =
    [("Default", "10s"), ("MediumUpdateAverageReaction", "20s"), (SLOWEST, "1m0s")];

pub const CGROUP_V1_ARGUMENTS: [&str; 2] =
    ["systemd.unified_cgroup_hierarchy=0", "systemd.legacy_systemd_cgroup_controller=1"];

fn cgroup_v2_arguments(release: Release) -> Vec<&'static str> {
    let mut arguments = vec!["systemd.unified_cgroup_hierarchy=1", "cgroup_no_v1=\"all\""];
    if release.has(ReleaseFeature::CGROUP_V2_ENABLES_PSI) {
        arguments.push("psi=1");
    } else if release.has(ReleaseFeature::CGROUP_V2_DISABLES_PSI) {
        arguments.push("psi=0");
    }
    arguments
}

/// A view of the Node config named `cluster`. If there is none, every setting reads as empty.
#[derive(Clone, Copy, Debug)]
pub struct NodeConfig<'a>(pub Option<&'a KubeObject>);

impl<'a> NodeConfig<'a> {
    fn text(self, route: &str) -> &'a str {
        self.0.map_or("", |object| object.tree.at(route).text())
    }

    pub fn latency_profile(self) -> &'a str {
        self.text(LATENCY)
    }

    pub fn cgroup_mode(self) -> &'a str {
        self.text(CGROUP_MODE)
    }

    /// Returns the `nodeStatusUpdateFrequency` of the latency profile, if a known profile is set.
    pub(super) fn update_frequency(self) -> Option<&'static str> {
        let (_, frequency) = LATENCY_PROFILES.iter().find(|(name, _)| *name == self.latency_profile())?;
        Some(frequency)
    }

    /// Returns the kernel arguments of the cgroup mode, or `None` for a mode that the release does not have.
    pub(super) fn cgroup_arguments(self, release: Release) -> Option<Vec<&'static str>> {
        match self.cgroup_mode() {
            "" if !release.has(ReleaseFeature::NODE_CONFIG_ALWAYS) => Some(Vec::new()),
            "" if release.has(ReleaseFeature::CGROUP_V1_BY_DEFAULT) => Some(CGROUP_V1_ARGUMENTS.to_vec()),
            "v1" if !release.has(ReleaseFeature::REFUSES_CGROUP_V1) => Some(CGROUP_V1_ARGUMENTS.to_vec()),
            "" | "v2" => Some(cgroup_v2_arguments(release)),
            _ => None,
        }
    }

    /// Builds a refusal of the field at `route`. Returns `None` if there is no Node config to blame.
    pub(super) fn refusal(self, route: &str, rule: String) -> Option<Refusal> {
        self.0.map(|object| {
            FieldFault::new(RefusalKind::NodeConfig, route, object.tree.line_at(route), rule).in_object(object)
        })
    }

    pub(super) fn latency_refusal(self) -> Option<Refusal> {
        if self.latency_profile().is_empty() || self.update_frequency().is_some() {
            return None;
        }
        let known = LATENCY_PROFILES.map(|(name, _)| name).join(", ");
        self.refusal(LATENCY, format!("{:?} is not one of {known}", truncate_with_ellipsis(self.latency_profile(), 40)))
    }

    pub(super) fn cgroup_refusal(self, release: Release) -> Option<Refusal> {
        if self.cgroup_arguments(release).is_some() {
            return None;
        }
        let rule =
            format!("{:?} is no cgroup mode of release {release}", truncate_with_ellipsis(self.cgroup_mode(), 40));
        self.refusal(CGROUP_MODE, rule)
    }

    /// Returns a refusal for each value that the release does not accept.
    pub fn refusals(self, release: Release) -> Vec<Refusal> {
        self.latency_refusal().into_iter().chain(self.cgroup_refusal(release)).collect()
    }

    /// Whether the controller ignores this config as an update of `old`. It does so when the latency profile jumps
    /// between the default and the slowest.
    pub fn is_ignored_after(self, old: NodeConfig<'_>) -> bool {
        matches!((old.latency_profile(), self.latency_profile()), ("" | "Default", SLOWEST) | (SLOWEST, "" | "Default"))
    }
}

/// Returns the kernel arguments of an existing config after the same build of the controller has updated it. `fresh`
/// are the arguments that a config made from scratch would have.
pub fn updated_arguments<'a>(existing: &[&'a str], fresh: &[&'a str], release: Release) -> Vec<&'a str> {
    // If the mode is the same, the existing arguments are right for this z-stream, which ours may not be.
    if fresh.first().is_some_and(|mode_argument| existing.contains(mode_argument)) {
        return existing.to_vec();
    }
    merged_arguments(existing, fresh, release)
}

/// Merges `fresh` arguments into those of an existing config, as the operator's `updateMachineConfigwithCgroup` does.
/// The config loses the arguments of the other cgroup mode, and keeps all others in their places.
pub fn merged_arguments<'a>(existing: &[&'a str], fresh: &[&'a str], release: Release) -> Vec<&'a str> {
    if fresh.is_empty() {
        return existing.to_vec();
    }
    let other_mode =
        if fresh == CGROUP_V1_ARGUMENTS { cgroup_v2_arguments(release) } else { CGROUP_V1_ARGUMENTS.to_vec() };
    let kept = existing.iter().filter(|argument| !other_mode.contains(argument));
    let added = fresh.iter().filter(|argument| !existing.contains(argument));
    kept.chain(added).copied().collect()
}
