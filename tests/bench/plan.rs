//! `plan` of a large repository against a cluster with many pools.

use anyhow::Result;
use serde_json::json;

use super::inputs;
use super::measure::{Goal, Scratch, row};

const ROLE: &str = "machineconfiguration.openshift.io/role";
const CUSTOM_POOLS: usize = 8;
const MANIFESTS: usize = 1000;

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
    Ok(())
}
