//! This file gives the advice for files and units that have drifted or cannot be written, and for a full disk.

use super::{AdviceContext, OC, ROLLS_OUT, RepairAdvice, shell_quote};
use crate::logs::message::class::FailureClass;
use crate::logs::message::subject::FailureSubjectRole;
use crate::model::ignition::{DEFAULT_FILE_MODE, IgnitionConfig};
use crate::model::paths;
use crate::model::target::ConfigTarget;

impl AdviceContext<'_> {
    /// The path that the message names, or else the first that differs on the node's disk. It is not quoted.
    fn path_at_fault(&self) -> String {
        let symptom = self.trouble.first_symptom();
        if let Some(path) = symptom.subject_names(FailureSubjectRole::Path).first() {
            return (*path).to_owned();
        }
        let Some(change) = symptom.drift.first() else { return "/PATH".to_owned() };
        match (&change.target, change.parts.first()) {
            (ConfigTarget::Unit(unit), Some(dropin)) => format!("/etc/systemd/system/{unit}.d/{dropin}"),
            (ConfigTarget::Unit(unit), None) => format!("/etc/systemd/system/{unit}"),
            (target, _) => target.to_string(),
        }
    }

    /// The mode that `path` should have, in octal, from the message or else from the render.
    fn wanted_mode(&self, path: &str) -> String {
        let wanted = self.trouble.first_symptom().subject_names(FailureSubjectRole::Wanted);
        let in_message = wanted.into_iter().find_map(|mode| i64::from_str_radix(mode, 8).ok());
        match in_message.or_else(|| self.mode_in_render(path)) {
            Some(mode) => format!("0{mode:03o}"),
            None => "MODE".to_owned(),
        }
    }

    /// The mode that the render at fault gives `path`. Returns `None` if the inputs lack that render.
    fn mode_in_render(&self, path: &str) -> Option<i64> {
        let name = super::culprit::render_at_fault(self.triage, self.trouble)?;
        let render = self.triage.request.bundle.configs().find(|config| config.name() == name)?;
        let mode = IgnitionConfig::from_spec(render.spec()).file(path).and_then(|file| file.mode());
        Some(mode.unwrap_or(DEFAULT_FILE_MODE.into()))
    }

    /// Advises on a file that is missing or has other contents than the config.
    pub(super) fn advise_restore_file(&self) -> RepairAdvice {
        let path = self.path_at_fault();
        let is_volatile = ["/run", "/tmp", "/var/run"].iter().any(|directory| paths::is_below(&path, directory));
        if self.trouble.class == FailureClass::FileMissing && is_volatile {
            return self.advise_volatile_file(&path);
        }
        let write = match self.trouble.class {
            FailureClass::DiskDrift => format!("tee {} >/dev/null", shell_quote(&path)),
            _ => format!("install -D -m {} /dev/stdin {}", self.wanted_mode(&path), shell_quote(&path)),
        };
        let extracted = shell_quote(&format!("restore{path}"));
        let commands = [
            // `show` masks secrets, so only `extract` gives the bytes that the daemon compares with.
            format!("mclens extract {} {} --to restore", self.quoted_render(), self.input_flag()),
            format!("pod={}", self.daemon_pod()),
            format!("{OC} exec -i $pod -c machine-config-daemon -- chroot /rootfs {write} <{extracted}"),
        ];
        let hint = if self.trouble.first_symptom().drift.is_empty() {
            " It reports only the first difference; `mclens drift` lists all."
        } else {
            ""
        };
        RepairAdvice::new(
            format!("restore the file's exact bytes, and the daemon recovers by itself.{hint}"),
            commands,
            "The edit on the node is lost, so save it first, and find what made it. Nothing reboots unless an update is waiting.",
        )
    }

    /// Advises on a file that the config puts in a directory which is emptied at each boot.
    fn advise_volatile_file(&self, path: &str) -> RepairAdvice {
        let force = self.on_node(&format!("touch {}", paths::FORCE_FILE));
        self.with_reboot_risk(RepairAdvice::new(
            format!("{path} vanishes at each boot. Move it below /etc or /var in its source, then force the update."),
            self.edit_source_command().into_iter().chain([force]),
            "Forcing rewrites every file, and reboots the node.",
        ))
    }

    /// Advises on a file with the wrong mode. The daemon also reports a link in place of a file that way.
    pub(super) fn advise_mode_drift(&self) -> RepairAdvice {
        if self
            .trouble
            .first_symptom()
            .subject_names(FailureSubjectRole::Found)
            .iter()
            .any(|found| found.ends_with("link"))
        {
            let mut advice = self.advise_restore_file();
            advice.action = "the file is a link; put the file itself back. Up to 4.12 a masked unit with contents always fails so: drop its contents from the source.".to_owned();
            return advice;
        }
        let path = self.path_at_fault();
        let command = self.on_node(&format!("chmod {} {}", self.wanted_mode(&path), shell_quote(&path)));
        RepairAdvice::new(
            "set the mode that the config names, and the daemon recovers by itself.",
            [command],
            "Whatever changed the mode may do so again.",
        )
    }

    /// Advises on a unit that is not enabled, disabled or masked as the config says.
    pub(super) fn advise_unit_drift(&self) -> RepairAdvice {
        let symptom = self.trouble.first_symptom();
        let drifted_unit = symptom.drift.first().map(|change| change.target.to_string());
        let unit = self.quoted_subject(FailureSubjectRole::Unit, drifted_unit.as_deref().unwrap_or("UNIT"));
        let is_masked =
            symptom.subject_names(FailureSubjectRole::Found).first().is_some_and(|found| found.starts_with("masked"));
        let verbs: &[&str] = match symptom.subject_names(FailureSubjectRole::Wanted).first().copied() {
            Some("enabled=true") if is_masked => &["unmask", "enable"],
            Some("enabled=true") => &["enable"],
            Some(_) => &["disable"],
            None if symptom.failures().next().is_none() => &["status"],
            // A message that names no wanted state is about a mask. systemctl refuses to mask a unit whose file is in
            // /etc, so the link is made by hand.
            None => {
                let link = self.on_node(&format!("ln -sf /dev/null /etc/systemd/system/{unit}"));
                return RepairAdvice::new(
                    "mask the unit again, as its config says.",
                    [link],
                    "The unit's file on the node is lost.",
                );
            }
        };
        let commands = verbs.iter().map(|verb| self.on_node(&format!("systemctl {verb} {unit}")));
        RepairAdvice::new(
            "put the unit in the state that its config names, or change the config.",
            commands,
            "The unit starts, or no longer starts, at the next boot.",
        )
    }

    /// Advises on a file or unit of the new render that the daemon cannot write or enable.
    pub(super) fn advise_write_failure(&self) -> RepairAdvice {
        let mut commands = Vec::new();
        let action = match self.trouble.class {
            FailureClass::FileOwner => {
                "give the owner as a numeric id in the source, since the node has no such account."
            }
            FailureClass::UnitEnable => "give the unit contents in the source, or drop its `enabled`.",
            // The phrase lacks its first letter so that it matches in either case.
            _ if self.message_contains("ead-only file system") => {
                "only /etc, /var and /usr/local can be written; move the file there in the source."
            }
            _ => {
                let path = self.path_at_fault();
                commands.push(self.on_node(&format!(
                    "lsattr -d {} {}",
                    shell_quote(&path),
                    shell_quote(paths::parent(&path))
                )));
                "clear what is in the way on the node, such as an immutable flag, or correct the path in the source."
            }
        };
        self.with_reboot_risk(RepairAdvice::new(
            action,
            commands.into_iter().chain(self.edit_source_command()),
            ROLLS_OUT,
        ))
    }

    /// Advises on a service that fails to reload or restart after an update that needs no reboot.
    pub(super) fn advise_service_reload(&self) -> RepairAdvice {
        let read_log = self
            .on_node(&format!("journalctl -n 50 -u {}", self.quoted_subject(FailureSubjectRole::Service, "SERVICE")));
        RepairAdvice::new(
            "see why the service refuses the change, then correct the file or the node disruption policy.",
            [read_log].into_iter().chain(self.edit_source_command()),
            "Do not reboot the node: a service that rejects its config may not start again.",
        )
    }

    pub(super) fn advise_disk_full(&self) -> RepairAdvice {
        let is_boot_full = self.message_contains("Installing kernel")
            || self.trouble.subject_names(FailureSubjectRole::Path).iter().any(|path| paths::is_below(path, "/boot"));
        let (action, free_space) = if is_boot_full {
            (
                "/boot is full; drop the deployment that is kept for a rollback, and unpin any others.",
                "rpm-ostree cleanup --rollback",
            )
        } else {
            ("free space, beginning with unused images and logs. The daemon retries by itself.", "crictl rmi --prune")
        };
        let risk = "Delete nothing by hand in /boot or /var/lib/etcd. What is pruned must be fetched again.";
        RepairAdvice::new(action, ["df -h /sysroot /boot /var", free_space].map(|command| self.on_node(command)), risk)
    }
}
