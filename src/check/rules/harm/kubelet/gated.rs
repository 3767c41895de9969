//! Validates the settings that the kubelet accepts only in some releases, or behind a feature gate.

use super::verdict::{Harms, Subject};
use crate::check::catalogue::Rule;
use crate::check::scene::Scene;
use crate::model::gates::Gates;
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::release::Feature;
use crate::model::tree::Tree;

/// The settings that need a feature whenever they are given.
const GATED_SETTINGS: [(&str, Feature); 5] = [
    ("memorySwap.swapBehavior", Feature::SWAP_BEHAVIOR),
    ("crashLoopBackOff.maxContainerRestartPeriod", Feature::RESTART_BACK_OFF),
    ("imagePullCredentialsVerificationPolicy", Feature::VERIFIES_PULL_CREDENTIALS),
    ("preloadedImagesVerificationAllowlist", Feature::VERIFIES_PULL_CREDENTIALS),
    ("tracing", Feature::KUBELET_TRACING),
];
/// The default `cpuCFSQuotaPeriod` in nanoseconds. Only another value needs a feature.
const STOCK_QUOTA_PERIOD: i64 = 100_000_000;

/// The cluster's feature gates, which a KubeletConfig cannot set.
#[derive(Default)]
pub struct Gating {
    gates: Gates,
    /// A gate that they do not name is off.
    are_complete: bool,
}

impl Gating {
    pub fn of(scene: &Scene<'_>) -> Self {
        let objects = scene.state.objects();
        let gates = Gates::of(objects, scene.operator.version.as_deref());
        let is_at_hand = scene.install().is_some() || objects.named(Kind::FeatureGate, "cluster").is_some();
        Self { are_complete: is_at_hand && (gates.entry().is_map() || !gates.is_preview()), gates }
    }
}

pub fn judge(validation: &Subject<'_>, problems: &mut Harms) {
    let is_given = |value: &Tree| !value.is_zero() || value.is_map();
    for (setting, feature) in GATED_SETTINGS.into_iter().filter(|(setting, _)| is_given(validation.conf.at(setting))) {
        validation.require(feature, setting, None, problems);
    }
    if validation.nanoseconds("imageMaximumGCAge").is_some_and(|age| age != 0) {
        validation.require(Feature::IMAGE_MAXIMUM_AGE, "imageMaximumGCAge", None, problems);
    }
    if validation.nanoseconds("cpuCFSQuotaPeriod").is_some_and(|period| period != STOCK_QUOTA_PERIOD) {
        validation.require(Feature::CUSTOM_CPU_QUOTA_PERIOD, "cpuCFSQuotaPeriod", None, problems);
    }
}

impl Subject<'_> {
    /// Reports `setting`, or one `key` of it, unless the kubelet has `feature`. The problem is fatal only if the
    /// feature's gate is known to be off.
    pub(super) fn require(&self, feature: Feature, setting: &'static str, key: Option<&str>, problems: &mut Harms) {
        let release = self.release;
        let problem = match release.gate_of(feature) {
            None if release.has(feature) => return,
            None => problems.fatal(setting, format!("is not known to release {release}")),
            Some(gate) => {
                let stated = self.conf.at("featureGates").get(gate).as_bool().or(self.gating.gates.says(gate));
                match stated.or(self.gating.are_complete.then_some(false)) {
                    Some(true) => return,
                    Some(false) => problems.fatal(setting, format!("needs the feature gate {gate}, which is off")),
                    None => problems.add(
                        Rule::RiskyKubeletSetting,
                        setting,
                        format!("needs the feature gate {gate}, which is off by default; without it the kubelet does not start"),
                    ),
                }
            }
        };
        if let Some(key) = key {
            problem.at(key);
        }
    }
}
