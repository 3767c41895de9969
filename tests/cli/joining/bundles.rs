//! The logs of joining machines where gathering tools put them, and what connects one log to another.

use serde_json::json;

use super::{EMPTY_STATUS, ERROR_500, classes, request, served};
use crate::support::Sandbox;
use crate::support::objects::IncidentRenders;
use crate::support::pack::{gzip, tar};
use crate::triage::cluster::*;

const BUNDLE: &str = "log-bundle-1";
const RENDER_ERROR: &str =
    "F0301 09:03:11.839767       1 bootstrap.go:47] error running MCC[BOOTSTRAP]: invalid extensions found: [zsh]\n";
const PULL_ERROR: &str =
    "Error: initializing source docker://mirror.example.com/ocp/release:a: reading manifest a: manifest unknown";
const WAITING: &str = "Mar 01 09:06:02 bootstrap bootkube.sh[6440]: \"99_openshift-machineconfig_99-master-ssh.yaml\": unable to get REST mapping for \"99_openshift-machineconfig_99-master-ssh.yaml\": no matches for kind \"MachineConfig\" in version \"machineconfiguration.openshift.io/v1\"\n";

fn log_bundle(files: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(&format!("{BUNDLE}/bootstrap/journals/bootkube.log"), WAITING);
    for (path, text) in files {
        let bytes = if path.ends_with(".gz") { gzip(text.as_bytes()) } else { text.as_bytes().to_vec() };
        sandbox.write(&format!("{BUNDLE}/{path}"), bytes);
    }
    sandbox
}

#[test]
fn a_failed_render_explains_the_consoles_and_the_waiting_manifests() {
    let console = request("master", 90, "error: EOF");
    let sandbox = log_bundle(&[
        ("bootstrap/containers/machine-config-controller-1a.log", RENDER_ERROR),
        ("serial/master-0-serial.log", &console),
    ]);
    let incident = sandbox.run("explain log-bundle-1 -o json").incident();
    assert_eq!((&incident["class"], &incident["nodes"]), (&json!("boot-render"), &json!(["master-0"])));
    assert_eq!(incident["symptoms"].as_array().unwrap().len(), 3);

    // The server starts only once a later render has worked.
    sandbox.write(
        "log-bundle-1/bootstrap/containers/machine-config-server-2b.log",
        "I0301 09:05:00.000000 1 api.go:68] Launching server on :22623\n",
    );
    assert_eq!(classes(&sandbox.run("explain log-bundle-1 -o json")), ["fetch-refused"]);
}

#[test]
fn workers_wait_for_the_bootstrap_until_it_is_complete() {
    let server = served("09:30", "worker", "refusing to serve bootstrap configuration to pool \"worker\"");
    let console = request("worker", 90, ERROR_500);
    let sandbox = log_bundle(&[
        ("bootstrap/containers/machine-config-server-2b.log", &server),
        ("serial/worker-0-serial.log", &console),
    ]);
    sandbox.run("explain log-bundle-1").exits(3);
    sandbox.write(
        "log-bundle-1/bootstrap/journals/bootkube.log",
        format!("{WAITING}Mar 01 09:20:00 bootstrap bootkube.sh[1]: bootkube.service complete\n"),
    );
    assert_eq!(classes(&sandbox.run("explain log-bundle-1 -o json")), ["serve-masters-only"]);
}

#[test]
fn a_masters_journal_is_read_for_its_first_boot_and_nothing_else() {
    let journal = format!(
        "Mar 01 09:12:00 master-0 hyperkube[9]: E0301 09:12:00.000000 9 a.go:1] write /var/a: no space left on device\nMar 01 09:12:02 master-0 sh[2011]: {PULL_ERROR}\n"
    );
    let sandbox = log_bundle(&[("control-plane/192.0.2.10/journals/journal.log.gz", &journal)]);
    assert_eq!(classes(&sandbox.run("explain log-bundle-1 -o json")), ["firstboot-pull"]);
    let later = "Mar 01 09:14:00 master-0 systemd[1]: Starting Machine Config Daemon Firstboot...\n";
    sandbox.write("log-bundle-1/control-plane/192.0.2.10/journals/machine-config-daemon-firstboot.log", later);
    sandbox.run("explain log-bundle-1").exits(3);
}

