//! Reads one KubeletConfig: what the operator refuses in it (`validateUserKubeletConfig`), which keys it drops, and the
//! files that it generates from it (`generateKubeletIgnFiles`).

use super::conf::{KubeletConf, is_zero};
use super::decode::{self, DroppedKey, join_route};
use super::schema::{FIELDS, KubeletField, KubeletFieldType};
use crate::generate::config;
use crate::model::names;
use crate::model::object::KubeObject;
use crate::model::paths;
use crate::model::pool::Pool;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tls::TlsSettings;
use crate::model::tree::JsonTree;
use crate::render::decode::wrong_type_fault;
use crate::render::refusal::{FieldFault, Refusal, RefusalKind};
use crate::render::renderer::Renderer;

pub const NODE_SIZING: &str = "/etc/node-sizing-enabled.env";
pub const LOG_LEVEL_DROP_IN: &str = "/etc/systemd/system/kubelet.service.d/20-logging.conf";

const SETTINGS: &str = "spec.kubeletConfig";
/// The settings that the operator refuses in a KubeletConfig, because it sets them itself.
const OPERATOR_OWNED_SETTINGS: [&str; 5] =
    ["cgroupDriver", "clusterDNS", "clusterDomain", "featureGates", "staticPodPath"];
/// A key of `systemReserved` that goes into the node-sizing file instead of `kubelet.conf`.
struct SizedResource {
    key: &'static str,
    variable: &'static str,
    default: &'static str,
}

const SIZED_RESOURCES: [SizedResource; 3] = [
    SizedResource { key: "memory", variable: "SYSTEM_RESERVED_MEMORY", default: "1Gi" },
    SizedResource { key: "cpu", variable: "SYSTEM_RESERVED_CPU", default: "500m" },
    SizedResource { key: "ephemeral-storage", variable: "SYSTEM_RESERVED_ES", default: "1Gi" },
];
const SYSTEM_ENFORCEMENT: [&str; 2] = ["system-reserved", "system-reserved-compressible"];
const PROTECT_KERNEL_DEFAULTS: &str = "protectKernelDefaults";
/// The settings that every release's template sets to something other than zero.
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

/// A KubeletConfig as the operator of one release decodes and validates it.
#[derive(Clone, Debug)]
pub struct KubeletSettings {
    pub object: KubeObject,
    pub dropped: Vec<DroppedKey>,
    /// What the operator refuses in the object, whatever the pool and the template.
    pub refusals: Vec<Refusal>,
    /// The decoded settings of `spec.kubeletConfig`.
    values: JsonTree,
    release: Release,
}

/// Returns the text of the node-sizing file, given `autoSizingReserved` and the user's `systemReserved`.
pub fn node_sizing_text(is_automatic: bool, reserved: &JsonTree) -> String {
    let mut text = format!("NODE_SIZING_ENABLED={is_automatic}\n");
    for SizedResource { key, variable, default } in SIZED_RESOURCES {
        let amount = reserved.get(key).non_empty().unwrap_or(default);
        text += &format!("{variable}={amount}\n");
    }
    text
}

impl KubeletSettings {
    pub fn read(object: &KubeObject, release: Release) -> Self {
        let decode::DecodedKubeletSettings { values, dropped, faults, .. } =
            decode::decode_settings(object.tree.at(SETTINGS), release);
        let mut settings = Self { object: object.clone(), dropped, refusals: Vec::new(), values, release };
        let mut all_faults = settings.spec_faults();
        for mut fault in faults.into_iter().chain(settings.setting_faults()) {
            fault.field = join_route(SETTINGS, &fault.field).trim_end_matches('.').to_owned();
            all_faults.push(fault);
        }
        settings.refusals = all_faults.into_iter().map(|fault| fault.in_object(object)).collect();
        settings
    }

