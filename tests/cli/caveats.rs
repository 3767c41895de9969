//! What mclens cannot tell: the caveats of each command, and the exit code that follows from them.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::cases::{Case, all_cases};
use crate::support::dump::{as_stored, dump, kubelet_config, worker_config};
use crate::support::objects::{name, object};
use crate::support::{CommandOutput, Sandbox};

const CONFIG: &str = "config.openshift.io/v1";
const REPORTING_COMMANDS: [&str; 8] = ["check", "plan", "verify", "explain", "diff", "drift", "history", "show"];

/// Returns the reason of each caveat that affects any of `parts`.
fn reasons(report: &Value, parts: &[&str]) -> BTreeSet<String> {
    let affects =
        |caveat: &&Value| parts.iter().any(|part| caveat["affects"].as_array().unwrap().contains(&json!(part)));
    let caveats = report["caveats"].as_array().unwrap().iter();
    caveats.filter(affects).map(|caveat| caveat["reason"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_exit_code_follows_caveats(output: &CommandOutput, command: &str) {
    if matches!(output.code, 0 | 3) {
        let on_verdict = reasons(&output.json(), &["verdict"]);
        assert_eq!(output.code == 3, !on_verdict.is_empty(), "{command}\n{}\n{}", output.stdout, output.stderr);
    }
}

/// Runs the cases that can give a JSON report, and returns how many ended with 0 and with 3.
fn check_cases(is_wanted: impl Fn(&Case) -> bool) -> [usize; 2] {
    let mut codes = Vec::new();
    for case in all_cases().into_iter().filter(is_wanted) {
        let is_report =
            REPORTING_COMMANDS.contains(&case.run.split(' ').next().unwrap()) && !case.run.contains("--decoded");
        let output = match case.run.split_once(" -o ") {
            None if is_report => case.run_with(&["-o", "json"]),
            Some((_, format)) if is_report && format.starts_with("json") => case.run_with(&[]),
            _ => continue,
        };
        assert_exit_code_follows_caveats(&output, &case.run);
        codes.push(output.code);
    }
    [0, 3].map(|code| codes.iter().filter(|own| **own == code).count())
}

#[test]
fn in_every_case_exit_code_3_comes_with_a_caveat_on_the_verdict_and_0_with_none() {
    let [clean, unsure] = check_cases(Case::needs_nothing);
    assert!(clean >= 5 && unsure >= 3, "{clean} and {unsure}");
}

#[test]
#[ignore = "needs the corpus"]
fn on_real_clusters_exit_code_3_comes_with_a_caveat_on_the_verdict_and_0_with_none() {
    let [clean, unsure] = check_cases(Case::needs_corpus);
    assert!(clean >= 1 && unsure >= 1, "{clean} and {unsure}");
}

#[test]
fn each_command_gives_the_reason_for_its_exit_code_3() {
    let sandbox = Sandbox::new();
    let mut objects = dump("4.18", &[]);
    let render = objects.iter_mut().find(|object| name(object).starts_with("rendered-worker-")).unwrap();
    sandbox.write_json("whole.json", render);
    render["spec"]["config"]["storage"]["files"][0]["contents"]["source"] = json!("data:,XXXXXXXXXXXXXXXXXXXXXXXX");
    sandbox.write_json("masked.json", render).write_list("masked-dump.json", objects);
    sandbox.write_list("dump.json", dump("4.18", &[]));
    sandbox.write_json("change.json", &worker_config("50-a", "/etc/a", "a"));
    sandbox.write_json("proxy.json", &object(CONFIG, "Proxy", "cluster", json!({"httpProxy": "http://proxy.example"})));
    sandbox.write("node/etc/machine-id", "").write("node/etc/stock", "worker");
    sandbox.write(
        "message.txt",
        "I0101 10:00:00.000000 1 daemon.go:1] In desired config rendered-worker-00000000000000000000000000000000\n",
    );
    for (command, reason) in [
        ("verify masked-dump.json", "redacted"),
        ("diff whole.json masked.json", "redacted"),
        ("show masked.json", "redacted"),
        ("extract masked.json --to out", "redacted"),
        ("history dump.json --node worker-0", "missing-input"),
        ("explain whole.json", "inconclusive"),
        ("check change.json", "release-unknown"),
        ("plan proxy.json --against dump.json --release 4.18", "not-simulated"),
    ] {
        let output = sandbox.run(&format!("{command} -o json"));
        assert_eq!(reasons(&output.exits(3).json(), &["verdict"]), BTreeSet::from([reason.to_owned()]), "{command}");
    }
}

/// `render` prints the config itself, so its caveats are warnings that end with the reason in brackets.
fn warned_reasons(output: &CommandOutput) -> BTreeSet<String> {
    let reasons = output.stderr.lines().filter_map(|line| line.strip_suffix(']')?.rsplit_once(" ["));
    reasons.map(|(_, reason)| reason.to_owned()).filter(|reason| reason != "note").collect()
}

#[test]
fn render_check_and_plan_give_the_same_reasons_for_the_same_uncertain_input() {
    let change = || worker_config("50-a", "/etc/a", "a");
    let whole = || dump("4.18", &[]);
    let without = |mut objects: Vec<Value>, prefixes: &[&str]| {
        objects.retain(|object| !prefixes.iter().any(|prefix| name(object).starts_with(prefix)));
        objects
    };
    let mut masked = whole();
    let stock = masked.iter_mut().find(|object| name(object) == "00-worker").unwrap();
    stock["spec"]["config"]["storage"]["files"][0]["contents"]["source"] = json!("data:,XXXXXXXXXXXXXXXXXXXXXXXX");
    let mut listing_more = without(whole(), &["01-worker", "rendered-"]);
    let pool = listing_more.iter_mut().find(|object| name(object) == "worker").unwrap();
    pool["spec"]["configuration"]["source"] = json!([{"name": "00-worker"}, {"name": "01-worker-kubelet"}]);
    let untried = as_stored(kubelet_config("pods", json!({"maxPods": 300})));
    let left_out = [without(whole(), &["01-worker", "97-worker", "98-worker"]), vec![untried]].concat();
    let proxy = object(CONFIG, "Proxy", "cluster", json!({"httpProxy": "http://proxy.example"}));
    let migration =
        object("operator.openshift.io/v1", "Network", "cluster", json!({"migration": {"networkType": "A"}}));

    for (what, objects, manifest, reason) in [
        ("an input that needs the ControllerConfig", whole(), proxy, "not-simulated"),
        ("a kind without a generator", whole(), migration, "not-simulated"),
        ("a generated config that cannot be made", left_out, change(), "not-simulated"),
        ("a redacted source", masked, change(), "redacted"),
        ("a source that the pool lists and the dump lacks", listing_more, change(), "missing-input"),
    ] {
        let sandbox = Sandbox::new();
        // The OS image is no part of these cases.
        let mut image = as_stored(worker_config("10-image", "/etc/image", ""));
        image["spec"]["osImageURL"] = json!("example.com/os");
        sandbox.write_list("dump.json", objects.into_iter().chain([image])).write_json("change.json", &manifest);
        let expected = BTreeSet::from([reason.to_owned()]);

        let render = sandbox.run("render dump.json change.json --pool worker --release 4.18");
        assert_eq!(warned_reasons(render.exits(3)), expected, "render: {what}");
        for command in ["check", "plan"] {
            let output = sandbox.run(&format!("{command} change.json --against dump.json --release 4.18 -o json"));
            assert_exit_code_follows_caveats(&output, what);
            let mut report = output.json();
            let is_workers = |caveat: &Value| caveat["pools"].as_array().unwrap().contains(&json!("worker"));
            report["caveats"].as_array_mut().unwrap().retain(is_workers);
            assert_eq!(reasons(&report, &["name"]), expected, "{command}: {what}");
            let pools = report["pools"].as_array().into_iter().flatten();
            assert!(pools.filter(|pool| pool["name"] == "worker").all(|pool| pool["to"].is_null()), "{what}");
        }
    }
}

#[test]
fn input_that_cannot_be_read_is_the_same_caveat_in_render_check_and_plan() {
    let sandbox = Sandbox::new();
    for (index, object) in dump("4.18", &[]).iter().enumerate() {
        sandbox.write_json(&format!("dump/{index}.json"), object);
    }
    sandbox.write("dump/cut.yaml", "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nspec: [\n");
    sandbox.write_json("change.json", &worker_config("50-a", "/etc/a", "a"));
    sandbox.run("render dump change.json --pool worker --release 4.18").exits(3).warns("cut.yaml");
    for command in ["check", "plan"] {
        let report =
            sandbox.run(&format!("{command} change.json --against dump --release 4.18 -o json")).exits(3).json();
        assert_eq!(reasons(&report, &["verdict"]), BTreeSet::from(["unread".to_owned()]));
        assert!(report["pools"].as_array().into_iter().flatten().all(|pool| pool["to"].is_null()), "{report}");
    }
}

#[test]
fn a_plan_reports_a_file_that_does_not_parse_only_if_the_change_touches_it() {
    let sandbox = Sandbox::new();
    let broken = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nspec: [\n";
    sandbox.write("base/broken.yaml", broken).write("head/broken.yaml", broken);
    sandbox.write_json("head/a.json", &worker_config("50-a", "/etc/a", "a"));
    let findings = || sandbox.run("plan head --base base --release 4.18 -o json").json()["findings"].clone();
    assert_eq!(findings(), json!([]));
    sandbox.write("head/broken.yaml", broken.replace("spec: [", "spec: [x"));
    assert_eq!(findings()[0]["file"], "head/broken.yaml");
}
