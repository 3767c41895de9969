//! Helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};
use crate::model::tree::Tree;

/// The same cases on every run, so that a failure can be repeated.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1_809_921), failure_persistence: None, ..Config::default() }
}

pub fn tree(yaml: &str) -> Tree {
    crate::content::yaml::parse(yaml).unwrap().remove(0)
}

pub fn objects(yaml: &str) -> Vec<Object> {
    let object = |tree: Tree| Object {
        kind: Kind::recognise(&tree),
        tree,
        file: "test.yaml".into(),
        standing: Standing::Manifest,
        input: 0,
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

pub fn file(path: &str, text: &str) -> Tree {
    let source = format!("data:,{}", crate::model::data_url::percent_encode(text.as_bytes()));
    Tree::map([("path", path.into()), ("mode", 0o644.into()), ("contents", Tree::map([("source", source.into())]))])
}

pub fn spec_with_files(files: impl IntoIterator<Item = Tree>) -> Tree {
    let mut spec = tree("config: {ignition: {version: 3.4.0}}");
    spec.set_at("config.storage.files", Tree::list(files));
    spec
}
