//! `plan` as a pull request's pipeline uses it.

use serde_json::{Value, json};

use crate::support::dump::*;
use crate::support::objects::*;
use crate::support::{CommandOutput, Sandbox, certificate, column};

fn plan(sandbox: &Sandbox, arguments: &str) -> CommandOutput {
    sandbox.run(&format!("plan {arguments} --release 4.18"))
}

/// Each pool's name, action and nodes.
fn summary(sandbox: &Sandbox, arguments: &str) -> Value {
    let report = plan(sandbox, &format!("{arguments} -o json")).json();
    let pools = report["pools"].as_array().unwrap().iter();
    pools.map(|pool| (pool["name"].as_str().unwrap().to_owned(), json!([pool["action"], pool["nodes"]]))).collect()
}

#[test]
fn every_pool_gets_its_changes_their_inputs_and_its_nodes() {
    let mut infra = custom_pool("infra");
    infra["spec"]["paused"] = true.into();
    let sandbox = Sandbox::with_dump("4.18", &[infra]);
    let patch = object(MCO, "MachineConfigPool", "worker", json!({"maxUnavailable": "100%"}));
    sandbox.write_list(
        "change.json",
        [kubelet_config("pods", json!({"maxPods": 400})), mirror_set("apps", "a.example.com/a"), patch],
    );
    let report = plan(&sandbox, "change.json --against dump.json -o json").exits(0).json();
    let [infra, master, worker] = [0, 1, 2].map(|index| &report["pools"][index]);
    assert_eq!((&master["action"], &master["nodes"]), (&json!("reload"), &json!(1)));
    assert_eq!((&infra["paused"], &infra["nodes"]), (&json!(true), &json!(1)));
    assert_eq!(
        [&worker["action"], &worker["assumed"], &worker["nodes"], &worker["atATime"]],
        [&json!("reboot"), &json!(false), &json!(2), &json!(2)]
    );
    let mut causes: Vec<(&str, &str)> = worker["changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| (change["target"].as_str().unwrap(), change["inputs"][0]["name"].as_str().unwrap()))
        .collect();
    causes.sort_unstable();
    assert_eq!(causes, [("/etc/containers/registries.conf", "apps"), ("/etc/kubernetes/kubelet.conf", "pods")]);
    plan(&sandbox, "change.json --against dump.json --fail-on reboot")
        .exits(1)
        .says("maxPods: 250 → 400")
        .says("from KubeletConfig pods");
}

#[test]
fn what_the_base_has_and_the_inputs_lack_is_deleted_with_what_it_generated() {
    let (kept, kubelet) = (worker_config("50-kept", "/etc/kept", "a"), kubelet_config("pods", json!({"maxPods": 400})));
    let base = [kept.clone(), kubelet.clone(), mirror_set("apps", "a.example.com/a")];
    let sandbox = Sandbox::with_dump("4.18", &base);
    sandbox.write_list("base.json", base.clone()).write_list("no-mirrors.json", [kept.clone(), kubelet]);
    sandbox.write_list("no-kubelet.json", [kept, base[2].clone()]);
    for dump in ["", "--against dump.json"] {
        plan(&sandbox, &format!("base.json --base base.json {dump} --fail-on change")).exits(0).says("no pool changes");
        plan(&sandbox, &format!("no-mirrors.json --base base.json {dump} --fail-on drain"))
            .exits(1)
            .says("- a.example.com/a");
        plan(&sandbox, &format!("no-kubelet.json --base base.json {dump} --fail-on reboot"))
            .exits(1)
            .says("maxPods: 400");
    }
    plan(&sandbox, "base.json --base base.json").says("Without a dump");
    assert_eq!(
        summary(&sandbox, "--delete kubeletconfigs/pods --against dump.json"),
        json!({"master": ["none", 0], "worker": ["reboot", 3]})
    );
    plan(&sandbox, "--delete mc/50-typo --against dump.json").exits(2).warns("no MachineConfig 50-typo");
}

#[test]
fn a_node_that_changes_pools_counts() {
    let own = for_role("infra", with_files("50-infra", [file("/etc/infra", "a")]));
    let sandbox = Sandbox::with_dump("4.18", &[]);
    sandbox.write_list("new.json", [custom_pool("infra"), own.clone()]).write_json("bare.json", &custom_pool("infra"));
    assert_eq!(
        summary(&sandbox, "new.json --against dump.json"),
        json!({"infra": ["reboot", 1], "master": ["none", 0], "worker": ["none", 0]})
    );
    assert_eq!(summary(&sandbox, "bare.json --against dump.json")["infra"], json!(["none", 1]));
    let sandbox = Sandbox::with_dump("4.18", &[custom_pool("infra"), own]);
    assert_eq!(summary(&sandbox, "--delete mcp/infra --against dump.json")["worker"], json!(["reboot", 1]));
    sandbox.write_json("label.json", &labelled_node("worker-0", &["infra"]));
    plan(&sandbox, "label.json --against dump.json --fail-on reboot")
        .exits(1)
        .says("For 1 node from pool worker: reboot");
}

#[test]
fn a_nodes_manifest_moves_it_although_it_has_only_some_of_its_labels() {
    let node =
        |labels: Value| json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "worker-0", "labels": labels}});
    let own = for_role("infra", with_files("50-infra", [file("/etc/infra", "a")]));
    let sandbox = Sandbox::with_dump("4.18", &[custom_pool("infra"), own.clone()]);
    let trees = [
        ("unnamed", None),
        ("plain", Some(node(json!({"rack": ""})))),
        ("racked", Some(node(json!({"rack": "", "row": "2"})))),
        ("infra", Some(node(json!({"rack": "", "node-role.kubernetes.io/infra": ""})))),
    ];
    for (name, node) in trees {
        sandbox.write_list(&format!("{name}.json"), [custom_pool("infra"), own.clone()].into_iter().chain(node));
    }
    for (base, head, pool) in [("unnamed", "infra", "infra"), ("plain", "infra", "infra"), ("infra", "plain", "worker")]
    {
        let arguments = format!("{head}.json --base {base}.json");
        assert_eq!(summary(&sandbox, &arguments)[pool], json!(["reboot", 1]), "{arguments}");
    }
    plan(&sandbox, "racked.json --base plain.json --fail-on change").exits(0);
    plan(&sandbox, "racked.json --base unnamed.json --fail-on change").exits(0);
}

