//! These tests compare the predicted impact with the daemon's own answers, and check where each rule starts and ends.

use super::*;
use crate::content::json;
use crate::model::paths;
use crate::testing::{file, objects, spec_with_files, tree};

const POLICY_HEADER: &str =
    "{apiVersion: operator.openshift.io/v1, kind: MachineConfiguration, metadata: {name: cluster}";
const GATE_HEADER: &str = "{apiVersion: config.openshift.io/v1, kind: FeatureGate, metadata: {name: cluster}";

fn tech_preview() -> String {
    format!("{GATE_HEADER}, spec: {{featureSet: TechPreviewNoUpgrade}}}}")
}

fn gate_off(name: &str) -> String {
    format!("{GATE_HEADER}, status: {{featureGates: [{{version: 4.1.0, disabled: [{{name: {name}}}]}}]}}}}")
}

fn parse_cluster(documents: &[&str]) -> Vec<KubeObject> {
    documents.iter().flat_map(|document| objects(document)).collect()
}

fn specs_changing_file(path: &str) -> [JsonTree; 2] {
    ["#a", "#b"].map(|text| with_version_3_2(spec_with_files([file(path, text)])))
}

fn with_version_3_2(mut spec: JsonTree) -> JsonTree {
    spec.set_at("config.ignition.version", "3.2.0");
    spec
}

fn worker_action([old, new]: &[JsonTree; 2], release: &str, documents: &[&str]) -> NodeAction {
    UpdateImpact::on_pool(old, new, Release::named(release), &parse_cluster(documents), "worker").action()
}

#[test]
fn the_daemons_own_answers_are_met() {
    let mut wrong = Vec::new();
    let mut answers = 0;
    for line in include_str!("../../../testdata/vectors/impact.jsonl").lines() {
        let case = json::parse(line).unwrap();
        let policy = if case.has("policy") { objects(&case.get("policy").to_json()) } else { Vec::new() };
        let in_preview = [policy.clone(), objects(&tech_preview())].concat();
        let mut judge = |cluster: &[KubeObject], expected: Vec<(&str, &str)>| {
            let (old, new) = (case.get("old"), case.get("new"));
            let update = SpecUpdate { old, new, cluster, pool: None, redacted: RedactedTargets::default() };
            let releases = expected.iter().map(|(release, _)| Release::named(release));
            let Some(releases) = CandidateReleases::unknown().limited_to(releases) else { return };
            let impacts = update.impacts(&releases, &TargetFilter::default());
            for (impact, (release, action)) in impacts.answers().zip(expected) {
                answers += 1;
                if format!("{:?}", impact.action()).to_lowercase() != action {
                    wrong.push(format!("{} in {release}: {:?}, not {action}", case.get("name").text(), impact.effects));
                }
            }
        };
        let by_default = || case.get("expected").entries().iter().map(|(release, action)| (&**release, action.text()));
        judge(&policy, by_default().collect());
        if case.has("policy") {
            let gated = |(release, action)| (release, case.get("techPreview").get(release).as_str().unwrap_or(action));
            judge(&in_preview, by_default().map(gated).collect());
        }
    }
    assert!(wrong.is_empty() && answers > 1000, "{answers} answers\n{}", wrong.join("\n"));
}

#[test]
fn each_rule_starts_and_ends_with_its_release() {
    for (path, releases, expected) in [
        (paths::PULL_SECRET, ["4.6", "4.7"], [NodeAction::Reboot, NodeAction::None]),
        (paths::REGISTRIES_CONF, ["4.7", "4.8"], [NodeAction::Drain, NodeAction::Reload]),
        (paths::SIGNATURE_POLICY, ["4.9", "4.10-early"], [NodeAction::Reboot, NodeAction::Reload]),
        (paths::TRUST_BUNDLE, ["4.14-early", "4.14"], [NodeAction::Reboot, NodeAction::Restart]),
        (paths::INTERNAL_PULL_SECRET, ["4.15", "4.16-early"], [NodeAction::None, NodeAction::Reboot]),
        (paths::KUBELET_CA, ["4.16", "4.17"], [NodeAction::None, NodeAction::Reboot]),
        ("/etc/nmstate/openshift/a.yml", ["4.15", "4.16"], [NodeAction::Reboot, NodeAction::None]),
        ("/etc/nmstate/openshift/a/b.yml", ["4.16", "4.17"], [NodeAction::Reboot, NodeAction::None]),
        ("/etc/crio/policies/a.json", ["4.17", "4.18-early"], [NodeAction::Reboot, NodeAction::Reload]),
        ("/etc/iri-registry/a", ["4.21", "5.1"], [NodeAction::Reboot, NodeAction::Restart]),
    ] {
        assert_eq!(releases.map(|release| worker_action(&specs_changing_file(path), release, &[])), expected, "{path}");
    }
}

