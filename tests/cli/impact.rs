//! Node impact and meaning, as `diff` gives them.

use serde_json::{Value, json};

use crate::support::objects::{TRUST_BUNDLE, file, list, machine_config, object, with_files};
use crate::support::{CommandOutput, Sandbox, certificate};

const PULL_SECRET: &str = "/var/lib/kubelet/config.json";
const REGISTRIES: &str = "/etc/containers/registries.conf";

fn diff(old: &Value, new: &Value, flags: &str) -> CommandOutput {
    Sandbox::new()
        .write_json("old.json", old)
        .write_json("new.json", new)
        .run(&format!("diff old.json new.json {flags}"))
}

fn holding(files: &[(&str, &str)]) -> Value {
    with_files("a", files.iter().map(|(path, text)| file(path, text)))
}

#[test]
fn where_the_variants_of_a_release_disagree_the_worst_counts() {
    let [old, new] = ["root-ca", "proxy-ca"].map(|name| holding(&[(TRUST_BUNDLE, &certificate(name))]));
    diff(&old, &new, "--release 4.14 --fail-on reboot").exits(0).says("impact: restart");
    diff(&old, &new, "--release 4.14.1 --fail-on reboot").exits(1).says("impact: reboot").warns("4.14-early");
    assert!(!diff(&old, &new, "--release 4.16.1 --fail-on reboot").exits(0).stderr.contains("depends"));
}

#[test]
fn a_gate_is_in_doubt_only_if_what_is_redacted_could_trip_it() {
    for (redacted, changed, threshold, code) in [
        (PULL_SECRET, "/etc/a", "reboot", 1),
        (PULL_SECRET, REGISTRIES, "reload", 1),
        (PULL_SECRET, REGISTRIES, "drain", 0),
        (REGISTRIES, PULL_SECRET, "drain", 3),
        (REGISTRIES, PULL_SECRET, "reboot", 0),
        ("/etc/a", REGISTRIES, "reload", 1),
        ("/etc/a", REGISTRIES, "reboot", 3),
        ("/etc/a", REGISTRIES, "irreconcilable", 0),
    ] {
        let [old, new] = ["#a", "#b"].map(|text| holding(&[(redacted, "REDACTED"), (changed, text)]));
        let output = diff(&old, &new, &format!("--release 4.18 --fail-on {threshold}"));
        assert_eq!(output.code, code, "{redacted} redacted, {changed} changed, {threshold}\n{}", output.stdout);
    }
}

#[test]
fn stripped_files_are_not_taken_for_removed() {
    let stripped = machine_config("a", json!({"storage": {"files": null}, "passwd": {"users": null}}));
    diff(&holding(&[("/etc/a", "a")]), &stripped, "--release 4.18 --fail-on reboot").exits(3);
    let empty = machine_config("a", json!({"storage": {"files": null}}));
    diff(&holding(&[("/etc/a", "a")]), &empty, "--release 4.18 --fail-on reboot").exits(1);
}

#[test]
fn the_pool_of_two_renders_may_be_layered() {
    let sandbox = Sandbox::new();
    for name in ["a", "b"] {
        let render = with_files(&format!("rendered-master-{}", name.repeat(32)), [file(PULL_SECRET, name)]);
        sandbox.write_json(&format!("{name}.json"), &render);
    }
    let spec = json!({"machineConfigPool": {"name": "master"}});
    sandbox.write_json("os.json", &object("machineconfiguration.openshift.io/v1", "MachineOSConfig", "master", spec));
    sandbox.run("diff a.json b.json --release 4.19 --fail-on reboot").exits(0);
    sandbox.run("diff a.json b.json --release 4.19 --fail-on reboot --in os.json").exits(1).says("builds the image");
}

