//! `check` as a pipeline uses it. Each rule's own cases are in `rules`.

mod consumers;
mod os_config;
mod rules;

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Sandbox, certificate, column, project_path, read_tree};

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name, "namespace": "openshift-config"}, "data": data})
}

fn bad_mode(name: &str) -> Value {
    with_files(name, [json!({"path": "/etc/a", "mode": 644})])
}

fn rules_of(sandbox: &Sandbox, arguments: &str) -> Vec<String> {
    column(&sandbox.run(&format!("check {arguments} -o json")).json()["findings"], "rule")
        .into_iter()
        .map(str::to_owned)
        .collect()
}

#[test]
fn untouched_installer_output_is_clean_in_every_form() {
    let sandbox = Sandbox::new();
    sandbox.copy("install-dir", "dir");
    sandbox.write_json("bootstrap.ign", &bootstrap_ignition(read_tree(&sandbox.path("dir"))));
    for arguments in [
        "dir",
        "bootstrap.ign",
        "dir/manifests dir/openshift",
        "dir --release 4.7",
        "dir --release 4.14",
        "dir --release 4.22",
    ] {
        sandbox
            .run(&format!("check {arguments} --fail-on note"))
            .exits(0)
            .says("No known problem in 19 objects for an install")
            .keeps_secrets();
    }
}

#[test]
fn the_founding_bug_fails_on_4_4_and_passes_on_4_14() {
    let cloud = config_map("cloud-provider-config", json!({"ca-bundle.pem": certificate("root-ca")}));
    let machine = object(
        "machine.openshift.io/v1beta1",
        "Machine",
        "lab-master-0",
        json!({"providerSpec": {"value": {"kind": "OpenstackProviderSpec"}}}),
    );
    let mut files =
        vec![("manifests/cloud-provider-config.yaml".to_owned(), serde_json::to_vec_pretty(&cloud).unwrap())];
    let sandbox = Sandbox::new();
    let report = sandbox
        .write_json("bootstrap.ign", &bootstrap_ignition(files.clone()))
        .run("check bootstrap.ign --release 4.4 -o json")
        .exits(1)
        .json();
    let finding = &report["findings"][0];
    assert_eq!(
        (&finding["file"], &finding["changes"][0]["summary"]),
        (&json!("bootstrap.ign!/opt/openshift/manifests/cloud-provider-config.yaml"), &json!("1 certificate added"))
    );
    sandbox.run("check bootstrap.ign --release 4.14").exits(0);
    sandbox.run("check bootstrap.ign").exits(3).says("cloud-ca-mismatch");
    files.push(("openshift/99_openshift-cluster-api_master-machines-0.yaml".to_owned(), machine.to_string().into()));
    sandbox
        .write_json("bootstrap.ign", &bootstrap_ignition(files))
        .run("check bootstrap.ign --release 4.4")
        .exits(0)
        .says("note[cloud-ca-mismatch]");
}

#[test]
fn the_exit_code_is_fit_for_a_gate() {
    let sandbox = Sandbox::new();
    let mut stray = with_files("b", []);
    stray["metadata"]["labels"][ROLE] = "masters".into();
    let mut excused = bad_mode("c");
    excused["metadata"]["annotations"] = json!({"mclens/ignore": "unknown-key, file-mode"});
    let tuning =
        object("config.openshift.io/v1", "FeatureGate", "cluster", json!({"featureSet": "TechPreviewNoUpgrade"}));
    sandbox
        .write_json("bad.json", &bad_mode("a"))
        .write_json("stray.json", &stray)
        .write_json("excused.json", &excused)
        .write_json("gate.json", &tuning)
        .write("empty/README.md", "# Nothing");
    for (arguments, code) in [
        ("bad.json", 1),
        ("stray.json", 3),
        ("stray.json --release 4.18", 0),
        ("stray.json --release 4.18 --fail-on warning", 1),
        ("bad.json --release 4.18 --ignore file-mode", 0),
        ("excused.json --release 4.18", 0),
        ("gate.json --release 4.18 --fail-on note", 0),
        ("bad.json --ignore no-such-rule", 2),
        ("empty --release 4.18", 2),
    ] {
        assert_eq!(sandbox.run(&format!("check {arguments}")).code, code, "{arguments}");
    }
}