#[test]
fn gates_decide_on_policies_and_overrides() {
    let policy =
        format!("{POLICY_HEADER}, spec: {{nodeDisruptionPolicy: {{files: [{{path: /etc/a, actions: []}}]}}}}}}");
    let change = specs_changing_file("/etc/a");
    let off = gate_off("NodeDisruptionPolicy");
    assert_eq!(worker_action(&change, "4.18", &[&policy]), NodeAction::None);
    assert_eq!(worker_action(&change, "4.18", &[&policy, &off]), NodeAction::Reboot);
    assert_eq!(worker_action(&change, "4.20", &[&policy, &off]), NodeAction::None);
    assert_eq!(worker_action(&change, "4.18", &[&policy.replace("cluster", "other")]), NodeAction::Reboot);

    let exempt = format!("{POLICY_HEADER}, spec: {{irreconcilableValidationOverrides: {{storage: [Disks]}}}}}}");
    let disks = ["[]", "[{device: /dev/a}]"]
        .map(|list| with_version_3_2(tree(&format!("config: {{storage: {{disks: {list}}}}}"))));
    assert_eq!(worker_action(&disks, "4.19", &[&exempt, &tech_preview()]), NodeAction::Irreconcilable);
    assert_eq!(worker_action(&disks, "4.22", &[&exempt]), NodeAction::Irreconcilable);
    assert_eq!(worker_action(&disks, "4.20", &[&exempt, &tech_preview()]), NodeAction::None);
    assert_eq!(worker_action(&disks, "4.23", &[&exempt]), NodeAction::None);
    assert_eq!(worker_action(&disks, "4.23", &[&exempt.replace("Disks", "Raid")]), NodeAction::Irreconcilable);
}

#[test]
fn a_status_counts_while_it_is_current() {
    let rules = "{clusterPolicies: {files: [{path: /etc/a, actions: [{type: Drain}]}]}}";
    let with = |observed| {
        let metadata = POLICY_HEADER.replace("name: cluster", "name: cluster, generation: 2");
        format!("{metadata}, status: {{observedGeneration: {observed}, nodeDisruptionPolicyStatus: {rules}}}}}")
    };
    assert_eq!(worker_action(&specs_changing_file("/etc/a"), "4.16", &[&with(2)]), NodeAction::Drain);
    assert_eq!(worker_action(&specs_changing_file("/etc/a"), "4.18", &[&with(1)]), NodeAction::Reboot);
}

#[test]
fn a_pool_whose_image_the_cluster_builds_always_reboots_up_to_4_19() {
    let api = "apiVersion: machineconfiguration.openshift.io/v1";
    let config = format!("{{{api}, kind: MachineOSConfig, spec: {{machineConfigPool: {{name: worker}}}}}}");
    let labels = "labels: {machineconfiguration.openshift.io/layering-enabled: ''}";
    let pool = format!("{{{api}, kind: MachineConfigPool, metadata: {{name: worker, {labels}}}}}");
    let change = specs_changing_file(paths::PULL_SECRET);
    assert_eq!(worker_action(&change, "4.19", &[&config]), NodeAction::Reboot);
    assert_eq!(worker_action(&change, "4.20", &[&config]), NodeAction::None);
    assert_eq!(worker_action(&change, "4.19", &[&config.replace("worker", "infra")]), NodeAction::None);
    assert_eq!(worker_action(&change, "4.17", &[&config, &gate_off("OnClusterBuild")]), NodeAction::None);
    assert_eq!(worker_action(&change, "4.15", &[&pool]), NodeAction::Reboot);
    assert_eq!(worker_action(&change, "4.16", &[&pool]), NodeAction::None);
}

#[test]
fn an_unreadable_registries_conf_stops_the_daemon_only_if_it_has_to_read_it() {
    let with =
        |text, other| with_version_3_2(spec_with_files([file(paths::REGISTRIES_CONF, text), file("/etc/a", other)]));
    let map = "{apiVersion: v1, kind: ConfigMap, metadata: {name: image-registry-override-drain, namespace: NS}}";
    let alone = [with("", "a"), with("[", "a")];
    let beside = [with("", "a"), with("[", "b")];
    assert_eq!(worker_action(&alone, "4.18", &[]), NodeAction::Irreconcilable);
    assert_eq!(worker_action(&beside, "4.18", &[]), NodeAction::Reboot);
    assert_eq!(worker_action(&alone, "4.18", &[map]), NodeAction::Irreconcilable);
    let map = map.replace("NS", "openshift-machine-config-operator");
    assert_eq!(worker_action(&alone, "4.18", &[&map]), NodeAction::Reload);
    assert_eq!(worker_action(&alone, "4.16", &[&map, &tech_preview()]), NodeAction::Irreconcilable);
    assert_eq!(worker_action(&alone, "4.20", &[&map]), NodeAction::Irreconcilable);
}

