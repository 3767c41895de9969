//! mclens as git and pre-commit run it.

use std::path::Path;

use serde_json::json;

use crate::support::objects::{file, with_files};
use crate::support::{BINARY, CommandOutput, Sandbox, project_path};

/// With the binary on the `PATH`, and none of the user's git configuration.
fn shell(sandbox: &Sandbox, script: &str) -> CommandOutput {
    let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
    sandbox.write(".gitconfig", "[user]\nname = Example\nemail = me@example.com\n");
    let mut command = sandbox.command("sh");
    CommandOutput::capture(command.env_clear().env("PATH", path).env("HOME", sandbox.path("")).args(["-ec", script]))
}

#[test]
#[ignore = "needs git"]
fn git_diff_shows_contents_decoded_and_masked() {
    let sandbox = Sandbox::new();
    let write = |server: &str| {
        let config = with_files("a", [file("/etc/a.conf", format!("pool {server}\npassword = CANARY-{server}\n"))]);
        sandbox
            .write("repo/a.yaml", format!("# for {server}\n{config}\n"))
            .write("repo/broken.yaml", format!("a: [{server}\n"));
    };
    write("one");
    let manual = std::fs::read_to_string(project_path("docs/reports.md")).unwrap();
    let set_up = manual.split("```sh\n").find(|block| block.starts_with("git config")).unwrap().split("```").next();
    shell(&sandbox, &format!("cd repo; git init -q; {} git add .; git commit -qm one", set_up.unwrap())).exits(0);
    write("two");
    let output = shell(&sandbox, "cd repo; git diff");
    output.exits(0).keeps_secrets().says("- pool one + pool two password = <masked>");
    output.says("-# for one +# for two").says("-a: [one +a: [two");
    assert_eq!(output.stderr, "");
}

#[test]
fn the_filter_masks_a_secret_beside_a_config_and_decodes_butane() {
    let sandbox = Sandbox::new();
    let text = "kind: Secret\nstringData: {a: CANARY}\n---\nvariant: openshift\npasswd:\n  users:\n  - name: core\n    \
                password_hash: CANARY\n    ssh_authorized_keys: [ssh-rsa AAAA]\nstorage:\n  files:\n  - path: /etc/a.key\n    \
                contents: {inline: CANARY}\n  - path: /etc/b\n    contents: {inline: \"shown\\n\"}\n";
    let output = sandbox.pipe(text.as_bytes(), "show --decoded -");
    output.exits(0).keeps_secrets().says("name: core").says("ssh-rsa AAAA").says("contents of /etc/b: | shown");
    sandbox.pipe(b"\xff\x00", "show --decoded -").exits(0).says("binary data: 2 bytes");
    sandbox.run("show --decoded absent.yaml").exits(2).warns("cannot read absent.yaml");
}

#[test]
fn the_filter_gives_another_text_for_every_other_file() {
    let sandbox = Sandbox::new();
    let filtered = |text: &str| sandbox.pipe(text.as_bytes(), "show --decoded -").exits(0).stdout.clone();
    for (manifest, old, new) in [
        ("ignition: {}\npasswd: {users: [{name: core, passwordHash: §}]}\n", "$6$a$CANARY1", "$6$a$CANARY2"),
        ("storage: {files: [{path: /a, contents: {source: 'data:§'}}]}\n", ",a", ";base64,YQ=="),
        ("storage: {} # §\n", "one", "two"),
        ("kind: Secret\ndata: {a: §}\n", "YQ==", "Yg=="),
        ("password: §", "rose", "tulip"),
    ] {
        assert_ne!(filtered(&manifest.replace('§', old)), filtered(&manifest.replace('§', new)), "{manifest}");
    }
    assert_eq!(filtered("kind: Pod\n"), "kind: Pod\n");
}

#[test]
#[ignore = "needs git and pre-commit"]
fn the_hook_stops_a_commit_with_a_mistake() {
    let sandbox = Sandbox::new();
    sandbox.write("hooks/.pre-commit-hooks.yaml", std::fs::read(project_path(".pre-commit-hooks.yaml")).unwrap());
    let revision = shell(&sandbox, "cd hooks; git init -q; git add .; git commit -qm hooks; git rev-parse HEAD").stdout;
    let hook = json!({"id": "mclens-system", "args": ["manifests", "--release", "4.18"]});
    let url = format!("file://{}", sandbox.path("hooks").display());
    let repository = json!({"repo": url, "rev": revision.trim(), "hooks": [hook]});
    let manifest = "repo/manifests/a.json";
    sandbox
        .write_json("repo/.pre-commit-config.yaml", &json!({"repos": [repository]}))
        .write_json(manifest, &with_files("50-a", [file("/etc/a", "a\n")]));
    shell(&sandbox, "cd repo; git init -q; pre-commit install; git add .; git commit -qm good")
        .exits(0)
        .warns("Passed");
    sandbox.edit(manifest, "420", "644");
    shell(&sandbox, "cd repo; git commit -qam bad").exits(1).warns("[file-mode]");
}
