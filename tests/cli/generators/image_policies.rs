//! These tests cover ClusterImagePolicy and ImagePolicy: the operator's own answers, and changes to a running cluster.

use std::fs;

use serde_json::Value;

use super::upstream::digest;
use crate::corpus::corpus;
use crate::support::Sandbox;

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
