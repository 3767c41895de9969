//! A worker pool with two renders, as a must-gather of noon shows it.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{CommandOutput, Sandbox};

pub const PREFIX: &str = "machineconfiguration.openshift.io";
pub const PODS: &str = "dump/namespaces/openshift-machine-config-operator/pods";

pub fn at(time: &str) -> String {
    format!("2025-03-01T{time}:00Z")
}

pub fn for_workers(mut source: Value) -> Value {
    source["metadata"]["labels"] = json!({ROLE: "worker"});
    created(source, &at("01:00"))
}

fn sources() -> [Value; 2] {
    let mut base = with_files(
        "00-worker",
        [
            file("/etc/chrony.conf", "pool a\n"),
            file("/var/lib/kubelet/config.json", "{\"auths\":{\"a.example.com\":{\"auth\":\"CANARY\"}}}"),
        ],
    );
    base["spec"]["osImageURL"] = format!("example.com/os@sha256:{}", "1".repeat(64)).into();
    let unit = json!({"name": "app.service", "enabled": true, "dropins": [{"name": "10-a.conf", "contents": "[Service]\nNice=1\n"}]});
    let mut app = machine_config(
        "60-app",
        json!({"storage": {"files": [file("/opt/app/a.conf", "a=1\n")]}, "systemd": {"units": [unit]}}),
    );
    app["spec"]["kernelArguments"] = json!(["quiet nosmt=force"]);
    app["spec"]["extensions"] = json!(["usbguard"]);
    [base, app].map(for_workers)
}

/// Returns the workers' render of `sources`, as if it had been created at `time`.
pub fn render_of(sources: impl IntoIterator<Item = Value>, time: &str) -> Value {
    let input = list(sources).to_string();
    let rendered =
        Sandbox::new().pipe(input.as_bytes(), "render - --pool worker --as bootstrap --release 4.18 -o json");
    created(rendered.exits(0).json(), &at(time))
}

static RENDERS: LazyLock<[Value; 2]> = LazyLock::new(|| {
    [(1, "02:00"), (2, "09:00")].map(|(number, time)| render_of(sources().into_iter().take(number), time))
});

/// An update from the render `new()` to one that has some more sources.
pub struct LaterUpdate {
    pub target: String,
    /// The pool, the later render and the sources that it adds.
    pub objects: Vec<Value>,
}

impl LaterUpdate {
    pub fn adding(added: impl IntoIterator<Item = Value>) -> Self {
        let added: Vec<Value> = added.into_iter().map(for_workers).collect();
        let render = render_of(sources().into_iter().chain(added.clone()), "10:00");
        let target = name(&render).to_owned();
        Self { objects: [workers(&target), render].into_iter().chain(added).collect(), target }
    }

    /// Returns the node `w0` in the middle of this update.
    pub fn node(&self) -> Worker {
        Worker::on(0, new()).with("desiredConfig", &self.target).with("state", "Working").cordoned("11:00")
    }
}

/// Returns a source that sets one field of the spec.
pub fn setting(name: &str, field: &str, value: Value) -> Value {
    let mut source = machine_config(name, json!({}));
    source["spec"][field] = value;
    source
}

/// Returns an object that has one condition, which changed at 08:00.
pub fn reporting(mut object: Value, kind: &str, status: &str, reason: &str, message: &str) -> Value {
    object["status"]["conditions"] = json!([{"type": kind, "status": status, "reason": reason, "message": message, "lastTransitionTime": at("08:00")}]);
    object
}

pub fn operator_object(kind: &str, name: &str, spec: Value) -> Value {
    created(object(&format!("{PREFIX}/v1"), kind, name, spec), &at("01:00"))
}

pub fn cluster_operator() -> Value {
    object("config.openshift.io/v1", "ClusterOperator", "machine-config", json!({}))
}

/// Returns the workers' MachineOSConfig, which uses the build of this name.
pub fn os_config(build: &str) -> Value {
    let mut config = operator_object("MachineOSConfig", "layered", json!({"machineConfigPool": {"name": "worker"}}));
    config["metadata"]["annotations"] = json!({format!("{PREFIX}/current-machine-os-build"): build});
    config
}

/// Returns a build of `render` whose condition `state` is true.
pub fn os_build(name: &str, render: &str, state: &str) -> Value {
    let spec = json!({"machineOSConfig": {"name": "layered"}, "machineConfig": {"name": render}});
    reporting(operator_object("MachineOSBuild", name, spec), state, "True", state, "")
}

