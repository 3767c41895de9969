//! The rule for configs that turn IPv6 off.
//!
//! `ipv6.disable=1` takes IPv6 out of the kernel, which OVN-Kubernetes does not survive even in an IPv4 cluster. The
//! `disable_ipv6` settings only take the addresses away, which harms a cluster that uses them. A `modprobe.d` option
//! does nothing, since IPv6 is built into the kernel of RHCOS.

use super::NodeFiles;
use crate::check::catalogue::{Rule, Severity};
use crate::check::context::RuleContext;
use crate::check::finding::FindingList;
use crate::content::quotable;
use crate::content::secrets::{InputStr, InputTree};
use crate::model::controller_config::ControllerConfigSpec;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::ReleaseFeature;
use crate::model::tree::JsonTree;

const OVN_KUBERNETES: &str = "OVNKubernetes";
const KERNEL_SWITCH: &str = "ipv6.disable";
/// The kernel parameters and sysctls that take the IPv6 addresses from every interface.
const ADDRESS_SWITCHES: [&str; 3] =
    ["ipv6.disable_ipv6", "net.ipv6.conf.all.disable_ipv6", "net.ipv6.conf.default.disable_ipv6"];

/// What the inputs say about the cluster's network.
struct ClusterNetwork {
    /// The network plugin, such as `OVNKubernetes`.
    plugin: Option<String>,
    uses_ipv6: bool,
}

impl ClusterNetwork {
    fn from_inputs(context: &RuleContext<'_>) -> Self {
        let objects = context.applied.objects();
        let controller = ControllerConfigSpec::find(objects);
        let install_config = context.install_config_object();
        let mut settings: Vec<&JsonTree> = objects.with_kind(ObjectKind::Network).map(KubeObject::spec).collect();
        settings.extend(install_config.iter().map(|config| config.tree.get("networking")));
        settings.extend(controller.map(|spec| spec.0));
        let plugin = settings.iter().find_map(|tree| tree.get(ControllerConfigSpec::NETWORK_TYPE).non_empty());

        let mut service_networks = settings.iter().flat_map(|tree| tree.get("serviceNetwork").strings());
        let families = controller.map_or("", |spec| spec.0.get(ControllerConfigSpec::IP_FAMILIES).text());
        let uses_ipv6 = service_networks.any(|network| network.contains(':')) || !matches!(families, "" | "IPv4");
        Self { plugin: plugin.map(str::to_owned), uses_ipv6 }
    }
}

/// A kernel parameter or sysctl that bears on IPv6, and the place that sets it.
struct Ipv6Switch<'a> {
    name: &'static str,
    turns_off: bool,
    object: &'a KubeObject,
    line: u32,
    is_judged: bool,
}

impl<'a> Ipv6Switch<'a> {
    /// Reads `name=value`, as a kernel argument or a line of a sysctl file writes it.
    fn parse(setting: InputStr<'_>, object: &'a KubeObject, line: u32, is_judged: bool) -> Option<Self> {
        let (name, value) = setting.split_once(&['='])?;
        let name = name.map(|name| name.trim().trim_start_matches(['-', '+']).replace('/', "."));
        let name = name.borrowed().strip_prefix("sysctl.").unwrap_or(name.borrowed());
        let name = name.find_among(ADDRESS_SWITCHES.into_iter().chain([KERNEL_SWITCH]))?;
        let turns_off = value.evaluate(|value| value.trim().parse::<i64>().ok())? != 0;
        Some(Self { name, turns_off, object, line, is_judged })
    }
}

pub fn check(node: &NodeFiles<'_>, findings: &mut FindingList) {
    let mut switches = Vec::new();
    for source in node.sources {
        let is_judged = node.judges(&source.object);
        let converted = source.converted.kernel_arguments.iter().map(InputTree::from);
        for item in quotable::kernel_argument_items(source.spec()).chain(converted) {
            let arguments = item.text().split_whitespace();
            switches
                .extend(arguments.filter_map(|text| Ipv6Switch::parse(text, &source.object, item.line(), is_judged)));
        }
    }
    let sysctl_files = node.in_folder("/etc/sysctl.d").filter(|file| file.path.ends_with(".conf"));
    for file in sysctl_files.chain(node.files.get("/etc/sysctl.conf")) {
        for line in file.text().unwrap_or_default().borrowed().lines() {
            let switch = Ipv6Switch::parse(line, &file.entry.source, file.entry.line(), file.is_judged);
            switches.extend(switch.filter(|switch| switch.name.starts_with("net.")));
        }
    }
    report_switches(node.context, &switches, findings);
}

