//! The output of `drift`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Change, all};
use crate::inspect::drift;
use crate::report::caveats::describe_drift_obstacle;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Drift {
    /// The config that the disk was compared with.
    config: String,
    /// How many files, units and drop-ins are there, and were compared.
    compared: usize,
    /// From the config to the disk. The daemon fails over each, whether it is `semantic` or not.
    changes: Vec<Change>,
    /// Files that may or may not differ. If there is any, the exit code is not 0.
    unchecked: Vec<Remark>,
    /// What the daemon checks beside files, and the tree does not show.
    not_compared: Vec<String>,
    /// Differences that the daemon never sees.
    unvalidated: Vec<Remark>,
    notes: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
struct Remark {
    target: String,
    reason: String,
}

impl From<&drift::DriftRemark> for Remark {
    fn from(remark: &drift::DriftRemark) -> Self {
        Self { target: remark.target.clone(), reason: remark.text.clone() }
    }
}

impl From<&drift::NodeDrift> for Drift {
    fn from(drift: &drift::NodeDrift) -> Self {
        Self {
            config: drift.config.clone(),
            compared: drift.compared_count,
            changes: all(&drift.changes),
            unchecked: drift
                .unchecked_files()
                .map(|(path, obstacle)| Remark { target: path.to_owned(), reason: describe_drift_obstacle(obstacle) })
                .collect(),
            not_compared: drift.not_shown.clone(),
            unvalidated: all(&drift.unvalidated),
            notes: drift.notes.clone(),
        }
    }
}
