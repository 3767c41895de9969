//! This module says what to do about a trouble: an action, shell commands with the real names filled in, and the risk.
//! mclens runs none of the commands.
//!
//! [`advise`] puts the trouble and its names in an [`AdviceContext`], and calls the method for its class, which returns
//! a [`RepairAdvice`]. Those methods are in `disk`, `os` and `cluster`. This file has the pieces of commands that they
//! share. Every name that comes from an input must go through [`shell_quote`].

mod cluster;
mod disk;
mod os;

use super::Case;
use super::culprit;
use super::trouble::{Advice, Culprit, Trouble};
use crate::content::secrets::Secrets;
use crate::input::bundle::Bundle;
use crate::input::layout::Layout;
use crate::logs::message::class::Class;
use crate::logs::message::subject::Role;
use crate::model::release::Feature;
use crate::model::status::{DESIRED_CONFIG, NodeStatus};

/// The risk of any fix that corrects a source.
const ROLLS_OUT: &str = "The corrected render goes to every node of the pool.";
/// The start of an `oc` command in the operator's namespace.
const OC: &str = "oc -n openshift-machine-config-operator";

impl Advice {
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
fn word(text: &str) -> String {
    shlex::try_quote(text).map_or_else(|_| "NAME".to_owned(), String::from)
}

/// Whether masking the secrets in `command` leaves all its quotes and backslashes. Reports are masked after the
/// commands are made, and a lost quote would let the shell run what an input put in a later word.
fn quoting_survives_masking(command: &str) -> bool {
    const QUOTING: [char; 3] = ['\'', '"', '\\'];
    Secrets::Masked.message(command).matches(QUOTING).eq(command.matches(QUOTING))
}

/// Whether the input with this path holds a rendered MachineConfig.
fn holds_renders(bundle: &Bundle, input: &str) -> bool {
    let root = input.trim_end_matches('/');
    bundle.configs().any(|config| config.render_name().is_some() && config.file.starts_with(root))
}

/// One trouble to advise on, with the names that go into the commands.
struct Patient<'a> {
    case: &'a Case<'a>,
    trouble: &'a Trouble,
    /// The status of the trouble's first node, if the inputs hold that node.
    status: Option<NodeStatus<'a>>,
    /// The first node's name, quoted for a shell, or the placeholder `NODE`.
    node: String,
    /// The pool's name, quoted for a shell, or the placeholder `POOL`.
    pool: String,
}

