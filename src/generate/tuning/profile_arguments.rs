//! This file says which kernel arguments a PerformanceProfile asks for, as the `[bootloader]` keys of the TuneD profile
//! that the operator generates. The keys have the operator's names, because a user's Tuned may replace them.
//!
//! The arguments are those for Intel, or for Arm where the nodes show it. AMD spells some of them differently, but
//! they change with the same fields.

use super::profile::PerformanceProfile;
use super::tuned_profile::TunedProfile;
use crate::model::release::{Release, ReleaseFeature};

/// The family of a pool's CPUs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CpuFamily {
    X86,
    Arm,
}

/// Returns the part of the generated TuneD profile that decides the kernel arguments.
pub fn generated_tuned_profile(profile: PerformanceProfile<'_>, family: CpuFamily, release: Release) -> TunedProfile {
    let has_vendor_profiles = release.has(ReleaseFeature::TUNED_VENDOR_PROFILES);
    let isolated = match profile.cpus("isolated") {
        Some(cpus) if has_vendor_profiles => cpus.normalised().to_string(),
        _ => profile.at("cpu.isolated").text().to_owned(),
    };
    let mut tuned = TunedProfile::default();
    tuned.add("main", "include", "openshift-node,cpu-partitioning");
    tuned.add("variables", "isolated_cores", isolated);
    let keys = if has_vendor_profiles { keys_by_vendor(profile, family) } else { keys_for_all_vendors(profile) };
    for (key, is_wanted, arguments) in keys {
        tuned.add("bootloader", &format!("cmdline_{key}"), if is_wanted { arguments } else { String::new() });
    }
    tuned
}

/// The end of a `cmdline_` key, whether this profile gets its arguments, and those arguments.
type ArgumentKey = (&'static str, bool, String);

const CPU_PARTITIONING: &str = "nohz=on rcu_nocbs=${isolated_cores} tuned.non_isolcpus=${not_isolated_cpumask} \
                                systemd.cpu_affinity=${not_isolated_cores_expanded}";
const IOMMU: &str = "intel_iommu=on iommu=pt";
const SHALLOW_C_STATES: &str = "processor.max_cstate=1 intel_idle.max_cstate=0";

fn keys_by_vendor(profile: PerformanceProfile<'_>, family: CpuFamily) -> Vec<ArgumentKey> {
    let is_x86 = family == CpuFamily::X86;
    let is_real_time = profile.has_real_time_hint();
    let is_high_power = is_x86 && profile.has_hint("highPowerConsumption");
    let p_state = if profile.has_hint("perPodPowerManagement") {
        "passive"
    } else if profile.0.spec().has("hardwareTuning") {
        "active"
    } else {
        "${f:intel_recommended_pstate}"
    };
    vec![
        ("cpu_part", true, CPU_PARTITIONING.to_owned()),
        ("iommu_intel", is_x86, IOMMU.to_owned()),
        ("isolation", true, isolation(profile)),
        ("realtime_nohzfull", is_real_time, "nohz_full=${isolated_cores}".to_owned()),
        ("realtime_intel", is_real_time && is_x86, "tsc=reliable".to_owned()),
        ("realtime_nosoftlookup", is_real_time, "nosoftlockup".to_owned()),
        ("realtime_intel_nmi", is_real_time && is_x86, "nmi_watchdog=0 mce=off".to_owned()),
        ("realtime_common", is_real_time, "skew_tick=1 rcutree.kthread_prio=11".to_owned()),
        ("power_performance_intel", is_high_power, SHALLOW_C_STATES.to_owned()),
        ("idle_poll_intel", is_high_power && is_real_time, "idle=poll".to_owned()),
        ("hugepages", true, huge_pages(profile)),
        ("pstate", is_x86, format!("intel_pstate={p_state}")),
        ("additionalArg", true, additional_arguments(profile)),
    ]
}

fn keys_for_all_vendors(profile: PerformanceProfile<'_>) -> Vec<ArgumentKey> {
    const REAL_TIME: &str = "nohz_full=${isolated_cores} tsc=reliable nosoftlockup nmi_watchdog=0 mce=off skew_tick=1 rcutree.kthread_prio=11";
    let is_real_time = profile.has_real_time_hint();
    let is_high_power = profile.has_hint("highPowerConsumption");
    let is_per_pod = profile.has_hint("perPodPowerManagement");
    let p_state = if is_per_pod { "passive" } else { "disable" };
    vec![
        ("cpu_part", true, format!("{CPU_PARTITIONING} {IOMMU}")),
        ("isolation", true, isolation(profile)),
        ("realtime", is_real_time, REAL_TIME.to_owned()),
        ("power_performance", is_high_power, SHALLOW_C_STATES.to_owned()),
        ("idle_poll", is_high_power && is_real_time, "idle=poll".to_owned()),
        ("hugepages", true, huge_pages(profile)),
        ("additionalArg", true, additional_arguments(profile)),
        ("pstate", is_per_pod || is_real_time, format!("intel_pstate={p_state}")),
    ]
}

fn isolation(profile: PerformanceProfile<'_>) -> String {
    let domain = if profile.at("cpu.balanceIsolated").as_bool() == Some(false) { "domain," } else { "" };
    format!("isolcpus={domain}managed_irq,${{isolated_cores}}")
}

fn huge_pages(profile: PerformanceProfile<'_>) -> String {
    let default_size = profile.at("hugepages.defaultHugepagesSize").non_empty();
    let mut arguments = Vec::new();
    if let Some(size) = default_size {
        arguments.push(format!("default_hugepagesz={size}"));
    }
    for pages in profile.huge_pages().filter(|pages| pages.node.is_none()) {
        arguments.push(format!("hugepagesz={} hugepages={}", pages.size, pages.count));
    }
    // A unit can allocate pages of another size than the default only if the kernel was told of that size.
    let mut small_pages = profile.huge_pages().filter(|pages| pages.size == "2M").peekable();
    if default_size == Some("1G") && small_pages.peek().is_some() && small_pages.all(|pages| pages.node.is_some()) {
        arguments.push("hugepagesz=2M hugepages=0".to_owned());
    }
    arguments.join(" ")
}

fn additional_arguments(profile: PerformanceProfile<'_>) -> String {
    let arguments: Vec<&str> = profile.at("additionalKernelArgs").strings().collect();
    format!("+{}", arguments.join(" "))
}
