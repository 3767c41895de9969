//! Reads what a dump says about its own past: which objects were edited, and which sources were deleted.

use super::search::ingredients::{GeneratorFamily, is_user_written};
use crate::generate::selection::selects;
use crate::generate::targeting::targets_pool;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::words::distinct;

/// What an object's `generation` says. The API server adds one to it at each change of the spec.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EditHistory {
    NeverEdited,
    /// The spec was changed this many times.
    Edited(i64),
    /// The dump does not give the generation.
    Unknown,
}

impl EditHistory {
    pub fn from_object(object: &KubeObject) -> Self {
        match object.tree.at("metadata.generation").as_int() {
            Some(1) => Self::NeverEdited,
            Some(generation) if generation > 1 => Self::Edited(generation - 1),
            _ => Self::Unknown,
        }
    }
}

/// Returns the names of the sources that the pool lists for one of its renders, and that the cluster no longer has.
pub fn deleted_sources<'a>(pool: &'a Pool, objects: &[KubeObject]) -> Vec<&'a str> {
    // A dump without any source config was cut down, and shows no deletion.
    if objects.source_configs().next().is_none() {
        return Vec::new();
    }
    let lists = [pool.object.spec(), pool.object.status()].map(|part| part.at("configuration.source").items());
    let names = lists.into_iter().flatten().filter_map(|source| source.get("name").non_empty());
    distinct(names.filter(|name| objects.find_named(ObjectKind::MachineConfig, name).is_none()))
}

/// Whether a user can change the pool's render by editing this object.
pub fn is_editable_input(object: &KubeObject, pool: &Pool) -> bool {
    match object.kind {
        ObjectKind::MachineConfig => object.is_source_config() && is_user_written(object) && pool.selects(object),
        // The tuning operator rewrites its own KubeletConfig, so there the profile is what a user edits.
        ObjectKind::KubeletConfig | ObjectKind::ContainerRuntimeConfig => {
            selects(object, pool) && object.owners().all(|(kind, _)| kind != "PerformanceProfile")
        }
        ObjectKind::PerformanceProfile => targets_pool(object, pool) == Some(true),
        ObjectKind::Proxy | ObjectKind::Infrastructure | ObjectKind::Network | ObjectKind::Dns => true,
        // The operator rewrites its ControllerConfig in every cluster.
        ObjectKind::ControllerConfig => false,
        kind => !GeneratorFamily::fed_by(kind).is_empty(),
    }
}

/// Returns a sentence for each deleted source, and for each edited object that is older than `baseline`.
pub fn describe_suspects(pool: &Pool, objects: &[KubeObject], baseline: &KubeObject) -> Vec<String> {
    let mut suspects = Vec::new();
    for name in deleted_sources(pool, objects) {
        suspects.push(format!("MachineConfig {name} was deleted, although pool {} lists it as a source", pool.name()));
    }
    for object in objects.iter().filter(|object| is_editable_input(object, pool) && object.predates(baseline)) {
        if let EditHistory::Edited(edits) = EditHistory::from_object(object) {
            suspects.push(format!(
                "{} was edited after it was created (its generation is {})",
                object.title(),
                edits + 1
            ));
        }
    }
    suspects
}
