//! What reports mask, and what they leave readable.

mod all;
mod default;
mod git;

use std::collections::BTreeSet;

use serde_json::json;

use crate::corpus::corpus;
use crate::support::objects::{file, machine_config, with_files};
use crate::support::{Sandbox, read_tree};

#[test]
fn show_warns_when_it_prints_less_than_the_file() {
    let (plain, login) = ("auth required pam_env.so\r\nlast", "user = a\r\npassword = CANARY\r\n");
    let sandbox = Sandbox::new();
    sandbox.write_json("a.json", &with_files("a", [file("/etc/pam.d/password-auth", plain), file("/etc/a", login)]));
    let whole = sandbox.run("show a.json /etc/pam.d/password-auth -o json");
    assert_eq!((whole.json()["content"].as_str(), whole.stderr.as_str()), (Some(plain), ""));
    sandbox.run("show a.json /etc/a").exits(0).keeps_secrets().says("user = a").warns("/etc/a is masked");
    assert_eq!(sandbox.run("show a.json /etc/a --show-secrets").says("CANARY").stderr, "");
}

#[test]
fn every_header_of_a_remote_source_is_masked() {
    let contents = json!({"source": "https://a.example/b", "httpHeaders": [{"name": "X-Art", "value": "CANARY"}]});
    let sandbox = Sandbox::new();
    sandbox
        .write_json("none.json", &machine_config("a", json!({})))
        .write_json("a.json", &with_files("a", [json!({"path": "/etc/a", "contents": contents})]));
    for command in ["diff none.json a.json", "diff a.json none.json -o json", "show a.json --decoded"] {
        sandbox.run(command).says("X-Art").keeps_secrets();
    }
}

#[test]
#[ignore = "needs the corpus"]
fn in_real_renders_nothing_but_credentials_is_masked() {
    let (sandbox, mut masked, mut files) = (Sandbox::new(), BTreeSet::new(), 0);
    for (name, bytes) in read_tree(&corpus("clusters")) {
        if !String::from_utf8_lossy(&bytes).contains("ignition") || name.starts_with("censored") {
            continue;
        }
        let output = sandbox.pipe(&bytes, "show --decoded -");
        let mut title = "";
        for line in output.exits(0).stdout.lines() {
            if line.starts_with("contents of ") {
                (title, files) = (line, files + 1);
            }
            let is_pull_secret = ["/kubelet/config.json:", "-pull-secret.json:"].iter().any(|end| title.contains(end));
            let is_credential = is_pull_secret && line.trim_start().starts_with('"');
            if line.contains("<masked>") && !is_credential {
                masked.insert(format!("{name}: {title} {line}"));
            }
        }
    }
    assert!(files > 500 && masked.is_empty(), "{files} files: {masked:#?}");
}
