//! Eviction thresholds, their grace periods and what they reclaim.

use super::verdict::{Harms, Subject, shown};
use crate::check::catalogue::{Rule, Severity};
use crate::generate::kubelet::KubeletConf;
use crate::model::duration;
use crate::model::quantity::Quantity;
use crate::model::release::Feature;
use crate::model::spelling;
use crate::model::tree::Tree;
use crate::model::words::listed;

const HARD: &str = "evictionHard";
const SOFT: &str = "evictionSoft";
const GRACE: &str = "evictionSoftGracePeriod";
const RECLAIM: &str = "evictionMinimumReclaim";
const MEMORY: &str = "memory.available";
const DEFAULT_MEMORY: i64 = 100 << 20;
/// The first four have hard thresholds by default.
const SIGNALS: [&str; 9] = [
    MEMORY,
    "nodefs.available",
    "nodefs.inodesFree",
    "imagefs.available",
    "imagefs.inodesFree",
    "containerfs.available",
    "containerfs.inodesFree",
    "allocatableMemory.available",
    "pid.available",
];

pub fn judge(subject: &Subject<'_>, harms: &mut Harms) {
    let conf = subject.conf;
    for setting in [HARD, SOFT, GRACE, RECLAIM] {
        for (signal, value) in conf.at(setting).entries() {
            let problem = if !SIGNALS.contains(&&**signal) {
                let meant = spelling::meant(signal, SIGNALS).map(|meant| format!(" ({meant} is)"));
                format!("is no eviction signal{}", meant.unwrap_or_default())
            } else if signal.starts_with("containerfs.") && !subject.release.has(Feature::CONTAINER_FILESYSTEM_SIGNALS)
            {
                format!("is no eviction signal of release {}", subject.release)
            } else if let Some(expected) = unmet(setting, value) {
                format!("is {} and must be {expected}", shown(value))
            } else if setting == SOFT && !is_switched_off(value) && conf.at(GRACE).find(signal).is_none() {
                format!("has no entry in {GRACE}")
            } else {
                continue;
            };
            harms.fatal(setting, problem).at(signal);
        }
    }
    let lost: Vec<&str> = SIGNALS[..4].iter().copied().filter(|signal| !conf.at(HARD).has(signal)).collect();
    if replaces_defaults(conf) && !lost.is_empty() {
        let problem = format!("replaces all the default thresholds, so there is none left for {}", listed(lost, 4));
        harms.add(Rule::RiskyKubeletSetting, HARD, problem).severity = Severity::Note;
    }
}

fn replaces_defaults(conf: &KubeletConf) -> bool {
    !conf.at(HARD).is_zero() && !conf.at("mergeDefaultEvictionSettings").is_true()
}

fn is_switched_off(value: &Tree) -> bool {
    matches!(value.text(), "0%" | "100%")
}

/// What the value should have been, if it is not.
fn unmet(setting: &str, value: &Tree) -> Option<&'static str> {
    let percent =
        value.text().strip_suffix('%').map(|number| number.trim_end_matches('%').parse::<f64>().unwrap_or(-1.0));
    let amount = Quantity::of(value).map_or(-1, |quantity| quantity.whole());
    let (is_met, expected) = match (setting, percent) {
        (GRACE, _) => (duration::parse(value.text()).is_some_and(|period| period >= 0), "a duration such as 1m30s"),
        (RECLAIM, Some(percent)) => (percent > 0.0, "a percentage above 0"),
        (RECLAIM, None) => (amount >= 0, "a percentage, or a quantity such as 500Mi"),
        (_, Some(percent)) => ((0.0..=100.0).contains(&percent), "between 0% and 100%"),
        (_, None) => (amount > 0, "a percentage, or a quantity above 0 such as 500Mi"),
    };
    if is_met { None } else { Some(expected) }
}

/// The bytes that the hard threshold keeps from pods. `None` if that depends on the node's size.
pub fn memory_held_back(conf: &KubeletConf) -> Option<i64> {
    match conf.at(HARD).find(MEMORY) {
        None if replaces_defaults(conf) => Some(0),
        None => Some(DEFAULT_MEMORY),
        Some(value) if is_switched_off(value) => Some(0),
        Some(value) => Quantity::of(value).map(|quantity| quantity.whole()),
    }
}
