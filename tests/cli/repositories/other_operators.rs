//! The kinds for which other operators write MachineConfigs or drain nodes.

use serde_json::{Value, json};

use super::policies::plan;
use super::run;
use super::wrappers::{config, policy};
use crate::support::Sandbox;
use crate::support::objects::object;

fn foreign(group: &str, kind: &str, spec: Value) -> Value {
    object(&format!("{group}/v1"), kind, "a", spec)
}

fn with_spec(object: &Value, spec: Value) -> Value {
    let mut object = object.clone();
    object["spec"] = spec;
    object
}

/// Returns an object of the Compliance Operator that has its settings beside its metadata.
fn compliance(kind: &str, name: &str, mut settings: Value) -> Value {
    settings["apiVersion"] = "compliance.openshift.io/v1alpha1".into();
    settings["kind"] = kind.into();
    settings["metadata"] = json!({"name": name});
    settings
}

#[test]
fn an_edit_that_reaches_the_nodes_is_an_assumed_reboot_and_no_other_is() {
    const SRIOV: &str = "sriovnetwork.openshift.io";
    let gpu = |version: &str, drains: bool| json!({"driver": {"version": version, "upgradePolicy": {"drain": {"enable": drains}}}});
    let numa =
        |pool: &str, mode: &str| json!({"nodeGroups": [{"poolName": pool, "config": {"infoRefreshMode": mode}}]});
    // Each row has a kind, its spec, a spec that is as good to the nodes, and one that is not.
    #[rustfmt::skip]
    let rows = [
        ("kataconfiguration.openshift.io", "KataConfig", json!({}), json!({"logLevel": "info", "enablePeerPods": false}), json!({"logLevel": "debug"})),
        (SRIOV, "SriovNetworkNodePolicy", json!({"numVfs": 4}), json!({"numVfs": 4, "excludeTopology": true}), json!({"numVfs": 8})),
        (SRIOV, "SriovNetworkPoolConfig", json!({"maxUnavailable": 1}), json!({"maxUnavailable": 2}), json!({"rdmaMode": "exclusive"})),
        (SRIOV, "SriovOperatorConfig", json!({"logLevel": 1}), json!({"logLevel": 2}), json!({"configurationMode": "systemd"})),
        ("nodetopology.openshift.io", "NUMAResourcesOperator", numa("worker", "Events"), numa("worker", "Periodic"), numa("master", "Events")),
        ("nodemaintenance.medik8s.io", "NodeMaintenance", json!({"nodeName": "a"}), json!({"nodeName": "a", "reason": "b"}), json!({"nodeName": "b"})),
        ("lca.openshift.io", "ImageBasedUpgrade", json!({"stage": "Idle"}), json!({"stage": "Prep"}), json!({"stage": "Upgrade"})),
        ("nvidia.com", "ClusterPolicy", gpu("1", false), gpu("2", false), gpu("2", true)),
    ];
    for (group, kind, spec, harmless, disruptive) in rows {
        let base = [foreign(group, kind, spec)];
        let mut relabelled = with_spec(&base[0], harmless);
        relabelled["metadata"]["labels"] = json!({"team": "a"});
        plan(&base, &[relabelled]).exits(0);
        plan(&base, &[with_spec(&base[0], disruptive)]).exits(1).says("reboot (assumed)").says(kind);
    }
}

#[test]
fn creating_and_deleting_count_where_the_operator_acts_on_them() {
    let kata = [foreign("kataconfiguration.openshift.io", "KataConfig", json!({}))];
    plan(&[], &kata).exits(1);
    plan(&kata, &[]).exits(1);
    plan(&[], &[policy(json!({}), json!({}), "musthave", kata[0].clone())]).exits(1);
    let maintenance = [foreign("nodemaintenance.medik8s.io", "NodeMaintenance", json!({"nodeName": "a"}))];
    plan(&[], &maintenance).exits(1);
    plan(&maintenance, &[]).exits(0);
    plan(&[], &[foreign("kyverno.io", "ClusterPolicy", json!({}))]).exits(0);
}

#[test]
fn compliance_reaches_the_nodes_only_where_remediations_are_applied() {
    let remediation = |name: &str, apply: bool| {
        let mut remediation = compliance("ComplianceRemediation", name, json!({"spec": {"apply": apply}}));
        remediation["metadata"]["labels"] = json!({"compliance.openshift.io/scan-name": "rhcos4-e8-worker"});
        [remediation]
    };
    plan(&[], &remediation("rhcos4-e8-worker-sshd", false)).exits(0);
    plan(&[], &remediation("rhcos4-e8-worker-sshd", true)).exits(1).says("(assumed) on pool worker");
    plan(&remediation("rhcos4-e8-worker-sshd", true), &remediation("rhcos4-e8-worker-sshd", false)).exits(1);
    plan(&[], &remediation("ocp4-cis-api-server-encryption-provider-cipher", true)).exits(0);

    let binding = |setting: &str| {
        compliance("ScanSettingBinding", "b", json!({"profiles": [{"name": "p"}], "settingsRef": {"name": setting}}))
    };
    let setting = |applies: bool, schedule: &str| {
        compliance("ScanSetting", "own", json!({"autoApplyRemediations": applies, "schedule": schedule}))
    };
    plan(&[], &[binding("default")]).exits(0);
    plan(&[binding("default")], &[binding("default-auto-apply")]).exits(1);
    plan(&[binding("default-auto-apply")], &[binding("default")]).exits(0);
    plan(&[], &[binding("own"), setting(false, "a")]).exits(0);
    plan(&[binding("own"), setting(false, "a")], &[binding("own"), setting(true, "a")]).exits(1);
    plan(&[binding("own"), setting(true, "a")], &[binding("own"), setting(true, "b")]).exits(0);

    let profile = |rule: &str| compliance("TailoredProfile", "p", json!({"spec": {"enableRules": [{"name": rule}]}}));
    for (setting, code) in [("default", 0), ("default-auto-apply", 1)] {
        plan(&[binding(setting), profile("a")], &[binding(setting), profile("b")]).exits(code);
    }
}

#[test]
fn check_and_an_install_are_not_troubled_by_them() {
    let sandbox = Sandbox::new();
    let kata = foreign("kataconfiguration.openshift.io", "KataConfig", json!({"logLevel": "${LEVEL}"}));
    sandbox.write_json("repo/a.json", &config()).write_json("repo/kata.json", &kata);
    run(&sandbox, "check repo --fail-on warning").exits(0);
    run(&sandbox, "render repo --pool worker").exits(0);
}
