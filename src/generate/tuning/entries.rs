//! This file reduces a profile to the values that reach `50-performance-<name>`, as [`ConfigValues`].
//!
//! Most of that config is scripts and units that are the same for every profile. They belong to the operator, and
//! mclens holds none of their text. A [`ConfigEntry`] is a file or unit that a profile adds, removes or fills in.

use base64::Engine;

use super::conditions::ProfileConditions;
use super::profile::PerformanceProfile;
use crate::generate::templates::string_map::{StringValues, fill_with_strings};
use crate::model::data_url::BASE64;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::payload::ReleasePayload;

pub const CRIO_RUNTIMES: &str = "/etc/crio/crio.conf.d/99-runtimes.conf";
pub const CRIO_PINNING: &str = "/etc/crio/crio.conf.d/99-workload-pinning.conf";
pub const KUBELET_PINNING: &str = "/etc/kubernetes/openshift-workload-pinning";
pub const MIXED_CPUS: &str = "/etc/kubernetes/openshift-workload-mixed-cpus";
const RPS_SCRIPT: &str = "/usr/local/bin/set-rps-mask.sh";
const RPS_MASK: &str = "/etc/sysctl.d/99-default-rps-mask.conf";
const RPS_RULES: &str = "/etc/udev/rules.d/99-netdev-physical-rps.rules";
const RPS_UNIT: &str = "update-rps@.service";
const OFFLINE_UNIT: &str = "set-cpus-offline.service";
pub(super) const HUGE_PAGES_UNIT_PREFIX: &str = "hugepages-allocation-";

/// The files and units that only some profiles get, beside the units for huge pages.
const OPTIONAL_NAMES: [&str; 8] =
    [RPS_SCRIPT, RPS_MASK, RPS_RULES, CRIO_PINNING, KUBELET_PINNING, MIXED_CPUS, RPS_UNIT, OFFLINE_UNIT];

/// All that a profile and its conditions decide in its MachineConfig. Equal values give equal configs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigValues {
    pub labels: String,
    pub kernel_type: &'static str,
    /// The files and then the units, each in the operator's order.
    pub entries: Vec<ConfigEntry>,
}

/// What a profile puts into CRI-O's `99-runtimes.conf`. The lists of CPUs are as the profile spells them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RuntimeValues {
    pub reserved_cpus: String,
    pub shared_cpus: Option<String>,
    pub uses_crun: bool,
    pub has_exec_cpu_affinity: bool,
}

/// A file or a unit that depends on the profile, with the values that it gets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ConfigEntry {
    RpsScript,
    Runtimes(RuntimeValues),
    /// The sysctl with this mask of the reserved CPUs.
    RpsMask(String),
    RpsRules,
    /// CRI-O's pinning to these CPUs.
    CrioPinning(String),
    /// The kubelet's pinning to these CPUs.
    KubeletPinning(String),
    MixedCpus,
    RpsUnit,
    HugePagesUnit {
        kilobytes: u64,
        node: i64,
        count: i64,
    },
    /// The unit that takes these CPUs offline. Each is spelt out.
    OfflineUnit(String),
}

