//! This file defines the JSON output of `history`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangeJson, ImpactJson, UncomparedTargetJson, convert_all};
use super::triage::FailureClassJson;
use crate::inspect::history::node::{self, UpdateEventKind};
use crate::inspect::history::{self, RenderRole};
use crate::logs::log::step::UpdateStep;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "History")]
pub struct HistoryJson {
    /// The history of each pool. The list is empty with `--node`.
    pools: Vec<PoolHistoryJson>,
    /// The history of the node. It is null without `--node`.
    node: Option<NodeHistoryJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PoolHistory")]
struct PoolHistoryJson {
    name: String,
    /// The renders, the oldest first. A render that the pool went back to is listed again.
    renders: Vec<TimelineRenderJson>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Render")]
struct TimelineRenderJson {
    name: String,
    created: Option<String>,
    /// When the render became the pool's target.
    time: Option<String>,
    release: Option<String>,
    /// How many nodes run the render.
    nodes: usize,
    /// Whether the render is the pool's present target.
    target: bool,
    /// The pool went back to this older render.
    rollback: bool,
    /// The render was made while the cluster was starting, and replaced before any node got it.
    never_run: bool,
    /// The changes since the render before.
    changes: Vec<ChangeJson>,
    /// The entries that could not be compared, because they are redacted.
    unknown: Vec<UncomparedTargetJson>,
    /// What the changes do to a node. It is null for the first render, where the release is unknown or an entry is
    /// redacted, and where no node made this change.
    impact: Option<ImpactJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "NodeHistory")]
struct NodeHistoryJson {
    name: String,
    /// The node's first appearance in the cluster, which is no update. It is null unless the logs go back that far.
    joined: Option<NodeJoinJson>,
    /// The updates, the oldest first.
    updates: Vec<NodeUpdateJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Join")]
struct NodeJoinJson {
    /// The render with which the node began.
    render: String,
    /// It is null if the time or its year is unknown.
    time: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Update")]
struct NodeUpdateJson {
    from: Option<String>,
    /// Whether `from` was inferred as the pool's render before `to`, since no log names it.
    from_assumed: bool,
    /// Null for what happened outside any known update.
    to: Option<String>,
    done: bool,
    events: Vec<UpdateEventJson>,
    /// The changes from `from` to `to`. It is null unless the inputs hold both renders.
    changes: Option<Vec<ChangeJson>>,
    /// The entries that could not be compared, because they are redacted.
    unknown: Vec<UncomparedTargetJson>,
    impact: Option<ImpactJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Event")]
struct UpdateEventJson {
    /// When the event happened. It is null if the time or its year is unknown.
    time: Option<String>,
    kind: UpdateEventKindJson,
    /// How often the event was logged.
    count: usize,
    /// The class of failure. It is null for other events.
    class: Option<FailureClassJson>,
    message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[schemars(rename = "EventKind")]
enum UpdateEventKindJson {
    Targeted,
    Start,
    Drain,
    Drained,
    NoDrain,
    OsUpdate,
    Reboot,
    NoReboot,
    Done,
    Failure,
}

impl From<&node::UpdateEvent> for UpdateEventJson {
    fn from(event: &node::UpdateEvent) -> Self {
        let (kind, failure) = match &event.kind {
            UpdateEventKind::Failure(failure) => (UpdateEventKindJson::Failure, Some(failure)),
            UpdateEventKind::Step(step) => (step.into(), None),
        };
        Self {
            time: event.time.filter(|stamp| stamp.has_year).map(|stamp| stamp.time.to_string()),
            kind,
            count: event.count,
            class: failure.map(|failure| FailureClassJson(failure.class.id())),
            message: failure.map(|failure| failure.text.to_string()),
        }
    }
}

impl From<&UpdateStep> for UpdateEventKindJson {
    fn from(step: &UpdateStep) -> Self {
        match step {
            UpdateStep::Targeted(_) => Self::Targeted,
            UpdateStep::Started { .. } => Self::Start,
            UpdateStep::DrainBegun => Self::Drain,
            UpdateStep::DrainEnded => Self::Drained,
            UpdateStep::NoDrain => Self::NoDrain,
            UpdateStep::OsUpdate => Self::OsUpdate,
            UpdateStep::Reboot(_) => Self::Reboot,
            UpdateStep::NoReboot => Self::NoReboot,
            // Of the other steps, a node's history holds only the one that completes an update.
            _ => Self::Done,
        }
    }
}

impl From<&node::NodeUpdate> for NodeUpdateJson {
    fn from(update: &node::NodeUpdate) -> Self {
        Self {
            from: update.from.clone(),
            from_assumed: update.is_from_assumed,
            to: update.to.clone(),
            done: update.is_done,
            events: convert_all(&update.events),
            changes: update.comparison.as_ref().map(|comparison| convert_all(&comparison.changes)),
            unknown: convert_all(update.comparison.iter().flat_map(|comparison| &comparison.uncompared)),
            impact: update.impact.as_ref().map(Into::into),
        }
    }
}

impl From<&node::NodeTimeline> for HistoryJson {
    fn from(history: &node::NodeTimeline) -> Self {
        let joined = history.join.as_ref().map(|join| NodeJoinJson {
            render: join.render.clone(),
            time: join.time.filter(|stamp| stamp.has_year).map(|stamp| stamp.time.to_string()),
        });
        let node = NodeHistoryJson { name: history.node.clone(), joined, updates: convert_all(&history.updates) };
        Self { pools: Vec::new(), node: Some(node) }
    }
}

impl From<&history::TimelineStep> for TimelineRenderJson {
    fn from(history::TimelineStep { render, comparison, impact }: &history::TimelineStep) -> Self {
        Self {
            name: render.name.clone(),
            created: render.created.map(|time| time.to_string()),
            time: render.time().map(|time| time.to_string()),
            release: render.release.clone(),
            nodes: render.node_count,
            target: render.is_target,
            rollback: matches!(render.role, RenderRole::Rollback(_)),
            never_run: render.role == RenderRole::NeverRun,
            changes: convert_all(&comparison.changes),
            unknown: convert_all(&comparison.uncompared),
            impact: impact.as_ref().map(Into::into),
        }
    }
}

impl From<&history::PoolTimeline> for PoolHistoryJson {
    fn from(history: &history::PoolTimeline) -> Self {
        Self { name: history.pool.clone(), renders: convert_all(&history.steps) }
    }
}

impl From<&[history::PoolTimeline]> for HistoryJson {
    fn from(timelines: &[history::PoolTimeline]) -> Self {
        Self { pools: convert_all(timelines), node: None }
    }
}
