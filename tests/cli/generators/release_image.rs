//! These tests cover what a release image adds to an install's renders: the gates, its own image policy, and its date.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use super::image_policies::{cluster_policy, namespace_policy};
use super::install::install;
use super::upstream::repository;
use super::{OPERATOR_API, singleton, text};
use crate::corpus::corpus;
use crate::support::Sandbox;
use crate::support::objects::{ROLE, object};

const PROFILE: &str = "include.release.openshift.io/self-managed-high-availability";
const RELEASE_SCOPE: &str = "quay.io/openshift-release-dev/ocp-release";
const SIGNATURES: &str = "SigstoreImageVerification";
const AUTO_SIZING: &str = "50-master-auto-sizing-disabled";
const ULIMITS: &str = "00-override-master-generated-crio-default-ulimits";

/// Returns an install beside the unpacked folder `release`, which is made on `date`.
fn install_with_release(version: &str, date: &str) -> Sandbox {
    let sandbox = install();
    sandbox.copy("templates", "release/templates");
    // The usual kubelet template calls a function that older releases lack.
    let conf = r#"{"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1"}"#;
    let template = json!({"mode": 420, "path": "/etc/kubernetes/kubelet.conf", "contents": {"inline": conf}});
    for role in ["master", "worker"] {
        sandbox.write_json(&format!("release/templates/{role}/01-{role}-kubelet/_base/files/kubelet.yaml"), &template);
    }
    let mut images: Value = serde_json::from_str(&sandbox.read("image-references")).unwrap();
    images["metadata"] = json!({"name": version, "creationTimestamp": format!("{date}T00:00:00Z")});
    let write =
        |file: &str, manifest: &Value| _ = sandbox.write_json(&format!("release/release-manifests/{file}"), manifest);
    write("image-references", &images);
    write("release-metadata", &json!({"kind": "cincinnati-metadata-v0", "version": version}));
    write("0000_50_a.yaml", &gate_manifest("include.release.openshift.io/ibm-cloud-managed", "", &["Hosted"], &[]));
    write("0000_50_b.yaml", &gate_manifest(PROFILE, "", &["One", SIGNATURES], &["Two", "OSStreams"]));
    let preview = ["One", "Two", "OSStreams", SIGNATURES];
    write("0000_50_c.yaml", &gate_manifest(PROFILE, "TechPreviewNoUpgrade", &preview, &[]));
    let mut policy = cluster_policy("openshift", RELEASE_SCOPE);
    policy["metadata"]["annotations"] = json!({PROFILE: "true"});
    if version < "4.21" {
        policy["metadata"]["annotations"]["release.openshift.io/feature-set"] = json!("TechPreviewNoUpgrade");
    }
    write("0000_90_policy.yaml", &policy);
    sandbox
}

fn gate_manifest(profile: &str, set: &str, enabled: &[&str], disabled: &[&str]) -> Value {
    let list = |names: &[&str]| names.iter().map(|name| json!({"name": name})).collect::<Value>();
    let mut gates = singleton("FeatureGate", json!({"featureSet": set}));
    gates["metadata"]["annotations"] = json!({profile: "false-except-for-the-config-operator"});
    gates["status"] = json!({"featureGates": [{"version": "", "enabled": list(enabled), "disabled": list(disabled)}]});
    gates
}

fn add_manifest(sandbox: &Sandbox, file: &str, manifest: &Value) {
    sandbox.write_json(&format!("install/openshift/{file}"), manifest);
}

fn set_gates(sandbox: &Sandbox, spec: Value) {
    add_manifest(sandbox, "99_feature-gate.yaml", &singleton("FeatureGate", spec));
}

fn check(sandbox: &Sandbox, exit_code: i32) -> Value {
    sandbox.run("check install --release-image release -o json").exits(exit_code).json()
}

fn masters_render(sandbox: &Sandbox) -> Value {
    sandbox.run("render install --release-image release --pool master -o json").exits(0).json()
}

fn masters_gates(sandbox: &Sandbox) -> String {
    text(sandbox, &masters_render(sandbox), "/etc/kubernetes/kubelet.conf")
}

fn has_release_policy(sandbox: &Sandbox) -> bool {
    masters_render(sandbox).to_string().contains("sigstore-registries.yaml")
}

#[test]
fn one_flag_names_every_pools_render_both_ways() {
    let sandbox = install_with_release("4.21.3", "2026-03-01");
    let selector = json!({"matchExpressions": [{"key": ROLE, "operator": "In", "values": ["worker", "infra"]}]});
    let nodes = json!({"matchLabels": {"node-role.kubernetes.io/infra": ""}});
    let pool = json!({"machineConfigSelector": selector, "nodeSelector": nodes});
    add_manifest(&sandbox, "infra.yaml", &object(OPERATOR_API, "MachineConfigPool", "infra", pool));
    let forecast = &check(&sandbox, 0)["forecasts"][0];
    for (side, field) in [("bootstrap", "pools"), ("cluster", "poolsInCluster")] {
        for pool in ["master", "worker", "infra"] {
            let command = format!("render install --release-image release --as {side} --pool {pool} -o json");
            assert_eq!(forecast[field][pool], sandbox.run(&command).exits(0).json()["metadata"]["name"], "{command}");
        }
    }
    assert_eq!(forecast["name"], forecast["pools"]["master"]);
    // A custom pool gets the cgroup arguments twice at bootstrap, which harms nobody.
    assert_ne!(forecast["pools"]["infra"], forecast["poolsInCluster"]["infra"]);
    let output = sandbox.run("check install --release-image release");
    output.says(&format!("{}, at bootstrap and in the cluster", forecast["pools"]["worker"].as_str().unwrap()));
    output.says(forecast["poolsInCluster"]["infra"].as_str().unwrap());
}

