//! Pools that are stuck, or not, while no render is missing.

pub mod cluster;
mod conditions;
mod culprits;
pub mod fixes;
mod logs;
mod messages;
mod states;

use serde_json::json;

use crate::explain::{explain, healthy};
use crate::support::Sandbox;
use crate::support::objects::*;

#[test]
fn a_healthy_cluster_gets_one_line_whatever_an_old_log_says() {
    let (stored, mut objects) = healthy();
    objects.push(node(&stored, "Done", ""));
    let log = format!("{}\n{}\n", not_found(&stored), not_found(&format!("rendered-master-{}", "0".repeat(32))));
    let sandbox = Sandbox::new();
    sandbox
        .write_json("dump/all.json", &list(objects))
        .write("dump/namespaces/openshift-machine-config-operator/pods/machine-config-daemon-a/logs/current.log", log);
    assert_eq!(sandbox.run("explain dump").exits(0).stdout.lines().count(), 1);
}

#[test]
fn a_name_that_is_merely_absent_cannot_be_told() {
    let (_, objects) = healthy();
    explain(objects.into_iter().chain([node(&format!("rendered-master-{}", "0".repeat(32)), "Done", "")]), "")
        .exits(3)
        .says("Cannot tell");
    Sandbox::new().write("a.txt", "hello").run("explain a.txt").exits(2).warns("nothing to work on");
}

#[test]
fn other_trouble_is_named_with_its_node() {
    let (stored, objects) = healthy();
    let condition = |kind: &str, status: &str, message: &str| json!({"conditions": [{"type": kind, "status": status, "message": message}]});
    let mut operator = object("config.openshift.io/v1", "ClusterOperator", "machine-config", json!({}));
    operator["status"] = condition("Degraded", "True", "Daemonset machine-config-daemon is not ready");
    let mut down = node(&stored, "Done", "");
    down["status"] = condition("Ready", "Unknown", "");
    let mut unrendered = pool(&stored, &stored);
    unrendered["status"]["conditions"] =
        condition("RenderDegraded", "True", "parsing Ignition config failed")["conditions"].clone();
    for (extra, reason, nodes) in [
        (vec![operator, down], "node-not-ready", json!(["master-0"])),
        (
            vec![node(&stored, "Degraded", "unexpected on-disk state: content mismatch for file")],
            "disk-drift",
            json!(["master-0"]),
        ),
        (
            vec![node(&stored, "Unreconcilable", "ignition disks section contains changes")],
            "irreconcilable",
            json!(["master-0"]),
        ),
        (vec![unrendered], "render-degraded", json!([])),
    ] {
        let all = || extra.iter().chain(&objects[1..]).cloned();
        let incident = explain(all(), "-o json").incident();
        assert_eq!(
            (&incident["kind"], &incident["reason"], &incident["nodes"]),
            (&json!("other"), &json!(reason), &nodes)
        );
        explain(all(), "").says("No render is missing");
    }
}
