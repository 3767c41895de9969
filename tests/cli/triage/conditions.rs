//! "Healthy" covers every condition of the operator's objects, and an upgrade.

use serde_json::{Value, json};

use super::cluster::*;
use crate::support::objects::*;
use crate::support::{Sandbox, column};

fn healthy_with(others: impl IntoIterator<Item = Value>) -> Sandbox {
    dump([Worker::on(0, new())], [workers(new())].into_iter().chain(others))
}

fn classes(sandbox: &Sandbox) -> Vec<String> {
    column(&explained(sandbox, "-o json").json()["incidents"], "class").into_iter().map(str::to_owned).collect()
}

#[test]
fn no_failing_condition_of_any_object_passes_unmentioned() {
    let own = |kind| operator_object(kind, "a", json!({}));
    let settings = object("operator.openshift.io/v1", "MachineConfiguration", "cluster", json!({}));
    let profile = object("performance.openshift.io/v2", "PerformanceProfile", "a", json!({}));
    for (object, condition, status, class) in [
        (own("KubeletConfig"), "Failure", "False", Some("input-refused")),
        (own("KubeletConfig"), "Accepted", "False", Some("input-refused")),
        (own("ContainerRuntimeConfig"), "Failure", "True", Some("input-refused")),
        (own("ControllerConfig"), "TemplateControllerFailing", "True", Some("failing-condition")),
        (settings, "BootImageUpdateDegraded", "True", Some("boot-image-update")),
        (own("MachineConfigNode"), "PinnedImageSetsDegraded", "True", Some("pinned-images")),
        (own("MachineOSConfig"), "Degraded", "True", Some("image-build")),
        (own("KindOfALaterRelease"), "SyncFailed", "True", Some("failing-condition")),
        (workers(new()), "PoolSynchronizerDegraded", "True", Some("unclassified")),
        (cluster_operator(), "Upgradeable", "False", None),
        (cluster_operator(), "Available", "Unknown", None),
        (cluster_operator(), "EvaluationConditionsDetected", "True", None),
        (profile, "Degraded", "True", None),
    ] {
        let others = if object["kind"] == "MachineConfigPool" { vec![] } else { vec![workers(new())] };
        let failing = reporting(object, condition, status, "TheReason", "the words");
        let sandbox = dump([Worker::on(0, new())], others.into_iter().chain([failing]));
        let report = explained(&sandbox, "-o json").exits(class.is_some().into()).json();
        assert_eq!(column(&report["incidents"], "class"), Vec::from_iter(class), "{condition}");
        assert_eq!(column(&report["conditions"], "reason"), ["TheReason"], "{condition}");
        assert!(!explained(&sandbox, "").says("the words").stdout.starts_with("Healthy"), "{condition}");
    }
}

#[test]
fn a_condition_is_printed_with_its_status_and_reason_and_without_secrets() {
    let message = "see http://user:CANARY@proxy.example.com";
    let sandbox = healthy_with([reporting(cluster_operator(), "Upgradeable", "False", "DegradedPool", message)]);
    for format in ["text", "markdown", "html"] {
        explained(&sandbox, &format!("-o {format}")).keeps_secrets().says("Upgradeable=False (DegradedPool) for 4 h");
    }
    assert!(!explained(&sandbox, "-o json --mask all").stdout.contains("proxy.example.com"));
}

#[test]
fn a_failure_that_a_later_success_has_replaced_is_none() {
    let mut kubelet = operator_object("KubeletConfig", "a", json!({}));
    kubelet["status"]["conditions"] =
        json!([{"type": "Failure", "status": "False"}, {"type": "Success", "status": "True"}]);
    let builds = [os_build("first", new(), "Failed"), os_build("second", new(), "Succeeded"), os_config("second")];
    explained(&healthy_with(builds.into_iter().chain([kubelet])), "").exits(0).says("Healthy:");
}

