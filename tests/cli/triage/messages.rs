//! Pasted messages.

use serde_json::{Value, json};

use super::cluster::*;
use crate::support::{CommandOutput, Sandbox, column, project_path};

pub fn vectors() -> Vec<Value> {
    let lines = std::fs::read_to_string(project_path("testdata/vectors/messages.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn pasted(text: &str, flags: &str) -> CommandOutput {
    Sandbox::new().pipe(text.as_bytes(), &format!("explain - {flags}"))
}

#[test]
fn each_known_message_gets_its_class_and_shows_what_it_names() {
    for vector in vectors() {
        let text = vector["text"].as_str().unwrap();
        assert_eq!(pasted(text, "-o json").exits(1).json()["incidents"][0]["class"], vector["id"], "{text}");
        let shown = pasted(text, "");
        vector["mentions"].as_array().unwrap().iter().for_each(|mention| _ = shown.says(mention.as_str().unwrap()));
    }
}

#[test]
fn the_output_of_oc_is_read() {
    let described = format!(
        "Name:               w3\nRoles:              worker\nAnnotations:        {PREFIX}/currentConfig: {}\n\
         {:20}{PREFIX}/reason:\n{:22}something new went wrong\n{:20}{PREFIX}/state: Degraded\n",
        old(),
        "",
        "",
        ""
    );
    let incident = pasted(&described, "-o json").incident();
    assert_eq!(
        (&incident["class"], &incident["nodes"], &incident["message"]),
        (&json!("unclassified"), &json!(["w3"]), &json!("something new went wrong"))
    );

    let header = "NAME     CONFIG   UPDATED   UPDATING   DEGRADED   MACHINECOUNT   READYMACHINECOUNT   UPDATEDMACHINECOUNT   DEGRADEDMACHINECOUNT   AGE";
    let table = |degraded| {
        format!("$ oc get mcp\n{header}\nworker   {}   False   True   {degraded}   3   1   1   1   9d\n", old())
    };
    pasted(&table("True"), "").exits(1).says("1 of 3 updated").says("1 of its 3 nodes");
    pasted(&table("False"), "").exits(3).says("Pool worker: updating");
}

#[test]
fn a_ticket_may_hold_the_source_beside_the_message() {
    let source = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\nmetadata:\n  name: 50-motd\n  labels:\n    machineconfiguration.openshift.io/role: worker\n\
        spec:\n  config:\n    ignition:\n      version: 3.2.0\n    storage:\n      files:\n      - path: /usr/share/motd\n";
    let ticket = format!(
        "We applied this\n\n```\n{source}```\n\nand now the node says\n\n> Marking Degraded due to: open /usr/share/.motd123456: read-only file system\n"
    );
    let incident = pasted(&ticket, "-o json").incident();
    assert_eq!((&incident["class"], column(&incident["culprits"], "name")), (&json!("file-write"), vec!["50-motd"]));
}

#[test]
fn a_message_that_the_cluster_does_not_bear_out_is_only_a_doubt() {
    let sandbox = dump([Worker::on(0, new())], [workers(new())]);
    sandbox.write("ticket.txt", "Node w0 is reporting: \"failed to drain node\"");
    explained(&sandbox, "ticket.txt").exits(3).says("out of date");
}

#[test]
fn a_long_message_keeps_its_cause_and_loses_its_secrets() {
    let noise = "Copying blob abc done. ".repeat(60);
    let message = format!(
        "failed to update OS to example.com/os:1 : {noise}via http://user:CANARY@proxy.example.com x509: certificate has expired {noise}: exit status 1"
    );
    pasted(&message, "").exits(1).keeps_secrets().says("x509: certificate has expired").says("…");
    pasted(&message, "-o json").keeps_secrets();
    assert!(!pasted(&message, "--mask all").says("cannot be pulled").stdout.contains("Copying"));
}

#[test]
fn a_name_from_a_message_is_one_word_of_a_command() {
    let message =
        "mode mismatch for file: \"/etc/a b;c'd\"; expected: -rw-r--r--/420/0644; received: -rw-------/384/0600";
    let command = pasted(message, "-o json").incident()["fix"]["commands"][0].as_str().unwrap().to_owned();
    let words = CommandOutput::capture(
        Sandbox::new().command("sh").args(["-c", &format!("oc() {{ printf '%s\\n' \"$@\"; }}; {command}")]),
    );
    assert!(words.stdout.ends_with("chmod\n0644\n/etc/a b;c'd\n"), "{}", words.stdout);
}
