//! One KubeletConfig: what the operator refuses in it, what it drops, and the files that it gives.

use super::conf::{KubeletConf, is_zero};
use super::read::{self, DroppedKey, join};
use super::schema::{FIELDS, Field, Type};
use crate::generate::made;
use crate::model::names;
use crate::model::object::Object;
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::{Feature, Release};
use crate::model::tls::Tls;
use crate::model::tree::Tree;
use crate::render::decode::wrong_type;
use crate::render::recipe::Renderer;
use crate::render::refusal::{Fault, Ground, Refusal};

pub const NODE_SIZING: &str = "/etc/node-sizing-enabled.env";
pub const LOG_LEVEL_DROP_IN: &str = "/etc/systemd/system/kubelet.service.d/20-logging.conf";

const SETTINGS: &str = "spec.kubeletConfig";
const OPERATORS_OWN: [&str; 5] = ["cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath"];
/// The keys of `systemReserved` that go into the node-sizing file, with their variables and defaults.
const SIZED: [(&str, &str, &str); 3] =
    [("memory", "MEMORY", "1Gi"), ("cpu", "CPU", "500m"), ("ephemeral-storage", "ES", "1Gi")];
const SYSTEM_ENFORCEMENT: [&str; 2] = ["system-reserved", "system-reserved-compressible"];
const PROTECTION: &str = "protectKernelDefaults";
/// What every release's template sets to something other than zero.
const ALWAYS_IN_TEMPLATE: [&str; 11] = [
    "cgroupRoot",
    "containerLogMaxSize",
    "kubeAPIBurst",
    "kubeAPIQPS",
    "maxPods",
    "nodeStatusReportFrequency",
    "nodeStatusUpdateFrequency",
    "podPidsLimit",
    "rotateCertificates",
    "serverTLSBootstrap",
    "systemCgroups",
];

#[derive(Clone, Debug)]
pub struct Settings {
    pub object: Object,
    pub dropped: Vec<DroppedKey>,
    /// Every broken rule that needs neither a pool nor a starting point.
    pub refusals: Vec<Refusal>,
    values: Tree,
    release: Release,
}

/// The node-sizing file, from the user's `systemReserved`.
pub fn node_sizing(is_automatic: bool, reserved: &Tree) -> String {
    let line = |(key, variable, default)| {
        format!("SYSTEM_RESERVED_{variable}={}\n", reserved.get(key).non_empty().unwrap_or(default))
    };
    format!("NODE_SIZING_ENABLED={is_automatic}\n{}", SIZED.map(line).concat())
}

impl Settings {
    pub fn read(object: &Object, release: Release) -> Self {
        let read::Reading { values, dropped, faults, .. } = read::read(object.tree.at(SETTINGS), release);
        let mut settings = Self { object: object.clone(), dropped, refusals: Vec::new(), values, release };
        let in_settings = faults.into_iter().chain(settings.setting_faults()).map(|mut fault| {
            fault.field = join(SETTINGS, &fault.field).trim_end_matches('.').to_owned();
            fault
        });
        settings.refusals =
            settings.spec_faults().into_iter().chain(in_settings).map(|fault| fault.of(object)).collect();
        settings
    }

    fn spec_faults(&self) -> Vec<Fault> {
        let spec = self.object.spec();
        let fault = |key: &str, rule: String| {
            Fault::new(Ground::KubeletConfig, format!("spec.{key}"), spec.get(key).line, rule)
        };
        let mut faults = Vec::new();
        let least = if self.release.has(Feature::KUBELET_LOG_LEVEL_ZERO) { 0 } else { 1 };
        if spec.has("logLevel") && !spec.get("logLevel").as_int().is_some_and(|level| (least..=10).contains(&level)) {
            faults.push(fault("logLevel", format!("must lie between {least} and 10")));
        }
        let (sizing, profile) = (spec.get("autoSizingReserved"), spec.get("tlsSecurityProfile"));
        if !sizing.is_null() && sizing.as_bool().is_none() {
            faults.push(fault("autoSizingReserved", wrong_type(sizing, "true or false").rule));
        }
        if sizing.is_true() && !self.values.get("systemReserved").is_zero() {
            faults.push(fault("autoSizingReserved", "excludes systemReserved".to_owned()));
        }
        if !profile.is_null() && !profile.is_map() {
            faults.push(fault("tlsSecurityProfile", wrong_type(profile, "a map").rule));
        }
        faults
    }

