//! What holds for every format: JSON fits its schema, and input stays text.

use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Sandbox, column, project_path};

pub const MARKUP: &str =
    "<script>document.title='run'</script><img src=x onerror=\"document.title='run'\">\x1b[31m\u{202e}```[a](b)";

/// Two configs with markup in a name, a path and a file, and a mistake for `check` to quote.
pub fn hostile() -> Sandbox {
    let mut config = with_files(MARKUP, [file(&format!("/etc/{MARKUP}"), format!("{MARKUP}\n```\n# heading\n"))]);
    config["spec"]["config"]["storage"]["files"][0]["mode"] = 644.into();
    let sandbox = Sandbox::new();
    sandbox.write_json("new.json", &config).write_json("old.json", &with_files("a", []));
    sandbox
}

#[test]
fn json_fits_the_schemas_in_the_docs() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    sandbox
        .write("two.yaml", format!("---\n{}\n---\n{}\n", with_files("a", []), with_files("b", [file("/etc/a", "a")])));
    sandbox.write_json("drift.json", &node(&names.first, "Degraded", "content mismatch"));
    for arguments in [
        "explain must-gather drift.json",
        "explain error.txt",
        &format!("diff {NODE_FILE} {} --in must-gather", names.later),
        "verify must-gather",
        "recover must-gather --to lost.yaml",
        "check two.yaml --as install --release 4.18",
        "check two.yaml --against must-gather",
        "plan two.yaml --against must-gather",
        &format!("show {NODE_FILE}"),
        "history must-gather",
        &format!("extract {NODE_FILE} --to out"),
    ] {
        let command = arguments.split(' ').next().unwrap();
        let committed = std::fs::read_to_string(project_path(&format!("docs/schemas/{command}.json"))).unwrap();
        assert_eq!(
            sandbox.run(&format!("schema {command}")).stdout,
            committed,
            "write docs/schemas/{command}.json again with `mclens schema`"
        );
        let report = sandbox.run(&format!("{arguments} -o json")).keeps_secrets().json();
        jsonschema::validate(&serde_json::from_str::<Value>(&committed).unwrap(), &report).unwrap();
        assert_eq!(report["schemaVersion"], 1);
    }
}

#[test]
fn no_terminal_escape_or_markup_gets_through() {
    let sandbox = hostile();
    let formats =
        |command: &'static str, formats: &'static [&str]| formats.iter().map(move |format| (command, *format));
    let diffs = formats("diff old.json new.json", &["text", "json", "markdown", "html"]);
    for (command, format) in diffs
        .chain(formats("check new.json", &["text", "markdown", "sarif", "junit"]))
        .chain(formats("show new.json", &["text", "markdown"]))
    {
        let output = sandbox.run(&format!("{command} -o {format}"));
        assert!(
            output.stdout.contains("script")
                && !(output.stdout.clone() + &output.stderr).contains(['\x1b', '\u{202e}']),
            "{command} {format}"
        );
        let outside_fences: String =
            output.stdout.split("\n````").step_by(2).flat_map(|part| part.split("\n```\n").step_by(2)).collect();
        match format {
            "html" | "junit" => {
                assert!(!output.stdout.contains("<script") && !output.stdout.contains("<img"), "{command} {format}")
            }
            "markdown" => assert!(
                !outside_fences.contains('<') && !outside_fences.contains("[a](b)"),
                "{command}:\n{}",
                output.stdout
            ),
            _ => {}
        }
    }
}

#[test]
fn colour_is_written_only_when_wanted() {
    let sandbox = Sandbox::with_testdata("incident");
    assert_eq!(
        ["", "--color always"].map(|flag| sandbox.run(&format!("verify node {flag}")).stdout.contains('\x1b')),
        [false, true]
    );
    sandbox.run("verify node -o sarif").exits(2).warns("no sarif output");
}

#[test]
fn sarif_and_junit_carry_each_finding() {
    let sandbox = Sandbox::new();
    let mut config = with_files("a", [file("/etc/a", "a")]);
    config["spec"]["config"]["storage"]["files"][0]["mode"] = 644.into();
    config["metadata"]["labels"][ROLE] = "masters".into();
    sandbox.write_json("day 2/a.json", &config).write_json("day 2/b.json", &with_files("b", []));
    let run = &sandbox.run("check . --release 4.18 -o sarif").exits(1).json()["runs"][0];
    let results = &run["results"];
    assert_eq!(
        (column(results, "ruleId"), column(results, "level")),
        (vec!["unknown-role", "file-mode"], vec!["warning", "error"])
    );
    assert_eq!(run["tool"]["driver"]["rules"][results[1]["ruleIndex"].as_u64().unwrap() as usize]["id"], "file-mode");
    let place = &results[1]["locations"][0]["physicalLocation"];
    assert_eq!(
        (&place["artifactLocation"]["uri"], &place["region"]["snippet"]["text"]),
        (&json!("day%202/a.json"), &json!("\"mode\": 644,"))
    );
    sandbox
        .run("check . --release 4.18 -o junit")
        .exits(1)
        .says("tests=\"3\" failures=\"1\"")
        .says("<failure type=\"file-mode\"");
    sandbox.run("check . --release 4.18 -o junit --fail-on warning").says("failures=\"2\"");
}

#[test]
fn sarif_paths_start_at_the_repository_and_junit_names_are_unique() {
    let sandbox = Sandbox::new();
    let config = with_files("a", [file("/etc/a", "a"), file("/etc/b", "b")]).to_string().replace("420", "644");
    sandbox.write("repo/.git/HEAD", "").write("repo/site/a.json", config);
    let (inside, absolute) = (sandbox.path("repo/site"), sandbox.path("repo/site/a.json").display().to_string());
    for (directory, input) in [(&inside, "a.json"), (&inside, "../site"), (&sandbox.path(""), absolute.as_str())] {
        let mut command = sandbox.command(crate::support::BINARY);
        command.current_dir(directory).args(["check", input, "--release", "4.18", "-o", "sarif"]);
        let result = &crate::support::CommandOutput::capture(&mut command).json()["runs"][0]["results"][0];
        assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "site/a.json");
    }
    let junit = sandbox.run("check repo/site --release 4.18 -o junit");
    junit.says("name=\"file-mode at line 1\"").says("name=\"file-mode at line 1 (2)\"");
}
