//! This file has the one table of the kinds from which other operators write MachineConfigs, or for which they drain or
//! reboot nodes.
//!
//! mclens does not simulate those operators. Each [`ForeignKind`] says only which settings of an object reach the nodes,
//! so that an edit of anything else is known to be harmless. Every row was confirmed in its operator's source.

use super::kind::{ObjectKind, split_api_version};
use super::object::KubeObject;
use super::tree::JsonTree;

/// A kind of another operator that can disrupt nodes.
pub struct ForeignKind {
    pub group: &'static str,
    pub name: &'static str,
    /// The operator that acts on the kind, as a sentence names it.
    pub operator: &'static str,
    /// Returns the settings of an object that reach the nodes, and none if it leaves them alone. The second argument is
    /// all objects at hand, since some kinds refer to each other.
    pub node_settings: fn(&JsonTree, &[&KubeObject]) -> Vec<JsonTree>,
    pub trigger: DisruptionTrigger,
    pub reach: NodeReach,
}

/// Which change to an object's node settings disrupts the nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DisruptionTrigger {
    /// The operator also undoes a setting that is taken away, which is as disruptive as making it.
    AnyChange,
    /// Only a new setting does. Taking one away leaves the nodes as they are.
    NewSetting,
}

/// The nodes that an object of a kind may disrupt.
#[derive(Clone, Copy)]
pub enum NodeReach {
    /// The object picks nodes by their names, labels or hardware, so they may be in any pool.
    AnyNode,
    /// The workers, or the masters of a cluster that has none.
    Workers,
    /// The nodes with the role that this function finds in the object, or any node if it finds none.
    Role(fn(&JsonTree) -> Option<&str>),
}

const COMPLIANCE_GROUP: &str = "compliance.openshift.io";
const SRIOV_GROUP: &str = "sriovnetwork.openshift.io";
const COMPLIANCE: &str = "the Compliance Operator";
const SRIOV: &str = "the SR-IOV Network Operator";
const LIFECYCLE_AGENT: &str = "the Lifecycle Agent";
const NVIDIA_GPU: &str = "the NVIDIA GPU Operator";

/// Describes a kind whose every change of a node setting may disrupt any node.
const fn row(
    group: &'static str,
    name: &'static str,
    operator: &'static str,
    node_settings: fn(&JsonTree, &[&KubeObject]) -> Vec<JsonTree>,
) -> ForeignKind {
    ForeignKind {
        group,
        name,
        operator,
        node_settings,
        trigger: DisruptionTrigger::AnyChange,
        reach: NodeReach::AnyNode,
    }
}