#[test]
fn the_build_of_the_pools_target_decides_its_state() {
    let recent = |mut build: Value| {
        build["status"]["conditions"][0]["lastTransitionTime"] = at("11:50").into();
        build
    };
    for (build, state) in [
        (os_build("b", new(), "Failed"), "stuck"),
        (os_build("b", new(), "Interrupted"), "stuck"),
        (os_build("b", new(), "Building"), "stuck"),
        (recent(os_build("b", new(), "Building")), "updating"),
    ] {
        let sandbox = healthy_with([os_config("a"), os_build("a", old(), "Succeeded")]);
        sandbox.write_json(&format!("dump/cluster-scoped-resources/{PREFIX}/machineosbuilds/b.json"), &build);
        assert_eq!(explained(&sandbox, "-o json").json()["pools"][0]["state"], state, "{build}");
    }
}

#[test]
fn an_operator_that_progresses_for_hours_beside_idle_pools_is_stalled() {
    let progressing = |since: Value| {
        let mut operator = reporting(cluster_operator(), "Progressing", "True", "", "Working towards 4.18.2");
        operator["status"]["conditions"][0]["lastTransitionTime"] = since;
        operator
    };
    assert_eq!(classes(&healthy_with([progressing(at("08:00").into())])), ["operator-stalled"]);
    explained(&healthy_with([progressing(at("11:30").into())]), "").exits(0).says("the operator itself");
    explained(&healthy_with([progressing(Value::Null)]), "").exits(3).says("since when");

    let mut masters = pool(new(), new());
    masters["spec"]["paused"] = true.into();
    assert_eq!(classes(&healthy_with([progressing(at("08:00").into()), masters])), ["paused"]);
}

fn cluster_version(awaited: &str, failure: Option<&str>) -> Value {
    let mut version = object("config.openshift.io/v1", "ClusterVersion", "version", json!({}));
    let progress = format!("Working towards 4.18.2: 700 of 900 done (77% complete), waiting on {awaited}");
    version["status"] = json!({
        "history": [
            {"state": "Partial", "version": "4.18.2", "startedTime": at("08:00")},
            {"state": "Completed", "version": "4.17.9"},
            {"state": "Completed", "version": "4.17.1"},
        ],
        "conditions": [
            {"type": "Progressing", "status": "True", "message": progress},
            {"type": "Failing", "status": if failure.is_some() { "True" } else { "False" }, "message": failure},
        ],
    });
    version
}

#[test]
fn an_upgrade_is_told_with_both_versions_and_what_it_waits_for() {
    let sandbox = healthy_with([cluster_version("dns, network", None)]);
    explained(&sandbox, "")
        .exits(0)
        .says("The cluster is upgrading from 4.17.9 to 4.18.2, and waits for dns and network.");
    let expected = json!({"from": "4.17.9", "to": "4.18.2", "since": at("08:00"), "waitsFor": ["dns", "network"]});
    assert_eq!(explained(&sandbox, "-o json").json()["upgrade"], expected);

    let failing = |name: &str| cluster_version(name, Some(&format!("Cluster operator {name} is degraded")));
    explained(&healthy_with([failing("dns")]), "").exits(0).says("reports Failing=True").says("dns is degraded");
    assert_eq!(classes(&healthy_with([failing("machine-config")])), ["unclassified"]);
    explained(&healthy_with([cluster_version("machine-config", None)]), "").exits(3);
}

#[test]
fn the_fault_and_its_fix_come_before_the_evidence_and_the_pools() {
    let node = Worker::updating(0, "11:00").failing("error enabling units: Unit file app.service does not exist.");
    let sandbox = dump([node], [workers(new())]);
    for format in ["text", "markdown", "html"] {
        let report = explained(&sandbox, &format!("-o {format}")).stdout;
        let parts = ["app.service cannot be enabled", "Culprit:", "Fix:", "Risk:", "w0 reports:", "Pool worker:"];
        assert!(parts.map(|part| report.find(part).unwrap()).is_sorted(), "{report}");
    }
}
