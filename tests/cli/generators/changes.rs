//! Day-2 changes that reach the template configs.

use serde_json::{Value, json};

use super::{Dump, in_user_namespace, pull_secret, singleton, text};
use crate::support::objects::{TRUST_BUNDLE, list};
use crate::support::{CommandOutput, Sandbox};

const TEMPLATES: &str = " --templates templates";

fn pem(body: &str) -> String {
    format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")
}

fn bundle(name: &str, body: &str) -> Value {
    in_user_namespace("ConfigMap", name, json!({"ca-bundle.crt": pem(body)}))
}

fn preview(sandbox: &Sandbox, change: impl IntoIterator<Item = Value>, flags: &str) -> CommandOutput {
    sandbox.write_json("change.json", &list(change));
    sandbox.run(&format!("render dump.json change.json --pool master -o json{flags}"))
}

#[test]
fn the_pull_secret_and_the_trust_bundle_need_no_templates() {
    let sandbox = Sandbox::new();
    Dump::new(&sandbox);
    let proxy = singleton("Proxy", json!({"trustedCA": {"name": "more"}}));
    let change =
        [pull_secret("new.example.com"), bundle("more", "Qg=="), bundle("user-ca-bundle", "QQ=="), proxy.clone()];
    let [without, with] = ["", TEMPLATES].map(|flags| preview(&sandbox, change.clone(), flags).exits(0).json());
    assert_eq!(without, with);
    assert_eq!(text(&sandbox, &with, TRUST_BUNDLE), pem("QQ==") + &pem("Qg=="));
    assert_eq!(
        text(&sandbox, &with, "/var/lib/kubelet/config.json"),
        "{\"auths\":{\"new.example.com\":{\"auth\":\"dXNlcjpDQU5BUlk=\"}}}\n"
    );
    preview(&sandbox, [proxy], TEMPLATES).exits(3).warns("openshift-config/more is not among the inputs");
    let junk = in_user_namespace("ConfigMap", "user-ca-bundle", json!({"ca-bundle.crt": "no PEM"}));
    preview(&sandbox, [junk], "").exits(1).warns("must hold certificates");
}

#[test]
fn a_proxys_status_is_assumed_unless_it_is_given() {
    let sandbox = Sandbox::new();
    Dump::new(&sandbox);
    let mut proxy = singleton("Proxy", json!({"httpProxy": "http://p:1", "noProxy": "mine"}));
    preview(&sandbox, [proxy.clone()], "").exits(3).warns("without --templates").warns("oc image extract");
    let assumed = preview(&sandbox, [proxy.clone()], TEMPLATES).exits(3).warns("is assumed").json();
    let hosts = ".cluster.local,.svc,10.128.0.0/14,127.0.0.1,172.30.0.0/16,api-int.example.com,localhost,mine";
    assert!(text(&sandbox, &assumed, "/etc/mco/proxy.env").ends_with(&format!("NO_PROXY={hosts}\n")));
    proxy["status"] = json!({"httpProxy": "http://p:1", "noProxy": "given"});
    let given = preview(&sandbox, [proxy], TEMPLATES).exits(0).json();
    assert!(text(&sandbox, &given, "/etc/mco/proxy.env").ends_with("NO_PROXY=given\n"));
}

#[test]
fn a_given_controller_config_does_not_hide_a_proxy() {
    let sandbox = Sandbox::new();
    Dump::new(&sandbox);
    sandbox.write_json("proxy.json", &singleton("Proxy", json!({"httpProxy": "http://p:1"})));
    sandbox.run("render inputs.json proxy.json --pool master --templates templates").exits(3).warns("says otherwise");
}

#[test]
fn a_tls_profile_reaches_the_template_and_not_an_existing_kubelet_config() {
    let sandbox = Sandbox::new();
    Dump::new(&sandbox);
    let server = singleton("APIServer", json!({"tlsSecurityProfile": {"type": "Old"}}));
    let sources = preview(&sandbox, [server], " --templates templates --sources").exits(0).json();
    let is_old = |name: &str| {
        let config = sources["items"].as_array().unwrap().iter().find(|config| config["metadata"]["name"] == name);
        text(&sandbox, config.unwrap(), "/etc/kubernetes/kubelet.conf").contains("VersionTLS10")
    };
    assert_eq!(
        ["01-master-kubelet", "97-master-generated-kubelet", "99-master-generated-kubelet"].map(is_old),
        [true, true, false]
    );
}

#[test]
fn templates_of_another_build_prove_nothing() {
    let sandbox = Sandbox::new();
    Dump::new(&sandbox);
    let change = [singleton("DNS", json!({"baseDomain": "other.example"}))];
    let render = preview(&sandbox, change.clone(), TEMPLATES).exits(0).json();
    assert_eq!(text(&sandbox, &render, "/etc/addresses"), "192.0.2.5 api.other.example\n");
    sandbox.edit("templates/common/_base/files/storage.yaml", "Invented", "Made up");
    preview(&sandbox, change, TEMPLATES).exits(3).warns("do not give the cluster's own 00-master");
    preview(&sandbox, [singleton("DNS", json!({"baseDomain": "example.com"}))], "").exits(0);
}
