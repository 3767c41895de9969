//! Understands the journal of a machine between Ignition and the kubelet: the unit that pulls the daemon's image, the
//! unit that runs the daemon once to apply the OS image, and CRI-O.

use super::class::JoinClass;
use super::history::{FailedAttempt, JoinHistory};
use super::record::LogRecord;
use super::{BootStage, JoinTask};
use crate::logs::log::step::EMPTY_CONFIG;

/// The source file of the loop that retries the first boot.
const RETRY_LOOP: &str = "firstboot_complete_machineconfig.go";
const PULL_UNIT: [&str; 2] = ["Machine Config Daemon Pull", "machine-config-daemon-pull.service"];
const FIRST_BOOT_UNIT: [&str; 2] = ["Machine Config Daemon Firstboot", "machine-config-daemon-firstboot.service"];
const RUNTIME_UNIT: [&str; 3] =
    ["Open Container Initiative Daemon", "Container Runtime Interface for OCI", "crio.service"];
const COMPLETIONS: [&str; 2] = ["Completing firstboot provisioning to", "skipping reboot since no changes"];
pub const ROLLBACK: &str = "Rolling back applied changes";
const UNKNOWN_POLICY: &str = "Unknown policy requirement type";
/// Phrases that show an error of podman to be about a pull.
const PULL_ERRORS: [&str; 5] =
    ["docker://", "pulling image", "container registry", "docker registry", "copying system image"];
/// The daemon's last error lacks the cause if it has one of these. An earlier line has it.
const VAGUE_ERRORS: [&str; 3] = ["timed out waiting for the condition", "refs are equal", "chcon: cannot access"];

/// Whether `record` is the error with which an attempt of the first boot ends. Its cause may be on further lines.
pub fn is_failed_attempt(record: &LogRecord<'_>) -> bool {
    record.head.contains(RETRY_LOOP) && record.message.starts_with("error:")
}

/// Follows the first boot through one log.
#[derive(Default)]
pub struct FirstBootReader {
    pub has_seen_first_boot: bool,
    is_pulling: bool,
    /// Whether the first boot has begun and not ended.
    pub is_running: bool,
    has_completed: bool,
    /// Whether the output of `systemctl status` has come to the first boot's unit.
    is_showing_status: bool,
    /// The last error that may be the first boot's, from before anything showed that it is.
    unplaced_error: Option<String>,
}

impl FirstBootReader {
    /// Reads one record, and returns whether it is about the first boot or CRI-O.
    pub fn read(&mut self, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        read_old_boot_image(record, history)
            || self.read_pull(record, history)
            || self.read_daemon(record, history)
            || read_runtime(record, history)
    }

    fn read_pull(&mut self, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        let task = JoinTask::Stage(BootStage::PullDaemon);
        // The unit runs podman in a loop of the shell, so the journal has its output under that name.
        let may_be_unit = record.program == "sh" || (self.is_pulling && matches!(record.program, "" | "podman"));
        let is_pulled = may_be_unit && record.message.starts_with("Writing manifest to image destination");
        let is_about_pull = self.is_pulling || record.has_any(&PULL_ERRORS);
        if is_pulled || record.reports_success_of(&PULL_UNIT) {
            self.is_pulling = false;
            history.pass(record, task);
        } else if record.has_any(&PULL_UNIT) {
            self.is_pulling |= record.has_any(&["Starting ", "A start job is running"]);
        } else if may_be_unit && is_about_pull && record.message.starts_with("Error: ") {
            history.pass(record, JoinTask::Stage(BootStage::Files));
            history.fail(record, FailedAttempt { class: JoinClass::FirstbootPull, task, text: record.message });
        } else {
            return false;
        }
        true
    }

    fn read_daemon(&mut self, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        let is_about_unit = record.has_any(&FIRST_BOOT_UNIT);
        let is_start = is_about_unit && record.has_any(&["Starting "]);
        if record.message.starts_with("Loaded: ") {
            self.is_showing_status = is_about_unit;
        }
        if record.has_any(&COMPLETIONS) || record.reports_success_of(&FIRST_BOOT_UNIT) {
            self.is_running = false;
            self.has_completed = true;
            history.pass(record, JoinTask::Stage(BootStage::FirstBoot));
        } else if is_start || record.has_any(&[EMPTY_CONFIG]) {
            self.is_running = true;
            history.pass(record, JoinTask::Stage(BootStage::PullDaemon));
        } else if is_failed_attempt(record) {
            self.fail(record.has_any(&VAGUE_ERRORS), record, history);
        } else if self.reports_failed_unit(record) {
            self.fail(true, record, history);
        } else if !record.head.contains(RETRY_LOOP) {
            return self.read_inner_error(record, history);
        }
        self.has_seen_first_boot = true;
        true
    }

