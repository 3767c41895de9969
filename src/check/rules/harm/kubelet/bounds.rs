//! Validates the kubelet settings whose values must lie in a range, come from a fixed set, or agree with one another.

use std::net::IpAddr;

use super::validation::{KubeletProblems, KubeletValidation, parse_amount};
use crate::content::secrets::InputTree;
use crate::model::pool::label_validation_error;
use crate::model::release::ReleaseFeature;
use crate::model::words::join_with_and;
use crate::model::{duration, paths, tls};

const SECOND: i64 = 1_000_000_000;
const UNBOUNDED: i64 = i64::MAX;
/// The integer settings, each with its least and greatest value. Where 0 is out of range, the operator never writes it,
/// so it means the default.
const RANGES: [(&str, i64, i64); 23] = [
    ("maxPods", 0, UNBOUNDED),
    ("podsPerCore", 0, UNBOUNDED),
    ("maxOpenFiles", 0, UNBOUNDED),
    ("kubeAPIQPS", 0, UNBOUNDED),
    ("kubeAPIBurst", 0, UNBOUNDED),
    ("eventRecordQPS", 0, UNBOUNDED),
    ("eventBurst", 0, UNBOUNDED),
    ("registryPullQPS", 0, UNBOUNDED),
    ("registryBurst", 0, UNBOUNDED),
    ("nodeLeaseDurationSeconds", 1, UNBOUNDED),
    ("nodeStatusMaxImages", -1, UNBOUNDED),
    ("maxParallelImagePulls", 1, UNBOUNDED),
    ("containerLogMaxFiles", 2, UNBOUNDED),
    ("containerLogMaxWorkers", 1, UNBOUNDED),
    ("imageGCHighThresholdPercent", 0, 100),
    ("imageGCLowThresholdPercent", 0, 100),
    ("oomScoreAdj", -1000, 1000),
    ("iptablesDropBit", 0, 31),
    ("iptablesMasqueradeBit", 0, 31),
    ("tracing.samplingRatePerMillion", 0, 1_000_000),
    ("port", 1, 65535),
    ("healthzPort", 0, 65535),
    ("readOnlyPort", 0, 65535),
];
/// The settings that take one of a fixed set of names.
const CHOICES: [(&str, &[&str]); 10] = [
    ("cpuManagerPolicy", &["none", "static"]),
    ("memoryManagerPolicy", &["None", "Static"]),
    ("topologyManagerPolicy", &["none", "best-effort", "restricted", "single-numa-node"]),
    ("topologyManagerScope", &["container", "pod"]),
    ("hairpinMode", &["none", "hairpin-veth", "promiscuous-bridge"]),
    ("tlsMinVersion", &["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"]),
    ("configMapAndSecretChangeDetectionStrategy", &["Get", "Cache", "Watch"]),
    ("authorization.mode", &["Webhook", "AlwaysAllow"]),
    ("logging.format", &["text", "json"]),
    (
        "imagePullCredentialsVerificationPolicy",
        &["NeverVerify", "NeverVerifyPreloadedImages", "NeverVerifyAllowlistedImages", "AlwaysVerify"],
    ),
];
/// The durations that have bounds, each with its least and greatest value.
const PERIODS: [(&str, &str, &str); 2] =
    [("cpuCFSQuotaPeriod", "1ms", "1s"), ("crashLoopBackOff.maxContainerRestartPeriod", "1s", "5m")];
const TAINT_EFFECTS: [&str; 4] = ["", "NoSchedule", "PreferNoSchedule", "NoExecute"];
/// `userNamespaces.idsPerPod` must be a multiple of this number.
const IDS_PER_POD: i64 = 65536;

pub fn validate(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    validate_numbers(validation, problems);
    validate_names(validation, problems);
    validate_taints(validation.conf, problems);
    validate_logging(validation, problems);
    validate_image_garbage_collection(validation, problems);
    validate_shutdown_periods(validation, problems);
}

