//! What an upgrade does to the site's own files, units and settings.

use serde_json::{Value, json};

use super::{PLAN, StagedUpgrade, for_role, pool, pool_in};
use crate::support::objects::file;
use crate::support::{column, project_path};

fn template(path: &str, text: &str) -> Value {
    json!({"path": path, "mode": 420, "contents": {"inline": text}})
}

fn with_files(name: &str, files: &[(&str, &str)]) -> Value {
    let files: Vec<Value> = files.iter().map(|(path, text)| file(path, text)).collect();
    for_role("worker", name, json!({"storage": {"files": files}}))
}

#[test]
fn each_override_says_what_becomes_of_the_stock_entry() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    upgrade.add_template("old", "files", "changed", &template("/etc/changed", "shards=1\npassword=CANARY-1\n"));
    upgrade.add_template(
        "new/templates",
        "files",
        "changed",
        &template("/etc/changed", "shards=2\npassword=CANARY-2\n"),
    );
    upgrade.add_template("old", "files", "dropped", &template("/etc/dropped", "a"));
    upgrade.add_template("new/templates", "files", "new", &template("/etc/new", "a"));
    let paths =
        ["/etc/changed", "/etc/dropped", "/etc/new", "/etc/role", "/etc/crio/crio.conf.d/00-default", "/etc/own"];
    let mut site = with_files("99-site", &paths.map(|path| (path, "")));
    site["spec"]["osImageURL"] = "example.com/own-os".into();
    let plan = upgrade.settle([site, pool(&["worker", "infra"])]).plan(0);

    let overrides = pool_in(&plan, "worker")["overrides"].as_array().unwrap().iter();
    let found: Vec<Value> = overrides.map(|it| json!([it["target"], it["stock"], it["onlyImages"]])).collect();
    let expected = json!([
        ["/etc/changed", "changed", false],
        ["/etc/crio/crio.conf.d/00-default", "changed", true],
        ["/etc/dropped", "dropped", false],
        ["/etc/new", "new", false],
        ["/etc/role", "same", false],
        ["osImageURL", "changed", true],
    ]);
    assert_eq!(json!(found), expected);
    assert_eq!(pool_in(&plan, "master")["overrides"], json!([]));
    let schema = std::fs::read_to_string(project_path("docs/schemas/plan.json")).unwrap();
    jsonschema::validate(&serde_json::from_str::<Value>(&schema).unwrap(), &plan).unwrap();

    let text = upgrade.run(PLAN);
    text.keeps_secrets().says("5 warnings").says("Warning for pools infra and worker: 99-site replaces /etc/changed");
    let places = ["shards", "only an image", "pins osImageURL", "hide no change"].map(|part| text.stdout.find(part));
    assert!(places.is_sorted() && places[0].is_some(), "{}", text.stdout);
    upgrade.run(&format!("{PLAN} -o markdown")).keeps_secrets().says("```diff");
    let html = upgrade.run(&format!("{PLAN} -o html --mask all"));
    assert!(html.keeps_secrets().stdout.contains("<details><summary>") && !html.stdout.contains("shards"));
    upgrade.run(&format!("{PLAN} --fail-on reboot")).exits(1);
}

#[test]
fn a_setting_loses_to_a_config_that_the_new_release_adds() {
    let limits = ("/etc/crio/crio.conf.d/00-limits", "[crio.runtime]\ndefault_ulimits = [\"nofile=4096\"]\n");
    let sizing = ("/etc/node-sizing-enabled.env", "NODE_SIZING_ENABLED=true\n");
    let mut upgrade = StagedUpgrade::new("4.19.5", "4.20.9");
    let plan = upgrade.settle([with_files("10-site", &[limits, sizing])]).plan(0);
    let worker = pool_in(&plan, "worker");
    assert_eq!(column(&worker["lostSettings"], "target"), [sizing.0, limits.0]);
    assert_eq!(worker["overrides"][0]["siteWinsAfter"], false);
    upgrade.run(PLAN).says("2 warnings").says("it loses to 50-worker-auto-sizing-disabled").says("default_ulimits");
}

#[test]
fn another_site_config_wins_where_the_merge_order_changes() {
    let mut upgrade = StagedUpgrade::new("4.14.5", "4.15.9");
    for side in ["old", "new/templates"] {
        for role in ["master", "worker"] {
            let conf = template("/etc/kubernetes/kubelet.conf", "maxPods: 250\n");
            upgrade.sandbox.write_json(&format!("{side}/{role}/01-{role}-kubelet/_base/files/kubelet.yaml"), &conf);
        }
    }
    let own = for_role("infra", "10-infra", json!({"storage": {"files": [file("/etc/a", "infra")]}}));
    let plan = upgrade.settle([pool(&["worker", "infra"]), own, with_files("50-worker", &[("/etc/a", "all")])]).plan(0);
    assert_eq!(column(&pool_in(&plan, "infra")["lostSettings"], "source"), ["50-worker"]);
    assert_eq!(pool_in(&plan, "worker")["lostSettings"], json!([]));
}

#[test]
fn units_that_depend_on_something_dropped_are_named() {
    let mut upgrade = StagedUpgrade::new("4.20.9", "4.21.3");
    upgrade.add_template("old", "units", "gone", &json!({"name": "gone.service", "contents": "[Unit]\n"}));
    let script = json!({"path": "/usr/local/bin/gone", "mode": 0o755, "contents": {"inline": "true"}});
    upgrade.add_template("old", "files", "gone", &script);
    let units = json!([
        {"name": "a.service", "contents": "[Unit]\nRequires=crio.service gone.service\n"},
        {"name": "b.service", "contents": "[Unit]\nAfter=gone.service\n"},
        {"name": "c.service", "contents": "[Service]\nExecStart=/usr/local/bin/gone now\n"},
        {"name": "d.service", "contents": "[Unit]\nDescription=not gone.service\nAfter=node-name.service\n"},
        {"name": "gone.service", "enabled": true, "dropins": [{"name": "10-site.conf", "contents": "[Unit]\n"}]},
    ]);
    let plan = upgrade.settle([for_role("worker", "99-site", json!({"systemd": {"units": units}}))]).plan(0);
    let worker = pool_in(&plan, "worker");
    let dependents = &worker["droppedDependencies"];
    assert_eq!(column(dependents, "target"), ["a.service", "b.service", "c.service", "gone.service"]);
    let fails: Vec<bool> = column(dependents, "message").iter().map(|text| text.contains("will fail")).collect();
    assert_eq!(fails, [true, false, true, false]);
    assert_eq!(column(&worker["overrides"], "target"), ["gone.service.d/10-site.conf"]);
    assert_eq!(worker["overrides"][0]["stock"], "dropped");
}
