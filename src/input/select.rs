//! Which files of a tree or archive are worth reading. A must-gather has thousands, and a few dozen matter.

use crate::model::config_data::{OPERATOR_NAMESPACE, USER_NAMESPACE};
use crate::model::kind::API_KINDS;
use crate::model::paths::{extension, file_name};

const DUMP_DIRECTORY: &str = "cluster-scoped-resources";

pub const MANIFEST_DIRECTORIES: [&str; 2] = ["manifests", "openshift"];

const NODE_FILES: [&str; 5] = [
    "mcs-machine-config-content.json",
    "ignition-machine-config-encapsulated.json",
    "ignition-machine-config-encapsulated.json.bak",
    "currentconfig",
    "mcd-currentconfig.json",
];

/// Parts of must-gathers, log bundles, sosreports and repositories that hold no objects of ours.
#[rustfmt::skip]
const FOREIGN_DIRECTORIES: [&str; 23] = [
    "audit_logs", "etcd_info", "host_service_logs", "network_logs", "monitoring", "static-pods", "insights-data",
    "ingress_controllers", "pod_network_connectivity_check", "machine_config_termination_logs", "journals", "containers",
    "pods", "unit-status", "rpm-ostree", "sos_commands", "sos_logs", "sos_reports", "sos_strings", "proc", "sys", "usr",
    "static-pod-resources",
];

const NEVER_ENTERED: [&str; 2] = [".git", "node_modules"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// Named on the command line: anything that it is not deserves a word.
    Named,
    /// Its place says that it holds objects, so it must parse.
    Expected,
    /// In `manifests/` or `openshift/`, where even a file that is no manifest is a fact.
    Manifest,
    /// Whatever its content says.
    Possible,
    /// Read on only if its first bytes show one of the operator's objects.
    Unlikely,
    /// A log of the daemon, the controller or the operator.
    Log,
    None,
}

pub fn has_manifest_extension(path: &str) -> bool {
    matches!(extension(path).to_ascii_lowercase().as_str(), "yaml" | "yml" | "json" | "ign")
}

pub fn is_entered(directory: &str) -> bool {
    !NEVER_ENTERED.contains(&directory)
}

fn segments(path: &str) -> impl DoubleEndedIterator<Item = &str> + Clone {
    path.split('/').filter(|segment| !matches!(*segment, "" | "."))
}

pub fn has_directory(path: &str, name: &str) -> bool {
    segments(path).rev().skip(1).any(|segment| segment == name)
}

pub fn is_in_dump(path: &str) -> bool {
    has_directory(path, DUMP_DIRECTORY) || namespaced(path).is_some()
}

/// Whether the file was copied from a node or from the bootstrap host's output.
pub fn is_on_host(path: &str) -> bool {
    NODE_FILES.contains(&file_name(path))
        || ["machine_config_ondisk", "mco-bootstrap"].iter().any(|name| has_directory(path, name))
        || path.contains("mcs/bootstrap/")
        || path.contains("bootstrap/mcs/")
}

/// The namespace and the rest of a path like `namespaces/<namespace>/<group>/…`.
fn namespaced(path: &str) -> Option<(&str, &str)> {
    let (namespace, rest) = path.split_once("/namespaces/")?.1.split_once('/')?;
    let group = rest.split_once('/').map(|(group, _)| group);
    let is_group = |group: &str| {
        group.contains('.') || matches!(group, "core" | "pods" | "apps" | "batch" | "policy" | "autoscaling")
    };
    group.is_some_and(is_group).then_some((namespace, rest))
}

/// Whether the file lies where a must-gather, a sosreport or a node keeps a log of one of the operator's pods.
pub fn is_operators_log(path: &str) -> bool {
    let name = file_name(path);
    // Rotated logs have a time after their extension, and those of a sosreport have no extension.
    let is_log = name.split('.').skip(1).any(|part| part == "log") || name.starts_with("oc_logs_");
    let programs = ["machine-config-daemon", "machine-config-controller-", "machine-config-operator-"];
    is_log && programs.iter().any(|program| path.contains(program)) && !has_directory(path, "kube-rbac-proxy")
        || node_of_log(path).is_some()
}

/// The node of a log that its daemon saved before a reboot.
pub fn node_of_log(path: &str) -> Option<&str> {
    Some(path.split_once("machine_config_termination_logs/")?.1.split_once('/')?.0)
}

/// The daemon's pod that a path names: a pod of a DaemonSet ends in five characters.
pub fn daemon_pod(path: &str) -> Option<&str> {
    const PREFIX: &str = "machine-config-daemon-";
    path.split(['/', '_', '.']).find(|part| part.strip_prefix(PREFIX).is_some_and(|rest| rest.len() == 5))
}

