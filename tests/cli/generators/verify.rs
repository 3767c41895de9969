//! `verify` on the generated configs.

use serde_json::{Value, json};

use super::{Dump, kubelet_config};
use crate::support::Sandbox;

const USERS: &str = "99-master-generated-kubelet";

fn verdict(report: &Value, name: &str) -> String {
    let check = report["generated"].as_array().unwrap().iter().find(|check| check["name"] == name).unwrap();
    format!("{}: {}", check["status"].as_str().unwrap(), check["reason"].as_str().unwrap_or_default())
}

#[test]
fn a_dump_is_verified_from_the_controller_config_down() {
    let sandbox = Sandbox::new();
    Dump::new(&sandbox).built_from("0123abc").saved(&sandbox);
    let report = sandbox.run("verify dump.json --templates templates -o json").exits(0).json();
    assert_eq!(
        ["00-master", "98-worker-generated-kubelet", USERS].map(|name| verdict(&report, name)),
        ["verified: "; 3]
    );
    let report = sandbox.run("verify dump.json -o json").exits(0).json();
    assert_eq!(verdict(&report, "00-master"), "unverifiable: needs --templates");
    sandbox.run("verify dump.json").says("/archive/0123abc.tar.gz");
}

#[test]
fn stale_and_edited_configs_are_told_apart() {
    let sandbox = Sandbox::new();
    let mut dump = Dump::new(&sandbox);
    let mut reason = |kind, name, route: &str, value: Value| {
        let kept = std::mem::replace(dump.object(kind, name).pointer_mut(route).unwrap(), value);
        Dump(dump.0.clone()).saved(&sandbox);
        *dump.object(kind, name).pointer_mut(route).unwrap() = kept;
        verdict(&sandbox.run("verify dump.json -o json").exits(1).json(), USERS)
    };
    assert!(
        reason("KubeletConfig", "pods", "/spec", kubelet_config(9)["spec"].clone())
            .starts_with("mismatch: edited, or stale against KubeletConfig pods")
    );
    assert!(
        reason("FeatureGate", "cluster", "/status/featureGates/0/enabled", json!([{"name": "Two"}]))
            .starts_with("mismatch: stale, since only a change")
    );
    assert!(
        reason("KubeletConfig", "pods", "/spec/kubeletConfig/maxPods", json!("x"))
            .starts_with("mismatch: stale, since the release refuses")
    );
    dump.without("KubeletConfig").saved(&sandbox);
    assert!(verdict(&sandbox.run("verify dump.json -o json").exits(0).json(), USERS).starts_with("unverifiable"));
}

#[test]
fn a_template_config_is_wrong_only_if_the_templates_are_shown_to_be_right() {
    let sandbox = Sandbox::new();
    let mut dump = Dump::new(&sandbox);
    sandbox.edit("templates/common/_base/files/storage.yaml", "Invented", "Made up");
    sandbox.run("verify dump.json --templates templates").exits(3).says("another build's").keeps_secrets();
    sandbox.edit("templates/common/_base/files/storage.yaml", "Made up", "Invented");
    dump.object("MachineConfig", "00-worker")["spec"]["config"]["systemd"]["units"][0]["enabled"] = false.into();
    dump.saved(&sandbox);
    let report = sandbox.run("verify dump.json --templates templates -o json").exits(1).json();
    assert!(verdict(&report, "00-worker").starts_with("mismatch: stale or edited"));
    assert_eq!(verdict(&report, "00-master"), "verified: ");
}
