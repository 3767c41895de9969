//! The ways of installing that differ from the usual one: agent-based, OKD, and the installer of 4.1.

use super::{motd, rules};
use crate::support::Sandbox;

const INSTALL_CONFIG: &str = "apiVersion: v1\nbaseDomain: example.com\nmetadata: {name: a}\nplatform: {none: {}}\n";

/// Returns a sandbox with the install directory `dir`, whose update channel is `channel`.
fn install_with_channel(channel: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let head = "apiVersion: config.openshift.io/v1\nkind: ClusterVersion\nmetadata: {name: version}\n";
    sandbox.write("dir/manifests/cvo-overrides.yaml", format!("{head}spec: {{channel: {channel}}}\n"));
    sandbox.write("dir/manifests/cluster-config.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n");
    sandbox
}

fn write_installer_version(sandbox: &Sandbox, version: &str) {
    let head = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: openshift-install-manifests}\n";
    sandbox.write("dir/openshift/openshift-install-manifests.yaml", format!("{head}data: {{version: {version}}}\n"));
}

#[test]
fn an_agent_based_install_gets_no_advice_that_cannot_be_followed() {
    let sandbox = Sandbox::new();
    sandbox.write("dir/install-config.yaml", INSTALL_CONFIG).write("dir/openshift/a.yaml", motd("50-a", "a"));
    sandbox.write("dir/agent-config.yaml", "apiVersion: v1beta1\nkind: AgentConfig\nmetadata: {name: a}\n");
    let output = sandbox.run("check dir --release 4.18");
    output.exits(0).says("the assisted service adds configs of its own");
    assert!(!output.stdout.contains("create manifests") && !output.stdout.contains("--"), "{}", output.stdout);
}

#[test]
fn an_install_of_okd_is_known_as_one() {
    let sandbox = install_with_channel("stable-scos-4");
    write_installer_version(&sandbox, "v4.17.0");
    sandbox.run("check dir").says("Release 4.17.0-okd-scos, from the installer's version ConfigMap");

    let log =
        |version: &str| format!("time=\"2025-01-01T00:00:00Z\" level=debug msg=\"OpenShift Installer {version}\"\n");
    sandbox.write("dir/.openshift_install.log", log("4.17.0-okd-scos.3"));
    sandbox.run("check dir").says("Release 4.17.0-okd-scos.3, from the installer's log");

    let sandbox = install_with_channel("stable-4");
    write_installer_version(&sandbox, "unreleased-master-1-gabcdef");
    sandbox.run("check dir").exits(3).says("the release is unknown");
    sandbox
        .write("dir/.openshift_install.log", log("4.15.0-0.okd-2024-03-10-010116"))
        .write("dir/.gitignore", "*.log\n");
    sandbox.run("check dir").exits(0).says("Release 4.15.0-0.okd-2024-03-10-010116");
}

#[test]
fn the_release_image_of_an_agent_based_install_keeps_its_okd() {
    let sandbox = Sandbox::new();
    let image_set = "apiVersion: hive.openshift.io/v1\nkind: ClusterImageSet\nmetadata: {name: a}\n\
                     spec: {releaseImage: 'quay.io/okd/scos-release:4.19.0-okd-scos.3'}\n";
    sandbox.write("dir/install-config.yaml", INSTALL_CONFIG).write("dir/openshift/image-set.yaml", image_set);
    sandbox.run("check dir").says("Release 4.19.0-okd-scos.3");
}

#[test]
fn the_first_installer_takes_lists_and_several_documents_in_openshift() {
    let list = |item: &str| format!("kind: List\napiVersion: v1\nitems:\n- {}", item.replace('\n', "\n  "));
    let config = |name: &str| {
        let head = "apiVersion: machineconfiguration.openshift.io/v1\nkind: MachineConfig\n";
        let labels = "{machineconfiguration.openshift.io/role: master}";
        let unit = format!("{{name: {name}.target, contents: '[Unit]'}}");
        let spec = format!("{{config: {{ignition: {{version: 2.2.0}}, systemd: {{units: [{unit}]}}}}}}");
        format!("{head}metadata: {{name: {name}, labels: {labels}}}\nspec: {spec}\n")
    };
    let secret = list("apiVersion: v1\nkind: Secret\nmetadata: {name: master-user-data}\n");
    for (channel, path, text, expected) in [
        ("stable-4.1", "openshift", secret.clone(), &[][..]),
        ("stable-4.1", "openshift", format!("---\n{}---\n{}", config("a"), config("b")), &[]),
        ("stable-4.1", "openshift", list(&config("a")), &["list-manifest"]),
        ("stable-4.1", "manifests", secret.clone(), &["list-manifest"]),
        ("stable-4.2", "openshift", secret.clone(), &["list-manifest"]),
    ] {
        let sandbox = install_with_channel(channel);
        sandbox.write(&format!("dir/{path}/a.yaml"), &text);
        assert_eq!(rules(&sandbox.run("check dir -o json")), expected, "{channel} {path} {text}");
    }
}