    /// Returns the faults in the fields of `spec` that stand beside `kubeletConfig`.
    fn spec_faults(&self) -> Vec<FieldFault> {
        let spec = self.object.spec();
        let fault = |key: &str, rule: String| {
            FieldFault::new(RefusalKind::KubeletConfig, format!("spec.{key}"), spec.get(key).line, rule)
        };
        let mut faults = Vec::new();
        let least = if self.release.has(ReleaseFeature::KUBELET_LOG_LEVEL_ZERO) { 0 } else { 1 };
        if spec.has("logLevel") && !spec.get("logLevel").as_int().is_some_and(|level| (least..=10).contains(&level)) {
            faults.push(fault("logLevel", format!("must lie between {least} and 10")));
        }
        let sizing = spec.get("autoSizingReserved");
        let profile = spec.get("tlsSecurityProfile");
        if !sizing.is_null() && sizing.as_bool().is_none() {
            faults.push(fault("autoSizingReserved", wrong_type_fault(sizing, "true or false").rule));
        }
        if sizing.is_true() && !self.values.get("systemReserved").is_zero() {
            faults.push(fault("autoSizingReserved", "excludes systemReserved".to_owned()));
        }
        if !profile.is_null() && !profile.is_map() {
            faults.push(fault("tlsSecurityProfile", wrong_type_fault(profile, "a map").rule));
        }
        faults
    }

    /// Returns the faults in `spec.kubeletConfig` that decoding does not find. Their routes are relative to it.
    fn setting_faults(&self) -> Vec<FieldFault> {
        let mut forbidden: Vec<&str> =
            OPERATOR_OWNED_SETTINGS.into_iter().filter(|key| !self.values.get(key).is_zero()).collect();
        if self.release.has(ReleaseFeature::KUBELET_REFUSES_SWAP) {
            if self.values.has("failSwapOn") {
                forbidden.push("failSwapOn");
            }
            if !self.values.at("memorySwap.swapBehavior").is_zero() {
                forbidden.push("memorySwap.swapBehavior");
            }
        }
        let fault = |route| {
            FieldFault::new(
                RefusalKind::KubeletConfig,
                route,
                self.values.at(route).line,
                "may be set only by the operator",
            )
        };
        forbidden.into_iter().map(fault).chain(self.cgroup_fault(&self.values)).collect()
    }

    /// Returns a fault if `values` name two different cgroups for the system, in a release that forbids it.
    fn cgroup_fault(&self, values: &JsonTree) -> Option<FieldFault> {
        let reserved = values.get("systemReservedCgroup").non_empty()?;
        let system = values.get("systemCgroups").non_empty()?;
        if reserved == system || !self.release.has(ReleaseFeature::KUBELET_RECONCILES_SYSTEM_CGROUP) {
            return None;
        }
        let key = if self.values.has("systemCgroups") { "systemCgroups" } else { "systemReservedCgroup" };
        let rule = "systemReservedCgroup and systemCgroups, with the template's values, must be equal";
        Some(FieldFault::new(RefusalKind::KubeletConfig, key, self.values.get(key).line, rule))
    }

    /// Returns the route and value of each setting that is given. Each key of a map counts as a setting.
    pub fn given_values(&self) -> Vec<(String, &JsonTree)> {
        let mut found = Vec::new();
        visit_leaves(&self.values, FIELDS, "", &mut |route, tree, _| match tree.entries() {
            [] => found.push((route, tree)),
            entries => found.extend(entries.iter().map(|(key, item)| (join_route(&route, key), item))),
        });
        found
    }

    /// Returns the route and line of each zero (`0`, `false`, `""`, `0s`, `[]`) that fails to replace the template's
    /// value in the merge. Without the `template`, it returns only those that fail in every release.
    pub fn ignored_zeros(&self, template: Option<&KubeletConf>) -> Vec<(String, u32)> {
        let mut found = Vec::new();
        visit_leaves(&self.values, FIELDS, "", &mut |route, tree, kind| {
            let is_overruled = match template {
                Some(template) => !is_zero(template.at(&route), kind),
                None => ALWAYS_IN_TEMPLATE.contains(&&*route),
            };
            let is_honoured =
                route == PROTECT_KERNEL_DEFAULTS && self.disables_protect_kernel_defaults(Renderer::Cluster);
            if is_zero(tree, kind) && is_overruled && !is_honoured && !matches!(kind, KubeletFieldType::Map(_)) {
                found.push((route, tree.line));
            }
        });
        found
    }

    /// Whether the operator honours `protectKernelDefaults: false`, which the merge would ignore as a zero. It finds
    /// this setting by searching the JSON text, so spelling and spacing count.
    pub fn disables_protect_kernel_defaults(&self, renderer: Renderer) -> bool {
        let is_spaced = renderer == Renderer::Bootstrap && self.object.is_spaced_json;
        let text = self.object.tree.at(SETTINGS).to_json();
        self.release.has(ReleaseFeature::KUBELET_MAY_UNPROTECT_KERNEL_DEFAULTS)
            && !is_spaced
            && text.contains(&format!("\"{PROTECT_KERNEL_DEFAULTS}\":false"))
    }

