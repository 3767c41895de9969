//! Kustomizations. The ignored tests build them with the real `oc`; the others use a stand-in, or none.

use super::{bad, motd, rules, run, stand_in};
use crate::support::{Sandbox, column, pack, read_tree};

fn patching(value: &str) -> String {
    let patch = format!("- {{op: replace, path: /spec/config/ignition/version, value: {value}}}");
    format!("resources: [../../base]\npatches:\n- target: {{kind: MachineConfig}}\n  patch: '{patch}'\n")
}

/// A base, and two overlays of it.
fn repository() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("repo/base/kustomization.yaml", "resources: [mc.yaml]\n")
        .write("repo/base/mc.yaml", motd("50-a", "a"));
    sandbox.write("repo/overlays/dev/kustomization.yaml", patching("3.1.0"));
    sandbox.write("repo/overlays/prod/kustomization.yml", "resources: [../../base]\npatches: [{path: patch.yaml}]\n");
    let patch = motd("50-a", "").split("  labels").next().unwrap().to_owned() + "spec: {kernelArguments: [nosmt]}\n";
    sandbox.write("repo/overlays/prod/patch.yaml", patch);
    sandbox
}

#[test]
fn only_top_level_overlays_with_our_kinds_are_built_and_each_is_judged_alone() {
    let sandbox = repository();
    sandbox.write("repo/app/kustomization.yaml", "resources: [a.yaml]\n");
    sandbox.write("repo/app/a.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: a}\n");
    sandbox.write("repo/base/unused.yaml", bad("50-b"));
    sandbox.write("dev", motd("50-a", "dev")).write("prod", motd("50-a", "prod"));
    stand_in(&sandbox, "kustomize", "echo \"$1 ${2##*/} $#\" >>calls; cat ${2##*/}");
    let output = run(&sandbox, "check repo --fail-on note");
    output.exits(0).says("2 overlays built").warns("no kustomization lists (machine config in repo/base/unused.yaml)");
    let mut calls: Vec<String> = sandbox.read("calls").lines().map(str::to_owned).collect();
    calls.sort();
    assert_eq!(calls, ["build dev 2", "build prod 2"]);
}

#[test]
fn what_is_not_built_is_exit_3_with_the_reason() {
    let sandbox = repository();
    let cannot_tell = |reason: &str| {
        run(&sandbox, "check repo/overlays/dev --build-timeout 2").exits(3).says(reason).keeps_secrets();
    };
    cannot_tell("there is no oc, kubectl or kustomize on the PATH");
    for (script, reason) in [
        ("exec sleep 60", "timed out after 2 s"),
        ("echo '<html>'", "it printed no objects"),
        ("echo 'error: no match for {\"data\": \"CANARY\"}' >&2; exit 1", "`oc kustomize` failed: error: no match"),
    ] {
        stand_in(&sandbox, "oc", script);
        cannot_tell(reason);
    }
    stand_in(&sandbox, "oc", "touch called");
    sandbox.write("repo/base/plugin.yaml", "apiVersion: example.com/v1\nkind: Maker\n");
    sandbox
        .write("repo/base/built-in.yaml", "apiVersion: builtin\nkind: PatchTransformer\npath: https://a.invalid/b\n");
    for (base, reason) in [
        ("resources: ['https://me:CANARY@git.invalid/a?token=CANARY']", "the remote git.invalid/a,"),
        ("Bases: ['git@git.invalid:a/b']", "the remote git.invalid:a/b"),
        ("resources: [mc.yaml]\npatches: [{path: 'http://a.invalid/b'}]", "the remote a.invalid/b"),
        ("resources: [mc.yaml]\ntransformers: [built-in.yaml]", "the remote a.invalid/b"),
        ("resources: [gone.yaml]", "repo/base/gone.yaml, which is missing"),
        ("resources: [../overlays/dev]", "include each other"),
        ("generators: [plugin.yaml]", "the plugin of repo/base/plugin.yaml"),
        ("helmCharts: [{name: a}]", "a Helm chart"),
        ("resources: [", "repo/base/kustomization.yaml does not parse"),
    ] {
        sandbox.write("repo/base/kustomization.yaml", base);
        cannot_tell(reason);
        assert_eq!(run(&sandbox, "check repo").code, 3, "{base}");
    }
    assert!(!sandbox.path("called").exists());
}

