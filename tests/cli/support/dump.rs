//! Builds the dump of a small running cluster with two pools, and manifests to apply to it.

use serde_json::{Value, json};

use super::Sandbox;
use super::objects::{ROLE, created, file, list, name, object, with_files};

pub const MCO: &str = "machineconfiguration.openshift.io/v1";
pub const CONFIG: &str = "config.openshift.io/v1";
const KUBELET_CONF: &str = r#"{"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1", "maxPods": 250, "nodeStatusUpdateFrequency": "10s"}"#;

pub fn for_role(role: &str, mut config: Value) -> Value {
    config["metadata"]["labels"][ROLE] = role.into();
    config
}

pub fn worker_config(name: &str, path: &str, text: &str) -> Value {
    for_role("worker", with_files(name, [file(path, text)]))
}

pub fn kubelet_config(name: &str, settings: Value) -> Value {
    let selector = json!({"matchLabels": {"pools.operator.machineconfiguration.openshift.io/worker": ""}});
    object(MCO, "KubeletConfig", name, json!({"machineConfigPoolSelector": selector, "kubeletConfig": settings}))
}

pub fn custom_pool(name: &str) -> Value {
    let roles = json!({"matchExpressions": [{"key": ROLE, "operator": "In", "values": ["worker", name]}]});
    let nodes = json!({"matchLabels": {format!("node-role.kubernetes.io/{name}"): ""}});
    object(MCO, "MachineConfigPool", name, json!({"machineConfigSelector": roles, "nodeSelector": nodes}))
}

pub fn labelled_node(name: &str, roles: &[&str]) -> Value {
    let labels: serde_json::Map<_, _> =
        roles.iter().map(|role| (format!("node-role.kubernetes.io/{role}"), "".into())).collect();
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}})
}

pub fn as_stored(object: Value) -> Value {
    created(object, "2026-01-01T00:00:00Z")
}

/// What a cluster holds once it has rendered `inputs`: those, the generated configs, its renders and its pools. It has
/// one master and three workers, of which `worker-2` has the role `infra` too.
pub fn dump(release: &str, inputs: &[Value]) -> Vec<Value> {
    let mut gates = object(CONFIG, "FeatureGate", "cluster", json!({}));
    gates["status"] = json!({"featureGates": [{"version": format!("{release}.0"), "enabled": [{"name": "Example"}]}]});
    let mut given = vec![gates];
    for role in ["master", "worker"] {
        given.push(for_role(role, with_files(&format!("00-{role}"), [file("/etc/stock", role)])));
        given.push(for_role(
            role,
            with_files(&format!("01-{role}-kubelet"), [file("/etc/kubernetes/kubelet.conf", KUBELET_CONF)]),
        ));
    }
    given.extend(inputs.iter().cloned());
    let sandbox = Sandbox::new();
    let manifests = list(given.clone()).to_string();
    let mut objects: Vec<Value> = given.into_iter().filter(|object| object["kind"] != "MachineConfigPool").collect();
    let built_in = ["master", "worker"].map(|role| {
        let mut pool =
            object(MCO, "MachineConfigPool", role, json!({"machineConfigSelector": {"matchLabels": {ROLE: role}}}));
        pool["metadata"]["labels"] = json!({format!("pools.operator.machineconfiguration.openshift.io/{role}"): ""});
        pool
    });
    for mut pool in
        built_in.into_iter().chain(inputs.iter().filter(|object| object["kind"] == "MachineConfigPool").cloned())
    {
        let run = |flags: &str| {
            let arguments = format!("render - --pool {} --as cluster --release {release} -o json {flags}", name(&pool));
            sandbox.pipe(manifests.as_bytes(), &arguments).exits(0).json()
        };
        let render = run("");
        let sources = run("--sources");
        for source in sources["items"].as_array().unwrap() {
            if !objects.iter().any(|known| known["kind"] == "MachineConfig" && name(known) == name(source)) {
                objects.push(source.clone());
            }
        }
        pool["spec"]["configuration"] = json!({"name": name(&render)});
        pool["status"] = json!({"configuration": {"name": name(&render)}});
        objects.extend([render, pool]);
    }
    objects.push(labelled_node("master-0", &["master"]));
    objects.extend([labelled_node("worker-0", &["worker"]), labelled_node("worker-1", &["worker"])]);
    objects.push(labelled_node("worker-2", &["worker", "infra"]));
    objects.into_iter().map(as_stored).collect()
}

impl Sandbox {
    /// Creates a sandbox that holds the cluster's dump as `dump.json`.
    pub fn with_dump(release: &str, inputs: &[Value]) -> Self {
        let sandbox = Self::new();
        sandbox.write_list("dump.json", dump(release, inputs));
        sandbox
    }

    pub fn write_list(&self, path: &str, objects: impl IntoIterator<Item = Value>) -> &Self {
        self.write_json(path, &list(objects))
    }
}
