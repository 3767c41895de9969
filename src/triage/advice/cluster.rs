//! This file gives the advice for troubles that are repaired through the cluster's API: blocked drains, nodes that are
//! down, sources that do not render, and a rollout that is held up.

use super::{AdviceContext, OC, RepairAdvice, TroubleCulprit, shell_quote};
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;
use crate::model::names::node_role_label;

/// Whether `pod`, given as `namespace/name`, is one of the platform's own whose disruption budget guards a quorum.
fn guards_quorum(pod: &str) -> bool {
    ["openshift-etcd/", "openshift-storage/", "openshift-machine-config-operator/etcd-quorum-guard"]
        .iter()
        .any(|prefix| pod.starts_with(prefix))
}

fn edit_command(culprit: &TroubleCulprit) -> String {
    format!("oc edit {} {}", culprit.kind.to_lowercase(), shell_quote(&culprit.name))
}

impl AdviceContext<'_> {
    /// Advises on a drain that a pod, its disruption budget or a webhook blocks.
    pub(super) fn advise_drain(&self) -> RepairAdvice {
        let pods = self.trouble.subject_names(FailureSubjectRole::Pod);
        let guard = pods.iter().find(|pod| guards_quorum(pod));
        let Some(first) = guard.or(pods.first()) else {
            let budgets = "oc get pdb --all-namespaces".to_owned();
            return RepairAdvice::new(
                "find the pod that blocks the eviction in this log, or pass the log to mclens.",
                [self.drain_log_command(), budgets],
                "",
            );
        };
        let (namespace, pod) = first.split_once('/').unwrap_or(("NAMESPACE", first));
        let oc = format!("oc -n {}", shell_quote(namespace));
        let describe = format!("{oc} describe pod {}", shell_quote(pod));
        match self.trouble.class {
            FailureClass::DrainWebhook => RepairAdvice::new(
                "repair the webhook's service. Some refuse on purpose while they move the workload; wait for those.",
                [describe, "oc get validatingwebhookconfigurations,mutatingwebhookconfigurations".to_owned()],
                "Removing the webhook drops the protection that it gives.",
            ),
            FailureClass::DrainTerminating => RepairAdvice::new(
                "check the pod's grace period, finalizers and volumes.",
                [describe],
                "Deleting it by force risks two writers on one volume.",
            ),
            _ if guard.is_some() => RepairAdvice::new(
                "this budget guards the quorum of etcd or of the storage, so another member is down. Bring that one back.",
                [format!("{oc} get pods,pdb -o wide")],
                "Never delete the pod or bypass its budget: with one more member down, quorum is lost.",
            ),
            _ => {
                let budget = self.find_culprit("PodDisruptionBudget").and_then(|budget| budget.name.split_once('/'));
                let relax = match budget {
                    Some((namespace, name)) => {
                        format!("oc -n {} edit pdb {}", shell_quote(namespace), shell_quote(name))
                    }
                    None => format!("{oc} get pdb"),
                };
                RepairAdvice::new(
                    "let the workload run on another node, with more replicas or room, or relax its disruption budget.",
                    [describe, relax],
                    "Deleting the pod, or relaxing its budget, is an outage of that workload. Never do so for etcd or storage.",
                )
            }
        }
    }

    /// Advises on a node that stays NotReady.
    pub(super) fn advise_node_not_ready(&self) -> RepairAdvice {
        let pause = format!("oc patch mcp {} --type merge -p '{{\"spec\":{{\"paused\":true}}}}'", self.pool);
        let advice = match (self.status, &self.trouble.update) {
            (_, Some(update)) => RepairAdvice::new(
                "the update is the first suspect. Pause the pool, read the node's console, and withdraw the change if it is at fault.",
                [
                    pause,
                    format!(
                        "mclens diff {} {} {}",
                        shell_quote(&update.from),
                        shell_quote(&update.to),
                        self.input_flag()
                    ),
                ],
                "Unpaused, the pool takes the same change to the next node once this one is back or gone.",
            ),
            (Some(_), None) => RepairAdvice::new(
                "bring the node back, from its console or its machine; the rollout then goes on by itself. No update was under way on it.",
                [format!("oc describe node {}", self.node)],
                "",
            ),
            (None, None) => RepairAdvice::new(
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

    /// Advises on a change that the daemon refuses to make on a running node.
    pub(super) fn advise_irreconcilable(&self) -> RepairAdvice {
        let mut commands = Vec::new();
        if self.trouble.culprits.is_empty() {
            commands.push(format!("mclens history --cluster --pool {}", self.pool));
        }
        let action =
            "undo the change; such settings apply only at a node's first boot. Forcing does not get past this.";
        let hint = if self.message_contains("user core may not be deleted") {
            " The pool may fail to select the worker configs."
        } else {
            ""
        };
        let commands = commands.into_iter().chain(self.edit_source_command());
        RepairAdvice::new(format!("{action}{hint}"), commands, "None: no node has been touched.")
    }

    pub(super) fn advise_render_degraded(&self) -> RepairAdvice {
        let risk = "All changes that were held back then roll out together.";
        self.with_reboot_risk(match self.trouble.culprits.first() {
            Some(culprit) => RepairAdvice::new("correct or delete that source.", [edit_command(culprit)], risk),
            None => RepairAdvice::new(
                "find the source that the controller refuses, and correct or delete it.",
                ["mclens verify --cluster".to_owned()],
                risk,
            ),
        })
    }

    /// Advises on a source that another version of the controller has generated.
    pub(super) fn advise_stale_source(&self) -> RepairAdvice {
        let command = match self.trouble.culprits.iter().find(|culprit| culprit.kind != "MachineConfig") {
            Some(generator) => edit_command(generator),
            None => "oc describe kubeletconfigs,containerruntimeconfigs".to_owned(),
        };
        RepairAdvice::new(
            "this is brief in any upgrade. If it lasts, repair the object that generates the source.",
            [command],
            "Deleting the generated source drops its settings, and reboots the pool.",
        )
    }

    pub(super) fn advise_image_build(&self) -> RepairAdvice {
        let build = self.quoted_subject(FailureSubjectRole::Build, "BUILD");
        RepairAdvice::new(
            "read the build's log, then correct the Containerfile or the secrets of the MachineOSConfig.",
            [format!("oc describe machineosbuild {build}"), format!("{OC} logs job/build-{build} --all-containers")],
            "None so far: no node has been touched.",
        )
    }

    pub(super) fn advise_pinned_images(&self) -> RepairAdvice {
        RepairAdvice::new(
            "correct the image in the PinnedImageSet, or free space. A large set reports this while it is still pulling.",
            [format!("oc describe machineconfignode {}", self.node), "oc get pinnedimagesets".to_owned()],
            "",
        )
    }

    pub(super) fn advise_api_error(&self) -> RepairAdvice {
        RepairAdvice::new(
            "restore the API server or the controller, and look for a webhook on nodes. No config is at fault, and the daemon retries.",
            [format!("oc get node {}", self.node), self.controller_log_command()],
            "",
        )
    }

    pub(super) fn advise_node_cordoned(&self) -> RepairAdvice {
        self.with_reboot_risk(RepairAdvice::new(
            "every update cordons its node for a while. If none is under way on this one, ask who cordoned it, then uncordon it.",
            [format!("oc adm uncordon {}", self.node)],
            "Workloads return to it, and the pool's update goes on.",
        ))
    }

    pub(super) fn advise_paused(&self) -> RepairAdvice {
        self.with_reboot_risk(RepairAdvice::new(
            "a pause is often deliberate. Ask why, then unpause the pool.",
            [format!("oc patch mcp {} --type merge -p '{{\"spec\":{{\"paused\":false}}}}'", self.pool)],
            "The waiting changes roll out, with their reboots.",
        ))
    }

    /// Advises on a node that several pools select. The example takes it out of the last of them.
    pub(super) fn advise_pool_conflict(&self) -> RepairAdvice {
        let node = self.status.and_then(|status| self.triage.survey.node(status.name));
        let by_selectors = node.and_then(|node| node.conflicting_pools.last()).map(String::as_str);
        let by_message = self.trouble.subject_names(FailureSubjectRole::Pool).last().copied();
        let label = self.node_label_of(by_selectors.or(by_message).unwrap_or("POOL"));
        self.with_reboot_risk(RepairAdvice::new(
            "decide which pool the node belongs in, and remove the other's label. For example:",
            [format!("oc label node {} {}", self.node, shell_quote(&format!("{label}-")))],
            "The node then updates to its pool's render, and may reboot.",
        ))
    }

    /// The first label by which the pool selects its nodes, or else the usual role label for a pool of that name.
    fn node_label_of(&self, pool_name: &str) -> String {
        let pool = self.triage.survey.pool(pool_name);
        match pool.and_then(|pool| pool.object.spec().at("nodeSelector.matchLabels").entries().first()) {
            Some((key, _)) => key.to_string(),
            None => node_role_label(pool_name),
        }
    }

    /// Says where to look for the cause of a failure of no known class.
    pub(super) fn advise_unclassified(&self) -> RepairAdvice {
        if self.trouble.first_symptom().node.is_some() {
            let action = "read the daemon's log just before the message, or pass the log to mclens.";
            RepairAdvice::new(action, [self.daemon_log_command()], "")
        } else if self.triage.survey.nodes.is_empty() {
            let action = "the cause is with the pool's nodes and conditions. Give mclens those, or a must-gather.";
            RepairAdvice::new(action, ["mclens explain --cluster".to_owned()], "")
        } else {
            let commands = [
                format!("{OC} get pods -o wide"),
                format!("{OC} logs -c machine-config-operator deployment/machine-config-operator"),
            ];
            RepairAdvice::new("check the operator's pods, and read its log.", commands, "")
        }
    }
}
