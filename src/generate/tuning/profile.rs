//! This file gives a typed view of a PerformanceProfile, and finds the pool that the tuning operator takes it to be for.

use crate::model::cpu_set::CpuSet;
use crate::model::kind::{ObjectKind, split_api_version};
use crate::model::names::{ROLE_LABEL, TEMPLATED_POOLS, node_role_label};
use crate::model::object::KubeObject;
use crate::model::pool::{LabelSelector, Pool};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::renderer::Renderer;

/// The annotation that holds, as JSON, settings for the KubeletConfig that is made from the profile.
pub const KUBELET_ANNOTATION: &str = "kubeletconfig.experimental";
pub const DRA_ANNOTATION: &str = "performance.openshift.io/dra-resource-management";
pub const IGNORE_CGROUPS_ANNOTATION: &str = "performance.openshift.io/ignore-cgroups-version";
pub const GENERATED_TUNED_PREFIX: &str = "openshift-node-performance-";

/// Linux supports no more CPUs than this. The bound keeps a mask or a spelt-out list of CPUs small.
const MOST_CPUS: u32 = 8192;

/// A view of a PerformanceProfile. It validates nothing, so a missing field reads as its default.
#[derive(Clone, Copy, Debug)]
pub struct PerformanceProfile<'a>(pub &'a KubeObject);

/// One entry of `spec.hugepages.pages`.
#[derive(Clone, Copy, Debug)]
pub struct HugePages<'a> {
    pub size: &'a str,
    pub count: i64,
    /// The NUMA node. Pages without one are allocated by kernel arguments, and the others by a unit.
    pub node: Option<i64>,
}

impl HugePages<'_> {
    /// Returns the size of one page in kilobytes, if it is written like `2M`.
    pub fn kilobytes(self) -> Option<u64> {
        let (number, unit) = self.size.split_at_checked(self.size.len().checked_sub(1)?)?;
        let factor = match unit {
            "k" | "K" => 1,
            "m" | "M" => 1 << 10,
            "g" | "G" => 1 << 20,
            _ => return None,
        };
        number.parse::<u64>().ok()?.checked_mul(factor)
    }
}

impl<'a> PerformanceProfile<'a> {
    pub fn all(objects: &'a [KubeObject]) -> impl Iterator<Item = Self> + Clone {
        objects.iter().filter(|object| object.kind == ObjectKind::PerformanceProfile).map(Self)
    }

    pub fn config_name(self) -> String {
        format!("50-performance-{}", self.0.name())
    }

    pub fn kubelet_config_name(self) -> String {
        format!("performance-{}", self.0.name())
    }

    /// Returns the name of the generated Tuned, which is also that of the TuneD profile which it recommends.
    pub fn tuned_name(self) -> String {
        format!("{GENERATED_TUNED_PREFIX}{}", self.0.name())
    }

