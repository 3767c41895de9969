//! Healthy, updating, paused and stuck are told apart.

use serde_json::{Value, json};

use super::cluster::*;
use crate::corpus::corpus;
use crate::support::objects::*;
use crate::support::{Sandbox, column};

fn with(mut pool: Value, part: &str, key: &str, value: Value) -> Value {
    pool[part][key] = value;
    pool
}

#[test]
fn each_state_gets_its_phase_class_and_exit_code() {
    let (done, waiting, rolling) =
        (|number| Worker::on(number, new()), |number| Worker::on(number, old()), || workers(new()));
    let operator = |kind, status, message| {
        with_condition(
            object("config.openshift.io/v1", "ClusterOperator", "machine-config", json!({})),
            kind,
            status,
            message,
        )
    };
    #[rustfmt::skip]
    let cases = [
        ("all done", vec![done(0)], vec![rolling()], 0, "healthy", None),
        ("a short drain", vec![Worker::updating(0, "11:55").draining(), waiting(1)], vec![rolling()], 0, "updating", None),
        ("a reboot", vec![Worker::updating(0, "11:45").down("11:55"), waiting(1)], vec![rolling()], 0, "updating", None),
        ("paused", vec![waiting(0)], vec![with(rolling(), "spec", "paused", json!(true))], 0, "paused", None),
        ("cordoned, and nothing waits", vec![done(0).cordoned("04:00")], vec![rolling()], 0, "healthy", None),
        ("a long drain", vec![Worker::updating(0, "11:30").draining(), waiting(1)], vec![rolling()], 1, "stuck", Some("drain")),
        ("no return", vec![Worker::updating(0, "11:00").down("11:20"), waiting(1)], vec![rolling()], 1, "stuck", Some("node-not-ready")),
        ("hours of silence", vec![Worker::updating(0, "09:00")], vec![rolling()], 1, "stuck", Some("unclassified")),
        ("a cordon in the way", vec![done(0).cordoned("10:00"), waiting(1)], vec![rolling()], 1, "stuck", Some("node-cordoned")),
        ("paused and failing", vec![done(0).failing("reboot command failed")], vec![with(rolling(), "spec", "paused", json!(true))], 1, "stuck", Some("reboot-failed")),
        ("degraded counts", vec![done(0)], vec![with(rolling(), "status", "degradedMachineCount", json!(1))], 1, "stuck", Some("unclassified")),
        ("an unavailable operator", vec![done(0)], vec![rolling(), operator("Available", "False", "Cluster not available for 4.13.1")], 1, "healthy", Some("unclassified")),
        ("a failing daemon pod", vec![done(0)], vec![rolling(), operator("Degraded", "True", "daemonset machine-config-daemon is not ready")], 1, "healthy", Some("unclassified")),
        ("behind for no reason", vec![waiting(0)], vec![rolling()], 3, "unknown", None),
        ("unavailable counts", vec![done(0)], vec![with(rolling(), "status", "unavailableMachineCount", json!(1))], 3, "unknown", None),
        ("just gone down", vec![done(0), done(1).down("11:58")], vec![rolling()], 3, "unknown", None),
        ("no nodes", vec![], vec![rolling()], 3, "unknown", None),
        ("no pool", vec![done(0)], vec![], 3, "unknown", None),
    ];
    for (what, nodes, others, code, phase, class) in cases {
        let sandbox = dump(nodes, others);
        let output = explained(&sandbox, "-o json");
        let report = output.json();
        let found = (output.code, column(&report["pools"], "state"), column(&report["incidents"], "class"));
        assert_eq!(found, (code, vec![phase], Vec::from_iter(class)), "{what}");
        assert_eq!(explained(&sandbox, "").stdout.starts_with("Healthy"), what == "all done", "{what}");
    }
}

#[test]
fn a_node_is_told_with_its_renders_and_its_age() {
    let sandbox = dump([Worker::updating(0, "11:00").down("11:20"), Worker::on(1, new())], [workers(new())]);
    let node = &explained(&sandbox, "-o json").json()["pools"][0]["nodes"][0];
    let expected = json!({"name": "w0", "state": "updating", "from": old(), "to": new(), "since": at("11:00"), "ready": false, "cordoned": true, "message": null});
    assert_eq!(node, &expected);
    explained(&sandbox, "").says("1 of 2 updated").says("NotReady for 40 min").says("MachineConfig 60-app changes");
}

#[test]
fn many_nodes_and_many_faults_fit_a_screen_and_json_has_each_message() {
    let drifted = |number| format!("content mismatch for file \"/etc/file-{number}\"");
    let fifty = (0..50).map(|number| Worker::on(number, new()).failing(&drifted(number)));
    let sandbox = dump(fifty, [workers(new())]);
    assert!(explained(&sandbox, "").exits(1).stdout.lines().count() <= 36);
    let symptoms = &explained(&sandbox, "-o json").incident()["symptoms"];
    assert!((0..50).all(|number| column(symptoms, "message").contains(&drifted(number).as_str())));

    let nodes = super::messages::vectors().into_iter().enumerate();
    let sandbox = dump(
        nodes.map(|(number, vector)| Worker::on(number, new()).failing(vector["text"].as_str().unwrap())),
        [workers(new())],
    );
    assert!(explained(&sandbox, "").exits(1).says("separate faults").stdout.lines().count() <= 36);
}

#[test]
fn a_thousand_missing_names_fit_a_screen() {
    let log: String = (0..1000).map(|number| not_found(&format!("rendered-master-{number:032x}")) + "\n").collect();
    assert!(Sandbox::new().write("a.log", log).run("explain a.log").exits(1).stdout.lines().count() <= 36);
}

#[test]
#[ignore = "needs the corpus"]
fn each_real_dump_gets_its_state_on_one_screen() {
    for (folder, code, states) in [
        ("vsphere-4.8", 0, "healthy 3/3, healthy 3/3"),
        ("custom-pool-4.11", 0, "healthy 3/3, healthy 2/2, healthy 1/1"),
        ("lists-4.16", 0, "healthy 3/3, healthy 0/0"),
        ("lists-upgrading-4.18", 0, "healthy 3/3, updating 0/3"),
        ("lists-4.20", 1, "stuck 1/3, healthy 3/3"),
        ("censored-4.18", 0, "healthy 3/3, healthy 3/3"),
        ("insights-4.7", 3, "unknown 0/3, unknown 0/3"),
    ] {
        let run =
            |flags| Sandbox::new().run(&format!("explain {} {flags}", corpus(&format!("clusters/{folder}")).display()));
        let report = run("-o json").exits(code).json();
        let state = |pool: &Value| format!("{} {}/{}", pool["state"].as_str().unwrap(), pool["updated"], pool["total"]);
        assert_eq!(
            report["pools"].as_array().unwrap().iter().map(state).collect::<Vec<_>>().join(", "),
            states,
            "{folder}"
        );
        assert_eq!(column(&report["incidents"], "class"), vec!["os-update"; usize::from(code == 1)]);
        assert!(run("").stdout.lines().count() <= 36, "{folder}");
    }
}
