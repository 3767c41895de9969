use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{CommandOutput, Sandbox, column};

const DAY: &str = "2026-05-04T09:06:00Z";

pub fn explain(objects: impl IntoIterator<Item = Value>, flags: &str) -> CommandOutput {
    Sandbox::new().write_json("dump.json", &list(objects)).run(&format!("explain dump.json --budget 0.3 {flags}"))
}

pub fn healthy() -> (String, Vec<Value>) {
    let stored = created(render(&[with_files("00-master", [file("/etc/a", "a")])], "4.18"), DAY);
    (name(&stored).to_owned(), vec![pool(name(&stored), name(&stored)), stored])
}

#[test]
fn the_cause_is_proven_with_and_without_the_nodes_file() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    for (inputs, method) in [("must-gather node", "found"), ("must-gather", "rebuilt")] {
        let incident = sandbox.run(&format!("explain {inputs} -o json")).keeps_secrets().incident();
        assert_eq!(
            (&incident["kind"], &incident["proven"], &incident["proof"]["method"]),
            (&json!("bootstrap-mismatch"), &json!(true), &json!(method))
        );
        assert_eq!((&incident["missing"], &incident["baseline"]), (&json!(names.missing), &json!(names.first)));
        assert_eq!(
            (column(&incident["changes"], "target"), column(&incident["changes"], "source")),
            (vec![TRUST_BUNDLE], vec!["00-master"])
        );
        assert_eq!(column(&incident["laterChanges"], "target"), ["/etc/containers/registries.conf"]);
    }
}

#[test]
fn a_file_that_only_bears_the_name_proves_nothing() {
    let sandbox = Sandbox::with_testdata("incident");
    sandbox.edit(NODE_FILE, "/usr/bin/kubelet", "/usr/bin/other");
    let incident = sandbox.run("explain must-gather node --budget 0 -o json").incident();
    assert_eq!((&incident["proven"], &incident["changes"]), (&json!(false), &json!([])));
    sandbox
        .run("explain must-gather node --budget 0")
        .says("does not hash to it")
        .says("oc debug node/master-0 -- chroot /host cat /etc/mcs-machine-config-content.json");
}

#[test]
fn a_redacted_render_is_not_searched_and_proves_no_cause() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    for render in [&names.first, &names.later] {
        sandbox.edit(&must_gather_path("machineconfigs", render), "lab.example.com", "XXXXXXXXXXXXXXX");
    }
    sandbox.run("explain must-gather").exits(1).says("no search was made").says("runs of X");
    assert_eq!(sandbox.run("explain must-gather node -o json").incident()["proven"], false);
}

#[test]
fn pasted_text_or_a_flag_may_name_the_render() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    sandbox.remove(&format!("{RESOURCES}/core"));
    for inputs in ["must-gather error.txt".to_owned(), format!("must-gather --missing {}", names.missing)] {
        assert_eq!(sandbox.run(&format!("explain {inputs} -o json")).incident()["proven"], true);
    }
    sandbox
        .run(&format!("explain must-gather --missing {}", names.first))
        .says("exists in the cluster")
        .says("No render is missing");
    sandbox.run("explain must-gather --missing rendered-master-12").exits(2);
}

#[test]
fn a_deleted_render_is_compared_with_the_nearest_in_time() {
    let times = ["2026-01-01T00:00:00Z", "2026-03-01T00:00:00Z", "2026-03-01T01:00:00Z", "2026-06-01T00:00:00Z"];
    let sources: Vec<Value> = times
        .iter()
        .enumerate()
        .map(|(index, time)| created(with_files(&format!("5{index}-a"), [file(&format!("/etc/{index}"), "a")]), time))
        .collect();
    let mut renders: Vec<Value> =
        times.iter().enumerate().map(|(index, time)| created(render(&sources[..=index], "4.18"), time)).collect();
    let deleted = renders.remove(1);
    let status =
        [pool(name(&renders[2]), name(&deleted)), node(name(&deleted), "Degraded", &not_found(name(&deleted)))];
    let incident = explain(sources.into_iter().chain(renders.clone()).chain(status), "-o json").incident();
    assert_eq!(
        (&incident["kind"], &incident["proven"], &incident["baseline"]),
        (&json!("deleted-render"), &json!(true), &json!(name(&renders[1])))
    );
    assert_eq!(
        (column(&incident["changes"], "target"), column(&incident["laterChanges"], "target")),
        (vec!["/etc/2"], vec!["/etc/3"])
    );
}

