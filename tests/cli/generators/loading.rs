//! The forms that `--templates` takes.

use super::Dump;
use crate::support::{BINARY, CommandOutput, Sandbox, pack, project_path, read_tree};

const STORAGE: &str = "templates/common/_base/files/storage.yaml";

fn git(sandbox: &Sandbox, arguments: &str) -> String {
    let identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"];
    CommandOutput::capture(sandbox.command("git").args(identity).args(arguments.split(' ')))
        .exits(0)
        .stdout
        .trim()
        .to_owned()
}

#[test]
fn a_source_tree_an_archive_and_the_variable_will_do() {
    let sandbox = Sandbox::new();
    Dump::new(&sandbox);
    let below = |prefix: &str| {
        read_tree(&project_path("testdata/templates"))
            .into_iter()
            .map(|(path, bytes)| (format!("{prefix}{path}"), bytes))
            .collect::<Vec<_>>()
    };
    let mut source = below("mco-1/templates/");
    source.insert(
        0,
        ("mco-1/pkg/test/templates/master/00-master/_base/files/decoy".to_owned(), b"path: /decoy".to_vec()),
    );
    sandbox.write("bare.tar", pack::tar(&below("./")));
    for (_, bytes) in pack::every_format(&source).into_iter().filter(|(format, _)| *format != "nested") {
        sandbox.write("source", bytes).run("verify dump.json --templates source").exits(0).says("9 verified");
    }
    for path in [".", "bare.tar"] {
        sandbox.run(&format!("verify dump.json --templates {path}")).exits(0).says("9 generated configs: 9 verified");
    }
    CommandOutput::capture(sandbox.command(BINARY).env("MCLENS_TEMPLATES", "templates").args(["verify", "dump.json"]))
        .says("9 verified");
    sandbox.run("verify dump.json --templates dump.json").exits(2).warns("dump.json: neither a folder");
    sandbox.run("verify dump.json --templates templates/common").exits(2).warns("holds no templates");
    sandbox.run("verify dump.json --templates nowhere").exits(2).warns("nowhere");
}

#[test]
fn render_says_why_the_templates_gave_no_config() {
    let sandbox = Sandbox::new();
    sandbox.copy("templates", "templates");
    sandbox.write_json("network.json", &super::network());
    let output = sandbox.run("render network.json --templates templates --release 4.19 --pool worker");
    output.exits(2).warns("the templates cannot be run").warns("lack a ControllerConfig");
}

#[test]
fn unsupported_syntax_is_refused_with_its_place() {
    let sandbox = Sandbox::new();
    Dump::new(&sandbox);
    sandbox.edit(STORAGE, "[storage]", "{{ template \"x\" }}");
    sandbox.run("verify dump.json --templates templates").exits(2).warns(&format!("{STORAGE}:6"));
}

#[test]
#[ignore = "needs git"]
fn a_repository_is_read_at_the_clusters_commit_and_left_alone() {
    let sandbox = Sandbox::new();
    let dump = Dump::new(&sandbox);
    sandbox.copy("templates", "clone/templates");
    ["init -q", "add .", "commit -qm old"].iter().for_each(|command| _ = git(&sandbox, &format!("-C clone {command}")));
    let dump = dump.built_from(&git(&sandbox, "-C clone rev-parse HEAD")).saved(&sandbox);
    sandbox.edit(&format!("clone/{STORAGE}"), "Invented", "Made up");
    git(&sandbox, "-C clone commit -qam new");
    git(&sandbox, "clone -q --bare clone bare");
    let before = read_tree(&sandbox.path("clone"));
    for path in ["clone", "bare"] {
        sandbox.run(&format!("verify dump.json --templates {path}")).exits(0).says("9 verified");
    }
    assert!(before == read_tree(&sandbox.path("clone")));
    let dump = dump.built_from(&git(&sandbox, "-C clone rev-parse HEAD")).saved(&sandbox);
    sandbox.run("verify dump.json --templates bare").exits(1).says("stale or edited");
    dump.built_from(&"a".repeat(40)).saved(&sandbox);
    sandbox.run("verify dump.json --templates bare").exits(2).warns("git fetch");
}
