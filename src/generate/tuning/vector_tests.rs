//! These tests compare the generator with the tuning operator's own answers, which lie beside the corpus.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::arguments::KnownArguments;
use super::catalog::TunedCatalog;
use super::conditions::TuningView;
use super::entries::is_optional;
use super::profile::PerformanceProfile;
use super::profile_objects::ProfileObjects;
use super::{refusals, rewrite};
use crate::content::resource;
use crate::generate::vector_tests::{generated_folder, operator_answers, read, stem};
use crate::model::gates::FeatureGates;
use crate::model::ignition::IgnitionConfig;
use crate::model::object::KubeObject;
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::model::words::to_hex;
use crate::payload::ReleasePayload;
use crate::render::renderer::Renderer;
use crate::testing::objects;

/// The objects of one case, with the pools and gates that they give in one release.
struct VectorInput {
    objects: Vec<KubeObject>,
    pools: Vec<Pool>,
    gates: FeatureGates,
    release: Release,
}

impl VectorInput {
    fn read(case: &Path, release: &str) -> Self {
        let release = Release::named(release);
        let objects = objects(&read(case.join("input.yaml")));
        Self {
            pools: Pool::all_with_built_in(&objects, release),
            gates: FeatureGates::new(&objects, release, None),
            objects,
            release,
        }
    }

    fn view(&self, renderer: Renderer) -> TuningView<'_> {
        TuningView { objects: &self.objects, pools: &self.pools, gates: &self.gates, release: self.release, renderer }
    }

    /// Returns each profile's objects, or the first fault.
    fn derive(
        &self,
        renderer: Renderer,
    ) -> Result<Vec<(PerformanceProfile<'_>, ProfileObjects)>, refusals::ProfileFault> {
        let view = self.view(renderer);
        let mut derived = Vec::new();
        for profile in PerformanceProfile::all(&self.objects) {
            let pool = refusals::find_pool(profile, view)?;
            if let Some(fault) = refusals::find_fault(profile, pool, view) {
                return Err(fault);
            }
            derived.push((profile, ProfileObjects::new(profile, pool, view.conditions(profile, pool), view).unwrap()));
        }
        Ok(derived)
    }
}

/// Returns the object of this name in one side's answer. The cluster's list may refer to the bootstrap host's.
fn expected_object<'a>(answer: &'a JsonTree, side: &str, list: &str, name: &str) -> &'a JsonTree {
    let own = answer.get(side).get(list);
    let list = if own.is_list() { own } else { answer.get("bootstrap").get(list) };
    list.items().iter().find(|item| item.get("name").text() == name).unwrap_or_else(|| panic!("no {name}"))
}

#[test]
#[ignore = "needs the corpus"]
fn kubelet_configs_entries_and_errors_are_the_operators() {
    let mut compared = 0;
    for (case, release, answer) in operator_answers("tuning") {
        let input = VectorInput::read(&case, &release);
        for (renderer, side) in [(Renderer::Bootstrap, "bootstrap"), (Renderer::Cluster, "cluster")] {
            let label = format!("{} {release} {side}", stem(&case));
            if answer.get(side).has("refused") {
                continue;
            }
            let derived = input.derive(renderer);
            assert_eq!(derived.is_err(), answer.get(side).has("error"), "{label}");
            for (profile, derived) in derived.unwrap_or_default() {
                let expected = expected_object(&answer, side, "kubeletConfigs", &profile.kubelet_config_name());
                assert_eq!(derived.kubelet_config_spec.to_json(), expected.get("spec").to_json(), "{label}");
                let config = expected_object(&answer, side, "machineConfigs", &profile.config_name());
                assert_eq!(derived.config.kernel_type, config.get("kernelType").text(), "{label}");
                let files = config.get("files").items().iter().map(|file| file.get("path").text());
                let names = files.chain(config.get("units").items().iter().map(|unit| unit.get("name").text()));
                let optional: Vec<&str> = names.filter(|name| is_optional(name)).collect();
                let ours = derived.config.entries.iter().map(|entry| entry.name());
                assert_eq!(ours.filter(|name| is_optional(name)).collect::<Vec<_>>(), optional, "{label}");
                compared += 1;
            }
        }
    }
    assert!(compared > 250, "{compared}");
}