#[rustfmt::skip]
pub static FOREIGN_KINDS: [ForeignKind; 22] = [
    row("kataconfiguration.openshift.io", "KataConfig", "the sandboxed containers operator", kata_settings).reaching(NodeReach::Workers),
    row(SRIOV_GROUP, "SriovNetworkNodePolicy", SRIOV, |policy, _| spec_without(policy, &["excludeTopology"])),
    row(SRIOV_GROUP, "SriovNetworkPoolConfig", SRIOV, sriov_pool_settings),
    row(SRIOV_GROUP, "SriovOperatorConfig", SRIOV, sriov_service_settings),
    row(COMPLIANCE_GROUP, "ComplianceRemediation", COMPLIANCE, remediation_settings).reaching(NodeReach::Role(remediation_role)),
    row(COMPLIANCE_GROUP, "ScanSettingBinding", COMPLIANCE, auto_applied_profiles).never_undone(),
    row(COMPLIANCE_GROUP, "ScanSetting", COMPLIANCE, auto_applied_roles).never_undone(),
    row(COMPLIANCE_GROUP, "ComplianceSuite", COMPLIANCE, auto_applied_scans).never_undone(),
    row(COMPLIANCE_GROUP, "TailoredProfile", COMPLIANCE, auto_applied_tailoring).never_undone(),
    row("nodetopology.openshift.io", "NUMAResourcesOperator", "the NUMA Resources Operator", numa_node_groups),
    row("kmm.sigs.x-k8s.io", "BootModuleConfig", "Kernel Module Management", |config, _| spec_without(config, &[]))
        .reaching(NodeReach::Role(|config| config.at("spec.machineConfigPoolName").non_empty())),
    row("nodeobservability.olm.openshift.io", "NodeObservability", "the Node Observability Operator", crio_profiling_settings),
    row("operator.openshift.io", "HTTP01Proxy", "the cert-manager Operator", |proxy, _| spec_without(proxy, &[])),
    row("rhsyseng.github.io", "ClusterRelocation", "the Cluster Relocation Operator", relocation_settings),
    row("nodemaintenance.medik8s.io", "NodeMaintenance", "the Node Maintenance Operator", |maintenance, _| spec_without(maintenance, &["reason"]))
        .never_undone(),
    row("lca.openshift.io", "ImageBasedUpgrade", LIFECYCLE_AGENT, rebooting_stage).never_undone(),
    row("lca.openshift.io", "IPConfig", LIFECYCLE_AGENT, rebooting_stage).never_undone(),
    row("lcm.openshift.io", "ImageBasedGroupUpgrade", "the Topology Aware Lifecycle Manager", rebooting_actions).never_undone(),
    row("nvidia.com", "ClusterPolicy", NVIDIA_GPU, |policy, _| draining_gpu_driver(policy.at("spec.driver"))).never_undone(),
    row("nvidia.com", "NVIDIADriver", NVIDIA_GPU, |driver, _| draining_gpu_driver(driver.get("spec"))).never_undone(),
    row("mellanox.com", "NicClusterPolicy", "the NVIDIA Network Operator", draining_nic_driver).never_undone(),
    row("amd.com", "DeviceConfig", "the AMD GPU Operator", upgraded_amd_driver).never_undone(),
];

impl ForeignKind {
    const fn reaching(self, reach: NodeReach) -> Self {
        Self { reach, ..self }
    }

    const fn never_undone(self) -> Self {
        Self { trigger: DisruptionTrigger::NewSetting, ..self }
    }

    /// Returns the row for a document's group and kind, in whatever version.
    pub fn recognise(tree: &JsonTree) -> Option<&'static Self> {
        let (group, _version) = split_api_version(tree.get("apiVersion").text());
        let name = tree.get("kind").text();
        FOREIGN_KINDS.iter().find(|kind| kind.name == name && kind.group == group)
    }
}

/// Returns the entries of `map` that pass `is_wanted`. One with an empty value is left out, as it means the same as none.
fn pick_entries(map: &JsonTree, is_wanted: impl Fn(&str) -> bool) -> JsonTree {
    JsonTree::map(map.entries().iter().filter(|(key, value)| is_wanted(key) && !value.is_zero()).cloned())
}

/// Returns an object's spec as one setting, less the keys that do not reach a node.
fn spec_without(object: &JsonTree, harmless_keys: &[&str]) -> Vec<JsonTree> {
    vec![pick_entries(object.get("spec"), |key| !harmless_keys.contains(&key))]
}

/// Returns these keys of an object's spec as one setting.
fn spec_with_only(object: &JsonTree, keys: &[&str]) -> Vec<JsonTree> {
    vec![pick_entries(object.get("spec"), |key| keys.contains(&key))]
}

/// A KataConfig installs an extension. Any log level but the default becomes a ContainerRuntimeConfig.
fn kata_settings(config: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let has_default_level = config.at("spec.logLevel").text() == "info";
    spec_without(config, if has_default_level { &["logLevel"] } else { &[] })
}

