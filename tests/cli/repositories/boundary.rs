//! A repository cannot make mclens read outside it, by a link, a kustomization or a Butane source.

use std::os::unix::fs::symlink;

use super::{motd, run, stand_in};
use crate::support::{BINARY, CommandOutput, Sandbox};

const OUTSIDE: &str = "leads outside the repository or folder";

/// Returns a sandbox with the git repository `repo`, and beside it the folder `other`, whose config must never show.
/// Its `oc` and `butane` print that config, as the real ones would if they were run.
fn repository_with_neighbour() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("repo/.git/config", motd("50-token", "CANARY")).write("repo/own.yaml", motd("50-own", "a"));
    sandbox
        .write("other/a.yaml", motd("60-other", "CANARY"))
        .write("other/kustomization.yaml", "resources: [a.yaml]\n");
    for program in ["oc", "butane"] {
        stand_in(&sandbox, program, &format!("cat {}", sandbox.path("other/a.yaml").display()));
    }
    sandbox
}

fn link(sandbox: &Sandbox, path: &str, target: &str) {
    std::fs::create_dir_all(sandbox.path(path).parent().unwrap()).unwrap();
    symlink(target, sandbox.path(path)).unwrap();
}

#[track_caller]
fn assert_stays_inside(sandbox: &Sandbox, input: &str) {
    for command in ["check", "plan -o markdown"] {
        let output = run(sandbox, &format!("{command} {input} --show-secrets"));
        output.exits(3).keeps_secrets().says(OUTSIDE);
        assert!(!output.stdout.contains("60-other"), "{}", output.stdout);
    }
}

#[test]
fn a_link_that_leads_outside_is_a_caveat() {
    for (path, target) in [
        ("repo/a.yaml", "../other/a.yaml"),
        ("repo/folder", "../other"),
        ("repo/etc/a.yaml", "../../other/a.yaml"),
        ("repo/sub/kustomization.yaml", "../../other/kustomization.yaml"),
        ("repo/a.bu", "../other/a.yaml"),
        ("repo/a.yaml", ".git/config"),
    ] {
        let sandbox = repository_with_neighbour();
        link(&sandbox, path, target);
        assert_stays_inside(&sandbox, "repo");
        run(&sandbox, &format!("check repo --exclude {path}")).exits(0);
    }
}

#[test]
fn a_named_path_cannot_leave_its_repository_by_a_link() {
    let sandbox = repository_with_neighbour();
    link(&sandbox, "repo/manifests", "../other");
    for input in ["repo/manifests", "repo/manifests/a.yaml"] {
        let output = run(&sandbox, &format!("plan repo/own.yaml {input} --show-secrets"));
        assert_ne!(output.keeps_secrets().says(OUTSIDE).code, 0);
    }
    link(&sandbox, "mine.yaml", "other/a.yaml");
    run(&sandbox, "check mine.yaml").exits(0);
}

#[test]
fn links_within_the_repository_and_to_what_is_never_applied_raise_nothing() {
    let sandbox = repository_with_neighbour();
    link(&sandbox, "repo/site/own.yaml", "../own.yaml");
    link(&sandbox, "repo/site/README.md", "../../other/a.yaml");
    run(&sandbox, "check repo/site").exits(0).says("No known problem in 1 object");
}

#[test]
fn outside_git_the_boundary_is_the_working_directory_or_the_named_folder() {
    let sandbox = repository_with_neighbour();
    sandbox.remove("repo/.git").remove("repo/own.yaml");
    link(&sandbox, "repo/a.yaml", "../other/a.yaml");
    run(&sandbox, "check repo").exits(0).says("1 object");
    for (directory, input) in [("repo", "."), ("bin", "../repo")] {
        let mut command = sandbox.command(BINARY);
        command.current_dir(sandbox.path(directory)).args(["check", input, "--release", "4.18"]);
        CommandOutput::capture(&mut command).exits(3).says(OUTSIDE);
    }
}

#[test]
fn no_field_of_a_kustomization_leads_outside() {
    for settings in [
        "resources: [../../other]",
        "resources: [../../other/a.yaml]",
        "resources: [../../absent]",
        "resources: [../base]",
        "resources: [deep/../../../other]",
        "bases: [../../other]",
        "components: [../../other]",
        "patches: [{path: ../../other/a.yaml}]",
        "patchesStrategicMerge: [../../other/a.yaml]",
        "configMapGenerator: [{name: a, files: [key=../../other/a.yaml]}]",
        "secretGenerator: [{name: a, envs: [../../other/a.yaml]}]",
        "generators: [../../other/a.yaml]",
        "transformers: [../../other]",
        "replacements: [{path: ../../other/a.yaml}]",
        "generators:\n- |\n  apiVersion: builtin\n  kind: ConfigMapGenerator\n  files: [key=../../other/a.yaml]",
    ] {
        let sandbox = repository_with_neighbour();
        sandbox.write("repo/site/kustomization.yaml", format!("{settings}\n"));
        sandbox.write("repo/.mclensignore", "base/\nx/\n").write("repo/x/y/z/other/kustomization.yaml", "{}\n");
        link(&sandbox, "repo/base/kustomization.yaml", "../../other/kustomization.yaml");
        // Kustomize shortens `deep/..` before it follows the link, and so does not end up in x/y/z.
        sandbox.write("repo/x/y/z/1/2/3/keep", "");
        link(&sandbox, "repo/site/deep", "../x/y/z/1/2/3");
        assert_stays_inside(&sandbox, "repo");
    }
}

#[test]
fn a_second_spelling_of_a_key_hides_no_reference() {
    for key in ["Resources", "re\u{17f}ources"] {
        let sandbox = repository_with_neighbour();
        sandbox.write("repo/kustomization.yaml", format!("resources: [own.yaml]\n{key}: [../other]\n"));
        run(&sandbox, "plan repo --show-secrets").exits(3).keeps_secrets().says("not built");
    }
}

#[test]
fn butane_gets_no_local_file_from_outside() {
    for settings in [
        "storage: {files: [{path: /a, contents: {local: link}}]}",
        "storage: {files: [{path: /a, contents: {local: /link}}]}",
        "storage: {files: [{path: /a, contents: {local: ../other/a.yaml}}]}",
        "storage: {files: [{path: /a, contents: {local: .git/config}}]}",
        "storage: {trees: [{local: .}]}",
        "systemd: {units: [{name: a.service, contents_local: link}]}",
        "passwd: {users: [{name: core, ssh_authorized_keys_local: [link]}]}",
    ] {
        let sandbox = repository_with_neighbour();
        link(&sandbox, "repo/link", "../other/a.yaml");
        sandbox.write("repo/a.bu", format!("variant: openshift\nversion: 4.18.0\nmetadata:\n  name: a\n{settings}\n"));
        assert_stays_inside(&sandbox, "repo");
    }
}

#[test]
fn a_folder_that_has_become_a_link_is_not_taken_for_deleted() {
    let sandbox = repository_with_neighbour();
    sandbox.write("base/own.yaml", motd("50-own", "a")).write("base/folder/a.yaml", motd("70-a", "b"));
    link(&sandbox, "repo/folder", "../other");
    run(&sandbox, "plan repo --base base --fail-on reboot").exits(3).says(OUTSIDE);
}
