//! A node's files against its config.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::{Value, json};

use crate::corpus::corpus;
use crate::support::objects::*;
use crate::support::{CommandOutput, Sandbox, column};
use crate::triage::cluster::{Worker, dump, explained, new, workers};

const UNITS: &str = "etc/systemd/system";
const CURRENT: &str = "etc/machine-config-daemon/currentconfig";
const SERVICE: &str = "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n";

fn chmod(sandbox: &Sandbox, path: &str, mode: u32) {
    fs::set_permissions(sandbox.path(path), fs::Permissions::from_mode(mode)).unwrap();
}

fn put(sandbox: &Sandbox, path: &str, content: &str) {
    chmod(sandbox.write(path, content), path, 0o644);
}

fn link(sandbox: &Sandbox, path: &str, target: &str) {
    fs::create_dir_all(sandbox.path(path).parent().unwrap()).unwrap();
    symlink(target, sandbox.path(path)).unwrap();
}

fn targets(output: &CommandOutput) -> Vec<String> {
    let report = output.json();
    let of_change = |change: &Value| {
        change["alsoIn"].as_array().into_iter().flatten().chain([&change["target"]]).cloned().collect::<Vec<_>>()
    };
    let mut all: Vec<String> = report["changes"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(of_change)
        .map(|own| own.as_str().unwrap().to_owned())
        .collect();
    all.sort();
    all.dedup();
    all
}

/// A node's tree in `node`, with this config as its own.
fn node_with(config: Value) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_json(&format!("node/{CURRENT}"), &machine_config("config", config)).write("node/etc/os-release", "");
    sandbox
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    None,
    Append,
    Remove,
    Mode,
    Link,
}