/// Hardware offload is a MachineConfig, and the RDMA mode a kernel argument. Otherwise a pool only paces the drains.
fn sriov_pool_settings(config: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let mut settings = Vec::new();
    if !config.at("spec.ovsHardwareOffloadConfig.name").is_zero() {
        settings.extend(spec_with_only(config, &["ovsHardwareOffloadConfig"]));
    }
    if !config.at("spec.rdmaMode").is_zero() {
        settings.extend(spec_with_only(config, &["rdmaMode", "nodeSelector"]));
    }
    settings
}

/// In systemd mode a MachineConfig holds the operator's service, with the log level in it.
fn sriov_service_settings(config: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    if config.at("spec.configurationMode").text() != "systemd" {
        return Vec::new();
    }
    spec_with_only(config, &["logLevel"])
}

/// An applied remediation creates the object that it holds. A manifest usually leaves that object out, and then only
/// the rule's name tells what it is.
fn remediation_settings(remediation: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    const RULES_OF_OTHER_KINDS: [&str; 6] = [
        "-api-server-encryption-provider",
        "-audit-error-alert-exists",
        "-ingress-controller-tls-",
        "-oauth-or-oauthclient-",
        "-project-config-",
        "-project-template-",
    ];
    let object = remediation.at("spec.current.object");
    let name = remediation.at("metadata.name").text();
    let reaches_nodes = match object.get("kind").text() {
        "" => !RULES_OF_OTHER_KINDS.iter().any(|rule| name.contains(rule)),
        "APIServer" => object.get("spec").has("tlsSecurityProfile"),
        _ => ObjectKind::from_type_meta(object) != ObjectKind::Other,
    };
    if reaches_nodes && remediation.at("spec.apply").is_true() { vec![object.clone()] } else { Vec::new() }
}

/// The name of a node scan ends in the role that it scans.
fn remediation_role(remediation: &JsonTree) -> Option<&str> {
    let scan = remediation.at("metadata.labels").get("compliance.openshift.io/scan-name").non_empty()?;
    scan.rsplit_once('-').map(|(_, role)| role)
}

fn find_compliance_objects<'a>(objects: &'a [&KubeObject], kind: &'a str) -> impl Iterator<Item = &'a KubeObject> {
    let has_kind = move |object: &&KubeObject| {
        let (own_group, own_kind, ..) = object.identity();
        (own_group, own_kind) == (COMPLIANCE_GROUP, kind)
    };
    objects.iter().copied().filter(has_kind)
}

/// Returns the names of a binding's profiles, if its ScanSetting applies remediations. Of the settings that are not at
/// hand, only the operator's `default` is known not to.
fn auto_applied_profiles(binding: &JsonTree, objects: &[&KubeObject]) -> Vec<JsonTree> {
    let setting_name = binding.at("settingsRef.name").non_empty().unwrap_or("default");
    let setting = find_compliance_objects(objects, "ScanSetting").filter(|own| own.name() == setting_name).last();
    let applies = match setting {
        Some(setting) => setting.tree.get("autoApplyRemediations").is_true(),
        None => setting_name != "default",
    };
    if !applies {
        return Vec::new();
    }
    let profiles = binding.get("profiles").items().iter();
    profiles.map(|profile| JsonTree::list([profile.get("name").clone(), setting_name.into()])).collect()
}

fn auto_applied_roles(setting: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    list_if_auto_applied(setting, setting.get("roles"))
}

fn auto_applied_scans(suite: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let mut settings = list_if_auto_applied(suite.get("spec"), suite.at("spec.scans"));
    // This annotation applies the remediations once.
    let annotation = "compliance.openshift.io/apply-remediations";
    if suite.at("metadata.annotations").find(annotation).is_some() {
        settings.push(annotation.into());
    }
    settings
}

/// Returns the items of `list` and the switches that are on, if `switches` says that remediations are applied.
fn list_if_auto_applied(switches: &JsonTree, list: &JsonTree) -> Vec<JsonTree> {
    if !switches.get("autoApplyRemediations").is_true() {
        return Vec::new();
    }
    let mut settings = list.items().to_vec();
    for switch in ["autoApplyRemediations", "autoUpdateRemediations"] {
        if switches.get(switch).is_true() {
            settings.push(switch.into());
        }
    }
    settings
}

