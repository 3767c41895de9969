//! `plan --upgrade-to` of a cluster with 10 pools, from an invented tree of templates with the size of a real one.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::measure::{Goal, Scratch, row};
use crate::templates::invented_tree;

const API: &str = "machineconfiguration.openshift.io/v1";
const ROLE: &str = "machineconfiguration.openshift.io/role";
const CUSTOM_POOLS: usize = 8;
const CONFIGS_FOR_EACH_POOL: usize = 10;

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

fn list(items: &[Value]) -> String {
    json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string()
}

/// Returns the FeatureGate of a version, with as many gates as a real one has.
fn feature_gate(version: &str) -> Value {
    let gates: Vec<Value> = (0..100).map(|number| json!({"name": format!("Gate{number}")})).collect();
    let mut gate = object("config.openshift.io/v1", "FeatureGate", "cluster", json!({}));
    gate["metadata"]["annotations"] = json!({"include.release.openshift.io/self-managed-high-availability": "false"});
    gate["status"] = json!({"featureGates": [{"version": version, "enabled": gates}]});
    gate
}

/// Writes the old templates, and a new release in which every other template has changed.
fn write_releases(scratch: &Scratch) -> Result<()> {
    for (index, (path, content)) in invented_tree().into_iter().enumerate() {
        let text = String::from_utf8(content)?;
        scratch.write(&format!("old/{path}"), &text)?;
        let new_text = if index % 2 == 0 { text.replace("step 3 ", "the third step ") } else { text };
        scratch.write(&format!("new/templates/{path}"), new_text)?;
    }
    let tags = ["machine-config-operator", "pod", "rhel-coreos", "rhel-coreos-extensions"]
        .map(|tag| json!({"name": tag, "from": {"name": format!("example.com/new/{tag}")}}));
    let images = object("image.openshift.io/v1", "ImageStream", "4.20.0", json!({"tags": tags}));
    scratch.write("new/release-manifests/image-references", images.to_string())?;
    scratch.write("new/release-manifests/gates.yaml", feature_gate("4.20.0").to_string())
}

/// Returns a pool with its KubeletConfig and its MachineConfigs, of which the first overrides a stock file.
fn pool_objects(name: &str, index: usize) -> Vec<Value> {
    let roles = if name == "master" { vec![name] } else { vec!["worker", name] };
    let selector = json!({"matchExpressions": [{"key": ROLE, "operator": "In", "values": roles}]});
    let mut pool = object(API, "MachineConfigPool", name, json!({"machineConfigSelector": selector}));
    pool["metadata"]["labels"] = json!({"pool": name});
    let request =
        json!({"machineConfigPoolSelector": {"matchLabels": {"pool": name}}, "kubeletConfig": {"maxPods": 300}});
    let mut objects = vec![pool, object(API, "KubeletConfig", name, request)];
    for number in 0..CONFIGS_FOR_EACH_POOL {
        let path =
            if number == 0 { format!("/etc/invented/{}", 2 * index) } else { format!("/etc/site/{name}-{number}") };
        let files = json!([{"path": path, "contents": {"source": "data:,setting"}}]);
        let spec = json!({"config": {"ignition": {"version": "3.2.0"}, "storage": {"files": files}}});
        let mut config = object(API, "MachineConfig", &format!("60-{name}-{number}"), spec);
        config["metadata"]["labels"] = json!({ROLE: name});
        objects.push(config);
    }
    objects
}

/// Writes `dump.json`, with the configs and the renders that the old templates give.
fn write_dump(scratch: &Scratch) -> Result<()> {
    let platform = json!({"type": "BareMetal", "baremetal": {"ingressIPs": ["192.0.2.6"]}});
    let spec = json!({
        "networkType": "OVNKubernetes", "proxy": {"noProxy": ".svc"}, "infra": {"status": {"platformStatus": platform}},
        "images": {"infraImageKey": "example.com/old/pod"}, "baseOSContainerImage": "example.com/old/os",
    });
    let mut controller = object(API, "ControllerConfig", "machine-config-controller", spec);
    controller["metadata"]["annotations"] =
        json!({"machineconfiguration.openshift.io/release-image-version": "4.19.0"});
    let mut objects = vec![controller, feature_gate("4.19.0")];
    let mut pools = vec!["master".to_owned(), "worker".to_owned()];
    pools.extend((0..CUSTOM_POOLS).map(|index| format!("custom-{index}")));
    objects.extend(pools.iter().enumerate().flat_map(|(index, name)| pool_objects(name, index)));
    scratch.write("inputs.json", list(&objects))?;
    for pool in &pools {
        let render = ["render", "inputs.json", "--templates", "old", "--as", "cluster", "-o", "json", "--pool", pool];
        objects.push(serde_json::from_slice(&scratch.mclens(&render, 0).output()?.stdout)?);
        let sources = scratch.mclens(&[&render[..], &["--sources"]].concat(), 0).output()?.stdout;
        for source in serde_json::from_slice::<Value>(&sources)?["items"].as_array().context("no sources")? {
            if !objects.iter().any(|known| known["metadata"]["name"] == source["metadata"]["name"]) {
                objects.push(source.clone());
            }
        }
    }
    for object in &mut objects {
        object["metadata"]["resourceVersion"] = "1".into();
        object["metadata"]["creationTimestamp"] = "2026-01-02T03:04:05Z".into();
    }
    scratch.write("dump.json", list(&objects))
}

pub fn benchmark(scratch: &Scratch) -> Result<()> {
    write_releases(scratch)?;
    write_dump(scratch)?;
    let plan = |format| scratch.mclens(&["plan", "--against", "dump.json", "--upgrade-to", "new", "-o", format], 0);
    let report: Value = serde_json::from_slice(&plan("json").output()?.stdout)?;
    let is_planned = |pool: &&Value| pool["to"].is_string() && pool["overrides"][0]["stock"] == "changed";
    let planned = report["pools"].as_array().context("no pools")?.iter().filter(is_planned).count();
    ensure!(planned == CUSTOM_POOLS + 2, "only {planned} pools have a name and an override");
    for format in ["text", "html"] {
        row(&format!("an upgrade of 10 pools, as {format}"), plan(format).time(5)?, "s", Goal::AtMost(1.0));
    }
    Ok(())
}
