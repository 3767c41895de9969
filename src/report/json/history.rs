//! The output of `history`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{ChangeJson, ImpactJson, UncomparedTargetJson, all};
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
    fn from(happening: &node::UpdateEvent) -> Self {
        let (kind, failure) = match &happening.kind {
            UpdateEventKind::Failure(failure) => (UpdateEventKindJson::Failure, Some(failure)),
            UpdateEventKind::Step(step) => (step.into(), None),
        };
        Self {
            time: happening.time.filter(|stamp| stamp.has_year).map(|stamp| stamp.time.to_string()),
            kind,
            count: happening.count,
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

impl From<&node::NodeTimeline> for HistoryJson {
    fn from(history: &node::NodeTimeline) -> Self {
        let update = |update: &node::NodeUpdate| NodeUpdateJson {
            from: update.from.clone(),
            from_assumed: update.is_from_assumed,
            to: update.to.clone(),
            done: update.is_done,
            events: all(&update.events),
            changes: update.comparison.as_ref().map(|comparison| all(&comparison.changes)),
            unknown: all(update.comparison.iter().flat_map(|comparison| &comparison.uncompared)),
            impact: update.impact.as_ref().map(Into::into),
        };
        let node =
            NodeHistoryJson { name: history.node.clone(), updates: history.updates.iter().map(update).collect() };
        Self { pools: Vec::new(), node: Some(node) }
    }
}

impl From<&[history::PoolTimeline]> for HistoryJson {
    fn from(histories: &[history::PoolTimeline]) -> Self {
        let render =
            |history::TimelineStep { render: moment, comparison, impact }: &history::TimelineStep| TimelineRenderJson {
                name: moment.name.clone(),
                created: moment.created.map(|time| time.to_string()),
                time: moment.time().map(|time| time.to_string()),
                release: moment.release.clone(),
                nodes: moment.node_count,
                target: moment.is_target,
                rollback: matches!(moment.role, RenderRole::Rollback(_)),
                never_run: moment.role == RenderRole::NeverRun,
                changes: all(&comparison.changes),
                unknown: all(&comparison.uncompared),
                impact: impact.as_ref().map(Into::into),
            };
        let pool = |history: &history::PoolTimeline| PoolHistoryJson {
            name: history.pool.clone(),
            renders: history.steps.iter().map(render).collect(),
        };
        Self { pools: histories.iter().map(pool).collect(), node: None }
    }
}
