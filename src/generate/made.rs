//! What the kubelet, runtime and template generators give.

use base64::Engine;

use crate::content::{payload, redaction};
use crate::model::data_url::BASE64;
use crate::model::ignition::Ignition;
use crate::model::kind::Kind;
use crate::model::names::OPERATORS_POOLS;
use crate::model::object::{Object, Objects};
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use crate::render::decode::Decoder;
use crate::render::name::hashed_fields;
use crate::render::refusal::Refusal;

/// One generated MachineConfig.
#[derive(Clone, Debug, PartialEq)]
pub struct Made {
    pub name: String,
    pub role: String,
    pub spec: Tree,
}

/// Why a config is not made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Obstacle {
    /// The operator would not make it.
    #[error(transparent)]
    Refused(Box<Refusal>),
    /// We cannot tell what the operator would make, and this says why.
    #[error("{0}")]
    Lacking(String),
}

impl From<Refusal> for Obstacle {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

pub fn require_simulated(release: Release) -> Result<(), Obstacle> {
    if release.has(Feature::NODE_GENERATORS) {
        return Ok(());
    }
    Err(Obstacle::Lacking(format!("the kubelet and runtime generators of release {release} are not simulated")))
}

/// The role whose templates a pool starts from.
pub fn template_role(pool: &str) -> &str {
    if OPERATORS_POOLS.contains(&pool) { pool } else { "worker" }
}

/// The text of a file in one of the configs among `objects`.
pub fn source_text(objects: &[Object], config: &str, path: &str) -> Result<String, Obstacle> {
    let lacking = |why: &str| Obstacle::Lacking(format!("MachineConfig {config}, with the starting {path}, {why}"));
    let object = objects.named(Kind::MachineConfig, config).ok_or_else(|| lacking("is not among the inputs"))?;
    let file = Ignition::of_spec(object.spec()).file(path).ok_or_else(|| lacking("lacks that file"))?;
    match payload::text_of(file) {
        Some(text) if !text.is_empty() && redaction::of_text(&text).is_none() => Ok(text),
        _ => Err(lacking("is redacted or damaged")),
    }
}

pub fn file(path: &str, text: &str) -> Tree {
    let source = format!("data:text/plain;charset=utf-8;base64,{}", BASE64.encode(text));
    let contents = Tree::map([("compression", "".into()), ("source", source.into())]);
    Tree::map([("path", path.into()), ("mode", 0o644.into()), ("overwrite", true.into()), ("contents", contents)])
}

fn config_of(files: impl IntoIterator<Item = Tree>, release: Release) -> Tree {
    let mut config = Tree::empty_map();
    config.set_at("ignition.version", release.written_spec().as_str());
    let files = Tree::list(files);
    if !files.is_zero() {
        config.set_at("storage.files", files);
    }
    config
}

impl Made {
    /// A config of nothing but these files.
    pub fn new(name: String, role: &str, files: impl IntoIterator<Item = Tree>, release: Release) -> Self {
        let spec = hashed_fields(&Tree::map([("config", config_of(files, release))]), release);
        Self { name, role: role.to_owned(), spec }
    }

    /// Whether a stored config has this spec, whatever empty fields a server or a tool has added or dropped.
    pub fn is_spec_of(&self, config: &Object, release: Release) -> bool {
        self.spec.entries().iter().all(|(key, own)| {
            let stored = config.spec().get(key);
            let decoded = |tree: &Tree| Decoder::new(release.written_spec()).decode(tree).ok();
            own == stored || own.is_zero() && stored.is_zero() || &**key == "config" && decoded(own) == decoded(stored)
        })
    }

    pub fn with_arguments(mut self, arguments: &[&str]) -> Self {
        if !arguments.is_empty() {
            self.spec.set("kernelArguments", Tree::list(arguments.iter().map(|argument| Tree::from(*argument))));
        }
        self
    }
}