fn validate_numbers(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    let conf = validation.conf;
    for (setting, least, most) in RANGES {
        if conf.at(setting).as_int().is_some_and(|number| !(least..=most).contains(&number)) {
            let range =
                if most == UNBOUNDED { format!("{least} or more") } else { format!("between {least} and {most}") };
            problems.add_fatal(setting, format!("is {} and must be {range}", conf.at(setting)));
        }
    }
    for (setting, least, most) in PERIODS {
        let range = duration::parse(least)..=duration::parse(most);
        if validation.nanoseconds(setting).is_some_and(|period| !range.contains(&Some(period))) {
            problems.add_fatal(setting, format!("is {} and must be between {least} and {most}", conf.at(setting)));
        }
    }
    for setting in ["syncFrequency", "logging.flushFrequency"] {
        if validation.nanoseconds(setting).is_some_and(i64::is_negative) {
            problems.add_fatal(setting, "is negative");
        }
    }
    let factor = conf.at("memoryThrottlingFactor").evaluate(|factor| factor.to_json().parse::<f64>().ok());
    if factor.is_some_and(|factor| factor <= 0.0 || factor > 1.0) {
        problems.add_fatal("memoryThrottlingFactor", "must be above 0, and 1 at most");
    }
    let is_invalid_id_count = |ids: i64| ids < IDS_PER_POD || ids % IDS_PER_POD != 0 || ids > u32::MAX.into();
    if conf.at("userNamespaces.idsPerPod").as_int().is_some_and(is_invalid_id_count) {
        problems
            .add_fatal("userNamespaces.idsPerPod", format!("must be a multiple of {IDS_PER_POD} that fits 32 bits"));
    }
    if conf.at("maxParallelImagePulls").as_int() > Some(1) && conf.at("serializeImagePulls").is_true() {
        problems.add_fatal("maxParallelImagePulls", "is above 1 although serializeImagePulls is true");
    }
    let masquerade_bit = conf.at("iptablesMasqueradeBit").as_int().unwrap_or(14);
    let drop_bit = conf.at("iptablesDropBit").as_int().unwrap_or(15);
    if masquerade_bit == drop_bit && validation.release.has(ReleaseFeature::IPTABLES_BITS_MUST_DIFFER) {
        problems.add_fatal("iptablesDropBit", "equals iptablesMasqueradeBit");
    }
    if conf.at("runOnce").is_true() {
        problems.add_fatal("runOnce", "is true");
    }
}

fn validate_names(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    let conf = validation.conf;
    let other_swap = if validation.release.has(ReleaseFeature::UNLIMITED_SWAP) { "UnlimitedSwap" } else { "NoSwap" };
    let swap_behaviors: &[&str] = &["LimitedSwap", other_swap];
    for (setting, choices) in CHOICES.into_iter().chain([("memorySwap.swapBehavior", swap_behaviors)]) {
        if conf.at(setting).non_empty().is_some_and(|name| !name.is_among(choices.iter().copied())) {
            problems
                .add_fatal(setting, format!("is {} and not one of {}", conf.at(setting), join_with_and(choices, 9)));
        }
    }
    if let Some(cipher) = conf.at("tlsCipherSuites").items().find(|name| !name.text().evaluate(tls::is_cipher)) {
        problems.add_fatal(
            "tlsCipherSuites",
            format!("holds {cipher}, which is not the IANA name of a cipher that Go has"),
        );
    }
    if conf.at("address").non_empty().is_some_and(|address| address.parse_with(str::parse::<IpAddr>).is_err()) {
        problems.add_fatal("address", "is no IP address");
    }
    if !conf.at("preloadedImagesVerificationAllowlist").is_zero()
        && conf.at("imagePullCredentialsVerificationPolicy").text() != "NeverVerifyAllowlistedImages"
    {
        problems.add_fatal("preloadedImagesVerificationAllowlist", "needs the policy NeverVerifyAllowlistedImages");
    }
}

fn validate_taints(conf: InputTree<'_>, problems: &mut KubeletProblems) {
    if let Some(fault) = conf.at("registerWithTaints").items().find_map(describe_invalid_taint) {
        problems.add_fatal("registerWithTaints", format!("has {fault}"));
    }
}

