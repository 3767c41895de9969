//! Full-size data, read in place from `MCLENS_CORPUS`.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::objects::{ROLE, object};
use crate::support::{Sandbox, column, pack, read_tree};

pub fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("MCLENS_CORPUS").expect("MCLENS_CORPUS names the corpus")).join(path)
}

fn folders(path: &str) -> Vec<PathBuf> {
    let mut folders: Vec<PathBuf> = fs::read_dir(corpus(path)).unwrap().map(|entry| entry.unwrap().path()).collect();
    folders.sort();
    folders
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

fn semantic_targets(changes: &Value) -> Value {
    let semantic = changes.as_array().into_iter().flatten().filter(|change| change["semantic"] == true);
    let mut targets: Vec<&str> = semantic
        .flat_map(|change| change["alsoIn"].as_array().unwrap().iter().chain([&change["target"]]))
        .map(|target| target.as_str().unwrap())
        .collect();
    targets.sort_unstable();
    json!(targets)
}

/// The ids of the corpus's causes, and the kinds of their inputs. One entry of its catalogue may be several of ours.
fn expected_cause(case: &Path, expected: &Value) -> Option<(&'static str, Value)> {
    let has_kubelet_config = expected["changed"] == json!(["/etc/kubernetes/kubelet.conf"]);
    Some(match expected["cause"].as_str()? {
        "C01" => ("cloud-ca-missing", json!("ConfigMap")),
        "C04" => ("trust-bundle-extended", json!("ConfigMap")),
        "C10" => ("no-proxy-metadata", json!("Proxy")),
        "C14" => ("proxy-edited", json!("Proxy")),
        "C21" => ("mirrors-applied-early", json!("ImageDigestMirrorSet")),
        "C36" => ("pull-secret-changed", json!("Secret")),
        "C40" => ("generated-name-order", Value::Null),
        "C41" if has_kubelet_config => ("kubelet-config-applied-early", json!("KubeletConfig")),
        "C41" => ("early-config", json!("MachineConfig")),
        "C44" => ("second-document", json!("MachineConfig")),
        other => panic!("{}: no cause is known for {other}", case.display()),
    })
}

/// Each cause as its id, its certainty and the kind of its input.
fn causes(incident: &Value) -> Vec<[Value; 3]> {
    let summary = |cause: &Value| [&cause["id"], &cause["certainty"], &cause["input"]["kind"]].map(Value::clone);
    incident["causes"].as_array().unwrap().iter().map(summary).collect()
}

#[track_caller]
pub fn assert_proven_as_expected(incident: &Value, case: &Path) {
    let expected = read_json(&case.join("expected.json"));
    for field in ["kind", "missing", "baseline"] {
        assert_eq!(incident[field], expected[field], "{}", case.display());
    }
    assert_eq!(
        (&incident["proven"], semantic_targets(&incident["changes"])),
        (&json!(true), expected["changed"].clone()),
        "{}",
        case.display()
    );
    assert_eq!(&semantic_targets(&incident["laterChanges"]), expected.get("laterChanges").unwrap_or(&json!([])));
    let cause = expected_cause(case, &expected).map(|(id, kind)| [json!(id), json!("proven"), kind]);
    // That a second document was the cause, only the install's manifests can show.
    let lacks_install = [[json!("config-only-at-bootstrap"), json!("likely"), Value::Null]];
    if expected["provableWithoutNodeFile"] == true || causes(incident) != lacks_install {
        assert_eq!(causes(incident), Vec::from_iter(cause), "{}", case.display());
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_incident_is_proven_on_one_screen_without_secrets() {
    let (sandbox, cases) = (Sandbox::new(), folders("incidents"));
    for case in &cases {
        let run = |flags: &str| sandbox.run(&format!("explain {0}/must-gather {0}/node {flags}", case.display()));
        assert_proven_as_expected(&run("-o json").keeps_secrets().incident(), case);
        assert!(run("").keeps_secrets().stdout.lines().count() <= 40);
        ["-o markdown", "-o html"].iter().for_each(|flags| _ = run(flags).exits(1).keeps_secrets());
        sandbox.run(&format!("verify {0}/must-gather {0}/node", case.display())).exits(0).says("2 pools: 2 verified");
        sandbox.run(&format!("history {0}/must-gather {0}/node -o json", case.display())).exits(0).keeps_secrets();
    }
    assert_eq!(cases.len(), 12);
}

#[test]
#[ignore = "needs the corpus"]
fn the_search_proves_them_from_the_must_gather_alone() {
    for case in folders("incidents") {
        let sandbox = Sandbox::new();
        let mut inputs = format!("{}/must-gather/cluster-scoped-resources", case.display());
        if read_json(&case.join("expected.json"))["provableWithoutNodeFile"] == false {
            assert_eq!(sandbox.run(&format!("explain {inputs} --budget 2 -o json")).incident()["proven"], false);
            inputs += &format!(" {}/install-dir", case.display());
        }
        assert_proven_as_expected(
            &sandbox.run(&format!("explain {inputs} --budget 60 -o json")).keeps_secrets().incident(),
            &case,
        );
        sandbox.run(&format!("recover {inputs} --budget 60 --to lost.yaml")).exits(0).keeps_secrets();
        sandbox.run(&format!("diff lost.yaml {}/node", case.display())).exits(0);
    }
}

#[test]
#[ignore = "needs the corpus"]
fn without_templates_a_changed_input_is_named_and_no_other_is_proven() {
    let cases = folders("input-incidents");
    for case in &cases {
        let expected = read_json(&case.join("expected.json"));
        let incident = Sandbox::new()
            .run(&format!("explain {0}/must-gather {0}/node -o json", case.display()))
            .keeps_secrets()
            .incident();
        assert_eq!((&incident["proven"], &incident["baseline"]), (&json!(true), &expected["baseline"]));
        let kinds: Vec<Value> = causes(&incident).into_iter().map(|[_, _, kind]| kind).collect();
        assert_eq!(json!(kinds), expected["inputs"], "{}", case.display());
    }
    assert_eq!(cases.len(), 8);
}

/// The operator's templates are no part of the corpus, so the cases that need them run only where `MCLENS_OPERATOR` names a clone
/// of its repository.
#[test]
#[ignore = "needs the corpus"]
fn a_changed_input_is_proven_with_the_least_evidence() {
    let templates = std::env::var("MCLENS_OPERATOR").ok();
    let mut proven = 0;
    for case in folders("input-incidents") {
        let expected = read_json(&case.join("expected.json"));
        let needs_templates =
            !matches!(expected["inputs"][0].as_str(), Some("KubeletConfig" | "ContainerRuntimeConfig"));
        let flag = match &templates {
            Some(path) => format!("--templates {path}"),
            None if needs_templates => continue,
            None => String::new(),
        };
        let more = match expected["needs"].as_str().unwrap() {
            "templates" => String::new(),
            "install-dir" => format!("{}/install-dir", case.display()),
            _ => format!("{}/node", case.display()),
        };
        let arguments = format!("explain {}/must-gather {more} {flag} --budget 120 -o json", case.display());
        let incident = Sandbox::new().run(&arguments).keeps_secrets().incident();
        let found: Vec<_> = causes(&incident).into_iter().map(|[_, certainty, kind]| (certainty, kind)).collect();
        assert_eq!(found, [(json!("proven"), expected["inputs"][0].clone())], "{}", case.display());
        proven += 1;
    }
    assert_eq!(proven, if templates.is_some() { 8 } else { 2 });
}

#[test]
#[ignore = "needs the corpus"]
fn every_incident_gives_the_same_answer_from_each_archive() {
    for case in folders("incidents") {
        for (_, archive) in pack::every_format(&read_tree(&case)) {
            assert_proven_as_expected(&Sandbox::new().pipe(&archive, "explain - -o json").incident(), &case);
        }
    }
}

#[test]
#[ignore = "needs the corpus"]
fn real_clusters_verify_explain_and_check_as_they_should() {
    for (folder, names, pools, status, explained) in [
        ("vsphere-4.8", 2, 2, "verified", 0),
        ("custom-pool-4.11", 5, 3, "verified", 0),
        ("lists-4.16", 2, 2, "verified", 0),
        ("lists-upgrading-4.18", 7, 2, "verified", 0),
        ("lists-4.20", 4, 2, "verified", 1),
        ("censored-4.18", 2, 2, "unverifiable", 0),
        ("insights-4.7", 2, 2, "unverifiable", 3),
    ] {
        let run = |command: &str| {
            Sandbox::new().run(&format!("{command} {} -o json", corpus("clusters").join(folder).display()))
        };
        let report = run("verify").json();
        assert_eq!(
            (column(&report["configs"], "status"), column(&report["pools"], "status")),
            (vec![status; names], vec![status; pools]),
            "{folder}"
        );
        assert_eq!(
            column(&run("explain").exits(explained).json()["incidents"], "kind"),
            vec!["other"; usize::from(explained == 1)]
        );
        assert_eq!(run("check").json()["findings"], json!([]), "{folder}");
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_founding_bug_the_down_node_and_the_second_document() {
    let sandbox = Sandbox::new();
    let changes = &sandbox
        .run(&format!("diff {0}/bootstrap.yaml {0}/cluster.yaml -o json", corpus("bug-1809921").display()))
        .json()["changes"];
    assert_eq!(column(changes, "summary"), ["1 certificate added", "2 registries added, 2 mirrors added"]);
    let incident = sandbox.run(&format!("explain {} -o json", corpus("node-down").display())).incident();
    assert_eq!(
        (&incident["reason"], &incident["nodes"], &incident["changes"]),
        (&json!("node-not-ready"), &json!(["master-0"]), &json!([]))
    );
    let findings = &sandbox
        .run(&format!(
            "check {} --release 4.20 -o json",
            corpus("incidents/second-document-4.20/install-dir").display()
        ))
        .exits(1)
        .json()["findings"];
    assert_eq!(
        (column(findings, "rule"), semantic_targets(&findings[0]["changes"])),
        (vec!["multiple-documents"], json!(["/etc/multipath.conf", "multipathd.service"]))
    );
}

#[test]
#[ignore = "needs the corpus"]
fn the_registries_config_is_the_operators_byte_for_byte() {
    let (sandbox, mut checked) = (Sandbox::new(), 0);
    for (case, release) in
        folders("registries").iter().flat_map(|case| ["4.4", "4.14", "4.20"].map(|release| (case, release)))
    {
        let output = sandbox.run(&format!(
            "render {}/input.yaml --pool master --as cluster --release {release} -o json",
            case.display()
        ));
        let spec = case.join(format!("{release}.spec.json"));
        if case.join(format!("{release}.error")).exists() {
            output.exits(1);
        } else if spec.exists() {
            // The operator's own config, rendered alone, must come to the same name.
            let mut theirs = object("machineconfiguration.openshift.io/v1", "MachineConfig", "99-a", read_json(&spec));
            theirs["metadata"]["labels"] = json!({ROLE: "master"});
            assert_eq!(
                output.exits(0).json()["spec"],
                crate::support::objects::render(&[theirs], release)["spec"],
                "{} {release}",
                case.display()
            );
        } else {
            continue;
        }
        checked += 1;
    }
    let answers = read_tree(&corpus("registries"))
        .into_iter()
        .filter(|(path, _)| path.ends_with(".error") || path.ends_with(".spec.json"));
    assert_eq!(checked, answers.count());
}

#[test]
#[ignore = "needs the corpus"]
fn manifests_as_people_wrote_them_get_the_operators_verdict() {
    let sandbox = Sandbox::new();
    let selector = json!({"machineConfigSelector": {"matchExpressions": [{"key": ROLE, "operator": "Exists"}]}});
    sandbox
        .write_json("pool.json", &object("machineconfiguration.openshift.io/v1", "MachineConfigPool", "all", selector));
    let verdicts = fs::read_to_string(corpus("manifests/verdicts.tsv")).unwrap();
    for (file, verdict) in verdicts.lines().skip(1).map(|line| line.split_once('\t').unwrap()) {
        let path = corpus("manifests").join(file);
        let rendered = sandbox.run(&format!("render {} pool.json --pool all --release 4.18", path.display())).code;
        let checked = sandbox.run(&format!("check {} --release 4.18", path.display())).code;
        assert_eq!(
            (rendered == 0, checked),
            if verdict.starts_with("renders") { (true, 0) } else { (false, 1) },
            "{file}"
        );
    }
    assert_eq!(verdicts.lines().count(), 47);
}
