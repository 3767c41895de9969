//! PerformanceProfiles and Tuneds end to end: what `plan`, `check` and `explain` make of them.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::corpus::corpus;
use crate::support::dump::for_role;
use crate::support::objects::{file, list, object, with_files};
use crate::support::{Sandbox, column};

const RELEASES: [&str; 9] = ["4.14", "4.15", "4.16", "4.17", "4.18", "4.19", "4.20", "4.21", "4.22"];

fn profile(role: &str) -> Value {
    let spec = json!({"cpu": {"reserved": "0-1", "isolated": "2-7"}, "nodeSelector": {format!("node-role.kubernetes.io/{role}"): ""}});
    object("performance.openshift.io/v2", "PerformanceProfile", "fast", spec)
}

/// Returns `object` with `value` at a route whose keys are separated by spaces.
fn with(mut object: Value, route: &str, value: Value) -> Value {
    *route.split(' ').fold(&mut object, |tree, key| &mut tree[key]) = value;
    object
}

fn annotated(profile: Value, name: &str, value: &str) -> Value {
    with(profile, &format!("metadata annotations performance.openshift.io/{name}"), json!(value))
}

/// Returns a Tuned that defines these profiles, and recommends the first for `role`.
fn tuned(role: &str, profiles: &[(&str, &str)]) -> Value {
    let defined: Vec<Value> = profiles.iter().map(|(name, data)| json!({"name": name, "data": data})).collect();
    let labels = json!({"machineconfiguration.openshift.io/role": role});
    let recommend = json!([{"profile": profiles[0].0, "priority": 19, "machineConfigLabels": labels}]);
    object("tuned.openshift.io/v1", "Tuned", "patch", json!({"profile": defined, "recommend": recommend}))
}

/// Plans the change, and returns the workers' action with the targets that change.
fn plan_workers(base: &[Value], head: &[Value], release: &str) -> String {
    let sandbox = Sandbox::new();
    sandbox.write_json("base/all.json", &list(base.to_vec())).write_json("head/all.json", &list(head.to_vec()));
    let report = sandbox.run(&format!("plan head --base base --release {release} -o json")).json();
    let pools = report["pools"].as_array().unwrap();
    let Some(workers) = pools.iter().find(|pool| pool["name"] == "worker") else { return "none".to_owned() };
    let mut targets: Vec<&str> =
        column(&workers["changes"], "target").into_iter().map(|path| path.rsplit('/').next().unwrap()).collect();
    targets.sort_unstable();
    let assumed = if workers["assumed"] == true { "assumed " } else { "" };
    format!("{assumed}{} {}", workers["action"].as_str().unwrap(), targets.join(" ")).trim().to_owned()
}

#[test]
fn an_edit_of_a_profile_changes_only_what_it_reaches() {
    let edit = |route: &str, value: Value| with(profile("worker"), route, value);
    let numa_pages = json!({"defaultHugepagesSize": "2M", "pages": [{"size": "2M", "count": 8, "node": 1}]});
    for (release, head, expected) in [
        ("4.18", edit("spec net userLevelNetworking", json!(true)), "none"),
        ("4.18", edit("spec workloadHints realTime", json!(true)), "none"),
        ("4.18", edit("spec cpu isolated", json!("2,3-7")), "none"),
        ("4.15", edit("spec cpu isolated", json!("2,3-7")), "reboot kernelArguments"),
        ("4.18", annotated(edit("spec cpu isolated", json!("2-6")), "pause-reconcile", "true"), "none"),
        ("4.18", edit("spec cpu reserved", json!("0,1")), "reboot 99-runtimes.conf kubelet.conf"),
        ("4.18", edit("spec numa topologyPolicy", json!("restricted")), "reboot kubelet.conf"),
        ("4.18", edit("spec realTimeKernel enabled", json!(true)), "reboot kernelType"),
        (
            "4.18",
            edit("spec hugepages", numa_pages),
            "reboot hugepages-allocation-2048kB-NUMA1.service kernelArguments",
        ),
        ("4.18", annotated(profile("worker"), "enable-rps", "false"), "none"),
        ("4.20", edit("spec workloadHints realTime", json!(false)), "reboot kernelArguments"),
        ("4.18", edit("spec hardwareTuning", json!({"isolatedCpuFreq": 1, "reservedCpuFreq": 2})), "assumed reboot"),
        ("4.18", edit("spec cpu isolated", json!("seven")), "assumed reboot"),
    ] {
        assert_eq!(
            plan_workers(&[profile("worker")], std::slice::from_ref(&head), release),
            expected,
            "{release} {head}"
        );
    }
    assert!(plan_workers(&[profile("worker")], &[], "4.18").starts_with("reboot 99-default-rps-mask.conf"));
}