    /// Returns the value at a route below `spec`.
    pub fn at(self, route: &str) -> &'a JsonTree {
        self.0.spec().at(route)
    }

    /// Whether `renderer` reads the profile. The bootstrap render skips the older API versions in silence.
    pub fn is_read_by(self, renderer: Renderer) -> bool {
        let (_, version) = split_api_version(self.0.tree.get("apiVersion").text());
        renderer == Renderer::Cluster || version == "v2"
    }

    pub fn is_paused(self) -> bool {
        self.switch("pause-reconcile") == "true"
    }

    /// Returns the value of the annotation `performance.openshift.io/<name>`.
    fn switch(self, name: &str) -> &'a str {
        self.0.annotation(&format!("performance.openshift.io/{name}")).unwrap_or_default()
    }

    /// Returns one of the lists under `spec.cpu`, unless it is absent or malformed.
    pub fn cpus(self, list: &str) -> Option<CpuSet> {
        CpuSet::parse(self.at("cpu").get(list).as_str()?).filter(|cpus| cpus.all_below(MOST_CPUS))
    }

    /// Whether the profile has all that its objects are made from. A patch or a template of a profile does not.
    pub fn is_complete(self) -> bool {
        let is_absent_or_valid = |list: &str| !self.at("cpu").has(list) || self.cpus(list).is_some();
        let has_valid_pages = |page: &JsonTree| {
            let is_absent_or_number = |key: &str| !page.has(key) || page.get(key).as_int().is_some();
            is_absent_or_number("count") && is_absent_or_number("node")
        };
        ["reserved", "isolated"].into_iter().all(|list| self.cpus(list).is_some())
            && ["offlined", "shared"].into_iter().all(is_absent_or_valid)
            && self.at("hugepages.pages").items().iter().all(has_valid_pages)
            && self.huge_pages().all(|pages| pages.kilobytes().is_some())
            && !self.at("nodeSelector").is_zero()
            && !self.0.is_policy_template()
    }

    pub fn huge_pages(self) -> impl Iterator<Item = HugePages<'a>> + Clone {
        self.at("hugepages.pages").items().iter().map(|page| HugePages {
            size: page.get("size").text(),
            count: page.get("count").as_int().unwrap_or(0),
            node: page.get("node").as_int(),
        })
    }

    /// Whether the real-time workload hint is on, as it is by default.
    pub fn has_real_time_hint(self) -> bool {
        self.at("workloadHints.realTime").as_bool() != Some(false)
    }

    pub fn has_hint(self, name: &str) -> bool {
        self.at("workloadHints").get(name).is_true()
    }

    pub fn asks_for_mixed_cpus(self) -> bool {
        self.has_hint("mixedCpus") && !self.at("cpu.shared").is_zero()
    }

    /// Whether the annotation hands CPUs and memory to dynamic resource allocation. It is read by Go's `ParseBool`.
    pub fn asks_for_dra(self) -> bool {
        matches!(self.0.annotation(DRA_ANNOTATION), Some("1" | "t" | "T" | "true" | "True" | "TRUE"))
    }

    pub fn ignores_cgroup_version(self) -> bool {
        self.0.annotation(IGNORE_CGROUPS_ANNOTATION) == Some("true")
    }

    /// Whether the nodes get receive packet steering, as the operator's `IsRpsEnabled` and its callers decide.
    pub fn has_rps(self, release: Release) -> bool {
        match self.switch("enable-rps") {
            "true" => true,
            value if !release.has(ReleaseFeature::RPS_FOLLOWS_REAL_TIME_HINT) => value == "enable",
            "false" if release.has(ReleaseFeature::RPS_CAN_BE_SWITCHED_OFF) => false,
            _ => self.has_real_time_hint(),
        }
    }

    pub fn has_rps_on_physical_devices(self) -> bool {
        self.switch("enable-physical-dev-rps") == "true"
    }

    pub fn has_exec_cpu_affinity(self, release: Release) -> bool {
        release.has(ReleaseFeature::EXEC_CPU_AFFINITY) && self.switch("exec-cpu-affinity") != "disable"
    }

    pub fn kernel_type(self, release: Release) -> &'static str {
        if self.at("realTimeKernel.enabled").is_true() {
            "realtime"
        } else if release.has(ReleaseFeature::PROFILE_KNOWS_ARM_PAGES) && self.at("kernelPageSize").text() == "64k" {
            "64k-pages"
        } else {
            "default"
        }
    }

    /// Returns the role in the node selector, which is the part of its key after the slash.
    pub fn node_role(self) -> Option<&'a str> {
        let (key, _) = self.at("nodeSelector").entries().first()?;
        key.split_once('/').map(|(_, role)| role)
    }

    /// Returns the labels of the generated MachineConfig, by which pools select it.
    pub fn config_labels(self) -> JsonTree {
        let given = self.at("machineConfigLabel");
        if given.is_map() {
            return given.clone();
        }
        JsonTree::map([(ROLE_LABEL, self.node_role().unwrap_or_default().into())])
    }

    /// Returns the pools whose node selector matches the profile's. The operator needs exactly one.
    pub fn matching_pools(self, pools: &[Pool], renderer: Renderer, release: Release) -> Vec<&Pool> {
        let node_labels = self.at("nodeSelector");
        let knows_stock_pools = renderer == Renderer::Cluster || release.has(ReleaseFeature::TUNING_KNOWS_STOCK_POOLS);
        let matches = |pool: &&Pool| {
            if is_stock_pool(pool) {
                return knows_stock_pools && node_labels.find(&node_role_label(pool.name())).is_some();
            }
            let selector = LabelSelector::parse(pool.object.spec().get("nodeSelector"));
            selector.is_ok_and(|selector| selector.matches(node_labels))
        };
        pools.iter().filter(matches).collect()
    }
}

/// Whether `pool` is one of the operator's own, and no manifest or dump spells out its node selector.
fn is_stock_pool(pool: &Pool) -> bool {
    TEMPLATED_POOLS.contains(&pool.name()) && !pool.object.spec().has("nodeSelector")
}

/// Returns the labels that the tuning operator sees on `pool`. On the bootstrap host a stock pool has only one.
pub fn pool_labels(pool: &Pool, renderer: Renderer) -> JsonTree {
    if renderer == Renderer::Bootstrap && is_stock_pool(pool) {
        return JsonTree::map([(
            format!("pools.operator.machineconfiguration.openshift.io/{}", pool.name()),
            "".into(),
        )]);
    }
    pool.object.labels().clone()
}

/// Returns the line of `field` in `object`, where `field` is a route or the key of an annotation.
pub fn line_of_field(object: &KubeObject, field: &str) -> u32 {
    let annotation = object.tree.at("metadata.annotations").find(field);
    annotation.map_or_else(|| object.tree.line_at(field), |annotation| annotation.line)
}
