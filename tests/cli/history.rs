use serde_json::json;

use crate::corpus::corpus;
use crate::support::objects::{list, object};
use crate::support::{Sandbox, column};
use crate::triage::cluster::*;

#[test]
fn history_is_in_order_with_changes_and_impact() {
    let sandbox = Sandbox::with_testdata("incident");
    let renders = &sandbox.run("history must-gather --pool master -o json").exits(0).json()["pools"][0]["renders"];
    assert_eq!(column(renders, "created"), ["2026-05-04T09:06:00Z", "2026-05-04T10:40:00Z"]);
    assert_eq!(
        (column(&renders[1]["changes"], "target"), &renders[1]["impact"]["action"]),
        (vec!["/etc/containers/registries.conf"], &json!("reload"))
    );
    sandbox.run("history must-gather --pool worker").exits(2);
}

#[test]
fn a_rollback_is_the_latest_change() {
    let sandbox = dump([Worker::on(0, old())], [workers(old())]);
    let renders = &sandbox.run("history dump --release 4.18 -o json").exits(0).json()["pools"][0]["renders"];
    assert_eq!(column(renders, "name"), [old(), new(), old()]);
    assert_eq!(
        (&renders[2]["rollback"], &renders[2]["nodes"], &renders[0]["nodes"]),
        (&json!(true), &json!(1), &json!(0))
    );
    let mut changes = renders[2]["changes"].as_array().unwrap().iter();
    assert_eq!(changes.find(|change| change["target"] == "/opt/app/a.conf").unwrap()["op"], "removed");
}

#[test]
fn since_and_path_choose_the_steps() {
    let sandbox = dump([Worker::on(0, new())], [workers(new())]);
    let run = |flags: &str| sandbox.run(&format!("history dump --release 4.18 -o json {flags}"));
    for (flags, expected) in [
        ("--since 2025-03-01", vec![old(), new()]),
        ("--since 2025-03-01T05:00:00Z", vec![new()]),
        ("--since 4h", vec![new()]),
        ("--since 2h", vec![]),
        ("--since 1d", vec![old(), new()]),
        ("--path /etc/chrony.conf", vec![]),
    ] {
        assert_eq!(column(&run(flags).exits(0).json()["pools"][0]["renders"], "name"), expected, "{flags}");
    }
    assert_eq!(column(&run("--path /opt").json()["pools"][0]["renders"][0]["changes"], "target"), ["/opt/app/a.conf"]);
    run("--since soon").exits(2).warns("write a date");
}

#[test]
fn a_nodes_history_joins_its_logs_and_events() {
    let sandbox = dump([Worker::on(0, new()), Worker::on(1, new())], [workers(new())]);
    let reboot = format!("Node will reboot into config {}", new());
    write_daemon_log(
        &sandbox,
        0,
        "previous.log",
        &[
            ("09:01", &format!("Starting update from {} to {}: &{{osUpdate:false}}", old(), new())),
            ("09:01", "Update prepared; requesting cordon and drain via annotation to controller"),
            ("09:05", "drain complete"),
            ("09:06", &format!("initiating reboot: {reboot}")),
        ],
    );
    write_daemon_log(
        &sandbox,
        0,
        "current.log",
        &[
            ("09:10", "Validated on-disk state"),
            ("09:10", &format!("Completing update to target MachineConfig: {}", new())),
        ],
    );
    write_controller_log(
        &sandbox,
        &[
            ("09:02", "node w0: initiating drain"),
            ("09:11", "node w0: operation successful; applying completion annotation"),
        ],
    );
    let mut event = object("v1", "Event", "a", json!(null));
    for (key, value) in [
        ("involvedObject", json!({"kind": "Node", "name": "w0"})),
        ("reason", json!("Reboot")),
        ("message", json!(reboot)),
        ("lastTimestamp", json!(at("09:06"))),
    ] {
        event[key] = value;
    }
    sandbox.write_json("dump/namespaces/default/core/events.yaml", &list([event]));

    let run = |flags: &str| sandbox.run(&format!("history dump --release 4.18 --node {flags}"));
    let updates = &run("w0 -o json").exits(0).json()["node"]["updates"];
    assert_eq!((column(updates, "from"), column(updates, "to")), (vec![old()], vec![new()]));
    assert_eq!(column(&updates[0]["events"], "kind"), ["start", "drain", "drained", "reboot", "done"]);
    run("w0").says("1 update, 1 drain and 1 reboot").says("set by 60-app");
    run("w1").exits(3).says("no log or event");
    run("w9").exits(2).warns("w9");
}

#[test]
fn a_pool_or_a_node_stands_for_its_render() {
    let sandbox =
        dump([Worker::on(0, old()), Worker::on(1, &format!("rendered-worker-{}", "0".repeat(32)))], [workers(new())]);
    sandbox.run("diff w0 worker --in dump").exits(1).says("/opt/app/a.conf");
    assert_eq!(sandbox.run("show w0 --in dump -o json").exits(0).json()["name"], old());
    sandbox.run("show w1 --in dump").exits(2).warns("w1 stands for rendered-worker-0");
}

#[test]
#[ignore = "needs the corpus"]
fn renders_of_a_starting_controller_rebooted_nothing() {
    let history =
        Sandbox::new().run(&format!("history {} -o json", corpus("clusters/lists-upgrading-4.18").display())).json();
    for pool in history["pools"].as_array().unwrap() {
        let renders = &pool["renders"];
        assert_eq!((&renders[0]["neverRun"], &renders[1]["neverRun"]), (&json!(true), &json!(false)));
        assert_eq!((&renders[1]["impact"], &renders[2]["impact"]["action"]), (&json!(null), &json!("reboot")));
    }
}
