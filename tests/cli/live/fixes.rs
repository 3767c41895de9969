//! The commands that a fix prints run against a real API server, and do what the fix says.
//!
//! The server has no kubelet and no controller. A script stands in for the commands that need a node, and records what
//! would have reached it. The test itself plays the user's editor and the render controller.

use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::{all_resources, empty_server, kubeconfig, oc};
use crate::support::objects::{base64, list, name, object, pool};
use crate::support::{BINARY, CommandOutput, Sandbox, column, project_path};
use crate::triage::cluster::{PREFIX, Worker, dump, explained, new, old, os_build, os_config, workers};
use crate::triage::fixes::{CORRECTED, EDITED, Scenario, commands_of, scenarios};

const NAMESPACE: &str = "openshift-machine-config-operator";
const MACHINE_API: &str = "openshift-machine-api";
const DAEMON_POD: &str = "machine-config-daemon-abcde";

/// Defines `oc`, `ssh` and `mclens` for a command of a fix. `exec`, `logs` and `debug` need a kubelet, so the server is
/// only asked whether their target exists.
const SHELL_FUNCTIONS: &str = r#"
mclens() { "$BINARY" "$@"; }
ssh() { echo "ssh $*" >>node-commands; }
oc() {
  flags= verb= target= previous=
  for word in "$@"; do
    case $previous in -n | --context | --kubeconfig) flags="$flags $previous $word" ;; -l) target="pods -l $word" ;; esac
    case $verb:$word in
      :exec | :logs | :debug) verb=$word ;;
      ?*:--) break ;;
      ?*:*/*) target=$word ;;
    esac
    previous=$word
  done
  [ -n "$verb" ] || { command oc "$@"; return; }
  command oc $flags get $target -o name | grep -q . || return
  echo "oc $*" >>node-commands
  case " $* " in *" exec -i "*) cat >node-input ;; esac
}
"#;

fn in_namespace(namespace: &str, mut object: Value) -> Value {
    object["metadata"]["namespace"] = namespace.into();
    object
}

/// Returns the namespaces and workloads that the fixes refer to.
fn workloads() -> Vec<Value> {
    let containers = json!([{"name": "a", "image": "example.com/a"}]);
    let labels = json!({"k8s-app": "machine-config-daemon"});
    let pods = json!({"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": {"containers": containers}}});
    let mut daemon = object("v1", "Pod", DAEMON_POD, json!({"nodeName": "w0", "containers": containers}));
    daemon["metadata"]["labels"] = labels;
    daemon["metadata"]["ownerReferences"] = json!([{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "machine-config-daemon", "uid": "a", "controller": true}]);
    let job = json!({"template": {"spec": {"containers": containers, "restartPolicy": "Never"}}});
    let bare = |kind: &str, name: &str| json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}});
    let mut objects = Vec::new();
    for namespace in [NAMESPACE, MACHINE_API, "shop"] {
        objects.extend([bare("Namespace", namespace), in_namespace(namespace, bare("ServiceAccount", "default"))]);
    }
    objects.push(in_namespace("shop", object("v1", "Pod", "web-0", json!({"containers": containers}))));
    for own in [
        object("apps/v1", "DaemonSet", "machine-config-daemon", pods.clone()),
        object("apps/v1", "Deployment", "machine-config-controller", pods.clone()),
        object("apps/v1", "Deployment", "machine-config-operator", pods),
        object("batch/v1", "Job", "build-b", job),
        daemon,
    ] {
        objects.push(in_namespace(NAMESPACE, own));
    }
    objects
}

/// A sandbox whose dump is also stored in the server.
struct StagedCluster(Sandbox);

impl StagedCluster {
    /// Replaces the server's objects with those of the dump. `context` becomes the current one for the fix's commands.
    fn new(sandbox: Sandbox, context: &str) -> Self {
        let objects = sandbox.read("dump/all.json").replace("\"uid\": \"\"", "\"uid\": \"a\"");
        sandbox.write("objects.json", objects);
        oc(&sandbox, &format!("delete {} --all --wait=false", all_resources())).exits(0);
        oc(&sandbox, "create -f objects.json").exits(0);
        let contexts = std::fs::read_to_string(kubeconfig()).unwrap();
        sandbox.write("kubeconfig", format!("{contexts}current-context: {context}\n"));
        sandbox.write("editor", format!("#!/bin/sh\nsed -i 's/^metadata:$/&\\n  generateName: {EDITED}/' \"$1\"\n"));
        std::fs::set_permissions(sandbox.path("editor"), PermissionsExt::from_mode(0o755)).unwrap();
        Self(sandbox)
    }

    fn run(&self, command: &str) -> CommandOutput {
        let mut shell = self.0.command("sh");
        shell.args(["-c", &format!("{SHELL_FUNCTIONS}\n{command}")]).env("BINARY", BINARY);
        CommandOutput::capture(
            shell.env("KUBECONFIG", self.0.path("kubeconfig")).env("KUBE_EDITOR", self.0.path("editor")),
        )
    }

    fn get(&self, arguments: &str) -> CommandOutput {
        oc(&self.0, &format!("get {arguments} -o json"))
    }

    fn desired_config(&self) -> Value {
        self.get("node w0").json()["metadata"]["annotations"][format!("{PREFIX}/desiredConfig")].clone()
    }

    /// Runs one command of a fix. One that hands the node a corrected render must first refuse to, while there is none.
    fn follow(&self, command: &str) {
        if command.starts_with("target=") {
            let before = self.desired_config();
            assert_ne!(self.run(command).code, 0, "{command}");
            assert_eq!(self.desired_config(), before);
            let patch = json!({"spec": {"configuration": {"name": CORRECTED}}});
            oc(&self.0, &format!("patch mcp worker --type merge -p {patch}")).exits(0);
        }
        let output = self.run(command);
        // An mclens command on its own is there to show a fault, and then exits 1.
        let only_reports = command.starts_with("mclens") && !command.contains("&&");
        assert!(output.code == 0 || (only_reports && output.code == 1), "{command}\n{output:?}");
    }
}

fn create_workloads() {
    let sandbox = Sandbox::new();
    sandbox.write_json("workloads.json", &list(workloads()));
    oc(&sandbox, "apply -f workloads.json").exits(0);
}

fn follow_fix(scenario: &Scenario) {
    let cluster = StagedCluster::new(scenario.dump(), "admin");
    let incident = cluster.0.run(&format!("explain dump --release {} -o json", scenario.release)).incident();
    assert_eq!(incident["class"], scenario.class, "{incident}");
    for command in commands_of(&incident) {
        cluster.follow(&command);
    }
    for (arguments, text) in &scenario.effects {
        assert!(cluster.get(arguments).exits(0).stdout.contains(text), "{arguments} lacks {text}: {}", incident["fix"]);
    }
}

#[test]
#[ignore = "needs an API server"]
fn the_commands_of_each_fix_run_and_do_what_it_says() {
    let _server = empty_server();
    create_workloads();
    for scenario in scenarios() {
        follow_fix(&scenario);
    }
}

#[test]
#[ignore = "needs an API server"]
fn what_reaches_a_node_comes_from_the_cluster_and_only_if_that_could_be_read() {
    let _server = empty_server();
    create_workloads();
    let node = Worker::on(0, new()).failing("content mismatch for file \"/var/lib/kubelet/config.json\"");
    let cluster = StagedCluster::new(dump([node], [workers(new())]), "admin");
    let command = commands_of(&explained(&cluster.0, "-o json").keeps_secrets().incident()).remove(0);
    cluster.0.remove("dump");
    cluster.run(&command).exits(0).keeps_secrets();
    assert_eq!(cluster.0.read("node-input"), "{\"auths\":{\"a.example.com\":{\"auth\":\"CANARY\"}}}");
    assert!(cluster.0.read("node-commands").contains(&format!("pod/{DAEMON_POD}")));

    oc(&cluster.0, &format!("delete machineconfig {}", new())).exits(0);
    cluster.0.remove("node-input");
    assert_ne!(cluster.run(&command).code, 0);
    assert!(!cluster.0.path("node-input").exists());

    let reason =
        format!("unexpected on-disk state validating against {}: missing expected kernel arguments: [quiet]", new());
    let node = Worker::on(0, new()).with("desiredConfig", old()).failing(&reason);
    let cluster = StagedCluster::new(dump([node], [workers(old())]), "admin");
    cluster.run(commands_of(&explained(&cluster.0, "-o json").incident()).last().unwrap()).exits(0);
    assert_eq!(name(&serde_json::from_str(&cluster.0.read("node-input")).unwrap()), old());
}

#[test]
#[ignore = "needs an API server"]
fn a_live_build_is_read_and_its_fix_goes_to_the_cluster_that_was_named() {
    let _server = empty_server();
    create_workloads();
    let objects = [workers(new()), os_config("b"), os_build("b", new(), "Failed")];
    // The server refuses the current context, so a command that forgets --context fails.
    let cluster = StagedCluster::new(dump([Worker::on(0, new())], objects), "stranger");
    let incident = cluster.run("mclens explain --cluster --context admin -o json").incident();
    assert_eq!(column(&incident["culprits"], "name"), ["b", "layered"]);
    for command in commands_of(&incident) {
        cluster.follow(&command);
    }
    cluster.get("machineosconfig layered").says("/rebuild");
}

/// Returns what the fixes for a machine without a Node refer to: a pod of the config server, and a pointer config.
fn objects_for_joining(pointer: &Value) -> [Value; 3] {
    let containers = json!([{"name": "a", "image": "example.com/a"}]);
    let mut server = object("v1", "Pod", "machine-config-server-abcde", json!({"containers": containers}));
    server["metadata"]["labels"] = json!({"k8s-app": "machine-config-server"});
    let data = json!({"userData": base64(pointer.to_string())});
    let secrets = ["worker-user-data-managed", "worker-user-data"].map(|name| {
        in_namespace(
            MACHINE_API,
            json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "data": data}),
        )
    });
    let [managed, saved] = secrets;
    [in_namespace(NAMESPACE, server), managed, saved]
}

#[test]
#[ignore = "needs an API server"]
fn the_oc_commands_for_a_machine_that_cannot_join_run() {
    let _server = empty_server();
    create_workloads();
    let mut infrastructure = object("config.openshift.io/v1", "Infrastructure", "cluster", json!({}));
    infrastructure["status"] = json!({"apiServerInternalURI": "https://api-int.lab.example.com:6443"});
    let cluster = StagedCluster::new(dump([], [workers(new()), pool(new(), new()), infrastructure]), "admin");
    let old_authority = "data:text/plain;charset=utf-8;base64,b2xk";
    let pointer = json!({"ignition": {"version": "3.2.0", "security": {"tls": {"certificateAuthorities": [{"source": old_authority}]}}}});
    cluster.0.write_json("joining.json", &list(objects_for_joining(&pointer)));
    oc(&cluster.0, "create -f joining.json").exits(0);

    let vectors = std::fs::read_to_string(project_path("testdata/vectors/joining.jsonl")).unwrap();
    let mut texts: Vec<String> = vectors
        .lines()
        .map(|line| serde_json::from_str::<Value>(line).unwrap()["text"].as_str().unwrap().to_owned())
        .collect();
    // This fix replaces the server's pods and the pointer's CA, so it comes last.
    texts.push("ignition[665]: GET error: Get \"https://api-int.lab.example.com:22623/config/worker\": x509: certificate relies on legacy Common Name field".to_owned());
    let mut followed = Vec::new();
    for text in texts {
        let report = cluster.0.pipe(text.as_bytes(), "explain - -o json").json();
        for command in report["incidents"].as_array().unwrap().iter().flat_map(commands_of) {
            if command.starts_with("oc ") && !followed.contains(&command) {
                // No log comes out of this server, so there is nothing to pass on to mclens.
                cluster.follow(command.trim_end_matches(" | mclens explain -"));
                followed.push(command);
            }
        }
    }
    assert!(followed.len() >= 5, "{followed:?}");
    assert_eq!(serde_json::from_str::<Value>(&cluster.0.read("current.ign")).unwrap(), pointer);
    let saved = oc(&cluster.0, &format!("-n {MACHINE_API} extract secret/worker-user-data --keys=userData --to=-"));
    assert!(!saved.says("certificateAuthorities").stdout.contains(old_authority));
}
