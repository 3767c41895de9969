//! Tests of the configs that are generated from KubeletConfigs, the Node config and the feature gates.

use super::*;
use crate::content::resource;
use crate::model::ignition::IgnitionConfig;
use crate::testing::objects;

const TEMPLATE: &str = "maxPods: 250\npodPidsLimit: 4096\nprotectKernelDefaults: true\nevictionHard: {a: '1'}\nnodeStatusReportFrequency: 5m";

fn cluster_object(api: &str, kind: &str, spec: &str) -> KubeObject {
    objects(&format!("{{apiVersion: {api}.openshift.io/v1, kind: {kind}, metadata: {{name: cluster}}, spec: {spec}}}"))
        .remove(0)
}

fn read_settings(spec: &str, release: &str) -> KubeletSettings {
    KubeletSettings::read(&cluster_object("machineconfiguration", "KubeletConfig", spec), Release::named(release))
}

fn with_generator<T>(release: &str, pool: &str, node: &str, act: impl FnOnce(KubeletConfigGenerator<'_>) -> T) -> T {
    let release = Release::named(release);
    let node = cluster_object("config", "Node", node);
    let conf = KubeletConf::parse(TEMPLATE, release).unwrap();
    let pool = Pool::built_in(pool, release);
    act(KubeletConfigGenerator::new(
        conf,
        &FeatureGates::built_in(release),
        NodeConfig(Some(&node)),
        &pool,
        Renderer::Cluster,
    ))
}

fn generated_file_texts(spec: &str, release: &str) -> Vec<String> {
    let config = with_generator(release, "worker", "{}", |generator| {
        generator.user_config(&read_settings(spec, release), String::new())
    });
    IgnitionConfig::from_spec(&config.unwrap().spec)
        .files()
        .map(|file| resource::decode_file_text(file).unwrap())
        .collect()
}

#[test]
fn settings_merge_by_key_and_most_zeros_do_nothing() {
    let spec = "{kubeletConfig: {MaxPods: 9, podPidsLimit: 0, registryPullQPS: 0, evictionHard: {b: '<'}, protectKernelDefaults: false, other: 1, podLogsDir: /x}}";
    let text = &generated_file_texts(spec, "4.16")[0];
    for part in [
        "\n  \"maxPods\": 9,",
        "\"podPidsLimit\": 4096",
        "\"registryPullQPS\": 0",
        "{\n    \"a\": \"1\",\n    \"b\": \"\\u003c\"\n  }",
        "\"5m0s\"",
    ] {
        assert!(text.starts_with("{\n  \"kind\"") && text.contains(part), "{part} in {text}");
    }
    assert!(!text.contains("protectKernelDefaults") && !text.contains("podLogsDir"));
    assert!(generated_file_texts(spec, "4.17")[0].contains("\nmaxPods: 9\n"));
    let read = read_settings(spec, "4.16");
    let dropped: Vec<_> = read.dropped.iter().map(|key| (key.route.as_str(), key.known_from)).collect();
    assert_eq!(dropped, [("other", None), ("podLogsDir", Some(Release::named("4.17-early")))]);
    assert_eq!(read.ignored_zeros(None), [("podPidsLimit".to_owned(), 1)]);
}

#[test]
fn reservations_and_the_log_level_get_files_of_their_own() {
    let files = generated_file_texts("{logLevel: 4, kubeletConfig: {systemReserved: {cpu: '2', pid: '9'}}}", "4.18");
    assert_eq!(
        files[0],
        "NODE_SIZING_ENABLED=false\nSYSTEM_RESERVED_MEMORY=1Gi\nSYSTEM_RESERVED_CPU=2\nSYSTEM_RESERVED_ES=1Gi\n"
    );
    assert_eq!(files[1], "[Service]\nEnvironment=\"KUBELET_LOG_LEVEL=4\"\n");
    assert!(files[2].contains("systemReserved:\n  pid: \"9\"\n"));
}

#[test]
fn every_fault_is_given_with_its_field() {
    let spec = "{logLevel: 0, kubeletConfig: {maxPods: '5', syncFrequency: 1d, kubeReserved: {cpu: 1}, clusterDomain: x, failSwapOn: false}}";
    let fields = |release| {
        read_settings(spec, release)
            .refusals
            .iter()
            .map(|refusal| refusal.fault.field.replace("spec.kubeletConfig.", ""))
            .collect::<Vec<_>>()
    };
    assert_eq!(fields("4.19"), ["spec.logLevel", "kubeReserved.cpu", "maxPods", "syncFrequency", "clusterDomain"]);
    assert_eq!(fields("4.22"), ["maxPods", "syncFrequency", "clusterDomain", "failSwapOn"]);
}

#[test]
fn a_control_plane_may_not_name_static_pods() {
    let spec = "{kubeletConfig: {staticPodPath: ''}}";
    let is_made = |release, pool| {
        with_generator(release, pool, "{}", |generator| {
            generator.user_config(&read_settings(spec, release), String::new()).is_ok()
        })
    };
    assert_eq!([is_made("4.22", "master"), is_made("5.0", "worker"), is_made("5.0", "master")], [true, true, false]);
}

#[test]
fn the_node_config_goes_by_release_and_pool() {
    let arguments = |release, pool, node| {
        let config = with_generator(release, pool, node, |generator| generator.node_config()).map_err(drop)?;
        Ok(config.map(|config| config.spec.get("kernelArguments").strings().collect::<Vec<_>>().join(" ")))
    };
    let v2 = "systemd.unified_cgroup_hierarchy=1 cgroup_no_v1=\"all\"";
    assert_eq!(arguments("4.12", "worker", "{}"), Ok(None));
    assert_eq!(arguments("4.13", "infra", "{}"), Ok(Some(node::CGROUP_V1_ARGUMENTS.join(" "))));
    assert_eq!(arguments("4.16", "master", "{}"), Ok(Some(format!("{v2} psi=0"))));
    assert_eq!(arguments("4.21", "master", "{}"), Ok(Some(v2.to_owned())));
    assert_eq!(arguments("4.21", "infra", "{}"), Ok(Some(String::new())));
    assert_eq!(arguments("4.19", "master", "{cgroupMode: v1}"), Err(()));
    let node = "{workerLatencyProfile: LowUpdateSlowReaction}";
    let frequency = |pool| {
        with_generator("4.18", pool, node, |generator| {
            generator.starting_conf().at("nodeStatusUpdateFrequency").clone()
        })
    };
    assert_eq!([frequency("worker"), frequency("infra")], ["1m0s".into(), JsonTree::default()]);
    let has_feature_config =
        |release| with_generator(release, "worker", "{}", |generator| generator.feature_config().unwrap().is_some());
    assert_eq!([has_feature_config("4.15"), has_feature_config("4.16")], [false, true]);
}

#[test]
fn an_existing_config_keeps_its_other_arguments() {
    let release = Release::named("4.16");
    let [v1, legacy] = node::CGROUP_V1_ARGUMENTS;
    let v2 = ["systemd.unified_cgroup_hierarchy=1", "cgroup_no_v1=\"all\"", "psi=0"];
    assert_eq!(node::updated_arguments(&[v2[0], "quiet", v2[1]], &[v1, legacy], release), ["quiet", v1, legacy]);
    assert_eq!(node::updated_arguments(&v2[..2], &v2, release), v2[..2]);
}
