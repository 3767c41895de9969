//! `explain` on a large cluster's must-gather, against a mere search of its logs.

use std::fmt::Write;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::inputs;
use crate::measure::{Goal, Scratch, row};

const NODES: usize = 500;
/// One node in this many is stuck on its OS image.
const STUCK_EVERY: usize = 10;
const LOG_BYTES: usize = 2_000_000;
const IMAGE: &str =
    "registry.example.com/ocp/os@sha256:d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35";
const PREFIX: &str = "machineconfiguration.openshift.io";

pub fn triage(scratch: &Scratch) -> Result<()> {
    let renders = inputs::must_gather(scratch, "gather", 2)?;
    let reason = format!("Failed to update OS to {IMAGE} after retries: timed out waiting for the condition");
    let mut logs = Vec::new();
    for number in 0..NODES {
        let (name, pod) = (format!("node-{number}.example.com"), format!("machine-config-daemon-{number:05}"));
        let reason = (number % STUCK_EVERY == 0).then_some(reason.as_str());
        let folder = format!("gather/namespaces/openshift-machine-config-operator/pods/{pod}");
        scratch.write(
            &format!("gather/cluster-scoped-resources/core/nodes/{name}.yaml"),
            node(&name, &renders, reason)?,
        )?;
        scratch.write(&format!("{folder}/{pod}.yaml"), daemon_pod(&pod, &name)?)?;
        logs.push(format!("{folder}/machine-config-daemon/machine-config-daemon/logs/current.log"));
        scratch.write(&logs[number], log(&renders, reason)?)?;
    }
    let report: Value =
        serde_json::from_slice(&scratch.mclens(&["explain", "gather", "-o", "json"], 1).output()?.stdout)?;
    let incident = &report["incidents"][0];
    // Only the logs give this class.
    ensure!(
        incident["class"] == "os-update" && incident["nodes"].as_array().map(Vec::len) == Some(NODES / STUCK_EVERY)
    );

    let search: Vec<&str> = ["-c", "Marking Degraded"].into_iter().chain(logs.iter().map(String::as_str)).collect();
    let ours = scratch.mclens(&["explain", "gather"], 1);
    let time = ours.time(5)?;
    row(
        "size of the logs of 500 nodes",
        logs.iter().map(|log| scratch.size(log)).sum::<Result<f64>>()? / 1e6,
        "MB",
        Goal::None,
    );
    row("mclens explain", time, "s", Goal::None);
    row("cost against grep -c", time / scratch.program("grep", &search, 0).time(5)?, "times", Goal::AtMost(3.0));
    ours.report_memory(Goal::AtMost(200.0))
}

/// Some 12 KB, most of it the list of images, as with a real one.
fn node(name: &str, renders: &[String], reason: Option<&str>) -> Result<String> {
    let (current, state) = if reason.is_some() { (&renders[0], "Degraded") } else { (&renders[1], "Done") };
    let mut text = String::from("apiVersion: v1\nkind: Node\nmetadata:\n  annotations:\n");
    for (key, value) in [
        ("currentConfig", current.as_str()),
        ("desiredConfig", &renders[1]),
        ("reason", reason.unwrap_or("")),
        ("state", state),
    ] {
        writeln!(text, "    {PREFIX}/{key}: '{value}'")?;
    }
    writeln!(text, "  labels:\n    node-role.kubernetes.io/master: \"\"\n  name: {name}\nstatus:\n  conditions:")?;
    for (kind, status) in
        [("MemoryPressure", "False"), ("DiskPressure", "False"), ("PIDPressure", "False"), ("Ready", "True")]
    {
        writeln!(text, "  - lastHeartbeatTime: \"2026-05-05T12:00:00Z\"\n    status: \"{status}\"\n    type: {kind}")?;
    }
    text += "  images:\n";
    for number in 0..50 {
        writeln!(
            text,
            "  - names:\n    - {IMAGE}\n    - registry.example.com/ocp/release-payload-component-{number}:latest\n    sizeBytes: 4{number:08}"
        )?;
    }
    Ok(text)
}

/// Some 10 KB.
fn daemon_pod(name: &str, node: &str) -> Result<String> {
    let mut text =
        format!("apiVersion: v1\nkind: Pod\nmetadata:\n  name: {name}\nspec:\n  nodeName: {node}\n  volumes:\n");
    for number in 0..90 {
        writeln!(
            text,
            "  - hostPath:\n      path: /var/lib/a-directory-on-the-host-{number}\n      type: Directory\n    name: volume-{number}"
        )?;
    }
    Ok(text)
}

/// One update after another, each with a line for each file. A stuck node fails in each, and no two errors are the same.
fn log(renders: &[String], reason: Option<&str>) -> Result<String> {
    let (mut text, mut second, [from, to]) = (String::new(), 0, [&renders[0], &renders[1]]);
    while text.len() < LOG_BYTES {
        let port = 30000 + second % 20000;
        let mut lines = vec![
            ('I', format!("Checking Reconcilable for config {from} to {to}")),
            (
                'I',
                format!(
                    "Starting update from {from} to {to}: &{{osUpdate:true kargs:false fips:false passwd:false files:true units:true}}"
                ),
            ),
            ('I', "Update prepared; requesting cordon and drain via annotation to controller".to_owned()),
            ('I', "drain complete".to_owned()),
        ];
        lines.extend(
            (0..40).map(|number| ('I', format!("Writing file \"/etc/kubernetes/a-file-of-the-config-{number}.conf\""))),
        );
        lines.extend((0..20).map(|number| ('I', format!("Writing systemd unit \"a-unit-{number}.service\""))));
        lines.push(('I', format!("Updating OS to layered image \"{IMAGE}\"")));
        match reason {
            Some(reason) => lines.extend([
                ('W', format!("Failed to update OS to {IMAGE} (will retry): error running rpm-ostree rebase --experimental ostree-unverified-registry:{IMAGE}: error: pinging container registry registry.example.com: read udp 192.0.2.1:{port}: i/o timeout")),
                ('E', format!("Marking Degraded due to: \"{reason}\"")),
            ]),
            None => lines.extend([
                ('I', format!("initiating reboot: Node will reboot into config {to}")),
                ('I', format!("Completing update to target MachineConfig: {to}")),
            ]),
        }
        for (level, message) in lines {
            second += 1;
            let time = format!("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
            writeln!(text, "2026-05-05T{time}.518204000Z {level}0505 {time}.518204    2417 update.go:2745] {message}")?;
        }
    }
    Ok(text)
}