#[test]
fn a_file_that_does_not_parse_leaves_the_others_checked() {
    let sandbox = Sandbox::new();
    sandbox.write("all/a.yaml", "kind: Secret\nstringData:\n  a: [CANARY\n").write_json("all/b.json", &bad_mode("b"));
    assert_eq!(rules_of(&sandbox, "all --release 4.18"), ["unparsable-file", "file-mode"]);
    sandbox.run("check all").keeps_secrets();
}

#[test]
fn install_rules_apply_by_what_the_input_is() {
    let (sandbox, two) =
        (Sandbox::new(), format!("---\n{}\n---\n{}\n", with_files("a", []), with_files("b", [file("/etc/a", "a")])));
    sandbox
        .write("loose/two.yaml", &two)
        .write("install/openshift/two.yaml", &two)
        .write("agent/openshift/two.yaml", &two)
        .write("agent/agent-config.yaml", "kind: AgentConfig\n");
    for (arguments, is_flagged) in [
        ("loose", false),
        ("loose --as install", true),
        ("install", true),
        ("install --as day-2", false),
        ("agent", false),
        ("install --as agent", false),
    ] {
        assert_eq!(
            rules_of(&sandbox, &format!("{arguments} --release 4.18")),
            vec!["multiple-documents"; is_flagged.into()],
            "{arguments}"
        );
    }
    sandbox.write_json("agent/openshift/a.json", &with_files("c", []));
    assert_eq!(rules_of(&sandbox, "agent --release 4.18"), ["ignored-file"]);
}

#[test]
fn wrapped_configs_are_checked_with_their_allowances() {
    let mut unlabelled = bad_mode("a");
    unlabelled["metadata"]["labels"] = Value::Null;
    let disks = machine_config("b", json!({"storage": {"disks": [{"device": "/dev/a"}]}}));
    let templated = with_files(
        "c",
        [json!({"path": "/etc/c", "contents": {"source": "data:,{{hub fromConfigMap \"\" \"a\" \"b\" hub}}"}})],
    );
    let template = |compliance: &str, object: Value| json!({"complianceType": compliance, "objectDefinition": object});
    let templates = [
        template("musthave", unlabelled.clone()),
        template("mustnothave", bad_mode("d")),
        template("musthave", templated),
    ];
    let policy = object(
        "policy.open-cluster-management.io/v1",
        "Policy",
        "a",
        json!({"policy-templates": [{"objectDefinition": {"spec": {"object-templates": templates}}}]}),
    );
    for (wrapper, expected) in [
        (config_map("node-pool", json!({"config": unlabelled.to_string()})), vec![("file-mode", "error")]),
        (
            config_map("extra", json!({"a.yaml": unlabelled.to_string(), "b.yaml": disks.to_string()})),
            vec![("missing-role", "error"), ("file-mode", "error"), ("first-boot-only", "note")],
        ),
        (policy, vec![("file-mode", "error"), ("not-simulated", "note")]),
    ] {
        let findings = &Sandbox::new()
            .write_json("a.json", &wrapper)
            .run("check a.json --release 4.18 -o json")
            .exits(1)
            .json()["findings"];
        assert_eq!(
            column(findings, "rule").into_iter().zip(column(findings, "severity")).collect::<Vec<_>>(),
            expected
        );
    }
}

#[test]
fn day_2_manifests_are_checked_against_the_cluster() {
    let sandbox = Sandbox::with_testdata("incident");
    let mut fips = with_files("50-fips", []);
    fips["spec"]["fips"] = true.into();
    sandbox.write_json("fips.json", &fips).write_json("mirror.json", &mirror_set("a", "a.example.com/a"));
    sandbox
        .run("check fips.json --against must-gather")
        .exits(1)
        .says("error[first-boot-only] fips.json")
        .says("Node impact on pool master: irreconcilable");
    let chrony = project_path("testdata/day-2/50-master-chrony.yaml");
    sandbox.run(&format!("check {} --against must-gather", chrony.display())).exits(0).says("pool master: reboot");
    sandbox.run("check mirror.json --against must-gather").exits(0).says("pool master: reload");
}

#[test]
fn only_a_dump_excuses_what_an_operator_made() {
    let sandbox = Sandbox::with_testdata("incident");
    assert_eq!(rules_of(&sandbox, "must-gather"), [""; 0]);
    sandbox.write("copied.yaml", sandbox.read(&must_gather_path("machineconfigs", "99-master-generated-registries")));
    assert_eq!(rules_of(&sandbox, "copied.yaml --release 4.16"), ["reserved-name", "overrides-generated-file"]);
}