    /// Returns the files of the generated config for `pool`, in order, with the settings merged into `base`.
    pub(super) fn files(
        &self,
        base: &KubeletConf,
        pool: &Pool,
        renderer: Renderer,
    ) -> Result<Vec<JsonTree>, Box<Refusal>> {
        if let Some(refusal) = self.refusals.first() {
            return Err(Box::new(refusal.clone()));
        }
        let refuse = |fault: FieldFault| Box::new(fault.below_field(SETTINGS).in_object(&self.object));
        if self.release.has(ReleaseFeature::KUBELET_STATIC_PODS_BY_POOL)
            && is_control_plane(pool)
            && let Some(path) = self.object.tree.at(SETTINGS).find("staticPodPath")
        {
            let rule = format!("may not be named for pool {}, which is a control plane's", pool.name());
            return Err(refuse(FieldFault::new(RefusalKind::KubeletConfig, "staticPodPath", path.line, rule)));
        }
        let conf = self.merged_into(base, renderer);
        if let Some(fault) = self.cgroup_fault(&conf.values) {
            return Err(refuse(fault));
        }
        let text = conf
            .text()
            .map_err(|error| refuse(FieldFault::new(RefusalKind::KubeletConfig, "", error.line, error.to_string())))?;
        let spec = self.object.spec();
        let reserved = self.values.get("systemReserved");
        let mut files = Vec::new();
        if spec.has("autoSizingReserved") || SIZED_RESOURCES.iter().any(|resource| reserved.has(resource.key)) {
            files.push(config::file_entry(
                NODE_SIZING,
                &node_sizing_text(spec.get("autoSizingReserved").is_true(), reserved),
            ));
        }
        if let Some(level) = spec.get("logLevel").as_int() {
            files.push(config::file_entry(
                LOG_LEVEL_DROP_IN,
                &format!("[Service]\nEnvironment=\"KUBELET_LOG_LEVEL={level}\"\n"),
            ));
        }
        files.push(config::file_entry(paths::KUBELET_CONF, &text));
        Ok(files)
    }

    fn merged_into(&self, base: &KubeletConf, renderer: Renderer) -> KubeletConf {
        let mut conf = base.clone();
        let mut values = self.values.clone();
        let profile = self.object.spec().get("tlsSecurityProfile");
        if profile.is_map() {
            conf.set_tls(&TlsSettings::from_profile(profile, self.release));
        }
        for SizedResource { key, .. } in SIZED_RESOURCES {
            values.remove_at(&format!("systemReserved.{key}"));
        }
        if self.disables_protect_kernel_defaults(renderer) {
            conf.values.remove(PROTECT_KERNEL_DEFAULTS);
        }
        conf.merge(&values);
        if self.release.has(ReleaseFeature::KUBELET_RECONCILES_SYSTEM_CGROUP) {
            reconcile_enforcement(&mut conf.values, &values);
        }
        conf
    }
}

/// Takes the template's enforcement of the system reservation out of `merged` where the user's settings rule it out.
/// The kubelet refuses a `systemReservedCgroup` beside reserved CPUs.
fn reconcile_enforcement(merged: &mut JsonTree, given: &JsonTree) {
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
        let entries = JsonTree::list(entries.into_iter().map(JsonTree::from));
        merged.set(ENFORCED, entries);
    }
}

fn is_control_plane(pool: &Pool) -> bool {
    let master_label = names::node_role_label("master");
    let selector = pool.object.spec().get("nodeSelector");
    let requires_label = |rule: &JsonTree| {
        rule.get("key").text() == master_label && matches!(rule.get("operator").text(), "Exists" | "In")
    };
    names::boots_from_bootstrap(pool.name())
        || selector.get("matchLabels").find(&master_label).is_some()
        || selector.get("matchExpressions").items().iter().any(requires_label)
}

/// Calls `visit` with the route, value and type of each given field that is not a record.
fn visit_leaves<'a>(
    values: &'a JsonTree,
    fields: &[KubeletField],
    route: &str,
    visit: &mut impl FnMut(String, &'a JsonTree, KubeletFieldType),
) {
    for field in fields {
        match (values.find(field.name), field.kind) {
            (Some(tree), KubeletFieldType::Record(inner)) => {
                visit_leaves(tree, inner, &join_route(route, field.name), visit)
            }
            (Some(tree), kind) => visit(join_route(route, field.name), tree, kind),
            (None, _) => {}
        }
    }
}
