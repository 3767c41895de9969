//! The generators end to end, with the invented templates in `testdata/templates`.

mod changes;
mod image_policies;
mod install;
mod loading;
mod release_image;
mod upstream;
mod verify;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::objects::{ROLE, base64, list, object};

const OPERATOR_API: &str = "machineconfiguration.openshift.io/v1";
const COMMIT: &str = "machineconfiguration.openshift.io/generated-by-controller-version";

fn singleton(kind: &str, spec: Value) -> Value {
    object("config.openshift.io/v1", kind, "cluster", spec)
}

fn in_user_namespace(kind: &str, name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": "openshift-config"}, "data": data})
}

fn pull_secret(registry: &str) -> Value {
    let text = format!("{{\"auths\": {{\"{registry}\": {{\"auth\": \"{}\"}}}}}}", base64("user:CANARY"));
    in_user_namespace("Secret", "pull-secret", json!({".dockerconfigjson": base64(text)}))
}

fn infrastructure() -> Value {
    let mut infrastructure = singleton("Infrastructure", json!({}));
    infrastructure["status"] = json!({
        "apiServerInternalURI": "https://api-int.example.com:6443",
        "platformStatus": {"type": "BareMetal", "baremetal": {"apiServerInternalIPs": ["192.0.2.5"]}},
    });
    infrastructure
}

fn feature_gate() -> Value {
    let mut gates = singleton("FeatureGate", json!({}));
    gates["status"] = json!({"featureGates": [{"version": "4.19.3", "enabled": [{"name": "One"}]}]});
    gates
}

fn network() -> Value {
    let spec = json!({"serviceNetwork": ["172.30.0.0/16"], "clusterNetwork": [{"cidr": "10.128.0.0/14"}], "networkType": "OVNKubernetes"});
    singleton("Network", spec)
}

fn kubelet_config(max_pods: u32) -> Value {
    let selector = json!({"matchLabels": {"pools.operator.machineconfiguration.openshift.io/master": ""}});
    let spec = json!({"machineConfigPoolSelector": selector, "kubeletConfig": {"maxPods": max_pods}});
    object(OPERATOR_API, "KubeletConfig", "pods", spec)
}

/// A running 4.19 cluster, whose generated configs and renders are made by `render`.
struct Dump(Vec<Value>);

impl Dump {
    fn new(sandbox: &Sandbox) -> Self {
        let spec = json!({
            "clusterDNSIP": "172.30.0.10", "networkType": "OVNKubernetes", "ipFamilies": "IPv4", "platform": "baremetal",
            "infra": infrastructure(), "dns": singleton("DNS", json!({"baseDomain": "example.com"})),
            "images": {"infraImageKey": "example.com/pod"}, "baseOSContainerImage": "example.com/os",
        });
        let mut controller = object(OPERATOR_API, "ControllerConfig", "machine-config-controller", spec);
        controller["metadata"]["annotations"] =
            json!({"machineconfiguration.openshift.io/release-image-version": "4.19.3"});
        let mut objects = vec![
            controller,
            pull_secret("old.example.com"),
            feature_gate(),
            kubelet_config(300),
            infrastructure(),
            network(),
        ];
        objects.extend(["Node", "APIServer", "Proxy"].map(|kind| singleton(kind, json!({}))));
        sandbox.copy("templates", "templates");
        sandbox.write_json("inputs.json", &list(objects.clone()));
        for pool in ["master", "worker"] {
            let render = |more| {
                sandbox
                    .run(&format!("render inputs.json --templates templates --as cluster --pool {pool} -o json{more}"))
                    .exits(0)
                    .json()
            };
            objects.extend(render(" --sources")["items"].as_array().unwrap().clone());
            objects.push(render(""));
        }
        for object in &mut objects {
            object["metadata"]["resourceVersion"] = "1".into();
            object["metadata"]["creationTimestamp"] = "2026-01-02T03:04:05Z".into();
        }
        assert!(objects.iter().any(|object| object["metadata"]["labels"][ROLE] == "worker"));
        Self(objects).saved(sandbox)
    }

    fn saved(self, sandbox: &Sandbox) -> Self {
        sandbox.write_json("dump.json", &list(self.0.clone()));
        self
    }

    fn object(&mut self, kind: &str, name: &str) -> &mut Value {
        self.0.iter_mut().find(|object| object["kind"] == kind && object["metadata"]["name"] == name).unwrap()
    }

    fn without(mut self, kind: &str) -> Self {
        self.0.retain(|object| object["kind"] != kind);
        self
    }

    fn built_from(mut self, commit: &str) -> Self {
        for config in self.0.iter_mut().filter(|object| object["kind"] == "MachineConfig") {
            config["metadata"]["annotations"][COMMIT] = commit.into();
        }
        self
    }
}

/// The text of a file in a render.
fn text(sandbox: &Sandbox, render: &Value, path: &str) -> String {
    let files = render["spec"]["config"]["storage"]["files"].as_array().unwrap();
    let source = files.iter().find(|file| file["path"] == path).unwrap()["contents"]["source"].as_str().unwrap();
    sandbox.pipe(source.as_bytes(), "decode -").exits(0).stdout.clone()
}
