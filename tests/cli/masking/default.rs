//! The default masking: no password in a file, a unit or a kernel argument reaches a report, and harmless values do.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::all::{RUNS, cluster_with_lost_render};
use crate::support::objects::{file, with_files};
use crate::support::{Sandbox, project_path};

const OPEN: i64 = 0o644;
const PRIVATE: i64 = 0o600;
/// Between them, these commands take a file by key and by line.
const VIEWS: [&str; 3] = ["diff none.json a.json -o json", "diff none.json a.json --plain", "show --decoded a.json"];

fn vectors(is_secret: bool) -> Vec<Value> {
    let text = std::fs::read_to_string(project_path("testdata/vectors/secrets.jsonl")).unwrap();
    let all = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    all.filter(|vector| vector["secret"] == is_secret).collect()
}

/// Returns what each of [`VIEWS`] prints for a config that holds `vector`, with `value` in its place.
fn views_of(vector: &Value, value: &str, mode: i64) -> [String; 3] {
    let text = vector["text"].as_str().unwrap().replace("<VALUE>", value);
    let path = vector["path"].as_str().unwrap();
    let mut config = with_files("a", []);
    match vector["kind"].as_str().unwrap() {
        "karg" => config["spec"]["kernelArguments"] = json!([text]),
        "unit" => config["spec"]["config"]["systemd"] = json!({"units": [{"name": path, "contents": text}]}),
        _ => {
            config = with_files("a", [file(path, text)]);
            config["spec"]["config"]["storage"]["files"][0]["mode"] = mode.into();
        }
    }
    let sandbox = Sandbox::new();
    sandbox.write_json("none.json", &with_files("a", [])).write_json("a.json", &config);
    VIEWS.map(|command| {
        let output = sandbox.run(command);
        assert!(output.code < 2, "{command}: {}", output.stderr);
        output.stdout
    })
}

#[test]
fn the_stated_hash_of_a_file_shows_only_if_the_file_does() {
    let sandbox = Sandbox::new();
    let with_hash = |path: &str, text: &str, mode: i64, digit: &str| {
        let mut entry = file(path, text);
        entry["mode"] = mode.into();
        entry["contents"]["verification"] = json!({"hash": format!("sha256-{}", digit.repeat(32))});
        entry
    };
    let files = [
        with_hash("/etc/motd", "welcome\n", 0o644, "1a"),
        with_hash("/etc/agent.conf", "pin = 1234\n", 0o644, "2b"),
        with_hash("/etc/agent-login", "rose\n", 0o600, "3c"),
    ];
    let mut config = with_files("a", files);
    let key = with_hash("", "tulip", 0o644, "4d")["contents"].take();
    config["spec"]["config"]["storage"]["luks"] = json!([{"name": "data", "device": "/dev/sdb", "keyFile": key}]);
    sandbox.write_json("new.json", &config).write_json("old.json", &with_files("a", []));
    for command in ["diff old.json new.json", "diff old.json new.json -o json", "show new.json --decoded"] {
        let shown = sandbox.run(command).stdout;
        assert!(shown.contains("1a1a1a"), "{shown}");
        assert!(!["2b2b2b", "3c3c3c", "4d4d4d", "tulip"].iter().any(|secret| shown.contains(secret)), "{shown}");
    }
    assert!(sandbox.run("diff old.json new.json --show-secrets").stdout.contains("3c3c3c"));
}