    fn setting_faults(&self) -> Vec<Fault> {
        let mut forbidden: Vec<&str> =
            OPERATORS_OWN.into_iter().filter(|key| !self.values.get(key).is_zero()).collect();
        if self.release.has(Feature::KUBELET_REFUSES_SWAP) {
            if self.values.has("failSwapOn") {
                forbidden.push("failSwapOn");
            }
            if !self.values.at("memorySwap.swapBehavior").is_zero() {
                forbidden.push("memorySwap.swapBehavior");
            }
        }
        let fault =
            |route| Fault::new(Ground::KubeletConfig, route, self.values.at(route).line, "is the operator's to set");
        forbidden.into_iter().map(fault).chain(self.cgroup_fault(&self.values)).collect()
    }

    fn cgroup_fault(&self, values: &Tree) -> Option<Fault> {
        let (reserved, system) =
            (values.get("systemReservedCgroup").non_empty()?, values.get("systemCgroups").non_empty()?);
        if reserved == system || !self.release.has(Feature::KUBELET_RECONCILES_SYSTEM_CGROUP) {
            return None;
        }
        let key = if self.values.has("systemCgroups") { "systemCgroups" } else { "systemReservedCgroup" };
        let rule = "systemReservedCgroup and systemCgroups, with the template's values, must be equal";
        Some(Fault::new(Ground::KubeletConfig, key, self.values.get(key).line, rule))
    }

    /// The routes of the settings that are given, down to a map's keys, with their values.
    pub fn given(&self) -> Vec<(String, &Tree)> {
        let mut found = Vec::new();
        leaves(&self.values, FIELDS, "", &mut |route, tree, _| match tree.entries() {
            [] => found.push((route, tree)),
            entries => found.extend(entries.iter().map(|(key, item)| (join(&route, key), item))),
        });
        found
    }

    /// The routes and lines of the zeros (`0`, `false`, `""`, `0s`, `[]`) that fail to replace the template's value.
    /// Without a starting point, only those that do so in every release.
    pub fn ignored_zeros(&self, start: Option<&KubeletConf>) -> Vec<(String, u32)> {
        let mut found = Vec::new();
        leaves(&self.values, FIELDS, "", &mut |route, tree, kind| {
            let is_overruled =
                start.map_or(ALWAYS_IN_TEMPLATE.contains(&&*route), |start| !is_zero(start.at(&route), kind));
            let is_honoured = route == PROTECTION && self.lifts_protection(Renderer::Cluster);
            if is_zero(tree, kind) && is_overruled && !is_honoured && !matches!(kind, Type::Map(_)) {
                found.push((route, tree.line));
            }
        });
        found
    }

    /// The operator finds this one zero by searching the JSON text, so spelling and spacing count.
    pub fn lifts_protection(&self, renderer: Renderer) -> bool {
        let is_spaced = renderer == Renderer::Bootstrap && self.object.is_spaced_json;
        let text = self.object.tree.at(SETTINGS).to_json();
        self.release.has(Feature::KUBELET_MAY_UNPROTECT_KERNEL_DEFAULTS)
            && !is_spaced
            && text.contains(&format!("\"{PROTECTION}\":false"))
    }

