//! Each fix is safe, and possible where the user stands. `live::fixes` runs the commands of the same scenarios.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::cluster::*;
use crate::support::objects::*;
use crate::support::{CommandOutput, Sandbox, column};

/// A cluster with one fault.
pub struct Scenario {
    pub class: &'static str,
    pub release: &'static str,
    pub nodes: Vec<Worker>,
    /// The pool and whatever else the fault needs.
    pub objects: Vec<Value>,
    /// What the fix must have changed afterwards: the arguments of `oc get`, and a text that its JSON holds.
    pub effects: Vec<(&'static str, &'static str)>,
}

/// The text that the tests' editor puts into an object.
pub const EDITED: &str = "edited-by-the-test";
/// The name of the render that the tests' controller makes after a correction.
pub const CORRECTED: &str = "rendered-worker-cccccccccccccccccccccccccccccccc";
const HANDED_OVER: (&str, &str) = ("node w0", CORRECTED);
static BACK_AT_OLD: LazyLock<String> = LazyLock::new(|| format!("desiredConfig\": \"{}", old()));
const CORRECTS_APP: [(&str, &str); 2] = [("machineconfig 60-app", EDITED), HANDED_OVER];

impl Scenario {
    fn new(class: &'static str, node: Worker, objects: impl IntoIterator<Item = Value>) -> Self {
        Self { class, release: "4.18", nodes: vec![node], objects: objects.into_iter().collect(), effects: Vec::new() }
    }

    /// The node fails on its way to the render that adds `60-app`.
    fn in_update(class: &'static str, reason: &str) -> Self {
        Self::new(class, Worker::updating(0, "11:00").failing(reason), [workers(new())])
    }

    /// The node fails, and has no update to make.
    fn at_rest(class: &'static str, reason: &str) -> Self {
        Self::new(class, Worker::on(0, new()).failing(reason), [workers(new())])
    }

    /// The node and its pool are well, and another object is not.
    fn beside_pool(class: &'static str, objects: impl IntoIterator<Item = Value>) -> Self {
        Self::new(class, Worker::on(0, new()), [workers(new())].into_iter().chain(objects))
    }

    fn with(mut self, object: Value) -> Self {
        self.objects.push(object);
        self
    }

    fn changing(self, effects: impl IntoIterator<Item = (&'static str, &'static str)>) -> Self {
        Self { effects: effects.into_iter().collect(), ..self }
    }

    pub fn dump(&self) -> Sandbox {
        dump(self.nodes.clone(), self.objects.clone())
    }
}

fn owned_by(mut object: Value, owner: &Value) -> Value {
    object["metadata"]["ownerReferences"] =
        json!([{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "name": name(owner), "uid": "a"}]);
    object
}

fn eviction(namespace: &str, pod: &str, cause: &str) -> String {
    format!("error when evicting pods/\"{pod}\" -n \"{namespace}\": {cause}")
}

fn unrendered(message: &str) -> Value {
    with_condition(
        workers(new()),
        "RenderDegraded",
        "True",
        &format!("Failed to render configuration for pool worker: {message}"),
    )
}

fn custom_pool(name: &str, labels: Value) -> Value {
    let mut pool = workers(new());
    pool["metadata"]["name"] = name.into();
    pool["spec"]["nodeSelector"] = json!({"matchLabels": labels});
    pool
}

/// The node matches the pool `infra` by its role, and the pool `other` by `labels`.
fn in_two_pools(labels: Value) -> Scenario {
    let mut node = Worker::on(0, new());
    let infra = json!({"node-role.kubernetes.io/infra": ""});
    for (key, value) in infra.as_object().unwrap().iter().chain(labels.as_object().unwrap()) {
        node.0["metadata"]["labels"][key] = value.clone();
    }
    Scenario::new("pool-conflict", node, [workers(new()), custom_pool("infra", infra), custom_pool("other", labels)])
}