#[test]
fn kernel_arguments_follow_includes_keys_and_variables() {
    let patch = |text: &str| {
        let data = format!("[main]\ninclude=openshift-node-performance-fast,more-${{f:exec:uname:-m}}\n{text}");
        tuned("worker", &[("patch", &data), ("more-arm", "[bootloader]\ncmdline_arm=a")])
    };
    let plain = |text: &str| tuned("worker", &[("patch", &format!("[main]\ninclude={text}"))]);
    let other_arm = with(
        patch(""),
        "spec profile",
        json!([patch("")["spec"]["profile"][0], {"name": "more-arm", "data": "[bootloader]\ncmdline_arm=b"}]),
    );
    for (base, head, expected) in [
        (patch(""), patch("[sysctl]\na.b=1"), "none"),
        (patch(""), patch("[bootloader]\ncmdline_less=-nosoftlockup"), "reboot kernelArguments"),
        (patch(""), patch("[bootloader]\ncmdline_isolation="), "reboot kernelArguments"),
        (patch(""), patch("[variables]\nisolated_cores=3-7"), "reboot kernelArguments"),
        (patch(""), other_arm, "assumed reboot"),
        (plain("openshift-node"), plain("realtime"), "assumed reboot"),
        (plain("openshift-node\n[variables]\na=1"), plain("openshift-node\n[variables]\na=2"), "none"),
    ] {
        assert_eq!(
            plan_workers(&[profile("worker"), base], &[profile("worker"), head.clone()], "4.18"),
            expected,
            "{head}"
        );
    }
    // The profile's own recommendation comes first, so this Tuned never reaches a node.
    let mut late = plain("openshift-node\n[bootloader]\ncmdline=a");
    late["spec"]["recommend"][0]["priority"] = json!(21);
    assert_eq!(plan_workers(&[profile("worker")], &[profile("worker"), late], "4.18"), "none");
}

