//! This file gives the advice for troubles with the OS image, its packages and the kernel arguments.

use super::{AdviceContext, ROLLS_OUT, RepairAdvice, shell_quote};
use crate::content::secrets::{mark_as_input, mark_registry_as_input};
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;
use crate::model::paths;
use crate::model::release::ReleaseFeature;

/// The risk of any fix that lets the daemon's next attempt succeed.
const THEN_REBOOTS: &str = "The daemon then retries, and reboots the node.";

/// One cause of a failed image pull.
struct PullFailureCause {
    /// A message that contains any of these has this cause.
    phrases: &'static [&'static str],
    action: &'static str,
}

/// The causes in the order in which they are tried, since a message may have the phrases of several.
const PULL_FAILURE_CAUSES: [PullFailureCause; 6] = [
    PullFailureCause {
        phrases: &["--registry-config:", "unmarshal", "parsing auth", "reading JSON file"],
        action: "the pull secret does not parse; correct it in openshift-config, and on the node.",
    },
    PullFailureCause {
        phrases: &["loading registries configuration"],
        action: "the node's registries.conf does not parse; correct the mirror sets, and the file on the node.",
    },
    PullFailureCause {
        phrases: &["x509:"],
        action: "the node does not trust the registry's certificate; renew that, or add its CA.",
    },
    PullFailureCause {
        phrases: &["unauthorized", "authentication required", "invalid username", "is denied"],
        action: "the registry refuses the node's pull secret; restore that account's access.",
    },
    PullFailureCause {
        phrases: &["manifest unknown", "name unknown"],
        action: "the registry or its mirror lacks the image; mirror the release again.",
    },
    PullFailureCause {
        phrases: &["dial tcp", "no such host", "proxyconnect", "i/o timeout"],
        action: "the node cannot reach the registry; check its DNS, its proxy and the mirrors.",
    },
];

