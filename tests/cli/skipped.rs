//! Nothing is skipped in silence.

use std::os::unix::fs::PermissionsExt;

use tar::EntryType;

use crate::support::objects::{IncidentRenders, must_gather_path};
use crate::support::{BINARY, CommandOutput, Sandbox, pack, read_tree};

/// The incident's must-gather, with one render taken out: its path, and its text.
fn without_a_render() -> (Sandbox, String, String) {
    let sandbox = Sandbox::with_testdata("incident");
    let path = must_gather_path("machineconfigs", &IncidentRenders::load().first);
    let text = sandbox.read(&path);
    sandbox.remove(&path);
    (sandbox, path, text)
}

fn gathered(sandbox: &Sandbox) -> Vec<(String, Vec<u8>)> {
    read_tree(&sandbox.path("must-gather"))
        .into_iter()
        .map(|(path, bytes)| (format!("must-gather/{path}"), bytes))
        .collect()
}

fn tar_with_links(files: &pack::PathsAndContents, links: &[(EntryType, &str, &str)]) -> Vec<u8> {
    let mut archive = pack::tar(files);
    archive.truncate(archive.len() - 1024);
    let mut builder = tar::Builder::new(archive);
    for (kind, path, target) in links {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(*kind);
        header.set_size(0);
        // The builder refuses a link without a target.
        if target.is_empty() {
            builder.append_data(&mut header, path, std::io::empty()).unwrap();
        } else {
            builder.append_link(&mut header, path, target).unwrap();
        }
    }
    builder.into_inner().unwrap()
}

#[test]
fn links_in_a_tar_are_followed_or_named() {
    let (sandbox, path, text) = without_a_render();
    let copy = format!("must-gather/audit_logs/{}", "long".repeat(30));
    let files = gathered(sandbox.write(&copy, text));
    let relative = copy.replace("must-gather", "../../..");
    for links in [
        vec![(EntryType::Link, path.as_str(), copy.as_str())],
        vec![(EntryType::Symlink, &path, &relative)],
        vec![
            (EntryType::Symlink, &path, "../../../logs/a"),
            (EntryType::Symlink, "must-gather/logs", "audit_logs"),
            (EntryType::Link, "must-gather/audit_logs/a", &copy),
        ],
    ] {
        let archive = tar_with_links(&files, &links);
        sandbox
            .write("a.tar", &archive)
            .write("b.tgz", pack::gzip(&pack::tar(&[("a.tar".to_owned(), archive.clone())])));
        sandbox.run("verify a.tar").exits(0).says("2 names: 2 verified");
        sandbox.run("verify b.tgz").exits(0).says("2 names: 2 verified");
        sandbox.pipe(&archive, "verify -").exits(3).warns(&path).warns("pass the archive as a file");
    }
    for target in ["gone.yaml", "/etc/passwd", path.rsplit('/').next().unwrap()] {
        sandbox.write("a.tar", tar_with_links(&files, &[(EntryType::Symlink, &path, target)]));
        sandbox.run("verify a.tar").exits(3).warns(&path).warns("the archive does not hold");
    }
}

#[test]
fn a_render_that_is_a_link_to_a_folder_is_named() {
    for target in ["..", ".", "", "/", "../../../../../..", "../machineconfigpools"] {
        let (sandbox, path, _) = without_a_render();
        for kind in [EntryType::Symlink, EntryType::Link] {
            sandbox.write("a.tar", tar_with_links(&gathered(&sandbox), &[(kind, &path, target)]));
            sandbox.run("verify a.tar").exits(3).warns(&format!("{path}: is a link to"));
        }
        if !target.is_empty() {
            std::os::unix::fs::symlink(target, sandbox.path(&path)).unwrap();
            sandbox.run("verify must-gather").exits(3).warns(&format!("{path}: is a link to a folder"));
        }
    }
}

#[test]
fn a_link_in_a_zip_is_followed() {
    let (sandbox, path, text) = without_a_render();
    sandbox.write("must-gather/audit_logs/copy", text).write(&path, "../../../audit_logs/copy");
    sandbox.write("a.zip", pack::zip_with_link(&gathered(&sandbox), &path));
    sandbox.run("verify a.zip").exits(0).says("2 names: 2 verified");
}

#[test]
fn a_render_that_is_cut_within_any_line_is_damage() {
    let (sandbox, path, text) = without_a_render();
    let cuts = (1..text.len() - 1).step_by(text.len() / 25).filter(|end| !text[..*end].ends_with('\n'));
    for end in cuts.chain([text.find("name: rendered-").unwrap() + 25, text.len() - 9]) {
        let output = sandbox.write(&path, &text[..end]).run("verify must-gather");
        assert!(output.code != 0 && output.stderr.contains(&path), "cut at {end}: {output:?}");
    }
    sandbox.write(&path, text.trim_end()).run("verify must-gather").exits(0);
}

