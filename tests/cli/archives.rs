//! Archives, the limits, and a hostile file system.

use std::os::unix::fs::symlink;

use serde_json::json;

use crate::support::objects::*;
use crate::support::{BINARY, CommandOutput, Sandbox, pack, project_path, read_tree};

#[test]
fn every_format_gives_the_directorys_answer_from_a_file_or_a_pipe() {
    let sandbox = Sandbox::with_testdata("incident");
    // The report names the input in the command that it suggests, and the length of that name moves line breaks.
    let words = |report: &str, input: &str| {
        let joined = report.split_whitespace().collect::<Vec<_>>().join(" ");
        joined.replace(&format!("mclens recover {input} "), "mclens recover INPUT ")
    };
    let expected = words(&sandbox.run("explain must-gather").stdout, "must-gather");
    for (format, bytes) in pack::every_format(&read_tree(&sandbox.path("must-gather"))) {
        let from_file = sandbox.write("misnamed.yaml", &bytes).run("explain misnamed.yaml");
        assert_eq!(words(&from_file.exits(1).stdout, "misnamed.yaml"), expected, "{format}");
        assert_eq!(words(&sandbox.pipe(&bytes, "explain -").exits(1).stdout, "-"), expected, "{format}");
    }
}

#[test]
fn a_truncated_archive_gives_what_it_holds_and_never_exit_0() {
    let mut files = read_tree(&project_path("testdata/incident/must-gather"));
    let noise = (0..600_000_u32).map(|index| (index.wrapping_mul(2_654_435_761).rotate_left(index % 29) >> 9) as u8);
    files.push(("z/audit_logs/a.log".to_owned(), noise.collect()));
    for (format, bytes) in pack::every_format(&files) {
        let output = Sandbox::new().write("cut", &bytes[..bytes.len() * 9 / 10]).run("verify cut");
        assert!(
            output.code == 3 && output.stdout.contains("2 verified") && output.stderr.contains("truncated"),
            "{format}: {output:?}"
        );
    }
    let whole = pack::tar(&files);
    Sandbox::new().write("cut", &whole[..whole.len() - 1024]).run("verify cut").exits(3);
}

#[test]
fn zeros_may_follow_an_archive_and_nothing_else() {
    let files = read_tree(&project_path("testdata/incident/must-gather"));
    for (format, bytes) in pack::every_format(&files) {
        let padded = [bytes, vec![0; 4096]].concat();
        let output = Sandbox::new().write("padded", padded).run("verify padded");
        assert_eq!(output.code, 0, "{format}: {output:?}");
    }
    Sandbox::new().write("two", pack::tar(&files).repeat(2)).run("verify two").exits(3).warns("more data follows");
}

#[test]
fn archives_may_be_six_deep() {
    let gathered = pack::tar(&read_tree(&project_path("testdata/incident/must-gather")));
    let nested = (0..5).fold(gathered, |inner, _| pack::tar(&[("inner.tar.gz".to_owned(), pack::gzip(&inner))]));
    Sandbox::new().write("ticket.tgz", pack::gzip(&nested)).run("verify ticket.tgz").exits(0).says("2 verified");
}

#[test]
fn bombs_are_refused_under_a_memory_cap() {
    let sandbox = Sandbox::new();
    let bomb = |byte: u8| pack::gzip(&vec![byte; 1 << 20]).repeat(2000);
    let mut packed = file("/etc/a", bomb(0));
    packed["contents"]["compression"] = "gzip".into();
    let laughs: String = (1..12)
        .map(|level| format!("a{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(",")))
        .collect();
    let nested = (0..7).fold(b"kind: A".to_vec(), |inner, _| pack::tar(&[("inner".to_owned(), inner)]));
    sandbox
        .write("zeros.gz", bomb(0))
        .write("text.yaml.gz", bomb(b' '))
        .write("log.gz", bomb(b'a'))
        .write_json("payload.json", &with_files("a", [packed]));
    sandbox
        .write("aliases.yaml", format!("a0: &a0 x\n{laughs}"))
        .write("lists.yaml", "[".repeat(100_000))
        .write("nested.tar", nested);
    sandbox.write("lists.json", format!("{{\"a\":{}", "[".repeat(100_000)));
    for input in
        ["zeros.gz", "text.yaml.gz", "log.gz", "payload.json", "aliases.yaml", "lists.yaml", "lists.json", "nested.tar"]
    {
        let script = format!("ulimit -v 1048576; exec {BINARY} diff {input} {input}");
        CommandOutput::capture(sandbox.command("sh").args(["-c", &script])).exits(2).warns("over the limit of");
    }
}

#[test]
fn loops_pipes_and_dead_links_do_not_stop_a_walk() {
    let sandbox = Sandbox::with_testdata("incident");
    symlink(".", sandbox.path("must-gather/again")).unwrap();
    symlink("/", sandbox.path("must-gather/root")).unwrap();
    CommandOutput::capture(sandbox.command("mkfifo").arg("must-gather/pipe.yaml")).exits(0);
    sandbox.run("verify must-gather").exits(0).says("2 names");
    symlink("self.yaml", sandbox.path("must-gather/self.yaml")).unwrap();
    sandbox.run("verify must-gather").exits(3).says("2 verified").warns("must-gather/self.yaml");
    sandbox.run("verify absent").exits(2).warns("absent");
}

#[test]
fn a_closed_standard_output_is_a_normal_end() {
    let sandbox = Sandbox::with_testdata("incident");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    assert!(
        !CommandOutput::capture(sandbox.command(BINARY).args(["verify", "must-gather"]).stdout(writer))
            .exits(0)
            .stderr
            .contains("error")
    );
}

#[test]
fn two_clusters_are_not_mixed() {
    let sandbox = Sandbox::with_testdata("incident");
    let other = created(
        object("config.openshift.io/v1", "ClusterVersion", "version", json!({"clusterID": "another"})),
        "2026-05-04T09:00:00Z",
    );
    sandbox.write_json("other.json", &other).run("explain must-gather other.json").exits(2).warns("different clusters");
    sandbox.run("verify must-gather other.json").exits(3).warns("different clusters");
    sandbox.run("verify must-gather must-gather").exits(0).says("2 names");
}
