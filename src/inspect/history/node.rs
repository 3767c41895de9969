//! This file builds the history of one node from logs and events. A [`NodeTimeline`] is a list of [`NodeUpdate`]s, each
//! with the drains, reboots and failures that were logged during it.

use std::mem::discriminant;

use jiff::{SignedDuration, Timestamp};

use super::{HistoryRequest, RenderRole, rollout_order};
use crate::cluster::journal::JournalRecord;
use crate::diff::SpecComparison;
use crate::logs::log::line::LogTime;
use crate::logs::log::step::UpdateStep;
use crate::logs::message::FailureMessage;
use crate::logs::message::class::FailureClass;
use crate::model::kind::ObjectKind;
use crate::model::names::RenderName;
use crate::model::object::{KubeObject, ObjectLookup};
use crate::model::status::NodeStatus;
use crate::update::impact::UpdateImpact;

/// A new node reports its first render within this time, which is too short for an update as well.
const JOIN_TIME: SignedDuration = SignedDuration::from_mins(10);

/// What a log line or an event says has happened: a step of an update, or a failure.
#[derive(Clone, Debug)]
pub enum UpdateEventKind {
    Step(UpdateStep),
    Failure(FailureMessage),
}

/// One thing that happened during a node's update.
#[derive(Clone, Debug)]
pub struct UpdateEvent {
    pub time: Option<LogTime>,
    pub kind: UpdateEventKind,
    /// How often the event was repeated, in the log that repeats it most.
    pub count: usize,
}

/// A node's update from one render to another, with what was logged during it.
#[derive(Clone, Debug, Default)]
pub struct NodeUpdate {
    pub from: Option<String>,
    /// Nothing says where the node came from, so `from` is the pool's render before `to`.
    pub is_from_assumed: bool,
    /// The new render. It is `None` for a group of events that belong to no known update.
    pub to: Option<String>,
    pub events: Vec<UpdateEvent>,
    /// The changes between the two renders, if the inputs hold both.
    pub comparison: Option<SpecComparison>,
    pub impact: Option<UpdateImpact>,
    pub is_done: bool,
}

/// A node's first appearance in the cluster.
pub struct NodeJoin {
    /// The render with which the node began.
    pub render: String,
    pub time: Option<LogTime>,
}

/// The updates that one node has gone through.
pub struct NodeTimeline {
    pub node: String,
    /// When the node joined, if the logs go back that far.
    pub join: Option<NodeJoin>,
    /// The updates, the oldest first.
    pub updates: Vec<NodeUpdate>,
    /// Some log or event tells of the node.
    pub has_records: bool,
}

impl UpdateEventKind {
    /// Returns `None` for a record that is no news, because it is logged at every start or in every update.
    fn from_record(record: &JournalRecord<'_>) -> Option<Self> {
        match record.step() {
            Some(UpdateStep::Settled(_) | UpdateStep::Validated | UpdateStep::Ready) => None,
            Some(UpdateStep::Joined(_) | UpdateStep::CurrentConfig(_) | UpdateStep::Rendered(_)) => None,
            Some(step) => Some(Self::Step(step.clone())),
            None => record.failure().filter(|failure| failure.class != FailureClass::NodeCordoned).map(Self::Failure),
        }
    }

    /// Whether both are the same kind of step, or the same failure.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Step(step), Self::Step(other)) => discriminant(step) == discriminant(other),
            (Self::Failure(failure), Self::Failure(other)) => failure.is_same_fault(other),
            _ => false,
        }
    }
}

impl NodeUpdate {
    /// Whether the update leads to `render`, or may do so because its new render is not known yet.
    fn may_lead_to(&self, render: Option<&str>) -> bool {
        self.to.is_none() || self.to.as_deref() == render
    }

