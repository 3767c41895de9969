//! Both pools from an invented tree with the size of release 4.22's: 216 files, 310 KB and about 600 actions.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::measure::{Goal, Scratch, row};

/// How many templates each folder has. As in the real tree, other platforms' are read from disk and never run.
const FOLDERS: [(&str, usize); 11] = [
    ("common/_base/files", 50),
    ("common/_base/units", 40),
    ("common/on-prem/files", 20),
    ("common/aws/files", 30),
    ("master/00-master/_base/files", 20),
    ("master/00-master/on-prem/units", 10),
    ("master/01-master-kubelet/_base/files", 7),
    ("worker/00-worker/_base/files", 10),
    ("worker/00-worker/on-prem/units", 5),
    ("worker/01-worker-kubelet/_base/files", 7),
    ("arbiter/00-arbiter/_base/files", 15),
];

const ACTIONS: &str = r#"    {{- if and .Proxy (eq .NetworkType "OVNKubernetes") }}
    NO_PROXY={{ .Proxy.NoProxy }} IMAGE={{ .Images.infraImageKey }}
    {{- end }}
    {{- range $i, $ip := onPremPlatformIngressIPs . }} {{ $i }}={{ $ip }}{{ end }}
"#;

fn template(folder: &str, number: usize) -> String {
    let lines = if number.is_multiple_of(20) { 150 } else { 12 };
    let mut body: String = (0..lines)
        .map(|line| format!("    # step {line} of \"${{NAME}}\" > /run/{number}.log, invented for a benchmark\n"))
        .collect();
    if number.is_multiple_of(3) {
        body += ACTIONS;
    }
    if folder.ends_with("units") {
        format!(
            "name: unit-{number}.service\nenabled: true\ncontents: |\n    [Unit]\n    Description=\n{}",
            body.replace("NO_PROXY", "Description")
        )
    } else {
        format!("mode: 0644\npath: /etc/invented/{number}\ncontents:\n  inline: |\n{body}")
    }
}

/// Returns the path and the content of each template.
pub fn invented_tree() -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for (number, folder) in FOLDERS.iter().flat_map(|(folder, count)| std::iter::repeat_n(folder, *count)).enumerate() {
        files.push((format!("{folder}/{number}.yaml"), template(folder, number).into()));
    }
    for role in ["master", "worker"] {
        let conf = "path: /etc/kubernetes/kubelet.conf\ncontents:\n  inline: 'clusterDomain: cluster.local'\n";
        files.push((format!("{role}/01-{role}-kubelet/_base/files/kubelet.yaml"), conf.into()));
    }
    files
}

pub fn benchmark(scratch: &Scratch) -> Result<()> {
    let mut bytes = 0;
    for (path, content) in invented_tree() {
        bytes += content.len();
        scratch.write(&format!("templates/{path}"), content)?;
    }
    let platform = json!({"type": "BareMetal", "baremetal": {"ingressIPs": ["192.0.2.6", "2001:db8::6"]}});
    let spec = json!({
        "networkType": "OVNKubernetes", "proxy": {"noProxy": ".cluster.local,.svc"}, "infra": {"status": {"platformStatus": platform}},
        "images": {"infraImageKey": "example.com/pod"}, "baseOSContainerImage": "example.com/os",
    });
    let controller = json!({"apiVersion": "machineconfiguration.openshift.io/v1", "kind": "ControllerConfig", "metadata": {"name": "c"}, "spec": spec});
    let status = json!({"featureGates": [{"version": "4.19.0", "enabled": (0..100).map(|number| json!({"name": format!("Gate{number}")})).collect::<Vec<_>>()}]});
    let gates = json!({"apiVersion": "config.openshift.io/v1", "kind": "FeatureGate", "metadata": {"name": "cluster"}, "status": status});
    scratch
        .write("inputs.json", json!({"apiVersion": "v1", "kind": "List", "items": [controller, gates]}).to_string())?;
    let mut total = 0.0;
    for pool in ["master", "worker"] {
        let run = scratch.mclens(
            &["render", "inputs.json", "--templates", "templates", "--release", "4.19", "--pool", pool, "-o", "json"],
            0,
        );
        let render: Value = serde_json::from_slice(&run.output()?.stdout)?;
        ensure!(
            render["spec"]["config"]["storage"]["files"].as_array().is_some_and(|files| files.len() > 80),
            "the templates were not rendered"
        );
        total += run.time(21)?;
    }
    row("size of the templates", bytes as f64 / 1e3, "KB", Goal::None);
    row("mclens render from templates, once for each pool", total * 1e3, "ms", Goal::AtMost(50.0));
    Ok(())
}
