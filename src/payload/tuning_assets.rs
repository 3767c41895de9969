//! This file holds the text from which the tuning operator makes its configs, and says which inputs need it.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::model::kind::ObjectKind;
use crate::model::object::KubeObject;

/// The files of the tuning operator's folder `assets/performanceprofile`.
#[derive(Clone, Debug)]
pub struct TuningAssets {
    /// The content of each file, by a path such as `scripts/set-rps-mask.sh`.
    pub files: BTreeMap<String, Arc<[u8]>>,
}

/// Whether `object` makes the tuning operator write a config. Its image is large, and is read only for such an object.
pub fn needs_tuning_assets(object: &KubeObject) -> bool {
    match object.kind {
        ObjectKind::PerformanceProfile => true,
        ObjectKind::Infrastructure => object.status().get("cpuPartitioning").text() == "AllNodes",
        // The operator takes the older, hand-made pinning config of a single node for the same request.
        ObjectKind::MachineConfig => object.name().ends_with("-workload-partitioning"),
        _ => object.tree.get("cpuPartitioningMode").text() == "AllNodes",
    }
}