fn scenarios_on_a_node() -> Vec<Scenario> {
    let image = |digit: &str| format!("example.com/os@sha256:{}", digit.repeat(64));
    let rebase = |cause: &str| {
        format!("failed to update OS to {0} : error running rpm-ostree rebase {0}: error: {cause}", image("1"))
    };
    let mismatch = format!("expected target osImageURL \"{}\", have \"{}\"", image("1"), image("2"));
    let custom = LaterUpdate::adding([setting("70-image", "osImageURL", json!("example.com/custom:1"))]);
    let bad_image = |class, cause: &str| {
        let node = custom.node().failing(&format!("failed to update OS to example.com/custom:1 : error: {cause}"));
        Scenario::new(class, node, custom.objects.clone()).changing([("machineconfig 70-image", EDITED), HANDED_OVER])
    };
    let half_applied = Worker::on(0, new()).with("desiredConfig", old()).cordoned("11:00").failing(&format!(
        "unexpected on-disk state validating against {}: missing expected kernel arguments: [quiet]",
        new()
    ));
    let withdrawn = Worker::updating(0, "11:00").failing("error enabling units: Unit file app.service does not exist.");
    vec![
        Scenario::at_rest("disk-drift", "content mismatch for file \"/var/lib/kubelet/config.json\""),
        Scenario::at_rest("file-missing", "could not stat file \"/etc/chrony.conf\""),
        Scenario::at_rest("mode-drift", "mode mismatch for file: \"/etc/chrony.conf\"; expected: -rw-r--r--/420/0644"),
        Scenario::at_rest("unit-drift", "unit \"app.service\" expected enabled=true, but systemd reports \"masked\""),
        Scenario::at_rest("os-image-mismatch", &mismatch).changing([("node w0", "\"unschedulable\": true")]),
        Scenario::in_update("finalize-failed", &format!("{mismatch}; possible root cause: error: no policy")),
        Scenario::in_update("kargs-missing", "missing expected kernel arguments: [nosmt=force]"),
        Scenario::new("kargs-missing", half_applied, [workers(old())]),
        Scenario::in_update("kargs-update", "error running rpm-ostree kargs --delete=a=1: error: No key 'a' found"),
        Scenario::in_update("kargs-update", "error running rpm-ostree kargs --append=quiet: error: refused")
            .changing(CORRECTS_APP),
        Scenario::in_update("os-update", &rebase("manifest unknown")),
        bad_image("os-update", "manifest unknown"),
        bad_image("os-rebase", "Target image does not have ostree.bootable label"),
        Scenario::in_update("os-rebase", &rebase("Old and new refs are equal")),
        Scenario::in_update("image-policy", &rebase("Source image rejected")),
        Scenario::in_update("os-packages", &rebase("Packages not found: htop")),
        Scenario::in_update("extension", "error running rpm-ostree update --install usbguard: error")
            .changing(CORRECTS_APP),
        Scenario::in_update("rpm-ostree-down", "error: Transaction in progress"),
        Scenario::in_update("disk-full", "write /var/a: no space left on device"),
        Scenario::in_update("file-write", "open /opt/app/.a.conf123456: read-only file system").changing(CORRECTS_APP),
        Scenario::in_update("file-owner", "failed to retrieve file ownership for file \"/opt/app/a.conf\"")
            .changing(CORRECTS_APP),
        Scenario::in_update("unit-enable", "error enabling units: Unit file app.service does not exist.")
            .changing(CORRECTS_APP),
        Scenario::new("unit-enable", withdrawn, [workers(old())]).changing([("node w0", BACK_AT_OLD.as_str())]),
        Scenario::in_update("service-reload", "could not apply update: reloading crio failed").changing(CORRECTS_APP),
        Scenario::in_update("reboot-failed", "reboot command failed"),
        Scenario::in_update("api-error", "error setting node's state to Working"),
        Scenario::in_update("unclassified", "something new"),
    ]
}

