//! Advice on drains, nodes that are down, sources and the rollout itself.

use super::{Advice, OC, Patient, word};
use crate::logs::message::class::Class;
use crate::logs::message::subject::Role;

impl Patient<'_> {
    pub(super) fn drain(&self) -> Advice {
        let pods = self.trouble.names(Role::Pod);
        // These namespaces are the platform's own, and their budgets guard a quorum.
        let guards_quorum = |pod: &&str| {
            ["openshift-etcd/", "openshift-storage/", "openshift-machine-config-operator/etcd-quorum-guard"]
                .iter()
                .any(|start| pod.starts_with(start))
        };
        let guard = pods.iter().find(|pod| guards_quorum(pod));
        let Some(first) = guard.or(pods.first()) else {
            let budgets = "oc get pdb --all-namespaces".to_owned();
            return Advice::new(
                "find the pod that blocks the eviction in this log, or pass the log to mclens.",
                [self.drain_log(), budgets],
                "",
            );
        };
        let (namespace, pod) = first.split_once('/').unwrap_or(("NAMESPACE", first));
        let oc = format!("oc -n {}", word(namespace));
        let describe = format!("{oc} describe pod {}", word(pod));
        match self.trouble.class {
            Class::DrainWebhook => Advice::new(
                "repair the webhook's service. Some refuse on purpose while they move the workload; wait for those.",
                [describe, "oc get validatingwebhookconfigurations,mutatingwebhookconfigurations".to_owned()],
                "Removing the webhook drops the protection that it gives.",
            ),
            Class::DrainTerminating => Advice::new(
                "check the pod's grace period, finalizers and volumes.",
                [describe],
                "Deleting it by force risks two writers on one volume.",
            ),
            _ if guard.is_some() => Advice::new(
                "this budget guards the quorum of etcd or of the storage, so another member is down. Bring that one back.",
                [format!("{oc} get pods,pdb -o wide")],
                "Never delete the pod or bypass its budget: with one more member down, quorum is lost.",
            ),
            _ => {
                let budget = self.culprit("PodDisruptionBudget").and_then(|budget| budget.name.split_once('/'));
                let relax = budget.map_or_else(
                    || format!("{oc} get pdb"),
                    |(namespace, name)| format!("oc -n {} edit pdb {}", word(namespace), word(name)),
                );
                Advice::new(
                    "let the workload run on another node, with more replicas or room, or relax its disruption budget.",
                    [describe, relax],
                    "Deleting the pod, or relaxing its budget, is an outage of that workload. Never do so for etcd or storage.",
                )
            }
        }
    }

    pub(super) fn node_down(&self) -> Advice {
        let pause = format!("oc patch mcp {} --type merge -p '{{\"spec\":{{\"paused\":true}}}}'", self.pool);
        let advice = match (self.status, &self.trouble.update) {
            (_, Some(update)) => Advice::new(
                "the update is the first suspect. Pause the pool, read the node's console, and withdraw the change if it is at fault.",
                [pause, format!("mclens diff {} {} {}", word(&update.from), word(&update.to), self.within())],
                "Unpaused, the pool takes the same change to the next node once this one is back or gone.",
            ),
            (Some(_), None) => Advice::new(
                "bring the node back, from its console or its machine; the rollout then goes on by itself. No update was under way on it.",
                [format!("oc describe node {}", self.node)],
                "",
            ),
            (None, None) => Advice::new(
                "confirm that a node is NotReady, and bring it back. If it went down in an update, that change is the first suspect.",
                ["oc get nodes".to_owned(), "mclens explain --cluster".to_owned()],
                "",
            ),
        };
        match self.is_control_plane() {
            Some(false) => advice,
            Some(true) => advice.with_risk("It is a member of etcd: reboot no other control-plane node, or quorum is lost. If it is beyond repair, replace its etcd member; removing the Node is not enough."),
            None => advice.with_risk("A control-plane node that is beyond repair needs its etcd member replaced; removing the Node is not enough."),
        }
    }

    pub(super) fn sources(&self) -> Advice {
        let edit = |kind: &str, name: &str| format!("oc edit {} {}", kind.to_lowercase(), word(name));
        let unknown = || self.trouble.culprits.is_empty();
        match self.trouble.class {
            Class::Irreconcilable => {
                let find = unknown().then(|| format!("mclens history --cluster --pool {}", self.pool));
                let action =
                    "undo the change; such settings apply only at a node's first boot. Forcing does not get past this.";
                let hint = if self.says("user core may not be deleted") {
                    " The pool may fail to select the worker configs."
                } else {
                    ""
                };
                Advice::new(
                    format!("{action}{hint}"),
                    find.into_iter().chain(self.edit_source()),
                    "None: no node has been touched.",
                )
            }
            Class::RenderDegraded => {
                let culprit = self.trouble.culprits.first().map(|culprit| edit(&culprit.kind, &culprit.name));
                let action = if unknown() {
                    "find the source that the controller refuses, and correct or delete it."
                } else {
                    "correct or delete that source."
                };
                let find = || "mclens verify --cluster".to_owned();
                self.rebooting(Advice::new(
                    action,
                    [culprit.unwrap_or_else(find)],
                    "All changes that were held back then roll out together.",
                ))
            }
            Class::StaleSource => {
                let owner = self.trouble.culprits.iter().find(|culprit| culprit.kind != "MachineConfig");
                let look = || "oc describe kubeletconfigs,containerruntimeconfigs".to_owned();
                Advice::new(
                    "this is brief in any upgrade. If it lasts, repair the object that generates the source.",
                    [owner.map_or_else(look, |owner| edit(&owner.kind, &owner.name))],
                    "Deleting the generated source drops its settings, and reboots the pool.",
                )
            }
            Class::ImageBuild => Advice::new(
                "read the build's log, then correct the Containerfile or the secrets of the MachineOSConfig.",
                [
                    format!("oc describe machineosbuild {}", self.name(Role::Build, "BUILD")),
                    format!("{OC} logs job/build-{} --all-containers", self.name(Role::Build, "BUILD")),
                ],
                "None so far: no node has been touched.",
            ),
            _ => Advice::new(
                "correct the image in the PinnedImageSet, or free space. A large set reports this while it is still pulling.",
                [format!("oc describe machineconfignode {}", self.node), "oc get pinnedimagesets".to_owned()],
                "",
            ),
        }
    }

    pub(super) fn rollout(&self) -> Advice {
        let (node, pool) = (&self.node, &self.pool);
        match self.trouble.class {
            Class::ApiError => Advice::new(
                "restore the API server or the controller, and look for a webhook on nodes. No config is at fault, and the daemon retries.",
                [format!("oc get node {node}"), self.controller_log()],
                "",
            ),
            Class::NodeCordoned => self.rebooting(Advice::new(
                "every update cordons its node for a while. If none is under way on this one, ask who cordoned it, then uncordon it.",
                [format!("oc adm uncordon {node}")],
                "Workloads return to it, and the pool's update goes on.",
            )),
            Class::Paused => self.rebooting(Advice::new(
                "a pause is often deliberate. Ask why, then unpause the pool.",
                [format!("oc patch mcp {pool} --type merge -p '{{\"spec\":{{\"paused\":false}}}}'")],
                "The waiting changes roll out, with their reboots.",
            )),
            Class::PoolConflict => {
                let member = self.status.and_then(|status| self.case.survey.node(status.name));
                let rival = member.and_then(|member| member.rivals.last()).map(String::as_str);
                let rival = rival.or(self.trouble.names(Role::Pool).last().copied()).unwrap_or("POOL");
                let selector = self.case.survey.pool(rival).map(|pool| pool.object.spec().at("nodeSelector.matchLabels").entries());
                let label = selector.and_then(<[_]>::first).map_or_else(|| format!("node-role.kubernetes.io/{rival}"), |(key, _)| key.to_string());
                self.rebooting(Advice::new(
                    "decide which pool the node belongs in, and remove the other's label. For example:",
                    [format!("oc label node {node} {}", word(&format!("{label}-")))],
                    "The node then updates to its pool's render, and may reboot.",
                ))
            }
            _ if self.trouble.symptoms[0].node.is_some() => {
                Advice::new("read the daemon's log just before the message, or pass the log to mclens.", [self.daemon_log()], "")
            }
            _ if self.case.survey.nodes.is_empty() => Advice::new(
                "the cause is with the pool's nodes and conditions. Give mclens those, or a must-gather.",
                ["mclens explain --cluster".to_owned()],
                "",
            ),
            _ => Advice::new(
                "check the operator's pods, and read its log.",
                [format!("{OC} get pods -o wide"), format!("{OC} logs -c machine-config-operator deployment/machine-config-operator")],
                "",
            ),
        }
    }
}