#[test]
fn a_source_is_left_out_of_a_render_whose_other_sources_have_changed() {
    let (base, early) = (
        with_files("00-master", [file("/etc/a", "then")]),
        with_files("80-early", [file("/etc/b", "b"), file("/etc/c", "c")]),
    );
    let (lost, stored) =
        (render(std::slice::from_ref(&base), "4.18"), created(render(&[base, early.clone()], "4.18"), DAY));
    let status = [pool(name(&stored), ""), node(name(&lost), "Degraded", &not_found(name(&lost)))];
    let incident =
        explain([with_files("00-master", [file("/etc/a", "now")]), early, stored].into_iter().chain(status), "-o json")
            .incident();
    assert_eq!(incident["proof"]["edits"], json!(["without MachineConfig 80-early"]));
}

#[test]
fn the_install_directory_proves_what_only_bootstrap_had() {
    let (base, first, second) = (
        with_files("00-master", [file("/etc/a", "a")]),
        with_files("50-first", [file("/etc/b", "b")]),
        with_files("51-second", [file("/etc/c", "c")]),
    );
    let (lost, stored) = (
        render(&[base.clone(), first.clone(), second.clone()], "4.18"),
        created(render(&[base.clone(), first.clone()], "4.18"), DAY),
    );
    let (sandbox, manifest) = (Sandbox::new(), format!("---\n{first}\n---\n{second}\n"));
    sandbox.write_json(
        "dump.json",
        &list([base, first, pool(name(&stored), ""), stored, node(name(&lost), "Degraded", &not_found(name(&lost)))]),
    );
    sandbox
        .write("install/openshift/two.yaml", &manifest)
        .write_json("bootstrap.ign", &bootstrap_ignition([("openshift/two.yaml".to_owned(), manifest.into())]));
    assert_eq!(sandbox.run("explain dump.json --budget 0.2 -o json").incident()["proven"], false);
    for install in ["install", "bootstrap.ign"] {
        let incident = sandbox.run(&format!("explain dump.json {install} -o json")).incident();
        assert_eq!(
            (column(&incident["causes"], "id"), column(&incident["changes"], "source")),
            (vec!["second-document"], vec!["51-second"])
        );
    }
}

#[test]
fn many_changes_still_fit_one_screen() {
    let side = |text: &str| {
        render(&[with_files("00-master", (0..60).map(|index| file(&format!("/etc/{index}"), text.repeat(50))))], "4.18")
    };
    let (lost, stored) = (side("old line\n"), created(side("new line\n"), DAY));
    let sandbox = Sandbox::new();
    sandbox
        .write_json("lost.json", &lost)
        .write_json("dump.json", &list([stored, node(name(&lost), "Degraded", &not_found(name(&lost)))]));
    let output = sandbox.run("explain dump.json lost.json");
    assert!(
        output.says("more changes").stdout.lines().count() + output.stderr.lines().count() <= 40,
        "{}",
        output.stdout
    );
}

#[test]
fn recover_writes_only_what_hashes_to_its_name() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    for (inputs, to) in [("must-gather", "rebuilt.yaml"), ("must-gather node", "found.json"), ("node", "alone.yaml")] {
        sandbox.run(&format!("recover {inputs} --to {to}")).exits(0).says("Community practice").keeps_secrets();
        assert_eq!(
            column(&sandbox.run(&format!("verify {to} -o json")).exits(0).json()["configs"], "name"),
            [&names.missing]
        );
        assert!(!sandbox.read(to).contains("ownerReferences") && sandbox.read(to).contains("MachineConfig"));
        assert_eq!(sandbox.path(to).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
    sandbox.write("kept.yaml", "mine").run("recover must-gather --to kept.yaml").exits(2).warns("--force");
    assert_eq!(sandbox.read("kept.yaml"), "mine");
    sandbox.run("recover must-gather --budget 0 --to none.yaml").exits(1).says("Wrote nothing");
    assert!(!sandbox.path("none.yaml").exists());
}
