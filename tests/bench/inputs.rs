//! Made-up clusters with the proportions of real ones. The same on every run.

use std::fs::File;
use std::io::{BufWriter, Write};

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde_json::{Value, json};

use crate::measure::Scratch;

pub const RELEASE: &str = "4.18";
const GROUP: &str = "machineconfiguration.openshift.io";
const CERTIFICATES: [&str; 2] =
    [include_str!("../../testdata/certificates/root-ca.pem"), include_str!("../../testdata/certificates/proxy-ca.pem")];
const WORDS: [&str; 12] =
    ["bridge", "route", "device", "sync", "ready", "lease", "volume", "probe", "update", "watch", "cache", "node"];

pub struct Noise(pub u64);

impl Noise {
    pub fn next(&mut self) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as usize
    }

    pub fn lines(&mut self, start: &str, bytes: usize) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            let words: Vec<&str> = (0..7).map(|_| WORDS[self.next() % WORDS.len()]).collect();
            text += &format!("{start}{} {}\n", words.join(" "), self.next() % 10_000);
        }
        text
    }
}

pub fn file(path: &str, content: &str) -> Value {
    let source = format!("data:text/plain;charset=utf-8;base64,{}", STANDARD.encode(content));
    json!({"path": path, "mode": 420, "overwrite": true, "contents": {"source": source}})
}

pub fn machine_config(name: &str, files: &[Value], units: &[Value]) -> Value {
    let config = json!({"ignition": {"version": "3.4.0"}, "storage": {"files": files}, "systemd": {"units": units}});
    let metadata = json!({"name": name, "labels": {format!("{GROUP}/role"): "master"}});
    json!({"apiVersion": format!("{GROUP}/v1"), "kind": "MachineConfig", "metadata": metadata, "spec": {"config": config}})
}

fn unit(name: &str, noise: &mut Noise, comment_bytes: usize) -> Value {
    let contents = format!(
        "[Unit]\n{}[Service]\nExecStart=/usr/bin/true\n[Install]\nWantedBy=multi-user.target\n",
        noise.lines("# ", comment_bytes)
    );
    json!({"name": name, "enabled": true, "contents": contents})
}

/// Each generation has other mirrors, another proxy and a changed script.
fn sources(generation: usize, certificates: usize) -> Vec<Value> {
    let mut noise = Noise(1);
    let mut files: Vec<Value> =
        (0..40).map(|index| file(&format!("/usr/local/bin/step-{index}.sh"), &noise.lines("echo ", 2120))).collect();
    let mirrors = (0..12).map(|index| {
        format!(
            "\n[[registry]]\n  prefix = \"\"\n  location = \"registry.example.com/team-{index:02}\"\n\n  \
             [[registry.mirror]]\n    location = \"mirror-{generation}.example.com/team-{index:02}\"\n    \
             pull-from-mirror = \"digest-only\"\n"
        )
    });
    let proxy = format!("http://proxy-{generation}.example.com:3128");
    let direct = ".cluster.local,.svc,10.0.0.0/16,10.128.0.0/14,127.0.0.1,172.30.0.0/16,api-int.example.com,localhost";
    let special = [
        file(
            "/etc/pki/ca-trust/source/anchors/openshift-config-user-ca-bundle.crt",
            &CERTIFICATES[..certificates].concat(),
        ),
        file("/etc/mco/proxy.env", &format!("HTTP_PROXY={proxy}\nHTTPS_PROXY={proxy}\nNO_PROXY={direct}\n")),
        file("/var/lib/kubelet/config.json", "{\"auths\":{\"registry.example.com\":{\"auth\":\"YTpi\"}}}\n"),
        file("/etc/containers/registries.conf", &format!("short-name-mode = \"\"\n{}", mirrors.collect::<String>())),
        file("/usr/local/bin/last.sh", &format!("{}echo {generation}\n", noise.lines("echo ", 2000))),
    ];
    // Where real renders have them, since the search hashes from the first change on.
    for (place, file) in [0, 14, 21, 22, 44].into_iter().zip(special) {
        files.insert(place, file);
    }
    let units: Vec<Value> = (0..20).map(|index| unit(&format!("step-{index}.service"), &mut noise, 650)).collect();
    let extra =
        |index| machine_config(&format!("50-master-{index}"), &[file(&format!("/etc/extra-{index}"), "on\n")], &[]);
    [machine_config("00-master", &files, &units)].into_iter().chain((0..4).map(extra)).collect()
}

/// The name and the YAML.
fn render(scratch: &Scratch, sources: &[Value]) -> Result<(String, String)> {
    scratch.write("sources.json", json!({"apiVersion": "v1", "kind": "List", "items": sources}).to_string())?;
    let arguments = ["render", "sources.json", "--pool", "master", "--as", "cluster", "--release", RELEASE];
    let yaml = String::from_utf8(scratch.mclens(&arguments, 0).output()?.stdout)?;
    let name = yaml.split_whitespace().find(|word| word.starts_with("rendered-master-")).context("no name")?;
    Ok((name.to_owned(), yaml))
}