/// `path` begins with the name of the input itself.
pub fn interest(path: &str) -> Interest {
    let name = file_name(path);
    let is_structured = has_manifest_extension(path);
    let foreign = || match () {
        // A sosreport names a container's log after its id alone.
        () if is_operators_log(path) || name.starts_with("crictl_logs_") => Interest::Log,
        () if is_structured => Interest::Unlikely,
        // The sosreport plugin names each file after its command.
        () if name.starts_with("oc_")
            && ["machineconfig", "nodes", "clusterversion"].iter().any(|kind| name.contains(kind)) =>
        {
            Interest::Possible
        }
        () => Interest::None,
    };
    if name.starts_with("._") || name == ".openshift_install_state.json" || !segments(path).all(is_entered) {
        Interest::None
    } else if NODE_FILES.contains(&name) {
        Interest::Expected
    } else if name == "bootstrapconfigdiff" {
        Interest::Log
    } else if let Some((_, rest)) = path.split_once(&format!("{DUMP_DIRECTORY}/")) {
        if is_structured && is_wanted_resource(rest) {
            Interest::Expected
        } else if is_structured && !rest.contains("/machineconfignodes") {
            Interest::Unlikely
        } else {
            Interest::Possible
        }
    } else if let Some((namespace, rest)) = namespaced(path) {
        let holds_inputs = matches!(namespace, USER_NAMESPACE | "kube-system" | OPERATOR_NAMESPACE);
        let tells_of_updates = match (namespace, segments(rest).count()) {
            _ if rest.starts_with("policy/poddisruptionbudgets") => true,
            ("default" | OPERATOR_NAMESPACE, 2) => rest.starts_with("core/events."),
            (OPERATOR_NAMESPACE, 3) => daemon_pod(rest).is_some() && is_structured,
            _ => false,
        };
        if holds_inputs && rest.starts_with("core/configmaps") || tells_of_updates {
            Interest::Possible
        } else {
            foreign()
        }
    } else if segments(path)
        .rev()
        .skip(1)
        .take(segments(path).count().saturating_sub(2))
        .any(|segment| FOREIGN_DIRECTORIES.contains(&segment))
        && !is_manifest_path(path)
        || path.contains("/var/log/")
    {
        // A repository may have a folder of the same name.
        let may_be_manifest = matches!(extension(path), "yaml" | "yml" | "bu") || name == "Kustomization";
        if may_be_manifest && !path.contains("/var/log/") { Interest::Possible } else { foreign() }
    } else if is_manifest_path(path) {
        Interest::Manifest
    } else {
        Interest::Possible
    }
}

fn is_manifest_path(path: &str) -> bool {
    let is_node_pod = path.contains("etc/kubernetes/") || path.contains("sos_commands/");
    MANIFEST_DIRECTORIES.iter().any(|name| has_directory(path, name)) && !is_node_pod || path.contains("mcc/bootstrap/")
}

/// `rest` is `<group>/<plural>.yaml` or `<group>/<plural>/<name>.yaml`.
fn is_wanted_resource(rest: &str) -> bool {
    let mut parts = rest.split('/');
    let (group, plural) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let plural = plural.split('.').next().unwrap_or_default();
    let is_other_operator =
        plural == "clusteroperators" && parts.next().is_some_and(|name| !name.starts_with("machine-config"));
    !is_other_operator
        && API_KINDS
            .iter()
            .any(|api| api.plural == plural && (api.group == group || api.group.is_empty() && group == "core"))
}

/// Whether the start of a file declares one of the operator's objects, or a list of them.
pub fn declares_our_object(head: &[u8]) -> bool {
    let start = String::from_utf8_lossy(&head[..head.len().min(512)]).replace(['"', ' ', '\''], "");
    start.contains("apiVersion:machineconfiguration.openshift.io/v1") && !start.contains("ownerReferences")
        || start.contains("kind:MachineConfig\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_must_gather_is_mostly_skipped() {
        for (path, expected) in [
            ("cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigs/a.yaml", Interest::Expected),
            ("cluster-scoped-resources/config.openshift.io/proxies.yaml", Interest::Expected),
            ("cluster-scoped-resources/core/nodes/a.yaml", Interest::Expected),
            ("cluster-scoped-resources/rbac.authorization.k8s.io/clusterroles/a.yaml", Interest::Unlikely),
            ("machine_config_ondisk/a/mcs-machine-config-content.json", Interest::Expected),
            ("machine_config_ondisk/a/bootstrapconfigdiff", Interest::Log),
            ("namespaces/openshift-etcd/pods/etcd-0/etcd/etcd/logs/current.log", Interest::None),
            (
                "namespaces/openshift-machine-config-operator/pods/machine-config-daemon-x/a/a/logs/current.log",
                Interest::Log,
            ),
            ("namespaces/openshift/image.openshift.io/imagestreams.yaml", Interest::Unlikely),
            ("audit_logs/kube-apiserver/a-audit.log.gz", Interest::None),
        ] {
            assert_eq!(interest(&format!("gather/image/{path}")), expected, "{path}");
        }
        assert_eq!(interest("monitoring/a.yaml"), Interest::Possible);
    }
}
