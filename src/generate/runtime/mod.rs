//! The configs of ContainerRuntimeConfigs: CRI-O's drop-ins and storage.conf.

pub mod settings;
mod storage;
#[cfg(test)]
mod tests;

use super::made::{self, Made, Obstacle};
use crate::content::toml;
use crate::model::gates::Gates;
use crate::model::object::Object;
use crate::model::pool::BUILT_IN_POOLS;
use crate::model::release::{Feature, Release};
use crate::model::tree::Tree;
use settings::{ARTIFACT_STORES, IMAGE_STORES, LAYER_STORES, Settings};

pub const STORAGE_CONF: &str = "/etc/containers/storage.conf";
/// The name of a ContainerRuntimeConfig's field follows.
pub const DROP_IN_PREFIX: &str = "/etc/crio/crio.conf.d/01-ctrcfg-";

fn drop_in(field: &str, key: &str, value: &Tree) -> Tree {
    let text = storage::table("crio", []) + &storage::table("crio.runtime", [storage::line(key, value)]);
    made::file(&format!("{DROP_IN_PREFIX}{field}"), &text)
}

/// The config of one ContainerRuntimeConfig. Of `objects` only `00-<role>` is read, and only for a storage setting.
pub fn user_config(
    settings: &Settings,
    objects: &[Object],
    gates: &Gates,
    pool: &str,
    name: String,
) -> Result<Made, Obstacle> {
    let release = settings.release;
    made::require_simulated(release)?;
    if let Some(refusal) = settings.refusals.first() {
        return Err(refusal.clone().into());
    }
    let has_stores = gates.allow(Feature::RUNTIME_STORES, release);
    let stores = |key, ending| if has_stores { settings.store_paths(key, ending) } else { None };
    let text = |key| settings.values.get(key).non_empty().map(Tree::from);
    let storage_options = [
        ("size", settings.size("overlaySize").map(|size| size.to_string().into())),
        ("additionallayerstores", stores(LAYER_STORES, ":ref")),
        ("additionalimagestores", stores(IMAGE_STORES, "")),
    ];
    let drop_ins = [
        ("logLevel", "log_level", text("logLevel")),
        ("pidsLimit", "pids_limit", settings.values.find("pidsLimit").cloned()),
        ("logSizeMax", "log_size_max", settings.size("logSizeMax").map(|size| size.whole().into())),
        ("defaultRuntime", "default_runtime", text("defaultRuntime")),
        (ARTIFACT_STORES, "additional_artifact_stores", stores(ARTIFACT_STORES, "")),
    ];
    let mut files = Vec::new();
    let options: Vec<_> = storage_options.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
    if !options.is_empty() {
        files.push(made::file(STORAGE_CONF, &storage_conf(objects, pool, options)?));
    }
    files.extend(drop_ins.into_iter().filter_map(|(field, key, value)| Some(drop_in(field, key, &value?))));
    Ok(Made::new(name, pool, files, release))
}

fn storage_conf(objects: &[Object], pool: &str, options: Vec<(&str, Tree)>) -> Result<String, Obstacle> {
    let template = format!("00-{}", made::template_role(pool));
    let lacking = |why: String| Obstacle::Lacking(format!("the storage.conf of {template} {why}"));
    let text = made::source_text(objects, &template, STORAGE_CONF)?;
    let mut conf = toml::parse(&text).map_err(|error| lacking(format!("cannot be read: {error}")))?;
    for (key, value) in options {
        conf.set_at(&format!("storage.options.{key}"), value);
    }
    storage::write(&conf).map_err(|option| lacking(format!("sets {option}, whose rewriting is not simulated")))
}

/// The `00-override-` config that the last z-streams of two releases make unasked.
pub fn unasked_config(pool: &str, release: Release) -> Option<Made> {
    let (subject, file) = if !BUILT_IN_POOLS.contains(&pool) {
        return None;
    } else if release.has(Feature::DEFAULT_RUNTIME_CONFIG) {
        ("container-runtime", drop_in("defaultRuntime", "default_runtime", &"runc".into()))
    } else if release.has(Feature::DEFAULT_ULIMITS_CONFIG) {
        ("ulimits", drop_in("defaultUlimits", "default_ulimits", &Tree::list(["nofile=1048576".into()])))
    } else {
        return None;
    };
    Some(Made::new(format!("00-override-{pool}-generated-crio-default-{subject}"), pool, [file], release))
}
