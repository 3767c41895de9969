//! Validates the settings that the kubelet accepts only in some releases, or behind a feature gate.

use super::validation::{KubeletProblems, KubeletValidation};
use crate::check::catalogue::Rule;
use crate::check::context::RuleContext;
use crate::content::secrets::InputTree;
use crate::model::gates::FeatureGates;

use crate::model::release::ReleaseFeature;

/// The settings that need a feature whenever they are given.
const GATED_SETTINGS: [(&str, ReleaseFeature); 5] = [
    ("memorySwap.swapBehavior", ReleaseFeature::SWAP_BEHAVIOR),
    ("crashLoopBackOff.maxContainerRestartPeriod", ReleaseFeature::RESTART_BACK_OFF),
    ("imagePullCredentialsVerificationPolicy", ReleaseFeature::VERIFIES_PULL_CREDENTIALS),
    ("preloadedImagesVerificationAllowlist", ReleaseFeature::VERIFIES_PULL_CREDENTIALS),
    ("tracing", ReleaseFeature::KUBELET_TRACING),
];
/// The default `cpuCFSQuotaPeriod` in nanoseconds. Only another value needs a feature.
const STOCK_QUOTA_PERIOD: i64 = 100_000_000;

/// Returns the cluster's feature gates, which a KubeletConfig cannot set.
pub fn cluster_gates(context: &RuleContext<'_>) -> FeatureGates {
    let gates = FeatureGates::new(context.applied.objects(), context.release(), context.operator.version());
    if context.install().is_some() { gates.default_if_absent() } else { gates }
}

pub fn validate(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    let is_given = |value: InputTree<'_>| !value.is_zero() || value.is_map();
    for (setting, feature) in GATED_SETTINGS.into_iter().filter(|(setting, _)| is_given(validation.conf.at(setting))) {
        validation.require_feature(feature, setting, None, problems);
    }
    if validation.nanoseconds("imageMaximumGCAge").is_some_and(|age| age != 0) {
        validation.require_feature(ReleaseFeature::IMAGE_MAXIMUM_AGE, "imageMaximumGCAge", None, problems);
    }
    if validation.nanoseconds("cpuCFSQuotaPeriod").is_some_and(|period| period != STOCK_QUOTA_PERIOD) {
        validation.require_feature(ReleaseFeature::CUSTOM_CPU_QUOTA_PERIOD, "cpuCFSQuotaPeriod", None, problems);
    }
}

impl KubeletValidation<'_> {
    /// Reports `setting`, or one `key` of it, unless the kubelet has `feature`. The problem is fatal only if the
    /// feature's gate is known to be off.
    pub(super) fn require_feature(
        &self,
        feature: ReleaseFeature,
        setting: &'static str,
        key: Option<&str>,
        problems: &mut KubeletProblems,
    ) {
        let release = self.release;
        let problem = match release.feature_gate_for(feature) {
            None if release.has(feature) => return,
            None => problems.add_fatal(setting, format!("is not known to release {release}")),
            Some(gate) => match self.conf.at("featureGates").get(gate).as_bool().or(self.gates.is_on(gate)) {
                Some(true) => return,
                Some(false) => problems.add_fatal(setting, format!("needs the feature gate {gate}, which is off")),
                None => problems.add(
                    Rule::RiskyKubeletSetting,
                    setting,
                    format!(
                        "needs the feature gate {gate}, which is off by default; without it the kubelet does not start"
                    ),
                ),
            },
        };
        if let Some(key) = key {
            problem.at_key(key);
        }
    }
}
