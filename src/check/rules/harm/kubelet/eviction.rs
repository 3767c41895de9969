//! Validates the eviction thresholds, their grace periods, and the amounts that an eviction reclaims.

use super::validation::{KubeletProblems, KubeletValidation, parse_amount};
use crate::check::catalogue::{Rule, Severity};
use crate::content::secrets::InputTree;
use crate::model::duration;
use crate::model::release::ReleaseFeature;
use crate::model::spelling;
use crate::model::words::join_with_and;

const HARD: &str = "evictionHard";
const SOFT: &str = "evictionSoft";
const GRACE: &str = "evictionSoftGracePeriod";
const RECLAIM: &str = "evictionMinimumReclaim";
const MEMORY: &str = "memory.available";
/// The default hard threshold for `memory.available`, in bytes.
const DEFAULT_MEMORY: i64 = 100 << 20;
/// The eviction signals. The first four have hard thresholds by default.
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

pub fn validate(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    let conf = validation.conf;
    for setting in [HARD, SOFT, GRACE, RECLAIM] {
        for (signal, value) in conf.at(setting).entries() {
            let description = if !signal.is_among(SIGNALS) {
                let meant = signal.evaluate(|signal| spelling::closest_known_name(signal, SIGNALS));
                format!("is no eviction signal{}", meant.map(|meant| format!(" ({meant} is)")).unwrap_or_default())
            } else if signal.starts_with("containerfs.")
                && !validation.release.has(ReleaseFeature::CONTAINER_FILESYSTEM_SIGNALS)
            {
                format!("is no eviction signal of release {}", validation.release)
            } else if let Some(expected) = unmet_expectation(setting, value) {
                format!("is {value} and must be {expected}")
            } else if setting == SOFT
                && !is_switched_off(value)
                && conf.at(GRACE).entries().all(|(other, _)| other != signal)
            {
                format!("has no entry in {GRACE}")
            } else {
                continue;
            };
            problems.add_fatal(setting, description).at_key(signal);
        }
    }
    let lost_signals: Vec<&str> = SIGNALS[..4].iter().copied().filter(|signal| !conf.at(HARD).has(signal)).collect();
    if replaces_defaults(conf) && !lost_signals.is_empty() {
        let description = format!(
            "replaces all the default thresholds, so there is none left for {}",
            join_with_and(lost_signals, 4)
        );
        problems.add(Rule::RiskyKubeletSetting, HARD, description).severity = Severity::Note;
    }
}

/// Whether the file's `evictionHard` takes the place of all the default thresholds.
fn replaces_defaults(conf: InputTree<'_>) -> bool {
    !conf.at(HARD).is_zero() && !conf.at("mergeDefaultEvictionSettings").is_true()
}

/// Whether a threshold is one of the two that the kubelet treats as no threshold.
fn is_switched_off(value: InputTree<'_>) -> bool {
    value.text().is_among(["0%", "100%"])
}

/// Says what a value of `setting` must be, if `value` is not that.
fn unmet_expectation(setting: &str, value: InputTree<'_>) -> Option<&'static str> {
    // A number that does not parse counts as -1, which fails every test below.
    let parse_number = |number: &str| number.trim_end_matches('%').parse::<f64>().unwrap_or(-1.0);
    let percent = value.text().strip_suffix("%").map(|number| number.evaluate(parse_number));
    let amount = parse_amount(value).unwrap_or(-1);
    let (is_met, expected) = match (setting, percent) {
        (GRACE, _) => {
            (value.text().evaluate(duration::parse).is_some_and(|period| period >= 0), "a duration such as 1m30s")
        }
        (RECLAIM, Some(percent)) => (percent > 0.0, "a percentage above 0"),
        (RECLAIM, None) => (amount >= 0, "a percentage, or a quantity such as 500Mi"),
        (_, Some(percent)) => ((0.0..=100.0).contains(&percent), "between 0% and 100%"),
        (_, None) => (amount > 0, "a percentage, or a quantity above 0 such as 500Mi"),
    };
    if is_met { None } else { Some(expected) }
}

/// Returns the bytes that the hard threshold keeps from pods, or `None` if that depends on the node's size.
pub fn memory_held_back(conf: InputTree<'_>) -> Option<i64> {
    match conf.at(HARD).find(MEMORY) {
        None if replaces_defaults(conf) => Some(0),
        None => Some(DEFAULT_MEMORY),
        Some(value) if is_switched_off(value) => Some(0),
        Some(value) => parse_amount(value),
    }
}