fn scenarios_in_the_cluster() -> Vec<Scenario> {
    let mut budget = object("policy/v1", "PodDisruptionBudget", "web", json!({"minAvailable": 1}));
    budget["metadata"]["namespace"] = "shop".into();
    let image_config = object("config.openshift.io/v1", "Image", "cluster", json!({}));
    let registries = owned_by(for_workers(machine_config("99-worker-generated-registries", json!({}))), &image_config);
    let stale = unrendered("Ignoring MC 99-worker-generated-registries generated by older version a");
    let fips = for_workers(setting("99-fips", "fips", json!(true)));
    let relative = for_workers(with_files("70-bad", [file("etc/relative", "a")]));
    let kubelet = operator_object("KubeletConfig", "pods", json!({}));
    let no_pool = "Error: could not find any MachineConfigPool set for KubeletConfig";
    let settings = object("operator.openshift.io/v1", "MachineConfiguration", "cluster", json!({}));
    let node_status = operator_object("MachineConfigNode", "w0", json!({}));
    let progressing = reporting(cluster_operator(), "Progressing", "True", "", "");
    let mut paused_masters = pool(new(), new());
    paused_masters["spec"]["paused"] = true.into();
    let mut cordoned = Scenario::new("node-cordoned", Worker::on(0, new()).cordoned("10:00"), [workers(new())]);
    cordoned.nodes.push(Worker::on(1, old()));
    let mut down = Scenario::new("node-not-ready", Worker::updating(0, "11:00").down("11:20"), [workers(new())]);
    down.nodes.push(Worker::on(1, new()));
    let done = || Worker::on(0, new());
    vec![
        Scenario::in_update("drain", "failed to drain node"),
        Scenario::in_update("drain", &eviction("shop", "web-0", "timeout"))
            .with(budget)
            .changing([("pdb web -n shop", EDITED)]),
        Scenario::in_update("drain", &eviction("openshift-etcd", "etcd-guard-a", "timeout")),
        Scenario::in_update("drain", "error when evicting pod \"web-0\": timeout"),
        Scenario::in_update("drain-webhook", &eviction("shop", "web-0", "failed calling webhook \"a\"")),
        Scenario::in_update(
            "drain-terminating",
            "error when waiting for pod \"web-0\" in namespace \"shop\" to terminate",
        ),
        down.changing([("mcp worker", "\"paused\": true"), HANDED_OVER]),
        Scenario::new("node-not-ready", done().down("10:00"), [workers(new())]),
        cordoned.changing([("node --field-selector spec.unschedulable=false", "w0")]),
        in_two_pools(json!({"kubernetes.io/os": "linux", "disk": "ssd"}))
            .changing([("node -l !disk,kubernetes.io/os", "w0")]),
        in_two_pools(json!({"kubernetes.io/arch": "arm64"})).changing([("mcp other", EDITED), ("node w0", "arm64")]),
        Scenario::new("irreconcilable", done(), [unrendered("detected change to FIPS flag"), fips])
            .changing([("machineconfig 99-fips", EDITED)]),
        Scenario::new("irreconcilable", done(), [unrendered("is not reconcilable: user core may not be deleted")]),
        Scenario::new("render-degraded", done(), [unrendered("invalid"), relative])
            .changing([("machineconfig 70-bad", EDITED)]),
        Scenario::new("stale-source", done(), [stale.clone(), registries, image_config])
            .changing([("images.config.openshift.io cluster", EDITED)]),
        Scenario::new("stale-source", done(), [stale]),
        Scenario::beside_pool("image-build", [os_config("b"), os_build("b", new(), "Failed")])
            .changing([("machineosconfig layered", "/rebuild")]),
        Scenario::new("image-build", done(), [with_condition(workers(new()), "BuildFailed", "True", "it failed")]),
        Scenario::beside_pool(
            "pinned-images",
            [reporting(node_status, "PinnedImageSetsDegraded", "True", "", "no space")],
        ),
        Scenario::beside_pool("input-refused", [reporting(kubelet, "Failure", "False", "", no_pool)])
            .changing([("kubeletconfig pods", EDITED)]),
        Scenario::beside_pool("boot-image-update", [reporting(settings, "BootImageUpdateDegraded", "True", "", "a")])
            .changing([("machineconfiguration cluster", EDITED)]),
        Scenario::beside_pool(
            "failing-condition",
            [reporting(
                operator_object("ControllerConfig", "a", json!({})),
                "TemplateControllerFailing",
                "True",
                "",
                "a",
            )],
        ),
        Scenario::beside_pool("operator-stalled", [progressing.clone()]),
        Scenario::beside_pool("paused", [progressing, paused_masters]).changing([("mcp master", "\"paused\": false")]),
    ]
}

