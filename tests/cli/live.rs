//! `--cluster`. The ignored tests use the API server that `.ci/api-server` starts on loopback.

use std::os::unix::fs::PermissionsExt;
use std::sync::{Mutex, MutexGuard, Once};
use std::time::Duration;

use serde_json::{Value, json};

use crate::corpus::{assert_proven_as_expected, corpus};
use crate::support::objects::{list, object};
use crate::support::{BINARY, CommandOutput, Sandbox, read_tree};

mod fixes;

fn with_client(script: &str, arguments: &str) -> CommandOutput {
    let sandbox = Sandbox::new();
    sandbox.write("bin/kubectl", format!("#!/bin/sh\n{script}\n"));
    std::fs::set_permissions(sandbox.path("bin/kubectl"), PermissionsExt::from_mode(0o755)).unwrap();
    CommandOutput::capture(sandbox.command(BINARY).args(arguments.split(' ')).env("PATH", sandbox.path("bin")))
}

#[test]
fn a_client_that_hangs_or_is_absent_is_a_clear_error() {
    with_client("exec /bin/sleep 60", "verify --cluster --cluster-timeout 0.2").exits(2).warns("timed out");
    with_client("echo \"$@\" >&2; exit 1", "verify --cluster --context lab")
        .exits(2)
        .warns("get nodes -o json --context=lab");
    CommandOutput::capture(Sandbox::new().command(BINARY).args(["verify", "--cluster"]).env("PATH", ""))
        .exits(2)
        .warns("needs oc or kubectl");
}

fn kubeconfig() -> String {
    std::env::var("MCLENS_TEST_KUBECONFIG").expect("MCLENS_TEST_KUBECONFIG names the test server's kubeconfig")
}

fn oc(sandbox: &Sandbox, arguments: &str) -> CommandOutput {
    CommandOutput::capture(
        sandbox.command("oc").args(["--kubeconfig", &kubeconfig(), "--context", "admin"]).args(arguments.split(' ')),
    )
}

const GROUP: &str = "machineconfiguration.openshift.io";
/// The group and the name of each kind that the tests store.
const KINDS: [(&str, &str); 16] = [
    (GROUP, "MachineConfig"),
    (GROUP, "MachineConfigPool"),
    (GROUP, "ControllerConfig"),
    (GROUP, "KubeletConfig"),
    (GROUP, "ContainerRuntimeConfig"),
    (GROUP, "MachineOSConfig"),
    (GROUP, "MachineOSBuild"),
    (GROUP, "MachineConfigNode"),
    (GROUP, "PinnedImageSet"),
    ("operator.openshift.io", "MachineConfiguration"),
    ("config.openshift.io", "ClusterVersion"),
    ("config.openshift.io", "ClusterOperator"),
    ("config.openshift.io", "Image"),
    ("config.openshift.io", "Proxy"),
    ("config.openshift.io", "Infrastructure"),
    // To `oc` on a real cluster a bare `image` is the kind of image.openshift.io. This group wins in the same way,
    // because the server lists custom groups in alphabetical order.
    ("a.openshift.io", "Image"),
];

fn plural(kind: &str) -> String {
    format!("{}s", kind.to_lowercase()).replace("proxys", "proxies")
}

fn definition(group: &str, kind: &str) -> Value {
    let version = json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}}});
    let short_names = if kind == "MachineConfigPool" { vec!["mcp"] } else { Vec::new() };
    let names = json!({"kind": kind, "plural": plural(kind), "shortNames": short_names});
    let spec = json!({"group": group, "scope": "Cluster", "names": names, "versions": [version]});
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", &format!("{}.{group}", plural(kind)), spec)
}

fn all_resources() -> String {
    KINDS.map(|(group, kind)| format!("{}.{group}", plural(kind))).join(",") + ",nodes"
}