impl AdviceContext<'_> {
    /// The image that the message names, quoted for a shell, or the placeholder `IMAGE`.
    fn quoted_image(&self) -> String {
        match self.trouble.first_symptom().subject_names(FailureSubjectRole::Image).first() {
            Some(image) => mark_registry_as_input(&shell_quote(image)),
            None => "IMAGE".to_owned(),
        }
    }

    /// The command that adds these kernel arguments on the node.
    fn append_kargs_command(&self, arguments: &[&str]) -> String {
        let mut flags: Vec<String> = arguments
            .iter()
            .map(|argument| mark_as_input(shell_quote(&format!("--append-if-missing={argument}"))))
            .collect();
        if flags.is_empty() {
            flags.push("--append-if-missing=ARGUMENT".to_owned());
        }
        self.on_node(&format!("rpm-ostree kargs {}", flags.join(" ")))
    }

    /// Advises on a node that came back from a reboot without the OS change that was staged.
    pub(super) fn advise_lost_os_change(&self) -> RepairAdvice {
        let arguments = self.trouble.first_symptom().subject_names(FailureSubjectRole::Argument);
        let redo = if self.trouble.class == FailureClass::KargsMissing || !arguments.is_empty() {
            self.append_kargs_command(&arguments)
        } else if self.triage.request.release().has(ReleaseFeature::BOOTS_CONTAINER_IMAGES) {
            self.on_node(&format!(
                "rpm-ostree rebase --experimental ostree-unverified-registry:{}",
                self.quoted_image()
            ))
        } else {
            self.on_node(&format!("/run/bin/machine-config-daemon pivot {}", self.quoted_image()))
        };
        let action = match self.trouble.class {
            FailureClass::FinalizeFailed => {
                "repair the cause that the message names, or the next reboot fails alike. Then stage the change again and reboot."
            }
            FailureClass::KargsMissing => {
                "see whether the last deployment was finalised, then add the kernel arguments and reboot."
            }
            _ => {
                "no file is at fault, and forcing may not help. See why the last deployment was not booted, then rebase with rpm-ostree and reboot."
            }
        };
        let commands =
            [self.on_node("journalctl -b -1 -u ostree-finalize-staged"), redo, self.on_node("systemctl reboot")];
        self.with_reboot_risk(RepairAdvice::new(
            action,
            commands,
            "The node reboots; drain it first if it is not cordoned.",
        ))
    }

    /// Advises on an OS image that the node cannot pull, or that its image policy rejects.
    pub(super) fn advise_image_pull(&self) -> RepairAdvice {
        let cause =
            PULL_FAILURE_CAUSES.iter().find(|cause| cause.phrases.iter().any(|phrase| self.message_contains(phrase)));
        let action = if self.trouble.class == FailureClass::ImagePolicy {
            "allow the release's repository in the image policy, or mirror its signatures."
        } else if let Some(cause) = cause {
            cause.action
        } else {
            "check that the node can pull the image: the registry, its mirrors, the proxy and the pull secret."
        };
        let test = self.on_node(&format!("podman pull --authfile {} {}", paths::PULL_SECRET, self.quoted_image()));
        let risk = "The daemon retries, and then reboots the node. A corrected setting cannot reach a stuck node through its pool, so repair the registry's side if you can.";
        self.with_reboot_risk(RepairAdvice::new(action, [test], risk))
    }

    /// Advises on packages that someone has layered on the node, and that block the OS update.
    pub(super) fn advise_os_packages(&self) -> RepairAdvice {
        let mut packages: Vec<String> = self
            .trouble
            .first_symptom()
            .subject_names(FailureSubjectRole::Package)
            .into_iter()
            .map(shell_quote)
            .collect();
        if packages.is_empty() {
            packages.push("PACKAGE".to_owned());
        }
        let advice = RepairAdvice::new(
            "remove what was layered or overridden on the node by hand.",
            [self.on_node("rpm-ostree status"), self.on_node(&format!("rpm-ostree uninstall {}", packages.join(" ")))],
            "Whatever relies on those packages stops.",
        );
        self.with_reboot_risk(advice.with_risk(THEN_REBOOTS))
    }

    pub(super) fn advise_extension(&self) -> RepairAdvice {
        let action = "correct or withdraw the extension or the kernel type.";
        self.with_reboot_risk(RepairAdvice::new(action, self.edit_source_command(), ROLLS_OUT))
    }

    /// Advises on a failed `rpm-ostree kargs`.
    pub(super) fn advise_kargs_update(&self) -> RepairAdvice {
        let lacks_argument = self.message_contains("No key") || self.message_contains("No karg");
        self.with_reboot_risk(if lacks_argument {
            RepairAdvice::new(
                "the node lacks a kernel argument that the daemon is to remove; put it back, so that it can.",
                [self.append_kargs_command(&self.undeletable_kargs()), self.on_node("systemctl reboot")],
                "The node reboots twice, since the daemon drops a deployment that is only staged.",
            )
        } else {
            RepairAdvice::new(
                "correct the kernel argument that rpm-ostree refuses.",
                self.edit_source_command(),
                THEN_REBOOTS,
            )
        })
    }

    /// The kernel arguments that rpm-ostree could not delete. Its error may name only a key, so the whole argument is
    /// taken from the command line that the message quotes.
    fn undeletable_kargs(&self) -> Vec<&str> {
        let symptom = self.trouble.first_symptom();
        let named = symptom.subject_names(FailureSubjectRole::Argument);
        symptom
            .failures()
            .flat_map(|failure| failure.text.for_parsing().split_whitespace())
            .filter_map(|flag| flag.strip_prefix("--delete="))
            .map(|argument| argument.trim_end_matches(':'))
            .filter(|argument| named.iter().any(|name| argument.starts_with(name)))
            .collect()
    }

    pub(super) fn advise_rpm_ostree_down(&self) -> RepairAdvice {
        let advice = RepairAdvice::new(
            "if a transaction is running, wait for it; otherwise restart the service.",
            [self.on_node("rpm-ostree status"), self.on_node("systemctl restart rpm-ostreed")],
            "A restart aborts a running transaction.",
        );
        self.with_reboot_risk(advice.with_risk(THEN_REBOOTS))
    }

    pub(super) fn advise_reboot_failed(&self) -> RepairAdvice {
        self.with_reboot_risk(RepairAdvice::new(
            "find out why systemd refused, then reboot cleanly.",
            [self.on_node("systemctl list-jobs"), self.on_node("systemctl reboot")],
            "Do not reset or power-cycle it: that loses the staged OS.",
        ))
    }

    /// Advises on a failed `rpm-ostree rebase` whose cause belongs to no other class.
    pub(super) fn advise_os_rebase(&self) -> RepairAdvice {
        let has_custom_image = self.find_culprit("MachineConfig").is_some_and(|source| !source.is_generated);
        if self.message_contains("refs are equal") {
            let action = "an earlier attempt has left its deployment behind; drop that.";
            self.with_reboot_risk(RepairAdvice::new(
                action,
                [self.on_node("rpm-ostree cleanup --pending")],
                THEN_REBOOTS,
            ))
        } else if has_custom_image {
            self.with_reboot_risk(RepairAdvice::new(
                "correct or withdraw the custom OS image.",
                self.edit_source_command(),
                ROLLS_OUT,
            ))
        } else {
            let action = "the cause is in the first failed attempt, in the daemon's log or in rpm-ostree's.";
            RepairAdvice::new(action, [self.daemon_log_command(), self.on_node("journalctl -n 100 -u rpm-ostreed")], "")
        }
    }
}
