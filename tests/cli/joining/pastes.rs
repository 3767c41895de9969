//! Consoles, journals and server logs as people paste them.

use serde_json::{Value, json};

use super::{EMPTY_STATUS, ERROR_500, classes, pasted, request, served};
use crate::support::objects::*;
use crate::support::{Sandbox, column, project_path};

const REFUSED: &str = "error: dial tcp 192.0.2.5:22623: connect: connection refused";

fn vectors() -> Vec<Value> {
    let lines = std::fs::read_to_string(project_path("testdata/vectors/joining.jsonl")).unwrap();
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[track_caller]
fn assert_answer(vector: &Value, text: &str) {
    let output = pasted(text, "-o json");
    let (code, expected) =
        if vector["stands"] == true { (1, vec![vector["class"].as_str().unwrap()]) } else { (3, vec![]) };
    assert_eq!(output.exits(code).json()["incidents"].as_array().unwrap().len(), expected.len(), "{text}");
    assert_eq!(classes(&output), expected, "{text}");
    assert!(!output.stdout.contains("oc debug") && !output.stdout.contains("oc edit"), "{}", output.stdout);
}

#[test]
fn each_known_error_gets_its_class_unless_it_has_passed() {
    for vector in vectors() {
        assert_answer(&vector, vector["text"].as_str().unwrap());
    }
}

#[test]
fn a_terminal_may_wrap_each_known_error() {
    for vector in vectors() {
        let lines = vector["text"].as_str().unwrap().lines().flat_map(|line| line.as_bytes().chunks(120));
        let wrapped: Vec<_> = lines.map(String::from_utf8_lossy).collect();
        assert_answer(&vector, &format!("Our install hangs\r\n\r\n{}\r\n\r\nAny idea?\r\n", wrapped.join("\r\n")));
    }
}

#[test]
fn a_ticket_may_drop_the_line_breaks_of_each_known_error() {
    for vector in vectors() {
        assert_answer(&vector, &vector["text"].as_str().unwrap().replace('\n', " "));
    }
}

#[test]
fn the_last_error_counts_and_a_few_attempts_prove_nothing() {
    let no_network =
        request("master", 1, "error: dial tcp: lookup api-int.lab.example.com on [::1]:53: connection refused");
    assert_eq!(classes(&pasted(&(no_network.clone() + &request("master", 90, REFUSED)), "-o json")), ["fetch-refused"]);
    pasted(&no_network, "").exits(3).says("only a few failed attempts").says("no DNS server");
    // The console's last line is cut before its cause.
    let cut =
        request("master", 90, REFUSED) + &request("master", 91, "error: dial tcp 192.0[ ***  ] A start job is running");
    assert_eq!(classes(&pasted(&cut, "-o json")), ["fetch-refused"]);
    assert_eq!(classes(&pasted(&request("master", 90, REFUSED).replace('\n', " "), "-o json")), ["fetch-refused"]);
}

#[test]
fn one_machines_success_clears_no_error_of_another() {
    let master = request("master", 2, "result: OK") + "[ 3.1] ignition[665]: fetch: fetch passed\n";
    assert_eq!(pasted(&(request("worker", 90, ERROR_500) + &master), "-o json").incident()["pool"], "worker");
    let pull = |host: &str| {
        format!(
            "May 04 09:12:02 {host} sh[2011]: Error: initializing source docker://example.com/a: manifest unknown\n"
        )
    };
    let journal = pull("worker-1")
        + &pull("worker-2")
        + "May 04 09:13:00 worker-1 systemd[1]: Finished Machine Config Daemon Pull.\n";
    assert_eq!(pasted(&journal, "-o json").incident()["nodes"], json!(["worker-2"]));
}

#[test]
fn a_request_without_an_error_clears_the_servers_earlier_errors() {
    let failed = served("09:00", "master", EMPTY_STATUS);
    pasted(&(failed.clone() + &served("09:01", "master", "")), "").exits(3);
    pasted(&(failed.clone() + &served("09:01", "worker", "")), "").exits(1);
    // `oc logs -l` prints one pod after another, so the later line may be the older one.
    pasted(&(failed + &served("08:59", "master", "")), "").exits(1);
}

#[test]
fn the_first_boot_is_judged_by_its_first_error() {
    let line = |text: &str| format!("May 04 09:13:12 worker-3 podman[2101]: W0504 09:13:12.100000    2133 {text}\n");
    let journal = line(
        "update.go:27] Failed to update OS to example.com/os:1 (will retry): error running rpm-ostree rebase: error: unauthorized",
    ) + &line(
        "firstboot_complete_machineconfig.go:65] error: Failed to update OS to example.com/os:1 after retries: timed out waiting for the condition",
    );
    assert_eq!(classes(&pasted(&journal, "-o json")), ["firstboot-os"]);
    pasted(&journal, "").says("refuses the pull secret").says("ssh core@worker-3 sudo podman pull");
}

#[test]
fn a_failed_write_names_the_config_that_has_the_path() {
    let console = "[ 14.7] ignition[1012]: Ignition failed: failed to create files: error creating file \"/sysroot/var/usrlocal/bin/a\": A file exists there already and overwrite is false\n";
    let configs =
        [with_files("50-tool", [file("/usr/local/bin/a", "a")]), with_files("50-other", [file("/etc/a", "a")])];
    let sandbox = Sandbox::new();
    sandbox.write("console.txt", console).write_json("configs.json", &list(configs));
    assert_eq!(
        column(&sandbox.run("explain console.txt configs.json -o json").incident()["culprits"], "name"),
        ["50-tool"]
    );
}

#[test]
fn the_config_that_a_failed_stage_prints_reaches_no_report() {
    let config = json!({
        "ignition": {"version": "3.4.0"},
        "storage": {"files": [{"path": "/var/lib/kubelet/config.json", "contents": {"source": "data:,CANARY"}}]},
        "systemd": {"units": [{"name": "a.service", "contents": "--- Marking Degraded due to: CANARY: no space left on device"}]},
    });
    let dump = format!("files failed\nFull config:\n{config:#}\n");
    let error =
        "Ignition failed: failed to create files: error creating \"/sysroot/usr/bin/a\": read-only file system\n";
    let tagged: String =
        format!("{dump}{error}").lines().map(|line| format!("[ 14.7] ignition[1012]: {line}\n")).collect();
    let wrapped: Vec<_> =
        tagged.lines().flat_map(|line| line.as_bytes().chunks(80)).map(String::from_utf8_lossy).collect();
    let long = "[ 1.0] kernel: a line\n".repeat(4000) + &tagged;
    for text in [
        format!("{dump}{error}"),
        format!("{error}{dump}"),
        tagged.replace('\n', " "),
        wrapped.join("\n"),
        long,
        tagged,
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("console.log", &text);
        let output = sandbox.run("explain console.log -o json --show-secrets");
        assert_eq!(classes(output.keeps_secrets()), ["ignition-files"], "{text}");
        assert!(!output.stderr.contains("warning"), "{}", output.stderr);
    }
}

#[test]
fn a_credential_in_a_url_is_not_shown() {
    let url = "https://user:CANARY@files.example.com/master.ign?X-Amz-Signature=CANARY";
    let console = format!(
        "ignition[1]: GET {url}: attempt #90\nignition[1]: GET error: Get \"{url}\": dial tcp 192.0.2.9:443: i/o timeout\n"
    );
    pasted(&console, "").exits(1).keeps_secrets().says("files.example.com");
    assert!(!pasted(&console, "--mask all").exits(1).stdout.contains("example.com"));
}

#[test]
fn an_old_first_boot_fails_its_unit() {
    let rollback = "Jun 17 20:54:36 localhost machine-config-daemon[2363]: I0617 20:54:36.370100 2363 update.go:439] Rolling back applied changes to OS due to error: error running rpm-ostree update --install zsh: error: Packages not found: zsh\n";
    pasted(rollback, "").exits(1).says("first boot").says("an extension or a kernel type");
    let status = |unit: &str| {
        format!(
            "   Loaded: loaded (/etc/systemd/system/{unit}.service; enabled)\n   Active: failed (Result: exit-code) since Fri\n"
        )
    };
    assert_eq!(classes(&pasted(&status("machine-config-daemon-firstboot"), "-o json")), ["firstboot-os"]);
    pasted(&status("chronyd"), "").exits(2);
}

#[test]
fn a_failed_handshake_of_another_server_is_no_fault() {
    let error = "I0504 09:40:01.220471 1 log.go:245] http: TLS handshake error from 192.0.2.5:58210: remote error: tls: bad certificate\n";
    pasted(error, "").exits(1);
    pasted(&("I0504 09:40:00.000000 1 flags.go:64] FLAG: --a=b\n".repeat(100) + &error.repeat(5)), "").exits(2);
}
