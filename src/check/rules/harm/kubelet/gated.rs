//! Settings that the kubelet takes only in some releases, or behind a feature gate.

use super::verdict::{Harms, Subject};
use crate::check::catalogue::Rule;
use crate::check::scene::Scene;
use crate::model::gates::Gates;
use crate::model::kind::Kind;
use crate::model::object::Objects;
use crate::model::release::Feature;
use crate::model::tree::Tree;

const SETTINGS: [(&str, Feature); 5] = [
    ("memorySwap.swapBehavior", Feature::SWAP_BEHAVIOR),
    ("crashLoopBackOff.maxContainerRestartPeriod", Feature::RESTART_BACK_OFF),
    ("imagePullCredentialsVerificationPolicy", Feature::VERIFIES_PULL_CREDENTIALS),
    ("preloadedImagesVerificationAllowlist", Feature::VERIFIES_PULL_CREDENTIALS),
    ("tracing", Feature::KUBELET_TRACING),
];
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

pub fn judge(subject: &Subject<'_>, harms: &mut Harms) {
    let is_given = |value: &Tree| !value.is_zero() || value.is_map();
    for (setting, feature) in SETTINGS.into_iter().filter(|(setting, _)| is_given(subject.conf.at(setting))) {
        subject.require(feature, setting, None, harms);
    }
    if subject.nanoseconds("imageMaximumGCAge").is_some_and(|age| age != 0) {
        subject.require(Feature::IMAGE_MAXIMUM_AGE, "imageMaximumGCAge", None, harms);
    }
    if subject.nanoseconds("cpuCFSQuotaPeriod").is_some_and(|period| period != STOCK_QUOTA_PERIOD) {
        subject.require(Feature::CUSTOM_CPU_QUOTA_PERIOD, "cpuCFSQuotaPeriod", None, harms);
    }
}

impl Subject<'_> {
    /// Reports `setting`, or one `key` of it, unless the kubelet has `feature`. An error needs the gates to be known.
    pub(super) fn require(&self, feature: Feature, setting: &'static str, key: Option<&str>, harms: &mut Harms) {
        let release = self.release;
        let harm = match release.gate_of(feature) {
            None if release.has(feature) => return,
            None => harms.fatal(setting, format!("is not known to release {release}")),
            Some(gate) => {
                let stated = self.conf.at("featureGates").get(gate).as_bool().or(self.gating.gates.says(gate));
                match stated.or(self.gating.are_complete.then_some(false)) {
                    Some(true) => return,
                    Some(false) => harms.fatal(setting, format!("needs the feature gate {gate}, which is off")),
                    None => harms.add(
                        Rule::RiskyKubeletSetting,
                        setting,
                        format!("needs the feature gate {gate}, which is off by default; without it the kubelet does not start"),
                    ),
                }
            }
        };
        key.map(|key| harm.at(key));
    }
}
