//! What the operator accepts and a node then suffers from: for each rule, mistakes and the nearest thing that is none.

use serde_json::{Value, json};

use crate::support::dump::custom_pool;
use crate::support::objects::{base64, file, list, machine_config, object, with_files};
use crate::support::{Sandbox, column, project_path};

const MCO: &str = "machineconfiguration.openshift.io/v1";
const CONFIG: &str = "config.openshift.io/v1";
const WORKERS: &str = "pools.operator.machineconfiguration.openshift.io/worker";
const FATAL: (&str, &str) = ("fatal-kubelet-setting", "error");
const RISKY: (&str, &str) = ("risky-kubelet-setting", "warning");
const IGNORED: (&str, &str) = ("ignored-setting", "warning");
const UNKNOWN_KEY: (&str, &str) = ("unknown-key", "warning");
const PROFILE: (&str, &str) = ("invalid-performance-profile", "error");
const SHUT_OUT: (&str, &str) = ("release-image-shut-out", "warning");
const PULL_SECRET: (&str, &str) = ("invalid-pull-secret", "error");
const UNREADABLE: (&str, &str) = ("unreadable-runtime-file", "error");
const OWNER: (&str, &str) = ("unknown-owner", "warning");
const UNIT: (&str, &str) = ("unknown-unit", "warning");

/// The rule and severity that the first manifest gives and the second does not.
type Case = ((&'static str, &'static str), Value, Value);

const FAMILIES: [fn() -> Vec<Case>; 6] = [kubelet_settings, keys, values, profiles, registries, files_and_units];

/// The ids of the rules that have their cases here.
pub fn rules() -> impl Iterator<Item = &'static str> {
    FAMILIES.iter().flat_map(|family| family()).map(|((rule, _), ..)| rule)
}

/// The rule and severity of each finding but for notes.
fn findings(manifest: &Value, flags: &str) -> Vec<(String, String)> {
    let output = Sandbox::new().write_json("a.json", manifest).run(&format!("check a.json -o json {flags}"));
    let report = output.keeps_secrets().json();
    let found = column(&report["findings"], "rule").into_iter().zip(column(&report["findings"], "severity"));
    found.filter(|(_, severity)| *severity != "note").map(|(rule, severity)| (rule.into(), severity.into())).collect()
}

fn only((rule, severity): (&str, &str)) -> Vec<(String, String)> {
    vec![(rule.to_owned(), severity.to_owned())]
}

fn kubelet(settings: Value) -> Value {
    let selector = json!({"matchLabels": {WORKERS: ""}});
    object(MCO, "KubeletConfig", "a", json!({"machineConfigPoolSelector": selector, "kubeletConfig": settings}))
}

/// `base` with the top-level keys of `over` set.
fn with(mut base: Value, over: Value) -> Value {
    over.as_object().unwrap().iter().for_each(|(key, value)| base[key] = value.clone());
    base
}

