//! What ACM makes of a policy: how it merges lists, and which other objects enforce it or send it to other clusters.

use serde_json::{Value, json};

use super::run;
use super::wrappers::{config, policy};
use crate::support::objects::{file, list, object};
use crate::support::{CommandOutput, Sandbox};

const POLICY_API: &str = "policy.open-cluster-management.io/v1";

fn with_arguments(arguments: &[&str]) -> Value {
    let mut config = config();
    config["spec"] = json!({"kernelArguments": arguments});
    config
}

/// Returns the Policy `a`, with this action, for one object.
fn acting(action: &str, compliance: &str, wrapped: Value) -> Value {
    policy(json!({"remediationAction": action}), json!({"pruneObjectBehavior": "None"}), compliance, wrapped)
}

fn inner_spec(policy: &mut Value) -> &mut Value {
    &mut policy["spec"]["policy-templates"][0]["objectDefinition"]["spec"]
}

/// Returns a binding of a subject such as `Policy a`, with the further top-level fields of `settings`.
fn binding(name: &str, subject: &str, placement: &str, mut settings: Value) -> Value {
    let (kind, subject_name) = subject.split_once(' ').unwrap();
    settings["apiVersion"] = POLICY_API.into();
    settings["kind"] = "PlacementBinding".into();
    settings["metadata"]["name"] = name.into();
    settings["subjects"] = json!([{"kind": kind, "name": subject_name}]);
    settings["placementRef"] = json!({"kind": "Placement", "name": placement});
    settings
}

fn enforcing() -> Value {
    json!({"bindingOverrides": {"remediationAction": "enforce"}})
}

fn placement(name: &str, cluster_set: &str) -> Value {
    object("cluster.open-cluster-management.io/v1beta1", "Placement", name, json!({"clusterSets": [cluster_set]}))
}

/// Plans the change between two repositories that have each object in a file of its own.
pub fn plan(base: &[Value], head: &[Value]) -> CommandOutput {
    let sandbox = Sandbox::new();
    let mut untouched = config();
    untouched["metadata"]["name"] = "40-untouched".into();
    untouched["spec"]["config"]["storage"]["files"] = json!([file("/etc/issue", "a")]);
    for (side, objects) in [("base", base), ("head", head)] {
        sandbox.write_json(&format!("{side}/untouched.json"), &untouched);
        for (index, object) in objects.iter().enumerate() {
            sandbox.write_json(&format!("{side}/{index}.json"), object);
        }
    }
    run(&sandbox, "plan head --base base --fail-on reboot")
}

#[test]
fn musthave_adds_to_lists_and_takes_nothing_out() {
    let arguments = |compliance, arguments: &[&str]| [acting("enforce", compliance, with_arguments(arguments))];
    plan(&arguments("musthave", &["a", "b"]), &arguments("musthave", &["a"])).exits(0).says("use mustonlyhave");
    plan(&arguments("musthave", &["a=1"]), &arguments("musthave", &["a=2"])).exits(1).says("1 argument added");
    plan(&arguments("musthave", &["a", "b"]), &arguments("mustonlyhave", &["a"])).exits(1).says("1 argument removed");
    plan(&arguments("mustonlyhave", &["a", "b"]), &arguments("mustonlyhave", &["b", "a"])).exits(0);

    let mut edited = config();
    edited["spec"]["config"]["storage"]["files"] = json!([file("/etc/motd", "b")]);
    let base = [acting("enforce", "musthave", config())];
    let mut head = acting("enforce", "musthave", edited);
    plan(&base, std::slice::from_ref(&head)).exits(1).says("will not render").says("spec.config.storage.files, and");
    inner_spec(&mut head)["object-templates"][0]["recreateOption"] = "Always".into();
    plan(&base, &[head]).exits(1).says("Plan: reboot on pool worker");
}

