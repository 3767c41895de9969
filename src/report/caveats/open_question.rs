//! The words for why `explain` cannot call a cluster healthy.

use super::CaveatWording;
use crate::model::caveat::OpenQuestion;
use crate::model::words::{join_with_and, pluralize};

pub(super) fn wording(question: &OpenQuestion) -> CaveatWording {
    use OpenQuestion::*;
    let say = |message: &str| CaveatWording::new(message);
    match question {
        UnreportedMissingRenders(names) => say(&format!(
            "{} {} not in the inputs, but nothing reports that as an error; the dump may be \
             partial",
            join_with_and(names, 2),
            if names.len() == 1 { "is" } else { "are" }
        ))
        .with_remedy("if a node does report it, pass --missing"),
        InstallWithoutCluster { is_release_known } => say(
            "`mclens check` finds no error in the install's manifests, and the inputs hold no render of the cluster's",
        )
        .with_remedy(if *is_release_known {
            "add a must-gather"
        } else {
            "add a must-gather. Some rules need --release"
        }),
        NodeReportsMissingRender(node) => say(&format!("node {node} reports a missing render too")),
        NodeHasNotRecovered(node) => say(&format!("node {node} is still Degraded over a render that has long existed"))
            .with_remedy("read its daemon's log"),
        BrieflyNotReady(nodes) => {
            say(&format!("NotReady for only a short while, and not in an update: {}", join_with_and(nodes, 3)))
        }
        NodesWithoutPool(nodes) => say(&format!(
            "no pool in the inputs selects {}, and a node in no pool gets no update",
            join_with_and(nodes, 3)
        )),
        PoolsAbsent(pools) => say(&format!(
            "the inputs lack the MachineConfigPool of {}, which may be paused or unable to render",
            join_with_and(pools, 4)
        )),
        PoolNotMoving { pool, nodes_behind } => say(&format!(
            "the pool {pool} has {} off its target and none updating, and nothing in the inputs says why",
            pluralize(*nodes_behind, "node")
        )),
        PoolCountsUnexplained { pool, machines, updated, not_ready } => say(&format!(
            "the pool {pool} counts {updated} of {machines} nodes updated and {not_ready} not ready, which the nodes \
             in the inputs do not explain"
        )),
        PoolStateUnknown(pool) => say(&format!("the inputs show too little of the pool {pool}")),
        FailureOnlyInText { file, class } => say(&format!(
            "the text in {file} reports {class}, which the cluster's objects do not show; one of them is out of date"
        )),
        OperatorProgressUndated => say(
            "the operator is Progressing while no control-plane node updates, and the inputs do not show since when",
        )
        .with_remedy("add a must-gather, or pass --cluster"),
        Joining(question) => super::joining::wording(question),
        NoNodes => say("the inputs hold no nodes, and a pool can be stuck with no condition to show it")
            .with_remedy("add `oc get nodes -o yaml`"),
        OnlyHarmlessMessages => say("the messages show no failure that lasts, but the inputs hold no nodes or pools")
            .with_remedy("add `oc get nodes,mcp -o yaml`"),
        NoNodesPoolsOrMessages => {
            say("the inputs hold no nodes, pools or error message, so nothing says whether a render is missing")
                .with_remedy("add them, or pass --missing")
        }
    }
}