#[test]
fn the_meaning_is_the_same_only_when_it_is() {
    let (leaf, root, other) = (certificate("server"), certificate("root-ca"), certificate("proxy-ca"));
    let (chain, reversed) = (format!("{leaf}{root}"), format!("{root}{leaf}"));
    let (roots, swapped) = (format!("{other}{root}"), format!("{root}{other}"));
    let unit = "/etc/systemd/system/a.socket";
    for (path, old, new, is_same) in [
        ("/etc/a.network", "[Route]\nA=1\nB=2\n[Route]\nA=3\n", "[Route]\nA=1\n[Route]\nA=3\nB=2\n", false),
        ("/etc/systemd/network/a.network.d/a.conf", "[R]\nA=1\nB=2\n[R]\n", "[R]\nA=1\n[R]\nB=2\n", false),
        (
            "/etc/NetworkManager/conf.d/a.conf",
            "[connection-a]\nb=1\n[connection-c]\nb=2\n",
            "[connection-c]\nb=2\n[connection-a]\nb=1\n",
            false,
        ),
        ("/etc/NetworkManager/conf.d/a.conf", "[a]\nb=1\n[c]\nb=2\n", "[c]\nb=2\n[a]\nb = 1\n", true),
        ("/etc/a.conf", "[a]\nb=1\n[c]\nb=2\n", "[c]\nb=2\n[a]\nb = 1\n", false),
        ("/etc/sysconfig/a", "A=1\nB=$A\n", "B=$A\nA=1\n", false),
        ("/etc/sysconfig/a", "A=1\nB='$A'\n", "B='$A'\nA=1\n", true),
        ("/etc/sysconfig/a", "A=\"1;2\"\n", "A=1;2\n", false),
        ("/etc/sysconfig/a", "A=1\nB=2\n", "A=1\r\nB=2\r\n", false),
        ("/etc/sysconfig/a", "A=2\n", "A=\"2\"\n", true),
        ("/etc/a", "server=1\nserver=2\n", "server=2\n", false),
        (unit, "[Socket]\nListenStream=1\nListenDatagram=2\n", "[Socket]\nListenDatagram=2\nListenStream=1\n", false),
        (unit, "[Unit]\nConditionHost=\nConditionUser=a\n", "[Unit]\nConditionUser=a\nConditionHost=\n", false),
        (unit, "[Unit]\nConditionHost=b\nConditionUser=a\n", "[Unit]\nConditionUser=a\nConditionHost=b\n", true),
        (unit, "[Socket]\nWorkingDirectory=/a b\n", "[Socket]\nWorkingDirectory=/a  b\n", false),
        (unit, "[Unit]\nAfter=a b\n", "[Unit]\nAfter=a  b\n", true),
        ("/etc/tls.crt", &chain, &reversed, false),
        ("/etc/tls.crt", &roots, &swapped, true),
        (TRUST_BUNDLE, &chain, &reversed, true),
    ] {
        let report = diff(&holding(&[(path, old)]), &holding(&[(path, new)]), "-o json").exits(1).json();
        assert_eq!(report["changes"][0]["semantic"], !is_same, "{path}: {new}");
    }
}

#[test]
fn an_empty_custom_clevis_renders_on_4_13_as_on_4_12() {
    let volume = json!({"name": "a", "device": "/dev/a", "clevis": {"custom": {}}});
    let source = [machine_config("a", json!({"storage": {"luks": [volume]}}))];
    let [older, newer] = ["4.12", "4.13"].map(|release| crate::support::objects::render(&source, release));
    assert!(newer["spec"]["config"]["storage"]["luks"][0]["clevis"]["custom"].is_object());
    assert_eq!(older["metadata"]["name"], newer["metadata"]["name"]);
}

#[test]
fn an_empty_list_or_mirror_set_still_rewrites_registries_conf() {
    let image = |sources| object("config.openshift.io/v1", "Image", "cluster", json!({"registrySources": sources}));
    let set = object("config.openshift.io/v1", "ImageDigestMirrorSet", "a", json!({}));
    for (input, is_written) in [
        (image(json!({"insecureRegistries": []})), true),
        (set, true),
        (image(json!({"blockedRegistries": []})), false),
    ] {
        let input = list([holding(&[("/etc/a", "a")]), input]).to_string();
        let output = Sandbox::new().pipe(input.as_bytes(), "render - --pool master --release 4.18");
        assert_eq!(output.exits(0).stdout.contains(REGISTRIES), is_written, "{input}");
    }
}
