//! The programs that mclens starts must not outlive their time limit, and neither they nor its temporary files may
//! outlive mclens itself.

use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use std::time::Duration;

use crate::support::{BINARY, CommandOutput, Sandbox, read_tree};

/// Returns a sandbox whose `oc` starts a child that sleeps, writes the child's id to `grandchild`, and runs `last_line`.
fn sandbox_with_hanging_client(last_line: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let script = format!("#!/bin/sh\nPATH=/usr/bin:/bin\nsleep 60 &\necho $! >id\nmv id grandchild\n{last_line}\n");
    sandbox.write("bin/oc", script);
    std::fs::set_permissions(sandbox.path("bin/oc"), PermissionsExt::from_mode(0o755)).unwrap();
    sandbox
}

fn verify_cluster(sandbox: &Sandbox, timeout: &str) -> Command {
    let mut command = sandbox.command(BINARY);
    command.args(["verify", "--cluster", "--cluster-timeout", timeout]).env("PATH", sandbox.path("bin"));
    command
}

#[track_caller]
fn wait_until(what: &str, condition: impl Fn() -> bool) {
    for _ in 0..1000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    panic!("gave up waiting until {what}");
}

/// A killed process stays listed as a zombie in a container where nothing collects orphans.
fn has_grandchild_ended(sandbox: &Sandbox) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{}/stat", sandbox.read("grandchild").trim()));
    status.ok().is_none_or(|status| status.contains(") Z "))
}

#[test]
fn the_time_limit_ends_the_children_of_a_program() {
    // After `exit`, the child alone keeps the output pipes open.
    for last_line in ["wait", "exit"] {
        let sandbox = sandbox_with_hanging_client(last_line);
        CommandOutput::capture(&mut verify_cluster(&sandbox, "2")).exits(2).warns("timed out");
        wait_until("the grandchild has ended", || has_grandchild_ended(&sandbox));
    }
}

#[test]
fn interrupting_mclens_ends_the_children_of_a_program() {
    for (signal_name, signal_number) in [("INT", 2), ("TERM", 15)] {
        let sandbox = sandbox_with_hanging_client("wait");
        let mut mclens = verify_cluster(&sandbox, "50").spawn().unwrap();
        wait_until("the grandchild has started", || sandbox.path("grandchild").exists());
        let kill = format!("kill -{signal_name} {}", mclens.id());
        CommandOutput::capture(sandbox.command("sh").args(["-c", &kill])).exits(0);
        assert_eq!(mclens.wait().unwrap().signal(), Some(signal_number));
        wait_until("the grandchild has ended", || has_grandchild_ended(&sandbox));
    }
}

#[test]
fn interrupting_extract_leaves_no_temporary_file() {
    let sandbox = Sandbox::new();
    let source = format!("data:,{}", "a".repeat(500));
    let files: Vec<_> = (0..3000)
        .map(|number| serde_json::json!({"path": format!("/{number}"), "contents": {"source": source}}))
        .collect();
    sandbox.write_json("many.ign", &serde_json::json!({"ignition": {"version": "3.2.0"}, "storage": {"files": files}}));
    // A temporary file exists for only a part of the time, so one try could miss it.
    for attempt in 0..5 {
        let output = format!("out-{attempt}");
        let mut command = sandbox.command(BINARY);
        command.args(["extract", "many.ign", "--to", &output]).stdout(std::process::Stdio::null());
        let mut mclens = command.spawn().unwrap();
        wait_until("a file is written", || sandbox.path(&output).join("0").exists());
        CommandOutput::capture(sandbox.command("sh").args(["-c", &format!("kill -INT {}", mclens.id())])).exits(0);
        mclens.wait().unwrap();
        for (name, content) in read_tree(&sandbox.path(&output)) {
            assert!(name.parse::<u32>().is_ok(), "{name} was left behind");
            assert_eq!(content.len(), 500, "{name}");
        }
    }
}
