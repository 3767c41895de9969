//! What state the nodes, the pools and the operator are in.

use jiff::Timestamp;

use crate::cluster::membership::{self, Membership};
use crate::input::bundle::Bundle;
use crate::model::kind::Kind;
use crate::model::names::RenderName;
use crate::model::object::{Object, Objects};
use crate::model::pool::Pool;
use crate::model::release::Release;
use crate::model::status::{DaemonState, NodeStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Healthy,
    Paused,
    Updating,
    /// The inputs show too little, or contradict each other.
    Unknown,
    Stuck,
}

impl Phase {
    pub fn word(self) -> &'static str {
        match self {
            Self::Healthy => "healthy",
            Self::Paused => "paused",
            Self::Updating => "updating",
            Self::Unknown => "unknown",
            Self::Stuck => "stuck",
        }
    }
}

#[derive(Clone, Debug)]
pub struct PoolState {
    pub name: String,
    pub phase: Phase,
    pub target: Option<String>,
    pub is_paused: bool,
    /// How many of its nodes have reached the target, and how many it has.
    pub progress: Option<(usize, usize)>,
    /// Those that are not done, or out of service; the worst first.
    pub nodes: Vec<NodeState>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Degraded,
    Unreconcilable,
    Draining,
    Updating,
    /// Its daemon has said nothing yet.
    Unreported,
    /// On the target, but out of service.
    Done,
    /// Its turn has not come.
    Waiting,
}

impl Activity {
    pub fn word(self) -> &'static str {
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

#[derive(Clone, Debug)]
pub struct NodeState {
    pub name: String,
    pub activity: Activity,
    pub from: Option<String>,
    pub to: Option<String>,
    /// When its update began, or else when it went out of service.
    pub since: Option<Timestamp>,
    pub is_ready: bool,
    pub is_cordoned: bool,
    /// The daemon's own words.
    pub message: Option<String>,
}

#[derive(Clone, Debug)]
pub struct OperatorState {
    pub conditions: Vec<OperatorCondition>,
}

#[derive(Clone, Debug)]
pub struct OperatorCondition {
    pub name: String,
    pub holds: bool,
    pub message: String,
    pub since: Option<Timestamp>,
}

impl OperatorCondition {
    pub fn is_failure(&self) -> bool {
        self.name == "Degraded" && self.holds || self.name == "Available" && !self.holds
    }

    pub fn is_unusual(&self) -> bool {
        self.is_failure() || self.name == "Progressing" && self.holds || self.name == "Upgradeable" && !self.holds
    }
}

/// A node with its place in the cluster.
pub(super) struct Member<'a> {
    pub status: NodeStatus<'a>,
    pub pool: Option<String>,
    /// The pools that contest it, if it is in none for that.
    pub rivals: Vec<String>,
    /// It runs a render of `pool`, whose selector does not match it.
    pub is_unselected: bool,
}

pub(super) struct Survey<'a> {
    /// Those that the inputs hold, by name.
    pub pools: Vec<Pool>,
    /// Those that the operator manages or should, by name.
    pub nodes: Vec<Member<'a>>,
}

impl<'a> Survey<'a> {
    pub fn of(bundle: &'a Bundle, release: Release) -> Self {
        let mut pools = Pool::all(&bundle.objects, release);
        let member = |node: &'a Object| {
            let status = NodeStatus::of(node);
            let of_render = status.desired.or(status.current).and_then(RenderName::parse).map(|name| name.pool);
            let is_at_hand = |name: &str| pools.iter().any(|pool| pool.name() == name);
            let membership = membership::of(node, &pools, release);
            let is_unselected = matches!(membership, Membership::Unmanaged) && of_render.is_some_and(is_at_hand);
            let (pool, rivals) = match membership {
                Membership::Contested(rivals) => (None, rivals.iter().map(|pool| pool.name().to_owned()).collect()),
                // Its render tells of a custom pool that the inputs lack.
                _ if of_render.is_some_and(|name| !is_at_hand(name)) => (of_render, Vec::new()),
                Membership::In(pool) => (Some(pool.name()), Vec::new()),
                Membership::Unmanaged if status.state == DaemonState::Unreported => return None,
                Membership::Unmanaged => (of_render, Vec::new()),
            };
            Some(Member { status, pool: pool.map(str::to_owned), rivals, is_unselected })
        };
        let mut nodes: Vec<Member<'_>> = bundle.objects.of_kind(Kind::Node).filter_map(member).collect();
        nodes.sort_by_key(|node| node.status.name);
        // A manifest of a pool says nothing of a cluster.
        let has_nodes = |pool: &Pool| nodes.iter().any(|node| node.pool.as_deref() == Some(pool.name()));
        pools.retain(|pool| {
            !pool.assumed && (pool.target().is_some() || !pool.object.status().is_zero() || has_nodes(pool))
        });
        Self { pools, nodes }
    }

    pub fn pool(&self, name: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.name() == name)
    }

    pub fn node(&self, name: &str) -> Option<&Member<'a>> {
        self.nodes.binary_search_by_key(&name, |node| node.status.name).ok().map(|index| &self.nodes[index])
    }

    pub fn members<'s>(&'s self, pool: &'s str) -> impl Iterator<Item = &'s Member<'a>> + Clone {
        self.nodes.iter().filter(move |node| node.pool.as_deref() == Some(pool))
    }

    pub fn target_of(&self, node: &Member<'_>) -> Option<&str> {
        self.pool(node.pool.as_deref()?)?.target()
    }
}
