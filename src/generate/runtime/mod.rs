//! Generates the MachineConfig of a ContainerRuntimeConfig, as the operator's container runtime config controller does.
//!
//! `ContainerRuntimeSettings` holds one validated object. Its storage settings rewrite `storage.conf`, and each other
//! setting becomes a drop-in for CRI-O.

pub mod settings;
mod storage;
#[cfg(test)]
mod tests;

use super::config::{self, GenerateError, GeneratedConfig};
use crate::content::toml;
use crate::model::caveat::StartingFileProblem;
use crate::model::gates::FeatureGates;
use crate::model::object::KubeObject;
use crate::model::release::{Release, ReleaseFeature};
use crate::model::tree::JsonTree;
use settings::{ARTIFACT_STORES, ContainerRuntimeSettings, IMAGE_STORES, LAYER_STORES};

pub const STORAGE_CONF: &str = "/etc/containers/storage.conf";
/// The start of each drop-in's path. The name of the ContainerRuntimeConfig's field follows it.
pub const DROP_IN_PREFIX: &str = "/etc/crio/crio.conf.d/01-ctrcfg-";

/// Returns the drop-in for a ContainerRuntimeConfig's `field`, which sets `key` in CRI-O's `[crio.runtime]` table.
fn crio_drop_in(field: &str, key: &str, value: &JsonTree) -> JsonTree {
    let text = storage::format_table("crio", [])
        + &storage::format_table("crio.runtime", [storage::format_assignment(key, value)]);
    config::file_entry(&format!("{DROP_IN_PREFIX}{field}"), &text)
}

/// Returns the config that is generated from one ContainerRuntimeConfig. Of `objects` it reads only `00-<role>`, and
/// only if there is a storage setting.
pub fn user_config(
    settings: &ContainerRuntimeSettings,
    objects: &[KubeObject],
    gates: &FeatureGates,
    pool: &str,
    name: String,
) -> Result<GeneratedConfig, GenerateError> {
    let release = settings.release;
    config::require_simulated(release)?;
    if let Some(refusal) = settings.refusals.first() {
        return Err(refusal.clone().into());
    }
    let has_stores = gates.allow(ReleaseFeature::RUNTIME_STORES);
    let mut files = Vec::new();
    let mut options = Vec::new();
    if let Some(size) = settings.nonzero_size("overlaySize") {
        options.push(("size", size.to_string().into()));
    }
    if has_stores && let Some(paths) = settings.store_paths(LAYER_STORES, ":ref") {
        options.push(("additionallayerstores", paths));
    }
    if has_stores && let Some(paths) = settings.store_paths(IMAGE_STORES, "") {
        options.push(("additionalimagestores", paths));
    }
    if !options.is_empty() {
        files.push(config::file_entry(STORAGE_CONF, &edited_storage_conf(objects, pool, options)?));
    }

    // The drop-ins follow, as in the operator's `createCRIODropinFiles`.
    if let Some(level) = settings.values.get("logLevel").non_empty() {
        files.push(crio_drop_in("logLevel", "log_level", &level.into()));
    }
    if let Some(limit) = settings.values.find("pidsLimit") {
        files.push(crio_drop_in("pidsLimit", "pids_limit", limit));
    }
    if let Some(size) = settings.nonzero_size("logSizeMax") {
        files.push(crio_drop_in("logSizeMax", "log_size_max", &size.to_integer().into()));
    }
    if let Some(runtime) = settings.values.get("defaultRuntime").non_empty() {
        files.push(crio_drop_in("defaultRuntime", "default_runtime", &runtime.into()));
    }
    if has_stores && let Some(paths) = settings.store_paths(ARTIFACT_STORES, "") {
        files.push(crio_drop_in(ARTIFACT_STORES, "additional_artifact_stores", &paths));
    }
    Ok(GeneratedConfig::new(name, pool, files, release))
}

/// Returns the template's `storage.conf` with `options` set in `[storage.options]`, as `updateStorageConfig` does.
fn edited_storage_conf(
    objects: &[KubeObject],
    pool: &str,
    options: Vec<(&str, JsonTree)>,
) -> Result<String, GenerateError> {
    let template = format!("00-{}", config::template_role(pool));
    let unusable = |cause| GenerateError::starting_file(&template, STORAGE_CONF, StartingFileProblem::Unusable(cause));
    let text = config::source_text(objects, &template, STORAGE_CONF)?;
    let mut conf = toml::parse(&text).map_err(|error| unusable(error.to_string()))?;
    for (key, value) in options {
        conf.set_at(&format!("storage.options.{key}"), value);
    }
    storage::format_conf(&conf)
        .map_err(|option| unusable(format!("it sets {option}, whose rewriting is not simulated")))
}

/// Returns the config that keeps runc the default runtime, which the last z-streams of one release make unasked.
pub fn default_runtime_config(pool: &str, release: Release) -> GeneratedConfig {
    let file = crio_drop_in("defaultRuntime", "default_runtime", &"runc".into());
    GeneratedConfig::new(format!("00-override-{pool}-generated-crio-default-container-runtime"), pool, [file], release)
}

/// Returns the config that keeps the old limit on open files, which the last z-streams of one release make unasked.
pub fn default_ulimits_config(pool: &str, release: Release) -> GeneratedConfig {
    let file = crio_drop_in("defaultUlimits", "default_ulimits", &JsonTree::list(["nofile=1048576".into()]));
    GeneratedConfig::new(format!("00-override-{pool}-generated-crio-default-ulimits"), pool, [file], release)
}
