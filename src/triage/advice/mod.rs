//! This module says what to do about a trouble: an action, shell commands with the real names filled in, and the risk.
//! mclens runs none of the commands.
//!
//! [`advise`] puts the trouble and its names in an [`AdviceContext`], and calls the method for its class, which returns
//! a [`RepairAdvice`]. Those methods are in `disk`, `os`, `drain`, `labels` and `cluster`. They share `commands`, which
//! knows how to reach the cluster and the node, and `correction`, which has the steps of correcting a config.
//!
//! All advice keeps to these rules:
//!
//! - Every name that comes from an input is quoted for the shell.
//! - Nothing from a dump is written to a node, since a dump may be obfuscated or old. Data comes from the cluster.
//! - A step that must not run after a failed one is chained to it.

mod cluster;
pub(super) mod commands;
mod correction;
mod disk;
mod drain;
mod labels;
mod os;

use super::TriageContext;
use super::trouble::{PoolTrouble, RepairAdvice, TroubleCulprit};
use crate::content::secrets::SecretMasking;
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;
use crate::model::names;
use crate::model::status::NodeStatus;
use commands::{chain, quote_name};

impl RepairAdvice {
    fn new(action: impl Into<String>, commands: impl IntoIterator<Item = String>, risk: &str) -> Self {
        Self { action: action.into(), commands: commands.into_iter().collect(), risk: risk.to_owned() }
    }

    /// Appends a sentence to the action.
    fn with_step(mut self, step: &str) -> Self {
        self.action = format!("{} {step}", self.action);
        self
    }

    /// Appends a sentence to the risk.
    fn with_risk(mut self, risk: &str) -> Self {
        self.risk = format!("{} {risk}", self.risk).trim().to_owned();
        self
    }
}

/// Whether masking leaves `command` as it is. Reports are masked after the commands are made, and a command with a mask
/// in it would write that mask to the node, or lose a quote and run what an input put in a later word.
fn survives_masking(command: &str, secrets: SecretMasking) -> bool {
    secrets.mask_message(command) == SecretMasking::Shown.mask_message(command)
}

/// One trouble to advise on, with the names that go into the commands.
struct AdviceContext<'a> {
    triage: &'a TriageContext<'a>,
    trouble: &'a PoolTrouble,
    /// The status of the trouble's first node, if the inputs hold that node.
    status: Option<NodeStatus<'a>>,
    /// The first node's name, quoted for a shell, or the placeholder `NODE`.
    node: String,
    /// The pool's name, quoted for a shell, or the placeholder `POOL`.
    pool: String,
}

/// Returns the advice for `trouble`, whose culprits must have been found already.
pub(super) fn advise(context: &TriageContext<'_>, trouble: &PoolTrouble) -> RepairAdvice {
    use FailureClass::*;
    let name = trouble.first_symptom().node.as_deref();
    let advisor = AdviceContext {
        triage: context,
        trouble,
        status: name.and_then(|name| context.survey.node(name)).map(|node| node.status),
        node: quote_name(name.unwrap_or("NODE")),
        pool: quote_name(trouble.pool.as_deref().unwrap_or("POOL")),
    };
    let advice = match trouble.class {
        _ if trouble.update.as_ref().is_some_and(|update| update.is_half_applied) => advisor.advise_half_applied(),
        DiskDrift | FileMissing => advisor.advise_restore_file(),
        ModeDrift => advisor.advise_mode_drift(),
        UnitDrift => advisor.advise_unit_drift(),
        FileWrite | FileOwner | UnitEnable => advisor.advise_write_failure(),
        ServiceReload => advisor.advise_service_reload(),
        DiskFull => advisor.advise_disk_full(),
        OsImageMismatch | KargsMissing | FinalizeFailed => advisor.advise_lost_os_change(),
        OsUpdate | ImagePolicy => advisor.advise_image_pull(),
        OsRebase => advisor.advise_os_rebase(),
        OsPackages => advisor.advise_os_packages(),
        Extension => advisor.advise_extension(),
        KargsUpdate => advisor.advise_kargs_update(),
        RpmOstreeDown => advisor.advise_rpm_ostree_down(),
        RebootFailed => advisor.advise_reboot_failed(),
        Drain | DrainWebhook | DrainTerminating => advisor.advise_drain(),
        NodeNotReady => advisor.advise_node_not_ready(),
        Irreconcilable => advisor.advise_irreconcilable(),
        RenderDegraded => advisor.advise_render_degraded(),
        StaleSource => advisor.advise_stale_source(),
        ImageBuild => advisor.advise_image_build(),
        PinnedImages => advisor.advise_pinned_images(),
        ApiError => advisor.advise_api_error(),
        NodeCordoned => advisor.advise_node_cordoned(),
        Paused => advisor.advise_paused(),
        PoolConflict => advisor.advise_pool_conflict(),
        InputRefused => advisor.advise_input_refused(),
        BootImageUpdate => advisor.advise_boot_image_update(),
        FailingCondition => advisor.advise_failing_condition(),
        OperatorStalled => advisor.advise_operator_stalled(),
        Unclassified => advisor.advise_unclassified(),
    };
    let mut advice = advisor.with_retarget(advice);
    for command in &mut advice.commands {
        if !survives_masking(command, context.request.options.secrets) {
            *command = "# A command is left out, because it may hold a secret. --show-secrets prints it.".to_owned();
        }
    }
    advice
}

