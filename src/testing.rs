//! Helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};
use crate::model::tree::JsonTree;

/// The same cases on every run, so that a failure can be repeated.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1_809_921), failure_persistence: None, ..Config::default() }
}

pub fn tree(yaml: &str) -> JsonTree {
    crate::content::yaml::parse(yaml).unwrap().remove(0)
}

pub fn objects(yaml: &str) -> Vec<KubeObject> {
    let object = |tree: JsonTree| KubeObject {
        kind: ObjectKind::recognise(&tree),
        tree,
        file: "test.yaml".into(),
        source: ObjectSource::Manifest,
        input_index: 0,
        wrapper: None,
        is_spaced_json: false,
    };
    crate::content::yaml::parse(yaml).unwrap().into_iter().map(object).collect()
}

/// A PEM block that is no real certificate, but differs for each number.
pub fn pem_block(number: usize) -> String {
    let body =
        base64::Engine::encode(&crate::model::data_url::BASE64, format!("stand-in for certificate {number:>23}"));
    format!("-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----\n")
}

pub fn file(path: &str, text: &str) -> JsonTree {
    let source = format!("data:,{}", crate::model::data_url::percent_encode(text.as_bytes()));
    JsonTree::map([
        ("path", path.into()),
        ("mode", 0o644.into()),
        ("contents", JsonTree::map([("source", source.into())])),
    ])
}

pub fn spec_with_files(files: impl IntoIterator<Item = JsonTree>) -> JsonTree {
    let mut spec = tree("config: {ignition: {version: 3.4.0}}");
    spec.set_at("config.storage.files", JsonTree::list(files));
    spec
}