/// Gives the calling test the server to itself, with OpenShift's kinds defined and no node or object of those kinds.
fn empty_server() -> MutexGuard<'static, ()> {
    static SERVER: Mutex<()> = Mutex::new(());
    static KINDS_DEFINED: Once = Once::new();
    let guard = SERVER.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
    let sandbox = Sandbox::new();
    KINDS_DEFINED.call_once(|| {
        sandbox.write_json("kinds.json", &list(KINDS.map(|(group, kind)| definition(group, kind))));
        oc(&sandbox, "create -f kinds.json").exits(0);
        // `oc wait` fails on a definition that has no conditions yet, and discovery lags behind it.
        let is_served = |_| {
            std::thread::sleep(Duration::from_millis(200));
            oc(&sandbox, &format!("get {}", all_resources())).code == 0
        };
        assert!((0..150).any(is_served));
    });
    oc(&sandbox, &format!("delete {} --all --wait=false", all_resources())).exits(0);
    guard
}

/// The server wants a name and a UID in an owner reference, and the corpus has some without.
fn with_whole_owners(manifest: &[u8]) -> String {
    let text = String::from_utf8_lossy(manifest);
    let Some((head, owners)) = text.split_once("  ownerReferences:") else { return text.into_owned() };
    let (owners, rest) = owners.split_once("\nspec:").unwrap();
    format!(
        "{head}  ownerReferences:{}\nspec:{rest}",
        owners.replace("name: ''", "name: cluster").replace("uid: ''", "uid: a")
    )
}

#[test]
#[ignore = "needs an API server and the corpus"]
fn an_incident_is_recovered_and_a_stuck_node_diagnosed_on_a_real_api_server() {
    let _server = empty_server();
    let (sandbox, case) = (Sandbox::new(), corpus("incidents/trust-bundle-4.14"));
    sandbox.write(
        "objects.yaml",
        read_tree(&case.join("must-gather"))
            .iter()
            .map(|(_, bytes)| format!("---\n{}", with_whole_owners(bytes)))
            .collect::<String>(),
    );
    oc(&sandbox, "create -f objects.yaml").exits(0);

    let live =
        |arguments: &str| sandbox.run(&format!("{arguments} --cluster --kubeconfig {} --context admin", kubeconfig()));
    let versions = || {
        oc(&sandbox, "get machineconfigs,machineconfigpools,nodes -o jsonpath={.items[*].metadata.resourceVersion}")
            .stdout
    };
    let before = versions();
    assert!(before.contains(' '), "{before}");
    assert_proven_as_expected(&live("explain -o json").keeps_secrets().warns("a live cluster").incident(), &case);
    live("verify").exits(0).says("2 pools: 2 verified");
    live("recover --to lost.yaml").exits(0);
    assert_eq!(versions(), before);
    oc(&sandbox, "create -f lost.yaml").exits(0);
    live("verify").exits(0).says("3 names: 3 verified");
    live("explain").exits(0);

    // The same cluster goes on to another kind of trouble.
    let nodes = oc(&sandbox, "get nodes -o jsonpath={.items[*].metadata.name}").stdout;
    let node = nodes.split(' ').next().unwrap();
    let reason = "mode mismatch for file: \"/var/lib/kubelet/config.json\"; expected: -rw-------/384/0600; received: -rw-r--r--/420/0644";
    sandbox.write_json("patch.json", &json!({"metadata": {"annotations": {format!("{GROUP}/reason"): reason}}}));
    oc(&sandbox, &format!("patch node {node} --type merge --patch-file patch.json")).exits(0);
    let incident = live("explain -o json").keeps_secrets().incident();
    assert_eq!((&incident["class"], &incident["nodes"]), (&json!("mode-drift"), &json!([node])));
    assert_eq!(incident["culprits"][0]["name"], "00-master");
    live("explain").says(&format!("debug node/{node} -- chroot /host chmod 0600 /var/lib/kubelet/config.json"));
}

#[test]
#[ignore = "needs an API server"]
fn a_refused_login_or_permission_is_a_clear_error() {
    let as_user = |context: &str| {
        Sandbox::new().run(&format!("explain --cluster --kubeconfig {} --context {context}", kubeconfig()))
    };
    as_user("stranger").exits(2).warns("refused the login");
    as_user("powerless").exits(2).warns("may not list nodes");
}
