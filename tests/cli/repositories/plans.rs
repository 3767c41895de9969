//! `plan` between two versions of a repository.

use serde_json::json;

use super::wrappers::{config, policy};
use super::{motd, run, stand_in};
use crate::support::dump::custom_pool;
use crate::support::{CommandOutput, Sandbox};

fn plan(sandbox: &Sandbox) -> CommandOutput {
    run(sandbox, "plan new --base old --fail-on reboot")
}

fn on_both_sides(sandbox: &Sandbox, path: &str, text: &str) {
    sandbox.write(&format!("old/{path}"), text).write(&format!("new/{path}"), text);
}

/// Two clusters with the same config, and a stand-in that builds an overlay by joining its files.
fn two_overlays() -> Sandbox {
    let sandbox = Sandbox::new();
    stand_in(&sandbox, "kubectl", "for file in $2/mc*.yaml; do echo ---; cat $file; done");
    for cluster in ["dev", "prod"] {
        on_both_sides(&sandbox, &format!("{cluster}/kustomization.yaml"), "resources: [mc.yaml]\n");
        on_both_sides(&sandbox, &format!("{cluster}/mc.yaml"), &motd("50-a", cluster));
    }
    sandbox
}

#[test]
fn an_object_that_goes_from_one_cluster_to_another_changes_both() {
    let sandbox = two_overlays();
    plan(&sandbox).exits(0);
    for directory in ["old/dev", "new/prod"] {
        sandbox.write(&format!("{directory}/kustomization.yaml"), "resources: [mc.yaml, mc-b.yaml]\n");
        sandbox.write(&format!("{directory}/mc-b.yaml"), motd("60-b", "b"));
    }
    plan(&sandbox).exits(1).says("worker in new/dev").says("worker in new/prod");
}

#[test]
fn a_renamed_overlay_is_no_change_and_a_removed_one_is_a_deletion() {
    let sandbox = two_overlays();
    std::fs::rename(sandbox.path("new/dev"), sandbox.path("new/lab")).unwrap();
    plan(&sandbox).exits(0);
    plan(sandbox.remove("new/lab")).exits(1).says("worker in old/dev");
}

#[test]
fn an_overlay_that_takes_in_its_first_config_or_drops_its_last_changes() {
    let sandbox = Sandbox::new();
    stand_in(&sandbox, "kubectl", "cat $2/../shared/mc.yaml");
    on_both_sides(&sandbox, "shared/kustomization.yaml", "resources: [mc.yaml]\n");
    on_both_sides(&sandbox, "shared/mc.yaml", &motd("50-a", "a"));
    sandbox
        .write("old/prod/kustomization.yaml", "resources: []\n")
        .write("new/prod/kustomization.yaml", "resources: [../shared]\n");
    plan(&sandbox).exits(1).says("worker in new/prod");
    run(&sandbox, "plan old --base new --fail-on reboot").exits(1).says("worker in old/prod");
    // A new overlay around one that was on top only wraps it.
    plan(sandbox.remove("old/prod")).exits(0);
}

#[test]
fn only_mustonlyhave_takes_away_what_a_policy_no_longer_says() {
    for (compliance, code) in [("musthave", 0), ("mustonlyhave", 1)] {
        let mut with_argument = config();
        with_argument["spec"]["kernelArguments"] = json!(["quiet"]);
        let sandbox = Sandbox::new();
        sandbox.write_json("old/a.json", &policy(json!({}), json!({}), compliance, with_argument));
        sandbox.write_json("new/a.json", &policy(json!({}), json!({}), compliance, config()));
        plan(&sandbox).exits(code);
    }
}

#[test]
fn a_pool_that_comes_or_goes_may_get_its_configs_from_another_overlay() {
    let sandbox = two_overlays();
    sandbox
        .write("new/pools/kustomization.yaml", "resources: [mc.yaml]\n")
        .write_json("new/pools/mc.yaml", &custom_pool("infra"));
    plan(&sandbox).exits(0);
    on_both_sides(&sandbox, "dev/mc.yaml", &motd("50-a", "a").replace("worker", "infra"));
    plan(&sandbox).exits(1).says("reboot (assumed) on pool infra").says("new/dev/mc.yaml");
    run(&sandbox, "plan old --base new --fail-on reboot").exits(1).says("reboot (assumed) on pool worker");
}