#[test]
fn a_list_without_its_end_is_cut_short() {
    let (sandbox, _, text) = without_a_render();
    let item = format!("- {}\n", text.trim_end().replace('\n', "\n  "));
    sandbox.write("a.yaml", format!("apiVersion: v1\nitems:\n{item}{item}kind: List\n")).run("verify a.yaml").exits(0);
    sandbox
        .write("a.yaml", format!("apiVersion: v1\nitems:\n{item}{item}"))
        .run("verify a.yaml")
        .exits(3)
        .warns("cut short");
}

const FORBIDDEN: &str = r#"{"kind": "Status", "apiVersion": "v1", "status": "Failure", "message": "no", "code": 403}"#;

#[test]
fn what_stands_in_the_place_of_objects_is_named() {
    let sandbox = Sandbox::with_testdata("incident");
    for (name, content, cause) in [
        ("more.yaml.bz2", b"BZh91AY&SY\0".as_slice(), "bzip2"),
        ("more", b"\x04\x22\x4d\x18\0\0", "LZ4"),
        ("more.yaml.br", b"\x1b\x03\0\0", "is packed or encrypted"),
        ("more.yaml", b"<!DOCTYPE html>\n<title>Log in</title>\n", "a web page"),
        ("more.json", FORBIDDEN.as_bytes(), "the API server's refusal"),
        ("more.yaml", b"Error from server (Forbidden): no\n", "an error of `oc`"),
    ] {
        let path = format!("must-gather/{name}");
        sandbox.write(&path, content).run("verify must-gather").exits(3).warns(&path).warns(cause);
        sandbox.remove(&path);
    }
    sandbox.write("empty.yaml", "").run("verify must-gather empty.yaml").exits(2).warns("empty.yaml: is empty");
    sandbox.pipe(b"", "verify must-gather -").warns("<stdin>: is empty");
}

/// A client that serves the incident, after `script` has had its chance. `$2` is the resource.
fn verify_live(script: &str) -> (CommandOutput, String) {
    let sandbox = Sandbox::with_testdata("incident");
    let render = sandbox.run("render must-gather --pool master -o json").stdout;
    sandbox.write("render.json", render);
    let rest = r#"case $2 in machineconfigs.*) echo '{"items": ['; cat render.json; echo ']}';; configmaps/*) echo 'Error from server (NotFound): no' >&2; exit 1;; *) echo '{"items": []}';; esac"#;
    sandbox.write("bin/oc", format!("#!/bin/sh\nPATH=/usr/bin:/bin\necho \"$*\" >>calls\n{script}\n{rest}\n"));
    std::fs::set_permissions(sandbox.path("bin/oc"), PermissionsExt::from_mode(0o755)).unwrap();
    let mut command = sandbox.command(BINARY);
    let output = CommandOutput::capture(
        command.args(["verify", "--cluster", "--release", "4.16"]).env("PATH", sandbox.path("bin")),
    );
    (output, sandbox.read("calls"))
}

#[test]
fn a_live_cluster_is_asked_for_the_generators_inputs_and_for_no_secret() {
    let noise = "echo \"E1 memcache.go:287] couldn't get resource list for metrics.k8s.io/v1beta1: Unauthorized\" >&2";
    let absent = "case $2 in imagetag*) echo \"error: the server doesn't have a resource type\" >&2; exit 1;; esac";
    let (output, calls) = verify_live(&format!("{noise}\n{absent}"));
    output.exits(0);
    for call in ["get featuregates.", "get kubeletconfigs.", "get configmaps/image-registry-override-drain"] {
        assert!(calls.contains(call), "{calls}");
    }
    assert!(!calls.contains("secret") && !calls.contains("configmaps "), "{calls}");
}

#[test]
fn a_client_that_gives_no_list_is_never_an_empty_cluster() {
    let on = |resource: &str, script: &str| verify_live(&format!("case $2 in {resource}.*) {script}; exit;; esac")).0;
    for (script, cause) in [
        ("true", "it printed nothing"),
        ("echo '<html>'", "a web page"),
        ("echo '{\"items\": ['", "cut short"),
        (&format!("echo '{FORBIDDEN}'"), "permission denied"),
    ] {
        on("machineconfigpools", script).exits(2).warns(cause);
        on("proxies", script).exits(3).warns("<cluster>/proxies").warns(cause);
    }
    let refusal = "echo 'Error from server (Forbidden): no' >&2; false";
    on("machineconfigs", refusal).exits(2).warns("the cluster-reader role does not cover them");
}
