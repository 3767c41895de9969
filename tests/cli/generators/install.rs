//! The name that an install's masters will ask for.

use serde_json::json;

use super::{feature_gate, infrastructure, network, pull_secret, singleton};
use crate::support::Sandbox;
use crate::support::objects::object;

const CHECK: &str = "check install --release 4.19";

pub(super) fn install() -> Sandbox {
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
    let output = sandbox.run(CHECK);
    let about_render: Vec<&str> = output.exits(0).stdout.lines().skip_while(|line| !line.contains("render")).collect();
    assert!(matches!(about_render[..], [line] if line.contains("--release-image")), "{about_render:?}");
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

#[test]
fn an_install_gets_no_name_where_a_part_of_its_render_is_unknown() {
    let forecast = |sandbox: &Sandbox, release: &str| {
        let command =
            format!("check install image-references gates.json --templates templates --release {release} -o json");
        sandbox.run(&command).exits(0).json()["forecasts"][0].clone()
    };
    let assert_unnamed = |sandbox: &Sandbox, release: &str, cause: &str| {
        let forecast = forecast(sandbox, release);
        assert!(forecast["name"].is_null() && forecast["lacks"].to_string().contains(cause), "{cause}: {forecast}");
    };
    let of_version = |version: &str| {
        let sandbox = install();
        sandbox.edit("gates.json", "4.19.3", version).edit("image-references", "4.19.3", version);
        sandbox
    };
    assert!(forecast(&install(), "4.19")["name"].is_string());
    assert_unnamed(install().edit("gates.json", "4.19.3", "4.19.4"), "4.19", "gates of 4.19.4 only");
    assert_unnamed(install().edit("image-references", "4.19.3", "4.18.1"), "4.19", "that of 4.18.1");
    assert_unnamed(&of_version("4.21.2"), "4.21.2", "ClusterImagePolicy");
    assert!(forecast(&of_version("4.21.0-okd-scos.1"), "4.21.0-okd-scos.1")["name"].is_string());

    let sandbox = install();
    let preview = singleton("FeatureGate", json!({"featureSet": "TechPreviewNoUpgrade"}));
    sandbox.write_json("install/openshift/99_feature-gate.yaml", &preview);
    assert_unnamed(&sandbox, "4.19", "the install has TechPreviewNoUpgrade");

    let sandbox = install();
    let mut partitioned = infrastructure();
    partitioned["status"]["cpuPartitioning"] = json!("AllNodes");
    sandbox.write_json("install/manifests/cluster-infrastructure-02-config.yml", &partitioned);
    assert_unnamed(&sandbox, "4.19", "workload partitioning");
    // The two renders are still compared, since the missing config is the same in both.
    sandbox.write_json("install/manifests/a-dns.json", &singleton("DNS", json!({"baseDomain": "other.example"})));
    sandbox.run(&format!("{CHECK} image-references gates.json --templates templates")).exits(1).says("/etc/addresses");
}
