//! What `explain` claims from which evidence, and pasted diffs.

use serde_json::{Value, json};

use crate::explain::explain;
use crate::support::objects::*;
use crate::support::{Sandbox, column};

const START: &str = "2026-05-04T09:06:00Z";

fn failing(lost: &Value, stored: &Value) -> [Value; 2] {
    [pool(name(stored), ""), node(name(lost), "Degraded", &not_found(name(lost)))]
}

fn source_line(content: &str) -> String {
    format!("          source: {}", file("", content)["contents"]["source"].as_str().unwrap())
}

#[test]
fn a_cause_has_its_certainty_and_its_input() {
    let sandbox = Sandbox::with_testdata("incident");
    let cause = &sandbox.run("explain must-gather -o json").incident()["causes"][0];
    assert_eq!(
        (&cause["certainty"], &cause["input"]["kind"], &cause["input"]["name"]),
        (&json!("proven"), &json!("ConfigMap"), &json!("user-ca-bundle"))
    );
}

#[test]
fn a_guess_is_called_likely_and_says_what_would_settle_it() {
    let stock = |host| with_files("00-master", [file("/etc/kubernetes/apiserver-url.env", format!("HOST={host}\n"))]);
    let (lost, stored) = (render(&[stock("a")], "4.18"), created(render(&[stock("b")], "4.18"), START));
    let sandbox = Sandbox::new();
    let status = failing(&lost, &stored);
    sandbox
        .write_json("lost.json", &lost)
        .write_json("dump.json", &list([stock("b"), stored].into_iter().chain(status)));
    let output = sandbox.run("explain dump.json lost.json");
    output.exits(1).says("Difference, proven").says("Likely cause").says("--templates");
    assert!(!output.stdout.contains("Cause, proven"));
    assert_eq!(sandbox.run("explain dump.json lost.json -o json").incident()["causes"][0]["certainty"], "likely");
}

#[test]
fn a_log_line_alone_does_not_tell_what_became_of_the_render() {
    let sandbox = Sandbox::new();
    sandbox.write("daemon.log", not_found(&format!("rendered-master-{}", "0".repeat(32))));
    assert_eq!(sandbox.run("explain daemon.log -o json").incident()["kindIsCertain"], false);
    let output = sandbox.run("explain daemon.log");
    assert!(!output.says("was deleted").stdout.contains("the cluster never built"));
}

#[test]
fn what_came_after_a_pruned_first_render_is_not_blamed() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    sandbox.remove(&must_gather_path("machineconfigs", &names.first));
    for inputs in ["must-gather", "must-gather node"] {
        let incident = sandbox.run(&format!("explain {inputs} -o json")).incident();
        assert_eq!(column(&incident["changes"], "target"), [TRUST_BUNDLE]);
        assert_eq!(column(&incident["laterChanges"], "target"), ["/etc/containers/registries.conf"]);
        assert_eq!(
            (&incident["baselineIsLater"], column(&incident["causes"], "certainty")),
            (&json!(true), vec!["likely"])
        );
    }
}

#[test]
fn a_deleted_render_is_compared_with_its_neighbour_whatever_the_times_of_its_sources() {
    // One config, edited again and again, so that its creation says nothing of any render's.
    let version =
        |count| created(with_files("50-a", (0..count).map(|index| file(&format!("/etc/{index}"), "a"))), START);
    let at = |count: usize| created(render(&[version(count)], "4.18"), &format!("2026-06-{count:02}T00:00:00Z"));
    let (lost, next) = (render(&[version(11)], "4.18"), at(12));
    let status = [pool(name(&next), name(&lost)), node(name(&lost), "Degraded", &not_found(name(&lost)))];
    let sandbox = Sandbox::new();
    sandbox.write_json("currentconfig", &lost);
    sandbox.write_json("dump.json", &list([version(12), at(1), at(5), next.clone()].into_iter().chain(status)));
    for inputs in ["dump.json", "dump.json currentconfig"] {
        let incident = sandbox.run(&format!("explain {inputs} --missing {} -o json", name(&lost))).incident();
        assert_eq!(
            (&incident["baseline"], column(&incident["changes"], "target")),
            (&json!(name(&next)), vec!["/etc/11"])
        );
    }
}

