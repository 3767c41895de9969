//! In the operator's own logs too, a later success clears an error, and a consequence is not the cause.

use serde_json::json;

use super::{classes, pasted};
use crate::support::objects::*;
use crate::support::{Sandbox, column};
use crate::triage::cluster::*;

const FIRST: &str = "rendered-master-0123456789abcdef0123456789abcdef";
const SECOND: &str = "rendered-master-ffffffffffffffffffffffffffffffff";

#[test]
fn a_missing_render_has_passed_only_if_a_later_line_of_its_log_says_so() {
    let error = log("writer.go", &[("09:00", &format!("!Marking Degraded due to: {}", not_found(FIRST)))]);
    let settled = |render: &str| log("daemon.go", &[("09:01", &format!("In desired config {render}"))]);
    let start = |node: &str| log("daemon.go", &[("09:00", &format!("Starting to manage node: {node}"))]);
    for (text, code) in [
        (error.clone() + &settled(FIRST), 3),
        (error.clone() + &settled(SECOND), 3),
        (error.replace("\" not found", "\"\n not found") + &settled(FIRST), 3),
        (settled(FIRST) + &error, 1),
        (error.clone() + &settled(FIRST) + &error, 1),
        (error.clone() + &settled(new()), 1),
        (start("master-0") + &error + &start("master-1") + &settled(SECOND), 1),
        (format!("The pool says {}\n\n{}", not_found(FIRST), settled(FIRST)), 1),
    ] {
        assert_eq!(pasted(&text, "").code, code, "{text}");
    }
    Sandbox::new()
        .write("previous.log", &error)
        .write("current.log", settled(FIRST))
        .run("explain previous.log current.log")
        .exits(3);
}

#[test]
fn the_controllers_log_clears_its_errors_too() {
    let explain = |lines: &[(&str, &str)]| pasted(&log("node_controller.go", lines), "").code;
    let degraded = format!("Degraded Machine: master-0 and Degraded Reason: {}", not_found(FIRST));
    let done = |node: &str| format!("Pool master: node {node}: changed annotation {PREFIX}/state = Done");
    assert_eq!(explain(&[("09:00", &degraded), ("09:01", &done("master-0"))]), 3);
    assert_eq!(explain(&[("09:00", &degraded), ("09:01", &done("master-1"))]), 1);
    let refused = "Error syncing machineconfigpool master: parsing Ignition config failed";
    let rendered = |render: &str| format!("Generated machineconfig {render} from 5 configs");
    assert_eq!(explain(&[("09:00", refused), ("09:01", &rendered(FIRST))]), 3);
    assert_eq!(explain(&[("09:00", refused), ("09:01", &rendered(new()))]), 1);
}

#[test]
fn the_error_that_left_a_deployment_behind_is_the_cause() {
    let equal =
        "failed to update OS to example.com/os:1: error running rpm-ostree rebase a: error: Old and new refs are equal";
    let sandbox = dump([Worker::updating(0, "09:00").failing(equal)], [workers(new())]);
    assert_eq!(classes(&explained(&sandbox, "-o json")), ["os-rebase"]);
    let first = "!Marking Degraded due to: error enabling units: Unit file app.service does not exist.";
    write_daemon_log(
        &sandbox,
        0,
        "current.log",
        &[("09:05", first), ("09:06", &format!("!Marking Degraded due to: {equal}"))],
    );
    assert_eq!(classes(explained(&sandbox, "-o json").says("cleanup --pending")), ["unit-enable"]);
}

#[test]
fn a_named_log_that_its_healthy_node_contradicts_is_a_doubt() {
    let sandbox = dump([Worker::on(0, new())], [workers(new())]);
    let lines = [
        ("11:00", "Starting to manage node: w0"),
        ("11:01", "Validated on-disk state"),
        ("11:02", "!Marking Degraded due to: reboot command failed"),
    ];
    explained(sandbox.write("daemon.log", log("daemon.go", &lines)), "daemon.log").exits(3).says("out of date");
}

#[test]
fn a_join_is_no_update_and_a_layered_update_is_one() {
    let lines = [
        ("08:00", format!("Setting initial node config: {FIRST}")),
        ("08:00", format!("Completing update to target MachineConfig: {FIRST}")),
        ("09:00", format!("Checking Reconcilable for config {FIRST} to {SECOND}")),
        ("09:00", "\"Update prepared; requesting cordon and drain via annotation to controller\"".to_owned()),
        ("09:01", "\"drain complete\"".to_owned()),
        ("09:02", "Running: rpm-ostree rebase --experimental a".to_owned()),
        ("09:09", format!("In desired state MachineConfig: {SECOND}")),
    ];
    let text = log("update.go", &lines.each_ref().map(|(time, message)| (*time, message.as_str())));
    // PowerShell saves a log as UTF-16, and a long one is streamed.
    let long = log("update.go", &[("07:00", "Writing file \"/etc/a\"")]).repeat(1000) + &text;
    let utf16: Vec<u8> = format!("\u{feff}{long}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        let node = &Sandbox::new()
            .write("daemon.log", bytes)
            .run("history daemon.log --node m0 -o json")
            .exits(0)
            .json()["node"];
        assert_eq!((&node["joined"]["render"], column(&node["updates"], "to")), (&json!(FIRST), vec![SECOND]));
        assert_eq!(column(&node["updates"][0]["events"], "kind"), ["start", "drain", "drained", "os-update"]);
        assert_eq!(node["updates"][0]["done"], true);
    }
}

#[test]
fn a_pasted_message_ends_before_the_next_command_table_or_field() {
    let message =
        "Failed to resync 4.5.13 because: Daemonset machine-config-daemon is not ready. status: (desired: 5, ready: 4)";
    for next in [
        "$ oc get nodes\nNAME STATUS ROLES AGE VERSION",
        "NAME VERSION AVAILABLE",
        "monitoring 4.5.13 False False True 2d20h",
        "Reason: MachineConfigDaemonFailed\nStatus: True",
    ] {
        let text = format!("m0 NotReady master 64d v1.18.3\nMessage: {message}\n{next}");
        for text in [text.replace('\n', " "), text] {
            let incident = pasted(&text, "-o json").incident();
            assert_eq!((&incident["message"], &incident["nodes"]), (&json!(message), &json!(["m0"])), "{text}");
        }
    }
}

#[test]
fn a_file_with_only_a_diff_is_announced_as_one() {
    let diff = "--- a\n+++ b\n@@ -1 +1 @@\n-  source: data:,a\n+  source: data:,b\n";
    pasted(diff, "").warns("a diff of two configs");
}

#[test]
fn the_diff_that_a_recovered_daemon_has_logged_is_no_finding() {
    let diff = format!(
        "Bootstrap generated MC {FIRST} vs In-cluster generated MC {SECOND} diffs:\n--- a\n+++ b\n@@ -1 +1 @@\n-  source: data:,a\n+  source: data:,b"
    );
    let mismatch = log("daemon.go", &[("09:00", &diff)]);
    pasted(&mismatch, "--budget 0.1").exits(1);
    pasted(&(mismatch + &log("daemon.go", &[("09:01", &format!("In desired state MachineConfig: {FIRST}"))])), "")
        .exits(3);
}
