//! Each trouble names who is behind it, and a fix with the real names.

use serde_json::{Value, json};

use super::cluster::*;
use crate::support::column;
use crate::support::objects::*;

#[test]
fn the_source_of_what_a_message_names_is_the_culprit() {
    #[rustfmt::skip]
    let cases = [
        (format!("unexpected on-disk state validating against {}: content mismatch for file \"/etc/chrony.conf\"", old()), "00-worker", format!("mclens extract {} --to mclens-restore --force --cluster &&", old())),
        ("could not stat file \"/etc/systemd/system/app.service.d/10-a.conf\": lstat".to_owned(), "60-app", "install -D -m 0644".to_owned()),
        ("failed to create directory \"/opt/app\": mkdir /opt/app: not a directory".to_owned(), "60-app", "oc edit machineconfig 60-app".to_owned()),
        ("error enabling units: Unit file app.service does not exist.".to_owned(), "60-app", "oc annotate node w0".to_owned()),
        ("missing expected kernel arguments: [nosmt=force]".to_owned(), "60-app", "kargs '--append-if-missing=nosmt=force'".to_owned()),
        ("error running rpm-ostree update --install usbguard: error: Packages not found: usbguard".to_owned(), "60-app", "oc edit machineconfig 60-app".to_owned()),
    ];
    for (reason, source, command) in cases {
        let sandbox = dump([Worker::updating(0, "11:00").failing(&reason)], [workers(new())]);
        let incident = explained(&sandbox, "-o json").incident();
        assert_eq!(column(&incident["culprits"], "name"), [source], "{reason}");
        assert!(incident["culprits"][0]["place"].as_str().unwrap().starts_with("dump/all.json:"));
        assert!(incident["fix"]["commands"].to_string().contains(&command), "{}", incident["fix"]);
    }
}

#[test]
fn each_os_digest_is_traced_to_its_renders() {
    let [wanted, booted] = ["1", "2"].map(|digit| format!("example.com/os@sha256:{}", digit.repeat(64)));
    let node = Worker::on(0, new()).failing(&format!("expected target osImageURL \"{wanted}\", have \"{booted}\""));
    explained(&dump([node.clone()], [workers(new())]), "")
        .says(&format!("is wanted, and is that of {} and {}", old(), new()))
        .says("no render in the inputs");
    let unfinalized = node.with("ostree-finalize-staged-failure", "error: Installing kernel: No space left on device");
    assert_eq!(explained(&dump([unfinalized], [workers(new())]), "-o json").incident()["class"], "disk-full");
}

#[test]
fn the_source_that_the_renderer_refuses_is_named_with_its_line() {
    let pool = with_condition(
        workers(new()),
        "RenderDegraded",
        "True",
        "Failed to render configuration for pool worker: parsing Ignition config failed",
    );
    let sandbox = dump([Worker::on(0, new())], [pool, for_workers(with_files("70-bad", [file("etc/relative", "a")]))]);
    let culprit = &explained(&sandbox, "-o json").incident()["culprits"][0];
    let line: usize = culprit["place"].as_str().unwrap().rsplit(':').next().unwrap().parse().unwrap();
    assert_eq!(culprit["name"], "70-bad");
    assert!(sandbox.read("dump/all.json").lines().nth(line - 1).unwrap().contains("etc/relative"));
}

#[test]
fn a_node_that_heads_for_a_withdrawn_render_is_pointed_at_the_target() {
    let node = Worker::updating(0, "11:00").failing("error enabling units: Unit file app.service does not exist.");
    let incident = explained(&dump([node], [workers(old())]), "-o json").incident();
    assert_eq!(incident["update"]["to"], new());
    assert!(incident["fix"]["commands"].to_string().contains(&format!("desiredConfig={}", old())));
}

#[test]
fn advice_minds_etcd_on_the_control_plane_and_only_there() {
    let node = Worker::on(0, new()).failing("missing expected kernel arguments: [quiet]");
    let mut master = node.clone();
    master.0["metadata"]["labels"]["node-role.kubernetes.io/control-plane"] = json!("");
    for (node, is_member) in [(node, false), (master, true)] {
        assert_eq!(explained(&dump([node], [workers(new())]), "").stdout.contains("etcd"), is_member);
    }
}

fn names(incident: &Value, list: &str) -> Vec<String> {
    column(&incident[list], "name").into_iter().map(str::to_owned).collect()
}

#[test]
fn a_source_is_blamed_only_if_the_failing_update_changes_what_it_sets() {
    let update = LaterUpdate::adding([with_files("70-motd", [file("/etc/motd", "a")])]);
    for (reason, culprits, unchanged) in [
        ("open /etc/.motd123456: operation not permitted", vec!["70-motd"], vec![]),
        ("open /opt/app/.a.conf123456: operation not permitted", vec![], vec!["60-app"]),
        ("failed to retrieve file ownership for file \"/opt/app/a.conf\"", vec![], vec!["60-app"]),
        ("error enabling units: Unit file app.service does not exist.", vec![], vec!["60-app"]),
        ("error running rpm-ostree update: error: Packages not found: usbguard", vec![], vec!["60-app"]),
        ("could not apply update: reloading crio configuration failed", vec!["70-motd"], vec![]),
    ] {
        let incident = explained(&dump([update.node().failing(reason)], update.objects.clone()), "-o json").incident();
        assert_eq!(names(&incident, "culprits"), culprits, "{reason}");
        assert_eq!(names(&incident, "unchangedSources"), unchanged, "{reason}");
    }
}

