//! Reasons other than a missing render for which machine-config is degraded.

use crate::explain::missing::Missing;
use crate::input::mention;
use crate::model::kind::Kind;
use crate::model::names::RenderName;
use crate::model::object::{Object, Objects};
use crate::model::status::{self, DaemonState, NodeStatus};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    NodeNotReady,
    RenderDegraded,
    DiskDrift,
    Irreconcilable,
    Drain,
    OsUpdate,
    /// The daemon, a pool or the operator fails for a reason that has no entry here.
    Unclassified,
}

impl Reason {
    pub fn headline(self) -> &'static str {
        match self {
            Self::NodeNotReady => "a NotReady node holds up the machine-config operator",
            Self::RenderDegraded => "the controller cannot render the pool (RenderDegraded)",
            Self::DiskDrift => "the disk has drifted from the node's config",
            Self::Irreconcilable => "the new config has an irreconcilable change, which a running node cannot take",
            Self::Drain => "the node cannot be drained",
            Self::OsUpdate => "the OS image cannot be pulled or applied",
            Self::Unclassified => "machine-config is degraded",
        }
    }

    pub fn fix(self) -> &'static str {
        match self {
            Self::NodeNotReady => {
                "bring the node back or delete it; the daemon's rollout then finishes by itself. No config is at fault."
            }
            Self::RenderDegraded => {
                "correct or delete the source that the message names. `mclens verify` shows the file, line and rule."
            }
            Self::DiskDrift => {
                "restore the file or unit that the message names (`mclens show CONFIG PATH` prints it), and change it only through a MachineConfig."
            }
            Self::Irreconcilable => {
                "undo the change; `mclens history` shows which render brought it. Such settings apply only at first boot."
            }
            Self::Drain => {
                "find the pod or PodDisruptionBudget that blocks the eviction, in the machine-config-controller's log."
            }
            Self::OsUpdate => "check that the node can reach the image: its mirrors, the proxy and the pull secret.",
            Self::Unclassified => {
                "read the message; the machine-config-daemon's and the operator's logs have the rest."
            }
        }
    }

    fn of_daemon(message: &str, state: DaemonState) -> Self {
        const SIGNS: [(Reason, &[&str]); 4] = [
            (Reason::Irreconcilable, &["reconcil"]),
            (Reason::DiskDrift, &["on-disk state", "content mismatch", "mode mismatch", "config drift"]),
            (Reason::Drain, &["drain"]),
            (Reason::OsUpdate, &["failed to update os", "rpm-ostree", "pull", "os image"]),
        ];
        let message = message.to_lowercase();
        let found =
            SIGNS.iter().find(|(_, signs)| signs.iter().any(|sign| message.contains(sign))).map(|(reason, _)| *reason);
        if state == DaemonState::Unreconcilable { Self::Irreconcilable } else { found.unwrap_or(Self::Unclassified) }
    }
}

#[derive(Clone, Debug)]
pub struct Trouble {
    pub reason: Reason,
    pub pool: Option<String>,
    pub nodes: Vec<String>,
    /// In the cluster's words.
    pub message: String,
}

fn pool_of(node: &NodeStatus<'_>) -> Option<String> {
    node.desired.or(node.current).and_then(RenderName::parse).map(|name| name.pool.to_owned())
}

/// A message about a missing render is an incident or out of date, and no trouble of its own.
fn is_about_a_render(message: &str) -> bool {
    !mention::find(message).is_empty()
}

pub fn find(objects: &[Object], missing: &[Missing]) -> Vec<Trouble> {
    let nodes: Vec<NodeStatus<'_>> = objects.of_kind(Kind::Node).map(NodeStatus::of).collect();
    let mut troubles: Vec<Trouble> = Vec::new();
    let is_explained = |node: &str| missing.iter().any(|missing| missing.nodes.iter().any(|own| own == node));
    for node in
        nodes.iter().filter(|node| node.is_failing() && !is_explained(node.name) && !is_about_a_render(node.reason))
    {
        add(&mut troubles, Reason::of_daemon(node.reason, node.state), pool_of(node), Some(node.name), node.reason);
    }
    for pool in objects.of_kind(Kind::Pool) {
        let complaint = |name| {
            status::condition(pool, name).filter(|condition| condition.holds && !is_about_a_render(condition.message))
        };
        let name = || Some(pool.name().to_owned());
        if let Some(condition) = complaint("RenderDegraded") {
            add(&mut troubles, Reason::RenderDegraded, name(), None, condition.message);
        }
        let is_covered = troubles.iter().any(|trouble| trouble.pool == name())
            || missing.iter().any(|missing| missing.pool == pool.name());
        let is_stale = status::conditions(pool).any(|condition| is_about_a_render(condition.message));
        if let Some(condition) =
            complaint("NodeDegraded").or(complaint("Degraded")).filter(|_| !is_covered && !is_stale)
        {
            let reporters: Vec<&str> = condition
                .message
                .split(" is reporting")
                .filter_map(|part| Some(part.rsplit_once("Node ")?.1))
                .filter(|name| !name.contains(' '))
                .collect();
            let reason = Reason::of_daemon(condition.message, DaemonState::Degraded);
            add(
                &mut troubles,
                reason,
                name(),
                None,
                if condition.message.is_empty() { condition.reason } else { condition.message },
            );
            reporters.into_iter().for_each(|node| add(&mut troubles, reason, name(), Some(node), ""));
        }
    }
    let operator = objects.last_of(Kind::ClusterOperator).and_then(|operator| status::condition(operator, "Degraded"));
    let is_stale = objects.iter().flat_map(crate::explain::missing::complaints).any(is_about_a_render);
    if let Some(degraded) =
        operator.filter(|condition| condition.holds && troubles.is_empty() && missing.is_empty() && !is_stale)
    {
        // These are the operator's waits that one absent node makes endless.
        let waits_for_nodes = ["aemonset", "DaemonSet", "syncRequiredMachineConfigPools", "MachineConfigDaemonFailed"];
        let is_waiting =
            waits_for_nodes.iter().any(|sign| degraded.message.contains(sign) || degraded.reason.contains(sign));
        for node in nodes.iter().filter(|node| node.not_ready.is_some() && is_waiting) {
            add(&mut troubles, Reason::NodeNotReady, pool_of(node), Some(node.name), degraded.message);
        }
        if troubles.is_empty() {
            add(&mut troubles, Reason::Unclassified, None, None, degraded.message);
        }
    }
    troubles
}

/// Nodes of one pool with one reason are one trouble.
fn add(troubles: &mut Vec<Trouble>, reason: Reason, pool: Option<String>, node: Option<&str>, message: &str) {
    match troubles.iter_mut().find(|trouble| trouble.reason == reason && trouble.pool == pool) {
        Some(trouble) => trouble.nodes.extend(node.map(str::to_owned)),
        None => troubles.push(Trouble {
            reason,
            pool,
            nodes: node.map(str::to_owned).into_iter().collect(),
            message: message.to_owned(),
        }),
    }
}