#[test]
fn no_secret_of_the_vectors_shows() {
    let mut leaks = Vec::new();
    for vector in vectors(true) {
        let mut trials = match vector["value"].as_str() {
            Some(value) => vec![(value, OPEN)],
            None => vec![("garden2024", OPEN), ("kX9vQ2mLp7", OPEN), ("Tulip#42", OPEN)],
        };
        if vector["kind"] == "file" {
            trials.push((vector["value"].as_str().unwrap_or("sunflower"), PRIVATE));
        }
        for (value, mode) in trials {
            if views_of(&vector, value, mode).iter().any(|view| view.contains(value)) {
                leaks.push(format!("{}: {value} with mode {mode:o}", vector["name"]));
            }
        }
    }
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[test]
fn every_harmless_value_of_the_vectors_shows() {
    for vector in vectors(false) {
        let value = vector["value"].as_str().unwrap();
        for view in views_of(&vector, value, OPEN) {
            assert!(view.contains(value) && !view.contains("<masked>"), "{}: {view}", vector["name"]);
        }
    }
}

/// Each file's path, and the line that opens it. The paths get the files read in different formats.
const FILES: [(&str, &str); 7] = [
    ("/usr/local/bin/a.sh", "#!/bin/sh\n"),
    ("/etc/a.conf", ""),
    ("/etc/a.ini", "[main]\n"),
    ("/etc/a.yaml", ""),
    ("/etc/sysconfig/a", ""),
    ("/etc/crio/crio.conf.d/10-a", "[crio]\n"),
    ("/etc/containers/registries.conf.d/a.conf", ""),
];
/// `§` stands for a password, and `¤` for an ordinary word.
#[rustfmt::skip]
const LINES: [&str; 14] = [
    "§", "¤ §", "¤ ¤ § ¤", "¤=§", "¤ = \"§\"", "¤: §", "¤: [¤, §]", "# ¤ §", "¤ --¤=§ ¤", "¤ -x '§'", "¤ ¤:§",
    "¤(¤=\"§\")", "§ = \"¤\"", "¤ https://a.example.com/¤?¤=§",
];
const WORDS: [&str; 8] = ["agent", "join", "server", "login", "name", "id", "user", "region"];

/// A line with a password in it.
#[derive(Clone, Debug)]
struct PlantedLine {
    password: String,
    text: String,
}

fn planted_line() -> impl Strategy<Value = PlantedLine> {
    let is_mixed = |text: &String| text.contains(char::is_alphabetic) && text.contains(char::is_numeric);
    let password = "[a-zA-Z0-9]{8,24}|[a-z0-9]{8,16}|[A-Z]?[a-z]{5,8}[0-9]{2,4}".prop_filter("mixed", is_mixed);
    let words = prop::collection::vec(prop::sample::select(&WORDS[..]), 3);
    (password, prop::sample::select(&LINES[..]), words).prop_map(|(password, line, words)| {
        let text = words.iter().fold(line.replace('§', &password), |text, word| text.replacen('¤', word, 1));
        PlantedLine { password, text }
    })
}

/// Returns a config with one of `lines` in each file and in a unit, and the last password in a kernel argument.
fn config_with(lines: &[PlantedLine]) -> Value {
    let files = FILES.iter().zip(lines).map(|((path, head), line)| file(path, format!("{head}{}\n", line.text)));
    let mut config = with_files("50-site", files);
    let unit = format!("[Service]\nExecStart=/bin/a {}\n[Install]\nWantedBy=b.target\n", lines[FILES.len()].text);
    config["spec"]["config"]["systemd"] = json!({"units": [{"name": "a.service", "contents": unit}]});
    config["spec"]["kernelArguments"] = json!([format!("agent.join={}", lines[FILES.len() + 1].password)]);
    config
}

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(20),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn a_planted_password_is_in_no_report(lines in prop::collection::vec(planted_line(), 2 * (FILES.len() + 2))) {
        let (old, new) = lines.split_at(lines.len() / 2);
        let configs = [config_with(old), config_with(new)];
        let sandbox = cluster_with_lost_render(&configs, &configs, &old[0].password);
        let leak = |arguments: &str| {
            let output = sandbox.run(&format!("{arguments} --release 4.18"));
            assert_ne!(output.code, 2, "{arguments}: {}", output.stderr);
            let text = output.stdout + &output.stderr;
            text.lines().find(|shown| lines.iter().any(|line| shown.contains(&line.password))).map(str::to_owned)
        };
        assert!(leak("diff old.json new.json --show-secrets").is_some());
        for (command, formats) in RUNS {
            for format in formats {
                assert_eq!(leak(&format!("{command} -o {format}")), None, "{command} -o {format}");
            }
        }
    }
}
