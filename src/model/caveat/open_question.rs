//! The reasons why `explain` cannot call a cluster healthy although it found no fault.

use std::sync::Arc;

use super::JoinQuestion;

/// Something that may be a fault, and that the inputs do not decide.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum OpenQuestion {
    /// Nodes name these renders and the dump lacks them, but nothing reports an error.
    UnreportedMissingRenders(Vec<String>),
    /// The inputs hold an install without an error, and no render of the cluster's.
    InstallWithoutCluster {
        is_release_known: bool,
    },
    /// The node of this name reports a missing render beside the ones that were investigated.
    NodeReportsMissingRender(String),
    /// The render that this node reports as missing was made a while ago, and the node has not recovered.
    NodeHasNotRecovered(String),
    /// These nodes have been NotReady for too short a time to call it a fault.
    BrieflyNotReady(Vec<String>),
    NodesWithoutPool(Vec<String>),
    /// Nodes belong to the pools of these names, and the inputs lack those MachineConfigPools.
    PoolsAbsent(Vec<String>),
    /// Some nodes of the pool are not on its target, and none is updating.
    PoolNotMoving {
        pool: String,
        nodes_behind: usize,
    },
    /// The pool's own counts show trouble that the nodes at hand do not explain.
    PoolCountsUnexplained {
        pool: String,
        machines: usize,
        updated: usize,
        not_ready: usize,
    },
    PoolStateUnknown(String),
    /// A log or a paste reports a failure of this class, and the cluster's objects do not show it.
    FailureOnlyInText {
        file: Arc<str>,
        class: &'static str,
    },
    /// The operator is Progressing while no control-plane pool moves, and the inputs do not show since when.
    OperatorProgressUndated,
    Joining(JoinQuestion),
    NoNodes,
    /// The inputs hold messages without a failure, and no nodes or pools.
    OnlyHarmlessMessages,
    NoNodesPoolsOrMessages,
}
