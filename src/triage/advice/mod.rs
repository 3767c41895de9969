//! This module says what to do about a trouble: an action, shell commands with the real names filled in, and the risk.
//! mclens runs none of the commands.
//!
//! [`advise`] puts the trouble and its names in an [`AdviceContext`], and calls the method for its class, which returns
//! a [`RepairAdvice`]. Those methods are in `disk`, `os` and `cluster`. This file has the pieces of commands that they
//! share. Every name that comes from an input must go through [`shell_quote`].

mod cluster;
mod disk;
mod os;

use super::TriageContext;
use super::culprit;
use super::trouble::{PoolTrouble, RepairAdvice, TroubleCulprit};
use crate::content::secrets::SecretMasking;
use crate::input::bundle::InputBundle;
use crate::input::layout::InputLayout;
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;
use crate::model::release::ReleaseFeature;
use crate::model::status::{DESIRED_CONFIG, NodeStatus};

/// The risk of any fix that corrects a source.
const ROLLS_OUT: &str = "The corrected render goes to every node of the pool.";
/// The start of an `oc` command in the operator's namespace.
const OC: &str = "oc -n openshift-machine-config-operator";

impl RepairAdvice {
    fn new(action: impl Into<String>, commands: impl IntoIterator<Item = String>, risk: &str) -> Self {
        Self { action: action.into(), commands: commands.into_iter().collect(), risk: risk.to_owned() }
    }

    /// Appends a sentence to the risk.
    fn with_risk(mut self, risk: &str) -> Self {
        self.risk = format!("{} {risk}", self.risk).trim().to_owned();
        self
    }
}

/// Quotes `text` so that a shell reads it as one word, whatever an input has put in it. No shell word can hold a NUL
/// byte, so a text with one is replaced by the placeholder `NAME`.
fn shell_quote(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "NAME".to_owned(), String::from)
}

/// Whether masking the secrets in `command` leaves all its quotes and backslashes. Reports are masked after the
/// commands are made, and a lost quote would let the shell run what an input put in a later word.
fn quoting_survives_masking(command: &str) -> bool {
    const QUOTING: [char; 3] = ['\'', '"', '\\'];
    SecretMasking::Masked.mask_message(command).matches(QUOTING).eq(command.matches(QUOTING))
}

/// Whether the input with this path holds a rendered MachineConfig.
fn holds_renders(bundle: &InputBundle, input: &str) -> bool {
    let root = input.trim_end_matches('/');
    bundle.configs().any(|config| config.render_name().is_some() && config.file.starts_with(root))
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
        node: shell_quote(name.unwrap_or("NODE")),
        pool: shell_quote(trouble.pool.as_deref().unwrap_or("POOL")),
    };
    let mut advice = match trouble.class {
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
        Unclassified => advisor.advise_unclassified(),
    };
    advisor.add_retarget_command(&mut advice);
    if context.request.options.secrets != SecretMasking::Shown {
        for command in &mut advice.commands {
            if !quoting_survives_masking(command) {
                *command = "# A command is left out here, because it may hold a secret.".to_owned();
            }
        }
    }
    advice
}

