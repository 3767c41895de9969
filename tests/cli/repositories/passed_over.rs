//! Manifests that must not be passed over for where they lie, and sources that must not be taken for manifests.

use super::{bad, motd, run};
use crate::support::Sandbox;

fn git(sandbox: &Sandbox, arguments: &str) {
    let mut command = sandbox.command("git");
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"] {
        command.env_remove(variable);
    }
    assert!(command.args(["-C", "repo"]).args(arguments.split(' ')).output().unwrap().status.success());
}

#[test]
fn gitignore_hides_only_what_git_does_not_track() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/a.yaml", motd("50-a", "a")).write("repo/.gitignore", "out/\n");
    sandbox.write("repo/out/deep/b.yaml", bad("50-b")).write("repo/out/deep/c.yaml", bad("50-c"));
    sandbox.write("repo/out/lab/install-config.yaml", "apiVersion: v1\n").write("repo/out/old.tar.gz", "broken");
    // An export of a repository has only the files that are tracked.
    let check = || sandbox.run("check repo --release 4.18");
    check().exits(1).says("b.yaml").says("c.yaml").warns("2 ignored paths");

    git(&sandbox, "init -q");
    git(&sandbox, "add .");
    check().exits(0).warns("1 ignored path");
    git(&sandbox, "add -f out/deep/b.yaml");
    assert!(!check().exits(1).says("b.yaml").stdout.contains("c.yaml"));
    sandbox.write("repo/.mclensignore", "out/\n");
    check().exits(0);
}

#[test]
fn a_folder_that_is_only_named_like_a_dumps_holds_manifests() {
    for folder in [
        "cluster-scoped-resources",
        "cluster-scoped-resources/machineconfiguration.openshift.io/machineconfigs",
        "site/namespaces/web/apps",
        "machine_config_ondisk",
        "mco-bootstrap",
        "sos_commands",
        "insights-operator",
        "rendered-assets",
    ] {
        let sandbox = Sandbox::new();
        let other = motd("50-a", "a").replace("/etc/motd", "/etc/issue");
        let comment = "# A licence.\n".repeat(60);
        let path = format!("head/{folder}/b.yaml");
        sandbox.write("base/a.yaml", &other).write("head/a.yaml", &other).write(&path, comment.clone() + &bad("50-b"));
        run(&sandbox, "check head").exits(1).says(&path).warns("head: manifests");
        run(&sandbox, "check head --exclude b.yaml").exits(0);
        sandbox.write(&path, comment + &motd("50-b", "b"));
        run(&sandbox, "plan head --base base --fail-on reboot").exits(1).says("Created: MachineConfig 50-b");
    }
}

#[test]
fn a_lookalike_beside_a_real_dump_is_told_from_it() {
    let sandbox = Sandbox::new();
    sandbox.copy("incident/must-gather", "repo/gathered");
    sandbox.write("repo/cluster-scoped-resources/b.yaml", bad("50-b"));
    sandbox.run("check repo").exits(1).says("repo/cluster-scoped-resources/b.yaml").says("of a cluster's dump");
}

#[test]
fn a_json_manifest_is_found_in_a_folder_that_a_dump_has_for_other_data() {
    let sandbox = Sandbox::new();
    let mirror_set = crate::support::objects::mirror_set("a", "https://quay.io");
    sandbox.write("repo/a.yaml", motd("50-a", "a")).write_json("repo/x/monitoring/a.json", &mirror_set);
    run(&sandbox, "check repo").exits(1).says("invalid-mirror");
}

#[test]
fn okd_4_5_takes_a_newer_ignition_than_its_release() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", motd("50-a", "a").replace("3.2.0", "3.1.0"));
    sandbox.run("check a.yaml --release 4.5").exits(1).says("ignition-version");
    sandbox.run("check a.yaml --release 4.5.0-0.okd-2020-07-29-070316").exits(0);
    sandbox.write("a.yaml", motd("50-a", "a"));
    sandbox.run("check a.yaml --release 4.5.0-0.okd-2020-07-29-070316").exits(1).says("ignition-version");
}
