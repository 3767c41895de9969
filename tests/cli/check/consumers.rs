//! The rules that read a file as its consumer would, and those for configs that clash with the operator's own.
//!
//! Where the consumer can be run, the expected answers are its own: those of OpenSSH 9.2's `sshd -T`, of systemd 252's
//! `systemd-analyze verify`, of NetworkManager 1.42's `nmcli --offline` and of chrony 4.3's `chronyd -p`. The
//! others follow its source.

use serde_json::{Value, json};

use crate::corpus::corpus;
use crate::support::objects::{ROLE, file, list, machine_config, object, with_files};
use crate::support::{Sandbox, column};

/// The id of a rule, and the severity of its finding.
type Expected = (&'static str, &'static str);

const SSHD: Expected = ("invalid-sshd-config", "warning");
const CHRONY: Expected = ("invalid-chrony-config", "warning");
const NETWORK_FILE: Expected = ("ignored-network-file", "warning");
const NETWORK_CONFIG: Expected = ("invalid-network-manager-config", "error");
const UNLOADABLE: Expected = ("unloadable-unit", "warning");
const IGNORED_LINE: Expected = ("ignored-unit-line", "warning");
const NEVER_RUNS: Expected = ("unit-never-runs", "warning");
const CRIO_KEY: Expected = ("unknown-crio-key", "warning");
const CRIO_FATAL: Expected = ("fatal-crio-setting", "error");
const UNREAD: Expected = ("unread-drop-in", "warning");
const DEVICE: Expected = ("absent-device", "warning");
const IPV6: Expected = ("ipv6-disabled", "warning");
const OVERRIDDEN: Expected = ("overridden-setting", "warning");
const REPLACES: Expected = ("replaces-stock-entry", "warning");
const LOSES: Expected = ("loses-to-stock-entry", "warning");

const SSHD_DROP_IN: &str = "/etc/ssh/sshd_config.d/10-a.conf";
const CRIO_DROP_IN: &str = "/etc/crio/crio.conf.d/99-a";
const PROFILE: &str = "/etc/NetworkManager/system-connections/a.nmconnection";

/// Returns the ids of the rules that have their cases here.
pub fn rules() -> impl Iterator<Item = &'static str> {
    let consumers = [SSHD, NETWORK_FILE, NETWORK_CONFIG, UNLOADABLE, IGNORED_LINE, NEVER_RUNS, CRIO_KEY, CRIO_FATAL];
    consumers.into_iter().chain([CHRONY, UNREAD, DEVICE, IPV6, OVERRIDDEN, REPLACES, LOSES]).map(|(rule, _)| rule)
}

/// A config with one mistake, and the nearest config without it.
struct Case {
    expected: Expected,
    bad: Value,
    good: Value,
}

/// Builds a case from a text that has the mistake, by replacing `wrong` in it with `right`.
fn case(expected: Expected, build: impl Fn(&str) -> Value, text: &str, wrong: &str, right: &str) -> Case {
    assert!(text.contains(wrong), "{text}");
    Case { expected, bad: build(text), good: build(&text.replace(wrong, right)) }
}

fn file_with_mode(path: &str, text: &str, mode: u32) -> Value {
    let mut entry = file(path, text);
    entry["mode"] = mode.into();
    entry
}

fn writing(path: &str) -> impl Fn(&str) -> Value {
    move |text| with_files("a", [file_with_mode(path, text, 0o600)])
}

fn with_units(name: &str, units: Value) -> Value {
    machine_config(name, json!({"systemd": {"units": units}}))
}

fn unit(name: &str) -> impl Fn(&str) -> Value {
    move |text| with_units("a", json!([{"name": name, "contents": text}]))
}

fn drop_in(config: &str, unit: &str, name: &str, text: &str) -> Value {
    with_units(config, json!([{"name": unit, "dropins": [{"name": name, "contents": text}]}]))
}

