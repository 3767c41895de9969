//! Tests of the tuning generator that need no files of the operator's. The templates and units here are invented.

use std::sync::Arc;

use super::entries::{ConfigEntry, ConfigValues};
use super::rewrite::{TextSources, rewrite_config};
use super::tuned_profile::TunedProfile;
use crate::content::resource;
use crate::generate::edit::ObjectEdit;
use crate::generate::interface::{GeneratorContext, OperatorBuild};
use crate::generate::outcome::GeneratorOutcome;
use crate::model::cpu_set::CpuSet;
use crate::model::ignition::IgnitionConfig;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::payload::ReleasePayload;
use crate::payload::tuning_assets::TuningAssets;
use crate::render::renderer::Renderer;
use crate::testing::{objects, tree};

const PARTITIONED: &str = "{apiVersion: config.openshift.io/v1, kind: Infrastructure, metadata: {name: cluster}, status: {cpuPartitioning: AllNodes}}";

/// Returns the configs that the bootstrap host makes for a partitioned install, given the two pinning templates.
pub(super) fn partitioning_configs(kubelet_template: &str, crio_template: &str, release: Release) -> Vec<KubeObject> {
    let files =
        [("configs/openshift-workload-pinning", kubelet_template), ("configs/99-workload-pinning.conf", crio_template)];
    let files = files.map(|(path, text)| (path.to_owned(), Arc::from(text.as_bytes()))).into();
    let payload = ReleasePayload { tuning_assets: Some(TuningAssets { files }), ..ReleasePayload::default() };
    let mut all = objects(PARTITIONED);
    let context = GeneratorContext {
        operator: &OperatorBuild::new(release, payload),
        renderer: Renderer::Bootstrap,
        pools: &Pool::all_with_built_in(&all, release),
        edits: &[ObjectEdit::Created(all[0].clone())],
        is_running: false,
        allows_stand_ins: false,
        upgraded_from: None,
    };
    super::run(&mut all, &context, &mut GeneratorOutcome::default());
    all.split_off(1)
}

#[test]
fn each_pool_gets_a_partitioning_config_from_the_assets() {
    let configs = partitioning_configs(
        "{{- /* a */}}\n{{- if . }}{{ .Workload }}[{{.ReservedCpus}}]{{end}}",
        "b",
        Release::named("4.18"),
    );
    assert_eq!(
        configs.iter().map(KubeObject::name).collect::<Vec<_>>(),
        ["01-master-cpu-partitioning", "01-worker-cpu-partitioning"]
    );
    let file = IgnitionConfig::from_spec(configs[0].spec()).file(super::entries::KUBELET_PINNING).unwrap();
    assert_eq!(resource::decode_file_text(file).unwrap(), "management[]");
    assert!(partitioning_configs("{{ .Unknown }}", "b", Release::named("4.18")).is_empty());
}

#[test]
fn a_unit_for_huge_pages_is_made_from_any_other() {
    let unit = |size, node, count| {
        format!("Hugepages-{size}kB on node {node}\nHUGEPAGES_COUNT={count}\nHUGEPAGES_SIZE={size}\nNUMA_NODE={node}\n")
    };
    let mut spec = tree(
        "config: {systemd: {units: [{name: hugepages-allocation-2048kB-NUMA0.service}, {name: cpuset-configure.service}]}}",
    );
    spec.items_at_mut("config.systemd.units").next().unwrap().set("contents", unit(2048, 0, 4));
    let small = ConfigEntry::HugePagesUnit { kilobytes: 2048, node: 0, count: 4 };
    let large = ConfigEntry::HugePagesUnit { kilobytes: 1 << 20, node: 1, count: 2 };
    let values = |entries| ConfigValues { labels: String::new(), kernel_type: "default", entries };
    let old = values(vec![small.clone()]);
    let new = values(vec![large, small, ConfigEntry::OfflineUnit("8".to_owned())]);
    let config =
        rewrite_config(&spec, Some(&old), &new, TextSources { objects: &[], payload: &ReleasePayload::default() });
    let units = config.spec.at("config.systemd.units").items();
    assert_eq!(units[0].get("contents").text(), unit(1 << 20, 1, 2));
    assert_eq!(units[1].get("contents").text(), unit(2048, 0, 4));
    assert_eq!(config.stand_ins, ["set-cpus-offline.service"]);
}

#[test]
fn a_tuned_profile_has_comments_and_values_of_several_lines() {
    let profile = TunedProfile::parse("[main]\n# a=b\ninclude=-a, b${f:x:,};\n  c # d\n[bootloader]\nk = 1#2\nk=3\n");
    let includes: Vec<(String, bool)> =
        profile.includes().into_iter().map(|included| (included.name, included.is_optional)).collect();
    assert_eq!(includes, [("a".to_owned(), true), ("b${f:x:,}".to_owned(), false), ("c".to_owned(), false)]);
    let [(earlier, later)] = profile.replaced_settings()[..] else { panic!("{profile:?}") };
    assert_eq!((earlier.value.as_str(), later.line), ("1#2", 7));
}

#[test]
fn cpus_are_written_as_ranges_lists_and_masks() {
    let cpus = CpuSet::parse("33,0-1,2,32").unwrap();
    assert_eq!(
        [cpus.normalised().to_string(), cpus.spelt_out(), cpus.mask()],
        ["0-2,32-33", "0,1,2,32,33", "00000003,00000007"]
    );
}
