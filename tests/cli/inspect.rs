//! `show`, `history` and `extract`.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::objects::*;
use crate::support::{Sandbox, read_tree};

#[test]
fn show_says_which_source_set_each_entry() {
    let (sandbox, later) = (Sandbox::with_testdata("incident"), IncidentRenders::load().later);
    let listing = sandbox.run(&format!("show {later} --in must-gather -o json")).exits(0).keeps_secrets().json();
    let source = |kind: &str, name: &str| {
        let entry = listing["entries"]
            .as_array()
            .unwrap()
            .iter()
            .find(|entry| entry["kind"] == kind && entry["name"].as_str().unwrap().contains(name))
            .unwrap();
        (entry["source"].clone(), entry["overrides"].clone())
    };
    assert_eq!(
        source("file", "registries.conf"),
        (json!("99-master-generated-registries"), json!(["01-master-container-runtime"]))
    );
    assert_eq!(source("dropin", "10-proxy.conf"), (json!("00-master"), json!([])));
    assert_eq!(source("ssh-key", "SHA256:"), (json!("99-master-ssh"), json!([])));
    sandbox
        .run(&format!("show {later} kubelet.service --in must-gather"))
        .says("ExecStart=/usr/bin/kubelet")
        .says("10-proxy.conf [Service]");
    sandbox.run(&format!("show {later} /var/lib/kubelet/config.json --in must-gather")).says("quay.io").keeps_secrets();
    sandbox.run(&format!("show {later} /etc/none --in must-gather")).exits(2);
}

#[test]
fn extract_writes_exact_files_and_overwrites_only_when_told() {
    let sandbox = Sandbox::with_testdata("incident");
    sandbox.run(&format!("extract {NODE_FILE} --to out")).exits(0);
    assert_eq!(
        sandbox.read("out/etc/systemd/system/kubelet.service.d/10-proxy.conf"),
        "[Service]\nEnvironmentFile=/etc/mco/proxy.env\n"
    );
    let mode = |path: &str| sandbox.path(path).metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!(
        ["out/etc/mco/proxy.env", "out/var/lib/kubelet/config.json", "out/etc/containers/registries.conf"].map(mode),
        [0o600, 0o600, 0o644]
    );

    sandbox.remove("out/etc").write("out/var/lib/kubelet/config.json", "mine");
    sandbox.run(&format!("extract {NODE_FILE} --to out")).exits(2).warns("--force");
    assert_eq!(read_tree(&sandbox.path("out")), [("var/lib/kubelet/config.json".to_owned(), b"mine".to_vec())]);
    sandbox.run(&format!("extract {NODE_FILE} --to out --force")).exits(0);
    assert!(sandbox.read("out/var/lib/kubelet/config.json").contains("auths"));
}

#[test]
fn extract_never_leaves_its_directory() {
    let sandbox = Sandbox::new();
    let outside = sandbox.write("outside/kept", "mine").path("outside");
    let mut config = with_files("a", [file("/../outside/a", "x"), file("/etc/link/b", "x"), file("/etc/last", "x")]);
    config["spec"]["config"]["storage"]["links"] = json!([{"path": "/etc/link", "target": outside}]);
    config["spec"]["config"]["systemd"] =
        json!({"units": [{"name": "../../../../outside/c.service", "contents": "x"}]});
    sandbox.write_json("a.json", &config).run("extract a.json --to out").exits(2).warns("would leave its directory");
    assert_eq!(read_tree(&sandbox.path("out")).len(), 2);

    sandbox.remove("out/etc/last");
    symlink(outside.join("kept"), sandbox.path("out/etc/last")).unwrap();
    sandbox.run("extract a.json --to out --force");
    sandbox.remove("out/etc");
    symlink(&outside, sandbox.path("out/etc")).unwrap();
    sandbox.run("extract a.json --to out --force").exits(2).warns("is a link");
    assert_eq!(read_tree(&outside), [("kept".to_owned(), b"mine".to_vec())]);
}