fn describe_invalid_taint(taint: InputTree<'_>) -> Option<String> {
    let effect = taint.get("effect");
    let is_no_label = taint.evaluate(|taint| {
        label_validation_error(taint.get("key").text(), taint.get("value").as_str().into_iter()).is_some()
    });
    if is_no_label {
        Some("a key or value that could be no label's".to_owned())
    } else if !effect.text().is_among(TAINT_EFFECTS) {
        Some(format!("the effect {effect}, which is none of {}", join_with_and(&TAINT_EFFECTS[1..], 3)))
    } else if taint.has("timeAdded") {
        Some("a timeAdded".to_owned())
    } else {
        None
    }
}

fn validate_logging(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    let conf = validation.conf;
    let size = conf.at("containerLogMaxSize");
    if !size.is_zero() && parse_amount(size).is_none() {
        problems.add_fatal("containerLogMaxSize", format!("is {size} and no quantity such as 50Mi"));
    }
    if validation.nanoseconds("containerLogMonitorInterval").is_some_and(|interval| interval < 3 * SECOND) {
        problems.add_fatal("containerLogMonitorInterval", "must be 3s or more");
    }
    if conf.at("enableSystemLogQuery").is_true() && conf.at("enableSystemLogHandler").as_bool() == Some(false) {
        problems.add_fatal("enableSystemLogHandler", "is false although enableSystemLogQuery is true");
    }
    let is_malformed = |path: &str| path != paths::clean(path) || !path.is_ascii();
    if conf.at("podLogsDir").non_empty().is_some_and(|path| path.evaluate(is_malformed)) {
        problems.add_fatal("podLogsDir", "is no absolute, normalised path in ASCII");
    }
    let modules: Vec<InputTree<'_>> = conf.at("logging.vmodule").items().collect();
    if !modules.is_empty() && conf.at("logging.format").text() == "json" {
        problems.add_fatal("logging.vmodule", "needs the text format");
    } else if modules.iter().any(|module| module.get("filePattern").is_zero()) {
        problems.add_fatal("logging.vmodule", "has an empty filePattern");
    }
}

fn validate_image_garbage_collection(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    const HIGH: &str = "imageGCHighThresholdPercent";
    const LOW: &str = "imageGCLowThresholdPercent";
    let conf = validation.conf;
    let low = conf.at(LOW).as_int().unwrap_or(80);
    let high = conf.at(HIGH).as_int().unwrap_or(85);
    if low >= high && conf.at(LOW).is_null() {
        problems.add_fatal(HIGH, format!("must lie above {LOW}, which is 80 by default"));
    } else if low >= high {
        let default = if conf.at(HIGH).is_null() { ", which is 85 by default" } else { "" };
        problems.add_fatal(LOW, format!("must lie below {HIGH}{default}"));
    }
    let minimum_age = validation.nanoseconds("imageMinimumGCAge").filter(|age| *age != 0).unwrap_or(120 * SECOND);
    let maximum_age = validation.nanoseconds("imageMaximumGCAge").unwrap_or(0);
    if maximum_age != 0 && maximum_age <= minimum_age.max(0) {
        problems.add_fatal("imageMaximumGCAge", "must exceed imageMinimumGCAge, which is 2m by default");
    }
}

fn validate_shutdown_periods(validation: &KubeletValidation<'_>, problems: &mut KubeletProblems) {
    const WHOLE: &str = "shutdownGracePeriod";
    const CRITICAL: &str = "shutdownGracePeriodCriticalPods";
    let whole = validation.nanoseconds(WHOLE).unwrap_or(0);
    let critical = validation.nanoseconds(CRITICAL).unwrap_or(0);
    for (setting, period) in [(WHOLE, whole), (CRITICAL, critical)] {
        if period != 0 && period < SECOND {
            problems.add_fatal(setting, "must be 0s, or 1s or more");
        }
    }
    if critical > whole.max(0) {
        problems.add_fatal(CRITICAL, format!("exceeds {WHOLE}, of which it is a part"));
    }
    if whole > 0 && !validation.conf.at("shutdownGracePeriodByPodPriority").is_zero() {
        problems.add_fatal(WHOLE, "excludes shutdownGracePeriodByPodPriority");
    }
}
