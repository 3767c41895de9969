//! Each trouble names who is behind it, and a fix with the real names.

use serde_json::json;

use super::cluster::*;
use crate::support::column;
use crate::support::objects::*;

#[test]
fn the_source_of_what_a_message_names_is_the_culprit() {
    #[rustfmt::skip]
    let cases = [
        (format!("unexpected on-disk state validating against {}: content mismatch for file \"/etc/chrony.conf\"", old()), "00-worker", format!("mclens extract {} --in dump", old())),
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
fn the_fix_for_drift_gives_the_exact_bytes_of_a_secret() {
    let path = "/var/lib/kubelet/config.json";
    let sandbox =
        dump([Worker::on(0, new()).failing(&format!("content mismatch for file \"{path}\""))], [workers(new())]);
    let commands = explained(&sandbox, "-o json").keeps_secrets().incident()["fix"]["commands"].clone();
    sandbox.run(commands[0].as_str().unwrap().strip_prefix("mclens ").unwrap()).exits(0);
    let (_, restored) = commands[2].as_str().unwrap().rsplit_once('<').unwrap();
    assert!(sandbox.read(restored).contains("CANARY"));
}

#[test]
fn each_os_digest_is_traced_to_its_renders() {
    let [wanted, booted] = ["1", "2"].map(|digit| format!("example.com/os@sha256:{}", digit.repeat(64)));
    let node = Worker::on(0, new()).failing(&format!("expected target osImageURL \"{wanted}\", have \"{booted}\""));
    explained(&dump([node.clone()], [workers(new())]), "")
        .says(&format!("is wanted, and is that of {} and {}", old(), new()))
        .says("no render at hand");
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