#[test]
fn nothing_has_drifted_in_what_extract_wrote_until_it_is_edited() {
    let text = prop_oneof!["[ -~\n]{0,60}", "([a-z]{1,5}=[a-z]{0,5}\n){1,4}", Just("password=CANARY\n".to_owned())];
    let bytes = prop_oneof![text.clone().prop_map(String::into_bytes), prop::collection::vec(any::<u8>(), 0..40)];
    let edit = || prop::sample::select(vec![Edit::None, Edit::Append, Edit::Remove, Edit::Mode, Edit::Link]);
    let mode = prop::option::of(prop::sample::select(vec![0o644, 0o600, 0o444, 0o755, 0o664, 0o4755]));
    let files = prop::collection::btree_map(
        "/(etc|etc/a|usr/local/bin|var/lib/b)/[c-f]{1,3}\\.(conf|json|sh)",
        (bytes, mode, edit()),
        1..6,
    );
    let units = prop::collection::btree_map(
        "[a-c]\\.service",
        (text.prop_map(|text| format!("#{text}")), any::<bool>(), edit()),
        0..3,
    );
    let config = Config { cases: 40, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    type Files = BTreeMap<String, (Vec<u8>, Option<u32>, Edit)>;
    type Units = BTreeMap<String, (String, bool, Edit)>;
    let check = |(files, units): (Files, Units)| {
        let (mut entries, mut services, mut edits) = (Vec::new(), Vec::new(), Vec::new());
        for (path, (bytes, mode, edit)) in &files {
            entries.push(file(path, bytes));
            entries.last_mut().unwrap()["mode"] = json!(mode);
            edits.push((format!("tree{path}"), path.clone(), *edit));
        }
        for (name, (text, is_dropin, edit)) in &units {
            let (entry, suffix) = match is_dropin {
                true => (json!({"name": name, "dropins": [{"name": "a.conf", "contents": text}]}), ".d/a.conf"),
                false => (json!({"name": name, "enabled": true, "contents": text}), ""),
            };
            services.push(entry);
            edits.push((format!("tree/{UNITS}/{name}{suffix}"), name.clone(), *edit));
        }
        let sandbox = Sandbox::new();
        sandbox.write_json(
            "a.json",
            &machine_config("a", json!({"storage": {"files": entries}, "systemd": {"units": services}})),
        );
        sandbox.run("extract a.json --to tree").exits(0);
        assert_eq!(targets(sandbox.run("drift tree --config a.json -o json").exits(0)), [""; 0]);

        edits.retain(|(.., edit)| !matches!(edit, Edit::None));
        for (path, _, edit) in &edits {
            let own = sandbox.path(path);
            match edit {
                Edit::Append => fs::write(&own, [fs::read(&own).unwrap(), b"\n".to_vec()].concat()).unwrap(),
                Edit::Remove => fs::remove_file(own).unwrap(),
                Edit::Mode => chmod(&sandbox, path, 0o751),
                Edit::Link => fs::rename(&own, format!("{}~", own.display()))
                    .and_then(|()| symlink(format!("{}~", own.display()), &own))
                    .unwrap(),
                Edit::None => {}
            }
        }
        let mut expected: Vec<String> = edits.into_iter().map(|(_, target, _)| target).collect();
        expected.sort();
        assert_eq!(
            targets(
                sandbox
                    .run("drift tree --config a.json -o json")
                    .keeps_secrets()
                    .exits(i32::from(!expected.is_empty()))
            ),
            expected
        );
        Ok(())
    };
    runner.run(&(files, units), check).unwrap();
}

#[test]
fn a_copy_of_etc_is_read_in_any_wrapping_and_says_nothing_of_the_rest() {
    let sandbox = node_with(
        json!({"storage": {"files": [file("/etc/a.conf", "a=1\nb=2\n"), file("/etc/gone", ""), file("/var/lib/a", "a")]}}),
    );
    put(&sandbox, "node/etc/a.conf", "a=1\nb=3\n");
    for arguments in ["-czf whole.tgz node", "-cf etc.tar -C node etc", "-cf bare.tar -C node/etc ."] {
        CommandOutput::capture(sandbox.command("tar").args(arguments.split(' '))).exits(0);
    }
    let piped = sandbox.pipe(&fs::read(sandbox.path("whole.tgz")).unwrap(), "drift - -o json");
    let outputs = ["node", "node/etc", "whole.tgz", "etc.tar", "bare.tar"]
        .map(|root| sandbox.run(&format!("drift {root} -o json")));
    for output in outputs.iter().chain([&piped]) {
        assert_eq!(targets(output.exits(1)), ["/etc/a.conf", "/etc/gone"]);
        assert_eq!(column(&output.json()["unchecked"], "target"), ["/var/lib/a"]);
    }
    sandbox.run(&format!("drift node/{CURRENT}")).exits(2).warns("not a directory");
    sandbox.write(&format!("node/{CURRENT}"), "{").run("drift node").exits(2).warns("currentconfig");
    sandbox.remove(&format!("node/{CURRENT}")).run("drift node").exits(2).warns("--config");
}

#[test]
fn links_resolve_inside_the_root_and_never_lead_out() {
    let paths = ["/usr/local/bin/a", "/etc/absolute/b", "/etc/up/b", "/etc/loop/b"];
    let sandbox = node_with(json!({"storage": {"files": paths.map(|path| file(path, "inside"))}}));
    put(&sandbox, "node/var/usrlocal/bin/a", "inside");
    put(&sandbox, "node/outside/b", "inside");
    put(&sandbox, "outside/b", "CANARY");
    link(&sandbox, "node/usr/local", "../var/usrlocal");
    link(&sandbox, "node/etc/absolute", sandbox.path("outside").to_str().unwrap());
    link(&sandbox, "node/etc/up", "../../outside");
    link(&sandbox, "node/etc/loop", "loop");
    let report = sandbox.run("drift node --show-secrets -o json").keeps_secrets().exits(3).json();
    assert_eq!((column(&report["unchecked"], "target"), &report["compared"]), (vec![paths[1], paths[3]], &json!(2)));
}

#[test]
fn what_the_daemon_checks_depends_on_its_release_and_the_rest_is_listed_apart() {
    let units = json!([
        {"name": "off.service", "enabled": true, "contents": SERVICE, "dropins": [{"name": "empty.conf", "contents": ""}]},
        {"name": "on.service", "enabled": true, "contents": SERVICE},
        {"name": "masked.service", "mask": true, "contents": SERVICE},
        {"name": "bare.service", "mask": true},
    ]);
    let users = json!({"users": [{"name": "core", "sshAuthorizedKeys": ["ssh-ed25519 A"]}]});
    let sandbox = node_with(
        json!({"storage": {"files": [file("/etc/kubernetes/kubelet-ca.crt", "a")]}, "systemd": {"units": units}, "passwd": users}),
    );
    for (path, content) in [("off.service", SERVICE), ("on.service", SERVICE), ("on.service.d/extra.conf", "")] {
        put(&sandbox, &format!("node/{UNITS}/{path}"), content);
    }
    put(&sandbox, "node/etc/kubernetes/kubelet-ca.crt", "b");
    put(&sandbox, "node/var/home/core/.ssh/authorized_keys.d/ignition", "ssh-ed25519 A\nssh-ed25519 B\n");
    link(&sandbox, &format!("node/{UNITS}/multi-user.target.wants/on.service"), "/etc/systemd/system/on.service");
    link(&sandbox, &format!("node/{UNITS}/masked.service"), "/dev/null");
    let run = |release| sandbox.run(&format!("drift node --release {release} -o json"));
    assert_eq!(targets(&run("4.18")), ["off.service"]);
    assert_eq!(targets(&run("4.12")), ["/etc/kubernetes/kubelet-ca.crt", "masked.service"]);
    let apart = [
        "/etc/kubernetes/kubelet-ca.crt",
        "off.service",
        "bare.service",
        "/etc/systemd/system/on.service.d/extra.conf",
        "passwd.users.core",
    ];
    assert_eq!(column(&run("4.16").exits(0).json()["unvalidated"], "target"), apart);
}

#[test]
fn a_whole_node_shows_its_booted_image_and_its_kernel_arguments() {
    let mut config = with_files("config", [file("/opt/a/b", "")]);
    (config["spec"]["osImageURL"], config["spec"]["kernelArguments"]) =
        (json!("example.com/os:2"), json!(["quiet", "nosmt"]));
    let sandbox = Sandbox::new();
    sandbox.write_json(&format!("host/{CURRENT}"), &config);
    for (path, content) in [
        ("usr/bin/a", ""),
        ("usr/lib/a", ""),
        ("var/lib/a", ""),
        ("proc/cmdline", "ostree=/ostree/boot.1/rhcos/a/0 quiet nosmt"),
        ("boot/loader/entries/ostree-1.conf", "options ostree=/ostree/boot.1/rhcos/b/0 quiet nosmt"),
        ("boot/loader/entries/ostree-2.conf", "options ostree=/ostree/boot.1/rhcos/a/0 quiet"),
        ("sysroot/ostree/deploy/rhcos/deploy/c.0/a", ""),
        (
            "sysroot/ostree/deploy/rhcos/deploy/c.0.origin",
            "[origin]\ncontainer-image-reference=ostree-unverified-registry:example.com/os:1\n",
        ),
    ] {
        sandbox.write(&format!("host/{path}"), content);
    }
    link(&sandbox, "host/ostree", "sysroot/ostree");
    link(&sandbox, "host/sysroot/ostree/boot.1/rhcos/a/0", "../../../deploy/rhcos/deploy/c.0");
    assert_eq!(
        targets(&sandbox.run("drift host --release 4.18 -o json")),
        ["/opt/a/b", "kernelArguments", "osImageURL"]
    );
    sandbox.run("drift host --release 4.18").says("example.com/os:1").says("- nosmt");
}

#[test]
fn a_sosreport_lacks_and_scrubs_files_and_neither_is_drift() {
    let env = "A=1\nHTTP_PROXY=http://user:CANARY@proxy.example.com\nB=2\n";
    let files = [
        file("/etc/absent", "a"),
        file("/etc/pem", "-----BEGIN A-----\na\n-----END A-----\n"),
        file("/etc/env", env),
        file("/etc/same", "a"),
    ];
    let mut config = with_files("config", files);
    (config["spec"]["osImageURL"], config["spec"]["kernelArguments"]) = (json!("example.com/os:1"), json!(["quiet"]));
    let sandbox = Sandbox::new();
    let status = json!({"deployments": [{"booted": false}, {"booted": true, "container-image-reference": "ostree-unverified-registry:example.com/os:1"}]});
    sandbox
        .write_json("a.json", &config)
        .write_json("sos/sosreport-a/sos_commands/rpmostree/rpm-ostree_status_--json", &status);
    sandbox.write("sos/sosreport-a/sos_commands/rpmostree/rpm-ostree_kargs", "ostree=/a quiet\n");
    for (name, content) in
        [("pem", "-----SCRUBBED A-----\n"), ("env", &env.replace("user:CANARY", "******:******")), ("same", "a")]
    {
        put(&sandbox, &format!("sos/sosreport-a/etc/{name}"), content);
    }
    let run = || sandbox.run("drift sos --config a.json --release 4.18 -o json");
    let report = run().exits(3).json();
    assert_eq!(
        (column(&report["unchecked"], "target"), &report["notCompared"]),
        (vec!["/etc/absent", "/etc/pem", "/etc/env"], &json!([]))
    );
    sandbox.edit("sos/sosreport-a/etc/env", "B=2", "B=3");
    assert_eq!(targets(run().exits(1).keeps_secrets()), ["/etc/env"]);
}

#[test]
fn explain_uses_a_nodes_tree_and_diff_and_verify_say_that_they_do_not() {
    let sandbox =
        dump([Worker::on(0, new()).failing("content mismatch for file \"/etc/chrony.conf\"")], [workers(new())]);
    sandbox.run("extract w0 --in dump --to node").exits(0);
    let render = sandbox.run("render dump --pool worker --release 4.18 -o json").stdout;
    sandbox
        .write(&format!("node/{CURRENT}"), render)
        .write("node/etc/chrony.conf", "pool b\n")
        .write("node/opt/app/a.conf", "a=2\n");
    let incident = explained(&sandbox, "node -o json").incident();
    assert_eq!(column(&incident["symptoms"][0]["drift"], "target"), ["/etc/chrony.conf", "/opt/app/a.conf"]);
    assert_eq!(column(&incident["symptoms"][0]["drift"], "source"), ["00-worker", "60-app"]);
    assert_eq!(sandbox.run("explain node -o json").incident()["class"], "disk-drift");
    sandbox.run("verify node").warns("were not compared");
    sandbox.run("diff node worker --in dump").warns("were not compared");
}

#[test]
#[ignore = "needs the corpus"]
fn real_renders_do_not_drift_from_what_extract_wrote() {
    for (folder, code) in [("vsphere-4.8", 0), ("lists-4.16", 0), ("lists-4.20", 0), ("censored-4.18", 3)] {
        let (sandbox, cluster) = (Sandbox::new(), corpus(&format!("clusters/{folder}")));
        sandbox.run(&format!("extract master --in {} --to node", cluster.display()));
        let output = sandbox.run(&format!("drift node --config master --in {} -o json", cluster.display()));
        assert_eq!(targets(output.exits(code)), [""; 0], "{folder}");
        assert!(code == 3 || output.json()["compared"].as_u64().unwrap() > 20);
    }
}
