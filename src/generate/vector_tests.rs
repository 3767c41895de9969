//! These tests compare the generators with the operator's own answers, which lie beside the corpus.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use super::config::{self, GeneratedConfig};
use super::edit::ObjectEdit;
use super::interface::{GeneratorContext, OperatorBuild};
use super::runtime;
use crate::content::json;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup, ObjectSource};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::tree::JsonTree;
use crate::model::{names, paths};
use crate::payload::ReleasePayload;
use crate::render::renderer::Renderer;
use crate::testing::objects;

pub fn generated_folder(folder: &str) -> PathBuf {
    Path::new(&std::env::var_os("MCLENS_CORPUS").expect("MCLENS_CORPUS is not set")).join("../generated").join(folder)
}

pub fn read(path: impl AsRef<Path>) -> String {
    std::fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.as_ref().display()))
}

pub fn sorted_entries(folder: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

pub fn stem(path: &Path) -> &str {
    path.file_stem().unwrap().to_str().unwrap()
}

/// Returns each case of a folder with each release, as the case's path, the release's name and the operator's answer.
pub fn operator_answers(folder: &str) -> Vec<(PathBuf, String, JsonTree)> {
    let cases = sorted_entries(generated_folder(folder)).into_iter().filter(|case| case.join("expected").is_dir());
    let answer =
        |case: &PathBuf, file: PathBuf| (case.clone(), stem(&file).to_owned(), json::parse(&read(file)).unwrap());
    let all: Vec<_> = cases
        .flat_map(|case| sorted_entries(case.join("expected")).into_iter().map(move |file| answer(&case, file)))
        .collect();
    assert!(all.len() >= 11, "{folder} has no cases");
    all
}

/// Returns the objects that every case of a release starts from: the FeatureGate, the pools and the stock configs.
fn base_objects(release: &str) -> Vec<KubeObject> {
    let folder = generated_folder("generators/base").join(release);
    let mut base =
        objects(&["featuregate", "pools"].map(|name| read(folder.join(format!("{name}.yaml")))).join("---\n"));
    for role in ["master", "worker"] {
        for (name, path, file) in [
            (format!("00-{role}"), runtime::STORAGE_CONF, "storage.conf".to_owned()),
            (format!("01-{role}-kubelet"), paths::KUBELET_CONF, format!("{role}.kubelet.conf")),
        ] {
            let config = GeneratedConfig::new(
                name,
                role,
                [config::file_entry(path, &read(folder.join(file)))],
                Release::named(release),
            );
            base.push(KubeObject::synthesize(ObjectKind::MachineConfig, &config.name, config.spec, ""));
        }
    }
    base
}

/// Returns the payload of the build that gave the answers, which calls itself `.0` and has every change of its release.
fn last_build(release: &str) -> ReleasePayload {
    let images = objects(
        "apiVersion: image.openshift.io/v1\nkind: ImageStream\nmetadata: {creationTimestamp: '2026-08-31T00:00:00Z'}\n\
         spec: {tags: [{name: machine-config-operator}]}",
    );
    ReleasePayload { version: Some(format!("{release}.0")), ..ReleasePayload::from_objects(&images) }
}

fn without_empty_objects(tree: &JsonTree) -> JsonTree {
    if tree.is_list() {
        JsonTree::list(tree.items().iter().map(without_empty_objects))
    } else if tree.is_map() {
        let entries = tree.entries().iter().map(|(key, value)| (key.clone(), without_empty_objects(value)));
        JsonTree::map(entries.filter(|(_, value)| !value.is_map() || !value.is_zero()))
    } else {
        tree.clone()
    }
}

/// Returns the expected config. To save space, an answer may hold a string that refers to a config in another answer.
fn resolve_expected_config(config: &JsonTree, name: &str, answer: &JsonTree, defaults: &JsonTree) -> JsonTree {
    let bootstrap_config =
        |answer: &JsonTree| resolve_expected_config(answer.at("bootstrap.configs").get(name), name, answer, defaults);
    match config.as_str() {
        None => config.clone(),
        Some("as defaults") => bootstrap_config(defaults),
        Some("as bootstrap") => bootstrap_config(answer),
        Some(_) => without_empty_objects(&bootstrap_config(answer)),
    }
}

#[test]
#[ignore = "needs the corpus"]
fn the_kubelet_and_runtime_configs_are_the_operators() {
    let mut wrong = Vec::new();
    for (case, name, answer) in operator_answers("generators") {
        let release = Release::named(&name);
        let input = read(case.join("input.yaml"));
        let defaults =
            json::parse(&read(generated_folder(&format!("generators/defaults/expected/{name}.json")))).unwrap();
        let mut all = base_objects(&name);
        all.extend(
            objects(&input).into_iter().map(|object| KubeObject { is_spaced_json: input.starts_with('{'), ..object }),
        );
        let pools = Pool::all_with_built_in(&all, release);
        for (side, renderer) in [("bootstrap", Renderer::Bootstrap), ("cluster", Renderer::Cluster)] {
            let Some(expected) = answer.find(side) else { continue };
            let operator = OperatorBuild::new(release, last_build(&name));
            let edits: Vec<ObjectEdit> = all.iter().cloned().map(ObjectEdit::Created).collect();
            let mut objects = all.clone();
            let context = GeneratorContext {
                operator: &operator,
                renderer,
                pools: &pools,
                edits: &edits,
                is_running: false,
                allows_stand_ins: false,
                upgraded_from: None,
            };
            let outcome = super::run_generators(&mut objects, &context);
            let refused: BTreeSet<String> =
                outcome.refused.iter().map(|refused| refused.refusal.object.title().replace(' ', "/")).collect();
            let is_ours = |config: &&KubeObject| {
                config.source == ObjectSource::Generated && !names::is_generated_registries(config.name())
            };
            let entry = |config: &KubeObject| {
                JsonTree::map([("role", config.role().unwrap().into()), ("spec", config.spec().clone())])
            };
            let ours: BTreeMap<_, _> = objects
                .source_configs()
                .filter(is_ours)
                .map(|config| (config.name().to_owned(), entry(config)))
                .collect();
            let theirs: BTreeMap<_, _> = (expected.get("configs").entries().iter())
                .map(|(name, config)| (name.to_string(), resolve_expected_config(config, name, &answer, &defaults)))
                .collect();
            let errors: BTreeSet<_> = expected.get("errors").entries().iter().map(|(key, _)| key.to_string()).collect();
            let is_right =
                if expected.has("error") { !refused.is_empty() } else { ours == theirs && refused == errors };
            if !is_right {
                let differing: BTreeSet<_> =
                    ours.keys().chain(theirs.keys()).filter(|key| ours.get(*key) != theirs.get(*key)).collect();
                wrong.push(format!("{} {name} {side}: {differing:?} differ; refused {refused:?}", stem(&case)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
