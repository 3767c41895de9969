//! `plan --upgrade-to`, with the made-up templates in `testdata/upgrade`. `upstream` has the operator's own answers.

mod blockers;
mod generated;
mod overrides;
mod sources;
mod upstream;

use serde_json::{Value, json};

use crate::support::objects::{ROLE, list, machine_config, object};
use crate::support::{CommandOutput, Sandbox};

const OPERATOR_API: &str = "machineconfiguration.openshift.io/v1";
const COMMIT: &str = "machineconfiguration.openshift.io/generated-by-controller-version";
const OLD_COMMIT: &str = "0123456789012345678901234567890123456789";
const PLAN: &str = "plan --against dump.json --upgrade-to new";

fn singleton(kind: &str, spec: Value) -> Value {
    object("config.openshift.io/v1", kind, "cluster", spec)
}

fn for_role(role: &str, name: &str, config: Value) -> Value {
    let mut config = machine_config(name, config);
    config["metadata"]["labels"][ROLE] = role.into();
    config
}

/// Returns a pool that merges the configs of these roles, and is named after the last.
fn pool(roles: &[&str]) -> Value {
    let name = roles.last().unwrap();
    let selector = json!({"matchExpressions": [{"key": ROLE, "operator": "In", "values": roles}]});
    let mut pool = object(OPERATOR_API, "MachineConfigPool", name, json!({"machineConfigSelector": selector}));
    pool["metadata"]["labels"] = json!({format!("pools.operator.machineconfiguration.openshift.io/{name}"): ""});
    pool
}

fn kubelet_config(pool: &str, settings: Value) -> Value {
    let selector = json!({"matchLabels": {format!("pools.operator.machineconfiguration.openshift.io/{pool}"): ""}});
    let spec = json!({"machineConfigPoolSelector": selector, "kubeletConfig": settings});
    object(OPERATOR_API, "KubeletConfig", "site", spec)
}

/// A sandbox with a new release in `new/`, the old release's templates in `old/`, and a cluster in `dump.json`. Both
/// releases start with the same templates.
struct StagedUpgrade {
    sandbox: Sandbox,
    from: &'static str,
    objects: Vec<Value>,
}

impl StagedUpgrade {
    fn new(from: &'static str, to: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.copy("upgrade/release-4.21", "new");
        sandbox.edit("new/release-manifests/image-references", "4.21.3", to);
        sandbox.copy("upgrade/release-4.21/templates", "old");
        let mut infrastructure = singleton("Infrastructure", json!({}));
        infrastructure["status"] = json!({"platformStatus": {"type": "None"}});
        let spec = json!({
            "clusterDNSIP": "172.30.0.10", "infra": infrastructure,
            "images": {"infraImageKey": "example.com/old-pod"}, "baseOSContainerImage": "example.com/old-os",
        });
        let mut controller = object(OPERATOR_API, "ControllerConfig", "machine-config-controller", spec);
        controller["metadata"]["annotations"] =
            json!({"machineconfiguration.openshift.io/release-image-version": from});
        let mut gates = singleton("FeatureGate", json!({}));
        gates["status"] = json!({"featureGates": [{"version": from, "enabled": [{"name": "ExampleGate"}]}]});
        let mut objects = vec![controller, gates, pool(&["master"]), pool(&["worker"])];
        objects.extend(["APIServer", "Node"].map(|kind| singleton(kind, json!({}))));
        Self { sandbox, from, objects }
    }

    /// Adds a template for all roles to the release in `side`, which is `old` or `new/templates`.
    fn add_template(&self, side: &str, folder: &str, name: &str, entry: &Value) {
        self.sandbox.write_json(&format!("{side}/common/_base/{folder}/{name}.yaml"), entry);
    }

    /// Adds the `site`'s objects, and then the configs that the old release generates from them all.
    fn settle(&mut self, site: impl IntoIterator<Item = Value>) -> &mut Self {
        self.objects.extend(site);
        self.sandbox.write_json("inputs.json", &list(self.objects.clone()));
        let release = self.from.rsplit_once('.').unwrap().0;
        let mut generated: Vec<Value> = Vec::new();
        for pool in self.objects.iter_mut().filter(|object| object["kind"] == "MachineConfigPool") {
            let name = pool["metadata"]["name"].as_str().unwrap();
            let command = format!("render inputs.json --templates old --as cluster --release {release} --pool {name}");
            let output = self.sandbox.run(&format!("{command} --sources -o json"));
            generated.extend(output.json()["items"].as_array().unwrap().clone());
            let render = output.stderr.split("rendered: ").nth(1).unwrap().split(' ').next().unwrap();
            pool["spec"]["configuration"] = json!({"name": render});
            pool["status"] = json!({"machineCount": 2});
        }
        for mut config in generated {
            let name = config["metadata"]["name"].as_str().unwrap().to_owned();
            if !name.starts_with("50-") && !name.starts_with("00-override-") {
                config["metadata"]["annotations"][COMMIT] = OLD_COMMIT.into();
            }
            if !self.objects.iter().any(|known| known["metadata"]["name"] == *name) {
                self.objects.push(config);
            }
        }
        self
    }

    fn object(&mut self, kind: &str, name: &str) -> &mut Value {
        self.objects.iter_mut().find(|object| object["kind"] == kind && object["metadata"]["name"] == name).unwrap()
    }

    fn remove(&mut self, kind: &str) -> &mut Self {
        self.objects.retain(|object| object["kind"] != kind);
        self
    }

    /// Writes the dump, and runs mclens.
    fn run(&self, arguments: &str) -> CommandOutput {
        let mut stored = self.objects.clone();
        for object in &mut stored {
            object["metadata"]["resourceVersion"] = "1".into();
            object["metadata"]["creationTimestamp"] = "2026-01-02T03:04:05Z".into();
        }
        self.sandbox.write_json("dump.json", &list(stored)).run(arguments)
    }

    /// Returns the JSON of the plan, which must exit with `code`.
    #[track_caller]
    fn plan(&self, code: i32) -> Value {
        self.run(&format!("{PLAN} -o json")).exits(code).keeps_secrets().json()
    }
}

fn pool_in<'a>(plan: &'a Value, name: &str) -> &'a Value {
    plan["pools"].as_array().unwrap().iter().find(|pool| pool["name"] == name).unwrap()
}
