//! What the new release makes again, keeps, adds and deletes, and when the new render has no name.

use serde_json::{Value, json};

use super::{COMMIT, OLD_COMMIT, PLAN, StagedUpgrade, for_role, kubelet_config, pool, pool_in, singleton};
use crate::support::column;
use crate::support::objects::{file, list, mirror_set};

fn changes_kernel_arguments(plan: &Value) -> bool {
    column(&pool_in(plan, "worker")["changes"], "target").contains(&"kernelArguments")
}

#[test]
fn where_nothing_outlives_the_old_release_the_render_is_that_of_a_new_cluster() {
    let mut upgrade = StagedUpgrade::new("4.19.5", "4.20.9");
    upgrade.settle([kubelet_config("worker", json!({"maxPods": 400})), mirror_set("mirror", "example.com/a")]);
    let plan = upgrade.plan(0);
    let worker = pool_in(&plan, "worker");
    assert_eq!(worker["from"], upgrade.object("MachineConfigPool", "worker")["spec"]["configuration"]["name"]);
    let added = ["00-override-worker-generated-crio-default-ulimits", "50-worker-auto-sizing-disabled"];
    assert_eq!((&worker["sourcesAdded"], &worker["action"]), (&json!(added), &json!("reboot")));

    let listed: Value = serde_json::from_str(&upgrade.sandbox.read("new/release-manifests/image-references")).unwrap();
    let image = |index: usize| listed["spec"]["tags"][index]["from"]["name"].clone();
    let controller = upgrade.object("ControllerConfig", "machine-config-controller");
    controller["metadata"]["annotations"] = json!({});
    controller["spec"]["images"]["infraImageKey"] = image(1);
    controller["spec"]["baseOSContainerImage"] = image(2);
    controller["spec"]["baseOSExtensionsContainerImage"] = image(3);
    upgrade.remove("MachineConfig").remove("FeatureGate").remove("MachineConfigPool");
    upgrade.sandbox.write_json("fresh.json", &list(upgrade.objects.clone()));
    let fresh = upgrade.sandbox.run("render fresh.json --as cluster --release-image new --pool worker -o json").json();
    assert_eq!(worker["to"], fresh["metadata"]["name"]);
}

#[test]
fn the_date_of_the_new_build_decides_whether_old_kernel_arguments_stay() {
    const LIST: &str = "new/release-manifests/image-references";
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    assert!(!changes_kernel_arguments(&upgrade.settle([]).plan(0)));
    upgrade.sandbox.edit(LIST, "2026-08-17", "2026-05-01");
    assert!(changes_kernel_arguments(&upgrade.plan(0)));
    upgrade.run(PLAN).says("psi=0");
    upgrade.sandbox.edit(LIST, "creationTimestamp", "unknown");
    upgrade.run(PLAN).exits(0).says("name not known").says("builds from 2026-07-17 on keep kernel arguments");
}

#[test]
fn a_refused_request_holds_back_every_pool_that_merges_its_config() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    upgrade.settle([pool(&["worker", "infra"]), kubelet_config("worker", json!({"failSwapOn": false}))]);
    let plan = upgrade.plan(1);
    for name in ["worker", "infra"] {
        let pool = pool_in(&plan, name);
        assert!(pool["to"].is_null() && pool["from"].is_string(), "{pool}");
        assert!(pool["refusals"][0].as_str().unwrap().contains("failSwapOn"));
    }
    assert!(pool_in(&plan, "master")["to"].is_string());

    upgrade.sandbox.write_json("fix.json", &kubelet_config("worker", json!({"maxPods": 300})));
    let mended = upgrade.run(&format!("{PLAN} fix.json -o json")).exits(0).json();
    assert!(pool_in(&mended, "infra")["to"].is_string() && mended["edits"][0]["name"] == "site", "{mended}");
}

#[test]
fn a_copy_that_keeps_the_operators_mark_holds_its_pool_back() {
    let mut copy = for_role("worker", "99-copy", json!({"storage": {"files": [file("/etc/a", "a")]}}));
    copy["metadata"]["annotations"] = json!({COMMIT: OLD_COMMIT});
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    let output = upgrade.settle([copy]).run(PLAN);
    output.exits(1).says("pool worker will stay").says("refuses MachineConfig 99-copy").says("remove that annotation");
}

#[test]
fn a_site_config_with_a_generated_name_is_deleted() {
    let own = for_role("worker", "99-my-generated-kubelet-x", json!({"storage": {"files": [file("/etc/a", "a")]}}));
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    let plan = upgrade.settle([own, kubelet_config("master", json!({"maxPods": 300}))]).plan(0);
    let worker = pool_in(&plan, "worker");
    assert_eq!(worker["sourcesRemoved"], json!(["99-my-generated-kubelet-x"]));
    assert_eq!(column(&worker["lostSettings"], "target"), ["/etc/a"]);
}

#[test]
fn what_the_dump_lacks_or_alters_takes_the_name_away() {
    let mut settled = StagedUpgrade::new("4.20.9", "4.21.3");
    settled.settle([kubelet_config("worker", json!({"maxPods": 400})), mirror_set("mirror", "example.com/a")]);
    let whole = settled.objects.clone();
    for (kind, code, cause) in [
        ("KubeletConfig", 3, "the dump lacks KubeletConfig site"),
        ("MachineConfigPool", 3, "has no MachineConfigPools"),
        ("APIServer", 0, "oc get apiservers.config.openshift.io cluster"),
        ("FeatureGate", 0, "the dump lacks FeatureGate cluster"),
        ("ImageDigestMirrorSet", 0, "99-worker-generated-registries is not what the mirror sets"),
    ] {
        settled.objects = whole.clone();
        let plan = settled.remove(kind).plan(code);
        assert!(pool_in(&plan, "worker")["to"].is_null() && plan["caveats"].to_string().contains(cause), "{plan}");
    }
    settled.objects = whole;
    settled.objects.push(for_role("worker", "50-later", json!({"storage": {"files": [file("/etc/a", "a")]}})));
    settled.run(PLAN).exits(0).says("do not give the present render of pool worker");
    settled.objects.retain(|object| object["metadata"]["name"] != "00-worker");
    assert_eq!(pool_in(&settled.plan(3), "worker")["changes"], json!([]));
}

#[test]
fn the_tuning_operators_config_takes_the_name_of_its_pool_alone() {
    let mut tuned = for_role("worker", "50-performance-fast", json!({"storage": {"files": [file("/etc/a", "a")]}}));
    tuned["metadata"]["ownerReferences"] = json!([{"kind": "PerformanceProfile", "name": "fast"}]);
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    let plan = upgrade.settle([tuned]).plan(0);
    assert!(pool_in(&plan, "worker")["to"].is_null() && pool_in(&plan, "master")["to"].is_string());
    upgrade.objects.push(for_role("worker", "99-own", json!({"storage": {"files": [file("/etc/a", "b")]}})));
    upgrade.run(PLAN).exits(3).says("99-own replaces /etc/a, and what the new release does to the stock version");
}

#[test]
fn a_runtime_config_that_was_deleted_does_not_come_back_for_certain() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.20.12");
    upgrade.settle([singleton("Image", json!({}))]);
    assert!(pool_in(&upgrade.plan(0), "worker")["to"].is_string());
    upgrade.objects.retain(|object| object["metadata"]["name"] != "00-override-worker-generated-crio-default-ulimits");
    upgrade.run(PLAN).says("no input shows when this one was built");
}