#[test]
fn what_a_partial_manifest_no_longer_says_is_taken_back() {
    let own = for_role("infra", with_files("50-infra", [file("/etc/infra", "a")]));
    let mut objects = dump("4.18", &[custom_pool("infra"), own]);
    objects.push(labelled_node("extra", &["worker", "infra"]));
    let sandbox = Sandbox::new();
    sandbox.write_list("dump.json", objects);
    sandbox
        .write_json("base.json", &labelled_node("extra", &["infra"]))
        .write_json("head.json", &labelled_node("extra", &[]));
    assert_eq!(summary(&sandbox, "head.json --base base.json --against dump.json")["worker"], json!(["reboot", 1]));
    plan(&sandbox, "head.json --against dump.json --fail-on change").exits(0);

    let pool = |spec| object(MCO, "MachineConfigPool", "worker", spec);
    sandbox.write_json("paused.json", &pool(json!({"paused": true, "maxUnavailable": 2})));
    sandbox.write_json("free.json", &pool(json!({"maxUnavailable": 2})));
    plan(&sandbox, "free.json --base paused.json --fail-on reboot").exits(1).says("held back by the pause");
}

#[test]
fn a_label_counts_although_its_value_is_empty() {
    let selecting = |label: &str, spec: Value| {
        let mut config = object(MCO, "KubeletConfig", "a", spec);
        config["spec"]["machineConfigPoolSelector"] = json!({"matchLabels": {label: ""}});
        config
    };
    let sandbox = Sandbox::with_dump("4.18", &[]);
    let workers = "pools.operator.machineconfiguration.openshift.io/worker";
    sandbox.write_json("hollow.json", &selecting(workers, json!({"autoSizingReserved": false})));
    assert_eq!(summary(&sandbox, "hollow.json --against dump.json")["worker"][0], "reboot");

    let own = for_role("infra", with_files("50-infra", [file("/etc/infra", "a")]));
    let mut moved = custom_pool("infra");
    moved["spec"]["nodeSelector"] = json!({"matchLabels": {"node-role.kubernetes.io/other": ""}});
    sandbox.write_list("base.json", [custom_pool("infra"), own.clone()]).write_list("head.json", [moved, own]);
    plan(&sandbox, "head.json --base base.json --fail-on reboot").exits(1).says("from pool worker");
}

#[test]
fn a_policy_that_comes_with_the_change_that_it_spares_must_be_applied_first() {
    let rules = json!({"nodeDisruptionPolicy": {"files": [{"path": "/etc/a", "actions": [{"type": "None"}]}]}});
    let policy = object("operator.openshift.io/v1", "MachineConfiguration", "cluster", rules);
    let sandbox = Sandbox::new();
    sandbox.write_json("base.json", &policy).write_list("head.json", [policy, worker_config("50-a", "/etc/a", "a")]);
    plan(&sandbox, "head.json --fail-on reboot").exits(0).says("MachineConfiguration first");
    assert!(!plan(&sandbox, "head.json --base base.json --fail-on reboot").exits(0).stdout.contains("first"));
}

#[test]
fn small_edits_that_may_reach_the_nodes_are_assumed_to_without_a_dump() {
    let network = |ovn: Value| {
        object(
            "operator.openshift.io/v1",
            "Network",
            "cluster",
            json!({"defaultNetwork": {"ovnKubernetesConfig": ovn}}),
        )
    };
    let proxy = object(CONFIG, "Proxy", "cluster", json!({"trustedCA": {"name": "ours"}}));
    let bundle = |name: &str| json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "ours"}, "data": {"ca-bundle.crt": certificate(name)}});
    for (base, head, code) in [
        (network(json!({})), network(json!({"ipsecConfig": {}})), 3),
        (network(json!({})), network(json!({"gatewayConfig": {}})), 0),
        (bundle("root-ca"), bundle("proxy-ca"), 3),
        (labelled_node("a", &[]), labelled_node("a", &["gpu"]), 3),
        (labelled_node("a", &["gpu"]), labelled_node("a", &["gpu", "worker"]), 0),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_list("base.json", [proxy.clone(), base]).write_list("head.json", [proxy.clone(), head.clone()]);
        let output = plan(&sandbox, "head.json --base base.json");
        assert_eq!((output.code, output.stdout.contains("reboot (assumed)")), (code, code == 3), "{head}");
    }
}

