//! The ranges and names that the kubelet insists on.

use super::verdict::{Harms, shown};
use crate::check::catalogue::Rule;
use crate::generate::kubelet::KubeletConf;
use crate::model::duration;
use crate::model::quantity::Quantity;
use crate::model::words::listed;

const SECOND: i64 = 1_000_000_000;
const ANY: i64 = i64::MAX;
/// Where 0 is out of range, it is never written and so means the default.
const RANGES: [(&str, i64, i64); 21] = [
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
    ("healthzPort", 0, 65535),
    ("readOnlyPort", 0, 65535),
];
const CHOICES: [(&str, &[&str]); 7] = [
    ("cpuManagerPolicy", &["none", "static"]),
    ("memoryManagerPolicy", &["None", "Static"]),
    ("topologyManagerPolicy", &["none", "best-effort", "restricted", "single-numa-node"]),
    ("topologyManagerScope", &["container", "pod"]),
    ("hairpinMode", &["none", "hairpin-veth", "promiscuous-bridge"]),
    ("tlsMinVersion", &["VersionTLS10", "VersionTLS11", "VersionTLS12", "VersionTLS13"]),
    ("configMapAndSecretChangeDetectionStrategy", &["Get", "Cache", "Watch"]),
];
const NAMESPACED_SYSCTLS: [&str; 7] =
    ["kernel.shm", "kernel.msg", "kernel.sem", "kernel.domainname", "fs.mqueue.", "net.", "user."];

pub fn judge(conf: &KubeletConf, harms: &mut Harms) {
    for (setting, least, most) in RANGES {
        if conf.at(setting).as_int().is_some_and(|number| !(least..=most).contains(&number)) {
            let range = if most == ANY { format!("{least} or more") } else { format!("between {least} and {most}") };
            harms.fatal(setting, format!("is {} and must be {range}", shown(conf.at(setting))));
        }
    }
    for (setting, choices) in CHOICES {
        if conf.at(setting).non_empty().is_some_and(|name| !choices.contains(&name)) {
            harms.fatal(setting, format!("is {} and not one of {}", shown(conf.at(setting)), listed(choices, 9)));
        }
    }
    if conf.at("maxParallelImagePulls").as_int() > Some(1) && conf.at("serializeImagePulls").is_true() {
        harms.fatal("maxParallelImagePulls", "is above 1 although serializeImagePulls is true");
    }
    let is_namespaced = |name: &str| NAMESPACED_SYSCTLS.iter().any(|start| name.replace('/', ".").starts_with(start));
    if let Some(sysctl) = conf.at("allowedUnsafeSysctls").items().iter().find(|name| !is_namespaced(name.text())) {
        harms.fatal("allowedUnsafeSysctls", format!("holds {}, which is not namespaced", shown(sysctl)));
    }
    if let Some(cipher) = conf.at("tlsCipherSuites").items().iter().find(|name| !name.text().starts_with("TLS_")) {
        harms.fatal("tlsCipherSuites", format!("holds {}, which is no IANA name", shown(cipher)));
    }
    logs(conf, harms);
    image_collection(conf, harms);
    shutdown(conf, harms);
    if !matches!(nanoseconds(conf, "cpuCFSQuotaPeriod"), 0 | 100_000_000)
        && !conf.at("featureGates.CustomCPUCFSQuotaPeriod").is_true()
    {
        let problem = "is not 100ms, so the kubelet starts only with the feature gate CustomCPUCFSQuotaPeriod";
        harms.add(Rule::RiskyKubeletSetting, "cpuCFSQuotaPeriod", problem);
    }
}

/// 0 if it is not set.
fn nanoseconds(conf: &KubeletConf, setting: &str) -> i64 {
    duration::parse(conf.at(setting).text()).unwrap_or(0)
}

fn logs(conf: &KubeletConf, harms: &mut Harms) {
    let size = conf.at("containerLogMaxSize");
    if !size.is_zero() && Quantity::of(size).is_none() {
        harms.fatal("containerLogMaxSize", format!("is {} and no quantity such as 50Mi", shown(size)));
    }
    if !conf.at("containerLogMonitorInterval").is_zero()
        && nanoseconds(conf, "containerLogMonitorInterval") < 3 * SECOND
    {
        harms.fatal("containerLogMonitorInterval", "must be 3s or more");
    }
    if conf.at("enableSystemLogQuery").is_true() && conf.at("enableSystemLogHandler").as_bool() == Some(false) {
        harms.fatal("enableSystemLogHandler", "is false although enableSystemLogQuery is true");
    }
    if conf.at("podLogsDir").non_empty().is_some_and(|path| path != crate::model::paths::clean(path)) {
        harms.fatal("podLogsDir", "is no absolute, normalised path");
    }
}

fn image_collection(conf: &KubeletConf, harms: &mut Harms) {
    const HIGH: &str = "imageGCHighThresholdPercent";
    const LOW: &str = "imageGCLowThresholdPercent";
    let (low, high) = (conf.at(LOW).as_int().unwrap_or(80), conf.at(HIGH).as_int().unwrap_or(85));
    if low >= high && conf.at(LOW).is_null() {
        harms.fatal(HIGH, format!("must lie above {LOW}, which is 80 by default"));
    } else if low >= high {
        let default = if conf.at(HIGH).is_null() { ", which is 85 by default" } else { "" };
        harms.fatal(LOW, format!("must lie below {HIGH}{default}"));
    }
    let youngest = Some(nanoseconds(conf, "imageMinimumGCAge")).filter(|age| *age != 0).unwrap_or(120 * SECOND);
    let oldest = nanoseconds(conf, "imageMaximumGCAge");
    if youngest < 0 {
        harms.fatal("imageMinimumGCAge", "is negative");
    }
    if oldest != 0 && oldest <= youngest.max(0) {
        harms.fatal("imageMaximumGCAge", "must exceed imageMinimumGCAge, which is 2m by default");
    }
}

fn shutdown(conf: &KubeletConf, harms: &mut Harms) {
    const WHOLE: &str = "shutdownGracePeriod";
    const CRITICAL: &str = "shutdownGracePeriodCriticalPods";
    let (whole, critical) = (nanoseconds(conf, WHOLE), nanoseconds(conf, CRITICAL));
    for (setting, period) in [(WHOLE, whole), (CRITICAL, critical)] {
        if period != 0 && period < SECOND {
            harms.fatal(setting, "must be 0s, or 1s or more");
        }
    }
    if critical > whole.max(0) {
        harms.fatal(CRITICAL, format!("exceeds {WHOLE}, of which it is a part"));
    }
    if whole > 0 && !conf.at("shutdownGracePeriodByPodPriority").is_zero() {
        harms.fatal(WHOLE, "excludes shutdownGracePeriodByPodPriority");
    }
}
