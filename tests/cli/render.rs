use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Sandbox, column, project_path};

fn registries_of(sandbox: &Sandbox, inputs: &str) -> (String, String) {
    let output = sandbox.run(&format!("render {inputs} --pool master"));
    (sandbox.pipe(output.exits(0).stdout.as_bytes(), "show - /etc/containers/registries.conf").stdout, output.stderr)
}

#[test]
fn the_binary_gives_the_operators_name_and_its_yaml_verifies() {
    let (sandbox, case) = (Sandbox::new(), project_path("testdata/vectors/emit-unicode"));
    let expected = std::fs::read_to_string(case.join("expected.tsv")).unwrap();
    for [release, pool, name] in
        expected.lines().step_by(6).map(|line| [0, 1, 2].map(|field| line.split('\t').nth(field).unwrap()))
    {
        let output =
            sandbox.run(&format!("render {} --pool {pool} --release {release}", case.join("input.yaml").display()));
        assert_eq!(
            column(
                &sandbox.pipe(output.exits(0).stdout.as_bytes(), "verify - -o json").exits(0).json()["configs"],
                "name"
            ),
            [name]
        );
    }
}

#[test]
fn a_refusal_names_the_config_field_place_and_rule() {
    let sandbox = Sandbox::new();
    sandbox.write_json("a.json", &with_files("50-a", [file("etc/a", "a")]));
    sandbox
        .run("render a.json --pool master --release 4.18")
        .exits(1)
        .warns("a.json:15: MachineConfig 50-a: spec.config.storage.files[etc/a].path: must be an absolute path");
    sandbox.run("render a.json --pool master").exits(2).warns("--release");
    sandbox.run("render a.json --pool infra --release 4.18").exits(2).warns("no pool infra");
}

#[test]
fn assumptions_are_stated() {
    let sandbox = Sandbox::new();
    sandbox.write_json("a.json", &with_files("50-a", []));
    let output = sandbox.run("render a.json --pool master --release 9.9 --preimage");
    output
        .exits(0)
        .warns("assuming the built-in")
        .warns("template configs")
        .warns("no OS image")
        .warns("newer than mclens knows")
        .says("kernelType: default");
    let sandbox = Sandbox::with_testdata("incident");
    sandbox.remove(&must_gather_path("controllerconfigs", "machine-config-controller"));
    sandbox
        .run("render must-gather --pool master")
        .exits(0)
        .warns("the OS images are those of")
        .says(&IncidentRenders::load().later);
}

#[test]
fn a_later_input_previews_a_change() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    sandbox.write_json("change.json", &with_files("99-master-ssh", [file("/etc/a", "a")]));
    let rendered = sandbox.run("render must-gather change.json --pool master").stdout;
    let changes =
        &sandbox.pipe(rendered.as_bytes(), &format!("diff {} - --in must-gather -o json", names.later)).exits(1).json()
            ["changes"];
    assert_eq!(
        (column(changes, "target"), column(changes, "op")),
        (vec!["/etc/a", "passwd.users.core"], vec!["added", "removed"])
    );
}

#[test]
fn the_registries_config_follows_the_mirror_sets() {
    let sandbox = Sandbox::with_testdata("incident");
    sandbox
        .write_json("new.json", &mirror_set("new", "a.example.com/a"))
        .write_json("replaced.json", &mirror_set("debug-tools", "b.example.com/b"));
    let (conf, _) = registries_of(&sandbox, "must-gather new.json");
    assert!(conf.contains("a.example.com/a") && conf.contains("support-tools"));
    let (replaced, warnings) = registries_of(&sandbox, "must-gather replaced.json");
    assert!(replaced.contains("b.example.com/b") && !replaced.contains("support-tools") && !warnings.contains("kept"));

    sandbox.remove(&format!("{RESOURCES}/config.openshift.io/imagedigestmirrorsets"));
    let (kept, warnings) = registries_of(&sandbox, "must-gather new.json");
    assert!(warnings.contains("they are kept: registry.example.com/support-tools"));
    assert_eq!(kept, conf);
    sandbox.run("verify must-gather new.json").exits(0);
    assert!(
        registries_of(&sandbox, "new.json --release 4.16")
            .0
            .starts_with("unqualified-search-registries = [\"registry.access.redhat.com\", \"docker.io\"]\n")
    );
}

#[test]
fn the_cluster_prunes_what_bootstrap_keeps() {
    let sandbox = Sandbox::new();
    sandbox.write_json("a.json", &machine_config("50-a", json!({"passwd": {"groups": [{"name": "staff"}]}})));
    let has_groups =
        |flags: &str| sandbox.run(&format!("render a.json --pool master {flags}")).exits(0).stdout.contains("staff");
    assert_eq!(
        ["--release 4.12", "--release 4.12 --as cluster", "--release 4.15 --as cluster"].map(has_groups),
        [true, false, true]
    );
}

fn statuses(report: &Value) -> [Vec<&str>; 2] {
    [column(&report["configs"], "status"), column(&report["pools"], "status")]
}

#[test]
fn verify_tells_tampering_from_redaction() {
    let names = IncidentRenders::load();
    for (replacement, code, status) in [("/usr/bin/other", 1, "mismatch"), ("/usr/bin/XXXXXXX", 3, "unverifiable")] {
        let sandbox = Sandbox::with_testdata("incident");
        sandbox.edit(&must_gather_path("machineconfigs", &names.first), "/usr/bin/kubelet", replacement);
        let report = sandbox
            .run(&format!("verify {} -o json", must_gather_path("machineconfigs", &names.first)))
            .exits(code)
            .json();
        assert_eq!(statuses(&report), [vec![status], vec![]]);
        assert!(report["configs"][0]["computed"] != names.first.as_str() && report["namesOnly"].is_string());
    }
}

#[test]
fn verify_shows_how_a_pools_sources_differ() {
    let sandbox = Sandbox::with_testdata("incident");
    sandbox.edit(&must_gather_path("machineconfigs", "00-master"), "/usr/bin/kubelet", "/usr/bin/other");
    let report = sandbox.run("verify must-gather -o json").exits(1).json();
    assert_eq!(
        (statuses(&report), column(&report["pools"][0]["changes"], "target")),
        ([vec!["verified"; 2], vec!["mismatch"]], vec!["kubelet.service"])
    );
}

#[test]
fn verify_allows_for_pruning_and_for_the_early_variant() {
    let referring =
        machine_config("50-a", json!({"ignition": {"version": "2.2.0", "config": {"append": [{"source": "data:,"}]}}}));
    let mut pruned = render(std::slice::from_ref(&referring), "4.12");
    pruned["spec"]["config"]["ignition"]["config"] = json!({});
    let plain = with_files("50-a", [file("/etc/a", "a")]);
    for objects in [[referring, pruned], [plain.clone(), render(&[plain], "4.12-early")]] {
        let report = Sandbox::new()
            .write_json("dump.json", &list(objects))
            .run("verify dump.json --release 4.12.3 -o json")
            .exits(0)
            .json();
        assert_eq!(statuses(&report), [["verified"], ["verified"]]);
    }
}

#[test]
fn a_field_that_an_older_release_ignores_does_not_verify() {
    let mut tampered = render(
        &[machine_config(
            "50-a",
            json!({"ignition": {"version": "2.2.0"}, "systemd": {"units": [{"name": "a.service"}]}}),
        )],
        "4.5",
    );
    tampered["spec"]["extensions"] = json!(["usbguard"]);
    Sandbox::new().write_json("a.json", &tampered).run("verify a.json").exits(1);
}
