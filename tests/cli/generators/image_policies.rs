//! These tests cover ClusterImagePolicy and ImagePolicy: the operator's own answers, and changes to a running cluster.

use std::fs;

use serde_json::{Value, json};

use super::upstream::digest;
use super::{Dump, singleton, text};
use crate::corpus::corpus;
use crate::support::Sandbox;
use crate::support::objects::{base64, object};

const CONFIG: &str = "config.openshift.io/v1";
const ATTACHMENTS: &str = "/etc/containers/registries.d/sigstore-registries.yaml";

/// Returns a policy that demands a signature in `scope`, by a key that differs with the policy's name.
pub(super) fn cluster_policy(name: &str, scope: &str) -> Value {
    let trust = json!({"policyType": "PublicKey", "publicKey": {"keyData": base64(name)}});
    object(CONFIG, "ClusterImagePolicy", name, json!({"scopes": [scope], "policy": {"rootOfTrust": trust}}))
}

pub(super) fn namespace_policy(namespace: &str, scope: &str) -> Value {
    let mut policy = cluster_policy("own", scope);
    policy["kind"] = json!("ImagePolicy");
    policy["metadata"]["namespace"] = json!(namespace);
    policy
}

fn in_4_19(mut policy: Value) -> Value {
    policy["apiVersion"] = json!("config.openshift.io/v1alpha1");
    policy
}

/// Returns a 4.19 cluster with the gate on, whose registries config was generated from two policies.
fn dump_with_policies(sandbox: &Sandbox) -> Dump {
    let mut dump = Dump::new(sandbox);
    let gates = &mut dump.object("FeatureGate", "cluster")["status"]["featureGates"][0]["enabled"];
    gates.as_array_mut().unwrap().push(json!({"name": "SigstoreImageVerification"}));
    dump.0.extend([cluster_policy("a", "example.com/a"), namespace_policy("team", "example.com/b")].map(in_4_19));
    let mut dump = dump.saved(sandbox);
    for pool in ["master", "worker"] {
        let sources = sandbox.run(&format!("render dump.json --pool {pool} --sources -o json")).json();
        dump.0.push(sources["items"].as_array().unwrap().last().unwrap().clone());
    }
    for object in &mut dump.0 {
        object["metadata"]["resourceVersion"] = json!("1");
        object["metadata"]["creationTimestamp"] = json!("2026-01-02T03:04:05Z");
    }
    dump.saved(sandbox)
}

#[test]
fn a_policys_change_is_not_put_down_to_the_image_config_that_owns_the_registries_config() {
    let sandbox = Sandbox::new();
    let mut dump = dump_with_policies(&sandbox);
    for pool in ["master", "worker"] {
        dump.object("MachineConfig", &format!("99-{pool}-generated-registries"))["metadata"]["ownerReferences"] =
            json!([{"apiVersion": CONFIG, "kind": "Image", "name": "cluster"}]);
    }
    dump.saved(&sandbox);
    sandbox.write_json("policy.json", &in_4_19(cluster_policy("b", "example.com/c")));
    let output = sandbox.run("plan policy.json --against dump.json");
    assert!(!output.says("from ClusterImagePolicy b").stdout.contains("Image cluster"), "{}", output.stdout);
}

#[test]
fn a_change_gives_the_same_render_whether_or_not_the_dump_has_the_policies() {
    let mirror = json!({"source": "example.com", "mirrors": ["mirror.example.com/all"]});
    let changes = [
        (
            object(CONFIG, "ImageDigestMirrorSet", "a", json!({"imageDigestMirrors": [mirror]})),
            ATTACHMENTS,
            "mirror.example.com/all/b",
        ),
        (
            singleton("Image", json!({"registrySources": {"allowedRegistries": ["example.com"]}})),
            "/etc/crio/policies/team.json",
            "reject",
        ),
        (in_4_19(cluster_policy("c", "example.com/c")), "/etc/crio/policies/team.json", "example.com/c"),
    ];
    let sandbox = Sandbox::new();
    let dump = dump_with_policies(&sandbox);
    sandbox.write("whole.json", sandbox.read("dump.json"));
    dump.without("ClusterImagePolicy").without("ImagePolicy").saved(&sandbox);
    for (change, path, expected) in changes {
        sandbox.write_json("change.json", &change);
        let render = |dump| sandbox.run(&format!("render {dump} change.json --pool worker -o json")).exits(0).json();
        let whole = render("whole.json");
        assert!(text(&sandbox, &whole, path).contains(expected), "{expected}");
        assert_eq!(render("dump.json")["spec"], whole["spec"], "{expected}");
    }
}

