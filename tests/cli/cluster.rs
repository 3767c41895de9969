//! One prediction behind `render`, `verify`, `check` and `plan`.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::dump::*;
use crate::support::objects::*;
use crate::support::{Sandbox, column};

fn node_config(spec: Value) -> Value {
    object(CONFIG, "Node", "cluster", spec)
}

fn profile() -> Value {
    let spec =
        json!({"cpu": {"reserved": "0-1", "isolated": "2-7"}, "nodeSelector": {"node-role.kubernetes.io/worker": ""}});
    object("performance.openshift.io/v2", "PerformanceProfile", "fast", spec)
}

/// Sound and refused manifests of every family, and one that is not simulated.
fn manifests() -> Vec<Value> {
    let with = |name: &str, field: &str, value: Value| {
        let mut config = for_role("worker", with_files(name, []));
        config["spec"][field] = value;
        config
    };
    let mut old_config = worker_config("50-old", "/etc/old", "old");
    old_config["spec"]["config"]["ignition"]["version"] = "3.1.0".into();
    vec![
        worker_config("50-a", "/etc/a", "a"),
        worker_config("50-had", "/etc/had", "had"),
        worker_config("50-had", "/etc/had", "changed"),
        worker_config("60-relative", "relative", "a"),
        old_config,
        with_files("50-masters", [file("/etc/a", "a")]),
        with("50-realtime", "kernelType", "realtime".into()),
        with("50-devel", "extensions", json!(["kernel-devel"])),
        with("50-arguments", "kernelArguments", json!(["nosmt"])),
        mirror_set("good", "a.example.com/a"),
        mirror_set("bad", ""),
        kubelet_config("pods", json!({"maxPods": 400})),
        kubelet_config("domain", json!({"clusterDomain": "a"})),
        node_config(json!({"workerLatencyProfile": "MediumUpdateAverageReaction"})),
        object(MCO, "MachineConfigPool", "worker", json!({"maxUnavailable": 2})),
        profile(),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1_809_921), failure_persistence: None, ..Config::default() })]

    #[test]
    fn check_plan_render_and_verify_never_disagree_on_a_pool(
        release in prop::sample::select(vec!["4.13", "4.16", "4.19", "4.22"]),
        change in prop::sample::subsequence(manifests(), 1..4),
    ) {
        let mut change = change;
        change.dedup_by(|a, b| name(a) == name(b));
        let mut objects = dump(release, &[worker_config("50-had", "/etc/had", "had")]);
        let sandbox = Sandbox::new();
        sandbox.write_list("dump.json", objects.clone()).write_list("change.json", change.clone());
        let run = |arguments: &str| sandbox.run(&format!("{arguments} --release {release} -o json"));
        let of_pool = |list: &Value, key: &str| list.as_array().unwrap().iter().find(|one| one[key] == "worker").cloned().unwrap_or_default();

        let (rendered, checked) = (run("render dump.json change.json --pool worker"), run("check change.json --against dump.json"));
        let planned = of_pool(&run("plan change.json --against dump.json").json()["pools"], "name");
        let verified = of_pool(&run("verify dump.json change.json").json()["pools"], "name");
        prop_assert_eq!(rendered.code == 1, checked.code == 1, "{}{}", rendered.stderr, checked.stdout);
        prop_assert_eq!(rendered.code == 1, planned["refusals"] != json!([]));
        if rendered.code == 1 {
            let culprit = change.iter().map(name).find(|name| rendered.stderr.contains(&format!(" {name}:"))).unwrap();
            let report = checked.json();
            prop_assert!(column(&report["findings"], "object").iter().any(|object| object.ends_with(culprit)));
            return Ok(());
        }
        let (render, impact) = (rendered.json(), of_pool(&checked.json()["impacts"], "pool"));
        let is_new = !objects.iter().any(|stored| name(stored) == name(&render));
        prop_assert_eq!(rendered.code == 3, change.contains(&profile()));
        prop_assert_eq!(impact["action"].as_str().unwrap_or("none"), planned["action"].as_str().unwrap());
        prop_assert_eq!(planned["action"] != "none", is_new || rendered.code == 3);
        if rendered.code == 0 && is_new {
            prop_assert_eq!(&planned["to"], name(&render));
            prop_assert!(verified["status"] == "verified" || verified["computed"] == name(&render));
            // Once the cluster has acted, its sources verify against that very render.
            let sources = run("render dump.json change.json --pool worker --sources").json();
            for new in sources["items"].as_array().unwrap().iter().chain(change.iter().filter(|one| one["kind"] != "MachineConfigPool")).chain([&render]) {
                objects.retain(|old| (&old["kind"], name(old)) != (&new["kind"], name(new)));
                objects.push(as_stored(new.clone()));
            }
            let pool = objects.iter_mut().find(|object| object["kind"] == "MachineConfigPool" && name(object) == "worker").unwrap();
            pool["spec"]["configuration"]["name"] = name(&render).into();
            sandbox.write_list("after.json", objects);
            let verified = of_pool(&run("verify after.json").json()["pools"], "name");
            prop_assert_eq!((&verified["status"], &verified["computed"]), (&json!("verified"), &render["metadata"]["name"]));
        }
    }
}