pub fn stored(root: &str, name: &str) -> String {
    format!("{root}/cluster-scoped-resources/{GROUP}/machineconfigs/{name}.yaml")
}

/// Returns the names of the renders, the oldest first.
pub fn must_gather(scratch: &Scratch, root: &str, renders: usize) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for generation in 0..renders {
        let (name, yaml) = render(scratch, &sources(generation, CERTIFICATES.len()))?;
        let created = format!(
            "\nmetadata:\n  creationTimestamp: \"2026-01-01T{:02}:{:02}:00Z\"\n",
            generation / 60,
            generation % 60
        );
        scratch.write(&stored(root, &name), yaml.replacen("\nmetadata:\n", &created, 1))?;
        names.push(name);
    }
    for source in sources(renders - 1, CERTIFICATES.len()) {
        scratch.write(&stored(root, source["metadata"]["name"].as_str().context("no name")?), source.to_string())?;
    }
    let target = json!({"name": names.last()});
    let selector = json!({"matchLabels": {format!("{GROUP}/role"): "master"}});
    let pool = json!({
        "apiVersion": format!("{GROUP}/v1"), "kind": "MachineConfigPool", "metadata": {"name": "master"},
        "spec": {"configuration": target, "machineConfigSelector": selector}, "status": {"configuration": target},
    });
    let version = json!({
        "apiVersion": "config.openshift.io/v1", "kind": "ClusterVersion", "metadata": {"name": "version"},
        "status": {"desired": {"version": format!("{RELEASE}.0")}},
    });
    let resources = format!("{root}/cluster-scoped-resources");
    scratch.write(&format!("{resources}/{GROUP}/machineconfigpools/master.yaml"), pool.to_string())?;
    scratch.write(&format!("{resources}/config.openshift.io/clusterversions/version.yaml"), version.to_string())?;
    scratch.write(&format!("{root}/namespaces/default/pods/a/a/a/logs/current.log"), "started\n")?;
    Ok(names)
}

/// A cluster with one certificate and one config more than the bootstrap host had. Returns the missing name.
pub fn incident(scratch: &Scratch, root: &str) -> Result<String> {
    must_gather(scratch, root, 1)?;
    let mut lost = sources(0, CERTIFICATES.len() - 1);
    lost.remove(2);
    Ok(render(scratch, &lost)?.0)
}

pub fn manifests(scratch: &Scratch, root: &str, count: usize) -> Result<()> {
    let mut noise = Noise(2);
    for index in 0..count {
        let name = format!("50-master-{index:04}");
        let files = [file(&format!("/etc/example/{index}.conf"), &noise.lines("", 500))];
        let config = machine_config(&name, &files, &[unit(&format!("example-{index}.service"), &mut noise, 50)]);
        scratch.write(&format!("{root}/{name}.json"), serde_json::to_string_pretty(&config)? + "\n")?;
    }
    Ok(())
}

/// The directory `root`, amid `megabytes` of pod logs and pod manifests.
pub fn archive(scratch: &Scratch, root: &str, to: &str, megabytes: usize) -> Result<()> {
    let stream = GzEncoder::new(BufWriter::new(File::create(scratch.path(to))?), Compression::new(2));
    let mut archive = tar::Builder::new(stream);
    // Far longer than gzip's window, so repeating it does not help the compression.
    let log = Noise(3).lines("2026-01-01T00:00:00Z I0101 controller.go:42] ", 1_000_000);
    for index in 0..megabytes {
        if index == megabytes / 2 {
            archive.append_dir_all(root, scratch.path(root))?;
        }
        let pod = format!("apiVersion: v1\nkind: Pod\nmetadata:\n  name: pod-{index}\n{}", "# spec\n".repeat(1000));
        for (name, text) in [("a/a/logs/current.log".to_owned(), &log), (format!("pod-{index}.yaml"), &pod)] {
            let mut header = tar::Header::new_gnu();
            header.set_size(text.len() as u64);
            let path = format!("{root}/namespaces/team-{}/pods/pod-{index}/{name}", index / 20);
            archive.append_data(&mut header, path, text.as_bytes())?;
        }
    }
    Ok(archive.into_inner()?.finish()?.flush()?)
}

pub fn bombs() -> Result<[(&'static str, Vec<u8>); 3]> {
    let head = format!("apiVersion: {GROUP}/v1\nkind: MachineConfig\nmetadata: {{name: a}}\n");
    let member = |bytes: &[u8]| {
        let mut stream = GzEncoder::new(Vec::new(), Compression::best());
        stream.write_all(bytes).and_then(|()| stream.finish())
    };
    let gzip = [member(head.as_bytes())?, member(&vec![b' '; 16 << 20])?.repeat(256)].concat();
    let levels = (1..12).map(|level| format!("a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9)));
    let aliases = format!("{head}a0: &a0 x\n{}", levels.collect::<String>());
    let lists = format!("{head}spec: {}{}\n", "[".repeat(100_000), "]".repeat(100_000));
    Ok([("gzip-bomb.yaml.gz", gzip), ("alias-bomb.yaml", aliases.into()), ("nested-lists.yaml", lists.into())])
}