#[test]
fn an_agents_journal_export_and_an_assisted_archive_are_read() {
    let mut export = b"__CURSOR=s=1\n__REALTIME_TIMESTAMP=1740820322000000\n_HOSTNAME=master-0\nSYSLOG_IDENTIFIER=sh\n_PID=7\nMESSAGE\n".to_vec();
    let message = format!("\x1b[0m{PULL_ERROR}\n");
    export.extend((message.len() as u64).to_le_bytes());
    export.extend(format!("{message}\n\n").bytes());
    let journal = format!("Mar 01 09:12:02 master-0 sh[2011]: {PULL_ERROR}\n");
    let host = gzip(&tar(&[("logs_host_1/journal.logs".to_owned(), journal.into_bytes())]));
    let sandbox = Sandbox::new();
    sandbox.write("agent.tar", tar(&[("agent-gather/journal.export".to_owned(), export.clone())]));
    sandbox.write("assisted.tar", tar(&[("lab_master_master-0.tar.gz".to_owned(), host)]));
    for archive in ["agent.tar", "assisted.tar"] {
        let incident = sandbox.run(&format!("explain {archive} -o json")).incident();
        assert_eq!((&incident["class"], &incident["nodes"]), (&json!("firstboot-pull"), &json!(["master-0"])));
    }
    sandbox.write("cut.export", &export[..export.len() - 20]).run("explain cut.export").exits(2).warns("cut short");
}

#[test]
fn a_dumps_server_log_counts_while_the_objects_agree_and_the_machine_retries() {
    let no_pool = "could not fetch pool. err: machineconfigpool.machineconfiguration.openshift.io \"infra\" not found";
    let explain = |time: &str, pool: &str, error: &str, repeats: usize| {
        let sandbox = dump([Worker::on(0, new())], [workers(new())]);
        let path =
            format!("{PODS}/machine-config-server-abcde/machine-config-server/machine-config-server/logs/current.log");
        explained(sandbox.write(&path, served(time, pool, error).repeat(repeats)), "-o json")
    };
    assert_eq!(classes(&explain("11:59", "infra", no_pool, 5)), ["serve-no-pool"]);
    explain("09:00", "infra", no_pool, 5).exits(0);
    explain("11:59", "infra", no_pool, 1).exits(0);
    explain("11:59", "worker", EMPTY_STATUS, 5).exits(0);
    explain("11:59", "worker", "could not fetch pool. err: etcdserver: request timed out", 5).exits(0);
}

#[test]
fn an_error_500_is_traced_to_the_empty_status_and_that_to_the_missing_render() {
    let sandbox = Sandbox::with_testdata("incident");
    sandbox
        .write("console.txt", request("master", 90, ERROR_500))
        .write("server.log", served("09:00", "master", EMPTY_STATUS));
    assert_eq!(classes(&sandbox.run("explain console.txt server.log -o json")), ["serve-empty-status"]);
    let reason = format!("wait for {}", IncidentRenders::load().missing);
    let output = sandbox.run("explain must-gather node console.txt -o json");
    assert_eq!(classes(output.says(&reason)), ["serve-empty-status"]);
}

#[test]
fn a_console_beside_a_healthy_dump_stands_unless_its_machine_has_joined() {
    let sandbox = dump([Worker::on(0, new())], [workers(new())]);
    sandbox.write("new.txt", format!("Mar 01 09:12:02 w9 sh[2011]: {PULL_ERROR}\n"));
    sandbox.write("old.txt", format!("Mar 01 09:12:02 w0 sh[2011]: {PULL_ERROR}\n"));
    explained(&sandbox, "new.txt").exits(1).says("Machine w9 cannot join");
    explained(&sandbox, "old.txt").exits(3).says("out of date");
}
