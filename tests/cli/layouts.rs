//! Each place in which the evidence may be.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Sandbox, certificate, column};

fn served(sandbox: &Sandbox) -> Value {
    serde_json::from_str(&sandbox.read(NODE_FILE)).unwrap()
}

fn stub_of(render: &Value) -> Value {
    let mut stub = render.clone();
    stub["spec"]["config"] = json!({"ignition": {"version": render["spec"]["config"]["ignition"]["version"]}});
    stub
}

#[test]
fn the_lost_render_is_found_wherever_it_is() {
    let sandbox = Sandbox::with_testdata("incident");
    let mut render = served(&sandbox);
    let response = json!({"ignition": {"version": "3.4.0"}, "storage": {"files": [file("/etc/mcs-machine-config-content.json", render.to_string())]}});
    sandbox.write_json("host/etc/mcs/bootstrap/machine-configs/a.yaml", &render).write_json("response", &response);
    sandbox.write_json("host/etc/mcs/bootstrap/machine-pools/master.yaml", &pool(name(&render), name(&render)));
    render.as_object_mut().unwrap().retain(|key, _| key == "metadata" || key == "spec");
    sandbox.write_json("second-image/machine_config_ondisk/master-0/mcs-machine-config-content.json", &render);
    sandbox
        .write_json("sos/etc/mcs-machine-config-content.json", &render)
        .write_json("sos/etc/machine-config-daemon/currentconfig", &stub_of(&render));
    sandbox.write("sos/sos_commands/a/b", "").write("sos/etc/other/template.yaml", "a: {{ b");
    for (input, what) in [
        ("host", "bootstrap host"),
        ("response", "node's files"),
        ("second-image", "node's files"),
        ("sos", "sosreport"),
    ] {
        let output = sandbox.run(&format!("explain must-gather {input} --budget 0 -o json"));
        let incident = output.warns(what).incident();
        assert_eq!(
            (&incident["proven"], &incident["kind"], &output.json()["problems"]),
            (&json!(true), &json!("bootstrap-mismatch"), &json!([])),
            "{input}"
        );
    }
    sandbox.run("verify sos").exits(0).says("1 name: 1 verified");
    sandbox.run("verify sos/etc/machine-config-daemon/currentconfig").exits(3).says("stub");
}

#[test]
fn an_old_servers_additions_are_taken_off() {
    let source = machine_config(
        "00-master",
        json!({"ignition": {"version": "2.2.0"}, "storage": {"files": [{"filesystem": "root", "path": "/etc/a"}]}}),
    );
    for release in ["4.1", "4.3", "4.4"] {
        let render = render(std::slice::from_ref(&source), release);
        let mut appended = render.clone();
        let annotations = json!({"machineconfiguration.openshift.io/currentConfig": name(&render)});
        let mut additions = vec![
            file("/etc/machine-config-daemon/node-annotations.json", annotations.to_string()),
            file("/etc/kubernetes/kubeconfig", "CANARY"),
        ];
        additions.extend(
            (release == "4.3")
                .then(|| file("/etc/ignition-machine-config-encapsulated.json", stub_of(&render).to_string())),
        );
        appended["spec"]["config"]["storage"]["files"].as_array_mut().unwrap().extend(additions);
        let sandbox = Sandbox::new();
        sandbox
            .write_json("saved.json", if release == "4.4" { &appended } else { &appended["spec"]["config"] })
            .write_json("render.json", &render);
        sandbox.run("verify saved.json").exits(0).says(name(&render));
        sandbox.run("diff saved.json render.json").exits(0);
        sandbox.run("recover saved.json --to lost.yaml").exits(0);
        assert!(!sandbox.read("lost.yaml").contains("kubeconfig"));
    }
}

#[test]
fn logs_and_the_daemons_diff_give_the_name() {
    let names = IncidentRenders::load();
    for (path, text) in [
        (
            "machine_config_ondisk/master-0/bootstrapconfigdiff",
            format!(
                "Bootstrap generated MC {} vs In-cluster generated MC {} diffs:\nCANARY",
                names.missing, names.first
            ),
        ),
        (
            "namespaces/openshift-machine-config-operator/pods/machine-config-daemon-a/a/a/logs/current.log",
            "noise\n".repeat(300_000) + &not_found(&names.missing),
        ),
    ] {
        let sandbox = Sandbox::with_testdata("incident");
        sandbox.remove(&format!("{RESOURCES}/core")).write(&format!("must-gather/{path}"), text);
        assert_eq!(sandbox.run("explain must-gather -o json").keeps_secrets().incident()["proven"], true, "{path}");
    }
}

#[test]
fn a_log_bundles_controller_config_guides_the_search() {
    let templates = |bundle: &str, address: &str| {
        with_files(
            "00-master",
            [file(TRUST_BUNDLE, certificate(bundle)), file("/etc/a.conf", format!("dns {address}\n"))],
        )
    };
    let controller = |bundle: &str, address: &str| {
        let spec = json!({"clusterDNSIP": address, "additionalTrustBundle": base64(certificate(bundle))});
        object("machineconfiguration.openshift.io/v1", "ControllerConfig", "machine-config-controller", spec)
    };
    let (lost, stored) = (
        render(&[templates("root-ca", "172.30.0.10")], "4.18"),
        render(&[templates("proxy-ca", "172.31.0.10")], "4.18"),
    );
    let sandbox = Sandbox::new();
    sandbox
        .write_json("bundle/resources/machineconfigs.json", &list([stored]))
        .write("bundle/resources/machineconfigpools.json", "");
    sandbox.write_json("bundle/resources/nodes.json", &list([node(name(&lost), "Degraded", &not_found(name(&lost)))]));
    let bootstrap = "bundle/rendered-assets/openshift/mco-bootstrap/bootstrap/manifests/machineconfigcontroller-controllerconfig.yaml";
    sandbox
        .write_json(bootstrap, &controller("root-ca", "172.30.0.10"))
        .write_json("cluster.json", &controller("proxy-ca", "172.31.0.10"));
    let output = sandbox.run("explain bundle cluster.json -o json");
    assert_eq!(
        column(&output.warns("an installer log bundle").incident()["changes"], "target"),
        [TRUST_BUNDLE, "/etc/a.conf"]
    );
    sandbox
        .run("explain bundle cluster.json --budget 0")
        .says("Cause unknown")
        .says("spec.serviceNetwork of Network cluster is")
        .says("ConfigMap user-ca-bundle is not the same");
}

#[test]
fn each_sanitisers_output_is_unverifiable() {
    let sandbox = Sandbox::with_testdata("incident");
    let (mut insights, mut sanitised) = (served(&sandbox), served(&sandbox));
    insights["spec"]["config"]["storage"]["files"] = Value::Null;
    sanitised["spec"]["config"]["systemd"]["units"][0]["contents"] = json!({"_REDACTED": "redacted", "length": 37});
    sandbox.write_json("insights/config/machineconfigs/a.json", &insights).write_json("sanitised.json", &sanitised);
    sandbox.write("cleaned.json", sandbox.read(NODE_FILE).replace("10.1.0.0", "x-ipv4-0000000001-x"));
    for (input, tool) in
        [("insights", "Insights"), ("sanitised.json", "mco-sanitize"), ("cleaned.json", "must-gather-clean")]
    {
        sandbox.run(&format!("verify {input}")).exits(3).says(tool);
        sandbox.run(&format!("diff {NODE_FILE} {input}")).exits(3).says("Cannot tell");
    }
}