impl AdviceContext<'_> {
    /// The first name with this role in the first node's messages, or else `placeholder`, quoted for a shell.
    fn quoted_subject(&self, role: FailureSubjectRole, placeholder: &str) -> String {
        quote_name(self.trouble.first_symptom().subject_names(role).first().unwrap_or(&placeholder))
    }

    fn message_contains(&self, words: &str) -> bool {
        self.trouble.message_contains(words)
    }

    /// The first culprit of this kind.
    fn find_culprit(&self, kind: &str) -> Option<&TroubleCulprit> {
        self.trouble.culprits.iter().find(|culprit| culprit.kind == kind)
    }

    /// Whether the node is in the control plane. Returns `None` if neither the node nor its pool tells.
    fn is_control_plane(&self) -> Option<bool> {
        match self.status {
            Some(status) if status.is_control_plane => Some(true),
            Some(_) if self.trouble.pool.is_none() => Some(false),
            _ => self.trouble.pool.as_deref().map(names::boots_from_bootstrap),
        }
    }

    /// Whether the control plane has only one node.
    fn has_single_master(&self) -> bool {
        let masters = self.triage.survey.pool("master");
        masters.is_some_and(|pool| pool.object.status().get("machineCount").as_int() == Some(1))
    }

    /// Adds a command that reboots the node. A node that still takes workloads is drained first, unless it is the only
    /// control-plane node, whose pods have nowhere to go.
    fn with_reboot(&self, mut advice: RepairAdvice, reboot: String) -> RepairAdvice {
        let is_only_master = self.has_single_master() && self.is_control_plane() == Some(true);
        let (command, risk) = match self.status {
            None => (reboot, "The node reboots, so drain it first unless it is cordoned."),
            Some(status) if status.is_cordoned || status.not_ready.is_some() || is_only_master => {
                (reboot, "The node reboots.")
            }
            Some(_) => {
                let drain = self.oc(&format!("adm drain {} --ignore-daemonsets --delete-emptydir-data", self.node));
                (chain([drain, reboot]), "The node is drained and reboots. Uncordon it when it is back.")
            }
        };
        advice.commands.push(command);
        self.with_reboot_risk(advice.with_risk(risk))
    }

    /// Adds the warning about etcd that applies when a fix reboots a control-plane node.
    fn with_reboot_risk(&self, advice: RepairAdvice) -> RepairAdvice {
        advice.with_risk(match self.is_control_plane() {
            Some(false) => "",
            Some(true) if self.has_single_master() => "This is the only control-plane node, so its reboot is an outage; back etcd up first.",
            Some(true) => "This is a control-plane node: back etcd up, take one node at a time, and only while the other etcd members are healthy, or quorum is lost.",
            None => "On a control-plane node, back etcd up first, and go on only while the other etcd members are healthy.",
        })
    }
}