#[test]
fn only_what_evidence_points_at_is_a_suspect() {
    let base = created(
        with_files("00-master", [file("/var/lib/kubelet/config.json", r#"{"auths":{"r.example":{}}}"#)]),
        START,
    );
    let late = created(with_files("80-late", [file("/etc/b", "b")]), "2026-05-04T09:05:00Z");
    let lost = render(&[with_files("00-master", [file("/etc/unguessable", "a")])], "4.18");
    let stored = created(render(&[base.clone(), late.clone()], "4.18"), START);
    let [pool, node] = failing(&lost, &stored);
    let incident = explain([base, late, stored, created(pool, "2026-05-04T09:00:00Z"), node], "-o json").incident();
    let expected = "MachineConfig 80-late was created 5m after the install's own objects";
    assert_eq!(incident["suspects"], json!([expected]));
}

#[test]
fn a_thousand_missing_names_fit_one_screen() {
    let sandbox = Sandbox::with_testdata("incident");
    let lines = (0..1000).map(|number| not_found(&format!("rendered-master-{number:032x}")) + "\n");
    sandbox.write("many.log", lines.collect::<String>());
    let output = sandbox.run("explain must-gather node many.log --budget 0.2");
    output.exits(1).says("Cause, proven").says("more. To look into one");
    assert!(output.stdout.lines().count() + output.stderr.lines().count() <= 42, "{}{}", output.stdout, output.stderr);
}

#[test]
fn an_install_alone_is_checked() {
    let sandbox = Sandbox::new();
    sandbox.write_json("install/openshift/a.yaml", &with_files("50-a", [file("/etc/a", "a")]));
    sandbox.run("explain install --release 4.18").exits(3).says("finds no error");
    sandbox.write_json("install/openshift/b.yaml", &with_files("50-b", [file("relative", "a")]));
    sandbox.run("explain install --release 4.18").exits(1).says("50-b");
}

#[test]
fn a_pasted_diff_gives_the_lost_render_back_without_its_later_hunk() {
    let stock = |text| with_files("00-master", [file("/etc/a", text)]);
    let (lost, stored) =
        (render(&[stock("unguessable\n")], "4.18"), created(render(&[stock("other\n")], "4.18"), START));
    let hunk = |line, old, new| format!("{line}c{line}\n< {}\n---\n> {}\n", source_line(old), source_line(new));
    let diff = hunk(7, "unguessable\n", "other\n") + &hunk(20, "before\n", "added later\n");
    let (sandbox, status) = (Sandbox::new(), failing(&lost, &stored));
    sandbox.write_json("dump.json", &list([stock("other\n"), stored].into_iter().chain(status)));
    sandbox.write(
        "ticket.txt",
        format!("We see: ``` {} ``` Any idea?", diff.split_whitespace().collect::<Vec<_>>().join(" ")),
    );
    sandbox.run("diff ticket.txt").exits(1).says("unguessable").says("added later");
    sandbox.run("explain ticket.txt").exits(1).says("Pasted diff, not proven").says("added later");
    let incident = sandbox.run("explain dump.json ticket.txt -o json").incident();
    assert_eq!((&incident["proven"], column(&incident["changes"], "target")), (&json!(true), vec!["/etc/a"]));
}

#[test]
fn a_pasted_diff_keeps_secrets_and_anything_else_is_refused() {
    let secret = |auth| source_line(&format!(r#"{{"auths":{{"r.example":{{"auth":"{auth}"}}}}}}"#));
    let sandbox = Sandbox::new();
    let diff = format!("7c7\n< {}\n---\n> {}\n", secret("CANARY-1"), secret("CANARY-2"));
    sandbox.pipe(diff.as_bytes(), "diff -").exits(1).says("r.example").keeps_secrets();
    sandbox.pipe(diff.as_bytes(), "diff - --fail-on reboot").exits(3);
    sandbox
        .write_json("one.json", &with_files("50-a", [file("/etc/a", "a")]))
        .run("diff one.json")
        .exits(2)
        .warns("name both");
}

#[test]
fn recover_replaces_only_a_regular_file() {
    let sandbox = Sandbox::with_testdata("incident");
    sandbox.write("kept", "mine").write("old.yaml", "old");
    std::os::unix::fs::symlink("kept", sandbox.path("link")).unwrap();
    for to in ["link", "node"] {
        sandbox.run(&format!("recover must-gather node --force --to {to}")).exits(2).warns("no regular file");
    }
    assert!(sandbox.path("link").is_symlink() && sandbox.read("kept") == "mine");
    sandbox.run("recover must-gather node --force --to old.yaml").exits(0);
    assert!(sandbox.read("old.yaml").contains("MachineConfig"));
}

#[test]
fn a_pasted_diff_in_which_an_empty_file_gains_a_certificate_suggests_that_cause() {
    let certificate = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    let mirror = "[[registry]]\nlocation = 's.example/a'\n[[registry.mirror]]\nlocation = 'm.example/a'\n";
    let hunk = |line, old, new| format!("{line}c{line}\n< {}\n---\n> {}\n", source_line(old), source_line(new));
    let sandbox = Sandbox::new();
    sandbox.write("ticket.txt", hunk(7, "", certificate) + &hunk(20, "unqualified-search-registries = []\n", mirror));
    sandbox.run("explain ticket.txt").exits(1).says("Likely cause: one side had a CA certificate").says("less likely");
    sandbox.write("mirrors.txt", hunk(20, "unqualified-search-registries = []\n", mirror));
    assert!(!sandbox.run("explain mirrors.txt").exits(1).stdout.contains("Likely cause"));
}

#[test]
fn a_report_for_a_ticket_has_the_fix_before_the_diff_and_names_the_command() {
    let output = Sandbox::with_testdata("incident").run("explain must-gather node -o markdown");
    let position = |text: &str| output.stdout.find(text).unwrap_or_else(|| panic!("no {text} in {}", output.stdout));
    assert!(["Cause, proven", "Fix:", "Proof:", "certificate added"].map(position).is_sorted());
    output.says("mclens explain must-gather node -o markdown").says("mclens recover must-gather node --to");
}