/// The words that we know must stand among TuneD's own, in the same order.
#[test]
#[ignore = "needs the corpus"]
fn known_arguments_are_among_tuneds_in_order() {
    let mut compared = 0;
    for (case, release, answer) in operator_answers("tuning") {
        if answer.at("tuned.machine.vendor").text() != "GenuineIntel" {
            continue;
        }
        let input = VectorInput::read(&case, &release);
        let catalog = TunedCatalog::new(input.view(Renderer::Cluster));
        let known = KnownArguments::load(&catalog, answer.at("tuned.profile").text());
        let mut expected = answer.at("tuned.kernelArguments").strings();
        for word in &known.words {
            let start = word.split("${").next().unwrap();
            let is_found =
                expected.any(|argument| if start == word { argument == word } else { argument.starts_with(start) });
            assert!(is_found, "{} {release}: {word}", stem(&case));
        }
        // The three that we lack come from a stock profile.
        assert_eq!(
            known.words.len() + 3,
            answer.at("tuned.kernelArguments").items().len(),
            "{} {release}",
            stem(&case)
        );
        compared += 1;
    }
    assert!(compared > 100, "{compared}");
}

/// Starts from a real config of 4.18, and rewrites it for every case. Wherever no stand-in is needed, the bytes must be
/// the operator's.
#[test]
#[ignore = "needs the corpus"]
fn a_rewritten_config_has_the_operators_bytes() {
    let dump = generated_folder("../corpus/tuning-incidents/shared-cpus-4.18/must-gather/cluster-scoped-resources");
    let start = objects(&read(dump.join("machineconfiguration.openshift.io/machineconfigs/50-performance-edge.yaml")));
    let mut compared = 0;
    for (case, release, answer) in operator_answers("tuning") {
        if release != "4.18" || answer.get("cluster").has("refused") {
            continue;
        }
        for (profile, derived) in VectorInput::read(&case, &release).derive(Renderer::Cluster).unwrap_or_default() {
            let rewritten = rewrite::rewrite_config(
                start[0].spec(),
                None,
                &derived.config,
                rewrite::TextSources { objects: &[], payload: &ReleasePayload::default() },
            );
            if rewritten.stand_ins.is_empty() {
                let expected = expected_object(&answer, "cluster", "machineConfigs", &profile.config_name());
                assert_eq!(
                    to_hex(&Sha256::digest(rewritten.spec.to_json())),
                    expected.get("specSha256").text(),
                    "{}",
                    stem(&case)
                );
                compared += 1;
            }
        }
    }
    assert!(compared >= 10, "{compared}");
}

/// A real partitioning config holds what the two templates give, so its texts can stand in for them.
#[test]
#[ignore = "needs the corpus"]
fn the_partitioning_configs_have_the_operators_bytes() {
    let dump = generated_folder("../corpus/tuning-incidents/shared-cpus-4.18/must-gather/cluster-scoped-resources");
    let real =
        objects(&read(dump.join("machineconfiguration.openshift.io/machineconfigs/01-master-cpu-partitioning.yaml")));
    let texts: Vec<String> =
        IgnitionConfig::from_spec(real[0].spec()).files().filter_map(resource::decode_file_text).collect();
    let mut compared = 0;
    for (_, release, answer) in
        operator_answers("tuning").into_iter().filter(|(case, ..)| stem(case) == "partitioning-only")
    {
        for config in super::tests::partitioning_configs(&texts[0], &texts[1], Release::named(&release)) {
            let expected = expected_object(&answer, "bootstrap", "machineConfigs", config.name());
            assert_eq!(
                to_hex(&Sha256::digest(config.spec().to_json())),
                expected.get("specSha256").text(),
                "{release}"
            );
            assert_eq!(config.labels(), expected.get("labels"));
            compared += 1;
        }
    }
    assert_eq!(compared, 18);
}
