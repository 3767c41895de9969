//! The conditions that keep an upgrade from starting or from finishing.

use serde_json::{Value, json};

use super::{PLAN, StagedUpgrade, singleton};
use crate::support::column;
use crate::support::objects::{mirror_set, object};

fn reasons(plan: &Value) -> Vec<&str> {
    column(&plan["upgrade"]["blockers"], "reason")
}

fn cluster_version(reason: &str) -> Value {
    let mut version = object("config.openshift.io/v1", "ClusterVersion", "version", json!({}));
    let condition = json!({"type": "Upgradeable", "status": "False", "reason": reason, "message": "token=CANARY"});
    version["status"] = json!({"conditions": [condition]});
    version
}

#[test]
fn cgroup_v1_blocks_until_a_manifest_changes_it() {
    let mut upgrade = StagedUpgrade::new("4.18.30", "4.19.3");
    upgrade.object("Node", "cluster")["spec"] = json!({"cgroupMode": "v1"});
    upgrade.settle([]).objects.push(cluster_version("ClusterOnCgroupV1"));
    assert_eq!(reasons(&upgrade.plan(1)), ["ClusterOnCgroupV1"]);
    upgrade.sandbox.write_json("v2.json", &singleton("Node", json!({"cgroupMode": "v2"})));
    upgrade.run(&format!("{PLAN} v2.json")).exits(0).says("no machine config needs action");
}

#[test]
fn only_the_pools_block_an_upgrade_within_a_release() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.20.12");
    upgrade.settle([]).objects.push(cluster_version("AdminAckRequired"));
    upgrade.object("MachineConfigPool", "worker")["spec"]["paused"] = true.into();
    assert_eq!(reasons(&upgrade.plan(0)), [""; 0]);
    upgrade.object("MachineConfigPool", "master")["spec"]["paused"] = true.into();
    upgrade.object("MachineConfigPool", "worker")["status"]["conditions"] =
        json!([{"type": "Degraded", "status": "True"}]);
    assert_eq!(reasons(&upgrade.plan(1)), ["RequiredPoolPaused", "DegradedPool"]);

    upgrade.sandbox.edit("new/release-manifests/image-references", "4.20.12", "4.21.3");
    upgrade.object("FeatureGate", "cluster")["spec"] = json!({"featureSet": "CustomNoUpgrade"});
    let expected = ["RequiredPoolPaused", "DegradedPool", "RestrictedFeatureGates", "AdminAckRequired"];
    assert_eq!(reasons(&upgrade.plan(1)), expected);
}

#[test]
fn an_acknowledgement_is_a_warning_unless_the_cluster_reports_its_conditions() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    upgrade.settle([mirror_set("mirror", "example.com/a")]).run(PLAN).exits(0).says("ack-4.20-sigstore-in-4.21");
    let mut version = cluster_version("");
    version["status"]["conditions"] = json!([{"type": "Available", "status": "True"}]);
    upgrade.objects.push(version);
    assert_eq!(upgrade.plan(0)["upgrade"]["acknowledgements"], json!([]));
}