#[test]
fn special_mode_bits_are_refused_unless_the_translation_clears_them() {
    let change = [0o755, 0o4755].map(|mode| {
        with_version_3_2(tree(&format!("config: {{storage: {{files: [{{path: /etc/a, mode: {mode}}}]}}}}")))
    });
    let actions = ["4.9", "4.12", "4.18", "5.0"].map(|release| worker_action(&change, release, &[]));
    assert_eq!(actions, [NodeAction::Reboot, NodeAction::Irreconcilable, NodeAction::None, NodeAction::Irreconcilable]);
}

#[test]
fn judging_all_releases_at_once_changes_no_answer() {
    let cases = include_str!("../../../testdata/vectors/impact.jsonl").lines().map(|line| json::parse(line).unwrap());
    for case in cases.filter(|case| case.get("name").text().starts_with("registries")) {
        let update = SpecUpdate {
            old: case.get("old"),
            new: case.get("new"),
            cluster: &[],
            pool: None,
            redacted: RedactedTargets::default(),
        };
        for impact in update.impacts(&CandidateReleases::unknown(), &TargetFilter::default()).answers() {
            assert_eq!(impact.effects, update.impact(impact.release).effects, "{}", case.get("name").text());
        }
    }
}

#[test]
fn impact_follows_the_release_and_the_clusters_policy() {
    let with_file = |path: &str, text: &str| spec_with_files([file(path, text)]);
    let policy = objects(
        "apiVersion: operator.openshift.io/v1\nkind: MachineConfiguration\nstatus: {nodeDisruptionPolicyStatus: {clusterPolicies: \
         {files: [{path: /etc/a, actions: [{type: None}]}, {path: /etc/a/b, actions: [{type: Drain}, {type: DaemonReload}]}]}}}",
    );
    let mirror = |policy: &str| {
        format!("[[registry]]\nlocation='r'\n[[registry.mirror]]\nlocation='m'\npull-from-mirror='{policy}'\n")
    };
    for (release, path, old, new, cluster, expected) in [
        ("4.6", paths::PULL_SECRET, "a", "b", &[][..], NodeAction::Reboot),
        ("4.7", paths::PULL_SECRET, "a", "b", &[], NodeAction::None),
        ("4.9", paths::SIGNATURE_POLICY, "a", "b", &[], NodeAction::Reboot),
        ("4.10", paths::SIGNATURE_POLICY, "a", "b", &[], NodeAction::Reload),
        ("4.13", paths::TRUST_BUNDLE, "a", "b", &[], NodeAction::Reboot),
        ("4.14", paths::TRUST_BUNDLE, "a", "b", &[], NodeAction::Restart),
        ("4.7", paths::REGISTRIES_CONF, "", &mirror("digest-only"), &[], NodeAction::Drain),
        ("4.16", paths::REGISTRIES_CONF, "", &mirror("digest-only"), &[], NodeAction::Reload),
        ("4.16", paths::REGISTRIES_CONF, "", &mirror("tag-only"), &[], NodeAction::Drain),
        ("4.16", paths::REGISTRIES_CONF, &mirror("digest-only"), "", &[], NodeAction::Drain),
        ("4.18", "/etc/a/c", "a", "b", &[], NodeAction::Reboot),
        ("4.18", "/etc/a/c", "a", "b", &policy, NodeAction::None),
        ("4.18", "/etc/a/b/c", "a", "b", &policy, NodeAction::Drain),
        ("4.15", "/etc/a/c", "a", "b", &policy, NodeAction::Reboot),
    ] {
        let impact =
            UpdateImpact::from_specs(&with_file(path, old), &with_file(path, new), Release::named(release), cluster);
        assert_eq!(impact.action(), expected, "{path} in {release}");
    }
    for change in
        ["{fips: true}", "config: {storage: {disks: [{device: /dev/a}]}}", "config: {passwd: {users: [{name: other}]}}"]
    {
        assert_eq!(
            UpdateImpact::from_specs(&tree("{}"), &tree(change), Release::NEWEST, &[]).action(),
            NodeAction::Irreconcilable,
            "{change}"
        );
    }
}
