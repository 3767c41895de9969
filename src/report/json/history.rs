//! This file defines the JSON output of `history`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangeJson, ImpactJson, UncomparedTargetJson, convert_all};
use super::triage::FailureClassJson;
use crate::content::secrets::mark_as_input;
use crate::inspect::history::node::{self, UpdateEventKind};
use crate::inspect::history::{self, RenderRole};
use crate::logs::log::step::UpdateStep;

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "History")]
pub struct HistoryJson {
    /// Empty with `--node`.
    pools: Vec<PoolHistoryJson>,
    /// With `--node`.
    node: Option<NodeHistoryJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "PoolHistory")]
struct PoolHistoryJson {
    name: String,
    /// The oldest first. A render that the pool went back to is listed again.
    renders: Vec<TimelineRenderJson>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Render")]
struct TimelineRenderJson {
    name: String,
    created: Option<String>,
    /// When the pool turned to it.
    time: Option<String>,
    release: Option<String>,
    /// How many nodes run it.
    nodes: usize,
    target: bool,
    /// The pool went back to this older render.
    rollback: bool,
    /// It was made at start-up, and replaced before any node got it.
    never_run: bool,
    /// From the render before.
    changes: Vec<ChangeJson>,
    unknown: Vec<UncomparedTargetJson>,
    /// Null too where no node made this change.
    impact: Option<ImpactJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "NodeHistory")]
struct NodeHistoryJson {
    name: String,
    /// The oldest first.
    updates: Vec<NodeUpdateJson>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Update")]
struct NodeUpdateJson {
    from: Option<String>,
    /// Nothing says where the node came from, so `from` is the pool's render before `to`.
    from_assumed: bool,
    /// Null for what happened outside any known update.
    to: Option<String>,
    done: bool,
    events: Vec<UpdateEventJson>,
    /// Null unless both renders are at hand.
    changes: Option<Vec<ChangeJson>>,
    unknown: Vec<UncomparedTargetJson>,
    impact: Option<ImpactJson>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Event")]
struct UpdateEventJson {
    /// Null if nothing gives the year.
    time: Option<String>,
    kind: UpdateEventKindJson,
    /// How often it was logged.
    count: usize,
    /// For a failure.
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
            class: failure.map(|failure| FailureClassJson(failure.class)),
            message: failure.map(|failure| mark_as_input(&failure.text)),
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
            UpdateStep::Done(_) | UpdateStep::Validated | UpdateStep::Settled | UpdateStep::Ready => Self::Done,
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
        let node = NodeHistoryJson { name: history.node.clone(), updates: convert_all(&history.updates) };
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