    /// The files of the config for `pool`, in order.
    pub(super) fn files(
        &self,
        start: &KubeletConf,
        pool: &Pool,
        renderer: Renderer,
    ) -> Result<Vec<Tree>, Box<Refusal>> {
        if let Some(refusal) = self.refusals.first() {
            return Err(Box::new(refusal.clone()));
        }
        let refuse = |fault: Fault| Box::new(fault.under(SETTINGS).of(&self.object));
        if self.release.has(Feature::KUBELET_STATIC_PODS_BY_POOL)
            && is_control_plane(pool)
            && let Some(path) = self.object.tree.at(SETTINGS).find("staticPodPath")
        {
            let rule = format!("may not be named for pool {}, which is a control plane's", pool.name());
            return Err(refuse(Fault::new(Ground::KubeletConfig, "staticPodPath", path.line, rule)));
        }
        let conf = self.applied_to(start, renderer);
        if let Some(fault) = self.cgroup_fault(&conf.values) {
            return Err(refuse(fault));
        }
        let text = conf
            .text()
            .map_err(|error| refuse(Fault::new(Ground::KubeletConfig, "", error.line, error.to_string())))?;
        let (spec, reserved) = (self.object.spec(), self.values.get("systemReserved"));
        let mut files = Vec::new();
        if spec.has("autoSizingReserved") || SIZED.iter().any(|(key, ..)| reserved.has(key)) {
            files.push(made::file(NODE_SIZING, &node_sizing(spec.get("autoSizingReserved").is_true(), reserved)));
        }
        if let Some(level) = spec.get("logLevel").as_int() {
            files.push(made::file(
                LOG_LEVEL_DROP_IN,
                &format!("[Service]\nEnvironment=\"KUBELET_LOG_LEVEL={level}\"\n"),
            ));
        }
        files.push(made::file(paths::KUBELET_CONF, &text));
        Ok(files)
    }

    fn applied_to(&self, start: &KubeletConf, renderer: Renderer) -> KubeletConf {
        let (mut conf, mut values) = (start.clone(), self.values.clone());
        let profile = self.object.spec().get("tlsSecurityProfile");
        if profile.is_map() {
            conf.set_tls(&Tls::of(profile, self.release));
        }
        for (key, ..) in SIZED {
            values.remove_at(&format!("systemReserved.{key}"));
        }
        if self.lifts_protection(renderer) {
            conf.values.remove(PROTECTION);
        }
        conf.merge(&values);
        if self.release.has(Feature::KUBELET_RECONCILES_SYSTEM_CGROUP) {
            reconcile_enforcement(&mut conf.values, &values);
        }
        conf
    }
}

/// The kubelet refuses a `systemReservedCgroup` beside reserved CPUs, so the operator takes the template's back.
fn reconcile_enforcement(merged: &mut Tree, given: &Tree) {
    const ENFORCED: &str = "enforceNodeAllocatable";
    let is_system = |entry: &str| SYSTEM_ENFORCEMENT.contains(&entry);
    let opts_out = !given.get(ENFORCED).is_zero() && !given.get(ENFORCED).strings().any(is_system);
    if opts_out && given.get("systemReservedCgroup").is_zero() {
        merged.remove("systemReservedCgroup");
    }
    if !merged.get("reservedSystemCPUs").is_zero() {
        merged.remove("systemReservedCgroup");
        let mut entries: Vec<&str> = merged.get(ENFORCED).strings().filter(|entry| !is_system(entry)).collect();
        if !entries.contains(&"pods") {
            entries.insert(0, "pods");
        }
        let entries = Tree::list(entries.into_iter().map(Tree::from));
        merged.set(ENFORCED, entries);
    }
}

fn is_control_plane(pool: &Pool) -> bool {
    const LABEL: &str = "node-role.kubernetes.io/master";
    let selector = pool.object.spec().get("nodeSelector");
    let requires_label =
        |rule: &Tree| rule.get("key").text() == LABEL && matches!(rule.get("operator").text(), "Exists" | "In");
    names::boots_from_bootstrap(pool.name())
        || selector.get("matchLabels").find(LABEL).is_some()
        || selector.get("matchExpressions").items().iter().any(requires_label)
}

fn leaves<'a>(values: &'a Tree, fields: &[Field], route: &str, visit: &mut impl FnMut(String, &'a Tree, Type)) {
    for field in fields {
        match (values.find(field.name), field.kind) {
            (Some(tree), Type::Record(inner)) => leaves(tree, inner, &join(route, field.name), visit),
            (Some(tree), kind) => visit(join(route, field.name), tree, kind),
            (None, _) => {}
        }
    }
}
