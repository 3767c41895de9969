//! ZTP sites: their overrides, their extra manifests and their nodes, judged as an install.

use super::{bad, motd, rules, run, stand_in};
use crate::support::{Sandbox, column, pack, read_tree};

const GOOD_OVERRIDE: &str = r#"{"ignition": {"version": "3.2.0"},
 "storage": {"files": [{"path": "/etc/a", "mode": 420, "contents": {"source": "data:,a"}},
  {"path": "/etc/b", "append": [{"source": "https://example.com/b"}]}]}}"#;

fn indent(text: &str, depth: usize) -> String {
    text.lines().map(|line| format!("{:depth$}{line}\n", "")).collect()
}

/// A ClusterInstance whose only node is a master. `node` and `settings` are further lines of the node and the spec.
fn cluster_instance(name: &str, node: &str, settings: &str) -> String {
    format!(
        "apiVersion: siteconfig.open-cluster-management.io/v1alpha1
kind: ClusterInstance
metadata: {{name: {name}, namespace: {name}}}
spec:
  clusterImageSetNameRef: openshift-4.17
  nodes:
  - hostName: node.example.com
{}{}",
        indent(node, 4),
        indent(settings, 2)
    )
}

fn site_config(settings: &str) -> String {
    format!(
        "apiVersion: ran.openshift.io/v1
kind: SiteConfig
metadata: {{name: site}}
spec:
  clusters:
  - clusterName: site
    nodes: [{{role: master}}]
{}",
        indent(settings, 4)
    )
}

fn ignition_override(json: &str) -> String {
    format!("ignitionConfigOverride: |\n{}", indent(json, 2))
}

fn config_map(namespace: &str, manifest: &str) -> String {
    let head = format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: extra, namespace: {namespace}}}\n");
    format!("{head}data:\n  a.yaml: |\n{}", indent(manifest, 4))
}

const REFERENCE: &str = "extraManifestsRefs: [{name: extra}]";

fn for_masters(text: &str) -> String {
    motd("50-a", text).replace("worker", "master")
}

#[test]
fn an_ignition_override_is_judged_by_ignitions_own_rules() {
    let sandbox = Sandbox::new();
    let every_place = |json: &str| {
        let text = ignition_override(json);
        [cluster_instance("a", &text, ""), cluster_instance("a", "", &text), site_config(&text)]
    };
    for site in every_place(GOOD_OVERRIDE) {
        run(sandbox.write("site.yaml", site), "check site.yaml --fail-on note").exits(0).says("for a ZTP install");
    }
    for (old, new, rule, severity) in [
        ("\"/etc/a", "\"etc/a", "invalid-path", "error"),
        ("data:,a", "data:,a b", "invalid-data-url", "error"),
        ("\"data:,a\"", "\"data:,a\", \"compression\": \"gzip\"", "compression-mismatch", "error"),
        ("/etc/b", "/etc/a", "duplicate-entry", "error"),
        ("420", "644", "file-mode", "warning"),
        ("420,", "420", "unparsable-file", "error"),
        ("\"mode\"", "\"mod\"", "unknown-key", "warning"),
        ("3.2.0", "2.2.0", "ignition-version", "error"),
        ("3.2.0", "3.4.0", "ignition-version", "warning"),
    ] {
        for site in every_place(&GOOD_OVERRIDE.replace(old, new)) {
            let findings = run(sandbox.write("site.yaml", &site), "check . -o json").json()["findings"].clone();
            assert_eq!((column(&findings, "rule"), column(&findings, "severity")), (vec![rule], vec![severity]));
            let line = site.lines().nth(findings[0]["line"].as_u64().unwrap() as usize - 1).unwrap();
            assert!(line.contains(new) || rule == "duplicate-entry", "{rule}: {line}");
        }
    }
}

#[test]
fn each_node_has_its_own_finding() {
    let broken = ignition_override(&GOOD_OVERRIDE.replace("\"/etc/a", "\"etc/a"));
    let second_node = format!("- hostName: other.example.com\n{}", indent(&broken, 2));
    let sandbox = Sandbox::new();
    sandbox.write("site.yaml", cluster_instance("a", &broken, &second_node));
    assert_eq!(rules(run(&sandbox, "check . -o json").exits(1)), ["invalid-path"; 2]);
}

#[test]
fn the_install_config_overrides_get_the_install_configs_rules() {
    let sandbox = Sandbox::new();
    let mirror = r#"'{"imageDigestSources": [{"source": "https://quay.io/a", "mirrors": ["example.com/a"]}]}'"#;
    for (value, rule) in
        [("'{\"fips\": true'", "unparsable-file"), ("{fips: true}", "wrong-type"), (mirror, "invalid-mirror")]
    {
        sandbox.write("site.yaml", cluster_instance("a", "", &format!("installConfigOverrides: {value}")));
        assert_eq!(rules(run(&sandbox, "check . -o json").exits(1)), [rule]);
    }
}

#[test]
fn a_worker_config_has_no_effect_on_a_site_without_workers() {
    let sandbox = Sandbox::new();
    sandbox.write("site.yaml", cluster_instance("a", "", REFERENCE));
    sandbox.write("extra.yaml", config_map("a", &motd("50-a", "a")));
    for inputs in [".", "site.yaml extra.yaml"] {
        assert_eq!(rules(&run(&sandbox, &format!("check {inputs} -o json"))), ["worker-only-on-compact"]);
    }
    sandbox.write("site.yaml", cluster_instance("a", "", &format!("- role: worker\n{REFERENCE}")));
    run(&sandbox, "check . --fail-on warning").exits(0);
}