#[test]
fn the_gates_are_those_of_the_installs_feature_set() {
    let sandbox = install_with_release("4.20.3", "2026-08-01");
    let conf = masters_gates(&sandbox);
    assert!(conf.contains("One: true") && conf.contains("Two: false") && !conf.contains("Hosted"), "{conf}");
    assert!(!has_release_policy(&sandbox));

    set_gates(&sandbox, json!({"featureSet": "TechPreviewNoUpgrade"}));
    assert!(masters_gates(&sandbox).contains("Two: true") && has_release_policy(&sandbox));

    let custom = |disabled| json!({"featureSet": "CustomNoUpgrade", "customNoUpgrade": {"enabled": ["New"], "disabled": [disabled]}});
    set_gates(&sandbox, custom("One"));
    let conf = masters_gates(&sandbox);
    assert!(conf.contains("New: true") && conf.contains("One: false"), "{conf}");
    assert!(conf.contains(&format!("{SIGNATURES}: true")) && !has_release_policy(&sandbox), "{conf}");

    set_gates(&sandbox, custom("New"));
    assert!(check(&sandbox, 1)["findings"].to_string().contains("the gate New is both enabled and disabled"));

    set_gates(&sandbox, json!({"featureSet": "Unheard"}));
    let forecast = &sandbox.run("check install --release-image release -o json").json()["forecasts"][0];
    assert!(forecast["name"].is_null() && forecast["lacks"].to_string().contains("feature set Unheard"), "{forecast}");
}

#[test]
fn older_releases_complete_a_custom_set_with_gates_that_are_off() {
    let sandbox = install_with_release("4.15.3", "2024-04-01");
    sandbox.remove("release/release-manifests/0000_50_a.yaml");
    set_gates(&sandbox, json!({"featureSet": "CustomNoUpgrade", "customNoUpgrade": {"enabled": ["Two"]}}));
    let conf = masters_gates(&sandbox);
    assert!(conf.contains("\"One\": false") && conf.contains("\"Two\": true"), "{conf}");
}

#[test]
fn the_gates_of_4_14_are_built_in_and_go_by_the_date() {
    for (date, has_later_gate) in [("2024-01-01", false), ("2025-01-01", true)] {
        let sandbox = install_with_release("4.14.9", date);
        let conf = masters_gates(&sandbox);
        assert!(conf.contains("\"BuildCSIVolumes\": true") && !conf.contains("Two"), "{conf}");
        assert_eq!(conf.contains("\"NetworkLiveMigration\": false"), has_later_gate);
        assert!(check(&sandbox, 0)["forecasts"][0]["assumed"].to_string().contains("does not list its feature gates"));
    }
}

#[test]
fn the_releases_policy_must_be_allowed_unless_it_is_unmanaged() {
    let allowing = |scope: &str| singleton("Image", json!({"registrySources": {"allowedRegistries": [scope]}}));
    let entry =
        json!({"group": "config.openshift.io", "kind": "ClusterImagePolicy", "name": "openshift", "unmanaged": true});
    let unmanaged = object("config.openshift.io/v1", "ClusterVersion", "version", json!({"overrides": [entry]}));
    for (version, is_override_heeded) in [("4.21.3", false), ("4.22.3", true)] {
        let sandbox = install_with_release(version, "2026-08-01");
        let is_reported = || {
            let commands = ["--release-image release".to_owned(), format!("--release {version}")];
            commands.map(|flag| sandbox.run(&format!("check install {flag}")).stdout.contains("image-policy"))
        };
        add_manifest(&sandbox, "image.yaml", &allowing("quay.io"));
        assert_eq!(is_reported(), [false; 2]);
        add_manifest(&sandbox, "image.yaml", &allowing("example.com"));
        assert_eq!(is_reported(), [true; 2]);
        assert_eq!(check(&sandbox, 1)["forecasts"][0]["pools"], json!({}));
        add_manifest(&sandbox, "version.yaml", &unmanaged);
        assert_eq!(is_reported(), [!is_override_heeded; 2]);
    }
}