/// The scenarios whose fix is not the usual one of their class.
fn scenarios_with_special_fixes() -> Vec<Scenario> {
    let runc = with_files(
        "00-override-worker-generated-crio-default-container-runtime",
        [file("/etc/crio/crio.conf.d/01-ctrcfg-defaultRuntime", "[crio.runtime]\ndefault_runtime = \"runc\"\n")],
    );
    let upgrade = LaterUpdate::adding([runc, setting("70-image", "osImageURL", json!("example.com/os:2"))]);
    let mut without_runc = Scenario::new("node-not-ready", upgrade.node().down("11:20"), upgrade.objects);
    without_runc.nodes.push(Worker::on(1, new()));
    without_runc.release = "4.20.0-okd-scos.0";

    let volatile = LaterUpdate::adding([with_files("70-run", [file("/run/a", "a")])]);
    let reason =
        format!("unexpected on-disk state validating against {}: could not stat file \"/run/a\"", volatile.target);
    let vanished = Scenario::new("file-missing", volatile.node().failing(&reason), volatile.objects);

    let proxy = object("config.openshift.io/v1", "Proxy", "cluster", json!({"httpsProxy": "http://proxy.example.org"}));
    let direct =
        "error running rpm-ostree rebase a: Get \"https://example.com/v2/\": dial tcp 192.0.2.1:443: i/o timeout";
    let mut labelled = Scenario::at_rest("pool-conflict", "node w0 has both master role and custom role infra");
    labelled.nodes[0].0["metadata"]["labels"]["node-role.kubernetes.io/infra"] = "".into();
    vec![
        without_runc.changing([("mcp worker", "\"paused\": true"), HANDED_OVER]),
        vanished.changing([("machineconfig 70-run", EDITED), HANDED_OVER]),
        Scenario::in_update("os-update", direct).with(proxy),
        labelled.changing([("node -l !node-role.kubernetes.io/infra", "w0")]),
    ]
}

/// Returns at least one scenario for each class of trouble, and one for each kind of fix that a class has.
pub fn scenarios() -> Vec<Scenario> {
    [scenarios_on_a_node(), scenarios_in_the_cluster(), scenarios_with_special_fixes()].into_iter().flatten().collect()
}

pub fn commands_of(incident: &Value) -> Vec<String> {
    incident["fix"]["commands"].as_array().unwrap().iter().map(|command| command.as_str().unwrap().to_owned()).collect()
}

/// The commands of all fixes, for one node for each known message. `prepare` gives the state of the nodes.
fn fixes_of_known_messages(prepare: impl Fn(usize) -> Worker) -> Vec<(String, String)> {
    let vectors = super::messages::vectors().into_iter().enumerate();
    let nodes = vectors.map(|(number, vector)| prepare(number).failing(vector["text"].as_str().unwrap()));
    let report = explained(&dump(nodes, [workers(new())]), "-o json").exits(1).json();
    let incidents = report["incidents"].as_array().unwrap();
    assert!(incidents.len() > 25);
    incidents.iter().map(|own| (own["class"].as_str().unwrap().to_owned(), commands_of(own).join("\n"))).collect()
}

#[test]
fn no_fix_needs_a_way_onto_the_node_that_is_closed() {
    for (class, commands) in fixes_of_known_messages(|number| Worker::updating(number, "11:00").down("11:10")) {
        let uses_kubelet =
            ["oc debug", " exec ", "logs -c machine-config-daemon"].iter().any(|way| commands.contains(way));
        assert!(!uses_kubelet, "{class}: {commands}");
    }
    for (class, commands) in fixes_of_known_messages(|number| Worker::updating(number, "11:00")) {
        let cannot_start_pod = ["os-update", "image-policy", "disk-full"].contains(&class.as_str());
        assert!(!cannot_start_pod || !commands.contains("oc debug"), "{class}: {commands}");
    }
}