fn sources(sandbox: &Sandbox, change: impl IntoIterator<Item = Value>, release: &str) -> Value {
    sandbox.write_list("change.json", change);
    sandbox
        .run(&format!("render dump.json change.json --pool worker --sources --release {release} -o json"))
        .exits(0)
        .json()["items"]
        .clone()
}

fn named<'a>(items: &'a Value, wanted: &str) -> &'a Value {
    items.as_array().unwrap().iter().find(|item| name(item) == wanted).unwrap_or(&Value::Null)
}

#[test]
fn a_generated_config_stays_unless_the_operator_would_write_it_again() {
    let slower = node_config(json!({"workerLatencyProfile": "MediumUpdateAverageReaction"}));
    for (release, is_rewritten) in [("4.13", true), ("4.18", false)] {
        let sandbox = Sandbox::with_dump(release, &[kubelet_config("pods", json!({"maxPods": 400}))]);
        let (before, after) = (sources(&sandbox, [], release), sources(&sandbox, [slower.clone()], release));
        let differs = |config: &str| named(&before, config)["spec"] != named(&after, config)["spec"];
        assert_eq!(
            (differs("97-worker-generated-kubelet"), differs("99-worker-generated-kubelet")),
            (true, is_rewritten),
            "{release}"
        );
    }
}

#[test]
fn a_kubelet_config_keeps_its_suffix_even_where_the_dump_lacks_the_objects() {
    let mut objects = dump("4.18", &[kubelet_config("first", json!({"maxPods": 400}))]);
    objects.retain(|object| object["kind"] != "KubeletConfig" && object["kind"] != "FeatureGate");
    let sandbox = Sandbox::new();
    sandbox.write_list("dump.json", objects);
    let same = sources(&sandbox, [kubelet_config("first", json!({"maxPods": 400}))], "4.18");
    assert_eq!(same, sources(&sandbox, [], "4.18"));
    let both = sources(&sandbox, [kubelet_config("second", json!({"maxPods": 500}))], "4.18");
    assert_eq!(named(&both, "99-worker-generated-kubelet-1")["metadata"]["ownerReferences"][0]["name"], "second");
}

#[test]
fn a_pool_manifest_may_be_only_a_patch() {
    let sandbox = Sandbox::with_dump("4.18", &[custom_pool("infra")]);
    for pool in ["worker", "infra"] {
        sandbox.write_json("patch.json", &object(MCO, "MachineConfigPool", pool, json!({"maxUnavailable": 2})));
        sandbox.run(&format!("render dump.json patch.json --pool {pool} --release 4.18")).exits(0);
        sandbox.run("check patch.json --against dump.json --release 4.18").exits(0);
    }
    sandbox.write_json("patch.json", &object(MCO, "MachineConfigPool", "absent", json!({"maxUnavailable": 2})));
    sandbox.run("render dump.json patch.json --pool absent --release 4.18").exits(1);
    sandbox.run("check patch.json --against dump.json --release 4.18").exits(1);
}

#[test]
fn an_object_that_is_applied_again_is_no_change() {
    let sandbox = Sandbox::new();
    let proxy = object(CONFIG, "Proxy", "cluster", json!({"httpProxy": "http://proxy.example.com"}));
    sandbox.write_list("dump.json", dump("4.18", &[]).into_iter().chain([profile(), proxy.clone()].map(as_stored)));
    sandbox.write_list("same.json", [profile(), proxy]);
    sandbox.run("render dump.json same.json --pool worker --release 4.18").exits(0);
    sandbox.write_json("none.json", &object(CONFIG, "Proxy", "cluster", json!({})));
    sandbox
        .run("render dump.json none.json --pool worker --release 4.18")
        .exits(3)
        .warns("Proxy cluster is not simulated");
}

#[test]
fn releases_that_fit_and_disagree_are_named_unless_the_dump_tells_them_apart() {
    let sandbox = Sandbox::new();
    sandbox.write_json("a.json", &worker_config("50-a", "/etc/a", "a"));
    sandbox.run("render a.json --pool worker --release 4.12.3").exits(3).warns("4.12-early renders rendered-worker-");
    sandbox.write_list("dump.json", dump("4.12-early", &[]));
    sandbox.run("render dump.json a.json --pool worker --release 4.12.3").exits(0).warns("release 4.12-early would");
}

#[test]
fn the_api_servers_tls_profile_reaches_no_render_before_4_17() {
    let sandbox = Sandbox::new();
    let mut kubelet = kubelet_config("pods", json!({"maxPods": 400}));
    kubelet["spec"]["machineConfigPoolSelector"] =
        json!({"matchLabels": {"pools.operator.machineconfiguration.openshift.io/master": ""}});
    let server = object(CONFIG, "APIServer", "cluster", json!({"tlsSecurityProfile": {"type": "Old", "old": {}}}));
    sandbox.write_json("in/kubelet.json", &kubelet).write_json("in/server.json", &server);
    sandbox.run("check in --as install --release 4.16 --fail-on warning").exits(0);
    // No warning either, but the kubelet generator of 4.10 is not simulated, and so neither are all its refusals.
    sandbox.run("check in --as install --release 4.10 --fail-on warning").exits(3).says("1 note in 2 objects");
}