#[test]
fn an_archive_is_not_built_and_its_patches_are_no_objects() {
    let sandbox = repository();
    sandbox.write("repo.tar", pack::tar(&read_tree(&sandbox.path("repo"))));
    let output = run(&sandbox, "check repo.tar -o json");
    assert!(rules(output.exits(3).says("unpack it")).is_empty());
}

#[test]
fn an_unbuilt_overlay_still_has_the_mistakes_that_it_would_not_mend() {
    let sandbox = repository();
    sandbox.write("repo/base/mc.yaml", bad("50-a"));
    run(&sandbox, "check repo/base").exits(1).says("repo/base/mc.yaml:10");
    run(&sandbox, "check repo/overlays/dev").exits(3);
    sandbox.write("repo/base/mc.yaml", motd("50-a", "a: b"));
    run(&sandbox, "check repo/overlays/dev").exits(1).says("unparsable-file");
}

#[test]
#[ignore = "needs oc"]
fn the_real_client_builds_overlays() {
    let sandbox = repository();
    let check = |input: &str| sandbox.run(&format!("check {input} --release 4.18 --fail-on note -o json"));
    check("repo").exits(0);
    sandbox.run("render repo/overlays/prod --pool worker --release 4.18").says("nosmt");

    sandbox.write("repo/overlays/dev/kustomization.yaml", patching("9.9.9"));
    for input in ["repo", "repo/overlays/dev", "repo/overlays/dev/kustomization.yaml"] {
        let findings = &check(input).exits(1).json()["findings"];
        assert_eq!(column(findings, "file"), ["repo/overlays/dev/kustomization.yaml!/built.yaml"]);
    }

    // A mistake in a base is reported once, where it was made.
    for overlay in ["dev/kustomization.yaml", "prod/kustomization.yml"] {
        sandbox.write(&format!("repo/overlays/{overlay}"), "resources: [../../base]\ncommonAnnotations: {a: b}\n");
    }
    sandbox.write("repo/base/mc.yaml", bad("50-a"));
    let findings = &check("repo").exits(1).json()["findings"];
    assert_eq!((column(findings, "file"), &findings[0]["line"]), (vec!["repo/base/mc.yaml"], &10.into()));

    sandbox.write("repo/overlays/dev/kustomization.yaml", "resources: [../../base, ../../base]\n");
    check("repo/overlays/dev --ignore ignition-version").exits(3).says("`oc kustomize` failed");
}

#[test]
#[ignore = "needs oc"]
fn a_change_of_a_base_reaches_each_overlay_by_the_real_client() {
    let sandbox = repository();
    for (path, bytes) in read_tree(&sandbox.path("repo")) {
        sandbox.write(&format!("old/{path}"), bytes);
    }
    let plan = || sandbox.run("plan repo --base old --release 4.18 --fail-on reboot");
    plan().exits(0);
    sandbox.edit("repo/overlays/prod/patch.yaml", "nosmt", "quiet");
    assert!(!plan().exits(1).says("worker in repo/overlays/prod").stdout.contains("overlays/dev"));
    sandbox.write("repo/base/mc.yaml", motd("50-a", "b"));
    plan().exits(1).says("worker in repo/overlays/prod").says("worker in repo/overlays/dev");
}

#[test]
fn an_overlay_is_not_taken_for_deleted_while_a_new_one_cannot_be_built() {
    let sandbox = Sandbox::new();
    sandbox.write("old/a/kustomization.yaml", "resources: [mc.yaml]\n").write("old/a/mc.yaml", motd("50-a", "a"));
    sandbox.write("built", motd("50-a", "a"));
    stand_in(&sandbox, "kustomize", "cat built");
    for tree in ["old", "new"] {
        sandbox.write(&format!("{tree}/other.yaml"), motd("50-b", "b"));
    }
    let plan = || run(&sandbox, "plan new --base old --fail-on reboot");
    plan().exits(1);
    sandbox.write("new/b/kustomization.yaml", "resources: [mc.yaml, 'https://example.com/base']\n");
    sandbox.write("new/b/mc.yaml", motd("50-a", "a"));
    plan().exits(3);
}
