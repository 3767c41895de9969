//! The words for what mclens cannot tell of the Node Tuning Operator's configs.

use super::CaveatWording;
use crate::model::caveat::TuningObstacle;

pub(super) fn obstacle(obstacle: &TuningObstacle) -> CaveatWording {
    use TuningObstacle::*;
    match obstacle {
        TextUnknown(config) => {
            CaveatWording::new(format!("{config} needs text of the tuning operator's that is not among the inputs"))
        }
        ArgumentsUnknown(config) => {
            CaveatWording::new(format!("TuneD computes some of the kernel arguments in {config} on the node"))
        }
        ArgumentsMayChange(config) => CaveatWording::new(format!(
            "whether the kernel arguments in {config} change depends on the nodes, or on a TuneD profile that is not \
             among the inputs"
        )),
        NoRecommendation => {
            CaveatWording::new("no Tuned at hand recommends or includes it, but one of the cluster's may")
                .with_remedy("add `oc get tuned -n openshift-cluster-node-tuning-operator -o yaml`")
        }
        IncompleteProfile => CaveatWording::new("its CPUs, huge pages or node selector are missing or malformed"),
        ProfileWasPaused => {
            CaveatWording::new("it was paused, so its configs may stem from values that it no longer has")
        }
        CgroupModeUnknown => CaveatWording::new(
            "it switches every pool to cgroup v1, and the present cgroup mode is not among the inputs",
        )
        .with_remedy("add `oc get nodes.config cluster -o yaml`"),
    }
}
