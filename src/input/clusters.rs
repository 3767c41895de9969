//! Notices when the inputs come from more than one cluster, which would make any comparison between them misleading.

use std::collections::HashMap;

use crate::content::redaction;
use crate::model::caveat::{Caveat, CaveatReason};
use crate::model::infrastructure::InfrastructureConfig;
use crate::model::kind::ObjectKind;
use crate::model::object::{KubeObject, ObjectSource};

/// A field whose value a cluster keeps for life.
struct IdentityField {
    kind: ObjectKind,
    route: &'static str,
    /// How the error names the value. Fields with the same label must hold the same value.
    label: &'static str,
}

#[rustfmt::skip]
const IDENTITY_FIELDS: [IdentityField; 7] = [
    IdentityField { kind: ObjectKind::ClusterVersion, route: "spec.clusterID", label: "cluster ID" },
    IdentityField { kind: ObjectKind::Infrastructure, route: InfrastructureConfig::NAME, label: "infrastructure name" },
    IdentityField {
        kind: ObjectKind::ControllerConfig, route: "spec.infra.status.infrastructureName", label: "infrastructure name",
    },
    IdentityField { kind: ObjectKind::ClusterVersion, route: "metadata.uid", label: "ClusterVersion UID" },
    IdentityField { kind: ObjectKind::ClusterVersion, route: "metadata.creationTimestamp", label: "install time" },
    IdentityField { kind: ObjectKind::Pool, route: "metadata.uid", label: "master pool UID" },
    IdentityField { kind: ObjectKind::ControllerConfig, route: "spec.rootCAData", label: "root CA" },
];

/// Returns the first disagreement among the objects that a cluster has stored. Redacted values are not compared.
pub fn find_mixed_clusters<'a>(objects: impl Iterator<Item = &'a KubeObject>) -> Option<Caveat> {
    let mut first_seen: HashMap<&str, (&str, &KubeObject)> = HashMap::new();
    for object in objects {
        let is_other_pool = object.kind == ObjectKind::Pool && object.name() != "master";
        if object.source != ObjectSource::ClusterDump || is_other_pool {
            continue;
        }
        for field in IDENTITY_FIELDS.iter().filter(|field| field.kind == object.kind) {
            let Some(value) = object.tree.at(field.route).non_empty() else { continue };
            if redaction::detect_in_text(value).is_some() {
                continue;
            }
            let (first_value, first_object) = *first_seen.entry(field.label).or_insert((value, object));
            if first_value != value {
                let files = [first_object, object].map(|object| object.file.to_string());
                return Some(CaveatReason::MixedClusters { value_name: field.label, files }.into());
            }
        }
    }
    None
}