#[test]
fn a_new_policy_only_reloads_and_a_second_one_for_a_scope_has_no_name() {
    let sandbox = Sandbox::new();
    dump_with_policies(&sandbox);
    for (scope, has_name) in [("example.com/c", true), ("example.com/a", false)] {
        sandbox.write_json("change.json", &in_4_19(cluster_policy("c", scope)));
        let plan = sandbox.run("plan change.json --against dump.json --fail-on reboot -o json").exits(0).json();
        assert_eq!(plan["pools"][0]["to"].is_string(), has_name, "{plan}");
    }
    let elsewhere = singleton("Image", json!({"registrySources": {"allowedRegistries": ["other.example.com"]}}));
    sandbox.write_json("change.json", &elsewhere);
    sandbox.run("check change.json --against dump.json").exits(1).says("a scope of ClusterImagePolicy a");
    let bare_host = json!({"imageDigestMirrors": [{"source": "example.com/a", "mirrors": ["mirror.example.com"]}]});
    sandbox.write_json("change.json", &object(CONFIG, "ImageDigestMirrorSet", "a", bare_host));
    sandbox.run("check change.json --against dump.json").exits(1).says("cannot parse");
}

#[test]
#[ignore = "needs the corpus"]
fn image_policies_give_the_operators_registries_config() {
    let root = corpus("../generated/image-policies");
    let base = root.join("base").display().to_string();
    let sandbox = Sandbox::new();
    let mut wrong = Vec::new();
    let mut count = 0;
    for case in fs::read_dir(&root).unwrap().map(|entry| entry.unwrap().path()) {
        for answer_file in fs::read_dir(case.join("expected")).into_iter().flatten().map(|entry| entry.unwrap().path())
        {
            let release = answer_file.file_stem().unwrap().to_str().unwrap();
            let answer: Value = serde_json::from_slice(&fs::read(&answer_file).unwrap()).unwrap();
            let input = case.join(answer["input"].as_str().unwrap());
            for side in ["bootstrap", "cluster"] {
                let Some(expected) = answer.get(side) else { continue };
                let command = format!(
                    "render {base}/objects.yaml {} --templates {base}/templates --release {release}.0 --as {side} \
                     --pool master --sources -o json",
                    input.display()
                );
                if !is_operators_answer(&sandbox, &command, expected) {
                    wrong.push(command);
                }
                count += 1;
            }
        }
    }
    assert!(count > 300, "only {count} answers were found");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Whether `command` fails where the operator does, or else gives its config. Where the operator has given two configs
/// for one input, either will do, but the exit code must say that the name is unknown.
fn is_operators_answer(sandbox: &Sandbox, command: &str, expected: &Value) -> bool {
    let output = sandbox.run(command);
    if expected.get("error").is_some() {
        return output.code == 1;
    }
    let varies = expected.get("otherOrder").is_some();
    if output.code != if varies { 3 } else { 0 } {
        return false;
    }
    let sources = output.json();
    let is_registries = |source: &&Value| source["metadata"]["name"] == "99-master-generated-registries";
    let ours = digest(&sources["items"].as_array().unwrap().iter().find(is_registries).unwrap()["spec"]);
    expected["specSha256"] == ours || expected["otherOrder"] == ours
}
