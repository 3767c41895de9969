//! Where the cluster and the new release come from, and what is refused of either.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{PLAN, StagedUpgrade, for_role, pool_in};
use crate::support::objects::{file, list};
use crate::support::{BINARY, CommandOutput, Sandbox, column};

const EXAMPLE: &str = "plan --against cluster-4.20.yaml --upgrade-to";

#[test]
fn a_step_that_no_cluster_can_take_is_refused() {
    let sandbox = Sandbox::with_testdata("upgrade");
    for (arguments, cause) in [
        ("4.19", "4.19 is older than the cluster's 4.20.14"),
        ("4.20.3", "cannot be downgraded"),
        ("4.20.14", "runs 4.20.14 already"),
        ("4.22.1", "4.20 to 4.21, then 4.21 to 4.22"),
        ("4.21", "needs the operator's git repository"),
        ("4.21 --templates release-4.21/templates", "not a git repository"),
        ("auto", "needs a ClusterVersion that asks for another release image"),
        ("release-4.21 --release 4.21.4", "contradicts 4.21.4 from --release"),
    ] {
        sandbox.run(&format!("{EXAMPLE} {arguments}")).exits(2).warns(cause);
    }
    sandbox.run("plan --upgrade-to release-4.21").exits(2).warns("pass --against or --cluster");
    sandbox.edit("release-4.21/release-manifests/image-references", "4.21.3", "4.22.0");
    sandbox.run(&format!("{EXAMPLE} release-4.21")).exits(2).warns("cannot skip a minor release");
}

#[test]
fn a_dump_that_lacks_what_an_upgrade_starts_from_is_told_what_to_add() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    upgrade.run(PLAN).exits(2).warns("oc get machineconfigs -o yaml");
    upgrade.settle([]);
    upgrade.sandbox.write("new/templates/common/_base/files/odd.yaml", "{{ template \"x\" }}");
    upgrade.run(PLAN).exits(2).warns("templates cannot be run").warns("odd.yaml:1");
    upgrade.remove("ControllerConfig").run(PLAN).exits(2).warns("oc get controllerconfig -o yaml");
}

#[test]
fn a_version_and_a_repository_give_the_same_findings_without_names() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    let files = ["/etc/crio/crio.conf.d/00-default", "/etc/containers/policy.json"].map(|path| file(path, ""));
    upgrade.settle([for_role("worker", "99-z", json!({"storage": {"files": files}}))]);
    let script = "git init -q -b release-4.21 && git add templates && \
        git -c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -qm templates";
    let mut git = upgrade.sandbox.command("sh");
    CommandOutput::capture(git.args(["-c", script]).current_dir(upgrade.sandbox.path("new"))).exits(0);

    let output = upgrade.run("plan --against dump.json --upgrade-to 4.21 --templates new -o json");
    let plan = output.exits(0).json();
    let overrides = &pool_in(&plan, "worker")["overrides"];
    assert_eq!(column(overrides, "stock"), ["new", "changed"]);
    assert_eq!(overrides[1]["onlyImages"], true);
    assert!(!output.stdout.contains("rendered-") && plan["caveats"][0]["affects"] == json!(["name"]), "{plan}");
    upgrade.run("plan --against dump.json --upgrade-to 4.20 --templates new").exits(2).warns("no branch release-4.20");
}

#[test]
fn a_live_cluster_gives_the_plan_of_its_dump() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    let expected = upgrade.settle([]).plan(0);
    let dump: serde_json::Value = serde_json::from_str(&upgrade.sandbox.read("dump.json")).unwrap();
    let sandbox = &upgrade.sandbox;
    for object in dump["items"].as_array().unwrap() {
        let group = object["apiVersion"].as_str().unwrap().split('/').next().unwrap();
        let of_kind = dump["items"].as_array().unwrap().iter().filter(|other| other["kind"] == object["kind"]);
        let resource = format!("{}s.{group}", object["kind"].as_str().unwrap().to_lowercase());
        sandbox.write_json(&format!("api/{resource}"), &list(of_kind.cloned()));
    }
    sandbox.write_json("api/none", &list([]));
    let script = "#!/bin/sh\ncase $2 in */*) echo 'Error from server (NotFound): not found' >&2; exit 1;; esac\n\
        /bin/cat \"api/$2\" 2>/dev/null || /bin/cat api/none\n";
    sandbox.write("bin/oc", script);
    std::fs::set_permissions(sandbox.path("bin/oc"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = sandbox.command(BINARY);
    command.args(["plan", "--cluster", "--upgrade-to", "new", "-o", "json"]).env("PATH", sandbox.path("bin"));
    let plan = CommandOutput::capture(&mut command).exits(0).json();
    assert_eq!(column(&plan["pools"], "to"), column(&expected["pools"], "to"));
}