impl ConfigValues {
    pub fn new(profile: PerformanceProfile<'_>, conditions: ProfileConditions, release: Release) -> Self {
        let reserved = profile.at("cpu.reserved").text();
        let has_rps = profile.has_rps(release);
        let has_virtual_rps_only = has_rps && !profile.has_rps_on_physical_devices();
        let mut entries = Vec::new();
        if has_rps {
            entries.push(ConfigEntry::RpsScript);
        }
        entries.push(ConfigEntry::Runtimes(RuntimeValues {
            reserved_cpus: reserved.to_owned(),
            shared_cpus: conditions.has_mixed_cpus.then(|| profile.at("cpu.shared").text().to_owned()),
            uses_crun: conditions.uses_crun,
            has_exec_cpu_affinity: profile.has_exec_cpu_affinity(release),
        }));
        if has_rps {
            entries.push(ConfigEntry::RpsMask(profile.cpus("reserved").map(|cpus| cpus.mask()).unwrap_or_default()));
        }
        if has_virtual_rps_only {
            entries.push(ConfigEntry::RpsRules);
        }
        if conditions.is_partitioned {
            entries.push(ConfigEntry::CrioPinning(reserved.to_owned()));
            entries.push(ConfigEntry::KubeletPinning(reserved.to_owned()));
        }
        if conditions.has_mixed_cpus {
            entries.push(ConfigEntry::MixedCpus);
        }
        if has_virtual_rps_only {
            entries.push(ConfigEntry::RpsUnit);
        }
        for pages in profile.huge_pages() {
            if let (Some(node), Some(kilobytes)) = (pages.node, pages.kilobytes()) {
                entries.push(ConfigEntry::HugePagesUnit { kilobytes, node, count: pages.count });
            }
        }
        if let Some(offlined) = profile.cpus("offlined") {
            entries.push(ConfigEntry::OfflineUnit(offlined.spelt_out()));
        }
        Self { labels: profile.config_labels().to_json(), kernel_type: profile.kernel_type(release), entries }
    }

    /// Returns the entry with this path or unit name.
    pub fn find(&self, name: &str) -> Option<&ConfigEntry> {
        self.entries.iter().find(|entry| entry.name() == name)
    }
}

/// Whether the file or unit of this name is one that only some profiles get.
pub(super) fn is_optional(name: &str) -> bool {
    OPTIONAL_NAMES.contains(&name) || name.starts_with(HUGE_PAGES_UNIT_PREFIX)
}

impl ConfigEntry {
    /// Returns the path of the file or the name of the unit.
    pub fn name(&self) -> String {
        let name = match self {
            Self::RpsScript => RPS_SCRIPT,
            Self::Runtimes(_) => CRIO_RUNTIMES,
            Self::RpsMask(_) => RPS_MASK,
            Self::RpsRules => RPS_RULES,
            Self::CrioPinning(_) => CRIO_PINNING,
            Self::KubeletPinning(_) => KUBELET_PINNING,
            Self::MixedCpus => MIXED_CPUS,
            Self::RpsUnit => RPS_UNIT,
            Self::OfflineUnit(_) => OFFLINE_UNIT,
            Self::HugePagesUnit { kilobytes, node, .. } => {
                return format!("{HUGE_PAGES_UNIT_PREFIX}{kilobytes}kB-NUMA{node}.service");
            }
        };
        name.to_owned()
    }

    pub fn is_unit(&self) -> bool {
        matches!(self, Self::RpsUnit | Self::HugePagesUnit { .. } | Self::OfflineUnit(_))
    }

