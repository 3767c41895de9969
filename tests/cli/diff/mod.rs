pub mod layout;

use serde_json::json;

use crate::support::objects::*;
use crate::support::{BINARY, CommandOutput, Sandbox, certificate, column, pack};

fn pair(old: impl IntoIterator<Item = serde_json::Value>, new: impl IntoIterator<Item = serde_json::Value>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_json("old.json", &with_files("a", old)).write_json("new.json", &with_files("a", new));
    sandbox
}

#[test]
fn a_certificate_is_described_in_full() {
    let sandbox = pair([file(TRUST_BUNDLE, "")], [file(TRUST_BUNDLE, certificate("server"))]);
    let found =
        &sandbox.run("diff old.json new.json -o json").exits(1).json()["changes"][0]["details"][0]["certificate"];
    assert_eq!(
        (&found["subject"], &found["issuer"], &found["ca"]),
        (&json!("CN=mirror.example.com"), &json!("CN=mirror.example.com"), &json!(false))
    );
    assert_eq!((&found["notAfter"], found["sha256"].as_str().unwrap().len()), (&json!("2099-01-01T00:00:00Z"), 64));
    sandbox.run("diff old.json old.json").exits(0).says("No difference");
}

#[test]
fn sides_are_found_by_a_unique_prefix() {
    let (sandbox, names) = (Sandbox::with_testdata("incident"), IncidentRenders::load());
    let changes = &sandbox
        .run(&format!("diff {} {} --in must-gather -o json", &names.first[..20], &names.later[16..22]))
        .exits(1)
        .json()["changes"];
    assert_eq!(
        (&changes[0]["source"], &changes[0]["overrides"]),
        (&json!("99-master-generated-registries"), &json!(["01-master-container-runtime"]))
    );
    sandbox.run("diff rendered- 00-master --in must-gather").exits(2).warns("several names");
    sandbox.run("diff nothing 00-master --in must-gather").exits(2).warns("no config");
    sandbox.run("diff must-gather node").exits(2).warns("--in");
}

#[test]
fn a_gate_passes_a_lesser_impact() {
    let secret =
        |auth: &str| file("/var/lib/kubelet/config.json", json!({"auths": {"a.example": {"auth": auth}}}).to_string());
    let sandbox = pair([secret("a"), file("/etc/motd", "a\n")], [secret("b"), file("/etc/motd", "b\n")]);
    let gate = |flags: &str| sandbox.run(&format!("diff old.json new.json --release 4.18 {flags}"));
    gate("--fail-on reboot").exits(1).says("Node impact: reboot (release 4.18), decided by /etc/motd");
    gate("--fail-on irreconcilable").exits(0);
    gate("--fail-on reboot --exclude /etc/motd").exits(0).says("Node impact: none");
    gate("--path /var/lib").exits(1).says("1 change in the selected paths");
    gate("--path /srv").exits(0);
    assert!(!gate("--stat").says("/etc/motd 1 line removed, 1 line added").stdout.contains("+ b"));
}

#[test]
fn plain_gives_decoded_lines() {
    let sandbox = pair([file("/etc/a.json", "{\n \"a\": 1\n}\n")], [file("/etc/a.json", "{\n \"a\": 2\n}\n")]);
    sandbox.run("diff old.json new.json").says("~ a: 1 → 2");
    sandbox.run("diff old.json new.json --plain").says("- \"a\": 1 + \"a\": 2");
}

#[test]
fn a_broken_payload_is_reported_and_the_rest_compared() {
    let bad_url = json!({"path": "/etc/url", "contents": {"source": "data:,a CANARY"}});
    let mut bad_gzip = file("/etc/gzip", &pack::gzip(b"some text")[..15]);
    bad_gzip["contents"]["compression"] = "gzip".into();
    let sandbox =
        pair([bad_url.clone(), bad_gzip.clone(), file("/etc/a", "1")], [bad_url, bad_gzip, file("/etc/a", "2")]);
    let output = sandbox.run("diff old.json new.json -o json");
    output
        .exits(1)
        .keeps_secrets()
        .warns("new.json:17: /etc/url: not a valid data: URL")
        .warns("/etc/gzip: corrupt gzip");
    assert_eq!(column(&output.json()["changes"], "target"), ["/etc/a"]);
    sandbox.run("diff old.json old.json").exits(3);
}