    /// Whether the next record belongs to this update. `step` is that record's step, or `None` if it is a failure.
    fn is_continued_by(&self, step: Option<&UpdateStep>) -> bool {
        let Some(step) = step else { return !self.is_done };
        let has_only_failures = self.events.iter().all(|event| matches!(event.kind, UpdateEventKind::Failure(_)));
        if self.to.is_none() && has_only_failures {
            // Those failures came while no update was under way, and this step begins one.
            return false;
        }
        if destination(step).is_some_and(|render| !self.may_lead_to(Some(render))) {
            return false;
        }
        // Another log may tell of these steps after the update has ended.
        let may_come_late = matches!(step, UpdateStep::Done(_) | UpdateStep::DrainEnded);
        !self.is_done || may_come_late
    }

    /// Takes over what `step` says about the two renders, and about the end of the update.
    fn learn_from(&mut self, step: &UpdateStep) {
        if let UpdateStep::Started { from, .. } = step {
            self.from = Some(from.clone());
        }
        if let Some(to) = destination(step) {
            self.to = Some(to.to_owned());
        }
        if matches!(step, UpdateStep::Done(_)) {
            self.is_done = true;
        }
    }

    /// Adds an event unless the update has it already, since the daemon, the controller and a Kubernetes event may each
    /// tell of the same step.
    fn add_event(&mut self, record: &JournalRecord<'_>, what: UpdateEventKind) {
        match self.events.iter_mut().find(|known| known.kind.is_like(&what)) {
            Some(known) => known.count = known.count.max(record.entry.count),
            None => self.events.push(UpdateEvent { time: record.first, kind: what, count: record.entry.count }),
        }
    }

    /// The time of the first event that has one.
    pub fn time(&self) -> Option<LogTime> {
        self.events.iter().find_map(|happening| happening.time)
    }
}

/// The new render that `step` names, if it names one.
fn destination(step: &UpdateStep) -> Option<&str> {
    match step {
        UpdateStep::Started { to, .. }
        | UpdateStep::Targeted(to)
        | UpdateStep::Reboot(Some(to))
        | UpdateStep::Done(to) => Some(to),
        _ => None,
    }
}