#[rustfmt::skip]
fn kubelet_settings() -> Vec<Case> {
    let numa = |amount: &str| json!({"memoryManagerPolicy": "Static", "reservedMemory": [{"numaNode": 0, "limits": {"memory": amount}}]});
    let reserved = |amount| with(numa(amount), json!({"systemReserved": {"memory": "2Gi"}, "kubeReserved": {"memory": "500Mi"}}));
    let soft = json!({"evictionSoft": {"memory.available": "1Gi"}});
    let options = json!({"cpuManagerPolicyOptions": {"full-pcpus-only": "true"}});
    let cases = [
        (FATAL, json!({"systemReserved": {"memory": "-1Gi"}}), json!({"systemReserved": {"memory": "1Gi"}})),
        (FATAL, json!({"systemReserved": {"memory": "2GB"}}), json!({"systemReserved": {"memory": "2G"}})),
        (FATAL, json!({"kubeReserved": {"disk": "1Gi"}}), json!({"kubeReserved": {"pid": "1000"}})),
        (FATAL, soft.clone(), with(soft.clone(), json!({"evictionSoftGracePeriod": {"memory.available": "1m"}}))),
        (FATAL, with(soft, json!({"evictionSoftGracePeriod": {"memory.available": "60"}})), json!({"evictionSoft": {"memory.available": "0%"}})),
        (FATAL, json!({"evictionHard": {"nodefs.inodesfree": "5%"}}), json!({"evictionHard": {"nodefs.inodesFree": "5%"}})),
        (FATAL, json!({"evictionHard": {"nodefs.available": "110%"}}), json!({"evictionHard": {"nodefs.available": "100%"}})),
        (FATAL, json!({"evictionHard": {"memory.available": "0"}}), json!({"evictionMinimumReclaim": {"memory.available": "0"}})),
        (FATAL, json!({"imageGCHighThresholdPercent": 80}), json!({"imageGCHighThresholdPercent": 81})),
        (FATAL, json!({"imageGCLowThresholdPercent": 85}), json!({"imageGCLowThresholdPercent": 85, "imageGCHighThresholdPercent": 90})),
        (FATAL, json!({"imageMaximumGCAge": "1m"}), json!({"imageMaximumGCAge": "1h"})),
        (FATAL, json!({"maxPods": -1}), json!({"podPidsLimit": -1})),
        (FATAL, json!({"containerLogMaxFiles": 1}), json!({"containerLogMaxFiles": 2})),
        (FATAL, json!({"containerLogMaxSize": "50MB"}), json!({"containerLogMaxSize": "50M"})),
        (FATAL, json!({"cpuManagerPolicy": "Static"}), json!({"cpuManagerPolicy": "static"})),
        (FATAL, json!({"topologyManagerPolicy": "single-numa"}), json!({"topologyManagerPolicy": "single-numa-node"})),
        (FATAL, options.clone(), with(options, json!({"cpuManagerPolicy": "static"}))),
        (FATAL, json!({"cpuManagerPolicy": "static", "systemReserved": {"cpu": "0"}}), json!({"systemReserved": {"cpu": "0"}})),
        (FATAL, json!({"reservedSystemCPUs": "0, 1"}), json!({"reservedSystemCPUs": "0,1"})),
        (FATAL, json!({"memoryManagerPolicy": "Static"}), numa("1124Mi")),
        (FATAL, reserved("2548Mi"), reserved("2648Mi")),
        (FATAL, json!({"enforceNodeAllocatable": ["kube-reserved"]}), json!({"enforceNodeAllocatable": ["kube-reserved"], "kubeReservedCgroup": "/a"})),
        (FATAL, json!({"allowedUnsafeSysctls": ["vm.max_map_count"]}), json!({"allowedUnsafeSysctls": ["kernel.msg*", "net.core.somaxconn"]})),
        (FATAL, json!({"shutdownGracePeriodCriticalPods": "10s"}), json!({"shutdownGracePeriodCriticalPods": "10s", "shutdownGracePeriod": "30s"})),
        (FATAL, json!({"serializeImagePulls": true, "maxParallelImagePulls": 2}), json!({"maxParallelImagePulls": 2})),
        (RISKY, json!({"systemReserved": {"cpu": "500"}}), json!({"systemReserved": {"cpu": "500m"}})),
        (RISKY, json!({"systemReserved": {"memory": "512m"}}), json!({"systemReserved": {"memory": "512M"}})),
        (RISKY, numa("1Gi"), numa("1124Mi")),
        (IGNORED, json!({"podPidsLimit": 0}), json!({"registryPullQPS": 0})),
        (IGNORED, json!({"systemReserved": {"pid": "1000"}}), json!({"systemReserved": {"ephemeral-storage": "2Gi"}})),
        (UNKNOWN_KEY, json!({"maxPod": 400}), json!({"MaxPods": 400})),
        (UNKNOWN_KEY, json!({"autoSizingReserved": true}), json!({"kind": "KubeletConfiguration", "apiVersion": "kubelet.config.k8s.io/v1beta1"})),
    ];
    cases.into_iter().map(|(finding, bad, good)| (finding, kubelet(bad), kubelet(good))).collect()
}

