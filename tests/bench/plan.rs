//! `plan` of a large repository against a cluster with many pools, and of a change to one overlay among many.

use anyhow::Result;
use serde_json::json;

use super::inputs;
use super::measure::{Goal, Scratch, installed, row, skipped};

const ROLE: &str = "machineconfiguration.openshift.io/role";
const CUSTOM_POOLS: usize = 8;
const MANIFESTS: usize = 1000;
const OVERLAYS: usize = 40;

/// A tenth of the manifests is for each role, so a custom pool merges two tenths. One in ten is changed.
pub fn plan(scratch: &Scratch) -> Result<()> {
    inputs::must_gather(scratch, "gather", 2)?;
    let mut roles = vec!["master".to_owned(), "worker".to_owned()];
    let stock = std::fs::read_to_string(scratch.path(&inputs::stored("gather", "00-master")))?;
    scratch.write(&inputs::stored("gather", "00-worker"), stock.replace("master", "worker"))?;
    for index in 0..CUSTOM_POOLS {
        let name = format!("custom-{index}");
        let selector = json!({"matchExpressions": [{"key": ROLE, "operator": "In", "values": ["worker", name]}]});
        let pool = json!({"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfigPool",
            "metadata": {"name": name}, "spec": {"machineConfigSelector": selector}, "status": {"machineCount": 20}});
        scratch.write(
            &format!(
                "gather/cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigpools/{name}.yaml"
            ),
            pool.to_string(),
        )?;
        roles.push(name);
    }
    for (tree, edition) in [("base", 0), ("head", 1)] {
        // An old warning, as most repositories have. To know it for old, `plan` checks the base too.
        let stray = json!({"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig",
            "metadata": {"name": "50-stray", "labels": {ROLE: "retired"}}, "spec": {"kernelArguments": ["quiet"]}});
        scratch.write(&format!("{tree}/50-stray.json"), stray.to_string())?;
        for index in 0..MANIFESTS {
            let (role, value) = (&roles[index % roles.len()], if index / roles.len() % 10 == 0 { edition } else { 0 });
            let lines: String = (0..40).map(|line| format!("setting_{line}%3D{index}-{value}%0A")).collect();
            let manifest = format!(
                "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n  name: 50-{index}\n  labels:\n    \
                 {ROLE}: {role}\nspec:\n  config:\n    ignition:\n      version: 3.2.0\n    storage:\n      files:\n      \
                 - path: /etc/site/{index}.conf\n        mode: 0644\n        overwrite: true\n        contents:\n          source: data:,{lines}\n"
            );
            scratch.write(&format!("{tree}/50-{index}.yaml"), manifest)?;
        }
    }
    for (label, arguments) in [
        ("1,000 new manifests on 10 pools", &["plan", "head", "--against", "gather"][..]),
        ("the same with a base", &["plan", "head", "--base", "base", "--against", "gather"]),
    ] {
        row(label, scratch.mclens(arguments, 0).time(5)?, "s", Goal::AtMost(1.0));
    }
    one_overlay_among_many(scratch)
}

/// Each overlay has a shared base of ten configs, a config of its own and a patch. One overlay's own config changes.
fn one_overlay_among_many(scratch: &Scratch) -> Result<()> {
    let Some(client) = ["oc", "kubectl"].into_iter().find(|client| installed(client)) else {
        skipped("oc or kubectl");
        return Ok(());
    };
    let config = |name: &str, argument: &str| {
        json!({"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig",
            "metadata": {"name": name, "labels": {ROLE: "worker"}}, "spec": {"kernelArguments": [argument]}})
        .to_string()
    };
    for tree in ["fleet-base", "fleet-head"] {
        let shared: Vec<String> = (0..10).map(|index| format!("50-shared-{index}.json")).collect();
        for file in &shared {
            scratch.write(&format!("{tree}/base/{file}"), config(file, &format!("shared={file}")))?;
        }
        scratch.write(&format!("{tree}/base/kustomization.yaml"), json!({"resources": shared}).to_string())?;
        for index in 0..OVERLAYS {
            let value = if index == 0 { tree } else { "same" };
            let patch = json!([{"op": "add", "path": "/spec/kernelArguments/-", "value": format!("site={index}")}]);
            let kustomization = json!({"resources": ["../../base", "own.json"],
                "patches": [{"target": {"name": "60-own"}, "patch": patch.to_string()}]});
            scratch.write(&format!("{tree}/sites/{index}/own.json"), config("60-own", &format!("own={value}")))?;
            scratch.write(&format!("{tree}/sites/{index}/kustomization.yaml"), kustomization.to_string())?;
        }
    }
    let arguments = ["plan", "fleet-head", "--base", "fleet-base", "--release", inputs::RELEASE, "--fail-on", "reboot"];
    let time = scratch.mclens(&arguments, 1).time(11)?;
    let one_build = scratch.program(client, &["kustomize", "fleet-head/sites/0"], 0).time(11)?;
    row("40 overlays, one of them changed", time, "s", Goal::None);
    row("against building that overlay twice", time / (2.0 * one_build), "times", Goal::AtMost(1.5));
    Ok(())
}
