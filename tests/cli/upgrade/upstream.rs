//! Upgrades with the operator's real templates, against what its own controllers made of them.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::pool_in;
use crate::corpus::corpus;
use crate::support::{BINARY, CommandOutput, Sandbox, column};

fn repository() -> String {
    std::env::var("MCLENS_OPERATOR").expect("MCLENS_OPERATOR names a clone of openshift/machine-config-operator")
}

/// Returns one line for each override, from the values under `keys`. The operator's answers leave some values out.
fn describe(overrides: &Value, keys: [&str; 2]) -> BTreeSet<String> {
    let line = |found: &Value| {
        let wins = ["siteWinsBefore", "siteWinsAfter"].map(|key| found[key] != false);
        json!([found[keys[0]], found[keys[1]], found["stock"], found["onlyImages"] == true, wins]).to_string()
    };
    overrides.as_array().into_iter().flatten().map(line).collect()
}

#[test]
#[ignore = "needs the operator's repository"]
fn real_upgrades_give_the_operators_names_overrides_and_refusals() {
    let mut pools = 0;
    for case in fs::read_dir(corpus("../generated/upgrades")).unwrap().map(|entry| entry.unwrap().path()) {
        let Ok(expected) = fs::read(case.join("expected.json")) else { continue };
        let expected: Value = serde_json::from_slice(&expected).unwrap();
        let sandbox = Sandbox::new();
        // The script that comes with the answers writes the cluster and the new release, and checks the old names.
        let mut stage = sandbox.command("python3");
        stage.arg(corpus("../tools/stage_upgrade.py")).args([BINARY, &repository()]);
        CommandOutput::capture(stage.arg(corpus("..")).arg(&case).arg("out")).exits(0);

        let refused = expected["refused"].as_array().unwrap();
        let output = sandbox.run("plan --against out/dump --upgrade-to out/payload -o json");
        let plan = output.exits(if refused.is_empty() { 0 } else { 1 }).json();
        for (name, answer) in expected["pools"].as_object().unwrap() {
            let pool = pool_in(&plan, name);
            let place = format!("{}: {name}", case.display());
            assert_eq!((&pool["from"], &pool["to"]), (&answer["before"], &answer["after"]), "{place}");
            let overrides = describe(&pool["overrides"], ["target", "source"]);
            assert_eq!(overrides, describe(&answer["shadowed"], ["path", "by"]), "{place}");
            if answer["after"].is_null() {
                let title = |object: &Value| format!("{} {}", object["kind"], object["name"]).replace('"', "");
                assert!(refused.iter().all(|object| pool["refusals"].to_string().contains(&title(object))), "{place}");
            } else {
                assert_eq!(pool["refusals"], json!([]), "{place}");
                assert_eq!(pool["sourcesAdded"], answer["sourcesAdded"], "{place}");
                assert_eq!(pool["sourcesRemoved"], answer["sourcesRemoved"], "{place}");
            }
            pools += 1;
        }
    }
    assert_eq!(pools, 20);
}

#[test]
#[ignore = "needs the operator's repository"]
fn a_real_clusters_upgrade_is_planned_from_the_repository() {
    let plan = |cluster: &str, version: &str| {
        let dump = corpus(&format!("clusters/{cluster}"));
        let flags = format!("--upgrade-to {version} --templates {} -o json", repository());
        Sandbox::new().run(&format!("plan --against {} {flags}", dump.display()))
    };
    let report = plan("vsphere-4.8", "4.9").exits(0).json();
    assert_eq!(column(&report["pools"], "action"), ["reboot", "reboot"]);
    assert!(column(&pool_in(&report, "worker")["changes"], "target").contains(&"kubelet.service"));
    plan("lists-4.16", "4.17").exits(2).warns("oc get controllerconfig");
}
