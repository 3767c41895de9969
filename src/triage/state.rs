//! These types describe the state of the nodes, the pools and the operator, as the report shows it. [`ClusterSurvey`]
//! is the index of pools and nodes from which triage works that state out.

use jiff::Timestamp;

use super::conditions::ObjectCondition;
use crate::cluster::membership::{self, PoolMembership};
use crate::content::secrets::InputText;
use crate::input::bundle::InputBundle;
use crate::model::kind::ObjectKind;
use crate::model::names::RenderName;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::status::{DaemonState, NodeStatus};

/// How the rollout of a pool is going. The variants are ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RolloutPhase {
    Healthy,
    Paused,
    Updating,
    /// The inputs show too little, or contradict each other.
    Unknown,
    Stuck,
}

impl RolloutPhase {
    pub fn label(self) -> &'static str {
        match self {
            Self::Healthy => "healthy",
            Self::Paused => "paused",
            Self::Updating => "updating",
            Self::Unknown => "unknown",
            Self::Stuck => "stuck",
        }
    }
}

/// The state of one MachineConfigPool.
#[derive(Clone, Debug)]
pub struct PoolState {
    pub name: String,
    pub phase: RolloutPhase,
    /// The name of the render that the pool is rolling out, from its `spec.configuration`.
    pub target: Option<String>,
    pub is_paused: bool,
    /// How many of its nodes have reached the target, and how many nodes it has in all.
    pub progress: Option<(usize, usize)>,
    /// The nodes that are not done or are out of service, the worst first.
    pub nodes: Vec<NodeState>,
}

/// What a node is doing about its update. The variants are in the order in which the report lists nodes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum NodeActivity {
    Degraded,
    Unreconcilable,
    Draining,
    Updating,
    /// The daemon has not annotated the node yet.
    Unreported,
    /// The node runs the pool's target, but is out of service.
    Done,
    /// The node is behind the pool's target, and the controller has not picked it yet.
    Waiting,
}

impl NodeActivity {
    pub(super) fn is_failing(self) -> bool {
        matches!(self, Self::Degraded | Self::Unreconcilable)
    }

    /// Whether the daemon is at work on the node. A daemon that has failed counts, because it keeps retrying.
    pub(super) fn is_busy(self) -> bool {
        self.is_failing() || matches!(self, Self::Draining | Self::Updating)
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Degraded => "Degraded",
            Self::Unreconcilable => "Unreconcilable",
            Self::Draining => "draining",
            Self::Updating => "updating",
            Self::Unreported => "unreported",
            Self::Done => "done",
            Self::Waiting => "waiting",
        }
    }
}

/// The state of one node that is not done, or is out of service.
#[derive(Clone, Debug)]
pub struct NodeState {
    pub name: String,
    pub activity: NodeActivity,
    /// The render that the node runs.
    pub from: Option<String>,
    /// The render that the node is updating to, or waiting for.
    pub to: Option<String>,
    /// When the node's update began, or else when it went out of service.
    pub since: Option<Timestamp>,
    pub is_ready: bool,
    pub is_cordoned: bool,
    /// The daemon's last error, from the node's `reason` annotation.
    pub message: Option<InputText>,
}

/// The state of the `machine-config` ClusterOperator.
#[derive(Clone, Debug)]
pub struct OperatorState {
    /// Its conditions whose status is either true or false.
    pub conditions: Vec<ObjectCondition>,
}

impl OperatorState {
    /// The `Progressing` condition, if the operator is on its way to a new version.
    pub fn progress(&self) -> Option<&ObjectCondition> {
        self.conditions.iter().find(|condition| condition.name == "Progressing" && condition.status == Some(true))
    }
}

/// A node that the operator manages or should manage, with the pool that it is in.
pub(super) struct ManagedNode<'a> {
    pub status: NodeStatus<'a>,
    pub pool: Option<String>,
    /// The pools that all select the node, if that conflict leaves it in no pool.
    pub conflicting_pools: Vec<String>,
    /// The node runs a render of `pool`, but that pool's selector does not match it.
    pub is_unselected: bool,
}