#[test]
fn secrets_stay_masked_in_every_format_until_asked_for() {
    let side = |secret: &str| {
        let mut config = with_files(
            "a",
            [
                file(
                    "/var/lib/kubelet/config.json",
                    json!({"auths": {"a.example": {"auth": base64(format!("example:{secret}"))}}}).to_string(),
                ),
                file("/etc/broken/config.json", format!("{{\"auths\": {{\"a\": {{\"auth\": \"{secret}\"")),
                file("/etc/mco/proxy.env", format!("HTTP_PROXY=http://me:{secret}@proxy.example.com\n")),
                file("/etc/kubernetes/cloud.conf", format!("[Global]\npassword = {secret}\n")),
                file("/etc/kubernetes/kubeconfig", format!("apiVersion: v1\nusers:\n- user:\n    token: {secret}\n")),
                file("/etc/a.pem", format!("-----BEGIN PRIVATE KEY-----\n{secret}\n-----END PRIVATE KEY-----\n")),
                file("/etc/chrony.keys", format!("1 SHA1 {secret}\n")),
                file("/usr/local/bin/a.sh", format!("#!/bin/sh\npodman login -u me -p {secret} a.example\n")),
            ],
        );
        let parts = &mut config["spec"]["config"];
        parts["passwd"] = json!({"users": [{"name": "core", "passwordHash": secret, "sshAuthorizedKeys": [secret]}]});
        parts["systemd"] = json!({"units": [{"name": "a.service", "contents": format!("[Service]\nEnvironment=API_TOKEN={secret}\n")}]});
        parts["storage"]["luks"] = json!([{"name": "a", "keyFile": {"source": format!("data:,{secret}")}}]);
        config["spec"]["kernelArguments"] = json!([format!("rd.iscsi.password={secret}")]);
        config
    };
    let sandbox = Sandbox::new();
    sandbox
        .write_json("old.json", &side("CANARY-1"))
        .write_json("new.json", &side("CANARY-2"))
        .write_json("none.json", &with_files("a", []));
    for flags in ["-o text", "-o json", "-o markdown", "-o html", "--plain"] {
        for sides in ["old.json new.json", "none.json new.json", "old.json none.json"] {
            sandbox.run(&format!("diff {sides} {flags}")).exits(1).keeps_secrets();
        }
    }
    let changes = sandbox.run("diff old.json new.json -o json").json()["changes"].clone();
    assert_eq!(changes.as_array().unwrap().len(), 12);
    for target in
        column(&changes, "target").into_iter().filter(|target| target.starts_with('/')).chain(["a.service", ""])
    {
        sandbox.run(&format!("show new.json {target}")).exits(0).keeps_secrets();
    }
    sandbox.run("diff old.json new.json --show-secrets -o json").says("me:CANARY-2@");
}

#[test]
fn decode_is_strict_and_unpacks_gzip() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.run("decode data:,a+b%20c").exits(0).stdout, "a+b c");
    assert_eq!(
        sandbox
            .pipe(format!("data:;base64,{}\r\n", base64(pack::gzip(b"packed"))).as_bytes(), "decode")
            .exits(0)
            .stdout,
        "packed"
    );
    CommandOutput::capture(sandbox.command(BINARY).args(["decode", "data:,CANARY b"]))
        .exits(2)
        .warns("invalid data character at character 13")
        .keeps_secrets();
    sandbox
        .run(&format!("decode data:;base64,{}", base64(&pack::gzip(b"packed")[..12])))
        .exits(2)
        .warns("corrupt gzip");
}
