//! The reasons why mclens cannot tell what the Node Tuning Operator makes.

use crate::model::names;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum TuningObstacle {
    /// The config of this name holds scripts and units of the operator's whose text is not at hand.
    TextUnknown(String),
    /// The config of this name gets kernel arguments, and TuneD computes some of them on the node.
    ArgumentsUnknown(String),
    /// The inputs do not tell whether the kernel arguments in the config of this name change.
    ArgumentsMayChange(String),
    /// No Tuned at hand recommends or includes the edited TuneD profile, but one of the cluster's may.
    NoRecommendation,
    /// The profile lacks a required field, or has one that is malformed or still to be filled in.
    IncompleteProfile,
    /// The profile was paused, so its objects may stem from values that it no longer has.
    ProfileWasPaused,
    /// The profile switches the cluster to cgroup v1, and the Node config is not at hand.
    CgroupModeUnknown,
}

impl TuningObstacle {
    /// Returns why the bytes of the tuning operator's config of this name are unknown.
    pub fn for_config(name: &str) -> Self {
        if names::pool_of_tuned_config(name).is_some() {
            Self::ArgumentsUnknown(name.to_owned())
        } else {
            Self::TextUnknown(name.to_owned())
        }
    }
}
