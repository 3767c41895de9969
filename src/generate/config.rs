//! This file defines [`GeneratedConfig`] and [`GenerateError`], the results of the kubelet, runtime and template
//! generators, with helpers to read the files of a stock config and to write new ones.

use base64::Engine;

use crate::content::{redaction, resource};
use crate::model::caveat::{SimulationObstacle, StartingFileProblem};
use crate::model::data_url::BASE64;
use crate::model::ignition::IgnitionConfig;
use crate::model::kind::ObjectKind;
use crate::model::names::TEMPLATED_POOLS;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use crate::render::decode::IgnitionDecoder;
use crate::render::name::hashed_fields;
use crate::render::refusal::Refusal;

/// One generated MachineConfig.
#[derive(Clone, Debug, PartialEq)]
pub struct GeneratedConfig {
    pub name: String,
    pub role: String,
    pub spec: JsonTree,
}

/// Why a config is not made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GenerateError {
    /// The operator would not make it.
    Refused(Box<Refusal>),
    /// mclens cannot tell what the operator would make.
    NotSimulated(SimulationObstacle),
}

impl GenerateError {
    /// Returns the error that the file `path` of the stock config `config` cannot be the start of a generated one.
    pub fn starting_file(config: &str, path: &str, problem: StartingFileProblem) -> Self {
        Self::NotSimulated(SimulationObstacle::StartingFile {
            config: config.to_owned(),
            path: path.to_owned(),
            problem,
        })
    }
}

impl From<Refusal> for GenerateError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(Box::new(refusal))
    }
}

/// Fails if mclens does not simulate the kubelet and runtime generators of `release`.
pub fn require_simulated(release: Release) -> Result<(), GenerateError> {
    if release.has(ReleaseFeature::NODE_GENERATORS) {
        return Ok(());
    }
    Err(GenerateError::NotSimulated(SimulationObstacle::NoNodeGenerators(release)))
}

/// Returns the role whose templates a pool starts from. A custom pool uses the worker's.
pub fn template_role(pool: &str) -> &str {
    if TEMPLATED_POOLS.contains(&pool) { pool } else { "worker" }
}

/// Returns the text of the file `path` in the MachineConfig named `config`, unless it is absent, empty or redacted.
pub fn source_text(objects: &[KubeObject], config: &str, path: &str) -> Result<String, GenerateError> {
    let error = |problem| GenerateError::starting_file(config, path, problem);
    let object = objects
        .find_named(ObjectKind::MachineConfig, config)
        .ok_or_else(|| error(StartingFileProblem::ConfigAbsent))?;
    let file =
        IgnitionConfig::from_spec(object.spec()).file(path).ok_or_else(|| error(StartingFileProblem::FileAbsent))?;
    match resource::decode_file_text(file) {
        Some(text) if !text.is_empty() && redaction::detect_in_text(&text).is_none() => Ok(text),
        _ => Err(error(StartingFileProblem::RedactedOrDamaged)),
    }
}

/// Returns an Ignition file entry with this text, in the form that the kubelet and runtime controllers write.
pub fn file_entry(path: &str, text: &str) -> JsonTree {
    let source = format!("data:text/plain;charset=utf-8;base64,{}", BASE64.encode(text));
    let contents = JsonTree::map([("compression", "".into()), ("source", source.into())]);
    JsonTree::map([("path", path.into()), ("mode", 0o644.into()), ("overwrite", true.into()), ("contents", contents)])
}

fn ignition_with_files(files: impl IntoIterator<Item = JsonTree>, release: Release) -> JsonTree {
    let mut config = JsonTree::empty_map();
    config.set_at("ignition.version", release.written_spec().as_str());
    let files = JsonTree::list(files);
    if !files.is_zero() {
        config.set_at("storage.files", files);
    }
    config
}

impl GeneratedConfig {
    /// Builds a config that holds only these files.
    pub fn new(name: String, role: &str, files: impl IntoIterator<Item = JsonTree>, release: Release) -> Self {
        let spec = hashed_fields(&JsonTree::map([("config", ignition_with_files(files, release))]), release);
        Self { name, role: role.to_owned(), spec }
    }

    /// Whether a stored config has this spec, whatever empty fields a server or a tool has added or dropped.
    pub fn has_same_spec_as(&self, config: &KubeObject, release: Release) -> bool {
        let decode = |tree: &JsonTree| IgnitionDecoder::new(release.written_spec()).decode(tree).ok();
        self.spec.entries().iter().all(|(key, generated)| {
            let stored = config.spec().get(key);
            let are_both_empty = generated.is_zero() && stored.is_zero();
            if generated == stored || are_both_empty {
                return true;
            }
            &**key == "config" && decode(generated) == decode(stored)
        })
    }

    pub fn with_kernel_arguments(mut self, arguments: &[&str]) -> Self {
        if !arguments.is_empty() {
            self.spec
                .set("kernelArguments", JsonTree::list(arguments.iter().map(|argument| JsonTree::from(*argument))));
        }
        self
    }
}