#[test]
fn ending_a_pause_lets_the_pending_render_through() {
    let mut objects = dump("4.18", &[]);
    let is_worker = |object: &Value| object["kind"] == "MachineConfigPool" && name(object) == "worker";
    let former = objects.iter().find(|object| is_worker(object)).unwrap()["status"].clone();
    objects.retain(|object| name(object).starts_with("rendered-worker"));
    objects.extend(dump("4.18", &[worker_config("50-a", "/etc/a", "a")]));
    let pool = objects.iter_mut().find(|object| is_worker(object)).unwrap();
    (pool["spec"]["paused"], pool["status"]) = (true.into(), former);
    let sandbox = Sandbox::new();
    sandbox
        .write_list("dump.json", objects)
        .write_json("go.json", &object(MCO, "MachineConfigPool", "worker", json!({"paused": false})));
    plan(&sandbox, "go.json --against dump.json --fail-on reboot").exits(1).says("held back by the pause: reboot");
}

#[test]
fn what_is_not_simulated_is_an_assumed_reboot_and_never_exit_0() {
    let sandbox = Sandbox::with_dump("4.18", &[]);
    sandbox.write_json(
        "gate.json",
        &object(CONFIG, "FeatureGate", "cluster", json!({"featureSet": "TechPreviewNoUpgrade"})),
    );
    for change in ["gate.json", "--delete PerformanceProfile/unseen"] {
        let report = plan(&sandbox, &format!("{change} --against dump.json -o json")).exits(3).json();
        assert_eq!(
            (&report["pools"][1]["action"], &report["pools"][1]["assumed"]),
            (&json!("reboot"), &json!(true)),
            "{change}"
        );
        plan(&sandbox, &format!("{change} --against dump.json --fail-on reboot")).exits(1).says("reboot (assumed)");
    }
}

#[test]
fn findings_are_those_of_the_change_and_an_error_always_fails() {
    let (old, new) = (worker_config("50-old", "/usr/old", "a"), worker_config("50-new", "/usr/new", "a"));
    let sandbox = Sandbox::new();
    sandbox.write_json("base/old.json", &old).write_json("head/old.json", &old);
    plan(&sandbox, "head --base base").exits(0);
    let report = plan(sandbox.write_json("head/new.json", &new), "head --base base -o json").exits(1).json();
    assert_eq!(column(&report["findings"], "object"), ["MachineConfig 50-new"]);
    // A manifest that no longer parses is an error, and not a quiet deletion.
    plan(sandbox.remove("head/new.json").write("head/old.json", "{\"kind\": \"MachineConfig\", "), "head --base base")
        .exits(1)
        .says("unparsable-file");
}

#[test]
fn an_old_finding_that_names_a_file_stays_old() {
    let sandbox = Sandbox::new();
    for path in ["base/a.json", "base/b.json", "head/a.json", "head/b.json"] {
        sandbox.write_json(path, &worker_config("50-twice", "/etc/a", &path[5..6]));
    }
    sandbox.run("check head --release 4.18").says("also defined at head/a.json");
    assert_eq!(plan(&sandbox, "head --base base -o json").exits(0).json()["findings"], json!([]));
}

#[test]
fn the_comment_has_its_verdict_first_and_fits_githubs_limit() {
    let text: String = (0..60).map(|line| format!("line {line} of a file that is long enough to matter\n")).collect();
    let configs = (0..120).map(|index| worker_config(&format!("50-{index}"), &format!("/etc/{index}"), &text));
    let sandbox = Sandbox::new();
    let comment = plan(sandbox.write_list("many.json", configs), "many.json -o markdown").exits(0).stdout.clone();
    assert_eq!(comment.lines().next(), Some("## Plan: reboot on pool worker"));
    assert!(comment.len() < 65_536 && comment.contains("more changes"), "{}", comment.len());
}

#[test]
fn without_the_clusters_pools_an_object_that_none_selects_may_still_reboot_one() {
    let mut labelled = kubelet_config("pods", json!({"maxPods": 400}));
    labelled["spec"]["machineConfigPoolSelector"] = json!({"matchLabels": {"custom-kubelet": "large"}});
    let sandbox = Sandbox::with_dump("4.18", &[]);
    sandbox.write_list("change.json", [labelled, for_role("infra", with_files("50-infra", [file("/etc/a", "a")]))]);
    let pools = summary(&sandbox, "change.json");
    assert_eq!(
        (&pools["infra"][0], &pools["(unknown)"][0], &pools["worker"][0]),
        (&json!("reboot"), &json!("reboot"), &json!("none"))
    );
    plan(&sandbox, "change.json --against dump.json --fail-on change").exits(0).says("selects-no-pool");
}
