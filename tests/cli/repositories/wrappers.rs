//! Templates, policies, and what cannot be opened.

use serde_json::{Value, json};

use super::{rules, run};
use crate::support::Sandbox;
use crate::support::objects::{file, object, with_files};

pub fn config() -> Value {
    let mut config = with_files("50-motd", [file("/etc/motd", "a")]);
    config["metadata"]["labels"] = json!({"machineconfiguration.openshift.io/role": "worker"});
    config
}

pub fn policy(outer: Value, mut inner: Value, compliance: &str, wrapped: Value) -> Value {
    inner["object-templates"] = json!([{"complianceType": compliance, "objectDefinition": wrapped}]);
    let mut spec = outer;
    let inner = object("policy.open-cluster-management.io/v1", "ConfigurationPolicy", "a", inner);
    spec["policy-templates"] = json!([{"objectDefinition": inner}]);
    object("policy.open-cluster-management.io/v1", "Policy", "a", spec)
}

#[test]
fn a_template_is_filled_in_with_its_defaults() {
    let sandbox = Sandbox::new();
    let mut config = with_files("50-${ROLE}-motd", [file("/etc/motd", "a")]);
    config["spec"]["config"]["storage"]["files"][0]["mode"] = "${{MODE}}".into();
    config["spec"]["kernelArguments"] = json!(["a=${ROLE}-${ROLE}"]);
    let template = |mode: Value| {
        let template = json!({
            "apiVersion": "template.openshift.io/v1", "kind": "Template", "metadata": {"name": "a"},
            "labels": {"machineconfiguration.openshift.io/role": "${ROLE}"},
            "parameters": [{"name": "ROLE", "value": "worker"}, mode, {"name": "HOST", "required": true}],
            "objects": [object("v1", "Service", "${HOST}", json!({})), config],
        });
        sandbox.write_json("repo/a.json", &template);
    };
    template(json!({"name": "MODE", "value": "384"}));
    run(&sandbox, "check repo --fail-on note").exits(0).says("1 object");
    run(&sandbox, "render repo --pool worker").says("mode: 384").says("a=worker-worker");
    template(json!({"name": "MODE", "value": "99999"}));
    assert_eq!(rules(run(&sandbox, "check repo -o json").exits(1)), ["file-mode"]);
    for mode in
        [json!({"name": "MODE", "required": true}), json!({"name": "MODE", "value": "", "generate": "expression"})]
    {
        template(mode);
        run(&sandbox, "check repo").exits(3).says("the parameter MODE has no default");
    }
}

/// Returns a Template of one config, whose name ends in the value of `parameter`, and whether `oc process` takes it.
fn templates_with_verdicts() -> Vec<(Value, bool)> {
    let mut config = config();
    config["metadata"]["name"] = "50-motd${END}".into();
    let parameters = [
        (json!({"name": "END"}), true),
        (json!({"name": "END", "value": null, "generate": "", "required": false}), true),
        (json!({"name": "END", "value": "1"}), true),
        (json!({"name": "END", "value": 1}), false),
        (json!({"name": "END", "value": true}), false),
        (json!({"name": "END", "value": ["a"]}), false),
        (json!({"name": "END", "value": "a", "required": "true"}), false),
        (json!({"name": "END", "description": 1}), false),
    ];
    let template = |parameter: Value| {
        json!({
            "apiVersion": "template.openshift.io/v1", "kind": "Template", "metadata": {"name": "a"},
            "parameters": [parameter], "objects": [config],
        })
    };
    parameters.into_iter().map(|(parameter, is_valid)| (template(parameter), is_valid)).collect()
}

#[test]
fn an_optional_parameter_is_empty_and_one_of_the_wrong_type_is_an_error() {
    let sandbox = Sandbox::new();
    for (template, is_valid) in templates_with_verdicts() {
        let output = run(sandbox.write_json("repo/a.json", &template), "check repo");
        if is_valid {
            output.exits(0).says("1 object");
        } else {
            output.exits(1).says("where `oc process` needs");
        }
    }
}

#[test]
#[ignore = "needs oc"]
fn oc_process_agrees_on_which_templates_are_valid() {
    let sandbox = Sandbox::new();
    for (template, is_valid) in templates_with_verdicts() {
        let mut process = sandbox.write_json("a.json", &template).command("oc");
        let output = process.args(["process", "--local", "-f", "a.json"]).env("KUBECONFIG", "none").output().unwrap();
        assert_eq!(output.status.success(), is_valid, "{template}");
    }
}

#[test]
fn only_an_enforced_policy_changes_anything() {
    let sandbox = Sandbox::new();
    let action = |action: &str| json!({"remediationAction": action});
    for (outer, inner, is_enforced) in [
        (action("enforce"), action("inform"), true),
        (json!({}), action("Enforce"), true),
        (action("Inform"), action("enforce"), false),
        (json!({}), action("inform"), false),
        (action("enforce"), action("InformOnly"), false),
        (json!({"remediationAction": "enforce", "disabled": true}), json!({}), false),
    ] {
        sandbox.write_json("repo/a.json", &policy(outer, inner, "musthave", config()));
        let output = run(&sandbox, "plan repo --fail-on reboot");
        assert_eq!(output.exits(is_enforced.into()).stderr.contains("1 policy that only informs"), !is_enforced);
    }
}

#[test]
fn a_wrapper_that_may_hold_our_kinds_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write_json("repo/good.json", &config());
    let raw = |kind: &str| {
        let text = format!("{{{{ range $a := .B }}}}\n- objectDefinition:\n    kind: {kind}\n{{{{ end }}}}\n");
        let spec = json!({"remediationAction": "enforce", "object-templates-raw": text});
        object("policy.open-cluster-management.io/v1", "ConfigurationPolicy", "a", spec)
    };
    let sync_set = |inner: Value| object("hive.openshift.io/v1", "SyncSet", "a", json!({"resources": [inner]}));
    let generator =
        object("ran.openshift.io/v1", "PolicyGenTemplate", "a", json!({"sourceFiles": [{"fileName": "a"}]}));
    let nameless = json!({"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "MachineConfig"});
    let by_selector = |compliance: &str| {
        let templates = json!([{"complianceType": compliance, "objectSelector": {}, "objectDefinition": nameless}]);
        let spec = json!({"remediationAction": "enforce", "object-templates": templates});
        object("policy.open-cluster-management.io/v1", "ConfigurationPolicy", "a", spec)
    };
    for (wrapper, said) in [
        (generator, Some("PolicyGenTemplate a may hold machine config")),
        (sync_set(config()), Some("SyncSet a may hold machine config")),
        (sync_set(object("v1", "Service", "a", json!({}))), None),
        (sync_set(nameless.clone()), None),
        (raw("MachineConfig"), Some("object-templates-raw is a Go template")),
        (raw("Namespace"), None),
        (by_selector("mustnothave"), Some("deletes each MachineConfig that fits")),
        (by_selector("musthave"), Some("changes each MachineConfig that its objectSelector picks")),
        // Without a name or a selector, the controller only reports.
        (policy(json!({}), json!({}), "mustnothave", nameless.clone()), None),
    ] {
        let output = run(sandbox.write_json("repo/a.json", &wrapper), "check repo");
        match said {
            Some(said) => output.exits(3).says(said),
            None => output.exits(0),
        };
    }
}
