//! The ranges and names that the kubelet insists on.

use std::net::IpAddr;

use super::verdict::{Harms, Subject, shown};
use crate::generate::kubelet::KubeletConf;
use crate::model::pool::label_problem;
use crate::model::quantity::Quantity;
use crate::model::release::Feature;
use crate::model::words::listed;
use crate::model::{duration, paths, tls};

const SECOND: i64 = 1_000_000_000;
const ANY: i64 = i64::MAX;
/// Where 0 is out of range, it is never written and so means the default.
const RANGES: [(&str, i64, i64); 23] = [
    ("maxPods", 0, ANY),
    ("podsPerCore", 0, ANY),
    ("maxOpenFiles", 0, ANY),
    ("kubeAPIQPS", 0, ANY),
    ("kubeAPIBurst", 0, ANY),
    ("eventRecordQPS", 0, ANY),
    ("eventBurst", 0, ANY),
    ("registryPullQPS", 0, ANY),
    ("registryBurst", 0, ANY),
    ("nodeLeaseDurationSeconds", 1, ANY),
    ("nodeStatusMaxImages", -1, ANY),
    ("maxParallelImagePulls", 1, ANY),
    ("containerLogMaxFiles", 2, ANY),
    ("containerLogMaxWorkers", 1, ANY),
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
/// From and to, as they are written.
const PERIODS: [(&str, &str, &str); 2] =
    [("cpuCFSQuotaPeriod", "1ms", "1s"), ("crashLoopBackOff.maxContainerRestartPeriod", "1s", "5m")];
const TAINT_EFFECTS: [&str; 4] = ["", "NoSchedule", "PreferNoSchedule", "NoExecute"];
const IDS_PER_POD: i64 = 65536;

pub fn judge(subject: &Subject<'_>, harms: &mut Harms) {
    ranges(subject, harms);
    names(subject, harms);
    taints(subject.conf, harms);
    logs(subject, harms);
    image_collection(subject, harms);
    shutdown(subject, harms);
}

fn ranges(subject: &Subject<'_>, harms: &mut Harms) {
    let conf = subject.conf;
    for (setting, least, most) in RANGES {
        if conf.at(setting).as_int().is_some_and(|number| !(least..=most).contains(&number)) {
            let range = if most == ANY { format!("{least} or more") } else { format!("between {least} and {most}") };
            harms.fatal(setting, format!("is {} and must be {range}", shown(conf.at(setting))));
        }
    }
    for (setting, least, most) in PERIODS {
        let range = duration::parse(least)..=duration::parse(most);
        if subject.nanoseconds(setting).is_some_and(|period| !range.contains(&Some(period))) {
            harms.fatal(setting, format!("is {} and must be between {least} and {most}", shown(conf.at(setting))));
        }
    }
    for setting in ["syncFrequency", "logging.flushFrequency"] {
        if subject.nanoseconds(setting).is_some_and(i64::is_negative) {
            harms.fatal(setting, "is negative");
        }
    }
    let factor = conf.at("memoryThrottlingFactor").to_json().parse::<f64>();
    if factor.is_ok_and(|factor| factor <= 0.0 || factor > 1.0) {
        harms.fatal("memoryThrottlingFactor", "must be above 0, and 1 at most");
    }
    let is_uneven = |ids: i64| ids < IDS_PER_POD || ids % IDS_PER_POD != 0 || ids > u32::MAX.into();
    if conf.at("userNamespaces.idsPerPod").as_int().is_some_and(is_uneven) {
        harms.fatal("userNamespaces.idsPerPod", format!("must be a multiple of {IDS_PER_POD} that fits 32 bits"));
    }
    if conf.at("maxParallelImagePulls").as_int() > Some(1) && conf.at("serializeImagePulls").is_true() {
        harms.fatal("maxParallelImagePulls", "is above 1 although serializeImagePulls is true");
    }
    let bits = [("iptablesMasqueradeBit", 14), ("iptablesDropBit", 15)];
    let [masquerade, drop] = bits.map(|(setting, default)| conf.at(setting).as_int().unwrap_or(default));
    if masquerade == drop && subject.release.has(Feature::IPTABLES_BITS_MUST_DIFFER) {
        harms.fatal("iptablesDropBit", "equals iptablesMasqueradeBit");
    }
    if conf.at("runOnce").is_true() {
        harms.fatal("runOnce", "is true");
    }
}

fn names(subject: &Subject<'_>, harms: &mut Harms) {
    let conf = subject.conf;
    let other_swap = if subject.release.has(Feature::UNLIMITED_SWAP) { "UnlimitedSwap" } else { "NoSwap" };
    for (setting, choices) in CHOICES.into_iter().chain([("memorySwap.swapBehavior", &["LimitedSwap", other_swap][..])])
    {
        if conf.at(setting).non_empty().is_some_and(|name| !choices.contains(&name)) {
            harms.fatal(setting, format!("is {} and not one of {}", shown(conf.at(setting)), listed(choices, 9)));
        }
    }
    if let Some(cipher) = conf.at("tlsCipherSuites").items().iter().find(|name| !tls::is_cipher(name.text())) {
        harms.fatal(
            "tlsCipherSuites",
            format!("holds {}, which is not the IANA name of a cipher that Go has", shown(cipher)),
        );
    }
    if conf.at("address").non_empty().is_some_and(|address| address.parse::<IpAddr>().is_err()) {
        harms.fatal("address", "is no IP address");
    }
    if !conf.at("preloadedImagesVerificationAllowlist").is_zero()
        && conf.at("imagePullCredentialsVerificationPolicy").text() != "NeverVerifyAllowlistedImages"
    {
        harms.fatal("preloadedImagesVerificationAllowlist", "needs the policy NeverVerifyAllowlistedImages");
    }
}

fn taints(conf: &KubeletConf, harms: &mut Harms) {
    let problem = conf.at("registerWithTaints").items().iter().find_map(|taint| {
        if label_problem(taint.get("key").text(), taint.get("value").as_str().into_iter()).is_some() {
            Some("a key or value that could be no label's".to_owned())
        } else if !TAINT_EFFECTS.contains(&taint.get("effect").text()) {
            Some(format!(
                "the effect {}, which is none of {}",
                shown(taint.get("effect")),
                listed(&TAINT_EFFECTS[1..], 3)
            ))
        } else {
            taint.has("timeAdded").then(|| "a timeAdded".to_owned())
        }
    });
    problem.map(|problem| harms.fatal("registerWithTaints", format!("has {problem}")));
}

fn logs(subject: &Subject<'_>, harms: &mut Harms) {
    let conf = subject.conf;
    let size = conf.at("containerLogMaxSize");
    if !size.is_zero() && Quantity::of(size).is_none() {
        harms.fatal("containerLogMaxSize", format!("is {} and no quantity such as 50Mi", shown(size)));
    }
    if subject.nanoseconds("containerLogMonitorInterval").is_some_and(|interval| interval < 3 * SECOND) {
        harms.fatal("containerLogMonitorInterval", "must be 3s or more");
    }
    if conf.at("enableSystemLogQuery").is_true() && conf.at("enableSystemLogHandler").as_bool() == Some(false) {
        harms.fatal("enableSystemLogHandler", "is false although enableSystemLogQuery is true");
    }
    if conf.at("podLogsDir").non_empty().is_some_and(|path| path != paths::clean(path) || !path.is_ascii()) {
        harms.fatal("podLogsDir", "is no absolute, normalised path in ASCII");
    }
    let modules = conf.at("logging.vmodule").items();
    if !modules.is_empty() && conf.at("logging.format").text() == "json" {
        harms.fatal("logging.vmodule", "needs the text format");
    } else if modules.iter().any(|module| module.get("filePattern").is_zero()) {
        harms.fatal("logging.vmodule", "has an empty filePattern");
    }
}

fn image_collection(subject: &Subject<'_>, harms: &mut Harms) {
    const HIGH: &str = "imageGCHighThresholdPercent";
    const LOW: &str = "imageGCLowThresholdPercent";
    let conf = subject.conf;
    let (low, high) = (conf.at(LOW).as_int().unwrap_or(80), conf.at(HIGH).as_int().unwrap_or(85));
    if low >= high && conf.at(LOW).is_null() {
        harms.fatal(HIGH, format!("must lie above {LOW}, which is 80 by default"));
    } else if low >= high {
        let default = if conf.at(HIGH).is_null() { ", which is 85 by default" } else { "" };
        harms.fatal(LOW, format!("must lie below {HIGH}{default}"));
    }
    let youngest = subject.nanoseconds("imageMinimumGCAge").filter(|age| *age != 0).unwrap_or(120 * SECOND);
    let oldest = subject.nanoseconds("imageMaximumGCAge").unwrap_or(0);
    if oldest != 0 && oldest <= youngest.max(0) {
        harms.fatal("imageMaximumGCAge", "must exceed imageMinimumGCAge, which is 2m by default");
    }
}

fn shutdown(subject: &Subject<'_>, harms: &mut Harms) {
    const WHOLE: &str = "shutdownGracePeriod";
    const CRITICAL: &str = "shutdownGracePeriodCriticalPods";
    let [whole, critical] = [WHOLE, CRITICAL].map(|setting| subject.nanoseconds(setting).unwrap_or(0));
    for (setting, period) in [(WHOLE, whole), (CRITICAL, critical)] {
        if period != 0 && period < SECOND {
            harms.fatal(setting, "must be 0s, or 1s or more");
        }
    }
    if critical > whole.max(0) {
        harms.fatal(CRITICAL, format!("exceeds {WHOLE}, of which it is a part"));
    }
    if whole > 0 && !subject.conf.at("shutdownGracePeriodByPodPriority").is_zero() {
        harms.fatal(WHOLE, "excludes shutdownGracePeriodByPodPriority");
    }
}