impl<'a> ManagedNode<'a> {
    /// Places `node` in its pool. Returns `None` if no pool selects it and no daemon has reported on it.
    fn new(node: &'a KubeObject, pools: &[Pool], release: Release) -> Option<Self> {
        let status = NodeStatus::from_node(node);
        let render_pool = status.desired.or(status.current).and_then(RenderName::parse).map(|name| name.pool);
        let is_at_hand = |name: &str| pools.iter().any(|pool| pool.name() == name);
        let membership = membership::pool_of_node(node, pools, release);
        let is_unselected = matches!(membership, PoolMembership::Unmanaged) && render_pool.is_some_and(is_at_hand);
        let pool = match membership {
            PoolMembership::Contested(rivals) => {
                let rivals = rivals.iter().map(|pool| pool.name().to_owned()).collect();
                return Some(Self { status, pool: None, conflicting_pools: rivals, is_unselected });
            }
            // The name of the node's render reveals a custom pool that the inputs lack.
            _ if render_pool.is_some_and(|name| !is_at_hand(name)) => render_pool,
            PoolMembership::In(pool) => Some(pool.name()),
            PoolMembership::Unmanaged if status.state == DaemonState::Unreported => return None,
            PoolMembership::Unmanaged => render_pool,
        };
        Some(Self { status, pool: pool.map(str::to_owned), conflicting_pools: Vec::new(), is_unselected })
    }

    /// Whether the node is failing or in the middle of an update.
    pub fn is_busy(&self) -> bool {
        self.status.is_failing() || self.status.is_updating()
    }
}

/// The pools and nodes of the cluster that the inputs show.
pub(super) struct ClusterSurvey<'a> {
    /// The pools that the inputs hold, sorted by name.
    pub pools: Vec<Pool>,
    /// The nodes, sorted by name.
    pub nodes: Vec<ManagedNode<'a>>,
    /// Exactly one node is failing or updating, so a log line that names no node can be taken to be about that one.
    pub has_one_busy_node: bool,
}

impl<'a> ClusterSurvey<'a> {
    pub fn from_bundle(bundle: &'a InputBundle, release: Release) -> Self {
        let mut pools = Pool::all_with_built_in(&bundle.objects, release);
        let mut nodes: Vec<ManagedNode<'_>> = bundle
            .objects
            .with_kind(ObjectKind::Node)
            .filter_map(|node| ManagedNode::new(node, &pools, release))
            .collect();
        nodes.sort_by_key(|node| node.status.name);
        // A pool with no target, status or nodes is only a manifest, and says nothing about a cluster.
        pools.retain(|pool| {
            let has_state = pool.target_render().is_some() || !pool.object.status().is_zero();
            let is_in_cluster = has_state || nodes.iter().any(|node| node.pool.as_deref() == Some(pool.name()));
            !pool.is_assumed && is_in_cluster
        });
        let has_one_busy_node = nodes.iter().filter(|node| node.is_busy()).count() == 1;
        Self { pools, nodes, has_one_busy_node }
    }

    pub fn pool(&self, name: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.name() == name)
    }

    pub fn node(&self, name: &str) -> Option<&ManagedNode<'a>> {
        self.nodes.binary_search_by_key(&name, |node| node.status.name).ok().map(|index| &self.nodes[index])
    }

    pub fn nodes_in_pool<'s>(&'s self, pool: &'s str) -> impl Iterator<Item = &'s ManagedNode<'a>> + Clone {
        self.nodes.iter().filter(move |node| node.pool.as_deref() == Some(pool))
    }

    /// The name of the render that the node's pool is rolling out.
    pub fn pool_target(&self, node: &ManagedNode<'_>) -> Option<&str> {
        self.pool(node.pool.as_deref()?)?.target_render()
    }
}
