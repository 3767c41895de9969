//! Files as people really save them.

use crate::support::Sandbox;
use crate::support::objects::*;

fn utf16(text: &str, mark: &[u8], bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    mark.iter().copied().chain(text.encode_utf16().flat_map(bytes)).collect()
}

#[test]
fn each_way_of_saving_gives_the_clean_files_result() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    for (original, name) in
        [(must_gather_path("machineconfigs", &names.first), &names.first), (NODE_FILE.to_owned(), &names.missing)]
    {
        let text = sandbox.read(&original);
        let margin = |margin: &str| text.lines().map(|line| format!("{margin}{line}\n")).collect::<String>();
        let crlf = text.replace('\n', "\r\n");
        for (how, bytes) in [
            ("a mark", format!("\u{feff}{text}").into_bytes()),
            ("UTF-16", utf16(&crlf, b"\xff\xfe", u16::to_le_bytes)),
            ("big-endian UTF-16", utf16(&text, b"\xfe\xff", u16::to_be_bytes)),
            ("no final newline", text.trim_end().into()),
            ("oc debug", format!("Starting pod/master-0-debug ...\r\nTo use host binaries, run `chroot /host`\r\n{crlf}\r\nRemoving debug pod ...\r\n").into()),
            ("a prompt", format!("[me@host ~]$ oc get mc a\n{text}[me@host ~]$ ").into()),
            ("a fence", format!("Here you go:\n\n```\n{text}\n```\n\nThanks").into()),
            ("an indent", format!("Here you go:\n\n{}", margin("    ")).into()),
            ("a quotation", margin("> ").into()),
            ("CRLF", crlf.into()),
        ] {
            for input in ["saved.txt", "saved.yaml", "folder"] {
                sandbox.write("saved.txt", &bytes).write("saved.yaml", &bytes).write("folder/saved.json", &bytes);
                let output = sandbox.run(&format!("verify {input}"));
                assert!(output.code == 0 && output.stdout.contains(name.as_str()), "{how} in {input}: {output:?}");
            }
        }
    }
}

#[test]
fn a_wrapped_error_message_still_names_the_render() {
    let sandbox = Sandbox::with_testdata("incident");
    let wrapped: Vec<_> = sandbox.read("error.txt").as_bytes().chunks(23).map(<[u8]>::to_vec).collect();
    let output = sandbox.write("wrapped", wrapped.join(b"\r\n".as_slice())).run("explain wrapped -o json");
    assert_eq!(output.incident()["missing"], IncidentRenders::load().missing.as_str());
}

#[test]
fn what_cannot_be_read_is_told_why() {
    let sandbox = Sandbox::new();
    for (content, cause) in [
        (
            b"Name:         a\nLabels:       <none>\nAPI Version:  machineconfiguration.openshift.io/v1\n".as_slice(),
            "-o yaml",
        ),
        (b"NAME        GENERATEDBYCONTROLLER\n00-master   abc\n", "-o yaml"),
        (b"apiVersion: v1\nkind: caf\xe9\n", "a.yaml:2: not UTF-8"),
        (b"apiVersion: v1\nkind: [A\nb: c\n", "not valid YAML"),
        (b"\x89PNG\0\0\0", "binary"),
    ] {
        sandbox.write("a.yaml", content).run("verify a.yaml").exits(2).warns(cause);
    }
}

#[test]
fn one_broken_file_or_document_does_not_hide_the_rest() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    let path = must_gather_path("machineconfigs", &names.first);
    sandbox.write(&path, format!("kind: A\nb: c: d\n---\n{}", sandbox.read(&path)));
    sandbox.run("verify must-gather").exits(3).says("2 verified").warns(&format!("{path}:2: not valid YAML"));
    sandbox.write(&path, "").run("verify must-gather").exits(3).warns("holds no object");
}

#[test]
fn a_config_that_is_passed_over_is_named_with_the_reason() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    sandbox.write("a.yaml", sandbox.read(&must_gather_path("machineconfigs", &names.first)));
    sandbox.edit("a.yaml", "kind: MachineConfig", "kind: Machineconfig");
    assert_ne!(sandbox.run("verify a.yaml must-gather").warns("a.yaml:2: skipped: kind \"Machineconfig\"").code, 0);
    sandbox
        .run(&format!("verify {}", must_gather_path("machineconfigs", "00-master")))
        .exits(2)
        .warns("\"00-master\" in");
}

#[test]
fn whole_numbers_with_a_point_are_no_change() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    sandbox.edit(NODE_FILE, ": 420", ": 420.0");
    let diff =
        sandbox.run(&format!("diff {NODE_FILE} {} -o json", must_gather_path("machineconfigs", &names.first))).json();
    assert_eq!(crate::support::column(&diff["changes"], "target"), [TRUST_BUNDLE]);
}

#[test]
fn a_manifest_in_an_unsupported_encoding_is_named_with_the_remedy() {
    let manifest = serde_json::to_string_pretty(&with_files("99-a", [file("/etc/a", "a")])).unwrap();
    let large_manifest = format!("{manifest}{}", "\n".repeat(70_000));
    let utf32 = |to_bytes: fn(u32) -> [u8; 4]| -> Vec<u8> {
        format!("\u{feff}{manifest}").chars().map(u32::from).flat_map(to_bytes).collect()
    };
    for bytes in [
        utf16(&manifest, b"", u16::to_be_bytes),
        utf16(&large_manifest, b"", u16::to_le_bytes),
        utf32(u32::to_le_bytes),
        utf32(u32::to_be_bytes),
    ] {
        for name in ["saved.yaml", "saved.txt", "saved.bu"] {
            let path = format!("folder/{name}");
            let sandbox = Sandbox::new();
            sandbox.write(&path, &bytes).write("folder/sound.json", &manifest);
            for arguments in [format!("verify {path}"), format!("check {path}"), "check folder".to_owned()] {
                let output = sandbox.run(&arguments);
                let printed = format!("{} {}", output.stdout, output.stderr);
                let printed = printed.split_whitespace().collect::<Vec<_>>().join(" ");
                let is_explained = printed.contains(&path) && printed.contains("save it as UTF-8");
                assert!(output.code != 0 && is_explained, "{arguments} with {name}: {output:?}");
            }
        }
    }
}

#[test]
fn damaged_utf16_is_not_read_as_other_characters() {
    let mut bytes = utf16("apiVersion: v1\nkind: A", b"\xff\xfe", u16::to_le_bytes);
    let half_a_surrogate_pair = 0xd800_u16;
    bytes.extend(half_a_surrogate_pair.to_le_bytes());
    Sandbox::new().write("a.yaml", bytes).run("verify a.yaml").exits(2).warns("a.yaml:2: not UTF-8");
}
