//! Text from an input never acts as a command to the CI runner that reads mclens's output.

use serde_json::json;

use crate::support::objects::{file, machine_config, with_files};
use crate::support::{CommandOutput, Sandbox};

const COMMANDS: [&str; 4] = ["::error::a", "##[error]a", "##vso[task.complete]a", "section_start:1:a"];

#[track_caller]
fn assert_commands_nothing(output: &CommandOutput) {
    assert_ne!(output.code, 2, "{output:?}");
    for line in output.stdout.lines().chain(output.stderr.lines()) {
        let is_command = line.trim_start().starts_with("::") || COMMANDS[1..].iter().any(|text| line.contains(text));
        assert!(!is_command, "{line}");
    }
}

#[test]
fn no_report_holds_a_command() {
    // With commands at every distance, wrapping puts one at the start of a line.
    let text = COMMANDS.map(|command| format!("{command}\n")).concat() + &"::error::a ".repeat(30);
    let name = COMMANDS.join(" ");
    let mut config = with_files("50-a", [file("/etc/a", &text), file(&format!("/etc/{name}"), "a")]);
    config["spec"][&name] = json!(text);
    let sandbox = Sandbox::new();
    sandbox.write_json("new.json", &config).write_json("old.json", &machine_config("50-a", json!({})));
    sandbox.write_json("node/etc/machine-config-daemon/currentconfig", &config);
    sandbox.write("node/etc/a", format!("b\n{text}")).write("node/etc/hostname", COMMANDS[0]);
    sandbox.write(&format!("repo/{name}.yaml"), "kind: MachineConfig\nspec: [").write_json("repo/new.json", &config);
    for (command, formats) in [
        ("drift node", "text json markdown html"),
        ("diff old.json new.json", "text json markdown html"),
        ("check repo", "text json markdown sarif junit"),
        ("plan repo", "text json markdown html"),
        ("show new.json", "text json"),
        ("show new.json /etc/a", "text json"),
        ("show --decoded new.json", "text"),
    ] {
        for format in formats.split(' ') {
            assert_commands_nothing(&sandbox.run(&format!("{command} -o {format} --release 4.18 --show-secrets")));
        }
    }
    assert_eq!(
        sandbox.run("show new.json /etc/a -o json --show-secrets").json().to_string().matches("##vso[").count(),
        1
    );
}
