//! What the daemons' and the controller's logs add.

use serde_json::{Value, json};

use super::cluster::*;
use crate::support::objects::*;
use crate::support::{Sandbox, column};

const BUDGET: &str = "(will retry after 5s): Cannot evict pod as it would violate the pod's disruption budget.";
const MISSING: &str = "rendered-worker-0123456789abcdef0123456789abcdef";
const BARE: &str = "Failed to update OS to example.com/os:1 after retries: timed out waiting for the condition";

fn budget(name: &str, allowed: usize) -> Value {
    let mut budget = object("policy/v1", "PodDisruptionBudget", name, json!({}));
    budget["metadata"]["namespace"] = "shop".into();
    budget["status"] = json!({"disruptionsAllowed": allowed, "currentHealthy": 1, "desiredHealthy": 1});
    budget
}

#[test]
fn the_controllers_log_pairs_each_drain_with_its_pod_and_budget() {
    let sandbox =
        dump([Worker::updating(0, "11:00").draining(), Worker::updating(1, "11:00").draining()], [workers(new())]);
    let failed = |node, pod| {
        format!(
            "node {node}: Drain failed. Waiting 1 minute then retrying. Error message from drain: error when evicting pods/{pod}: global timeout reached: 1m30s"
        )
    };
    let (web, guard) = ("\"web-0\" -n \"shop\"", "\"etcd-guard-a\" -n \"openshift-etcd\"");
    write_controller_log(
        &sandbox,
        &[
            ("11:00", "node w0: initiating drain"),
            ("11:57", &format!("!error when evicting pods/{web} {BUDGET}")),
            ("11:58", &failed("w0", web)),
            ("11:58", &failed("w1", guard)),
        ],
    );
    sandbox.write_json(
        "dump/namespaces/shop/policy/poddisruptionbudgets.yaml",
        &list([budget("web", 0), budget("other", 1)]),
    );
    let incident = explained(&sandbox, "-o json").incident();
    assert_eq!(column(&incident["culprits"], "name"), ["shop/web-0", "shop/web", "openshift-etcd/etcd-guard-a"]);
    assert_eq!(
        [0, 1].map(|node| column(&incident["symptoms"][node]["subjects"], "name")),
        [["shop/web-0"], ["openshift-etcd/etcd-guard-a"]]
    );
    explained(&sandbox, "").says("disruption budget").says("Never delete the pod").says("oc -n openshift-etcd get");
}

#[test]
fn the_first_failed_attempt_gives_the_class_however_many_follow() {
    let sandbox = dump(
        [Worker::updating(0, "09:00").failing(BARE), Worker::updating(1, "09:00").failing(BARE)],
        [workers(new())],
    );
    let retry = |cause: &str| {
        format!("!Failed to update OS to example.com/os:1 (will retry): error running rpm-ostree rebase a: {cause}")
    };
    let mut messages = vec![retry("exit status 1\nerror: remote error: manifest unknown")];
    messages.extend((0..200).flat_map(|number| {
        [retry(&format!("error: attempt {number}")), format!("!Marking Degraded due to: \"{BARE}\"")]
    }));
    write_daemon_log(
        &sandbox,
        0,
        "current.log",
        &messages.iter().map(|message| ("10:00", message.as_str())).collect::<Vec<_>>(),
    );
    let report = explained(&sandbox, "-o json").json();
    let found: Vec<_> = report["incidents"]
        .as_array()
        .unwrap()
        .iter()
        .map(|own| (own["class"].clone(), own["nodes"].clone()))
        .collect();
    assert_eq!(found, [(json!("os-update"), json!(["w0"])), (json!("os-rebase"), json!(["w1"]))]);
}