#[test]
fn there_is_no_name_where_the_operators_result_is_not_known() {
    let assert_unnamed = |sandbox: &Sandbox, cause: &str| {
        let report = check(sandbox, 0);
        let forecast = &report["forecasts"][0];
        assert!(forecast["pools"] == json!({}) && forecast["lacks"].to_string().contains(cause), "{forecast}");
        report
    };
    let sandbox = install_with_release("4.21.3", "2026-03-01");
    set_gates(&sandbox, json!({"featureSet": "TechPreviewNoUpgrade"}));
    assert_unnamed(&sandbox, "OSStreams");

    let sandbox = install_with_release("4.21.3", "2026-03-01");
    add_manifest(&sandbox, "mine.yaml", &cluster_policy("mine", RELEASE_SCOPE));
    assert!(assert_unnamed(&sandbox, "varies from run to run")["findings"].to_string().contains("order of chance"));

    let sandbox = install_with_release("4.19.3", "2025-08-01");
    set_gates(&sandbox, json!({"featureSet": "TechPreviewNoUpgrade"}));
    for namespace in ["a", "b"] {
        let mut policy = namespace_policy(namespace, "example.com/app");
        policy["apiVersion"] = json!("config.openshift.io/v1alpha1");
        add_manifest(&sandbox, &format!("{namespace}.yaml"), &policy);
    }
    assert!(assert_unnamed(&sandbox, "namespaces a and b")["findings"].to_string().contains("order of chance"));

    // The operator lets the release's own repository be blocked once it has a mirror, so that is no error.
    let sandbox = install_with_release("4.21.3", "2026-08-01");
    let mirror = json!({"source": RELEASE_SCOPE, "mirrors": ["example.com/release"]});
    let mirrors =
        object("config.openshift.io/v1", "ImageDigestMirrorSet", "a", json!({"imageDigestMirrors": [mirror]}));
    add_manifest(&sandbox, "mirrors.yaml", &mirrors);
    add_manifest(
        &sandbox,
        "image.yaml",
        &singleton("Image", json!({"registrySources": {"blockedRegistries": [RELEASE_SCOPE]}})),
    );
    assert_unnamed(&sandbox, "address");
}

#[test]
fn the_configs_of_later_z_streams_go_by_the_date_or_else_the_version() {
    let has_configs = |sandbox: &Sandbox, inputs: &str, exit_code| {
        let output = sandbox.run(&format!("render install {inputs} --pool master --sources"));
        [AUTO_SIZING, ULIMITS].map(|name| output.exits(exit_code).stdout.contains(name))
    };
    for (date, expected) in
        [("2025-10-20", [false, false]), ("2025-12-15", [true, false]), ("2026-02-01", [true, true])]
    {
        assert_eq!(
            has_configs(&install_with_release("4.20.7", date), "--release-image release", 0),
            expected,
            "{date}"
        );
    }
    for (flag, version, expected, exit_code) in
        [("4.20.0", "4.20.0", false, 0), ("4.20", "4.20.7", true, 0), ("4.20.7", "4.20.7", true, 3)]
    {
        let sandbox = install();
        sandbox.edit("gates.json", "4.19.3", version).edit("image-references", "4.19.3", version);
        let inputs = format!("image-references gates.json --templates templates --release {flag}");
        assert_eq!(has_configs(&sandbox, &inputs, exit_code), [expected; 2], "{flag}");
    }
}

#[test]
#[ignore = "needs the operator's repository"]
fn every_install_gets_the_operators_answer_from_the_release_image_alone() {
    let root = corpus("../generated");
    let sandbox = Sandbox::new();
    let mut count = 0;
    for case in
        fs::read_dir(root.join("installs")).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir())
    {
        let expected: Value = serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        for (release, answer) in expected.as_object().unwrap() {
            if !sandbox.path(release).exists() {
                unpack_release(&sandbox, release, answer["commit"].as_str().unwrap());
            }
            let command = format!("check {}/installer --release-image {release} -o json", case.display());
            let is_refused = answer.get("error").is_some();
            let report = sandbox.run(&command).exits(i32::from(is_refused)).json();
            let names = answer.get("rendered").cloned().unwrap_or(json!({}));
            assert_eq!(report["forecasts"][0]["pools"], names, "{command}: {}", report["forecasts"]);
            assert_eq!(report["forecasts"][0]["poolsInCluster"], names, "{command}");
            assert_eq!(report["findings"].to_string().contains("image-policy"), is_refused, "{command}");
            count += 1;
        }
    }
    assert!(count > 60, "only {count} answers were found");
}

/// Makes the unpacked folder of `release` in the sandbox, with the operator's templates at `commit`.
fn unpack_release(sandbox: &Sandbox, release: &str, commit: &str) {
    for entry in fs::read_dir(corpus(&format!("../generated/payloads/{release}/release-manifests"))).unwrap() {
        let entry = entry.unwrap();
        sandbox.write(
            &format!("{release}/release-manifests/{}", entry.file_name().display()),
            fs::read(entry.path()).unwrap(),
        );
    }
    let archive = Command::new("git").args(["-C", &repository(), "archive", commit, "templates"]).output().unwrap();
    assert!(archive.status.success(), "{}", String::from_utf8_lossy(&archive.stderr));
    tar::Archive::new(archive.stdout.as_slice()).unpack(sandbox.path(release)).unwrap();
}