impl AdviceContext<'_> {
    /// The first name with this role in the first node's messages, or else `placeholder`, quoted for a shell.
    fn quoted_subject(&self, role: FailureSubjectRole, placeholder: &str) -> String {
        shell_quote(self.trouble.first_symptom().subject_names(role).first().unwrap_or(&placeholder))
    }

    /// Whether one of the first node's messages contains `words`.
    fn message_contains(&self, words: &str) -> bool {
        self.trouble.first_symptom().failures().any(|failure| failure.text.contains(words))
    }

    /// Wraps `command` so that it runs in the node's own root file system.
    fn on_node(&self, command: &str) -> String {
        format!("oc debug node/{} -- chroot /host {command}", self.node)
    }

    /// The first culprit of this kind.
    fn find_culprit(&self, kind: &str) -> Option<&TroubleCulprit> {
        self.trouble.culprits.iter().find(|culprit| culprit.kind == kind)
    }

    /// The command to edit the source at fault. Returns `None` if an operator generates that source, and would only
    /// write it again.
    fn edit_source_command(&self) -> Option<String> {
        match self.find_culprit("MachineConfig") {
            Some(source) if source.is_generated => None,
            source => {
                Some(format!("oc edit machineconfig {}", shell_quote(source.map_or("SOURCE", |source| &source.name))))
            }
        }
    }

    /// The name of the render at fault, quoted for a shell, or the placeholder `RENDER`.
    fn quoted_render(&self) -> String {
        shell_quote(&culprit::render_at_fault(self.triage, self.trouble).unwrap_or_else(|| "RENDER".to_owned()))
    }

    /// The flag with which another mclens command finds the cluster's renders: `--in` with the input that holds them,
    /// or else `--cluster`.
    fn input_flag(&self) -> String {
        let bundle = self.triage.request.bundle;
        let mut on_disk = bundle.summaries.iter().filter(|summary| summary.layout != InputLayout::Live);
        match on_disk.find(|summary| holds_renders(bundle, &summary.name)) {
            Some(summary) => format!("--in {}", shell_quote(&summary.name)),
            None => "--cluster".to_owned(),
        }
    }

    /// A shell word for the daemon's pod on the node: its name if that is known, and else a command substitution that
    /// looks it up.
    fn daemon_pod(&self) -> String {
        match self.status.and_then(|status| self.triage.journal.daemon_pod(status.name)) {
            Some(pod) => shell_quote(pod),
            None => format!(
                "$({OC} get pod -o name -l k8s-app=machine-config-daemon --field-selector spec.nodeName={})",
                self.node
            ),
        }
    }

    fn daemon_log_command(&self) -> String {
        format!("{OC} logs -c machine-config-daemon {}", self.daemon_pod())
    }

    fn controller_log_command(&self) -> String {
        format!("{OC} logs -c machine-config-controller deployment/machine-config-controller")
    }

    /// The command to read the log of whichever drains nodes in this release, the controller or the daemon.
    fn drain_log_command(&self) -> String {
        if self.triage.request.release().has(ReleaseFeature::CONTROLLER_DRAINS) {
            self.controller_log_command()
        } else {
            self.daemon_log_command()
        }
    }

    /// Whether the node is in the control plane. Returns `None` if neither the node nor its pool tells.
    fn is_control_plane(&self) -> Option<bool> {
        if self.status.is_some_and(|status| status.is_control_plane) {
            return Some(true);
        }
        self.trouble.pool.as_deref().map(|pool| matches!(pool, "master" | "arbiter"))
    }

    /// Adds the warning about etcd that applies when a fix reboots a control-plane node.
    fn with_reboot_risk(&self, advice: RepairAdvice) -> RepairAdvice {
        let masters = self.triage.survey.pool("master");
        let is_single = masters.is_some_and(|pool| pool.object.status().get("machineCount").as_int() == Some(1));
        advice.with_risk(match self.is_control_plane() {
            Some(false) => "",
            Some(true) if is_single => "This is the only control-plane node, so its reboot is an outage; back etcd up first.",
            Some(true) => "This is a control-plane node: back etcd up, take one node at a time, and only while the other etcd members are healthy, or quorum is lost.",
            None => "On a control-plane node, back etcd up first, and go on only while the other etcd members are healthy.",
        })
    }

    /// Adds a command that sets the node's desired config by hand, where that is needed. The controller skips a node
    /// that is out of service, so such a node keeps heading for a render that was withdrawn.
    fn add_retarget_command(&self, advice: &mut RepairAdvice) {
        let Some(status) = self.status.filter(|status| status.is_updating() && status.is_out_of_service()) else {
            return;
        };
        let target = self.trouble.pool.as_deref().and_then(|pool| self.triage.survey.pool(pool)?.target_render());
        let set_desired =
            |target: &str| format!("oc annotate node {} --overwrite {DESIRED_CONFIG}={target}", self.node);
        let needs_corrected_render = matches!(
            self.trouble.class,
            FailureClass::FileWrite
                | FailureClass::FileOwner
                | FailureClass::UnitEnable
                | FailureClass::Extension
                | FailureClass::ServiceReload
        );
        match target {
            Some(target) if status.desired != Some(target) => {
                advice.action += " The pool has moved on, but the node still heads for the old render: point it at the pool's target, and delete no render.";
                advice.commands.push(set_desired(&shell_quote(target)));
            }
            _ if needs_corrected_render => {
                advice.action +=
                    " The node is cordoned, so the controller will not hand it the corrected render: do that too.";
                let future_target = format!("$(oc get mcp {} -o jsonpath={{.spec.configuration.name}})", self.pool);
                advice.commands.push(set_desired(&future_target));
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_is_unsafe_if_masking_takes_one_of_its_quotes() {
        let survives =
            |argument: &str| quoting_survives_masking(&format!("rpm-ostree kargs {}", shell_quote(argument)));
        assert!(survives("a b;c'd"));
        assert!(survives("rd.iscsi.password=abc"));
        assert!(!survives("password=a'b"));
    }
}