#[test]
fn a_policys_template_is_an_assumed_reboot_when_it_changes_and_no_refusal() {
    let templated = |key: &str| {
        let mut config = config();
        let source = format!("{{{{hub fromConfigMap \"\" \"a\" \"{key}\" hub}}}}");
        config["spec"]["config"]["storage"]["files"][0]["contents"]["source"] = source.into();
        policy(json!({}), json!({}), "musthave", config)
    };
    let sandbox = Sandbox::new();
    sandbox.write_json("old/a.json", &templated("a")).write_json("new/a.json", &templated("a"));
    plan(&sandbox).exits(0);
    plan(sandbox.write_json("new/a.json", &templated("b"))).exits(1).says("reboot (assumed) on pool worker");
    run(&sandbox, "plan new --base old").exits(3);
}

#[test]
fn a_new_manifest_that_its_kustomization_does_not_list_is_a_doubt() {
    let sandbox = two_overlays();
    plan(sandbox.write("new/dev/forgotten.yaml", motd("60-b", "b"))).exits(3).says("no kustomization lists it");
    plan(sandbox.write("old/dev/forgotten.yaml", motd("60-b", "b"))).exits(0);
}

#[test]
fn what_the_head_cannot_read_is_not_deleted() {
    let sandbox = two_overlays();
    sandbox.write("new/dev/kustomization.yaml", "resources: ['https://git.invalid/a']\n");
    plan(&sandbox).exits(3).says("the remote git.invalid/a");
    run(&sandbox, "plan old --base new").exits(3).says("the remote git.invalid/a");

    let sandbox = Sandbox::new();
    sandbox.write("old/a.yaml", motd("50-a", "a")).write("new/a.yaml", motd("50-${NAME}", "a"));
    plan(&sandbox).exits(3);
}

#[test]
fn one_clusters_plain_files_do_not_hide_anothers_change() {
    let sandbox = Sandbox::new();
    on_both_sides(&sandbox, "a/mc.yaml", &motd("50-a", "same"));
    on_both_sides(&sandbox, "b/mc.yaml", &motd("50-a", "same"));
    plan(&sandbox).exits(0);
    plan(sandbox.write("new/a/mc.yaml", motd("50-a", "changed"))).exits(1);
    plan(sandbox.remove("new/a")).exits(3).says("defined more than once");
}

#[test]
fn a_template_of_machine_config_is_a_doubt_once_it_or_its_values_change() {
    let sandbox = Sandbox::new();
    on_both_sides(&sandbox, "a.yaml", &motd("50-a", "a"));
    on_both_sides(&sandbox, "chart/templates/b.yaml", &motd("50-{{ .Values.name }}", "b"));
    on_both_sides(&sandbox, "chart/values.yaml", "name: b\n");
    plan(sandbox.write("new/README.md", "Words.\n")).exits(0);
    plan(sandbox.write("new/chart/values.yaml", "name: c\n")).exits(3).says("new/chart/templates/b.yaml writes");
}

#[test]
fn a_policy_deletes_by_mustnothave_or_by_pruning() {
    let sandbox = Sandbox::new();
    let enforced = |inner, compliance| policy(json!({"remediationAction": "enforce"}), inner, compliance, config());
    on_both_sides(&sandbox, "other.yaml", &motd("10-other", "a").replace("/etc/motd", "/etc/other"));
    sandbox.write_json("old/a.json", &enforced(json!({}), "musthave"));
    plan(&sandbox).exits(0);
    plan(sandbox.write_json("new/a.json", &enforced(json!({}), "mustnothave"))).exits(1).says("/etc/motd");
    plan(sandbox.write_json("old/a.json", &enforced(json!({}), "mustnothave"))).exits(0);
    sandbox.remove("new/a.json");
    plan(sandbox.write_json("old/a.json", &enforced(json!({"pruneObjectBehavior": "DeleteAll"}), "musthave"))).exits(1);
}