#[test]
fn policies_for_different_clusters_are_not_merged_into_each_other() {
    let mut other_config = config();
    other_config["spec"]["config"]["storage"]["files"] = json!([file("/etc/motd", "b")]);
    let mut other = acting("enforce", "musthave", other_config);
    other["metadata"]["name"] = "b".into();
    let base = [acting("enforce", "musthave", config()), other];
    let pool = object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "master", json!({"paused": false}));
    plan(&base, &[base[0].clone(), base[1].clone(), pool]).exits(0);
}

#[test]
fn musthave_is_merged_into_the_object_of_a_dump() {
    let sandbox = Sandbox::with_testdata("incident");
    let mut stored = config();
    stored["metadata"]["labels"] = json!({"machineconfiguration.openshift.io/role": "master"});
    let mut wanted = stored.clone();
    stored["metadata"]["uid"] = "1".into();
    stored["spec"]["kernelArguments"] = json!(["a"]);
    sandbox.write_json("must-gather/stored.json", &list([stored]));
    sandbox.write_json("policy.json", &acting("enforce", "musthave", wanted.clone()));
    sandbox.run("plan policy.json --against must-gather --fail-on reboot").exits(0);

    // Only the compliance type changes, and the cluster loses the argument that the policy never had.
    sandbox.write_json("base/policy.json", &acting("enforce", "musthave", wanted.clone()));
    sandbox.write_json("head/policy.json", &acting("enforce", "mustonlyhave", wanted.clone()));
    sandbox.run("plan head --base base --against must-gather --fail-on reboot").exits(1).says("1 argument removed");

    wanted["spec"]["config"]["storage"]["files"] = json!([file("/etc/motd", "b")]);
    sandbox.write_json("policy.json", &acting("enforce", "musthave", wanted));
    for command in ["plan", "check"] {
        sandbox
            .run(&format!("{command} policy.json --against must-gather"))
            .exits(1)
            .says("twice")
            .says("mustonlyhave");
    }
}

#[test]
fn a_binding_or_talm_enforces_a_policy_that_informs() {
    let set = object("policy.open-cluster-management.io/v1beta1", "PolicySet", "s", json!({"policies": ["a"]}));
    let plain = binding("plain", "Policy a", "all", json!({}));
    let mut restricted = binding("b", "Policy a", "edge", enforcing());
    restricted["subFilter"] = "restricted".into();
    let mut in_other_namespace = binding("b", "Policy a", "edge", enforcing());
    in_other_namespace["metadata"]["namespace"] = "other".into();
    let upgrade = |enable: bool| {
        let spec = json!({"enable": enable, "managedPolicies": ["a"], "clusters": ["one"]});
        object("ran.openshift.io/v1alpha1", "ClusterGroupUpgrade", "u", spec)
    };
    let informing = |argument: &str| {
        let mut policy = acting("inform", "musthave", with_arguments(&[argument]));
        policy["metadata"]["namespace"] = "policies".into();
        policy
    };
    for (others, is_enforced) in [
        (vec![binding("b", "Policy a", "edge", enforcing())], true),
        (vec![binding("b", "PolicySet s", "edge", enforcing()), set], true),
        (vec![plain.clone(), restricted], true),
        (vec![upgrade(true)], true),
        (vec![upgrade(false)], false),
        (vec![plain], false),
    ] {
        let with_others = |argument| [vec![informing(argument)], others.clone()].concat();
        plan(&with_others("a"), &with_others("b")).exits(is_enforced.into());
        // The other objects alone are a change too.
        plan(&[informing("a")], &with_others("a")).exits(is_enforced.into());
    }
    plan(&[informing("a"), in_other_namespace.clone()], &[informing("b"), in_other_namespace]).exits(0);

    let mut in_wave = informing("a");
    in_wave["metadata"]["annotations"] = json!({"ran.openshift.io/ztp-deploy-wave": "10"});
    plan(&[informing("a")], std::slice::from_ref(&in_wave)).exits(1).says("as TALM will enforce it");
    inner_spec(&mut in_wave)["remediationAction"] = "InformOnly".into();
    plan(&[informing("a")], &[in_wave]).exits(0);
}

