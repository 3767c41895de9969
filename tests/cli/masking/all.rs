//! `--mask all`: no text of a file or a unit reaches any report, and no verdict changes.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::objects::*;
use crate::support::{Sandbox, certificate};

/// A file of each format that is read for its meaning. A random text is planted at any place in each.
const FILES: [(&str, &str); 16] = [
    (
        "/etc/containers/registries.conf",
        "unqualified-search-registries = ['a.example']\n[[registry]]\nlocation = 'b.example/c'\n[[registry.mirror]]\n\
         location = 'd.example/e'\npull-from-mirror = 'tag-only'\n",
    ),
    ("/etc/containers/registries.conf.d/a.conf", "[aliases]\n'a' = 'b.example/c'\n"),
    ("/etc/containers/policy.json", r#"{"default":[{"type":"reject"}],"transports":{"docker":{"a.example":[]}}}"#),
    ("/var/lib/kubelet/config.json", r#"{"auths":{"a.example":{"auth":"YTpi","email":"c"}},"d":"e"}"#),
    ("/etc/mco/proxy.env", "HTTP_PROXY=http://a.example:80\nNO_PROXY=b.example,c\n"),
    ("/etc/kubernetes/kubelet.conf", "kind: KubeletConfiguration\nmaxPods: 250\nfeatureGates:\n  A: true\n"),
    ("/etc/kubernetes/cloud.conf", "[Global]\nserver = a\n"),
    ("/etc/crio/crio.conf.d/10-a", "[crio.runtime]\ndefault_runtime = 'crun'\n"),
    ("/etc/NetworkManager/system-connections/a.nmconnection", "[connection]\nid=a\n[ipv4]\nmethod=auto\n"),
    ("/etc/ssh/sshd_config.d/a.conf", "PermitRootLogin no\nCiphers aes256-ctr\n"),
    ("/etc/sysctl.d/a.conf", "net.ipv4.ip_forward = 1\n"),
    ("/etc/sudoers.d/a", "core ALL=(ALL) ALL\n"),
    ("/etc/chrony.conf", "pool {{ a }} iburst\nserver ${AB}\npeer <A_B>\n"),
    ("/usr/local/bin/a.sh", "#!/bin/sh\necho a\n"),
    ("/etc/a.pem", "# a\n-----BEGIN A-----\nYQ==\n-----END A-----\n"),
    ("/etc/a.bin", "\0a"),
];
const UNIT: &str =
    "[Unit]\nAfter=a.service\n[Service]\nEnvironment=NO_PROXY=a\nExecStart=/bin/a b\n[Install]\nWantedBy=b.target\n";
/// Files for the rules that read contents as a program on the node would, and quote what it refuses. A rule stops at a
/// file's first fault, so each text has a config of its own. A planted word takes the place of each `@`.
const REFUSED_CONTENTS: [(&str, &[&str]); 9] = [
    (
        "/etc/ssh/sshd_config",
        &["@ a", "PermitRootLogin @", "Ciphers @", "MaxAuthTries @", "LoginGraceTime @", "Match @ a"],
    ),
    (
        "/etc/NetworkManager/system-connections/a.nmconnection",
        &["[connection]\ntype=@", "[connection]\ntype=ethernet\n[ipv4]\nmethod=@", "[connection]\n@"],
    ),
    (
        "/etc/crio/crio.conf.d/99-a",
        &[
            "[@]\n[crio.runtime]\n@ = 1\nlog_level = '@'\ndefault_runtime = '@'\nconmon_cgroup = '@'",
            "[crio.runtime]\ndefault_ulimits = ['@']\ndefault_sysctls = ['@']\ndefault_capabilities = ['CAP_@']",
            "[crio.runtime.runtimes]\n@ = 1\n[crio.runtime.workloads.@]\n[crio.runtime.runtimes.a@]\nruntime_path = 1",
            "@ = 1\n@ = 2",
        ],
    ),
    ("/etc/containers/registries.conf.d/a.conf", &["@ = 1\n@ = 2", "a = @"]),
    ("/etc/containers/policy.json", &[r#"{"default":[{}],"@":1}"#]),
    ("/etc/kubernetes/kubelet.conf", &["cpuManagerPolicy: @\nevictionHard: {@: a}", "featureGates: {@: 1}"]),
    ("/etc/chrony.conf", &["server a @", "@ a", "makestep @"]),
    (
        "/etc/systemd/system/a.service",
        &[
            "[@]\na=b\n[Unit]\nAfter=@\n[Service]\nType=@\nRemainAfterExit=@\na@=b\nExecStart=/bin/a %z@",
            "[Service]\nExecStart=@/a\n",
            "[Service]\n@",
        ],
    ),
    ("/etc/systemd/system/a.mount", &["[Mount]\nWhat=/dev/disk/by-partlabel/@\nWhere=/@"]),
];
/// No six letters in a row of a planted text may show, in either case.
const TELLING_LENGTH: usize = 6;

#[derive(Clone, Debug)]
struct Plant {
    /// The word is in upper case in part, and so is never the name of a registry.
    word: String,
    around: (String, String),
    place: prop::sample::Index,
}

fn plant() -> impl Strategy<Value = Plant> {
    let signs = r#"[ \n=:#"'/.\[{]{0,1}"#;
    ("[QXZ][a-zA-Z]{5}[QXZ][a-zA-Z0-9]{5}", (signs, signs), any::<prop::sample::Index>())
        .prop_map(|(word, around, place)| Plant { word, around, place })
}

impl Plant {
    fn put_in(&self, text: &str) -> String {
        let (head, tail) = text.split_at(self.place.index(text.len() + 1));
        [head, &self.around.0, &self.word, &self.around.1, tail].concat()
    }
}

/// A unit that does not parse gives no render, so only `loose` has its text planted anywhere.
fn config(plants: &[Plant], loose: bool) -> Value {
    let (of_units, of_files) = plants.split_at(2);
    let files = FILES.iter().zip(of_files).map(|((path, text), plant)| file(path, plant.put_in(text)));
    let mut config = with_files("50-site", files);
    let text = |plant: &Plant| {
        if loose { plant.put_in(UNIT) } else { UNIT.replace(" b\n", &format!(" {}\n{0}=1\n", plant.word)) }
    };
    let dropins = json!([{"name": "a.conf", "contents": text(&of_units[0])}]);
    let unit = json!({"name": "a.service", "enabled": true, "contents": text(&of_units[1]), "dropins": dropins});
    config["spec"]["config"]["systemd"] = json!({"units": [unit]});
    config
}

/// Returns a cluster that rendered the new config, whose node wants a render of the old one and complains of `quoted`.
/// `sound` and `loose` each hold the old and the new config, and only the `sound` ones must give a render.
pub fn cluster_with_lost_render(sound: &[Value; 2], loose: &[Value; 2], quoted: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let [lost, stored] = sound.each_ref().map(|config| render(std::slice::from_ref(config), "4.18"));
    let complaint = format!("unexpected on-disk state: content mismatch for file \"/etc/a.pem\": -{quoted}");
    let mut complaining = node(name(&stored), "Degraded", &complaint);
    complaining["metadata"]["name"] = "master-1".into();
    let nodes = [node(name(&lost), "Degraded", &not_found(name(&lost))), complaining];
    let objects = [pool(name(&stored), name(&stored)), stored, sound[1].clone()].into_iter().chain(nodes);
    sandbox
        .write_json("cluster.json", &list(objects.map(|object| created(object, "2026-01-01T00:00:00Z"))))
        .write_json("mcs-machine-config-content.json", &lost)
        .write_json("old.json", &loose[0])
        .write_json("new.json", &loose[1])
        .write_json("sound.json", &sound[0])
        .write_json("none.json", &with_files("a", []));
    sandbox.run("extract old.json --to root").exits(0);
    sandbox
}

/// Returns a config for each of [`REFUSED_CONTENTS`]. No pool selects them, so each is judged alone.
fn refused_configs(word: &str) -> Vec<Value> {
    let files = REFUSED_CONTENTS.iter().flat_map(|(path, texts)| texts.iter().map(move |text| (path, text)));
    let mut configs = Vec::new();
    for (index, (path, text)) in files.enumerate() {
        let mut config = with_files(&format!("50-refused-{index}"), [file(path, text.replace('@', word) + "\n")]);
        config["metadata"]["labels"]["machineconfiguration.openshift.io/role"] = format!("role-{index}").into();
        configs.push(config);
    }
    configs
}

pub const RUNS: [(&str, &[&str]); 14] = [
    ("diff old.json new.json", &["text", "json", "markdown", "html"]),
    ("diff old.json new.json --plain", &["json"]),
    ("diff none.json new.json", &["text", "json"]),
    ("diff old.json none.json", &["json"]),
    ("show new.json", &["json"]),
    ("show new.json a.service", &["text"]),
    ("show new.json --decoded", &["text"]),
    ("check old.json --as install", &["text", "json", "sarif", "junit"]),
    ("check sound.json --against cluster.json", &["json"]),
    ("plan sound.json --against cluster.json", &["json", "markdown"]),
    ("explain cluster.json mcs-machine-config-content.json --budget 0", &["json", "html"]),
    ("history cluster.json mcs-machine-config-content.json", &["json", "html"]),
    ("verify cluster.json sound.json", &["json"]),
    ("drift root --config new.json", &["text", "json"]),
];

proptest! {
    #![proptest_config(Config {
        cases: std::env::var("PROPTEST_CASES").map_or(12, |cases| cases.parse().unwrap()),
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn text_planted_in_any_content_is_in_no_report(plants in prop::collection::vec(plant(), 2 * (FILES.len() + 2))) {
        let (old, new) = plants.split_at(plants.len() / 2);
        let [sound, loose] = [false, true].map(|loose| [config(old, loose), config(new, loose)]);
        let sandbox = cluster_with_lost_render(&sound, &loose, &old[0].word);
        sandbox.write_json("refused.json", &list(refused_configs(&new[0].word)));
        let leak = |arguments: &str| {
            let output = sandbox.run(&format!("{arguments} --release 4.18"));
            assert_ne!(output.code, 2, "{arguments}: {}", output.stderr);
            let text = (output.stdout + &output.stderr).to_lowercase();
            let mut parts = plants.iter().flat_map(|plant| {
                (0..=plant.word.len() - TELLING_LENGTH).map(|start| &plant.word[start..start + TELLING_LENGTH])
            });
            let part = parts.find(|part| text.contains(&part.to_lowercase()))?.to_lowercase();
            text.lines().find(|line| line.contains(&part)).map(str::to_owned)
        };
        assert!(leak("diff old.json new.json --show-secrets").is_some());
        assert_eq!(leak("check refused.json -o json --mask all"), None);
        for (command, formats) in RUNS {
            for format in formats {
                assert_eq!(leak(&format!("{command} -o {format} --mask all")), None, "{command} -o {format}");
            }
        }
    }
}

/// The property above proves nothing about a rule that does not fire.
#[test]
fn the_refused_contents_reach_the_rules_that_quote_them() {
    let sandbox = Sandbox::new();
    sandbox.write_json("refused.json", &list(refused_configs("Planted")));
    let report = sandbox.run("check refused.json --release 4.18 -o json").json();
    let findings = report["findings"].as_array().unwrap();
    for (path, _) in REFUSED_CONTENTS.iter().filter(|(path, _)| !path.contains("registries")) {
        let file_name = path.rsplit('/').next().unwrap();
        let mut messages = findings.iter().map(|finding| finding["message"].as_str().unwrap().to_lowercase());
        assert!(messages.any(|message| message.contains(file_name) && message.contains("planted")), "{path}");
    }
}

#[test]
fn certificates_registries_and_counts_still_show() {
    let sandbox = Sandbox::new();
    let files = [
        file(TRUST_BUNDLE, certificate("root-ca")),
        file(FILES[0].0, FILES[0].1),
        file("/etc/motd", "one\ntwo\nthree\n"),
    ];
    let mut new = with_files("a", files);
    new["spec"]["kernelArguments"] = json!(["nosmt", "ip=192.0.2.1"]);
    let old = with_files("a", [file("/etc/motd", "one\n")]);
    sandbox.write_json("old.json", &old).write_json("new.json", &new);
    let output = sandbox.run("diff old.json new.json --mask all");
    output.exits(1).says("CN=Example Root CA").says("+ b.example/c").says("mirror: d.example/e (tag-only)");
    output.says("/etc/motd 2 lines added").says("+ nosmt + ip=<masked>").says("mode 0644");
    sandbox.run(&format!("show new.json {TRUST_BUNDLE} --mask all")).says("certificate CN=Example Root CA");
    sandbox.run("decode data:,a --mask all").exits(2).warns("exact data");
    sandbox.run("render new.json --pool master --release 4.18 --mask all").exits(2).warns("exact data");
}

#[test]
#[ignore = "needs the corpus"]
fn no_verdict_depends_on_the_masking() {
    let sandbox = Sandbox::new();
    for case in std::fs::read_dir(crate::corpus::corpus("incidents")).unwrap() {
        let case = case.unwrap().path();
        let verdict = |flag: &str| {
            let inputs = format!("{0}/must-gather {0}/node", case.display());
            let incident = sandbox.run(&format!("explain {inputs} -o json {flag}")).incident();
            let causes = incident["changes"].as_array().unwrap().iter().map(|change| change["cause"]["id"].clone());
            (incident["proven"].clone(), incident["kind"].clone(), causes.collect::<Vec<_>>())
        };
        assert_eq!(verdict("--mask all"), verdict("--show-secrets"), "{}", case.display());
    }
}