/// Returns the advice for `trouble`, whose culprits must have been found already.
pub(super) fn advise(context: &Case<'_>, trouble: &Trouble) -> Advice {
    use Class::*;
    let name = trouble.first_symptom().node.as_deref();
    let advisor = Patient {
        case: context,
        trouble,
        status: name.and_then(|name| context.survey.node(name)).map(|node| node.status),
        node: word(name.unwrap_or("NODE")),
        pool: word(trouble.pool.as_deref().unwrap_or("POOL")),
    };
    let mut advice = match trouble.class {
        DiskDrift | FileMissing => advisor.restore(),
        ModeDrift => advisor.mode(),
        UnitDrift => advisor.unit_state(),
        FileWrite | FileOwner | UnitEnable => advisor.unwritable(),
        ServiceReload => advisor.advise_service_reload(),
        DiskFull => advisor.disk_full(),
        OsImageMismatch | KargsMissing | FinalizeFailed => advisor.last_boot(),
        OsUpdate | ImagePolicy => advisor.pull(),
        OsRebase => advisor.advise_os_rebase(),
        OsPackages => advisor.advise_os_packages(),
        Extension => advisor.advise_extension(),
        KargsUpdate => advisor.advise_kargs_update(),
        RpmOstreeDown => advisor.advise_rpm_ostree_down(),
        RebootFailed => advisor.advise_reboot_failed(),
        Drain | DrainWebhook | DrainTerminating => advisor.drain(),
        NodeNotReady => advisor.node_down(),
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
    advisor.retarget(&mut advice);
    if context.request.options.secrets != Secrets::Shown {
        for command in &mut advice.commands {
            if !quoting_survives_masking(command) {
                *command = "# A command is left out here, because it may hold a secret.".to_owned();
            }
        }
    }
    advice
}

impl Patient<'_> {
    /// The first name with this role in the first node's messages, or else `placeholder`, quoted for a shell.
    fn name(&self, role: Role, placeholder: &str) -> String {
        word(self.trouble.first_symptom().names(role).first().unwrap_or(&placeholder))
    }

    /// Whether one of the first node's messages contains `words`.
    fn says(&self, words: &str) -> bool {
        self.trouble.first_symptom().failures().any(|failure| failure.text.contains(words))
    }

    /// Wraps `command` so that it runs in the node's own root file system.
    fn on_node(&self, command: &str) -> String {
        format!("oc debug node/{} -- chroot /host {command}", self.node)
    }

    /// The first culprit of this kind.
    fn culprit(&self, kind: &str) -> Option<&Culprit> {
        self.trouble.culprits.iter().find(|culprit| culprit.kind == kind)
    }

    /// The command to edit the source at fault. Returns `None` if an operator generates that source, and would only
    /// write it again.
    fn edit_source(&self) -> Option<String> {
        match self.culprit("MachineConfig") {
            Some(source) if source.is_generated => None,
            source => Some(format!("oc edit machineconfig {}", word(source.map_or("SOURCE", |source| &source.name)))),
        }
    }

    /// The name of the render at fault, quoted for a shell, or the placeholder `RENDER`.
    fn render(&self) -> String {
        word(&culprit::render_at_fault(self.case, self.trouble).unwrap_or_else(|| "RENDER".to_owned()))
    }

    /// The flag with which another mclens command finds the cluster's renders: `--in` with the input that holds them,
    /// or else `--cluster`.
    fn within(&self) -> String {
        let bundle = self.case.request.bundle;
        let mut on_disk = bundle.summaries.iter().filter(|summary| summary.layout != Layout::Live);
        match on_disk.find(|summary| holds_renders(bundle, &summary.name)) {
            Some(summary) => format!("--in {}", word(&summary.name)),
            None => "--cluster".to_owned(),
        }
    }

    /// A shell word for the daemon's pod on the node: its name if that is known, and else a command substitution that
    /// looks it up.
    fn daemon_pod(&self) -> String {
        match self.status.and_then(|status| self.case.journal.daemon_pod(status.name)) {
            Some(pod) => word(pod),
            None => format!(
                "$({OC} get pod -o name -l k8s-app=machine-config-daemon --field-selector spec.nodeName={})",
                self.node
            ),
        }
    }

    fn daemon_log(&self) -> String {
        format!("{OC} logs -c machine-config-daemon {}", self.daemon_pod())
    }

    fn controller_log(&self) -> String {
        format!("{OC} logs -c machine-config-controller deployment/machine-config-controller")
    }

    /// The command to read the log of whichever drains nodes in this release, the controller or the daemon.
    fn drain_log(&self) -> String {
        if self.case.request.release().has(Feature::CONTROLLER_DRAINS) {
            self.controller_log()
        } else {
            self.daemon_log()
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
    fn rebooting(&self, advice: Advice) -> Advice {
        let masters = self.case.survey.pool("master");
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
    fn retarget(&self, advice: &mut Advice) {
        let Some(status) = self.status.filter(|status| status.is_under_way() && status.is_out_of_service()) else {
            return;
        };
        let target = self.trouble.pool.as_deref().and_then(|pool| self.case.survey.pool(pool)?.target());
        let set_desired =
            |target: &str| format!("oc annotate node {} --overwrite {DESIRED_CONFIG}={target}", self.node);
        let needs_corrected_render = matches!(
            self.trouble.class,
            Class::FileWrite | Class::FileOwner | Class::UnitEnable | Class::Extension | Class::ServiceReload
        );
        match target {
            Some(target) if status.desired != Some(target) => {
                advice.action += " The pool has moved on, but the node still heads for the old render: point it at the pool's target, and delete no render.";
                advice.commands.push(set_desired(&word(target)));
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
        let survives = |argument: &str| quoting_survives_masking(&format!("rpm-ostree kargs {}", word(argument)));
        assert!(survives("a b;c'd"));
        assert!(survives("rd.iscsi.password=abc"));
        assert!(!survives("password=a'b"));
    }
}