#[rustfmt::skip]
fn keys() -> Vec<Case> {
    let rules = json!([{"source": "a.example.com/a", "mirrors": ["b.example.com/a"]}]);
    let selector = json!({"matchLabels": {WORKERS: ""}});
    let runtime = |settings: Value| json!({"machineConfigPoolSelector": selector, "containerRuntimeConfig": settings});
    let policy = |key: &str| json!({"nodeDisruptionPolicy": {key: [{"path": "/etc/a", "actions": [{"type": "None"}]}]}});
    let cases = [
        (CONFIG, "ImageDigestMirrorSet", json!({"repositoryDigestMirrors": rules}), json!({"imageDigestMirrors": rules})),
        (CONFIG, "Image", json!({"insecureRegistries": ["a.example.com"]}), json!({"registrySources": {"insecureRegistries": ["a.example.com"]}})),
        (CONFIG, "Node", json!({"cgroupsMode": "v2"}), json!({"cgroupMode": "v2"})),
        (MCO, "ContainerRuntimeConfig", runtime(json!({"pidLimit": 2048})), runtime(json!({"pidsLimit": 2048}))),
        ("operator.openshift.io/v1", "MachineConfiguration", policy("file"), policy("files")),
    ];
    let case = |(api, kind, bad, good)| (UNKNOWN_KEY, object(api, kind, "cluster", bad), object(api, kind, "cluster", good));
    cases.into_iter().map(case).collect()
}

#[rustfmt::skip]
fn values() -> Vec<Case> {
    const WRONG_TYPE: (&str, &str) = ("wrong-type", "error");
    const INVALID: (&str, &str) = ("invalid-value", "error");
    let pool = |fields: Value| with(custom_pool("a"), json!({"spec": with(custom_pool("a")["spec"].clone(), fields)}));
    let labelled = |value: Value| with(custom_pool("a"), json!({"metadata": {"name": "a", "labels": {"big": value}}}));
    let selecting = |selector: Value| object(MCO, "KubeletConfig", "a", json!({"machineConfigPoolSelector": selector, "kubeletConfig": {"maxPods": 9}}));
    let workers = || selecting(json!({"matchLabels": {WORKERS: ""}}));
    let expression = |operator: &str| selecting(json!({"matchExpressions": [{"key": WORKERS, "operator": operator}]}));
    let mirrors = |list: Value| object(CONFIG, "ImageDigestMirrorSet", "a", json!({"imageDigestMirrors": list}));
    let rule = |mirrors: Value| json!({"source": "a.example.com/a", "mirrors": mirrors});
    let sound = || mirrors(json!([rule(json!(["b.example.com/a"]))]));
    let insecure = |list: Value| object(CONFIG, "Image", "cluster", json!({"registrySources": {"insecureRegistries": list}}));
    let tls = |name: &str| object(CONFIG, "APIServer", "cluster", json!({"tlsSecurityProfile": {"type": name}}));
    let policy = |rules: Value| object("operator.openshift.io/v1", "MachineConfiguration", "cluster", json!({"nodeDisruptionPolicy": rules}));
    let actions = |actions: Value| policy(json!({"files": [{"path": "/etc/a", "actions": actions}]}));
    let restart = |service: &str| actions(json!([{"type": "Drain"}, {"type": "Restart", "restart": {"serviceName": service}}]));
    let units = |names: [&str; 2]| policy(json!({"units": names.map(|name| json!({"name": name, "actions": [{"type": "None"}]}))}));
    vec![
        (WRONG_TYPE, selecting(json!({"matchLabels": {WORKERS: true}})), workers()),
        (WRONG_TYPE, selecting(json!({"matchLabels": [WORKERS]})), workers()),
        (WRONG_TYPE, labelled(json!(true)), labelled(json!("true"))),
        (WRONG_TYPE, pool(json!({"paused": "true"})), pool(json!({"paused": true}))),
        (WRONG_TYPE, mirrors(json!([rule(json!("b.example.com/a"))])), sound()),
        (WRONG_TYPE, mirrors(rule(json!(["b.example.com/a"]))), sound()),
        (WRONG_TYPE, insecure(json!("a.example.com")), insecure(json!(["a.example.com"]))),
        (WRONG_TYPE, actions(json!("None")), actions(json!([{"type": "None"}]))),
        (WRONG_TYPE, profile(json!({"realTimeKernel": true})), profile(json!({"realTimeKernel": {"enabled": true}}))),
        (INVALID, expression("exists"), expression("Exists")),
        (INVALID, pool(json!({"maxUnavailable": "2"})), pool(json!({"maxUnavailable": "2%"}))),
        (INVALID, tls("modern"), tls("Modern")),
        (INVALID, actions(json!([{"type": "none"}])), actions(json!([{"type": "None"}]))),
        (INVALID, actions(json!([{"type": "None"}, {"type": "Drain"}])), actions(json!([{"type": "DaemonReload"}, {"type": "Drain"}]))),
        (INVALID, actions(json!([{"type": "Reload"}])), restart("chronyd.service")),
        (INVALID, restart("chronyd"), restart("chronyd.service")),
        (INVALID, units(["a.service", "a.service"]), units(["a.service", "b.timer"])),
        (UNKNOWN_KEY, pool(json!({"nodeSelector": {"node-role.kubernetes.io/a": ""}})), pool(json!({}))),
    ]
}