#[test]
fn the_source_of_a_drifted_file_is_involved_and_not_blamed() {
    let sandbox =
        dump([Worker::on(0, new()).failing("content mismatch for file \"/etc/chrony.conf\"")], [workers(new())]);
    assert_eq!(explained(&sandbox, "-o json").incident()["culprits"][0]["isCause"], false);
    assert!(!explained(&sandbox, "").says("Involved: MachineConfig 00-worker").stdout.contains("Culprit"));
}

#[test]
fn of_two_sources_of_a_list_only_the_one_with_the_new_item_is_blamed() {
    let disk = |name, device| for_workers(machine_config(name, json!({"storage": {"disks": [{"device": device}]}})));
    let (since_install, added) = (disk("90-root", "/dev/sda"), disk("70-data", "/dev/sdb"));
    let installed = LaterUpdate::adding([since_install]);
    let message = format!(
        "Failed to render configuration for pool worker: reconciliation failed between current config \"{}\" and base \
         config \"90-root\": ignition disks section contains changes",
        installed.target
    );
    let pool = with_condition(workers(&installed.target), "RenderDegraded", "True", &message);
    let others = [pool, added].into_iter().chain(installed.objects[1..].iter().cloned());
    let incident = explained(&dump([Worker::on(0, &installed.target)], others), "-o json").incident();
    assert_eq!(names(&incident, "culprits"), ["70-data"]);
    assert_eq!(names(&incident, "unchangedSources"), ["90-root"]);
}

#[test]
fn a_deleted_source_is_the_culprit_of_the_change_that_undoes_it() {
    let installed =
        LaterUpdate::adding([machine_config("90-root", json!({"storage": {"disks": [{"device": "/dev/sda"}]}}))]);
    let mut pool = workers(new());
    pool["status"]["configuration"]["source"] = json!([{"name": "00-worker"}, {"name": "60-app"}, {"name": "90-root"}]);
    let node = Worker::on(0, &installed.target).with("desiredConfig", new()).with("state", "Unreconcilable");
    let node = node.with("reason", "ignition disks section contains changes");
    let output = explained(&dump([node], [pool, installed.objects[1].clone()]), "");
    output.says("Culprit: MachineConfig 90-root was deleted").says("create it again");
    assert!(!output.stdout.contains("oc edit"));
}

#[test]
fn a_package_is_called_layered_by_hand_only_if_no_extension_brings_it() {
    let image = format!("example.com/custom@sha256:{}", "2".repeat(64));
    let update = LaterUpdate::adding([
        setting("70-ipsec", "extensions", json!(["ipsec"])),
        setting("80-image", "osImageURL", json!(image)),
    ]);
    for (package, culprits) in
        [("usbguard", vec!["60-app"]), ("libreswan-4.12-1.el9", vec!["70-ipsec"]), ("usbguard-tools", vec![])]
    {
        let node = update.node().failing(&format!("error running rpm-ostree rebase a: Packages not found: {package}"));
        let incident = explained(&dump([node], update.objects.clone()), "-o json").incident();
        assert_eq!(names(&incident, "culprits"), culprits, "{package}");
        assert_eq!(incident["fix"]["commands"].to_string().contains("uninstall"), culprits.is_empty(), "{package}");
    }
}

#[test]
fn what_the_waiting_update_removes_is_not_put_back() {
    for (reason, is_removed) in [
        ("missing expected kernel arguments: [nosmt=force]", true),
        ("could not stat file \"/opt/app/a.conf\"", true),
        ("could not stat file \"/etc/chrony.conf\"", false),
    ] {
        let node = Worker::on(0, new()).with("desiredConfig", old()).cordoned("11:00");
        let node = node.failing(&format!("unexpected on-disk state validating against {}: {reason}", new()));
        let commands = explained(&dump([node], [workers(old())]), "-o json").incident()["fix"]["commands"].to_string();
        assert_eq!(commands.contains("machine-config-daemon-force"), is_removed, "{commands}");
        assert_eq!(commands.contains("--append") || commands.contains("extract"), !is_removed, "{commands}");
    }
}

#[test]
fn the_proxy_is_named_only_for_a_pull_that_it_had_a_part_in() {
    let direct = "dial tcp 192.0.2.1:443: i/o timeout";
    for (no_proxy, error, says, is_named) in [
        (".svc", "proxyconnect tcp: dial tcp 192.0.2.9:3128: i/o timeout", "cannot get through the proxy", true),
        (".svc,192.0.2.0/24", direct, "without the proxy", false),
        (".svc,.example.com", direct, "exempts the registry", true),
        (".svc", "manifest unknown", "lacks the image", false),
    ] {
        let mut proxy = object("config.openshift.io/v1", "Proxy", "cluster", json!({}));
        proxy["status"] = json!({"httpsProxy": "http://proxy.example.org:3128", "noProxy": no_proxy});
        let reason = format!("error running rpm-ostree rebase a: Get \"https://registry.example.com/v2/\": {error}");
        let output = explained(&dump([Worker::updating(0, "11:00").failing(&reason)], [workers(new()), proxy]), "");
        assert_eq!(output.says(says).stdout.contains("Proxy cluster"), is_named, "{}", output.stdout);
    }
}