/// Checks the kernel arguments and sysctls of each PerformanceProfile and Tuned.
pub fn check_tuning_objects(context: &RuleContext<'_>, findings: &mut FindingList) {
    for object in &context.objects {
        let mut switches = Vec::new();
        if object.kind == ObjectKind::PerformanceProfile {
            for item in object.spec().get("additionalKernelArgs").items() {
                switches.extend(Ipv6Switch::parse(item.text().into(), object, item.line, true));
            }
        } else if object.kind == ObjectKind::Tuned {
            for data in object.spec().get("profile").items().iter().map(|profile| profile.get("data")) {
                let settings = data.text().lines().flat_map(settings_on_tuned_line);
                switches.extend(settings.filter_map(|text| Ipv6Switch::parse(text.into(), object, data.line, true)));
            }
        }
        report_switches(context, &switches, findings);
    }
}

/// Returns the kernel arguments on a `cmdline` line of a TuneD profile, and any other line as it is.
fn settings_on_tuned_line(line: &str) -> Vec<&str> {
    match line.split_once('=') {
        Some((key, arguments)) if key.trim().starts_with("cmdline") => {
            let removes_arguments = arguments.trim_start().starts_with('-');
            if removes_arguments { Vec::new() } else { arguments.split_whitespace().collect() }
        }
        _ => vec![line],
    }
}

/// Reports the switches that turn IPv6 off and that no later one turns on again.
fn report_switches(context: &RuleContext<'_>, switches: &[Ipv6Switch<'_>], findings: &mut FindingList) {
    for name in [KERNEL_SWITCH].into_iter().chain(ADDRESS_SWITCHES) {
        let Some(switch) = switches.iter().rfind(|switch| switch.name == name) else { continue };
        if !switch.turns_off || !switch.is_judged {
            continue;
        }
        let Some((severity, consequence)) = judge_switch(context, name) else { continue };
        let field = if name == KERNEL_SWITCH { KERNEL_SWITCH } else { "disable_ipv6" };
        let message = format!("{name}=1 {consequence}");
        findings.on_line(Rule::Ipv6Disabled, switch.object, field, switch.line, message).severity(severity);
    }
}

/// Returns how grave it is to turn the switch `name` on in this cluster, and why. `None` means that it does no harm.
fn judge_switch(context: &RuleContext<'_>, name: &str) -> Option<(Severity, &'static str)> {
    let network = ClusterNetwork::from_inputs(context);
    if name != KERNEL_SWITCH {
        return Some(if network.uses_ipv6 {
            (Severity::Warning, "takes the IPv6 addresses from the nodes' interfaces, although this cluster uses IPv6")
        } else {
            (
                Severity::Note,
                "takes the IPv6 addresses from the nodes' interfaces, which breaks a dual-stack or IPv6 cluster",
            )
        });
    }
    if network.uses_ipv6 {
        return Some((Severity::Error, "turns IPv6 off in the kernel, although this cluster uses IPv6"));
    }
    let consequence = match network.plugin.as_deref() {
        Some(OVN_KUBERNETES) => {
            "turns IPv6 off in the kernel. This cluster's OVN-Kubernetes needs it even with IPv4 alone, so its pods crash and the node stays NotReady"
        }
        None if !context.lacks(ReleaseFeature::OVN_IS_DEFAULT_NETWORK) => {
            "turns IPv6 off in the kernel. OVN-Kubernetes, the default network plugin, needs it even with IPv4 alone, so its pods crash and the node stays NotReady"
        }
        _ => return None,
    };
    Some((Severity::Warning, consequence))
}
