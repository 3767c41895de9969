//! Pointer configs, checked against a dump.

use serde_json::{Value, json};

use super::{SERVER, classes, request};
use crate::support::objects::*;
use crate::support::{Sandbox, certificate};
use crate::triage::cluster::*;

fn pointer(url: &str, authority: &str, spec: &str) -> Value {
    let source = format!("data:text/plain;charset=utf-8;base64,{}", base64(certificate(authority)));
    let list = if spec.starts_with('2') { "append" } else { "merge" };
    json!({"ignition": {"version": spec, "config": {list: [{"source": url}]}, "security": {"tls": {"certificateAuthorities": [{"source": source}]}}}})
}

fn secret(name: &str, key: &str, value: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "uid": "1", "resourceVersion": "1"}, "data": {key: base64(value)}})
}

/// Returns a healthy cluster that was installed with 4.18, and whose config server has the CA `cluster-root-ca`.
fn cluster() -> Sandbox {
    let spec = json!({
        "rootCAData": base64(certificate("cluster-root-ca")),
        "infra": {"status": {"apiServerInternalURI": "https://api-int.lab.example.com:6443"}},
    });
    let controller_config =
        object("machineconfiguration.openshift.io/v1", "ControllerConfig", "machine-config-controller", spec);
    let mut version = object("config.openshift.io/v1", "ClusterVersion", "version", json!({}));
    version["status"] = json!({"history": [{"version": "4.18.1", "state": "Completed"}]});
    let mut masters = pool(new(), new());
    masters["status"]["machineCount"] = 0.into();
    dump([Worker::on(0, new())], [workers(new()), masters, controller_config, version])
}

fn add_server_certificate(sandbox: &Sandbox) {
    let secrets = list([secret("machine-config-server-tls", "tls.crt", &certificate("config-server"))]);
    sandbox.write_json("dump/namespaces/openshift-machine-config-operator/core/secrets.yaml", &secrets);
}

#[test]
fn each_part_of_a_pointer_is_checked() {
    let sandbox = cluster();
    add_server_certificate(&sandbox);
    let worker = format!("{SERVER}/config/worker");
    for (config, expected) in [
        (pointer(&worker, "cluster-root-ca", "3.2.0"), &[][..]),
        (pointer("https://192.0.2.5:22623/config/worker", "cluster-root-ca", "3.2.0"), &[]),
        // This CA has the same subject as the cluster's.
        (pointer(&worker, "other-root-ca", "3.2.0"), &["fetch-ca"]),
        (pointer("https://api.lab.example.com:22623/config/worker", "cluster-root-ca", "3.2.0"), &["fetch-name"]),
        (pointer(&format!("{SERVER}/config/infra"), "cluster-root-ca", "3.2.0"), &["serve-no-pool"]),
        (pointer(&format!("{SERVER}/configs/worker"), "cluster-root-ca", "3.2.0"), &["fetch-404"]),
        (pointer(&worker, "cluster-root-ca", "2.2.0"), &["spec-version"]),
    ] {
        let output = explained(sandbox.write_json("worker.ign", &config), "worker.ign -o json");
        assert_eq!(classes(output.exits(if expected.is_empty() { 0 } else { 1 })), expected, "{config}");
    }
}

#[test]
fn without_the_servers_certificate_another_host_is_only_a_doubt() {
    let sandbox = cluster();
    sandbox.write_json("worker.ign", &pointer("https://192.0.2.5:22623/config/worker", "cluster-root-ca", "3.2.0"));
    explained(&sandbox, "worker.ign").exits(3).says("the cluster's is api-int.lab.example.com");
    sandbox.run("explain worker.ign").exits(3).says("was not checked").warns("a pointer config");
}

#[test]
fn a_user_data_secret_is_a_pointer_too() {
    let sandbox = cluster();
    let stale = pointer(&format!("{SERVER}/config/worker"), "other-root-ca", "3.2.0");
    sandbox.write_json("secret.json", &secret("worker-user-data", "userData", &stale.to_string()));
    explained(&sandbox, "secret.json").exits(1).says("boots with Secret worker-user-data cannot join");
    sandbox.write_json("secret.json", &secret("worker-user-data", "userData", "1755 bytes long"));
    explained(&sandbox, "secret.json").exits(3).says("was taken out");
}

#[test]
fn a_pointer_decides_between_the_causes_that_a_console_leaves_open() {
    let sandbox = cluster();
    sandbox.write("console.txt", request("worker", 90, "error: x509: certificate signed by unknown authority"));
    for (authority, cause) in [("other-root-ca", "not the CA of this cluster"), ("cluster-root-ca", "has the right CA")]
    {
        sandbox.write_json("worker.ign", &pointer(&format!("{SERVER}/config/worker"), authority, "3.2.0"));
        assert_eq!(classes(explained(&sandbox, "console.txt worker.ign -o json").says(cause)), ["fetch-ca"]);
    }
}
