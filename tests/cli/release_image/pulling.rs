//! What mclens asks of `oc`, and what it makes of the answer. A script stands in for `oc`, so no registry is asked.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::ImageSandbox;
use super::builder::digest;
use crate::support::objects::{bootstrap_ignition, file, object};
use crate::support::{CommandOutput, read_tree};

const NOT_FOUND: &str = "echo 'error: manifest unknown: manifest unknown' >&2; exit 1";

/// Returns a sandbox whose `oc` notes the image in `asked` and its logins in `logins`, and then runs `last_line`.
fn sandbox_with_client(last_line: &str) -> ImageSandbox {
    let sandbox = ImageSandbox::new();
    let script = r#"#!/bin/sh
echo "$3" >>"$HOME/asked"
while [ $# -gt 0 ]; do [ "$1" = -a ] && cat "$2" >>"$HOME/logins"; shift; done
"#;
    sandbox.write("bin/oc", format!("{script}{last_line}\n")).write("asked", "").write("logins", "");
    std::fs::set_permissions(sandbox.path("bin/oc"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox
}

/// Returns the images that `oc` was asked for, without their digests, and forgets them.
fn take_asked(sandbox: &ImageSandbox) -> String {
    let asked = sandbox.read("asked");
    sandbox.write("asked", "");
    asked.lines().map(|line| line.split(['@', '[']).next().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn each_failure_has_its_cause() {
    for (last_line, cause) in [
        ("echo 'error: tls: x509: certificate signed by unknown authority' >&2; exit 1", "certificate is not trusted"),
        ("echo 'error: unauthorized: authentication required' >&2; exit 1", "refused the login"),
        (NOT_FOUND, "was not found there"),
        ("echo 'error: dial tcp: connection refused' >&2; exit 1", "cannot be reached"),
        ("sleep 60", "time limit of 2 s"),
        ("exit 0", "so it is not a release image"),
    ] {
        let sandbox = sandbox_with_client(last_line);
        let output = sandbox.mclens("unpack r.example/ocp:1 --to out --pull-timeout 2");
        output.exits(2).warns("pulling: the release image from r.example/ocp").warns(cause);
        assert_eq!(std::fs::read_dir(sandbox.path("tmp")).unwrap().count(), 0);
    }
    let sandbox = ImageSandbox::new();
    let mut without_client = sandbox.mclens_command("unpack r.example/ocp:1 --to out");
    CommandOutput::capture(without_client.env("PATH", sandbox.path("bin"))).exits(2).warns("needs oc on the PATH");
}

#[test]
fn an_install_gives_its_mirrors_and_only_the_login_for_the_host() {
    let sandbox = sandbox_with_client(NOT_FOUND);
    let secret =
        json!({"auths": {"m.example": {"auth": "CANARY-m"}, "x.example": {"auth": "CANARY-x"}}, "credsStore": "x"});
    let config = json!({
        "baseDomain": "example.com", "pullSecret": secret.to_string(),
        "imageDigestSources": [{"source": "r.example/ocp", "mirrors": ["m.example/a", "n.example/b"]}],
    });
    sandbox.write_json("site/install-config.yaml", &config);
    let check = format!("check site --release-image r.example/ocp/release@{}", digest(b""));
    sandbox.mclens(&check).exits(2).keeps_secrets();
    assert_eq!(take_asked(&sandbox), "m.example/a/release n.example/b/release r.example/ocp/release");
    assert_eq!(sandbox.read("logins"), r#"{"auths":{"m.example":{"auth":"CANARY-m"}}}"#);

    sandbox.write("site/agent-config.yaml", "kind: AgentConfig\n").write("logins", "").write("mine.json", "mine ");
    let conf = "[[registry]]\nlocation = 'r.example/ocp/release'\nblocked = true\n[[registry.mirror]]\nlocation = 'o.example/c'\n";
    sandbox.write("site/mirror/registries.conf", conf);
    sandbox.mclens(&format!("{check} --registry-config mine.json")).exits(2);
    assert_eq!(take_asked(&sandbox), "o.example/c m.example/a/release n.example/b/release");
    assert_eq!(sandbox.read("logins"), "mine mine mine ");
}

#[test]
fn auto_takes_the_image_that_the_inputs_name() {
    let sandbox = sandbox_with_client(NOT_FOUND);
    let mut ignition = bootstrap_ignition(read_tree(&sandbox.path("install")));
    let script = file("/usr/local/bin/release-image-download.sh", "RELEASE_IMAGE=r.example/bootstrap:1\n");
    ignition["storage"]["files"].as_array_mut().unwrap().push(script);
    sandbox.write_json("bootstrap.ign", &ignition);

    let image_set = |name: &str| {
        object("hive.openshift.io/v1", "ClusterImageSet", name, json!({"releaseImage": format!("r.example/{name}:1")}))
    };
    let install = object(
        "extensions.hive.openshift.io/v1beta1",
        "AgentClusterInstall",
        "a",
        json!({"imageSetRef": {"name": "agent"}}),
    );
    sandbox.write_json("agent/cluster-manifests/agent-cluster-install.yaml", &install);
    sandbox.write_json("agent/cluster-manifests/cluster-image-set.yaml", &image_set("agent"));
    sandbox.write_json("sets/a.yaml", &image_set("a")).write_json("sets/b.yaml", &image_set("b"));

    for (arguments, expected) in [
        ("check bootstrap.ign --release-image auto", "r.example/bootstrap:1"),
        ("check agent sets --release-image auto", "r.example/agent:1"),
        ("render agent --pool master --release-image auto", "r.example/agent:1"),
        ("unpack auto --in agent --to out", "r.example/agent:1"),
    ] {
        sandbox.mclens(arguments).exits(2);
        assert_eq!(take_asked(&sandbox), expected, "{arguments}");
    }
    sandbox.mclens("check sets --release-image auto").exits(2).warns("several release images");
}

#[test]
fn the_credentials_of_a_dump_or_a_log_bundle_are_never_used() {
    let sandbox = sandbox_with_client(NOT_FOUND);
    let secret = crate::support::objects::base64(r#"{"auths": {"r.example": {"auth": "CANARY"}}}"#);
    let secret = json!({
        "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "pull-secret", "namespace": "openshift-config"},
        "data": {".dockerconfigjson": secret},
    });
    let mut version = object("config.openshift.io/v1", "ClusterVersion", "version", json!({}));
    version["status"] = json!({"desired": {"version": "4.18.7", "image": "r.example/ocp:1"}});
    sandbox.write_json("dump/cluster-scoped-resources/config.openshift.io/clusterversions/version.yaml", &version);
    sandbox.write_json("dump/secret.yaml", &secret);
    for root in ["install", "bundle/rendered-assets/openshift"] {
        sandbox.copy("install-dir", root);
        sandbox.write_json(&format!("{root}/manifests/openshift-config-secret-pull-secret.yaml"), &secret);
    }
    sandbox.mclens("explain dump bundle --release-image auto").exits(2).warns("from r.example/ocp");
    assert_eq!(sandbox.read("logins"), "");
    sandbox.mclens("explain dump install --release-image auto").exits(2);
    assert!(sandbox.read("logins").contains("CANARY"));
}
