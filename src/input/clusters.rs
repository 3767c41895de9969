//! Noticing that the inputs come from more than one cluster.

use std::collections::HashMap;

use crate::content::redaction;
use crate::model::kind::Kind;
use crate::model::object::{Object, Standing};

/// Values that a cluster keeps for life.
const MARKS: [(Kind, &str, &str); 7] = [
    (Kind::ClusterVersion, "spec.clusterID", "cluster ID"),
    (Kind::Infrastructure, "status.infrastructureName", "infrastructure name"),
    (Kind::ControllerConfig, "spec.infra.status.infrastructureName", "infrastructure name"),
    (Kind::ClusterVersion, "metadata.uid", "ClusterVersion UID"),
    (Kind::ClusterVersion, "metadata.creationTimestamp", "install time"),
    (Kind::Pool, "metadata.uid", "master pool UID"),
    (Kind::ControllerConfig, "spec.rootCAData", "root CA"),
];

#[derive(Clone, Debug, thiserror::Error)]
#[error("the inputs come from different clusters: the {mark} in {first} is not the one in {second}")]
pub struct MixedClusters {
    mark: &'static str,
    first: String,
    second: String,
}

pub fn find<'a>(objects: impl Iterator<Item = &'a Object>) -> Option<MixedClusters> {
    let mut seen: HashMap<&str, (&str, &Object)> = HashMap::new();
    for object in objects.filter(|object| {
        object.standing == Standing::Stored && (object.kind != Kind::Pool || object.name() == "master")
    }) {
        for (_, route, mark) in MARKS.iter().filter(|(kind, ..)| *kind == object.kind) {
            let Some(value) = object.tree.at(route).non_empty().filter(|value| redaction::of_text(value).is_none())
            else {
                continue;
            };
            let (first_value, first) = *seen.entry(mark).or_insert((value, object));
            if first_value != value {
                return Some(MixedClusters { mark, first: first.file.to_string(), second: object.file.to_string() });
            }
        }
    }
    None
}