#[test]
fn a_logged_diff_never_shows() {
    let diff = "!content mismatch for file \"/var/lib/kubelet/config.json\" (-want +got):\n  bytes.Join({\n- \t\"CANARY\",\n  }, \"\")";
    let sandbox =
        dump([Worker::on(0, new()).failing("unexpected on-disk state validating against a")], [workers(new())]);
    write_daemon_log(&sandbox, 0, "current.log", &[("11:00", diff)]);
    sandbox.write("excerpt.log", log("a.go", &[("11:00", diff)]));
    for format in ["text", "json", "html"] {
        explained(&sandbox, &format!("-o {format}")).exits(1).keeps_secrets().says("/var/lib/kubelet/config.json");
        sandbox.run(&format!("explain excerpt.log -o {format}")).exits(1).keeps_secrets();
        sandbox.run(&format!("history dump --node w0 -o {format}")).exits(0).keeps_secrets().says("disk-drift");
    }
}

#[test]
fn an_error_that_a_later_step_has_overcome_is_none() {
    let (start, evict) = (
        format!("Starting update from {} to {}: &{{}}", old(), new()),
        format!("!error when evicting pods/\"web-0\" -n \"shop\" {BUDGET}"),
    );
    let explain =
        |source, lines: &[(&str, &str)]| Sandbox::new().write("a.log", log(source, lines)).run("explain a.log -o json");
    let blocked = [("11:00", start.as_str()), ("11:00", "Update prepared; beginning drain"), ("11:30", &evict)];
    assert_eq!(explain("update.go", &blocked).incident()["class"], "drain");
    explain("update.go", &[&blocked[..], &[("11:31", "drain complete")]].concat()).exits(3);
    let cordon = "Pool worker: node w0: Reporting unready: node w0 is reporting Unschedulable";
    let drained = [
        ("11:00", cordon),
        ("11:00", "node w0: initiating drain"),
        ("11:01", &evict),
        ("11:02", "node w0: operation successful; applying completion annotation"),
    ];
    explain("drain_controller.go", &drained).exits(3);
    let verdicts = [
        ("11:00", start.as_str()),
        ("11:01", "!Marking Degraded due to: could not stat file \"/etc/a\""),
        ("11:02", "!Marking Degraded due to: reboot command failed"),
    ];
    assert_eq!(explain("writer.go", &verdicts).incident()["class"], "reboot-failed");
}

#[test]
fn a_sosreport_holds_the_daemons_log_under_its_containers_id() {
    let lines = [
        ("11:00", "Node w7 is not labeled node-role.kubernetes.io/master"),
        ("11:01", "!Marking Degraded due to: could not stat file \"/etc/a\""),
    ];
    let other = [("11:00", "!write /var/a: no space left on device")];
    let sandbox = Sandbox::new();
    sandbox.write("sos/sos_commands/crio/containers/logs/crictl_logs_-t_1a2b", log("daemon.go", &lines));
    sandbox.write("sos/sos_commands/crio/containers/logs/crictl_logs_-t_3c4d", log("main.go", &other));
    let incident = sandbox.run("explain sos -o json").incident();
    assert_eq!((&incident["class"], &incident["nodes"]), (&json!("file-missing"), &json!(["w7"])));
}

#[test]
fn the_zeros_that_a_crash_leaves_in_a_log_hide_no_line() {
    let error = log("writer.go", &[("11:30", &format!("!Marking Degraded due to: {}", not_found(MISSING)))]);
    let start = log("update.go", &[("11:00", "Starting to manage node: w0")]);
    let zeros = |count: usize| "\0".repeat(count);
    for damaged in [
        format!("{}{error}", zeros(1)),
        format!("{}{error}", zeros(600_000)),
        format!("{start}{}{error}", zeros(4096)),
        format!("{}{}{}{error}", start.repeat(100), &start[..70], zeros(300)),
        format!("{start}{}", error.replace("due to", "due\0 to")),
        format!("{start}{error}{}", zeros(100)),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("daemon.log", &damaged).write("saved", &damaged);
        for input in ["daemon.log", "saved"] {
            sandbox.run(&format!("explain {input}")).exits(1).says(&MISSING[..24]);
        }
    }
    Sandbox::new().write("lost.log", zeros(9000)).run("explain lost.log").exits(2).warns("lost.log");
}