#[test]
fn each_site_gets_the_config_map_of_its_own_namespace() {
    let sandbox = Sandbox::new();
    for site in ["a", "b"] {
        sandbox.write(&format!("{site}.yaml"), cluster_instance(site, "", REFERENCE));
        sandbox.write(&format!("{site}-extra.yaml"), config_map(site, &for_masters(site)));
    }
    let output = run(&sandbox, "check . --fail-on note");
    assert_eq!(output.exits(0).says("for 2 ZTP installs").stdout.matches("assisted service").count(), 1);
    sandbox.write("b-extra.yaml", config_map("b", "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n"));
    run(&sandbox, "check .").exits(0);
    run(sandbox.remove("b-extra.yaml"), "check .").exits(3).says("b.yaml:8").says("ConfigMap extra");
}

#[test]
fn a_site_in_an_overlay_gets_the_config_map_that_the_build_makes() {
    let sandbox = Sandbox::new();
    let site = cluster_instance("a", "", REFERENCE);
    sandbox.write("repo/site.yaml", &site).write("repo/a.yaml", motd("50-a", "a"));
    let generator = "configMapGenerator: [{name: extra, namespace: a, files: [a.yaml]}]";
    sandbox.write("repo/kustomization.yaml", format!("resources: [site.yaml]\n{generator}\n"));
    let unbuilt = run(&sandbox, "check repo");
    assert!(!unbuilt.exits(3).says("not built").stdout.contains("ConfigMap extra"));
    sandbox.write("built", format!("{}---\n{site}", config_map("a", &motd("50-a", "a"))));
    stand_in(&sandbox, "oc", &format!("cat {}", sandbox.path("built").display()));
    assert_eq!(rules(run(&sandbox, "check repo -o json").exits(0)), ["worker-only-on-compact"]);
}

#[test]
fn a_site_config_takes_the_files_of_its_folders_that_pass_its_filter() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/kustomization.yaml", "generators: [site.yaml]\n");
    sandbox.write("repo/stock/a.yaml", bad("50-a")).write("repo/own/a.yaml", for_masters("a"));
    sandbox.write("repo/own/b.yaml", motd("50-b", "b"));
    let both = "extraManifests:\n  searchPaths: [stock/, own/]\n";
    for (settings, expected) in [
        ("extraManifestPath: own".to_owned(), &["worker-only-on-compact"][..]),
        (format!("{both}  filter: {{exclude: [b.yaml]}}"), &[]),
        (format!("{both}  filter: {{inclusionDefault: exclude, include: [b.yaml]}}"), &["worker-only-on-compact"]),
    ] {
        sandbox.write("repo/site.yaml", site_config(&settings));
        assert_eq!(rules(run(&sandbox, "check repo/site.yaml -o json").exits(0)), expected, "{settings}");
    }
    sandbox.remove("repo/stock").write("repo/site.yaml", site_config("extraManifestPath: own"));
    sandbox.write("repo.tar", pack::tar(&read_tree(&sandbox.path("repo"))));
    for input in ["repo", "repo.tar"] {
        let output = run(&sandbox, &format!("check {input}"));
        assert!(!output.exits(0).says("worker-only-on-compact").stdout.contains("day 2"), "{output:?}");
    }
}

#[test]
fn extra_manifests_that_cannot_be_read_are_a_caveat() {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.git/HEAD", "").write("other/a.yaml", bad("50-other"));
    sandbox.write("repo/templates/a.yaml.tmpl", motd("50-{{ .Role }}", "a"));
    for (folder, cause) in [("../other", "leads outside"), ("absent", "is missing"), ("templates", "is a template")] {
        sandbox.write("repo/site.yaml", site_config(&format!("extraManifestPath: {folder}")));
        run(&sandbox, "check repo").exits(3).says(cause);
    }
}

#[test]
fn the_name_of_the_image_set_gives_the_release_if_all_sites_agree() {
    let sandbox = Sandbox::new();
    sandbox.write("a.yaml", cluster_instance("a", "", "")).run("check .").exits(0).says("Release 4.17, from the name");
    sandbox.write("b.yaml", cluster_instance("b", "", "").replace("openshift-4.17", "img4.18.3-x86-64-appsub"));
    sandbox.run("check b.yaml").exits(0).says("Release 4.18,");
    sandbox.run("check .").exits(3).says("the release is unknown");
}

#[test]
fn a_site_configs_folders_start_at_its_kustomization() {
    let sandbox = Sandbox::new();
    sandbox.write("kustomization.yaml", "generators: [sites/a.yaml]\n").write("extra/a.yaml", motd("50-a", "a"));
    sandbox.write("sites/a.yaml", site_config("extraManifestPath: extra"));
    run(&sandbox, "check .").exits(0).says("worker-only-on-compact").warns("input: .: manifests");
}

#[test]
fn a_site_is_judged_whatever_the_inputs_are_taken_for() {
    let broken = ignition_override(&GOOD_OVERRIDE.replace("\"/etc/a", "\"etc/a"));
    let sandbox = Sandbox::new();
    for (version, node) in [("base", ""), ("head", &broken)] {
        sandbox.write(&format!("{version}/site.yaml"), cluster_instance("a", node, REFERENCE));
        sandbox.write(&format!("{version}/extra.yaml"), config_map("a", &for_masters("a")));
    }
    for command in
        ["check head --as install", "check head --as agent", "check head --as day-2", "plan head --base base"]
    {
        assert_eq!(rules(run(&sandbox, &format!("{command} -o json")).exits(1)), ["invalid-path"], "{command}");
    }
}
