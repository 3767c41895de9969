//! This file gives the advice for a drain that does not end. What a user may do about a pod depends on who owns it.

use super::commands::quote_name;
use super::{AdviceContext, RepairAdvice};
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;

/// What a pod that blocks a drain is for. The variants are ordered by the harm that a wrong step does, the worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum PodPurpose {
    /// The pod stands for a static pod of the control plane on its node, so that a budget can protect that one.
    ControlPlaneGuard,
    /// The pod holds a replica of the cluster's storage.
    Storage,
    VirtualMachine,
    /// An operator of the platform owns the pod, and would undo any change of its replicas or its budget.
    Platform,
    Workload,
}

/// A pod that a message names. Up to 4.6 the message lacks its namespace.
#[derive(Clone, Copy)]
struct BlockingPod<'a> {
    namespace: Option<&'a str>,
    name: &'a str,
}

impl<'a> BlockingPod<'a> {
    fn parse(pod: &'a str) -> Self {
        match pod.split_once('/') {
            Some((namespace, name)) => Self { namespace: Some(namespace), name },
            None => Self { namespace: None, name: pod },
        }
    }

    fn purpose(self) -> PodPurpose {
        let namespace = self.namespace.unwrap_or_default();
        let is_platform = namespace.starts_with("openshift-");
        let is_named_guard = is_platform && self.name.contains("-guard-");
        let is_storage_namespace = matches!(namespace, "openshift-storage" | "longhorn-system" | "portworx");
        if is_named_guard || namespace == "openshift-etcd" || self.name.starts_with("etcd-quorum-guard") {
            PodPurpose::ControlPlaneGuard
        } else if is_storage_namespace || self.name.starts_with("rook-ceph-") {
            PodPurpose::Storage
        } else if self.name.starts_with("virt-launcher-") {
            PodPurpose::VirtualMachine
        } else if is_platform {
            PodPurpose::Platform
        } else {
            PodPurpose::Workload
        }
    }
}

impl AdviceContext<'_> {
    /// Advises on a drain that a pod, its disruption budget or a webhook blocks.
    pub(super) fn advise_drain(&self) -> RepairAdvice {
        let pods = self.trouble.subject_names(FailureSubjectRole::Pod).into_iter().map(BlockingPod::parse);
        let Some(pod) = pods.min_by_key(|pod| pod.purpose()) else {
            return RepairAdvice::new(
                "find the pod that blocks the eviction in this log, or pass the log to mclens.",
                [self.drain_log_command(), self.oc("get pdb --all-namespaces")],
                "",
            );
        };
        let name = quote_name(pod.name);
        let describe = match pod.namespace {
            Some(namespace) => self.oc_in(namespace, &format!("describe pod {name}")),
            None => self.oc(&format!("get pod --all-namespaces -o wide --field-selector metadata.name={name}")),
        };
        match (self.trouble.class, pod.purpose()) {
            (FailureClass::DrainTerminating, _) => RepairAdvice::new(
                "check the pod's grace period, finalizers and volumes.",
                [describe],
                "Deleting it by force risks two writers on one volume.",
            ),
            (_, PodPurpose::VirtualMachine) => RepairAdvice::new(
                "the pod runs a virtual machine, which must migrate first. Wait for that, or find out why it cannot, or shut it down.",
                [describe, self.list_beside(pod, "events")],
                "Deleting the pod turns the virtual machine off.",
            ),
            (FailureClass::DrainWebhook, _) => RepairAdvice::new(
                "repair the webhook's service. Some webhooks refuse on purpose while they move the workload; wait for those.",
                [describe, self.oc("get validatingwebhookconfigurations,mutatingwebhookconfigurations")],
                "Removing the webhook drops the protection that it gives.",
            ),
            (_, PodPurpose::ControlPlaneGuard) => RepairAdvice::new(
                "this pod guards a part of the control plane. Its budget holds because the same part is not ready on another control-plane node. Find that one, and bring it back.",
                [self.list_beside(pod, "pods,pdb -o wide")],
                "Never delete the pod or bypass its budget: with one more member down, the cluster can lose its API or its etcd quorum.",
            ),
            (_, PodPurpose::Storage) => RepairAdvice::new(
                "this budget holds while another replica of the storage is down or still recovering. Bring that one back, or wait for it.",
                [self.list_beside(pod, "pods,pdb -o wide")],
                "Never delete the pod or bypass its budget: with one more replica down, the storage can lose quorum or data.",
            ),
            (_, PodPurpose::Platform) => RepairAdvice::new(
                "an operator owns this pod and its budget. Find out why another replica is not ready, or has no node to run on.",
                [describe, self.list_beside(pod, "pods,pdb -o wide")],
                "Deleting the pod is an outage of that part of the platform.",
            ),
            (_, PodPurpose::Workload) => RepairAdvice::new(
                "let the workload run on another node, with more replicas or room, or relax its disruption budget.",
                [describe, self.budget_command(pod)],
                "Deleting the pod, or relaxing its budget, is an outage of that workload. Never do so for a database or storage that needs a quorum.",
            ),
        }
    }

    /// The command that lists `resources` in the pod's namespace, or in all if that is unknown.
    fn list_beside(&self, pod: BlockingPod<'_>, resources: &str) -> String {
        match pod.namespace {
            Some(namespace) => self.oc_in(namespace, &format!("get {resources}")),
            None => self.oc(&format!("get {resources} --all-namespaces")),
        }
    }

    /// The command that edits the pod's budget if only one can be meant, and else one that lists the budgets.
    fn budget_command(&self, pod: BlockingPod<'_>) -> String {
        let budgets = self.trouble.culprits.iter().filter(|culprit| culprit.kind == "PodDisruptionBudget");
        let names = budgets.filter_map(|budget| budget.name.split_once('/'));
        let beside_pod: Vec<(&str, &str)> = names.filter(|(namespace, _)| pod.namespace == Some(namespace)).collect();
        match beside_pod.as_slice() {
            [(namespace, name)] => self.oc_in(namespace, &format!("edit pdb {}", quote_name(name))),
            _ => self.list_beside(pod, "pdb"),
        }
    }
}