fn with_arguments(arguments: &str) -> Value {
    let mut config = with_files("a", []);
    config["spec"]["kernelArguments"] = json!([arguments]);
    config
}

/// Returns the findings of this file's rules in a report.
fn own_findings(report: &Value) -> Vec<&Value> {
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|finding| rules().any(|rule| finding["rule"] == rule)).collect()
}

/// Checks all `configs` in one run, each with a role of its own, and returns the rule and severity of each one's findings.
fn findings_of_each(configs: Vec<Value>, flags: &str) -> Vec<Vec<String>> {
    let sandbox = Sandbox::new();
    let count = configs.len();
    for (index, mut config) in configs.into_iter().enumerate() {
        config["metadata"] = json!({"name": format!("99-{index}"), "labels": {ROLE: format!("role-{index}")}});
        sandbox.write_json(&format!("all/{index}.json"), &config);
    }
    let report = sandbox.run(&format!("check all -o json {flags}")).keeps_secrets().json();
    let findings = own_findings(&report);
    let describe =
        |finding: &&Value| format!("{} {}", finding["rule"].as_str().unwrap(), finding["severity"].as_str().unwrap());
    let in_file = |index| findings.iter().filter(move |finding| finding["file"] == format!("all/{index}.json"));
    (0..count).map(|index| in_file(index).map(describe).collect()).collect()
}

