//! This file defines the JSON output of `drift`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangeJson, convert_all};
use crate::inspect::drift;
use crate::report::caveats::describe_drift_obstacle;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Drift")]
pub struct DriftJson {
    /// The config that the disk was compared with.
    config: String,
    /// How many files, units and drop-ins are there, and were compared.
    compared: usize,
    /// From the config to the disk. The daemon fails over each, whether it is `semantic` or not.
    changes: Vec<ChangeJson>,
    /// Files that may or may not differ. If there is any, the exit code is not 0.
    unchecked: Vec<DriftRemarkJson>,
    /// What the daemon checks beside files, and the tree does not show.
    not_compared: Vec<String>,
    /// Differences that the daemon never sees.
    unvalidated: Vec<DriftRemarkJson>,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Remark")]
struct DriftRemarkJson {
    target: String,
    reason: String,
}

impl From<&drift::DriftRemark> for DriftRemarkJson {
    fn from(remark: &drift::DriftRemark) -> Self {
        Self { target: remark.target.clone(), reason: remark.text.clone() }
    }
}

impl From<&drift::NodeDrift> for DriftJson {
    fn from(drift: &drift::NodeDrift) -> Self {
        Self {
            config: drift.config.clone(),
            compared: drift.compared_count,
            changes: convert_all(&drift.changes),
            unchecked: drift
                .unchecked_files()
                .map(|(path, obstacle)| DriftRemarkJson {
                    target: path.to_owned(),
                    reason: describe_drift_obstacle(obstacle),
                })
                .collect(),
            not_compared: drift.not_shown.clone(),
            unvalidated: convert_all(&drift.unvalidated),
            notes: drift.notes.clone(),
        }
    }
}
