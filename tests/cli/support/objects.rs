//! Builds Kubernetes objects for tests, and knows the paths and names in `testdata/incident`.

use base64::Engine;
use serde_json::{Value, json};

use super::Sandbox;

pub const ROLE: &str = "machineconfiguration.openshift.io/role";
pub const TRUST_BUNDLE: &str = "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt";
pub const RESOURCES: &str = "must-gather/cluster-scoped-resources";
pub const NODE_FILE: &str = "node/mcs-machine-config-content.json";

/// Returns the path of one of the operator's objects in the incident's must-gather.
pub fn must_gather_path(plural: &str, name: &str) -> String {
    format!("{RESOURCES}/machineconfiguration.openshift.io/{plural}/{name}.yaml")
}

/// The names of the masters' three renders in `testdata/incident`, from the oldest to the newest.
pub struct IncidentRenders {
    pub missing: String,
    pub first: String,
    pub later: String,
}

impl IncidentRenders {
    pub fn load() -> Self {
        let sandbox = Sandbox::with_testdata("incident");
        let history = sandbox.run("history must-gather node -o json").json();
        let [missing, first, later] =
            [0, 1, 2].map(|index| history["pools"][0]["renders"][index]["name"].as_str().unwrap().to_owned());
        assert!(sandbox.read("error.txt").contains(&missing));
        Self { missing, first, later }
    }
}

pub fn base64(bytes: impl AsRef<[u8]>) -> String {
    base64::engine::general_purpose::STANDARD.encode(bytes)
}

/// Returns an entry of Ignition's `storage.files`.
pub fn file(path: &str, content: impl AsRef<[u8]>) -> Value {
    json!({"path": path, "mode": 420, "contents": {"source": format!("data:text/plain;charset=utf-8;base64,{}", base64(content))}})
}

pub fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

/// Returns a MachineConfig for the masters. The Ignition version is 3.2.0 unless `config` says otherwise.
pub fn machine_config(name: &str, mut config: Value) -> Value {
    if config["ignition"].is_null() {
        config["ignition"] = json!({"version": "3.2.0"});
    }
    let mut manifest = object("machineconfiguration.openshift.io/v1", "MachineConfig", name, json!({"config": config}));
    manifest["metadata"]["labels"] = json!({ROLE: "master"});
    manifest
}

pub fn with_files(name: &str, files: impl IntoIterator<Item = Value>) -> Value {
    machine_config(name, json!({"storage": {"files": files.into_iter().collect::<Vec<_>>()}}))
}

pub fn mirror_set(name: &str, source: &str) -> Value {
    let spec = json!({"imageDigestMirrors": [{"source": source, "mirrors": ["mirror.example.com/a"]}]});
    object("config.openshift.io/v1", "ImageDigestMirrorSet", name, spec)
}

pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items.into_iter().collect::<Vec<_>>()})
}

/// Returns the object with a creation time, which makes it look stored by a cluster.
pub fn created(mut object: Value, time: &str) -> Value {
    object["metadata"]["creationTimestamp"] = time.into();
    object
}

/// Runs mclens to get the masters' bootstrap render of `sources`.
pub fn render(sources: &[Value], release: &str) -> Value {
    let input = list(sources.iter().cloned()).to_string();
    Sandbox::new()
        .pipe(input.as_bytes(), &format!("render - --pool master --as bootstrap --release {release} -o json"))
        .exits(0)
        .json()
}

pub fn name(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap()
}

/// Returns the Node `master-0`, whose current and desired config are both `config`.
pub fn node(config: &str, state: &str, reason: &str) -> Value {
    let annotations = [("currentConfig", config), ("desiredConfig", config), ("state", state), ("reason", reason)];
    let annotations: serde_json::Map<_, _> = annotations
        .into_iter()
        .map(|(key, value)| (format!("machineconfiguration.openshift.io/{key}"), value.into()))
        .collect();
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "master-0", "annotations": annotations}})
}

pub fn not_found(name: &str) -> String {
    format!("machineconfig.machineconfiguration.openshift.io \"{name}\" not found")
}

/// Returns the master pool, with the render `target` in its spec and `settled` in its status.
pub fn pool(target: &str, settled: &str) -> Value {
    let spec = json!({"configuration": {"name": target}, "machineConfigSelector": {"matchLabels": {ROLE: "master"}}});
    let mut pool = object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "master", spec);
    pool["status"] = json!({"configuration": {"name": settled}});
    pool
}

/// Returns a `bootstrap.ign` that has these files below /opt/openshift.
pub fn bootstrap_ignition(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Value {
    let files: Vec<Value> =
        files.into_iter().map(|(path, bytes)| file(&format!("/opt/openshift/{path}"), bytes)).collect();
    json!({"ignition": {"version": "3.2.0"}, "storage": {"files": files}})
}