/// Returns the rules and values of a tailored profile, if a binding at hand applies its remediations.
fn auto_applied_tailoring(profile: &JsonTree, objects: &[&KubeObject]) -> Vec<JsonTree> {
    let bindings = find_compliance_objects(objects, "ScanSettingBinding");
    let mut applied = bindings.flat_map(|binding| auto_applied_profiles(&binding.tree, objects));
    if !applied.any(|names| names.items().first() == Some(profile.at("metadata.name"))) {
        return Vec::new();
    }
    spec_with_only(profile, &["extends", "enableRules", "disableRules", "manualRules", "setValues"])
}

/// Each group's pools may get a MachineConfig with an SELinux policy. The rest of a group configures a DaemonSet.
fn numa_node_groups(operator: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let groups = operator.at("spec.nodeGroups").items().iter();
    groups.map(|group| pick_entries(group, |key| key != "config")).collect()
}

fn crio_profiling_settings(observability: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    if observability.at("spec.type").text() != "crio-kubelet" {
        return Vec::new();
    }
    spec_with_only(observability, &["nodeSelector"])
}

/// These fields become MachineConfigs, a mirror set and the cluster's pull secret.
fn relocation_settings(relocation: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let mut settings = Vec::new();
    for key in ["sshKeys", "imageDigestMirrors", "pullSecretRef", "registryCert"] {
        if !relocation.get("spec").get(key).is_zero() {
            settings.extend(spec_with_only(relocation, &[key]));
        }
    }
    if relocation.at("spec.addInternalDNSEntries").is_true() {
        settings.extend(spec_with_only(relocation, &["domain"]));
    }
    settings
}

/// The stages of the Lifecycle Agent that boot another system. `Idle` and `Prep` leave the node running.
const REBOOTING_STAGES: [&str; 3] = ["Upgrade", "Rollback", "Config"];

fn rebooting_stage(object: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let stage = object.at("spec.stage");
    if REBOOTING_STAGES.contains(&stage.text()) { vec![stage.clone()] } else { Vec::new() }
}

/// Returns each rebooting action of a group upgrade, together with the clusters that it is for.
fn rebooting_actions(upgrade: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let clusters = pick_entries(upgrade.get("spec"), |key| key.starts_with("cluster"));
    let actions = upgrade.at("spec.plan").items().iter().flat_map(|step| step.get("actions").items());
    let rebooting = actions.filter(|action| REBOOTING_STAGES.contains(&action.text()));
    rebooting.map(|action| JsonTree::list([action.clone(), clusters.clone()])).collect()
}

/// Returns a driver's settings without those for how it is upgraded.
fn driver_settings(driver: &JsonTree) -> Vec<JsonTree> {
    vec![pick_entries(driver, |key| key != "upgradePolicy")]
}

/// A new GPU driver only evicts the pods that use a GPU, unless draining is turned on.
fn draining_gpu_driver(driver: &JsonTree) -> Vec<JsonTree> {
    if driver.at("upgradePolicy.drain.enable").is_true() { driver_settings(driver) } else { Vec::new() }
}

/// Here draining is on as soon as the policy has a `drain` section.
fn draining_nic_driver(policy: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let driver = policy.at("spec.ofedDriver");
    let drain = driver.at("upgradePolicy.drain");
    let may_drain = drain.is_map() && drain.get("enable").as_bool() != Some(false);
    if may_drain && driver.at("upgradePolicy.autoUpgrade").is_true() { driver_settings(driver) } else { Vec::new() }
}

/// With an upgrade policy, a new driver drains each node and by default reboots it.
fn upgraded_amd_driver(config: &JsonTree, _: &[&KubeObject]) -> Vec<JsonTree> {
    let driver = config.at("spec.driver");
    if driver.at("upgradePolicy.enable").is_true() { driver_settings(driver) } else { Vec::new() }
}