/// Finds the node's first join, if the records begin with it. `created` is the creation time of the Node.
fn find_join(records: &[JournalRecord<'_>], created: Option<Timestamp>) -> Option<NodeJoin> {
    let mut current = None;
    for record in records {
        let is_node_new =
            created.zip(record.dated_time()).is_some_and(|(created, time)| time.duration_since(created) < JOIN_TIME);
        let first_render = match record.step() {
            Some(UpdateStep::Joined(render)) => render,
            Some(UpdateStep::CurrentConfig(render)) => {
                current = Some(render);
                continue;
            }
            // The controller sees a new node get both annotations at once.
            Some(UpdateStep::Targeted(render)) if current == Some(render) => render,
            // An event tells only that the node is done.
            Some(UpdateStep::Done(render)) if is_node_new => render,
            Some(step) if destination(step).is_some() => return None,
            _ => continue,
        };
        return Some(NodeJoin { render: first_render.clone(), time: record.first });
    }
    None
}

/// Splits a node's records, which are in order of time, into updates. The steps of its `join` belong to none.
fn group_into_updates(records: &[JournalRecord<'_>], join: Option<&NodeJoin>) -> Vec<NodeUpdate> {
    let mut updates: Vec<NodeUpdate> = Vec::new();
    let first_render = join.map(|join| join.render.as_str());
    let mut is_joining = join.is_some();
    for record in records {
        if let Some(step) = record.step() {
            let leaves_first_render = destination(step).is_some_and(|render| Some(render) != first_render);
            // A new layered image is an update that keeps the render.
            let begins_update = matches!(step, UpdateStep::Started { .. } | UpdateStep::DrainBegun);
            is_joining &= !leaves_first_render && !begins_update;
            if is_joining {
                continue;
            }
            // The daemon may have been restarted, so that its log lacks the line that completes the update.
            if let UpdateStep::Settled(Some(render)) | UpdateStep::CurrentConfig(render) = step
                && let Some(last) = updates.last_mut()
                && last.to.as_ref() == Some(render)
            {
                last.is_done = true;
            }
        }
        let Some(what) = UpdateEventKind::from_record(record) else { continue };
        let mut update = match updates.pop_if(|last| last.is_continued_by(record.step())) {
            Some(continued) => continued,
            None => {
                let reached = updates.iter().rfind(|update| update.is_done).and_then(|update| update.to.clone());
                let reached = reached.or(first_render.map(str::to_owned));
                NodeUpdate { from: reached, ..NodeUpdate::default() }
            }
        };
        if let Some(step) = record.step() {
            update.learn_from(step);
        }
        update.add_event(record, what);
        updates.push(update);
    }
    updates
}

/// Brings the last update in line with the Node object, which knows the present better than any log.
fn apply_node_status(updates: &mut Vec<NodeUpdate>, status: &NodeStatus<'_>) {
    if status.is_updating() {
        let logged = updates.pop_if(|last| !last.is_done && last.may_lead_to(status.desired));
        updates.push(NodeUpdate {
            from: status.current.map(str::to_owned),
            to: status.desired.map(str::to_owned),
            ..logged.unwrap_or_default()
        });
    } else if let Some(last) = updates.last_mut()
        && last.to.is_some()
        && last.to.as_deref() == status.current
    {
        last.is_done = true;
    }
}

impl HistoryRequest<'_> {
    /// Returns the history of the node with this name, or `None` if no object, log or event knows of it.
    pub fn node_timeline(&self, name: &str) -> Option<NodeTimeline> {
        let node = self.bundle.objects.find_named(ObjectKind::Node, name);
        let status = node.map(NodeStatus::from_node);
        let mut records = self.journal.node_records(name).to_vec();
        // A daemon's log that the user names along with a node is that node's.
        let is_named_daemon_log =
            |record: &&JournalRecord<'_>| record.is_named_by_user && !record.file.log.is_from_controller;
        records.extend(self.journal.unplaced.iter().flatten().filter(is_named_daemon_log));
        records.sort_by_key(|record| record.first.map(|first| first.time));
        if status.is_none() && records.is_empty() {
            return None;
        }
        let join = find_join(&records, node.and_then(KubeObject::creation_time));
        let mut updates = group_into_updates(&records, join.as_ref());
        if let Some(status) = &status {
            apply_node_status(&mut updates, status);
        }
        for update in &mut updates {
            if update.from.is_none() {
                update.from = self.assumed_origin(update);
                update.is_from_assumed = update.from.is_some();
            }
            if let Some((comparison, impact)) = self.changes_of(update) {
                update.comparison = Some(comparison);
                update.impact = impact;
            }
        }
        let no_changes = SpecComparison::default();
        updates.retain(|update| {
            let last = update.events.iter().filter_map(|event| event.time).filter(|time| time.has_year).max();
            self.admits(last.map(|last| last.time), update.comparison.as_ref().unwrap_or(&no_changes))
        });
        let join =
            join.filter(|join| self.admits(join.time.filter(|time| time.has_year).map(|time| time.time), &no_changes));
        Some(NodeTimeline { node: name.to_owned(), join, updates, has_records: !records.is_empty() })
    }

    /// The name of the render that the pool had before the update's new one, at the time of the update.
    fn assumed_origin(&self, update: &NodeUpdate) -> Option<String> {
        let to = update.to.as_deref()?;
        let mut order = rollout_order::rollout_entries(self.bundle, self.journal, RenderName::parse(to)?.pool);
        order.retain(|entry| entry.role != RenderRole::NeverRun);
        if let Some(stamp) = update.time() {
            order.retain(|entry| entry.render.creation_time() <= Some(stamp.time));
        }
        let before = order.iter().rposition(|entry| entry.render.name() == to)?.checked_sub(1)?;
        Some(order[before].render.name().to_owned())
    }

    /// What the update changes and does to a node. Returns `None` if either render is unknown or not in the inputs.
    fn changes_of(&self, update: &NodeUpdate) -> Option<(SpecComparison, Option<UpdateImpact>)> {
        let to = update.to.as_deref()?;
        let pool = RenderName::parse(to)?.pool;
        let find_render = |name: &str| self.bundle.configs().find(|config| config.name() == name);
        let old = find_render(update.from.as_deref()?)?;
        let new = find_render(to)?;
        Some(self.compare_renders(pool, &self.comparison_side(old), new, &self.comparison_side(new)))
    }
}