fn assert_cases(cases: &[Case]) {
    let configs = cases.iter().flat_map(|case| [case.bad.clone(), case.good.clone()]).collect();
    let found = findings_of_each(configs, "--release 4.18");
    let mut wrong = Vec::new();
    for (index, (case, found)) in cases.iter().zip(found.chunks(2)).enumerate() {
        if found != [vec![format!("{} {}", case.expected.0, case.expected.1)], Vec::new()] {
            wrong.push(format!("case {index}, {:?}: {found:?}", case.expected));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[rustfmt::skip]
fn sshd_files_are_read_as_sshd_reads_them() {
    let line = |text, wrong, right| case(SSHD, writing(SSHD_DROP_IN), text, wrong, right);
    let whole = |text, wrong, right| case(SSHD, writing("/etc/ssh/sshd_config"), text, wrong, right);
    assert_cases(&[
        whole("UsePAM yes\n", "UsePAM", "Include /etc/ssh/sshd_config.d/*.conf\nUsePAM"),
        whole("AuthorizedKeysFile .ssh/authorized_keys\n", "keys\n", "keys .ssh/authorized_keys.d/ignition\n"),
        line("PermitRootLogn no\n", "Logn no", "Login = \"No\" # why"),
        line("CANARY-secret-9 no\n", "CANARY-secret-9 no", "Protocol 2"),
        line("PermitRootLogin false\n", "false", "prohibit-password"),
        line("PermitRootLogin\n", "\n", "=no\r\n"),
        line("ClientAliveInterval five\n", "five", "1h30m"),
        line("MaxAuthTries 3x\n", "3x", "3"),
        line("Port 70000\n", "70000", "ssh"),
        line("Banner \"/a\n", "/a", "/a\""),
        line("Ciphers aes256-ctr, aes128-ctr\n", ", ", ","),
        line("Ciphers +arcfour\n", "+", "-"),
        line("MACs hmac-ripemd160\n", "ripemd160", "sha2-256"),
        line("Match User a\nUsePAM yes\n", "UsePAM", "Match all\nUsePAM"),
        line("Match Person a\n", "Person", "User"),
        case(OVERRIDDEN, |name| writing(&format!("/etc/ssh/sshd_config.d/{name}"))("PasswordAuthentication yes\n"), "99-a.conf", "99", "10"),
        case(UNREAD, |name| writing(&format!("/etc/ssh/sshd_config.d/{name}"))("UseDNS no\n"), "10-a", "-a", "-a.conf"),
    ]);
}

#[test]
fn chrony_conf_is_read_as_chronyd_reads_it() {
    let line = |text, wrong, right| case(CHRONY, writing("/etc/chrony.conf"), text, wrong, right);
    assert_cases(&[
        line("restrict default\n", "restrict", "% restrict"),
        line("server a iburst # why\n", " #", "\n#"),
        line("server a b\n", " b", " IBURST minpoll 4"),
        line("pool a maxpoll\n", "maxpoll", "maxpoll 6\r"),
        line("makestep 1.0\n", "1.0", "1.0 3"),
    ]);
}

#[test]
fn the_ignition_override_of_a_site_is_read_too() {
    let site = |device: &str| {
        let storage = json!({
            "disks": [{"device": "/dev/sda", "partitions": [{"label": "var-images"}]}],
            "filesystems": [{"device": format!("/dev/disk/by-partlabel/{device}"), "format": "xfs", "path": "/var/images"}],
        });
        let config = json!({"ignition": {"version": "3.2.0"}, "storage": storage});
        let nodes = json!([{"hostName": "a", "role": "master", "ignitionConfigOverride": config.to_string()}]);
        let spec = json!({"clusterName": "a", "nodes": nodes});
        object("siteconfig.open-cluster-management.io/v1alpha1", "ClusterInstance", "a", spec)
    };
    for (device, expected) in [("var/images", vec![DEVICE.0]), ("var-images", vec![])] {
        let report =
            Sandbox::new().write_json("a.json", &site(device)).run("check a.json --release 4.18 -o json").json();
        assert_eq!(column(&json!(own_findings(&report)), "rule"), expected);
    }
}

#[test]
fn before_rhcos_9_sshd_needs_no_include_line_and_reads_no_drop_in() {
    let configs = vec![writing("/etc/ssh/sshd_config")("UsePAM yes\n"), writing(SSHD_DROP_IN)("UseDNS no\n")];
    assert_eq!(findings_of_each(configs, "--release 4.12"), [vec![], vec!["unread-drop-in warning"]]);
}

#[test]
#[rustfmt::skip]
fn network_manager_files_are_read_as_it_reads_them() {
    const ETHERNET: &str = "[connection]\nid=a\ntype=ethernet\n";
    let profile = |more: &str, wrong, right| case(NETWORK_FILE, writing(PROFILE), &format!("{ETHERNET}{more}"), wrong, right);
    let with_mode = |path, text, bad, good| {
        let [bad, good] = [bad, good].map(|mode| with_files("a", [file_with_mode(path, text, mode)]));
        Case { expected: NETWORK_FILE, bad, good }
    };
    let owned_by = |user: &str| {
        let mut entry = file_with_mode(PROFILE, ETHERNET, 0o600);
        entry["user"] = json!({"name": user});
        with_files("a", [entry])
    };
    let script = "/etc/NetworkManager/dispatcher.d/pre-up.d/99-a";
    assert_cases(&[
        with_mode(PROFILE, ETHERNET, 0o640, 0o400),
        with_mode(script, "#!/bin/sh\n", 0o644, 0o744),
        with_mode(script, "#!/bin/sh\n", 0o775, 0o755),
        case(NETWORK_FILE, owned_by, "core", "core", "root"),
        case(NETWORK_FILE, |name| writing(&PROFILE.replace("nmconnection", name))(ETHERNET), "config", "config", "conf"),
        profile("; CANARY\n", ";", "#"),
        profile("", "type=ethernet\n", "type=Ethernet\n").reversed(),
        profile("", "type=ethernet\n", "").reversed(),
        profile("", "type=ethernet\n", "type=bond\n").reversed(),
        profile("uuid=abc\n", "abc", "0f3c4a52-7d1e-4b8a-9c55-2e6f1a7b8c90"),
        profile("interface-name=aaaaaaaaaaaaaaaa\n", "=aa", "=a"),
        profile("interface-name=eno1 # why\n", " # why", ""),
        profile("type=vlan\n[vlan]\nid=10\n", "id=10", "id=10\nparent=eno1"),
        profile("master=b\n", "=b", "=b\nslave-type=bond"),
        profile("[ipv4]\nmethod=static\naddress1=192.0.2.1/24\n", "static", "manual"),
        profile("[ipv4]\nmethod=auto \n", "auto ", "auto"),
        profile("[ipv4]\nmethod=manual\naddress1=192.0.2.400/24\n", "400", "4"),
        profile("[ipv6]\nmethod=disabled\naddresses=fd00::1/64\n", "disabled", "manual"),
        case(NETWORK_CONFIG, writing("/etc/NetworkManager/conf.d/a.conf"), "dns=none\n", "dns", "[main]\ndns"),
    ]);
}

impl Case {
    /// Swaps the two configs, for a case whose text is the good one.
    fn reversed(self) -> Self {
        Self { bad: self.good, good: self.bad, ..self }
    }
}

#[test]
#[rustfmt::skip]
fn units_are_read_as_systemd_reads_them() {
    let service = |expected, text: &str, wrong, right| case(expected, unit("a.service"), &format!("[Service]\n{text}\n"), wrong, right);
    let enabled = |text: &str| with_units("a", json!([{"name": "a.service", "enabled": true, "contents": text}]));
    let running = |text: &str, mode| {
        let mut config = unit("a.service")("[Service]\nExecStart=-/usr/local/bin/a b\n");
        config["spec"]["config"]["storage"] = json!({"files": [file_with_mode("/usr/local/bin/a", text, mode)]});
        config
    };
    assert_cases(&[
        service(UNLOADABLE, "ExecStop=/bin/a", "/a", "/a\nRemainAfterExit=yes"),
        service(UNLOADABLE, "ExecStart=/bin/a\nExecStart=/bin/b", "/b\n", "/b\nType=oneshot\n"),
        service(UNLOADABLE, "ExecStart=/bin/a ; /bin/b", ";", "\\;"),
        service(UNLOADABLE, "Type=oneshot\nRestart=always\nExecStart=/bin/a", "always", "on-failure"),
        service(UNLOADABLE, "ExecStart=./a", "./", ""),
        service(UNLOADABLE, "ExecStart=/bin/sh -c \"a CANARY", "CANARY", "it's\""),
        service(UNLOADABLE, "ExecStart=/bin/date +%F", "%", "%%"),
        service(UNLOADABLE, "Type=dbus\nExecStart=/bin/a", "dbus", "dbus\nBusName=a.b"),
        case(UNLOADABLE, unit("var-a-b.mount"), "[Mount]\nWhat=/dev/a\nWhere=/var/a-b\n", "a-b", "a/b/"),
        case(UNLOADABLE, unit("var-a\\x2db.mount"), "[Mount]\nWhere=/var/a-b\n", "Where", "What=/dev/a\nWhere"),
        case(UNLOADABLE, unit("var-s.swap"), "[Swap]\nWhat=/var/t\n", "/t", "/s"),
        case(UNLOADABLE, unit("a.timer"), "[Timer]\nPersistent=true\n", "true", "true\nOnCalendar=daily"),
        case((UNLOADABLE.0, "error"), |text| drop_in("a", "crio.service", "a.conf", text), "[Service]\nExecStart=/bin/a\n", "]", "]\nExecStart="),
        service(IGNORED_LINE, "ExecStart=/bin/a\nAfter=crio.service", "After", "[Unit]\nAfter"),
        service(IGNORED_LINE, "ExecStart=/bin/a\nRemainAfterExits=yes", "Exits", "Exit"),
        service(IGNORED_LINE, "ExecStart=/bin/a\nType=oneshot # why", " # why", ""),
        service(IGNORED_LINE, "ExecStart=/bin/a\n--key=CANARY", "/a\n", "/a \\\n"),
        service(IGNORED_LINE, "ExecStart=/bin/a\n[Unit]\nWants=a.service,b.service", ",", " "),
        service(IGNORED_LINE, "ExecStart=/bin/a\n[install]\nWantedBy=a.target", "install", "Install"),
        case(NEVER_RUNS, enabled, "[Service]\nExecStart=/bin/a\n", "/a", "/a\n[Install]\nWantedBy=multi-user.target"),
        Case { expected: NEVER_RUNS, bad: running("#!/bin/sh\n", 0o644), good: running("#!/bin/sh\n", 0o700) },
        case(NEVER_RUNS, |text| running(text, 0o755), "\n#!/bin/sh\necho a\n", "\n#", "#"),
        case(NEVER_RUNS, |text| running(text, 0o755), "#!/bin/sh\r\n", "\r", ""),
        case(UNREAD, |name| writing(&format!("/etc/systemd/system/a.service.d/{name}"))("[Unit]\n"), "10-a", "-a", "-a.conf"),
    ]);
}

#[test]
#[rustfmt::skip]
fn crio_files_are_read_as_crio_reads_them() {
    let runtime = |expected, text: &str, wrong, right| case(expected, writing(CRIO_DROP_IN), &format!("[crio.runtime]\n{text}\n"), wrong, right);
    let workload = "[crio.runtime.workloads.a]\nactivation_annotation = \"a\"\nresources = { CPUs = \"0-1\" }";
    assert_cases(&[
        runtime(CRIO_KEY, workload, "CPUs", "CPUSet"),
        runtime(CRIO_KEY, "pause_image = \"a\"", "runtime", "image"),
        runtime(CRIO_KEY, "[crio.runtimes.a]\nruntime_root = \"/a\"", "runtimes", "runtime.runtimes"),
        runtime(CRIO_KEY, "privileged_seccomp_profile = \"a\"", "privileged_", ""),
        runtime(CRIO_KEY, "default_mounts = []", "mounts", "env"),
        runtime(CRIO_FATAL, "pids_limit = \"4096\"", "\"", ""),
        runtime(CRIO_FATAL, "default_env = \"A=CANARY\"", "\"A=CANARY\"", "[\"A=b\"]"),
        runtime(CRIO_FATAL, "log_level = \"verbose\"", "verbose", "DEBUG"),
        runtime(CRIO_FATAL, "log_size_max = 8191", "8191", "-1"),
        runtime(CRIO_FATAL, "conmon_cgroup = \"system\"", "system", "system.slice"),
        runtime(CRIO_FATAL, "infra_ctr_cpuset = \"0, 1\"", ", ", ","),
        runtime(CRIO_FATAL, "default_ulimits = [\"nofile=4096:1024\"]", "1024", "-1"),
        runtime(CRIO_FATAL, "default_sysctls = [\"a.b = 1\"]", "b = 1", "b=1 2"),
        runtime(CRIO_FATAL, "default_capabilities = [\"CAP_CHOWN\"]", "CAP_", ""),
        runtime(CRIO_FATAL, "[crio.runtime.workloads.a]\nannotation_prefix = \"a\"", "annotation_prefix", "activation_annotation"),
        runtime((CRIO_FATAL.0, "warning"), "default_runtime = \"kata\"\n", "\"\n", "\"\n[crio.runtime.runtimes.kata]"),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_device_must_be_made_under_the_name_by_which_it_is_used() {
    let storage = |text: &str| machine_config("a", json!({"storage": serde_json::from_str::<Value>(text).unwrap()}));
    let disk = r#""disks": [{"device": "/dev/sdb", "partitions": [{"label": "data"}]}]"#;
    let formatting = |made: &str, device: &str| format!(r#"{{{made}, "filesystems": [{{"device": "{device}", "format": "xfs"}}]}}"#);
    let mounting = |device: &str| {
        let mut config = unit("var-a.mount")(&format!("[Mount]\nWhat={device}\nWhere=/var/a\n"));
        config["spec"]["config"]["storage"] = storage(&format!("{{{disk}}}"))["spec"]["config"]["storage"].take();
        config
    };
    assert_cases(&[
        case(DEVICE, storage, &formatting(disk, "/dev/disk/by-partlabel/var"), "/var", "/data"),
        case(DEVICE, storage, &formatting(disk, "/dev/disk/by-partlabel/var"), "/var", "/root"),
        case(DEVICE, storage, &formatting(r#""raid": [{"name": "data", "level": "raid1", "devices": ["/dev/a", "/dev/b"]}]"#, "/dev/md/md-data"), "md-data", "data"),
        case(DEVICE, storage, &formatting(r#""luks": [{"name": "data", "device": "/dev/a"}]"#, "/dev/mapper/luks-data"), "luks-data", "data"),
        case(DEVICE, mounting, "PARTLABEL=date", "date", "data"),
        case(DEVICE, mounting, "/dev/disk/by-partlabel/date", "disk/by-partlabel", "mapper"),
        case(IPV6, with_arguments, "quiet ipv6.disable=1", "=1", "=0"),
        case((IPV6.0, "note"), writing("/etc/sysctl.d/a.conf"), "net.ipv6.conf.all.disable_ipv6 = 1\n", "all", "eth1"),
    ]);
}

/// Checks `manifest` against a cluster that has `objects`, and returns the report.
fn check_against(manifest: &Value, objects: &[Value]) -> Value {
    let stored = objects.iter().cloned().map(|mut object| {
        object["metadata"]["uid"] = "1".into();
        object
    });
    let sandbox = Sandbox::new();
    sandbox.write_json("a.json", manifest).write_json("dump.json", &list(stored));
    sandbox.run("check a.json --against dump.json --release 4.18 -o json").json()
}

#[test]
fn the_clusters_network_decides_what_turning_ipv6_off_does() {
    for (plugin, network, expected) in [
        ("OVNKubernetes", "172.30.0.0/16", vec!["warning"]),
        ("OVNKubernetes", "fd02::/112", vec!["error"]),
        ("Calico", "172.30.0.0/16", vec![]),
    ] {
        let spec = json!({"networkType": plugin, "serviceNetwork": [network]});
        let report = check_against(
            &with_arguments("ipv6.disable=1"),
            &[object("config.openshift.io/v1", "Network", "cluster", spec)],
        );
        assert_eq!(column(&json!(own_findings(&report)), "severity"), expected, "{plugin} {network}");
    }
}

#[test]
#[rustfmt::skip]
fn a_clash_with_the_operators_configs_names_the_stock_config() {
    let service = "[Service]\nExecStart=/bin/stock\n";
    let logging = "[Service]\nEnvironment=\"LEVEL=2\"\n";
    let mut base = with_files("00-master", [file("/etc/stock", "a"), file("/etc/chrony.conf", "a"), file("/etc/crio/crio.conf.d/00-default", "[crio.runtime]\nlog_level = \"info\"\n")]);
    base["spec"]["config"]["systemd"] = json!({"units": [{"name": "stock.service", "contents": service, "dropins": [{"name": "20-log.conf", "contents": logging}]}]});
    let stock = [base, with_files("50-master-auto-sizing-disabled", [file("/etc/node-sizing-enabled.env", "A=1")])];
    let level = "[Service]\nEnvironment=LEVEL=4\n";
    for (manifest, expected) in [
        (with_files("99-a", [file("/etc/stock", "b")]), Some((REPLACES, "00-master"))),
        (with_units("99-a", json!([{"name": "stock.service", "contents": service}])), Some((REPLACES, "00-master"))),
        (with_units("99-a", json!([{"name": "stock.service", "mask": true}])), Some((REPLACES, "00-master"))),
        (drop_in("99-a", "stock.service", "20-log.conf", level), Some((REPLACES, "00-master"))),
        (with_files("40-a", [file("/etc/node-sizing-enabled.env", "A=2")]), Some((LOSES, "50-master-auto-sizing-disabled"))),
        (with_files("99-a", [file("/etc/systemd/system/stock.service.d/20-log.conf", level)]), Some((LOSES, "00-master"))),
        (drop_in("99-a", "stock.service", "10-log.conf", level), Some((OVERRIDDEN, "20-log.conf"))),
        (with_files("99-a", [file("/etc/crio/crio.conf", "[crio.runtime]\nlog_level = \"debug\"\n")]), Some((OVERRIDDEN, "00-default"))),
        (drop_in("99-a", "stock.service", "30-log.conf", level), None),
        (with_units("99-a", json!([{"name": "stock.service", "enabled": false}])), None),
        (with_files("99-a", [file("/etc/chrony.conf", "server b")]), None),
    ] {
        let report = check_against(&manifest, &stock);
        let found = own_findings(&report);
        assert_eq!(found.len(), usize::from(expected.is_some()), "{manifest}: {found:?}");
        if let Some(((rule, _), named)) = expected {
            assert!(found[0]["rule"] == rule && found[0]["message"].as_str().unwrap().contains(named), "{}", found[0]);
        }
    }
}

#[test]
fn without_a_dump_the_templates_show_the_stock_entries() {
    let sandbox = Sandbox::new();
    let service = "[Service]\nExecStart=/bin/a\n";
    sandbox
        .write("templates/master/00-master/_base/files/a.yaml", "path: \"/etc/stock\"\ncontents:\n  inline: a\n")
        .write("templates/master/00-master/aws/files/b.yaml", "path: /etc/aws\ncontents:\n  inline: a\n")
        .write_json("file.json", &with_files("99-a", [file("/etc/stock", "b"), file("/etc/aws", "b")]))
        .write_json("unit.json", &with_units("99-a", json!([{"name": "kubelet.service", "contents": service}])));
    sandbox
        .run("check file.json --templates templates --release 4.18")
        .says("replaces /etc/stock of the operator's 00-master")
        .says("1 warning");
    sandbox.run("check file.json --release 4.18 --fail-on warning").exits(0);
    sandbox
        .run("check unit.json --release 4.18 --fail-on warning")
        .exits(1)
        .says("01-master-kubelet")
        .says("KubeletConfig");
}

/// The operator's configs are judged here as if a user had written them, since `check` passes over them in a dump.
#[test]
#[ignore = "needs the corpus"]
fn the_stock_configs_of_real_clusters_raise_nothing() {
    for (cluster, release) in [
        ("vsphere-4.8", "4.8"),
        ("custom-pool-4.11", "4.11"),
        ("lists-4.16", "4.16"),
        ("lists-upgrading-4.18", "4.18"),
        ("lists-4.20", "4.20"),
    ] {
        let dump = corpus(&format!("clusters/{cluster}"));
        let sandbox = Sandbox::new();
        let report = sandbox.run(&format!("check {} -o json", dump.display())).json();
        assert_eq!(own_findings(&report), [&Value::Null; 0], "{cluster}");

        let render = |pool| sandbox.run(&format!("render {} --pool {pool} -o json", dump.display())).json();
        let mut renders = vec![render("master"), render("worker")];
        // The operator wrote this drop-in for Fedora CoreOS, and on RHCOS 8 it really has no effect.
        for files in renders.iter_mut().map(|render| &mut render["spec"]["config"]["storage"]["files"]) {
            files
                .as_array_mut()
                .unwrap()
                .retain(|file| file["path"] != "/etc/ssh/sshd_config.d/10-disable-ssh-key-dir.conf");
        }
        assert!(renders.iter().all(|render| render["spec"]["config"]["systemd"]["units"].is_array()), "{cluster}");
        assert_eq!(findings_of_each(renders, &format!("--release {release}")), [[""; 0]; 2], "{cluster}");
    }
}