pub fn old() -> &'static str {
    name(&RENDERS[0])
}

/// Returns the name of the newer render, which adds `60-app`.
pub fn new() -> &'static str {
    name(&RENDERS[1])
}

#[derive(Clone)]
pub struct Worker(pub Value);

impl Worker {
    pub fn on(number: usize, render: &str) -> Self {
        let mut node = node(render, "Done", "");
        node["metadata"]["name"] = format!("w{number}").into();
        node["metadata"]["labels"] = json!({"node-role.kubernetes.io/worker": ""});
        node["status"] = json!({"conditions": [{"type": "Ready", "status": "True", "lastHeartbeatTime": at("12:00"), "lastTransitionTime": at("03:00")}]});
        Self(node)
    }

    pub fn with(mut self, annotation: &str, value: &str) -> Self {
        self.0["metadata"]["annotations"][format!("{PREFIX}/{annotation}")] = value.into();
        self
    }

    pub fn cordoned(mut self, time: &str) -> Self {
        self.0["spec"] = json!({"unschedulable": true, "taints": [{"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule", "timeAdded": at(time)}]});
        self
    }

    pub fn updating(number: usize, since: &str) -> Self {
        Self::on(number, old()).with("desiredConfig", new()).with("state", "Working").cordoned(since)
    }

    pub fn draining(self) -> Self {
        self.with("desiredDrain", &format!("drain-{}", new())).with("lastAppliedDrain", &format!("uncordon-{}", old()))
    }

    pub fn down(mut self, time: &str) -> Self {
        self.0["status"] =
            json!({"conditions": [{"type": "Ready", "status": "Unknown", "lastTransitionTime": at(time)}]});
        self
    }

    pub fn failing(self, reason: &str) -> Self {
        self.with("state", "Degraded").with("reason", reason)
    }
}

pub fn workers(target: &str) -> Value {
    let mut pool = pool(target, old());
    pool["metadata"]["name"] = "worker".into();
    pool["spec"]["machineConfigSelector"] = json!({"matchLabels": {ROLE: "worker"}});
    pool["spec"]["nodeSelector"] = json!({"matchLabels": {"node-role.kubernetes.io/worker": ""}});
    pool
}

pub fn with_condition(mut object: Value, kind: &str, status: &str, message: &str) -> Value {
    object["status"]["conditions"] = json!([{"type": kind, "status": status, "message": message}]);
    object
}

/// The dump is in `dump`. `others` begin with the pool.
pub fn dump(nodes: impl IntoIterator<Item = Worker>, others: impl IntoIterator<Item = Value>) -> Sandbox {
    let objects =
        sources().into_iter().chain(RENDERS.clone()).chain(others).chain(nodes.into_iter().map(|node| node.0));
    let sandbox = Sandbox::new();
    sandbox.write_json("dump/all.json", &list(objects));
    sandbox
}

pub fn explained(sandbox: &Sandbox, flags: &str) -> CommandOutput {
    sandbox.run(&format!("explain dump --release 4.18 {flags}"))
}

/// Lines of a time and a message, as a must-gather holds them. A message that begins with `!` is an error.
pub fn log(source: &str, lines: &[(&str, &str)]) -> String {
    let line = |(time, message): &(&str, &str)| {
        let (level, message) = message.strip_prefix('!').map_or(('I', *message), |rest| ('E', rest));
        let prefix = format!("2025-03-01T{time}:00.000000000Z ");
        format!(
            "{prefix}{level}0301 {time}:00.000000    2417 {source}:1] {}\n",
            message.replace('\n', &format!("\n{prefix}"))
        )
    };
    lines.iter().map(line).collect()
}

pub fn write_daemon_log(sandbox: &Sandbox, number: usize, file: &str, lines: &[(&str, &str)]) {
    let name = format!("machine-config-daemon-{number:05}");
    let pod = object("v1", "Pod", &name, json!({"nodeName": format!("w{number}")}));
    sandbox.write_json(&format!("{PODS}/{name}/{name}.yaml"), &pod);
    sandbox.write(
        &format!("{PODS}/{name}/machine-config-daemon/machine-config-daemon/logs/{file}"),
        log("update.go", lines),
    );
}

pub fn write_controller_log(sandbox: &Sandbox, lines: &[(&str, &str)]) {
    let path =
        "machine-config-controller-5d9c-abcde/machine-config-controller/machine-config-controller/logs/current.log";
    sandbox.write(&format!("{PODS}/{path}"), log("drain_controller.go", lines));
}
