//! The output of `history`.

use schemars::JsonSchema;
use serde::Serialize;

use super::common::{Change, Impact, Unknown, all};
use super::triage::Class;
use crate::content::secrets::mark_as_input;
use crate::inspect::history::node::{self, UpdateEventKind};
use crate::inspect::history::{self, RenderRole};
use crate::logs::log::step::UpdateStep;

#[derive(Serialize, JsonSchema)]
pub struct History {
    /// Empty with `--node`.
    pools: Vec<PoolHistory>,
    /// With `--node`.
    node: Option<NodeHistory>,
}

#[derive(Serialize, JsonSchema)]
struct PoolHistory {
    name: String,
    /// The oldest first. A render that the pool went back to is listed again.
    renders: Vec<Render>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Render {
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
    changes: Vec<Change>,
    unknown: Vec<Unknown>,
    /// Null too where no node made this change.
    impact: Option<Impact>,
}

#[derive(Serialize, JsonSchema)]
struct NodeHistory {
    name: String,
    /// The oldest first.
    updates: Vec<Update>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Update {
    from: Option<String>,
    /// Nothing says where the node came from, so `from` is the pool's render before `to`.
    from_assumed: bool,
    /// Null for what happened outside any known update.
    to: Option<String>,
    done: bool,
    events: Vec<Event>,
    /// Null unless both renders are at hand.
    changes: Option<Vec<Change>>,
    unknown: Vec<Unknown>,
    impact: Option<Impact>,
}

#[derive(Serialize, JsonSchema)]
struct Event {
    /// Null if nothing gives the year.
    time: Option<String>,
    kind: EventKind,
    /// How often it was logged.
    count: usize,
    /// For a failure.
    class: Option<Class>,
    message: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum EventKind {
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

impl From<&node::UpdateEvent> for Event {
    fn from(happening: &node::UpdateEvent) -> Self {
        let (kind, failure) = match &happening.kind {
            UpdateEventKind::Failure(failure) => (EventKind::Failure, Some(failure)),
            UpdateEventKind::Step(step) => (step.into(), None),
        };
        Self {
            time: happening.time.filter(|stamp| stamp.has_year).map(|stamp| stamp.time.to_string()),
            kind,
            count: happening.count,
            class: failure.map(|failure| Class(failure.class)),
            message: failure.map(|failure| mark_as_input(&failure.text)),
        }
    }
}

impl From<&UpdateStep> for EventKind {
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

impl From<&node::NodeTimeline> for History {
    fn from(history: &node::NodeTimeline) -> Self {
        let update = |update: &node::NodeUpdate| Update {
            from: update.from.clone(),
            from_assumed: update.is_from_assumed,
            to: update.to.clone(),
            done: update.is_done,
            events: all(&update.events),
            changes: update.comparison.as_ref().map(|comparison| all(&comparison.changes)),
            unknown: all(update.comparison.iter().flat_map(|comparison| &comparison.uncompared)),
            impact: update.impact.as_ref().map(Into::into),
        };
        let node = NodeHistory { name: history.node.clone(), updates: history.updates.iter().map(update).collect() };
        Self { pools: Vec::new(), node: Some(node) }
    }
}

impl From<&[history::PoolTimeline]> for History {
    fn from(histories: &[history::PoolTimeline]) -> Self {
        let render = |history::TimelineStep { render: moment, comparison, impact }: &history::TimelineStep| Render {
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
        let pool = |history: &history::PoolTimeline| PoolHistory {
            name: history.pool.clone(),
            renders: history.steps.iter().map(render).collect(),
        };
        Self { pools: histories.iter().map(pool).collect(), node: None }
    }
}
