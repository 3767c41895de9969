//! The name that an install's masters will ask for.

use serde_json::json;

use super::{feature_gate, infrastructure, network, pull_secret, singleton};
use crate::support::Sandbox;
use crate::support::objects::object;

const CHECK: &str = "check install --release 4.19";

fn install() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy("templates", "templates");
    for (file, manifest) in [
        (
            "cluster-config.yaml",
            json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "cluster-config-v1"}}),
        ),
        ("cluster-infrastructure-02-config.yml", infrastructure()),
        ("cluster-network-02-config.yml", network()),
        ("cluster-dns-02-config.yml", singleton("DNS", json!({"baseDomain": "example.com"}))),
        ("cluster-proxy-01-config.yaml", singleton("Proxy", json!({}))),
        ("openshift-config-secret-pull-secret.yaml", pull_secret("example.com")),
    ] {
        sandbox.write_json(&format!("install/manifests/{file}"), &manifest);
    }
    let tags = ["machine-config-operator", "pod", "rhel-coreos", "rhel-coreos-extensions"]
        .map(|name| json!({"name": name, "from": {"name": format!("example.com/{name}")}}));
    sandbox.write_json(
        "image-references",
        &object("image.openshift.io/v1", "ImageStream", "4.19.3", json!({"tags": tags})),
    );
    sandbox.write_json("gates.json", &feature_gate());
    sandbox
}

#[test]
fn check_gives_the_name_or_says_what_is_lacking() {
    let sandbox = install();
    sandbox.run(CHECK).exits(0).says("image list").says("--templates");
    sandbox.run(&format!("{CHECK} --templates templates")).exits(0).says("image list");
    sandbox.run(&format!("{CHECK} image-references --templates templates")).exits(0).says("FeatureGate");
    let inputs = "install image-references gates.json --release 4.19 --templates templates";
    let render = sandbox.run(&format!("render {inputs} --pool master -o json")).exits(0).json();
    assert_eq!(render["spec"]["osImageURL"], "example.com/rhel-coreos");
    sandbox.run(&format!("check {inputs}")).exits(0).says(render["metadata"]["name"].as_str().unwrap());
}

#[test]
fn an_object_that_only_the_cluster_reads_is_found() {
    let sandbox = install();
    sandbox.write_json("install/manifests/a-dns.json", &singleton("DNS", json!({"baseDomain": "other.example"})));
    let output = sandbox.run(&format!("{CHECK} image-references gates.json --templates templates"));
    output.exits(1).says("/etc/addresses").says("other.example").keeps_secrets();
}
