//! Helpers for unit tests.

use proptest::test_runner::{Config, RngSeed};

use crate::model::object::{Kind, Object, Standing};
use crate::model::value::Node;

/// The same cases on every run, so that a failure can be repeated.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1_809_921), failure_persistence: None, ..Config::default() }
}

pub fn node(yaml: &str) -> Node {
    crate::content::yaml::parse(yaml).unwrap().remove(0)
}

pub fn objects(yaml: &str) -> Vec<Object> {
    let object = |node: Node| Object {
        kind: Kind::recognise(&node),
        node,
        file: "test.yaml".into(),
        standing: Standing::Manifest,
        input: 0,
        wrapper: None,
    };
    crate::content::yaml::parse(yaml).unwrap().into_iter().map(object).collect()
}