    /// Whether systemd says that the first boot has failed. On a healthy machine the unit fails too, but with the result
    /// `signal` and after its work is done, since its own reboot ends it.
    fn reports_failed_unit(&self, record: &LogRecord<'_>) -> bool {
        if record.has_any(&["Active: failed (Result: exit-code)"]) {
            return self.is_showing_status;
        }
        let has_not_started = !self.has_completed && record.has_any(&["Failed to start "]);
        record.has_any(&FIRST_BOOT_UNIT) && (has_not_started || record.has_any(&["Failed with result 'exit-code'"]))
    }

    /// Reads an error that the daemon logs in the first boot as it does on a node.
    fn read_inner_error(&mut self, record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
        let is_in_journal = matches!(record.program, "podman" | "machine-config-daemon");
        let is_retry = record.has_any(&["(will retry)", "; retrying..."]);
        let is_daemon_error = !record.head.is_empty() && (is_retry || record.message.starts_with(ROLLBACK));
        let is_bare_error =
            record.head.is_empty() && ["error: ", "Error: "].iter().any(|lead| record.message.starts_with(lead));
        let is_program_error = is_bare_error && is_in_journal;
        if !is_daemon_error && !is_program_error {
            return false;
        }
        // On a node the daemon runs in a pod, whose log does not go to the journal.
        let is_first_boot = is_in_journal && (is_daemon_error || self.is_running);
        if is_first_boot {
            self.has_seen_first_boot = true;
            self.fail(record.has_any(&VAGUE_ERRORS), record, history);
        } else {
            self.unplaced_error = Some(record.message.to_owned());
        }
        is_first_boot
    }

    fn fail(&mut self, is_vague: bool, record: &LogRecord<'_>, history: &mut JoinHistory) {
        let earlier_error = self.unplaced_error.take().filter(|_| is_vague);
        let text = earlier_error.as_deref().unwrap_or(record.message);
        let attempt =
            FailedAttempt { class: JoinClass::FirstbootOs, task: JoinTask::Stage(BootStage::FirstBoot), text };
        history.pass(record, JoinTask::Stage(BootStage::PullDaemon));
        if is_vague {
            history.fail_unless_explained(record, attempt);
        } else {
            history.fail(record, attempt);
        }
    }
}

/// Reads the errors of a boot image that cannot run the daemon, or whose podman cannot read the signature policy.
fn read_old_boot_image(record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
    let lacks_library =
        record.has_any(&["GLIBC_"]) && record.has_any(&["not found"]) && record.has_any(&["machine-config-daemon"]);
    // A daemon's pod runs on the release's own OS, so its errors are about something else.
    let is_from_pod = !record.head.is_empty() && record.program.is_empty() && !record.head.contains(RETRY_LOOP);
    let is_too_old = lacks_library || (record.has_any(&[UNKNOWN_POLICY]) && record.has_any(&["sigstoreSigned"]));
    if !is_too_old || is_from_pod || record.has_any(&[" is reporting", "Marking Degraded"]) {
        return false;
    }
    let is_pull = !lacks_library && record.has_any(&["Error: "]);
    let task = JoinTask::Stage(if is_pull { BootStage::PullDaemon } else { BootStage::FirstBoot });
    history.fail(record, FailedAttempt { class: JoinClass::BootImageOld, task, text: record.message });
    true
}

fn read_runtime(record: &LogRecord<'_>, history: &mut JoinHistory) -> bool {
    if record.reports_success_of(&RUNTIME_UNIT) {
        history.pass(record, JoinTask::StartRuntime);
    } else if let Some(text) = record.starting_at(&["level=fatal"]).filter(|_| record.program == "crio") {
        history.fail(record, FailedAttempt { class: JoinClass::RuntimeStart, task: JoinTask::StartRuntime, text });
    } else {
        return false;
    }
    true
}