#[test]
fn a_policy_that_reaches_other_clusters_is_a_change() {
    let enforced = acting("enforce", "musthave", config());
    let bound = |policy: &Value, name: &str, cluster_set: &str| {
        [policy.clone(), binding("b", "Policy a", name, json!({})), placement(name, cluster_set)]
    };
    let base = bound(&enforced, "edge", "edge");
    plan(&base, &bound(&enforced, "edge", "global")).exits(3).says("may now enforce Policy a on further clusters");
    plan(&base[..1], &base).exits(3);
    plan(&base, &bound(&enforced, "renamed", "edge")).exits(0);
    plan(&base, &base[..1]).exits(0);
    plan(&[], &base[1..]).exits(3).says("no input shows what that holds");

    let mut pruning = enforced;
    inner_spec(&mut pruning)["pruneObjectBehavior"] = "DeleteAll".into();
    plan(&bound(&pruning, "edge", "edge"), &[pruning]).exits(3).says("prunes its machine config");

    let scan = object("compliance.openshift.io/v1alpha1", "ScanSettingBinding", "a", json!({}));
    for harmless in [object("v1", "Namespace", "a", json!({})), scan] {
        let policy = acting("enforce", "musthave", harmless);
        plan(&bound(&policy, "edge", "edge"), &bound(&policy, "edge", "global")).exits(0);
    }
}

#[test]
fn only_a_policy_that_is_removed_while_enforced_prunes() {
    let pruning = |action: &str, behaviour: &str, wrapped: Value| {
        let mut policy = acting(action, "musthave", wrapped);
        inner_spec(&mut policy)["pruneObjectBehavior"] = behaviour.into();
        [policy]
    };
    let enforced = pruning("enforce", "DeleteAll", config());
    plan(&enforced, &[]).exits(1);
    plan(&pruning("enforce", "None", config()), &[]).exits(0);
    plan(&enforced, &pruning("inform", "DeleteAll", config())).exits(0);
    plan(&pruning("inform", "DeleteAll", config()), &enforced).exits(1);

    let sources = json!({"registrySources": {"blockedRegistries": ["a.example.com"]}});
    let image = object("config.openshift.io/v1", "Image", "cluster", sources);
    plan(&pruning("enforce", "DeleteIfCreated", image), &[]).exits(0);
}

#[test]
fn a_policy_may_pause_or_wait_for_a_pool_that_no_input_shows() {
    let pool = |spec: Value| object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "worker-1", spec);
    let pausing = |is_paused: bool| [acting("enforce", "musthave", pool(json!({"paused": is_paused})))];
    plan(&[], &pausing(true)).exits(0);
    plan(&pausing(true), &pausing(false)).exits(1).says("Plan: reboot (assumed)");
    let mut waiting = pool(Value::Null);
    waiting["status"] = json!({"conditions": [{"type": "Updated", "status": "True"}]});
    plan(&[], &[acting("enforce", "musthave", waiting)]).exits(0).says("no pool changes");
}

#[test]
#[ignore = "needs oc"]
fn a_binding_counts_as_its_overlay_builds_it() {
    let sandbox = Sandbox::new();
    for side in ["base", "head"] {
        sandbox.write_json(&format!("{side}/policy/a.json"), &acting("inform", "musthave", config()));
        sandbox.write(&format!("{side}/policy/kustomization.yaml"), "resources: [a.json]\n");
        sandbox.write_json(&format!("{side}/bindings/b.json"), &binding("b", "Policy a", "edge", json!({})));
        sandbox.write(&format!("{side}/bindings/kustomization.yaml"), "resources: [b.json]\n");
    }
    let patch = "[{op: add, path: /bindingOverrides, value: {remediationAction: enforce}}]";
    let patched = format!("resources: [b.json]\npatches:\n- target: {{kind: PlacementBinding}}\n  patch: '{patch}'\n");
    sandbox.write("head/bindings/kustomization.yaml", patched);
    let output = run(&sandbox, "plan head --base base --fail-on reboot");
    assert!([1, 3].contains(&output.code), "{}", output.stdout);
}