#[test]
fn check_names_each_difference_between_bootstrap_and_cluster() {
    let config_api = "config.openshift.io/v1";
    let single_node = with(
        object(config_api, "Infrastructure", "cluster", json!({})),
        "status controlPlaneTopology",
        json!("SingleReplica"),
    );
    let masters = || profile("master");
    let shared = with(with(masters(), "spec cpu shared", json!("8")), "spec workloadHints mixedCpus", json!(true));
    let preview = object(config_api, "FeatureGate", "cluster", json!({"featureSet": "TechPreviewNoUpgrade"}));
    let pinning = for_role("master", with_files("02-pin", [file("/etc/kubernetes/openshift-workload-pinning", "{}")]));
    let crun = json!({
        "machineConfigPoolSelector": {"matchLabels": {"machineconfiguration.openshift.io/mco-built-in": ""}},
        "containerRuntimeConfig": {"defaultRuntime": "crun"},
    });
    let crun = object("machineconfiguration.openshift.io/v1", "ContainerRuntimeConfig", "crun", crun);
    for (release, manifests, expected) in [
        ("4.18", vec![masters()], ""),
        ("4.15", vec![masters()], "only the cluster computes"),
        ("4.18", vec![shared.clone()], ""),
        ("4.18", vec![shared, preview], "spec.cpu.shared"),
        ("4.16", vec![masters(), pinning.clone()], ""),
        ("4.17", vec![masters(), pinning], "cpuPartitioning"),
        ("4.17", vec![masters(), crun], "crun"),
        ("4.22", vec![annotated(masters(), "dra-resource-management", "true")], "dra-resource-management"),
        ("4.18", vec![with(masters(), "apiVersion", json!("performance.openshift.io/v1"))], "v2"),
        (
            "4.18",
            vec![masters(), tuned("worker", &[("a", "[bootloader]\ncmdline=a")])],
            "highest priority of all Tuneds",
        ),
        ("4.18", vec![masters(), for_role("master", with_files("50-nto-master", []))], "the cluster replaces it"),
        ("4.18", vec![with(masters(), "spec cpu offlined", json!("8"))], "offline"),
        ("4.15", vec![annotated(profile("worker"), "ignore-cgroups-version", "true")], "cgroup v1"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write_json("manifests/cluster-infrastructure-02-config.yml", &single_node);
        for (index, manifest) in manifests.iter().enumerate() {
            sandbox.write_json(&format!("openshift/{index}.json"), manifest);
        }
        let report = sandbox.run(&format!("check . --as install --release {release} -o json")).json();
        let is_mismatch = |finding: &&Value| finding["rule"].as_str().unwrap().ends_with("-mismatch");
        let found: Vec<&Value> = report["findings"].as_array().unwrap().iter().filter(is_mismatch).collect();
        assert_eq!(found.len(), usize::from(!expected.is_empty()), "{release} {expected}: {found:#?}");
        assert!(found.iter().all(|finding| finding["message"].as_str().unwrap().contains(expected)), "{found:#?}");
    }
}

fn sorted_folders(path: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<PathBuf> = entries.filter(|entry| entry.is_dir()).collect();
    folders.sort();
    folders
}

fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
#[ignore = "needs the corpus"]
fn explain_proves_each_tuning_incident() {
    for case in sorted_folders(&corpus("tuning-incidents")) {
        let expected = read_json(&case.join("expected.json"));
        let evidence = if expected["needs"] == "install-dir" {
            case.join("install-dir").display().to_string()
        } else {
            String::new()
        };
        let incident =
            Sandbox::new().run(&format!("explain {}/must-gather {evidence} -o json", case.display())).incident();
        let [cause] = incident["causes"].as_array().unwrap().as_slice() else { panic!("{incident}") };
        assert_eq!(cause["certainty"], "proven", "{cause}");
        assert_eq!(
            (&cause["input"]["kind"], &cause["input"]["field"]),
            (&expected["inputs"][0], &expected["fields"][0])
        );
    }
}

/// One vector that the cluster accepts.
struct AcceptedVector {
    input: PathBuf,
    /// The documents of the vector's input other than the profile.
    other_documents: Vec<String>,
    /// All that reaches a node: the configs, the kubelet's settings and the kernel arguments.
    outcome: Value,
}

impl AcceptedVector {
    fn read(case: &Path, release: &str) -> Option<Self> {
        let answer = read_json(&case.join(format!("expected/{release}.json")));
        let cluster_list = |name: &str| {
            let side = if answer["cluster"][name].is_string() { "bootstrap" } else { "cluster" };
            answer[side][name].as_array().cloned()
        };
        let is_profiles = |config: &&Value| config["name"].as_str().unwrap().starts_with("50-");
        let configs: Vec<Value> = cluster_list("machineConfigs")?
            .iter()
            .filter(is_profiles)
            .map(|config| config["specSha256"].clone())
            .collect();
        let outcome = json!([configs, cluster_list("kubeletConfigs")?, answer["tuned"]["kernelArguments"]]);
        let input = case.join("input.yaml");
        let text = std::fs::read_to_string(&input).unwrap();
        let others = text.split("\n---\n").filter(|document| !document.contains("kind: PerformanceProfile"));
        let other_documents = others.map(str::to_owned).collect();
        (answer["cluster"]["refused"].is_null() && !configs.is_empty()).then_some(Self {
            input,
            other_documents,
            outcome,
        })
    }
}

#[test]
#[ignore = "needs the corpus"]
fn plan_says_reboot_exactly_where_the_operators_answers_differ() {
    let sandbox = Sandbox::new();
    let mut pairs = 0;
    for release in RELEASES {
        let cases = sorted_folders(&corpus("../generated/tuning"));
        let vectors: Vec<AcceptedVector> =
            cases.iter().filter_map(|case| AcceptedVector::read(case, release)).collect();
        for base in &vectors {
            for head in
                vectors.iter().filter(|head| head.other_documents == base.other_documents && head.input != base.input)
            {
                let arguments = format!(
                    "plan {} --base {} --release {release} --fail-on reboot",
                    head.input.display(),
                    base.input.display()
                );
                let output = sandbox.run(&arguments);
                if head.outcome == base.outcome {
                    output.exits(0);
                } else {
                    assert!(output.exits(1).stdout.starts_with("Plan: reboot on"), "{arguments}: {}", output.stdout);
                }
                pairs += 1;
            }
        }
    }
    assert!(pairs > 400, "{pairs}");
}

#[test]
#[ignore = "needs the corpus"]
fn check_fails_exactly_the_profiles_that_the_cluster_refuses() {
    for case in sorted_folders(&corpus("../generated/tuning")) {
        // The vector's nodes and pools are the cluster, and the rest is applied to it.
        let text = std::fs::read_to_string(case.join("input.yaml")).unwrap();
        let (profiles, others): (Vec<&str>, Vec<&str>) =
            text.split("\n---\n").partition(|document| document.contains("kind: PerformanceProfile"));
        if profiles.is_empty() {
            continue;
        }
        let sandbox = Sandbox::new();
        sandbox.write("profiles.yaml", profiles.join("\n---\n"));
        sandbox.write(
            "cluster.yaml",
            [others, vec![&for_role("worker", with_files("00-worker", [])).to_string()]].concat().join("\n---\n"),
        );
        for release in RELEASES {
            let cluster = &read_json(&case.join(format!("expected/{release}.json")))["cluster"];
            let report =
                sandbox.run(&format!("check profiles.yaml --against cluster.yaml --release {release} -o json")).json();
            let is_refused =
                column(&report["findings"], "rule").iter().any(|rule| rule.ends_with("performance-profile"));
            let is_expected = !cluster["refused"].is_null() || !cluster["error"].is_null();
            assert_eq!(is_refused, is_expected, "{} {release}: {}", case.display(), report["findings"]);
        }
    }
}