fn profile(fields: Value) -> Value {
    let spec =
        json!({"cpu": {"reserved": "0-1", "isolated": "2-7"}, "nodeSelector": {"node-role.kubernetes.io/worker": ""}});
    object("performance.openshift.io/v2", "PerformanceProfile", "a", with(spec, fields))
}

#[rustfmt::skip]
fn profiles() -> Vec<Case> {
    let cpus = |isolated: &str, offlined: &str| profile(json!({"cpu": {"reserved": "0-1,8", "isolated": isolated, "offlined": offlined}}));
    let pages = |second: Value| profile(json!({"hugepages": {"defaultHugepagesSize": "1G", "pages": [{"size": "1G", "count": 1}, second]}}));
    let hints = |both: bool| profile(json!({"workloadHints": {"highPowerConsumption": true, "perPodPowerManagement": both}}));
    let annotated = |settings: &str| {
        let mut profile = profile(json!({}));
        profile["metadata"]["annotations"] = json!({"kubeletconfig.experimental": settings});
        profile
    };
    vec![
        (PROFILE, cpus("2-8", ""), cpus("2-7", "")),
        (PROFILE, cpus("2-7", "7"), cpus("2-7", "9")),
        (PROFILE, cpus("7-2", ""), cpus("7", "")),
        (PROFILE, cpus("", ""), cpus("2", "")),
        ((PROFILE.0, "warning"), cpus("$isolated", ""), cpus("2", "")),
        (PROFILE, pages(json!({"size": "2Mi", "count": 1})), pages(json!({"size": "2M", "count": 1}))),
        (PROFILE, pages(json!({"size": "1G", "count": 2})), pages(json!({"size": "1G", "count": 2, "node": 0}))),
        (PROFILE, hints(true), hints(false)),
        (PROFILE, annotated("{maxPods: 9}"), annotated(r#"{"maxPods": 9}"#)),
        (FATAL, annotated(r#"{"allowedUnsafeSysctls": ["vm.a"]}"#), annotated(r#"{"allowedUnsafeSysctls": ["net.a"]}"#)),
        (UNKNOWN_KEY, profile(json!({"realtimeKernel": {"enabled": true}})), profile(json!({"realTimeKernel": {"enabled": true}}))),
    ]
}

fn image(sources: Value) -> Value {
    object(CONFIG, "Image", "cluster", json!({"registrySources": sources}))
}

#[rustfmt::skip]
fn registries() -> Vec<Case> {
    let allowed = |scope: &str| image(json!({"allowedRegistries": ["a.example.com", scope]}));
    let blocked = |scope: &str| image(json!({"blockedRegistries": [scope]}));
    let tags = |source: &str| {
        let rule = json!({"source": source, "mirrors": ["a.example.com"], "mirrorSourcePolicy": "NeverContactSource"});
        object(CONFIG, "ImageTagMirrorSet", "a", json!({"imageTagMirrors": [rule]}))
    };
    let trust = json!({"rootOfTrust": {"policyType": "PublicKey", "publicKey": {"keyData": base64("key")}}});
    let signed = |scope: &str| object(CONFIG, "ClusterImagePolicy", "a", json!({"scopes": [scope], "policy": trust}));
    let blocking = |scope: &str| holding("/etc/containers/registries.conf.d/a.conf", &format!("[[registry]]\nlocation = '{scope}'\nblocked = true\n"));
    let secret = |text: String| {
        let metadata = json!({"name": "pull-secret", "namespace": "openshift-config"});
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": {".dockerconfigjson": base64(text)}})
    };
    let login = |auth: &str| secret(json!({"auths": {"quay.io": {"auth": auth}}}).to_string());
    let good = base64("example:CANARY");
    vec![
        (SHUT_OUT, allowed("registry.redhat.io"), allowed("quay.io")),
        (SHUT_OUT, allowed("quay.io/openshift-release-dev/ocp-release"), allowed("quay.io/openshift-release-dev")),
        (SHUT_OUT, blocked("quay.io/openshift-release-dev/ocp-v4.0-art-dev"), blocked("quay.io/other")),
        (SHUT_OUT, tags("quay.io"), tags("quay.io/other")),
        (SHUT_OUT, signed("quay.io"), signed("quay.io/openshift-release-dev/ocp-release")),
        (SHUT_OUT, blocking("quay.io"), blocking("docker.io")),
        (PULL_SECRET, login("example:CANARY"), login(&good)),
        (PULL_SECRET, login(&base64("CANARY")), login("")),
        (PULL_SECRET, login(good.trim_end_matches('=')), login("REDACTED")),
        (PULL_SECRET, secret("{'auths': {}}".to_owned()), secret("{\"auths\": {}}".to_owned())),
    ]
}

fn holding(path: &str, text: &str) -> Value {
    with_files("a", [file(path, text)])
}

fn with_units(units: Value) -> Value {
    machine_config("a", json!({"systemd": {"units": units}}))
}

#[rustfmt::skip]
fn files_and_units() -> Vec<Case> {
    let owned = |owner: Value| with(file("/etc/a", "a"), owner);
    let by = |owner: Value| with_files("a", [owned(owner)]);
    let enabled = |name: &str| json!({"name": name, "enabled": true});
    let template = json!({"name": "app@.service", "contents": "[Service]\nExecStart=/bin/true\n"});
    let drop_in = "/etc/crio/crio.conf.d/99-a";
    vec![
        (OWNER, by(json!({"user": {"name": "app"}})), by(json!({"user": {"id": 1001}}))),
        (OWNER, by(json!({"group": {"name": "app"}})), by(json!({"user": {"name": "core"}, "group": {"name": "chrony"}}))),
        (OWNER, by(json!({"user": {"name": "app"}})), with_files("a", [owned(json!({"user": {"name": "app"}})), file("/etc/sysusers.d/a.conf", "u app -\n")])),
        (UNIT, with_units(json!([enabled("multipath.service")])), with_units(json!([enabled("multipathd.service")]))),
        (UNIT, with_units(json!([enabled("app@a.service")])), with_units(json!([enabled("app@a.service"), template]))),
        (("masked-essential-unit", "error"), with_units(json!([{"name": "crio.service", "mask": true}])), with_units(json!([{"name": "app.service", "mask": true}]))),
        (("volatile-path", "warning"), holding("/run/a", "a"), holding("/var/a", "a")),
        (UNREADABLE, holding(drop_in, "[crio.runtime]\nlog_level = debug\n"), holding(drop_in, "[crio.runtime]\nlog_level = \"debug\"\n")),
        (UNREADABLE, holding("/etc/containers/storage.conf", "[storage\n"), holding("/etc/containers/storage.conf", "[storage]\n")),
    ]
}

#[test]
fn each_mistake_gives_one_finding_and_its_mending_none() {
    let mut wrong = Vec::new();
    for (finding, bad, good) in FAMILIES.iter().flat_map(|family| family()) {
        let found = [&bad, &good].map(|manifest| findings(manifest, "--release 4.20"));
        if found != [only(finding), Vec::new()] {
            wrong.push(format!("{finding:?} {}: {found:?}", bad["spec"]));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_release_decides() {
    let unit = with_units(json!([{"name": "app.service", "enabled": false}]));
    let enforced = kubelet(json!({"enforceNodeAllocatable": ["pods", "system-reserved"]}));
    let extension = |name: &str| with(holding("/etc/a", "a"), json!({"spec": {"extensions": [name]}}));
    let (fedora, centos) = ("4.12.0-0.okd-2023-02-18-033438", "4.15.0-0.okd-scos-2024-01-18-223523");
    for (manifest, bad, good, finding) in [
        (unit, "4.19", "4.20", UNIT),
        (enforced, "4.21", "4.22", FATAL),
        (kubelet(json!({"imageMaximumGCAge": "1h"})), "4.12", "4.18", UNKNOWN_KEY),
        (extension("kata-containers"), centos, fedora, ("kernel-or-extension", "error")),
        (extension("sandboxed-containers"), fedora, centos, ("kernel-or-extension", "warning")),
    ] {
        assert_eq!(findings(&manifest, &format!("--release {bad}")), only(finding), "{manifest}");
        assert_eq!(findings(&manifest, &format!("--release {good}")), [], "{manifest}");
    }
}

/// Each line of the table has settings, and the releases whose real kubelet did not start with them.
#[test]
fn the_kubelet_rules_agree_with_real_kubelets() {
    let table = std::fs::read_to_string(project_path("testdata/vectors/kubelet.tsv")).unwrap();
    let cases: Vec<(&str, &str)> = table.lines().skip(1).map(|line| line.split_once('\t').unwrap()).collect();
    let sandbox = Sandbox::new();
    // With a FeatureGate at hand, the gates are known.
    sandbox.write_json("all/gates.json", &object(CONFIG, "FeatureGate", "cluster", json!({})));
    for (index, (_, settings)) in cases.iter().enumerate() {
        let mut config = kubelet(serde_json::from_str(settings).unwrap());
        config["metadata"]["name"] = format!("case-{index}").into();
        // One pool takes ten at most.
        config["spec"]["machineConfigPoolSelector"] = json!({"matchLabels": {"case": index.to_string()}});
        sandbox.write_json(&format!("all/{index}.json"), &config);
    }
    let mut wrong = Vec::new();
    for release in ["4.12", "4.16", "4.17", "4.18", "4.19", "4.20", "4.21"] {
        let report = sandbox.run(&format!("check all --release {release} -o json")).json();
        for (index, (refusing, settings)) in cases.iter().enumerate() {
            let has = |(rule, severity): (&str, &str)| {
                let is_it = |finding: &Value| finding["rule"] == rule && finding["severity"] == severity;
                let all = report["findings"].as_array().unwrap().iter();
                all.filter(|finding| finding["file"] == format!("all/{index}.json")).any(is_it)
            };
            let is_right = if refusing.contains(release) {
                // What the operator drops or refuses never reaches a kubelet.
                has(FATAL) || has(RISKY) || has(UNKNOWN_KEY) || has(("invalid-kubelet-config", "error"))
            } else {
                !has(FATAL) && !has(RISKY)
            };
            wrong.extend((!is_right).then(|| format!("{release} {settings}")));
        }
    }
    assert!(cases.len() > 200 && wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_gated_setting_is_an_error_only_where_the_gate_is_known_to_be_off() {
    let config = kubelet(json!({"cpuCFSQuotaPeriod": "5ms"}));
    let beside = |spec: Value| list([config.clone(), object(CONFIG, "FeatureGate", "cluster", spec)]);
    let custom = json!({"featureSet": "CustomNoUpgrade", "customNoUpgrade": {"enabled": ["CustomCPUCFSQuotaPeriod"]}});
    assert_eq!(findings(&config, "--release 4.20"), only(RISKY));
    assert_eq!(findings(&beside(json!({})), "--release 4.20"), only(FATAL));
    assert_eq!(findings(&beside(custom), "--release 4.20"), []);

    let options =
        json!({"cpuManagerPolicy": "static", "cpuManagerPolicyOptions": {"prefer-align-cpus-by-uncorecache": "true"}});
    let switch = holding("/etc/kubernetes/openshift-llc-alignment", "on");
    assert_eq!(findings(&kubelet(options.clone()), "--release 4.18"), only(RISKY));
    assert_eq!(findings(&list([kubelet(options), switch]), "--release 4.18"), []);
}

#[test]
fn a_file_that_replaces_a_generated_one_is_judged_too() {
    let conf = "kind: KubeletConfiguration\napiVersion: kubelet.config.k8s.io/v1beta1\n";
    let rejecting = r#"{"default": [{"type": "reject"}], "transports": {"docker": {"quay.io": [{"type": "insecureAcceptAnything"}]}}}"#;
    for (path, bad, good, rule) in [
        ("/etc/kubernetes/kubelet.conf", format!("{conf}maxPods: -1").as_str(), conf, FATAL.0),
        ("/etc/kubernetes/kubelet.conf", "maxPods: 1", conf, FATAL.0),
        ("/etc/containers/policy.json", &rejecting.replace("quay", "docker"), rejecting, SHUT_OUT.0),
        ("/etc/containers/policy.json", "{}", rejecting, UNREADABLE.0),
        (
            "/var/lib/kubelet/config.json",
            r#"{"auths": {"a.io": {"auth": "CANARY"}}}"#,
            r#"{"auths": {}}"#,
            PULL_SECRET.0,
        ),
    ] {
        let has_rule = |text| findings(&holding(path, text), "--release 4.20").iter().any(|(own, _)| own == rule);
        assert!(has_rule(bad) && !has_rule(good), "{path}");
    }
}

#[test]
fn what_the_cluster_has_sharpens_the_verdict() {
    let labels = json!({"node-role.kubernetes.io/worker": ""});
    let node = json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "small", "labels": labels}, "status": {"capacity": {"memory": "8Gi"}}});
    let config = object(
        MCO,
        "ControllerConfig",
        "machine-config-controller",
        json!({"releaseImage": "mirror.example.com/release@sha256:1"}),
    );
    let mut owned = with_files("b", [with(file("/etc/b", "b"), json!({"user": {"name": "app"}}))]);
    owned["metadata"]["uid"] = "1".into();
    let sandbox = Sandbox::new();
    let flags = format!(
        "--release 4.20 --against {}",
        sandbox.write_json("dump.json", &list([node, config, owned])).path("dump.json").display()
    );
    let reserving = |memory: &str| findings(&kubelet(json!({"systemReserved": {"memory": memory}})), &flags);
    assert_eq!([reserving("8Gi"), reserving("7Gi")], [only(FATAL), Vec::new()]);
    let allowing = |scope: &str| findings(&image(json!({"allowedRegistries": [scope]})), &flags);
    assert_eq!([allowing("quay.io"), allowing("*.example.com")], [only((SHUT_OUT.0, "error")), Vec::new()]);
    assert_eq!(findings(&with_files("a", [with(file("/etc/a", "a"), json!({"user": {"name": "app"}}))]), &flags), []);
}

#[test]
fn a_kernel_argument_may_override_the_operators() {
    let setting =
        |name, argument: &str| with(machine_config(name, json!({})), json!({"spec": {"kernelArguments": [argument]}}));
    for (owners, expected) in [
        (json!([{"kind": "Node", "name": "cluster"}]), Vec::new()),
        (json!([]), only(("repeated-kernel-argument", "warning"))),
    ] {
        let mut earlier = setting("97-a", "psi=0");
        earlier["metadata"] = with(earlier["metadata"].clone(), json!({"uid": "1", "ownerReferences": owners}));
        let sandbox = Sandbox::new();
        let dump = sandbox.write_json("dump.json", &earlier).path("dump.json");
        assert_eq!(
            findings(&setting("99-a", "psi=1"), &format!("--release 4.20 --against {}", dump.display())),
            expected
        );
    }
}