    /// Returns the names of the entries that the operator writes after this one, as far as the first that every config
    /// has. A new entry goes in front of the first of these that is there, or else last.
    pub(super) fn successors(&self) -> &'static [&'static str] {
        const AFTER_RUNTIMES: &[&str] =
            &[RPS_MASK, RPS_RULES, CRIO_PINNING, KUBELET_PINNING, "/usr/local/bin/cpuset-configure.sh"];
        const AFTER_PAGES: &[&str] =
            &["cpuset-configure.service", OFFLINE_UNIT, "clear-irqbalance-banned-cpus.service"];
        match self {
            Self::RpsScript => &["/usr/local/bin/set-cpus-offline.sh", CRIO_RUNTIMES],
            Self::Runtimes(_) => AFTER_RUNTIMES,
            Self::RpsMask(_) => &AFTER_RUNTIMES[1..],
            Self::RpsRules => &AFTER_RUNTIMES[2..],
            Self::CrioPinning(_) => &AFTER_RUNTIMES[3..],
            Self::KubeletPinning(_) => &AFTER_RUNTIMES[4..],
            Self::MixedCpus => &[],
            Self::RpsUnit | Self::HugePagesUnit { .. } => AFTER_PAGES,
            Self::OfflineUnit(_) => &AFTER_PAGES[2..],
        }
    }

    /// Returns the text that the release's own template gives for the entry, if that is at hand.
    pub(super) fn text_from_asset(&self, payload: &ReleasePayload) -> Option<String> {
        let template = payload.tuning_assets.as_ref()?.files.get(self.asset()?)?;
        fill_with_strings(std::str::from_utf8(template).ok()?, &self.values())
    }

    /// Returns the asset from which the operator makes the entry, if mclens can fill that asset in.
    fn asset(&self) -> Option<&'static str> {
        match self {
            Self::RpsScript => Some("scripts/set-rps-mask.sh"),
            Self::RpsMask(_) => Some("configs/99-default-rps-mask.conf"),
            Self::RpsRules => Some("configs/99-netdev-physical-rps.rules"),
            Self::CrioPinning(_) => Some("configs/99-workload-pinning.conf"),
            Self::KubeletPinning(_) => Some("configs/openshift-workload-pinning"),
            Self::MixedCpus => Some("configs/openshift-workload-mixed-cpus"),
            Self::Runtimes(_) | Self::RpsUnit | Self::HugePagesUnit { .. } | Self::OfflineUnit(_) => None,
        }
    }

    /// Returns the values that the entry gets, under the names that the operator gives them.
    pub(super) fn values(&self) -> StringValues {
        match self {
            Self::RpsScript | Self::RpsRules | Self::RpsUnit => Vec::new(),
            Self::Runtimes(runtime) => {
                let mut values = vec![("ReservedCpus", runtime.reserved_cpus.clone())];
                if let Some(shared) = &runtime.shared_cpus {
                    values.push(("SharedCpus", shared.clone()));
                }
                if runtime.uses_crun {
                    values.push(("Runtime", "crun".to_owned()));
                }
                if runtime.has_exec_cpu_affinity {
                    values.push(("ExecCPUAffinity", "first".to_owned()));
                }
                values
            }
            Self::RpsMask(mask) => vec![("RPSMask", mask.clone())],
            Self::CrioPinning(cpus) | Self::KubeletPinning(cpus) => {
                vec![("Workload", "management".to_owned()), ("ReservedCpus", cpus.clone())]
            }
            Self::MixedCpus => vec![("ContainersLimit", "256".to_owned())],
            Self::HugePagesUnit { count, .. } => vec![("HUGEPAGES_COUNT", count.to_string())],
            Self::OfflineUnit(cpus) => vec![("OFFLINE_CPUS", cpus.clone())],
        }
    }

    /// Returns the Ignition entry with this text, in the form that the operator writes.
    pub(super) fn with_text(&self, text: &str) -> JsonTree {
        if !self.is_unit() {
            return file_entry(&self.name(), text);
        }
        let mut unit = JsonTree::map([("contents", text.into()), ("name", self.name().into())]);
        if *self != Self::RpsUnit {
            unit.set("enabled", true);
        }
        unit
    }
}

pub(super) fn data_url(text: &str) -> String {
    format!("data:text/plain;charset=utf-8;base64,{}", BASE64.encode(text))
}

pub(super) fn file_entry(path: &str, text: &str) -> JsonTree {
    let mode = if path.ends_with(".sh") { 0o700 } else { 0o644 };
    JsonTree::map([
        ("contents", JsonTree::map([("source", data_url(text).into()), ("verification", JsonTree::empty_map())])),
        ("group", JsonTree::empty_map()),
        ("mode", mode.into()),
        ("path", path.into()),
        ("user", JsonTree::empty_map()),
    ])
}

/// Returns a spec without files or units, with the empty fields that the operator's Go types write.
pub(super) fn empty_spec() -> JsonTree {
    let mut spec = JsonTree::map([
        ("baseOSExtensionsContainerImage", "".into()),
        ("extensions", JsonTree::default()),
        ("fips", false.into()),
        ("kernelArguments", JsonTree::default()),
        ("kernelType", "".into()),
        ("osImageURL", "".into()),
    ]);
    spec.set_at("config.ignition.version", "3.2.0");
    let ignition =
        ["ignition.config.replace.verification", "ignition.proxy", "ignition.security.tls", "ignition.timeouts"];
    for route in ignition.into_iter().chain(["passwd", "storage", "systemd"]) {
        spec.set_at(&format!("config.{route}"), JsonTree::empty_map());
    }
    spec
}