#[test]
fn every_fix_is_valid_shell_and_takes_no_data_from_the_dump() {
    let fixes = fixes_of_known_messages(|number| Worker::updating(number, "11:00"));
    for (class, commands) in &fixes {
        assert!(!commands.contains("left out"), "{class}: {commands}");
        assert!(commands.lines().all(|line| !line.contains("extract") || line.contains("--cluster &&")), "{commands}");
        let corrects_render = commands.contains("edit machineconfig");
        assert!(
            !corrects_render || commands.contains("desiredConfig") || class == "render-degraded",
            "{class}: {commands}"
        );
    }
    let script: Vec<&str> = fixes.iter().map(|(_, commands)| commands.as_str()).collect();
    CommandOutput::capture(Sandbox::new().command("sh").args(["-n", "-c", &script.join("\n")])).exits(0);
}

fn fix_of_pasted(message: &str, flags: &str) -> Value {
    Sandbox::new().pipe(message.as_bytes(), &format!("explain - -o json {flags}")).incident()["fix"].clone()
}

#[test]
fn nobody_is_told_to_scale_or_unprotect_a_pod_that_is_not_theirs() {
    for (namespace, pod, is_theirs) in [
        ("shop", "web-guard-0", true),
        ("openshift-kube-scheduler", "openshift-kube-scheduler-guard-a", false),
        ("openshift-kube-controller-manager", "kube-controller-manager-guard-a", false),
        ("openshift-machine-config-operator", "etcd-quorum-guard-a", false),
        ("openshift-ingress", "router-default-a", false),
        ("rook-ceph", "rook-ceph-osd-0-a", false),
        ("shop", "virt-launcher-db-a", false),
    ] {
        let fix = fix_of_pasted(&eviction(namespace, pod, "global timeout reached"), "");
        assert_eq!(fix["action"].as_str().unwrap().contains("more replicas"), is_theirs, "{pod}");
    }
}

#[test]
fn only_a_label_that_sets_a_pool_apart_is_removed() {
    for (labels, removed) in [
        (
            json!({"kubernetes.io/os": "linux", "node-role.kubernetes.io/other": "", "a": "b"}),
            Some("node-role.kubernetes.io/other-"),
        ),
        (json!({"node-role.kubernetes.io/worker": "", "zone": "a"}), Some("zone-")),
        (json!({"node-role.kubernetes.io/infra": "", "topology.kubernetes.io/zone": "a"}), None),
    ] {
        let incident = explained(&in_two_pools(labels).dump(), "-o json").incident();
        let expected = removed.map_or("oc edit mcp other".to_owned(), |label| format!("oc label node w0 {label}"));
        assert_eq!(commands_of(&incident), [expected]);
    }
}

#[test]
fn a_generated_source_is_corrected_in_the_object_that_it_comes_from() {
    let profile = object("performance.openshift.io/v2", "PerformanceProfile", "fast", json!({}));
    let kubelet = owned_by(operator_object("KubeletConfig", "performance-fast", json!({})), &profile);
    let sandbox = Scenario::beside_pool("", [profile, reporting(kubelet, "Failure", "False", "", "Error: a")]).dump();
    let incident = explained(&sandbox, "-o json").incident();
    assert_eq!(column(&incident["culprits"], "name"), ["performance-fast"]);
    assert_eq!(commands_of(&incident), ["oc edit performanceprofile.performance.openshift.io fast"]);
}

#[test]
fn no_mask_placeholder_or_flag_from_an_input_gets_into_a_command() {
    let missing = |argument: &str| format!("missing expected kernel arguments: [{argument}]");
    for message in [missing("rd.iscsi.password=CANARY"), missing("password=a'b"), missing("ip=x-ipv4-0000000001-x")] {
        assert!(!fix_of_pasted(&message, "")["commands"].to_string().contains("kargs"), "{message}");
    }
    let shown = fix_of_pasted(&missing("rd.iscsi.password=CANARY"), "--show-secrets");
    assert!(shown["commands"].to_string().contains("password=CANARY' --reboot"));
    let cordoned = fix_of_pasted("node --all is reporting Unschedulable", "");
    assert_eq!(cordoned["commands"], json!(["oc adm uncordon NAME"]));
}
